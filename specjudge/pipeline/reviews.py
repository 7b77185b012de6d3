"""The review stage, and the recordings that it releases."""

import asyncio

from specjudge.agents.backends import open_agent
from specjudge.agents.budget import Budget
from specjudge.agents.task import Agent
from specjudge.domain.errors import Exit, UsageError
from specjudge.domain.record import digest
from specjudge.domain.recording import Recording
from specjudge.domain.verdict import Cause, Result, Run, Verdict
from specjudge.judging.review import needs_review, review, unreviewed
from specjudge.pipeline.suite import Suite
from specjudge.planning.prepare import plan_key
from specjudge.store.files import load
from specjudge.store.recordings import Recordings
from specjudge.store.runs import Runs

MOVES_FILE = "moves.json"


def recording_key(key_of_plan: str, scenario: str, base_url: str) -> str:
    return digest(key_of_plan, scenario, base_url)[:24]


async def review_one(verdict: Verdict, suite: Suite, agent: Agent | None, budget: Budget, samples: int) -> Verdict:
    if not needs_review(verdict):
        return verdict
    root = suite.config.root
    if not agent:
        exit = Exit.OK if suite.config.agent.backend == "none" else Exit.NOT_TESTED
        return unreviewed(verdict, "There is no agent to review it.", exit)
    verdict = await review(verdict, root, agent, budget, suite.redactor, samples)
    if verdict.result is Result.PASS and (moves := verdict.evidence_file(MOVES_FILE)):
        Recordings(root).put(verdict.check.id, load(Recording, root / moves))
    return verdict


def review_run(suite: Suite, run_id: str | None, samples: int) -> Run:
    """Review a stored run, and store it again."""
    runs = Runs(suite.config.root)
    entry = runs.entry(run_id)
    run = runs.load(entry)
    if entry.pruned:
        raise UsageError(f"The evidence of run {run.run_id} was pruned. Run `specjudge judge`.")
    keys = {planned.check.id: plan_key(planned) for planned in suite.planned}
    if stale := [
        v.check.where for v in run.verdicts if v.result is not Result.SKIP and keys.get(v.check.id) != v.plan_key
    ]:
        raise UsageError(f"{stale[0]} has changed since it was judged. Run `specjudge plan`, then `specjudge judge`.")
    changed = runs.changed_files(entry)
    audited = [_audited(verdict, changed) for verdict in run.verdicts]
    budget = Budget(suite.config.agent)
    verdicts = asyncio.run(_review_all(audited, suite, budget, samples))
    reviewed = run.model_copy(update={"verdicts": tuple(verdicts), "usage": run.usage + budget.usage})
    if reviewed != run:
        runs.save(reviewed)
    return reviewed


def _audited(verdict: Verdict, changed: dict[str, str]) -> Verdict:
    path = next((path for path in verdict.evidence if path in changed), None)
    if not path or verdict.result not in (Result.PASS, Result.FAIL):
        return verdict
    lowered = verdict.lowered("evidence", Cause.HARNESS_DEFECT, f"Its evidence is {changed[path]}: {path}.")
    return lowered.model_copy(update={"exit": Exit.NOT_TESTED})


async def _review_all(verdicts: list[Verdict], suite: Suite, budget: Budget, samples: int) -> list[Verdict]:
    agent = open_agent(suite.config.agent) if any(map(needs_review, verdicts)) else None
    places = asyncio.Semaphore(suite.config.workers)

    async def one(verdict: Verdict) -> Verdict:
        async with places:
            return await review_one(verdict, suite, agent, budget, samples)

    try:
        return await asyncio.gather(*map(one, verdicts))
    finally:
        if agent:
            await agent.close()
