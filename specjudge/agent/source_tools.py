"""Read-only tools over the app's source: the files that git tracks in the configured folders, less the secret ones."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from specjudge.agent.task import Arguments, Reply, Tool, quoted
from specjudge.domain.errors import Refusal, UsageError
from specjudge.domain.text import first_lines

_PRIVATE = re.compile(
    r"(?:^|/)(?:\.env[^/]*|[^/]*\.env|\.auth/.*|\.specjudge/.*|\.npmrc|id_\w+|[^/]*\.(?:pem|key|p12|pfx))$"
)
_LARGEST_FILE = 1_000_000
_MOST_LISTED, _MOST_FOUND, _LINES_READ, _LONGEST_LINE = 300, 60, 250, 240


class ListFiles(Arguments):
    """The source files."""

    containing: str = ""
    """Only paths that hold this text."""


class Search(Arguments):
    """The lines of source that hold a text, in any letter case."""

    text: str


class Read(Arguments):
    """Part of a file, with line numbers."""

    file: str
    line: int = 1
    """The first line to show."""


class AppSource:
    def __init__(self, root: Path, folders: Iterable[str], logins: Iterable[str]) -> None:
        hidden = {(root / login).resolve() for login in logins}
        self._files = {
            Path(os.path.relpath(path, root)).as_posix(): path
            for folder in folders
            for path in _tracked(root / folder)
            if path.is_file() and not path.is_symlink() and not _PRIVATE.search(path.as_posix())
            if path.resolve() not in hidden and path.resolve().is_relative_to((root / folder).resolve())
        }
        if not self._files:
            raise UsageError("git tracks no file in the folders of [diagnose] sources. Check them, or `git add` them.")

    def lines(self, name: str) -> list[str]:
        if not (path := self._files.get(name)):
            raise Refusal(f"{name} is not among the source files. Call list.")
        if path.stat().st_size > _LARGEST_FILE:
            return []
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        is_login = path.suffix == ".json" and '"cookies"' in text and '"origins"' in text
        return [] if "\0" in text or is_login else text.split("\n")

    def listing(self, containing: str = "") -> str:
        names = [name for name in self._files if containing in name]
        return quoted("file names", "\n".join(first_lines(names, _MOST_LISTED)) or "none")

    def tools(self) -> list[Tool]:
        return [
            Tool("list", ListFiles, self._list),
            Tool("search", Search, self._search),
            Tool("read", Read, self._read),
        ]

    async def _list(self, call: ListFiles) -> Reply:
        return Reply([self.listing(call.containing)])

    async def _search(self, call: Search) -> Reply:
        wanted = call.text.casefold()
        found = [
            f"{name}:{number}: {line.strip()[:_LONGEST_LINE]}"
            for name in self._files
            for number, line in enumerate(self.lines(name), 1)
            if wanted in line.casefold()
        ]
        return Reply([quoted("source", "\n".join([f"{len(found)} lines", *found[:_MOST_FOUND]]))])

    async def _read(self, call: Read) -> Reply:
        lines, first = self.lines(call.file), max(call.line, 1)
        shown = [f"{n} {line[:_LONGEST_LINE]}" for n, line in enumerate(lines[first - 1 :][:_LINES_READ], first)]
        return Reply([quoted("source", "\n".join([f"{call.file}, {len(lines)} lines", *shown])[:19_000])])


def _tracked(folder: Path) -> list[Path]:
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        raise UsageError(f"{folder} is not a folder of a git repository. Check [diagnose] sources.") from None
    return [folder / os.fsdecode(name) for name in listed.split(b"\0") if name]
