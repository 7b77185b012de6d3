"""Judging one check with the cheapest judge that can settle it: probe, replay, then the agent."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from specjudge.agents.budget import Allowance
from specjudge.agents.task import Agent
from specjudge.browser import capture
from specjudge.browser.accounts import Account
from specjudge.browser.chromium import Chromium, quietly
from specjudge.browser.errors import Crashed, Missed
from specjudge.browser.fence import Fence
from specjudge.browser.trace import stop_trace
from specjudge.browser.visit import Setting, Visit
from specjudge.domain.errors import Exit, SpecjudgeError
from specjudge.domain.plan import Planned
from specjudge.domain.recording import Move, Recording
from specjudge.domain.verdict import Cause, Result, Verdict
from specjudge.judging import intent
from specjudge.judging.consult import consult
from specjudge.judging.evidence import keep_evidence
from specjudge.judging.facts import Claim, Facts, Trouble
from specjudge.judging.floors import decide
from specjudge.judging.guide import Guide
from specjudge.judging.reassess import open_questions, reassess
from specjudge.judging.replay import replay
from specjudge.judging.ruling import measured, own_block, standing, write_is_the_stop
from specjudge.judging.walk import Walk
from specjudge.planning.prepare import plan_key

_MOST_FAILED_CALLS = 20


@dataclass(frozen=True)
class Case:
    """A check, and all that judging it takes."""

    planned: Planned
    fence: Fence
    setting: Setting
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
    after_unsettled: str = ""
    shared_values: dict[str, str] | None = None


@dataclass
class Judgment:
    verdict: Verdict
    moves: list[Move] = field(default_factory=list)  # what a replay could make again
    needs_agent: bool = False
    crashed: bool = False
    never_arrived: bool = False  # not even its start page could be reached


def unjudged(
    planned: Planned, base_url: str, result: Result, cause: Cause, detail: str, exit: Exit = Exit.OK
) -> Verdict:
    """A verdict that took no browser."""
    return Verdict(
        check=planned.check,
        plan=planned.plan,
        plan_key=plan_key(planned),
        base_url=base_url,
        result=result,
        cause=cause,
        decided_by="policy" if result is Result.SKIP else "probe",
        detail=detail,
        exit=exit,
    )


async def judge(chromium: Chromium, case: Case) -> Judgment:
    started = time.monotonic()
    setting = replace(case.setting, holdable=bool(case.agent) and case.planned.plan.needs_agent)
    changes_session = intent.asks_for_login(case.planned, case.login_path)

    def has_session(visit: Visit) -> bool:
        return not changes_session and not intent.is_login_url(visit.page.url, case.login_path)

    async with case.account.visit(chromium, case.fence, setting, has_session) as visit:
        hearing = _Hearing(case, Walk(visit, case.planned, case.login_path, case.shared_values))
        video = chromium.scratch / f"{secrets.token_hex(8)}.mp4" if case.setting.video else None
        if video:
            await quietly(visit.page.screencast.start(path=video))
        await hearing.hear()
        verdict = await hearing.verdict()
        with suppress(Missed, Crashed, TimeoutError):
            async with asyncio.timeout(case.seconds):
                await hearing.walk.clean_up()
        if video:
            await quietly(visit.page.screencast.stop())
        # The review may yet lower an agent's pass, and then its trace is wanted.
        is_kept = verdict.result is not Result.PASS or verdict.decided_by == "agent"
        trace = await stop_trace(visit) if is_kept and case.setting.trace else None
    update = {"steps": tuple(hearing.walk.steps), "seconds": round(time.monotonic() - started, 2)}
    verdict = verdict.model_copy(update=update)
    if case.folder:
        video = video if verdict.result is not Result.PASS else None
        verdict = await keep_evidence(verdict, hearing.walk, trace, video, case.folder, case.root)
    moves = hearing.guide.moves if hearing.guide else []
    trouble = hearing.walk.trouble
    never_arrived = not verdict.start and trouble is not None and trouble.cause is Cause.ENVIRONMENT_DEFECT
    return Judgment(verdict, moves, hearing.needs_agent, hearing.crashed, never_arrived)


class _Hearing:
    def __init__(self, case: Case, walk: Walk) -> None:
        self.case, self.walk = case, walk
        self.guide: Guide | None = None
        self.needs_agent = self.crashed = False
        self._judge: Literal["probe", "replay", "agent"] = "probe"
        self._claim: Claim | None = None
        self._exit = Exit.OK
        if case.after_unsettled:
            walk.withhold_writes()

    async def hear(self) -> None:
        walk = self.walk
        try:
            async with asyncio.timeout(self.case.seconds):
                misfit = await self._without_model()
            await self._with_model(misfit)
            await walk.visit.drain()
        except TimeoutError:
            detail = f"The check did not end within check_timeout ({self.case.seconds:g} s)."
            walk.trouble = Trouble(Cause.HARNESS_DEFECT, detail)
        except Crashed as error:
            self.crashed, walk.trouble = True, Trouble(Cause.HARNESS_DEFECT, str(error))
        except SpecjudgeError as error:
            self._claim, self._exit, walk.trouble = None, error.exit, Trouble(Cause.HARNESS_DEFECT, str(error))

    async def _without_model(self) -> str:
        case, walk = self.case, self.walk
        walk.waits_at_examples = case.always_agent and bool(case.agent)
        if case.agent or case.recording:
            self.guide = Guide(walk, "replay" if case.recording else "agent")
        if self.guide and case.recording:
            self._judge = "replay"
            return await replay(self.guide, case.recording)
        await walk.advance()
        return ""

    async def _with_model(self, misfit: str) -> None:
        case, walk = self.case, self.walk
        await walk.visit.drain()
        if open_questions(walk) and not self._is_out_of_agents_hands():
            if not case.agent:
                misfit = misfit or "the text that it judged has changed"
            else:
                self._judge, self._claim = "agent", await reassess(walk, case.agent, case.allowance)
                if self._claim.result is not Result.PASS or not (walk.waiting or misfit):
                    return
        own = measured(self._facts())
        is_settled = own.result is Result.PASS and not (case.always_agent and case.agent)
        if is_settled or self._is_out_of_agents_hands():
            return
        # Once the walk is over, no answer can mend what the spec itself lacks.
        if not walk.waiting and own.cause is Cause.SPEC_GAP:
            return
        if case.agent and self.guide:
            self.guide.by, self._judge = "agent", "agent"
            self._claim = await consult(self.guide, case.agent, case.allowance, case.notes)
            return
        self.needs_agent = own.result is not Result.FAIL and (walk.waiting or bool(walk.plan.gaps or case.recording))
        if misfit:
            walk.trouble = Trouble(
                Cause.HARNESS_DEFECT, f"The recording no longer fits ({misfit}), so it takes an agent."
            )

    def _is_out_of_agents_hands(self) -> bool:
        """Whether the site, the session or the guard has decided the check, so that asking would only cost."""
        facts = self._facts()
        floors = {floor.name for floor in decide(facts)[1]}
        is_breach = own_block(facts) is not None and not write_is_the_stop(facts)
        return bool(self.walk.trouble) or is_breach or bool(floors & {"environment", "broken_start_page"})

    def login_page(self) -> str:
        case, walk = self.case, self.walk
        if intent.asks_for_login(case.planned, case.login_path):
            return ""
        now, survey = walk.visit.page.url, walk.portrait.survey if walk.portrait else None
        urls = [now, *(seen.url for seen in walk.observations)]
        shows_form = bool(case.account.state and survey and survey.is_login_form)
        return next((url for url in urls if intent.is_login_url(url, case.login_path)), now if shows_form else "")

    def _facts(self) -> Facts:
        case, walk = self.case, self.walk
        return Facts(
            planned=case.planned,
            judge=self._judge,
            claim=self._claim,
            observations=tuple(walk.observations),
            steps=tuple(walk.steps),
            reached=walk.cursor - (walk.loop_start is not None),
            blocked=tuple(case.fence.blocked),
            calls=tuple(walk.visit.traffic.calls),
            start=walk.start,
            trouble=walk.trouble,
            login_page=self.login_page(),
            has_session=bool(case.account.state),
            missing_setup=walk.missing_setup,
            after_unsettled=case.after_unsettled,
            passed_last_time=case.passed_last_time,
        )

    async def verdict(self) -> Verdict:
        case, walk = self.case, self.walk
        is_pass = decide(self._facts())[0].result is Result.PASS
        with suppress(Crashed):
            if not (walk.portrait and is_pass):
                walk.portrait = await capture.portrait(walk.visit, None if is_pass else walk.focus)
        walk.log_notes("")
        facts = self._facts()
        ruling, floors = decide(facts)
        # The agent looked at a binding failure and could not excuse it: the harness decided that one.
        stands = ruling.result is Result.FAIL and measured(facts).result is Result.FAIL
        if ruling.cause is Cause.ENVIRONMENT_DEFECT:
            self.needs_agent = False
        detail = ruling.detail
        if self._exit and walk.trouble and walk.trouble.detail not in detail:
            detail += f" {walk.trouble.detail}"
        failed = [
            call for call in facts.calls if call.failed and call.error != "blocked" and "/favicon." not in call.url
        ]
        return unjudged(
            case.planned, case.setting.base_url, ruling.result, ruling.cause, detail, self._exit
        ).model_copy(
            update={
                "decided_by": "probe" if stands else self._judge,
                "summary": self._claim.summary if self._claim else "",
                "observations": tuple(standing(facts)),
                "blocked": facts.blocked,
                "failed_calls": tuple(failed[:_MOST_FAILED_CALLS]),
                "console_errors": tuple(walk.visit.traffic.console_errors),
                "floors": floors,
                "start": walk.start,
                "usage": case.allowance.usage,
            }
        )
