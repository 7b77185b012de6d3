"""The review stage, and the recordings that it releases."""

import asyncio

from specjudge.agent.backends import closing, open_agent
from specjudge.agent.budget import Budget
from specjudge.agent.review import review, unreviewed
from specjudge.agent.task import Agent
from specjudge.domain.errors import Exit, UsageError
from specjudge.domain.verdict import Cause, Result, Run, Verdict
from specjudge.planning.prepare import plan_key
from specjudge.runner.recordings import release
from specjudge.runner.schedule import side_by_side
from specjudge.runner.suite import Suite
from specjudge.store.runs import Runs


async def review_one(verdict: Verdict, suite: Suite, agent: Agent | None, budget: Budget, samples: int) -> Verdict:
    if not verdict.needs_review:
        return verdict
    root = suite.config.root
    if not agent:
        exit = Exit.OK if suite.config.agent.backend == "none" else Exit.NOT_TESTED
        return unreviewed(verdict, "There is no agent to review it.", exit)
    verdict = await review(verdict, root, agent, budget, suite.redactor, samples)
    if verdict.result is Result.PASS:
        release(verdict, root)
    return verdict


def review_run(suite: Suite, run_id: str | None, samples: int) -> Run:
    """Review a stored run, and store it again."""
    runs = Runs(suite.config.root)
    entry = runs.entry(run_id)
    run = runs.load(entry)
    if entry.pruned:
        raise UsageError(f"The evidence of run {run.run_id} was pruned. Run `specjudge judge`.")
    keys = {planned.check.id: plan_key(planned) for planned in suite.planned}
    judged = [verdict for verdict in run.verdicts if verdict.result is not Result.SKIP]
    if stale := [verdict.check.where for verdict in judged if keys.get(verdict.check.id) != verdict.plan_key]:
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
    agent = open_agent(suite.config.agent) if any(verdict.needs_review for verdict in verdicts) else None
    async with closing(agent):
        return await side_by_side(
            verdicts, suite.config.workers, lambda one: review_one(one, suite, agent, budget, samples)
        )
