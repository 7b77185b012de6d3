"""Loops, retries and caught errors that the harness carries out by itself.

Each function walks its code as a block. If the agent would be needed inside, it leaves no trace and says so, and its
caller walks the code again for the agent.
"""

from collections.abc import Callable
from typing import Literal, TypeVar

from specjudge.compiler.javascript import formulas
from specjudge.compiler.javascript.drafts import DraftBlock
from specjudge.compiler.javascript.extents import Extent
from specjudge.compiler.javascript.values import Capture, Computed, Value, clock
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.plan import Block
from specjudge.specs.syntax import Node

T = TypeVar("T")


def _is_possible(walk: Walk) -> bool:
    return not walk.is_loading and not any(extent.optional or extent.repeats for extent in walk.extents)


def _keep(walk: Walk, start: int, block: Block, variable: Capture | None = None) -> bool:
    drafts = walk.drafts[start:]
    # The tab that a round starts on would depend on the round before it.
    if not drafts or any(draft.needs_agent or draft.switches_tab for draft in drafts) or not _is_possible(walk):
        return False
    walk.blocks.append(DraftBlock(block, drafts, variable))
    return True


def _name(walk: Walk, value: Computed) -> str:
    name, walk.names.used = walk.names.of(value), []
    return name


def caught(walk: Walk, node: Node, run: Callable[[], T]) -> tuple[Computed, T] | None:
    """Code whose errors are caught. Gives whether it went through, and what `run` gave."""
    if not _is_possible(walk):
        return None
    rewind, start, journal, born = walk.rewind_point(), len(walk.drafts), len(walk.journal), next(clock)
    worked = Capture(f"no error at line {node.line}", "primitive")
    with walk.uncertain(Extent("block", node), guard=worked):
        result = run()
    # After an error, what was assigned before its last item may or may not have been.
    early = walk.older_writes(born, journal, walk.drafts[-1].journal) if walk.drafts[start:] else []
    if not _keep(walk, start, Block(kind="try", items=(), variable=_name(walk, worked)), worked):
        rewind()
        return None
    walk.blur(early)
    return worked, result


def counted(walk: Walk, node: Node, size: Value, turn: Callable[[Computed], object]) -> bool:
    """A loop whose rounds depend on nothing but their number, which `turn` is given."""
    index = Capture("index", "primitive")
    index.reads_page = False
    if not _is_possible(walk) or not (more := formulas.guard_for(walk, "another round", "$[0] < $[1]", [index, size])):
        return False
    rewind, start, journal, born = walk.rewind_point(), len(walk.drafts), len(walk.journal), next(clock)
    doubts, generated = walk.count_doubts(), walk.values_generated
    with walk.uncertain(loop := Extent("loop", node), guard=more):
        walk.push(Extent("turn", node))
        turn(index)
        walk.pop()
    leaves_early = len(loop.doubts) > 1 or walk.count_doubts() > doubts
    is_plain = not (leaves_early or walk.older_writes(born, journal) or walk.values_generated > generated)
    block = Block(kind="loop", items=(), variable=_name(walk, index), condition=_name(walk, more))
    if is_plain and _keep(walk, start, block, index):
        return True
    rewind()
    return False


def retried(
    walk: Walk, kind: Literal["retry", "poll"], run: Callable[[], object], timeout: float | None, pauses: list[float]
) -> bool:
    """Code that runs again until it goes through."""
    if not _is_possible(walk):
        return False
    rewind, start, journal, born = walk.rewind_point(), len(walk.drafts), len(walk.journal), next(clock)
    run()
    if changed := walk.older_writes(born, journal):  # the last try starts from what the others left
        rewind()
        walk.blur(changed)
        run()
    if _keep(walk, start, Block(kind=kind, items=(), timeout=timeout, intervals=tuple(pauses))):
        return True
    rewind()
    return False
