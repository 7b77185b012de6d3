"""The release verdict. A pure function of what it is given, which fails on whatever it can't confirm."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from specjudge.domain.check import Check
from specjudge.domain.errors import INTERRUPTED, OUT_OF_BUDGET, OUT_OF_TIME, Exit
from specjudge.domain.grouping import grouped
from specjudge.domain.text import counted, one_line
from specjudge.domain.verdict import Problem, Result, Run, Verdict, label, unreached_note

_CONDITIONS = ("manual_review", "acked", "flaky", "unreviewed")
_NEXT_STEPS = {
    "missing": "specjudge nightly",
    "stale": "specjudge nightly",
    "not_tested": "specjudge doctor",
    "cut_short": "specjudge nightly --failed",
    "fail": "specjudge show --failed",
    "unreviewed": "specjudge review",
    "manual_review": "specjudge show --failed",
}


class Release(StrEnum):
    PASS = "PASS"
    CONDITIONAL = "CONDITIONAL"
    FAIL = "FAIL"


@dataclass(frozen=True)
class Due:
    """A check as the specs and the config have it now."""

    check: Check
    plan_key: str
    base_url: str


@dataclass(frozen=True)
class Situation:
    due: Sequence[Due]
    problems: Sequence[Problem]  # of selecting the checks now
    runs: Mapping[str, Run]  # each page's newest
    build: str | None  # None: `version_url` is not set. Empty: it did not answer.
    now: datetime
    max_age: timedelta
    caveats: Callable[[Verdict], Mapping[str, str]]  # "acked" and "flaky"
    # By page, newest first: the runs that last judged the checks which its newest run was not asked for.
    earlier: Mapping[str, Sequence[Run]] = field(default_factory=dict)
    damage: str = ""  # to the ledger, where it may hide newer results than these


@dataclass(frozen=True)
class Objection:
    kind: str
    detail: str
    page: str | None = None
    check: Check | None = None

    @property
    def blocks(self) -> bool:
        return self.kind not in _CONDITIONS

    @property
    def is_cut_short(self) -> bool:
        """Then nothing is wrong that `doctor` could find."""
        return self.kind == "not_tested" and self.detail.startswith((INTERRUPTED, OUT_OF_BUDGET, OUT_OF_TIME))

    def public(self) -> dict[str, Any]:
        check = self.check.public() if self.check else None
        return {"kind": self.kind, "blocks": self.blocks, "page": self.page, "check": check, "detail": self.detail}

    def __str__(self) -> str:
        about = [self.page, f"{self.check.title} ({self.check.where})" if self.check else None, self.detail]
        return f"  {self.kind:<14}{one_line(': '.join(filter(None, about)), 600 if self.blocks else 200)}"


@dataclass(frozen=True)
class Decision:
    findings: Sequence[Objection]  # those that block come first
    run_ids: Mapping[str, str]  # by page
    passed: int
    strict: bool
    note: str = ""  # on the passes

    @property
    def verdict(self) -> Release:
        if any(finding.blocks for finding in self.findings):
            return Release.FAIL
        return Release.CONDITIONAL if self.findings else Release.PASS

    @property
    def exit(self) -> Exit:
        goes = self.verdict is Release.PASS or (self.verdict is Release.CONDITIONAL and not self.strict)
        return Exit.OK if goes else Exit.FAILED

    def public(self) -> dict[str, Any]:
        findings = [finding.public() for finding in self.findings]
        return {"verdict": self.verdict, "exit": self.exit, "runs": self.run_ids, "findings": findings}

    def lines(self) -> list[str]:
        if self.verdict is Release.FAIL:
            why = f"{counted(sum(finding.blocks for finding in self.findings), 'reason')} not to release."
        else:
            conditions = f", with {counted(len(self.findings), 'condition')}" if self.findings else ""
            refused = ", which --strict refuses" if self.exit else ""
            passed = f"{counted(self.passed, 'check')} passed{self.note} on {counted(len(self.run_ids), 'page')}"
            why = f"{passed}{conditions}{refused}."
        kinds = {"cut_short" if finding.is_cut_short else finding.kind for finding in self.findings}
        advice = [f"Next: {command}" for kind, command in _NEXT_STEPS.items() if kind in kinds]
        return [f"{self.verdict}  {why}", *map(str, self.findings), *advice[:1]]


def decide(situation: Situation, *, strict: bool = False) -> Decision:
    pages = grouped(situation.due, lambda one: one.check.page)
    findings = [*_of_the_whole(situation), *_removed(situation)]
    for page in sorted(pages):
        findings += _of_page(page, pages[page], situation)
    passes = [one for page in situation.runs for _, one in _results(page, situation) if one.result is Result.PASS]
    if not passes and not any(finding.blocks for finding in findings):
        findings.append(Objection("no_pass", "No check passed, so nothing shows that the site works."))
    return Decision(
        findings=sorted(findings, key=lambda finding: not finding.blocks),
        run_ids={page: run.run_id for page, run in sorted(situation.runs.items())},
        passed=len(passes),
        note=unreached_note(passes),
        strict=strict,
    )


def _runs_of(page: str, situation: Situation) -> list[Run]:
    return [situation.runs[page], *situation.earlier.get(page, ())]


def _results(page: str, situation: Situation) -> list[tuple[Run, Verdict]]:
    """The newest verdict of each of a page's checks, with its run."""
    newest: dict[str, tuple[Run, Verdict]] = {}
    for run in _runs_of(page, situation):
        for verdict in (verdict for verdict in run.verdicts if verdict.check.page == page):
            newest.setdefault(verdict.check.id, (run, verdict))
    return list(newest.values())


def _of_the_whole(situation: Situation) -> Iterator[Objection]:
    runs = situation.runs
    # A run's problems name no page. An older run's stand while a check of it that still counts is left unsettled.
    standing = [run for page in runs for run, verdict in _results(page, situation) if verdict.result.is_unsettled]
    standing += sorted(runs.values(), key=lambda run: run.finished)[-1:]
    problems = [*situation.problems, *(problem for run in standing for problem in run.problems)]
    for message in dict.fromkeys(problem.message for problem in problems):
        yield Objection("not_tested", message)
    if not problems and all(one.check.skip_reason for one in situation.due):
        yield Objection("not_tested", "Every check is skipped, so nothing was judged.")
    if situation.damage:
        yield Objection("stale", f"{situation.damage} It may have held newer results.")
    if situation.build == "":
        yield Objection("not_tested", "version_url did not answer, so the site's build can't be confirmed.")


def _removed(situation: Situation) -> Iterator[Objection]:
    """Deleting a failing test must not open the gate: it takes a run of the specs as they are."""
    current = {(one.check.page, one.check.id) for one in situation.due}
    files = {one.check.file for one in situation.due}
    for page in situation.runs:
        gone = [(run, one.check) for run, one in _results(page, situation) if (page, one.check.id) not in current]
        for file, its in grouped(gone, lambda pair: pair[1].file).items():
            if file not in files and len(its) > 1:
                said = f"{file} had {counted(len(its), 'check')} in run {its[0][0].run_id}, and is no longer selected."
                yield Objection("stale", said, page)
                continue
            for run, check in its:
                yield Objection("stale", f"It was in run {run.run_id}, and is no longer selected.", page, check)


def _of_page(page: str, due: list[Due], situation: Situation) -> list[Objection]:
    if page not in situation.runs:
        return [Objection("missing", "The page has no results.", page)]
    results = _results(page, situation)
    verdicts = {verdict.check.id: verdict for _, verdict in results}
    for run in _runs_of(page, situation):
        sites = {verdict.base_url for source, verdict in results if source is run}
        if why := _staleness(run, sites, due[0].base_url, situation):
            return [Objection("stale", why, page)]
    untested = dict.fromkeys(verdict.detail for verdict in verdicts.values() if verdict.is_untested)
    findings = [Objection("not_tested", detail, page) for detail in untested]
    for one in due:
        found = _of_check(one, verdicts.get(one.check.id), situation)
        findings += [Objection(kind, detail, page, one.check) for kind, detail in found]
    return findings


def _staleness(run: Run, judged_urls: set[str], base_url: str, situation: Situation) -> str:
    if others := [url for url in judged_urls if url.rstrip("/") != base_url.rstrip("/")]:
        return f"Its results are from {min(others)}, not {base_url}."
    if situation.build and not run.build:
        return f"Run {run.run_id} recorded no build, and the site's is {situation.build}."
    if situation.build and run.build != situation.build:
        return f"Its results are for build {run.build}, and the site's is now {situation.build}."
    if (age := situation.now - run.finished) > situation.max_age:
        return f"Its results are {_span(age)} old, and --max-age is {_span(situation.max_age)}."
    return ""


def _of_check(due: Due, verdict: Verdict | None, situation: Situation) -> list[tuple[str, str]]:
    if not verdict:
        return [("missing", "The check has no result.")]
    if (verdict.plan_key, verdict.check.scenario) != (due.plan_key, due.check.scenario):
        return [("stale", "Its spec changed after it was judged.")]
    if verdict.result is Result.SKIP:
        skipped_itself = verdict.decided_by != "policy"
        return (
            []
            if due.check.skip_reason or skipped_itself
            else [("missing", f"It is due now, and was not judged. {verdict.detail}")]
        )
    if due.check.skip_reason:
        return [("stale", f"It was judged, and is skipped now: {due.check.skip_reason}.")]
    if verdict.is_untested and verdict.result is not Result.FAIL:
        return []  # its page's finding says so
    caveats = situation.caveats(verdict)
    if verdict.result is Result.PASS:
        if verdict.needs_review or (verdict.review and verdict.review.outcome != "confirmed"):
            return [("unreviewed", "No review has confirmed the agent's pass."), *caveats.items()]
        return list(caveats.items())
    if "acked" in caveats:
        return [("acked", f"{label(verdict.result, verdict.cause)}. {caveats['acked']}")]
    return [(verdict.result.value, " ".join([f"{verdict.cause}.", verdict.detail, *caveats.values()]))]


def _span(span: timedelta) -> str:
    seconds = span.total_seconds()
    unit, size = next((unit for unit in (("d", 86400), ("h", 3600), ("m", 60)) if seconds >= unit[1]), ("s", 1))
    return f"{round(seconds / size, 1):g}{unit}"
