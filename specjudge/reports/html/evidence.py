"""The pictures that a report holds, and its links to the other evidence."""

import base64
import os
import struct
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from specjudge.domain.verdict import Result, Run, Verdict
from specjudge.reports.summary import Background
from specjudge.store.files import FOLDER

_UNSETTLED_BYTES = 8_000_000
_PASSED_BYTES = 2_000_000
_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER = struct.Struct(">16xII")  # width and height


@dataclass(frozen=True)
class Picture:
    source: Markup
    width: int
    height: int


class Evidence:
    """Pictures are held up to a size, and those of failures first. Paths are relative to the project."""

    def __init__(self, run: Run, background: Background, report_folder: Path | None) -> None:
        self._root, self._report_folder = background.root, report_folder.resolve() if report_folder else None
        self._run = run
        self._kept: dict[str, frozenset[str]] = {}
        self._pictures: dict[str, Picture] = {}
        self.linked: set[str] = set()
        unsettled: list[str | None] = []
        for result in (Result.FAIL, Result.MANUAL_REVIEW):
            verdicts = [verdict for verdict in run.verdicts if verdict.result is result]
            earlier = filter(None, map(background.history.last_pass, verdicts))
            unsettled += [*_pictures_of(verdicts), *(outcome.screenshot for outcome in earlier)]
        self._hold(unsettled, _UNSETTLED_BYTES)
        self._hold(_pictures_of([verdict for verdict in run.verdicts if verdict.result is Result.PASS]), _PASSED_BYTES)

    def picture(self, path: str | None) -> Picture | None:
        return self._pictures.get(path or "")

    def link(self, path: str | None) -> str | None:
        """None for a file that is gone."""
        if not (path and self._report_folder and self._is_kept(path)):
            return None
        self.linked.add(path)
        try:
            return "./" + quote(os.fsencode(Path(os.path.relpath(self._root / path, self._report_folder)).as_posix()))
        except ValueError:  # on another drive
            return (self._root / path).as_uri()

    def sample(self) -> str | None:
        """A link to one picture. If that loads, the other evidence is beside the report too."""
        return next(filter(None, map(self.link, _pictures_of(list(self._run.verdicts)))), None)

    def _is_kept(self, path: str) -> bool:
        """Results may come from another machine, so a path or a link that leaves the stored runs is not followed."""
        folder, _, name = path.rpartition("/")
        if not path.startswith(f"{FOLDER}/runs/") or ".." in path.split("/"):
            return False
        if folder not in self._kept:
            place = (self._root / folder).resolve()
            is_stored = place.is_relative_to((self._root / FOLDER / "runs").resolve()) and place.is_dir()
            entries = list(os.scandir(place)) if is_stored else []
            self._kept[folder] = frozenset(entry.name for entry in entries if entry.is_file(follow_symlinks=False))
        return name in self._kept[folder]

    def _hold(self, paths: list[str | None], room: int) -> None:
        for path in paths:
            if not path or not self._is_kept(path) or (self._root / path).stat().st_size > room:
                continue
            data = (self._root / path).read_bytes()
            if data.startswith(_PNG) and len(data) >= _PNG_HEADER.size:
                source = Markup(f"data:image/png;base64,{base64.b64encode(data).decode()}")
                self._pictures[path] = Picture(source, *_PNG_HEADER.unpack_from(data))
                room -= len(data)


def _pictures_of(verdicts: list[Verdict]) -> list[str | None]:
    opinions = [one.evidence_file(seen.picture) for one in verdicts for seen in one.observations if seen.picture]
    return [*(verdict.evidence_file("screenshot.png") for verdict in verdicts), *opinions]
