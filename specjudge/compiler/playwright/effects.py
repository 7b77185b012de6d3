"""What code that the harness can't run would do to the page."""

import re

from specjudge.domain.plan import Effect
from specjudge.specs.syntax import FUNCTIONS, Node

# The functions of JavaScript and the DOM that change nothing but the scroll position and the focus.
_HARMLESS = re.compile(
    r"querySelector(All)?|getElements?By\w+|closest|matches|contains|(get|has)Attribute|getBoundingClientRect"
    r"|getClientRects|getComputedStyle|getPropertyValue|checkVisibility|elementFromPoint|getSelection|getItem"
    r"|getAnimations|matchMedia|scroll(To|By|IntoView)?|focus|blur|requestAnimationFrame"
    r"|from|isArray|map|flatMap|forEach|filter|find|findIndex|some|every|reduce|slice|at|join|includes|indexOf|keys"
    r"|values|entries|trim|split|(starts|ends)With|to(Lower|Upper)Case|toString|toFixed|test|match|parse|stringify"
    r"|Number|String|Boolean|parseInt|parseFloat|abs|round|floor|ceil|min|max|now"
)
_DRIVING = frozenset({"click", "submit", "requestSubmit", "dispatchEvent"})
_HARMLESS_CLASSES = re.compile(r"URL|URLSearchParams|Date|RegExp|Set|Map|\w*Error|\w*Event")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_SCROLL_POSITION = ("scrollTop", "scrollLeft")
_NAMES_AN_ACTION = re.compile(
    r"click|fill|press|\btype\b|check|select|goto|drag|mouse|submit|upload|InputFiles|\btap\b", re.I
)


def effect_of_script(script: Node) -> Effect:
    """Of a function that runs in the page. Whatever is not known to be harmless may set something up."""
    called, declared = called_in(script), _declared_in(script)
    is_known = all(name in _DRIVING or _HARMLESS.fullmatch(name) for name in called)
    is_known = is_known and not any(_changes_something(node, declared) for node in script.descendants())
    if _DRIVING.intersection(called):
        return "drives" if is_known else "mixed"
    return "looks" if is_known else "unclear"


def called_in(script: Node) -> list[str]:
    return [_last_name(node["function"]) for node in script.descendants() if node.type == "call_expression"]


def assigns_outside(script: Node) -> bool:
    """Whether it assigns to anything but a variable of the very function that does so."""
    declared = _declared_in(script)
    targets = [node.get("left") or node["argument"] for node in script.descendants() if node.type in _ASSIGNMENTS]
    has_closure = any(node.type in FUNCTIONS and node is not script for node in script.descendants())
    return "delete " in script.text or any(has_closure or target.text not in declared for target in targets)


def _declared_in(script: Node) -> set[str]:
    return {node["name"].text for node in script.descendants() if node.type == "variable_declarator"}


def _last_name(node: Node) -> str:
    return (node.bare.get("property") or node.bare).text


def _changes_something(node: Node, declared: set[str]) -> bool:
    if node.type in _ASSIGNMENTS:
        target = node.get("left") or node["argument"]
        return target.text not in declared and _last_name(target) not in _SCROLL_POSITION
    if node.type == "new_expression":
        return not _HARMLESS_CLASSES.fullmatch(node["constructor"].text)
    return node.type == "unary_expression" and node["operator"].text == "delete"


def effect_of_unread(statement: str) -> Effect:
    """Its words can only ask more of the agent: a helper named `clickSave` is not settled by waiting."""
    return "drives" if _NAMES_AN_ACTION.search(statement) else "unclear"
