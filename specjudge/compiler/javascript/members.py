"""The fields of objects, classes and arrays: reading them, and assigning to them."""

import re
from dataclasses import replace

from specjudge.compiler.javascript import classes, formulas, pure
from specjudge.compiler.javascript.inference import (
    blurred,
    current,
    derive,
    is_nullish,
    is_primitive,
    is_string,
    is_vague,
    origin_of,
)
from specjudge.compiler.javascript.values import (
    ABSENT,
    CONTENT,
    ESCAPED,
    MAX_ITEMS,
    OPEN,
    Accessor,
    Array,
    Class,
    Computed,
    Function,
    HostValue,
    Imported,
    Obj,
    Scope,
    Store,
    Unknown,
    Value,
    holds_code,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED, literal
from specjudge.specs.syntax import (
    Node,
    string_value,
)

_OF_EVERY_OBJECT = ("toString", "toLocaleString", "valueOf", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable")


def property_name(walk: Walk, node: Node, scope: Scope) -> Value:
    if node.type in ("computed_property_name", "number"):
        return _as_key(walk, walk.evaluate(node.first if node.children else node, scope), node)
    return string_value(node) if node.type == "string" else node.text


def key_of(walk: Walk, access: Node, scope: Scope) -> Value:
    """A string, unless it is not known while planning."""
    if access.type == "member_expression":
        return access["property"].text
    return _as_key(walk, walk.evaluate(access["index"], scope), access)


def _as_key(walk: Walk, value: Value, node: Node) -> Value:
    if type(value) is int and 0 <= value < MAX_ITEMS:
        return str(value)
    return value if is_vague(value) or isinstance(value, str) else formulas.concatenate(walk, [value], node)


def _index(key: Value) -> int | None:
    return int(key) if isinstance(key, str) and re.fullmatch("0|[1-9][0-9]{0,8}", key) else None


def member(walk: Walk, owner: Value, key: Value, node: Node) -> Value:
    if isinstance(key, str):
        if isinstance(owner, Unknown) and owner.path == "process.env" and key in walk.modules.environment:
            return walk.modules.environment[key]
        if isinstance(owner, Unknown) and key == "length" and owner.size:
            return owner.size
        if isinstance(owner, Unknown) and key != "__proto__":
            return owner.member(key)
        if pure.is_prototype_key(key) and not (isinstance(owner, Obj) and key in owner.fields):
            return Unknown(node.text, path="prototype")
        if isinstance(owner, (Obj, Class)):
            return _field(walk, owner, key, node)
        if isinstance(owner, HostValue):
            return derive(node.text, owner) if (found := walk.host_member(owner, key, node)) is None else found
        if isinstance(owner, Array) and (items := owner.items) is not None:
            if (index := _index(key)) is not None:
                return items[index] if index < len(items) else UNDEFINED
            if key == "length":
                return len(items)
        if (pure.shape_of(key) and key != "search") or pure.MUTATORS.fullmatch(key):
            return derive(node.text, owner)  # a method, taken off its object
    if is_nullish(owner):
        return formulas.throws(walk, node, f"a TypeError, as it reads from {literal(owner)}")
    operands = [owner, key]
    is_name = isinstance(key, str) and key.isascii() and key.isidentifier() and is_vague(owner)
    code, chain_start = formulas.chained(owner, node, f"$[0].{key}" if is_name else "$[0][$[1]]", operands)
    is_primitive_field = key == "length" or is_string(owner) or formulas.is_flat(owner)
    value = formulas.work_out(walk, node, code, operands, "primitive" if is_primitive_field else "any")
    if isinstance(value, Computed):
        value.chain_start = chain_start
    if isinstance(value, Computed | Unknown) and isinstance(now := current(owner), Computed) and key == "length":
        value.counts = now.counts
    return value


def _field(walk: Walk, owner: Obj | Class, key: str, node: Node) -> Value:
    if key in owner.fields:
        if isinstance(owner, Class) and (declaration := owner.members.get(f"field {key}")):
            walk.reach(declaration)
        if isinstance(value := owner.fields[key], Accessor):
            return walk.invoke(replace(value.getter, this=owner), [], node) if value.getter else UNDEFINED
        return value
    if isinstance(owner, Class) and isinstance(owner.parent, Class) and f"static {key}" not in owner.members:
        if isinstance(found := classes.inherited(walk, owner, key, node), Unknown):
            return _field(walk, owner.parent, key, node)
        return found
    if isinstance(module := owner.fields.get(OPEN), Imported):
        value, sources = walk.modules.imported(walk, replace(module, name=key))
        if not (isinstance(value, HostValue) and value.is_api):
            walk.reach(*sources)
            walk.shared_objects.update([value] if isinstance(value, Store) else [])
        return value
    found = classes.inherited(walk, owner, key, node)
    if found is UNDEFINED and (OPEN in owner.fields or key in _OF_EVERY_OBJECT):
        if not isinstance(rest := owner.fields.get(OPEN), Unknown) or rest is ESCAPED:
            rest = derive(node.text, rest)
        found = rest.member(key)
        found.origin = found.origin if rest.path else origin_of(owner)
    return found


def set_member(walk: Walk, owner: Value, key: Value, value: Value, node: Node) -> None:
    """`value` is ABSENT for a `delete`."""
    if isinstance(owner, Unknown) and _is_built_in(owner.path, key):
        walk.prototype_edit = walk.prototype_edit or node
    elif is_primitive(owner) or (isinstance(owner, Store) and owner.is_frozen):
        formulas.throws(walk, node, "a TypeError, as it assigns to what can't be changed")
    elif isinstance(owner, HostValue):
        walk.gap("act" if owner.is_of_page else "value", "this changes one of Playwright's objects", node)
    elif isinstance(owner, Obj | Class) and isinstance(key, str) and key != "__proto__":
        own = owner.fields.get(key)
        cls, prefix = (owner, "static ") if isinstance(owner, Class) else (owner.cls, "")
        setter = own.setter if isinstance(own, Accessor) else classes.method(cls, f"{prefix}set {key}", owner)
        if setter and value is not ABSENT:
            walk.invoke(replace(setter, this=owner), [value], node)
        else:
            walk.write(owner, key, value)
        return
    elif isinstance(owner, Array) and owner.items is not None and value is not ABSENT:
        items, index = owner.items, _index(key)
        if index is not None and index <= len(items) < MAX_ITEMS:
            walk.write(owner, CONTENT, (*items[:index], value, *items[index + 1 :]))
            return
    if isinstance(owner, Unknown):
        owner.members = owner.members if owner.path else {}
        owner.has_code |= owner.born > walk.born and holds_code(value)
    walk.escape(owner, value)


def _is_built_in(path: str, key: Value) -> bool:
    parts = [part for part in (*path.split("."), key) if part not in ("globalThis", "global")]
    return "prototype" in parts[:-1] or bool(path and parts and pure.GLOBALS.fullmatch(str(parts[0])))


def forget(walk: Walk, owner: Store) -> None:
    """Any field of it may have been assigned to, by code that is no longer running."""
    for key, old in list(owner.fields.items()):
        if not isinstance(old, Function) and key != OPEN:
            walk.write(owner, key, blurred(key, old))
    if isinstance(owner, Obj):
        walk.write(owner, OPEN, True)
