"""Finding `playwright.config.*`, and what its main project says."""

import posixpath
from pathlib import Path

from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Text

_NAMES = [f"playwright.config.{suffix}" for suffix in ("ts", "js", "mts", "mjs", "cts", "cjs")]
_FOLDERS_DOWN = 3


class PlaywrightConfig(Record):
    """None is "not known". Paths are relative to the project."""

    file: str | None = None
    main_project: str = ""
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
    user_agent: str | None = None
    # Each project's `proxy`, by the project's name. A secret of `[env]` is a placeholder.
    proxies: dict[str, dict[str, str]] = {}

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.file or "")

    def spec_folder(self, root: Path) -> str:
        return self.test_dir if self.test_dir and (root / self.test_dir).is_dir() else "."


def find_playwright_config(root: Path) -> str | None:
    return found.relative_to(root).as_posix() if (found := _find(root)) else None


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
