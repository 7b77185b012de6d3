"""Where a walk is, and how it may end."""

from dataclasses import dataclass, field
from typing import Literal

from specjudge.compiler.values import Function, Value
from specjudge.domain.plan import Loop
from specjudge.specs.syntax import Node

Leave = Literal["return", "break", "continue", "throw"]


class TooComplexError(Exception):
    def __init__(self, node: Node, reason: str) -> None:
        super().__init__(reason)
        self.node = node


@dataclass(eq=False, slots=True)
class Extent:
    """A function call, loop, branch or other stretch of code that the walk is inside."""

    kind: Literal["function", "loop", "turn", "switch", "branch", "catch", "block"]
    node: Node
    optional: bool = False
    repeats: bool = False
    doubted_from: int | None = None  # the place in the journal after which its writes may not have happened
    condition: Value = None
    loop: Loop | None = None
    function: Function | None = None
    results: list[Value] = field(default_factory=list)
