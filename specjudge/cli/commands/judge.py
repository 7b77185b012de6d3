"""`specjudge judge`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli.common import Flags, finish, print_json, progress
from specjudge.cli.results import present
from specjudge.cli.runs import chosen_suite, judging_config, judging_options, run_suite, started_driver
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.runner.suite import Suite


@click.command(epilog="Example: specjudge judge e2e/billing.spec.ts:12")
@judging_options
@click.option("--fault-check", is_flag=True, help="List passing checks that still pass when the API answers 500.")
def judge(**flags: Any) -> None:
    """Judge the site against the saved plans.

    To take only some checks, name spec files or folders, or a test as FILE:LINE.
    """
    config = judging_config(flags)
    if flags["fault_check"]:
        return _fault_check(chosen_suite(config, flags), flags)
    driver = started_driver()
    suite = chosen_suite(config, flags)
    run = run_suite(suite, driver, flags, alone=True)
    present(run, suite.config, flags["as_json"])
    finish(run.exit)


def _fault_check(suite: "Suite", flags: Flags) -> None:
    from specjudge.runner.check import Options
    from specjudge.runner.fault_check import try_faults

    trials = try_faults(suite, Options(cdp_url=flags["cdp_url"], browser_url=flags["browser_url"]), progress())
    if flags["as_json"]:
        return print_json({"checks": [t.check.public() | {"outcome": t.outcome, "calls": t.calls} for t in trials]})
    for trial in (trial for trial in trials if trial.outcome == "blind"):
        click.echo(one_line(f"{trial.check.where}: {trial.check.title}: still passes without {', '.join(trial.calls)}"))
    counts = Counter(trial.outcome for trial in trials)
    click.echo(
        f"{counts['blind']} of {len(trials)} checks would not notice a broken API. {counts['noticed']} noticed, "
        f"{counts['no API']} call none, and {counts['not tried']} could not be tried."
    )
    if counts["blind"]:
        click.echo("Next: have each of those expect something that the API's answer puts on the page.")
