"""The projects of the Playwright config: which of them runs a test, and with what."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from specjudge.compiler.javascript.inference import either, longest_of
from specjudge.compiler.javascript.values import (
    BASE_URL,
    OPEN,
    Array,
    NotKnownError,
    Obj,
    Regex,
    Secret,
    Unknown,
    Value,
    as_data,
)
from specjudge.compiler.playwright import use
from specjudge.compiler.playwright.config_file import Table, overlaid, read_variants, setting, table
from specjudge.config import FILE_NAME, Config, read_text
from specjudge.domain.errors import UsageError
from specjudge.domain.urls import origin
from specjudge.domain.vocabulary import Pattern, placeholder
from specjudge.formulas import FormulaError
from specjudge.formulas.literals import UNDEFINED
from specjudge.formulas.patterns import matches, matches_each
from specjudge.specs.globs import covers, is_test_match
from specjudge.specs.imports import Sources
from specjudge.specs.playwright_config import PlaywrightConfig, find_playwright_config
from specjudge.specs.syntax import SourceFile

_origin = cache(origin)
# Each key, and whether a test that matches it is run.
_FILTERS = {"testMatch": True, "testIgnore": False, "grep": True, "grepInvert": False}


class PlaywrightProject:
    """A project in one reading of the config."""

    def __init__(self, own: Table, top: Table, source: SourceFile | None) -> None:
        self.own, self.top, self.source = own, top, source
        self.folder = posixpath.dirname(source.path if source else "")
        self.name = name if isinstance(name := self.get("name"), str) else ""
        self.variants = [self]  # the same project in every reading
        defined = {key: value for key, value in table(setting("use", own)).items() if value is not UNDEFINED}
        given = overlaid(table(setting("use", top)), defined)
        direct = {key: value for key, value in given.items() if value is not UNDEFINED and key != "contextOptions"}
        self.given = table(given.get("contextOptions", UNDEFINED)) | direct
        server = table(setting("webServer", own, top))
        if "baseURL" not in self.given and isinstance(port := server.get("port"), int) and "url" not in server:
            self.given["baseURL"] = f"http://localhost:{port}"
        if "browserName" in self.given:
            self.given.pop("defaultBrowserType", None)

    def get(self, key: str) -> Value:
        return setting(key, self.own, self.top)

    @cached_property
    def base_url(self) -> str:
        return next(
            (url for one in self.variants if isinstance(url := one.given.get("baseURL"), str) and origin(url)), ""
        )

    @cached_property
    def site(self) -> str:
        return origin(self.base_url)

    @cached_property
    def test_dir(self) -> str:
        return use.project_path(self.folder, folder if isinstance(folder := self.get("testDir"), str) else ".")

    @property
    def is_chromium(self) -> bool:
        return self.given.get("browserName", self.given.get("defaultBrowserType", "chromium")) == "chromium"

    def longest(self, read: Callable[["PlaywrightProject"], Value]) -> float | None:
        """A timeout often depends on CI. The longest is the one that a slow site was given."""
        found = [timeout for one in self.variants if (timeout := longest_of(read(one))) is not None]
        return longest_of(*found) if found else None

    @cached_property
    def expect_timeout(self) -> float | None:
        return self.longest(lambda one: table(one.get("expect")).get("timeout"))

    @cached_property
    def test_timeout(self) -> float | None:
        return self.longest(lambda one: one.get("timeout"))

    @cached_property
    def options(self) -> Table:
        """Its `use`. What depends on the environment is unknown."""
        options: Table = {}
        for name in dict.fromkeys(name for one in self.variants for name in one.given):
            values = [one.given.get(name, UNDEFINED) for one in self.variants]
            if name in ("actionTimeout", "navigationTimeout"):
                timeout = self.longest(lambda one, name=name: one.given.get(name))  # type: ignore[misc]
                options |= {} if timeout is None else {name: timeout}
            elif name == "baseURL":
                options[name] = self.base_url
            elif name == "launchOptions":
                switches = [table(value).get("args", UNDEFINED) for value in values]
                is_harmless = all(use.carried(name, Obj({"args": one}), "") is not None for one in switches)
                options[name] = Obj({OPEN: True} | ({} if is_harmless else {"args": Unknown("args")}))
            else:
                options[name] = values[0] if _agreed(values) is not None else Unknown(name, path=f"use.{name}")
        return options

    @cached_property
    def carried(self) -> dict[str, dict[str, Any] | None]:
        """What each of Playwright's own options sets in `Use`. None for a gap."""
        known = {
            name: use.carried(name, value, self.folder)
            for name, value in self.options.items()
            if name in use.USE_OPTIONS
        }
        known.pop("extraHTTPHeaders", None)  # see `headers`
        known.pop("proxy", None)  # see `proxy`
        return known | ({"use": None} if OPEN in self.options else {})

    @cached_property
    def info(self) -> Obj:
        """`test.info().project`"""
        options = self.options | {"baseURL": BASE_URL}
        return Obj({"name": self.name, "use": Obj(options), OPEN: Unknown("project", path="info.project")})

    @cached_property
    def proxy(self) -> dict[str, str]:
        """Empty if it depends on the environment, whose own proxy variables then count."""

        def read(project: PlaywrightProject) -> dict[str, Value]:
            at_launch = table(setting("launchOptions", project.given)).get("proxy", UNDEFINED)
            fields = table(project.given.get("proxy", at_launch)).items()
            return {
                name: placeholder(value.label) if isinstance(value, Secret) else value
                for name, value in fields
                if value is not UNDEFINED
            }

        first, *others = map(read, self.variants)
        known = {name: value for name, value in first.items() if isinstance(value, str)}
        return known if known.get("server") and all(one == known for one in (first, *others)) else {}

    def headers(self, own_headers: Sequence[str]) -> tuple[dict[str, str], str]:
        """Those that are known, and why the test may not write if others are not."""
        tables = [table(setting("extraHTTPHeaders", one.given)) for one in self.variants]
        names = {name for one in tables for name in one if name.lower() not in map(str.lower, own_headers)}
        values = {name: either(name, *(one.get(name) for one in tables)) for name in sorted(names)}
        known = {name: value for name, value in values.items() if isinstance(value, str)}
        file = self.source.path if self.source else ""
        if OPEN in names:
            return known, f"use.extraHTTPHeaders in {file} can't be worked out from its text"
        if unknown := sorted(names - known.keys()):
            return known, f"the header {unknown[0]} in {file} can't be worked out, and [headers] does not set it"
        return known, ""

    def filters(
        self, path: str, words: Sequence[str | None], in_path: Callable[[Value], bool | None]
    ) -> dict[str, bool | None]:
        """Whether each filter lets the test run. None where that is not known."""

        def in_title(pattern: Value) -> bool | None:
            tags = tag.items or [None] if isinstance(tag := self.top.get("tag", ""), Array) else [tag] if tag else []
            folder = setting("testDir", self.top)
            file = posixpath.relpath(path, use.project_path(self.folder, folder if isinstance(folder, str) else "."))
            parts = ["", self.name, file, *tags, *words]
            found = _search(pattern, " ".join(part for part in parts if isinstance(part, str)))
            return found if found or all(isinstance(part, str) for part in parts) else None

        return {
            key: _lets_run(self.get(key), in_title if "grep" in key else in_path, wanted=wanted)
            for key, wanted in _FILTERS.items()
        }


@dataclass(frozen=True)
class Placement:
    projects: list[PlaywrightProject]  # that run the test, the preferred one first
    skip_reason: str = ""
    no_writes: str = ""  # why the config may rule out the test's writes


class PlaywrightProjects:
    def __init__(self, config: Config, sources: Sources) -> None:
        self._config, self._root = config, config.root.resolve().as_posix()
        self._file = find_playwright_config(config.root)
        source = SourceFile(self._file, read_text(config.root / self._file)) if self._file else None
        self._readings = [_projects_in(top, source) for top in (read_variants(sources, source) if source else [{}])]
        by_name: dict[tuple[str, int], list[PlaywrightProject]] = {}
        for projects in self._readings:
            for index, project in enumerate(projects):
                project.variants = by_name.setdefault((project.name, 0 if project.name else index), [])
                project.variants.append(project)
        every = [project for projects in self._readings for project in projects]
        self._greps = any(project.get(key) is not UNDEFINED for project in every for key in ("grep", "grepInvert"))
        self._placements: dict[tuple[str, str, tuple[str | None, ...]], Placement] = {}
        self._matched: dict[Pattern, dict[str, bool]] = {}
        self.paths: list[str] = []  # the spec files that will be placed
        if config.project is not None:
            self._readings = [kept for one in self._readings if (kept := [p for p in one if p.name == config.project])]
            if not self._readings:
                known = ", ".join(name for name, _ in by_name if name) or "none with a name"
                raise UsageError(f"The Playwright config has no project called {config.project}. It has: {known}.")

    def main(self, site: str) -> PlaywrightProject:
        """The one whose baseURL stands for the judged site."""
        projects = self._readings[0]
        on_site = [one for one in projects if one.site == _origin(site) != ""]
        return next(iter(on_site or [one for one in projects if one.base_url] or projects))

    def summary(self) -> PlaywrightConfig:
        main = self.main(self._config.base_url or "")
        fields = {name: value for update in main.carried.values() for name, value in (update or {}).items()}
        patterns = [_pattern(one) for one in _listed(main.get("testMatch"))]
        folder = setting("testDir", main.top, main.own)
        return PlaywrightConfig(
            file=self._file,
            test_dir=use.project_path(main.folder, folder) if isinstance(folder, str) else None,
            proxies={one.name: one.proxy for one in self._readings[0] if one.proxy},
            main_project=main.name,
            test_match=tuple(filter(None, patterns)) or None,
            expect_timeout=main.expect_timeout / 1000 if main.expect_timeout else None,
            **{name: value for name, value in fields.items() if name in PlaywrightConfig.model_fields},
        )

    def place(self, path: str, words: Sequence[str | None], site: str) -> Placement:
        """`words` are the test's titles and tags."""
        key = (path, site, tuple(words) if self._greps else ())
        if key not in self._placements:
            self._placements[key] = self._place(path, words, site)
        return self._placements[key]

    def _in_path(self, path: str, value: Value) -> bool | None:
        if not isinstance(pattern := _pattern(value), Pattern):
            return None if pattern is None else is_test_match(pattern, f"{self._root}/{path}")
        if pattern not in self._matched:  # V8 is asked once for all the files
            try:
                found = matches_each(pattern, [f"{self._root}/{one}" for one in self.paths])
            except FormulaError:
                return None
            self._matched[pattern] = dict(zip(self.paths, found, strict=True))
        return self._matched[pattern][path]

    def _place(self, path: str, words: Sequence[str | None], site: str) -> Placement:
        in_path = partial(self._in_path, path)
        answers = [
            [(project, project.filters(path, words, in_path)) for project in self._pool(one, path, site)]
            for one in self._readings
        ]
        running = [[project for project, filters in one if all(filters.values())] for one in answers]
        if all(running):
            return Placement(running[0])
        every = [answer for one in answers for answer in one]
        stopping = [key for _, filters in every for key, holds in filters.items() if not holds]
        key = max(stopping, key=list(_FILTERS).index, default="projects")
        if possible := [project for project, filters in every if False not in filters.values()]:
            why = f"{key} in {self._file} can't be worked out from its text, and may keep this test away"
            return Placement(possible[:1], no_writes=why)
        return Placement([self.main(site)], skip_reason=f"{key} in {self._file} keeps it from running")

    def _pool(self, projects: list[PlaywrightProject], path: str, site: str) -> list[PlaywrightProject]:
        """Where the config has a project for the judged site, one that runs the same files elsewhere doesn't count."""
        main = self.main(site).site
        if main == _origin(site) != "":
            projects = [one for one in projects if one.site == main or self._has_own_tests(one)]
        projects = sorted(projects, key=lambda one: one.site not in (main, ""))
        return [one for one in projects if covers(one.test_dir, path)] or projects

    def _has_own_tests(self, project: PlaywrightProject) -> bool:
        names_files = "testMatch" in project.own or "testDir" in project.own
        return project.name in self._config.projects or (names_files and bool(project.base_url))

    def other_site(self, project: PlaywrightProject, site: str) -> str:
        """Why a test of this project can't be judged on that site."""
        is_same = project.site in ("", _origin(site), self.main(site).site)
        if is_same or (project.name in self._config.projects and self._config.projects[project.name].base_url):
            return ""
        key = project.name if re.fullmatch(r"[\w-]+", project.name, re.ASCII) else json.dumps(project.name)
        return f"The project {project.name} is for another site. Set base_url under [projects.{key}] in {FILE_NAME}."


def _projects_in(top: Table, source: SourceFile | None) -> list[PlaywrightProject]:
    """Desktop Chromium comes first, and those that set up the others last."""
    listed = [table(one) for one in _listed(setting("projects", top))] or [{}]
    setups = [
        name for one in listed for key in ("dependencies", "teardown") for name in _listed(one.get(key, UNDEFINED))
    ]

    def rank(project: PlaywrightProject) -> tuple[bool, ...]:
        name, is_mobile = project.name.lower(), project.given.get("isMobile") is True
        is_named = name in ("chromium", "chrome", "desktop chrome")
        is_setup = "setup" in name or "teardown" in name or (project.name in setups and "testMatch" in project.own)
        return not is_named, is_setup, is_mobile or not project.is_chromium

    return sorted((PlaywrightProject(one, top, source) for one in listed), key=rank)


def _agreed(values: list[Value]) -> list[Any] | None:
    try:
        data = [as_data(value) for value in values]
    except NotKnownError:
        return None
    return data if all(one == data[0] for one in data) else None


def _listed(value: Value) -> Sequence[Value]:
    return (
        ()
        if value in (None, UNDEFINED)
        else value.items
        if isinstance(value, Array) and value.items is not None
        else [value]
    )


def _lets_run(patterns: Value, is_match: Callable[[Value], bool | None], *, wanted: bool) -> bool | None:
    if patterns in (None, UNDEFINED):
        return True
    found = [is_match(pattern) for pattern in _listed(patterns)]
    return wanted if True in found else None if None in found else not wanted


def _pattern(value: Value) -> str | Pattern | None:
    if isinstance(value, Regex) and isinstance(value.source, str):
        return Pattern(source=value.source, flags=value.flags)
    return value if isinstance(value, str) else None


def _search(value: Value, text: str) -> bool | None:
    try:
        return matches(pattern, text) if isinstance(pattern := _pattern(value), Pattern) else None
    except FormulaError:
        return None
