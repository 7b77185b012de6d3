"""Reading a value from the page, and saying what state an element is in."""

import re
from typing import Any

from playwright.async_api import Locator as Live

from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import GRACE_SECONDS, Session
from specjudge.domain.vocabulary import Locator, Pattern
from specjudge.formulas import FormulaError, first_match
from specjudge.redaction import is_credential

_READERS = {
    "text": "text_content", "inner_text": "inner_text", "value": "input_value", "attribute": "get_attribute",
    "enabled": "is_enabled", "checked": "is_checked", "html": "inner_html",
}  # fmt: skip
_AT_ONCE = {"count": "count", "visible": "is_visible", "texts": "all_text_contents", "inner_texts": "all_inner_texts"}
_BOX = {
    "left": ("x",), "right": ("x", "width"), "width": ("width",),
    "top": ("y",), "bottom": ("y", "height"), "height": ("height",),
}  # fmt: skip
_INSIDE_A_VALUE = re.compile(r"(?<=\d)(?=[.,]?\d)|(?<=\d[.,])(?=\d)|(?<=[a-z])(?=[a-z])")


async def describe_state(session: Session, live: Live, otherwise: str) -> str:
    """Why an element could not be used or measured: it is absent, ambiguous or hidden, or else `otherwise`."""

    async def look() -> str:
        if (count := await live.count()) != 1:
            return f"{count} elements match" if count else "no such element"
        return otherwise if await live.is_visible() else "hidden"

    return await session.attempt(look(), GRACE_SECONDS)


async def read(session: Session, locator: Locator | None, reading: str, argument: str = "", *, seconds: float) -> Any:
    if reading == "url":
        return session.page.url
    if reading == "status":
        calls = [call for call in session.traffic.calls if call.status and argument in f"{call.method} {call.url}"]
        if not calls:
            raise Missed(f"no answered call matches {argument}")
        return calls[-1].status
    if reading == "cookies":
        await session.learn_secrets()
        return await session.attempt(session.context.cookies(), seconds)
    if reading == "title":
        return await session.attempt(session.page.title(), seconds)
    if reading == "storage":
        stored = session.page.evaluate("key => localStorage.getItem(key) ?? sessionStorage.getItem(key)", argument)
        if is_credential(argument, value := await session.attempt(stored, seconds) or ""):
            raise Unsupported("That entry is a credential.")
        return value
    if not locator:
        raise Unsupported(f"Reading {reading} needs an element.")
    live = session.live(locator)
    work: Any
    if reading in _AT_ONCE:
        work = getattr(live, _AT_ONCE[reading])()
    elif reading == "css":
        work = live.evaluate(
            "(element, name) => getComputedStyle(element).getPropertyValue(name)", argument, timeout=seconds * 1000
        )
    elif reading in _BOX or reading == "box":
        work = live.bounding_box(timeout=seconds * 1000)
    else:
        work = getattr(live, _READERS[reading])(*[argument] if argument else [], timeout=seconds * 1000)
    try:
        value = await session.attempt(work, seconds + GRACE_SECONDS)
    except Missed as error:
        raise Missed(await describe_state(session, live, otherwise=str(error))) from None
    return round(sum(value[side] for side in _BOX[reading]), 2) if reading in _BOX and value else value


def extracted(pattern: Pattern, text: str) -> str | None:
    try:
        found = first_match(pattern, text)
    except FormulaError as error:
        raise Unsupported(f"`extract` can't be used: {error}.") from None
    if not found or not (group := found[:2][-1]):
        return None
    part, start = group
    if part and any(_INSIDE_A_VALUE.match(text, end) for end in (start, start + len(part))):
        raise Unsupported("`extract` cuts a word or a number in two.")
    return part
