"""A plan while it is being written: its items, and the names of its variables."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Literal

from specjudge.compiler import english
from specjudge.compiler.effects import effect_of_unread
from specjudge.compiler.inference import is_primitive
from specjudge.compiler.values import BASE_URL, Capture, Derived, Generated, Regex, Template, Unknown, Value
from specjudge.domain.plan import Clause, Cleanup, Effect, Gap, Loop, Nature, Phase, PlanItem, Step, Variable
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Action, Expectation, Pattern, Text, as_text, placeholder
from specjudge.specs.constants import PROJECT
from specjudge.specs.syntax import Node

RemarkKind = Literal["missing-await", "literal-assertion"]
_MAX_SOURCE = 240
_STATEMENT_PARTS = frozenset(
    {"await_expression", "variable_declarator", "lexical_declaration", "variable_declaration", "assignment_expression",
     "expression_statement", "return_statement"}
)  # fmt: skip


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
        return self.kind == "step" or bool(self.expectation and english.is_seen_in_browser(self.expectation))


class Names:
    """Gives each value that is known only at run time one placeholder."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._cuts: dict[Generated, Generated] = {}
        self._stand_ins: dict[Value, Unknown] = {}
        self._entering = False
        self.is_serial = False
        self.variables: dict[str, Variable] = {}
        self.used: list[str] = []  # since the last item
        self.unexplained: list[str] = []
        self.is_open = False  # whether the next item needs the agent

    def of(self, value: Value) -> str:
        if value not in self._names:
            label = _label(value)
            numbered = (f"{label} {number}" for number in count(2))
            name = next(name for name in chain([label], numbered) if name not in self.variables)
            self._names[value] = name
            self.variables[name] = self._variable(value)
            if self.variables[name].kind == "unknown" and not (isinstance(value, Unknown) and value.explained):
                self.unexplained.append(placeholder(name))
        name = self._names[value]
        if isinstance(value, Capture) and value.lost:
            self.variables[name] = Variable(kind="unknown")
        self.is_open |= self.variables[name].kind == "unknown"
        self.used.append(name)
        return name

    def unknown(self, value: Value) -> str:
        """A placeholder that the agent fills, though more may be known of the value."""
        if not isinstance(value, Unknown):
            value = self._stand_ins.setdefault(value, Unknown(_label(value)))
        return placeholder(self.of(value))

    def string(self, value: Value, *, url: bool = False) -> str:
        if isinstance(value, Template):
            return "".join(self.string(part, url=url and index == 0) for index, part in enumerate(value.parts))
        if is_primitive(value):
            text = as_text(value).replace(f"/{PROJECT}/", "")
            return self.unknown(text) if "⟦" in text else text
        if value is BASE_URL and url:
            return ""
        if isinstance(value, Capture) and value.reading in ("texts", "visible", "enabled", "checked"):
            return self.unknown(value)
        return placeholder(self.of(value))

    def entered(self, value: Value) -> str:
        """A string that the test types into the page."""
        self._entering = True
        text = self.string(value)
        self._entering = False
        return text

    def text(self, value: Value, *, url: bool = False) -> Text:
        if isinstance(value, Regex):
            return Pattern(source=self.string(value.source), flags=value.flags)
        return self.string(value, url=url)

    def _variable(self, value: Value) -> Variable:
        if isinstance(value, Capture):
            return Variable(kind="unknown" if value.lost else "captured")
        if not isinstance(value, Generated) or (value.is_shared and not (self._entering or self.is_serial)):
            return Variable(kind="unknown")  # looked for before it is typed, it names what another test made
        # Two cuts of one random value would be generated apart, and no longer agree.
        if self._cuts.setdefault(value.whole or value, value) is value:
            return Variable(kind=value.kind, length=value.length, shared=value.is_shared)
        return Variable(kind="unknown")


def _label(value: Value) -> str:
    label = value.label if isinstance(value, Unknown | Generated | Capture | Derived) else "text"
    return shorten(re.sub("[⟦⟧]", "", label), 48) or "value"


def shorten(text: str, limit: int = _MAX_SOURCE) -> str:
    text = " ".join(text[: limit * 8].split())
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def head_of(node: Node) -> str:
    """A compound statement without its body."""
    body = node.get("consequence") if node.type == "if_statement" else node.get("body")
    if body is None or node.type == "do_statement":
        return shorten(node.text)
    return shorten(node.file.data[node.start : body.start].decode(errors="replace"))


def _statement_around(node: Node) -> str:
    while (holder := node.holder).type in _STATEMENT_PARTS:
        node = holder
    return node.text


def finished_cleanups(blocks: list[tuple[list[Draft], list[Draft]]]) -> tuple[Cleanup, ...]:
    """Each block is the drafts that it cleans up after, and its own. Drafts that were discarded have no id."""
    ids = [[[draft.id for draft in drafts if draft.id] for drafts in block] for block in blocks]
    return tuple(Cleanup(armed_at=covered[0], items=tuple(own)) for covered, own in ids if covered and own)


def finish(drafts: list[Draft]) -> tuple[PlanItem, ...]:
    counts = {"step": 0, "gap": 0, "clause": 0}
    items: list[PlanItem] = []
    for draft in drafts:
        counts[draft.kind] += 1
        draft.id = f"{draft.kind[0]}{counts[draft.kind]}"
        whole = draft.source or _statement_around(draft.node)
        source = shorten(whole)
        common: dict[str, Any] = {
            "id": draft.id,
            "file": draft.node.file.path,
            "line": draft.node.line,
            "source": source,
            "phase": draft.phase,
            "optional": draft.optional,
            "repeats": draft.repeats,
            "loop": draft.loop,
        }
        if draft.action:
            items.append(Step(**common, text=english.of_action(draft.action), action=draft.action))
        elif draft.kind == "gap":
            effect = draft.effect or (effect_of_unread(whole) if draft.nature == "act" else "unclear")
            items.append(Gap(**common, text=source, nature=draft.nature, reason=draft.reason, effect=effect))
        else:
            said = draft.expectation
            text = (said and english.of_expectation(said)) or source
            common |= {
                "matcher": draft.matcher,
                "literals": draft.literals,
                "soft": draft.soft,
                "outside": draft.outside,
            }
            items.append(Clause(**common, text=text, expectation=said))
    return tuple(items)
