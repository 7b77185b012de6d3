"""After a replay: new opinions on the clauses whose text has changed since they were judged."""

from contextlib import suppress
from typing import Literal

from specjudge.agents.budget import Allowance
from specjudge.agents.task import Agent, Arguments, Content, Refusal, Task, ask, quoted
from specjudge.domain.text import paragraphs
from specjudge.domain.verdict import Observation, Result, usual_cause
from specjudge.judging.briefing import timeline
from specjudge.judging.facts import Claim
from specjudge.judging.walk import Walk
from specjudge.planning import for_model


class Opinion(Arguments):
    clause: str
    holds: bool
    reason: str


class Opinions(Arguments):
    """Give an opinion on each clause that was asked about."""

    opinions: list[Opinion]
    confidence: Literal["low", "medium", "high"]
    summary: str


def open_questions(walk: Walk) -> list[Observation]:
    return [seen for seen in walk.observations if seen.held is None and seen.is_opinion]


async def reassess(walk: Walk, agent: Agent, allowance: Allowance) -> Claim:
    """Ask about evidence that differs from what was judged before. No browsing is needed."""
    asked, redactor = open_questions(walk), walk.visit.redactor
    settled = [seen for seen in walk.observations if seen not in asked]
    log = "\n".join(timeline(*redactor.data((walk.steps, settled))))
    prompt: list[Content] = [paragraphs(for_model.introduction(walk.planned), quoted("what happened", log))]
    for seen in asked:
        question = "Is its branch not taken on this page?" if seen.basis == "waived" else "Does it hold?"
        prompt += [f"{seen.clause}: {question}\n{quoted('captured text', seen.actual)}", walk.pictures[seen.picture]]

    async def vet(answer: Opinions) -> None:
        if missing := {seen.clause for seen in asked} - {opinion.clause for opinion in answer.opinions}:
            raise Refusal(f"Submit again, with an opinion on {', '.join(sorted(missing))} too.")

    answer = await ask(agent, Task("reassess", prompt, Opinions, redactor, vet=vet), allowance)
    result = Result.PASS
    for seen in asked:
        against = [one for one in answer.opinions if one.clause == seen.clause and not one.holds]
        opinion = against[0] if against else next(one for one in answer.opinions if one.clause == seen.clause)
        # A branch that is now taken was never measured, which is no failure of the product.
        held = None if against and seen.basis == "waived" else opinion.holds
        with suppress(ValueError):
            index = walk.observations.index(seen)
            walk.observations[index] = seen.model_copy(update={"held": held, "opinion": opinion.reason})
        if against and result is not Result.FAIL:
            result = Result.FAIL if held is False else Result.MANUAL_REVIEW
    cause = usual_cause(result)
    return Claim(result, cause, answer.summary, answer.confidence != "low")
