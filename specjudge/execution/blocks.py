"""Where a check goes next at the end of a loop, and after a miss that the test retries or catches."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.plan import Block, Clause, Plan
from specjudge.domain.verdict import THROWS
from specjudge.execution.variables import Variables

MOST_ROUNDS = 1_000
_PAUSES = (100, 250, 500, 1000)  # Playwright's, in milliseconds


@dataclass(eq=False)
class _Span:
    block: Block
    first: int  # positions in the plan
    last: int
    is_open: bool = False
    deadline: float = 0
    tries: int = 0
    writes: int = 0  # how many the check had sent when it began
    log_length: int = 0  # when this try began


@dataclass(frozen=True)
class Recovery:
    """caught: go on. again: go back to `position`, and forget what was observed from `log_length` on.

    unsafe: Playwright would try again, but that would repeat a write.
    """

    kind: Literal["caught", "again", "unsafe"]
    position: int = 0
    log_length: int = 0


class Blocks:
    """A part of `CheckRun`. It sets the variables on which the items of each block depend."""

    def __init__(self, plan: Plan, variables: Variables, session: Session, log_length: Callable[[], int]) -> None:
        self._plan, self._variables, self._session, self._log_length = plan, variables, session, log_length
        places = {item.id: index for index, item in enumerate(plan.items)}
        positions = ((block, [places[name] for name in block.items]) for block in plan.blocks if block.items)
        self._spans = [_Span(block, min(inside), max(inside)) for block, inside in positions]

    def enter(self, position: int) -> None:
        for span in self._spans:
            if span.first == position and not span.is_open:
                block, settings = span.block, self._session.settings
                seconds = settings.seconds({"timeout": block.timeout}, settings.expect_seconds)
                span.is_open, span.deadline, span.tries = True, time.monotonic() + seconds, 0
                span.writes, span.log_length = self._session.request_policy.writes_sent, self._log_length()
                if block.variable:
                    self._variables.capture(block.variable, 0 if block.kind == "loop" else True)

    def leave_all(self) -> None:
        for span in self._spans:
            span.is_open = False

    def after(self, position: int) -> int:
        """The position that follows this one. Raises Unsupported for a loop that does not end."""
        for span in (span for span in self._spans if span.is_open and span.last == position):
            if span.block.kind == "loop" and self._has_another_round(span.block):
                return span.first
            span.is_open = False
        return position + 1

    def _has_another_round(self, loop: Block) -> bool:
        if (done := self._variables.values[loop.variable] + 1) > MOST_ROUNDS:
            raise Unsupported(f"The loop goes round more than {MOST_ROUNDS:,} times.")
        self._variables.capture(loop.variable, done)
        with suppress(Missed, Unsupported):  # it lies in a branch that is not taken
            return self._variables.is_true(loop.condition)
        return False

    async def recover(self, position: int, why: str) -> Recovery | None:
        """None if a miss here stands."""
        item = self._plan.items[position]
        around = [span for span in self._spans if span.is_open and span.first <= position <= span.last]
        for index, span in enumerate(around):
            kind, recovery = span.block.kind, None
            throws = not (isinstance(item, Clause) and item.soft)
            if kind == "try" and why.startswith(THROWS):
                return None  # a formula is worked out where it is used, and may stand before the `try`
            if kind == "try" and throws:
                self._variables.capture(span.block.variable, False)
                recovery = Recovery("caught")
            elif (kind == "retry" and throws) or (kind == "poll" and position == span.last):
                recovery = await self._again(span, position)
            if recovery:
                for inner in around[:index]:
                    inner.is_open = False
                return recovery
        return None

    async def _again(self, span: _Span, position: int) -> Recovery | None:
        session, pauses = self._session, span.block.intervals or _PAUSES
        pause = pauses[min(span.tries, len(pauses) - 1)] / 1000
        if time.monotonic() + pause >= span.deadline:
            return None
        await session.drain()
        items = self._plan.items[span.first : position + 1]
        may_have_sent = session.open_sockets and session.request_policy.permissions.writes
        has_interacted = any(item.typed and getattr(item.typed, "interacts", False) for item in items)
        if session.request_policy.writes_sent > span.writes or (may_have_sent and has_interacted):
            return Recovery("unsafe")
        await asyncio.sleep(pause)
        span.tries += 1
        return Recovery("again", span.first, span.log_length)
