"""What each check did in earlier runs. Only runs on the same site count."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal

from specjudge.domain.verdict import Result, Verdict
from specjudge.store.files import DamagedError
from specjudge.store.runs import Outcome, Runs

# Reading stops when both are reached, so that many small reruns don't push the last whole run out of sight.
RUNS_READ, OUTCOMES_READ = 60, 10_000
RECENT = 10
FLAKY_SHARE = 0.3
_STEADY_RUNS = 3

Change = Literal["new", "different", "same", "fixed"]


@dataclass(frozen=True)
class Trend:
    """A verdict, against the times before that its check was judged."""

    change: Change | None = None
    streak: Sequence[Outcome] = ()  # the last such outcome, and those just before it with the same result


def is_flaky(outcomes: Sequence[Outcome]) -> bool:
    """One regression is no flake, and neither is its fix."""
    recent = outcomes[-RECENT:]
    flips = [(before, after) for before, after in pairwise(recent) if before.result is not after.result]
    if len(flips) < 2 or len(flips) / (len(recent) - 1) < FLAKY_SHARE:
        return False
    if len(flips) > 2:
        return True
    # It went and came back once. A deploy explains that; where builds are unknown, so does a steady past.
    if all(outcome.build for flip in flips for outcome in flip):
        return any(before.build == after.build for before, after in flips if after.result is Result.PASS)
    return recent.index(flips[0][1]) < _STEADY_RUNS


class History:
    """The outcomes of the last runs, up to and including `until`. Lists are oldest first."""

    def __init__(self, runs: Runs, until: str | None = None) -> None:
        entries, self._until = runs.entries(), until
        ids, read = [entry.run_id for entry in entries], 0
        self._newest_first: dict[tuple[str, str], list[Outcome]] = {}
        for age, entry in enumerate(reversed(entries[: ids.index(until) + 1 if until in ids else None])):
            if age >= RUNS_READ and read >= OUTCOMES_READ:
                break
            with suppress(DamagedError):  # an old run's damage must not stop tonight's; `verify` names it
                for check_id, outcome in runs.outcomes(entry).items():
                    self._newest_first.setdefault((check_id, outcome.base_url.rstrip("/")), []).append(outcome)
                    read += 1

    def of(self, check_id: str, base_url: str) -> list[Outcome]:
        return self._newest_first.get((check_id, base_url.rstrip("/")), [])[::-1]

    def sites_of(self, check_id: str) -> list[str]:
        """The one that it was on last comes first."""
        return [site for one, site in self._newest_first if one == check_id]

    def recent(self, verdict: Verdict) -> list[Outcome]:
        return self.of(verdict.check.id, verdict.base_url)[-RECENT:]

    def tested(self, check_id: str, base_url: str, plan_key: str | None = None) -> list[Outcome]:
        """The runs that really judged a check (under one plan)."""
        return [one for one in self.of(check_id, base_url) if one.tested and plan_key in (None, one.plan_key)]

    def is_flaky(self, verdict: Verdict) -> bool:
        return is_flaky(self.tested(verdict.check.id, verdict.base_url, verdict.plan_key))

    def last_pass(self, verdict: Verdict) -> Outcome | None:
        outcomes = reversed(self.tested(verdict.check.id, verdict.base_url))
        return next((outcome for outcome in outcomes if outcome.result is Result.PASS), None)

    def trend(self, verdict: Verdict) -> Trend:
        """For a verdict of the run `until`. A failure counts as judged, whatever went wrong after it."""
        if verdict.result is Result.SKIP or (verdict.is_untested and verdict.result is not Result.FAIL):
            return Trend()
        outcomes = self.of(verdict.check.id, verdict.base_url)
        earlier = [one for one in outcomes if one.run_id != self._until and (one.tested or one.result is Result.FAIL)]
        streak = list(takewhile(lambda one: one.result is earlier[-1].result, reversed(earlier)))[::-1]
        was_unsettled = bool(streak) and streak[-1].result.is_unsettled
        if verdict.result is Result.PASS:
            return Trend("fixed" if was_unsettled else None, streak)
        if not was_unsettled:
            return Trend("new", streak)
        return Trend("same" if streak[-1].signature == verdict.signature else "different", streak)
