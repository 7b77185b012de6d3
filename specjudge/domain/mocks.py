"""What a mock answers, and how that differs from the site's own answer."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from specjudge.domain.record import Record, digest
from specjudge.domain.urls import route_of

MISSING = "missing"
UNKNOWN = ...  # in a mock's body, a part that the rules could not work out
_DEEPEST = 12
_TYPES = {dict: "object", list: "array", str: "string", int: "number", float: "number", bool: "boolean"}
_LOOKS_LIKE_DATA = re.compile(r"\d{2}|^\d|[@/ ]")


@dataclass(frozen=True)
class ApiRequest:
    method: str
    url: str
    body: str = ""


@dataclass(frozen=True)
class ApiAnswer:
    """`status` is None for a mock whose answer can't be worked out."""

    status: int | None
    json: Any = UNKNOWN

    @property
    def is_ok(self) -> bool:
        return 200 <= (self.status or 0) < 300


def parsed(text: str | bytes | None) -> Any:
    """UNKNOWN for what is not JSON."""
    with suppress(ValueError, RecursionError):
        return UNKNOWN if text is None else json.loads(text) if text else None
    return UNKNOWN


class Drift(Record):
    """A field that a mock has, and that the site's answer lacks or has with another type."""

    url: str
    path: str  # such as "items[].name"
    mock: str
    live: str

    @property
    def route(self) -> str:
        """With the GraphQL operation, if there is one."""
        return "".join((route_of(self.url), *self.url.partition("#")[1:]))

    @property
    def signature(self) -> str:
        return digest(self.route, self.path, self.mock, self.live)[:16]

    @property
    def difference(self) -> str:
        live = "is missing" if self.live == MISSING else f"is {_with_article(self.live)}"
        return f"{self.path or 'the body'} is {_with_article(self.mock)} in the mock, and {live} on the site"

    def __str__(self) -> str:
        return f"{self.route}: {self.difference}"


def _with_article(kind: str) -> str:
    return f"{'an' if kind[0] in 'ao' else 'a'} {kind}"


def drift(url: str, mock: ApiAnswer, live: ApiAnswer) -> list[Drift]:
    found = []
    for path, mocked, real in _side_by_side("", [mock.json], [live.json]) if mock.is_ok and live.is_ok else ():
        wanted, got = _types(mocked), _types(real)
        if (wanted and not real) or (wanted and got and not set(wanted) & set(got)):
            found.append(Drift(url=url, path=path, mock=" or ".join(wanted), live=" or ".join(got) or MISSING))
    return found


def states_apart(mock: ApiAnswer, live: ApiAnswer) -> list[str]:
    """The ways in which the mock makes another kind of page: an error, an empty list, or a switch."""
    if mock.status is None:
        return []
    if mock.is_ok != live.is_ok:
        return [f"the mock {f'answers {mock.status}' if mock.status else 'fails'}, and the site answers {live.status}"]
    found = []
    for path, mocked, real in _side_by_side("", [mock.json], [live.json]):
        kinds = _types(mocked + real)
        if real and "[]" not in path and kinds in (["array"], ["boolean"]) and any(mocked) != any(real):
            states = ("empty", "not empty") if kinds == ["array"] else ("false", "true")
            found.append(
                f"{path or 'the list'} is {states[any(mocked)]} in the mock, and {states[any(real)]} on the site"
            )
    return found


def has_data(bodies: list[Any]) -> bool:
    """Whether these answers hold something, and none of their outermost lists is empty."""
    lists = [values for body in bodies for path, values, _ in _side_by_side("", [body], [body]) if "[]" not in path]
    return bool(bodies) and all(bodies) and all(any(one) for one in lists if _types(one) == ["array"])


def leaves(body: Any, depth: int = _DEEPEST) -> Iterator[Any]:
    """Its texts, numbers and unknown parts, and the keys that are data."""
    if isinstance(body, dict | list):
        yield from body if isinstance(body, dict) and _is_lookup([body]) else ()
        for inner in (body.values() if isinstance(body, dict) else body) if depth else ():
            yield from leaves(inner, depth - 1)
    elif body is not None and not isinstance(body, bool):
        yield body


def _types(values: list[Any]) -> list[str]:
    return sorted({_TYPES[type(value)] for value in values if type(value) in _TYPES})


def _side_by_side(path: str, mocked: list[Any], real: list[Any], depth: int = 0) -> Iterator[tuple[str, Any, Any]]:
    """Each path of the mock, with all the values that each side has there. It ends where the site has no data."""
    yield path, mocked, real
    if depth >= _DEEPEST:
        return
    items = [[item for one in side if isinstance(one, list) for item in one] for side in (mocked, real)]
    if all(items):
        yield from _side_by_side(f"{path}[]", items[0], items[1], depth + 1)
    objects = [[one for one in side if isinstance(one, dict) and one] for side in (mocked, real)]
    prefix = f"{path}." if path else ""
    if all(objects) and _is_lookup(*objects):
        entries = [[entry for one in side for entry in one.values()] for side in objects]
        yield from _side_by_side(f"{prefix}*", entries[0], entries[1], depth + 1)
    elif all(objects):
        for key in dict.fromkeys(key for one in objects[0] for key in one):
            values = [[one[key] for one in side if key in one] for side in objects]
            yield from _side_by_side(prefix + key, values[0], values[1], depth + 1)


def _is_lookup(*sides: list[dict[str, Any]]) -> bool:
    """Whether the keys are data, such as ids or names, and not fields. The entries of such an object are alike."""
    objects = [one for side in sides for one in side]
    entries = [entry for one in objects for entry in one.values()]
    if all(_LOOKS_LIKE_DATA.search(key) for one in objects for key in one):
        return True
    if not all(isinstance(entry, dict) and entry for entry in entries) or max(map(len, objects)) < 2:
        return False
    shared = set.intersection(*map(set, entries))
    return 2 * len(shared) > min(map(len, entries))
