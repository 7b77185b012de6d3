"""The texts that a live formula reads from the page."""

from dataclasses import dataclass

from specjudge.browser.chromium import quietly, script
from specjudge.browser.errors import Unsupported
from specjudge.browser.session import Session
from specjudge.domain.vocabulary import Locator

MOST_ELEMENTS = 1_000
_SECONDS = 10
_SHOWN = script("shown").replace("UNSEEN", script("unseen"))
_TEST_IDS = """name => [...document.querySelectorAll(`[${CSS.escape(name)}]`)]
  .filter((one) => one.checkVisibility()).map((one) => one.getAttribute(name))"""


@dataclass(frozen=True)
class Texts:
    texts: list[str]
    overlaps: bool  # one of its elements is, holds or lies in one of the other locator's


async def visible_texts(session: Session, locator: Locator, other: Locator | None = None) -> Texts:
    """With a space between the cells of a row. Raises Missed or Unsupported."""
    live = session.live(locator).filter(visible=True)
    if await session.attempt(live.count(), _SECONDS) > MOST_ELEMENTS:
        raise Unsupported(f"{locator} finds more than {MOST_ELEMENTS:,} elements.")
    is_same_frame = other and not any(part.kind == "frame" for part in (*other.parts, *locator.parts))
    handles = await session.attempt(session.live(other).element_handles(), _SECONDS) if other and is_same_frame else []
    try:
        found = await session.attempt(live.evaluate_all(_SHOWN, handles), _SECONDS)
    finally:
        for handle in handles:
            await quietly(handle.dispose())
    return Texts([text for text, _ in found], any(overlaps for _, overlaps in found))


async def visible_test_ids(session: Session) -> list[str]:
    """Of the visible elements, which no snapshot shows."""
    found: list[str] = await session.attempt(
        session.page.evaluate(_TEST_IDS, session.settings.test_id_attribute), _SECONDS
    )
    return found
