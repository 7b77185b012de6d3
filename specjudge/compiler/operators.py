"""Operators, where their operands are known."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from specjudge.compiler import bindings
from specjudge.compiler.extents import Extent
from specjudge.compiler.inference import (
    concatenate,
    derive,
    either,
    is_nullish,
    is_number,
    is_primitive,
    is_text,
    is_vague,
    truth,
)
from specjudge.compiler.values import (
    BASE_URL,
    UNDEFINED,
    Capture,
    Derived,
    Function,
    Generated,
    Scope,
    Template,
    Unknown,
    Value,
)
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_NUMERIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_LOCALHOST = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")
_REASON = "which way this condition goes can't be worked out from the source"


def same(left: Value, right: Value) -> bool | None:
    """`===`"""
    if is_vague(left) or is_vague(right):
        made = (Template, Generated)
        never = (isinstance(left, made) and is_nullish(right)) or (isinstance(right, made) and is_nullish(left))
        return False if never else None
    if is_primitive(left) and is_primitive(right):
        return left == right and isinstance(left, bool) == isinstance(right, bool)
    return True if left is right else False if is_primitive(left) or is_primitive(right) else None


def binary(walk: Walk, node: Node, scope: Scope) -> Value:
    return _apply(walk, node, node["operator"].text, walk.evaluate(node["left"], scope), scope)


def augmented(walk: Walk, node: Node, scope: Scope) -> Value:
    value = _apply(walk, node, node["operator"].text[:-1], walk.evaluate(node["left"], scope), scope)
    bindings.bind(walk, node["left"], value, scope, None)
    return value


def update(walk: Walk, node: Node, scope: Scope) -> Value:
    old = walk.evaluate(node["argument"], scope)
    new = _combine(node.text, node["operator"].text[0], old, 1)
    bindings.bind(walk, node["argument"], new, scope, None)
    return new if node.text.startswith(("++", "--")) else old


def _apply(walk: Walk, node: Node, sign: str, left: Value, scope: Scope) -> Value:
    if sign not in ("&&", "||", "??"):
        return _combine(node.text, sign, left, walk.evaluate(node["right"], scope))
    if sign == "??":
        may_be_null = isinstance(left, Unknown | Capture) and left is not BASE_URL
        goes_on = None if may_be_null else is_nullish(left)
    else:
        goes_on = None if (known := truth(left)) is None else known == (sign == "&&")
    if goes_on is not None:
        return walk.evaluate(node["right"], scope) if goes_on else left
    with walk.uncertain(Extent("branch", node, optional=True, condition=left), _REASON, if_used=True):
        right = walk.evaluate(node["right"], scope)
    from_environment = isinstance(left, Unknown) and left.path.startswith("process.env.")
    if sign != "&&" and from_environment and isinstance(right, str) and _LOCALHOST.match(right):
        return right
    return derive(node.text, left, right)


def _combine(label: str, sign: str, left: Value, right: Value) -> Value:
    if sign in ("===", "!==", "==", "!="):
        equal = same(left, right)
        if len(sign) == 2 and equal is False and type(left) is not type(right):
            nullish = is_nullish(left), is_nullish(right)
            equal = all(nullish) if any(nullish) else None
        if equal is not None:
            return equal == (sign[0] == "=")
    elif is_number(left) and is_number(right) and sign in _NUMERIC and (right or sign not in "/%"):
        result = _NUMERIC[sign](left, right)
        if isinstance(result, bool):
            return result
        if result == 0 or 1e-4 < abs(result) < 2**53:  # outside these, the two languages print numbers differently
            return int(result) if result == int(result) else result
    elif sign in ("+", "-") and is_number(right) and (count := _as_count(left)):
        return Derived(label, count.capture, count.plus + (right if sign == "+" else -right))
    elif sign == "+" and is_number(left) and (count := _as_count(right)):
        return Derived(label, count.capture, count.plus + left)
    elif sign == "+" and (_is_string(left) or _is_string(right)):
        return concatenate([left, right], label)
    elif sign == "*" and isinstance(left, Unknown) and left.path == "random" and is_number(right) and right >= 100:
        return Unknown(label, path=f"random below {int(right)}")
    return derive(label, left, right)


def _as_count(value: Value) -> Derived | None:
    derived = Derived("", value) if isinstance(value, Capture) else value
    return derived if isinstance(derived, Derived) and derived.capture.reading == "count" else None


def _is_string(value: Value) -> bool:
    if isinstance(value, Generated):
        return value.kind in ("uuid", "letters")
    return value is BASE_URL or (is_text(value) and not isinstance(value, Unknown))


def opposite(label: str, value: Value) -> Value:
    if isinstance(value, Capture) and value.reading in ("visible", "enabled", "checked"):
        return Derived(label, value, inverted=True)
    if isinstance(value, Derived) and value.inverted:
        return value.capture
    return derive(label, value) if (known := truth(value)) is None else not known


def unary(walk: Walk, node: Node, scope: Scope) -> Value:
    sign, argument = node["operator"].text, node["argument"].bare
    if sign == "delete" and (owner := argument.get("object")):
        target = walk.evaluate(owner, scope)
        bindings.set_member(walk, target, None, UNDEFINED, node)
        return True
    value = walk.evaluate(argument, scope)
    if sign == "!":
        return opposite(node.text, value)
    if sign == "void":
        return UNDEFINED
    if sign in ("-", "+") and is_number(value):
        return -value if sign == "-" else value
    if sign == "typeof" and (isinstance(value, Template) or not is_vague(value)):
        names = {str: "string", Template: "string", bool: "boolean", int: "number", float: "number"}
        if isinstance(value, Function) or value is UNDEFINED:
            return "undefined" if value is UNDEFINED else "function"
        return names.get(type(value), "object")
    return derive(node.text, value)


def ternary(walk: Walk, node: Node, scope: Scope) -> Value:
    condition = walk.evaluate(node["condition"], scope)
    if (known := truth(condition)) is not None:
        return walk.evaluate(node["consequence" if known else "alternative"], scope)
    choices = []
    for arm in (node["consequence"], node["alternative"]):
        with walk.uncertain(Extent("branch", node, optional=True, condition=condition), _REASON, if_used=True):
            choices.append(walk.evaluate(arm, scope))
    return either(node.text, *choices, condition=condition)
