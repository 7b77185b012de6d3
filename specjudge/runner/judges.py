"""Judging one check with the cheapest judge that can settle it: the probe, a replay, then the agent."""

import asyncio
import secrets
import time
from collections.abc import Collection, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from specjudge.agent.approval import approve
from specjudge.agent.budget import Allowance
from specjudge.agent.judging.task import ask_to_judge
from specjudge.agent.reassess import open_questions, reassess
from specjudge.agent.task import Agent
from specjudge.browser.accounts import Account
from specjudge.browser.chromium import Chromium, quietly
from specjudge.browser.errors import Crashed, Missed
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import Session, SessionSettings
from specjudge.browser.trace import stop_trace
from specjudge.domain.errors import SpecjudgeError
from specjudge.domain.plan import Planned
from specjudge.domain.recording import Recording
from specjudge.domain.text import first_few
from specjudge.domain.verdict import Cause, Obstacle, Result, Verdict
from specjudge.execution.check_run import CheckRun
from specjudge.execution.evidence import keep_evidence
from specjudge.execution.login_page import is_login_url, may_sign_out
from specjudge.execution.mocks import ReadMocks
from specjudge.execution.replay import replay
from specjudge.verdicts.decide import decide
from specjudge.verdicts.log import AgentNeeded, GaveUp, Log, Started, StateAbsent, WriteRefused, WritesWithheld
from specjudge.verdicts.measured import blocked_by_own_step, measured, write_is_the_stop

_INTERRUPTED_SECONDS = 20  # for a check's clean-up


@dataclass(frozen=True)
class Job:
    """A check, and all that judging it takes."""

    planned: Planned
    request_policy: RequestPolicy
    settings: SessionSettings
    account: Account
    allowance: Allowance
    root: Path
    folder: Path | None  # for its evidence; None keeps none
    seconds: float  # for the harness's own work; the agent's time is in its budget
    agent: Agent | None = None
    always_agent: bool = False
    recording: Recording | None = None
    login_path: str | None = None
    notes: str = ""
    passed_last_time: bool = False
    failed_predecessor: str = ""
    shared_values: dict[str, str] | None = None
    secrets: Mapping[str, str] | None = None
    read_mocks: ReadMocks | None = None
    acked_drift: Collection[str] = ()
    # Held while the check uses the site. Opening its context and storing its evidence need no worker.
    worker: AbstractAsyncContextManager[object] = field(default_factory=nullcontext)
    absent_state: str = ""  # see `Recording.absent_state`


async def judge(chromium: Chromium, job: Job) -> tuple[Verdict, Log]:
    while not (judged := await _in_new_context(chromium, job)):
        pass
    return judged


async def _in_new_context(chromium: Chromium, job: Job) -> tuple[Verdict, Log] | None:
    """None if the site renewed the session while this context waited for a worker, as its copy is then spent."""
    began, planned = time.monotonic(), job.planned
    settings = replace(job.settings, holdable=bool(job.agent) and planned.plan.needs_agent)
    run: CheckRun | None = None

    def has_session(session: Session) -> bool:
        """Whether its cookies are still those of the account, so that a renewal may be passed on to other checks."""
        has_left = session.has_typed_password or may_sign_out(planned.plan) or (run and run.has_seen_login)
        return not has_left and not is_login_url(session.page.url, job.login_path)

    async with job.account.session(chromium, job.request_policy, settings, has_session) as session:
        run, renewals, ready = _new_run(session, job), job.account.renewals, time.monotonic()
        video = chromium.scratch / f"{secrets.token_hex(8)}.mp4" if settings.video else None
        async with job.worker:
            began += time.monotonic() - ready
            await job.account.catch_up()
            if job.account.renewals > renewals:
                return None
            if video:
                await quietly(session.page.screencast.start(path=video))
            try:
                await _run_judges(run, job)
            except asyncio.CancelledError:  # the run is interrupted
                await _clean_up(run, _INTERRUPTED_SECONDS)
                raise
        verdict = decide(planned, log := run.log)
        # The review may yet lower an agent's pass, and then its trace is wanted.
        is_kept = verdict.result is not Result.PASS or verdict.decided_by == "agent"
        if not is_kept:
            await session.stop_trace()
        snapshot = await run.snapshot(has_passed=verdict.result is Result.PASS)
        verdict = await _with_clean_up(verdict, run, job.seconds)
        if video:
            await quietly(session.page.screencast.stop())
        trace = await stop_trace(session) if is_kept and settings.trace else None
    verdict = verdict.model_copy(update={"seconds": round(time.monotonic() - began, 2), "usage": job.allowance.usage})
    if job.folder:
        video = video if verdict.result is not Result.PASS else None
        verdict = await keep_evidence(verdict, run, snapshot, trace, video, job.folder, job.root)
    return verdict, log


def _new_run(session: Session, job: Job) -> CheckRun:
    return CheckRun(
        session,
        job.planned,
        Started(job.settings.site, bool(job.account.state), job.passed_last_time, job.failed_predecessor),
        login_path=job.login_path,
        shared_values=job.shared_values,
        secrets=job.secrets,
        recording=job.recording,
        ask=partial(approve, job.agent, job.allowance, session.redactor, job.planned.check) if job.agent else None,
        waits_at_examples=job.always_agent and bool(job.agent),
        read_mocks=job.read_mocks,
        acked_drift=job.acked_drift,
    )


async def _run_judges(run: CheckRun, job: Job) -> None:
    try:
        async with asyncio.timeout(job.seconds):
            await run.advance()
            misfit = await replay(run, job.recording) if job.recording else ""
        await run.session.drain()
        if run.has_asked_approval:  # a replay with a new write is reviewed and recorded, like the agent's own work
            run.hand_to("agent")
        await _ask_agent_if_needed(run, job, misfit)
        await run.finish()
    except TimeoutError:
        run.give_up(
            GaveUp(Obstacle(Cause.HARNESS_DEFECT, f"The check did not end within check_timeout ({job.seconds:g} s)."))
        )
    except Crashed as error:
        run.give_up(GaveUp(Obstacle(Cause.HARNESS_DEFECT, str(error)), crashed=True))
    except SpecjudgeError as error:
        run.give_up(GaveUp(Obstacle(Cause.HARNESS_DEFECT, str(error)), error.exit))


async def _ask_agent_if_needed(run: CheckRun, job: Job, misfit: str) -> None:
    """`misfit` is why the recording could not be replayed to its end."""
    if open_questions(run) and not _is_decided_without_agent(run):
        if not job.agent:
            misfit = misfit or "the text that it judged has changed"
        else:
            run.hand_to("agent")
            run.note(answer := await reassess(run, job.agent, job.allowance))
            if answer.result is not Result.PASS or not (run.is_waiting or misfit):
                return
    own = measured(run.planned, run.log)
    if own.result is Result.SKIP or (own.result is Result.PASS and not (job.always_agent and job.agent)):
        return
    if _is_decided_without_agent(run):
        withheld = run.log.last(WritesWithheld)
        if not job.agent and (run.log.has(WriteRefused) or (withheld and withheld.why.cause is Cause.HARNESS_DEFECT)):
            run.note(AgentNeeded())
    elif not run.is_waiting and own.cause is Cause.SPEC_GAP:
        return  # no answer can mend what the spec itself lacks
    elif (state := await run.absent_state()) and state == job.absent_state and own.result is not Result.FAIL:
        states = first_few(await run.mocks.states_apart(), 3) or "the page is as it was then"
        why = f"The agent found earlier that the site is not in the state that this test's mocks make: {states}."
        run.give_up(GaveUp(Obstacle(Cause.SPEC_GAP, why)))
    elif job.agent:
        run.hand_to("agent")
        page_changes = run.page_changes
        run.note(answer := await ask_to_judge(run, job.agent, job.allowance, job.notes))
        # A state that is missed only on a later page could come about unnoticed.
        if state and answer.excuse == "data" and run.page_changes == page_changes:
            run.note(StateAbsent(state))
    else:
        if own.result is not Result.FAIL and (run.is_waiting or run.plan.gaps or job.recording):
            run.note(AgentNeeded())
        if misfit and not run.log.left_open:
            run.give_up(
                GaveUp(
                    Obstacle(Cause.HARNESS_DEFECT, f"The recording no longer fits ({misfit}), so it takes an agent.")
                )
            )


def _is_decided_without_agent(run: CheckRun) -> bool:
    """Whether the site, the session or the guard has decided the check, so that asking would only cost."""
    log = run.log
    downgrades = {downgrade.name for downgrade in decide(run.planned, log).floors}
    is_blocked = blocked_by_own_step(log) is not None and not write_is_the_stop(run.planned, log)
    return bool(log.obstacle) or is_blocked or bool(downgrades & {"environment", "broken_start_page"})


async def _clean_up(run: CheckRun, seconds: float) -> str:
    """Gives where it stopped, if it did."""
    with suppress(Missed, Crashed, TimeoutError):
        async with asyncio.timeout(seconds):
            return await run.clean_up()
    return "its end"


async def _with_clean_up(verdict: Verdict, run: CheckRun, seconds: float) -> Verdict:
    """The clean-up's steps are listed with the verdict, and do not change it."""
    unfinished = await _clean_up(run, seconds)
    note = f" Its clean-up stopped before {unfinished}, so its data may be left on the site." if unfinished else ""
    return verdict.model_copy(
        update={
            "steps": tuple(run.log_browser_notes()),
            "detail": verdict.detail + note,
            "not_undone": tuple(run.not_undone),
        }
    )
