"""Carrying out an action."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin

from playwright._impl.isomorphic.url_match import url_matches
from playwright.async_api import Error
from playwright.async_api import Locator as Live

from specjudge.browser.chromium import script
from specjudge.browser.errors import Missed, Unreachable, Unsupported
from specjudge.browser.fence import allow_origin
from specjudge.browser.locators import native
from specjudge.browser.visit import CALM_SECONDS, Visit
from specjudge.domain.urls import origin, rebase
from specjudge.domain.vocabulary import Action, Locator
from specjudge.redaction import is_credential

_CONTROL = script("control")
_ON_ELEMENT = {
    "click": "click", "dblclick": "dblclick", "fill": "fill", "clear": "clear", "type": "press_sequentially",
    "press": "press", "check": "check", "uncheck": "uncheck", "hover": "hover", "focus": "focus", "blur": "blur",
    "scroll": "scroll_into_view_if_needed",
}  # fmt: skip
_READERS = {
    "text": "text_content", "inner_text": "inner_text", "value": "input_value", "attribute": "get_attribute",
    "enabled": "is_enabled", "checked": "is_checked",
}  # fmt: skip
_BOX = {
    "left": ("x",), "right": ("x", "width"), "width": ("width",),
    "top": ("y",), "bottom": ("y", "height"), "height": ("height",),
}  # fmt: skip
_LONGEST_WAIT_SECONDS = 30
_GRACE_SECONDS = 3  # for Playwright to report its own time-out, which says more than ours


class Undeclared(Unsupported):
    """An upload of a file that no `@qa-fixture` names."""


async def perform(visit: Visit, action: Action) -> Any:
    """Gives the value that a `capture` read."""
    options, values = native(action.options), native(action.values)
    timeout = options.pop("timeout", None)
    seconds = timeout / 1000 if timeout else visit.setting.action_seconds
    page = visit.page
    match action.kind:
        case "goto" | "reload" | "back" | "forward":
            await _navigate(visit, action.kind, site_url(visit, str(values[0])) if values else "")
        case "wait":
            await asyncio.sleep(min(float(values[0]) / 1000, _LONGEST_WAIT_SECONDS))
        case "wait_load":
            await _wait_for_load(visit, values[0] if values else "load")
        case "wait_url":
            await _wait_for_url(visit, values[0], timeout / 1000 if timeout else visit.setting.navigation_seconds)
        case "watch":
            _watch(visit, action.name, values, options)
        case "await_watched":
            await _await_watched(visit, action.name)
        case "viewport":
            await visit.attempt(page.set_viewport_size({"width": int(values[0]), "height": int(values[1])}), seconds)
        case "dialogs":
            accepts = values[0] == "accept"
            visit.dialog_answer = ("".join(values[1:]), bool(options.get("once"))) if accepts else None
        case "switch_tab":
            await _switch_tab(visit, int(values[0]), seconds)
        case "capture":
            await visit.traffic.quiet(visit.setting.expect_seconds, CALM_SECONDS)
            value = await read(visit, action.locator, *map(str, values), seconds=seconds)
            if "extract" not in options:
                return value
            await visit.survey()  # a part of a secret would get past the redactor, so it goes first
            found = options["extract"].search(visit.redactor.text(str(value)))
            return found[min(1, found.re.groups)] if found else None
        case _:
            await _operate(visit, action, values, options, seconds)
    return None


def site_url(visit: Visit, url: str) -> str:
    setting = visit.setting
    return rebase(url, setting.base_url, setting.use.base_url, visit.fence.origins)


async def _navigate(visit: Visit, kind: str, url: str) -> None:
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
        await visit.attempt(moving, setting.navigation_seconds + _GRACE_SECONDS)
    except Missed as error:
        said = str(error)
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in said or "ERR_INVALID_AUTH" in said:
            return  # an error status with no body: the status speaks for itself
        if visit.fence.tripped.is_set() or re.search("Download is starting|interrupted by another|ERR_ABORTED", said):
            return
        if len(visit.traffic.documents) == answered:
            raise Unreachable(_why_unreachable(url or page.url, said)) from None
        raise Missed("the page never finished loading") from None
    await _wait_for_load(visit, "load")


def _why_unreachable(url: str, said: str) -> str:
    code = match[0] if (match := re.search(r"ERR_\w+", said)) else "no answer in time"
    if "ERR_CERT" in code:
        return (
            f"The certificate of {origin(url)} is not trusted ({code}). To accept it, set ignore_https_errors = true."
        )
    return f"{url} can't be reached ({code}). Check base_url, and that the site is up."


async def _wait_for_load(visit: Visit, state: Any) -> None:
    """A frame that never loads, or a poll, keeps a healthy page from these states. The clauses decide."""
    seconds = visit.setting.expect_seconds
    if state == "networkidle":
        await visit.traffic.quiet(visit.setting.navigation_seconds, 0.5)
    else:
        with suppress(Missed):
            await visit.attempt(visit.page.wait_for_load_state(state, timeout=seconds * 1000), seconds + _GRACE_SECONDS)


async def _wait_for_url(visit: Visit, pattern: Any, seconds: float) -> None:
    pattern = site_url(visit, pattern) if isinstance(pattern, str) else pattern
    try:
        waiting = visit.page.wait_for_url(pattern, wait_until="commit", timeout=seconds * 1000)
        await visit.attempt(waiting, seconds + _GRACE_SECONDS)
    except Missed:
        raise Missed(f"the URL stayed {visit.page.url}") from None
    await _wait_for_load(visit, "load")


def _watch(visit: Visit, name: str, values: list[Any], options: dict[str, Any]) -> None:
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


async def _await_watched(visit: Visit, name: str) -> None:
    if name not in visit.watches:
        raise Unsupported("The step that starts this wait was not carried out.")
    done, _ = await asyncio.wait([visit.watches[name]], timeout=visit.setting.navigation_seconds)
    if not done:
        raise Missed("it never came")


async def _switch_tab(visit: Visit, index: int, seconds: float) -> None:
    context = visit.context
    if index == -1 and context.pages[-1:] == [visit.page]:
        await visit.attempt(context.wait_for_event("page", timeout=seconds * 1000), seconds + _GRACE_SECONDS)
    if index >= len(context.pages):
        raise Missed(f"there are only {len(context.pages)} tabs")
    await visit.use_tab(context.pages[index])
    await _wait_for_load(visit, "load")


async def control_at(visit: Visit, locator: Locator | None, seconds: float) -> dict[str, Any]:
    """What using an element, or the one with the focus, would set off. See scripts/control.js."""
    if locator:
        asking = visit.live(locator).evaluate(_CONTROL, timeout=seconds * 1000)
        return await visit.attempt(asking, seconds + _GRACE_SECONDS)  # type: ignore[no-any-return]
    for frame in reversed(visit.page.frames):
        focused = frame.locator(":focus:not(iframe)")
        matches = await visit.attempt(focused.count(), seconds) if frame.url else 0
        if matches:
            return await visit.attempt(focused.last.evaluate(_CONTROL), seconds)  # type: ignore[no-any-return]
    return {"words": "", "url": "", "on_enter": "", "is_password": False}


async def _operate(visit: Visit, action: Action, values: list[Any], options: dict[str, Any], seconds: float) -> None:
    files = _declared(visit, values) if action.kind == "upload" else []
    try:
        if (
            action.kind in ("fill", "type", "insert")
            and (await control_at(visit, action.locator, seconds))["is_password"]
        ):
            visit.redactor.learn_password(str(values[0]))
        if action.interacts:
            visit.fence.interacting = True
        if action.kind != "wait_for":
            visit.traffic.note_step()
        if action.locator:
            work = _on_element(visit, action, files or values, options | {"timeout": seconds * 1000})
        elif action.kind == "scroll":
            work = visit.page.mouse.wheel(0, int(values[0]))
        else:
            work = getattr(visit.page.keyboard, action.kind.replace("insert", "insert_text"))(str(values[0]), **options)
        await visit.attempt(work, seconds + _GRACE_SECONDS)
    except Missed as error:
        if not action.locator or not str(error).startswith("Timeout"):
            raise
        raise Missed(await describe_state(visit, visit.live(action.locator), otherwise="covered or moving")) from None


async def _on_element(visit: Visit, action: Action, values: list[Any], options: dict[str, Any]) -> None:
    assert action.locator
    live = visit.live(action.locator)
    match action.kind:
        case "select" if "index" in options or "label" in options or "value" in options:
            await live.select_option(**options)
        case "select":
            await live.select_option([str(value) for value in values], **options)
        case "upload":
            await _upload(visit, live, values, options["timeout"])
        case "drag":
            assert action.target
            await live.drag_to(visit.live(action.target), **options)
        case "mouse_down" | "mouse_up":
            await getattr(visit.page.mouse, action.kind.removeprefix("mouse_"))()
        case "mouse_move":
            if not (box := await live.bounding_box(**options)):
                raise Missed("hidden")
            right, down = values or (0, 0)
            await visit.page.mouse.move(
                box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down, steps=20
            )
        case "wait_for":
            await live.wait_for(state=values[0] if values else "visible", **options)
        case _:
            await getattr(live, _ON_ELEMENT[action.kind])(*map(str, values), **options)


def _declared(visit: Visit, wanted: list[Any]) -> list[Path]:
    uploads = visit.setting.uploads
    by_name = {path.name: path for path in uploads.values()} | uploads
    files = [by_name.get(PurePosixPath(str(name).replace("\\", "/")).name) for name in wanted]
    if None in files:
        name = wanted[files.index(None)]
        raise Undeclared(f"{name} is not a declared fixture. Add `// @qa-fixture: name=path` to the test.")
    return [file for file in files if file]


async def _upload(visit: Visit, live: Live, files: list[Path], timeout: float) -> None:
    if await live.evaluate("element => (element.control ?? element).type === 'file'", timeout=timeout):
        await live.set_input_files(files, timeout=timeout)
        return
    async with visit.page.expect_file_chooser(timeout=timeout) as opening:
        await live.click(timeout=timeout)
    await (await opening.value).set_files(files, timeout=timeout)


async def describe_state(visit: Visit, live: Live, otherwise: str) -> str:
    """Why an element could not be used or measured, in a few words."""

    async def look() -> str:
        if (count := await live.count()) != 1:
            return f"{count} elements match" if count else "no such element"
        if not await live.is_visible():
            return "hidden"
        with suppress(Error):
            if not await live.is_enabled(timeout=500):
                return "disabled"
        return otherwise

    return await visit.attempt(look(), _GRACE_SECONDS)


async def read(visit: Visit, locator: Locator | None, reading: str, argument: str = "", *, seconds: float) -> Any:
    if reading == "url":
        return visit.page.url
    if reading == "status":
        calls = [call for call in visit.traffic.calls if call.status and argument in f"{call.method} {call.url}"]
        if not calls:
            raise Missed(f"no answered call matches {argument}")
        return calls[-1].status
    if reading == "title":
        return await visit.attempt(visit.page.title(), seconds)
    if reading == "storage":
        stored = visit.page.evaluate("key => localStorage.getItem(key) ?? sessionStorage.getItem(key)", argument)
        if is_credential(argument, value := await visit.attempt(stored, seconds) or ""):
            raise Unsupported("That entry is a credential.")
        return value
    if not locator:
        raise Unsupported(f"Reading {reading} needs an element.")
    live = visit.live(locator)
    work: Any
    if reading in ("count", "visible", "texts"):
        work = {"count": live.count, "visible": live.is_visible, "texts": live.all_text_contents}[reading]()
    elif reading == "css":
        work = live.evaluate(
            "(element, name) => getComputedStyle(element).getPropertyValue(name)", argument, timeout=seconds * 1000
        )
    elif reading in _BOX:
        work = live.bounding_box(timeout=seconds * 1000)
    else:
        work = getattr(live, _READERS[reading])(*[argument] if argument else [], timeout=seconds * 1000)
    try:
        value = await visit.attempt(work, seconds + _GRACE_SECONDS)
    except Missed as error:
        raise Missed(await describe_state(visit, live, otherwise=str(error))) from None
    return round(sum(value[side] for side in _BOX[reading]), 2) if reading in _BOX and value else value
