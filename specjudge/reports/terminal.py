"""Results and progress in a terminal. Outside text is only ever printed as plain `Text`."""

from collections.abc import Callable
from types import TracebackType
from typing import Self

from rich.console import Console
from rich.status import Status
from rich.text import Text

from specjudge.domain.progress import CheckFinished, CheckStarted, Event, Notice, RunStarted
from specjudge.domain.text import counted, one_line, visible
from specjudge.domain.verdict import Cause, Result, Run, Verdict, tally, unreached_note
from specjudge.reports.causes import Finding
from specjudge.reports.changes import Changes, Topic, described
from specjudge.reports.drift import drift_lines
from specjudge.reports.summary import about_the_whole, decided_by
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
    changes: Changes,
    history: History,
    *,
    every_check: bool = False,
    only_unsettled: bool = False,
    evidence: bool = False,
) -> None:
    """What changed, then each page, then the totals. `every_check` also leaves out no check's details."""

    def print_check(verdict: Verdict, rows: list[tuple[str, str]]) -> None:
        out.print(Text.assemble("  ", _headline(verdict), (_past(verdict, changes, history), "dim")))
        for name, value in rows:
            out.print(Text.assemble((f"      {name:<9}", "dim"), one_line(value, 1_500)))

    for section in changes.sections:
        if only_unsettled and section.topic is Topic.FIXED:
            continue
        out.print(Text(f"\n{section.topic.value}", "bold"))
        for index, finding in enumerate(section.findings):
            if index and (finding.cause or section.findings[index - 1].cause):
                out.print()
            if finding.cause:
                out.print(Text(f"  {one_line(described(finding), 1_500)}", "bold"))
            for verdict in finding.verdicts:
                is_full = evidence or (every_check and section.topic is not Topic.UNTESTED)
                print_check(
                    verdict, _details(verdict, evidence) if is_full else _brief(verdict, finding, section.topic)
                )
    if changes.drift:
        out.print(Text("\nDrifted mocks", "bold"))
        for line in drift_lines(changes.drift):
            out.print(Text(f"  {visible(line, keep='')}"))
    out.print()
    for page in run.pages:
        if only_unsettled and not page.status.is_unsettled:
            continue
        note = "  not tested" if page.quarantined else ""
        out.print(Text.assemble((one_line(page.name), "bold"), "  ", (page.status, _STYLES[page.status]), note,
                                (f"  {tally(page.verdicts)}", "dim")))  # fmt: skip
        for verdict in page.verdicts if every_check and not only_unsettled else ():
            if not changes.topic(verdict):
                print_check(verdict, _details(verdict, evidence))
    _print_totals(out, run, changes)


def _print_totals(out: Console, run: Run, changes: Changes) -> None:
    seconds = (run.finished - run.started).total_seconds()
    out.print(Text.assemble("\n", (run.status, _STYLES[run.status]), f"  {tally(run.verdicts)}, in {seconds:.1f} s"))
    for line in filter(None, (about_the_whole(run), changes.summary)):
        out.print(Text(line, "bold"))
    settled = f"Decided by: {judges}." if (judges := decided_by(run)) else "Nothing was decided."
    out.print(Text(f"{settled} {run.usage}", "dim"))
    build = f", build {run.build}" if run.build else ""
    out.print(Text(one_line(f"Run {run.run_id}, agent: {run.agent}{build}"), "dim"))


def _past(verdict: Verdict, changes: Changes, history: History) -> str:
    if len(outcomes := history.recent(verdict)) < 2:
        return ""
    marks = "".join(outcome.result.mark for outcome in outcomes) + (" flaky" if history.is_flaky(verdict) else "")
    return f"  {changes.note(verdict)}".rstrip() + f"  recent: {marks}"


def _brief(verdict: Verdict, finding: Finding, topic: Topic) -> list[tuple[str, str]]:
    """Of checks that share a cause, only the first is told in full."""
    if topic in (Topic.UNTESTED, Topic.FIXED):
        return []
    if topic is Topic.AGENT:
        return [("why", verdict.gist)]
    first = finding.verdicts[0]
    return _details(verdict, False) if verdict is first else [("why", verdict.gist)] * (verdict.gist != first.gist)


def _details(verdict: Verdict, every_file: bool) -> list[tuple[str, str]]:
    files = [("evidence", path) for path in verdict.evidence] if every_file else []
    files = [("replaced", one.written) for one in verdict.replaced] + files
    if not verdict.result.is_unsettled:
        is_plain = verdict.result is Result.PASS and ";" not in verdict.detail and not verdict.replaced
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
