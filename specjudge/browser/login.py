"""Getting a session: by hand, from a form, or out of a browser that is already signed in."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error
from playwright.async_api import Locator as Live

from specjudge.browser.accounts import State
from specjudge.browser.actions import perform
from specjudge.browser.chromium import Chromium, quietly
from specjudge.browser.errors import Missed, Unreachable, first_line
from specjudge.browser.guard import header_list
from specjudge.browser.install import find_browser
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import CALM_SECONDS, Session, SessionSettings, open_session
from specjudge.domain.errors import UnusableError
from specjudge.domain.urls import origin
from specjudge.domain.vocabulary import Action

_USER_FIELD = "input[type=email], input[autocomplete~=username], input[type=text], input:not([type])"


def only_for(origins: frozenset[str], state: Any) -> State:
    """Without the sessions of other sites, such as the identity provider's."""
    hosts = {urlsplit(allowed).hostname or "" for allowed in origins}

    def is_sent_to_site(domain: str) -> bool:
        return any(host == domain.lstrip(".") or (domain.startswith(".") and host.endswith(domain)) for host in hosts)

    return {
        "cookies": [cookie for cookie in state["cookies"] if is_sent_to_site(cookie["domain"])],
        "origins": [stored for stored in state["origins"] if origin(stored["origin"]) in origins],
    }


def _values(state: Any) -> set[tuple[str, str]]:
    entries = state["cookies"] + [entry for stored in state["origins"] for entry in stored["localStorage"]]
    databases = {("", str(stored["indexedDB"])) for stored in state["origins"] if stored.get("indexedDB")}
    return {(entry["name"], entry["value"]) for entry in entries} | databases


def _if_changed(state: State, before: Any) -> State:
    if _values(state) <= _values(before):
        raise UnusableError("The sign-in changed no cookie and no storage, so nothing was saved.")
    return state


async def sign_in_by_form(
    chromium: Chromium,
    request_policy: RequestPolicy,
    settings: SessionSettings,
    login_path: str,
    user: str,
    password: str,
) -> State:
    """Nothing is traced or pictured, and the password is typed on allowed origins only."""
    seconds = settings.navigation_seconds * 3
    trouble = f"No sign-in form was found at {login_path}. Set login_path, or use `specjudge login`."
    async with open_session(chromium, request_policy, settings) as session:
        try:
            await perform(session, Action(kind="goto", values=(login_path,)))
            before = await session.context.storage_state(indexed_db=True)
            secret = await session.attempt(_fill_in(session, user, password), seconds)
            trouble = "The site did not accept STAGING_QA_EMAIL and STAGING_QA_PASSWORD: it still asks for a password."
            await session.attempt(_submit(session, secret), seconds)
        except Unreachable as error:
            raise UnusableError(str(error)) from None
        except Missed:
            raise UnusableError(_what_was_blocked(request_policy) or trouble) from None
        state = only_for(request_policy.origins, await session.context.storage_state(indexed_db=True))
    return _if_changed(state, before)


async def _fill_in(session: Session, user: str, password: str) -> Live:
    """Gives the password's field."""
    page, timeout = session.page, session.settings.action_seconds * 1000
    if session.request_policy.step_blocked.is_set():
        raise Missed("the login page is elsewhere")
    secret = page.locator("input[type=password]").filter(visible=True).first
    fields = page.locator(_USER_FIELD).filter(visible=True)
    await fields.first.wait_for(timeout=timeout)
    form = page.locator("form", has=page.locator("input[type=password]")).locator(_USER_FIELD).filter(visible=True)
    name = (form if await form.count() else fields).first
    await name.fill(user, timeout=timeout)
    if not await secret.count():  # a form in two steps
        await name.press("Enter")
    await secret.fill(password, timeout=timeout)
    return secret


async def _submit(session: Session, secret: Live) -> None:
    page, timeout = session.page, session.settings.action_seconds * 1000
    in_form = await secret.evaluate("field => Boolean(field.form)")
    button = page.get_by_role("button", name=re.compile(r"^\s*(?:(?:sign|log) ?in|continue|submit)\s*$", re.I))
    await (secret.press("Enter") if in_form or not await button.count() else button.first.click(timeout=timeout))
    await secret.wait_for(state="hidden", timeout=timeout)
    session.traffic.note_step()
    await session.traffic.quiet(session.settings.expect_seconds, CALM_SECONDS)
    if await secret.count():
        raise Missed("the form came back")


def _what_was_blocked(request_policy: RequestPolicy) -> str:
    if blocked := next((b for b in request_policy.blocked if b.hint and b.kind in ("navigation", "write")), None):
        return f"Signing in needs {blocked.request}, which was blocked. Use `specjudge login`, or set {blocked.hint}."
    return ""


async def sign_in_by_hand(
    chromium: Chromium,
    request_policy: RequestPolicy,
    settings: SessionSettings,
    url: str,
    channel: str | None,
    confirmed: Awaitable[None],
) -> State:
    """A person drives, so there is no guard. It ends when they confirm or close the window."""
    launcher = (await chromium.playwright()).chromium
    try:
        program = None if channel else find_browser(launcher)
        browser = await launcher.launch(headless=False, channel=channel, executable_path=program)
    except Error as error:
        raise UnusableError(
            f"No browser window could be opened: {first_line(error)}\n"
            "Without a screen, set STAGING_QA_EMAIL and STAGING_QA_PASSWORD instead."
        ) from None
    try:
        context = await browser.new_context(no_viewport=True, ignore_https_errors=settings.ignore_https_errors)
        page = await context.new_page()
        if request_policy.headers:
            await _send_headers(await context.new_cdp_session(page), request_policy)
        await page.goto(url)
        await asyncio.sleep(1)  # cookies that the login page sets by itself are no sign-in
        before = await context.storage_state(indexed_db=True)
        closed = asyncio.ensure_future(page.wait_for_event("close", timeout=0))
        waits = [closed, asyncio.ensure_future(confirmed)]
        await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        state = only_for(request_policy.origins, await context.storage_state(indexed_db=True))
    except Error as error:
        raise UnusableError(f"Signing in at {url} did not work: {first_line(error)}") from None
    finally:
        await quietly(browser.close())
    return _if_changed(state, before)


async def _send_headers(session: Any, request_policy: RequestPolicy) -> None:
    async def add(event: dict[str, Any]) -> None:
        headers = header_list({**request_policy.headers, **event["request"]["headers"]})
        with suppress(Error):
            await session.send("Fetch.continueRequest", {"requestId": event["requestId"], "headers": headers})

    session.on("Fetch.requestPaused", add)
    await session.send(
        "Fetch.enable", {"patterns": [{"urlPattern": f"{allowed}/*"} for allowed in request_policy.origins]}
    )


async def borrow_session(chromium: Chromium, cdp_url: str, origins: frozenset[str]) -> State:
    """Copy the session and disconnect: over CDP the guard would fail open if this process died."""
    try:
        browser = await (await chromium.playwright()).chromium.connect_over_cdp(cdp_url, no_defaults=True)
    except Error as error:
        raise UnusableError(
            f"No browser answers at {cdp_url}: {first_line(error)}\nStart Chrome with --remote-debugging-port."
        ) from None
    try:
        context = browser.contexts[0]
        # `storage_state` would open a tab in the person's browser, so storage is read from those that are open.
        tabs = {origin(page.url): page for page in context.pages if origin(page.url) in origins}
        entries = "Object.entries(localStorage).map(([name, value]) => ({name, value}))"
        stored = [{"origin": name, "localStorage": await page.evaluate(entries)} for name, page in tabs.items()]
        state = only_for(origins, {"cookies": await context.cookies(), "origins": stored})
    except Error as error:
        raise UnusableError(f"The session could not be copied from {cdp_url}: {first_line(error)}") from None
    finally:
        await quietly(browser.close())  # only disconnects
    if not _values(state):
        raise UnusableError(f"The browser at {cdp_url} has no session for {', '.join(sorted(origins))}. Sign in there.")
    return state
