"""Loops: unrolled over what is known, and otherwise walked once, as code that repeats."""

import re
from collections.abc import Callable, Iterator

from specjudge.compiler.javascript import bindings, blocks, formulas, members
from specjudge.compiler.javascript.extents import Extent, Leave, TooComplexError
from specjudge.compiler.javascript.folding import fold
from specjudge.compiler.javascript.inference import current, truth
from specjudge.compiler.javascript.unread import mentions_tests
from specjudge.compiler.javascript.values import Array, Computed, NotKnownError, Obj, Scope, Store, Unknown, Value
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.plan import Loop
from specjudge.specs.syntax import Node

MAX_TURNS = 100
MAX_DECLARING_TURNS = 1_000
MAX_EXITS = 20  # that the harness decides, in one unrolled loop
_REASON = "how often this loop runs can't be worked out from the source"
Turn = Callable[[], Leave | None]


def may_unroll(walk: Walk, turns: int, node: Node) -> bool:
    if turns <= MAX_TURNS or not walk.is_loading or not mentions_tests(node):
        return turns <= MAX_TURNS
    if turns > MAX_DECLARING_TURNS:
        raise TooComplexError(node, f"a loop declares tests more than {MAX_DECLARING_TURNS:,} times")
    return True


def _may_leave(node: Node) -> bool:
    return any(inner.type in ("break_statement", "return_statement") for inner in node["body"].descendants())


def for_each(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    collection, is_over_keys = walk.evaluate(node["right"], scope), node["operator"].text == "in"
    if walk.is_loading:
        walk.reach(node["right"])

    def turn(item: Value) -> Leave | None:
        inner = walk.scope_in(scope)
        declaration = node["left"] if node.has_token("const") or node.has_token("let") else None
        item = walk.settle(item, node) if node.has_token("await") else item
        bindings.bind(walk, node["left"], item, inner, declaration)
        return walk.execute(node["body"], inner)

    def turns() -> Iterator[Turn]:
        if is_over_keys and not isinstance(collection, Obj | Array):
            raise NotKnownError
        listed = fold(walk, "Object.keys($[0])", [collection], "parts") if is_over_keys else collection
        if (items := formulas.items_of(walk, listed, node)) is None or not may_unroll(walk, len(items), node):
            raise NotKnownError
        contents = _contents(collection)
        for item in items:
            yield lambda item=item: turn(item)  # type: ignore[misc]
            if _contents(collection) != contents:  # the loop changed what it goes over
                raise NotKnownError

    try:
        return _unroll(walk, node, turns())
    except NotKnownError:
        if not is_over_keys and not _may_leave(node) and over_list(walk, node, collection, lambda item, _: turn(item)):
            return None
        loop = Loop(is_countable=False) if _may_leave(node) else walk.loop_over(collection)
        runs_once = isinstance(collection, Array) and bool(collection.items)
        _repeat(walk, node, loop, lambda: turn(walk.element_of(collection, node["left"].text)), optional=not runs_once)
        return None


def over_list(walk: Walk, node: Node, collection: Value, turn: Callable[[Value, Computed], object]) -> bool:
    """Whether the harness can go over it. `turn` is given each item, and its index."""
    if isinstance(now := current(collection), Unknown):
        return bool(now.size) and blocks.counted(walk, node, now.size, lambda at: turn(walk.element_at(now, at), at))
    if not isinstance(now, Computed):
        return False
    items = formulas.work_out(
        walk, node, "[...$[0]]", [collection], "list of primitives" if formulas.is_flat(now) else "any"
    )
    size = members.member(walk, items, "length", node)
    return blocks.counted(walk, node, size, lambda at: turn(members.member(walk, items, at, node), at))


def _contents(collection: Value) -> object:
    if isinstance(collection, Obj):
        return list(collection.fields)
    return collection.version if isinstance(collection, Store) else None


def with_condition(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    """`for (;;)`, `while` and `do`."""
    head = walk.scope_in(scope)
    if start := node.get("initializer"):
        (walk.execute if start.type.endswith(("declaration", "statement")) else walk.evaluate)(start, head)
    condition, increment = node["condition"], node.get("increment")

    def goes_on(inner: Scope) -> bool | None:
        return condition.type == "empty_statement" or truth(walk.evaluate(condition, inner))

    def turns() -> Iterator[Turn]:
        inner, known = head, node.type == "do_statement" or goes_on(head)
        while known:
            yield lambda inner=inner: walk.execute(node["body"], inner)  # type: ignore[misc]
            last, inner = inner, walk.scope_in(scope)
            inner.fields.update(last.fields)  # each turn has its own variables, for the closures that it makes
            if increment:
                walk.evaluate(increment, inner)
            known = goes_on(inner)
        if known is None:
            raise NotKnownError

    try:
        return _unroll(walk, node, turns())
    except NotKnownError:
        if _up_to_bound(walk, node, head):
            return None
        loop = _counting(walk, node, head) or Loop(is_countable=False)
        runs_once = node.type == "do_statement" or goes_on(head) is True

    def turn() -> None:
        walk.push(Extent("turn", node))
        walk.execute(node["body"], head)
        walk.pop()
        if increment:
            walk.evaluate(increment, head)
        start = len(walk.drafts)
        goes_on(head)
        if node.type != "do_statement" and not walk.has_clause(start):
            walk.discard(start)  # its steps are listed above the loop

    _repeat(walk, node, loop, turn, optional=not runs_once)
    return None


def _up_to_bound(walk: Walk, node: Node, scope: Scope) -> bool:
    """Whether the harness can go round `for (let i = 1; i < count; i++)`. A body that changes either is refused."""
    head = re.sub(r"\s", "", node.text[: node["body"].start - node.start])
    found = re.fullmatch(r"for\(let(\w+)=(\d+);\1(<=?)[^;]*;(\1\+\+|\+\+\1|\1\+=1)\)", head)
    if not found or _may_leave(node) or node["condition"]["left"].text != found[1]:
        return False
    bound, first = node["condition"]["right"], int(found[2])
    if any(inner.type == "await_expression" or inner.text == found[1] for inner in bound.descendants()):
        return False
    rewind, start = walk.rewind_point(), len(walk.drafts)
    code = f"$[0] - {first}" if found[3] == "<" else f"Math.floor($[0]) - {first - 1}"
    size = formulas.work_out(walk, bound, code, [walk.evaluate(bound, scope)])

    def turn(index: Computed) -> None:
        inner = walk.scope_in(scope)
        inner.fields[found[1]] = own = formulas.work_out(walk, node, f"$[0] + {first}", [index]) if first else index
        walk.execute(node["body"], inner)
        if inner.fields[found[1]] is not own:
            walk.write(scope, found[1], Unknown(found[1]))

    if len(walk.drafts) == start and isinstance(size, Computed) and blocks.counted(walk, node, size, turn):
        return True
    rewind()
    return False


def _counting(walk: Walk, node: Node, scope: Scope) -> Loop | None:
    """Of `for (let i = 0; i < count; i++)`, unless the body changes either or may leave early."""
    head = re.sub(r"\s", "", node.text[: node["body"].start - node.start])
    if not (found := re.fullmatch(r"for\(let(\w+)=0;\1<(\w+)([\w.]*|.*);(\1\+\+|\+\+\1|\1\+=1)\)", head)):
        return None
    changed = rf"\b({found[1]}|{found[2]})\s*(\+\+|--|[-+*]?=(?![=>])|\.(push|pop|shift|splice))"
    if _may_leave(node) or re.search(changed, node["body"].text) or not (bound := node["condition"].get("right")):
        return None
    return walk.loop_over(walk.evaluate(bound, scope) if re.fullmatch(r"[\w.]+", bound.text) else None)


def _unroll(walk: Walk, node: Node, turns: Iterator[Turn]) -> Leave | None:
    """Raises NotKnownError, and then has left no trace."""
    rewind = walk.rewind_point()
    doubts, optional = walk.count_doubts(), sum(extent.optional for extent in walk.extents)
    loop, leave = walk.push(Extent("loop", node)), None
    try:
        for count, turn in enumerate(turns, 1):
            this_turn = walk.push(Extent("turn", node))
            leave = turn()
            walk.pop()
            if leave := None if leave == "continue" or this_turn.doubts else leave:
                break
            # A loop that waits for something, and that only the agent can end, reads better as one round.
            waits = node.type != "for_in_statement" and sum(extent.optional for extent in walk.extents) > optional
            if waits or walk.count_doubts() - doubts > MAX_EXITS or not may_unroll(walk, count, node):
                raise NotKnownError
    except NotKnownError:
        walk.extents.pop()
        rewind()
        raise
    walk.pop()
    return None if leave == "break" or loop.doubts else leave


def _repeat(walk: Walk, node: Node, loop: Loop, turn: Callable[[], object], *, optional: bool) -> None:
    def once() -> None:
        walk.push(Extent("turn", node))
        turn()
        walk.pop()

    walk.repeatedly(lambda: Extent("loop", node, optional, repeats=True, loop=loop), _REASON, once, if_used=True)
