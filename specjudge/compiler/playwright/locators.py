"""Locators: building their chains, and putting them into the vocabulary."""

from functools import lru_cache
from typing import Any

from specjudge.compiler.javascript.drafts import shorten
from specjudge.compiler.javascript.inference import (
    derive,
    is_text,
    is_vague,
)
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    Call,
    Computed,
    Regex,
    Unknown,
    Value,
)
from specjudge.compiler.playwright import options
from specjudge.compiler.playwright.objects import Link, Loc
from specjudge.compiler.playwright.options import UntypedError
from specjudge.domain.vocabulary import (
    Locator,
    Part,
    PartKind,
)

_ROLE_OPTIONS = ("name", "exact", "checked", "disabled", "expanded", "includeHidden", "level", "pressed", "selected")
_FILTERS = ("has", "hasNot", "hasText", "hasNotText", "visible")
_FINDERS: dict[str, tuple[PartKind, tuple[str, ...]]] = {
    "getByRole": ("role", _ROLE_OPTIONS), "getByText": ("text", ("exact",)), "getByLabel": ("label", ("exact",)),
    "getByPlaceholder": ("placeholder", ("exact",)), "getByAltText": ("alt", ("exact",)),
    "getByTitle": ("title", ("exact",)), "getByTestId": ("testid", ()),
}  # fmt: skip
STARTERS = frozenset({*_FINDERS, "locator", "frameLocator"})
CHAINERS = STARTERS | {"first", "last", "nth", "filter", "and", "or", "contentFrame", "owner", "describe"}


def unknown(value: Unknown) -> Loc:
    return Loc(None, (Link("unknown", value),))


def chained(locator: Loc, it: Call) -> Loc:
    try:
        return Loc(locator.page, _extended(locator.links, it))
    except UntypedError:
        return Loc(locator.page, (Link("unknown", Unknown(it.node.text, "page")),))


def _extended(links: tuple[Link, ...], it: Call) -> tuple[Link, ...]:
    first = it.arg(0)
    if it.name in _FINDERS:
        kind, allowed = _FINDERS[it.name]
        if not is_text(first) and (kind == "role" or not isinstance(first, Regex)):
            raise UntypedError
        return (*links, Link(kind, first, options.checked(it.arg(1), allowed) if len(it.args) > 1 else None))
    match it.name:
        case "locator":
            return (*links, *_selector(first), *(_filter(it.arg(1)) if len(it.args) > 1 else ()))
        case "frameLocator":
            return (*links, *_selector(first), Link("frame"))
        case "filter":
            return (*links, *_filter(first))
        case "and" | "or":
            return (*links, Link("and" if it.name == "and" else "or", has=_operand(first)))
        case "contentFrame":
            return (*links, Link("frame"))
        case "owner" if links[-1].kind == "frame":
            return links[:-1]
        case "describe":
            return links
        case "first" | "last" | "nth":
            index = {"first": 0, "last": -1}.get(it.name, first)
            if type(index) is int or is_vague(index):
                in_frame = links[-1].kind == "frame"  # it picks among the frames
                return (*links[:-1], Link("nth", index), links[-1]) if in_frame else (*links, Link("nth", index))
    raise UntypedError


def _selector(value: Value) -> tuple[Link, ...]:
    if is_text(value) and not (isinstance(value, Unknown) and value.origin == "page"):
        return (Link("css", value),)
    links = _operand(value).links
    # An inner `first()` or `or()` would apply to the whole chain if it were simply appended.
    if any(link.kind in ("nth", "and", "or", "frame") for link in links):
        raise UntypedError
    return links


def _operand(value: Value) -> Loc:
    if not isinstance(value, Loc) or value.links[0].kind == "unknown":
        raise UntypedError
    return value


def _filter(given: Value) -> tuple[Link, ...]:
    chosen = options.checked(given, _FILTERS)
    has, has_not = (_operand(chosen.pop(name)) if name in chosen else None for name in ("has", "hasNot"))
    chosen = {name: value for name, value in chosen.items() if value != ""}  # as Playwright ignores them
    return (Link("filter", None, chosen, has, has_not),) if chosen or has or has_not else ()


def of_subject(value: Value, label: str) -> Loc | None:
    """What an element matcher or a drop is aimed at."""
    if isinstance(value, Loc):
        elsewhere = value.page is not None and value.page.tab is None
        return unknown(derive(f"{label} in a second browser", value)) if elsewhere else value
    return unknown(value) if isinstance(value, Unknown) else None


def typed(names: Names, locator: Loc) -> Locator:
    key = []
    for link in locator.links:
        chosen = tuple(link.options.items()) if link.options else ()
        values = (link.value, *[value for _, value in chosen])
        if link.has or link.has_not or not all(map(_is_final, values)):
            return Locator(parts=tuple([_part(names, link) for link in locator.links]))
        key.append((link.kind, link.value, chosen))
    return _without_placeholders(tuple(key))


def _is_final(value: Value) -> bool:
    return (
        value is None or isinstance(value, int) or (isinstance(value, str) and value.isprintable() and "⟦" not in value)
    )


@lru_cache(maxsize=4096)
def _without_placeholders(links: tuple[tuple[PartKind, Value, tuple[tuple[str, Value], ...]], ...]) -> Locator:
    """Suites use the same few locators over and over, and records are slow to make."""
    return Locator(parts=tuple(_part(Names(), Link(kind, value, dict(chosen))) for kind, value, chosen in links))


def _part(names: Names, link: Link) -> Part:
    value: Any = link.value
    if link.kind == "unknown":
        names.is_open = True
        source = shorten(value.label, 80)
        if not value.explained:
            names.unexplained.append(f"the element <{source}>")
        return Part(kind="unknown", value=source)
    if link.kind == "nth":
        value = (
            value
            if isinstance(value, int)
            else names.string(value)
            if isinstance(value, Computed)
            else names.unknown(value)
        )
    elif value is not None:
        value = names.text(value)
    return Part(
        kind=link.kind,
        value=value,
        options=options.typed(names, link.options) if link.options else {},
        has=typed(names, link.has) if link.has else None,
        has_not=typed(names, link.has_not) if link.has_not else None,
    )
