"""What the rules know of a JavaScript value.

Strings, numbers and booleans are Python's own, `null` is None, and the rest are the classes here.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from specjudge.domain.plan import GeneratedKind
from specjudge.domain.vocabulary import PartKind, Reading
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.drafts import Draft

Value: TypeAlias = object
# page: may be the page, or a part of it. outside: came from an API or a database. value: plain data.
Origin = Literal["value", "page", "outside"]

MAX_ITEMS = 5_000
OPEN = "\0open"  # the key that marks an object as having more fields than are known
ITEMS = "\0items"
clock = itertools.count()


class _Undefined:
    def __str__(self) -> str:
        return "undefined"


UNDEFINED = _Undefined()


class Store:
    """Something that code can assign into. Writes go through `Walk.write`, so that they can be doubted and undone."""

    __slots__ = ("born", "fields")

    def __init__(self, fields: dict[str, Value] | None = None) -> None:
        self.fields = {} if fields is None else fields
        self.born = next(clock)


class Scope(Store):
    __slots__ = ("is_function", "origins", "parent")

    def __init__(self, parent: Scope | None, *, shared: bool, is_function: bool = False) -> None:
        self.fields = {}
        self.born = next(clock)
        self.parent = parent
        self.is_function = is_function
        # Only for variables that tests share: each one's declaration, then the source that its value came from.
        self.origins: dict[str, tuple[Node, ...]] | None = {} if shared else None

    def is_variable(self, name: str) -> bool:
        """Whether a shared name was declared with `let` or `var`."""
        origins = (self.origins or {}).get(name, ())
        return bool(origins) and origins[0].text.startswith(("let ", "var "))

    def owner(self, name: str) -> Scope | None:
        scope: Scope | None = self
        while scope is not None and name not in scope.fields:
            scope = scope.parent
        return scope


class Unknown(Store):
    __slots__ = (
        "call", "callbacks", "counts", "element", "explained", "has_code", "label", "longest", "named", "origin",
        "path", "unknowable",
    )  # fmt: skip

    def __init__(self, label: str, origin: Origin = "value", *, path: str = "", explained: bool = False) -> None:
        self.fields = {}
        self.born = next(clock)
        self.label = label
        self.origin = origin
        self.path = path  # the dotted name of a global or of a package's export, such as `crypto.randomUUID`
        self.explained = explained  # a gap already says where it came from
        self.named = False
        self.unknowable = bool(path)  # it comes from the environment or a package, so the page can't tell it either
        self.counts: Loc | None = None  # the elements that it has one entry for, or is the number of
        self.has_code = False  # it may be one of the project's functions or page objects, and so hide assertions
        self.call: Draft | None = None  # the gap of the unread call that returned it
        self.callbacks: Sequence[Function] = ()  # those that the call was given
        self.element: Loc | None = None  # of `locator.all()`
        self.longest: float | None = None  # of a choice between numbers

    def member(self, key: str) -> Value:
        if key not in self.fields:
            path = self.path and f"{self.path}.{key}"
            inner = self.fields[key] = Unknown(f"{self.label}.{key}", self.origin, path=path, explained=self.explained)
            inner.has_code, inner.unknowable = self.has_code, self.unknowable
            inner.counts = self.counts if key == "length" else None
        return self.fields[key]


class Obj(Store):
    __slots__ = ("cls",)

    def __init__(self, fields: dict[str, Value] | None = None, cls: Class | None = None) -> None:
        super().__init__(fields)
        self.cls = cls

    @property
    def is_open(self) -> bool:
        return OPEN in self.fields


class Array(Store):
    __slots__ = ("has_code",)

    def __init__(self, items: Sequence[Value] | None) -> None:
        super().__init__({ITEMS: None if items is None or len(items) > MAX_ITEMS else tuple(items)})
        self.has_code = holds_code(*items or ())  # remembered when its items no longer are

    @property
    def items(self) -> tuple[Value, ...] | None:
        """None once code that may not have run has changed them."""
        items = self.fields[ITEMS]
        return items if isinstance(items, tuple) else None


class Class(Store):
    __slots__ = ("initializers", "members", "node", "parent", "scope")

    def __init__(self, node: Node, scope: Scope, parent: Value) -> None:
        super().__init__()
        self.node = node
        self.scope = scope
        self.parent = parent
        self.members: dict[str, Node] = {}  # methods by name; accessors as "get name" and "set name"
        self.initializers: list[Node] = []


@dataclass(eq=False, slots=True)
class Function:
    node: Node
    scope: Scope
    name: str = ""
    this: Value = UNDEFINED
    home: Class | None = None  # the class that it is a method of


@dataclass(eq=False, slots=True)
class Native:
    """A function that the rules supply, such as a fixture's `use`."""

    run: Callable[[list[Value]], Value]


@dataclass(eq=False, slots=True)
class Generated:
    label: str
    kind: GeneratedKind
    length: int | None = None
    is_shared: bool = False  # made outside any test
    whole: Generated | None = None  # what it was cut from
    cuts: dict[str, Value] = field(default_factory=dict)
    named: bool = False


@dataclass(eq=False, slots=True)
class Capture:
    label: str
    reading: Reading
    lost: bool = False  # its step is no part of the plan
    counts: Loc | None = None  # the elements that it has one text for, or is the number of
    named: bool = False


@dataclass(eq=False, slots=True)
class Derived:
    """A captured count plus a number, or the opposite of a captured state."""

    label: str
    capture: Capture
    plus: float = 0
    inverted: bool = False


@dataclass(eq=False, slots=True)
class Template:
    parts: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Regex:
    source: Value
    flags: str = ""


@dataclass(eq=False, slots=True)
class Page:
    tab: int | None = 0  # None: it belongs to a second browser context


@dataclass(eq=False, slots=True)
class Link:
    kind: PartKind
    value: Value = None
    options: dict[str, Value] | None = None
    has: Loc | None = None
    has_not: Loc | None = None


@dataclass(eq=False, slots=True)
class Loc:
    page: Page | None  # None: its scope is unknown
    links: tuple[Link, ...]


@dataclass(eq=False, slots=True)
class Handle:
    """One of Playwright's other objects."""

    kind: Literal["context", "browser", "keyboard", "mouse", "clock", "request", "info", "dialog"]
    page: Page | None = None
    calls: list[tuple[str, list[Value]]] = field(default_factory=list)  # what a dialog was told


@dataclass(eq=False, slots=True)
class Watch:
    """The promise of a response, request, download or popup."""

    event: str
    name: str
    result: Value = None


@dataclass(eq=False, slots=True)
class Fixture:
    name: str
    value: Value
    node: Node
    sources: tuple[Node, ...]
    auto: bool = False
    parent: Fixture | None = None  # the one that it overrides


@dataclass(eq=False, slots=True)
class TestApi:
    fixtures: dict[str, Fixture] = field(default_factory=dict)
    unread: Node | None = None  # where fixtures that can't be read come in
    path: tuple[str, ...] = ()  # ("describe", "serial")


@dataclass(eq=False, slots=True)
class ExpectApi:
    soft: bool = False
    poll: bool = False
    timeout: Value = UNDEFINED
    custom: dict[str, Value] = field(default_factory=dict)  # matchers from `expect.extend`


@dataclass(eq=False, slots=True)
class Assertion:
    """`expect(subject)`, waiting for its matcher."""

    api: ExpectApi
    subject: Value
    negated: bool = False
    plain: bool = True  # no modifier but `not` and `resolves`


@dataclass(eq=False, slots=True)
class Imported:
    """A name from another module, which is read when the name is first used."""

    node: Node
    specifier: str
    name: str  # "*" for the whole module


@dataclass(slots=True)
class Call:
    node: Node
    name: str
    args: list[Value]

    def arg(self, index: int) -> Value:
        return self.args[index] if index < len(self.args) else UNDEFINED


BASE_URL = Unknown("baseURL", path="baseURL")
ENVIRONMENT = Unknown("process.env", path="process.env")
SPREAD = "..."  # the `path` of an Unknown that stands for a spread list of unknown length


def within(values: Sequence[Value], depth: int = 3) -> list[Value]:
    """The values, and those in their fields and items."""
    found = list(values)
    for value in values if depth else ():
        if isinstance(value, Obj):
            found += within(list(value.fields.values())[:100], depth - 1)
        elif isinstance(value, Array):
            found += within((value.items or ())[:100], depth - 1)
        elif isinstance(value, Template):
            found += value.parts
    return found


def holds_code(*values: Value) -> bool:
    for value in values:
        if isinstance(value, Obj):
            if value.cls is not None or any(isinstance(inner, Function) for inner in within([value], 2)):
                return True
        elif isinstance(value, Array | Unknown):
            if value.has_code:
                return True
        elif isinstance(value, Function | Class):
            return True
    return False
