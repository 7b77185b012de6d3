"""Asking the agent to finish a walk and give its verdict."""

from contextlib import suppress

from specjudge.agents.budget import Allowance
from specjudge.agents.task import Agent, Refusal, Task, ask
from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.expectations import measure
from specjudge.domain.plan import Clause, Step
from specjudge.domain.verdict import Cause, Result, usual_cause
from specjudge.domain.vocabulary import Expectation
from specjudge.judging.briefing import Progress
from specjudge.judging.eyes import Eyes
from specjudge.judging.facts import Claim
from specjudge.judging.guide import Guide
from specjudge.judging.tool_inputs import Answer
from specjudge.judging.tools import Toolbox
from specjudge.judging.values import concrete, fill, is_absence
from specjudge.judging.walk import Walk


async def consult(guide: Guide, agent: Agent, allowance: Allowance, notes: str) -> Claim:
    walk, eyes = guide.walk, Eyes(guide.walk)
    progress, reminded = Progress(guide, eyes), False

    async def vet(answer: Answer) -> None:
        # One reminder. An agent that insists is heard, and the floors deal with it.
        nonlocal reminded
        unproven = answer.result == "fail" and not any(seen.is_miss for seen in walk.observations)
        if walk.waiting and (answer.result == "pass" or unproven) and not reminded:
            reminded = True
            raise Refusal(f"A {answer.result} needs the harness's own observations. {progress.due()}", counts=False)

    tools = Toolbox(guide, eyes, progress).tools()
    task = Task("judge", [await progress.opening(notes)], Answer, walk.visit.redactor, tools, vet)
    await walk.visit.hold_timers(True)
    try:
        answer = await ask(agent, task, allowance)
    finally:
        await walk.visit.hold_timers(False)
    result, cause = Result(answer.result), Cause(answer.cause)
    if result is Result.PASS or cause is Cause.NONE:
        cause = usual_cause(result)
    excuse = answer.spec_gap if result is Result.MANUAL_REVIEW else ""
    proposal = await _confirmed_proposal(walk, eyes, answer.element) if excuse == "locator" else ""
    if excuse == "locator" and not proposal:
        excuse = ""
    return Claim(result, cause, answer.summary, answer.confidence != "low", excuse, proposal)


async def _confirmed_proposal(walk: Walk, eyes: Eyes, name: str) -> str:
    """The proposed locator, if what the spec expects does hold through it."""
    missed = next((seen.clause for seen in walk.observations if seen.held is False), "")
    item = walk.plan.item(missed)
    with suppress(Refusal, Missed, Unsupported, KeyError):
        element = await eyes.element(name)
        if isinstance(item, Clause) and item.expectation and (frozen := item.expectation.locator):
            expectation = concrete(item.expectation.model_copy(update={"locator": element}), walk.values)
        elif isinstance(item, Step) and (frozen := item.action.locator):
            expectation = Expectation(matcher="toBeVisible", locator=fill(element, walk.values))
        else:
            return ""
        # A locator that still finds its one element is not what is wrong.
        is_lost = frozen.is_open or await capture.count(walk.visit, fill(frozen, walk.values)) != 1
        if is_lost and not is_absence(expectation) and (await measure(walk.visit, expectation)).held:
            return str(element)
    return ""
