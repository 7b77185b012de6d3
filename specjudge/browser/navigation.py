"""Going to a page or a tab, and waiting for one, a request or a download."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from specjudge.browser.errors import Missed, Unreachable, Unsupported
from specjudge.browser.locators import native
from specjudge.browser.request_policy import allow_origin
from specjudge.browser.session import GRACE_SECONDS, Session
from specjudge.domain.urls import origin, rebase
from specjudge.domain.vocabulary import Action


def site_url(session: Session, url: str) -> str:
    setting = session.setting
    return rebase(url, setting.base_url, setting.use.base_url, session.request_policy.origins)


async def navigate(session: Session, kind: str, url: str) -> None:
    setting, page = session.setting, session.page
    if kind == "goto":
        url = urljoin(setting.base_url, url.strip())
        if origin(url) not in session.request_policy.origins:  # the guard never sees data: or file: URLs
            session.request_policy.block("navigation", f"GET {url}", "step", allow_origin(url))
            return
    session.traffic.note_step()
    session.traffic.forget_pending()
    answered = len(session.traffic.documents)
    move: Any = {"goto": page.goto, "reload": page.reload, "back": page.go_back, "forward": page.go_forward}[kind]
    moving = move(*[url] if url else [], wait_until="domcontentloaded", timeout=setting.navigation_seconds * 1000)
    try:
        await session.attempt(moving, setting.navigation_seconds + GRACE_SECONDS)
    except Missed as error:
        said = str(error)
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in said or "ERR_INVALID_AUTH" in said:
            return  # an error status with no body: the status speaks for itself
        if session.request_policy.step_blocked.is_set() or re.search(
            "Download is starting|interrupted by another|ERR_ABORTED", said
        ):
            return
        if len(session.traffic.documents) == answered:
            raise Unreachable(_why_unreachable(url or page.url, said)) from None
        raise Missed("the page never finished loading") from None
    await wait_for_load(session, "load")


def _why_unreachable(url: str, said: str) -> str:
    code = match[0] if (match := re.search(r"ERR_\w+", said)) else "no answer in time"
    if "ERR_CERT" in code:
        return (
            f"The certificate of {origin(url)} is not trusted ({code}). To accept it, set ignore_https_errors = true."
        )
    return f"{url} can't be reached ({code}). Check base_url, and that the site is up."


async def wait_for_load(session: Session, state: Any) -> None:
    """A frame that never loads, or a poll, keeps a healthy page from these states. The clauses decide."""
    seconds = session.setting.expect_seconds
    if state == "networkidle":
        await session.traffic.quiet(session.setting.navigation_seconds, 0.5)
    else:
        with suppress(Missed):
            await session.attempt(
                session.page.wait_for_load_state(state, timeout=seconds * 1000), seconds + GRACE_SECONDS
            )


async def wait_for_url(session: Session, action: Action, *, at_once: bool = False) -> None:
    pattern, timeout = native(action.values[0]), 100 if at_once else action.options.get("timeout")
    pattern = site_url(session, pattern) if isinstance(pattern, str) else pattern
    seconds = float(str(timeout)) / 1000 if timeout else session.setting.navigation_seconds
    try:
        waiting = session.page.wait_for_url(pattern, wait_until="commit", timeout=seconds * 1000)
        await session.attempt(waiting, seconds + GRACE_SECONDS)
    except Missed:
        raise Missed(f"the URL stayed {session.page.url}") from None
    await wait_for_load(session, "load")


async def watch(session: Session, name: str, values: list[Any], options: dict[str, Any]) -> None:
    """Start listening. With conditions, the URL is a regular expression; Playwright itself matches a glob."""
    event, pattern = values[0], values[1] if len(values) > 1 else None
    pattern = site_url(session, pattern) if isinstance(pattern, str) else pattern

    def fits(thing: Any) -> bool:
        request = thing.request if event == "response" else thing
        facts = {"method": request.method, "status": getattr(thing, "status", None), "ok": getattr(thing, "ok", None)}
        return bool(re.search(pattern or "", thing.url)) and options.items() <= facts.items()

    arguments = [] if event == "download" else [fits if options else pattern]
    listening = await getattr(session.page, f"expect_{event}")(*arguments, timeout=0).__aenter__()
    seen = session.watches[name] = asyncio.ensure_future(listening.value)
    seen.add_done_callback(lambda done: done.cancelled() or done.exception())  # it fails if the page closes first


async def await_watched(session: Session, name: str) -> None:
    if name not in session.watches:
        raise Unsupported("The step that starts this wait was not carried out.")
    done, _ = await asyncio.wait([session.watches[name]], timeout=session.setting.navigation_seconds)
    if not done or session.watches[name].exception():
        raise Missed("it never came")


async def switch_tab(session: Session, index: int, seconds: float) -> None:
    context = session.context
    if index == -1 and context.pages[-1:] == [session.page]:
        await session.attempt(context.wait_for_event("page", timeout=seconds * 1000), seconds + GRACE_SECONDS)
    if index >= len(context.pages):
        raise Missed(f"there are only {len(context.pages)} tabs")
    await session.use_tab(context.pages[index])
    await wait_for_load(session, "load")
