"""Run-time values: generating them, putting them into locators, and comparing them."""

import operator
import re
import secrets
import string
import time
import uuid
from collections.abc import Mapping
from typing import Any, TypeVar

from specjudge.browser.errors import Unsupported
from specjudge.browser.locators import compiled
from specjudge.domain.plan import Variable
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Captured,
    Expectation,
    Pattern,
    as_text,
    literal_pattern,
    map_texts,
    placeholder,
)

T = TypeVar("T")
_ORDER = {
    "toBeGreaterThan": operator.gt,
    "toBeGreaterThanOrEqual": operator.ge,
    "toBeLessThan": operator.lt,
    "toBeLessThanOrEqual": operator.le,
}
_NUMBER = re.compile(r"[-−+]?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)? ?(?:[%$€£]|px)?")


def generate(variable: Variable) -> str:
    if variable.kind == "timestamp":
        return str(time.time_ns() // 1_000_000)[-(variable.length or 13) :]
    if variable.kind == "uuid":
        return str(uuid.uuid4())[: variable.length]
    alphabet = string.digits[1:] if variable.kind == "digits" else string.ascii_lowercase
    return "".join(secrets.choice(alphabet) for _ in range(variable.length or 10))


def as_number(value: Any) -> float | None:
    """Of a number, or of a text that is one, such as "$1,241.50". "Error 500" is none."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    found = _NUMBER.fullmatch(value.strip()) if isinstance(value, str) else None
    return float(re.sub(r"[^-\d.]", "", found[0].replace("−", "-"))) if found else None


def fill(thing: T, values: Mapping[str, Any]) -> T:
    def put(text: str, in_pattern: bool) -> str:
        def one(match: re.Match[str]) -> str:
            if match[1] not in values:
                return match[0]
            value = as_text(values[match[1]])
            return literal_pattern(value) if in_pattern else value

        return PLACEHOLDER.sub(one, text)

    return map_texts(thing, put)


def unfill(thing: T, generated: Mapping[str, str]) -> T:
    """Put placeholders back where this run's generated values stand, so that a replay gets new ones."""

    def take(text: str, _: bool) -> str:
        for name, value in sorted(generated.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(value, placeholder(name)) if len(value) >= 4 else text
        return text

    return map_texts(thing, take)


def concrete(expectation: Expectation, values: Mapping[str, Any]) -> Expectation:
    """With every variable replaced, and the expected value of the type that its matcher takes."""
    filled = fill(expectation, values)
    expected: Any = filled.expected
    if isinstance(expected, Captured):
        name, plus, expected = expected.name, expected.plus, values[expected.name]
        if plus:
            expected = _number_in(expected, placeholder(name)) + plus
        expected = tuple(expected) if isinstance(expected, list) else expected
    if expectation.matcher in ("toHaveCount", "toHaveLength"):
        expected = int(_number_in(expected, "The expected count"))
    elif not expectation.is_about_value and expectation.expected is not None:
        expected = expected if isinstance(expected, Pattern | tuple) else as_text(expected)
    return filled.model_copy(update={"expected": expected})


def _number_in(value: Any, what: str) -> float:
    if (number := as_number(value)) is None:
        raise Unsupported(f"{what} is {value!r}, which is not one number.")
    return number


def holds(expectation: Expectation, actual: Any, *, reads_numbers: bool) -> bool:
    """A value matcher. A value of a type that the matcher can't take fails, negated or not, as in Playwright.

    `reads_numbers` is for a text that the agent had read in place of the spec's own `Number(…)`.
    """
    wants_number = expectation.matcher in _ORDER or type(expectation.expected) in (int, float)
    if wants_number and isinstance(actual, str) and not reads_numbers and expectation.matcher != "toHaveLength":
        return expectation.matcher == "toBe" and expectation.negated
    matched = _matches(expectation.matcher, actual, expectation.expected)
    return matched is not None and matched != expectation.negated


def _matches(matcher: str, actual: Any, expected: Any) -> bool | None:
    if matcher in _ORDER:
        left, right = as_number(actual), as_number(expected)
        return None if left is None or right is None else bool(_ORDER[matcher](left, right))
    if matcher == "toBeTruthy":
        return isinstance(actual, list) or bool(actual)
    if matcher == "toBe":
        if isinstance(actual, list) or isinstance(expected, tuple):
            return isinstance(actual, list) and isinstance(expected, tuple) and tuple(actual) == expected
        if any(type(side) in (int, float) for side in (actual, expected)):
            return as_number(actual) is not None and as_number(actual) == as_number(expected)
        return as_text(actual) == as_text(expected)
    if not isinstance(actual, str | list):
        return None
    if matcher == "toHaveLength":
        return bool(len(actual) == expected)
    if isinstance(expected, Pattern):
        return bool(compiled(expected).search(actual)) if isinstance(actual, str) else None
    return as_text(expected) in actual


def is_absence(expectation: Expectation, values: Mapping[str, Any]) -> bool:
    """Like `Expectation.is_absence`, and also for a value that says that nothing is there."""
    is_nothing = expectation.is_about_value and values.get(expectation.subject) in (0, "", [], None)
    return expectation.is_absence or is_nothing
