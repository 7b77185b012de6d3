"""A run: every selected check judged, and the results stored."""

import asyncio
import signal
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from specjudge.agent.backends import NO_AGENT_HINT, closing, open_agent
from specjudge.agent.budget import Budget
from specjudge.domain.errors import INTERRUPTED, Exit, Interrupted
from specjudge.domain.plan import Planned
from specjudge.domain.progress import CheckFinished, CheckStarted, Emit, Notice, RunStarted
from specjudge.domain.text import counted
from specjudge.domain.verdict import Cause, FailOn, Problem, Result, Run, Verdict
from specjudge.planning.selection import may_write
from specjudge.runner.build_id import deployed_build
from specjudge.runner.check import CheckRunner, Options
from specjudge.runner.plans import Planner
from specjudge.runner.schedule import Unit, run_units, units
from specjudge.runner.site_access import account_name
from specjudge.runner.suite import Suite
from specjudge.runner.unjudged import settled_by_reading
from specjudge.store.files import state_folder
from specjudge.store.runs import Runs, new_run_id
from specjudge.verdicts.whole_run import if_the_site_is_down, nothing_judged


def run_checks(
    suite: Suite,
    options: Options,
    emit: Emit,
    fail_on: FailOn = "fail",
    shard: tuple[int, int] | None = None,
    budget: Budget | None = None,
) -> Run:
    config = suite.config
    config.require_credentials()
    for planned in suite.planned:
        config.site_of(planned.check)
    state_folder(config.root)
    runs, planner = Runs(config.root), Planner(suite)
    if damage := runs.ledger.damage():
        emit(Notice(f"{damage} A run may be missing from the history: see `specjudge verify`."))
    plans = planner.save_all() if options.plans else planner.require_saved()
    deadline = time.monotonic() + config.run_timeout if config.run_timeout else None
    budget = budget or Budget(config.agent, 1 / shard[1] if shard else 1, deadline)
    under_way = _Run(suite, plans, options, emit, shard, budget)
    started, build = datetime.now(UTC), deployed_build(config)
    if config.version_url and not build:
        emit(Notice(f"version_url ({config.version_url}) did not answer, so the build is not recorded."))
    with suppress(KeyboardInterrupt, asyncio.CancelledError):
        options.driver.run(under_way.judge_all())
    run = Run(
        run_id=under_way.run_id,
        started=started,
        finished=datetime.now(UTC),
        base_url=suite.redactor.text(config.base_url or ""),
        build=suite.redactor.text(build),
        agent=under_way.agent_name,
        fail_on=fail_on,
        shard=shard,
        suite=suite.key,
        is_whole=not suite.is_partial,
        left_out=suite.left_out,
        verdicts=tuple(if_the_site_is_down([_redacted_again(one, suite) for one in under_way.in_order()])),
        problems=tuple(under_way.problems()),
        usage=under_way.budget.usage,
    )
    if under_way.is_complete or under_way.verdicts:
        runs.save(run)
        runs.prune(config.keep_runs)
    if not under_way.is_complete:
        kept = f" The {len(under_way.verdicts)} checks that finished are kept: see `specjudge show`."
        raise Interrupted(f"Interrupted.{kept}" if under_way.verdicts else "Interrupted.")
    return run


def _redacted_again(verdict: Verdict, suite: Suite) -> Verdict:
    """A later check may have shown that a text in this one's source is a password."""
    return suite.redactor.record(verdict, (excerpt.text for excerpt in verdict.plan.sources))


class _Run:
    def __init__(
        self,
        suite: Suite,
        planned: list[Planned],
        options: Options,
        emit: Emit,
        shard: tuple[int, int] | None,
        budget: Budget,
    ) -> None:
        config = suite.config
        self._suite, self._planned, self._emit, self._shard = suite, planned, emit, shard
        self.run_id = new_run_id()
        self.budget = budget
        self._agent = open_agent(config.agent)
        self.agent_name = self._agent.name if self._agent else "none"
        self._check_runner = CheckRunner(suite, self.run_id, self._agent, self.budget, options)
        self.verdicts: dict[str, Verdict] = {}
        self.is_complete = False

    async def judge_all(self) -> None:
        check_runner, config = self._check_runner, self._suite.config
        if threading.current_thread() is threading.main_thread() and (task := asyncio.current_task()):
            with suppress(NotImplementedError):  # CI ends a job with SIGTERM
                asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)

        def last_judged(planned: Planned) -> float:
            earlier = check_runner.history.tested(planned.check.id, config.site_of(planned.check))
            return earlier[-1].finished.timestamp() if earlier else 0

        def writes_as(planned: Planned) -> str | None:
            return (
                account_name(planned.check, config, check_runner.access.default) if may_write(planned, config) else None
            )

        async with closing(self._agent), check_runner.access:
            if not all(map(settled_by_reading, self._planned)):
                await check_runner.access.chromium.version()  # a missing browser is one error, not one for each check
            self._emit(RunStarted(len(self._planned), config.base_url or "", self.agent_name))
            ordered = units(self._planned, last_judged)
            await run_units(ordered, writes_as, config.workers, self._judge_unit, config.login_path)
            self.is_complete = True

    async def _judge_unit(self, unit: Unit) -> None:
        if self.budget.stopped_by:  # what is under way may finish, as it may have data to clean up
            return
        failed_predecessor, shared = "", dict[str, str]()
        for planned in unit:
            self._emit(CheckStarted(planned.check))
            verdict = self.verdicts[planned.check.id] = await self._check_runner.run(
                planned, failed_predecessor, shared
            )
            self._emit(CheckFinished(verdict))
            skipped_itself = verdict.result is Result.SKIP and verdict.decided_by != "policy"
            if verdict.result is not Result.PASS and not skipped_itself:
                failed_predecessor = failed_predecessor or planned.check.title

    def in_order(self) -> list[Verdict]:
        why = str(self.budget.stopped_by or INTERRUPTED)
        unfinished = (Result.MANUAL_REVIEW, Cause.HARNESS_DEFECT, why, Exit.NOT_TESTED)
        return [
            self.verdicts.get(planned.check.id)
            or self._check_runner.without_browser(planned, *(settled_by_reading(planned) or unfinished))
            for planned in self._planned
        ]

    def problems(self) -> list[Problem]:
        problems = list(self._suite.problems)
        waiting = sum(one.check.id not in self.verdicts and not settled_by_reading(one) for one in self._planned)
        if self.budget.stopped_by and waiting:
            message = f"The run stopped with {counted(waiting, 'check')} to go, as the agent can't be used."
            fix = "Until it can, --agent none judges the checks that need none."
            problems.append(Problem(message=f"{message} {fix}", exit=Exit.NOT_TESTED))
        if (count := self._check_runner.needing_agent) and self._suite.config.agent.backend == "auto":
            message = f"{count} {'check needs' if count == 1 else 'checks need'} an agent, and there is none."
            problems.append(Problem(message=f"{message} {NO_AGENT_HINT}", exit=Exit.NOT_TESTED))
        if not self._shard and not problems:
            problems += nothing_judged(self.in_order())
        return problems
