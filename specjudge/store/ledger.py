"""The append-only list of runs. A run counts from the moment that its line is whole.

A damaged line stays where it is, and costs only the run that it stood for.
"""

import hashlib
import os
import re
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from specjudge.domain.errors import UnusableError
from specjudge.domain.record import Record
from specjudge.domain.text import first_few
from specjudge.store.files import FOLDER, DamagedError, dump, parse

WAY_ON = (
    "New runs go on all the same. Restore the named files from a backup, or "
    f"start a clean record: move {FOLDER}/runs and {FOLDER}/ledger.jsonl to another folder."
)
_CUT_OFF = re.compile(rb"\{[^}\x00-\x1f]*")  # what a crash leaves of a line: its start, and nothing else


class Entry(Record):
    previous: str = ""  # the SHA-256 of the line before
    run_id: str
    revision: int = 1  # a later review or diagnosis stores the run again
    pages: tuple[str, ...] = ()
    manifest: str = ""  # its SHA-256
    pruned: bool = False  # the run's evidence was deleted on purpose


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "ledger.jsonl"

    def entries(self) -> list[Entry]:
        """Those that can be read. A run's first entry stands in the order in which the runs were stored."""
        entries: list[Entry] = []
        known: set[str] = set()
        for entry in filter(None, self._read()):
            place = len(entries)
            if entry.run_id not in known and (entry.pruned or entry.revision > 1):
                # Its first line is damaged. This one was written later, and must not make it the newest run.
                place = next((index for index, other in enumerate(entries) if other.run_id > entry.run_id), place)
            entries.insert(place, entry)
            known.add(entry.run_id)
        return entries

    def damage(self, since: str | None = None) -> str:
        """A sentence that names the damaged lines, if there are any (after the first line of the run `since`)."""
        read = self._read()
        start = next((index for index, entry in enumerate(read) if entry and entry.run_id == since), 0)
        if (first := read[start] if read else None) and (first.pruned or first.revision > 1):
            start = 0  # the run's real first line is among the damaged ones
        if not (numbers := [str(index + 1) for index in range(start, len(read)) if not read[index]]):
            return ""
        return f"{FOLDER}/ledger.jsonl is damaged at line{'s' * (len(numbers) > 1)} {first_few(numbers, 5)}."

    def append(self, make: Callable[[], Entry]) -> None:
        """`make` runs under the lock, so it may read the ledger and count on what it read."""
        try:
            with FileLock(self.path.with_suffix(".lock")):
                entry, lines = make(), self._lines()
                line = dump(entry.model_copy(update={"previous": _hash(lines[-1]) if lines else ""}))
                with self.path.open("ab") as file:
                    file.truncate(sum(map(len, lines)))  # drops a line that a crash cut off
                    file.write(b"\n" * (bool(lines) and not lines[-1].endswith(b"\n")) + line.encode())
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise UnusableError(f"{self.path} can't be written: {error.strerror}.") from None

    def broken_links(self) -> list[str]:
        problems = []
        previous: str | None = ""
        for number, line in enumerate(self._lines(), 1):
            if not (entry := self._entry(line, number)):
                problems.append(f"{FOLDER}/ledger.jsonl: line {number} is damaged")
            elif previous not in (None, entry.previous):
                problems.append(f"{FOLDER}/ledger.jsonl: line {number} does not follow the line before it")
            previous = _hash(line) if entry else None
        return problems

    def _read(self) -> list[Entry | None]:
        return [self._entry(line, number) for number, line in enumerate(self._lines(), 1)]

    def _entry(self, line: bytes, number: int) -> Entry | None:
        try:
            return parse(Entry, line, f"{self.path}, line {number},")
        except DamagedError:
            return None

    def _lines(self) -> list[bytes]:
        *ended, rest = (self.path.read_bytes() if self.path.exists() else b"").split(b"\n")
        return [line + b"\n" for line in ended] + ([rest] if rest and not _CUT_OFF.fullmatch(rest) else [])


def _hash(line: bytes) -> str:
    return hashlib.sha256(line.rstrip(b"\r\n")).hexdigest()
