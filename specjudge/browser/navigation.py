"""Going to a page or a tab, and waiting for one, a request or a download."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ada_url

from specjudge.browser.answers import facts_of
from specjudge.browser.errors import Missed, Unreachable, Unsupported
from specjudge.browser.locators import url_test
from specjudge.browser.request_policy import allow_origin
from specjudge.browser.session import GRACE_SECONDS, Session
from specjudge.domain.urls import origin, rebase
from specjudge.domain.vocabulary import Action, Pattern

TRUST_ADVICE = "Name your company's authority in NODE_EXTRA_CA_CERTS, or set ignore_https_errors = true."
PROXY_ADVICE = "Check its address and password, in HTTPS_PROXY or the Playwright config, or add the site to NO_PROXY."


def site_url(session: Session, url: str) -> str:
    settings = session.settings
    return rebase(url, settings.base_url, settings.use.base_url, session.request_policy.origins)


def url_matcher(session: Session, pattern: object) -> Any:
    """A glob or a Pattern, as Playwright takes it."""
    return url_test(pattern) if isinstance(pattern, Pattern) else site_url(session, str(pattern))


def whole_url(session: Session, url: str) -> str:
    """As a browser would write it."""
    try:
        return str(ada_url.join_url(session.settings.base_url, site_url(session, url.strip())))
    except ValueError:
        return url


async def navigate(session: Session, kind: str, url: str, options: dict[str, Any]) -> Any:
    """Gives the response, if there is one."""
    page, seconds = session.page, session.settings.seconds(options, session.settings.navigation_seconds)
    if kind == "goto":
        url = whole_url(session, url)
        if origin(url) not in session.request_policy.origins:  # the guard never sees data: or file: URLs
            session.request_policy.block("navigation", f"GET {url}", "step", allow_origin(url))
            return None
    session.traffic.note_step()
    session.traffic.forget_pending()
    answered = len(session.traffic.documents)
    move: Any = {"goto": page.goto, "reload": page.reload, "back": page.go_back, "forward": page.go_forward}[kind]
    moving = move(*[url] if url else [], wait_until=options.get("wait_until", "load"), timeout=seconds * 1000)
    try:
        return await session.attempt(moving, seconds + GRACE_SECONDS)
    except Missed as error:
        said = str(error)
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in said or "ERR_INVALID_AUTH" in said:
            return session.traffic.last_document  # an error status with no body, which Chromium replaces
        if session.request_policy.step_blocked.is_set() or re.search(
            "Download is starting|interrupted by another|ERR_ABORTED", said
        ):
            return None
        if len(session.traffic.documents) == answered:
            raise Unreachable(_why_unreachable(url or page.url, said)) from None
        raise Missed(f"the page did not finish loading within {seconds:g} s") from None


def _why_unreachable(url: str, said: str) -> str:
    code = match[0] if (match := re.search(r"ERR_\w+", said)) else "no answer in time"
    if "ERR_CERT" in code:
        return f"The certificate of {origin(url)} is not trusted ({code}). {TRUST_ADVICE}"
    if re.search("PROXY|TUNNEL|SOCKS", code):
        return f"{url} can't be reached through the proxy ({code}). {PROXY_ADVICE}"
    return f"{url} can't be reached ({code}). Check base_url, and that the site is up."


async def wait_for_load(session: Session, state: Any, options: dict[str, Any]) -> None:
    seconds = session.settings.seconds(options, session.settings.navigation_seconds)
    try:
        await session.attempt(session.page.wait_for_load_state(state, timeout=seconds * 1000), seconds + GRACE_SECONDS)
    except Missed:
        raise Missed(f"the page did not reach {state} within {seconds:g} s") from None


async def wait_for_url(session: Session, action: Action, *, at_once: bool = False) -> None:
    options: dict[str, Any] = {"timeout": 100, "wait_until": "commit"} if at_once else action.options
    pattern = url_matcher(session, action.values[0])
    seconds = session.settings.seconds(options, session.settings.navigation_seconds)
    try:
        waiting = session.page.wait_for_url(pattern, wait_until=options.get("wait_until"), timeout=seconds * 1000)
        await session.attempt(waiting, seconds + GRACE_SECONDS)
    except Missed:
        raise Missed(f"after {seconds:g} s it was at {session.page.url}") from None


async def watch(session: Session, action: Action, accepts: Callable[[Any], bool] | None = None) -> None:
    """Start listening. `accepts` takes the facts of a request or a response."""
    event, name, options = str(action.values[0]), action.name, action.options
    arguments = [url_matcher(session, pattern) for pattern in action.values[1:]]
    arguments += [lambda thing: accepts(facts_of(thing))] if accepts else []
    seconds = session.settings.seconds(options, session.settings.navigation_seconds)
    # A check that waits for a model must not have that time counted, so only `await_watched` limits its wait.
    timeout = 0 if session.settings.holdable else seconds * 1000
    expect_event = getattr(
        session.context if event == "page" else session.page, f"expect_{event}".replace("filechooser", "file_chooser")
    )
    listening = await expect_event(*arguments, timeout=timeout).__aenter__()
    seen = asyncio.ensure_future(listening.value)
    seen.add_done_callback(lambda done: done.cancelled() or done.exception())  # it fails if the page closes first
    session.watches[name] = (seen, seconds)


async def await_watched(session: Session, name: str) -> Any:
    if name not in session.watches:
        raise Unsupported("The step that starts this wait was not carried out.")
    seen, seconds = session.watches[name]
    done, _ = await asyncio.wait([seen], timeout=seconds)
    if not done or seen.exception():
        raise Missed(f"it did not come within {seconds:g} s")
    return seen.result()


async def switch_tab(session: Session, index: int, watch_name: str, seconds: float) -> None:
    if watch_name:
        return await session.use_tab(await await_watched(session, watch_name))
    context = session.context
    if index == -1 and set(context.pages) <= set(session.tabs):
        await session.attempt(context.wait_for_event("page", timeout=seconds * 1000), seconds + GRACE_SECONDS)
    tabs = list(dict.fromkeys([*session.tabs, *context.pages]))
    if index >= len(tabs):
        raise Missed(f"there are only {len(tabs)} tabs")
    await session.use_tab(tabs[index])
    if index == -1:
        with suppress(Missed):
            await wait_for_load(session, "load", {"timeout": seconds * 1000})
