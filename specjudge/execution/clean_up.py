"""The `finally` blocks, `afterEach` hooks and fixture teardowns that Playwright would run after a test that failed."""

from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem
from specjudge.domain.vocabulary import lacks_element
from specjudge.execution.driver import Driver
from specjudge.execution.page_checks import CannotGoOn
from specjudge.execution.variables import Variables


def _due_blocks(plan: Plan, position: int) -> list[list[PlanItem]]:
    """Those that were armed, and had not begun, when the check ended at this item."""
    places = {item.id: index for index, item in enumerate(plan.items)}
    due = (one for one in plan.cleanups if places[one.armed_at] <= position < places[one.items[0]])
    return [[plan.items[places[item_id]] for item_id in one.items] for one in due]


async def run_clean_up(plan: Plan, position: int, driver: Driver, variables: Variables, session: Session) -> str:
    """Only steps are carried out, and no clause is measured. Gives where the first block that broke off did so."""
    unfinished = []
    for block in _due_blocks(plan, position):
        for item in block:
            if not await _carry_out(item, driver, variables):
                unfinished.append(item.where)
                break
    await session.drain()
    return next(iter(unfinished), "")


async def _carry_out(item: PlanItem, driver: Driver, variables: Variables) -> bool:
    try:
        if isinstance(item, Clause) or variables.false_condition(item):
            return True
        if isinstance(item, Gap):
            return item.nature == "value"
        if item.optional or variables.unbound(item.action) or lacks_element(item.action):
            return False
        await driver.perform(item, item.action, "spec", None)
    except (Missed, Unsupported, CannotGoOn):
        return False
    return True
