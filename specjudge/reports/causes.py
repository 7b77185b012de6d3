"""Failures that share one cause, so that a page that answers 500 is told once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from specjudge.domain.grouping import grouped
from specjudge.domain.plan import Step
from specjudge.domain.urls import origin, route_of
from specjudge.domain.verdict import ABORTED, NetworkCall, Observation, Result, Verdict

_PAST_THE_ORIGIN = re.compile(r"(https?://[^/\s]+)/(?:\S*[^\s.,;:)])?")
_REFUSALS = (400, 401, 409, 422)
_NEEDED_KINDS = ("document", "xhr", "fetch", "script", "stylesheet", "api")


@dataclass(frozen=True)
class Finding:
    """One check, or several with the cause that they share."""

    verdicts: Sequence[Verdict]
    cause: str = ""
    clue: str = ""  # for one check: what else was seen that may explain it


@dataclass(frozen=True)
class _Symptom:
    words: str
    place: str = ""  # the same words elsewhere are another symptom


def by_shared_cause(failures: Sequence[Verdict], passes: Iterable[Verdict]) -> list[Finding]:
    """What a passing check shows too explains no failure. Each check goes with its most widespread symptom."""
    harmless = {symptom for verdict in passes for symptom in _noticed(verdict)}
    left = {index: _symptoms(verdict, harmless) for index, verdict in enumerate(failures)}
    findings = []
    while widest := Counter(symptom for symptoms in left.values() for symptom in symptoms).most_common(1):
        [(symptom, count)] = widest
        if count < 2:
            break
        members = [index for index, symptoms in left.items() if symptom in symptoms]
        findings.append(Finding([failures[index] for index in members], symptom.words))
        for index in members:
            del left[index]
    for verdict in (failures[index] for index in left):
        findings.append(Finding([verdict], clue=_clue(verdict, harmless)))
    return findings


def by_reason(untested: Iterable[Verdict]) -> list[Finding]:
    """An outage is one reason, whichever page each check asked for. The widest comes first."""
    groups = grouped(untested, lambda verdict: _PAST_THE_ORIGIN.sub(r"\1", verdict.detail))
    return [
        Finding(verdicts, verdicts[0].detail if len({one.detail for one in verdicts}) == 1 else general)
        for general, verdicts in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]


def broken_start(verdict: Verdict) -> NetworkCall | None:
    """The request for the start page, if it failed and the test did not expect that."""
    start = verdict.start
    return start if start and start.failed and verdict.result.is_unsettled and str(start) in verdict.detail else None


def step_before(verdict: Verdict, miss: Observation) -> str:
    """A control that isn't there is mostly the fault of the step before."""
    return next((step.text for step in reversed(verdict.steps[: miss.after_step]) if step.item != miss.clause), "")


def _symptoms(verdict: Verdict, harmless: set[_Symptom]) -> list[_Symptom]:
    """The likeliest cause first, as that one wins a tie."""
    if start := broken_start(verdict):
        return [_of_call(start)]
    found = [symptom for symptom in _noticed(verdict) if symptom not in harmless]
    found += [_Symptom(f"A mock has drifted. {one}") for one in verdict.drift if str(one) in verdict.detail]
    if (miss := verdict.first_miss) and (item := verdict.missed_item):
        if miss.is_miss:
            words = f"Expected {miss.claim}, but found: {miss.actual}"
            # The same line of a shared helper, or the same thing missed on the same page.
            found += [_Symptom(words, item.where), _Symptom(words, miss.url.partition("?")[0])]
    elif verdict.result is Result.MANUAL_REVIEW and verdict.decided_by != "agent":
        found.append(_Symptom(verdict.detail))
    return list(dict.fromkeys(found))


def _clue(verdict: Verdict, harmless: set[_Symptom]) -> str:
    if broken_start(verdict):
        return ""
    if symptom := next((one for one in _noticed(verdict) if one not in harmless), None):
        return symptom.words
    miss = verdict.first_miss
    return (
        f"After: {step}"
        if miss and isinstance(verdict.missed_item, Step) and (step := step_before(verdict, miss))
        else ""
    )


def _noticed(verdict: Verdict) -> list[_Symptom]:
    return [
        *(_of_call(call) for call in verdict.failed_calls if _is_suspect(call)),
        *(_Symptom(f"The page logs {error}") for error in verdict.script_errors),
        *(_Symptom(f"The guard blocked {one.request}") for one in verdict.blocked if one.owner != "noise"),
    ]


def _is_suspect(call: NetworkCall) -> bool:
    """A form that is refused, as for a wrong password, is mostly what its test is about."""
    is_intended = call.error in (ABORTED, "net::ERR_ABORTED") or (call.method != "GET" and call.status in _REFUSALS)
    return call.own and call.kind in _NEEDED_KINDS and not is_intended


def _of_call(call: NetworkCall) -> _Symptom:
    outcome = f"fails with {call.error}" if call.error else f"answers {call.status}"
    return _Symptom(f"{call.method} {route_of(call.url)} {outcome}", origin(call.url))
