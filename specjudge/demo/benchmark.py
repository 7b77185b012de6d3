"""The benchmark: the demo app healthy, and with each variant in turn. The judge is never told which."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from specjudge.config import AgentConfig
from specjudge.demo import scoring
from specjudge.demo.project import demo_app, set_up_project
from specjudge.demo.scoring import Score
from specjudge.domain.errors import Exit, RunBudgetError, UnusableError, UsageError
from specjudge.domain.verdict import Result, Run, Usage
from specjudge.redaction import Redactor
from specjudge.runner.check import Options
from specjudge.runner.diagnosis import diagnose_run
from specjudge.runner.run import run_checks
from specjudge.runner.suite import selected_suite
from specjudge.store.files import FOLDER


class Benchmark:
    def __init__(self, agent: AgentConfig, redactor: Redactor, *, diagnoses: bool, learned: bool) -> None:
        """With `learned`, each variant starts from what the agent recorded on the healthy app."""
        self._agent, self._redactor, self._diagnoses, self._learned = agent, redactor, diagnoses, learned
        self._port = 0  # a recording is for one site, so every variant is served where the healthy app was
        self._healthy: dict[str, Result] = {}
        self.usage = Usage()

    def scores(self, only: Sequence[str], repeat: int) -> Iterator[Score]:
        variants = demo_app().variants()
        if unknown := [name for name in only if name not in variants]:
            raise UsageError(f"There is no variant {unknown[0]}. There are: {', '.join(variants)}.")
        chosen = [variants[name] for name in only or variants]
        pages = [] if any(not one.page for one in chosen) else sorted({one.page for one in chosen})
        with tempfile.TemporaryDirectory(prefix="specjudge-benchmark-") as folder:
            for _ in range(repeat):
                yield self._score(Path(folder), None, pages)
                for variant in chosen:
                    yield self._score(Path(folder), variant, [variant.page] if variant.page else [])

    def _score(self, root: Path, variant: Any, pages: list[str]) -> Score:
        # Plans are kept, as they would be from night to night. Recordings and history would help the judge.
        recordings, learned = root / FOLDER / "recordings", root / FOLDER / "learned"
        for stale in (root / "app", root / FOLDER / "runs", recordings, *([] if variant else [learned])):
            shutil.rmtree(stale, ignore_errors=True)
        if learned.exists():
            shutil.copytree(learned, recordings)
        (root / FOLDER / "ledger.jsonl").unlink(missing_ok=True)
        if (left := self._agent.max_cost_usd - (self.usage.cost_usd or 0)) <= 0:
            raise RunBudgetError("The benchmark's budget is used up. Raise --max-cost.")
        agent = self._agent.model_copy(update={"max_cost_usd": left})
        with demo_app().serve(*[variant.name] if variant else [], source_dir=root / "app", port=self._port) as app:
            config = set_up_project(root, app).model_copy(update={"agent": agent})
            run = run_checks(selected_suite(config, self._redactor, _ignore, pages), Options(), _ignore)
            if unjudged := next((verdict for verdict in run.verdicts if verdict.exit is Exit.NOT_TESTED), None):
                self.usage += run.usage
                raise UnusableError(unjudged.detail.replace("[agent] max_cost_usd", "--max-cost"))
            if self._learned and not variant and recordings.exists():
                shutil.copytree(recordings, learned)
                self._port = urlsplit(app.url).port or 0
            score = self._compare(run, variant)
            if self._diagnoses and score.kind == "defect" and score.outcome == "caught":
                for command in (["init", "--quiet"], ["add", "--all", "app"]):
                    subprocess.run(["git", *command], cwd=root, check=True, capture_output=True)
                run = diagnose_run(config, self._redactor, run.run_id, None, lambda _: None, shares_budget=True)
                file, line = app.fault_line(variant.name)
                lines = [v.diagnosis.line for v in run.verdicts if v.diagnosis and v.diagnosis.file == f"app/{file}"]
                is_near = any(abs(found - line) <= scoring.NEAR_LINES for found in lines)
                score = score.model_copy(update={"right_file": bool(lines), "right_line": is_near})
        self.usage += run.usage
        seconds = round((run.finished - run.started).total_seconds(), 1)
        most_calls = max(verdict.usage.model_calls for verdict in run.verdicts)
        return score.model_copy(update={"usage": run.usage, "most_calls": most_calls, "seconds": seconds})

    def _compare(self, run: Run, variant: Any) -> Score:
        if not variant:
            self._healthy = {verdict.check.id: verdict.result for verdict in run.verdicts}
            return Score(variant="healthy", kind="healthy", outcome=scoring.on_a_working_site(run.verdicts))
        if variant.kind == "defect":
            outcome, right_cause = scoring.on_a_defect(
                run.verdicts, self._healthy, variant.needs_agent or variant.drift
            )
        elif variant.kind == "environment":
            outcome, right_cause = scoring.on_a_broken_environment(run.verdicts)
        else:
            outcome, right_cause = scoring.on_a_working_site(run.verdicts), None
        return Score(
            variant=variant.name,
            kind=variant.kind,
            needs_agent=variant.needs_agent,
            outcome=outcome,
            right_cause=right_cause,
        )


def _ignore(_: object) -> None:
    """The benchmark reports each variant, not each check."""
