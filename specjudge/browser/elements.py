"""Finding out about elements without changing them."""

from contextlib import suppress
from dataclasses import dataclass

from specjudge.browser.chromium import script
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.locators import durable
from specjudge.browser.session import Session
from specjudge.domain import snapshot
from specjudge.domain.vocabulary import Locator

_SECONDS = 10
_PLACE = script("place")
_MOST_DESCRIBED = 10
_DESCRIBE = """(all, most) => all.slice(0, most).map((element) => ({
  tag: element.localName, text: element.innerText ?? element.textContent, visible: element.checkVisibility(),
  attributes: [...element.attributes].filter(({name}) => /^(id|role|name|type|href|aria-|data-)/.test(name))
    .map(({name, value}) => `${name}=${JSON.stringify(value)}`).join(' '),
}))"""


@dataclass(frozen=True)
class Place:
    """Where on the page a locator's visible matches are. See scripts/place.js."""

    is_shown: bool = False
    in_content: bool = False
    is_password: bool = False
    is_sign_in_button: bool = False


async def place_of(session: Session, locator: Locator) -> Place:
    with suppress(Missed, Unsupported):
        return Place(**await session.attempt(session.live(locator).evaluate_all(_PLACE), _SECONDS))
    return Place()


async def identity(session: Session, locator: Locator) -> str:
    """An element's role and name."""
    tree = await session.attempt(session.live(locator).aria_snapshot(depth=1, timeout=_SECONDS * 1000), _SECONDS + 2)
    node = snapshot.parse(tree.partition("\n")[0])
    return node.identity if node else ""


async def locator_of_ref(session: Session, ref: str) -> Locator | None:
    """None if the element is no longer there."""
    live = session.page.get_by_ref(ref)
    with suppress(Missed):
        if await session.attempt(live.count(), _SECONDS):
            return await session.attempt(durable(live), _SECONDS)
    return None


async def count(session: Session, locator: Locator) -> int:
    return await session.attempt(session.live(locator).count(), _SECONDS)


async def describe(session: Session, locator: Locator) -> list[tuple[str, str, bool]]:
    """The first matches of a locator: their opening tag, their text, and whether they are visible."""
    found = await session.attempt(session.live(locator).evaluate_all(_DESCRIBE, _MOST_DESCRIBED), _SECONDS)
    return [(f"<{one['tag']} {one['attributes']}".strip() + ">", one["text"], one["visible"]) for one in found]
