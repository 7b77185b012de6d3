"""Finding the spec files of a project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.domain.vocabulary import Text
from specjudge.formulas import FormulaError, matches
from specjudge.specs.globs import covers, fixed_folder, is_test_match
from specjudge.specs.playwright_config import PlaywrightConfig

_SCRIPT = re.compile(r"(?<!\.d)\.[cm]?[jt]sx?$")
_SPEC = re.compile(r"\.(spec|test)\.[cm]?[jt]sx?$")
_OTHER_RUNNER = re.compile(r"""(from|require\()\s*["'](vitest|@jest/globals|node:test|bun:test|mocha|ava)["']""")
_IMPORTS_TEST = re.compile(r"playwright|\b(import|const)\s*\{[^}]*([tT]est|\bit)\b|\bimport\s+test\b|async\s*\(\s*\{")


def find_specs(config: Config, playwright: PlaywrightConfig) -> list[str]:
    """Paths relative to the project, sorted."""
    root = config.root.resolve()
    of_pages = [pattern for page in config.pages.values() for pattern in page.specs]
    found: set[str] = set()
    for written in (*(config.specs or [playwright.spec_folder(root)]), *of_pages):
        pattern = Path(os.path.relpath(root / written, root)).as_posix()
        start = root / (pattern if (root / pattern).exists() else fixed_folder(pattern))
        if not start.resolve().is_relative_to(root):
            raise UsageError(f"The specs in {written} are outside the project. Move specjudge.toml up to hold them.")
        if not start.exists():
            raise UsageError(f"specs names {written}, which does not exist in {root}.")
        for file in [start] if start.is_file() else _scripts_under(start, root):
            path = file.relative_to(root).as_posix()
            is_spec = file == start or _SPEC.search(path) or _matches(playwright.test_match or (), path)
            if is_spec and covers(pattern, path):
                found.add(path)
    return sorted(found)


def is_for_another_runner(text: str) -> bool:
    """A unit test: it imports another runner, or takes `test` from nowhere, as Jest's do."""
    return bool(_OTHER_RUNNER.search(text)) or not _IMPORTS_TEST.search(text)


def _scripts_under(start: Path, root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(start):
        inner[:] = [name for name in inner if name != "node_modules" and not name.startswith(".")]
        for name in filter(_SCRIPT.search, names):
            file = Path(folder, name)
            if not name.startswith(".") and file.is_file() and file.resolve().is_relative_to(root):
                yield file


def _matches(patterns: tuple[Text, ...], path: str) -> bool:
    for pattern in patterns:
        try:
            if is_test_match(pattern, path) if isinstance(pattern, str) else matches(pattern, f"/{path}"):
                return True
        except FormulaError:
            continue  # the usual names still match
    return False
