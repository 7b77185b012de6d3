"""A recording's life: an agent's pass keeps its moves as evidence, and the review releases them for replay."""

from pathlib import Path

from specjudge.domain.plan import Planned
from specjudge.domain.record import digest
from specjudge.domain.recording import AgreedWrite, Move, Recording
from specjudge.domain.verdict import Result, Verdict
from specjudge.planning.prepare import plan_key
from specjudge.runner.suite import Suite
from specjudge.store.files import dump, load, write
from specjudge.store.recordings import Recordings
from specjudge.store.runs import Runs
from specjudge.verdicts.log import Log

_MOVES_FILE = "moves.json"


def _key(key_of_plan: str, scenario: str, base_url: str) -> str:
    return digest(key_of_plan, scenario, base_url)[:24]


def recording_of(planned: Planned, suite: Suite) -> Recording | None:
    check = planned.check
    key = _key(plan_key(planned), check.scenario, suite.config.site_of(check))
    return Recordings(suite.config.root).get(check.id, key)


def with_moves(verdict: Verdict, log: Log, run_id: str, suite: Suite) -> Verdict:
    if verdict.decided_by != "agent" or verdict.result is not Result.PASS:
        return verdict
    root, check = suite.config.root, verdict.check
    recording = Recording(
        key=_key(verdict.plan_key, check.scenario, verdict.base_url),
        run_id=run_id,
        moves=tuple(log.all(Move)),
        writes=tuple(log.all(AgreedWrite)),
    )
    # A replay can neither look at a picture nor type a secret.
    if any(move.visual for move in recording.moves) or suite.redactor.data(recording) != recording:
        Recordings(root).drop(check.id, recording.key)
        return verdict
    write(path := Runs(root).evidence_folder(run_id, check.id) / _MOVES_FILE, dump(recording))
    return verdict.model_copy(update={"evidence": (*verdict.evidence, path.relative_to(root).as_posix())})


def release(verdict: Verdict, root: Path) -> None:
    if moves := verdict.evidence_file(_MOVES_FILE):
        Recordings(root).put(verdict.check.id, load(Recording, root / moves))
