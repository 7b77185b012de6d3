"""Statements: sequences, declarations, branches and the ways of leaving them."""

from collections.abc import Callable
from typing import Literal

from specjudge.compiler.javascript import bindings, blocks, classes, formulas, loops, modules, operators, unread
from specjudge.compiler.javascript.drafts import head_of
from specjudge.compiler.javascript.extents import Extent, Leave
from specjudge.compiler.javascript.inference import (
    derive,
    is_number,
    is_unknowable,
    truth,
)
from specjudge.compiler.javascript.values import (
    Function,
    HostValue,
    Obj,
    Scope,
    Unknown,
    Value,
    clock,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    MalformedError,
    Node,
)

TYPES_ONLY = frozenset({"type_alias_declaration", "interface_declaration", "ambient_declaration", "function_signature"})
_HARMLESS = TYPES_ONLY | {"empty_statement", "debugger_statement", "hash_bang_line"}
_HOISTED = ("function_declaration", "generator_function_declaration")


def execute(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    if node.type in _HARMLESS or node.type in _HOISTED:
        return None
    outer = walk.reached
    if walk.is_loading:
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
        if walk.is_loading and node.type == "return_statement":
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
    if walk.is_loading and len(walk.journal) > writes and _may_change_data(node):
        walk.modules.of(node).edits.update(dict.fromkeys((node, *walk.reached)))
    if isinstance(value, HostValue):
        walk.dropped(value, node)
    elif node.first.bare.type == "call_expression":
        unread.was_for_its_effect(value)


def _may_change_data(statement: Node) -> bool:
    is_in_method = any(node.type == "method_definition" for node in statement.ancestors())
    return not (is_in_method or statement.text.startswith(("module.", "exports.")) or unread.mentions_tests(statement))


def _declare(walk: Walk, node: Node, scope: Scope) -> None:
    for declarator in node.children:
        if declarator.type != "variable_declarator":
            continue
        initial = declarator.get("value")
        value = walk.evaluate(initial, scope) if initial else UNDEFINED
        if node.type != "variable_declaration" or (
            scope.parent is None and (initial or declarator["name"].text not in (scope.origins or ()))
        ):
            bindings.bind(walk, declarator["name"], value, scope, node)
        elif initial:  # it was declared when its function began
            bindings.bind(walk, declarator["name"], value, scope, None)
            if walk.is_loading and (home := scope.owner(declarator["name"].text)) and home.origins is not None:
                home.origins[declarator["name"].text] = (node, *walk.reached)


def _class(walk: Walk, node: Node, scope: Scope) -> None:
    scope.fields[node["name"].text] = classes.define(walk, node, scope)


def _enum(walk: Walk, node: Node, scope: Scope) -> None:
    members: dict[str, Value] = {}
    value: Value = -1
    for member in node["body"].children:
        given = member.get("value")
        value = walk.evaluate(given, scope) if given else operators.combine(walk, member, "+", value, 1)
        members[name := (member.get("name") or member).text.strip("'\"")] = value
        if is_number(value):
            members[str(formulas.concatenate(walk, [value], member))] = name
    bindings.bind(walk, node["name"], Obj(members), scope, node)


def _if(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    condition = operators.settled(walk, node["condition"], walk.evaluate(node["condition"], scope))
    otherwise = node.get("alternative")
    if (known := walk.truth(condition)) is not None:
        chosen = node["consequence"] if known else otherwise and otherwise.first
        return walk.execute(chosen, scope) if chosen else None
    start, doubts = len(walk.drafts), walk.count_doubts()
    leaves = []
    for arm, test in [(node["consequence"], "!!$[0]"), *([(otherwise.first, "!$[0]")] if otherwise else [])]:
        is_explained = len(walk.drafts) > start or walk.count_doubts() > doubts
        reason = "" if is_explained else "which way this branch goes can't be worked out from the source"
        with operators.branch(walk, node, condition, test, reason):
            leaves.append(walk.execute(arm, scope))
    return "return" if otherwise and all(leave in ("return", "throw") for leave in leaves) else None


def _switch(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    subject = walk.evaluate(node["value"], scope)
    cases = node["body"].children
    labels = [case.get("value") for case in cases]
    bodies = [[child for child in case.children if child is not case.get("value")] for case in cases]
    start = labels.index(None) if None in labels else len(cases)
    matches: bool | None = False
    for index, label in enumerate(labels):
        if (
            label
            and (matches := truth(operators.combine(walk, label, "===", subject, walk.evaluate(label, scope))))
            is not False
        ):
            start = index
            break
    inner = walk.scope_in(scope)
    switch = walk.push(Extent("switch", node))
    leave = None
    if matches is None:
        walk.gap("value", "which case applies can't be worked out from the source", node, head_of(node))
        for index, (label, body) in enumerate(zip(labels, bodies, strict=True)):
            with walk.uncertain(Extent("branch", node, optional=True, condition=subject)):
                if label and index > start:
                    walk.evaluate(label, scope)
                run_all(walk, body, inner)
    else:
        leave = run_all(walk, [statement for body in bodies[start:] for statement in body], inner)
    walk.pop()
    return None if leave == "break" or switch.doubts else leave


def _try(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    before, start = [extent.optional for extent in walk.extents], len(walk.drafts)
    finalizer = node.get("finalizer")
    swallows = finalizer is not None and any(one.type == "return_statement" for one in finalizer["body"].children)
    walk.push(Extent("try" if finalizer else "block", node))
    leave = _with_handler(walk, node, scope, swallows=swallows)
    walk.pop()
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


def _with_handler(walk: Walk, node: Node, scope: Scope, *, swallows: bool) -> Leave | None:
    handler = node.get("handler")

    def body() -> Leave | None:
        return walk.execute(node["body"], scope)

    def handle(handler: Node) -> Leave | None:
        inner = walk.scope_in(scope)
        if parameter := handler.get("parameter"):
            bindings.bind(walk, parameter, Unknown("error", explained=True), inner, handler)
        return walk.execute(handler["body"], inner)

    if not handler and not swallows:
        return body()
    # A catch that always throws again forgives nothing.
    rethrows = not swallows and handler is not None and always_throws(handler["body"])
    if handler and rethrows:
        rewind, leave, end = walk.rewind_point(), body(), len(walk.drafts)
        with walk.uncertain(Extent("catch", handler, optional=True)):
            handle(handler)
        if len(walk.drafts) == end and leave != "throw":  # it only reports the error
            return leave
        rewind()
    if handler and not swallows and (tried := blocks.caught(walk, node, body)):
        with operators.branch(walk, handler, tried[0], "!$[0]"):
            leaves = (tried[1], handle(handler))
        return "return" if all(leave in ("return", "throw") for leave in leaves) else None
    with walk.uncertain(Extent("block", node, optional=not rethrows), "errors in this block are caught"):
        leave = body()
    if not handler:
        return leave
    with walk.uncertain(Extent("catch" if rethrows else "block", handler, optional=True)):
        handle(handler)
    return leave if rethrows else None


def always_throws(block: Node) -> bool:
    ends_so = bool(block.children) and block.children[-1].type == "throw_statement"
    exits = ("return_statement", "break_statement", "continue_statement")
    return ends_so and not any(node.type in exits for node in block.descendants())


def _return(walk: Walk, node: Node, scope: Scope) -> Leave:
    value = walk.evaluate(node.first, scope) if node.children else UNDEFINED
    function, when = _leave(walk, ("function",), node)
    if function:
        is_overriding = any(outer.type == "finally_clause" for outer in node.ancestors())
        if is_overriding:  # it may replace any earlier result
            function.results = [(Unknown("finally"), earlier) for _, earlier in function.results]
        function.results.append((when, value))
    return "return"


def _jump(walk: Walk, node: Node, scope: Scope) -> Leave | None:
    if node.children:
        return None  # to a label, all of whose statement is in doubt already
    kind: Literal["break", "continue"] = "break" if node.type == "break_statement" else "continue"
    _leave(walk, ("loop", "switch") if kind == "break" else ("turn",), node)
    return kind


def _leave(walk: Walk, kinds: tuple[str, ...], node: Node) -> tuple[Extent | None, Value]:
    """The extent that a jump ends, and when it does. The rest of that extent runs only if the jump doesn't happen."""
    place = next((index for index in reversed(range(len(walk.extents))) if walk.extents[index].kind in kinds), None)
    if place is None:
        return None, True
    target, *left = walk.extents[place:]
    if not (doubts := sorted((doubt for extent in left for doubt in extent.doubts), key=lambda doubt: doubt.born)):
        return target, Unknown("return") if target.optional else True
    guards = [doubt.guard for doubt in doubts]
    code = " && ".join(f"$[{index}]" for index in range(len(guards)))
    # A `finally` runs after the jump all the same, which a guard on the rest would deny.
    if all(guards) and not any(extent.kind == "try" for extent in left):
        label = f"{node.text.split()[0].rstrip(';')} at line {node.line}"
        if (when := formulas.guard_for(walk, label, code, guards)) and (
            rest := formulas.guard_for(walk, f"no {label}", "!$[0]", [when])
        ):
            walk.doubt(target, rest)
            return target, when
    walk.doubt(target)
    condition = next((extent.condition for extent in left if is_unknowable(extent.condition)), None)
    target.condition = condition or target.condition
    return target, derive(node.text, condition)


def _throw(walk: Walk, node: Node, scope: Scope) -> Leave:
    start = len(walk.drafts)
    walk.escape(walk.evaluate(node.first, scope))  # a `catch` may get it
    if not walk.has_clause(start):
        walk.discard(start)  # it only words the error
    walk.thrown(node)
    return "throw"


def _labeled(walk: Walk, node: Node, scope: Scope) -> None:
    journal, born = len(walk.journal), next(clock)
    restore = walk.checkpoint()
    while True:  # any part of it may be skipped, so nothing that it assigns is known inside it either
        volatile = len(walk.volatile)
        with walk.uncertain(Extent("block", node, optional=True), "jumps to a label are not followed"):
            walk.execute(node["body"], scope)
        walk.make_volatile(journal, born)
        if len(walk.volatile) == volatile:
            return
        restore()


def _unfamiliar(walk: Walk, node: Node, scope: Scope) -> None:
    if node.type.endswith("expression"):  # as found inside a part that can't be parsed
        walk.evaluate(node, scope)
        return
    if not walk.is_loading and node.children:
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
    "for_statement": loops.with_condition,
    "while_statement": loops.with_condition,
    "do_statement": loops.with_condition,
    "import_statement": modules.run_import,
    "export_statement": modules.run_export,
}
