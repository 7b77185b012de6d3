"""Sending each call to the rules that know its callee."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from specjudge.compiler import (
    assertions,
    bindings,
    builtins,
    classes,
    declarations,
    events,
    functions,
    locators,
    pages,
    statements,
    unread,
)
from specjudge.compiler.extents import Extent
from specjudge.compiler.inference import derive, either, is_nullish
from specjudge.compiler.values import (
    SPREAD,
    UNDEFINED,
    Array,
    Assertion,
    Call,
    Class,
    ExpectApi,
    Function,
    Handle,
    Loc,
    Native,
    Obj,
    Page,
    Scope,
    TestApi,
    Unknown,
    Value,
)
from specjudge.specs.syntax import FUNCTIONS, Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk


def spread_out(walk: Walk, parent: Node, scope: Scope) -> list[Value]:
    """The values of a list of arguments or items."""
    values: list[Value] = []
    for node in parent.children:
        if node.type != "spread_element":
            values.append(walk.evaluate(node, scope))
        elif isinstance(spread := walk.evaluate(node.first, scope), Array) and spread.items is not None:
            values += spread.items
        else:
            rest = derive(node.text, spread)
            rest.path = SPREAD
            values.append(rest)
    return values


def evaluate_call(walk: Walk, node: Node, scope: Scope) -> Value:
    callee = node["function"].bare
    if callee.type == "await_expression":  # the parser reads `await f<T>()` as `(await f)<T>()`
        return events.settle(walk, _call(walk, node, callee.first.bare, scope), node)
    return _call(walk, node, callee, scope)


def _arguments(walk: Walk, node: Node, scope: Scope) -> list[Value]:
    if (arguments := node["arguments"] if node.type == "call_expression" else node.get("arguments")) is None:
        return []
    if arguments.type == "template_string":
        return [derive(node.text, walk.evaluate(arguments, scope))]
    return spread_out(walk, arguments, scope)


def _call(walk: Walk, node: Node, callee: Node, scope: Scope) -> Value:
    if callee.type not in ("member_expression", "subscript_expression"):
        if callee.type == "super":
            return _call_super(walk, node, "constructor", scope)
        if callee.type == "import" or (callee.text == "require" and scope.owner("require") is None):
            return walk.modules.required(walk, Call(node, callee.text, _arguments(walk, node, scope)))
        value = walk.evaluate(callee, scope)
        if is_nullish(value) and node.has_token("?."):
            return UNDEFINED
        name = callee.text if callee.type == "identifier" else ""
        if isinstance(value, ExpectApi) and (modifier := node.holder.get("property")) and modifier.text == "rejects":
            args = walk.maybe(node, "this is expected to fail", lambda: _arguments(walk, node, scope))
            return call_value(walk, value, Call(node, name, args))
        return call_value(walk, value, Call(node, name, _arguments(walk, node, scope)))
    target = callee["object"]
    written = callee["property"].text if callee.type == "member_expression" else ""
    if target.type == "super":
        return _call_super(walk, node, written, scope)
    if written == "catch" or (written == "then" and len(node["arguments"].children) > 1):
        return _caught(walk, node, target, scope)
    owner = walk.evaluate(target, scope)
    if is_nullish(owner) and "?." in callee.text:
        return UNDEFINED
    key = written or bindings.key_of(walk, callee, scope)
    if walk.collector and isinstance(owner, Array):
        walk.reach(target)
    if isinstance(owner, Unknown) and owner.path == "Promise":
        return events.combine(walk, node, key or "", scope)
    it = Call(node, key or "", _arguments(walk, node, scope))
    if key is None and not isinstance(owner, Assertion):
        return _call_unknown_member(walk, owner, it)
    return _call_method(walk, owner, it)


def _call_unknown_member(walk: Walk, owner: Value, it: Call) -> Value:
    if not isinstance(owner, Obj):
        return unread.call(walk, owner, it)
    unread.hidden(walk, it.node, "which method this calls can't be worked out from the source")
    return Unknown(it.node.text, "page", explained=True)


def _call_method(walk: Walk, owner: Value, it: Call) -> Value:
    if it.name in ("then", "finally") and isinstance(it.arg(0), Function):
        settled = events.settle(walk, owner, it.node)
        result = call_value(walk, it.arg(0), Call(it.node, it.name, [settled]))
        return result if it.name == "then" else settled
    match owner:
        case Loc():
            return locators.call(walk, owner, it)
        case Page():
            return pages.call_page(walk, owner, it)
        case Assertion():
            return assertions.match(walk, owner, it)
        case Handle():
            return pages.call_handle(walk, owner, it)
        case ExpectApi() if it.name not in ("soft", "poll"):
            return assertions.call_static(owner, it)
        case Obj() | Class() | TestApi() | ExpectApi():
            method = bindings.member(walk, owner, it.name, it.node["function"])
            if isinstance(method, Function) and method.node.type != "arrow_function":
                method = replace(method, this=owner)
            return call_value(walk, method, it)
        case Function() if it.name in ("call", "bind") and (it.name == "call" or len(it.args) == 1):
            bound = replace(owner, this=it.arg(0))
            return bound if it.name == "bind" else call_value(walk, bound, Call(it.node, owner.name, it.args[1:]))
        case Function():
            return unread.call(walk, owner, Call(it.node, it.name, [owner, *it.args]))
        case Unknown() if isinstance(owner.fields.get(it.name), Function):
            return call_value(walk, owner.fields[it.name], it)
        case Unknown() if walk.collector and it.name in ("describe", *declarations.HOOKS) and _ends_in_function(it):
            return call_value(walk, TestApi(unread=it.node, path=(it.name,)), it)
        case Unknown(has_code=False) if locators.is_meant_for_one(owner, it):
            return locators.call(walk, locators.unknown(owner), it)
    return builtins.call_method(walk, owner, it)


def call_value(walk: Walk, callee: Value, it: Call) -> Value:
    match callee:
        case Function():
            if walk.collector and callee.name:
                walk.reach(it.node)
            return functions.call_helper(walk, callee, it.args, it.node)
        case ExpectApi():
            return assertions.begin(callee, it)
        case TestApi():
            return declarations.call(walk, callee, it)
        case Native():
            return callee.run(it.args)
        case Unknown() if walk.collector and isinstance(it.arg(0), str) and _takes_fixtures(it):
            return declarations.call(walk, TestApi(unread=it.node["function"]), it)  # `test` by a name of its own
        case Unknown() if callee.path:
            return builtins.call_named(walk, callee, it)
    return unread.call(walk, callee, it)


def _ends_in_function(it: Call) -> bool:
    return bool(it.args) and isinstance(it.args[-1], Function)


def _takes_fixtures(it: Call) -> bool:
    body = it.args[-1]
    return isinstance(body, Function) and re.match(r"(async\s*)?\(\s*\{", body.node.text) is not None


def _caught(walk: Walk, node: Node, promise: Node, scope: Scope) -> Value:
    """`promise.catch(handler)`, as a `try`."""
    handler = node["arguments"].children[-1].bare if node["arguments"].children else node
    rethrows = handler.type in FUNCTIONS and statements.always_throws(handler["body"])
    with walk.uncertain(Extent("block", node, optional=not rethrows), "errors here are caught", if_used=True):
        value = events.settle(walk, walk.evaluate(promise, scope), node)
        *on_success, on_error = _arguments(walk, node, scope) or [UNDEFINED]
        for callback in on_success:
            value = walk.call(callback, Call(node, "then", [value]))
        with walk.uncertain(Extent("catch" if rethrows else "block", node, optional=True)):
            fallback = walk.call(on_error, Call(node, "catch", [Unknown("error", explained=True)]))
    return value if rethrows else either(node.text, value, fallback)


def _call_super(walk: Walk, node: Node, name: str, scope: Scope) -> Value:
    it = Call(node, name, _arguments(walk, node, scope))
    owner = scope.owner("super")
    home, this = (owner.fields["super"], owner.fields["this"]) if owner else (None, None)
    if isinstance(home, Class) and isinstance(this, Obj):
        if name == "constructor":
            classes.construct(walk, home.parent, this, it.args, node)
            classes.initialize_fields(walk, home, this)
            return UNDEFINED
        if method := classes.method(home.parent, name, this):
            return call_value(walk, method, it)
    return unread.call(walk, this, it)


def evaluate_new(walk: Walk, node: Node, scope: Scope) -> Value:
    cls = walk.evaluate(node["constructor"], scope)
    it = Call(node, node["constructor"].text, _arguments(walk, node, scope))
    if isinstance(cls, Class):
        made = Obj(cls=cls)
        classes.construct(walk, cls, made, it.args, node)
        return made
    if isinstance(cls, Function):
        made = Obj()
        walk.invoke(replace(cls, this=made), it.args, node)
        return made
    return builtins.construct(walk, cls, it)
