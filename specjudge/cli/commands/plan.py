"""`specjudge plan`."""

from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor, say, warn
from specjudge.domain.errors import worst_exit

if TYPE_CHECKING:
    from specjudge.domain.plan import Planned


@click.command(epilog="Example: specjudge plan --page billing")
@options.together(
    options.config_option,
    options.base_url_option,
    options.pages_options,
    options.scenario_option,
    options.project_option,
)
@click.option("--blockers", is_flag=True, help="Save nothing; rank what keeps checks from a verdict, with its fix.")
@options.together(options.agent_option, options.json_option)
def plan(**flags: Any) -> None:
    """Print and save a Given/When/Then plan for each check."""
    from specjudge.reports.listings import print_plans
    from specjudge.runner import plans
    from specjudge.runner.plan_files import without_secrets
    from specjudge.runner.suite import read_suite, to_be_judged

    config = load_config(flags)
    emit = progress()
    if flags["blockers"]:
        _print_blockers(to_be_judged(config, redactor, emit, options.chosen_pages(flags)), as_json=flags["as_json"])
        return
    suite = read_suite(config, redactor, emit, options.chosen_pages(flags))
    outcome = plans.plan(suite, emit)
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


def _print_blockers(planned: "list[Planned]", *, as_json: bool) -> None:
    from specjudge.planning.blockers import blockers, summary

    found = redactor.data(blockers(planned))
    if as_json:
        print_json({"blockers": [one.model_dump() for one in found]})
    else:
        say([*(line for one in found for line in str(one).splitlines()), summary(planned)[0]])
