"""`specjudge nightly`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, finish, print_json, progress, redactor, say, warn
from specjudge.cli.notifications import check_notify_setup, notify_options
from specjudge.cli.report_files import report_options
from specjudge.cli.runs import chosen_suite, conclude, judging_config, judging_options, run_suite, started_driver
from specjudge.domain.errors import UnusableError, worst_exit
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.runner.suite import Suite


@click.command(epilog="Example: specjudge nightly --with-slack --with-issues --html report.html")
@judging_options
@options.together(options.samples_option, notify_options, report_options)
@click.option("--dry-run", is_flag=True, help="Say what would need the agent. Opens no browser, and spends nothing.")
def nightly(**flags: Any) -> None:
    """Plan, judge and review every check, then report.

    To take only some checks, name spec files or folders, or a test as FILE:LINE.
    """
    config = judging_config(flags)
    if flags["dry_run"]:
        return _dry_run(chosen_suite(config, flags), flags)
    driver = started_driver()
    from specjudge.agent.backends import chosen_backend
    from specjudge.runner.diagnosis import app_source, diagnose_run

    suite = chosen_suite(config, flags)
    if flags["shard"] and (flags["with_slack"] or flags["with_issues"]):
        warn("A shard sends nothing: give --with-slack and --with-issues to `specjudge merge`.")
        flags |= {"with_slack": False, "with_issues": False}
    check_notify_setup(flags, config)
    diagnoses = config.diagnose.nightly and chosen_backend(config.agent) != "none"
    if diagnoses:
        app_source(config)  # a wrong folder is better found before the run than after it
    run = run_suite(suite, driver, flags, alone=False)
    if diagnoses:
        try:
            run = diagnose_run(config, redactor, run.run_id, None, progress(), shares_budget=True)
        except UnusableError as error:
            warn(f"No diagnosis: {error}")
    conclude(run, config, flags)


def _dry_run(suite: "Suite", flags: Flags) -> None:
    from specjudge.planning.blockers import summary
    from specjudge.runner.dry_run import forecast

    rows = [(redactor.data(one.check), *forecast(one, suite, flags["always_agent"])) for one in suite.planned]
    if flags["as_json"]:
        print_json({"checks": [c.public() | {"judge": judge, "why": why} for c, judge, why in rows]})
    else:
        for check, judge, why in rows:
            name = f"{check.title} ({check.where})"
            click.echo(f"{judge:<7}" + one_line(f"{name}: {why}" if why else name))
        counts = Counter(judge for _, judge, _ in rows)
        others = ", ".join(f"{judge} {counts[judge]}" for judge in ("probe", "replay", "policy"))
        click.echo(f"{counts['agent']} of {len(rows)} checks would need the agent ({others}).")
        say(summary([one for one in suite.planned if one.check.is_judged]))
    for problem in suite.problems:
        click.echo(f"Error: {problem.message}", err=True)
    finish(worst_exit(problem.exit for problem in suite.problems))
