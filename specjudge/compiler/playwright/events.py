"""Promises, waits for events, and listeners."""

from specjudge.compiler.javascript import calls, unread
from specjudge.compiler.javascript.drafts import Draft, shorten
from specjudge.compiler.javascript.inference import (
    derive,
    is_text,
    promised,
)
from specjudge.compiler.javascript.values import (
    Array,
    Call,
    Capture,
    Computed,
    Function,
    Promise,
    Regex,
    Scope,
    Unknown,
    Value,
    clock,
)
from specjudge.compiler.playwright import api, options
from specjudge.compiler.playwright.objects import Answer, Handle, Page, Watch
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk, is_wait
from specjudge.domain.vocabulary import (
    Action,
    Options,
    Text,
)
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

_NEW_TAB = ("popup", "page")
_BRANCHES = ("if_statement", "switch_statement", "ternary_expression", "binary_expression", "try_statement")


def settle(walk: SpecWalk, value: Value, node: Node) -> Value:
    """`await`"""
    if isinstance(value, Promise):
        running, value.running = value.running, None
        if running and any(
            store.born < running.born and (store, key) not in walk.volatile and not _holds_only_promises(store)
            for store, key, _ in walk.journal[running.journal :]
        ):
            reason = "this runs beside statements that change values, and may see the new ones"
            walk.gap_before(running.first_draft, reason, running.site)
        if isinstance(clause := value.clause, Draft) and walk.drafts[-1:] != [clause] and clause in walk.drafts:
            clause.beside_until, value.clause = walk.drafts[-1], None  # it was held while other things were done
        return settle(walk, value.value, node) if isinstance(value.value, Watch) else value.value
    if not isinstance(value, Watch):
        unread.was_for_its_effect(value)
        return value
    if value.result is None and value.event in _NEW_TAB:
        walk.step(Action(kind="switch_tab", values=(-1,), name=value.name), node)
        walk.tab = max(len(walk.tabs), 1)
        value.result = Page(walk.tab)
        walk.tabs.append(value.result)
    elif value.result is None and value.event == "filechooser":
        walk.step(Action(kind="await_watched", name=value.name), node)
        value.result = Handle("chooser", name=value.name)
    elif value.result is None:
        value.result = api.kept(walk, Action(kind="await_watched", name=value.name), node, value.event)
    return value.result


def _holds_only_promises(store: Value) -> bool:
    return isinstance(store, Array) and all(isinstance(item, Promise) for item in store.items or [None])


def combine(walk: SpecWalk, node: Node, method: str, scope: Scope) -> Value:
    """`Promise.all` and its kin."""

    def settled() -> Value:
        start = len(walk.drafts)
        given = next(iter(calls.spread_out(walk, node["arguments"], scope)), UNDEFINED)
        if method == "resolve" or not isinstance(given, Array) or given.items is None:
            _put_waits_last(walk, start, node)
            return given if method == "resolve" else derive(node.text, given)
        _start_expectations_first(walk, start, node)
        _put_waits_last(walk, start, node)
        return Array([settle(walk, item, node) for item in given.items])

    walk.needs_await(node)
    if method in ("all", "resolve"):
        return promised(settled())
    if method == "reject":
        unread.hidden(walk, node, "this makes the test fail")
    return derive(node.text, walk.maybe(node, f"Promise.{method} doesn't need each of these to succeed", settled))


def _start_expectations_first(walk: SpecWalk, start: int, node: Node) -> None:
    """In `[button.click(), expect(spinner).toBeVisible()]` both start at once."""
    drafts = walk.drafts[start:]
    if not any(map(_acts, drafts)):
        return
    own = [draft for draft in drafts if draft.kind == "clause" and draft.node.holder.holder.holder is node]
    if any(draft.kind == "gap" or draft.switches_tab or (draft.capture and not is_wait(draft)) for draft in drafts):
        own = []  # what they need may only be there later
    walk.drafts[start:] = own + [draft for draft in drafts if draft not in own]
    last_act = max(index for index, draft in enumerate(drafts) if _acts(draft))
    is_listed = node["arguments"].first.type == "array" and len(node["arguments"].first.children) > 1
    inner = [
        draft for draft in drafts[:last_act] if draft.kind == "clause" and draft.node.holder.type == "await_expression"
    ]
    if inner and is_listed:  # a helper's assertion may be meant for another element's action, or for one of its own
        walk.gap_before(start, "these run side by side, so an assertion may hold only during a later step", node)
        for draft in inner:
            draft.beside_until = drafts[-1] if draft.expectation and not draft.expectation.is_about_value else None


def _put_waits_last(walk: SpecWalk, start: int, node: Node) -> None:
    """In `[page.waitForURL(…), link.click()]` the wait ends only after the click."""
    drafts = walk.drafts[start:]
    waits = [draft for draft in drafts if is_wait(draft) and draft.node.holder.holder.holder is node]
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


def watch(walk: SpecWalk, page: Page | None, it: Call) -> Value:
    is_event = it.name == "waitForEvent"
    event = it.arg(0) if is_event else it.name.removeprefix("waitFor").lower()
    walk.enter(page, it.node)
    chosen = options.typed(walk.names, options.checked(it.arg(1), ("timeout",)))
    if not isinstance(event, str) or (is_event and event not in ("download", "filechooser", *_NEW_TAB)):
        raise UntypedError("the rules don't know this event")
    url: tuple[Text, ...] = ()
    if isinstance(predicate := it.arg(0), Function):
        try:
            chosen |= _condition(walk, predicate, it, event)
        except UntypedError as error:
            unread.gap(walk, it, "value", str(error))
            url = (walk.names.text(Unknown(f"{event} URL", explained=True)),)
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


def _condition(walk: SpecWalk, predicate: Function, it: Call, event: str) -> Options:
    """A predicate as a formula over the facts of each request or response. Raises UntypedError."""
    rewind, start, journal, born = walk.rewind_point(), len(walk.drafts), len(walk.journal), next(clock)
    facts = Capture(f"each {event}", "any")
    answer = Answer(facts, "request" if event == "request" else "response")
    fits = walk.settle(walk.invoke(predicate, [answer], it.node), it.node)
    is_pure = len(walk.drafts) == start and not walk.older_writes(born, journal)
    if is_pure and isinstance(fits, Computed):
        fits.label = fits.label if fits is facts else shorten(predicate.node.text.rpartition("=>")[2], 200)
        chosen: Options = {"condition": walk.names.of(fits), "each": walk.names.of(facts)}
        if not walk.names.is_open:
            return chosen
    rewind()
    raise UntypedError("the rules don't follow this condition on a request")


def listen(walk: SpecWalk, page: Page | None, it: Call) -> Value:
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
        walk.enter(page, it.node)
        values = (answers[0][0], *map(walk.names.string, answers[0][1]))
        walk.step(Action(kind="dialogs", values=values, options={"once": True} if it.name == "once" else {}), it.node)
    else:
        walk.gap("act", "how dialogs are answered can't be worked out from the source", it.node)
    walk.drafts += inner
    return UNDEFINED


def run_listener(walk: SpecWalk, handler: Function, it: Call, args: list[Value], *, may_act: bool = False) -> None:
    """It may run at any later time, so what it assigns is never known again."""
    start, journal, born = len(walk.drafts), len(walk.journal), next(clock)
    reason = "when this listener runs can't be worked out from the source"
    walk.maybe(it.node, reason, lambda: walk.invoke(handler, args, it.node), repeats=True)
    walk.make_volatile(journal, born)
    if not any(draft.kind == "clause" or (may_act and draft.uses_page) for draft in walk.drafts[start:]):
        walk.discard(start)
