"""Fixtures. Each is walked up to its `use`, then the rest of the test, then what it has after `use`."""

from __future__ import annotations

import posixpath
from collections.abc import Callable

from specjudge.compiler import seeding
from specjudge.compiler.declarations import Declaration, overridden
from specjudge.compiler.drafts import head_of
from specjudge.compiler.inference import either, is_nullish, known_fields
from specjudge.compiler.values import (
    BASE_URL,
    OPEN,
    UNDEFINED,
    Array,
    Fixture,
    Function,
    Handle,
    Native,
    Obj,
    Page,
    Unknown,
    Value,
)
from specjudge.compiler.walk import Walk
from specjudge.domain.check import Use
from specjudge.specs.constants import PROJECT
from specjudge.specs.playwright_config import PlaywrightConfig

_TEXT_OPTIONS = {"locale": "locale", "timezoneId": "timezone", "colorScheme": "color_scheme", "baseURL": "base_url"}
# Options that change what the site sees, and that a check can't carry.
_UNSUPPORTED = (
    "bypassCSP", "clientCertificates", "contextOptions", "contrast", "deviceScaleFactor", "extraHTTPHeaders",
    "forcedColors", "geolocation", "hasTouch", "httpCredentials", "isMobile", "javaScriptEnabled", "launchOptions",
    "offline", "permissions", "proxy", "reducedMotion", "screen", "testIdAttribute", "userAgent", "browserName",
    "defaultBrowserType",
)  # fmt: skip
_OPTIONS = ("storageState", "viewport", *_TEXT_OPTIONS, *_UNSUPPORTED)
_NEEDS = {"page": ("context",), "context": ("browser",), "browser": _OPTIONS}


def wanted_by(function: Value) -> list[str]:
    """The fixtures that a test, hook or fixture names."""
    if not isinstance(function, Function):
        return ["page"]
    parameters = function.node.get("parameters")
    if parameters and not parameters.children:
        return []
    pattern = parameters.first.get("pattern") if parameters else None
    if pattern is None or pattern.type != "object_pattern":
        return ["page"]
    return [(entry.get("key") or entry.get("left") or entry).text.strip("'\"") for entry in pattern.children]


class Fixtures:
    def __init__(self, walk: Walk, test: Declaration, playwright: PlaywrightConfig) -> None:
        self._walk = walk
        self._playwright = playwright
        self._defined = test.api.fixtures
        self._values: dict[Fixture, Value] = {}
        self._order: dict[Fixture, None] = {}
        self._built_in: dict[str, Value] = {}
        self.use = Use(**playwright.model_dump(include={"viewport", *_TEXT_OPTIONS.values()}))
        if test.api.unread:
            walk.gap("setup", "this test has fixtures that can't be read", test.api.unread)
        for entry in test.registered("use"):
            walk.reach(entry.node, *entry.sources)
            if entry.condition or not isinstance(entry.value, Obj) or entry.value.is_open:
                walk.gap("setup", "what test.use sets can't be worked out from the source", entry.node)
            if isinstance(entry.value, Obj) and not entry.condition:
                self._defined = overridden(self._defined, entry.value, entry.node, ())

    @property
    def has_browser(self) -> bool:
        return "browser" in self._built_in

    def around(self, users: list[Value], run: Callable[[], None]) -> None:
        """Set up what these functions need and the automatic fixtures, run, and tear down."""
        automatic = [name for name, fixture in self._defined.items() if fixture.auto]
        for name in (*automatic, *(name for user in users for name in wanted_by(user))):
            self._need(name, self._defined.get(name), ())
        self._set_up(list(self._order), run)

    def arguments(self, function: Value, own: Fixture | None = None) -> Obj:
        values: dict[str, Value] = {OPEN: True}
        for name in wanted_by(function):
            fixture = self._meant(name, own)
            values[name] = self._values.get(fixture, Unknown(name, "page")) if fixture else self._make(name)
        return Obj(values)

    def _meant(self, name: str, asker: Fixture | None) -> Fixture | None:
        return asker.parent if asker and asker.name == name else self._defined.get(name)

    def _need(self, name: str, fixture: Fixture | None, askers: tuple[Fixture, ...]) -> None:
        if fixture is None:
            if name not in self._built_in and name not in _OPTIONS:
                self._make(name)
                for other in _NEEDS.get(name, ()):
                    self._need(other, self._defined.get(other), askers)
        elif fixture not in self._order and fixture not in askers:
            for other in wanted_by(fixture.value) if isinstance(fixture.value, Function) else ():
                self._need(other, self._meant(other, fixture), (*askers, fixture))
            self._order[fixture] = None

    def _make(self, name: str) -> Value:
        if name == "page" and name not in self._built_in:
            self._built_in[name] = Page()
            self._walk.tabs.append(Page())
        elif name not in self._built_in:
            known: dict[str, Value] = {
                "context": Handle("context", Page()), "browser": Handle("browser"), "request": Handle("request"),
                "playwright": Obj({"request": Handle("request"), OPEN: Unknown("playwright", "page")}),
                "baseURL": BASE_URL, "browserName": "chromium", "isMobile": False,
            }  # fmt: skip
            self._built_in[name] = known.get(name, Unknown(name, "value" if name in _OPTIONS else "page"))
        return self._built_in[name]

    def _set_up(self, remaining: list[Fixture], run: Callable[[], None]) -> None:
        walk = self._walk
        while remaining and not isinstance(remaining[0].value, Function):
            fixture = remaining.pop(0)
            walk.reach(*fixture.sources)
            path = fixture.value.path if isinstance(fixture.value, Unknown) else ""
            if path and not path.startswith("process.env.") and fixture.name not in _OPTIONS:
                walk.gap("setup", f"the {fixture.name} fixture can't be read", fixture.node)
            self._keep(fixture, fixture.value, explained=False)
        if remaining:
            self._run_fixture(remaining[0], lambda: self._set_up(remaining[1:], run))
        else:
            run()

    def _run_fixture(self, fixture: Fixture, rest: Callable[[], None]) -> None:
        walk, start = self._walk, len(self._walk.drafts)
        handed_over = start
        offered: list[Value] = []

        def go_on(value: Value) -> None:
            nonlocal start, handed_over
            extents, nesting, walk.extents, walk.nesting = walk.extents, walk.nesting, [], 0
            self._keep(fixture, value, explained=self._mark(fixture, start))
            handed_over = len(walk.drafts)
            rest()
            walk.extents, walk.nesting, walk.phase, start = extents, nesting, "after", len(walk.drafts)

        def use(args: list[Value]) -> Value:
            offered.append(args[0] if args else UNDEFINED)
            # Inside a callback or a branch, the test would be taken for a part of that.
            is_plain = len(walk.frames) == 1 and not any(e.optional or e.repeats for e in walk.extents)
            if is_plain and fixture not in self._values:
                go_on(either(fixture.name, *offered))
            return UNDEFINED

        if isinstance(function := fixture.value, Function):
            walk.invoke(function, [self.arguments(function, fixture), Native(use), Handle("info")], fixture.node)
        if fixture not in self._values:
            walk.gap("setup", f"where the {fixture.name} fixture hands over to the test is not followed", fixture.node)
            go_on(either(fixture.name, *offered) if offered else Unknown(fixture.name, "page"))
        self._mark(fixture, start)
        walk.mark_cleanup(handed_over, start)

    def _mark(self, fixture: Fixture, start: int) -> bool:
        """A fixture that does more than construct its value is a gap."""
        walk = self._walk
        if len(walk.drafts) == start:
            return False
        seeding.fold(walk, start, fixture.node, f"the {fixture.name} fixture works outside the page")
        if all(draft.kind != "gap" for draft in walk.drafts[start:]):
            reason = f"the {fixture.name} fixture does more than construct a value; its steps are listed"
            walk.gap_before(start, reason, fixture.node, head_of(fixture.node))
        return walk.has_setup(start)

    def _keep(self, fixture: Fixture, value: Value, *, explained: bool) -> None:
        self._values[fixture] = value
        name = fixture.name
        if name not in _OPTIONS or self._defined.get(name) is not fixture:
            return
        if (update := self._carried(name, value)) is not None and not explained:
            self.use = self.use.model_copy(update=update)
        elif name == "storageState" and not explained:
            self._walk.gap("setup", "this storageState is no file that the source names", fixture.node)
        elif not explained:
            self._walk.gap("script", f"the option {name} is not carried over", fixture.node)

    def _carried(self, name: str, value: Value) -> dict[str, object] | None:
        fields = known_fields(value) if isinstance(value, Obj) else None
        if name == "storageState" and isinstance(value, str) and value:
            path = posixpath.join(self._playwright.folder, value).removeprefix(f"/{PROJECT}/")
            return {"storage_state": posixpath.normpath(path), "signed_out": False}
        if name == "storageState":
            is_empty = fields is not None and all(isinstance(v, Array) and v.items == () for v in fields.values())
            return {"storage_state": None, "signed_out": True} if is_empty or is_nullish(value) else None
        if name == "viewport" and fields and all(isinstance(fields.get(side), int) for side in ("width", "height")):
            return {"viewport": (fields["width"], fields["height"])}
        if name in _TEXT_OPTIONS and isinstance(value, str):
            return {_TEXT_OPTIONS[name]: value}
        return {} if value is UNDEFINED or value == "chromium" else None
