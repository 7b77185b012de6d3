"""Snapshots and masked screenshots."""

import re
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Frame
from playwright.async_api import Locator as Live

from specjudge.browser.errors import Hung, Missed, Unsupported
from specjudge.browser.locators import durable
from specjudge.browser.visit import Survey, Visit
from specjudge.domain.vocabulary import Locator

_SECONDS = 10
_MOST_DESCRIBED = 10
_DESCRIBE = """(all, most) => all.slice(0, most).map((element) => ({
  tag: element.localName, text: element.innerText ?? element.textContent, visible: element.checkVisibility(),
  attributes: [...element.attributes].filter(({name}) => /^(id|role|name|type|href|aria-|data-)/.test(name))
    .map(({name, value}) => `${name}=${JSON.stringify(value)}`).join(' '),
}))"""
_OUTLINE = """all => all.slice(0, 20).reverse().forEach((element) => {
  element.style.setProperty('outline', '3px solid #e5484d', 'important');
  element.style.setProperty('outline-offset', '2px', 'important');
  element.scrollIntoViewIfNeeded();
})"""


@dataclass(frozen=True)
class Portrait:
    """The page at one moment. Parts that a hung or crashed page would not give are empty."""

    snapshot: str = ""
    picture: bytes = b""
    survey: Survey | None = None


async def snapshot(visit: Visit) -> str:
    """The accessibility tree, with refs. Not yet redacted."""
    return await visit.attempt(visit.page.aria_snapshot(mode="ai", timeout=_SECONDS * 1000), _SECONDS + 2)


async def screenshot(visit: Visit, of: Locator | None = None) -> bytes:
    return await _masked(visit, await visit.survey(), of)


async def _masked(visit: Visit, surveys: dict[Frame, Survey], of: Locator | None) -> bytes:
    if visit.page.main_frame not in surveys:
        raise Hung  # its secrets can't be found, so it is not pictured
    masks: list[Live] = []
    for frame in visit.page.frames:
        if not (survey := surveys.get(frame)):
            if frame.parent_frame and frame.url.startswith("http"):
                masks.append(frame.parent_frame.locator("iframe"))
            continue
        # Only what the page already shows is named to it: a cookie that scripts can't read stays unknown to them.
        masks += [frame.get_by_text(secret) for secret in visit.redactor.found_in(survey.text)]
        if any(map(visit.redactor.found_in, survey.fields)):
            fields = frame.locator("input, textarea")
            values = await visit.attempt(fields.evaluate_all("all => all.map((field) => field.value)"), _SECONDS)
            masks += [fields.nth(index) for index, value in enumerate(values) if visit.redactor.found_in(value)]
    subject = visit.live(of) if of else visit.page
    taking = subject.screenshot(mask=masks, mask_color="#555", caret="initial", scale="css", timeout=_SECONDS * 1000)
    return await visit.attempt(taking, _SECONDS + 2)


async def portrait(visit: Visit, outline: Locator | None = None) -> Portrait:
    surveys, text, picture = await visit.survey(), "", b""
    if survey := surveys.get(visit.page.main_frame):
        with suppress(Missed, Unsupported):
            text = await snapshot(visit)
            if outline:
                await visit.attempt(visit.live(outline).evaluate_all(_OUTLINE), 2)
        with suppress(Missed):
            picture = await _masked(visit, surveys, None)
    return Portrait(text, picture, survey)


async def shown(visit: Visit, locator: Locator | None) -> tuple[str, bytes]:
    """The text and picture of one element, or of the page, for an opinion."""
    live = visit.live(locator) if locator else visit.page.locator("body")
    text = await visit.attempt(live.inner_text(timeout=_SECONDS * 1000), _SECONDS + 2)
    if not text.strip():  # a field or an icon: its name and value are what it shows
        text = await identity(visit, locator) if locator else ""
    box = await visit.attempt(live.bounding_box(timeout=_SECONDS * 1000), _SECONDS + 2)
    fits = box is not None and min(box["width"], box["height"]) > 0 and max(box["width"], box["height"]) <= 2000
    return text, await screenshot(visit, locator if fits else None)


async def identity(visit: Visit, locator: Locator) -> str:
    """An element's role and name."""
    tree = await visit.attempt(visit.live(locator).aria_snapshot(depth=1, timeout=_SECONDS * 1000), _SECONDS + 2)
    found = re.match(r"""- '?(\w+(?: "(?:[^"\\]|\\.)*")?)""", tree)
    return found[1] if found else ""


async def locator_of_ref(visit: Visit, ref: str) -> Locator | None:
    """None if the element is no longer there."""
    live = visit.page.get_by_ref(ref)
    with suppress(Missed):
        if await visit.attempt(live.count(), _SECONDS):
            return await visit.attempt(durable(live), _SECONDS)
    return None


async def count(visit: Visit, locator: Locator) -> int:
    return await visit.attempt(visit.live(locator).count(), _SECONDS)


async def describe(visit: Visit, locator: Locator) -> list[tuple[str, str, bool]]:
    """The first matches of a locator: their opening tag, their text, and whether they are visible."""
    found = await visit.attempt(visit.live(locator).evaluate_all(_DESCRIBE, _MOST_DESCRIBED), _SECONDS)
    return [(f"<{one['tag']} {one['attributes']}".strip() + ">", one["text"], one["visible"]) for one in found]
