"""Values that a test makes up so that its data is new, where any other random value would do as well."""

import re

from specjudge.compiler.javascript import formulas
from specjudge.compiler.javascript.values import (
    Call,
    Generated,
    Template,
    Unknown,
    Value,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.plan import GeneratedKind
from specjudge.formulas.literals import UNDEFINED

_UUID = re.compile(r"crypto\.randomUUID|uuid\.v[147]|faker\.(string|datatype)\.uuid")
_WORD = re.compile(r"faker\.(lorem\.word|(random\.word)|word\.(noun|verb|adjective)|(name|person)\.(first|last)Name)")
_SIZED = re.compile(r"nanoid(\.nanoid)?|faker\.(string|random)\.(alpha|alphanumeric|alphaNumeric|numeric)")


def make(walk: Walk, path: str, it: Call) -> Value:
    """None if this is no generator."""
    size = it.arg(0)
    if path == "Math.random":
        return Unknown(it.node.text, path="random number")
    if path in ("Math.floor", "Math.round") and (drawn := use_up(size, "random below ")):
        return _new(walk, it, "digits", len(drawn.split()[-1]) - 1, is_number=True)
    if _SIZED.fullmatch(path) and (type(size) is int or (size is UNDEFINED and path.startswith("nanoid"))):
        length = size if isinstance(size, int) else 21
        kind: GeneratedKind = "digits" if path.endswith(".numeric") else "letters"
        return _new(walk, it, kind, length) if 4 <= length <= 64 else None
    if it.args:
        return None
    # A date that is kept in a variable may be read twice, or changed.
    if path == "Date.now" or (path in ("Date.today.getTime", "Date.today.valueOf") and _is_on_new_object(it)):
        return _new(walk, it, "timestamp", is_number=True)
    if _UUID.fullmatch(path):
        return _new(walk, it, "uuid")
    if _WORD.fullmatch(path):
        return _new(walk, it, "letters", 8)
    if path == "faker.internet.email":
        return Template((_new(walk, it, "letters", 10), "@example.com"))
    return None


def use_up(value: Value, kind: str) -> str:
    """The path of a random value of that kind, only once: a second value made of it would not match the first."""
    if not (isinstance(value, Unknown) and value.path.startswith(kind)):
        return ""
    path, value.path = value.path, ""
    return path


def _is_on_new_object(it: Call) -> bool:
    owner = (callee := it.node.get("function")) and callee.get("object")
    return bool(owner and owner.bare.type == "new_expression")


def cut(walk: Walk, value: Value, it: Call) -> Value:
    """A method of a generated value. None if it needs no rule of its own."""
    if it.name == "toString" and it.args == [36] and use_up(value, "random number"):
        return Unknown(it.node.text, path="random in base 36")
    if not all(type(arg) is int for arg in it.args):
        return None
    bounds = [arg for arg in it.args if isinstance(arg, int)]
    if use_up(value, "random in base 36"):
        kept = _kept(it.name, bounds, 12)
        return _new(walk, it, "letters", len(kept)) if kept and kept.start >= 2 else None  # past the "0."
    if isinstance(value, Generated) and it.name == "toString":
        text = Template((value,))
        return (
            formulas.work_out(walk, it.node, "Number($[0]).toString($[1])", [text, *bounds], "string")
            if bounds and value.is_number
            else text
        )
    return None


def _kept(method: str, bounds: list[int], length: int) -> range | None:
    if method not in ("slice", "substring", "substr") or not 1 <= len(bounds) <= 2:
        return None
    if method != "slice" and min(bounds) < 0:
        return None
    end = None if len(bounds) == 1 else sum(bounds) if method == "substr" else bounds[1]
    return range(length)[bounds[0] : end]


def _new(walk: Walk, it: Call, kind: GeneratedKind, length: int | None = None, *, is_number: bool = False) -> Value:
    if walk.in_shared_hook:  # it names data that the hook seeded, which a new value would not
        return Unknown(it.node.text)
    is_shared = walk.is_loading
    walk.values_generated += 1
    return Generated(_label(it, is_shared=is_shared), kind, length, is_shared, is_number)


def _label(it: Call, *, is_shared: bool) -> str:
    """Checks share a value by its name, so that must tell one `Date.now()` from another."""
    holders = (node for node in it.node.ancestors() if node.type in ("variable_declarator", "pair"))
    names = [(node.get("name") or node["key"]).text for node in holders] if is_shared else []
    return f"{'.'.join(reversed(names))}: {it.node.text}" if names else it.node.text
