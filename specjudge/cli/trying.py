"""`demo` and `benchmark`."""

import shlex
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor, warn
from specjudge.domain.errors import Exit, RunBudgetError, UnusableError, UsageError

_PLANTED = "wrong-total"
_KEPT_FOLDER = Path("specjudge-demo")


@click.command(epilog="Example: specjudge demo --keep")
@click.option("--keep", is_flag=True, help=f"Keep the project in ./{_KEPT_FOLDER}.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Keep the project in this folder.")
@click.option("--serve", is_flag=True, help="Keep the project, and leave the app running to try other commands on.")
@options.json_option
def demo(keep: bool, out: Path | None, serve: bool, as_json: bool) -> None:
    """Judge a bundled app that has a planted defect, offline."""

    from specjudge.cli.reporting import write_html
    from specjudge.cli.triage import present
    from specjudge.config import AgentConfig
    from specjudge.demo.project import demo_app, forget_real_site, set_up_project
    from specjudge.domain.verdict import Result
    from specjudge.pipeline.checking import Options
    from specjudge.pipeline.night import run_night
    from specjudge.pipeline.suite import selected_suite

    kept = out or (_KEPT_FOLDER if keep or serve else None)
    if kept and kept.exists() and any(kept.iterdir()):
        raise UsageError(f"{kept} is not empty. Remove it, or name another folder with --out.")
    forget_real_site()
    with ExitStack() as stack:
        root = (kept or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="specjudge-demo-")))).resolve()
        app = stack.enter_context(demo_app().serve(_PLANTED, source_dir=root / "app"))
        config = set_up_project(root, app).model_copy(update={"agent": AgentConfig(backend="none")})
        warn("The demo app has one planted defect, in billing. No model and no network are used.")
        with progress() as emit:
            run = run_night(selected_suite(config, redactor, emit), Options(), emit)
        present(run, config, as_json)
        report = (root if kept else Path(tempfile.mkdtemp(prefix="specjudge-report-"))) / "report.html"
        write_html(run, config, report, links=bool(kept))
        caught = {page.name for page in run.pages if page.status is Result.FAIL} == {"billing"}
        if not (caught and run.exit is Exit.FAILED and {verdict.result for verdict in run.verdicts} == set(Result)):
            warn("Error: the demo did not go as intended. Run `specjudge doctor`.")
            finish(Exit.NOT_TESTED)
        warn("\nAs intended: the planted defect was caught. The manual_review checks use mocks, and take an agent.")
        warn(
            f"Try: cd {shlex.quote(str(kept))} && specjudge show --failed"
            if kept
            else "To look around: specjudge demo --keep"
        )
        warn(f"The report: {report.as_uri()}")
        if serve:
            warn(f"The app is running at {app.url}. Ctrl-C stops it.")
            warn(f"To try `login`, sign in as {demo_app().DEMO_EMAIL} with {demo_app().DEMO_PASSWORD}.")
            threading.Event().wait()


@click.command(epilog="Example: specjudge benchmark --model claude-haiku-5-5 --repeat 3")
@options.together(options.config_option, options.agent_option, options.json_option)
@click.option("--model", metavar="ID", help="The judging model. Default: [agent] model.")
@click.option("--repeat", type=click.IntRange(1, 20), default=1, help="Run everything this many times.")
@click.option("--only", multiple=True, metavar="VARIANT", help="Only this variant. May be repeated.")
@click.option("--diagnose", is_flag=True, help="Also score the agent on finding the line at fault.")
@click.option("--max-cost", type=click.FloatRange(0, min_open=True), help="In dollars. Default: [agent] max_cost_usd.")
def benchmark(**flags: Any) -> None:
    """Measure a model on the demo app's planted defects."""
    from specjudge.agents.backends import chosen_backend
    from specjudge.demo.benchmark import Benchmark
    from specjudge.demo.project import forget_real_site
    from specjudge.demo.scoring import summary, totals

    agent = load_config(flags).agent
    chosen = {"backend": chosen_backend(agent), "model": flags["model"], "max_cost_usd": flags["max_cost"]}
    agent = agent.model_copy(update={name: value for name, value in chosen.items() if value})
    forget_real_site()
    name = agent.model if agent.backend == "claude" else agent.backend
    if name == "none" and flags["diagnose"]:
        raise UsageError("--diagnose needs an agent. Set ANTHROPIC_API_KEY.")
    warn("No agent: figures for a hosted model need a key." if name == "none" else f"The agent is {name}.")
    bench, scores, code = Benchmark(agent, redactor, diagnoses=flags["diagnose"]), [], Exit.OK
    try:
        for score in bench.scores(flags["only"], flags["repeat"]):
            scores.append(score)
            warn(f"{score.kind:<12}{score.variant:<34}{score.outcome}")
    except (UnusableError, RunBudgetError) as error:
        warn(f"Error: {error} The figures cover only the runs before that.")
        code = Exit.NOT_TESTED
    counts, seconds = totals(scores), round(sum(score.seconds for score in scores), 1)
    if flags["as_json"]:
        details = {"usage": bench.usage.model_dump(), "variants": [score.model_dump() for score in scores]}
        print_json({"agent": name, "complete": not code, **counts, "seconds": seconds, **details})
    else:
        click.echo(f"Agent: {name}\n{summary(counts)}\n{bench.usage} {seconds:g} s.")
    finish(code or (Exit.FAILED if counts["false_passes"] or counts["false_failures"] else Exit.OK))
