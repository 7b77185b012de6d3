"""The part of a plan that is about one state of the page, and what it says of that page."""

from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Step
from specjudge.domain.vocabulary import Action, Expectation


def changes_page(action: Action) -> bool:
    return action.interacts or action.navigates or action.kind == "switch_tab"


def _starts_a_state(item: PlanItem) -> bool:
    if isinstance(item, Step):
        return changes_page(item.action)
    return isinstance(item, Gap) and item.nature in ("act", "script") and item.effect != "looks"


def state_at(plan: Plan, position: int) -> tuple[PlanItem, ...]:
    """The items after the last step that changed the page, up to and including the next one that will."""
    turns = [index for index, item in enumerate(plan.items) if _starts_a_state(item)]
    start = max((index + 1 for index in turns if index < position), default=0)
    end = min((index + 1 for index in turns if index >= position), default=len(plan.items))
    return plan.items[start:end]


def presences(items: tuple[PlanItem, ...]) -> list[Expectation]:
    """What these items expect to be on the page."""
    expectations = (item.expectation for item in items if isinstance(item, Clause) and item.expectation)
    return [one for one in expectations if not one.is_absence and not one.is_about_value]
