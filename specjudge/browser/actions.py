"""Carrying out an action."""

import asyncio
import base64
import json
import time
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Locator as Live

from specjudge.browser import navigation, page_scripts, routes
from specjudge.browser.answers import body_of, facts_of
from specjudge.browser.chromium import script
from specjudge.browser.errors import PAGE_LOADING, Missed, TimedOut, Undeclared, Unsupported
from specjudge.browser.locators import native
from specjudge.browser.readings import describe_state, extracted, read
from specjudge.browser.session import GRACE_SECONDS, Session
from specjudge.domain.actions import ACTIONS
from specjudge.domain.vocabulary import Action, Locator, Pattern, show, snake_case

_CONTROL = script("control")
_OPTION_INDEXES = """(element, values) =>
    values.map((value) => [...(element.control ?? element).options].findIndex((option) => option.value === value))"""


async def perform(session: Session, action: Action) -> Any:
    """Gives the value that it read, or the facts of what it got."""
    options, values = (
        native({name: value for name, value in action.options.items() if name != "extract"}),
        list[Any](action.values),
    )
    page, seconds = session.page, session.settings.seconds(options, session.settings.action_seconds)
    match action.kind:
        case "goto" | "reload" | "back" | "forward":
            got = await navigation.navigate(session, action.kind, str(values[0]) if values else "", options)
            return _kept(session, action, got)
        case "wait":
            await asyncio.sleep(min(float(values[0]) / 1000, session.settings.test_seconds))
        case "wait_load":
            await navigation.wait_for_load(session, values[0] if values else "load", options)
        case "wait_url":
            await navigation.wait_for_url(session, action)
        case "watch":
            await navigation.watch(session, action)
        case "await_watched":
            return _kept(session, action, await navigation.await_watched(session, action.name))
        case "body":
            return await body_of(session, session.answers.get(values[0]), seconds)
        case "script" | "capture" if action.code:
            return await page_scripts.run(session, action, seconds)
        case "wait_script":
            await page_scripts.wait_until_true(session, action, seconds)
        case "init_script":
            await page_scripts.run_on_each_load(session, action, seconds)
        case "cookies":
            await _change_cookies(session, values[0], json.loads(options["given"]), seconds)
        case "mouse" | "pointer":
            await _use_mouse(session, values[0], json.loads(options["given"]), seconds)
        case "upload" if action.name:
            await session.attempt(session.answers[action.name].set_files(_files(session, action)), seconds)
        case "abort":
            await routes.abort(session, values[0], options)
        case "unroute":
            await routes.unroute(session, values, options)
        case "viewport":
            await session.attempt(page.set_viewport_size({"width": int(values[0]), "height": int(values[1])}), seconds)
        case "dialogs":
            accepts = values[0] == "accept"
            session.dialog_answer = ("".join(values[1:]), bool(options.get("once"))) if accepts else None
        case "switch_tab":
            await navigation.switch_tab(session, int(values[0]), action.name, seconds)
        case "capture":
            value = await read(session, action.locator, *map(str, values), seconds=seconds)
            if not isinstance(extract := action.options.get("extract"), Pattern):
                return value
            await session.learn_secrets()  # a part of a secret would get past the redactor, so it goes first
            return extracted(extract, session.redactor.text(str(value)))
        case _:
            options.pop("timeout", None)
            await _operate(session, action, values, options, seconds)
    return None


def _kept(session: Session, action: Action, got: Any) -> dict[str, Any] | None:
    if action.name:
        session.answers[action.name] = got
    return facts_of(got) if "keep" in action.options else None


async def _change_cookies(session: Session, method: str, arguments: list[Any], seconds: float) -> None:
    first = arguments[0] if arguments else None
    if method == "clearCookies":
        return await session.attempt(session.context.clear_cookies(**first or {}), seconds)
    site = urlsplit(session.settings.site).hostname
    for cookie in first or ():  # the spec's are for its own site
        if "url" in cookie:
            cookie["url"] = navigation.site_url(session, cookie["url"])
        elif urlsplit(navigation.site_url(session, f"http://{cookie.get('domain', '').lstrip('.')}")).hostname == site:
            cookie["domain"] = site
    session.redactor.learn_state({"cookies": first or []})
    await session.attempt(session.context.add_cookies(first or []), seconds)


async def _use_mouse(session: Session, method: str, arguments: list[Any], seconds: float) -> None:
    chosen = arguments.pop() if arguments and isinstance(arguments[-1], dict) else {}
    session.traffic.note_step()
    using = getattr(session.page.mouse, method)
    try:
        await session.attempt(using(*arguments, **{snake_case(name): value for name, value in chosen.items()}), seconds)
    except TypeError as error:
        raise Unsupported(f"mouse.{method} can't take these arguments: {error}") from None


async def wait_for_element(session: Session, action: Action) -> None:
    """Until the element that an action is aimed at is in the page."""
    seconds = session.settings.seconds(action.options, session.settings.action_seconds)
    if action.locator:
        live = session.live(action.locator)
        try:
            await session.attempt(live.wait_for(state="attached", timeout=seconds * 1000), seconds + GRACE_SECONDS)
        except Missed as error:
            raise Missed(await describe_state(session, live, otherwise=str(error))) from None


async def control_at(session: Session, locator: Locator | None, seconds: float) -> dict[str, Any]:
    """What using an element, or the one with the focus, would set off. See scripts/control.js."""
    if locator:
        asking = session.live(locator).evaluate(_CONTROL, timeout=seconds * 1000)
        return await session.attempt(asking, seconds + GRACE_SECONDS)  # type: ignore[no-any-return]
    for frame in reversed(session.page.frames):
        focused = frame.locator(":focus:not(iframe)")
        matches = await session.attempt(focused.count(), seconds) if frame.url else 0
        if matches:
            return await session.attempt(focused.last.evaluate(_CONTROL), seconds)  # type: ignore[no-any-return]
    return {"words": "", "url": "", "on_enter": "", "is_password": False}


async def _operate(
    session: Session, action: Action, values: list[Any], options: dict[str, Any], seconds: float
) -> None:
    files = _files(session, action) if action.kind == "upload" else []
    options.pop("given", None)
    try:
        enters_text = action.kind in ("fill", "type", "insert")
        if enters_text and (await control_at(session, action.locator, seconds))["is_password"]:
            session.has_typed_password = True
            session.redactor.learn_password(str(values[0]))
        if action.kind != "wait_for":
            session.traffic.note_step()
        if action.locator:
            work = _on_element(session, action, files or values, options | {"timeout": seconds * 1000})
        elif action.kind == "scroll":
            work = session.page.mouse.wheel(0, int(values[0]))
        else:
            work = getattr(session.page.keyboard, action.kind.replace("insert", "insert_text"))(
                str(values[0]), **options
            )
        await session.attempt(work, seconds + GRACE_SECONDS)
    except TimedOut as error:
        out_of_time = f"time ran out after {seconds:g} s"
        if error.waited_for == PAGE_LOADING:
            raise Missed(f"{out_of_time}, while {PAGE_LOADING}") from None
        if not action.locator:
            raise
        live = session.live(action.locator)
        raise Missed(await describe_state(session, live, otherwise=error.waited_for or out_of_time)) from None


async def _on_element(session: Session, action: Action, values: list[Any], options: dict[str, Any]) -> None:
    assert action.locator
    live = session.live(action.locator)
    match action.kind:
        case "select" if "value" in options:
            wanted = options.pop("value")
            await live.select_option(index=await _indexes_of(live, wanted, options["timeout"]), **options)
        case "select" if "index" in options or "label" in options:
            await live.select_option(**options)
        case "select":
            await live.select_option([str(value) for value in values], **options)
        case "upload":
            await _upload(session, live, values, options["timeout"])
        case "drag":
            assert action.target
            await live.drag_to(session.live(action.target), **options)
        case "mouse_down" | "mouse_up":
            await getattr(session.page.mouse, action.kind.removeprefix("mouse_"))()
        case "mouse_move":
            if not (box := await live.bounding_box(**options)):
                raise Missed("hidden")
            right, down = values or (0, 0)
            await session.page.mouse.move(
                box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down, steps=20
            )
        case "wait_for":
            await live.wait_for(state=values[0] if values else "visible", **options)
        case _:
            await getattr(live, snake_case(ACTIONS[action.kind].methods[0]))(*map(str, values), **options)


async def _indexes_of(live: Live, wanted: str | list[str], timeout: float) -> list[int]:
    """Playwright for Python's `value` would also match a label."""
    deadline = time.monotonic() + timeout / 1000
    values = [wanted] if isinstance(wanted, str) else wanted
    while -1 in (indexes := await live.evaluate(_OPTION_INDEXES, values, timeout=timeout)):
        if time.monotonic() > deadline:
            raise Missed(f"no option has the value {show(values[indexes.index(-1)])}")
        await asyncio.sleep(0.1)
    return list(indexes)


def _files(session: Session, action: Action) -> list[Any]:
    """Those that the spec holds, or the declared fixtures that it names."""
    if given := action.options.get("given"):
        return [
            {"name": one["name"], "mimeType": one.get("mimeType", ""), "buffer": _bytes(one["buffer"], one["encoding"])}
            for one in json.loads(str(given))
        ]
    uploads, wanted = session.settings.uploads, action.values
    by_name = {path.name: path for path in uploads.values()} | uploads
    files = [by_name.get(PurePosixPath(str(name).replace("\\", "/")).name) for name in wanted]
    if None in files:
        name = wanted[files.index(None)]
        raise Undeclared(f"{name} is not a declared fixture. Add `// @qa-fixture: name=path` to the test.")
    return [file for file in files if file]


def _bytes(text: str, encoding: str) -> bytes:
    return base64.b64decode(f"{text}==", altchars=b"-_") if encoding == "base64" else text.encode(errors="replace")


async def _upload(session: Session, live: Live, files: list[Any], timeout: float) -> None:
    if await live.evaluate("element => (element.control ?? element).type === 'file'", timeout=timeout):
        await live.set_input_files(files, timeout=timeout)
        return
    async with session.page.expect_file_chooser(timeout=timeout) as opening:
        await live.click(timeout=timeout)
    await (await opening.value).set_files(files, timeout=timeout)
