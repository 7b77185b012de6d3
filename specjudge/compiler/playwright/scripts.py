"""Functions that a test runs in the page. One that only reads, scrolls or sets storage is a step."""

import re
from collections import Counter

from specjudge.compiler.javascript import formulas, pure
from specjudge.compiler.javascript.inference import known_fields
from specjudge.compiler.javascript.values import Array, Call, Capture, Function, Obj, Promise, Value
from specjudge.compiler.playwright import locators, options
from specjudge.compiler.playwright.effects import assigns_outside, called_in
from specjudge.compiler.playwright.objects import Loc
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.vocabulary import Action
from specjudge.formulas.literals import UNDEFINED

# What V8 can show to be free of effects. It has the last word, when the script runs.
_READS = re.compile(
    r"querySelector(All)?|getElementsBy\w+|contains|(get|has)Attribute|getBoundingClientRect|getComputedStyle"
    r"|getSelection|hasFocus|from|isArray|keys|values|entries|parse|stringify|abs|round|floor|ceil|min|max|now"
    r"|sort|reverse|push|resolvedOptions|DateTimeFormat"
)
# What it refuses, and browser/scripts/sealed.js stands in for.
_STAND_INS = {
    r"\b(?:window\.|globalThis\.)?(localStorage|sessionStorage)\b": r"$page.\1",
    r"(?<![.\w])(?:window\.)?(scrollTo|scrollBy)\(": r"$page.\1(",
    r"\bdocument\.getElementById\(": "$page.getElementById(",
    r"(\?\.)closest\(|\.closest\(": r"\1[$page.closest](",
    r"""\.getPropertyValue\((['"][a-z][a-z-]*['"])\)""": r"[\1]",
}
_STAND_IN_CALL = re.compile(r"\$page\.(?:(?:local|session)Storage\.)?(\w+)\(")
_CHANGES = frozenset({"setItem", "removeItem", "clear", "scrollTo", "scrollBy"})
_REFUSED = re.compile(r"\bthrow\b|\bnew (?!Set|Map|Date|RegExp)|\{[^[\]()]*\.\.\.|Object\.assign|Storage\.length")
_NOT_FOR_LOADING = re.compile(r"getItem|scroll|\b(document|window|location|navigator|Date|Math)\b")


def compiled(walk: SpecWalk, it: Call, locator: Loc | None = None) -> Value:
    """Raises UntypedError."""
    function = it.arg(0)
    if not isinstance(function, Function) or it.name == "evaluateHandle":
        raise UntypedError
    code, changes = _sealed(function)
    if locator and any(link.kind in ("frame", "unknown") for link in locator.links):
        raise UntypedError
    given = known_fields(it.arg(2))
    if given is None or (it.name == "addInitScript" and _NOT_FOR_LOADING.search(code)):
        raise UntypedError
    given.pop("polling", None)
    chosen = options.typed(walk.names, options.checked(Obj(given), ("timeout",)))
    chosen |= {} if it.arg(1) is UNDEFINED else options.as_json(walk, it.node, Array([it.arg(1)]))
    chosen |= {"all": True} if it.name in ("evaluateAll", "$$eval") else {}
    walk.reach(function.node)
    element = locators.typed(walk.names, locator) if locator else None
    action = Action(kind="script", locator=element, options=chosen, code=code)
    if it.name in ("waitForFunction", "addInitScript"):
        walk.step(action.model_copy(update={"kind": "init_script" if "Init" in it.name else "wait_script"}), it.node)
        return UNDEFINED
    # The result is kept in a list, which is empty for `undefined`.
    result = Capture("script's result", "any")
    kind = {} if changes else {"kind": "capture", "values": ("script",)}
    walk.step(action.model_copy(update={"name": walk.names.of(result), **kind}), it.node).capture = result
    return Promise(formulas.work_out(walk, it.node, "$[0][0]", [result], "any"))


def _sealed(function: Function) -> tuple[str, bool]:
    """Its source for the page, and whether it changes anything."""
    node = function.node
    code = pure.without_types(node)
    if node.has_token("async") or node.type == "method_definition" or "⟦" in code or assigns_outside(node):
        raise UntypedError
    for written, instead in _STAND_INS.items():
        code = re.sub(written, instead, code)
    stood_in = _STAND_IN_CALL.findall(code)
    others = Counter(called_in(node)) - Counter(stood_in)
    is_read = (_READS.fullmatch(name) or pure.shape_of(name) or f"{name}(" not in code for name in others)
    if not all(is_read) or _REFUSED.search(code):
        raise UntypedError
    if not set(stood_in) <= {*_CHANGES, "getItem", "getElementById"}:
        raise UntypedError
    return code, bool(_CHANGES.intersection(stood_in))
