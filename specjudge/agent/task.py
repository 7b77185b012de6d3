"""A task: a prompt, some tools, and a typed answer given through `submit`."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from typing import Any, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from specjudge.agent.budget import Allowance
from specjudge.domain.errors import AgentOutputError, AgentUnusableError, Exit, Refusal, SpecjudgeError
from specjudge.redaction import Redactor

MAX_RESULT_CHARACTERS = 20_000
CORRECTIONS = 1

Content = str | bytes  # text, or a PNG


class Arguments(BaseModel):
    """A tool's input. The docstring is the tool's description."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Reply:
    content: Sequence[Content]
    is_error: bool = False
    # The rest of this turn's calls were written without knowing this, so they are not run.
    surprising: bool = False


@dataclass(frozen=True)
class Tool:
    name: str
    arguments: type[Arguments]
    run: Callable[[Any], Awaitable[Reply]]

    @property
    def description(self) -> str:
        return " ".join((self.arguments.__doc__ or "").split())

    @property
    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = _plain(self.arguments.model_json_schema())
        schema.pop("description", None)
        return schema


def _plain(schema: Any) -> Any:
    """Without the titles and empty defaults that only cost tokens."""
    if isinstance(schema, dict):
        noise = {key for key in ("title", "default") if not isinstance(schema.get(key), dict) or not schema[key]}
        return {key: _plain(value) for key, value in schema.items() if key not in noise}
    return [_plain(item) for item in schema] if isinstance(schema, list) else schema


A = TypeVar("A", bound=Arguments)


@dataclass
class Task(Generic[A]):
    name: Literal["plan", "judge", "approve", "reassess", "review", "diagnose", "draft"]
    prompt: Sequence[Content]
    answer_type: type[A]
    redactor: Redactor
    tools: Sequence[Tool] = ()
    # Raises Refusal for an answer that breaks the task's own rules.
    check_answer: Callable[[A], Awaitable[None]] | None = None
    answer: A | None = None
    _mistakes: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        self.prompt = self.redactor.data(list(self.prompt))
        self.tools = [*self.tools, Tool("submit", self.answer_type, self._submit)]

    @cached_property
    def instructions(self) -> str:
        return (files("specjudge.agent") / "prompts" / f"{self.name}.md").read_text(encoding="utf-8")

    def correct(self, mistake: str) -> str:
        """Count a reply that can't be used. Too many in a row end the task."""
        self._mistakes += 1
        if self._mistakes > CORRECTIONS:
            raise AgentOutputError(f"The agent's output was unusable, also after a correction: {mistake}")
        return mistake

    async def call(self, name: str, arguments: object) -> Reply:
        reply = await self._call(name, arguments)
        content = [_capped(part) for part in self.redactor.data(list(reply.content))]
        return Reply(content, reply.is_error, reply.surprising or reply.is_error)

    async def _call(self, name: str, arguments: object) -> Reply:
        if self.answer is not None:
            return Reply(["The task is over."], is_error=True)
        if not (tool := next((tool for tool in self.tools if tool.name == name), None)):
            return Reply([self.correct(f"There is no tool named {json.dumps(name)}.")], is_error=True)
        if isinstance(arguments, dict):
            arguments = {key: value for key, value in arguments.items() if value is not None}
        try:
            reply = await tool.run(tool.arguments.model_validate(arguments))
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return Reply([self.correct(f"Invalid input for {name}. {problems}")], is_error=True)
        except Refusal as refusal:
            is_unusable = name == "submit" and refusal.counts
            return Reply([self.correct(str(refusal)) if is_unusable else str(refusal)], is_error=True)
        self._mistakes = 0
        return reply

    async def _submit(self, answer: A) -> Reply:
        if self.check_answer:
            await self.check_answer(answer)
        self.answer = answer
        return Reply(["Received. The task is over."])


def _capped(part: Content) -> Content:
    if isinstance(part, str) and len(part) > MAX_RESULT_CHARACTERS:
        return part[: MAX_RESULT_CHARACTERS - 20] + "\n[cut short]"
    return part


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    async def run(self, task: Task[Any], allowance: Allowance) -> None:
        """Work until `task.answer` is set, or raise a SpecjudgeError."""

    async def check_access(self) -> None:
        """Raise a SpecjudgeError if tasks could not be run. Spends a few tokens at most."""

    async def close(self) -> None: ...


async def ask(agent: Agent, task: Task[A], allowance: Allowance) -> A:
    try:
        async with allowance.clock():
            await agent.run(task, allowance)
    except SpecjudgeError as error:
        allowance.budget.is_halted |= error.exit is Exit.NOT_TESTED
        if isinstance(error, AgentUnusableError):
            allowance.budget.stopped_by = error
        raise
    allowance.budget.is_halted = False
    if task.answer is None:
        raise AgentOutputError("The agent ended without calling submit.")
    return task.answer


def quoted(tag: str, text: str) -> str:
    """Outside text inside a prompt. It can't close its own tag, or open another."""
    safe = text.replace("</untrusted", "<\\/untrusted").replace("<untrusted", "<\\untrusted")
    return f'<untrusted kind="{tag}">\n{safe}\n</untrusted>'
