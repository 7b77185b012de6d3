"""`show` and `verify`."""

from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, stored_run, warn
from specjudge.domain.errors import Exit
from specjudge.domain.text import counted, one_line

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run


def present(run: "Run", config: "Config", as_json: bool, **view: bool) -> None:
    """A run's results to stdout, and what kept it from being complete to stderr."""
    from specjudge.reports.terminal import console, print_run
    from specjudge.store.history import History
    from specjudge.store.runs import Runs

    history = History(Runs(config.root), until=run.run_id)
    if as_json:
        data, verdicts = run.public(), {verdict.check.id: verdict for verdict in run.verdicts}
        for page in data["pages"]:
            for check in page["checks"]:
                check["history"] = [outcome.result for outcome in history.of(check["id"])[-10:]]
                check["flaky"] = history.is_flaky(verdicts[check["id"]])
            if view.get("only_unsettled"):
                page["checks"] = [check for check in page["checks"] if verdicts[check["id"]].result.is_unsettled]
        print_json(data | {"pages": [page for page in data["pages"] if page["checks"]]})
    else:
        print_run(console(), run, history, **view)
    untested = [v.detail for v in run.verdicts if v.is_untested]
    for message in [*(problem.message for problem in run.problems), *list(dict.fromkeys(untested))[:3]]:
        warn(f"Error: {one_line(message)}")


@click.command(epilog="Example: specjudge show --failed --evidence")
@options.together(options.config_option, options.run_option, options.page_option)
@click.option("--failed", is_flag=True, help="Only the checks that are fail or manual_review.")
@click.option("--evidence", is_flag=True, help="List every evidence file.")
@click.option("--open", "in_browser", is_flag=True, help="Open the HTML report in your browser.")
@options.json_option
def show(**flags: Any) -> None:
    """Show the latest results."""
    import webbrowser

    from specjudge.store.files import state_folder

    config = load_config(flags)
    run = stored_run(config, flags)
    if flags["in_browser"]:
        from specjudge.cli.reporting import write_html

        write_html(run, config, path := state_folder(config.root) / "report.html")
        click.echo(path)
        if not webbrowser.open(path.as_uri()):
            warn("No browser could be opened. Open that file yourself.")
        return
    present(run, config, flags["as_json"], every_check=True, only_unsettled=flags["failed"], evidence=flags["evidence"])


@click.command(epilog="Example: specjudge verify")
@options.config_option
def verify(**flags: Any) -> None:
    """Check that no stored result or evidence was changed."""
    from specjudge.store.runs import Runs

    runs = Runs(load_config(flags).root)
    for problem in (problems := runs.verify()):
        click.echo(one_line(problem))
    if problems:
        finish(Exit.NOT_TESTED)
    click.echo(f"{counted(len(runs.entries()), 'run')}: the ledger and every kept file are as they were written.")
