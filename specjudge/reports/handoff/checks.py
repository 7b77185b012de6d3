"""One check's part of a handoff."""

import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from specjudge.domain.plan import Gap, Plan, Step
from specjudge.domain.snapshot import without_wrappers
from specjudge.domain.text import first_lines, one_line, paragraphs
from specjudge.domain.urls import origin
from specjudge.domain.verdict import OPEN_STATES, Cause, Observation, Result, Verdict, label
from specjudge.redaction import Redactor
from specjudge.reports.causes import step_before
from specjudge.reports.changes import NO_AGENT
from specjudge.reports.handoff.quoting import hanging, on_build, quote, table, titled
from specjudge.reports.markdown import inline
from specjudge.store.acks import Acks
from specjudge.store.history import History
from specjudge.store.runs import Outcome, Runs

_WHERE_TO_LOOK = {
    Cause.PRODUCT_DEFECT: "The site does not do what the spec says. Look for the cause in the application's code.",
    Cause.SPEC_GAP: "The spec alone can't settle this on this site. That need not be a defect of the application.",
    Cause.ENVIRONMENT_DEFECT: "Not tested: the site or the session was unusable. This says nothing about the code.",
    Cause.HARNESS_DEFECT: "specjudge could not settle this. Look at its config and limits, not at the application.",
}
_BASES = {
    "chosen": "the agent chose the element, matcher or value",
    "judged": "the agent's opinion, not a measurement",
    "waived": "the agent's opinion that this branch isn't taken",
    "example": "the expected value is only an example, from the spec's mocks",
    "wording": "the expected text is in none of the spec's mocks, so it is the site's own wording",
    "outdated": "a formula that the agent wrote, and that held on an earlier night",
    "suspect": "the formula holds, but on text that a broken page shows",
}
_FILES = {
    "screenshot.png": "the page when the check ended",
    "snapshot.yml": "its accessibility tree",
    "steps.json": "every step and observation, uncut",
    "console.txt": "console errors",
    "network.txt": "every request",
    "streams.txt": "the messages of event streams",
    "network.har": "the requests in full",
    "trace.zip": "open with `playwright show-trace`",
}
_STATIC_FILE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|map)(?:\?\S*)? ->")
_MOST_VALUE, _MOST_ROWS, _MOST_EXCERPTS, _SNAPSHOT_LINES = 1_200, 20, 6, 36


class CheckSections:
    """Text is redacted before it is quoted: afterwards, a mask could swallow a closing backtick."""

    def __init__(self, run_id: str, root: Path, redactor: Redactor) -> None:
        self._run_id, self._root, self._redactor = run_id, root, redactor
        self._history = History(Runs(root), until=run_id)
        self._acks = Acks(root)

    def of(self, stored: Verdict, *, brief: bool = False) -> str:
        verdict = self._redactor.data(stored)
        check = verdict.check
        blocks = [
            f"### {label(verdict.result, verdict.cause)}: {inline(check.full_title, 300)}",
            NO_AGENT if verdict.waits_for_agent else _WHERE_TO_LOOK.get(verdict.cause, ""),
            f"Spec {inline(check.where, 300)}, policy `{check.policy}`, scenario {inline(check.scenario, 100)}, "
            f"id {inline(check.id)}."
            + f" Decided by: {verdict.decided_by}."
            * (verdict.result is not Result.MANUAL_REVIEW),
            _finding(verdict, 300 if brief else _MOST_VALUE),
        ]
        if not brief and verdict.result is not Result.SKIP and verdict.cause is not Cause.ENVIRONMENT_DEFECT:
            blocks += [_diagnosis(verdict), self._past(verdict), self._ack(verdict)]
            blocks += [*self._what_happened(verdict), *_opinions(verdict), *_spec(verdict)]
            blocks += [self._evidence(verdict)]
        return paragraphs(*blocks)

    def _what_happened(self, verdict: Verdict) -> list[str]:
        failed = _capped([one_line(str(call), 400) for call in verdict.failed_calls])
        errors = _capped([hanging("", error, 800, indent=4) for error in verdict.console_errors])
        blocked = [f"{one.request} ({one.kind})" for one in verdict.blocked if one.owner != "noise"]
        absent = " and no ".join(
            kind for kind, seen in (("failed request", failed), ("console error", errors)) if not seen
        )
        return [
            titled("Steps to reproduce, and what was seen after each", _timeline(verdict)),
            titled("The page when the check ended (part of its accessibility tree)", self._surroundings(verdict)),
            titled("Failed requests", failed),
            titled("Console errors", errors),
            titled("The last messages of event streams", "\n".join(verdict.stream_messages)),
            f"There was no {absent}." if absent and verdict.steps else "",
            titled("Blocked by specjudge's guard", _capped([one_line(line, 400) for line in blocked])),
            titled("Data, scripts and styles that the page asked its site for", self._requests(verdict)),
        ]

    def _past(self, verdict: Verdict) -> str:
        outcomes = self._history.tested(verdict.check.id, verdict.base_url)
        if not [outcome for outcome in outcomes if outcome.run_id != self._run_id]:
            return "**History:** no earlier run judged this check on this site."
        lines = [f"**History**, oldest first: {', '.join(outcome.result for outcome in outcomes[-10:])}."]
        if self._history.is_flaky(verdict):
            lines.append("It is **flaky**: its result keeps flipping under the same plan.")
        if not (passed := self._history.last_pass(verdict)):
            lines.append(f"It passed in none of the last {len(outcomes)} runs.")
        elif verdict.result.is_unsettled and (since := outcomes[outcomes.index(passed) + 1 :]):
            lines += [f"It last passed in {self._when(passed)}.", f"It stopped passing in {self._when(since[0])}."]
            is_edited = passed.plan_key != verdict.plan_key
            lines.append(f"The check {'has been edited' if is_edited else 'has not changed'} since it passed.")
            if passed.screenshot and (self._root / passed.screenshot).is_file():
                lines.append(f"The page as it was then: {inline(passed.screenshot)}")
        return " ".join(lines)

    def _when(self, outcome: Outcome) -> str:
        build = on_build(self._redactor.text(outcome.build))
        return f"run {inline(outcome.run_id)} ({outcome.finished:%Y-%m-%d %H:%M} UTC{build})"

    def _ack(self, verdict: Verdict) -> str:
        if not (ack := self._acks.covering(verdict)):
            return ""
        by = f" by {inline(self._redactor.text(ack.by), 100)}" if ack.by else ""
        return titled(f"Acked{by} until {ack.until}", self._redactor.text(ack.reason))

    def _evidence(self, verdict: Verdict) -> str:
        if not (kept := [path for path in verdict.evidence if (self._root / path).is_file()]):
            return "**Evidence:** its files were pruned, or are not on this machine." if verdict.evidence else ""
        folder = kept[0].rpartition("/")[0]
        names = [path.removeprefix(f"{folder}/") for path in kept[:_MOST_ROWS]]
        rows = [f"- {inline(name)}{f': {_FILES[name]}' if name in _FILES else ''}" for name in names]
        return "\n".join([f"**Evidence**, in {inline(f'{folder}/')}:", "", *rows])

    def _read(self, verdict: Verdict, name: str) -> list[str]:
        with suppress(OSError):
            if verdict.result.is_unsettled and (path := verdict.evidence_file(name)):
                return self._redactor.text((self._root / path).read_text("utf-8", errors="replace")).split("\n")
        return []

    def _requests(self, verdict: Verdict) -> str:
        """They lead from the page to the code that made it."""
        site = origin(verdict.base_url)
        lines = [
            line for line in self._read(verdict, "network.txt") if " -> " in line and not _STATIC_FILE.search(line)
        ]
        own = [one_line(line.replace(f" {site}/", " /", 1), 200) for line in lines if f" {site}/" in line]
        data_first = sorted(dict.fromkeys(own), key=lambda line: bool(re.search(r"\.(?:m?js|css)\b", line)))
        return _capped(data_first)

    def _surroundings(self, verdict: Verdict) -> str:
        nodes = without_wrappers(self._read(verdict, "snapshot.yml"))
        lines = ["  " * depth + re.sub(r" \[(?:ref|cursor)=\w+\]", "", node)[:300] for depth, node in nodes]
        miss = verdict.first_miss
        clues = re.findall(r'"([^"\\]{2,60})', f"{miss.actual} {miss.expected} {miss.locator}") if miss else []
        main = next((index for index, line in enumerate(lines) if line.lstrip().startswith("- main")), 0)
        from_main = [*range(main, len(lines)), *range(main)]
        centre = next((index for clue in clues[:20] for index in from_main if clue in lines[index]), main)
        start = max(centre - _SNAPSHOT_LINES * 2 // 3, main if main <= centre else 0)
        return textwrap.dedent("\n".join(lines[start : start + _SNAPSHOT_LINES]))


def _finding(verdict: Verdict, most: int) -> str:
    rows = []
    if (miss := verdict.first_miss) and (item := verdict.missed_item):
        rows = [*_miss_rows(verdict, miss), ("on", miss.url), ("spec line", item.where)]
        rows += [("basis", _BASES.get(miss.basis, "")), ("opinion", miss.opinion)]
    return quote(table([*rows, ("why", verdict.reason)], most))


def _opinions(verdict: Verdict) -> list[str]:
    blocks = [titled("The judging agent's words (a model's opinion)", verdict.summary)]
    if review := verdict.review:
        votes = f", {review.refuted_by} of {review.samples} against" if review.samples > 1 else ""
        blocks.append(titled(f"Review: {review.outcome}{votes}", "\n\n".join(review.reasons) or "No reason."))
    downgrades = "\n".join(f"{one.name}: {one.before} -> {one.after}" for one in verdict.floors)
    return [
        *blocks,
        titled("Rules that changed the result", downgrades),
        titled("Set-up that was not undone", "\n".join(verdict.not_undone)),
    ]


def _diagnosis(verdict: Verdict) -> str:
    if not (found := verdict.diagnosis):
        return ""
    rows = [("at", f"{found.file}:{found.line}"), ("code", found.code), ("cause", found.cause), ("fix", found.fix)]
    title = f"A model's guess at the line at fault, with {found.confidence} confidence. Check it first"
    return titled(title, table(rows, _MOST_VALUE))


def _spec(verdict: Verdict) -> list[str]:
    blocks = [titled("The plan", _plan(verdict.plan))]
    if verdict.plan.examples:
        blocks.append("The spec's mocks are never installed, so its literals are examples.")
        blocks.append(titled("What stands for them on live data", "\n".join(verdict.plan.formula_lines())))
        blocks.append(titled("Recorded formulas that the agent replaced", "\n".join(map(str, verdict.replaced))))
    return blocks + [
        titled(f"Source, from {inline(f'{excerpt.file}:{excerpt.line}', 300)}", excerpt.text, "ts")
        for excerpt in verdict.plan.sources[:_MOST_EXCERPTS]
    ]


def _capped(lines: Sequence[str]) -> str:
    return "\n".join(first_lines(lines, _MOST_ROWS))


def _miss_rows(verdict: Verdict, miss: Observation) -> list[tuple[str, str]]:
    if not isinstance(verdict.missed_item, Step):
        return [("expected", miss.claim), ("actual", miss.actual)]
    return [
        ("expected", f"this step can be carried out: {miss.claim}"),
        ("actual", f"it can't: {miss.actual}"),
        ("after", step_before(verdict, miss)),
    ]


def _timeline(verdict: Verdict) -> str:
    lines, clean_up = [], {item.id for item in verdict.plan.items if item.phase == "after"}
    for count in range(len(verdict.steps) + 1):
        if count:
            step = verdict.steps[count - 1]
            notes = (" (clean-up)" if step.item in clean_up else "") + (f" ({step.note})" if step.note else "")
            lines.append(hanging(f"{count}. ", step.text + notes, 400))
        for seen in verdict.observations:
            if min(seen.after_step, len(verdict.steps)) == count:
                state = {True: "held", False: "DID NOT HOLD", None: "COULD NOT TELL"}[seen.held]
                state = OPEN_STATES.get(seen.basis, state)
                opinion = " (opinion)" if seen.is_opinion else ""
                lines.append(hanging(f"   {state}{opinion}: ", seen.claim, 400))
                lines.append(hanging("      found: ", seen.actual, 400))
    return "\n".join(lines)


def _plan(plan: Plan) -> str:
    lines = []
    for item in plan.items:
        if item.id == plan.stop:
            lines.append("(the check stops here, before the confirming step)")
        gap = f"; gap: {item.reason}" if isinstance(item, Gap) else ""
        lines.append(hanging(f"{plan.keyword(item):<6}", f"{item.text}  [{item.where}{gap}]", 600))
    return "\n".join(lines)
