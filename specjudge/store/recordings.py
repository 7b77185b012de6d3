"""Recordings: one file for each check and site."""

from pathlib import Path

from specjudge.domain.recording import Recording
from specjudge.store.files import FOLDER, DamagedError, dump, load, state_folder, write


class Recordings:
    def __init__(self, root: Path) -> None:
        self._root = root

    def _path(self, check_id: str, key: str) -> Path:
        return self._root / FOLDER / "recordings" / f"{check_id}.{key[:12]}.json"

    def get(self, check_id: str, key: str) -> Recording | None:
        try:
            recording = load(Recording, self._path(check_id, key))
        except DamagedError:
            return None
        return recording if recording.key == key else None

    def put(self, check_id: str, recording: Recording) -> None:
        state_folder(self._root)
        write(self._path(check_id, recording.key), dump(recording, indent=1))

    def drop(self, check_id: str, key: str) -> None:
        self._path(check_id, key).unlink(missing_ok=True)
