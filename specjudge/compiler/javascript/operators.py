"""Operators. Those that choose between operands are branches; V8 works out the rest."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from specjudge.compiler.javascript import bindings, formulas, generated
from specjudge.compiler.javascript.extents import Extent
from specjudge.compiler.javascript.inference import (
    derive,
    is_nullish,
    is_number,
    is_primitive,
    is_string,
    is_vague,
    truth,
)
from specjudge.compiler.javascript.values import ABSENT, Class, Computed, Function, Native, Scope, Unknown, Value
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

_LOCALHOST = re.compile(r"https?://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")
_REASON = "which way this condition goes can't be worked out from the source"
# Each operator, and the condition on its left operand under which the right one is worked out.
_LOGICAL = {"&&": "!!$[0]", "||": "!$[0]", "??": "$[0] == null"}


@contextmanager
def branch(walk: Walk, node: Node, condition: Value, test: str, reason: str = _REASON) -> Iterator[None]:
    """Code that runs if `test` holds of a condition that is not known while planning."""
    label = condition.label if isinstance(condition, Computed) else node.text
    guard = formulas.guard_for(walk, label if test == "!!$[0]" else f"not {label}", test, [condition])
    extent = Extent("branch", node, optional=guard is None, condition=condition)
    with walk.uncertain(extent, "" if guard else reason, guard=guard, if_used=True):
        yield


def binary(walk: Walk, node: Node, scope: Scope) -> Value:
    return _apply(walk, node, node["operator"].text, walk.evaluate(node["left"], scope), scope)


def augmented(walk: Walk, node: Node, scope: Scope) -> Value:
    place = bindings.Place(walk, node["left"], scope)
    sign, old, writes = node["operator"].text[:-1], place.get(), len(walk.journal)
    value = _apply(walk, node, sign, old, scope)
    if sign not in _LOGICAL or value is not old or len(walk.journal) > writes:  # `a ||= b` may assign nothing
        place.set(value)
    return value


def update(walk: Walk, node: Node, scope: Scope) -> Value:
    place = bindings.Place(walk, node["argument"], scope)
    old = place.get()
    old = old if is_number(old) else formulas.work_out(walk, node, "+$[0]", [old])
    place.set(new := formulas.work_out(walk, node, f"$[0] {node['operator'].text[0]} 1", [old]))
    return new if node.text.startswith(("++", "--")) else old


def _apply(walk: Walk, node: Node, sign: str, left: Value, scope: Scope) -> Value:
    if sign not in _LOGICAL:
        return combine(walk, node, sign, left, walk.evaluate(node["right"], scope))
    if sign == "??":
        goes_on = None if isinstance(left, Unknown | Computed) and not is_string(left) else is_nullish(left)
    else:
        known = walk.truth(left) if sign == "&&" else truth(left)
        goes_on = None if known is None else known == (sign == "&&")
    if goes_on is not None:
        return walk.evaluate(node["right"], scope) if goes_on else False if _is_assumed(left, sign) else left
    with branch(walk, node, left, _LOGICAL[sign]):
        right = walk.evaluate(node["right"], scope)
    from_environment = isinstance(left, Unknown) and left.path.startswith("process.env.")
    if sign != "&&" and from_environment and isinstance(right, str) and _LOCALHOST.match(right):
        return right
    if not isinstance(left, Computed):
        return derive(node.text, left, right)
    shape = formulas.joint_shape(left, right)
    return formulas.work_out(walk, node, f"$[0] {sign} $[1]", [left, right], shape)


def _is_assumed(left: Value, sign: str) -> bool:
    """Whether the walk only took it for falsy, as one over the config does."""
    return sign == "&&" and isinstance(left, Unknown)


def combine(walk: Walk, node: Node, sign: str, left: Value, right: Value) -> Value:
    if (
        sign in ("===", "!==", "==", "!=")
        and (same := _is_identical(left, right, is_strict=len(sign) == 3)) is not None
    ):
        return same == (sign[0] == "=")
    if sign == "+" and (is_string(left) or is_string(right)):
        return formulas.concatenate(walk, [left, right], node)
    if sign == "*" and is_number(right) and right >= 100 and generated.use_up(left, "random number"):
        return Unknown(node.text, path=f"random below {int(right)}")
    return formulas.work_out(walk, node, f"$[0] {sign} $[1]", [left, right])


def _is_identical(left: Value, right: Value, *, is_strict: bool) -> bool | None:
    """What follows from the operands' kinds alone."""
    for one, other in ((left, right), (right, left)):
        if is_nullish(one) and (is_string(other) or not (is_vague(other) or is_nullish(other))):
            return False
    if type(left) is type(right) is str and left.isascii():
        return left == right
    if is_strict and not is_vague(left) and not is_vague(right) and is_primitive(left) != is_primitive(right):
        return False
    return None


def unary(walk: Walk, node: Node, scope: Scope) -> Value:
    sign, argument = node["operator"].text, node["argument"].bare
    if sign == "delete" and argument.get("object"):
        bindings.Place(walk, argument, scope).set(ABSENT)
        return True
    value = walk.evaluate(argument, scope)
    if sign == "void":
        return UNDEFINED
    if sign == "!":
        return opposite(walk, node, value)
    if sign == "typeof" and (is_string(value) or isinstance(value, Function | Class | Native)):
        return "string" if is_string(value) else "function"
    if sign == "typeof" and not is_vague(value) and not is_primitive(value):
        return "object"
    return formulas.work_out(walk, node, f"{sign} $[0]", [value])


def opposite(walk: Walk, node: Node, value: Value) -> Value:
    if (known := truth(value)) is not None:
        return not known
    result = formulas.work_out(walk, node, "!$[0]", [value])
    if (isinstance(result, Unknown) and isinstance(value, Unknown)) or (
        isinstance(result, Computed) and isinstance(value, Computed)
    ):
        result.opposite = value
    return result


def ternary(walk: Walk, node: Node, scope: Scope) -> Value:
    condition = walk.evaluate(node["condition"], scope)
    if (known := walk.truth(condition)) is not None:
        return walk.evaluate(node["consequence" if known else "alternative"], scope)
    test = settled(walk, node, condition)
    with branch(walk, node, test, "!!$[0]"):
        if_true = walk.evaluate(node["consequence"], scope)
    with branch(walk, node, test, "!$[0]"):
        if_false = walk.evaluate(node["alternative"], scope)
    return walk.select(node.text, test, if_true, if_false)


def settled(walk: Walk, node: Node, condition: Value) -> Value:
    """A condition that nothing in its branches can change."""
    is_object = isinstance(condition, Computed) and condition.is_object
    return formulas.work_out(walk, node, "!!$[0]", [condition]) if is_object else condition
