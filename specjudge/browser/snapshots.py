"""Snapshots and masked screenshots."""

import base64
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Frame
from playwright.async_api import Locator as Live

from specjudge.browser.elements import identity
from specjudge.browser.errors import Hung, Missed, Unsupported
from specjudge.browser.session import FrameState, Session
from specjudge.domain.vocabulary import Locator

_SECONDS = 10
_OUTLINE = """all => all.slice(0, 20).reverse().forEach((element) => {
  element.style.setProperty('outline', '3px solid #e5484d', 'important');
  element.style.setProperty('outline-offset', '2px', 'important');
  element.scrollIntoViewIfNeeded();
})"""


@dataclass(frozen=True)
class PageSnapshot:
    """The page at one moment. Parts that a hung or crashed page would not give are empty."""

    aria: str = ""
    picture: bytes = b""
    state: FrameState | None = None


async def aria_snapshot(session: Session) -> str:
    """The accessibility tree, with refs. Not yet redacted."""
    return await session.attempt(session.page.aria_snapshot(mode="ai", timeout=_SECONDS * 1000), _SECONDS + 2)


async def screenshot(session: Session, of: Locator | None = None) -> bytes:
    return await _masked(session, await session.learn_secrets(), of)


async def _masked(session: Session, states: dict[Frame, FrameState], of: Locator | None) -> bytes:
    if session.page.main_frame not in states:
        raise Hung  # its secrets can't be found, so it is not pictured
    masks: list[Live] = []
    for frame in session.page.frames:
        if not (state := states.get(frame)):
            if frame.parent_frame and frame.url.startswith("http"):
                masks.append(frame.parent_frame.locator("iframe"))
            continue
        # Only what the page already shows is named to it: a cookie that scripts can't read stays unknown to them.
        masks += [frame.get_by_text(secret) for secret in session.redactor.found_in(state.text)]
        if any(map(session.redactor.found_in, state.fields)):
            fields = frame.locator("input, textarea")
            values = await session.attempt(fields.evaluate_all("all => all.map((field) => field.value)"), _SECONDS)
            masks += [fields.nth(index) for index, value in enumerate(values) if session.redactor.found_in(value)]
    device = session.settings.use.context
    is_scaled = device.get("is_mobile") or device.get("device_scale_factor", 1) != 1
    if session.devtools and not (masks or of or is_scaled):  # Playwright would take four more round trips
        taken = await session.attempt(session.devtools.send("Page.captureScreenshot"), _SECONDS)
        return base64.b64decode(taken["data"])
    subject = session.live(of) if of else session.page
    taking = subject.screenshot(mask=masks, mask_color="#555", caret="initial", scale="css", timeout=_SECONDS * 1000)
    return await session.attempt(taking, _SECONDS + 2)


async def page_snapshot(session: Session, outline: Locator | None = None) -> PageSnapshot:
    states, text, picture = await session.learn_secrets(), "", b""
    if state := states.get(session.page.main_frame):
        with suppress(Missed, Unsupported):
            text = await aria_snapshot(session)
            if outline:
                await session.attempt(session.live(outline).evaluate_all(_OUTLINE), 2)
        with suppress(Missed):
            picture = await _masked(session, states, None)
    return PageSnapshot(text, picture, state)


async def shown(session: Session, locator: Locator | None) -> tuple[str, bytes]:
    """The text and picture of one element, or of the page, for an opinion."""
    live = session.live(locator) if locator else session.page.locator("body")
    text = await session.attempt(live.inner_text(timeout=_SECONDS * 1000), _SECONDS + 2)
    if not text.strip():  # a field or an icon: its name and value are what it shows
        text = await identity(session, locator) if locator else ""
    box = await session.attempt(live.bounding_box(timeout=_SECONDS * 1000), _SECONDS + 2)
    fits = box is not None and min(box["width"], box["height"]) > 0 and max(box["width"], box["height"]) <= 2000
    return text, await screenshot(session, locator if fits else None)
