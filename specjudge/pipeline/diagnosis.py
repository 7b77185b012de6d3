"""Diagnosing a stored run's product failures."""

import asyncio

from specjudge.agents.backends import open_agent
from specjudge.agents.budget import Allowance, Budget
from specjudge.agents.task import Agent
from specjudge.config import Config
from specjudge.domain.errors import SpecjudgeError, UnusableError, UsageError
from specjudge.domain.verdict import Cause, Diagnosis, Result, Run, Verdict
from specjudge.judging.diagnosis import by_symptom, diagnose, symptoms
from specjudge.judging.source_tools import Sources
from specjudge.redaction import Redactor
from specjudge.store.runs import Runs


def sources_of(config: Config) -> Sources:
    if not config.diagnose.sources:
        raise UsageError('Diagnosing needs the app\'s source. Set [diagnose] sources = ["src"] in specjudge.toml.')
    owners = (config, *config.pages.values(), *config.scenarios.values())
    logins = [path for owner in owners if (path := getattr(owner, "storage_state", None))]
    return Sources(config.root, config.diagnose.sources, logins)


def diagnose_run(
    config: Config, redactor: Redactor, run_id: str | None, page: str | None, *, shares_budget: bool = False
) -> Run:
    """Gives the run with its diagnoses, which are stored so that they are paid for once."""
    runs, sources = Runs(config.root), sources_of(config)
    run = runs.load(runs.entry(run_id, page))
    failed = [
        v for v in run.verdicts if v.cause is Cause.PRODUCT_DEFECT and not v.diagnosis and page in (None, v.check.page)
    ]
    if failed:
        if not (agent := open_agent(config.agent)):
            raise UnusableError("Diagnosing needs an agent. Set ANTHROPIC_API_KEY.")
        budget = Budget(config.agent)
        if shares_budget:
            budget.charge(run.usage)
        before, found = budget.usage, dict[str, Diagnosis | None]()
        background = {sign for verdict in run.verdicts if verdict.result is Result.PASS for sign in symptoms(verdict)}
        groups = by_symptom(failed, background)
        try:
            asyncio.run(_diagnose_all(groups, found, config, sources, agent, budget, redactor))
        finally:  # what was paid for is kept
            verdicts = [v.model_copy(update={"diagnosis": found.get(v.check.id) or v.diagnosis}) for v in run.verdicts]
            usage = budget.usage if shares_budget else run.usage + budget.usage
            if budget.usage != before:
                runs.save(run.model_copy(update={"verdicts": tuple(verdicts), "usage": usage}))
    return runs.get(run.run_id, page)


async def _diagnose_all(
    groups: list[list[Verdict]],
    found: dict[str, Diagnosis | None],
    config: Config,
    sources: Sources,
    agent: Agent,
    budget: Budget,
    redactor: Redactor,
) -> None:
    try:
        for group in groups:
            try:
                diagnosis = await diagnose(group[0], config.root, sources, agent, Allowance(budget), redactor)
            except UnusableError:
                raise
            except SpecjudgeError:  # no usable answer within the budget: this failure goes without
                diagnosis = None
            found |= dict.fromkeys((verdict.check.id for verdict in group), diagnosis)
    finally:
        await agent.close()
