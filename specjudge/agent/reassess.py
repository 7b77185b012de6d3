"""After a replay: new opinions on the clauses whose text has changed since they were judged."""

from typing import Literal

from specjudge.agent import plan_text
from specjudge.agent.budget import Allowance
from specjudge.agent.judging.messages import timeline
from specjudge.agent.task import Agent, Arguments, Content, Task, ask, quoted
from specjudge.domain.errors import Refusal
from specjudge.domain.text import paragraphs
from specjudge.domain.verdict import Observation, Result, usual_cause
from specjudge.execution.check_run import CheckRun
from specjudge.verdicts.log import AgentAnswered


class Opinion(Arguments):
    clause: str
    holds: bool
    reason: str


class Opinions(Arguments):
    """Give an opinion on each clause that was asked about."""

    opinions: list[Opinion]
    confidence: Literal["low", "medium", "high"]
    summary: str


def open_questions(run: CheckRun) -> list[Observation]:
    return [seen for seen in run.log.observations if seen.held is None and seen.is_opinion]


async def reassess(run: CheckRun, agent: Agent, allowance: Allowance) -> AgentAnswered:
    """Ask about evidence that differs from what was judged before. No browsing is needed."""
    asked, redactor = open_questions(run), run.session.redactor
    settled = [seen for seen in run.log.observations if seen not in asked]
    log = "\n".join(timeline(*redactor.data((run.log.steps, settled))))
    prompt: list[Content] = [paragraphs(plan_text.introduction(run.planned), quoted("what happened", log))]
    for seen in asked:
        question = "Is its branch not taken on this page?" if seen.basis == "waived" else "Does it hold?"
        prompt += [
            f"{seen.clause}: {question}\n{quoted('captured text', seen.actual)}",
            run.evidence.pictures[seen.picture],
        ]

    async def check_answer(answer: Opinions) -> None:
        if missing := {seen.clause for seen in asked} - {opinion.clause for opinion in answer.opinions}:
            raise Refusal(f"Submit again, with an opinion on {', '.join(sorted(missing))} too.")

    answer = await ask(agent, Task("reassess", prompt, Opinions, redactor, check_answer=check_answer), allowance)
    result = Result.PASS
    for seen in asked:
        against = [one for one in answer.opinions if one.clause == seen.clause and not one.holds]
        opinion = against[0] if against else next(one for one in answer.opinions if one.clause == seen.clause)
        # A branch that is now taken was never measured, which is no failure of the product.
        held = None if against and seen.basis == "waived" else opinion.holds
        run.revise_opinion(seen, held, opinion.reason)
        if against and result is not Result.FAIL:
            result = Result.FAIL if held is False else Result.MANUAL_REVIEW
    cause = usual_cause(result)
    return AgentAnswered(result, cause, answer.summary, answer.confidence != "low")
