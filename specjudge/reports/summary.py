"""A run in brief: the words that every format shares, and the Markdown summary."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from specjudge.domain.errors import Exit
from specjudge.domain.text import counted, one_line
from specjudge.domain.verdict import Result, Run, Verdict, label, tally, unreached_note
from specjudge.reports import drift
from specjudge.reports.causes import by_reason
from specjudge.reports.changes import Changes, Section, Topic, described, who_acts
from specjudge.reports.markdown import fenced, inline
from specjudge.reports.release import outlook
from specjudge.store.acks import Acks
from specjudge.store.files import DamagedError
from specjudge.store.history import History
from specjudge.store.runs import Runs

STEP_SUMMARY_BYTES = 1024 * 1024  # GitHub drops a larger one whole
_MARKS = {Result.FAIL: "❌", Result.MANUAL_REVIEW: "⚠️", Result.PASS: "✅", Result.SKIP: "➖"}
_MOST_LISTED = 5
_CUT_SHORT = "\nThis summary was cut short to fit. `specjudge report --format html` has the rest.\n"


class Background:
    """What a project knows of a run besides its verdicts: the runs up to it, and the acks."""

    def __init__(self, root: Path, run_id: str | None = None, *, asks_for_build: bool = False) -> None:
        self.root, self._run_id, self.asks_for_build = root, run_id, asks_for_build
        self._details: dict[str, dict[str, str]] = {}  # by run and check

    @cached_property
    def history(self) -> History:
        return History(Runs(self.root), until=self._run_id)

    @cached_property
    def _acks(self) -> Acks:
        return Acks(self.root)

    def changes(self, run: Run) -> Changes:
        return Changes(run, self.history, self._acks)

    def as_before(self, verdict: Verdict) -> str:
        """The detail of the last time that its check was judged. Empty if that can't be read."""
        if not (streak := self.history.trend(verdict).streak):
            return ""
        if (run_id := streak[-1].run_id) not in self._details:
            self._details[run_id] = {}
            with suppress(DamagedError):
                self._details[run_id] = {one.check.id: one.detail for one in Runs(self.root).get(run_id).verdicts}
        return self._details[run_id].get(verdict.check.id, "")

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
    untested = by_reason(verdict for verdict in run.verdicts if verdict.is_untested)
    said = [f"{counted(len(one.verdicts), 'check')} not tested: {one.cause}" for one in untested]
    return [*(problem.message for problem in run.problems if problem.exit), *said]


def headline(run: Run) -> tuple[Result, str]:
    """The run in a few words, and the result whose colour they take. Never `pass` unless the exit code is 0."""
    colour, words = _headline(run)
    if not run.cut_from:
        return colour, words
    is_overruled = colour is Result.PASS and (run.cut_from.exit or run.cut_from.status is not Result.PASS)
    return Result.SKIP if is_overruled else colour, f"{words} on one page{_of_what(run.cut_from)}"


def _of_what(whole: Run) -> str:
    if whole.status is Result.FAIL or whole.exit is Exit.FAILED:
        return " of a failed run"
    return " of an incomplete run" if whole.exit else " of a run"


def about_the_whole(run: Run) -> str:
    """Empty unless the run was cut down to one page."""
    if not (whole := run.cut_from):
        return ""
    return f"Only one of the run's {len(whole.pages)} pages is shown. The whole run has {tally(whole.verdicts)}."


def decided_by(run: Run) -> str:
    """A check that is left for review was decided by nobody."""
    judges = Counter(verdict.decided_by for verdict in run.verdicts if verdict.result in (Result.PASS, Result.FAIL))
    return ", ".join(f"{judge} {judges[judge]:,}" for judge in ("probe", "replay", "agent") if judges[judge])


def _headline(run: Run) -> tuple[Result, str]:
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
    (colour, words), changes, gate = headline(run), background.changes(run), outlook(run, background)
    counts_and_code = f"{tally(run.verdicts)}. {about_the_whole(run)} Exit code {(run.cut_from or run).exit:d}."
    yield f"## {_MARKS[colour]} specjudge: {words}\n\n{one_line(counts_and_code)}\n"
    yield f"\n**Gate: {gate.verdict}.** {gate.why}\n"
    if changes.summary:
        yield f"\n**{changes.summary}**\n"
    facts = {"Site": run.base_url, "Build": run.build, "Run": run.run_id, "Agent": run.agent}
    yield "\n" + " · ".join(f"{name} {inline(value, 300)}" for name, value in facts.items() if value)
    yield f" · {run.usage}\n"
    for trouble in troubles(run)[: _MOST_LISTED * 4]:
        yield f"\n**Incomplete:**\n\n{fenced(one_line(trouble, 1_500))}\n"
    for section in changes.sections:
        yield from _section(section, changes, background)
    if changes.drift:
        yield f"\n### Drifted mocks\n\n{drift.MEANING}\n\n" + fenced("\n".join(drift.drift_lines(changes.drift))) + "\n"
    if run.pages:
        yield f"\n| Page | Result | {' | '.join(Result)} |\n|---|---|{'--:|' * len(Result)}\n"
    for page in run.pages:
        counts = Counter(verdict.result for verdict in page.verdicts)
        status = f"{_MARKS[page.status]} {label(page.status, page.cause)}"
        if page.quarantined:
            status += ", not tested"
        name = inline(page.name.replace("|", "¦"), 100)  # a pipe ends a cell, even inside code
        yield f"| {name} | {status} | {' | '.join(str(counts[result] or '') for result in Result)} |\n"
    if flaky := [verdict for verdict in run.verdicts if verdict.result is Result.PASS and background.caveats(verdict)]:
        yield "\n### Passed, but flaky\n\n"
        yield from (f"- {_named(verdict)}\n" for verdict in flaky)


def _section(section: Section, changes: Changes, background: Background) -> Iterator[str]:
    yield f"\n### {section.topic.value}\n"
    is_brief = section.topic in (Topic.FIXED, Topic.UNTESTED, Topic.AGENT)
    for finding in section.findings:
        if finding.cause:
            yield f"\n{fenced(one_line(described(finding), 1_500))}\n"
        for verdict in finding.verdicts:
            note = f" ({note})" if (note := changes.note(verdict)) else ""
            yield f"\n{_MARKS[verdict.result]} **{label(verdict.result, verdict.cause)}** {_named(verdict)}{note}\n"
            if not is_brief and (verdict is finding.verdicts[0] or verdict.detail != finding.verdicts[0].detail):
                caveats = [one_line(text, 500) for text in background.caveats(verdict).values()]
                yield "\n" + fenced("\n".join([explanation(verdict), *caveats, who_acts(verdict)])) + "\n"


def _named(verdict: Verdict) -> str:
    return f"{inline(verdict.check.full_title, 300)} at {inline(verdict.check.where, 300)}"
