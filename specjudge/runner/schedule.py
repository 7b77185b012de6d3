"""The order of a run: readers first and side by side, then writers, one at a time for each account, then sign-outs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from specjudge.domain.grouping import grouped, joined
from specjudge.domain.plan import Planned
from specjudge.execution.login_page import ends_shared_session

T = TypeVar("T")
R = TypeVar("R")
Unit = list[Planned]  # checks that run in this order: a serial describe, or one check


def units(planned: Sequence[Planned], last_judged: Callable[[Planned], float]) -> list[Unit]:
    """Those that have waited longest go first, so that a short budget does not starve the same checks each night."""
    groups = grouped(planned, lambda one: one.check.serial or one.check.id)
    return sorted(groups.values(), key=lambda unit: min(map(last_judged, unit)))


async def run_units(
    all_units: list[Unit],
    writes_as: Callable[[Planned], str | None],
    workers: int,
    run: Callable[[Unit], Awaitable[None]],
    login_path: str | None,
) -> None:
    """`writes_as` gives a check's account if it may write."""

    def accounts(unit: Unit) -> set[str]:
        return {account for one in unit if (account := writes_as(one)) is not None}

    async def in_turn(lane: list[Unit]) -> None:
        for unit in lane:
            await run(unit)

    def signs_out(unit: Unit) -> bool:
        return any(one.check.is_judged and ends_shared_session(one, login_path) for one in unit)

    by_turn = grouped(all_units, signs_out)
    others = by_turn.get(False, [])
    writers = [(unit, own) for unit in others if (own := accounts(unit))]
    lanes = [[unit for unit, own in writers if own & shared] for shared in joined(own for _, own in writers)]
    # One more than may use the site at once, so that a context is opened, or evidence stored, meanwhile.
    await side_by_side([unit for unit in others if not accounts(unit)], workers + (workers > 1), run)
    await side_by_side(lanes, workers, in_turn)
    await in_turn(by_turn.get(True, []))


async def side_by_side(things: Sequence[T], workers: int, run: Callable[[T], Awaitable[R]]) -> list[R]:
    """Started in order, and the results are in that order. If one raises, the others are cancelled and waited for."""
    queue, results = enumerate(things), dict[int, R]()

    async def work() -> None:
        for index, thing in queue:
            results[index] = await run(thing)

    tasks = [asyncio.create_task(work()) for _ in range(min(workers, len(things)))]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    return [results[index] for index in range(len(things))]
