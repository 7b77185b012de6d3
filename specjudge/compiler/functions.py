"""Walking into a function of the project."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.compiler import bindings, classes, loops, seeding, statements, unread
from specjudge.compiler.extents import Extent, TooComplexError
from specjudge.compiler.inference import derive, either, has_spread
from specjudge.compiler.values import UNDEFINED, Array, Function, Obj, Scope, Unknown, Value, within
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

MAX_DEPTH = 16
_PLAYWRIGHT_CALL = re.compile(
    r"getBy\w+|locator|first|last|nth|filter|click|fill|press|hover|goto|reload|is[A-Z]\w+|count|waitFor\w*|log"
)


def invoke(walk: Walk, function: Function, args: list[Value], site: Node) -> Value:
    node = function.node
    if walk.collector is None or function.name:
        walk.reach(node)
    if _refuses(walk, function, args, site):
        return Unknown(site.text, "page", explained=True)
    scope = walk.scope_in(function.scope, is_function=True)
    if node.type != "arrow_function":
        scope.fields.update({"this": function.this, "super": function.home})
        if node.type == "function_expression" and (own_name := node.get("name")):
            scope.fields[own_name.text] = function
    if node.type == "method_definition":
        _check_decorators(walk, node)
    frame = walk.push(Extent("function", site, function=function))
    if node.type.startswith("generator"):
        walk.gap("value", "when a generator runs can't be worked out from the source", site)
        walk.doubt(frame)
    _bind_parameters(walk, node, args, scope)
    if function.name == "constructor" and function.home and isinstance(function.this, Obj):
        classes.keep_parameters(node, scope, function.this)
        if function.home.parent is None:
            classes.initialize_fields(walk, function.home, function.this)
    body = node["body"]
    if body.type != "statement_block":
        frame.results.append(walk.evaluate(body, scope))
    elif not statements.run_all(walk, body.children, scope):
        frame.results.append(UNDEFINED)
    walk.pop()
    if not frame.results or node.type.startswith("generator"):
        return Unknown(site.text)
    return either(site.text, *frame.results, condition=frame.condition)


def call_helper(walk: Walk, function: Function, args: list[Value], site: Node) -> Value:
    start = len(walk.drafts)
    result = invoke(walk, function, args, site)
    if len(walk.drafts) > start:
        seeding.fold(walk, start, site, f"{function.name or 'this'} works outside the page")
        if function.node.has_token("async"):
            walk.needs_await(site)
            unread.mark_if_held(walk, site, start)
    return result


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
    if walk.collector and loops.mentions_tests(function.node):
        raise TooComplexError(site, f"tests can't be listed where {reason}")
    walk.gap("act", reason, site)
    if may_assert or any(isinstance(value, Function) for value in within(args)):
        walk.unread_clause(site)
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
            bindings.bind(walk, pattern.first, Array(None if has_spread(rest) else rest), scope, parameter)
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
