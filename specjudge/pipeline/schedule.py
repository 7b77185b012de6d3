"""The order of a run: readers first and side by side, then writers, one at a time for each account."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from specjudge.domain.plan import Planned

Unit = list[Planned]  # checks that run in this order: a serial describe, or one check


def units(planned: Sequence[Planned], last_judged: Callable[[Planned], float]) -> list[Unit]:
    """Those that have waited longest go first, so that a short budget does not starve the same checks each night."""
    groups: dict[str, Unit] = defaultdict(list)
    for one in planned:
        groups[one.check.serial or one.check.id].append(one)
    return sorted(groups.values(), key=lambda unit: min(map(last_judged, unit)))


async def run_units(
    all_units: list[Unit],
    writes_as: Callable[[Planned], str | None],
    workers: int,
    run: Callable[[Unit], Awaitable[None]],
) -> None:
    """`writes_as` gives a check's account if it may write."""
    readers: list[list[Unit]] = []
    lanes: list[tuple[set[str], list[Unit]]] = []
    for unit in all_units:
        if not (accounts := {account for one in unit if (account := writes_as(one)) is not None}):
            readers.append([unit])
            continue
        shared = [lane for lane in lanes if lane[0] & accounts]
        lanes = [lane for lane in lanes if lane not in shared]
        lanes.append((accounts.union(*(lane[0] for lane in shared)), [u for lane in shared for u in lane[1]] + [unit]))
    for phase in (readers, [lane for _, lane in lanes]):
        await _side_by_side(phase, workers, run)


async def _side_by_side(lanes: list[list[Unit]], workers: int, run: Callable[[Unit], Awaitable[None]]) -> None:
    queue = iter(lanes)

    async def work() -> None:
        for lane in queue:
            for unit in lane:
                await run(unit)

    tasks: list[asyncio.Task[Any]] = [asyncio.create_task(work()) for _ in range(min(workers, len(lanes)))]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
