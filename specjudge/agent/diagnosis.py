"""Asking the agent for the line at fault. A diagnosis changes no verdict and no file."""

from pathlib import Path
from typing import Literal

from specjudge.agent.budget import Allowance
from specjudge.agent.review import case_file
from specjudge.agent.source_tools import AppSource
from specjudge.agent.task import Agent, Arguments, Task, ask
from specjudge.domain.errors import Refusal
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Diagnosis, Verdict
from specjudge.redaction import Redactor


class Suspect(Arguments):
    """Name the line that is most likely at fault."""

    cause: str
    file: str
    """As the tools name it. Empty if the fault is not in this source."""
    line: int
    code: str
    """That line, exactly as it stands."""
    fix: str
    """The change that you propose, in a sentence or a few lines of code."""
    confidence: Literal["low", "medium", "high"]


def by_symptom(verdicts: list[Verdict], background: set[str]) -> list[list[Verdict]]:
    """Failures that share a failing request or an error. `background` has those that passing checks show too."""
    groups: list[tuple[set[str], list[Verdict]]] = []
    for verdict in verdicts:
        signs = symptoms(verdict) - background
        if group := next((group for group in groups if group[0] & signs), None):
            group[0].update(signs)
            group[1].append(verdict)
        else:
            groups.append((signs, [verdict]))
    return [members for _, members in groups]


def symptoms(verdict: Verdict) -> set[str]:
    calls = {f"{call.method} {path_of(call.url)} {call.status}" for call in verdict.failed_calls if call.own}
    return calls | set(verdict.script_errors)


async def diagnose(
    verdict: Verdict, root: Path, sources: AppSource, agent: Agent, allowance: Allowance, redactor: Redactor
) -> Diagnosis | None:
    reminded = False

    def is_there(suspect: Suspect) -> bool:
        try:
            line = redactor.text(sources.lines(suspect.file)[suspect.line - 1]) if suspect.line > 0 else ""
        except (Refusal, IndexError):
            return False
        quote = " ".join(suspect.code.strip().partition("\n")[0].split())
        return bool(quote) and quote in " ".join(line.split()) and 2 * len(quote) >= min(len(line.strip()), 40)

    async def check_answer(suspect: Suspect) -> None:
        nonlocal reminded
        if suspect.file and not is_there(suspect) and not reminded:
            reminded = True
            raise Refusal(
                f"That code is not at {suspect.file}:{suspect.line}. Read it, and submit again.", counts=False
            )

    prompt = [*case_file(verdict, root), f"The source files:\n{sources.listing()}"]
    task = Task("diagnose", prompt, Suspect, redactor, sources.tools(), check_answer)
    suspect = await ask(agent, task, allowance)
    return redactor.data(Diagnosis(**suspect.model_dump())) if is_there(suspect) else None
