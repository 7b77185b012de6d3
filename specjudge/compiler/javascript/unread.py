"""Calls into code that can't be read, and the callbacks that they are given."""

import re
from collections.abc import Sequence

from specjudge.compiler.javascript.drafts import Draft
from specjudge.compiler.javascript.inference import (
    derive,
    is_number,
    origin_of,
)
from specjudge.compiler.javascript.values import (
    Array,
    Call,
    Computed,
    Function,
    HostValue,
    Obj,
    Origin,
    Regex,
    Secret,
    Template,
    Unknown,
    Value,
    clock,
    holds_code,
    may_be_changed,
    reachable,
    within,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.plan import Loop, Nature
from specjudge.domain.vocabulary import as_text
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    Node,
)

_ASSERTS = re.compile(r"(expect|assert|verify|should)(?![a-z])")
_CHANGES = re.compile(r"(?<![.\w$])([A-Za-z_$][\w$]*)\s*(?:[-+*/|&?%]*=(?![=>])|\+\+|--)|(?:\+\+|--)([A-Za-z_$][\w$]*)")


def mentions_tests(node: Node) -> bool:
    return re.search(r"(?<![.\w])(\w*[tT]est|it|describe)[.(]", node.text) is not None


def call(walk: Walk, callee: Value, it: Call) -> Unknown:
    may_be_own = callee is UNDEFINED or (isinstance(callee, Unknown) and callee.has_code)
    origin = "page" if may_be_own else origin_of(callee, *it.args)
    asserts = may_be_own or _ASSERTS.match(it.name) is not None
    if origin == "page":
        result = gap(walk, it, "act", f"{it.name or 'this'} can't be read, and may drive the page", "page")
    else:
        result = gap(walk, it, "value", f"{it.name or 'this'} can't be read", origin)
        result.unknowable = True
        if draft := gap_of(result):  # given what the site said, it may be there to throw
            read = (one for one in within([callee, *it.args]) if isinstance(one, Computed) and one.reads_page)
            draft.makes_data = origin == "value" and next(read, None) is None
        if it.node.holder.type == "await_expression":
            was_for_its_effect(result)
    if isinstance(callee, Unknown) and (draft := gap_of(result)):
        result.package = draft.package = callee.package
    result.has_code |= isinstance(callee, Array) and holds_code(callee)
    literals = literals_in(it.args) if asserts else ()
    given = it.args if result.callbacks else _held_elsewhere(it.node.get("arguments"), it.args)
    hand_over(walk, [callee, *given], it.node, runs_code=may_be_own)
    for value in it.args:
        if isinstance(value, HostValue):
            value.handed_over()
    if asserts:
        walk.unread_clause(it.node, literals)
    return result


def _held_elsewhere(written: Node | None, values: list[Value]) -> list[Value]:
    """The values, with each object that is written right there replaced by its fields: nothing else has it."""
    nodes = written.children if written else []
    if len(nodes) != len(values) or any(node.type == "spread_element" for node in nodes):
        return values
    found = []
    for node, value in zip(nodes, values, strict=True):
        inner = node["value"] if node.type == "pair" else node
        if inner.type == "object" and isinstance(value, Obj) and not value.version:
            found += _held_elsewhere(inner, list(value.fields.values()))
        elif type(value) is not str:
            found.append(value)
    return found


def hand_over(walk: Walk, values: list[Value], site: Node, *, runs_code: bool = False) -> None:
    """Code that is not followed gets these values. With `runs_code`, it may call the functions among them."""
    if any(isinstance(value, Unknown) and value.path.split(".")[-1] == "prototype" for value in values[1:]):
        walk.prototype_edit = walk.prototype_edit or site
    for value in within(values):
        if isinstance(value, Unknown):
            value.size = None
    waiting, seen = list(values), set[Node]()
    while runs_code and waiting:
        functions = [one for one in reachable(waiting) if isinstance(one, Function) and one.node not in seen]
        walk.escape(*waiting)
        seen.update(function.node for function in functions)
        waiting = [value for function in functions for value in _forget_closure(walk, function)]
    walk.escape(*waiting)


def _forget_closure(walk: Walk, function: Function) -> list[Value]:
    """Makes unknown the variables that it may assign to, and gives the values of all that it names."""
    assigned = {name for pair in _CHANGES.findall(function.node.text) for name in pair}
    values = []
    for name in dict.fromkeys(re.findall(r"(?<![\w$])(?<![^.]\.)[A-Za-z_$][\w$]*", function.node.text)):
        if owner := function.scope.owner(name):
            values.append(owner.fields[name])
            if name in assigned:
                walk.write(owner, name, derive(name, owner.fields[name]))
                walk.volatile.add((owner, name))
    return values


def gap(walk: Walk, it: Call, nature: Nature, reason: str, origin: Origin = "value") -> Unknown:
    """A gap for a call, followed by whatever its callbacks hold."""
    result = Unknown(it.node.text, origin, explained=not walk.is_loading)
    result.call = draft = walk.gap(nature, reason, it.node)
    draft.secrets = tuple(walk.names.of(value) for value in within(it.args) if isinstance(value, Secret))
    draft.variables, walk.names.used = (*draft.variables, *draft.secrets), []
    result.callbacks = callbacks_in(it.args)
    result.has_code = walk.is_loading and bool(result.callbacks)  # such as `debounce(helper)`
    for callback in result.callbacks:
        if not walk.is_loading or mentions_tests(callback.node):
            journal, born = len(walk.journal), next(clock)
            first = Unknown("argument", "page" if nature == "act" else origin, explained=True)
            walk.escape(descend(walk, callback, it.node, first, holding=it.args))
            if it.node.holder.type != "await_expression":  # it may be called later
                walk.make_volatile(journal, born)
    return result


def gap_of(result: Value) -> Draft | None:
    """That of the unread call which gave this value."""
    return result.call if isinstance(result, Unknown) and isinstance(result.call, Draft) else None


def callbacks_in(args: list[Value]) -> list[Function]:
    plain = [value for value in args if not (isinstance(value, Obj) and value.cls)]
    return list(dict.fromkeys(value for value in within(plain, 2) if isinstance(value, Function)))


def descend(
    walk: Walk, callback: Function, site: Node, first: Value, loop: Loop | None = None, *, holding: Sequence[Value] = ()
) -> Value:
    """Walk a callback that is called with values that aren't known, and that may be parts of `holding`."""
    args = [first, *(Unknown("argument", explained=True) for _ in range(3))]
    for arg in args:
        if isinstance(arg, Unknown):
            arg.shares += tuple(one for one in holding if may_be_changed(one) and not isinstance(one, Function))
    reason = "whether this callback runs can't be worked out from the source"
    return walk.maybe(site, reason, lambda: walk.invoke(callback, args, site), repeats=True, loop=loop)


def was_for_its_effect(result: Value) -> None:
    """Unread code that is awaited, or whose result is dropped, does something outside the page."""
    if isinstance(result, Unknown) and (draft := gap_of(result)) and draft.nature == "value":
        draft.nature = "setup"
        result.origin = "outside"


def hidden(walk: Walk, node: Node, reason: str) -> None:
    """Code in which both steps and assertions may be hidden."""
    walk.gap("act", reason, node)
    walk.unread_clause(node)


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
