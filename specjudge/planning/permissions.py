"""What a check may do, worked out before it starts. One that could not be finished does not start writing."""

from pathlib import PurePosixPath

from specjudge.config import Config
from specjudge.domain.permissions import Permissions
from specjudge.domain.plan import Gap, Planned, Step
from specjudge.domain.verdict import Cause, Obstacle
from specjudge.domain.vocabulary import variables_in
from specjudge.planning.selection import may_write


def permissions_of(
    planned: Planned,
    config: Config,
    *,
    can_pass_gaps: bool,
    failed_predecessor: str = "",
    has_own_headers: bool = False,
) -> Permissions:
    """`can_pass_gaps`: there is an agent or a recording. `has_own_headers`: the Playwright config sets some."""
    origins, writes = config.origins(config.site_of(planned.check)), may_write(planned, config)
    why = _why_not(planned, config, can_pass_gaps, failed_predecessor) if writes else None
    # A socket can't be closed to writes later, and can't be given a header such as a dry run's.
    keeps_writes = writes and not why and not has_own_headers and not any(gap.ends_writes for gap in planned.plan.gaps)
    permissions = Permissions(origins, writes, sockets=keeps_writes or config.guard.websockets)
    return permissions.without_writes(why) if why else permissions


def _why_not(planned: Planned, config: Config, can_pass_gaps: bool, failed_predecessor: str) -> Obstacle | None:
    plan = planned.plan
    if failed_predecessor:
        return Obstacle(Cause.SPEC_GAP, f'it follows "{failed_predecessor}" in a serial describe, which did not pass')
    if plan.no_writes:
        return Obstacle(Cause.SPEC_GAP, plan.no_writes)
    for index, item in enumerate(plan.items):
        needs_writes = any(_may_write(later) for later in plan.items[index + 1 :])
        # The agent may try set-up through the API, as long as the page has had no chance to write.
        is_for_agent = can_pass_gaps and bool(config.guard.setup) and not any(map(_may_write, plan.items[:index]))
        if isinstance(item, Gap) and item.nature == "setup" and is_for_agent and not item.fix and item.phase != "after":
            continue
        if isinstance(item, Gap) and (item.nature == "setup" or (item.ends_writes and needs_writes)):
            return why_writes_end(item)
        if isinstance(item, Step) and (file := undeclared_upload(item, planned)):
            return Obstacle(Cause.SPEC_GAP, f"{file} is not a declared fixture (add `// @qa-fixture: name=path`)")
    if plan.gaps and not can_pass_gaps:
        gap = plan.gaps[0]
        return Obstacle(Cause.HARNESS_DEFECT, f"the check can't be finished: it takes an agent to go past {gap.where}")
    return None


def why_writes_end(gap: Gap) -> Obstacle:
    if gap.nature == "skip":
        return Obstacle(
            Cause.SPEC_GAP, f"the test may rule this site out at {gap.where}, by a condition that isn't known"
        )
    what = "clean-up" if gap.phase == "after" else "set-up"
    fix = f". To have it carried out, set {remedy}" if (remedy := gap.remedy) else ""
    return Obstacle(Cause.SPEC_GAP, f"the test's {what} at {gap.where} can't be carried out{fix}")


def _may_write(item: object) -> bool:
    if isinstance(item, Gap):
        return item.must_be_driven or (item.nature == "act" and item.effect != "looks")
    return isinstance(item, Step) and item.action.interacts


def undeclared_upload(step: Step, planned: Planned) -> str:
    fixtures = planned.check.fixtures
    declared = {*fixtures, *(PurePosixPath(path).name for path in fixtures.values())}
    files = (
        map(str, step.action.values)
        if step.action.kind == "upload" and not (variables_in(step.action.values) or "given" in step.action.options)
        else ()
    )
    return next((file for file in files if PurePosixPath(file.replace("\\", "/")).name not in declared), "")
