"""Between our locators and Playwright's."""

import ast
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from playwright.async_api import Locator as Live
from playwright.async_api import Page

from specjudge.browser.errors import Unsupported
from specjudge.domain.vocabulary import Locator, Part, Pattern
from specjudge.formulas import matches

_METHODS = {
    "role": "get_by_role", "text": "get_by_text", "label": "get_by_label", "placeholder": "get_by_placeholder",
    "alt": "get_by_alt_text", "title": "get_by_title", "testid": "get_by_test_id", "css": "locator",
}  # fmt: skip
_KINDS: dict[str, Any] = {method: kind for kind, method in _METHODS.items()} | {"filter": "filter", "nth": "nth"}
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}
_NEEDS_UNICODE_FLAG = re.compile(r"\\[pPq]\{|\\u\{|\[\[|&&|--|[\U00010000-\U0010ffff]")


def _for_playwright(pattern: Pattern) -> re.Pattern[str]:
    """Playwright takes only a Python pattern, though it runs the source as JavaScript. Python never matches with it."""
    source = re.sub(r"\\.|\[\^\]|\[(?:\\.|[^\]])*\]|\(\?<\w+>", _in_both_languages, pattern.source)
    needs_flag = "y" in pattern.flags or ({"u", "v"} & set(pattern.flags) and _NEEDS_UNICODE_FLAG.search(source))
    with suppress(re.error), warnings.catch_warnings(action="ignore"):
        if not needs_flag:
            return re.compile(source, sum(_FLAGS.get(flag, 0) for flag in set(pattern.flags)))
    raise Unsupported(f"Playwright for Python can't pass on the regular expression {pattern}. Write a simpler one.")


def _in_both_languages(part: re.Match[str]) -> str:
    return r"[\s\S]" if part[0] == "[^]" else "(" if part[0].startswith("(") else part[0]


@cache
def url_test(pattern: Pattern) -> Callable[[Any], bool]:
    """For a URL, a request or a response, which Playwright would match with Python's meaning."""
    return lambda thing: matches(pattern, getattr(thing, "url", thing))


def native(value: Any) -> Any:
    """A value or a set of options as Playwright takes it."""
    if isinstance(value, dict):
        return {name: native(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [native(item) for item in value]
    return _for_playwright(value) if isinstance(value, Pattern) else value


def resolve(page: Page, locator: Locator) -> Live:
    current: Any = page
    for part in locator.parts:
        inner = {name: resolve(page, value) for name, value in (("has", part.has), ("has_not", part.has_not)) if value}
        try:
            match part.kind:
                case "unknown":
                    raise Unsupported(f"The element {part} is not known.")
                case "nth":
                    current = current.nth(int(str(part.value)))
                case "frame":
                    current = current.content_frame
                case "and" | "or":
                    current = getattr(current, f"{part.kind}_")(inner["has"])
                case "filter":
                    current = current.filter(**native(part.options), **inner)
                case _:
                    current = getattr(current, _METHODS[part.kind])(native(part.value), **native(part.options))
        except (TypeError, AttributeError, ValueError) as error:
            raise Unsupported(f"{locator} can't be used: {error}") from None
    return current  # type: ignore[no-any-return]


async def durable(live: Live) -> Locator:
    """A locator that finds the same element after a reload. Playwright gives it as Python source."""
    source = str(await live.normalize())
    try:
        return Locator(parts=tuple(_parts(ast.parse(source, mode="eval").body)))
    except (SyntaxError, ValueError, KeyError, AttributeError):
        raise Unsupported("No lasting locator could be made for that element. Name one near it.") from None


def _parts(node: Any) -> list[Part]:
    callee: Any = node.func if isinstance(node, ast.Call) else node
    before, name = (_parts(callee.value), callee.attr) if isinstance(callee, ast.Attribute) else ([], callee.id)
    if name == "content_frame":
        return [*before, Part(kind="frame")]
    if name in ("first", "last"):
        return [*before, Part(kind="nth", value=0 if name == "first" else -1)]
    options = {keyword.arg: _value(keyword.value) for keyword in node.keywords}
    return [*before, Part(kind=_KINDS[name], value=_value(node.args[0]) if node.args else None, options=options)]


def _value(node: Any) -> Any:
    if isinstance(node, ast.Call):  # re.compile(r"...", re.IGNORECASE)
        return Pattern(source=ast.literal_eval(node.args[0]), flags="i" if node.args[1:] else "")
    return ast.literal_eval(node)
