"""A write that follows from the agent's own choice waits until it is known to be one that the spec's step means."""

import re
from collections.abc import Awaitable, Callable, Sequence

from specjudge.browser.requests import Request
from specjudge.domain.errors import SpecjudgeError
from specjudge.domain.plan import Plan, PlanItem
from specjudge.domain.recording import AgreedWrite
from specjudge.domain.verdict import Cause, Obstacle
from specjudge.execution.variables import Variables
from specjudge.verdicts.log import Event, GaveUp, WriteRefused

# Takes the spec's steps that led to the write, and its method and path. Gives whether they mean it, and why.
AskModel = Callable[[Sequence[PlanItem], str], Awaitable[tuple[bool, str]]]
_MOST_ASKED = 20
_ID = re.compile(r"(?<=/)(?:\d+|(?=[^/#]*\d)[\w-]{8,})(?=[/#]|$)")


class Approvals:
    def __init__(
        self,
        plan: Plan,
        variables: Variables,
        recorded: Sequence[AgreedWrite],
        ask: AskModel | None,
        log: Callable[[Event], None],
    ) -> None:
        self._plan, self._variables, self._recorded, self._ask, self._log = plan, variables, recorded, ask, log
        self._agreed: set[AgreedWrite] = set()
        self.asked = 0

    async def allows(self, request: Request, chosen_at: PlanItem, item: PlanItem) -> bool:
        """`item` is the step under way, and `chosen_at` the last one at which the agent chose something."""
        write = AgreedWrite(item=item.id, request=_ID.sub("*", self._variables.unfill(request.label)))
        if write in self._agreed:
            return True
        # A replay is quicker than the agent, so a delayed write may come during a later step.
        so_far = {one.id for one in (*self._plan.before(item.id), item)}
        known = next((one for one in self._recorded if one.request == write.request and one.item in so_far), None)
        if not known and (why_not := await self._objection(request, list(dict.fromkeys([chosen_at.id, item.id])))):
            self._log(WriteRefused(why_not))
            return False
        self._agreed.add(write)
        self._log(known or write)
        return True

    async def _objection(self, request: Request, item_ids: list[str]) -> str:
        if not self._ask:
            return "the recording does not have it. It takes an agent to agree to it."
        if self.asked >= _MOST_ASKED:
            return f"{_MOST_ASKED} other writes were asked about before it."
        self.asked += 1
        try:
            agrees, reason = await self._ask([item for item in self._plan.items if item.id in item_ids], request.label)
        except SpecjudgeError as error:
            self._log(GaveUp(Obstacle(Cause.HARNESS_DEFECT, str(error)), error.exit))
            return "no second model call could be made."
        return "" if agrees else f"a second model call did not find that the spec's step means it: “{reason}”"
