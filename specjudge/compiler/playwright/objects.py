"""Playwright's own objects, as values."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from specjudge.compiler.javascript.values import Computed, HostValue, Value
from specjudge.domain.vocabulary import PartKind
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node


@dataclass(eq=False, slots=True)
class Page(HostValue):
    is_of_page = True
    tab: int | None = 0  # None: it belongs to a second browser context


@dataclass(eq=False, slots=True)
class Link:
    kind: PartKind
    value: Value = None
    options: dict[str, Value] | None = None
    has: Loc | None = None
    has_not: Loc | None = None


@dataclass(eq=False, slots=True)
class Loc(HostValue):
    is_of_page = True
    page: Page | None  # None: its scope is unknown
    links: tuple[Link, ...]


@dataclass(eq=False)
class Handle(HostValue):
    """One of Playwright's other objects."""

    kind: Literal[
        "context",
        "browser",
        "keyboard",
        "mouse",
        "clock",
        "request",
        "info",
        "dialog",
        "devices",
        "chooser",
        "touchscreen",
    ]
    page: Page | None = None
    calls: list[tuple[str, list[Value]]] = field(default_factory=list)  # what a dialog was told
    name: str = ""  # a file chooser's watch, or whose cookies a request has
    defaults: dict[str, Value] = field(default_factory=dict)  # what `request.newContext` was given

    def __post_init__(self) -> None:
        self.is_of_page = self.kind not in ("request", "info", "devices")

    def handed_over(self) -> None:
        self.calls.append(("unread", []))


@dataclass(eq=False, slots=True)
class Watch(HostValue):
    """The promise of a response, request, download or new tab."""

    event: str
    name: str
    result: Value = None


@dataclass(eq=False, slots=True)
class Answer(HostValue):
    """A response, a request or a download, of which a step has kept the facts."""

    facts: Computed
    kind: Literal["api", "fetch", "headers", "response", "request", "download"]
    name: str = ""  # under which the browser keeps a page's response, for reading its body


@dataclass(eq=False, slots=True)
class Fixture:
    name: str
    value: Value
    node: Node
    sources: tuple[Node, ...]
    auto: bool = False
    parent: Fixture | None = None  # the one that it overrides
    is_option: bool = False  # declared with `{ option: true }`, so the config may set it


@dataclass(eq=False, slots=True)
class TestApi(HostValue):
    is_api = True
    fixtures: dict[str, Fixture] = field(default_factory=dict)
    unread: Node | None = None  # where fixtures that can't be read come in
    path: tuple[str, ...] = ()  # ("describe", "serial")


@dataclass(eq=False, slots=True)
class ExpectApi(HostValue):
    is_api = True
    soft: bool = False
    poll: bool = False
    negated: bool = False  # `expect.not`, before an asymmetric matcher
    timeout: Value = UNDEFINED
    intervals: Value = UNDEFINED
    custom: dict[str, Value] = field(default_factory=dict)  # matchers from `expect.extend`


@dataclass(eq=False, slots=True)
class Assertion(HostValue):
    """`expect(subject)`, waiting for its matcher."""

    api: ExpectApi
    subject: Value
    negated: bool = False
    plain: bool = True  # no modifier but `not` and `resolves`
