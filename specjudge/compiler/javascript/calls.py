"""Sending each call to the rules that know its callee."""

from dataclasses import replace

from specjudge.compiler.javascript import (
    bindings,
    blocks,
    builtins,
    classes,
    functions,
    members,
    operators,
    statements,
    unread,
)
from specjudge.compiler.javascript.extents import Extent
from specjudge.compiler.javascript.inference import (
    derive,
    either,
    is_nullish,
    is_primitive,
    promised,
)
from specjudge.compiler.javascript.values import (
    ABSENT,
    Array,
    Call,
    Class,
    Function,
    HostValue,
    Imported,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    FUNCTIONS,
    Node,
    template_parts,
)


def spread_out(walk: Walk, parent: Node, scope: Scope) -> list[Value]:
    """The values of a list of arguments or items."""
    values: list[Value] = []
    for node in parent.children:
        if node.type != "spread_element":
            values.append(walk.evaluate(node, scope))
        else:
            values += bindings.spread_of(walk, walk.evaluate(node.first, scope), node)
    return values


def evaluate_call(walk: Walk, node: Node, scope: Scope) -> Value:
    callee = node["function"].bare
    if callee.type == "await_expression":  # the parser reads `await f<T>()` as `(await f)<T>()`
        return walk.settle(_call(walk, node, callee.first.bare, scope), node)
    return _call(walk, node, callee, scope)


def _arguments(walk: Walk, node: Node, scope: Scope) -> list[Value]:
    if (arguments := node["arguments"] if node.type == "call_expression" else node.get("arguments")) is None:
        return []
    if arguments.type == "template_string":
        parts = [walk.evaluate(part, scope) for part in template_parts(arguments) if isinstance(part, Node)]
        return [Unknown(arguments.text), *parts]
    return spread_out(walk, arguments, scope)


def _call(walk: Walk, node: Node, callee: Node, scope: Scope) -> Value:
    if callee.type not in ("member_expression", "subscript_expression"):
        if callee.type == "super":
            return _call_super(walk, node, "constructor", scope)
        if callee.type == "import" or (callee.text == "require" and scope.owner("require") is None):
            return _required(walk, Call(node, callee.text, _arguments(walk, node, scope)))
        value = walk.evaluate(callee, scope)
        if is_nullish(value) and node.has_token("?."):
            return UNDEFINED
        name = callee.text if callee.type == "identifier" else ""
        if isinstance(value, HostValue) and (modifier := node.holder.get("property")) and modifier.text == "rejects":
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
    key = written or members.key_of(walk, callee, scope)
    if walk.is_loading and isinstance(owner, Array):
        walk.reach(target)
    if isinstance(owner, Unknown) and owner.path == "Promise":
        return walk.combine_promises(node, written, scope)
    name = key if isinstance(key, str) else ""
    method = ABSENT
    if (name and isinstance(owner, (Obj, Class))) or (name.isdecimal() and isinstance(owner, Array)):
        # It is looked up before the arguments can change it.
        method = members.member(walk, owner, name, callee)
        if is_nullish(method) and node.has_token("?."):
            return UNDEFINED
    it = Call(node, name, _arguments(walk, node, scope))
    if name in ("then", "finally") and isinstance(it.arg(0), Function):
        settled = walk.settle(owner, node)
        result = call_value(walk, it.arg(0), Call(node, name, [settled]))
        return promised(result if name == "then" else settled)
    if isinstance(method, Function):
        return call_value(
            walk, method if method.is_bound or method.node.type == "arrow_function" else replace(method, this=owner), it
        )
    if isinstance(owner, Obj) and name == "hasOwnProperty" and name not in owner.fields:
        return builtins.call_method(walk, owner, it)
    if method is not ABSENT:
        if isinstance(method, Unknown) and method.has_code:
            walk.escape(owner)
        return call_value(walk, method, it)
    return _call_method(walk, owner, it)


def _required(walk: Walk, it: Call) -> Value:
    if not isinstance(specifier := it.arg(0), str):
        walk.gap("value", "which module this loads can't be worked out from the source", it.node)
        return Unknown(it.node.text)
    return walk.modules.imported(walk, Imported(it.node, specifier, "*"))[0]


def _call_method(walk: Walk, owner: Value, it: Call) -> Value:
    if isinstance(owner, (HostValue, Unknown)) and (result := walk.host_method(owner, it)) is not None:
        return result
    match owner:
        case Obj() | Class():
            unread.hidden(walk, it.node, "which method this calls can't be worked out from the source")
            unread.hand_over(walk, [owner, *it.args], it.node, runs_code=True)
            return Unknown(it.node.text, "page", explained=True)
        case Function() if it.name in ("call", "bind") and (it.name == "call" or len(it.args) == 1):
            bound = owner if owner.is_bound else replace(owner, this=it.arg(0), is_bound=True)
            return bound if it.name == "bind" else call_value(walk, bound, Call(it.node, owner.name, it.args[1:]))
        case Function():
            return unread.call(walk, owner, Call(it.node, it.name, [owner, *it.args]))
    if not it.name:
        return unread.call(walk, derive(it.node.text, owner), it)
    return builtins.call_method(walk, owner, it)


def call_value(walk: Walk, callee: Value, it: Call) -> Value:
    if isinstance(callee, Function):
        if walk.is_loading and callee.name:
            walk.reach(it.node)
        return functions.call_helper(walk, callee, it.args, it.node)
    if isinstance(callee, Native):
        return callee.run(it.args)
    if (result := walk.host_call(callee, it)) is not None:
        return result
    if isinstance(callee, Unknown) and callee.path:
        return builtins.call_named(walk, callee, it)
    return unread.call(walk, callee, it)


def _caught(walk: Walk, node: Node, promise: Node, scope: Scope) -> Value:
    """`promise.catch(handler)`, as a `try`."""
    handler = node["arguments"].children[-1].bare if node["arguments"].children else node
    rethrows = handler.type in FUNCTIONS and statements.always_throws(handler["body"])
    # A wait that nothing awaits here ends only after later steps.
    is_settled_here = functions.is_awaited(node) or "waitFor" not in promise.text
    if is_settled_here and (
        tried := blocks.caught(walk, node, lambda: walk.settle(walk.evaluate(promise, scope), node))
    ):
        worked, value = tried
        *on_success, on_error = _arguments(walk, node, scope) or [UNDEFINED]
        for callback in on_success:
            with operators.branch(walk, node, worked, "!!$[0]"):
                value = walk.settle(walk.call(callback, Call(node, "then", [value])), node)
        with operators.branch(walk, node, worked, "!$[0]"):
            fallback = walk.settle(walk.call(on_error, Call(node, "catch", [Unknown("error", explained=True)])), node)
        return promised(value if rethrows else walk.select(node.text, worked, value, fallback))
    with walk.uncertain(Extent("block", node, optional=not rethrows), "errors here are caught", if_used=True):
        value = walk.settle(walk.evaluate(promise, scope), node)
        *on_success, on_error = _arguments(walk, node, scope) or [UNDEFINED]
        for callback in on_success:
            value = walk.call(callback, Call(node, "then", [value]))
        with walk.uncertain(Extent("catch" if rethrows else "block", node, optional=True)):
            fallback = walk.call(on_error, Call(node, "catch", [Unknown("error", explained=True)]))
    return promised(value if rethrows else either(node.text, value, walk.settle(fallback, node)))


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
        result = walk.invoke(replace(cls, this=made), it.args, node)
        return made if is_primitive(result) else derive(node.text, made, result)
    return builtins.construct(walk, cls, it)
