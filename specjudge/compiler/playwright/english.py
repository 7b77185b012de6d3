"""Typed items in plain English."""

from specjudge.domain.actions import ACTIONS
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import Action, Expectation, Locator, Part, placeholder, show

_ROLES = {"textbox": "field", "searchbox": "search field", "columnheader": "column header", "listitem": "list item",
          "menuitem": "menu item", "img": "image", "radio": "radio button"}  # fmt: skip
_ELEMENTS = {
    "text": "text {}", "label": "{} field", "placeholder": "field with placeholder {}", "alt": "{} image",
    "title": "element titled {}", "testid": "{} element", "css": "{} element",
}  # fmt: skip
_THIRD_PERSON = {"be": "is", "have": "has", "contain": "contains", "match": "matches"}


def is_seen_in_browser(expectation: Expectation) -> bool:
    return bool(expectation.locator or expectation.subject) or expectation.is_about_page


def of_locator(locator: Locator) -> str:
    phrase = outer = ""
    for part in locator.parts:
        if part.kind == "nth":
            place = {0: "first ", -1: "last "}.get(part.value) if isinstance(part.value, int) else None
            phrase = place + phrase if place else f"{phrase} at index {part.value}"
        elif part.kind == "filter":
            phrase += _filters(part)
        elif part.kind in ("and", "or") and part.has:
            phrase += f" {'or' if part.kind == 'or' else 'that is also'} {of_locator(part.has)}"
        elif part.kind != "frame":
            outer = f" in the {phrase}{outer}" if phrase else ""
            phrase = _element(part)
    return f"the {phrase}{outer}"


def _element(part: Part) -> str:
    if part.kind == "unknown":
        return f"element <{part.value}>"
    if part.kind != "role":
        return _ELEMENTS[part.kind].format(_quoted(part.value))
    role = _ROLES.get(str(part.value), str(part.value))
    return f"{_quoted(part.options['name'])} {role}" if "name" in part.options else role


def _filters(part: Part) -> str:
    words = [f" {word} {_quoted(part.options[key])}"
             for key, word in (("has_text", "with"), ("has_not_text", "without")) if key in part.options]  # fmt: skip
    words += [f" {word} {of_locator(it)}" for it, word in ((part.has, "with"), (part.has_not, "without")) if it]
    return "".join(words)


def _quoted(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and value.isprintable() else show(value)


def of_action(action: Action) -> str:
    it = of_locator(action.locator) if action.locator else "the page"
    first = action.values[0] if action.values else ""
    rest = " ".join(map(_quoted, action.values[1:]))
    match action.kind:
        case "capture" | "script" if action.code:
            kept = f" as {placeholder(action.name)}" if action.kind == "capture" else ""
            return f"{'note what a script reads' if kept else 'run a script'} in {it}{kept}"
        case "request":
            return f"call {first} {action.values[1]}"
        case "upload" if action.name:
            return f"choose the file {', '.join(map(_quoted, action.values))}"
        case "capture":
            about = f"{rest} attribute" if rest else str(first).replace("_", " ")
            asked = f"whether {it} is {about}" if first in ("visible", "enabled", "checked") else f"the {about} of {it}"
            return f"note {asked} as {placeholder(action.name)}"
        case "watch":
            condition = action.options.get("condition")
            return f"listen for a {first}" + (
                f" for which {placeholder(str(condition))}" if condition else f" at {rest}" if rest else ""
            )
        case "dialogs":
            return f"{first} {'the next dialog' if action.options.get('once') else 'dialogs'} {rest}".strip()
        case "switch_tab" if first == -1:
            return "switch to the new tab"
        case "select" if "index" in action.options:
            return f"select the option at index {first} in {it}"
        case "abort":
            methods = action.options.get("methods")
            which = " and ".join(methods) if isinstance(methods, list) else "all"
            return f"make {which} requests to {_quoted(first)} fail"
        case "unroute":
            return f"let requests{f' to {_quoted(first)}' if first else ''} through again"
        case "viewport":
            return f"resize the window to {first} by {rest}"
    return ACTIONS[action.kind].wording.format(
        it=it,
        value=", ".join(map(_quoted, action.values)),
        bare=first,
        name=action.name.split(" ")[0],
        target=of_locator(action.target) if action.target else "",
    )


def of_expectation(expectation: Expectation) -> str:
    """Empty where the source says it better."""
    if not is_seen_in_browser(expectation) or any(value is False for value in expectation.options.values()):
        return ""
    it = placeholder(expectation.subject) if expectation.subject else "the page"
    plain, _, rest = MATCHERS[expectation.matcher].wording.partition(" ")
    denial = "is not" if plain == "be" else f"does not {plain}"
    verb = f"{denial if expectation.negated else _THIRD_PERSON[plain]} {rest}".strip()
    expected = "" if expectation.expected is None else _quoted(expectation.expected)
    words = [of_locator(expectation.locator) if expectation.locator else it, verb, expectation.argument, expected]
    return " ".join(filter(None, words))
