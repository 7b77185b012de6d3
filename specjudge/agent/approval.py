"""The second model call that must agree to a write which the agent's own choice set off. It sees no page text."""

from collections.abc import Sequence

from specjudge.agent.budget import Allowance
from specjudge.agent.task import Agent, Arguments, Task, ask, quoted
from specjudge.domain.check import Check
from specjudge.domain.plan import PlanItem
from specjudge.domain.text import one_line, paragraphs
from specjudge.redaction import Redactor


class Approval(Arguments):
    """Say whether the step means this request."""

    reason: str
    """One sentence."""
    agrees: bool


async def approve(
    agent: Agent, allowance: Allowance, redactor: Redactor, check: Check, steps: Sequence[PlanItem], request: str
) -> tuple[bool, str]:
    source = "\n".join(step.source for step in steps)
    prompt = paragraphs(
        f"Check: {check.full_title} ({check.where})",
        quoted("the step's source", source),
        quoted("the request", one_line(redactor.text(request), 200)),
    )
    # An allowance of its own, so that a check whose judge has used up its turns can still clean up.
    own = Allowance(allowance.budget)
    try:
        answer = await ask(agent, Task("approve", [prompt], Approval, redactor), own)
    finally:
        allowance.usage += own.usage
    return answer.agrees, one_line(answer.reason, 300)
