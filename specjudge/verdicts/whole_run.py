"""What can be told only from a run's verdicts together."""

from specjudge.domain.errors import Exit
from specjudge.domain.verdict import Cause, Problem, Result, Verdict


def nothing_judged(verdicts: list[Verdict]) -> list[Problem]:
    is_empty = all(verdict.result is Result.SKIP for verdict in verdicts)
    return [Problem(message="Every check was skipped, so nothing was judged.", exit=Exit.USAGE)] if is_empty else []


def if_the_site_is_down(verdicts: list[Verdict]) -> list[Verdict]:
    """One start page that answers 500 is a defect. When all of several do, the site is down."""
    starts = [verdict.start for verdict in verdicts if verdict.start]
    if len({start.url for start in starts}) < 2 or any(start.status != 500 for start in starts):
        return verdicts
    detail = "Every start page answers 500, so the site is down."
    return [v.lowered("environment", Cause.ENVIRONMENT_DEFECT, detail) if v.start else v for v in verdicts]
