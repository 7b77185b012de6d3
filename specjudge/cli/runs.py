"""What `nightly`, `judge` and `merge` share."""

import re
from typing import TYPE_CHECKING, NoReturn

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, finish, load_config, print_json, progress, redactor, warn
from specjudge.cli.notifications import send_notifications
from specjudge.cli.report_files import write_reports
from specjudge.cli.results import present
from specjudge.domain.errors import Exit, SpecjudgeError, worst_exit

if TYPE_CHECKING:
    from specjudge.browser.driver import Driver
    from specjudge.config import Config
    from specjudge.domain.verdict import Run
    from specjudge.runner.suite import Suite


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,4})/(\d{1,4})", value)) or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("must be i/n with i from 1 to n, such as 2/4")
    return int(found[1]), int(found[2])


judging_options = options.together(
    options.config_option,
    options.base_url_option,
    click.argument("places", nargs=-1, metavar="[FILE[:LINE]]..."),
    click.option(
        "--grep", multiple=True, metavar="TEXT", help="Only checks with this in their title. May be repeated."
    ),
    click.option("--failed", is_flag=True, help="Only checks that did not pass last time on this site."),
    click.option("--changed", metavar="GIT_REF", help="Only checks whose source differs from that commit's."),
    options.pages_options,
    options.scenario_option,
    options.project_option,
    options.agent_option,
    click.option("--always-agent", is_flag=True, help="Ask the agent even where a probe or a replay would do."),
    click.option("--workers", type=click.IntRange(1, 64), help="Checks at a time. Default: 2."),
    click.option("--shard", metavar="I/N", callback=_shard, help="This machine's part of the pages."),
    click.option(
        "--fail-on",
        type=click.Choice(["fail", "manual_review", "never"]),
        default="fail",
        help="The mildest result that gives exit 1.",
    ),
    click.option("--headed", is_flag=True, help="Show the browser, and judge one check at a time."),
    click.option("--video", is_flag=True, help="Keep a video of each check that doesn't pass. It is not masked."),
    options.cdp_option,
    click.option("--browser-url", metavar="URL", help="Use a remote `playwright run-server --unsafe`."),
    options.json_option,
)


def judging_config(flags: Flags) -> "Config":
    if flags["headed"] and flags["browser_url"]:
        raise click.UsageError("--headed can't go with --browser-url, whose browser is on another machine.")
    config = load_config(flags)
    return config.model_copy(update={"workers": flags["workers"] or (1 if flags["headed"] else config.workers)})


def started_driver() -> "Driver":
    """Call it once the config has loaded `.env`, and before the specs are read."""
    from specjudge.browser.driver import Driver

    driver = Driver()
    click.get_current_context().with_resource(driver.started_ahead())
    return driver


def chosen_suite(config: "Config", flags: Flags) -> "Suite":
    from specjudge.runner.picking import Filters
    from specjudge.runner.suite import selected_suite

    filters = Filters(flags["places"], flags["grep"], flags["failed"], flags["changed"])
    suite = selected_suite(config, redactor, progress(), options.chosen_pages(flags), flags["shard"], filters)
    if not (suite.planned or suite.problems or flags["shard"]):
        _nothing_to_judge(flags)
    return suite


def _nothing_to_judge(flags: Flags) -> NoReturn:
    """No run is stored, so the latest results stay the latest."""
    from specjudge.domain.verdict import Result, Usage

    reasons = {"failed": "failed last time", "changed": f"has changed since {flags['changed']}"}
    warn(f"Nothing to judge: no selected check {' and '.join(said for flag, said in reasons.items() if flags[flag])}.")
    if flags["as_json"] and (flags.get("dry_run") or flags.get("fault_check")):
        print_json({"checks": []})
    elif flags["as_json"]:
        print_json({"run_id": None, "status": Result.SKIP, "usage": Usage().model_dump(), "pages": []})
    finish(Exit.OK)


def run_suite(suite: "Suite", driver: "Driver", flags: Flags, *, alone: bool) -> "Run":
    from specjudge.runner.check import Options
    from specjudge.runner.run import run_checks

    names = ("always_agent", "video", "headed", "cdp_url", "browser_url", "samples")
    chosen = {name: flags[name] for name in names if name in flags}
    with progress() as emit:
        return run_checks(
            suite,
            Options(plans=not alone, reviews=not alone, driver=driver, **chosen),
            emit,
            flags["fail_on"],
            flags["shard"],
        )


def conclude(run: "Run", config: "Config", flags: Flags) -> NoReturn:
    """A report that can't be written must not keep the alerts from going out."""
    present(run, config, flags["as_json"])
    codes = [run.exit]
    try:
        write_reports(run, config, flags)
    except SpecjudgeError as error:
        warn(f"Error: {error}")
        codes.append(error.exit)
    finish(worst_exit([*codes, send_notifications(run, config, flags)]))
