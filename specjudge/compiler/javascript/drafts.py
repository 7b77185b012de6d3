"""A plan's items while they are being written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from specjudge.compiler.javascript.values import Capture
from specjudge.domain.plan import Block, Effect, Loop, Nature, Phase
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Action, Expectation
from specjudge.specs.syntax import Node

RemarkKind = Literal["missing-await", "literal-assertion"]
_MAX_SOURCE = 240


class Remark(Record):
    """Something about how a test is written that its plan doesn't show."""

    kind: RemarkKind
    file: str
    line: int


@dataclass(eq=False, slots=True)
class Draft:
    kind: Literal["step", "gap", "clause"]
    node: Node
    phase: Phase = "body"
    optional: bool = False
    repeats: bool = False
    loop: Loop | None = None
    id: str = ""  # given when the plan is finished
    source: str = ""  # in place of the statement around `node`
    action: Action | None = None
    capture: Capture | None = None
    nature: Nature = "value"
    reason: str = ""
    effect: Effect | None = None
    method: str = ""  # of an API call, such as "post"
    expectation: Expectation | None = None
    matcher: str = ""
    literals: tuple[str, ...] = ()
    soft: bool = False
    outside: bool = False
    variables: tuple[str, ...] = ()
    when: tuple[str, ...] = ()
    beside_until: Draft | None = None
    only_reads: bool = False  # a gap that is of no account unless its value is used
    makes_data: bool = False  # a gap that at most works out a value, and from nothing of the site's
    journal: int = 0  # the length of the walk's journal when it was added
    fix: str = ""
    package: str = ""  # of the unread code
    helpers: tuple[tuple[str, str], ...] = ()  # the file and name of each function that it lies in, outermost first
    secrets: tuple[str, ...] = ()
    unmeasurable: str = ""
    is_open: bool = False  # it lacks a value or an element

    def is_gap_for(self, later: Draft) -> bool:
        """Whether this is a gap that every run passes on its way to the later item."""
        return self.kind == "gap" and set(self.when) <= set(later.when)

    @property
    def switches_tab(self) -> bool:
        return self.action is not None and self.action.kind == "switch_tab"

    @property
    def is_setup(self) -> bool:
        return self.kind == "gap" and self.nature == "setup"

    @property
    def may_write(self) -> bool:
        if self.action:
            return self.action.interacts
        return self.kind == "gap" and self.uses_page and self.effect != "looks"

    @property
    def uses_page(self) -> bool:
        if self.kind == "gap":
            return self.nature in ("act", "script")
        if self.action:
            return self.action.uses_page
        return bool(self.unmeasurable or (self.expectation and not self.expectation.is_about_value))

    @property
    def needs_agent(self) -> bool:
        return self.kind == "gap" or self.optional or self.repeats or self.is_open


@dataclass(eq=False, slots=True)
class DraftBlock:
    block: Block  # without its items
    drafts: list[Draft]
    variable: Capture | None = None


def shorten(text: str, limit: int = _MAX_SOURCE) -> str:
    text = " ".join(text[: limit * 8].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def head_of(node: Node) -> str:
    """A compound statement without its body."""
    body = node.get("consequence") if node.type == "if_statement" else node.get("body")
    if body is None or node.type == "do_statement":
        return shorten(node.text)
    return shorten(node.file.data[node.start : body.start].decode(errors="replace"))
