"""`judge --fault-check`: would the checks notice if the site's API broke? Nothing is stored."""

import asyncio
from functools import partial
from typing import Literal

from specjudge.agent.budget import Allowance, Budget
from specjudge.domain.check import Check
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Planned
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.record import Record
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Result
from specjudge.planning.prepare import plan_key
from specjudge.planning.selection import may_write
from specjudge.runner.check import Options
from specjudge.runner.judges import Job, judge
from specjudge.runner.plans import Planner
from specjudge.runner.recordings import recording_of
from specjudge.runner.schedule import side_by_side
from specjudge.runner.site_access import SiteAccess, check_seconds
from specjudge.runner.suite import Suite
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
        earlier = history.tested(planned.check.id, config.site_of(planned.check), plan_key(planned))
        return bool(earlier) and earlier[-1].result is Result.PASS

    chosen = [
        one for one in Planner(suite).preview() if one.check.is_judged and not may_write(one, config) and passed(one)
    ]
    if not chosen:
        raise UsageError("No read-only check has passed on this site under its present plan. Run `specjudge nightly`.")
    emit(Notice(f"Running {len(chosen)} passing read-only checks again, with the site's API answering 500."))
    return asyncio.run(_try_all(suite, chosen, options))


async def _try_all(suite: Suite, chosen: list[Planned], options: Options) -> list[Trial]:
    async with SiteAccess(suite, options.cdp_url, options.browser_url) as access:
        return await side_by_side(chosen, suite.config.workers, partial(_try, suite, access))


async def _try(suite: Suite, access: SiteAccess, planned: Planned) -> Trial:
    config, check, recording = suite.config, suite.redactor.data(planned.check), recording_of(planned, suite)
    if planned.plan.gaps and not recording:
        return Trial(check=check, outcome="not tried")
    settings = access.settings(planned, trace=False)
    job = Job(
        planned=planned,
        request_policy=access.request_policy(planned, can_pass_gaps=bool(recording), fail_api=True),
        settings=settings,
        account=await access.account(planned.check),
        allowance=Allowance(Budget(config.agent)),
        root=config.root,
        folder=None,
        seconds=check_seconds(config, settings),
        recording=recording,
        secrets=config.secrets,
        login_path=config.login_path,
    )
    verdict, _ = await judge(access.chromium, job)
    failed = [call for call in verdict.failed_calls if call.status == 500 and call.kind in ("xhr", "fetch")]
    calls = tuple(dict.fromkeys(suite.redactor.text(f"{call.method} {path_of(call.url)}") for call in failed))
    if verdict.result is Result.PASS:
        return Trial(check=check, outcome="blind" if calls else "no API", calls=calls)
    return Trial(check=check, outcome="noticed" if calls else "not tried", calls=calls)
