"""What the observations alone say of a check. This is the only place that grants a pass."""

from dataclasses import dataclass

from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.text import counted
from specjudge.domain.verdict import THROWS, Blocked, Cause, Observation, Result
from specjudge.planning.blockers import blockers, outlook
from specjudge.verdicts.examples import why_left_open
from specjudge.verdicts.log import AgentNeeded, BranchNotTaken, Log, Skipped


@dataclass(frozen=True)
class Conclusion:
    """The three fields of a verdict that the rules decide."""

    result: Result
    cause: Cause
    detail: str


def unsure(cause: Cause, detail: str) -> Conclusion:
    return Conclusion(Result.MANUAL_REVIEW, cause, detail)


def blocked_by_own_step(log: Log) -> Blocked | None:
    """The first thing of the check's own doing that the guard stopped."""
    return next((blocked for blocked in log.network.blocked if blocked.owner == "step"), None)


def write_is_the_stop(planned: Planned, log: Log) -> bool:
    """Also for a mocked test under `readonly`, whose plan has no stop of its own."""
    stops_early = planned.check.policy is Policy.NO_CONFIRM or planned.plan.mocked
    return stops_early and (blocked := blocked_by_own_step(log)) is not None and blocked.kind != "navigation"


def counted_observations(log: Log) -> list[Observation]:
    """What was seen after a blocked step shows the guard's work, not the product's."""
    blocked = blocked_by_own_step(log)
    return [seen for seen in log.observations if not blocked or seen.after_step < blocked.after_step]


def misses(log: Log) -> list[Observation]:
    return [seen for seen in counted_observations(log) if seen.is_miss]


def gaps_on_the_way(planned: Planned, log: Log) -> list[Gap]:
    untaken = {event.item for event in log.all(BranchNotTaken)}
    return [gap for gap in planned.plan.gaps if gap.id not in untaken]


def _due(planned: Planned, log: Log) -> tuple[PlanItem, ...]:
    """The items before the stop."""
    plan, blocked = planned.plan, blocked_by_own_step(log)
    due = plan.before(plan.stop)
    if not (blocked and write_is_the_stop(planned, log) and blocked.after_step):
        return due
    sooner = plan.before(plan.stop, writer := log.steps[blocked.after_step - 1].item)
    # What is done at a gap is the agent's choice, which must not spare it a clause.
    spares = isinstance(plan.item(writer), Gap) and any(isinstance(item, Clause) for item in due[len(sooner) :])
    return due if spares else sooner


def unreached(planned: Planned, log: Log) -> int:
    """How many clauses stand after the stop."""
    return len(planned.plan.clauses) - sum(isinstance(item, Clause) for item in _due(planned, log))


def describe(planned: Planned, seen: Observation) -> str:
    item = planned.plan.item(seen.clause)
    assert item
    if seen.matcher == "formula":
        return f"{seen.actual.rstrip('.')} ({item.where})."
    if not isinstance(item, Clause):
        return f"Could not {seen.expected}: {seen.actual} ({item.where})."
    if seen.basis == "judged":
        return f"In the agent's opinion it is not so that {item.text.rstrip('.')} ({item.where})."
    return f"Expected {seen.claim}, but found: {seen.actual} ({item.where})."


def measured(planned: Planned, log: Log) -> Conclusion:
    plan, observations = planned.plan, counted_observations(log)
    if missed := misses(log):
        after_gap = any(gap in plan.before(missed[0].clause) for gap in gaps_on_the_way(planned, log))
        if doubt := _not_about_the_site(planned, log, missed[0]):
            return doubt
        if missed[0].basis == "measured" and not after_gap:
            return Conclusion(Result.FAIL, Cause.PRODUCT_DEFECT, describe(planned, missed[0]))
        return unsure(Cause.HARNESS_DEFECT, describe(planned, missed[0]))
    if obstacle := log.obstacle:
        return unsure(obstacle.cause, obstacle.detail)
    if skipped := log.last(Skipped):
        return Conclusion(Result.SKIP, Cause.NONE, f"Skipped by the test itself: {skipped.reason}.")
    due, held = _due(planned, log), [seen for seen in observations if seen.held]
    unproven = [item for item in due if isinstance(item, Clause) and item.id not in {seen.clause for seen in held}]
    unproven += [item for item in plan.clauses if any(s.clause == item.id and s.held is None for s in observations)]
    if log.has(AgentNeeded):  # an example that differed in one round of a loop may have held in another
        unproven += [item for item in plan.clauses if any(s.clause == item.id and s.is_open for s in observations)]
    if log.reached >= len(due) and unproven and all(isinstance(one, Clause) and one.unmeasurable for one in unproven):
        first = next(one for one in plan.clauses if one in unproven)
        others = counted(len({seen.clause for seen in held}), "other clause")
        return unsure(Cause.SPEC_GAP, f"{first.unmeasurable} ({first.where}). {others} held.")
    if log.reached < len(due) or unproven:
        return _unfinished(planned, log, [*due[log.reached :], *unproven])
    proof = [
        seen
        for seen in held
        if seen.basis not in ("waived", "untaken")
        and seen.clause in {item.id for item in due if not _only_prepares(plan, item)}
    ]
    if not proof and len(due) == len(plan.items):
        return unsure(Cause.SPEC_GAP, "No assertion was reached, so nothing can pass.")
    stops_early = len(due) < len(plan.items) or planned.check.policy is Policy.NO_CONFIRM
    if stops_early and (too_soon := _why_the_stop_is_too_soon(planned, log, proof)):
        return unsure(Cause.SPEC_GAP, too_soon)
    if log.judge == "probe" and gaps_on_the_way(planned, log):
        return _unfinished(planned, log, [])
    return Conclusion(Result.PASS, Cause.NONE, _summary(planned, log, held))


def _only_prepares(plan: Plan, item: PlanItem) -> bool:
    """Whether it is an API call, or a check of one, in the test's set-up or clean-up."""
    is_api = (
        plan.is_about_api(item)
        if isinstance(item, Clause)
        else isinstance(item, Step) and item.action.kind == "request"
    )
    has_used_page = any(isinstance(one, Step) and one.action.navigates for one in plan.before(item.id))
    return is_api and (item.phase != "body" or not has_used_page)


def _not_about_the_site(planned: Planned, log: Log, miss: Observation) -> Conclusion | None:
    plan, item = planned.plan, planned.plan.item(miss.clause)
    if item and _only_prepares(plan, item):
        call = next((call for call in reversed(log.network.calls) if call.kind == "api"), None)
        cause = Cause.PRODUCT_DEFECT if call and (call.status or 0) >= 500 else Cause.SPEC_GAP
        what = "clean-up" if item.phase == "after" else "set-up"
        return unsure(cause, f"{describe(planned, miss)} The test's {what} failed. Its last call was {call}.")
    # A formula is worked out where its value is used, which may be outside the `try` that would have caught it.
    if miss.actual.startswith(THROWS) and any(block.kind == "try" for block in plan.blocks):
        return unsure(Cause.SPEC_GAP, describe(planned, miss))
    return None


def _why_the_stop_is_too_soon(planned: Planned, log: Log, proof: list[Observation]) -> str:
    blocked, step = blocked_by_own_step(log), planned.plan.item(planned.plan.stop)
    stop = f"at {blocked.request}" if blocked else f"before {step.where}, which may confirm" if step else "at its end"
    if planned.check.policy is not Policy.NO_CONFIRM and (left := unreached(planned, log)):
        return (
            f"The test mocks requests, so it may not write. It stops {stop}, with {counted(left, 'clause')} "
            "not reached. If what comes before is enough for a pass, mark it safe-interaction-no-confirm."
        )
    interactions = [number for number, step in enumerate(log.steps, 1) if step.interacts and not step.note]
    if not interactions or not any(seen.after_step >= interactions[0] for seen in proof):
        return f"The check stops {stop}, and no clause held after an interaction before that."
    return ""


def _unfinished(planned: Planned, log: Log, left: list[PlanItem]) -> Conclusion:
    left_open = [seen for seen in counted_observations(log) if seen.is_open] if log.judge == "probe" else log.left_open
    if left_open and log.judge != "agent":
        explained = [(seen, *why_left_open(seen, log)) for seen in left_open]
        seen, cause, why = min(explained, key=lambda one: list(Cause).index(one[1]))
        return unsure(cause, f"{describe(planned, seen)} {why}")
    if log.judge == "probe" and (gaps := gaps_on_the_way(planned, log)):
        if outlook(planned) == "blocked" and (blocker := next((one for one in blockers([planned]) if one.fix), None)):
            where = f"{blocker.file}:{blocker.line} ({blocker.reason})"
            return unsure(Cause.HARNESS_DEFECT, f"It can't go past {where}. Set {blocker.fix}.")
        fix = next((f" Or set {gap.remedy}." for gap in gaps if gap.remedy), "")
        return unsure(Cause.HARNESS_DEFECT, f"It takes an agent to go past {gaps[0].where} ({gaps[0].reason}).{fix}")
    missing = "has no observation that held" if isinstance(left[0], Clause) else "was not carried out"
    return unsure(Cause.HARNESS_DEFECT, f"{left[0].where} {missing}.")


def _summary(planned: Planned, log: Log, held: list[Observation]) -> str:
    clauses, left = len(planned.plan.clauses), unreached(planned, log)
    untaken = len({seen.clause for seen in held if seen.basis == "untaken"})
    notes = [f"{clauses - left - untaken} of {counted(clauses, 'clause')} held"]
    if opinions := len({seen.clause for seen in held if seen.is_opinion}):
        notes.append(f"{opinions} in the agent's opinion")
    if untaken:
        notes.append(f"{untaken} in a branch that was not taken")
    if left:
        notes.append(f"{left} not reached, as the check stops before it would write")
    if any(step.by == "harness" and step.note for step in log.steps):
        notes.append("the test's set-up was not carried out")
    return "; ".join(notes) + "."
