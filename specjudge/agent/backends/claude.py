"""The Claude backend: an append-only tool loop over the Messages API."""

import base64
import json
from collections.abc import Sequence
from typing import Any

from anthropic.types import Message, ToolUseBlock

from specjudge.agent.backends.claude_service import Service
from specjudge.agent.budget import Allowance, Call
from specjudge.agent.task import Content, Reply, Task
from specjudge.config import AgentConfig
from specjudge.domain.errors import AgentOutputError, BudgetError
from specjudge.domain.text import one_line

MAX_OUTPUT_TOKENS = 12_000
PICTURE_TOKENS = 4_800  # the most that one picture costs
_CACHED = {"type": "ephemeral"}
_NOT_RUN = Reply(["Not run, because of the result before it. Read that result first."], is_error=True)
_CUT_SHORT = "Your reply was cut short. Be brief, and go on with a tool call."
_PROSE = "Your reply called no tool, and prose is not read. Go on with a tool call; give your answer with submit."


class ClaudeAgent:
    def __init__(self, config: AgentConfig) -> None:
        self._config = config
        self._service = Service(config)

    @property
    def name(self) -> str:
        return self._config.model

    async def check_access(self) -> None:
        for model in dict.fromkeys((self._config.model, self._config.review_model)):
            await self._service.check_model(model)

    async def close(self) -> None:
        await self._service.close()

    async def run(self, task: Task[Any], allowance: Allowance) -> None:
        reviewing = task.name == "review"
        # Thinking blocks are signed over all that precedes them, so nothing here is ever changed or trimmed.
        messages: list[Any] = [{"role": "user", "content": _blocks(task.prompt)}]
        request: dict[str, Any] = {
            "model": self._config.review_model if reviewing else self._config.model,
            "max_tokens": MAX_OUTPUT_TOKENS,
            "output_config": {"effort": "high" if reviewing else "medium"},
            "system": [{"type": "text", "text": task.instructions, "cache_control": _CACHED}],
            "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in task.tools],
            "messages": messages,
        }
        if len(task.tools) > 1:  # a task with only `submit` has no later turn that would read the cache
            request["cache_control"] = _CACHED
        tokens = _tokens([task.instructions, json.dumps(request["tools"]), *task.prompt])
        while task.answer is None:
            reply = await self._send(task, request, tokens, allowance)
            if reply.stop_reason == "refusal":  # the same model would refuse again, whatever it was told
                raise AgentOutputError(_refusal(reply, request["model"], "review_model" if reviewing else "model"))
            if reply.stop_reason == "model_context_window_exceeded":
                raise BudgetError("The conversation outgrew the model's context window.")
            calls = [block for block in reply.content if block.type == "tool_use"]
            if reply.stop_reason == "tool_use" and calls:
                messages.append(reply.to_param())
                results = await _run_calls(task, calls)
                content = [_result(call, result) for call, result in zip(calls, results, strict=True)]
                said = [part for result in results for part in result.content]
            else:
                # The unusable turn is left out: it may be empty, or hold half a call.
                said = [task.correct(_CUT_SHORT if reply.stop_reason == "max_tokens" else _PROSE)]
                content = _blocks(said)
            messages.append({"role": "user", "content": content})
            tokens += reply.usage.output_tokens + _tokens(said)

    async def _send(self, task: Task[Any], request: dict[str, Any], tokens: int, allowance: Allowance) -> Message:
        model, priced = request["model"], allowance.budget.priced
        async with allowance.turn(at_most=priced(model, 0, tokens, 0, MAX_OUTPUT_TOKENS)):
            reply = await self._service.send(request, allowance.excuse)
            used = reply.usage
            written, read = used.cache_creation_input_tokens or 0, used.cache_read_input_tokens or 0
            tools = tuple(block.name for block in reply.content if block.type == "tool_use")
            usage = priced(model, used.input_tokens, written, read, used.output_tokens)
            allowance.charge(Call(task.name, model, tools, usage))
            return reply


def _refusal(reply: Message, model: str, key: str) -> str:
    details = reply.stop_details
    category = f" ({details.category})" if details and details.category else ""
    why = f": “{one_line(details.explanation, 300)}”" if details and details.explanation else "."
    return f"{model} refused the task{category}{why} Another model may take it: see [agent] {key}."


async def _run_calls(task: Task[Any], calls: list[ToolUseBlock]) -> list[Reply]:
    replies: list[Reply] = []
    for call in calls:
        stopped = any(reply.surprising for reply in replies)
        replies.append(_NOT_RUN if stopped else await task.call(call.name, call.input))
    return replies


def _result(call: ToolUseBlock, reply: Reply) -> dict[str, Any]:
    content = _blocks(reply.content)
    return {"type": "tool_result", "tool_use_id": call.id, "content": content, "is_error": reply.is_error}


def _blocks(content: Sequence[Content]) -> list[dict[str, Any]]:
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": _base64(part)}}
        for part in content
        if part.strip()
    ]


def _base64(picture: bytes) -> str:
    return base64.b64encode(picture).decode()


def _tokens(content: Sequence[Content]) -> int:
    """A high guess, for the spending cap."""
    return sum(len(part.encode()) // 2 if isinstance(part, str) else PICTURE_TOKENS for part in content)
