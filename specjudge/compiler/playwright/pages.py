"""Methods of the page, and of Playwright's other objects."""

from contextlib import suppress

from specjudge.compiler.javascript import unread
from specjudge.compiler.javascript.inference import (
    is_number,
    is_text,
    known_fields,
    longest_of,
)
from specjudge.compiler.javascript.values import (
    Array,
    Call,
    Computed,
    Function,
    Obj,
    Promise,
    Regex,
    Unknown,
    Value,
)
from specjudge.compiler.playwright import actions, api, declarations, events, locators, options, routes
from specjudge.compiler.playwright.objects import Handle, Link, Loc, Page
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.vocabulary import (
    Action,
    ActionKind,
    Text,
)
from specjudge.formulas.literals import UNDEFINED

_NAVIGATION = ("timeout", "waitUntil")
_MOVES: dict[str, ActionKind] = {"reload": "reload", "goBack": "back", "goForward": "forward"}
_MOUSE = dict.fromkeys(("click", "dblclick", "down", "up"), "mouse") | dict.fromkeys(("move", "wheel"), "pointer")
_ON_ITS_TAB = {*_MOVES, "goto", "url", "title", "setViewportSize", "bringToFront", "waitForURL", "waitForLoadState"}
_HARMLESS = frozenset(
    {"screenshot", "pdf", "pause", "video", "viewportSize", "isClosed", "browserType", "version"}
)  # fmt: skip
_LOOKS = frozenset({"content", "cookies", "storageState", "consoleMessages", "pageErrors", "requests"})
_FINDS = frozenset({"$", "$$", "frame", "frames", "mainFrame", "pages", "opener", "contexts", "waitForNavigation"})
_CHANGES_BROWSER = frozenset(
    {"addInitScript", "addScriptTag", "addStyleTag", "setContent", "emulateMedia", "setExtraHTTPHeaders", "addCookies",
     "clearCookies", "grantPermissions", "clearPermissions", "setGeolocation", "setOffline", "exposeFunction",
     "exposeBinding", "newCDPSession"}
)  # fmt: skip


def call_page(walk: SpecWalk, page: Page, it: Call) -> Value:
    if it.name in locators.STARTERS:
        return locators.chained(Loc(page, ()), it)
    if it.name == "context":
        return Handle("context", page)
    if (it.name in actions.METHODS and it.name not in actions.SCRIPTS) or it.name == "waitForSelector":
        return _by_selector(walk, page, it)
    if it.name in ("$eval", "$$eval") and is_text(it.arg(0)) and page.tab is not None:
        links = (Link("css", it.arg(0)), Link("nth", 0))[: 2 if it.name == "$eval" else 1]
        return actions.perform(walk, Loc(page, links), Call(it.node, it.name, it.args[1:]))
    if it.name in actions.SCRIPTS:
        walk.focus(page, it.node)
    try:
        return _shared(walk, page, it) if (action := _action(walk, page, it)) is None else _take(walk, action, it)
    except UntypedError as error:
        return walk.untyped(it, str(error))


def _take(walk: SpecWalk, action: Action | Value, it: Call) -> Value:
    if not isinstance(action, Action):
        return Promise(action) if it.name == "title" else action
    walk.needs_await(it.node)
    is_used = it.node.holder.holder.type in ("variable_declarator", "assignment_expression", "member_expression")
    if action.navigates and is_used and it.node.holder.type == "await_expression":
        return api.kept(walk, action, it.node, "response")
    actions.take(walk, action, it)
    return Unknown(it.node.text)


def _action(walk: SpecWalk, page: Page, it: Call) -> Action | Value:
    """None if the method is no step."""
    first, names = it.arg(0), walk.names

    def action(kind: ActionKind, values: tuple[int | Text, ...], given: Value, allowed: tuple[str, ...]) -> Action:
        return Action(kind=kind, values=values, options=options.typed(names, options.checked(given, allowed)))

    if it.name in _ON_ITS_TAB:
        walk.enter(page, it.node)
    match it.name:
        case "goto" if is_text(first):
            return action("goto", (names.string(first, url=True),), it.arg(1), _NAVIGATION)
        case "reload" | "goBack" | "goForward":
            return action(_MOVES[it.name], (), first, _NAVIGATION)
        case "waitForURL" if is_text(first) or isinstance(first, Regex):
            return action("wait_url", (names.text(first, url=True),), it.arg(1), _NAVIGATION)
        case "waitForLoadState" if first is UNDEFINED or isinstance(first, str):
            return action("wait_load", (first if isinstance(first, str) else "load",), it.arg(1), ("timeout",))
        case "waitForTimeout" if is_number(
            delay := (first.longest if isinstance(first, Unknown | Computed) else first)
        ):
            return Action(kind="wait", values=(int(delay),))
        case "setViewportSize":
            width, height = ((known_fields(first) or {}).get(side) for side in ("width", "height"))
            if isinstance(width, int) and isinstance(height, int):
                return Action(kind="viewport", values=(width, height))
        case "url" | "title":
            return actions.capture(walk, it, "url" if it.name == "url" else "title")
        case "bringToFront":
            return UNDEFINED
    return None


def _by_selector(walk: SpecWalk, page: Page, it: Call) -> Value:
    """`page.click(selector)` and its like take the first match, unless they are told to be strict."""
    selector, rest = it.arg(0), it.args[1:]
    if not is_text(selector):
        return unread.gap(walk, it, "act", f"the rules don't know this form of {it.name}", "page")
    strict: Value = False
    if rest and isinstance(last := rest[-1], Obj) and isinstance(last.fields.get("strict"), bool):
        strict = last.fields["strict"]
        rest[-1] = Obj({name: value for name, value in last.fields.items() if name != "strict"})
    locator = Loc(page, (Link("css", selector),) if strict else (Link("css", selector), Link("nth", 0)))
    if it.name != "waitForSelector":
        return actions.perform(walk, locator, Call(it.node, it.name, rest))
    actions.perform(walk, locator, Call(it.node, "waitFor", rest))
    state = (known_fields(rest[0] if rest else UNDEFINED) or {}).get("state", "visible")
    return locator if state in ("visible", "attached") else Unknown(it.node.text, "page")


def _shared(walk: SpecWalk, owner: Page | Handle, it: Call) -> Value:
    """What pages and contexts have in common."""
    page = owner if isinstance(owner, Page) else owner.page
    if it.name in _HARMLESS:
        return Unknown(it.node.text)
    if it.name in ("exposeFunction", "exposeBinding") and isinstance(exposed := it.arg(1), Function):
        walk.gap("script", "functions of the test are not exposed to the page", it.node)
        events.run_listener(walk, exposed, it, [Unknown("argument", explained=True) for _ in range(4)], may_act=True)
        return UNDEFINED
    is_own = page is not None and page.tab is not None
    if it.name == "cookies" and is_own and not it.args:
        return Promise(actions.capture(walk, it, "cookies"))
    if it.name in ("addCookies", "clearCookies") and is_own:
        with suppress(UntypedError):
            chosen = options.as_json(walk, it.node, Array(it.args))
            return _take(walk, Action(kind="cookies", values=(it.name,), options=chosen), it)
    if it.name in actions.SCRIPTS or it.name in _CHANGES_BROWSER:
        walk.needs_await(it.node)
        return actions.script(walk, it if is_own else Call(it.node, f"the other page's {it.name}", it.args))
    if it.name in _LOOKS or it.name in _FINDS:
        return actions.look(walk, it, "page" if it.name in _FINDS else "value")
    match it.name:
        case "setDefaultTimeout" | "setDefaultNavigationTimeout":
            if (timeout := longest_of(it.arg(0))) is None:
                walk.gap("value", "this timeout can't be worked out from the source", it.node)
            elif page is not None and page.tab is not None:
                tab, for_navigation = page.tab if page is owner else None, "Navigation" in it.name
                walk.timeouts.set_default(tab, timeout, for_navigation=for_navigation, is_sure=not walk.is_conditional)
            return UNDEFINED
        case "route" | "routeFromHAR" | "routeWebSocket":
            return routes.install(walk, owner, it)
        case "unroute" | "unrouteAll":
            return routes.remove(walk, owner, it)
        case "on" | "once" | "addListener":
            return events.listen(walk, page, it)
        case "off" | "removeListener" | "removeAllListeners" if it.arg(0) not in ("dialog", UNDEFINED):
            return UNDEFINED
        case "waitForResponse" | "waitForRequest" | "waitForEvent":
            return events.watch(walk, page, it)
        case "close" if walk.phase == "after" or walk.in_shared_hook:
            return UNDEFINED
        case "newPage":
            return _new_page(walk, owner, it)
        case "newContext":
            walk.gap("setup", "a browser context of the test's own is not opened", it.node)
            return Handle("context")
        case "browser":
            return Handle("browser")
    raise UntypedError(f"the rules don't know this use of {it.name}")


def _new_page(walk: SpecWalk, owner: Page | Handle, it: Call) -> Page:
    is_own = isinstance(owner, Handle) and owner.page is not None
    if walk.tabs:
        walk.gap("act" if is_own else "setup", "the harness opens no second page by itself", it.node)
        return Page(None)
    walk.gap("setup" if it.args else "value", "the harness's page stands in for the one that the test opens", it.node)
    walk.tabs.append(Page())
    return walk.tabs[0]


def call_handle(walk: SpecWalk, handle: Handle, it: Call) -> Value:
    try:
        match handle.kind:
            case "context" | "browser":
                return _shared(walk, handle, it)
            case "keyboard" if it.name in ("press", "type", "insertText") and is_text(it.arg(0)):
                walk.enter(handle.page, it.node)
                chosen = options.typed(walk.names, options.checked(it.arg(1), ("delay",)))
                kind: ActionKind = "press" if it.name == "press" else "type" if it.name == "type" else "insert"
                return _take(walk, Action(kind=kind, values=(walk.names.entered(it.arg(0)),), options=chosen), it)
            case "clock":
                return actions.script(walk, Call(it.node, f"clock.{it.name}", it.args))
            case "request":
                return api.of_handle(walk, handle, it)
            case "mouse" if it.name in _MOUSE:
                walk.enter(handle.page, it.node)
                chosen = options.as_json(walk, it.node, Array(it.args))
                return _take(walk, Action(kind=_MOUSE[it.name], values=(it.name,), options=chosen), it)
            case "chooser" if it.name == "setFiles":
                values, chosen = actions.files(walk, it)
                return _take(walk, Action(kind="upload", values=values, options=chosen, name=handle.name), it)
            case "info":
                is_modifier = it.name in declarations.MODIFIERS
                return declarations.modify(walk, it.name, it) if is_modifier else Unknown(it.node.text, path="info")
            case "dialog":
                handle.calls.append((it.name, it.args))
                return Unknown(it.node.text, explained=True)
        walk.focus(handle.page, it.node)
        raise UntypedError(f"the rules don't know {handle.kind}.{it.name}")
    except UntypedError as error:
        walk.needs_await(it.node)
        return walk.untyped(it, str(error))
