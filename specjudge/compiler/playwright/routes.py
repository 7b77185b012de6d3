"""`page.route`. One that passes requests on is harmless, an abort is carried out, and any other is a mock."""

import re
from urllib.parse import urlsplit

from specjudge.compiler.javascript.inference import (
    known_fields,
)
from specjudge.compiler.javascript.values import (
    OPEN,
    Call,
    Function,
    Native,
    Obj,
    Regex,
    Unknown,
    Value,
)
from specjudge.compiler.playwright import events, mock_answers
from specjudge.compiler.playwright.objects import Handle, Page
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.urls import origin
from specjudge.domain.vocabulary import (
    Action,
    Options,
    Text,
)
from specjudge.formulas.literals import UNDEFINED

_LOCAL = ("localhost", "127.0.0.1")
_METHODS = ("GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE")
_PASSES_ON = ("continue", "fallback")
_READERS = ("url", "method", "resourceType", "headers", "postData", "postDataJSON", "isNavigationRequest")


class _Handler:
    """What a route's handler does with a request, found by walking it."""

    def __init__(self, walk: SpecWalk, handler: Function, it: Call, method: str = "") -> None:
        self._walk, self._depth, self._start = walk, len(walk.extents), len(walk.drafts)
        self.answers: set[str] = set()  # all that it may do
        self.certain = ""  # what it does with every request, at once
        self.error_code = ""
        facts: dict[str, Value] = {name: Native(lambda _: Unknown("request", explained=True)) for name in _READERS}
        request = Obj(facts | ({"method": Native(lambda _: method)} if method else {}) | {OPEN: True})
        answers = {name: self._answer(name) for name in (*_PASSES_ON, "abort", "fulfill", "fetch")}
        events.run_listener(walk, handler, it, [Obj({**answers, "request": Native(lambda _: request)}), request])
        self.asserts = len(walk.drafts) > self._start

    def _answer(self, name: str) -> Native:
        def run(args: list[Value]) -> Value:
            walk = self._walk
            is_plain = not args or (name == "abort" and isinstance(args[0], str))
            answer = name if is_plain else "change"
            # The first extent and the first draft are the listener's own.
            is_sure = not any(extent.optional for extent in walk.extents[self._depth + 1 :])
            is_prompt = not any(draft.uses_page or draft.is_setup for draft in walk.drafts[self._start :])
            if is_sure and is_prompt and not self.answers and not self._awaits_before():
                self.certain, self.error_code = answer, str(args[0]) if args else ""
            self.answers.add(answer)
            return Unknown(name, explained=True)

        return Native(run)

    def _awaits_before(self) -> bool:
        """A handler that waits for something holds its request back."""
        functions = (frame.function for frame in self._walk.extents[self._depth :] if frame.function)
        awaited = (node for one in functions for node in one.node.descendants() if node.type == "await_expression")
        return any(not re.search(r"\.(abort|continue|fallback|fulfill)\(", node.text) for node in awaited)


def install(walk: SpecWalk, owner: Page | Handle, it: Call) -> Value:
    handler = it.arg(1)
    if walk.mock_answers is not None:
        mock_answers.note_route(walk, it)
        return UNDEFINED
    walk.hidden_mocks |= it.name == "routeWebSocket"
    if it.name != "route" or not isinstance(handler, Function) or not _is_carried_out(walk, owner, it, handler):
        walk.mocked = True
    if it.name != "route" and isinstance(handler, Function):
        events.run_listener(walk, handler, it, [Unknown("route", explained=True)])
    return UNDEFINED


def _is_carried_out(walk: SpecWalk, owner: Page | Handle, it: Call, handler: Function) -> bool:
    any_method = _Handler(walk, handler, it)
    by_method = dict.fromkeys(_METHODS, any_method)
    only_filters = bool(any_method.answers) and any_method.answers <= {*_PASSES_ON, "abort"}
    if only_filters and not any_method.certain and not any_method.asserts:
        by_method = {method: _Handler(walk, handler, it, method) for method in _METHODS}
    if not only_filters or not all(one.certain for one in by_method.values()):
        return only_filters and _is_elsewhere(walk, it.arg(0))
    if _aborts(walk) and any(one.certain == "continue" for one in by_method.values()):
        return False  # it would let through what an earlier route aborts
    if not (aborted := {method: one for method, one in by_method.items() if one.certain == "abort"}):
        return True
    given, pattern = known_fields(it.arg(2)), _pattern(walk, owner, it)
    if pattern is None or given is None or not isinstance(given.get("times", 1), int):
        return _is_elsewhere(walk, it.arg(0))
    options: Options = {"times": given["times"]} if "times" in given else {}
    options |= {"methods": list(aborted)} if len(aborted) < len(_METHODS) else {}
    options |= {"error_code": code} if (code := next(iter(aborted.values())).error_code) else {}
    walk.step(Action(kind="abort", values=(pattern,), options=options | _scope(owner)), it.node)
    return True


def remove(walk: SpecWalk, owner: Page | Handle, it: Call) -> Value:
    if not _aborts(walk):
        return UNDEFINED
    if it.name == "unrouteAll" and _is_sure(walk, owner):
        walk.step(Action(kind="unroute", options=_scope(owner)), it.node)
    elif len(it.args) == 1 and (pattern := _pattern(walk, owner, it)) is not None:
        walk.step(Action(kind="unroute", values=(pattern,), options=_scope(owner)), it.node)
    else:
        walk.mocked = True
    return UNDEFINED


def _aborts(walk: SpecWalk) -> bool:
    return any(draft.action and draft.action.kind == "abort" for draft in walk.drafts)


def _scope(owner: Page | Handle) -> Options:
    return {} if isinstance(owner, Page) else {"context": True}


def _is_sure(walk: SpecWalk, owner: Page | Handle) -> bool:
    """A step in a branch is the agent's to skip, and an abort must not be."""
    page = owner if isinstance(owner, Page) else owner.page
    is_here = page is not None and page.tab == walk.tab
    return is_here and not walk.in_shared_hook and not walk.is_conditional


def _pattern(walk: SpecWalk, owner: Page | Handle, it: Call) -> Text | None:
    """None if it is not known which of the judged site's requests it stands for."""
    url = it.arg(0)
    text = url.source if isinstance(url, Regex) else url
    if not isinstance(text, str) or not _is_sure(walk, owner):
        return None
    hosts = [*_LOCAL, *(urlsplit(own).hostname or "" for own in walk.own_urls)]
    if isinstance(url, str) and origin(url) and "*" not in origin(url):
        is_known = urlsplit(origin(url)).hostname in hosts or _is_elsewhere(walk, url)
    else:  # a host or a port inside a pattern can't be moved onto the judged site
        plain = text.replace("\\", "")
        is_known = not any(host in plain for host in hosts) and not re.search(r"://|:\d{2,5}\b", plain)
    return walk.names.text(url) if is_known else None


def _is_elsewhere(walk: SpecWalk, url: Value) -> bool:
    if not isinstance(url, str) or not url.startswith(("http://", "https://")):
        return False
    host = url.split("/")[2].partition(":")[0].lower()
    own = [*_LOCAL, *(urlsplit(own_url).hostname or "" for own_url in walk.own_urls)]
    # Another host of the same domain, such as its API's, is the site's own.
    return not set(host) & set("*{[") and all(host.split(".")[-2:] != other.split(".")[-2:] for other in own)
