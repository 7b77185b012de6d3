"""What follows from what is known of values: their type, their truth, and what is made of them."""

from collections.abc import Sequence
from typing import Any, TypeGuard

from specjudge.compiler.values import (
    BASE_URL,
    SPREAD,
    UNDEFINED,
    Capture,
    Derived,
    Generated,
    Handle,
    Loc,
    Obj,
    Origin,
    Page,
    Template,
    Unknown,
    Value,
    holds_code,
    within,
)
from specjudge.domain.vocabulary import as_text

MAX_TEXT = 100_000
_OF_THE_PAGE = (Page, Loc, Handle)
_PRIMITIVE = (str, int, float, type(None), type(UNDEFINED))
_VAGUE = (Unknown, Capture, Derived, Generated, Template)


def is_number(value: Value) -> TypeGuard[int | float]:
    return type(value) in (int, float)


def is_nullish(value: Value) -> bool:
    return value is None or value is UNDEFINED


def is_primitive(value: Value) -> bool:
    return isinstance(value, _PRIMITIVE)


def is_vague(value: Value) -> bool:
    return isinstance(value, _VAGUE)


def is_text(value: Value) -> bool:
    """Whether it can stand where Playwright takes a string."""
    if isinstance(value, Capture):
        return value.reading in ("text", "inner_text", "value", "attribute", "url", "title")
    return isinstance(value, str | Template | Unknown | Generated)


def has_spread(values: Sequence[Value]) -> bool:
    return any(isinstance(value, Unknown) and value.path == SPREAD for value in values)


def truth(value: Value) -> bool | None:
    if isinstance(value, Template):
        return True if any(isinstance(part, str | Generated) for part in value.parts) else None
    if isinstance(value, Unknown | Capture | Derived):
        return True if value is BASE_URL else None
    return False if is_nullish(value) else bool(value)


def concatenate(values: Sequence[Value], label: str) -> Value:
    parts: list[Value] = []
    for value in values:
        for part in value.parts if isinstance(value, Template) else [value]:
            if not is_primitive(part):
                parts.append(part if is_vague(part) else Unknown(label))
            elif parts and isinstance(parts[-1], str):
                parts[-1] += as_text(part)
            elif part != "":
                parts.append(as_text(part))
    if sum(len(part) if isinstance(part, str) else 100 for part in parts) > MAX_TEXT:
        return Unknown(label)
    if len(parts) == 1 and (isinstance(parts[0], str) or parts[0] is BASE_URL):
        return parts[0]
    return Template(tuple(parts)) if parts else ""


def origin_of(*values: Value) -> Origin:
    origin: Origin = "value"
    for value in within(values, 2):
        if isinstance(value, Unknown):
            if value.origin == "page":
                return "page"
            origin = "outside" if value.origin == "outside" else origin
        elif isinstance(value, _OF_THE_PAGE) and not (isinstance(value, Handle) and value.kind in ("request", "info")):
            return "page"
    return origin


def unknown_code(label: str) -> Unknown:
    value = Unknown(label)
    value.has_code = True
    return value


def derive(label: str, *inputs: Value) -> Unknown:
    """What is worked out from these values in a way that the rules don't follow."""
    unknowns = [value for value in inputs if isinstance(value, Unknown)]
    derived = Unknown(label, origin_of(*inputs), explained=bool(unknowns) and all(u.explained for u in unknowns))
    derived.has_code, derived.unknowable = holds_code(*inputs), is_unknowable(*inputs)
    return derived


def is_unknowable(*values: Value) -> bool:
    return any(isinstance(value, Unknown) and value.unknowable for value in within(values, 1))


def counted_by(value: Value) -> Loc | None:
    """The elements that a list has one entry for, or that a number counts."""
    return value.counts if isinstance(value, Unknown | Capture) else None


def either(label: str, *choices: Value, condition: Value = None) -> Value:
    first = choices[0]
    if all(choice is first or (type(choice) is type(first) is str and choice == first) for choice in choices):
        return first
    merged = derive(label, *choices)
    merged.unknowable |= is_unknowable(condition)
    if len(numbers := [choice for choice in choices if is_number(choice)]) == len(choices):
        merged.longest = max(numbers)
    return merged


def known_fields(value: Value) -> dict[str, Any] | None:
    """An options argument without its undefined fields, or None if it may have fields that aren't known."""
    if value is UNDEFINED:
        return {}
    if not isinstance(value, Obj) or value.is_open:
        return None
    return {name: option for name, option in value.fields.items() if option is not UNDEFINED}
