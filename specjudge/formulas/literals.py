"""Values on their way into V8 and back."""

import json
import math
import re
from typing import Any

from specjudge.domain.vocabulary import Pattern


class _Undefined:
    def __repr__(self) -> str:
        return "undefined"

    def __bool__(self) -> bool:
        return False


UNDEFINED = _Undefined()
_UNFIT = re.compile("[⟦⟧\ud800-\udfff]")
_SPECIAL = {"undefined": UNDEFINED, "NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf, "-0": -0.0}


def literal(value: object) -> str:
    """JavaScript source for a value. Text is escaped, so it can be neither code nor a placeholder."""
    if isinstance(value, Pattern):
        return f"new RegExp({literal(value.source)}, {literal(value.flags)})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "({" + ", ".join(f"[{literal(key)}]: {literal(item)}" for key, item in value.items()) + "})"
    if isinstance(value, str):  # otherwise as it is, so that a secret in it can still be found and hidden
        return _UNFIT.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))
    text = "undefined" if value is UNDEFINED else json.dumps(value)
    return f"({text})" if text.startswith("-") else text


def encoded(primitive: object) -> object:
    """JSON has no undefined, NaN, infinity or minus zero."""
    if primitive is UNDEFINED or (isinstance(primitive, float) and not math.isfinite(primitive)):
        return {"special": literal(primitive).strip("()")}
    return primitive


def decoded(value: Any, heap: list[dict[str, Any]]) -> Any:
    """An answer of the engine as plain data."""
    if not isinstance(value, dict):
        return value
    if "special" in value:
        return _SPECIAL[value["special"]]
    entry = heap[value["ref"]]
    if "regex" in entry:
        return Pattern(source=entry["regex"][0], flags=entry["regex"][1])
    if "items" in entry:
        return [decoded(item, heap) for item in entry["items"]]
    return {key: decoded(item, heap) for key, item in entry["fields"]}
