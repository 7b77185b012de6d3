"""Listing a page's controls, and marking those that given locators reach."""

from collections.abc import Iterable
from contextlib import suppress

from specjudge.browser.elements import locator_of_ref
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.browser.snapshots import aria_snapshot
from specjudge.domain.scan import Control, grade
from specjudge.domain.snapshot import nodes_with_refs
from specjudge.domain.vocabulary import Locator

_MOST_CONTROLS = 150
_ROLES = frozenset(
    {"button", "link", "textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider",
     "spinbutton", "tab", "menuitem"}
)  # fmt: skip
# A locator that matches several elements here is meant for another state of the page.
_MARK = """all => all.length === 1 && all.forEach((element) => (window.__reached ??= new WeakSet())
  .add(element.control ?? element.closest('a, button, [role=button], [role=tab]') ?? element))"""
_FACTS = """element => ({
  touched: Boolean(window.__reached?.has(element)),
  limits: Object.fromEntries(['required', 'type', 'min', 'max', 'step', 'minlength', 'maxlength', 'pattern', 'accept']
    .filter((name) => element.matches('input, textarea, select') && element.hasAttribute(name))
    .map((name) => [name, element.getAttribute(name)])
    .filter(([name, value]) => name !== 'type' || /email|url|number|date|tel|file/.test(value))),
})"""
_OUT_OF_SIGHT = """() => ({
  'hidden controls, as in a closed menu or dialog':
    [...document.querySelectorAll('a[href], button, input:not([type=hidden]), select, textarea')]
      .filter((element) => !element.checkVisibility()).length,
  'canvases, whose contents are only pixels': document.querySelectorAll('canvas').length,
})"""


async def list_controls(session: Session, reached: Iterable[Locator]) -> tuple[list[Control], list[str]]:
    """The controls, and notes on what could not be seen."""
    for known in reached:
        with suppress(Missed, Unsupported):
            await session.attempt(session.live(known).evaluate_all(_MARK), 5)
    found = [node for node in nodes_with_refs((await aria_snapshot(session)).splitlines()) if node.role in _ROLES]
    controls = []
    for node in found[:_MOST_CONTROLS]:
        with suppress(Missed, Unsupported):
            if locator := await locator_of_ref(session, node.ref):
                facts = await session.attempt(session.page.get_by_ref(node.ref).evaluate(_FACTS), 5)
                controls.append(
                    Control(role=node.role, name=node.name, locator=str(locator), grade=grade(locator), **facts)
                )
    counts = await session.attempt(session.page.evaluate(_OUT_OF_SIGHT), 5)
    counts[f"controls that kept changing, or came after the first {_MOST_CONTROLS}"] = len(found) - len(controls)
    return controls, [f"{what}: {count}" for what, count in counts.items() if count]
