"""`specjudge show`."""

from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import load_config, stored_run, warn
from specjudge.cli.report_files import write_html
from specjudge.cli.results import present

if TYPE_CHECKING:
    pass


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
        write_html(run, config, path := state_folder(config.root) / "report.html")
        click.echo(path)
        if not webbrowser.open(path.as_uri()):
            warn("No browser could be opened. Open that file yourself.")
        return
    present(run, config, flags["as_json"], every_check=True, only_unsettled=flags["failed"], evidence=flags["evidence"])
