"""`playwright.config.*`, read as text."""

import posixpath
from pathlib import Path
from typing import Any

from specjudge.config import read_text
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Pattern, Text
from specjudge.specs.constants import PROJECT, exported_default
from specjudge.specs.syntax import SourceFile

_NAMES = [f"playwright.config.{suffix}" for suffix in ("ts", "js", "mts", "mjs", "cts", "cjs")]
_FOLDERS_DOWN = 3


class PlaywrightConfig(Record):
    """None is "not known". Paths are relative to the project."""

    file: str | None = None
    test_dir: str | None = None
    test_match: tuple[Text, ...] | None = None
    base_url: str | None = None
    test_id_attribute: str | None = None
    storage_state: str | None = None
    viewport: tuple[int, int] | None = None
    expect_timeout: float | None = None  # seconds
    locale: str | None = None
    timezone: str | None = None
    color_scheme: str | None = None

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file or "")

    def spec_folder(self, root: Path) -> str:
        return self.test_dir if self.test_dir and (root / self.test_dir).is_dir() else "."


def read_playwright_config(root: Path) -> PlaywrightConfig:
    if (found := _find(root)) is None:
        return PlaywrightConfig()
    file = found.relative_to(root).as_posix()
    settings = _table(exported_default(SourceFile(file, read_text(found))))
    project = _main_project(settings.get("projects"))
    use = _table(settings.get("use")) | _table(project.get("use"))
    timeout = (_table(settings.get("expect")) | _table(project.get("expect"))).get("timeout")
    width, height = (_table(use.get("viewport")).get(side) for side in ("width", "height"))
    match = settings.get("testMatch") or project.get("testMatch")
    patterns = tuple(p for p in (match if isinstance(match, list) else [match]) if isinstance(p, str | Pattern))
    base_url = _text(use.get("baseURL"))
    return PlaywrightConfig(
        file=file,
        test_dir=project_path(file, settings.get("testDir") or project.get("testDir")),
        test_match=patterns or None,
        base_url=base_url if base_url and base_url.startswith(("http://", "https://")) else None,
        test_id_attribute=_text(use.get("testIdAttribute")),
        storage_state=project_path(file, use.get("storageState")),
        viewport=(width, height) if isinstance(width, int) and isinstance(height, int) else None,
        expect_timeout=timeout / 1000 if isinstance(timeout, int | float) and timeout > 0 else None,
        locale=_text(use.get("locale")),
        timezone=_text(use.get("timezoneId")),
        color_scheme=_text(use.get("colorScheme")),
    )


def _find(root: Path) -> Path | None:
    """The config in the project's folder, or else the only one at the nearest depth below it."""
    folders = [root]
    for _ in range(_FOLDERS_DOWN + 1):
        in_each = (next((f / name for name in _NAMES if _is_file(f / name)), None) for f in folders)
        if found := [file for file in in_each if file]:
            return found[0] if len(found) == 1 else None
        folders = [inner for folder in folders for inner in folder.glob("[!.]*/") if _may_enter(inner)]
    return None


def _is_file(file: Path) -> bool:
    try:
        return file.is_file()
    except OSError:
        return False


def _may_enter(folder: Path) -> bool:
    return folder.name != "node_modules" and not folder.is_symlink()


def _main_project(projects: Any) -> dict[str, Any]:
    """The Chromium project, or else the first that isn't there to set up the others."""
    listed = [_table(project) for project in projects] if isinstance(projects, list) else []
    testing = [p for p in listed if not any(word in str(p.get("name")).lower() for word in ("setup", "teardown"))]
    return next(filter(is_desktop_chromium, testing), testing[0] if testing else {})


def is_desktop_chromium(project: dict[str, Any]) -> bool:
    return str(project.get("name")).lower() in ("chromium", "chrome", "desktop chrome")


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def project_path(config_file: str, value: Any) -> str | None:
    if not isinstance(value, str) or not value:
        return None
    if value.startswith(PROJECT):
        return posixpath.normpath(f".{value.removeprefix(PROJECT)}")
    return posixpath.normpath(posixpath.join(posixpath.dirname(config_file), value))
