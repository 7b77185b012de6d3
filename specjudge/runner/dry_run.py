"""What can be told of a check before a browser is opened."""

from specjudge.domain.plan import Planned
from specjudge.domain.verdict import Cause, Result
from specjudge.planning.prepare import may_open_page
from specjudge.runner.recordings import recording_of
from specjudge.runner.suite import Suite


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


def forecast(planned: Planned, suite: Suite, always_agent: bool) -> tuple[str, str]:
    """Which judge a check would take if the site is healthy, and why."""
    plan = planned.plan
    if plain := settled_by_reading(planned):
        return "policy", plain[2]
    if always_agent:
        return "agent", "--always-agent"
    if not plan.needs_agent:
        return "probe", ""
    if recording_of(planned, suite):
        return "replay", ""
    return "agent", f"a gap at {plan.gaps[0].where}" if plan.gaps else "its literals are examples"
