"""Which clauses the agent's opinion may settle, and which nothing can."""

from specjudge.domain.plan import Clause, Gap, Plan, Step
from specjudge.domain.vocabulary import Captured, has_fixed_text


def is_off_the_page(clause: Clause, plan: Plan) -> bool:
    """Whether a clause is about what an API or database call gave, which the harness never makes."""
    typed = clause.expectation
    if typed and not typed.lacks_subject:
        return False
    earlier = plan.before(clause.id)
    doings = [
        item
        for item in earlier
        if isinstance(item, Step) or (isinstance(item, Gap) and item.nature not in ("value", "skip"))
    ]
    return clause.outside or (bool(doings) and isinstance(doings[-1], Gap) and doings[-1].nature == "setup")


def may_be_judged(clause: Clause, plan: Plan) -> bool:
    """Whether an opinion can settle a clause: only if it binds nothing that could be measured."""
    expectation = clause.expectation
    if is_off_the_page(clause, plan) or clause.unmeasurable or plan.is_bound_live(clause):
        return False
    if plan.examples or not expectation:
        return plan.examples or not clause.literals
    if not expectation.lacks_subject:
        return False
    expected = expectation.expected
    if isinstance(expected, int | float) and not isinstance(expected, bool):
        return False
    return isinstance(expected, Captured) or not has_fixed_text(expected)
