"""A run in brief: the words that every format shares, and the Markdown summary."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from specjudge.domain.errors import Exit
from specjudge.domain.grouping import grouped
from specjudge.domain.text import counted, one_line
from specjudge.domain.verdict import Cause, Result, Run, Verdict, label, tally, unreached_note
from specjudge.reports.markdown import fenced, inline
from specjudge.store.acks import Acks
from specjudge.store.history import History
from specjudge.store.runs import Runs

STEP_SUMMARY_BYTES = 1024 * 1024  # GitHub drops a larger one whole
WHO_ACTS = {
    Cause.PRODUCT_DEFECT: "For the app's developers: the site doesn't do what the spec says.",
    Cause.SPEC_GAP: "For the spec's author: the test doesn't fit this site as it is written.",
    Cause.ENVIRONMENT_DEFECT: "For whoever runs the site: it, or the session, was unusable.",
    Cause.HARNESS_DEFECT: "For whoever runs specjudge: it could not settle the check.",
}
_MARKS = {Result.FAIL: "❌", Result.MANUAL_REVIEW: "⚠️", Result.PASS: "✅", Result.SKIP: "➖"}
_MOST_LISTED = 5
_CUT_SHORT = "\nThis summary was cut short to fit. `specjudge report --format html` has the rest.\n"


class Background:
    """What a project knows of a run besides its verdicts: the runs up to it, and the acks."""

    def __init__(self, root: Path, run_id: str | None = None) -> None:
        self.root, self._run_id = root, run_id

    @cached_property
    def history(self) -> History:
        return History(Runs(self.root), until=self._run_id)

    @cached_property
    def _acks(self) -> Acks:
        return Acks(self.root)

    def caveats(self, verdict: Verdict) -> dict[str, str]:
        """A sentence for "acked" and for "flaky", where they apply."""
        found = {}
        if ack := self._acks.covering(verdict):
            found["acked"] = ack.terms
        if verdict.result is not Result.SKIP and self.history.is_flaky(verdict):
            found["flaky"] = "Flaky: its result keeps changing while its spec does not."
        return found


def troubles(run: Run) -> list[str]:
    """What kept a run from being complete. Empty exactly when its exit code is 0 or 1."""
    untested = Counter(verdict.detail for verdict in run.verdicts if verdict.is_untested)
    said = [f"{counted(number, 'check')} not tested: {detail}" for detail, number in untested.items()]
    return [*(problem.message for problem in run.problems if problem.exit), *said]


def headline(run: Run) -> tuple[Result, str]:
    """The run in a few words, and the result whose colour they take. Never `pass` unless the exit code is 0."""
    counts = Counter(verdict.result for verdict in run.verdicts)
    status, is_incomplete = run.status, run.exit not in (Exit.OK, Exit.FAILED)
    number = counted(counts[status], "check")
    if status is Result.FAIL:
        return status, f"{number} failed" + (", and the run is incomplete" if is_incomplete else "")
    if is_incomplete:
        return Result.FAIL, "The run is incomplete"
    if status is Result.MANUAL_REVIEW:
        verb = "needs" if counts[status] == 1 else "need"
        return Result.FAIL if run.exit else status, f"{number} {verb} review"
    return status, f"{number} passed{unreached_note(run.verdicts)}" if status is Result.PASS else "Nothing was judged"


def by_cause(run: Run) -> dict[Cause, list[Verdict]]:
    """The checks that need attention. Failures come first, among the causes and within each."""
    unsettled = [verdict for page in run.pages for verdict in page.verdicts if verdict.result.is_unsettled]
    return grouped(sorted(unsettled, key=lambda verdict: verdict.rank), lambda verdict: verdict.cause)


def explanation(verdict: Verdict) -> str:
    """Why a check did not pass, as plain lines."""
    lines = [verdict.detail]
    lines += [f"On: {miss.url}"] if (miss := verdict.first_miss) else []
    if verdict.summary:
        lines.append(f"The agent says: “{verdict.summary}”")
    if review := verdict.review:
        lines += [f"Review, {review.outcome}: “{reason}”" for reason in review.reasons[:1]]
    if found := verdict.diagnosis:
        lines.append(f"Suspect ({found.confidence} confidence): {found.file}:{found.line} “{found.cause}”")
    lines += [f"Failed request: {call}" for call in verdict.failed_calls[:_MOST_LISTED]]
    lines += [f"Blocked: {blocked.request}" for blocked in verdict.blocked[:_MOST_LISTED]]
    lines += [f"Console: {error}" for error in verdict.console_errors[:_MOST_LISTED]]
    return "\n".join(one_line(line, 1_500) for line in lines)


def render(run: Run, background: Background, most_bytes: int | None = None) -> str:
    """Cut between blocks, so that no fence is left open. Empty if not even the headline fits."""
    blocks = list(_blocks(run, background))
    if most_bytes is None or len("".join(blocks).encode()) <= most_bytes:
        return "".join(blocks)
    room, kept = most_bytes - len(_CUT_SHORT.encode()), []
    for block in blocks:
        if (room := room - len(block.encode())) < 0:
            break
        kept.append(block)
    return "".join([*kept, _CUT_SHORT]) if kept else ""


def _blocks(run: Run, background: Background) -> Iterator[str]:
    colour, words = headline(run)
    yield f"## {_MARKS[colour]} specjudge: {words}\n\n{tally(run.verdicts)}. Exit code {run.exit:d}.\n"
    facts = {"Site": run.base_url, "Build": run.build, "Run": run.run_id, "Agent": run.agent}
    yield "\n" + " · ".join(f"{name} {inline(value, 300)}" for name, value in facts.items() if value)
    yield f" · {run.usage}\n"
    for trouble in troubles(run)[: _MOST_LISTED * 4]:
        yield f"\n**Incomplete:**\n\n{fenced(one_line(trouble, 1_500))}\n"
    if run.pages:
        yield f"\n| Page | Result | {' | '.join(Result)} |\n|---|---|{'--:|' * len(Result)}\n"
    for page in run.pages:
        counts = Counter(verdict.result for verdict in page.verdicts)
        status = f"{_MARKS[page.status]} {label(page.status, page.cause)}"
        if page.quarantined:
            status += ", not tested"
        name = inline(page.name.replace("|", "¦"), 100)  # a pipe ends a cell, even inside code
        yield f"| {name} | {status} | {' | '.join(str(counts[result] or '') for result in Result)} |\n"
    for cause, verdicts in by_cause(run).items():
        yield f"\n### {cause}\n\n{WHO_ACTS.get(cause, '')}\n"
        for verdict in verdicts:
            caveats = [one_line(text, 500) for text in background.caveats(verdict).values()]
            why = fenced("\n".join([explanation(verdict), *caveats]))
            yield f"\n{_MARKS[verdict.result]} **{verdict.result}** {_named(verdict)}\n\n{why}\n"
    if flaky := [verdict for verdict in run.verdicts if verdict.result is Result.PASS and background.caveats(verdict)]:
        yield "\n### Passed, but flaky\n\n"
        yield from (f"- {_named(verdict)}\n" for verdict in flaky)


def _named(verdict: Verdict) -> str:
    return f"{inline(verdict.check.full_title, 300)} at {inline(verdict.check.where, 300)}"
