"""The append-only list of runs. A run counts from the moment that its line is whole."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from specjudge.domain.errors import UnusableError
from specjudge.domain.record import Record
from specjudge.store.files import FOLDER, DamagedError, dump, parse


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
        return [parse(Entry, line, f"{self.path}, line {n},") for n, line in enumerate(self._lines(), 1)]

    def append(self, make: Callable[[], Entry]) -> None:
        """`make` runs under the lock, so it may read the ledger and count on what it read."""
        try:
            with FileLock(self.path.with_suffix(".lock")):
                entry, lines = make(), self._lines()
                line = dump(entry.model_copy(update={"previous": _hash(lines[-1]) if lines else ""}))
                with self.path.open("ab") as file:
                    file.truncate(sum(map(len, lines)))  # drops a line that a crash left unfinished
                    file.write(line.encode())
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            raise UnusableError(f"{self.path} can't be written: {error.strerror}.") from None

    def broken_links(self) -> list[str]:
        problems, previous = [], ""
        for number, line in enumerate(self._lines(), 1):
            try:
                if parse(Entry, line, "").previous != previous:
                    problems.append(f"{FOLDER}/ledger.jsonl: line {number} does not follow the line before it")
            except DamagedError:
                problems.append(f"{FOLDER}/ledger.jsonl: line {number} is damaged")
            previous = _hash(line)
        return problems

    def _lines(self) -> list[bytes]:
        lines = self.path.read_bytes().splitlines(keepends=True) if self.path.exists() else []
        return [line for line in lines if line.endswith(b"\n")]


def _hash(line: bytes) -> str:
    return hashlib.sha256(line.rstrip(b"\r\n")).hexdigest()
