"""The `finally` blocks, `afterEach` hooks and fixture teardowns that Playwright would run after a test that failed."""

from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem
from specjudge.domain.vocabulary import lacks_element
from specjudge.execution.blocks import Blocks
from specjudge.execution.driver import Driver
from specjudge.execution.page_checks import CannotGoOn
from specjudge.execution.variables import Variables


class CleanUp:
    """Only steps are carried out. No clause is observed, but one about a value may end a part as its `throw` would."""

    def __init__(self, plan: Plan, driver: Driver, variables: Variables, blocks: Blocks) -> None:
        self._plan, self._driver, self._variables, self._blocks = plan, driver, variables, blocks

    async def run(self, ended_at: int) -> str:
        """Each part that was armed and had not begun. Gives where the first one that broke off did so."""
        places = {item.id: index for index, item in enumerate(self._plan.items)}
        unfinished = []
        for part in self._plan.cleanups:
            if places[part.armed_at] <= ended_at < places[part.items[0]]:
                unfinished.append(await self._run_part(places[part.items[0]], places[part.items[-1]]))
        return next(filter(None, unfinished), "")

    async def _run_part(self, position: int, last: int) -> str:
        self._blocks.leave_all()
        while position <= last:
            item = self._plan.items[position]
            self._blocks.enter(position)
            try:
                try:
                    await self._carry_out(item)
                except Missed as error:
                    if not (recovery := await self._blocks.recover(position, str(error))) or recovery.kind == "unsafe":
                        return item.where
                    if recovery.kind == "again":
                        position = recovery.position
                        continue
                position = self._blocks.after(position)
            except (Unsupported, CannotGoOn):
                return item.where
        return ""

    async def _carry_out(self, item: PlanItem) -> None:
        variables = self._variables
        if variables.false_condition(item) or (isinstance(item, Gap) and item.nature == "value"):
            return
        if isinstance(item, Clause):
            if self._plan.is_about_api(item) and item.expectation and not variables.decide(item.expectation)[0]:
                raise Missed("it does not hold")
        elif isinstance(item, Gap) or item.optional or variables.unbound(item.action) or lacks_element(item.action):
            raise CannotGoOn
        elif item.action.kind != "skip":
            await self._driver.perform(item, item.action, "spec", None)
