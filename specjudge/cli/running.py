"""`nightly`, `judge` and `merge`."""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, finish, load_config, print_json, progress, redactor, warn
from specjudge.cli.notifying import check_notify_setup, notify_options, send_notifications
from specjudge.cli.reporting import report_options, write_reports
from specjudge.cli.triage import present
from specjudge.domain.errors import SpecjudgeError, UnusableError, worst_exit
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run
    from specjudge.pipeline.suite import Suite


def _shard(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,4})/(\d{1,4})", value)) or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter("must be i/n with i from 1 to n, such as 2/4")
    return int(found[1]), int(found[2])


_judging_options = options.together(
    options.config_option,
    options.base_url_option,
    options.pages_options,
    options.scenario_option,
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
    click.option("--video", is_flag=True, help="Keep a video of each check that doesn't pass. It is not masked."),
    options.cdp_option,
    click.option("--browser-url", metavar="URL", help="Use a remote `playwright run-server --unsafe`."),
    options.json_option,
)


def _suite(flags: Flags) -> "Suite":
    from specjudge.pipeline.suite import selected_suite

    config = load_config(flags)
    config = config.model_copy(update={"workers": flags["workers"] or config.workers})
    return selected_suite(config, redactor, progress(), options.chosen_pages(flags), flags["shard"])


def _run(suite: "Suite", flags: Flags, *, alone: bool) -> "Run":
    from specjudge.pipeline.checking import Options
    from specjudge.pipeline.night import run_night

    names = ("always_agent", "video", "cdp_url", "browser_url", "samples")
    chosen = Options(plans=not alone, reviews=not alone, **{name: flags[name] for name in names if name in flags})
    with progress() as emit:
        return run_night(suite, chosen, emit, flags["fail_on"], flags["shard"])


@click.command(epilog="Example: specjudge nightly --with-slack --with-issues --html report.html")
@_judging_options
@options.together(options.samples_option, notify_options, report_options)
@click.option("--dry-run", is_flag=True, help="Say what would need the agent. Opens no browser, and spends nothing.")
def nightly(**flags: Any) -> None:
    """Plan, judge and review every check, then report."""
    from specjudge.agents.backends import chosen_backend
    from specjudge.pipeline.diagnosis import app_source, diagnose_run

    suite = _suite(flags)
    if flags["dry_run"]:
        return _dry_run(suite, flags)
    if flags["shard"] and (flags["with_slack"] or flags["with_issues"]):
        warn("A shard sends nothing: give --with-slack and --with-issues to `specjudge merge`.")
        flags |= {"with_slack": False, "with_issues": False}
    config = suite.config
    check_notify_setup(flags, config)
    diagnoses = config.diagnose.nightly and chosen_backend(config.agent) != "none"
    if diagnoses:
        app_source(config)  # a wrong folder is better found before the run than after it
    run = _run(suite, flags, alone=False)
    if diagnoses:
        try:
            run = diagnose_run(config, redactor, run.run_id, None, progress(), shares_budget=True)
        except UnusableError as error:
            warn(f"No diagnosis: {error}")
    _conclude(run, config, flags)


def _conclude(run: "Run", config: "Config", flags: Flags) -> NoReturn:
    """A report that can't be written must not keep the alerts from going out."""
    present(run, config, flags["as_json"])
    codes = [run.exit]
    try:
        write_reports(run, config, flags)
    except SpecjudgeError as error:
        warn(f"Error: {error}")
        codes.append(error.exit)
    finish(worst_exit([*codes, send_notifications(run, config, flags)]))


@click.command(epilog="Example: specjudge merge shards/* --with-slack")
@click.argument(
    "folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@options.together(options.config_option, options.json_option, notify_options, report_options)
def merge(folders: tuple[Path, ...], **flags: Any) -> None:
    """Join the shards' .specjudge folders into one run."""
    from specjudge.pipeline.merging import merge_shards

    config = load_config(flags)
    check_notify_setup(flags, config)
    _conclude(merge_shards(config, folders), config, flags)


def _dry_run(suite: "Suite", flags: Flags) -> None:
    from specjudge.pipeline.forecast import forecast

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
    for problem in suite.problems:
        click.echo(f"Error: {problem.message}", err=True)
    finish(worst_exit(problem.exit for problem in suite.problems))


@click.command(epilog="Example: specjudge judge --page billing")
@_judging_options
@click.option("--fault-check", is_flag=True, help="List passing checks that still pass when the API answers 500.")
def judge(**flags: Any) -> None:
    """Judge the site against the frozen plans."""
    suite = _suite(flags)
    if flags["fault_check"]:
        return _fault_check(suite, flags)
    run = _run(suite, flags, alone=True)
    present(run, suite.config, flags["as_json"])
    finish(run.exit)


def _fault_check(suite: "Suite", flags: Flags) -> None:
    from specjudge.pipeline.checking import Options
    from specjudge.pipeline.faults import try_faults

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
