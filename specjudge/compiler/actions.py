"""What is done to an element, and what is read from one."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.compiler import locators, operators, options, unread
from specjudge.compiler.drafts import Draft
from specjudge.compiler.effects import effect_of_script
from specjudge.compiler.inference import is_text
from specjudge.compiler.options import UntypedError
from specjudge.compiler.values import (
    UNDEFINED,
    Array,
    Call,
    Capture,
    Function,
    Loc,
    Obj,
    Origin,
    Page,
    Unknown,
    Value,
)
from specjudge.domain.actions import ACTIONS
from specjudge.domain.vocabulary import Action, Reading, Text

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_KINDS = {method: kind for kind, row in ACTIONS.items() for method in row.methods} | {"setChecked": "check"}
_READINGS: dict[str, Reading] = {
    "count": "count", "textContent": "text", "innerText": "inner_text", "allTextContents": "texts",
    "inputValue": "value", "getAttribute": "attribute", "isVisible": "visible", "isHidden": "visible",
    "isEnabled": "enabled", "isDisabled": "enabled", "isChecked": "checked",
}  # fmt: skip
_LOOKS = frozenset({"all", "allInnerTexts", "boundingBox", "innerHTML", "isEditable", "ariaSnapshot"})
_HANDLES = frozenset({"elementHandle", "elementHandles", "$", "$$"})
SCRIPTS = frozenset({"evaluate", "evaluateAll", "evaluateHandle", "$eval", "$$eval", "waitForFunction"})
METHODS = frozenset({*_KINDS, *_READINGS, *_LOOKS, *SCRIPTS})


def perform(walk: Walk, locator: Loc, it: Call) -> Value:
    walk.needs_await(it.node)
    if it.name in ("screenshot", "highlight"):
        return Unknown(it.node.text)
    if it.name in SCRIPTS:
        walk.focus(locator.page, it.node)
        return script(walk, it)
    if it.name in _LOOKS or it.name in _HANDLES:
        result = look(walk, it, "page" if it.name in _HANDLES else "value")
        result.element = locator if it.name == "all" else None
        result.counts = locator if it.name in ("all", "allInnerTexts", "elementHandles") else None
        return result
    try:
        enter(walk, locator.page, it)
        if it.name in _READINGS:
            return _read(walk, locator, it)
        if it.name not in _KINDS:
            raise UntypedError(f"the rules don't know {it.name}")
        take(walk, _action(walk, locator, it), it)
    except UntypedError as error:
        return look(walk, it) if it.name in _READINGS else unread.untyped(walk, it, str(error))
    return UNDEFINED


def take(walk: Walk, action: Action, it: Call) -> None:
    start = len(walk.drafts)
    walk.step(action, it.node)
    unread.mark_if_held(walk, it.node, start)


def enter(walk: Walk, page: Page | None, it: Call) -> None:
    if page is not None and page.tab is None:
        raise UntypedError("this is done in a second browser context")
    walk.focus(page, it.node)


def look(walk: Walk, it: Call, origin: Origin = "value") -> Unknown:
    walk.gap("value", f"the harness can't capture this use of {it.name}", it.node)
    return Unknown(it.node.text, origin, explained=True)


def script(walk: Walk, it: Call) -> Unknown:
    """Its callback runs in the page, where nothing is compiled."""
    code = next((value for value in it.args if isinstance(value, Function)), None) if it.name in SCRIPTS else None
    reason = f"{it.name} runs code in the page, or changes the browser"
    effect = effect_of_script(code.node) if code else "unclear"
    walk.names.unexplained.clear()
    walk.add(Draft("gap", it.node, nature="script", reason=reason, effect=effect))
    for callback in it.args:
        if isinstance(callback, Function):
            walk.reach(callback.node)
            if re.search(r"\bthrow\b|\b(expect|assert)\w*[.(]", callback.node.text):
                walk.unread_clause(it.node)
    return Unknown(it.node.text, explained=True)


def _action(walk: Walk, locator: Loc, it: Call) -> Action:
    kind = _KINDS[it.name]
    takes_value, allowed = ACTIONS[kind].takes_value or it.name == "setChecked", ("timeout", *ACTIONS[kind].options)
    given = it.arg(0)
    chosen = options.checked(it.arg(int(takes_value)), allowed)
    names = walk.names
    values: tuple[int | Text, ...] = ()
    target = None
    if it.name == "setChecked":
        if not isinstance(given, bool):
            raise UntypedError("whether to check or uncheck can't be worked out from the source")
        kind = "check" if given else "uncheck"
    elif kind == "wait_for":
        values = (str(chosen.pop("state", "visible")),)
    elif kind == "drag":
        if (drop := locators.of_subject(given, "the target")) is None:
            raise UntypedError("where to drop can't be worked out from the source")
        target = locators.typed(names, drop)
    elif kind == "select" and isinstance(given, Obj):
        if len(by := options.checked(given, ("label", "value", "index"))) != 1:
            raise UntypedError("the rules don't know this form of selectOption")
        chosen |= by
        values = tuple(wanted if isinstance(wanted, int) else names.string(wanted) for wanted in by.values())
    elif takes_value:
        several = kind in ("select", "upload") and isinstance(given, Array) and given.items is not None
        items = (given.items or ()) if several and isinstance(given, Array) else (given,)
        if not items or not all(map(is_text, items)):
            raise UntypedError(f"the rules don't know this form of {it.name}")
        values = tuple(map(names.entered if kind in ("fill", "type") else names.string, items))
    element = locators.typed(names, locator)
    return Action(kind=kind, locator=element, values=values, options=options.typed(names, chosen), target=target)


def _read(walk: Walk, locator: Loc, it: Call) -> Value:
    reading = _READINGS[it.name]
    named = [it.arg(0)] if reading == "attribute" else []
    if not all(isinstance(name, str) for name in named):
        raise UntypedError
    chosen = options.checked(it.arg(len(named)), ("timeout",))
    if reading == "visible":
        chosen = {}  # Playwright ignores this timeout
    asserted = it.node.holder.holder if it.node.holder.type == "arguments" else None
    if asserted and asserted.text.startswith("expect(") and not asserted.holder.text.endswith(".resolves"):
        walk.remark("missing-await", it.node)  # the assertion is about a promise
    value = capture(walk, it, reading, locator, tuple(map(str, named)), chosen)
    return operators.opposite(it.node.text, value) if it.name in ("isHidden", "isDisabled") else value


def capture(
    walk: Walk,
    it: Call,
    reading: Reading,
    locator: Loc | None = None,
    arguments: tuple[str, ...] = (),
    chosen: dict[str, Value] | None = None,
) -> Capture:
    holder = it.node.holder.holder if it.node.holder.type == "await_expression" else it.node.holder
    variable = holder.get("name") if holder.type == "variable_declarator" else None
    is_kept = variable is not None and variable.type == "identifier" and it.name not in ("isHidden", "isDisabled")
    value = Capture(variable.text if variable and is_kept else reading.replace("_", " "), reading, named=True)
    value.counts = locator if reading in ("count", "texts") else None
    action = Action(
        kind="capture",
        locator=locators.typed(walk.names, locator) if locator else None,
        values=(reading, *arguments),
        options=options.typed(walk.names, chosen or {}),
        name=walk.names.of(value),
    )
    walk.step(action, it.node).capture = value
    return value
