"""Walking into a function of the project."""

import re

from specjudge.compiler.javascript import bindings, classes, pure, unread
from specjudge.compiler.javascript.extents import Extent, TooComplexError
from specjudge.compiler.javascript.inference import (
    derive,
    has_spread,
    origin_of,
    promised,
)
from specjudge.compiler.javascript.values import (
    Function,
    HostValue,
    Obj,
    Promise,
    Running,
    Scope,
    Unknown,
    Value,
    clock,
    holds_code,
    within,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    Node,
)

MAX_DEPTH = 16
_PLAYWRIGHT_CALL = re.compile(
    r"getBy\w+|locator|first|last|nth|filter|click|fill|press|hover|goto|reload|is[A-Z]\w+|count|waitFor\w*|log"
)


def invoke(walk: Walk, function: Function, args: list[Value], site: Node) -> Value:
    node = function.node
    if not walk.is_loading or function.name:
        walk.reach(node)
    if _refuses(walk, function, args, site):
        unread.hand_over(walk, [function, function.this, *args], site, runs_code=True)
        return Unknown(site.text, "value" if _only_computes(function, args) else "page", explained=True)
    scope = walk.scope_in(function.scope, is_function=True)
    if node.type != "arrow_function":
        scope.fields.update({"this": function.this, "super": function.home})
        if "arguments" in node.text:
            scope.fields["arguments"] = derive("arguments", *args)
        if node.type == "function_expression" and (own_name := node.get("name")):
            scope.fields[own_name.text] = function
    if node.type == "method_definition":
        _check_decorators(walk, node)
    frame = walk.push(Extent("function", site, function=function))
    if node.type.startswith("generator"):
        walk.gap("value", "when a generator runs can't be worked out from the source", site)
        walk.doubt(frame)
        unread.hand_over(walk, [function, function.this, *args], site, runs_code=True)
    _bind_parameters(walk, node, args, scope)
    if function.name == "constructor" and function.home and isinstance(function.this, Obj):
        classes.keep_parameters(node, scope, function.this)
        if function.home.parent is None:
            classes.initialize_fields(walk, function.home, function.this)
    body = node["body"]
    if body.type != "statement_block":
        frame.results.append((True, walk.evaluate(body, scope)))
    else:
        bindings.hoist_variables(body, scope)
        if not walk.run_all(body.children, scope):
            frame.results.append((True, UNDEFINED))
    walk.pop()
    if not frame.results or node.type.startswith("generator"):
        return Unknown(site.text)
    is_async = node.has_token("async")
    *earlier, (_, result) = [(when, promised(value) if is_async else value) for when, value in frame.results]
    for when, value in reversed(earlier):
        result = walk.select(site.text, when, value, result)
    return result


def call_unawaited(walk: Walk, function: Function, args: list[Value], site: Node) -> Value:
    """An async function that nothing waits for goes on beside the statements after it."""
    start, journal, born = len(walk.drafts), len(walk.journal), next(clock)
    result = invoke(walk, function, args, site)
    if function.node.has_token("async") and "await" in function.node.text:
        walk.make_volatile(journal, born)
        if isinstance(result, Promise):
            result.running = Running(site, start, len(walk.journal), born)
    return result


def is_awaited(call: Node) -> bool:
    while call.holder.type == "member_expression" and call.holder.holder.type == "call_expression":
        call = call.holder.holder  # `.then(…)`
    is_generic = call.first.type == "await_expression"  # the parser reads `await f<T>()` as `(await f)<T>()`
    return is_generic or call.holder.type in ("await_expression", "return_statement", "arrow_function")


def call_helper(walk: Walk, function: Function, args: list[Value], site: Node) -> Value:
    start = len(walk.drafts)
    result = (invoke if is_awaited(site) else call_unawaited)(walk, function, args, site)
    if len(walk.drafts) > start:
        walk.helper_called(function, site, start)
    return result


def count_parameters(function: Function) -> int:
    parameters = function.node.get("parameters")
    return 1 if parameters is None else len(parameters.children) + 3 * ("..." in parameters.text)


def _refuses(walk: Walk, function: Function, args: list[Value], site: Node) -> bool:
    frames = walk.frames
    is_inside_itself = any(frame.function and frame.function.node is function.node for frame in frames)
    is_wrapper = any(isinstance(value, Function) for value in args)  # which may be used inside its own callback
    if len(frames) >= MAX_DEPTH:
        reason, may_assert = f"calls go more than {MAX_DEPTH} deep here", True
    elif is_inside_itself and not is_wrapper:
        reason, may_assert = "the function calls itself", _may_assert(function)
    else:
        return False
    if walk.is_loading and unread.mentions_tests(function.node):
        raise TooComplexError(site, f"tests can't be listed where {reason}")
    if _only_computes(function, args):
        walk.gap("value", reason, site).makes_data = True
        return True
    walk.gap("act", reason, site)
    if may_assert or any(isinstance(value, Function) for value in within(args)):
        walk.unread_clause(site)
    return True


def _only_computes(function: Function, args: list[Value]) -> bool:
    """Whether it is given nothing but data, and calls nothing but itself and built-ins, as a deep merge does."""
    given = within(args)
    if holds_code(*args) or any(isinstance(one, HostValue) or origin_of(one) == "page" for one in given):
        return False
    for node in function.node.descendants():
        if node.type in ("throw_statement", "await_expression", "new_expression", "this"):
            return False
        if node.type == "call_expression":
            callee = node["function"]
            if callee.text != function.name and not pure.is_global_function(callee.text):
                return False
    return True


def _may_assert(function: Function) -> bool:
    for node in function.node.descendants():
        if node.type == "throw_statement":
            return True
        if node.type == "call_expression":
            name = (node["function"].get("property") or node["function"]).text
            if name != function.name and not _PLAYWRIGHT_CALL.fullmatch(name):
                return True
    return False


def _bind_parameters(walk: Walk, node: Node, args: list[Value], scope: Scope) -> None:
    if only := node.get("parameter"):
        bindings.bind(walk, only, args[0] if args else UNDEFINED, scope, only)
        return
    index = 0
    for parameter in node["parameters"].children:
        pattern = parameter["pattern"]
        if pattern.type == "rest_pattern":
            rest = args[index:]
            bindings.bind(
                walk,
                pattern.first,
                derive(pattern.text, *args) if has_spread(args[:index]) else bindings.listed(walk, [rest], pattern),
                scope,
                parameter,
            )
        elif pattern.type != "this":
            value = args[index] if index < len(args) else UNDEFINED
            if has_spread(args[: index + 1]):
                value = derive(pattern.text, *args)
            elif default := parameter.get("value"):
                value = bindings.or_default(walk, value, default, scope)
            if pattern.type == "identifier" and scope.origins is None:
                scope.fields[pattern.text] = value
            else:
                bindings.bind(walk, pattern, value, scope, parameter)
            index += 1


def _check_decorators(walk: Walk, method: Node) -> None:
    siblings = method.parent.children if method.parent else [method]
    index = siblings.index(method)
    while index and (decorator := siblings[index - 1]).type == "decorator":
        if not re.match(r"@\w*step\b", decorator.text, re.IGNORECASE):  # those only name the call in reports
            walk.gap("act", "what a decorator does is not followed", decorator)
        index -= 1
