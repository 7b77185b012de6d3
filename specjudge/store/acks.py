"""`specjudge-acks.toml`: the failures that a person has acknowledged. People edit this file too."""

import re
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from specjudge.config import read_text, read_toml
from specjudge.domain.errors import UsageError
from specjudge.domain.record import SCHEMA, Record
from specjudge.domain.text import nearest
from specjudge.domain.verdict import Verdict
from specjudge.store.files import state_folder, write

FILE_NAME = "specjudge-acks.toml"
_HEADER = f"""# Known failures, kept out of Slack and GitHub issues. Commit this file, so that CI sees it.
# An entry holds through its `until` day (UTC), and only while the check fails in the same way.
schema = {SCHEMA}
"""
_REQUIRED = ("check", "signature", "reason", "until")
_EMPTY_ENTRY = re.compile(r"^[ \t]*\[\[[^\n#]*\]\][ \t]*\n?(?=(?:\s*#.*\n)*\s*(?:\[\[|\Z))", re.M)


def today() -> date:
    return datetime.now(UTC).date()


class Ack(Record):
    page: str = ""  # the page and the title are for readers
    title: str = ""
    check: str
    signature: str
    reason: str
    by: str = ""
    until: date

    @property
    def is_of_drift(self) -> bool:
        """Then `check` is a route, and `title` a field that its mock may have alone."""
        return self.check.startswith("/")

    @property
    def is_expired(self) -> bool:
        return self.until < today()

    @property
    def terms(self) -> str:
        by = f" by {self.by}" if self.by else ""
        return f"Acked{by} until {self.until}: {self.reason}"


class Acks:
    def __init__(self, root: Path) -> None:
        self._root, self.path = root, root / FILE_NAME
        self.entries = self._read()

    @property
    def signatures(self) -> set[str]:
        return {ack.signature for ack in self.entries if not ack.is_expired}

    def covering(self, verdict: Verdict) -> Ack | None:
        if not verdict.result.is_unsettled:
            return None
        key = (verdict.check.id, verdict.signature)
        live = [ack for ack in self.entries if (ack.check, ack.signature) == key and not ack.is_expired]
        return max(live, key=lambda ack: ack.until, default=None)

    def add(self, acks: Sequence[Ack]) -> None:
        """An entry for the same failure is renewed where it stands."""
        import tomlkit

        with self._editing() as document:
            expected, appended = list(self.entries), ""
            for ack in acks:
                same = [i for i, old in enumerate(expected) if (old.check, old.signature) == (ack.check, ack.signature)]
                for index in same:
                    document["ack"][index].update(ack.model_dump())
                    expected[index] = ack
                if not same:
                    appended += "\n" + tomlkit.dumps({"ack": [ack.model_dump()]})
                    expected.append(ack)
            self._save(document.as_string() + appended, expected)

    def remove(self, is_chosen: Callable[[Ack], bool]) -> list[Ack]:
        with self._editing() as document:
            removed = [ack for ack in self.entries if is_chosen(ack)]
            # tomlkit counts the comment above an entry to the entry before, so an entry is emptied, not deleted.
            for ack, table in zip(self.entries, document.get("ack", ()), strict=True):
                for key in list(table) if ack in removed else ():
                    del table[key]
            if removed:
                kept = [ack for ack in self.entries if ack not in removed]
                self._save(_EMPTY_ENTRY.sub("", document.as_string()), kept)
            return removed

    def _read(self) -> list[Ack]:
        return _entries(read_toml(self.path)) if self.path.exists() else []

    @contextmanager
    def _editing(self) -> Iterator[Any]:
        import tomlkit
        from filelock import FileLock

        with FileLock(state_folder(self._root) / "acks.lock"):
            self.entries = self._read()
            text = read_text(self.path) if self.path.exists() else _HEADER
            yield tomlkit.parse(text if text.endswith("\n") else f"{text}\n")

    def _save(self, text: str, expected: list[Ack]) -> None:
        try:
            is_faithful = _entries(tomllib.loads(text)) == expected
        except (tomllib.TOMLDecodeError, UsageError):
            is_faithful = False
        if not is_faithful:
            raise UsageError(f"{FILE_NAME} can't be edited safely, and is unchanged. Write each entry as [[ack]].")
        write(self.path.resolve(), re.sub(r"\n+\Z", "\n", text), durable=True)
        self.entries = expected


def _entries(data: dict[str, Any]) -> list[Ack]:
    if unknown := [key for key in data if key not in ("schema", "ack")]:
        raise UsageError(f"{FILE_NAME}: {unknown[0]} is not a known key. Each entry starts with [[ack]].")
    if data.get("schema", SCHEMA) != SCHEMA:
        raise UsageError(f"{FILE_NAME}: this specjudge reads only schema = {SCHEMA}. Upgrade it, or correct the line.")
    tables = data.get("ack", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{FILE_NAME}: each entry starts with [[ack]], in double brackets.")
    problems = [
        f"{FILE_NAME}, entry {number}: {problem}"
        for number, table in enumerate(tables, 1)
        for problem in _problems(table)
    ]
    if problems:
        raise UsageError("\n".join(problems))
    return [
        Ack.model_validate({key: _day(value) if key == "until" else value.strip() for key, value in table.items()})
        for table in tables
    ]


def _problems(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if key not in Ack.model_fields:
            yield f"{key} is not a known key. Did you mean {nearest(key.lower(), Ack.model_fields)}?"
        elif key == "until":
            if not _day(value):
                yield f"until is {value}, and must be a date such as 2027-01-31."
        elif not isinstance(value, str):
            yield f"{key} must be text, in quotes."
        elif key in _REQUIRED and not value.strip():
            yield f"{key} is empty."
        elif key == "signature" and not re.fullmatch(r"[0-9a-f]{16}", value.strip()):
            yield "signature is not one that `specjudge ack` wrote."
    if missing := [key for key in _REQUIRED if key not in table]:
        yield f"it has no {' and no '.join(missing)}. `specjudge ack` writes a complete entry."


def _day(value: object) -> date | None:
    try:
        return datetime.fromisoformat(str(value).strip()).date()
    except ValueError:
        return None
