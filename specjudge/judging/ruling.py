"""What the observations alone say of a check. Pure functions."""

from dataclasses import dataclass

from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, PlanItem
from specjudge.domain.text import counted
from specjudge.domain.verdict import Blocked, Cause, Observation, Result
from specjudge.judging.facts import Facts


@dataclass(frozen=True)
class Ruling:
    result: Result
    cause: Cause
    detail: str


def unsure(cause: Cause, detail: str) -> Ruling:
    return Ruling(Result.MANUAL_REVIEW, cause, detail)


def own_block(facts: Facts) -> Blocked | None:
    """The first thing of the check's own doing that the guard stopped."""
    return next((blocked for blocked in facts.blocked if blocked.owner == "step"), None)


def write_is_the_stop(facts: Facts) -> bool:
    """Also for a mocked test under `readonly`, whose plan has no stop of its own."""
    stops_early = facts.planned.check.policy is Policy.NO_CONFIRM or facts.planned.plan.mocked
    return stops_early and (blocked := own_block(facts)) is not None and blocked.kind != "navigation"


def standing(facts: Facts) -> list[Observation]:
    """What was seen after a blocked step shows the guard's work, not the product's."""
    blocked = own_block(facts)
    return [seen for seen in facts.observations if not blocked or seen.after_step < blocked.after_step]


def misses(facts: Facts) -> list[Observation]:
    return [seen for seen in standing(facts) if seen.is_miss]


def _due(facts: Facts) -> tuple[PlanItem, ...]:
    """The items before the stop."""
    plan, blocked = facts.planned.plan, own_block(facts)
    due = plan.before(plan.stop)
    if not (blocked and write_is_the_stop(facts) and blocked.after_step):
        return due
    sooner = plan.before(plan.stop, writer := facts.steps[blocked.after_step - 1].item)
    # What is done at a gap is the agent's choice, which must not spare it a clause.
    spares = isinstance(plan.item(writer), Gap) and any(isinstance(item, Clause) for item in due[len(sooner) :])
    return due if spares else sooner


def describe(facts: Facts, seen: Observation) -> str:
    item = facts.planned.plan.item(seen.clause)
    assert item
    if not isinstance(item, Clause):
        return f"Could not {seen.expected}: {seen.actual} ({item.where})."
    if seen.basis == "judged":
        return f"In the agent's opinion it is not so that {item.text.rstrip('.')} ({item.where})."
    return f"Expected {seen.claim}, but found: {seen.actual} ({item.where})."


def measured(facts: Facts) -> Ruling:
    """The only place that grants a pass."""
    plan, observations = facts.planned.plan, standing(facts)
    if missed := misses(facts):
        after_gap = any(isinstance(item, Gap) for item in plan.before(missed[0].clause))
        if missed[0].basis == "measured" and not after_gap:
            return Ruling(Result.FAIL, Cause.PRODUCT_DEFECT, describe(facts, missed[0]))
        return unsure(Cause.HARNESS_DEFECT, describe(facts, missed[0]))
    if facts.trouble:
        return unsure(facts.trouble.cause, facts.trouble.detail)
    due = _due(facts)
    held = [seen for seen in observations if seen.held]
    unproven = [item for item in due if isinstance(item, Clause) and item.id not in {seen.clause for seen in held}]
    unproven += [item for item in plan.clauses if any(s.clause == item.id and s.held is None for s in observations)]
    if facts.reached < len(due) or unproven:
        return _unfinished(facts, [*due[facts.reached :], *unproven])
    proof = [seen for seen in held if seen.basis != "waived" and seen.clause in {item.id for item in due}]
    if not proof and len(due) == len(plan.items):
        return unsure(Cause.SPEC_GAP, "Nothing was asserted, so nothing can pass.")
    if len(due) < len(plan.items) or facts.planned.check.policy is Policy.NO_CONFIRM:
        interactions = [n for n, step in enumerate(facts.steps, 1) if step.interacts and not step.note]
        if not interactions or not any(seen.after_step >= interactions[0] for seen in proof):
            blocked = own_block(facts)
            stop = f"at {blocked.request}" if blocked else "before the confirming step"
            return unsure(
                Cause.SPEC_GAP, f"The check stops {stop}, and no clause held after an interaction before that."
            )
    if facts.judge == "probe" and plan.gaps:
        return _unfinished(facts, [])
    return Ruling(Result.PASS, Cause.NONE, _summary(facts, held, due))


def _unfinished(facts: Facts, left: list[PlanItem]) -> Ruling:
    plan = facts.planned.plan
    if facts.judge == "probe":
        if example := next((seen for seen in standing(facts) if seen.basis == "example"), None):
            advice = "The spec's literals are examples from its mocks, so it takes an agent to judge the intent."
            return unsure(Cause.SPEC_GAP, f"{describe(facts, example)} {advice}")
        if plan.gaps:
            gap = plan.gaps[0]
            return unsure(Cause.HARNESS_DEFECT, f"It takes an agent to go past {gap.where} ({gap.reason}).")
    item = left[0]
    missing = "has no observation that held" if isinstance(item, Clause) else "was not carried out"
    return unsure(Cause.HARNESS_DEFECT, f"{item.where} {missing}.")


def _summary(facts: Facts, held: list[Observation], due: tuple[PlanItem, ...]) -> str:
    clauses = len(facts.planned.plan.clauses)
    opinions = len({seen.clause for seen in held if seen.is_opinion})
    reached = sum(isinstance(item, Clause) for item in due)
    notes = [f"{reached} of {counted(clauses, 'clause')} held"]
    if opinions:
        notes.append(f"{opinions} in the agent's opinion")
    if reached < clauses:
        notes.append(f"{clauses - reached} not reached, as the check stops before it would write")
    if facts.missing_setup:
        notes.append("the test's set-up was not carried out")
    return "; ".join(notes) + "."
