"""Where a walk is, and how it may end."""

from dataclasses import dataclass, field
from typing import Literal

from specjudge.compiler.javascript.values import Computed, Function, Value, clock
from specjudge.domain.plan import Loop
from specjudge.specs.syntax import Node

Leave = Literal["return", "break", "continue", "throw"]


class TooComplexError(Exception):
    def __init__(self, node: Node, reason: str) -> None:
        super().__init__(reason)
        self.node = node


@dataclass(eq=False, slots=True)
class Doubt:
    """From this place in the journal on, the code of an extent may not run."""

    start: int
    guard: Computed | None  # truthy just when it does run. None: the harness can't tell.
    born: int = field(default_factory=clock.__next__)


@dataclass(eq=False, slots=True)
class Extent:
    """A function call, loop, branch or other stretch of code that the walk is inside."""

    kind: Literal["function", "loop", "turn", "switch", "branch", "catch", "try", "block"]
    node: Node
    optional: bool = False  # only the agent can tell whether its items apply
    repeats: bool = False
    doubts: list[Doubt] = field(default_factory=list)
    condition: Value = None
    loop: Loop | None = None
    function: Function | None = None
    results: list[tuple[Value, Value]] = field(default_factory=list)  # each `return`: when it is reached, its value

    @property
    def is_conditional(self) -> bool:
        return self.optional or self.repeats or any(doubt.guard for doubt in self.doubts)
