"""What the rules know of a JavaScript value.

Strings, numbers and booleans are Python's own, `null` is None, and the rest are the classes here.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from specjudge.domain.plan import GeneratedKind
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node, SourceFile

Value: TypeAlias = object
# page: may be the page, or a part of it. outside: came from an API or a database. value: plain data.
Origin = Literal["value", "page", "outside"]
Shape = Literal["string", "primitive", "list of primitives", "any"]

MAX_ITEMS = 5_000
PROJECT = "/\0"  # stands for the project's folder at the start of a path made from `__dirname`
OPEN = "\0open"  # the key that marks an object as having more fields than are known
CONTENT = "\0content"  # the key of an array's items, and of what a computed value has been changed to
ABSENT = object()  # in place of the value of a field that isn't there
clock = itertools.count()


class Store:
    """Something that code can assign into. Writes go through `Walk.write`, so that they can be doubted and undone."""

    __slots__ = ("born", "fields", "is_frozen", "version")

    def __init__(self, fields: dict[str, Value] | None = None) -> None:
        self.fields = {} if fields is None else fields
        self.born = next(clock)
        self.version = 0  # how often it has been written to
        self.is_frozen = False


class Scope(Store):
    __slots__ = ("is_function", "origins", "parent")

    def __init__(self, parent: Scope | None, *, shared: bool, is_function: bool = False) -> None:
        Store.__init__(self)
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


class HostValue:
    """An object of the test runner's. The JavaScript part only carries it around."""

    __slots__ = ()
    is_of_page = False
    is_api = False  # `test` or `expect`, whose fixtures and matchers are part of a check only where it uses them

    def handed_over(self) -> None:
        """Code that is not followed has been given it."""


class Unknown:
    # The defaults, which most instances keep.
    named = False
    counts: HostValue | None = None  # the elements that it has one entry for, or is the number of
    element: HostValue | None = None  # of `locator.all()`
    has_code = False  # it may be one of the project's functions or page objects, and so hide assertions
    size: Computed | None = None  # of `locator.all()`, while nothing has changed the list
    package: str = ""  # that it came from
    content: tuple[Value, str] | None = None  # of a Buffer: its text, and the encoding
    call: object = None  # the gap of the unread call that returned it
    callbacks: Sequence[Function] = ()  # those that the call was given
    longest: float | None = None  # of a choice between numbers
    opposite: Unknown | None = None  # what it is the `!` of
    shares: tuple[Value, ...] = ()  # the objects that it may be, hold, or be a part of

    def __init__(self, label: str, origin: Origin = "value", *, path: str = "", explained: bool = False) -> None:
        self.born = next(clock)
        self.label = label
        self.origin = origin
        self.path = path  # the dotted name of a global or of a package's export, such as `crypto.randomUUID`
        self.explained = explained  # a gap already says where it came from
        self.unknowable = bool(path)  # it comes from the environment or a package, so the page can't tell it either
        self.members: dict[str, Unknown] = {}

    def member(self, key: str) -> Unknown:
        if key not in self.members:
            path = self.path and f"{self.path}.{key}"
            inner = self.members[key] = Unknown(f"{self.label}.{key}", self.origin, path=path, explained=self.explained)
            inner.has_code, inner.unknowable, inner.shares = self.has_code, self.unknowable, self.shares
            inner.package = self.package
            inner.counts = self.counts if key == "length" else None
        return self.members[key]


class Spread(Unknown):
    """`...list` in a call or an array, where the list's length is not known."""

    of: Value = None


class Obj(Store):
    __slots__ = ("cls",)

    def __init__(self, fields: dict[str, Value] | None = None, cls: Class | None = None) -> None:
        Store.__init__(self, fields)
        self.cls = cls

    @property
    def is_open(self) -> bool:
        return OPEN in self.fields

    @property
    def is_plain(self) -> bool:
        """Whether its fields are all there is to it."""
        return self.cls is None and not self.is_open and Accessor not in map(type, self.fields.values())


class Array(Store):
    """Its content is a tuple, or the `Computed` or `Unknown` that it has become."""

    __slots__ = ()

    def __init__(self, items: Sequence[Value]) -> None:
        Store.__init__(self, {CONTENT: tuple(items)})

    @property
    def items(self) -> tuple[Value, ...] | None:
        items = self.fields[CONTENT]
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


class Computed(Store):
    """A value that the harness will know: a formula, or something that a step reads."""

    named = False
    is_new = False  # no other value was this object when it was made
    counts: HostValue | None = None
    longest: float | None = None
    opposite: Computed | None = None  # what it is the `!` of
    chain_start: Value = ABSENT  # the `a` of `a?.b`, for the rest of that chain

    def __init__(self, label: str, shape: Shape, code: tuple[str | Computed | Generated, ...] = ()) -> None:
        super().__init__()
        self.label = label
        self.shape = shape
        self.code = code
        inputs = [part for part in code if not isinstance(part, str)]
        self.is_constant: bool = all(isinstance(part, Computed) and part.is_constant for part in inputs)
        self.reads_page: bool = any(isinstance(part, Computed) and part.reads_page for part in inputs)
        self.depth: int = 1 + max((part.depth for part in inputs if isinstance(part, Computed)), default=0)
        # The objects that it may be or hold, each with its version. A change to one makes this unknown.
        self.shares: dict[Store, int] = {}

    @property
    def is_object(self) -> bool:
        return self.shape in ("list of primitives", "any")


class Capture(Computed):
    def __init__(self, label: str, shape: Shape) -> None:
        super().__init__(label, shape)
        self.is_constant, self.reads_page, self.is_new, self.named = False, True, True, True
        self.lost = False  # its step is no part of the plan


class Secret(Computed):
    """A variable of `[env]` that is set, and whose value is known only to the harness."""

    def __init__(self, label: str) -> None:
        super().__init__(label, "string")
        self.is_constant, self.named = False, True


@dataclass(eq=False, slots=True)
class Function:
    node: Node
    scope: Scope
    name: str = ""
    this: Value = UNDEFINED
    home: Class | None = None  # the class that it is a method of
    is_bound: bool = False


@dataclass(eq=False, slots=True)
class Accessor:
    """A field of an object literal with `get` or `set`."""

    getter: Function | None = None
    setter: Function | None = None


@dataclass(eq=False, slots=True)
class Native:
    """A function that the rules supply, such as a fixture's `use`."""

    run: Callable[[list[Value]], Value]


@dataclass(frozen=True, slots=True)
class Running:
    """An async call that was walked to its end at once, though it goes on beside the statements after it."""

    site: Node
    first_draft: int
    journal: int  # its length after the call
    born: int


@dataclass(eq=False, slots=True)
class Promise:
    value: Value
    clause: object = None  # the draft of the retrying assertion that it waits for
    running: Running | None = None


@dataclass(eq=False, slots=True)
class Generated:
    label: str
    kind: GeneratedKind
    length: int | None = None
    is_shared: bool = False  # made outside any test
    is_number: bool = False
    named: bool = False


@dataclass(eq=False, slots=True)
class Template:
    parts: tuple[Value, ...]


@dataclass(eq=False, slots=True)
class Regex:
    source: Value
    flags: str = ""


@dataclass(eq=False, slots=True)
class Imported:
    """A name from another module, which is read when the name is first used."""

    node: Node
    specifier: str
    name: str  # "*" for the whole module


@dataclass(eq=False)
class Module:
    file: SourceFile
    scope: Scope
    exports: dict[str, str | Imported] = field(default_factory=dict)  # to the name in its scope
    stars: list[Imported] = field(default_factory=list)
    edits: dict[Node, None] = field(default_factory=dict)  # statements that change its variables as it loads
    changes: dict[tuple[str, bool], bool] = field(default_factory=dict)
    prototype_edit: Node | None = None
    declarations: object = None  # what the test runner collected from it


@dataclass(slots=True)
class Call:
    node: Node
    name: str
    args: list[Value]

    def arg(self, index: int) -> Value:
        return self.args[index] if index < len(self.args) else UNDEFINED


BASE_URL = Unknown("baseURL", path="baseURL")
ENVIRONMENT = Unknown("process.env", path="process.env")
ESCAPED = Unknown("escaped", explained=True)  # under OPEN: unread code holds the object, and may change it at any time


def within(values: Sequence[Value], depth: int = 3) -> list[Value]:
    """The values, and the first of those in their fields and items."""
    found = list(values)
    for value in values if depth else ():
        if type(value) is str or type(value) is Unknown:
            continue
        if isinstance(value, Obj):
            found += within(list(value.fields.values())[:100], depth - 1)
        elif isinstance(value, Array):
            found += [value.fields[CONTENT]] if value.items is None else within(value.items[:100], depth - 1)
        elif isinstance(value, Template):
            found += value.parts
        elif isinstance(value, Promise):
            found.append(value.value)
    return found


def may_be_changed(value: Value) -> bool:
    """Whether code that holds this value could change something through it."""
    if isinstance(value, Unknown):
        return bool(value.shares)
    return value.is_object if isinstance(value, Computed) else isinstance(value, (Store, Function, Promise, Accessor))


def reachable(values: Iterable[Value]) -> list[Value]:
    """Every object and function that these values are, hold, or may be a part of."""
    found: dict[Value, None] = {}
    waiting = list(values)
    while waiting:
        value = waiting.pop()
        if type(value) is str:
            continue
        if isinstance(value, tuple):
            waiting += value
        elif may_be_changed(value) and value not in found:
            found[value] = None
            waiting += value.fields.values() if isinstance(value, Store) else ()
            waiting += value.shares if isinstance(value, (Unknown, Computed)) else ()
            waiting += [value.value] if isinstance(value, Promise) else ()
    return [value for value in found if isinstance(value, (Store, Function))]


def holds_code(*values: Value, depth: int = 2) -> bool:
    for value in within(values, depth) if depth else values:
        if isinstance(value, (Function, Class, Accessor)):
            return True
        if (isinstance(value, Obj) and value.cls) or (isinstance(value, Unknown) and value.has_code):
            return True
    return False


class NotKnownError(Exception):
    """The result depends on something that isn't known while planning."""


def as_data(value: Value, depth: int = 20) -> Any:
    """As Python's lists and dicts, without undefined fields. Raises NotKnownError."""
    if isinstance(value, Array) and value.items is not None and depth:
        return [as_data(item, depth - 1) for item in value.items]
    if isinstance(value, Obj) and value.is_plain and depth:
        return {key: as_data(item, depth - 1) for key, item in value.fields.items() if item is not UNDEFINED}
    if value is None or value is UNDEFINED or isinstance(value, str | int | float):
        return value
    raise NotKnownError


def from_data(data: Any) -> Value:
    if isinstance(data, dict):
        return Obj({key: from_data(item) for key, item in data.items()})
    return Array([from_data(item) for item in data]) if isinstance(data, list) else data
