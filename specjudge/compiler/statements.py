"""Statements: sequences, declarations, branches and the ways of leaving them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from specjudge.compiler import assertions, bindings, classes, loops, modules, operators, unread
from specjudge.compiler.drafts import head_of
from specjudge.compiler.extents import Extent, Leave
from specjudge.compiler.inference import is_number, is_unknowable, truth
from specjudge.compiler.values import UNDEFINED, Assertion, Function, Obj, Scope, Unknown, Value
from specjudge.specs.syntax import MalformedError, Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

TYPES_ONLY = frozenset({"type_alias_declaration", "interface_declaration", "ambient_declaration", "function_signature"})
_HARMLESS = TYPES_ONLY | {"empty_statement", "debugger_statement", "hash_bang_line"}
_HOISTED = ("function_declaration", "generator_function_declaration")


def execute(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    if node.type in _HARMLESS or node.type in _HOISTED:
        return None
    outer = walk.reached
    if walk.collector:
        walk.reached = dict(outer)  # what one declaration reaches is nothing to the next
    nesting, extents = walk.nesting, len(walk.extents)
    try:
        return _EXECUTORS.get(node.type, _unfamiliar)(walk, node, scope)
    except MalformedError as error:
        walk.nesting = nesting
        del walk.extents[extents:]
        unread.hidden(walk, error.node, "this code can't be parsed")
        return None
    finally:
        if walk.collector and node.type == "return_statement":
            outer.update(walk.reached)
        walk.reached = outer


def run_all(walk: Walk, nodes: list[Node], scope: Scope) -> Leave | None:
    for node in nodes:
        declaration = (node.get("declaration") or node) if node.type == "export_statement" else node
        if declaration.type in _HOISTED and (name := declaration.get("name")):
            scope.fields[name.text] = Function(declaration, scope, name.text)
    for node in nodes:
        if leave := walk.execute(node, scope):
            return leave
    return None


def _block(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    return run_all(walk, node.children, walk.scope_in(scope))


def _expression(walk: Walk, node: Node, scope: Scope) -> None:
    writes = len(walk.journal)
    value = walk.evaluate(node.first, scope)
    if walk.collector and len(walk.journal) > writes and _may_change_data(node):
        walk.modules.of(node).edits.update(dict.fromkeys((node, *walk.reached)))
    if isinstance(value, Assertion):
        walk.gap("value", "this expect calls no matcher", node)
        walk.unread_clause(node)
    elif node.first.bare.type == "call_expression":
        unread.was_for_its_effect(value)


def _may_change_data(statement: Node) -> bool:
    is_in_method = any(node.type == "method_definition" for node in statement.ancestors())
    return not (is_in_method or statement.text.startswith(("module.", "exports.")) or loops.mentions_tests(statement))


def _declare(walk: Walk, node: Node, scope: Scope) -> None:
    for declarator in node.children:
        if declarator.type != "variable_declarator":
            continue
        initial = declarator.get("value")
        value = walk.evaluate(initial, scope) if initial else UNDEFINED
        if node.type == "variable_declaration":
            bindings.declare_var(walk, declarator["name"], value, scope, node)
        else:
            bindings.bind(walk, declarator["name"], value, scope, node)


def _class(walk: Walk, node: Node, scope: Scope) -> None:
    scope.fields[node["name"].text] = classes.define(walk, node, scope)


def _enum(walk: Walk, node: Node, scope: Scope) -> None:
    members: dict[str, Value] = {}
    value: Value = -1
    for member in node["body"].children:
        given = member.get("value")
        value = walk.evaluate(given, scope) if given else value + 1 if is_number(value) else Unknown(member.text)
        members[(member.get("name") or member).text.strip("'\"")] = value
    bindings.bind(walk, node["name"], Obj(members), scope, node)


def _if(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    condition = walk.evaluate(node["condition"], scope)
    otherwise = node.get("alternative")
    if (known := truth(condition)) is not None:
        chosen = node["consequence"] if known else otherwise and otherwise.first
        return walk.execute(chosen, scope) if chosen else None
    leaves = []
    walk.gap("value", "which way this branch goes can't be worked out from the source", node, head_of(node))
    for arm in [node["consequence"], *([otherwise.first] if otherwise else [])]:
        with walk.uncertain(Extent("branch", node, optional=True, condition=condition)):
            leaves.append(walk.execute(arm, scope))
    return "return" if otherwise and all(leave in ("return", "throw") for leave in leaves) else None


def _switch(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    subject = walk.evaluate(node["value"], scope)
    cases = node["body"].children
    labels = [case.get("value") for case in cases]
    bodies = [[child for child in case.children if child is not case.get("value")] for case in cases]
    matches = [label is not None and operators.same(subject, walk.evaluate(label, scope)) for label in labels]
    inner = walk.scope_in(scope)
    switch = walk.push(Extent("switch", node))
    leave = None
    if None in matches:
        walk.gap("value", "which case applies can't be worked out from the source", node, head_of(node))
        for body in bodies:
            with walk.uncertain(Extent("branch", node, optional=True, condition=subject)):
                run_all(walk, body, inner)
    elif True in matches or None in labels:
        start = matches.index(True) if True in matches else labels.index(None)
        leave = run_all(walk, [statement for body in bodies[start:] for statement in body], inner)
    walk.pop()
    return None if leave == "break" or switch.optional else leave


def _try(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    before, start = [extent.optional for extent in walk.extents], len(walk.drafts)
    finalizer = node.get("finalizer")
    swallows = finalizer is not None and any(one.type == "return_statement" for one in finalizer["body"].children)
    handler = node.get("handler")
    # A catch that always throws again forgives nothing.
    rethrows = not swallows and (handler is None or always_throws(handler["body"]))
    if handler or swallows:
        with walk.uncertain(Extent("block", node, optional=not rethrows), "errors in this block are caught"):
            leave = walk.execute(node["body"], scope)
    else:
        leave = walk.execute(node["body"], scope)
    if handler:
        inner = walk.scope_in(scope)
        if parameter := handler.get("parameter"):
            bindings.bind(walk, parameter, Unknown("error", explained=True), inner, handler)
        with walk.uncertain(Extent("catch" if rethrows else "block", handler, optional=True)):
            walk.execute(handler["body"], inner)
        leave = leave if rethrows else None
    if finalizer:
        # It runs however the block was left.
        after = [extent.optional for extent in walk.extents]
        for extent, optional in zip(walk.extents, before, strict=True):
            extent.optional = optional
        end = len(walk.drafts)
        leave = walk.execute(finalizer["body"], scope) or leave
        walk.mark_cleanup(start, end)
        for extent, optional in zip(walk.extents, after, strict=True):
            extent.optional |= optional
    return leave


def always_throws(block: Node) -> bool:
    ends_so = bool(block.children) and block.children[-1].type == "throw_statement"
    exits = ("return_statement", "break_statement", "continue_statement")
    return ends_so and not any(node.type in exits for node in block.descendants())


def _return(walk: Walk, node: Node, scope: Scope) -> Leave:
    value = walk.evaluate(node.first, scope) if node.children else UNDEFINED
    if function := _leave(walk, ("function",)):
        function.results.append(value)
    return "return"


def _jump(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    if node.children:
        return None  # to a label, all of whose statement is in doubt already
    kind: Literal["break", "continue"] = "break" if node.type == "break_statement" else "continue"
    _leave(walk, ("loop", "switch") if kind == "break" else ("turn",))
    return kind


def _leave(walk: Walk, kinds: tuple[str, ...]) -> Extent | None:
    """The extent that a jump ends. If the jump may not happen, the rest of that extent may not run."""
    doubted, condition = False, None
    for extent in reversed(walk.extents):
        if extent.kind in kinds:
            if doubted:
                walk.doubt(extent)
                extent.condition = condition or extent.condition
            return extent
        doubted |= extent.doubted_from is not None
        condition = extent.condition if is_unknowable(extent.condition) else condition
    return None


def _throw(walk: Walk, node: Node, scope: Scope) -> Leave:
    start = len(walk.drafts)
    walk.evaluate(node.first, scope)
    if not walk.has_clause(start):
        walk.discard(start)  # it only words the error
    assertions.thrown(walk, node)
    return "throw"


def _labeled(walk: Walk, node: Node, scope: Scope) -> None:
    extent = Extent("block", node, optional=True)
    with walk.uncertain(extent, "jumps to a label are not followed"):
        walk.execute(node["body"], scope)


def _unfamiliar(walk: Walk, node: Node, scope: Scope) -> None:
    if node.type.endswith("expression"):  # as found inside a part that can't be parsed
        walk.evaluate(node, scope)
        return
    if not walk.collector and node.children:
        walk.gap("act", "the rules don't know this kind of statement", node)
    run_all(walk, node.children, scope)


_EXECUTORS: dict[str, Callable[[Walk, Node, Scope], Leave | None]] = {
    "statement_block": _block,
    "expression_statement": _expression,
    "lexical_declaration": _declare,
    "variable_declaration": _declare,
    "class_declaration": _class,
    "abstract_class_declaration": _class,
    "enum_declaration": _enum,
    "if_statement": _if,
    "switch_statement": _switch,
    "try_statement": _try,
    "return_statement": _return,
    "break_statement": _jump,
    "continue_statement": _jump,
    "throw_statement": _throw,
    "labeled_statement": _labeled,
    "for_in_statement": loops.for_each,
    "for_statement": loops.counted,
    "while_statement": loops.open_ended,
    "do_statement": loops.open_ended,
    "import_statement": modules.run_import,
    "export_statement": modules.run_export,
}
