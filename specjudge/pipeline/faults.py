"""`judge --fault-check`: would the checks notice if the site's API broke? Nothing is stored."""

import asyncio
from typing import Literal

from specjudge.agents.budget import Allowance, Budget
from specjudge.browser.chromium import Chromium
from specjudge.domain.check import Check
from specjudge.domain.errors import UsageError
from specjudge.domain.events import Emit, Notice
from specjudge.domain.plan import Planned
from specjudge.domain.record import Record
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Result
from specjudge.judging.judge import Case, judge
from specjudge.pipeline.access import Access
from specjudge.pipeline.bench import Options, recording_of
from specjudge.pipeline.plans import Planner
from specjudge.pipeline.schedule import Unit, run_units
from specjudge.pipeline.suite import Suite
from specjudge.planning.prepare import plan_key
from specjudge.planning.selection import may_write
from specjudge.store.history import History
from specjudge.store.runs import Runs


class Trial(Record):
    check: Check
    outcome: Literal["blind", "noticed", "no API", "not tried"]
    calls: tuple[str, ...] = ()  # those that were answered with 500


def try_faults(suite: Suite, options: Options, emit: Emit) -> list[Trial]:
    config, history = suite.config, History(Runs(suite.config.root))
    config.require_credentials()

    def passed(planned: Planned) -> bool:
        earlier = history.tested(planned.check.id, config.base_url_of(planned.check.page), plan_key(planned))
        return bool(earlier) and earlier[-1].result is Result.PASS

    chosen = [
        one for one in Planner(suite).preview() if one.check.is_judged and not may_write(one, config) and passed(one)
    ]
    if not chosen:
        raise UsageError("No read-only check has passed on this site under its present plan. Run `specjudge nightly`.")
    emit(Notice(f"Running {len(chosen)} passing read-only checks again, with the site's API answering 500."))
    trials = asyncio.run(_try_all(suite, chosen, options))
    return [trials[one.check.id] for one in chosen]


async def _try_all(suite: Suite, chosen: list[Planned], options: Options) -> dict[str, Trial]:
    config, trials = suite.config, {}

    async def try_one(unit: Unit) -> None:
        (planned,) = unit
        check, recording = suite.redactor.data(planned.check), recording_of(planned, suite)
        if planned.plan.gaps and not recording:
            trials[check.id] = Trial(check=check, outcome="not tried")
            return
        fence = access.fence(planned)
        fence.fail_api = True
        setting, account = access.setting(planned.check, trace=False), await access.account(planned.check)
        case = Case(
            planned, fence, setting, account, Allowance(Budget(config.agent)), config.root, None, config.check_timeout,
            recording=recording, login_path=config.login_path,
        )  # fmt: skip
        verdict = (await judge(chromium, case)).verdict
        failed = [call for call in verdict.failed_calls if call.status == 500 and call.kind in ("xhr", "fetch")]
        calls = tuple(dict.fromkeys(suite.redactor.text(f"{call.method} {path_of(call.url)}") for call in failed))
        if not calls:
            trials[check.id] = Trial(check=check, outcome="no API" if verdict.result is Result.PASS else "not tried")
        else:
            trials[check.id] = Trial(
                check=check, outcome="blind" if verdict.result is Result.PASS else "noticed", calls=calls
            )

    async with Chromium(suite.redactor, suite.test_id_attribute, options.browser_url) as chromium:
        access = Access(suite, chromium, options.cdp_url)
        try:
            await run_units([[one] for one in chosen], lambda _: None, config.workers, try_one)
        finally:
            access.save_rotated()
    return trials
