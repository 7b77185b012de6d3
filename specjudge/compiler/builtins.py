"""JavaScript's own functions and those of well-known packages: few are worked out, the rest are known to be pure."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import quote

from specjudge.compiler import assertions, bindings, generated, loops, operators, unread
from specjudge.compiler.inference import concatenate, derive, has_spread, is_number, is_primitive, is_vague, truth
from specjudge.compiler.values import (
    ITEMS,
    UNDEFINED,
    Array,
    Call,
    Capture,
    Function,
    Obj,
    Regex,
    Store,
    Template,
    Unknown,
    Value,
    holds_code,
)
from specjudge.domain.vocabulary import Action

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_PURE_NAMES = re.compile(
    r"(Math|JSON|Number|String|Object|Array|Date|Buffer|Intl|path|url|os|util|performance)(\.|$)"
    r"|(parseInt|parseFloat|isNaN|Boolean|BigInt|Symbol|atob|btoa|(en|de)codeURI(Component)?|structuredClone"
    r"|clearTimeout|clearInterval|process\.cwd)$"
)
_ASSERT = re.compile(r"(chai\.)?assert([./]|$)")
_PURE_CLASSES = re.compile(r"(Date|URL|URLSearchParams|Map|Set|Array|\w*Error|TextEncoder|TextDecoder|Uint8Array)$")
_PURE_METHODS = re.compile(
    r"to[A-Z]\w*|get(Time|Date|Day|Month|FullYear|Hours|Minutes)|trim(Start|End)?|pad(Start|End)|(starts|ends)With"
    r"|includes|(lastI|i)ndexOf|slice|substring|substr|split|replace(All)?|match(All)?|test|charAt|at|repeat|concat"
    r"|join|keys|values|entries|has|flat|localeCompare|normalize"
    r"|ok|status|statusText|json|text|body|headers|url|method|postData(JSON)?|request|suggestedFilename|message|type"
)
_ITERATORS = frozenset(
    {"map", "forEach", "flatMap", "filter", "find", "findLast", "findIndex", "some", "every", "reduce", "sort"}
)
_OF_STRINGS: dict[str, Callable[..., Value]] = {
    "toLowerCase": str.lower, "toUpperCase": str.upper, "trim": str.strip, "toString": str,
    "includes": lambda text, part: part in text,
    "startsWith": lambda text, part: text.startswith(part),
    "endsWith": lambda text, part: text.endswith(part),
    "split": lambda text, part: Array(text.split(part)),
    "replace": lambda text, old, new: text.replace(old, new, 1),
    "replaceAll": lambda text, old, new: text.replace(old, new),
}  # fmt: skip


def call_named(walk: Walk, callee: Unknown, it: Call) -> Value:
    """A global, or something that a package exports."""
    path, first = callee.path, it.arg(0)
    if path.startswith(("console.", "info.")) or path == "dotenv.config":
        return UNDEFINED
    if _ASSERT.match(path):
        return assertions.of_node(walk, path, it)
    if path == "playwright.mergeTests":
        return walk.modules.merge_tests(it)
    if path == "playwright.mergeExpects":
        return assertions.merge(it)
    if path == "RegExp":
        return construct(walk, callee, it)
    if path == "timers/promises.setTimeout" and isinstance(first, int):
        walk.step(Action(kind="wait", values=(first,)), it.node)
        return UNDEFINED
    if (value := generated.make(walk, path, it)) is not None or (value := _work_out(path, it)) is not None:
        return value
    if path == "Object.assign" and isinstance(first, Store):
        bindings.blur(walk, first)
    if _PURE_NAMES.match(path) or path.startswith("faker."):
        return _pure(walk, Unknown(path), it)
    return unread.call(walk, callee, it)


def _work_out(path: str, it: Call) -> Value:
    first = it.arg(0)
    match path:
        case "String":
            return concatenate([first], it.node.text)
        case "Number" | "parseInt" if isinstance(first, str) and re.fullmatch("[0-9]{1,15}", first):
            return int(first) if it.arg(1) in (UNDEFINED, 10) else None
        case "encodeURIComponent" if isinstance(first, str):
            return quote(first, safe="!'()*")
        case "url.fileURLToPath" if isinstance(first, str):
            return first.removeprefix("file://")
        case "path.dirname" if isinstance(first, str) and "/" in first.strip("/"):
            return posixpath.dirname(first)
        case "Object.freeze":
            return first
        case "Array.isArray" if not is_vague(first):
            return isinstance(first, Array)
        case "Object.keys" | "Object.values" | "Object.entries" if isinstance(first, Obj) and not first.is_open:
            pairs = [(key, first.fields[key]) for key in loops.keys_of(first)]
            side = {"Object.keys": 0, "Object.values": 1}.get(path)
            return Array([Array(pair) if side is None else pair[side] for pair in pairs])
        case "path.join" | "path.resolve" if it.args and all(isinstance(part, str) for part in it.args):
            parts = list(map(str, it.args))
            return posixpath.normpath("/".join(parts) if path == "path.join" else posixpath.join(*parts))
    return None


def construct(walk: Walk, cls: Value, it: Call) -> Value:
    path = cls.path if isinstance(cls, Unknown) else ""
    first = it.arg(0)
    if path == "RegExp":
        flags = "" if it.arg(1) is UNDEFINED else it.arg(1)
        parts = first.parts if isinstance(first, Template) else [first]
        # A placeholder is matched literally, which text from the page would not be.
        fits = all(isinstance(part, str) or (is_vague(part) and not isinstance(part, Capture)) for part in parts)
        if not isinstance(flags, str) or isinstance(first, Regex):
            return Unknown(it.node.text)
        return Regex(first if fits else derive(it.node.text, first), flags)
    if path == "Date" and not it.args:
        return Unknown(it.node.text, path="Date.today")
    if path == "Promise" and isinstance(first, Function):
        return _promise(walk, first, it)
    if _PURE_CLASSES.fullmatch(path):
        return derive(it.node.text, *it.args)
    result = unread.call(walk, cls, Call(it.node, f"the class {it.name}", it.args))
    if result.call:
        result.call.nature = "value" if result.call.nature == "act" else result.call.nature
        result.call = None  # its methods are what act
    return result


def _promise(walk: Walk, executor: Function, it: Call) -> Value:
    sleep = re.fullmatch(r"\(?(\w+)\)?=>\{?setTimeout\(\1,(\w+)\);?\}?", re.sub(r"\s", "", executor.node.text))
    if sleep and (delay := next((n for n in executor.node.descendants() if n.text == sleep[2]), None)):
        milliseconds = walk.evaluate(delay, executor.scope)
        if isinstance(milliseconds, int):
            walk.step(Action(kind="wait", values=(milliseconds,)), it.node)
            return UNDEFINED
    result = unread.gap(walk, it, "value", "when this promise settles can't be worked out from the source")
    result.call = None
    return result


def call_method(walk: Walk, owner: Value, it: Call) -> Value:
    if (value := generated.cut(walk, owner, it)) is not None:
        return value
    if isinstance(owner, Array):
        return _of_array(walk, owner, it)
    if isinstance(owner, Unknown):
        if owner.path and (_PURE_NAMES.match(owner.path) or _ASSERT.match(owner.path) or not _is_on_data(owner, it)):
            return walk.call(owner.member(it.name), it)
        if not _is_on_data(owner, it):
            return unread.call(walk, owner, it)
    elif isinstance(owner, str) and (value := _of_string(owner, it)) is not None:
        return value
    elif it.name == "toString" and not it.args and (is_number(owner) or isinstance(owner, Template)):
        return concatenate([owner], it.node.text)
    elif owner is None or owner is UNDEFINED:
        return unread.call(walk, UNDEFINED, it)
    return _pure(walk, owner, it)


def _is_on_data(owner: Unknown, it: Call) -> bool:
    """Whether this is a method of a string, list or response, rather than a client's of the same name."""
    if owner.has_code and it.node.holder.type in ("await_expression", "expression_statement", "return_statement"):
        return it.name in _ITERATORS and isinstance(it.arg(0), Function)
    if it.name in _ITERATORS and isinstance(it.arg(0), Function | Unknown):
        return it.node.holder.type != "await_expression" or it.name in ("map", "forEach")
    if it.node.holder.type == "await_expression":
        return it.name in ("json", "text", "body") and not owner.path and not it.args
    if it.name == "get":
        return owner.label.endswith(("searchParams", "headers"))
    is_dropped = it.node.holder.type == "expression_statement"
    return it.name == "push" or (not is_dropped and _PURE_METHODS.fullmatch(it.name) is not None)


def _pure(walk: Walk, owner: Value, it: Call) -> Value:
    results = [
        unread.descend(walk, callback, it.node, loops.element_of(owner, "element"), loops.each_of(walk, owner))
        for callback in it.args
        if isinstance(callback, Function)
    ]
    for result in results:
        if it.name in ("map", "forEach"):
            unread.was_for_its_effect(result)
    named = [value for value in it.args if isinstance(value, Unknown) and it.name in _ITERATORS]
    if named and not _PURE_NAMES.match(named[0].path):
        return unread.call(walk, owner, Call(it.node, named[0].label, it.args))
    return derive(it.node.text, owner, *(arg for arg in it.args if not isinstance(arg, Function)), *results)


def _of_string(text: str, it: Call) -> Value:
    numbers = [arg for arg in it.args if type(arg) is int]
    if it.name in ("slice", "substring") and text.isascii() and 0 < len(numbers) == len(it.args) <= 2:
        in_order = numbers == sorted(numbers) and numbers[0] >= 0
        return text[slice(*[*numbers, None][:2])] if it.name == "slice" or in_order else None
    if it.name in _OF_STRINGS and all(isinstance(arg, str) and "$" not in arg for arg in it.args):
        with suppress(TypeError, ValueError):
            made = _OF_STRINGS[it.name](text, *it.args)
            return concatenate([made], it.name) if isinstance(made, str) else made
    return None


def _of_array(walk: Walk, array: Array, it: Call) -> Value:
    items, first = array.items, it.arg(0)
    if it.name in bindings.MUTATORS:
        is_appended = it.name == "push" and not has_spread(it.args)
        grown = Array([*items, *it.args]).items if is_appended and items is not None else None
        array.has_code |= it.name != "sort" and holds_code(*it.args)
        walk.write(array, ITEMS, grown)
    elif items is None:
        pass
    elif it.name in ("forEach", "map", "filter") and isinstance(first, Function):
        if loops.may_unroll(walk, len(items), it.node):
            results = [walk.invoke(first, [item, index, array], it.node) for index, item in enumerate(items)]
            return _collected(it, items, results)
    elif it.name == "entries":
        return Array([Array([index, item]) for index, item in enumerate(items)])
    elif it.name == "join" and all(isinstance(item, str) or is_number(item) or is_vague(item) for item in items):
        glue = "," if first is UNDEFINED else first
        return concatenate([part for item in items for part in (glue, item)][1:], it.node.text)
    elif it.name == "includes" and len(it.args) == 1 and is_primitive(first) and all(map(is_primitive, items)):
        return any(operators.same(first, item) for item in items)
    return _pure(walk, array, it)


def _collected(it: Call, items: tuple[Value, ...], results: list[Value]) -> Value:
    if it.name == "map":
        return Array(results)
    if it.name == "forEach":
        for result in results:
            unread.was_for_its_effect(result)
        return UNDEFINED
    kept = [truth(result) for result in results]
    if None in kept:
        return derive(it.node.text, *items)
    return Array([item for item, keep in zip(items, kept, strict=True) if keep])
