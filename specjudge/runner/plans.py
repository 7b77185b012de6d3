"""The plan stage."""

import asyncio
from dataclasses import dataclass, field

from specjudge.agent.backends import closing, open_agent
from specjudge.agent.budget import Allowance, Budget
from specjudge.agent.task import Agent
from specjudge.agent.wording import needs_wording, worded, write_wording
from specjudge.domain.errors import Exit, SpecjudgeError, UsageError
from specjudge.domain.plan import Planned
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.text import counted, first_few
from specjudge.domain.verdict import Problem, Usage
from specjudge.planning.selection import skip_reason
from specjudge.runner.plan_files import Plans
from specjudge.runner.recordings import recording_of
from specjudge.runner.schedule import side_by_side
from specjudge.runner.suite import Suite
from specjudge.store.files import state_folder


def lacks_wording(planned: Planned) -> bool:
    """A mocked test is not worded: what it means on live data takes a look at the page."""
    plan = planned.plan
    return planned.check.is_judged and plan.author == "rules" and not plan.examples and needs_wording(plan)


class Planner:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._plans = Plans(suite.config.root, suite.redactor)

    def preview(self) -> list[Planned]:
        """Each check's plan. The agent's wording is kept while the source is the same."""
        drafts = self._suite.planned
        return [self._with_learned((needs_wording(one.plan) and self._plans.current(one)) or one) for one in drafts]

    def _with_learned(self, planned: Planned) -> Planned:
        try:
            recording = recording_of(planned, self._suite) if planned.plan.needs_agent else None
        except UsageError:  # a recording belongs to a site, and planning needs none
            return planned
        if not (recording and recording.formulas):
            return planned
        return Planned(check=planned.check, plan=planned.plan.model_copy(update={"learned": recording.formulas}))

    def save_all(self) -> list[Planned]:
        plans = self.preview()
        state_folder(self._suite.config.root)
        for planned in (one for one in plans if one.check.is_judged):
            self._plans.save(planned)
        if self._suite.has_every_check:
            self._plans.keep_only(planned.check.id for planned in plans)
        return plans

    def require_saved(self) -> list[Planned]:
        found = [
            (draft, self._plans.current(draft) if draft.check.is_judged else draft) for draft in self._suite.planned
        ]
        if stale := [draft.check.where for draft, planned in found if not planned]:
            raise UsageError(f"The plan is missing or stale for {first_few(stale, 3)}. Run `specjudge plan`.")
        return [planned for _, planned in found if planned]

    async def word(self, draft: Planned, agent: Agent, allowance: Allowance) -> Planned:
        planned = worded(draft, await write_wording(draft, agent, allowance, self._suite.redactor))
        self._plans.save(planned)
        return planned


@dataclass
class Planning:
    planned: list[Planned]
    problems: list[Problem] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)


def plan(suite: Suite, emit: Emit) -> Planning:
    planner = Planner(suite)
    outcome = Planning(planner.save_all())
    waiting = [
        index
        for index, planned in enumerate(outcome.planned)
        if lacks_wording(planned) and not skip_reason(planned.check, suite.config)
    ]
    if waiting and (agent := open_agent(suite.config.agent)):
        emit(Notice(f"{agent.name} words {counted(len(waiting), 'plan')}."))
        asyncio.run(_word_all(suite, planner, agent, outcome, waiting))
    elif waiting:
        emit(Notice(f"With no agent to word them, the gaps of {counted(len(waiting), 'plan')} are shown as code."))
    return outcome


async def _word_all(suite: Suite, planner: Planner, agent: Agent, outcome: Planning, waiting: list[int]) -> None:
    budget = Budget(suite.config.agent)

    async def word(index: int) -> None:
        draft = outcome.planned[index]
        try:
            outcome.planned[index] = await planner.word(draft, agent, Allowance(budget))
        except SpecjudgeError as error:
            where = "" if error.exit is Exit.NOT_TESTED else f"{draft.check.where}: "
            if (problem := Problem(message=f"{where}{error}", exit=error.exit)) not in outcome.problems:
                outcome.problems.append(problem)

    async with closing(agent):
        await side_by_side(waiting, suite.config.workers, word)
    outcome.usage = budget.usage
