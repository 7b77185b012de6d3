"""Where a package.json sends an import: by its `imports`, or to a workspace package inside the project."""

import json
import posixpath
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from specjudge.config import read_text
from specjudge.domain.errors import UsageError

_CONDITIONS = ("source", "node", "import", "require", "default")
_LISTED = re.compile(r"""^\s*-\s*['"]?([^'"#\s]+)""", re.MULTILINE)


class Packages:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._manifests: dict[str, dict[str, Any]] = {}

    def stems(self, folder: str, specifier: str) -> list[str]:
        """The paths that it may mean, with or without a suffix."""
        if specifier.startswith("#"):
            while folder and not self._manifest(folder):
                folder = posixpath.dirname(folder)
            return _mapped(folder, self._manifest(folder).get("imports"), specifier)
        parts = specifier.split("/")
        name = "/".join(parts[: 2 if specifier.startswith("@") else 1])
        if (home := self._workspaces.get(name)) is None:
            return []
        manifest, inner = self._manifest(home), "." + specifier.removeprefix(name)
        exports = manifest.get("exports")
        is_table = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        entries = [manifest.get(field) for field in ("source", "module", "main")] if inner == "." else []
        # What a package builds is often not there, and then its source is.
        plain = [*(entry for entry in entries if isinstance(entry, str)), inner, f"src/{inner}"]
        mapped = _mapped(home, exports if is_table else {".": exports}, inner)
        return mapped + [posixpath.join(home, path) for path in plain]

    def _manifest(self, folder: str) -> dict[str, Any]:
        if folder not in self._manifests:
            found = None
            with suppress(UsageError, ValueError, RecursionError):  # its imports stay unread, and so become gaps
                found = json.loads(read_text(self._root / folder / "package.json"))
            self._manifests[folder] = found if isinstance(found, dict) else {}
        return self._manifests[folder]

    @cached_property
    def _workspaces(self) -> dict[str, str]:
        listed = self._manifest("").get("workspaces")
        listed = listed.get("packages") if isinstance(listed, dict) else listed
        globs = [str(glob) for glob in listed] if isinstance(listed, list) else []
        with suppress(UsageError):
            globs += _LISTED.findall(read_text(self._root / "pnpm-workspace.yaml"))
        inside = {posixpath.normpath(glob) for glob in globs if not glob.startswith(("!", "/")) and ".." not in glob}
        # `**` would walk every node_modules.
        patterns = {glob.replace("**", depth) for glob in inside for depth in ("*", "*/*")}
        files = sorted(file for pattern in patterns for file in self._root.glob(f"{pattern}/package.json"))
        folders = [file.parent.relative_to(self._root).as_posix() for file in files]
        return {name: folder for folder in folders if isinstance(name := self._manifest(folder).get("name"), str)}


def _mapped(folder: str, table: object, specifier: str) -> list[str]:
    if not isinstance(table, dict):
        return []
    for key in sorted(table, key=lambda key: ("*" in key, -key.find("*"))):
        before, star, after = key.partition("*")
        if specifier == key or (star and specifier.startswith(before) and specifier.endswith(after)):
            middle = specifier.removeprefix(before).removesuffix(after)
            return [posixpath.join(folder, target.replace("*", middle)) for target in _targets(table[key])]
    return []


def _targets(entry: object) -> list[str]:
    if isinstance(entry, dict):
        entry = [inner for condition, inner in entry.items() if condition in _CONDITIONS]
    if isinstance(entry, list):
        return [target for inner in entry for target in _targets(inner)]
    return [entry] if isinstance(entry, str) and entry.startswith("./") else []
