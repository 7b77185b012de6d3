"""`spec`, `plan` and `review`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor, warn
from specjudge.domain.errors import worst_exit


@click.command(epilog="Example: specjudge spec --json")
@options.together(options.config_option, options.base_url_option, options.pages_options, options.json_option)
def spec(**flags: Any) -> None:
    """Read the specs and list their checks."""
    from specjudge.pipeline.suite import read_suite
    from specjudge.reports.listings import print_checks

    config = load_config(flags)
    suite = read_suite(config, redactor, progress(), options.chosen_pages(flags))
    checks = [redactor.record(one.check, (one.check.title, *one.check.suite)) for one in suite.planned]
    if flags["as_json"]:
        print_json({"checks": [check.public() for check in checks]})
    else:
        print_checks(checks)


@click.command(epilog="Example: specjudge plan --page billing")
@options.together(options.config_option, options.base_url_option, options.pages_options, options.scenario_option)
@options.together(options.agent_option, options.json_option)
def plan(**flags: Any) -> None:
    """Freeze a Given/When/Then plan for each check."""
    from specjudge.pipeline import plans
    from specjudge.pipeline.suite import read_suite
    from specjudge.planning.frozen import without_secrets
    from specjudge.reports.listings import print_plans

    config = load_config(flags)
    emit = progress()
    outcome = plans.plan(read_suite(config, redactor, emit, options.chosen_pages(flags)), emit)
    planned = [without_secrets(one, redactor) for one in outcome.planned]
    if flags["as_json"]:
        print_json({"checks": [one.public() for one in planned], "usage": outcome.usage.model_dump()})
    else:
        print_plans(planned)
    if outcome.usage.model_calls:
        warn(str(outcome.usage))
    for problem in outcome.problems:
        warn(f"Error: {problem.message}")
    finish(worst_exit(problem.exit for problem in outcome.problems))


@click.command(epilog="Example: specjudge review --samples 3")
@options.together(options.config_option, options.base_url_option, options.run_option, options.samples_option)
@options.together(options.agent_option, options.json_option)
def review(**flags: Any) -> None:
    """Get a second opinion on what the agent decided."""
    from specjudge.cli.triage import present
    from specjudge.pipeline.reviews import review_run
    from specjudge.pipeline.suite import read_suite

    config = load_config(flags)
    run = review_run(read_suite(config, redactor, progress()), flags["run_id"], flags["samples"])
    present(run, config, flags["as_json"])
    finish(run.exit)
