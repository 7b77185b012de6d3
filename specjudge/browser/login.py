"""Getting a session: by hand, or out of a browser that is already signed in."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error

from specjudge.browser.chromium import Chromium, quietly
from specjudge.browser.errors import first_line
from specjudge.browser.guard import with_own_headers
from specjudge.browser.install import find_browser
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import SessionSettings
from specjudge.browser.stored_sessions import Entries, State, entries_of, with_session_storage
from specjudge.domain.errors import UnusableError
from specjudge.domain.urls import origin

_POLL_SECONDS = 0.25


def only_for(origins: frozenset[str], state: Any) -> State:
    """Without the sessions of other sites, such as the identity provider's. An origin's host may start with `*.`."""
    hosts = {urlsplit(allowed).hostname or "" for allowed in origins}

    def is_sent_to(host: str, domain: str) -> bool:
        return fnmatchcase(domain.lstrip("."), host) or (domain.startswith(".") and host.endswith(domain))

    return {
        "cookies": [cookie for cookie in state["cookies"] if any(is_sent_to(host, cookie["domain"]) for host in hosts)],
        "origins": [stored for stored in state["origins"] if origin(stored["origin"]) in origins],
    }


def _values(state: Any) -> set[tuple[str, str]]:
    storages = (stored.get(name, ()) for stored in state["origins"] for name in ("localStorage", "sessionStorage"))
    entries = state["cookies"] + [entry for storage in storages for entry in storage]
    databases = {("", str(stored["indexedDB"])) for stored in state["origins"] if stored.get("indexedDB")}
    return {(entry["name"], entry["value"]) for entry in entries} | databases


def if_changed(state: State, before: Any) -> State:
    if _values(state) <= _values(before):
        raise UnusableError("The sign-in changed no cookie and no storage, so nothing was saved.")
    return state


async def current_state(
    context: BrowserContext, request_policy: RequestPolicy, session_storage: dict[str, Entries] | None = None
) -> State:
    """A frame that may be embedded keeps its own session, which a silent sign-in needs."""
    origins, rules = request_policy.origins, request_policy.rules
    stored = session_storage or await entries_of(context.pages, "sessionStorage", origins)
    state = with_session_storage(await context.storage_state(indexed_db=True), stored)
    return only_for(origins | set(rules.frames), state)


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
        program = None if channel else find_browser(launcher, prefers_full=True)
        browser = await launcher.launch(headless=False, channel=channel, executable_path=program)
    except Error as error:
        raise UnusableError(
            f"No browser window could be opened: {first_line(error)}\n"
            "Without a screen, set STAGING_QA_EMAIL and STAGING_QA_PASSWORD instead."
        ) from None
    try:
        server = settings.proxy.server_for(url) if settings.proxy else None
        proxy = (
            server.for_playwright() | {"bypass": ",".join(settings.proxy.bypass)} if settings.proxy and server else None
        )
        context = await browser.new_context(
            no_viewport=True, ignore_https_errors=settings.ignore_https_errors, proxy=proxy
        )
        page = await context.new_page()
        if request_policy.headers:
            await _send_headers(await context.new_cdp_session(page), request_policy)
        await page.goto(url)
        await asyncio.sleep(1)  # cookies that the login page sets by itself are no sign-in
        before = await current_state(context, request_policy)
        closed = asyncio.ensure_future(page.wait_for_event("close", timeout=0))
        waits = [closed, asyncio.ensure_future(confirmed)]
        stored: dict[str, Entries] = {}
        while not any(wait.done() for wait in waits):  # session storage is gone once its tab is closed
            await asyncio.wait(waits, timeout=_POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            stored |= await entries_of(context.pages, "sessionStorage", request_policy.origins)
        for wait in waits:
            wait.cancel()
        state = await current_state(context, request_policy, stored)
    except Error as error:
        raise UnusableError(f"Signing in at {url} did not work: {first_line(error)}") from None
    finally:
        await quietly(browser.close())
    return if_changed(state, before)


async def _send_headers(session: Any, request_policy: RequestPolicy) -> None:
    async def add(event: dict[str, Any]) -> None:
        headers = with_own_headers(event["request"]["headers"], request_policy.headers)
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
        local, of_tabs = [await entries_of(context.pages, name, origins) for name in ("localStorage", "sessionStorage")]
        stored = [{"origin": name, "localStorage": entries} for name, entries in local.items()]
        state = only_for(
            origins, with_session_storage({"cookies": await context.cookies(), "origins": stored}, of_tabs)
        )
    except Error as error:
        raise UnusableError(f"The session could not be copied from {cdp_url}: {first_line(error)}") from None
    finally:
        await quietly(browser.close())  # only disconnects
    if not _values(state):
        raise UnusableError(f"The browser at {cdp_url} has no session for {', '.join(sorted(origins))}. Sign in there.")
    return state
