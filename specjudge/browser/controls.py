"""Listing a page's controls, and marking those that given locators reach."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress

from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.visit import Visit
from specjudge.domain.scan import Control, grade
from specjudge.domain.vocabulary import Locator

_MOST_CONTROLS = 150
_ROLES = "button|link|textbox|searchbox|combobox|listbox|checkbox|radio|switch|slider|spinbutton|tab|menuitem"
_CONTROL = re.compile(rf"""^ *- '?({_ROLES})\b(?: ("(?:[^"\\]|\\.)*"))?.*?\[ref=(\w+)\]""", re.M)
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


async def list_controls(visit: Visit, reached: Iterable[Locator]) -> tuple[list[Control], list[str]]:
    """The controls, and notes on what could not be seen."""
    for known in reached:
        with suppress(Missed, Unsupported):
            await visit.attempt(visit.live(known).evaluate_all(_MARK), 5)
    found = _CONTROL.findall(await capture.snapshot(visit))
    controls = []
    for role, name, ref in found[:_MOST_CONTROLS]:
        with suppress(Missed, Unsupported, ValueError):
            if locator := await capture.locator_of_ref(visit, ref):
                facts = await visit.attempt(visit.page.get_by_ref(ref).evaluate(_FACTS), 5)
                named = json.loads(name or '""')
                controls.append(Control(role=role, name=named, locator=str(locator), grade=grade(locator), **facts))
    counts = await visit.attempt(visit.page.evaluate(_OUT_OF_SIGHT), 5)
    counts[f"controls that kept changing, or came after the first {_MOST_CONTROLS}"] = len(found) - len(controls)
    return controls, [f"{what}: {count}" for what, count in counts.items() if count]
