"""A second opinion on what the agent decided: a fresh conversation, with no browser and none of the judge's case."""

from pathlib import Path

from specjudge.agent import plan_text
from specjudge.agent.budget import Allowance, Budget
from specjudge.agent.judging.messages import timeline
from specjudge.agent.task import Agent, Arguments, Content, Task, ask, quoted
from specjudge.domain.errors import Exit, SpecjudgeError, worst_exit
from specjudge.domain.plan import Planned
from specjudge.domain.snapshot import paged
from specjudge.domain.verdict import Cause, Result, Review, Usage, Verdict
from specjudge.redaction import Redactor

_MOST_PICTURES = 8
_MOST_SNAPSHOT = 10_000


class Assessment(Arguments):
    """Say whether the evidence bears the verdict out."""

    reason: str
    """What in the evidence decides it, in one to three sentences."""
    refuted: bool


def unreviewed(verdict: Verdict, why: str, exit: Exit) -> Verdict:
    """An agent's pass does not stand without its review. A failure has an observation, and does."""
    if verdict.result is Result.PASS:
        verdict = verdict.lowered("review", Cause.HARNESS_DEFECT, f"The agent's pass could not be reviewed. {why}")
    review = Review(outcome="unavailable", reasons=(why,))
    return verdict.model_copy(update={"review": review, "exit": worst_exit([verdict.exit, exit])})


async def review(
    verdict: Verdict, root: Path, agent: Agent, budget: Budget, redactor: Redactor, samples: int
) -> Verdict:
    assessments: list[Assessment] = []
    usage, failure = Usage(), None
    prompt = [*case_file(verdict, root), f"The verdict to test: {verdict.result}. {_claim(verdict)}Call submit."]
    for _ in range(samples):
        allowance = Allowance(budget)
        task = Task("review", prompt, Assessment, redactor)
        try:
            assessments.append(await ask(agent, task, allowance))
        except SpecjudgeError as error:
            failure = error
            break
        finally:
            usage += allowance.usage
    verdict = verdict.model_copy(update={"usage": verdict.usage + usage})
    if failure:
        return unreviewed(verdict, redactor.text(str(failure)), failure.exit)
    against = sum(one.refuted for one in assessments)
    refuted = 2 * against >= samples  # a tie confirms nothing
    reasons = tuple(redactor.text(f.reason) for f in sorted(assessments, key=lambda f: f.refuted != refuted))
    if refuted:
        doubted = "" if verdict.result is Result.PASS else f" {verdict.detail}"
        detail = f"The review refuted the agent's {verdict.result}.{doubted}"
        verdict = verdict.lowered("review", Cause.HARNESS_DEFECT, detail)
    outcome = Review(
        outcome="refuted" if refuted else "confirmed", reasons=reasons, samples=samples, refuted_by=against
    )
    return verdict.model_copy(update={"review": outcome})


def _claim(verdict: Verdict) -> str:
    """The case for a pass is not shown, as it could only talk the reviewer into it."""
    return f"The defect claimed:\n{quoted('claim', verdict.summary)}\n" if verdict.result is Result.FAIL else ""


def case_file(verdict: Verdict, root: Path) -> list[Content]:
    """All that the harness has on a check, and nothing that the judge said."""
    planned = Planned(check=verdict.check, plan=verdict.plan)
    steps = [step.model_copy(update={"note": step.note.partition(": ")[0]}) for step in verdict.steps]
    log = timeline(steps, list(verdict.observations), longest=4_100)
    log += [f"failed call: {call}" for call in verdict.failed_calls if call.own]
    log += [f"console error: {' '.join(error.split())[:240]}" for error in verdict.console_errors[:10]]
    log += [f"stream message: {message[:240]}" for message in verdict.stream_messages[-5:]]
    log += [f"drifted mock: {one}" for one in verdict.drift[:10]]
    parts = [plan_text.introduction(planned), quoted("what the harness did and measured", "\n".join(log))]
    for label, formulas in (
        ("the agent's formulas", verdict.plan.learned),
        ("recorded formulas that they replace", verdict.replaced),
    ):
        parts += [quoted(label, "\n".join(map(str, formulas)))] if formulas else []
    if (snapshot := verdict.evidence_file("snapshot.yml")) and (root / snapshot).exists():
        parts.append(
            quoted(
                "the page at the end",
                paged((root / snapshot).read_text(encoding="utf-8").replace(" [cursor=pointer]", "").splitlines(), 1)[
                    :_MOST_SNAPSHOT
                ],
            )
        )
    content: list[Content] = ["\n\n".join(parts)]
    pictures = {seen.picture: f"The picture for {seen.clause}:" for seen in verdict.observations if seen.picture}
    for name, caption in [*list(pictures.items())[:_MOST_PICTURES], ("screenshot.png", "The page at the end:")]:
        if (path := verdict.evidence_file(name)) and (root / path).exists():
            content += [caption, (root / path).read_bytes()]
    return content
