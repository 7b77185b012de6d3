"""Atomic writes, and records stored with a schema version."""

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import TypeVar

from specjudge.domain.errors import UnusableError
from specjudge.domain.record import SCHEMA, Record

FOLDER = ".specjudge"
_GITIGNORE = "# Only the plans are worth committing.\n/*\n!/.gitignore\n!/plans/\n"

R = TypeVar("R", bound=Record)


def state_folder(root: Path) -> Path:
    """The project's `.specjudge/`, ready to be written to."""
    folder = root / FOLDER
    if not (folder / ".gitignore").exists():
        write(folder / ".gitignore", _GITIGNORE)
    return folder


def write(path: Path, content: str | bytes, *, private: bool = False, durable: bool = False) -> None:
    """Whole or not at all. `durable` also survives a power cut, and is slow."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    scratch = None
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(data)
            return
        path = path.resolve() if path.is_symlink() else path
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".part")
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(scratch).chmod(0o600 if private else 0o644)
        Path(scratch).replace(path)
    except OSError as error:
        if scratch:
            Path(scratch).unlink(missing_ok=True)
        raise UnusableError(f"{path} can't be written: {error.strerror}.") from None


def dump(record: Record, *, indent: int | None = None) -> str:
    fields = record.model_dump_json(indent=indent).removeprefix("{")
    return f'{{"schema": {SCHEMA},{fields}\n'


def parse(kind: type[R], text: str | bytes, name: object) -> R:
    try:
        data = json.loads(text)
        if data.pop("schema") > SCHEMA:
            raise UnusableError(f"{name} was written by a newer specjudge. Upgrade it.")
        return kind.model_validate(data)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise DamagedError(f"{name} is damaged. Run `specjudge verify`.") from None


def load(kind: type[R], path: Path) -> R:
    try:
        return parse(kind, path.read_bytes(), path)
    except OSError as error:
        raise DamagedError(f"{path} can't be read: {error.strerror}. Run `specjudge verify`.") from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class DamagedError(UnusableError):
    """A stored file is missing, or is not what was written."""
