"""A recording's life: an agent's pass keeps its moves as evidence, and the review releases them for replay."""

from pathlib import Path

from specjudge.domain.plan import Planned
from specjudge.domain.record import digest
from specjudge.domain.recording import AgreedWrite, Move, Recording
from specjudge.domain.text import counted
from specjudge.domain.verdict import Cause, Result, Verdict
from specjudge.planning.prepare import plan_key
from specjudge.runner.suite import Suite
from specjudge.store.files import dump, load, write
from specjudge.store.recordings import Recordings
from specjudge.store.runs import Runs
from specjudge.verdicts.log import Log, StateAbsent

_MOVES_FILE = "moves.json"
_ABSENT_STATE = "absent state"  # it is kept apart, so that it replaces no reviewed moves


def _key(planned: Planned, suite: Suite, *kind: str) -> str:
    check = planned.check
    return digest(plan_key(planned), check.scenario, suite.config.site_of(check), *kind)[:24]


def recording_of(planned: Planned, suite: Suite) -> Recording | None:
    return Recordings(suite.config.root).get(planned.check.id, _key(planned, suite))


def absent_state_of(planned: Planned, suite: Suite) -> str:
    key = _key(planned, suite, _ABSENT_STATE)
    found = Recordings(suite.config.root).get(planned.check.id, key) if planned.plan.examples else None
    return found.absent_state if found else ""


def with_moves(verdict: Verdict, planned: Planned, log: Log, run_id: str, suite: Suite) -> Verdict:
    root, check = suite.config.root, verdict.check
    # It can only ever give manual_review, so it needs no review.
    if (absent := log.last(StateAbsent)) and (verdict.result, verdict.cause) == (Result.MANUAL_REVIEW, Cause.SPEC_GAP):
        key = _key(planned, suite, _ABSENT_STATE)
        Recordings(root).put(check.id, Recording(key=key, run_id=run_id, moves=(), absent_state=absent.digest))
    if verdict.decided_by != "agent" or verdict.result is not Result.PASS:
        return verdict
    recording = Recording(
        key=_key(planned, suite),
        run_id=run_id,
        moves=tuple(log.all(Move)),
        writes=tuple(log.all(AgreedWrite)),
        drift=tuple(one.signature for one in verdict.drift),
    )
    if earlier := recording_of(planned, suite):
        replaced = tuple(one for one in earlier.formulas if one not in recording.formulas)
        note = f" The agent replaced {counted(len(replaced), 'recorded formula')}." if replaced else ""
        verdict = verdict.model_copy(update={"replaced": replaced, "detail": verdict.detail + note})
    # A replay can neither look at a picture nor type a secret.
    if any(move.visual for move in recording.moves) or suite.redactor.data(recording) != recording:
        Recordings(root).drop(check.id, recording.key)
        return verdict
    write(path := Runs(root).evidence_folder(run_id, check.id) / _MOVES_FILE, dump(recording))
    return verdict.model_copy(update={"evidence": (*verdict.evidence, path.relative_to(root).as_posix())})


def release(verdict: Verdict, root: Path) -> None:
    if moves := verdict.evidence_file(_MOVES_FILE):
        Recordings(root).put(verdict.check.id, load(Recording, root / moves))
