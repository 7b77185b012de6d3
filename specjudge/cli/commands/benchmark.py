"""`specjudge benchmark`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, redactor, warn
from specjudge.domain.errors import Exit, RunBudgetError, UnusableError, UsageError


@click.command(epilog="Example: specjudge benchmark --model claude-haiku-5-5 --repeat 3")
@options.together(options.config_option, options.agent_option, options.json_option)
@click.option("--model", metavar="ID", help="The judging model. Default: [agent] model.")
@click.option("--repeat", type=click.IntRange(1, 20), default=1, help="Run everything this many times.")
@click.option("--only", multiple=True, metavar="VARIANT", help="Only this variant. May be repeated.")
@click.option("--learned", is_flag=True, help="Judge each variant with what the agent recorded on the healthy app.")
@click.option("--diagnose", is_flag=True, help="Also score the agent on finding the line at fault.")
@click.option("--max-cost", type=click.FloatRange(0, min_open=True), help="In dollars. Default: [agent] max_cost_usd.")
def benchmark(**flags: Any) -> None:
    """Measure a model on the demo app's planted defects."""
    from specjudge.agent.backends import chosen_backend
    from specjudge.demo.benchmark import Benchmark
    from specjudge.demo.project import forget_real_site
    from specjudge.demo.scoring import summary, totals

    agent = load_config(flags).agent
    chosen = {"backend": chosen_backend(agent), "model": flags["model"], "max_cost_usd": flags["max_cost"]}
    agent = agent.model_copy(update={name: value for name, value in chosen.items() if value})
    forget_real_site()
    name = agent.model if agent.backend == "claude" else agent.backend
    if name == "none" and (flag := next((flag for flag in ("learned", "diagnose") if flags[flag]), None)):
        raise UsageError(f"--{flag} needs an agent. Set ANTHROPIC_API_KEY.")
    warn("No agent: figures for a hosted model need a key." if name == "none" else f"The agent is {name}.")
    bench = Benchmark(agent, redactor, diagnoses=flags["diagnose"], learned=flags["learned"])
    scores, code = [], Exit.OK
    try:
        for score in bench.scores(flags["only"], flags["repeat"]):
            scores.append(score)
            warn(f"{score.kind:<12}{score.variant:<34}{score.outcome:<15}{score.usage.model_calls or ''}".rstrip())
    except (UnusableError, RunBudgetError) as error:
        warn(f"Error: {error} The figures cover only the runs before that.")
        code = Exit.NOT_TESTED
    counts, seconds = totals(scores), round(sum(score.seconds for score in scores), 1)
    if flags["as_json"]:
        details = {"usage": bench.usage.model_dump(), "variants": [score.model_dump() for score in scores]}
        print_json({"agent": name, "complete": not code, **counts, "seconds": seconds, **details})
    else:
        click.echo(f"Agent: {name}\n{summary(counts, learned=flags['learned'])}\n{bench.usage} {seconds:g} s.")
    finish(code or (Exit.FAILED if counts["false_passes"] or counts["false_failures"] else Exit.OK))
