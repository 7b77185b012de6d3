"""What each check did in earlier runs."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from specjudge.domain.verdict import Result, Verdict
from specjudge.store.files import DamagedError
from specjudge.store.runs import Outcome, Runs

RUNS_READ = 60
FLAKY_WINDOW = 10
FLAKY_SHARE = 0.3


def is_flaky(results: Sequence[Result]) -> bool:
    """One regression is no flake, so it takes two flips."""
    recent = results[-FLAKY_WINDOW:]
    flips = sum(before is not after for before, after in pairwise(recent))
    return flips >= 2 and flips / (len(recent) - 1) >= FLAKY_SHARE


class History:
    """The outcomes of the last runs, up to and including `until`. Lists are oldest first."""

    def __init__(self, runs: Runs, until: str | None = None) -> None:
        entries = runs.entries()
        ids = [entry.run_id for entry in entries]
        self._outcomes: dict[str, list[Outcome]] = {}
        for entry in entries[: ids.index(until) + 1 if until in ids else None][-RUNS_READ:]:
            with suppress(DamagedError):  # an old run's damage must not stop tonight's; `verify` names it
                for check_id, outcome in runs.outcomes(entry).items():
                    self._outcomes.setdefault(check_id, []).append(outcome)

    def of(self, check_id: str) -> list[Outcome]:
        return self._outcomes.get(check_id, [])

    def tested(self, check_id: str, base_url: str, plan_key: str | None = None) -> list[Outcome]:
        """The runs that really judged a check on a site (under one plan)."""
        return [
            outcome
            for outcome in self.of(check_id)
            if outcome.tested and outcome.base_url == base_url and plan_key in (None, outcome.plan_key)
        ]

    def is_flaky(self, verdict: Verdict) -> bool:
        return is_flaky([seen.result for seen in self.tested(verdict.check.id, verdict.base_url, verdict.plan_key)])

    def last_pass(self, verdict: Verdict) -> Outcome | None:
        outcomes = reversed(self.tested(verdict.check.id, verdict.base_url))
        return next((outcome for outcome in outcomes if outcome.result is Result.PASS), None)
