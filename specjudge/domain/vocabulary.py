"""Locators, actions and expectations as data.

The rules emit them, the agent's tools build them, recordings store them and one executor performs them.

Any string in them may hold a placeholder, `⟦name⟧`, for a value known only at run time: one that is
generated, captured from the page, worked out from those by a formula, or that the rules could not work out
(see `Plan.variables`).
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator

from specjudge.domain.actions import ACTIONS
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.record import Record

PLACEHOLDER = re.compile(r"⟦([^⟦⟧]+)⟧")


def placeholder(name: str) -> str:
    return f"⟦{name}⟧"


class Pattern(Record):
    """A JavaScript regular expression."""

    source: str
    flags: str = ""

    def __str__(self) -> str:
        return f"/{self.source}/{self.flags}"


Text = str | Pattern
# Option names are those of Playwright for Python: `include_hidden`, `click_count`, `ignore_case`.
Options = dict[str, bool | int | float | Text | list[str] | dict[str, float]]

PartKind = Literal[
    "role", "text", "label", "placeholder", "alt", "title", "testid", "css",
    "filter", "nth", "frame", "and", "or", "unknown",
]  # fmt: skip


class Part(Record):
    """One link of a locator's chain.

    `css` is `.locator(value)`; its filter options become a `filter` part. `nth` has `value` 0 for `.first()`
    and -1 for `.last()`. `frame` is `.contentFrame()`. `and` and `or` keep their operand in `has`.
    `unknown` stands only first, for a scope that the rules could not work out; `value` is its source text.
    """

    kind: PartKind
    value: int | Text | None = None
    options: Options = {}
    has: "Locator | None" = None
    has_not: "Locator | None" = None

    def __str__(self) -> str:
        inner = {name: value for name, value in (("has", self.has), ("has_not", self.has_not)) if value}
        match self.kind:
            case "unknown":
                return f"<{self.value}>"
            case "nth":
                return "first()" if self.value == 0 else "last()" if self.value == -1 else f"nth({self.value})"
            case "and" | "or":
                return f"{self.kind}({self.has})"
        return f"{_METHODS[self.kind]}({_arguments([self.value], {**self.options, **inner})})"


_METHODS = {
    "role": "getByRole", "text": "getByText", "label": "getByLabel", "placeholder": "getByPlaceholder",
    "alt": "getByAltText", "title": "getByTitle", "testid": "getByTestId", "css": "locator",
    "filter": "filter", "frame": "contentFrame",
}  # fmt: skip


class Locator(Record):
    parts: tuple[Part, ...]

    @property
    def is_open(self) -> bool:
        """Whether the agent must supply the element that the chain starts from."""
        return self.parts[0].kind == "unknown"

    @property
    def names_its_element(self) -> bool:
        """Whether it picks by words, and not only by a role or a tag."""
        kinds = ("text", "label", "placeholder", "alt", "title")
        return any(part.kind in kinds or part.options.keys() & {"name", "has_text"} for part in self.parts)

    def within(self, scope: "Locator") -> "Locator":
        return Locator(parts=scope.parts + self.parts[1:])

    def __str__(self) -> str:
        return ".".join(map(str, self.parts))


AgentReading = Literal[
    "text", "inner_text", "texts", "inner_texts", "count", "value", "attribute", "visible", "enabled", "checked",
    "left", "top", "right", "bottom", "width", "height", "css", "url", "title", "status", "storage",
]  # fmt: skip
Reading = Literal[AgentReading, "box", "html", "cookies", "script"]


def _one_of(table: Mapping[str, object]) -> AfterValidator:
    def known(name: str) -> str:
        if name not in table:
            raise ValueError(f"{name} is not known")
        return name

    return AfterValidator(known)


ActionKind = Annotated[str, _one_of(ACTIONS)]
Matcher = Annotated[str, _one_of(MATCHERS)]


class Action(Record):
    """Something done in the browser. `actions.py` says what `values` and `options` hold for each kind."""

    kind: ActionKind
    locator: Locator | None = None
    values: tuple[int | Text, ...] = ()
    options: Options = {}
    target: Locator | None = None
    name: str = ""
    code: str = ""  # JavaScript

    @property
    def uses_page(self) -> bool:
        return ACTIONS[self.kind].effect != "outside"

    @property
    def interacts(self) -> bool:
        return ACTIONS[self.kind].effect == "interacts"

    @property
    def navigates(self) -> bool:
        return ACTIONS[self.kind].effect == "navigates"

    @property
    def only_waits(self) -> bool:
        return ACTIONS[self.kind].effect == "waits"

    def __str__(self) -> str:
        words = [self.kind.replace("_", " "), str(self.locator or ""), _arguments(list(self.values), self.options)]
        words += [" ".join(self.code.split())] if self.code else []
        words += [f"to {self.target}" if self.target else "", f"as {placeholder(self.name)}" if self.name else ""]
        return " ".join(filter(None, words))


class Captured(Record):
    """A variable's value, as a number if `plus` is not 0: one row more than before."""

    name: str
    plus: float = 0

    def __str__(self) -> str:
        return placeholder(self.name) + (f" {'+' if self.plus > 0 else '-'} {abs(self.plus):g}" if self.plus else "")


Expected = bool | int | float | Text | Captured | tuple[Text, ...]


_STATE_OPTIONS = ("visible", "attached", "checked", "enabled", "editable")


class Expectation(Record):
    """An assertion. Element matchers have a `locator`; value matchers have a `subject`, the name of a variable.

    A value matcher without a subject is about a value that the rules could not trace to the page: the agent
    captures one. `argument` is the attribute or CSS property. An expected value that the rules could not work
    out is a placeholder, so `expected` is None only where the matcher takes none.
    """

    matcher: Matcher
    locator: Locator | None = None
    subject: str = ""
    argument: str = ""
    expected: Expected | None = None
    negated: bool = False
    options: Options = {}

    @property
    def is_about_value(self) -> bool:
        return MATCHERS[self.matcher].subject == "value"

    @property
    def is_about_page(self) -> bool:
        return MATCHERS[self.matcher].subject == "page"

    @property
    def lacks_subject(self) -> bool:
        """Whether the agent must say what to read from the page."""
        return self.is_about_value and not self.subject

    @property
    def wants_visible(self) -> bool:
        denials = [self.negated, self.matcher == "toBeHidden", self.options.get("visible") is False]
        return self.matcher in ("toBeVisible", "toBeHidden") and sum(denials) % 2 == 0

    @property
    def is_absence(self) -> bool:
        """Whether it could hold just because nothing is there, or nothing has happened yet."""
        if self.is_about_value:
            return self.negated or self.matcher.startswith("toBeLessThan")
        is_empty = self.matcher in ("toBeHidden", "toBeEmpty") or self.expected in ("", (), 0, Pattern(source="^$"))
        is_denied = any(self.options.get(state) is False for state in _STATE_OPTIONS)
        return sum((self.negated, is_empty, is_denied)) % 2 == 1

    @property
    def names_content(self) -> bool:
        has_words = "Text" in self.matcher or self.matcher == "toHaveTitle"
        return has_words or bool(self.locator and self.locator.names_its_element)

    @property
    def call(self) -> str:
        arguments = _arguments([self.argument or None, self.expected], self.options)
        return f"{'not.' if self.negated else ''}{self.matcher}({arguments})"

    def __str__(self) -> str:
        about = self.locator or (placeholder(self.subject) if self.subject else "")
        return f"{about or ('page' if self.is_about_page else 'a value')} {self.call}"


def lacks_element(typed: Action | Expectation) -> bool:
    return typed.locator is not None and typed.locator.is_open


def show(value: object) -> str:
    """A value as a spec would write it."""
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(show, value))}]"
    return str(value) if isinstance(value, Record) else json.dumps(value, ensure_ascii=False)


def _arguments(values: list[Any], options: dict[str, Any]) -> str:
    shown = [show(value) for value in values if value is not None]
    if options:
        camel = {re.sub(r"_(\w)", lambda m: m[1].upper(), name): value for name, value in options.items()}
        shown.append("{ " + ", ".join(f"{name}: {show(value)}" for name, value in camel.items()) + " }")
    return ", ".join(shown)


T = TypeVar("T")


def map_texts(value: T, change: Callable[[str, bool], str]) -> T:
    """Apply `change(text, is_pattern)` to each piece of users' text in a locator, action or expectation."""
    changed: Any = value
    if isinstance(value, str):
        changed = change(value, False)
    elif isinstance(value, Pattern):
        changed = value.model_copy(update={"source": change(value.source, True)})
    elif isinstance(value, Record):
        fields = {name: map_texts(field, change) for name, field in value if name in _TEXT_FIELDS}
        changed = value.model_copy(update=fields)
    elif isinstance(value, tuple | list):
        changed = type(value)(map_texts(item, change) for item in value)
    elif isinstance(value, dict):
        changed = {name: map_texts(item, change) for name, item in value.items()}
    return changed  # type: ignore[no-any-return]


_TEXT_FIELDS = {"parts", "value", "values", "options", "has", "has_not", "locator", "target", "expected"}


def texts(value: object) -> list[str]:
    found: list[str] = []

    def keep(text: str, _: bool) -> str:
        found.append(text)
        return text

    map_texts(value, keep)
    return found


def as_text(value: object) -> str:
    """As JavaScript would put it in a template."""
    if isinstance(value, bool) or value is None:
        return json.dumps(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return ",".join(map(as_text, value)) if isinstance(value, list | tuple) else str(value)


def literal_pattern(text: str) -> str:
    """The source of a JavaScript regular expression that matches just this text."""
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


def snake_case(name: str) -> str:
    """A name of Playwright's JavaScript API as Playwright for Python has it."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def plain_words(text: str) -> str:
    """`confirmDelete-btn` as `confirm delete btn`."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", text).lower()))


def variables_in(value: object) -> list[str]:
    names = [name for text in texts(value) for name in PLACEHOLDER.findall(text)]
    if isinstance(value, Expectation):
        names += [value.expected.name] if isinstance(value.expected, Captured) else []
        names += [value.subject] if value.subject else []
    return list(dict.fromkeys(names))


def has_fixed_text(value: object) -> bool:
    return any(PLACEHOLDER.sub("", text) for text in texts(value))
