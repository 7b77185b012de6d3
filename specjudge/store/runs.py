"""Runs: their results, evidence and manifests."""

import secrets
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

from specjudge.domain.errors import UsageError
from specjudge.domain.record import Record
from specjudge.domain.verdict import Cause, Result, Run, Verdict
from specjudge.store.files import FOLDER, DamagedError, dump, load, sha256, state_folder, write
from specjudge.store.ledger import Entry, Ledger

_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600


class Manifest(Record):
    files: dict[str, str]  # path inside the run's folder, to its SHA-256


class Outcome(Record):
    """The little of a verdict that history needs."""

    run_id: str
    finished: datetime
    build: str
    base_url: str
    plan_key: str
    result: Result
    cause: Cause
    signature: str
    tested: bool  # False when the site, the budget or the model service kept it from being judged
    screenshot: str | None


class Outcomes(Record):
    checks: dict[str, Outcome]


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def _stored_name(kind: str, revision: int) -> str:
    return f"{kind}.json" if revision == 1 else f"{kind}-{revision}.json"


class Runs:
    def __init__(self, root: Path, state: Path | None = None) -> None:
        """`state` is a `.specjudge` folder that has been moved or renamed, to be read only."""
        self.root = root
        self._state = state or root / FOLDER
        self.ledger = Ledger(self._state)

    def folder(self, run_id: str) -> Path:
        return self._state / "runs" / run_id

    def evidence_folder(self, run_id: str, check_id: str) -> Path:
        return self.folder(run_id) / "evidence" / check_id

    def entries(self) -> list[Entry]:
        """Each run's newest revision, oldest run first."""
        return list({entry.run_id: entry for entry in self.ledger.entries()}.values())

    def save(self, run: Run) -> None:
        """Store a run, or a new revision of one. Nothing that was stored before is rewritten."""
        state_folder(self.root)
        self.ledger.append(lambda: self._write(run))

    def _write(self, run: Run) -> Entry:
        folder = self.folder(run.run_id)
        earlier = next((entry for entry in self.entries() if entry.run_id == run.run_id), None)
        revision = earlier.revision + 1 if earlier else 1
        while earlier and (folder / _stored_name("results", revision)).exists():  # its ledger line is damaged
            revision += 1
        if earlier:  # evidence keeps the hashes that it was captured with
            hashes = dict(self.manifest(earlier).files)
            hashes[_stored_name("manifest", earlier.revision)] = earlier.manifest
        else:
            evidence = (self.root / path for verdict in run.verdicts for path in verdict.evidence)
            hashes = {path.relative_to(folder).as_posix(): sha256(path) for path in evidence if path.exists()}
        outcomes = Outcomes(checks={verdict.check.id: _outcome(run, verdict) for verdict in run.verdicts})
        for kind, record in (("results", run), ("outcomes", outcomes)):
            name = _stored_name(kind, revision)
            write(folder / name, dump(record), durable=True)
            hashes[name] = sha256(folder / name)
        manifest = folder / _stored_name("manifest", revision)
        write(manifest, dump(Manifest(files=hashes), indent=1), durable=True)
        pages = tuple(page.name for page in run.pages)
        pruned = bool(earlier and earlier.pruned)
        return Entry(run_id=run.run_id, revision=revision, pages=pages, manifest=sha256(manifest), pruned=pruned)

    def manifest(self, entry: Entry) -> Manifest:
        path = self.folder(entry.run_id) / _stored_name("manifest", entry.revision)
        manifest = load(Manifest, path)
        if sha256(path) != entry.manifest:
            raise DamagedError(f"{path} was changed after it was written. Run `specjudge verify`.")
        return manifest

    def load(self, entry: Entry) -> Run:
        name = _stored_name("results", entry.revision)
        run = load(Run, path := self.folder(entry.run_id) / name)
        if sha256(path) != self.manifest(entry).files[name]:
            raise DamagedError(f"{path} was changed after it was written. Run `specjudge verify`.")
        return run

    def outcomes(self, entry: Entry) -> dict[str, Outcome]:
        return load(Outcomes, self.folder(entry.run_id) / _stored_name("outcomes", entry.revision)).checks

    def entry(self, run_id: str | None = None, page: str | None = None) -> Entry:
        """The named run, or the newest one (that judged `page`)."""
        if not (entries := self.entries()):
            raise UsageError("There are no results yet. Run `specjudge nightly`.")
        if run_id and not (entries := [entry for entry in entries if entry.run_id == run_id]):
            recent = ", ".join(entry.run_id for entry in self.entries()[-5:])
            raise UsageError(f"There is no run {run_id}. The latest are: {recent}.")
        if page and not any(page in entry.pages for entry in entries):
            known = ", ".join(sorted({name for entry in entries for name in entry.pages}))
            raise UsageError(f"There are no results for the page {page}. There are for: {known}.")
        return next(entry for entry in reversed(entries) if not page or page in entry.pages)

    def get(self, run_id: str | None = None, page: str | None = None) -> Run:
        """Like `entry`, and cut down to `page`."""
        run = self.load(self.entry(run_id, page))
        kept = tuple(verdict for verdict in run.verdicts if not page or verdict.check.page == page)
        return run if len(kept) == len(run.verdicts) else run.model_copy(update={"verdicts": kept, "cut_from": run})

    def changed_files(self, entry: Entry) -> dict[str, str]:
        """The files that are not as the manifest says: path in the project, to "missing" or "changed"."""
        changed = {}
        for name, expected in self.manifest(entry).files.items():
            path = self.folder(entry.run_id) / name
            if not path.is_file():
                if not (entry.pruned and name.startswith("evidence/")):
                    changed[path.relative_to(self.root).as_posix()] = "missing"
            elif sha256(path) != expected:
                changed[path.relative_to(self.root).as_posix()] = "changed"
        return changed

    def verify(self) -> list[str]:
        problems = self.ledger.broken_links()
        for entry in self.entries():
            try:
                problems += [f"{path}: {state}" for path, state in self.changed_files(entry).items()]
            except DamagedError:
                manifest = self.folder(entry.run_id) / _stored_name("manifest", entry.revision)
                problems.append(f"{manifest.relative_to(self.root).as_posix()}: missing or changed")
        return problems

    def prune(self, keep: int) -> None:
        """Delete the evidence of all but the newest runs, and what killed runs left. Verdicts stay."""
        entries = self.entries()
        for entry in entries[:-keep]:
            if not entry.pruned:
                self._mark_pruned(entry.run_id)
            shutil.rmtree(self.folder(entry.run_id) / "evidence", ignore_errors=True)
        known = {entry.run_id for entry in entries}
        for folder in (self._state / "runs").glob("*/"):
            is_unfinished = folder.name not in known and not (folder / "results.json").exists()
            if is_unfinished and time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)

    def _mark_pruned(self, run_id: str) -> None:
        self.ledger.append(lambda: self.entry(run_id).model_copy(update={"pruned": True}))


def _outcome(run: Run, verdict: Verdict) -> Outcome:
    return Outcome(
        run_id=run.run_id,
        finished=run.finished,
        build=run.build,
        base_url=verdict.base_url,
        plan_key=verdict.plan_key,
        result=verdict.result,
        cause=verdict.cause,
        signature=verdict.signature,
        tested=verdict.result is not Result.SKIP and not verdict.is_untested,
        screenshot=verdict.evidence_file("screenshot.png"),
    )
