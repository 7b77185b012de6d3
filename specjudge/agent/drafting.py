"""The agent's draft of a `[replace]` file. specjudge only prints it, for a person to read."""

from collections.abc import Callable, Mapping

from specjudge.agent.budget import Allowance
from specjudge.agent.task import Agent, Arguments, Task, ask, quoted
from specjudge.domain.errors import Refusal
from specjudge.domain.text import paragraphs
from specjudge.redaction import Redactor

_MOST_SOURCE = 60_000


class Draft(Arguments):
    """Give the replacement."""

    code: str
    """The whole TypeScript file. Empty if the site's API can't stand in for the original."""
    note: str
    """One sentence: what its reader must check."""


async def draft_replacement(
    agent: Agent, allowance: Allowance, redactor: Redactor, module: str, path: str, sources: Mapping[str, str],
    problem_in: Callable[[str], str],
) -> Draft:  # fmt: skip
    """`sources` are the files that use the module, by path. `problem_in` says what is wrong with a draft."""

    async def check_answer(draft: Draft) -> None:
        if draft.code.strip() and (problem := problem_in(draft.code)):
            raise Refusal(f"{problem} Submit the whole file again.")

    text = "\n\n".join(f"// {file}\n{source}" for file, source in sources.items())
    prompt = paragraphs(f"Replace: {module}\nYour file: {path}", quoted("source", text[:_MOST_SOURCE]))
    return await ask(agent, Task("draft", [prompt], Draft, redactor, check_answer=check_answer), allowance)
