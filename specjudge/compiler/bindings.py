"""Variables and fields: declaring, reading and assigning them."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from specjudge.compiler import classes
from specjudge.compiler.inference import derive, is_primitive, origin_of
from specjudge.compiler.values import (
    ITEMS,
    OPEN,
    UNDEFINED,
    Array,
    Assertion,
    Capture,
    Class,
    ExpectApi,
    Function,
    Generated,
    Handle,
    Imported,
    Obj,
    Page,
    Scope,
    Store,
    TestApi,
    Unknown,
    Value,
    holds_code,
)
from specjudge.domain.vocabulary import as_text
from specjudge.specs.syntax import FUNCTIONS, Node, SourceFile, string_value

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

MUTATORS = frozenset({"push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"})
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_PATTERNS = ("object_pattern", "array_pattern", "pair_pattern", "rest_pattern")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")


def look_up(walk: Walk, node: Node, scope: Scope) -> Value:
    name = node.text
    owner = scope.owner(name)
    if owner is None:
        return walk.modules.global_value(node)
    value = owner.fields[name]
    if owner.origins is None:
        return value
    origins = owner.origins.get(name, ())
    if isinstance(value, Imported):
        value, source = walk.modules.imported(walk, value)
        owner.fields[name] = value
        origins = owner.origins[name] = source
    if isinstance(value, Unknown) and name in ("test", "expect"):
        return TestApi(unread=node) if name == "test" else ExpectApi()
    if isinstance(value, (TestApi, ExpectApi)):
        return value  # their fixtures and matchers count only where they are used
    walk.reach(*origins)
    if isinstance(value, Function) and not origins:
        return value
    if not isinstance(value, (Function, Class)):
        walk.reach(*walk.modules.of(node).edits)
    is_stale = not walk.collector and (owner, name) not in walk.assigned
    return _as_another_test_left_it(walk, node, owner) if is_stale else value


def _as_another_test_left_it(walk: Walk, node: Node, owner: Scope) -> Value:
    name, value = node.text, owner.fields[node.text]
    if owner.is_variable(name) and walk.modules.changes(node.file, name, fields_only=False):
        stale = derive(name, value)
        stale.has_code |= value is UNDEFINED
        walk.write(owner, name, stale)
        return stale
    if isinstance(value, Obj | Array) and walk.modules.changes(node.file, name, fields_only=True):
        blur(walk, value)
        walk.assigned.add((owner, name))
    elif isinstance(value, Obj) and value.cls:
        for key in classes.assigned_by_methods(value.cls):
            walk.write(value, key, derive(key, value.fields.get(key)))
        walk.assigned.add((owner, name))
    return value


def changes(file: SourceFile, name: str, *, fields_only: bool) -> bool:
    """Whether some function in the file assigns into this variable; or, without `fields_only`, to it."""
    after = r"[\w.!\[\]'\"]*\s*([-+*/|&?]*=(?![=>])|\+\+|--)|[\w.]*\.(" + "|".join(MUTATORS) + r")\("
    pattern = rf"(?<![\w.$]){re.escape(name)}\b" + (f"(?={after})" if fields_only else "")
    for node in file.matches(re.compile(pattern.encode())):
        target, is_field = node, False
        while target.parent and (target.parent.type in _PATTERNS or target.parent.get("object") is target):
            target = target.parent
            is_field |= target.type not in _PATTERNS
        holder = target.holder
        if holder.type == "call_expression" and (method := target.get("property")):
            is_change = fields_only and method.text in MUTATORS
        else:
            assigns = holder.type in _ASSIGNMENTS and holder["left"].contains(target)
            is_change = (assigns or holder.type == "update_expression") and fields_only == is_field
        if is_change and node.type in _NAMES and any(outer.type in FUNCTIONS for outer in node.ancestors()):
            return True
    return False


def bind(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    """Declare the pattern's names; or, without a declaration, assign to them."""
    kind = pattern.type
    if kind in _NAMES or kind == "type_identifier":
        _name(walk, value, pattern.text)
        if declaration is None:
            walk.write(scope.owner(pattern.text) or scope, pattern.text, value)
            return
        scope.fields[pattern.text] = value
        if scope.origins is not None:
            has_code = isinstance(value, Function) and declaration.contains(value.node)
            scope.origins[pattern.text] = (*([] if has_code else [declaration]), *walk.reached)
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        bind(walk, pattern["left"], or_default(walk, value, pattern["right"], scope), scope, declaration)
    elif kind == "object_pattern":
        _bind_fields(walk, pattern, value, scope, declaration)
    elif kind == "array_pattern":
        _bind_items(walk, pattern, value, scope, declaration)
    elif kind in ("member_expression", "subscript_expression"):
        owner = walk.evaluate(pattern["object"], scope)
        set_member(walk, owner, key_of(walk, pattern, scope), value, pattern)
    elif pattern.bare is not pattern:
        bind(walk, pattern.bare, value, scope, declaration)


def declare_var(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node) -> None:
    """A `var` belongs to its function, whichever block declares it."""
    home = scope
    while not home.is_function and home.parent:
        home = home.parent
    if pattern.type != "identifier" or home is scope:
        bind(walk, pattern, value, home, declaration)
    else:
        home.fields.setdefault(pattern.text, UNDEFINED)
        walk.write(home, pattern.text, value)


def or_default(walk: Walk, value: Value, default: Node, scope: Scope) -> Value:
    return walk.evaluate(default, scope) if value is UNDEFINED else value


def _name(walk: Walk, value: Value, name: str) -> None:
    """A placeholder is named after the first variable that holds its value."""
    if isinstance(value, Function):
        value.name = value.name or name
    elif isinstance(value, Generated | Unknown) and not value.named:
        is_shared = isinstance(value, Unknown) and (value.born < walk.born or value.path)
        value.label, value.named = value.label if is_shared else name, True


def _bind_fields(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    taken = []
    for entry in pattern.children:
        if entry.type == "rest_pattern":
            rest = {k: v for k, v in value.fields.items() if k not in taken} if isinstance(value, Obj) else None
            bind(walk, entry.first, derive(entry.text, value) if rest is None else Obj(rest), scope, declaration)
            continue
        is_pair = entry.type == "pair_pattern"
        key = property_name(walk, entry["key"], scope) if is_pair else (entry.get("left") or entry).text
        taken.append(key)
        bind(walk, entry["value"] if is_pair else entry, member(walk, value, key, entry), scope, declaration)


def _bind_items(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    index, position = 0, pattern.start
    for entry in pattern.children:
        index += pattern.file.data.count(b",", position, entry.start)  # holes, as in `[, second]`
        position = entry.end
        if entry.type == "rest_pattern":
            items = value.items if isinstance(value, Array) else None
            bind(walk, entry.first, Array(items and items[index:]), scope, declaration)
        else:
            bind(walk, entry, member(walk, value, str(index), entry), scope, declaration)


def property_name(walk: Walk, node: Node, scope: Scope) -> str | None:
    if node.type == "computed_property_name":
        return _as_key(walk.evaluate(node.first, scope))
    return string_value(node) if node.type == "string" else node.text


def key_of(walk: Walk, access: Node, scope: Scope) -> str | None:
    if access.type == "member_expression":
        return access["property"].text
    return _as_key(walk.evaluate(access["index"], scope))


def _as_key(value: Value) -> str | None:
    return as_text(value) if is_primitive(value) else None


def member(walk: Walk, owner: Value, key: str | None, node: Node) -> Value:
    """`key` is None where it can't be worked out."""
    if key is None:
        return derive(node.text, owner)
    if isinstance(owner, Unknown):
        return owner.member(key)
    if isinstance(owner, (Obj, Class)):
        return _field(walk, owner, key, node)
    match owner:
        case Array(items=tuple() as items) if key == "length" or key.isdecimal():
            return len(items) if key == "length" else items[int(key)] if int(key) < len(items) else UNDEFINED
        case Capture(reading="texts") if key == "length":
            length = derive(node.text, owner)
            length.counts = owner.counts
            return length
        case str() if key == "length":
            return len(owner.encode("utf-16-le", "surrogatepass")) // 2
        case TestApi():
            return ExpectApi() if key == "expect" else replace(owner, path=(*owner.path, key))
        case ExpectApi() if key in ("soft", "poll"):
            return replace(owner, soft=owner.soft or key == "soft", poll=owner.poll or key == "poll")
        case ExpectApi() if key == "not":
            return owner  # of an asymmetric matcher, which is never typed
        case Assertion():
            negated = owner.negated != (key == "not")
            return replace(owner, negated=negated, plain=owner.plain and key in ("not", "resolves"))
        case Handle(kind="info"):
            return 0 if key == "retry" else Unknown(node.text, path=f"info.{key}")
        case Page() | Handle() if key == "request":
            return Handle("request")
        case Page() | Handle() if key in ("keyboard", "mouse", "touchscreen", "clock"):
            page = owner if isinstance(owner, Page) else owner.page
            return Handle("keyboard" if key == "keyboard" else "clock" if key == "clock" else "mouse", page)
    return derive(node.text, owner)


def _field(walk: Walk, owner: Obj | Class, key: str, node: Node) -> Value:
    if key in owner.fields:
        if isinstance(owner, Class) and (declaration := owner.members.get(f"field {key}")):
            walk.reach(declaration)
        value = owner.fields[key]
        if isinstance(value, Function) and value.node.type == "method_definition" and value.node.has_token("get"):
            return walk.invoke(value, [], node)
        return value
    if isinstance(owner, Class) and isinstance(owner.parent, Class) and f"static {key}" not in owner.members:
        if isinstance(found := classes.inherited(walk, owner, key, node), Unknown):
            return _field(walk, owner.parent, key, node)
        return found
    if isinstance(module := owner.fields.get(OPEN), Imported):
        value, sources = walk.modules.imported(walk, replace(module, name=key))
        if not isinstance(value, TestApi):
            walk.reach(*sources)
        return value
    found = classes.inherited(walk, owner, key, node)
    if found is UNDEFINED and (OPEN in owner.fields or key in ("constructor", "toString", "hasOwnProperty")):
        found = derive(node.text, owner.fields.get(OPEN))
        found.origin = origin_of(owner)
        walk.write(owner, key, found)
    return found


def set_member(walk: Walk, owner: Value, key: str | None, value: Value, node: Node) -> None:
    if isinstance(owner, Array):
        owner.has_code |= holds_code(value)
        walk.write(owner, ITEMS, None)
    elif setter := _setter(owner, key):
        walk.invoke(setter, [value], node)
    elif isinstance(owner, Store) and key is not None:
        walk.write(owner, key, value)
    elif isinstance(owner, Store):
        blur(walk, owner)


def _setter(owner: Value, key: str | None) -> Function | None:
    if not isinstance(owner, Obj):
        return None
    own = owner.fields.get(f"set {key}")
    return own if isinstance(own, Function) else classes.method(owner.cls, f"set {key}", owner)


def blur(walk: Walk, owner: Store) -> None:
    """Any field of it may have been assigned to."""
    for key, old in list(owner.fields.items()):
        if not isinstance(old, Function):
            walk.write(owner, key, None if key == ITEMS else derive(key, old))
    if isinstance(owner, Obj):
        walk.write(owner, OPEN, True)
