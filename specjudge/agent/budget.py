"""Turns, time, tokens and dollars, for one check and for a run that several workers share."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass

from specjudge.config import AgentConfig, Price
from specjudge.domain.errors import OUT_OF_BUDGET, OUT_OF_TIME, AgentUnusableError, BudgetError, RunBudgetError
from specjudge.domain.verdict import Usage

_SONNET = Price(input=2, output=10, cache_read=0.2)
_OPUS = Price(input=4, output=20, cache_read=0.2)
PRICES = {
    "claude-sonnet-5-5": _SONNET,
    "claude-sonnet-5-6": _SONNET,
    "claude-opus-5-5": _OPUS,
    "claude-opus-5-6": _OPUS,
    "claude-fable-5-2": Price(input=8, output=40, cache_read=0.2),
    "claude-haiku-5-5": Price(input=0.5, output=2.5),  # its rate for long prompts, so that the cap holds
}


@dataclass(frozen=True)
class Call:
    """One answer of a model, or one tool call of a program."""

    task: str
    model: str
    tools: tuple[str, ...]
    usage: Usage

    def __str__(self) -> str:
        usage = self.usage
        tokens = f", {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out" if usage.input_tokens else ""
        cost = "" if usage.cost_usd is None else f", ${usage.cost_usd:.4f}"
        return f"{self.task:<7} {self.model} called {' and '.join(self.tools) or 'no tool'}{tokens}{cost}"


class Budget:
    """A run's budget. `share` is the part of it that this shard has."""

    def __init__(self, config: AgentConfig, share: float = 1, deadline: float | None = None) -> None:
        self.config = config
        self.usage = Usage()
        self.is_halted = False  # the last task found the budget used up, or the model service unusable
        self.stopped_by: AgentUnusableError | None = None  # then the run starts no more checks
        self.calls: list[Call] = []
        self._share = share
        self._deadline = deadline
        self._dollars = 0.0  # of the models whose price is known
        self._unpriced_tokens = 0
        self._under_way: list[Usage] = []
        self._changed = asyncio.Condition()

    def priced(self, model: str, fresh: int, written: int, read: int, output: int) -> Usage:
        """One call's usage, from its tokens: fresh input, cache writes, cache reads and output."""
        cost = None
        if price := self.config.prices.get(model) or PRICES.get(model.rpartition("anthropic.")[2]):
            write_rate = price.input * 1.25 if price.cache_write is None else price.cache_write
            read_rate = price.input * 0.1 if price.cache_read is None else price.cache_read
            cost = (fresh * price.input + written * write_rate + read * read_rate + output * price.output) / 1e6
        return Usage(model_calls=1, input_tokens=fresh + written + read, output_tokens=output, cost_usd=cost)

    @property
    def seconds_left(self) -> float:
        return float("inf") if self._deadline is None else self._deadline - time.monotonic()

    @asynccontextmanager
    async def reserve(self, at_most: Usage) -> AsyncIterator[None]:
        """Hold what a call may cost while it runs, so that workers together can't pass the cap."""
        async with self._changed:
            await self._changed.wait_for(lambda: not self._under_way or not self._passed([*self._under_way, at_most]))
            if limit := self._passed([at_most]):
                raise RunBudgetError(f"{OUT_OF_BUDGET} Raise [agent] {limit}.")
            self._under_way.append(at_most)
        try:
            yield
        finally:
            self._under_way.remove(at_most)
            async with self._changed:
                self._changed.notify_all()

    def charge(self, usage: Usage) -> None:
        self.usage += usage
        self._dollars += usage.cost_usd or 0
        self._unpriced_tokens += _unpriced(usage)

    def _passed(self, calls: list[Usage]) -> str:
        config, share = self.config, self._share
        if self._dollars + sum(call.cost_usd or 0 for call in calls) > config.max_cost_usd * share:
            return f"max_cost_usd (now {config.max_cost_usd:g})"
        if self._unpriced_tokens + sum(map(_unpriced, calls)) > config.max_tokens * share:
            return f"max_tokens (now {config.max_tokens})"
        if config.max_turns and self.usage.model_calls + len(calls) > config.max_turns * share:
            return f"max_turns (now {config.max_turns})"
        return ""


def _unpriced(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens if usage.cost_usd is None else 0


class Allowance:
    """What one check may spend on one stage."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.usage = Usage()
        self._timer: asyncio.Timeout | None = None
        self._excused = 0.0

    @asynccontextmanager
    async def turn(self, at_most: Usage) -> AsyncIterator[None]:
        config = self.budget.config
        spent = {
            "check_turns": self.usage.model_calls,
            "check_cost_usd": self.usage.cost_usd or 0,
            "check_tokens": _unpriced(self.usage),
        }
        for name, amount in spent.items():
            if amount >= getattr(config, name):
                raise _used_up(name, getattr(config, name))
        with self._clock_waits():
            async with self.budget.reserve(at_most):
                yield

    @contextmanager
    def _clock_waits(self) -> Iterator[None]:
        """A call has a time limit of its own. Were the check's to end it, a stalled service would go unnamed."""
        if not (timer := self._timer) or (due := timer.when()) is None:
            yield
            return
        run_ends = asyncio.get_running_loop().time() + self.budget.seconds_left
        timer.reschedule(run_ends if math.isfinite(run_ends) else None)
        self._excused = 0
        try:
            yield
        finally:
            if not timer.expired():
                timer.reschedule(min(due + self._excused, run_ends))

    def excuse(self, seconds: float) -> None:
        """Time that the model service lost does not count against the check."""
        self._excused += seconds

    def charge(self, call: Call) -> None:
        self.usage += call.usage
        self.budget.charge(call.usage)
        self.budget.calls.append(call)

    @asynccontextmanager
    async def clock(self) -> AsyncIterator[None]:
        seconds = self.budget.config.check_seconds
        try:
            async with asyncio.timeout(min(seconds, self.budget.seconds_left)) as timer:
                self._timer = timer
                yield
        except TimeoutError:
            if not timer.expired():
                raise
            if self.budget.seconds_left <= 0:
                raise out_of_time() from None
            raise _used_up("check_seconds", seconds) from None
        finally:
            self._timer = None


def out_of_time() -> RunBudgetError:
    return RunBudgetError(f"{OUT_OF_TIME} Raise run_timeout.")


def _used_up(name: str, limit: float) -> BudgetError:
    return BudgetError(f"The check's budget is used up. Raise [agent] {name} (now {limit:g}).")
