"""Going to a page or a tab, and waiting for one, a request or a download."""

import asyncio
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from playwright._impl.isomorphic.url_match import url_matches

from specjudge.browser.errors import Missed, Unreachable, Unsupported
from specjudge.browser.fence import allow_origin
from specjudge.browser.visit import GRACE_SECONDS, Visit
from specjudge.domain.urls import origin, rebase


def site_url(visit: Visit, url: str) -> str:
    setting = visit.setting
    return rebase(url, setting.base_url, setting.use.base_url, visit.fence.origins)


async def navigate(visit: Visit, kind: str, url: str) -> None:
    setting, page = visit.setting, visit.page
    await visit.drain()
    if kind == "goto":
        url = urljoin(setting.base_url, url.strip())
        if origin(url) not in visit.fence.origins:  # the guard never sees data: or file: URLs
            visit.fence.block("navigation", f"GET {url}", "step", allow_origin(url))
            return
    visit.fence.interacting = False
    visit.traffic.note_step()
    visit.traffic.forget_pending()
    answered = len(visit.traffic.documents)
    move: Any = {"goto": page.goto, "reload": page.reload, "back": page.go_back, "forward": page.go_forward}[kind]
    moving = move(*[url] if url else [], wait_until="domcontentloaded", timeout=setting.navigation_seconds * 1000)
    try:
        await visit.attempt(moving, setting.navigation_seconds + GRACE_SECONDS)
    except Missed as error:
        said = str(error)
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in said or "ERR_INVALID_AUTH" in said:
            return  # an error status with no body: the status speaks for itself
        if visit.fence.tripped.is_set() or re.search("Download is starting|interrupted by another|ERR_ABORTED", said):
            return
        if len(visit.traffic.documents) == answered:
            raise Unreachable(_why_unreachable(url or page.url, said)) from None
        raise Missed("the page never finished loading") from None
    await wait_for_load(visit, "load")


def _why_unreachable(url: str, said: str) -> str:
    code = match[0] if (match := re.search(r"ERR_\w+", said)) else "no answer in time"
    if "ERR_CERT" in code:
        return (
            f"The certificate of {origin(url)} is not trusted ({code}). To accept it, set ignore_https_errors = true."
        )
    return f"{url} can't be reached ({code}). Check base_url, and that the site is up."


async def wait_for_load(visit: Visit, state: Any) -> None:
    """A frame that never loads, or a poll, keeps a healthy page from these states. The clauses decide."""
    seconds = visit.setting.expect_seconds
    if state == "networkidle":
        await visit.traffic.quiet(visit.setting.navigation_seconds, 0.5)
    else:
        with suppress(Missed):
            await visit.attempt(visit.page.wait_for_load_state(state, timeout=seconds * 1000), seconds + GRACE_SECONDS)


async def wait_for_url(visit: Visit, pattern: Any, seconds: float) -> None:
    pattern = site_url(visit, pattern) if isinstance(pattern, str) else pattern
    try:
        waiting = visit.page.wait_for_url(pattern, wait_until="commit", timeout=seconds * 1000)
        await visit.attempt(waiting, seconds + GRACE_SECONDS)
    except Missed:
        raise Missed(f"the URL stayed {visit.page.url}") from None
    await wait_for_load(visit, "load")


def watch(visit: Visit, name: str, values: list[Any], options: dict[str, Any]) -> None:
    event, pattern = values[0], values[1] if len(values) > 1 else None
    pattern = site_url(visit, pattern) if isinstance(pattern, str) else pattern
    seen = visit.watches[name] = asyncio.get_running_loop().create_future()

    def consider(thing: Any) -> None:
        if event != "download":
            request = thing.request if event == "response" else thing
            facts = {
                "method": request.method,
                "status": getattr(thing, "status", None),
                "ok": getattr(thing, "ok", None),
            }
            if not url_matches(visit.setting.base_url, thing.url, pattern) or not options.items() <= facts.items():
                return
        if not seen.done():
            seen.set_result(None)

    visit.page.on(event, consider)


async def await_watched(visit: Visit, name: str) -> None:
    if name not in visit.watches:
        raise Unsupported("The step that starts this wait was not carried out.")
    done, _ = await asyncio.wait([visit.watches[name]], timeout=visit.setting.navigation_seconds)
    if not done:
        raise Missed("it never came")


async def switch_tab(visit: Visit, index: int, seconds: float) -> None:
    context = visit.context
    if index == -1 and context.pages[-1:] == [visit.page]:
        await visit.attempt(context.wait_for_event("page", timeout=seconds * 1000), seconds + GRACE_SECONDS)
    if index >= len(context.pages):
        raise Missed(f"there are only {len(context.pages)} tabs")
    await visit.use_tab(context.pages[index])
    await wait_for_load(visit, "load")
