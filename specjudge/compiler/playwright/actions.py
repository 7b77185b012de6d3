"""What is done to an element, and what is read from one."""

import re
from contextlib import suppress

from specjudge.compiler.javascript import operators
from specjudge.compiler.javascript.drafts import Draft
from specjudge.compiler.javascript.inference import (
    is_text,
    known_fields,
)
from specjudge.compiler.javascript.values import (
    Array,
    Call,
    Capture,
    Function,
    Obj,
    Origin,
    Promise,
    Regex,
    Shape,
    Unknown,
    Value,
    within,
)
from specjudge.compiler.playwright import locators, options, scripts
from specjudge.compiler.playwright.effects import effect_of_script
from specjudge.compiler.playwright.objects import Loc
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.actions import ACTIONS
from specjudge.domain.vocabulary import (
    Action,
    Options,
    Reading,
    Text,
)
from specjudge.formulas.literals import UNDEFINED

_KINDS = {method: kind for kind, row in ACTIONS.items() for method in row.methods} | {"setChecked": "check"}
_READINGS: dict[str, Reading] = {
    "count": "count", "textContent": "text", "innerText": "inner_text", "allTextContents": "texts",
    "inputValue": "value", "getAttribute": "attribute", "isVisible": "visible", "isHidden": "visible",
    "isEnabled": "enabled", "isDisabled": "enabled", "isChecked": "checked", "allInnerTexts": "inner_texts",
    "boundingBox": "box", "innerHTML": "html",
}  # fmt: skip
_SHAPES: dict[Reading, Shape] = {
    "text": "string", "inner_text": "string", "value": "string", "url": "string", "title": "string",
    "texts": "list of primitives", "inner_texts": "list of primitives", "box": "any", "html": "string",
    "cookies": "any",
}  # fmt: skip
# These neither wait nor fail.
_INSTANT = frozenset({"all", "content", "cookies", "consoleMessages", "pageErrors", "requests", "frames", "pages"})
_LOOKS = frozenset({"all", "isEditable", "ariaSnapshot"})
_HANDLES = frozenset({"elementHandle", "elementHandles", "$", "$$"})
SCRIPTS = frozenset({"evaluate", "evaluateAll", "evaluateHandle", "$eval", "$$eval", "waitForFunction"})
METHODS = frozenset({*_KINDS, *_READINGS, *_LOOKS, *SCRIPTS})


def call(walk: SpecWalk, locator: Loc, it: Call) -> Value:
    if it.name == "page":
        return locator.page or Unknown(it.node.text, "page")
    return locators.chained(locator, it) if it.name in locators.CHAINERS else perform(walk, locator, it)


def perform(walk: SpecWalk, locator: Loc, it: Call) -> Value:
    walk.needs_await(it.node)
    if it.name in ("screenshot", "highlight"):
        return Unknown(it.node.text)
    if it.name in SCRIPTS:
        walk.focus(locator.page, it.node)
        return script(walk, it, locator)
    if it.name == "all" and locator.page and locator.page.tab is not None:
        walk.focus(locator.page, it.node)
        elements = Unknown(it.node.text)
        elements.element = elements.counts = locator
        elements.size = capture(walk, Call(it.node, "count", []), "count", locator)
        return elements
    if it.name in _LOOKS or it.name in _HANDLES:
        result = look(walk, it, "page" if it.name in _HANDLES else "value")
        result.counts = locator if it.name == "elementHandles" else None
        return result
    try:
        walk.enter(locator.page, it.node)
        if it.name in _READINGS:
            return _read(walk, locator, it)
        if it.name not in _KINDS:
            raise UntypedError(f"the rules don't know {it.name}")
        take(walk, _action(walk, locator, it), it)
    except UntypedError as error:
        return look(walk, it) if it.name in _READINGS else walk.untyped(it, str(error))
    return UNDEFINED


def take(walk: SpecWalk, action: Action, it: Call) -> None:
    start = len(walk.drafts)
    walk.step(action, it.node)
    walk.mark_if_held(it.node, start)


def look(walk: SpecWalk, it: Call, origin: Origin = "value") -> Unknown:
    walk.gap("value", f"the harness can't capture this use of {it.name}", it.node).only_reads = it.name in _INSTANT
    return Unknown(it.node.text, origin, explained=True)


def script(walk: SpecWalk, it: Call, locator: Loc | None = None) -> Value:
    """Its callback runs in the page, where nothing is compiled."""
    with suppress(UntypedError):
        if it.name in (*SCRIPTS, "addInitScript") and not walk.is_loading:
            return scripts.compiled(walk, it, locator)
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


def _action(walk: SpecWalk, locator: Loc, it: Call) -> Action:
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
    elif kind == "select" and any(isinstance(one, Obj) for one in within([given], 1)):
        forms = [options.checked(one, ("label", "value", "index")) for one in getattr(given, "items", None) or [given]]
        if len(keys := {key for form in forms for key in form}) != 1 or not all(forms):
            raise UntypedError("the rules don't know this form of selectOption")
        wanted = [one for form in forms for one in form.values()]
        if any(isinstance(one, Regex) for one in wanted) or (len(wanted) > 1 and "index" in keys):
            raise UntypedError("the rules don't know this form of selectOption")
        values = tuple(one if isinstance(one, int) else names.string(one) for one in wanted)
        by = {keys.pop(): wanted[0] if len(wanted) == 1 else Array(wanted)}
        chosen |= by
    elif kind == "upload":
        values, held = files(walk, it)
        return Action(
            kind=kind,
            locator=locators.typed(names, locator),
            values=values,
            options=options.typed(names, chosen) | held,
        )
    elif takes_value:
        several = kind == "select" and isinstance(given, Array) and given.items is not None
        items = (given.items or ()) if several and isinstance(given, Array) else (given,)
        if not items or not all(map(is_text, items)):
            raise UntypedError(f"the rules don't know this form of {it.name}")
        values = tuple(map(names.entered if kind in ("fill", "type") else names.string, items))
    element = locators.typed(names, locator)
    return Action(kind=kind, locator=element, values=values, options=options.typed(names, chosen), target=target)


def files(walk: SpecWalk, it: Call) -> tuple[tuple[Text, ...], Options]:
    """What is uploaded: paths, or the names of files that the spec holds, with their contents."""
    given = it.arg(0)
    items = given.items or () if isinstance(given, Array) else (given,)
    if items and all(map(is_text, items)):
        return tuple(map(walk.names.string, items)), {}
    held = []
    for file in (known_fields(item) or {} for item in items):
        if not isinstance(buffer := file.get("buffer"), Unknown) or not buffer.content or "name" not in file:
            raise UntypedError(f"the rules don't know this form of {it.name}")
        held.append(Obj(file | dict(zip(("buffer", "encoding"), buffer.content, strict=True))))
    chosen = options.as_json(walk, it.node, Array(held))
    return tuple(walk.names.string(file.fields["name"]) for file in held), chosen


def _read(walk: SpecWalk, locator: Loc, it: Call) -> Value:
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
    return Promise(operators.opposite(walk, it.node, value) if it.name in ("isHidden", "isDisabled") else value)


def capture(
    walk: SpecWalk,
    it: Call,
    reading: Reading,
    locator: Loc | None = None,
    arguments: tuple[str, ...] = (),
    chosen: dict[str, Value] | None = None,
) -> Capture:
    holder = it.node.holder.holder if it.node.holder.type == "await_expression" else it.node.holder
    variable = holder.get("name") if holder.type == "variable_declarator" else None
    is_kept = variable is not None and variable.type == "identifier" and it.name not in ("isHidden", "isDisabled")
    value = Capture(
        variable.text if variable and is_kept else reading.replace("_", " "), _SHAPES.get(reading, "primitive")
    )
    value.counts = locator if reading in ("count", "texts", "inner_texts") else None
    action = Action(
        kind="capture",
        locator=locators.typed(walk.names, locator) if locator else None,
        values=(reading, *arguments),
        options=options.typed(walk.names, chosen or {}),
        name=walk.names.of(value),
    )
    walk.step(action, it.node).capture = value
    return value
