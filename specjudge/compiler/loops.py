"""Loops: unrolled over what is known, and otherwise walked once, as code that repeats."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from specjudge.compiler import bindings, locators
from specjudge.compiler.drafts import Names
from specjudge.compiler.extents import Extent, Leave, TooComplexError
from specjudge.compiler.inference import counted_by, derive, is_number, truth
from specjudge.compiler.values import Array, Link, Loc, Obj, Scope, Unknown, Value
from specjudge.domain.plan import Loop
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

MAX_TURNS = 100
MAX_DECLARING_TURNS = 1_000
_REASON = "how often this loop runs can't be worked out from the source"


def may_unroll(walk: Walk, turns: int, node: Node) -> bool:
    if not walk.collector or not mentions_tests(node):
        return turns <= MAX_TURNS
    if turns > MAX_DECLARING_TURNS:
        raise TooComplexError(node, f"a loop declares tests more than {MAX_DECLARING_TURNS:,} times")
    return True


def mentions_tests(node: Node) -> bool:
    return re.search(r"(?<![.\w])(\w*[tT]est|it|describe)[.(]", node.text) is not None


def element_of(collection: Value, label: str) -> Value:
    if isinstance(collection, Unknown) and (each := collection.element):
        return Loc(each.page, (*each.links, Link("nth", Unknown("index", explained=True))))
    element = derive(label, collection)
    element.explained = True
    return element


def going_over(walk: Walk, collection: Value, body: Node) -> Loop:
    """A loop with one round for each entry of a list."""
    if any(node.type in ("break_statement", "return_statement") for node in body.descendants()):
        return Loop(is_countable=False)
    return each_of(walk, collection)


def each_of(walk: Walk, collection: Value) -> Loop:
    if not (elements := counted_by(collection)):
        return Loop()
    names = Names()
    over = locators.typed(names, elements)
    if names.is_open:
        return Loop()
    over, walk.names.used = locators.typed(walk.names, elements), []
    return Loop(over=over)


def keys_of(owner: Obj) -> list[str]:
    """In JavaScript's order: whole numbers first."""
    return sorted(owner.fields, key=lambda key: (0, int(key)) if re.fullmatch(r"0|[1-9][0-9]{0,8}", key) else (1, 0))


def for_each(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    collection = walk.evaluate(node["right"], scope)
    items: Sequence[Value] | None = None
    if node["operator"].text == "of":
        items = collection.items if isinstance(collection, Array) else None
    elif isinstance(collection, Obj) and not collection.is_open:
        items = keys_of(collection)
    if walk.collector:
        walk.reach(node["right"])

    def turn(item: Value) -> Leave | None:
        inner = walk.scope_in(scope)
        bindings.bind(walk, node["left"], item, inner, node["left"] if node.get("kind") else None)
        return walk.execute(node["body"], inner)

    if items is not None and may_unroll(walk, len(items), node):
        leave = _unroll(walk, node, items, turn)
        if not isinstance(collection, Array) or collection.items is items:
            return leave
        items = None  # the loop changed its own list, so there may be more turns
    loop = going_over(walk, collection, node["body"])
    _repeat(walk, node, loop, lambda: turn(element_of(collection, node["left"].text)), optional=not items)
    return None


def counted(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    inner = walk.scope_in(scope)
    start = node["initializer"]
    if start.type.endswith(("declaration", "statement")):
        walk.execute(start, inner)
    else:
        walk.evaluate(start, inner)
    if not (counter := _counter(walk, node, inner)):
        return open_ended(walk, node, inner)
    name, numbers = counter
    if not isinstance(numbers, range) or not may_unroll(walk, len(numbers), node):
        return open_ended(walk, node, inner, numbers if isinstance(numbers, Loop) else None)

    def turn(number: Value) -> Leave | None:
        own = walk.scope_in(inner)
        own.fields[name] = number
        return walk.execute(node["body"], own)

    return _unroll(walk, node, numbers, turn)


def _counter(walk: Walk, node: Node, scope: Scope) -> tuple[str, range | Loop] | None:
    """The values of `i` in `for (let i = 0; i < 3; i++)`, unless the body changes it or may leave early."""
    condition, increment, body = node["condition"], node.get("increment"), node["body"].text
    if condition.type != "binary_expression" or len(scope.fields) != 1 or increment is None:
        return None
    (name, first), operator, bound = *scope.fields.items(), condition["operator"].text, condition["right"]
    steps_by_one = increment.text.replace(" ", "") in (f"{name}++", f"++{name}", f"{name}+=1")
    if not steps_by_one or condition["left"].text != name or operator not in ("<", "<="):
        return None
    is_plain = re.fullmatch(r"[\w.]+", bound.text)
    changed = rf"\b({re.escape(name)}|{re.escape(bound.text.split('.')[0])})"
    if re.search(rf"\b(break|return)\b|{changed}\s*(\+\+|--|[-+*]?=(?![=>])|\.(push|pop|shift|splice))", body):
        return None
    last = walk.evaluate(bound, scope) if is_plain else None
    if not (is_number(first) and is_number(last) and isinstance(first, int) and isinstance(last, int)):
        return (name, each_of(walk, last)) if first == 0 and operator == "<" else None
    return name, range(first, last + (operator == "<="))


def open_ended(walk: Walk, node: Node, scope: Scope, loop: Loop | None = None) -> Leave | None:
    condition, increment = node["condition"], node.get("increment")
    endless = condition.type == "empty_statement"
    runs_once = endless or node.type == "do_statement" or truth(walk.evaluate(condition, scope)) is True

    def turn() -> None:
        walk.execute(node["body"], walk.scope_in(scope))
        if increment:
            walk.evaluate(increment, scope)
        if node.type == "do_statement":
            walk.evaluate(condition, scope)

    _repeat(walk, node, loop or Loop(is_countable=False), turn, optional=not runs_once)
    return None


def _unroll(walk: Walk, node: Node, items: Sequence[Value], turn: Callable[[Value], Leave | None]) -> Leave | None:
    loop = walk.push(Extent("loop", node))
    leave = None
    for item in items:
        this_turn = walk.push(Extent("turn", node))
        leave = turn(item)
        walk.pop()
        if leave == "continue" or this_turn.optional:
            leave = None
        if leave:
            break
    walk.pop()
    return None if leave == "break" or loop.optional else leave


def _repeat(walk: Walk, node: Node, loop: Loop, turn: Callable[[], object], *, optional: bool) -> None:
    def once() -> None:
        walk.push(Extent("turn", node))
        turn()
        walk.pop()

    walk.repeatedly(lambda: Extent("loop", node, optional, repeats=True, loop=loop), _REASON, once)
