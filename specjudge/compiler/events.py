"""Promises, waits for events, and listeners."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.compiler import actions, calls, options, unread
from specjudge.compiler.drafts import Draft
from specjudge.compiler.inference import concatenate, derive, is_text
from specjudge.compiler.options import UntypedError
from specjudge.compiler.values import (
    UNDEFINED,
    Array,
    Call,
    Function,
    Handle,
    Page,
    Regex,
    Scope,
    Template,
    Unknown,
    Value,
    Watch,
)
from specjudge.domain.vocabulary import Action, Options, Text, literal_pattern
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_BRANCHES = ("if_statement", "switch_statement", "ternary_expression", "binary_expression", "try_statement")


def settle(walk: Walk, value: Value, node: Node) -> Value:
    """`await`"""
    if not isinstance(value, Watch):
        unread.was_for_its_effect(value)
        return value
    if value.result is None and value.event == "popup":
        walk.step(Action(kind="switch_tab", values=(-1,)), node)
        walk.tab = max(len(walk.tabs), 1)
        value.result = Page(walk.tab)
        walk.tabs.append(value.result)
    elif value.result is None:
        walk.step(Action(kind="await_watched", name=value.name), node)
        value.result = Unknown(value.event)
    return value.result


def combine(walk: Walk, node: Node, method: str, scope: Scope) -> Value:
    """`Promise.all` and its kin."""

    def settled() -> Value:
        start = len(walk.drafts)
        args = calls.spread_out(walk, node["arguments"], scope)
        _put_waits_last(walk, start, node)
        given = args[0] if args else UNDEFINED
        if isinstance(given, Array) and given.items is not None and method != "resolve":
            return Array([settle(walk, item, node) for item in given.items])
        return given if method == "resolve" else derive(node.text, given)

    walk.needs_await(node)
    if method in ("all", "resolve"):
        return settled()
    if method == "reject":
        unread.hidden(walk, node, "this makes the test fail")
    return derive(node.text, walk.maybe(node, f"Promise.{method} doesn't need each of these to succeed", settled))


def _put_waits_last(walk: Walk, start: int, node: Node) -> None:
    """In `[page.waitForURL(…), link.click()]` the wait ends only after the click."""
    drafts = walk.drafts[start:]
    waits = [draft for draft in drafts if unread.is_wait(draft) and draft.node.holder.holder.holder is node]
    acts = [index for index, draft in enumerate(drafts) if _acts(draft)]
    early = [wait for wait in waits if acts and drafts.index(wait) < acts[-1]]
    walk.drafts[start:] = [draft for draft in drafts if draft not in early] + early
    # A helper's wait may be meant for a later element's action, or for one of its own.
    for draft in drafts[: acts[0]] if acts else ():
        if draft.action and draft.action.kind in ("await_watched", "wait_url", "switch_tab") and draft not in waits:
            walk.gap_before(start, "these run side by side, so a wait may end only after a later step", node)
            draft.optional = True


def _acts(draft: Draft) -> bool:
    if draft.action is None:
        return draft.kind == "gap" and draft.uses_page
    return draft.action.interacts or draft.action.navigates


def watch(walk: Walk, page: Page | None, it: Call) -> Value:
    is_event = it.name == "waitForEvent"
    event = it.arg(0) if is_event else it.name.removeprefix("waitFor").lower()
    if event == "filechooser":
        walk.gap("value", "the rules don't follow a file chooser", it.node)
        return Unknown("file chooser", "page", explained=True)
    actions.enter(walk, page, it)
    chosen = options.typed(walk.names, options.checked(it.arg(1), ("timeout",)))
    if event in ("popup", "page"):
        return Watch("popup", "")
    if not isinstance(event, str) or (is_event and event != "download"):
        raise UntypedError("the rules don't know this event")
    url: tuple[Text, ...] = ()
    if isinstance(predicate := it.arg(0), Function):
        try:
            pattern, conditions = _conditions(walk, predicate)
        except UntypedError as error:
            unread.gap(walk, it, "value", str(error))
            pattern, conditions = Unknown(f"{event} URL", explained=True), {}
        url, chosen = (walk.names.text(pattern),), chosen | conditions
    elif not is_event:
        if not is_text(predicate) and not isinstance(predicate, Regex):
            raise UntypedError(f"the rules don't know this form of {it.name}")
        url = (walk.names.text(predicate, url=True),)
    walk.watches += 1
    name = f"{event} {walk.watches}"
    walk.step(Action(kind="watch", values=(event, *url), options=chosen, name=name), it.node)
    walk.needs_await(it.node)
    promise = Watch(event, name)
    return settle(walk, promise, it.node) if it.node.holder.type == "expression_statement" else promise


def _conditions(walk: Walk, predicate: Function) -> tuple[Value, Options]:
    """Of `r => r.url().includes(…) && r.status() === 200 && r.request().method() === "POST"`."""
    refusal = UntypedError("the rules don't follow this condition on a request")
    parameters = predicate.node.get("parameter") or predicate.node["parameters"]
    body = predicate.node["body"].bare
    if body.type == "statement_block" and [child.type for child in body.children] == ["return_statement"]:
        body = body.first.first.bare
    if not (parameter := re.match(r"\(?\s*(\w+)", parameters.text)):
        raise refusal
    walk.reach(predicate.node)

    def asked(node: Node) -> str:
        return re.sub(rf"^{parameter[1]}(\.request\(\))?", "", re.sub(r"\s", "", node.text))

    def constant(node: Node) -> Value:
        if any(n.type == "call_expression" or n.text == parameter[1] for n in node.descendants()):
            raise refusal
        return walk.evaluate(node, predicate.scope)

    urls: list[Value] = []
    found: Options = {}
    terms = [body]
    while terms:
        term = terms.pop().bare
        sign = term["operator"].text if term.type == "binary_expression" else ""
        arguments = term["arguments"].children if term.type == "call_expression" else []
        if sign == "&&":
            terms += [term["left"], term["right"]]
        elif sign in ("===", "==") and (field := asked(term["left"])) in (".status()", ".method()"):
            if field[1:-2] in found or not isinstance(wanted := constant(term["right"]), str | int):
                raise refusal
            found[field[1:-2]] = wanted
        elif asked(term) == ".ok()":
            found["ok"] = True
        elif len(arguments) == 1 and asked(term["function"]) in (".url().includes", ".url().endsWith"):
            ending = "$" if term["function"].text.endswith("endsWith") else ""
            urls.append(Regex(_literally(constant(arguments[0]), ending)))
        elif len(arguments) == 1 and asked(arguments[0]) == ".url()" and term["function"].text.endswith(".test"):
            urls.append(constant(term["function"]["object"]))
        else:
            raise refusal
    if len(urls) > 1 or not all(isinstance(url, Regex) for url in urls):
        raise refusal
    return urls[0] if urls else Regex("."), found


def _literally(text: Value, ending: str) -> Value:
    if not is_text(text):
        raise UntypedError("the URL can't be worked out from the source")
    parts = text.parts if isinstance(text, Template) else [text]
    escaped = [literal_pattern(p) if isinstance(p, str) else p for p in parts]
    return concatenate([*escaped, ending], "URL")


def listen(walk: Walk, page: Page | None, it: Call) -> Value:
    event, handler = it.arg(0), it.arg(1)
    if not isinstance(handler, Function):
        if isinstance(handler, Unknown) and handler.path.startswith("console.") and event != "dialog":
            return UNDEFINED
        return unread.call(walk, page, Call(it.node, "the listener", it.args))
    if event != "dialog":
        given = Unknown(str(event) if isinstance(event, str) else "event", explained=True)
        given.origin = "page" if event in ("popup", "page", "filechooser") or not isinstance(event, str) else "value"
        run_listener(walk, handler, it, [given], may_act=True)
        return UNDEFINED
    dialog, start = Handle("dialog"), len(walk.drafts)
    run_listener(walk, handler, it, [dialog], may_act=True)
    answers = [(name, args) for name, args in dialog.calls if name in ("accept", "dismiss", "unread")]
    branches = any(node.type in _BRANCHES for node in handler.node.descendants())
    inner, walk.drafts[start:] = walk.drafts[start:], []
    if len(answers) == 1 and answers[0][0] != "unread" and not branches and all(map(is_text, answers[0][1])):
        actions.enter(walk, page, it)
        values = (answers[0][0], *map(walk.names.string, answers[0][1]))
        walk.step(Action(kind="dialogs", values=values, options={"once": True} if it.name == "once" else {}), it.node)
    else:
        walk.gap("act", "how dialogs are answered can't be worked out from the source", it.node)
    walk.drafts += inner
    return UNDEFINED


def run_listener(walk: Walk, handler: Function, it: Call, args: list[Value], *, may_act: bool = False) -> None:
    """It may run at any later time, so what it assigns is never known again."""
    start, journal = len(walk.drafts), len(walk.journal)
    reason = "when this listener runs can't be worked out from the source"
    walk.maybe(it.node, reason, lambda: walk.invoke(handler, args, it.node), repeats=True)
    walk.volatile.update((store, key) for store, key, _ in walk.journal[journal:])
    if not any(draft.kind == "clause" or (may_act and draft.uses_page) for draft in walk.drafts[start:]):
        walk.discard(start)
