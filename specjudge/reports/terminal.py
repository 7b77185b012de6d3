"""Results and progress in a terminal. Outside text is only ever printed as plain `Text`."""

from collections import Counter
from collections.abc import Callable
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.status import Status
from rich.text import Text

from specjudge.domain.progress import CheckFinished, CheckStarted, Event, Notice, RunStarted
from specjudge.domain.text import counted, one_line
from specjudge.domain.verdict import Cause, Result, Run, Verdict, tally, unreached_note
from specjudge.store.history import History

_STYLES = {Result.PASS: "green", Result.FAIL: "bold red", Result.MANUAL_REVIEW: "yellow", Result.SKIP: "dim"}
_MOST_LISTED = 5


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, soft_wrap=True, highlight=False, markup=False, emoji=False)


def _headline(verdict: Verdict) -> Text:
    style = _STYLES[verdict.result]
    cause = "" if verdict.cause is Cause.NONE else f" {verdict.cause}"
    return Text.assemble(
        (f"{verdict.result.mark} {verdict.result}{cause}{unreached_note([verdict])}", style),
        f"  {one_line(verdict.check.title)}",
        (f"  {one_line(verdict.check.where)}", "dim"),
    )


class LiveProgress:
    """Prints a run's events to stderr."""

    def __init__(self, redact: Callable[[str], str]) -> None:
        self._out, self._redact = console(stderr=True), redact
        self._status: Status | None = None
        self._total = self._finished = 0
        self._running: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if self._status:
            self._status.stop()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice(message):
                self._out.print(Text(one_line(self._redact(message)), "dim"))
            case RunStarted(checks, base_url, agent):
                self._total = checks
                helper = "no agent" if agent == "none" else f"the agent {agent}"
                self._out.print(
                    one_line(self._redact(f"Judging {counted(checks, 'check')} on {base_url} with {helper}."))
                )
                if self._out.is_terminal:
                    self._status = self._out.status("")
                    self._status.start()
            case CheckStarted(check):
                self._running[check.id] = one_line(self._redact(check.title), 50)
            case CheckFinished(verdict):
                self._running.pop(verdict.check.id, None)
                self._finished += 1
                count = f"[{self._finished:>{len(str(self._total))}}/{self._total}] "
                self._out.print(Text.assemble((count, "dim"), _headline(verdict)))
        if self._status:
            self._status.update(Text(" · ".join(self._running.values()), "dim"))


def print_run(
    out: Console,
    run: Run,
    history: History | None = None,
    *,
    every_check: bool = False,
    only_unsettled: bool = False,
    evidence: bool = False,
) -> None:
    for page in run.pages:
        if only_unsettled and not page.status.is_unsettled:
            continue
        note = "  not tested" if page.quarantined else ""
        out.print(Text.assemble("\n", (one_line(page.name), "bold"), "  ", (page.status, _STYLES[page.status]), note,
                                (f"  {tally(page.verdicts)}", "dim")))  # fmt: skip
        told: set[str] = set()
        for verdict in page.verdicts:
            if verdict.result.is_unsettled or (every_check and not only_unsettled):
                out.print(Text.assemble("  ", _headline(verdict), (_recent(verdict, history), "dim")))
                is_repeat = verdict.cause is Cause.ENVIRONMENT_DEFECT and verdict.detail in told
                told.add(verdict.detail)
                for name, value in _details(verdict, evidence) if not is_repeat or evidence else ():
                    out.print(Text.assemble((f"      {name:<9}", "dim"), one_line(value, 1_500)))
    judges = Counter(verdict.decided_by for verdict in run.verdicts)
    seconds = (run.finished - run.started).total_seconds()
    out.print(Text.assemble("\n", (run.status, _STYLES[run.status]), f"  {tally(run.verdicts)}, in {seconds:.1f} s"))
    settled = ", ".join(f"{judge} {judges[judge]}" for judge in ("probe", "replay", "agent", "policy"))
    out.print(Text(f"Decided by: {settled}. {run.usage}", "dim"))
    build = f", build {run.build}" if run.build else ""
    out.print(Text(one_line(f"Run {run.run_id}, agent: {run.agent}{build}"), "dim"))


def _recent(verdict: Verdict, history: History | None) -> str:
    if not history or len(outcomes := history.of(verdict.check.id)[-10:]) < 2:
        return ""
    marks = "".join(outcome.result.mark for outcome in outcomes)
    return f"  recent: {marks} flaky" if history.is_flaky(verdict) else f"  recent: {marks}"


def _details(verdict: Verdict, every_file: bool) -> list[tuple[str, str]]:
    files = [("evidence", path) for path in verdict.evidence] if every_file else []
    if not verdict.result.is_unsettled:
        is_plain = verdict.result is Result.PASS and ";" not in verdict.detail
        return files if is_plain else [("", verdict.detail), *files]
    rows = []
    if (miss := verdict.first_miss) and (item := verdict.missed_item):
        rows = [("expected", miss.claim), ("actual", miss.actual), ("at", f"{item.where} on {miss.url}")]
    if verdict.reason:
        rows.append(("why", verdict.reason))
    if verdict.summary:
        rows.append(("agent", f"“{verdict.summary}”"))
    if (review := verdict.review) and review.outcome != "unavailable":
        votes = f" by {review.refuted_by} against of {review.samples}" if review.samples > 1 else ""
        rows.append(("review", f"{review.outcome}{votes}: “{review.reasons[0]}”"))
    if found := verdict.diagnosis:
        rows.append(("suspect", f"{found.file}:{found.line} ({found.confidence} confidence): “{found.cause}”"))
    rows += [("call", str(call)) for call in verdict.failed_calls if call.own][:_MOST_LISTED]
    rows += [("blocked", blocked.request) for blocked in verdict.blocked[:_MOST_LISTED]]
    if verdict.cause is Cause.PRODUCT_DEFECT:
        rows += [("console", error) for error in verdict.script_errors[:2]]
    return rows + (files or [("evidence", path.rpartition("/")[0]) for path in verdict.evidence[:1]])
