"""Playwright's options. One that can't be carried over exactly is refused, never dropped."""

import re
from collections.abc import Collection
from functools import cache
from typing import Any

from specjudge.compiler.javascript import formulas
from specjudge.compiler.javascript.inference import (
    is_number,
    is_string,
    is_text,
    known_fields,
)
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    Array,
    Computed,
    Function,
    Regex,
    Unknown,
    Value,
    within,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.vocabulary import (
    Options,
)
from specjudge.specs.syntax import Node

_TEXTS = frozenset({"name", "description", "hasText", "hasNotText", "label", "value"})
_NUMBERS = frozenset({"timeout", "delay", "clickCount", "level", "ratio", "index"})
_WORDS = frozenset({"button", "waitUntil", "state"})
_POINTS = frozenset({"position", "sourcePosition", "targetPosition"})


class UntypedError(Exception):
    """The call can't be put into the vocabulary. The message says why."""


def checked(given: Value, allowed: Collection[str]) -> dict[str, Value]:
    """The options by their JavaScript names, each with a value that `typed` takes."""
    fields = known_fields(given)
    if fields is None:
        raise UntypedError("its options can't be worked out from the source")
    fields.pop("noWaitAfter", None)  # Playwright ignores it, or only waits less
    for name, value in fields.items():
        if name not in allowed:
            raise UntypedError(f"the option {name} is not supported")
        if name == "timeout" and isinstance(value, Unknown | Computed) and value.longest is not None:
            fields[name] = value.longest
        elif not _fits(name, value):
            raise UntypedError(f"the option {name} can't be worked out from the source")
    return fields


def _fits(name: str, value: Value) -> bool:
    if name in _TEXTS:
        return is_text(value) or isinstance(value, Regex)
    if name in _NUMBERS:
        return is_number(value)
    if name in _WORDS:
        return isinstance(value, str)
    if name in _POINTS:
        point = known_fields(value) or {}
        return point.keys() == {"x", "y"} and all(map(is_number, point.values()))
    if name == "modifiers":
        return isinstance(value, Array) and value.items is not None and all(isinstance(k, str) for k in value.items)
    return name in ("has", "hasNot") or isinstance(value, bool)


def typed(names: Names, options: dict[str, Value]) -> Options:
    return {_snake_case(name): _typed(names, name, value) for name, value in options.items()}


def as_json(walk: Walk, node: Node, arguments: Value) -> Options:
    """Arguments that are plain data, as the option `given`."""
    text = formulas.work_out(walk, node, "JSON.stringify($[0])", [arguments], "string")
    if not is_string(text) or any(isinstance(one, Function | Regex) for one in within([arguments], 6)):
        raise UntypedError("the arguments of this call can't be worked out from the source")
    if isinstance(text, Computed):
        text.label = "arguments"
    return {"given": walk.names.entered(text)}


def _typed(names: Names, name: str, value: Value) -> Any:
    if isinstance(value, Array):
        return [names.string(item) for item in value.items or ()]
    if name in _TEXTS:
        return names.text(value)
    return known_fields(value) if name in _POINTS else value


@cache
def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
