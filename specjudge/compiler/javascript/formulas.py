"""Expressions on values: worked out now where those are known, else written down as a formula, else unknown."""

import re
from collections.abc import Sequence

from specjudge.compiler.javascript import pure
from specjudge.compiler.javascript.folding import MAX_TEXT, fold
from specjudge.compiler.javascript.inference import (
    current,
    derive,
    either,
    is_primitive,
    is_same,
    is_string,
    longest_of,
)
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    ABSENT,
    BASE_URL,
    Array,
    Capture,
    Computed,
    Function,
    Generated,
    NotKnownError,
    Obj,
    Promise,
    Regex,
    Shape,
    Spread,
    Store,
    Template,
    Unknown,
    Value,
    may_be_changed,
    reachable,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas import EngineLimitError, ThrownError, Values
from specjudge.formulas.literals import literal
from specjudge.specs.syntax import Node

MAX_DEPTH = 60  # of formulas within formulas, and of objects within objects
Code = list[str | Computed | Generated]


def work_out(walk: Walk, node: Node, code: str, operands: Sequence[Value], shape: Shape = "primitive") -> Value:
    """An expression that changes nothing. `code` has `$[0]` for the first operand."""
    try:
        if Unknown in map(type, operands):
            raise NotKnownError
        try:
            return fold(walk, code, operands)
        except NotKnownError:
            return simplified(formula(walk, node.text, code, operands, shape))
    except NotKnownError:
        return derive(node.text, *operands, shares=shape == "any")
    except ThrownError as error:
        return throws(walk, node, str(error))


def throws(walk: Walk, node: Node, error: str) -> Unknown:
    walk.gap("value", f"this throws {error}", node)
    return Unknown(node.text, explained=True)


def formula(
    walk: Walk, label: str, code: str, operands: Sequence[Value], shape: Shape, *, not_kept: Value = None
) -> Computed:
    """Raises NotKnownError. `not_kept` is a list that the result may hold items of, but never the list itself."""
    writer = _Writer(walk)
    parts: Code = []
    for index, piece in enumerate(re.split(r"\$\[(\d+)\]", code)):
        parts += writer.write(operands[int(piece)]) if index % 2 else [piece]
    made = _computed(label, shape, parts)
    if made.is_object:
        if any(value is not_kept for value in writer.used):
            writer.used.remove(not_kept)
            now = current(not_kept)
            inner = [now] if isinstance(now, Computed) and now.shape == "any" else []
            writer.used += (now.items or ()) if isinstance(now, Array) else inner
        made.shares = {store: store.version for store in reachable(writer.used) if isinstance(store, Store)}
    return made


def _computed(label: str, shape: Shape, parts: Code) -> Computed:
    made = Computed(label, shape, tuple(parts))
    if made.depth > MAX_DEPTH or sum(len(part) for part in parts if isinstance(part, str)) > MAX_TEXT:
        raise NotKnownError
    return made


def simplified(made: Computed, *, as_list: bool = False) -> Value:
    """A formula on constants only, such as `new Set([1]).size`, as its value. Raises ThrownError or NotKnownError."""
    if not made.is_constant:
        return made
    names = Names()
    try:
        name = names.of(made)
        values = Values(names.variables)
        if not values.evaluate(f"Object(⟦{name}⟧) === ⟦{name}⟧"):
            return values[name]
        is_flat = as_list and values.evaluate(f"⟦{name}⟧.every(item => Object(item) !== item)")
        return Array(values[name]) if is_flat else made
    except EngineLimitError:
        raise NotKnownError from None


def items_of(walk: Walk, value: Value, node: Node) -> Sequence[Value] | None:
    """What a loop or a spread goes over, if that is known."""
    if isinstance(value, Array) and value.items is not None:
        return value.items
    try:
        if isinstance(value, str):
            value = fold(walk, "[...$[0]]", [value])
        elif isinstance(now := current(value), Computed) and now.is_constant:
            value = simplified(formula(walk, node.text, "[...$[0]]", [now], "any"), as_list=True)
    except (NotKnownError, ThrownError):
        return None
    return value.items if isinstance(value, Array) else None


def is_flat(value: Value) -> bool:
    """Whether it is a list that holds no objects."""
    now = current(value)
    if isinstance(now, Array):
        return not any(may_be_changed(item) or isinstance(item, Unknown | Regex) for item in now.items or ())
    return isinstance(now, Computed) and now.shape == "list of primitives"


def joint_shape(*values: Value) -> Shape:
    if all(map(is_string, values)):
        return "string"
    return "any" if any(may_be_changed(value) or isinstance(value, Regex) for value in values) else "primitive"


def select(walk: Walk, label: str, condition: Value, if_true: Value, if_false: Value) -> Value:
    """`condition ? if_true : if_false`"""
    if is_same(if_true, if_false):
        return if_true
    if isinstance(if_true, Promise) and isinstance(if_false, Promise):
        return Promise(select(walk, label, condition, if_true.value, if_false.value))
    try:
        operands = [condition, if_true, if_false]
        made = formula(walk, label, "$[0] ? $[1] : $[2]", operands, joint_shape(if_true, if_false))
    except NotKnownError:
        return either(label, if_true, if_false, condition=condition)
    made.longest = longest_of(if_true, if_false)
    return made


def guard_for(walk: Walk, label: str, code: str, operands: Sequence[Value]) -> Computed | None:
    """A condition that the harness can decide. In code that repeats, the agent decides."""
    if walk.is_loading or any(extent.repeats for extent in walk.extents):
        return None
    if code == "!!$[0]" and isinstance(only := operands[0], Computed) and not only.is_object:
        return only
    try:
        return formula(walk, label, code, operands, "primitive")
    except NotKnownError:
        return None


def chained(owner: Value, node: Node, code: str, operands: list[Value]) -> tuple[str, Value]:
    """`code`, which works on `$[0]`, as a link of an optional chain; and where that chain may break off."""
    access = node["function"] if node.type == "call_expression" else node
    inner = access.get("object")
    while inner and inner.type == "non_null_expression":
        inner = inner.first
    if access.get("optional_chain"):
        start = owner
    elif isinstance(owner, Computed) and inner and inner.type.startswith(("member_", "subscript_", "call_")):
        start = owner.chain_start if "?." in inner.text else ABSENT
    else:
        start = ABSENT
    if start is ABSENT or not isinstance(owner, Computed):
        return code, ABSENT
    operands.append(start)
    return f"$[{len(operands) - 1}] == null ? undefined : {code}", start


def concatenate(walk: Walk, values: Sequence[Value], node: Node) -> Value:
    """The values as one string, in which those that aren't known stay apart."""
    parts: list[Value] = []
    for value in values:
        is_ready = isinstance(value, (str, Unknown, Generated)) or is_string(value)
        if not is_ready and not (isinstance(value, Capture) and not value.is_object):
            value = work_out(walk, node, "String($[0])", [value], "string")
        for part in value.parts if isinstance(value, Template) else [value]:
            if parts and isinstance(part, str) and isinstance(parts[-1], str):
                parts[-1] += part
            elif part != "":
                parts.append(part)
    if sum(len(part) if isinstance(part, str) else 100 for part in parts) > MAX_TEXT:
        return Unknown(node.text)
    if len(parts) == 1 and (isinstance(parts[0], str) or parts[0] is BASE_URL):
        return parts[0]
    return Template(tuple(parts)) if parts else ""


class _Writer:
    """Writes values as JavaScript. Raises NotKnownError."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._inside: list[Value] = []
        self.used: list[Value] = []

    def write(self, value: Value) -> Code:
        if is_primitive(value):
            return [literal(value)]
        if value in self._inside or len(self._inside) > MAX_DEPTH:
            raise NotKnownError
        self._inside.append(value)
        if not (isinstance(value, Spread) and is_flat(value.of)):
            self.used.append(value)
        used = len(self.used)
        code = self._write(current(value))
        if not isinstance(value, Function):
            del self.used[used:]  # they are reached through the value itself
        self._inside.pop()
        return code

    def _write(self, value: Value) -> Code:
        match value:
            case Computed():
                return [value]
            case Generated() if value.kind != "timestamp":  # it is no reading of the clock at that statement
                return ["Number(", value, ")"] if value.is_number else [value]
            case Template():
                parts = [[part] if isinstance(part, Generated) else self.write(part) for part in value.parts]
                return ['(""', *(piece for part in parts for piece in (" + ", *part)), ")"]
            case Regex() if "y" not in value.flags:
                return ["new RegExp(", *self.write(value.source), f", {literal(value.flags)})"]
            case Spread():
                return ["...", *self.write(value.of)]
            case Array() | Obj():
                return [self._snapshot(value)]
            case Function():
                return self._function(value)
            case Unknown() if pure.is_global_function(value.path):
                return [value.path]
        raise NotKnownError

    def _snapshot(self, value: Array | Obj) -> Computed:
        """One variable for each object, so that it is the same object in every formula."""
        if (made := self._walk.snapshots.get(value)) and current(made) is made:
            return made
        if isinstance(value, Array):
            entries, ends = [self.write(item) for item in value.items or ()], "[]"
        elif value.is_plain and "__proto__" not in value.fields:
            entries, ends = [[f"{literal(key)}: ", *self.write(item)] for key, item in value.fields.items()], "{}"
        else:
            raise NotKnownError
        parts = [piece for entry in entries for piece in (", ", *entry)][1:]
        shape: Shape = "list of primitives" if is_flat(value) else "any"
        made = _computed("a list" if ends == "[]" else "an object", shape, [ends[0], *parts, ends[1]])
        made.shares = {store: store.version for store in reachable([value]) if isinstance(store, Store)}
        self._walk.snapshots[value] = made
        return made

    def _function(self, function: Function) -> Code:
        if (free := pure.free_variables(function.node)) is None:
            raise NotKnownError
        bound: dict[str, Code] = {}
        for name in free:
            value = self._walk.evaluate(name, function.scope)
            if isinstance(value, Regex) and "g" in value.flags and re.search(r"\.(test|exec)\b", function.node.text):
                raise NotKnownError  # it remembers where it last matched
            if not (isinstance(value, Unknown) and value.path == name.text and _is_pure_use(name)):
                bound[name.text] = self.write(value)
        self._walk.reach(function.node)
        source = pure.without_types(function.node)
        if not bound:
            return [source]
        values = [piece for code in bound.values() for piece in (", ", *code)][1:]
        return [f"(({', '.join(bound)}) => {source})(", *values, ")"]


def _is_pure_use(name: Node) -> bool:
    """Of a global."""
    use = name.holder if name.holder.type == "member_expression" else name
    return pure.is_global_function(use.text) or (use.holder.type == "new_expression" and use.holder.first is use)
