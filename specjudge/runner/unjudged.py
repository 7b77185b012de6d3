"""The verdicts that need no browser."""

from specjudge.domain.plan import Planned
from specjudge.domain.verdict import Cause, Result
from specjudge.planning.prepare import may_open_page


def settled_by_reading(planned: Planned) -> tuple[Result, Cause, str] | None:
    """What can be said of a check without a browser."""
    check, plan = planned.check, planned.plan
    if check.skip_reason:
        return Result.SKIP, Cause.NONE, f"Skipped: {check.skip_reason}."
    if plan.other_site:
        return Result.MANUAL_REVIEW, Cause.HARNESS_DEFECT, plan.other_site
    if not plan.clauses and not plan.gaps:
        return Result.MANUAL_REVIEW, Cause.SPEC_GAP, "The test asserts nothing, so nothing can pass."
    if not may_open_page(plan):
        advice = f"Add a goto, or set path under [pages.{check.page}]."
        return Result.MANUAL_REVIEW, Cause.SPEC_GAP, f"The test has no start URL. {advice}"
    return None
