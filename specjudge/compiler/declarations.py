"""Calls of `test` and its members: what a file declares, and what they mean inside a test."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from specjudge.compiler import unread
from specjudge.compiler.drafts import shorten
from specjudge.compiler.extents import TooComplexError
from specjudge.compiler.inference import known_fields, truth
from specjudge.compiler.values import (
    OPEN,
    UNDEFINED,
    Array,
    Call,
    Fixture,
    Function,
    Handle,
    Obj,
    Template,
    TestApi,
    Unknown,
    Value,
)
from specjudge.specs.syntax import Node, SourceFile

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

MAX_TESTS = 2_000
HOOKS = ("beforeAll", "beforeEach", "afterEach", "afterAll")
SKIPS = ("skip", "fixme", "fail")
_HARMLESS = ("slow", "setTimeout")
_FIXTURE_OPTIONS = {"auto", "option", "scope", "timeout", "box", "title"}


@dataclass(eq=False)
class Registered:
    """A hook, a `test.use` or a `test.skip(condition)`, outside any test."""

    kind: str
    value: Value
    node: Node
    sources: tuple[Node, ...]
    condition: Node | None  # the branch or loop that it stands in, if that can't be worked out


@dataclass(eq=False)
class Suite:
    parent: Suite | None = None
    title: str | None = None
    registered: list[Registered] = field(default_factory=list)
    grep_words: tuple[str | None, ...] = ()
    is_serial: bool = False
    skip_reason: str = ""

    def outermost_first(self) -> list[Suite]:
        return [*(self.parent.outermost_first() if self.parent else ()), self]


@dataclass(eq=False)
class Declaration:
    title: str
    suite: Suite
    api: TestApi
    body: Value
    node: Node
    sites: tuple[Node, ...]  # the calls in the spec that led to it, outermost first: describes, wrappers, itself
    sources: tuple[Node, ...] = ()
    condition: Node | None = None
    skip_reason: str = ""
    grep_words: tuple[str | None, ...] = (None,)  # its title and its tags; None for one that isn't known

    def registered(self, *kinds: str) -> Iterator[Registered]:
        return (entry for suite in self.suite.outermost_first() for entry in suite.registered if entry.kind in kinds)


class Collector:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.root = self.suite = Suite()
        self.tests: list[Declaration] = []
        self.sites: set[Node] = set()

    def inherit(self, imported: Collector) -> None:
        """Hooks at the top of an imported file are the importer's."""
        entries = self.root.registered
        entries += [e for e in imported.root.registered if e.kind != "effect" and e not in entries]

    def keep_effects(self, walk: Walk, start: int) -> None:
        """Code between the tests that works outside the page is set-up for them all."""
        for draft in walk.drafts[start:]:
            if draft.kind == "clause" or draft.is_setup:
                self.suite.registered.append(Registered("effect", None, draft.node, (), None))
        walk.discard(start)


def call(walk: Walk, api: TestApi, it: Call) -> Value:
    path = api.path
    name = path[0] if path else ""
    if name == "extend":
        return _extend(walk, api, it)
    if name == "info":
        return Handle("info")
    if name in _HARMLESS or path == ("step", "skip"):
        return UNDEFINED
    if path == ("step",) and isinstance(step := it.arg(1), Function):
        walk.needs_await(it.node)
        return walk.invoke(step, [Unknown("step", path="info")], it.node)
    declares = len(it.args) > 1 and (
        isinstance(it.args[-1], Function)
        or (name not in SKIPS or (isinstance(it.args[0], str | Template) and isinstance(it.args[-1], Unknown)))
    )
    if name in SKIPS and not declares:
        return modify(walk, name, it)
    if (collector := walk.collector) is None:
        unread.gap(walk, it, "act", "the rules don't know this use of test inside a test", "page")
        walk.unread_clause(it.node)
    elif path == ("describe", "configure"):
        collector.suite.is_serial |= (known_fields(it.arg(0)) or {}).get("mode") == "serial"
    elif name == "describe" and it.args:
        _describe(walk, collector, path, it)
    elif (name in HOOKS or name == "use") and it.args:
        _register(walk, collector, name, it.args[-1], it.node)
    elif declares and name in ("", "only", *SKIPS):
        _declare(walk, collector, api, it)
    else:
        return unread.call(walk, api, it)
    return UNDEFINED


def _condition(walk: Walk) -> Node | None:
    return next((extent.node for extent in reversed(walk.extents) if extent.optional or extent.repeats), None)


def _register(walk: Walk, collector: Collector, kind: str, value: Value, node: Node) -> None:
    collector.suite.registered.append(Registered(kind, value, node, tuple(walk.reached), _condition(walk)))


def _title(it: Call) -> str:
    title = it.args[0]
    return title if isinstance(title, str) else shorten(it.node["arguments"].first.text)


def _grep_words(it: Call) -> tuple[str | None, ...]:
    """What a test or a describe adds to the text that `grep` searches."""
    details = known_fields(it.args[1]) if len(it.args) > 2 else {}
    tag = None if details is None else details.get("tag", Array([]))
    tags = (tag.items if tag.items is not None else [None]) if isinstance(tag, Array) else [tag]
    return tuple(word if isinstance(word, str) else None for word in (*it.args[:-1][:1], *tags))


def _sites(walk: Walk, collector: Collector, node: Node) -> tuple[Node, ...]:
    calls = [*(frame.node for frame in walk.frames), node]
    sites = tuple(site for site in calls if site.file is collector.file and not _iterates(site))
    collector.sites.update(sites)
    return sites


def _iterates(site: Node) -> bool:
    callee = site.get("function")
    return callee is not None and callee.text.endswith((".forEach", ".map"))


def _describe(walk: Walk, collector: Collector, path: tuple[str, ...], it: Call) -> None:
    skipped = next((f"test.describe.{word}" for word in path if word in SKIPS), "")
    outer = collector.suite
    suite = Suite(outer, _title(it) if len(it.args) > 1 else None, is_serial="serial" in path, skip_reason=skipped)
    suite.grep_words = _grep_words(it)
    _sites(walk, collector, it.node)
    collector.suite, start = suite, len(walk.drafts)
    if isinstance(body := it.args[-1], Function):
        walk.invoke(body, [], it.node)
    else:
        walk.modules.notes[f"{it.node.where}: the tests of this describe can't be read."] = None
    collector.keep_effects(walk, start)
    collector.suite = outer


def _declare(walk: Walk, collector: Collector, api: TestApi, it: Call) -> None:
    if len(collector.tests) >= MAX_TESTS:
        raise TooComplexError(it.node, f"the file declares more than {MAX_TESTS:,} tests")
    skipped = f"test.{api.path[0]}" if api.path and api.path[0] in SKIPS else ""
    if sites := _sites(walk, collector, it.node):
        sources = tuple(walk.reached)
        collector.tests.append(
            Declaration(
                _title(it),
                collector.suite,
                api,
                it.args[-1],
                it.node,
                sites,
                sources,
                _condition(walk),
                skipped,
                _grep_words(it),
            )
        )


def modify(walk: Walk, name: str, it: Call) -> Value:
    """`test.skip(condition)` and its like. What follows one stays binding: a skipped test has not passed."""
    condition = it.args[0] if it.args else True
    if walk.collector:
        _register(walk, walk.collector, name, Array([condition, it.arg(1)]), it.node)
    elif (holds := truth(condition)) and not any(extent.optional for extent in walk.extents):
        why = it.arg(1)
        walk.skip_reason = walk.skip_reason or f"test.{name}" + (f": {why}" if isinstance(why, str) else "")
    elif holds is not False:
        walk.gap("skip", f"whether test.{name} applies can't be worked out from the source", it.node)
    return UNDEFINED


def _extend(walk: Walk, api: TestApi, it: Call) -> TestApi:
    given = it.arg(0)
    if not isinstance(given, Obj):
        return TestApi(api.fixtures, it.node)
    fixtures = overridden(api.fixtures, given, it.node, tuple(walk.reached))
    return TestApi(fixtures, it.node if given.is_open else api.unread)


def overridden(fixtures: dict[str, Fixture], given: Obj, node: Node, sources: tuple[Node, ...]) -> dict[str, Fixture]:
    """The fixtures after a `test.extend` or `test.use`."""
    result = dict(fixtures)
    for name, value in given.fields.items():
        if name == OPEN:
            continue
        parent = fixtures.get(name)
        auto = parent is not None and parent.auto
        pair = (value.items or ()) if isinstance(value, Array) else ()
        if len(pair) == 2 and isinstance(how := pair[1], Obj) and how.fields.keys() & _FIXTURE_OPTIONS:
            value, auto = pair[0], truth(how.fields.get("auto", auto)) is not False
        if isinstance(value, Function):
            result[name] = Fixture(name, value, value.node, (), auto, parent)
        else:
            entries = (entry for entry in node.descendants() if entry.type == "pair" and entry["key"].text == name)
            entry = next(entries, node)
            result[name] = Fixture(name, value, entry, (entry, *sources), auto, parent)
    return result
