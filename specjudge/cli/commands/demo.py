"""`specjudge demo`."""

import shlex
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

import click

from specjudge.cli import options
from specjudge.cli.common import finish, progress, redactor, warn
from specjudge.cli.report_files import write_html
from specjudge.cli.results import present
from specjudge.domain.errors import Exit, UsageError

_PLANTED = "wrong-total"


_KEPT_FOLDER = Path("specjudge-demo")


@click.command(epilog="Example: specjudge demo --keep")
@click.option("--keep", is_flag=True, help=f"Keep the project in ./{_KEPT_FOLDER}.")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Keep the project in this folder.")
@click.option("--serve", is_flag=True, help="Keep the project, and leave the app running to try other commands on.")
@options.json_option
def demo(keep: bool, out: Path | None, serve: bool, as_json: bool) -> None:
    """Judge a bundled app that has a planted defect, offline."""

    from specjudge.config import AgentConfig
    from specjudge.demo.project import demo_app, forget_real_site, set_up_project
    from specjudge.domain.verdict import Result
    from specjudge.runner.check import Options
    from specjudge.runner.run import run_checks
    from specjudge.runner.suite import selected_suite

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
            run = run_checks(selected_suite(config, redactor, emit), Options(), emit)
        present(run, config, as_json)
        report = (root if kept else Path(tempfile.mkdtemp(prefix="specjudge-report-"))) / "report.html"
        write_html(run, config, report, links=bool(kept))
        caught = {page.name for page in run.pages if page.status is Result.FAIL} == {"billing"}
        if not (caught and run.exit is Exit.FAILED and {verdict.result for verdict in run.verdicts} == set(Result)):
            warn("Error: the demo did not go as intended. Run `specjudge doctor`.")
            finish(Exit.NOT_TESTED)
        warn("\nAs intended: the planted defect was caught.")
        for verdict in (one for one in run.verdicts if one.plan.live and one.result is Result.PASS):
            warn(f'"{verdict.check.title}" has mocks, and passed on live data by the rule in {verdict.check.file}.')
        warn("The manual_review checks have mocks and no rule yet. An agent would write one.")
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
