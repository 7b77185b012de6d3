"""`nightly --dry-run`: which judge each check would take."""

from specjudge.domain.plan import Planned
from specjudge.runner.recordings import recording_of
from specjudge.runner.suite import Suite
from specjudge.runner.unjudged import settled_by_reading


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
