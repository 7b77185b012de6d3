"""What a report marks in a check: each line of its plan, how two texts differ, and the source line that missed."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal
from urllib.parse import unquote

from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import OPEN_STATES, NetworkCall, Observation, Verdict
from specjudge.reports.causes import broken_start

State = Literal["held", "missed", "unsure", "done", "unreached"]
Pieces = list[tuple[str, bool]]  # text, and whether it differs

_MOST_COMPARED = 600
_SOURCE_LINES = {True: 150, False: 40}  # by whether the check needs attention
_LINES_BEFORE_MISS = 20


@dataclass(frozen=True)
class Line:
    item: PlanItem
    keyword: str
    state: State
    basis: str  # how the state is known
    observations: list[Observation]  # those that did not hold come first


@dataclass(frozen=True)
class Source:
    file: str
    first: int
    lines: list[str]
    marked: int | None  # an index into `lines`
    left_out: int


def plan_lines(verdict: Verdict) -> list[Line]:
    lines: list[Line] = []
    previous = ""
    for item in verdict.plan.items:
        seen = sorted((one for one in verdict.observations if one.clause == item.id), key=lambda one: bool(one.held))
        state, basis = _of_clause(seen) if isinstance(item, Clause) else _of_step(item, seen, verdict)
        keyword = verdict.plan.keyword(item)
        lines.append(Line(item, "And" if keyword == previous else keyword, state, basis, seen))
        previous = keyword
    return lines


def _of_clause(seen: list[Observation]) -> tuple[State, str]:
    if not (binding := [one for one in seen if not one.is_open]):
        return ("unsure", OPEN_STATES[seen[-1].basis]) if seen else ("unreached", "not reached")
    if all(one.basis == "untaken" and one.held for one in binding):
        return "unreached", "branch not taken"
    is_by_rule = any(one.matcher == "rule" for one in binding)
    basis = "judged" if any(one.is_opinion for one in binding) else "live rule" if is_by_rule else "measured"
    outcomes = {one.held for one in binding}
    return "missed" if False in outcomes else "unsure" if None in outcomes else "held", basis


def _of_step(item: PlanItem, seen: list[Observation], verdict: Verdict) -> tuple[State, str]:
    if any(one.held is False for one in seen):
        return "missed", "could not be done"
    if refused := _error_page(item, verdict):
        return "missed", f"answered {refused.status}"
    gap = "gap" if isinstance(item, Gap) else ""
    if not (steps := [step for step in verdict.steps if step.item == item.id]):
        # A gap that only works out a value leaves no step behind.
        return "done" if gap and _went_past(item, verdict) else "unreached", gap or "not reached"
    is_done = any(step.by != "harness" and not step.note for step in steps)
    return ("done", gap) if is_done else ("unsure", "not carried out")


def _error_page(item: PlanItem, verdict: Verdict) -> NetworkCall | None:
    """To Playwright, a `goto` that gets an error page is done."""
    if not (isinstance(item, Step) and item.action.kind == "goto" and verdict.result.is_unsettled):
        return None
    taken = {step.item for step in verdict.steps if not step.note}
    opened = [one for one in verdict.plan.items if one.id in taken and isinstance(one, Step) and one.action.navigates]
    if item not in opened:
        return None
    if item is opened[0] and (start := broken_start(verdict)):
        return start
    path = path_of(str(item.action.values[0])).removeprefix(".") if item.action.values else ""
    pages = (call for call in verdict.failed_calls if call.kind == "document" and (call.status or 0) >= 500)
    return next((call for call in pages if path and unquote(path_of(call.url)).endswith(unquote(path))), None)


def _went_past(item: PlanItem, verdict: Verdict) -> bool:
    """Clean-up runs wherever the test stopped, so it says nothing of how far the test got."""
    reached = {step.item for step in verdict.steps} | {seen.clause for seen in verdict.observations}
    later = verdict.plan.items[verdict.plan.items.index(item) + 1 :]
    return any(one.id in reached and (one.phase != "after" or item.phase == "after") for one in later)


def compared(seen: Observation) -> tuple[Pieces, Pieces]:
    """Expected and actual. Words are marked only where a matcher wanted one text and found another."""
    wanted = re.fullmatch(r'(to(?:Have\w+|Be)\()("[^"]*")(\))', seen.expected)
    if seen.held or not wanted or not seen.actual.startswith('"') or len(seen.expected + seen.actual) > _MOST_COMPARED:
        return [(seen.expected, False)], [(seen.actual, False)]
    left, right = (re.findall(r"\w+|\W", text) for text in (wanted[2], seen.actual))
    changes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
    expected = [("".join(left[start:end]), kind != "equal") for kind, start, end, _, _ in changes if end > start]
    actual = [("".join(right[start:end]), kind != "equal") for kind, _, _, start, end in changes if end > start]
    return [(wanted[1], False), *expected, (wanted[3], False)], actual


def sources(verdict: Verdict) -> list[Source]:
    """The test, then what it reaches while there is room. The line that missed is always among them."""
    missed, room, shown = verdict.missed_item, _SOURCE_LINES[verdict.result.is_unsettled], []
    for excerpt in verdict.plan.sources:
        lines = excerpt.text.replace("\r\n", "\n").split("\n")
        marked = missed.line - excerpt.line if missed and missed.file == excerpt.file else -1
        if 0 <= marked < len(lines):
            most = max(room, 2 * _LINES_BEFORE_MISS)
            start = 0 if marked < most else marked - _LINES_BEFORE_MISS
            kept = lines[start : start + most]
            shown.append(Source(excerpt.file, excerpt.line + start, kept, marked - start, len(lines) - len(kept)))
        elif room > 0:
            shown.append(Source(excerpt.file, excerpt.line, lines[:room], None, len(lines[room:])))
        room -= len(lines)
    return shown
