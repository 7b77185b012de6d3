"""Expressions, by the kind of their syntax."""

import posixpath
import re
from collections.abc import Callable

from specjudge.compiler.javascript import bindings, calls, classes, formulas, members, operators
from specjudge.compiler.javascript.inference import (
    derive,
    is_nullish,
    is_primitive,
)
from specjudge.compiler.javascript.values import (
    OPEN,
    PROJECT,
    Accessor,
    Function,
    Obj,
    Regex,
    Scope,
    Store,
    Unknown,
    Value,
    holds_code,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    FUNCTIONS,
    WRAPPERS,
    Node,
    string_value,
    template_parts,
    unescape,
)


def unfamiliar(walk: Walk, node: Node, scope: Scope) -> Value:
    """Its parts are still walked, so that no call in them is lost."""
    walk.gap("value", "the rules don't know this kind of expression", node)
    parts = []
    for child in node.children:
        if child.type.endswith(("_statement", "_declaration", "statement_block")):
            walk.execute(child, scope)
        else:
            parts.append(walk.evaluate(child, scope))
    walk.escape(*parts)
    return derive(node.text, *parts)


def _number(walk: Walk, node: Node, scope: Scope) -> Value:
    if re.fullmatch("0|[1-9][0-9_]{0,14}", node.text):
        return int(node.text.replace("_", ""))
    return formulas.work_out(walk, node, node.text, [])


def _template(walk: Walk, node: Node, scope: Scope) -> Value:
    parts = []
    for part in template_parts(node):
        value = unescape(part) if isinstance(part, str) else walk.evaluate(part, scope)
        # An object is made a string before a later part can change it.
        parts.append(formulas.concatenate(walk, [value], node) if isinstance(value, Store) else value)
    return formulas.concatenate(walk, parts, node)


def _regex(walk: Walk, node: Node, scope: Scope) -> Value:
    return Regex(node["pattern"].text, flags.text if (flags := node.get("flags")) else "")


def _array(walk: Walk, node: Node, scope: Scope) -> Value:
    items = calls.spread_out(walk, node, scope)
    starts = [node.start, *(child.end for child in node.children)]
    ends = [*(child.start for child in node.children), node.end]
    if re.search(r"[\[,/]\s*,", node.text) and any(
        bindings.commas_between(node, start, end) > bool(index)
        for index, (start, end) in enumerate(zip(starts, ends, strict=True))
    ):
        return derive(node.text, *items)  # it has holes
    return bindings.listed(walk, [items], node)


def _object(walk: Walk, node: Node, scope: Scope) -> Value:
    made = Obj()
    fields = made.fields
    for entry in node.children:
        key: Value = None
        if entry.type == "pair":
            key, value = members.property_name(walk, entry["key"], scope), walk.evaluate(entry["value"], scope)
            if isinstance(value, Function) and isinstance(key, str):
                value.name = value.name or key
        elif entry.type == "shorthand_property_identifier":
            key, value = entry.text, bindings.look_up(walk, entry, scope)
        elif entry.type == "method_definition":
            key = members.property_name(walk, entry["name"], scope)
            value = function = Function(entry, scope, entry["name"].text, made)
            if entry.has_token("get") or entry.has_token("set"):
                value = old if isinstance(old := fields.get(str(key)), Accessor) else Accessor()
                setattr(value, "getter" if entry.has_token("get") else "setter", function)
        else:
            value = walk.evaluate(entry.first, scope) if entry.type == "spread_element" else Unknown(entry.text)
            if isinstance(value, Obj) and not value.is_open:
                own = [name for name in value.fields if not (value.cls and name.startswith("#"))]
                fields.update({name: members.member(walk, value, name, entry) for name in own})
                continue
            if is_primitive(value) and not isinstance(value, str):
                continue
        if not isinstance(key, str) or key == "__proto__":  # any field so far may have been replaced
            fields.update({name: derive(name, old, value) for name, old in fields.items()})
            key, value = OPEN, derive(entry.text, value, fields.get(OPEN))
        fields[key] = value
    return made


def _member(walk: Walk, node: Node, scope: Scope) -> Value:
    owner = walk.evaluate(node["object"], scope)
    if is_nullish(owner) and "?." in node.text:
        return UNDEFINED
    return members.member(walk, owner, members.key_of(walk, node, scope), node)


def _assign(walk: Walk, node: Node, scope: Scope) -> Value:
    place = bindings.Place(walk, node["left"], scope)
    place.set(value := walk.evaluate(node["right"], scope))
    return value


def _this(walk: Walk, node: Node, scope: Scope) -> Value:
    this = owner.fields["this"] if (owner := scope.owner("this")) else UNDEFINED
    return Unknown("this", "page") if this is UNDEFINED else this


def _import_meta(walk: Walk, node: Node, scope: Scope) -> Value:
    folder = posixpath.join(PROJECT, posixpath.dirname(node.file.path))
    file = posixpath.join(folder, posixpath.basename(node.file.path))
    return Obj({"dirname": folder, "filename": file, "url": f"file://{file}", OPEN: True})


def _sequence(walk: Walk, node: Node, scope: Scope) -> Value:
    values = [walk.evaluate(child, scope) for child in node.children]
    return values[-1]


def _unwrap(walk: Walk, node: Node, scope: Scope) -> Value:
    if node.bare is node:
        return Unknown(node.text)
    value = walk.evaluate(node.bare, scope)
    # The parser takes some comparisons for type arguments that lack their `>`.
    return derive(node.text, value) if node.has_error and not holds_code(value) else value


EVALUATORS: dict[str, Callable[[Walk, Node, Scope], Value]] = {
    **dict.fromkeys(WRAPPERS, _unwrap),
    **dict.fromkeys(FUNCTIONS, lambda walk, node, scope: Function(node, scope)),
    "identifier": bindings.look_up,
    "shorthand_property_identifier": bindings.look_up,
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
    "await_expression": lambda walk, node, scope: walk.settle(walk.evaluate(node.first, scope), node),
    "call_expression": calls.evaluate_call,
    "new_expression": calls.evaluate_new,
    "binary_expression": operators.binary,
    "augmented_assignment_expression": operators.augmented,
    "update_expression": operators.update,
    "unary_expression": operators.unary,
    "ternary_expression": operators.ternary,
}
