"""The `finally` blocks, `afterEach` hooks and fixture teardowns that Playwright would run after a test that failed."""

from collections.abc import Callable

from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.plan import Gap, Plan, PlanItem, Step
from specjudge.execution.driver import Driver
from specjudge.execution.page_checks import CannotGoOn


def _due_blocks(plan: Plan, position: int) -> list[list[PlanItem]]:
    """Those that were armed, and had not begun, when the check ended at this item."""
    places = {item.id: index for index, item in enumerate(plan.items)}
    due = (one for one in plan.cleanups if places[one.armed_at] <= position < places[one.items[0]])
    return [[plan.items[places[item_id]] for item_id in one.items] for one in due]


async def run_clean_up(
    plan: Plan, position: int, driver: Driver, is_typed: Callable[[PlanItem], bool], session: Session
) -> str:
    """Only steps are carried out, and no clause is measured. Gives where the first block that broke off did so."""
    unfinished = []
    for block in _due_blocks(plan, position):
        for item in block:
            if isinstance(item, Gap) and item.nature == "value":
                continue
            if isinstance(item, Gap) or (isinstance(item, Step) and (item.optional or not is_typed(item))):
                unfinished.append(item.where)
                break
            try:
                if isinstance(item, Step):
                    await driver.perform(item, item.action, "spec", None)
            except (Missed, Unsupported, CannotGoOn):
                unfinished.append(item.where)
                break
    await session.drain()
    return next(iter(unfinished), "")
