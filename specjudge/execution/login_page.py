"""Telling a login page by its form and by how the browser got there, and whether the test expects it."""

import re
from contextlib import suppress
from itertools import takewhile
from urllib.parse import parse_qsl, urlsplit

from specjudge.browser.elements import place_of
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.expectations import measure
from specjudge.browser.navigation import wait_for_url, whole_url
from specjudge.browser.session import FrameState, Session
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.urls import path_of
from specjudge.domain.vocabulary import Action, Expectation, lacks_element, texts
from specjudge.execution.page_states import presences, state_at
from specjudge.execution.variables import Variables

# These words only add doubt. A page that configures signing in, such as /settings/sso, is no login page.
_LOGIN_PATH = re.compile(
    r"^(?!.*/(?:settings|security|docs|help)/)(?:.*/(?:log[-_]?[io]n|sign[-_]?[io]n|sessions?/new)|/sso|/auth)(?:\.\w+)?/?$",
    re.I,
)
_SIGNS_OUT = re.compile(r"(?:log|sign)s?[-_ ]?(?:out|off)(?!(?-i:[a-z]))", re.I)  # but no "catalog offers"
_LOGIN_WORD = re.compile(r"log[-_]?[io]n|sign[-_]?[io]n", re.I)


def is_login_url(url: str, login_path: str | None) -> bool:
    if not url.startswith("http"):
        return False
    path, fragment = path_of(url).rstrip("/"), url.partition("#")[2].partition("?")[0]
    if login_path and (configured := path_of(login_path).rstrip("/")) and path == configured:
        return True
    return bool(_LOGIN_PATH.search(path) or _LOGIN_PATH.search(fragment))


def may_sign_out(plan: Plan) -> bool:
    if any(
        action.kind == "cookies" or "setItem" in action.code or "removeItem" in action.code or ".clear(" in action.code
        for action in plan.actions
    ):
        return True
    words = (" ".join([item.source, *texts(item.typed)]) for item in plan.items)
    return any(_SIGNS_OUT.search(text) or "clearCookies" in text for text in words)


def ends_shared_session(planned: Planned, login_path: str | None) -> bool:
    """Whether it may end on the server the session that it starts with. It says so, or clicks its way to the login."""
    has_interacted = False
    for item in planned.plan.items if not planned.check.use.signed_out else ():
        typed, words = item.typed, texts(item.typed)
        is_login = any(_LOGIN_WORD.search(text) or (login_path and login_path in text) for text in words)
        if not isinstance(item, Clause) and _SIGNS_OUT.search(" ".join([item.source, *words])):
            return True
        if isinstance(typed, Action) and typed.kind == "goto" and is_login:
            return False  # what follows is done on a session of the test's own
        expects_url = isinstance(typed, Expectation) and typed.matcher == "toHaveURL" and not typed.negated
        if has_interacted and is_login and (expects_url or (isinstance(typed, Action) and typed.kind == "wait_url")):
            return True
        has_interacted |= isinstance(item, Gap) or (isinstance(typed, Action) and typed.interacts)
    return has_interacted and bool(_SIGNS_OUT.search(planned.check.title))


def _route(url: str) -> str:
    """Its path, with the part after `#` that some apps route by."""
    fragment = urlsplit(url).fragment.partition("?")[0]
    return (path_of(url).rstrip("/") + (fragment if fragment.startswith("/") else "")).rstrip("/")


class LoginPage:
    def __init__(self, session: Session, plan: Plan, variables: Variables, login_path: str | None) -> None:
        self._session, self._plan, self._variables, self._login_path = session, plan, variables, login_path
        self._has_session = bool(session.settings.state)
        self._opened = ""  # the URL of the last `goto`
        self._has_pressed = False  # since then

    def note(self, action: Action) -> None:
        if action.kind == "goto":
            self._opened, self._has_pressed = whole_url(self._session, str(action.values[0])), False
        elif action.kind in ("click", "dblclick", "press", "back", "forward", "switch_tab", "mouse"):
            self._has_pressed = True

    @property
    def _is_elsewhere(self) -> bool:
        """A redirect that only adds a language or a first tab to the path does not count."""
        asked, here = _route(self._opened), _route(self._session.page.url)
        return asked not in here if asked else bool(here)

    @property
    def _was_redirected(self) -> bool:
        return self._is_elsewhere and not self._has_pressed

    def is_certain(self, state: FrameState) -> bool:
        """Whether this is a login page, whatever else is on it."""
        has_login_url = is_login_url(self._session.page.url, self._login_path)
        return has_login_url or (self._was_redirected and state.asks_password)

    def is_likely(self, state: FrameState, *, is_in_doubt: bool) -> bool:
        """Whether it is one unless the check's own elements are on it. Weaker signs count only after a miss."""
        returns = (path_of(value) for _, value in parse_qsl(urlsplit(self._session.page.url).query) if "/" in value)
        will_return = path_of(self._opened) in returns
        has_weak_signs = is_in_doubt and self._was_redirected and (state.asks_user or will_return)
        return (state.asks_password and state.asks_user) or has_weak_signs

    async def is_expected(self, position: int) -> bool:
        """Whether the test opened this page, expects its URL or its words, or goes on to use its form."""
        was_opened = not self._is_elsewhere and not self._has_pressed
        if was_opened and (not self._has_session or is_login_url(self._opened, self._login_path)):
            return True
        # A session that is sent to the login page at once has ended. The page's words could match by chance.
        is_suspect = self._has_session and self._was_redirected
        here = state_at(self._plan, position)
        for expectation in presences(here):
            if expectation.matcher == "toHaveURL" and await self._holds(expectation):
                return True
            if expectation.locator and expectation.names_content and await self._holds(expectation):
                place = await place_of(self._session, self._variables.fill(expectation.locator))
                if place.is_sign_in_button or (place.in_content and not is_suspect):
                    return True
        ahead = takewhile(lambda item: not _opens_a_page(item), self._plan.items[position:])
        return await self._waits_for_this_url(here) or await self._uses_form([*here, *ahead], is_suspect)

    async def _holds(self, expectation: Expectation) -> bool:
        with suppress(Missed, Unsupported):
            if not self._variables.unbound(expectation):
                return (await measure(self._session, self._variables.resolve(expectation), at_once=True)).held
        return False

    async def _waits_for_this_url(self, items: tuple[PlanItem, ...]) -> bool:
        for action in (item.action for item in items if isinstance(item, Step) and item.action.kind == "wait_url"):
            with suppress(Missed, Unsupported):
                await wait_for_url(self._session, self._variables.fill(action), at_once=True)
                return True
        return False

    async def _uses_form(self, items: list[PlanItem], is_suspect: bool) -> bool:
        for typed in (item.typed for item in items):
            is_absence = isinstance(typed, Expectation) and typed.is_absence
            if typed and typed.locator and not lacks_element(typed) and not is_absence:
                place = await place_of(self._session, self._variables.fill(typed.locator))
                if (place.is_sign_in_button and typed.locator.names_its_element) or (
                    place.is_password and not is_suspect
                ):
                    return True
        return False


def _opens_a_page(item: PlanItem) -> bool:
    return isinstance(item, Step) and item.action.kind == "goto"
