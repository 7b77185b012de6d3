"""Values that a test makes up so that its data is new, where any other random value would do as well."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.compiler.values import UNDEFINED, Call, Generated, Template, Unknown, Value
from specjudge.domain.plan import GeneratedKind

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_UUID = re.compile(r"crypto\.randomUUID|uuid\.v[147]|faker\.(string|datatype)\.uuid")
_WORD = re.compile(r"faker\.(lorem\.word|(random\.word)|word\.(noun|verb|adjective)|(name|person)\.(first|last)Name)")
_SIZED = re.compile(r"nanoid(\.nanoid)?|faker\.(string|random)\.(alpha|alphanumeric|alphaNumeric|numeric)")
_FULL_LENGTH = {"uuid": 36, "timestamp": 13}


def make(walk: Walk, path: str, it: Call) -> Value:
    """None if this is no generator."""
    size = it.arg(0)
    if path == "Math.random":
        return Unknown(it.node.text, path="random")
    if path in ("Math.floor", "Math.round") and isinstance(size, Unknown) and size.path.startswith("random below "):
        return _new(walk, it, "digits", len(size.path.split()[-1]) - 1)
    if _SIZED.fullmatch(path) and (type(size) is int or (size is UNDEFINED and path.startswith("nanoid"))):
        length = size if isinstance(size, int) else 21
        kind: GeneratedKind = "digits" if path.endswith(".numeric") else "letters"
        return _new(walk, it, kind, length) if 4 <= length <= 64 else None
    if it.args:
        return None
    if path in ("Date.now", "Date.today.getTime", "Date.today.valueOf"):
        return _new(walk, it, "timestamp")
    if _UUID.fullmatch(path):
        return _new(walk, it, "uuid")
    if _WORD.fullmatch(path):
        return _new(walk, it, "letters", 8)
    if path == "faker.internet.email":
        return Template((_new(walk, it, "letters", 10), "@example.com"))
    return None


def cut(walk: Walk, value: Value, it: Call) -> Value:
    """A method of a generated value. None if the result is no longer one."""
    if isinstance(value, Unknown) and value.path == "random" and it.name == "toString" and it.args == [36]:
        return Unknown(it.node.text, path="random in base 36")
    if not all(type(arg) is int for arg in it.args):
        return None
    bounds = [arg for arg in it.args if isinstance(arg, int)]
    if isinstance(value, Unknown) and value.path == "random in base 36":
        kept = _kept(it.name, bounds, 12)
        return _new(walk, it, "letters", len(kept)) if kept and kept.start >= 2 else None  # past the "0."
    if not isinstance(value, Generated):
        return None
    if it.name == "toString" and not bounds and value.kind in ("timestamp", "digits"):
        return Template((value,))
    if it.name in ("toString", "toLowerCase") and not bounds:
        return value
    key = f"{it.name}{bounds}"
    if key not in value.cuts:
        value.cuts[key] = _part_of(value, it, bounds)
    return value.cuts[key]


def _part_of(value: Generated, it: Call, bounds: list[int]) -> Generated | None:
    whole, label = value.whole or value, _label(it, is_shared=value.is_shared)
    if it.name == "toString" and bounds == [36] and value.kind == "timestamp":
        return Generated(label, "letters", 8, value.is_shared, whole)
    kept = _kept(it.name, bounds, value.length or _FULL_LENGTH.get(value.kind, 0))
    if kept and (value.kind in ("letters", "digits") or (value.kind == "uuid" and kept.start == 0)):
        return Generated(label, value.kind, len(kept), value.is_shared, whole)
    return None


def _kept(method: str, bounds: list[int], length: int) -> range | None:
    if method not in ("slice", "substring", "substr") or not 1 <= len(bounds) <= 2:
        return None
    if method != "slice" and min(bounds) < 0:
        return None
    end = None if len(bounds) == 1 else sum(bounds) if method == "substr" else bounds[1]
    return range(length)[bounds[0] : end]


def _new(walk: Walk, it: Call, kind: GeneratedKind, length: int | None = None) -> Value:
    if walk.in_shared_hook:  # it names data that the hook seeded, which a new value would not
        return Unknown(it.node.text)
    is_shared = walk.collector is not None
    return Generated(_label(it, is_shared=is_shared), kind, length, is_shared)


def _label(it: Call, *, is_shared: bool) -> str:
    """Checks share a value by its name, so that must tell one `Date.now()` from another."""
    holders = (node for node in it.node.ancestors() if node.type in ("variable_declarator", "pair"))
    names = [(node.get("name") or node["key"]).text for node in holders] if is_shared else []
    return f"{'.'.join(reversed(names))}: {it.node.text}" if names else it.node.text
