"""Calls of JavaScript's own functions and of those of well-known packages. `pure.py` lists what V8 may run."""

import posixpath
import re
from collections.abc import Sequence

from specjudge.compiler.javascript import formulas, functions, generated, loops, pure, unread
from specjudge.compiler.javascript.folding import Moves, fold
from specjudge.compiler.javascript.inference import current, derive, has_spread, is_nullish, is_string, is_vague, truth
from specjudge.compiler.javascript.values import (
    ABSENT,
    CONTENT,
    MAX_ITEMS,
    PROJECT,
    Array,
    Call,
    Capture,
    Computed,
    Function,
    NotKnownError,
    Obj,
    Regex,
    Scope,
    Shape,
    Store,
    Template,
    Unknown,
    Value,
    clock,
    holds_code,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.domain.vocabulary import Action
from specjudge.formulas import ThrownError
from specjudge.formulas.literals import UNDEFINED

# These change nothing, but their results are not worked out.
_HARMLESS = re.compile(
    r"(Date|Buffer|Intl|path|url|os|performance|faker|String)(\..*)?|util\.(format|inspect)|BigInt|Symbol|atob|btoa"
    r"|structuredClone|clear(Timeout|Interval)|Math\.random|Object\.prototype\.\w+\.call"
)
_FILE_READS = re.compile(r"fs(?:[./]promises)?\.readFile(?:Sync)?")
_HARMLESS_CLASSES = re.compile(r"URLSearchParams|\w*Error|TextEncoder|TextDecoder|Uint8Array")
_OF_RESPONSES = re.compile(
    r"ok|status|statusText|json|text|body|headers|url|method|postData(JSON)?|request|suggestedFilename|message|type"
)
_PREDICATES = frozenset({"filter", "find", "findLast", "findIndex", "findLastIndex", "some", "every"})
_REDUCERS = frozenset({"reduce", "reduceRight"})
_ITERATORS = _PREDICATES | _REDUCERS | {"map", "forEach", "flatMap", "sort"}
_GIVE_OWNER = frozenset({"sort", "reverse", "fill", "copyWithin", "add", "set"})
_KEEP_ITEMS = frozenset({"filter", "slice", "toSorted", "toReversed", "sort", "reverse", "pop", "shift"})
_MOVES: dict[str, Moves] = {
    **dict.fromkeys(_PREDICATES | _REDUCERS, "parts"),
    **dict.fromkeys(("pop", "shift", "slice", "reverse", "toReversed", "at", "Array.isArray"), "parts"),
    **dict.fromkeys(("Object.keys", "Object.values", "Object.entries", "Object.assign"), "parts"),
    **dict.fromkeys(("push", "unshift"), "operands"),
}


def call_named(walk: Walk, callee: Unknown, it: Call) -> Value:
    """A global, or something that a package exports."""
    path, first = callee.path, it.arg(0)
    if path.startswith(("console.", "info.")) or path == "dotenv.config":
        return UNDEFINED
    if path == "RegExp":
        return construct(walk, callee, it)
    if path == "process.cwd":
        return f"{PROJECT}/"
    if _FILE_READS.fullmatch(path):
        return (isinstance(first, str) and walk.modules.data_file(first)) or _unread_file(walk, callee, it)
    if path == "timers/promises.setTimeout" and isinstance(first, int):
        walk.step(Action(kind="wait", values=(first,)), it.node)
        return UNDEFINED
    if (value := generated.make(walk, path, it)) is not None or (value := _of_paths(path, it.args)) is not None:
        return value
    if path == "String" and it.args and not has_spread(it.args):
        return formulas.concatenate(walk, [first], it.node)
    if path == "Buffer.from" and is_string(first) and it.arg(1) in (UNDEFINED, "utf8", "utf-8", "base64"):
        buffer = derive(it.node.text, first)
        buffer.content = (first, "base64" if it.arg(1) == "base64" else "utf-8")
        return buffer
    if path == "Object.freeze":
        if isinstance(first, Obj | Array) and not walk.is_conditional:
            first.is_frozen = True
        return first
    if path == "Object.getPrototypeOf":
        return Unknown(it.node.text, path="prototype")
    if path == "Array.from" and len(it.args) == 2 and isinstance(callback := it.args[1], Function):
        items = _run(walk, Call(it.node, path, [first]), ABSENT) if isinstance(first, Obj) else None
        if isinstance(items, Array) and functions.count_parameters(callback) < 3:
            return call_method(walk, items, Call(it.node, "map", [callback]))
    if pure.is_global_function(path) or path == "Object.assign":
        return _run(walk, Call(it.node, path, it.args), ABSENT)
    return _not_worked_out(walk, callee, it) if _HARMLESS.fullmatch(path) else unread.call(walk, callee, it)


def _unread_file(walk: Walk, callee: Unknown, it: Call) -> Value:
    """Reading one sets nothing up, even where it is awaited."""
    result = unread.call(walk, callee, it)
    if gap := unread.gap_of(result):
        gap.nature, result.call = "value", None
    return result


def _of_paths(name: str, args: list[Value]) -> str | None:
    """Node's functions for the places of files."""
    parts = [part for part in args if isinstance(part, str)]
    match name if parts and len(parts) == len(args) else "":
        case "url.fileURLToPath":
            return parts[0].removeprefix("file://")
        case "path.dirname" if parts[0].rfind("/") in range(1, len(parts[0]) - 1):
            return posixpath.dirname(parts[0])
        case "path.join":
            return posixpath.normpath("/".join(filter(None, parts)))
        case "path.resolve":
            return posixpath.normpath(posixpath.join(*parts))
    return None


def construct(walk: Walk, cls: Value, it: Call) -> Value:
    path = cls.path if isinstance(cls, Unknown) else ""
    first, flags = it.arg(0), "" if it.arg(1) is UNDEFINED else it.arg(1)
    if path == "RegExp" and is_vague(first) and isinstance(flags, str) and (is_string(first) or type(first) is Unknown):
        # A captured text in a pattern is matched literally, but here it is the pattern's source.
        parts = first.parts if isinstance(first, Template) else [first]
        raw = [
            formulas.work_out(walk, it.node, "String($[0])", [p], "string") if type(p) is Capture else p for p in parts
        ]
        return Regex(Template(tuple(raw)), flags)
    if path == "Date" and not it.args:
        return Unknown(it.node.text, path="Date.today")
    if path == "Promise" and isinstance(first, Function):
        return _promise(walk, first, it)
    if pure.CLASSES.fullmatch(path):
        return _run(walk, Call(it.node, f"new {path}", it.args), ABSENT)
    if _HARMLESS_CLASSES.fullmatch(path):
        return derive(it.node.text, *it.args)
    result = unread.call(walk, cls, Call(it.node, f"the class {it.name}", it.args))
    if gap := unread.gap_of(result):
        gap.nature = "value" if gap.nature == "act" else gap.nature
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
    if isinstance(owner, Unknown):
        is_of_builtin = pure.GLOBALS.fullmatch(owner.path.split(".")[0]) or _HARMLESS.fullmatch(owner.path)
        if owner.path and (is_of_builtin or "assert" in owner.path or not _is_on_data(owner, it)):
            return walk.call(owner.member(it.name), it)
        return _not_worked_out(walk, owner, it) if _is_on_data(owner, it) else unread.call(walk, owner, it)
    if is_nullish(owner):
        return unread.call(walk, UNDEFINED, it)
    if not it.name.isidentifier() or not (pure.shape_of(it.name) or pure.MUTATORS.fullmatch(it.name)):
        return unread.call(walk, owner, it)
    if isinstance(owner, Regex) and it.name in ("test", "exec") and {"g", "y"} & set(owner.flags):
        return derive(it.node.text, *it.args)  # it remembers where it last matched
    if isinstance(owner, Array) and not walk.prototype_edit and (value := _of_known_list(walk, owner, it)) is not None:
        return value
    return _run(walk, it, owner)


def _of_known_list(walk: Walk, array: Array, it: Call) -> Value:
    """What is a loop or an assignment by another name. None for the rest."""
    if (items := array.items) is None or has_spread(it.args):
        return None
    if it.name == "push" and not array.is_frozen and len(items) < MAX_ITEMS:
        walk.write(array, CONTENT, (*items, *it.args))
        return len(items) + len(it.args)
    if it.name == "entries" and it.node.holder.type == "for_in_statement":
        return Array([Array([index, item]) for index, item in enumerate(items)])
    callback = it.arg(0)
    if it.name not in ("forEach", "map") or not isinstance(callback, Function) or len(it.args) > 1:
        return None
    if not loops.may_unroll(walk, len(items), it.node):
        return None
    results = []
    for index, item in enumerate(items):
        if array.items is not items:  # the callback changed the list
            return _not_worked_out(walk, array, it)
        results.append(functions.call_unawaited(walk, callback, [item, index, array], it.node))
    for result in results if it.name == "forEach" else ():
        unread.was_for_its_effect(result)
    return Array(results) if it.name == "map" else UNDEFINED


def _run(walk: Walk, it: Call, owner: Value) -> Value:
    """A method of `owner`, or without one a global: worked out now, or a formula, or unknown."""
    operands = list(it.args) if owner is ABSENT else [owner, *it.args]
    arguments = ", ".join(f"$[{index}]" for index in range(owner is not ABSENT, len(operands)))
    call = f"{it.name}({arguments})"
    start, journal, restore = len(walk.drafts), len(walk.journal), walk.checkpoint()
    try:
        if walk.prototype_edit or (it.name not in _MOVES and any(map(_is_unknown, operands))):
            raise NotKnownError
        try:
            return _fold(walk, it, call if owner is ABSENT else f"$[0].{call}", operands)
        except NotKnownError:
            if len(walk.drafts) > start or len(walk.journal) > journal:  # its callbacks are walked again, as a loop
                restore()
                walk.undo(journal)
            if it.name == "Object.assign":
                raise
            if isinstance(owner, Store) and pure.MUTATORS.fullmatch(it.name):
                return _change(walk, owner, it, call, operands)
            return _formula(walk, it, owner, call, operands)
    except NotKnownError:
        return _not_worked_out(walk, None if owner is ABSENT else owner, it)
    except ThrownError as error:
        return formulas.throws(walk, it.node, str(error))


def _fold(walk: Walk, it: Call, code: str, operands: list[Value]) -> Value:
    callbacks = [one for one in it.args if isinstance(one, Function) or _is_global_function(one)]
    if callbacks and it.name not in _REDUCERS and callbacks != it.args[-1:]:
        raise NotKnownError  # it has a `this` for its callback
    born, lists = next(clock), [(one, one.items) for one in operands[:1] if isinstance(one, Array)]

    def answer(callback: Value, args: list[Value]) -> Value:
        journal = len(walk.journal)
        if isinstance(callback, Function):
            result = functions.call_unawaited(walk, callback, args, it.node)
        else:
            result = walk.call(callback, Call(it.node, it.name, args))
        # V8 starts again with the values as they are then, so its own course must not depend on what was changed.
        changed = any(store.born < born and not isinstance(store, Scope) for store, _, _ in walk.journal[journal:])
        is_followed = it.name in _PREDICATES or it.name in _REDUCERS
        if any(one.items is not items for one, items in lists) or (changed and not is_followed):
            raise NotKnownError
        if it.name in _PREDICATES and (result := truth(result)) is None:
            raise NotKnownError
        return result

    return fold(walk, code, operands, _MOVES.get(it.name, "nothing"), callbacks, answer)


def _is_unknown(value: Value) -> bool:
    return type(value) is Unknown and not _is_global_function(value)


def _is_global_function(value: Value) -> bool:
    return isinstance(value, Unknown) and pure.is_global_function(value.path)


def _formula(walk: Walk, it: Call, owner: Value, call: str, operands: list[Value]) -> Value:
    shape: Shape = pure.shape_of(it.name) or "any"
    is_new = it.name in pure.GIVE_NEW_LIST or it.name.startswith(("new ", "Array", "Object."))
    if is_string(owner) and it.name in ("slice", "concat", "at"):
        shape, is_new = "primitive" if it.name == "at" else "string", False
    elif it.name == "split" or (it.name in _KEEP_ITEMS and formulas.is_flat(owner)):
        shape = "list of primitives"
    elif it.name in ("at", "find", "findLast") and formulas.is_flat(owner):
        shape = "primitive"
    if it.name in ("keys", "values", "entries", "matchAll") and it.node.holder.type not in _USE_AT_ONCE:
        raise NotKnownError  # an iterator is used up by whatever reads it
    code = call if owner is ABSENT else f"($[0]).{call}" if type(owner) in (int, float) else f"$[0].{call}"
    code, chain_start = formulas.chained(owner, it.node, code, operands)
    shape = shape if chain_start is ABSENT else "primitive" if shape in ("string", "primitive") else "any"
    sees_list = any(isinstance(one, Function) and functions.count_parameters(one) > 2 for one in it.args)
    not_kept = owner if it.name in pure.GIVE_NEW_LIST and not sees_list else None
    made = formulas.formula(walk, it.node.text, code, operands, shape, not_kept=not_kept)
    made.is_new, made.chain_start = is_new, chain_start
    return formulas.simplified(made, as_list=it.name in (*pure.GIVE_NEW_LIST, "Array.from"))


_USE_AT_ONCE = ("spread_element", "for_in_statement", "arguments")


def _change(walk: Walk, owner: Store, it: Call, call: str, operands: list[Value]) -> Value:
    """`list.sort()` at run time. The list stands for a changed copy from now on, and what else may be it is unknown."""
    if owner.is_frozen or "?." in it.node["function"].text or (isinstance(owner, Computed) and not owner.is_new):
        raise NotKnownError
    is_flat = formulas.is_flat(owner) and (it.name in _KEEP_ITEMS or formulas.is_flat(Array(it.args)))
    code = f"(copy => (copy.{call}, copy))(copyOf($[0]))"
    shape: Shape = "list of primitives" if is_flat else "any"
    changed = formulas.formula(walk, it.node.text, code, operands, shape, not_kept=owner)
    changed.shares.pop(owner, None)
    formulas.simplified(changed)
    result: Value = owner
    if it.name not in _GIVE_OWNER:
        shape = "primitive" if is_flat and it.name != "splice" else "any"
        made = formulas.formula(walk, it.node.text, f"copyOf($[0]).{call}", operands, shape, not_kept=owner)
        made.shares.pop(owner, None)
        result = formulas.simplified(made)
    walk.write(owner, CONTENT, changed)
    return result


def _is_on_data(owner: Unknown, it: Call) -> bool:
    """Whether this is a method of a string, list or response, rather than a client's of the same name."""
    if owner.has_code and it.node.holder.type in ("await_expression", "expression_statement", "return_statement"):
        return it.name in _ITERATORS and isinstance(it.arg(0), Function)
    if it.name in _ITERATORS and isinstance(it.arg(0), Function | Unknown):
        return it.node.holder.type != "await_expression" or it.name in ("map", "forEach")
    if it.node.holder.type == "await_expression":
        return it.name in ("json", "text", "body") and not owner.path and not it.args
    if it.name in ("get", "getAll"):
        return owner.label.endswith(("searchParams", "headers"))
    is_dropped = it.node.holder.type == "expression_statement"
    is_known = it.name not in ("find", "search", "exec") and (
        pure.shape_of(it.name) or _OF_RESPONSES.fullmatch(it.name)
    )
    return it.name == "push" or (not is_dropped and bool(is_known or re.match("to[A-Z]", it.name)))


def _not_worked_out(walk: Walk, owner: Value, it: Call) -> Value:
    """A built-in whose result is unknown. It does nothing outside its operands, but its callbacks may."""
    data: Sequence[Value] = [owner, *(arg for arg in it.args if not isinstance(arg, Function))]
    if it.name == "Object.assign" or pure.MUTATORS.fullmatch(it.name):
        unread.hand_over(walk, [*data] if it.name == "Object.assign" else [owner, *it.args], it.node)
    if it.name in ("map", "forEach") and isinstance(each := it.arg(0), Function) and len(it.args) == 1:
        is_awaited = it.node.holder.holder.text.startswith("Promise.all(") or not each.node.has_token("async")

        def turn(item: Value, index: Value) -> None:
            walk.settle(walk.invoke(each, [item, index, owner], it.node), it.node)

        if is_awaited and loops.over_list(walk, it.node, owner, turn):
            return derive(it.node.text, owner)
    element, loop = walk.element_of(current(owner), "element"), walk.loop_over(owner)
    results = [
        unread.descend(walk, callback, it.node, element, loop, holding=data)
        for callback in it.args
        if isinstance(callback, Function)
    ]
    for result in results if it.name in ("map", "forEach") else ():
        unread.was_for_its_effect(result)
    named = it.arg(0) if it.name in _ITERATORS else None
    if isinstance(named, Unknown) and not (_is_global_function(named) or _HARMLESS.fullmatch(named.path)):
        result = unread.call(walk, named, Call(it.node, named.label, [] if isinstance(owner, Array) else [owner]))
        unread.hand_over(walk, [*data], it.node)
        result.has_code |= holds_code(*data)
        return result
    return derive(it.node.text, *data, *results, shares=pure.shape_of(it.name) in (None, "any"))
