"""Every action that a step can take. An action that calls one method of a locator needs only its row here."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ActionType:
    wording: str  # in a plan; `{it}` is the element, `{value}` the quoted values, `{bare}` the first value as it is
    methods: tuple[str, ...] = ()  # the locator's methods that a spec writes it with; the browser calls the first
    options: tuple[str, ...] = ()  # those that the methods may be given, besides `timeout`
    takes_value: bool = False  # a value comes before the options
    # interacts: it may set off a write. navigates: it loads a page. waits: it leaves the page as it is.
    # outside: it does not use the page.
    effect: Literal["interacts", "navigates", "waits", "outside", "other"] = "other"
    # Whether the agent may take it, and if so whether it names an element.
    agent: Literal["no", "element", "element or page", "page"] = "no"
    numbers: str = ""  # if the agent's value is numbers: their default


_POINTER = ("force", "position")
_CLICK = (*_POINTER, "button", "delay", "modifiers")

ACTIONS: dict[str, ActionType] = {
    "click": ActionType("click {it}", ("click",), (*_CLICK, "clickCount"), False, "interacts", "element"),
    "dblclick": ActionType("double-click {it}", ("dblclick",), _CLICK, False, "interacts", "element"),
    "fill": ActionType("fill {it} with {value}", ("fill",), ("force",), True, "interacts", "element"),
    "clear": ActionType("clear {it}", ("clear",), ("force",), False, "interacts"),
    # Without a locator, `type` and `press` go to the element that has the focus.
    "type": ActionType("type {value} into {it}", ("pressSequentially", "type"), ("delay",), True, "interacts", "element or page"),
    "press": ActionType("press {value} in {it}", ("press",), ("delay",), True, "interacts", "element or page"),
    # Text for the element that has the focus, with no key events.
    "insert": ActionType("insert {value} at the cursor", takes_value=True, effect="interacts"),
    "check": ActionType("check {it}", ("check",), _POINTER, False, "interacts", "element"),
    "uncheck": ActionType("uncheck {it}", ("uncheck",), _POINTER, False, "interacts", "element"),
    # Values: the options' values or labels. The option `value`, `label` or `index` says which of them alone counts.
    "select": ActionType("select {value} in {it}", ("selectOption",), ("force",), True, "interacts", "element"),
    # Values: file paths as the spec has them, or with the option `given` the names of files that the spec holds.
    # With `Action.name`, they go to the file chooser which that `watch` saw.
    "upload": ActionType("upload {value} to {it}", ("setInputFiles",), (), True, "interacts"),
    "hover": ActionType("hover over {it}", ("hover",), (*_POINTER, "modifiers"), agent="element"),
    "focus": ActionType("focus {it}", ("focus",), agent="element"),
    "blur": ActionType("leave {it}", ("blur",)),
    # `Action.target` is where to drop.
    "drag": ActionType("drag {it} to {target}", ("dragTo",), ("force", "sourcePosition", "targetPosition"), True, "interacts", "element"),
    # Values: pixels right and down from the element's middle.
    "mouse_move": ActionType("move the mouse to {it}", agent="element", numbers="0,0"),
    "mouse_down": ActionType("press the mouse button", effect="interacts", agent="element or page"),
    "mouse_up": ActionType("release the mouse button", effect="interacts", agent="element or page"),
    # Without a locator, the value is pixels.
    "scroll": ActionType("scroll to {it}", ("scrollIntoViewIfNeeded",), (), False, "waits", "element or page", "600"),
    # Value: the URL as the spec has it. With the option `keep`, it keeps the answer's facts under that name.
    "goto": ActionType("open {value}", takes_value=True, effect="navigates", agent="page"),
    "reload": ActionType("reload the page", effect="navigates", agent="page"),
    "back": ActionType("go back", effect="navigates", agent="page"),
    "forward": ActionType("go forward", effect="navigates"),
    # Value: milliseconds.
    "wait": ActionType("wait {bare} ms", effect="waits", agent="page", numbers="1000"),
    # Value: the state.
    "wait_for": ActionType("wait until {it} is {bare}", ("waitFor",), ("state",), effect="waits"),
    "wait_load": ActionType("wait for the page ({bare})", effect="waits"),
    # Value: a glob or a Pattern.
    "wait_url": ActionType("wait until the URL matches {value}", effect="waits"),
    # Values: "response", "request", "download", "filechooser", "popup" or "page".
    # For the first two, a glob or a Pattern for the URL follows.
    # Or the options `condition` and `each` name a formula, and the variable in it that stands for each one.
    # It starts listening under `Action.name`, and `await_watched` waits for that.
    "watch": ActionType("listen for a {bare}", effect="waits"),
    "await_watched": ActionType("wait for that {name}", effect="waits"),
    # Value: the tab's index, or -1 for a new one: the one that the `watch` called `Action.name` saw, if it has a name.
    "switch_tab": ActionType("switch to the tab at index {bare}", agent="page", numbers="-1"),
    # Values: width and height.
    "viewport": ActionType("resize the window", agent="page", numbers="1280,720"),
    # Values: "accept" or "dismiss", then any text for a prompt. Option: `once`.
    "dialogs": ActionType("{bare} dialogs"),
    # Values: a Reading, then any argument, such as the attribute's name. It keeps what it read under `Action.name`.
    # With the option `extract`, a Pattern, it keeps only the first group.
    "capture": ActionType("note the {bare} of {it}", effect="waits"),
    # Value: a glob or a Pattern for the URLs whose requests fail from now on.
    # Options: `methods`, `times`, `error_code`, and `context` for every tab.
    "abort": ActionType("make requests to {value} fail"),
    # Value: the glob or Pattern of the aborts that end, or nothing for all of them. Option: `context`.
    "unroute": ActionType("let requests through again"),
    # In these, the option `given` is the JSON of the arguments that the spec gives.
    # Values: the method and the URL. Options: `sender`, whose cookies it has, and `base_url`.
    # It keeps the answer under `Action.name`. The agent gives its body as a formula, in `Action.code`.
    "request": ActionType("call {value}", effect="outside"),
    # `Action.code` is a function for the page. It may scroll and set storage, and V8 refuses any other effect.
    # The option `all` gives it every match of the locator. A `capture` of the reading "script" is the same.
    "script": ActionType("run a script in {it}"),
    "wait_script": ActionType("wait until a script gives true", effect="waits"),
    "init_script": ActionType("set storage whenever a page loads"),
    # Value: the name of the `watch` or `goto` whose response it reads.
    "body": ActionType("note the body of that response", effect="waits"),
    # Value: the method of the context or the mouse.
    "cookies": ActionType("change the cookies ({bare})"),
    "mouse": ActionType("use the mouse ({bare})", effect="interacts"),
    "pointer": ActionType("use the mouse ({bare})"),
    # Value: the reason. It ends the check.
    "skip": ActionType("skip the test: {bare}", effect="outside"),
    # The agent's. It keeps the value of the formula in `Action.code` under `Action.name`.
    "compute": ActionType("work out a value", effect="waits"),
}  # fmt: skip
