"""What follows from what is known of values: their type, their truth, and what is made of them."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from specjudge.compiler.javascript.values import (
    BASE_URL,
    CONTENT,
    Array,
    Computed,
    Generated,
    HostValue,
    Obj,
    Origin,
    Promise,
    Secret,
    Spread,
    Template,
    Unknown,
    Value,
    holds_code,
    may_be_changed,
    within,
)
from specjudge.formulas.literals import UNDEFINED

_PRIMITIVE = (str, int, float, type(None), type(UNDEFINED))
_VAGUE = (Unknown, Computed, Generated, Template)


def is_number(value: Value) -> TypeGuard[int | float]:
    return (type(value) is int or type(value) is float) and abs(value) < 2**53


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def is_primitive(value: Value) -> bool:
    return isinstance(value, _PRIMITIVE)


def is_vague(value: Value) -> bool:
    """Whether its value is not known while planning."""
    return isinstance(value, _VAGUE) or (isinstance(value, Array) and value.items is None)


def is_string(value: Value) -> bool:
    if isinstance(value, Computed):
        return value.shape == "string"
    return (
        not value.is_number if isinstance(value, Generated) else isinstance(value, (str, Template)) or value is BASE_URL
    )


def is_text(value: Value) -> bool:
    """Whether it can stand where Playwright takes a string."""
    if isinstance(value, Computed):
        return value.shape != "list of primitives" and not (value.is_object and value.is_new)
    return isinstance(value, (str, Template, Unknown, Generated))


def has_spread(values: Sequence[Value]) -> bool:
    return Spread in map(type, values)


def current(value: Value) -> Value:
    """What an array or a computed object stands for, after all that has been done to it and to its parts."""
    if isinstance(value, (Array, Computed)) and not isinstance(now := value.fields.get(CONTENT, ()), tuple):
        return current(now)
    if isinstance(value, Computed) and any(store.version != version for store, version in value.shares.items()):
        return derive(value.label, value)
    return value


def truth(value: Value) -> bool | None:
    if isinstance(value, Template):
        return True if any(isinstance(part, (str, Generated)) for part in value.parts) else None
    if isinstance(value, (Unknown, Computed)):
        return True if value is BASE_URL or isinstance(value, Secret) else None
    return bool(value) and value == value  # NaN is not equal to itself


def promised(value: Value) -> Value:
    """What an async function gives for this result."""
    return value if isinstance(value, (Unknown, Promise)) else Promise(value)


def origin_of(*values: Value, depth: int = 2) -> Origin:
    origin: Origin = "value"
    for value in within(values, depth) if depth else values:
        if isinstance(value, Unknown):
            if value.origin == "page":
                return "page"
            origin = "outside" if value.origin == "outside" else origin
        elif isinstance(value, HostValue) and value.is_of_page:
            return "page"
    return origin


def unknown_code(label: str) -> Unknown:
    value = Unknown(label)
    value.has_code = True
    return value


def derive(label: str, *inputs: Value, shares: bool = True) -> Unknown:
    """What is made from these values in a way that the rules don't follow. It may share their objects."""
    derived = Unknown(label)
    if inputs := tuple([value for value in inputs if not isinstance(value, _PRIMITIVE)]):
        unknowns = [value for value in inputs if isinstance(value, Unknown)]
        derived.explained = bool(unknowns) and all(value.explained for value in unknowns)
        has_parts = len(unknowns) < len(inputs)
        parts = within(inputs, 2) if has_parts else inputs
        derived.origin, derived.has_code = origin_of(*parts, depth=0), holds_code(*parts, depth=0)
        derived.unknowable = is_unknowable(*inputs) if has_parts else any(one.unknowable for one in unknowns)
        derived.shares = tuple(filter(may_be_changed, inputs)) if shares else ()
    return derived


def blurred(key: str, *contents: Value) -> Unknown:
    """In place of what a field held."""
    values = [item for one in contents for item in (one if isinstance(one, tuple) else [one])]
    return derive("a list" if key == CONTENT else key, *values)


def is_unknowable(*values: Value) -> bool:
    return any(isinstance(value, Unknown) and value.unknowable for value in within(values, 1))


def is_same(left: Value, right: Value) -> bool:
    return left is right or (type(left) is type(right) and type(left) in (str, int) and left == right)


def longest_of(*choices: Value) -> float | None:
    """Of a choice between timeouts, in which 0 is no limit."""
    found = [one.longest if isinstance(one, (Unknown, Computed)) else one for one in choices]
    numbers = [one for one in found if is_number(one)]
    return max(numbers, key=lambda one: (one == 0, one)) if len(numbers) == len(found) else None


def either(label: str, *choices: Value, condition: Value = None) -> Value:
    if all(is_same(choice, choices[0]) for choice in choices):
        return choices[0]
    merged = derive(label, *(item for one in choices for item in (one if isinstance(one, tuple) else [one])))
    merged.unknowable |= is_unknowable(condition)
    merged.longest = longest_of(*choices)
    return merged


def known_fields(value: Value) -> dict[str, Any] | None:
    """An options argument without its undefined fields, or None if it may have fields that aren't known."""
    if value is UNDEFINED:
        return {}
    if not isinstance(value, Obj) or value.is_open:
        return None
    return {name: option for name, option in value.fields.items() if option is not UNDEFINED}
