"""Calls of `test` and its members: what a file declares, and what they mean inside a test."""

from contextlib import nullcontext

from specjudge.compiler.javascript import operators, unread
from specjudge.compiler.javascript.drafts import shorten
from specjudge.compiler.javascript.extents import TooComplexError
from specjudge.compiler.javascript.inference import (
    known_fields,
    longest_of,
    truth,
)
from specjudge.compiler.javascript.values import (
    OPEN,
    Array,
    Call,
    Computed,
    Function,
    Obj,
    Template,
    Unknown,
    Value,
)
from specjudge.compiler.playwright.objects import Fixture, Handle, TestApi
from specjudge.compiler.playwright.suites import Collector, Declaration, Describe, Registered
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.vocabulary import Action
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

MAX_TESTS = 2_000
HOOKS = ("beforeAll", "beforeEach", "afterEach", "afterAll")
SKIPS = ("skip", "fixme", "fail")
MODIFIERS = (*SKIPS, "slow", "setTimeout")
_FIXTURE_OPTIONS = {"auto", "option", "scope", "timeout", "box", "title"}


def keep_effects(walk: SpecWalk, start: int) -> None:
    """Code between the tests that works outside the page is set-up for them all."""
    for draft in walk.drafts[start:]:
        if walk.collector and (draft.kind == "clause" or draft.is_setup):
            walk.collector.suite.registered.append(Registered("effect", draft.kind, draft.node, (), None))
    walk.discard(start)


def merge(it: Call) -> TestApi:
    merged = TestApi()
    for api in it.args:
        merged.fixtures.update(api.fixtures if isinstance(api, TestApi) else {})
        merged.unread = merged.unread or (api.unread if isinstance(api, TestApi) else it.node)
    return merged


def call(walk: SpecWalk, api: TestApi, it: Call) -> Value:
    path = api.path
    name = path[0] if path else ""
    if name == "extend":
        return _extend(walk, api, it)
    if name == "info":
        return Handle("info")
    if path == ("step", "skip"):
        return UNDEFINED
    if name in MODIFIERS and name not in SKIPS:
        return modify(walk, name, it)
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
        if (timeout := (known_fields(it.arg(0)) or {}).get("timeout")) is not None:
            modify(walk, "setTimeout", Call(it.node, "setTimeout", [timeout]))
    elif name == "describe" and it.args:
        _describe(walk, collector, path, it)
    elif (name in HOOKS or name == "use") and it.args:
        _register(walk, collector, name, it.args[-1], it.node)
    elif declares and name in ("", "only", *SKIPS):
        _declare(walk, collector, api, it)
    else:
        return unread.call(walk, api, it)
    return UNDEFINED


def _condition(walk: SpecWalk) -> Node | None:
    return next((extent.node for extent in reversed(walk.extents) if extent.optional or extent.repeats), None)


def _register(walk: SpecWalk, collector: Collector, kind: str, value: Value, node: Node) -> None:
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


def _sites(walk: SpecWalk, collector: Collector, node: Node) -> tuple[Node, ...]:
    calls = [*(frame.node for frame in walk.frames), node]
    sites = tuple(site for site in calls if site.file is collector.file and not _iterates(site))
    collector.sites.update(sites)
    return sites


def _iterates(site: Node) -> bool:
    callee = site.get("function")
    return callee is not None and callee.text.endswith((".forEach", ".map"))


def _describe(walk: SpecWalk, collector: Collector, path: tuple[str, ...], it: Call) -> None:
    skipped = next((f"test.describe.{word}" for word in path if word in SKIPS), "")
    outer = collector.suite
    suite = Describe(outer, _title(it) if len(it.args) > 1 else None, is_serial="serial" in path, skip_reason=skipped)
    suite.grep_words = _grep_words(it)
    _sites(walk, collector, it.node)
    collector.suite, start = suite, len(walk.drafts)
    if isinstance(body := it.args[-1], Function):
        walk.invoke(body, [], it.node)
    else:
        walk.modules.notes[f"{it.node.where}: the tests of this describe can't be read."] = None
    keep_effects(walk, start)
    collector.suite = outer


def _declare(walk: SpecWalk, collector: Collector, api: TestApi, it: Call) -> None:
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


def modify(walk: SpecWalk, name: str, it: Call) -> Value:
    """`test.skip(condition)` and its like. What follows one stays binding: a skipped test has not passed."""
    condition = it.args[0] if it.args else True
    if walk.collector:
        _register(walk, walk.collector, name, Array([condition, it.arg(1)]), it.node)
    elif name not in SKIPS:
        if name == "setTimeout" and not walk.in_shared_hook:  # one that isn't known may be any length
            walk.timeouts.set_for_test(longest_of(condition) or 0, is_sure=not walk.is_conditional)
        elif truth(condition) is not False and not walk.in_shared_hook:
            walk.timeouts.slow()
    elif (holds := truth(condition)) and not walk.is_conditional:
        why = it.arg(1)
        walk.skip_reason = walk.skip_reason or f"test.{name}" + (f": {why}" if isinstance(why, str) else "")
    elif (
        holds is not False
        and (holds or isinstance(condition, Computed))
        and not walk.in_shared_hook
        and not any(extent.optional or extent.repeats for extent in walk.extents)
    ):
        why = it.arg(1) if isinstance(it.arg(1), str) else f"test.{name}"
        with nullcontext() if holds else operators.branch(walk, it.node, condition, "!!$[0]"):
            walk.step(Action(kind="skip", values=(walk.names.string(why),)), it.node)
    elif holds is not False:
        walk.gap("skip", f"whether test.{name} applies can't be worked out from the source", it.node)
    return UNDEFINED


def _extend(walk: SpecWalk, api: TestApi, it: Call) -> TestApi:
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
        auto, is_option = parent is not None and parent.auto, False
        pair = (value.items or ()) if isinstance(value, Array) else ()
        if len(pair) == 2 and isinstance(how := pair[1], Obj) and how.fields.keys() & _FIXTURE_OPTIONS:
            value, auto = pair[0], truth(how.fields.get("auto", auto)) is not False
            is_option = how.fields.get("option") is True
        if isinstance(value, Function):
            result[name] = Fixture(name, value, value.node, (), auto, parent, is_option)
        else:
            entries = (entry for entry in node.descendants() if entry.type == "pair" and entry["key"].text == name)
            entry = next(entries, node)
            result[name] = Fixture(name, value, entry, (entry, *sources), auto, parent, is_option)
    return result
