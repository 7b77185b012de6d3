"""Asking the agent to finish a check and give its verdict."""

from contextlib import suppress

from specjudge.agent.budget import Allowance
from specjudge.agent.judging.messages import Messages
from specjudge.agent.judging.page_view import PageView
from specjudge.agent.judging.tool_inputs import Answer
from specjudge.agent.judging.tools import Toolbox
from specjudge.agent.task import Agent, Task, ask
from specjudge.browser import elements
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.expectations import measure
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Step
from specjudge.domain.verdict import Cause, Result, usual_cause
from specjudge.domain.vocabulary import Expectation, Locator
from specjudge.execution.check_run import CheckRun
from specjudge.verdicts.log import AgentAnswered
from specjudge.verdicts.measured import misses


async def ask_to_judge(run: CheckRun, agent: Agent, allowance: Allowance, notes: str) -> AgentAnswered:
    view = PageView(run)
    messages, reminded = Messages(run, view), False

    async def check_answer(answer: Answer) -> None:
        # One reminder. An agent that insists is heard, and the downgrades deal with it.
        nonlocal reminded
        if answer.result == "fail":
            await run.uphold_recorded_rules()
        has_missed = any(seen.is_miss for seen in run.log.observations)
        is_borne_out = has_missed if answer.result == "fail" else not (has_missed or run.is_waiting)
        if answer.result != "manual_review" and not is_borne_out and not reminded:
            reminded = True
            raise Refusal(f"A {answer.result} needs the harness's own observations. {messages.due()}", counts=False)

    tools = Toolbox(run, view, messages).tools()
    task = Task("judge", [await messages.opening(notes)], Answer, run.session.redactor, tools, check_answer)
    await run.session.hold_timers(True)
    try:
        answer = await ask(agent, task, allowance)
    finally:
        await run.session.hold_timers(False)
    result, cause = Result(answer.result), Cause(answer.cause)
    if result is Result.PASS or cause is Cause.NONE:
        cause = usual_cause(result)
    excuse = answer.spec_gap if result is Result.MANUAL_REVIEW else ""
    proposal = await _confirmed_proposal(run, view, answer.element) if excuse == "locator" else None
    if excuse == "locator" and not proposal:
        excuse = ""
    return AgentAnswered(result, cause, answer.summary, answer.confidence != "low", excuse, proposal)


async def _confirmed_proposal(run: CheckRun, view: PageView, name: str) -> Locator | None:
    """The proposed locator, if what the spec expects does hold through it."""
    missed = next((seen.clause for seen in [*misses(run.log), *run.log.left_open]), "")
    item = run.plan.item(missed)
    with suppress(Refusal, Missed, Unsupported, KeyError):
        element = await view.element(name)
        if isinstance(item, Clause) and item.expectation and (fixed := item.expectation.locator):
            expectation = run.variables.resolve(item.expectation.model_copy(update={"locator": element}))
        elif isinstance(item, Step) and (fixed := item.action.locator):
            expectation = Expectation(matcher="toBeVisible", locator=run.variables.fill(element))
        else:
            return None
        # A locator that still finds its one element is not what is wrong.
        is_lost = fixed.is_open or await elements.count(run.session, run.variables.fill(fixed)) != 1
        if is_lost and not expectation.is_absence and (await measure(run.session, expectation)).held:
            return element
    return None
