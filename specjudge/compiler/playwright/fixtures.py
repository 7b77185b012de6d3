"""Fixtures. Each is walked up to its `use`, then the rest of the test, then what it has after `use`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from specjudge.compiler.javascript.inference import (
    either,
)
from specjudge.compiler.javascript.values import (
    BASE_URL,
    OPEN,
    Function,
    Native,
    Obj,
    Unknown,
    Value,
    as_data,
    from_data,
)
from specjudge.compiler.playwright import seeding, use
from specjudge.compiler.playwright.declarations import overridden
from specjudge.compiler.playwright.objects import Fixture, Handle, Page
from specjudge.compiler.playwright.projects import PlaywrightProject
from specjudge.compiler.playwright.suites import Declaration
from specjudge.compiler.playwright.use import USE_OPTIONS
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.config import Config
from specjudge.domain.check import Use
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

_NEEDS = {"page": ("context",), "context": ("browser",), "browser": tuple(USE_OPTIONS)}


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
    def __init__(self, walk: SpecWalk, test: Declaration, project: PlaywrightProject, config: Config) -> None:
        self._walk = walk
        self._test = test
        self._project = project
        self._config = config
        self._defined = {name: self._configured(fixture) for name, fixture in test.api.fixtures.items()}
        self._values: dict[Fixture, Value] = {}
        self._order: dict[Fixture, None] = {}
        self._built_in: dict[str, Value] = {}
        self._use: dict[str, Any] = {"expect_timeout": project.expect_timeout}
        self.inline_storage_state: dict[str, Any] | None = None
        if test.api.unread:
            walk.gap("setup", "this test has fixtures that can't be read", test.api.unread)
        for entry in test.registered("use"):
            walk.reach(entry.node, *entry.sources)
            if entry.condition or not isinstance(entry.value, Obj) or entry.value.is_open:
                walk.gap("setup", "what test.use sets can't be worked out from the source", entry.node)
            if isinstance(entry.value, Obj) and not entry.condition:
                self._defined = overridden(self._defined, entry.value, entry.node, ())
        for name, fixture in list(self._defined.items()):
            if fixture.value is UNDEFINED:
                self._reset(name, fixture)

    def _configured(self, fixture: Fixture) -> Fixture:
        """With the value that the project's `use` gives it, if it is an option."""
        source, options = self._project.source, self._project.options
        if fixture.is_option and source and (fixture.name in options or OPEN in options):
            nodes = source.matches(re.compile(rf"\b{re.escape(fixture.name)}\b".encode()))
            written = tuple(node.holder for node in nodes if node.holder.type == "pair")
            value = options.get(fixture.name, Unknown(fixture.name))
            return replace(fixture, value=value, sources=(*fixture.sources, *written))
        return replace(fixture, parent=self._configured(fixture.parent)) if fixture.parent else fixture

    def _reset(self, name: str, fixture: Fixture) -> None:
        """An option that is set to undefined gets the config's value, or else its default."""
        while not fixture.is_option and fixture.parent:
            fixture = fixture.parent
        if fixture.is_option:
            self._defined[name] = fixture
        elif name in USE_OPTIONS and name in self._project.options:
            del self._defined[name]

    @property
    def use(self) -> Use:
        fields = {name: value for name, value in self._use.items() if name in Use.model_fields}
        return Use(
            **fields,
            context={name: value for name, value in self._use.items() if name not in fields and value is not None},
        )

    @property
    def has_browser(self) -> bool:
        return "browser" in self._built_in

    def around(self, users: list[Value], run: Callable[[], None]) -> None:
        """Set up what these functions need and the automatic fixtures, run, and tear down."""
        automatic = [name for name, fixture in self._defined.items() if fixture.auto]
        for name in (*automatic, *(name for user in users for name in wanted_by(user))):
            self._need(name, self._defined.get(name), ())
        for name, update in self._project.carried.items():
            if name not in self._defined and update != {}:
                self._take_from_project(name, update)
        self._set_up(list(self._order), run)

    def _take_from_project(self, name: str, update: dict[str, Any] | None) -> None:
        if name == "storageState":
            if update is None and isinstance(value := self._project.options[name], Obj):
                self.inline_storage_state = as_data(value)
            elif update is None and not self._config.storage_state:
                self._not_carried(name, self._test.node, "use.storageState in the Playwright config")
            self._use["project_storage_state"] = (update or {}).get("storage_state")
        elif update is None:
            self._not_carried(name, self._test.node, f"{name} in the Playwright config")
        else:
            self._carry(update)

    def _carry(self, update: dict[str, Any]) -> None:
        self._use |= update
        if "base_url" in update:
            path = urlsplit(update["base_url"] or "").path
            self._walk.names.base_path = "" if path == "/" else path

    def _not_carried(self, name: str, node: Node, source: str = "") -> None:
        if not self.has_browser:
            return
        if name == "storageState":
            self._walk.gap("setup", "this storageState is no file that the source names", node, source)
        elif name in ("browserName", "defaultBrowserType"):
            self._walk.gap("script", "this is for another browser than Chromium", node, source).effect = "looks"
        else:
            self._walk.gap("script", f"the option {name} is not carried over", node, source)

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
            if name not in self._built_in and name not in USE_OPTIONS:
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
                "baseURL": BASE_URL,
            }  # fmt: skip
            self._built_in[name] = known[name] if name in known else self._option(name)
        return self._built_in[name]

    def _option(self, name: str) -> Value:
        options = self._project.options
        if name not in USE_OPTIONS or OPEN in options:
            return Unknown(name, "value" if name in USE_OPTIONS else "page")
        if name == "browserName" and name not in options:
            engine = self._defined.get("defaultBrowserType")
            return engine.value if engine else self._option("defaultBrowserType")
        return options[name] if name in options else from_data(USE_OPTIONS[name][1])

    def _set_up(self, remaining: list[Fixture], run: Callable[[], None]) -> None:
        walk = self._walk
        while remaining and not isinstance(remaining[0].value, Function):
            fixture = remaining.pop(0)
            walk.reach(*fixture.sources)
            path = fixture.value.path if isinstance(fixture.value, Unknown) else ""
            if path and not path.startswith("process.env.") and fixture.name not in USE_OPTIONS:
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

        def hand_over(args: list[Value]) -> Value:
            offered.append(args[0] if args else UNDEFINED)
            # Inside a callback or a branch, the test would be taken for a part of that.
            is_plain = len(walk.frames) == 1 and not walk.is_conditional
            if is_plain and fixture not in self._values:
                go_on(either(fixture.name, *offered))
            return UNDEFINED

        if isinstance(function := fixture.value, Function):
            walk.invoke(function, [self.arguments(function, fixture), Native(hand_over), Handle("info")], fixture.node)
        if fixture not in self._values:
            walk.gap("setup", f"where the {fixture.name} fixture hands over to the test is not followed", fixture.node)
            go_on(either(fixture.name, *offered) if offered else Unknown(fixture.name, "page"))
        self._mark(fixture, start)
        walk.mark_cleanup(handed_over, start)

    def _mark(self, fixture: Fixture, start: int) -> bool:
        """Gives whether it has set-up that is not carried out."""
        walk = self._walk
        helpers = (helper for draft in walk.drafts[start:] if draft.is_setup for helper in draft.helpers)
        where = next((f", in {name} of {file}" for file, name in helpers if file != fixture.node.file.path), "")
        seeding.fold(walk, start, fixture.node, f"the {fixture.name} fixture works outside the page{where}")
        for draft in walk.drafts[start:]:
            draft.helpers = ((fixture.node.file.path, f"{fixture.name} fixture"), *draft.helpers[1:])
        return walk.has_setup(start)

    def _keep(self, fixture: Fixture, value: Value, *, explained: bool) -> None:
        self._values[fixture] = value
        name = fixture.name
        if name not in USE_OPTIONS or self._defined.get(name) is not fixture:
            return
        if not explained and (update := use.carried(name, value, self._project.folder)) is not None:
            self._carry(update)
        elif not explained:
            self._not_carried(name, fixture.node)
