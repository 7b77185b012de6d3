"""Diagnosing a stored run's product failures."""

import asyncio

from specjudge.agent.backends import closing, open_agent
from specjudge.agent.budget import Allowance, Budget
from specjudge.agent.diagnosis import by_symptom, diagnose, symptoms
from specjudge.agent.source_tools import AppSource
from specjudge.config import Config
from specjudge.domain.errors import AgentOutputError, BudgetError, UnusableError, UsageError
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.verdict import Cause, Diagnosis, Result, Run
from specjudge.redaction import Redactor
from specjudge.store.runs import Runs


def app_source(config: Config) -> AppSource:
    if not config.diagnose.sources:
        raise UsageError('Diagnosing needs the app\'s source. Set [diagnose] sources = ["src"] in specjudge.toml.')
    owners = (config, *config.pages.values(), *config.scenarios.values())
    logins = [path for owner in owners if (path := getattr(owner, "storage_state", None))]
    return AppSource(config.root, config.diagnose.sources, logins)


def diagnose_run(
    config: Config, redactor: Redactor, run_id: str | None, page: str | None, emit: Emit, *, shares_budget: bool = False
) -> Run:
    """Gives the run with its diagnoses, which are stored so that they are paid for once."""
    runs, sources = Runs(config.root), app_source(config)
    run = runs.load(runs.entry(run_id, page))
    undiagnosed = [
        verdict for verdict in run.verdicts if verdict.cause is Cause.PRODUCT_DEFECT and not verdict.diagnosis
    ]
    if not (failed := [verdict for verdict in undiagnosed if page in (None, verdict.check.page)]):
        return runs.get(run.run_id, page)
    if not (agent := open_agent(config.agent)):
        raise UnusableError("Diagnosing needs an agent. Set ANTHROPIC_API_KEY.")
    budget = Budget(config.agent)
    if shares_budget:
        budget.charge(run.usage)
    before, found = budget.usage, dict[str, Diagnosis | None]()
    background = {sign for verdict in run.verdicts if verdict.result is Result.PASS for sign in symptoms(verdict)}

    async def diagnose_all() -> None:
        async with closing(agent):
            for group in by_symptom(failed, background):
                try:
                    diagnosis = await diagnose(group[0], config.root, sources, agent, Allowance(budget), redactor)
                    why = "The agent named no line that is in the source."
                except (BudgetError, AgentOutputError) as error:
                    diagnosis, why = None, str(error)
                found.update({verdict.check.id: diagnosis for verdict in group})
                if not diagnosis:
                    emit(Notice(f'No diagnosis of "{group[0].check.title}". {why}'))

    try:
        asyncio.run(diagnose_all())
    finally:  # what was paid for is kept
        verdicts = [v.model_copy(update={"diagnosis": found.get(v.check.id) or v.diagnosis}) for v in run.verdicts]
        usage = budget.usage if shares_budget else run.usage + budget.usage
        if budget.usage != before:
            runs.save(run.model_copy(update={"verdicts": tuple(verdicts), "usage": usage}))
    return runs.get(run.run_id, page)
