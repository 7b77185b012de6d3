"""Calls into code that can't be read, and the callbacks that they are given."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.compiler import loops
from specjudge.compiler.drafts import Draft
from specjudge.compiler.inference import is_number, origin_of
from specjudge.compiler.values import (
    ITEMS,
    UNDEFINED,
    Array,
    Call,
    Function,
    Handle,
    Obj,
    Origin,
    Regex,
    Template,
    Unknown,
    Value,
    within,
)
from specjudge.domain.plan import Loop, Nature
from specjudge.domain.vocabulary import as_text
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_ASSERTS = re.compile(r"(expect|assert|verify|should)(?![a-z])")
_WAITS = ("wait_url", "wait_load", "wait_for", "await_watched", "switch_tab")


def call(walk: Walk, callee: Value, it: Call) -> Unknown:
    may_be_own = callee is UNDEFINED or (isinstance(callee, Unknown) and callee.has_code)
    origin = "page" if may_be_own else origin_of(callee, *it.args)
    asserts = may_be_own or _ASSERTS.match(it.name) is not None
    if origin == "page":
        result = gap(walk, it, "act", f"{it.name or 'this'} can't be read, and may drive the page", "page")
    else:
        result = gap(walk, it, "value", f"{it.name or 'this'} can't be read", origin)
        result.unknowable = True
        if it.node.holder.type == "await_expression":
            was_for_its_effect(result)
    result.has_code |= isinstance(callee, Array) and callee.has_code
    for value in it.args:
        if isinstance(value, Handle):
            value.calls.append(("unread", []))
        elif isinstance(value, Array) and value.items == ():
            walk.write(value, ITEMS, None)  # an empty list is handed over to be filled
    if asserts:
        walk.unread_clause(it.node, literals_in(it.args))
    return result


def gap(walk: Walk, it: Call, nature: Nature, reason: str, origin: Origin = "value") -> Unknown:
    """A gap for a call, followed by whatever its callbacks hold."""
    result = Unknown(it.node.text, origin, explained=walk.collector is None)
    result.call = walk.gap(nature, reason, it.node)
    result.callbacks = callbacks_in(it.args)
    result.has_code = walk.collector is not None and bool(result.callbacks)  # such as `debounce(helper)`
    for callback in result.callbacks:
        if walk.collector is None or loops.mentions_tests(callback.node):
            descend(walk, callback, it.node, Unknown("argument", "page" if nature == "act" else origin, explained=True))
    return result


def untyped(walk: Walk, it: Call, reason: str) -> Unknown:
    """A call of Playwright's own that can't be put into the vocabulary."""
    result = gap(walk, it, "act", reason, "page")
    if result.call and it.name.startswith("waitFor"):
        result.call.effect = "looks"
    return result


def callbacks_in(args: list[Value]) -> list[Function]:
    plain = [value for value in args if not (isinstance(value, Obj) and value.cls)]
    return list(dict.fromkeys(value for value in within(plain, 2) if isinstance(value, Function)))


def descend(walk: Walk, callback: Function, site: Node, first: Value, loop: Loop | None = None) -> Value:
    args = [first, *(Unknown("argument", explained=True) for _ in range(3))]
    reason = "whether this callback runs can't be worked out from the source"
    return walk.maybe(site, reason, lambda: walk.invoke(callback, args, site), repeats=True, loop=loop)


def was_for_its_effect(result: Value) -> None:
    """Unread code that is awaited, or whose result is dropped, does something outside the page."""
    if isinstance(result, Unknown) and result.call and result.call.nature == "value":
        result.call.nature = "setup"
        result.origin = "outside"


def hidden(walk: Walk, node: Node, reason: str) -> None:
    """Code in which both steps and assertions may be hidden."""
    walk.gap("act", reason, node)
    walk.unread_clause(node)


def is_wait(draft: Draft) -> bool:
    return draft.action is not None and draft.action.kind in _WAITS


def mark_if_held(walk: Walk, site: Node, start: int) -> None:
    """A wait that is kept in a variable ends after later statements, not where it stands."""
    is_held = site.holder.type in ("variable_declarator", "assignment_expression")
    if is_held and any(map(is_wait, walk.drafts[start:])):
        walk.gap_before(start, "this runs alongside the statements after it, and may end only after them", site)
        for draft in walk.drafts[start:]:
            draft.optional |= is_wait(draft)


def literals_in(values: list[Value], depth: int = 4) -> tuple[str, ...]:
    found: list[str] = []
    for value in values if depth else ():
        if isinstance(value, str) or is_number(value):
            found.append(as_text(value))
        elif isinstance(value, Regex) and isinstance(value.source, str):
            found.append(f"/{value.source}/{value.flags}")
        elif isinstance(value, Template):
            found += [part for part in value.parts if isinstance(part, str)]
        elif isinstance(value, Array):
            found += literals_in(list(value.items or ())[:50], depth - 1)
        elif isinstance(value, Obj) and not value.cls:
            found += literals_in([v for name, v in value.fields.items() if name != "timeout"][:50], depth - 1)
    return tuple(dict.fromkeys(filter(None, found)))
