"""One check's way through a run: its plan, its judge and its review."""

import asyncio
import shutil
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from specjudge.agent.budget import Allowance, Budget, out_of_time
from specjudge.agent.task import Agent
from specjudge.browser.accounts import Account
from specjudge.browser.driver import Driver
from specjudge.browser.errors import Crashed, Unsupported
from specjudge.browser.request_policy import RequestPolicy
from specjudge.compiler import MockReader
from specjudge.domain.errors import Exit, SpecjudgeError, UnusableError, UsageError
from specjudge.domain.plan import Planned
from specjudge.domain.verdict import Cause, Result, Verdict
from specjudge.execution.login_page import ends_shared_session
from specjudge.planning.blockers import outlook
from specjudge.planning.prepare import plan_key
from specjudge.runner.judges import Job, judge
from specjudge.runner.plans import Planner, lacks_wording
from specjudge.runner.recordings import absent_state_of, recording_of, with_moves
from specjudge.runner.reviews import review_one
from specjudge.runner.site_access import SiteAccess, check_seconds
from specjudge.runner.suite import Suite
from specjudge.runner.unjudged import settled_by_reading
from specjudge.store.acks import Acks
from specjudge.store.files import write
from specjudge.store.history import History
from specjudge.store.runs import Outcome, Runs
from specjudge.verdicts.decide import plain_verdict
from specjudge.verdicts.downgrades import asks_to_sign_in
from specjudge.verdicts.log import AgentNeeded, GaveUp, Log

_UNREACHABLE_IN_A_ROW = 4  # after so many, a site is taken to be down, and is not waited for again


@dataclass(frozen=True)
class Options:
    always_agent: bool = False
    plans: bool = True  # False: the plan stage has run by itself
    reviews: bool = True
    samples: int = 1
    video: bool = False
    headed: bool = False
    cdp_url: str | None = None
    browser_url: str | None = None
    driver: Driver = field(default_factory=Driver)


class CheckRunner:
    def __init__(self, suite: Suite, run_id: str, agent: Agent | None, budget: Budget, options: Options) -> None:
        self.suite, self._config, self._options = suite, suite.config, options
        self._run_id, self._agent, self._budget = run_id, agent, budget
        self.access = SiteAccess(
            suite, options.cdp_url, options.browser_url, headed=options.headed, driver=options.driver
        )
        self.history = History(Runs(suite.config.root))
        self.needing_agent = 0
        self._planner = Planner(suite)
        self._workers = asyncio.Semaphore(suite.config.workers)
        self._mocks = MockReader(suite.config, [planned.check.file for planned in suite.planned])
        self._unreachable: dict[str, list[str]] = {}

    @cached_property
    def _acked_drift(self) -> set[str]:
        with suppress(UsageError):  # it is reported when the run is, and must not cost the night's verdicts
            return Acks(self._config.root).signatures
        return set()

    def without_browser(
        self, planned: Planned, result: Result, cause: Cause, detail: str, exit: Exit = Exit.OK
    ) -> Verdict:
        base_url = self._config.site_of(planned.check)
        return self.suite.redactor.data(plain_verdict(planned, base_url, result, cause, detail, exit))

    async def run(self, planned: Planned, failed_predecessor: str, shared: dict[str, str]) -> Verdict:
        """Whatever goes wrong here costs only this check."""
        if plain := settled_by_reading(planned):
            return self.without_browser(planned, *plain)
        allowance = Allowance(self._budget)
        unsure = (planned, Result.MANUAL_REVIEW, Cause.HARNESS_DEFECT)
        try:
            verdict = await self._plan_and_judge(planned, allowance, failed_predecessor, shared)
        except SpecjudgeError as error:
            verdict = self.without_browser(*unsure, str(error), error.exit)
        except (Crashed, Unsupported) as error:
            verdict = self.without_browser(*unsure, str(error))
        except Exception as error:
            log = Runs(self._config.root).folder(self._run_id) / "errors" / f"{planned.check.id}.txt"
            write(log, self.suite.redactor.text(traceback.format_exc()))
            detail = f"specjudge itself failed on this check ({type(error).__name__}). Please report {log}."
            verdict = self.without_browser(*unsure, detail, Exit.NOT_TESTED)
        verdict = verdict.model_copy(update={"usage": allowance.usage})
        if self._options.reviews:
            return await review_one(verdict, self.suite, self._agent, self._budget, self._options.samples)
        return verdict

    async def _plan_and_judge(
        self, planned: Planned, allowance: Allowance, failed_predecessor: str, shared: dict[str, str]
    ) -> Verdict:
        check, config = planned.check, self._config
        if self._budget.seconds_left <= 0:
            raise out_of_time()
        failures = self._unreachable.setdefault(config.site_of(check), [])
        try:
            account = await self.access.account(check)
            if len(failures) >= _UNREACHABLE_IN_A_ROW:
                raise UnusableError(failures[-1])
        except UnusableError as error:
            return self.without_browser(planned, Result.MANUAL_REVIEW, Cause.ENVIRONMENT_DEFECT, str(error))
        agent, unworded = self._agent, None
        recording = None if self._options.always_agent and agent else recording_of(planned, self.suite)
        if agent and self._options.plans and lacks_wording(planned) and not recording:
            try:
                planned = await self._planner.word(planned, agent, allowance)
            except SpecjudgeError as error:  # the probe can still find a failure before the first gap
                agent, unworded = None, error
        settings = self.access.settings(planned, trace=True, video=self._options.video)
        if (
            failed_predecessor
        ):  # Playwright would skip it, so a control that never comes is not worth the test's time-out
            settings = replace(settings, action_seconds=min(settings.action_seconds, settings.expect_seconds))
        earlier = self.history.tested(check.id, config.site_of(check), plan_key(planned))
        scenario = config.scenarios.get(check.scenario)
        can_pass_gaps = bool(recording) or (agent is not None and not self._budget.is_halted)
        new_policy = partial(
            self.access.request_policy, planned, can_pass_gaps=can_pass_gaps, failed_predecessor=failed_predecessor
        )
        job = Job(
            planned=planned,
            request_policy=new_policy(),
            settings=settings,
            account=account,
            allowance=allowance,
            root=config.root,
            folder=Runs(config.root).evidence_folder(self._run_id, check.id),
            seconds=check_seconds(config, settings),
            agent=agent,
            always_agent=self._options.always_agent,
            recording=recording,
            login_path=config.login_path,
            notes=scenario.notes if scenario else "",
            passed_last_time=_passed_last_time(earlier),
            failed_predecessor=failed_predecessor,
            shared_values=shared,
            secrets=config.secrets,
            worker=self._workers,
            read_mocks=partial(self._mocks.answers, check),
            acked_drift=self._acked_drift if planned.plan.mocked else (),
            absent_state="" if self._options.always_agent else absent_state_of(planned, self.suite),
        )
        verdict, log = await self._judge_signed_in(job, new_policy)
        never_arrived = not log.start and log.obstacle and log.obstacle.cause is Cause.ENVIRONMENT_DEFECT
        failures[:] = [*failures, verdict.detail] if never_arrived else []
        needs_agent = bool(log.last(AgentNeeded)) and verdict.cause is not Cause.ENVIRONMENT_DEFECT
        needs_agent &= verdict.result is not Result.FAIL
        if unworded and needs_agent:
            update = {"detail": self.suite.redactor.text(str(unworded)), "cause": Cause.HARNESS_DEFECT}
            return verdict.model_copy(update=update | {"exit": unworded.exit})
        self.needing_agent += needs_agent
        verdict = verdict.model_copy(update={"lacks_agent": needs_agent and outlook(planned) != "blocked"})
        return with_moves(verdict, planned, log, self._run_id, self.suite)

    async def _judge_signed_in(self, job: Job, new_policy: Callable[[], RequestPolicy]) -> tuple[Verdict, Log]:
        """If its session has ended, the harness signs in again where it can. A check that has written is not redone."""
        check, policies = job.planned.check, [job.request_policy]

        def next_policy() -> RequestPolicy:
            """For another try, which leaves none of the last one's evidence."""
            if job.folder:
                shutil.rmtree(job.folder, ignore_errors=True)
            policies.append(new_policy())
            return policies[-1]

        verdict, log = await self._judge_again_if_cut_off(job, next_policy)
        try:
            is_renewed = asks_to_sign_in(verdict) and await self.access.sign_in_again(check, job.account)
            if is_renewed and not policies[-1].wrote:
                job = replace(job, account=await self.access.account(check), request_policy=next_policy())
                verdict, log = await self._judge_again_if_cut_off(job, next_policy)
        except UnusableError as error:
            detail = f"{verdict.detail} Signing in again did not work: {self.suite.redactor.text(str(error))}"
            verdict = verdict.model_copy(update={"detail": detail})
        if verdict.cause is not Cause.ENVIRONMENT_DEFECT:
            self.access.note_usable(check)
            if ends_shared_session(job.planned, job.login_path):
                await self.access.after_sign_out(check)
        return verdict, log

    async def _judge_again_if_cut_off(self, job: Job, new_policy: Callable[[], RequestPolicy]) -> tuple[Verdict, Log]:
        """A check that has written nothing starts again, once, if it was cut off before it showed anything."""
        renewals = job.account.renewals
        try:
            verdict, log = await judge(self.access.chromium, job)
        except Crashed:
            if job.request_policy.has_begun:
                raise
        else:
            if job.request_policy.wrote or not await _was_cut_off(verdict, log, job.account, renewals):
                return verdict, log
        return await judge(self.access.chromium, replace(job, request_policy=new_policy()))


async def _was_cut_off(verdict: Verdict, log: Log, account: Account, renewals_before: int) -> bool:
    """By a crash, or by another check renewing the session that they share."""
    if verdict.cause is Cause.ENVIRONMENT_DEFECT:
        await account.catch_up()
        if account.renewals > renewals_before:
            return True
    has_missed = verdict.result is Result.FAIL or any(seen.is_miss for seen in verdict.observations)
    return any(event.crashed for event in log.all(GaveUp)) and not has_missed


def _passed_last_time(earlier: list[Outcome]) -> bool:
    """Also while the failure that followed that pass goes on, so that a regression is not excused on night two."""
    before = [one.result for one in earlier if (one.result, one.cause) != (Result.FAIL, Cause.PRODUCT_DEFECT)]
    return before[-1:] == [Result.PASS]
