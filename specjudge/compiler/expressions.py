"""Expressions, by the kind of their syntax."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from typing import TYPE_CHECKING

from specjudge.compiler import bindings, calls, classes, events, operators
from specjudge.compiler.inference import concatenate, derive, has_spread, is_nullish, is_primitive
from specjudge.compiler.values import ITEMS, OPEN, UNDEFINED, Array, Function, Obj, Regex, Scope, Unknown, Value
from specjudge.specs.syntax import FUNCTIONS, WRAPPERS, Node, number_value, string_value, template_parts, unescape

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk


def unfamiliar(walk: Walk, node: Node, scope: Scope) -> Value:
    """Its parts are still walked, so that no call in them is lost."""
    parts = []
    for child in node.children:
        if child.type.endswith(("_statement", "_declaration", "statement_block")):
            walk.execute(child, scope)
        else:
            parts.append(walk.evaluate(child, scope))
    return derive(node.text, *parts)


def _number(walk: Walk, node: Node, scope: Scope) -> Value:
    return Unknown(node.text) if (number := number_value(node)) is None else number


def _template(walk: Walk, node: Node, scope: Scope) -> Value:
    parts = [unescape(part) if isinstance(part, str) else walk.evaluate(part, scope) for part in template_parts(node)]
    return concatenate(parts, node.text)


def _regex(walk: Walk, node: Node, scope: Scope) -> Value:
    return Regex(node["pattern"].text, flags.text if (flags := node.get("flags")) else "")


def _array(walk: Walk, node: Node, scope: Scope) -> Value:
    items = calls.spread_out(walk, node, scope)
    array = Array(items)
    if has_spread(items):
        array.fields[ITEMS] = None
    return array


def _object(walk: Walk, node: Node, scope: Scope) -> Value:
    made = Obj()
    fields = made.fields
    for entry in node.children:
        key: str | None = None
        if entry.type == "pair":
            key, value = bindings.property_name(walk, entry["key"], scope), walk.evaluate(entry["value"], scope)
            if isinstance(value, Function):
                value.name = value.name or key or ""
        elif entry.type == "shorthand_property_identifier":
            key, value = entry.text, bindings.look_up(walk, entry, scope)
        elif entry.type == "method_definition":
            key = bindings.property_name(walk, entry["name"], scope)
            value = Function(entry, scope, key or "", made)
            if entry.has_token("set"):
                fields[f"set {key}"] = value
                continue
        else:
            value = walk.evaluate(entry.first, scope) if entry.type == "spread_element" else Unknown(entry.text)
            if isinstance(value, Obj) and not value.is_open:
                fields.update({name: bindings.member(walk, value, name, entry) for name in list(value.fields)})
                continue
            if is_primitive(value):
                continue
        if key is None:  # any field so far may have been replaced
            fields.update({name: derive(name, old) for name, old in fields.items()})
            key, value = OPEN, derive(entry.text, value)
        fields[key] = value
    return made


def _member(walk: Walk, node: Node, scope: Scope) -> Value:
    owner = walk.evaluate(node["object"], scope)
    if is_nullish(owner) and "?." in node.text:
        return UNDEFINED
    return bindings.member(walk, owner, bindings.key_of(walk, node, scope), node)


def _assign(walk: Walk, node: Node, scope: Scope) -> Value:
    value = walk.evaluate(node["right"], scope)
    bindings.bind(walk, node["left"], value, scope, None)
    return value


def _this(walk: Walk, node: Node, scope: Scope) -> Value:
    this = owner.fields["this"] if (owner := scope.owner("this")) else UNDEFINED
    return Unknown("this", "page") if this is UNDEFINED else this


def _import_meta(walk: Walk, node: Node, scope: Scope) -> Value:
    folder = walk.modules.folder_of(node)
    file = posixpath.join(folder, posixpath.basename(node.file.path))
    return Obj({"dirname": folder, "filename": file, "url": f"file://{file}", OPEN: True})


def _sequence(walk: Walk, node: Node, scope: Scope) -> Value:
    values = [walk.evaluate(child, scope) for child in node.children]
    return values[-1]


def _unwrap(walk: Walk, node: Node, scope: Scope) -> Value:
    return Unknown(node.text) if node.bare is node else walk.evaluate(node.bare, scope)


EVALUATORS: dict[str, Callable[[Walk, Node, Scope], Value]] = {
    **dict.fromkeys(WRAPPERS, _unwrap),
    **dict.fromkeys(FUNCTIONS, lambda walk, node, scope: Function(node, scope)),
    "identifier": bindings.look_up,
    "string": lambda walk, node, scope: string_value(node),
    "true": lambda walk, node, scope: True,
    "false": lambda walk, node, scope: False,
    "null": lambda walk, node, scope: None,
    "undefined": lambda walk, node, scope: UNDEFINED,
    "meta_property": _import_meta,
    "number": _number,
    "template_string": _template,
    "regex": _regex,
    "array": _array,
    "object": _object,
    "this": _this,
    "class": classes.define,
    "member_expression": _member,
    "subscript_expression": _member,
    "assignment_expression": _assign,
    "sequence_expression": _sequence,
    "await_expression": lambda walk, node, scope: events.settle(walk, walk.evaluate(node.first, scope), node),
    "call_expression": calls.evaluate_call,
    "new_expression": calls.evaluate_new,
    "binary_expression": operators.binary,
    "augmented_assignment_expression": operators.augmented,
    "update_expression": operators.update,
    "unary_expression": operators.unary,
    "ternary_expression": operators.ternary,
}
