"""The agent's part of a plan: words for what the rules could not type.

The order, the typed steps and the binding clauses come from the source each time, so no answer can alter them.
"""

from pydantic import Field

from specjudge.agent import plan_text
from specjudge.agent.budget import Allowance
from specjudge.agent.task import Agent, Arguments, Task, ask
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned
from specjudge.domain.text import paragraphs
from specjudge.redaction import Redactor
from specjudge.verdicts.opinions import may_be_judged


class Worded(Arguments):
    id: str
    line: int
    """The line that the plan gives for this item."""
    text: str = Field(min_length=3)
    """One plain sentence, without the Given, When or Then."""
    judged: bool = False
    """Clauses only: true if it takes an opinion, because no matcher can measure it."""


class Wording(Arguments):
    """Give the wording of every item that was asked for."""

    items: list[Worded]
    stop: str = ""
    """Only if asked: the id of the step that would confirm, or empty if the test never confirms."""


def needs_wording(plan: Plan) -> bool:
    return any(map(plan.needs_words, plan.items))


def problems_in(wording: Wording, planned: Planned) -> list[str]:
    plan = planned.plan
    by_id = {item.id: item for item in plan.items}
    given = {worded.id: worded for worded in wording.items}
    problems = [
        f"{item.id} (line {item.line}) is missing."
        for item in plan.items
        if plan.needs_words(item) and item.id not in given
    ]
    for worded in wording.items:
        item = by_id.get(worded.id)
        if not item or not plan.needs_words(item):
            problems.append(f"{worded.id} was not asked for: its wording is fixed.")
        elif worded.line != item.line:
            problems.append(f"{worded.id} must cite line {item.line}.")
        elif worded.judged and isinstance(item, Clause) and not may_be_judged(item, plan):
            problems.append(f"{worded.id} is binding and must be measured, so it can't be judged.")
    if wording.stop and _asks_for_stop(planned) and wording.stop not in [gap.id for gap in _driving_gaps(plan)]:
        problems.append("stop must be empty, or a gap that drives the page.")
    return problems


def _driving_gaps(plan: Plan) -> list[Gap]:
    return [gap for gap in plan.gaps if gap.nature == "act" and gap.phase == "body"]


def _asks_for_stop(planned: Planned) -> bool:
    return planned.stops_before_confirming and not planned.plan.stop and bool(_driving_gaps(planned.plan))


def worded(planned: Planned, wording: Wording) -> Planned:
    plan, given = planned.plan, {one.id: one for one in wording.items}

    def reword(item: PlanItem) -> PlanItem:
        if item.id not in given or not plan.needs_words(item):
            return item
        judged = {"judged": given[item.id].judged and may_be_judged(item, plan)} if isinstance(item, Clause) else {}
        return item.model_copy(update={"text": given[item.id].text, **judged})

    stop = wording.stop if _asks_for_stop(planned) else plan.stop
    update = {"items": tuple(map(reword, plan.items)), "author": "agent", "stop": stop}
    return Planned(check=planned.check, plan=plan.model_copy(update=update))


async def write_wording(planned: Planned, agent: Agent, allowance: Allowance, redactor: Redactor) -> Wording:
    plan = planned.plan
    asked = [item for item in plan.items if plan.needs_words(item)]
    open_to_opinion = [item.id for item in asked if isinstance(item, Clause) and may_be_judged(item, plan)]
    request = [
        f"Word exactly these: {', '.join(item.id for item in asked)}.",
        f"May be judged: {', '.join(open_to_opinion) or 'none'}.",
    ]
    if _asks_for_stop(planned):
        request.append("Also give the stop.")

    async def check_answer(wording: Wording) -> None:
        if problems := problems_in(wording, planned):
            raise Refusal(f"Submit the whole wording again. {' '.join(problems)}")

    prompt = paragraphs(plan_text.introduction(planned), " ".join(request))
    task = Task("plan", [prompt], Wording, redactor, check_answer=check_answer)
    return redactor.data(await ask(agent, task, allowance))
