"""Which of the Playwright config's projects runs a test, and with which headers."""

import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from specjudge.config import read_text
from specjudge.domain.urls import origin
from specjudge.domain.vocabulary import Pattern
from specjudge.specs.constants import OPEN, UNDEFINED, Either, choices_of, exported_default
from specjudge.specs.globs import covers
from specjudge.specs.playwright_config import is_desktop_chromium, project_path
from specjudge.specs.syntax import SourceFile

# Each key, and whether a test that matches it is run.
_FILTERS = {"testMatch": True, "testIgnore": False, "grep": True, "grepInvert": False}
_MAY_BE_ABSENT = "\0conditional"  # marks a project that is listed under a condition
_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}


@dataclass(frozen=True)
class Placement:
    skip_reason: str = ""
    no_writes: str = ""  # why the config may rule out the test's writes
    headers: dict[str, str] = field(default_factory=dict)


class PlaywrightProjects:
    def __init__(self, root: Path, file: str | None) -> None:
        self._root, self._file = root.resolve().as_posix(), file or ""
        self._top = _table(exported_default(SourceFile(file, read_text(root / file)))) if file else {}
        listed = _setting("projects", self._top)
        projects = [{}] if listed == UNDEFINED else listed if isinstance(listed, list) else [None]
        tables = [
            _table(choice) | ({_MAY_BE_ABSENT: True} if isinstance(one, Either) else {})
            for one in projects
            for choice in choices_of(one)
            if choice != UNDEFINED
        ]
        self._projects = sorted(tables, key=lambda project: not is_desktop_chromium(project))

    def place(self, path: str, words: Sequence[str | None], site: str, own_headers: Iterable[str]) -> Placement:
        """`words` are the test's titles and tags. `own_headers` are those that specjudge.toml sets."""
        projects = [one for one in self._projects if origin(site) == self._site_of(one) != ""] or self._projects
        projects = [one for one in projects if covers(self._test_dir(one), path)] or projects
        answers = [(project, self._runs(project, path, words)) for project in projects]
        for project, runs in answers:
            if all(runs.values()):
                return self._with_headers(project, own_headers)
        for project, runs in answers:
            if False not in runs.values():
                keys = " and ".join(key for key, holds in runs.items() if holds is None)
                why = f"{keys} in {self._file} can't be worked out from its text, and may keep this test away"
                return Placement(no_writes=why, headers=self._with_headers(project, own_headers).headers)
        excluding = [key for _, runs in answers for key, holds in runs.items() if holds is False]
        key = max(excluding, key=list(_FILTERS).index, default="projects")
        return Placement(skip_reason=f"{key} in {self._file} keeps it from running")

    def _site_of(self, project: dict[str, Any]) -> str:
        url = self._option("baseURL", project)
        return origin(url) if isinstance(url, str) else ""

    def _option(self, key: str, project: dict[str, Any]) -> Any:
        return _setting(key, *(_table(_setting("use", one)) for one in (project, self._top)))

    def _test_dir(self, *projects: dict[str, Any]) -> str:
        return project_path(self._file, _setting("testDir", *projects, self._top)) or posixpath.dirname(self._file)

    def _runs(self, project: dict[str, Any], path: str, words: Sequence[str | None]) -> dict[str, bool | None]:
        """Whether each filter lets the test run. None where that is not known."""
        name, tags = _setting("name", project, self._top), self._top.get("tag", [])
        head = ["", name if isinstance(name, str) else "", posixpath.relpath(path, self._test_dir() or ".")]
        words = [*head, *(tags if isinstance(tags, list) else [tags]), *words]
        title = " ".join(word for word in words if isinstance(word, str))

        def in_title(pattern: Any) -> bool | None:
            found = _search(pattern, title)
            return found if found or all(isinstance(word, str) for word in words) else None

        def in_path(pattern: Any) -> bool | None:
            whole = f"{self._root}/{path}"
            if not isinstance(pattern, str):
                return _search(pattern, whole)
            return covers(f"**/{pattern.removeprefix('**/').lower()}", whole.lower())

        return ({"projects": None} if _MAY_BE_ABSENT in project else {}) | {
            key: _lets_run(_setting(key, project, self._top), in_title if "grep" in key else in_path, wanted=wanted)
            for key, wanted in _FILTERS.items()
        }

    def _with_headers(self, project: dict[str, Any], own_headers: Iterable[str]) -> Placement:
        given = self._option("extraHTTPHeaders", project)
        if given == UNDEFINED:
            given = _setting("extraHTTPHeaders", _table(self._option("contextOptions", project)))
        own = {name.lower() for name in own_headers}
        tables = [_table(one) for one in choices_of(given)]
        names = {name for table in tables for name in table if name.lower() not in own}
        known = {name: value for name, value in tables[0].items() if name in names and isinstance(value, str)}
        known = {name: value for name, value in known.items() if all(one.get(name) == value for one in tables)}
        if not (unknown := sorted(names - known.keys())):
            return Placement(headers=known)
        if OPEN in unknown:
            return Placement(
                no_writes=f"use.extraHTTPHeaders in {self._file} can't be worked out from its text", headers=known
            )
        why = f"the header {unknown[0]} in {self._file} can't be worked out, and [headers] does not set it"
        return Placement(no_writes=why, headers=known)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {} if value == UNDEFINED else {OPEN: True}


def _setting(key: str, *tables: dict[str, Any]) -> Any:
    """From the first table that has it. None if one may have it unseen."""
    for table in tables:
        if table.get(key, UNDEFINED) != UNDEFINED:
            return table[key]
        if key not in table and OPEN in table:
            return None
    return UNDEFINED


def _lets_run(setting: Any, matches: Callable[[Any], bool | None], *, wanted: bool) -> bool | None:
    answers = set()
    for choice in choices_of(setting):
        found = [_matches(pattern, matches) for pattern in (choice if isinstance(choice, list) else [choice])]
        is_match = True if True in found else None if None in found else False
        answers.add(True if choice == UNDEFINED else None if is_match is None else is_match == wanted)
    return answers.pop() if len(answers) == 1 else None


def _matches(pattern: Any, matches: Callable[[Any], bool | None]) -> bool | None:
    answers = {one != UNDEFINED and matches(one) for one in choices_of(pattern)}
    return answers.pop() if len(answers) == 1 else None


def _search(pattern: Any, text: str) -> bool | None:
    if not isinstance(pattern, Pattern):
        return None
    try:
        return bool(re.search(pattern.source, text, sum(_FLAGS.get(flag, 0) for flag in set(pattern.flags))))
    except re.error:
        return None
