"""The Claude backend: an append-only tool loop over the Messages API."""

import base64
import json
import os
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message, ToolUseBlock

from specjudge.agents.budget import Allowance
from specjudge.agents.task import Content, Reply, Task
from specjudge.config import AgentConfig
from specjudge.domain.errors import BudgetError, UnusableError

MAX_OUTPUT_TOKENS = 12_000
PICTURE_TOKENS = 4_800  # the most that one picture costs
_CACHED = {"type": "ephemeral"}
_NOT_RUN = Reply(["Not run, because of the result before it. Read that result first."], is_error=True)
_UNUSABLE_STOPS = {
    "max_tokens": "Your reply was cut short. Be brief, and go on with a tool call.",
    "refusal": "Your reply was a refusal. This is quality assurance that the site's owner runs on their own site. "
    "Go on with a tool call, or call submit and say what you can't do.",
}
_PROSE = "Your reply called no tool, and prose is not read. Go on with a tool call; give your answer with submit."


class ClaudeAgent:
    def __init__(self, config: AgentConfig) -> None:
        self._config = config
        self._client = _client(config.provider)
        # After an error that no retry cures, such as a rejected key, a model is not asked again.
        self._unusable: dict[str, str] = {}

    @property
    def name(self) -> str:
        return self._config.model

    async def check_access(self) -> None:
        models = (self._config.model, self._config.review_model)
        for model in models if self._config.provider == "anthropic" else ():  # the clouds have no such call
            try:
                await self._client.models.retrieve(model, timeout=20)
            except (anthropic.AnthropicError, TypeError) as error:
                raise UnusableError(_explain(error, model)[0]) from None

    async def close(self) -> None:
        await self._client.close()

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
            reply = await self._send(request, tokens, allowance)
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
                said = [task.correct(_UNUSABLE_STOPS.get(reply.stop_reason or "", _PROSE))]
                content = _blocks(said)
            messages.append({"role": "user", "content": content})
            tokens += reply.usage.output_tokens + _tokens(said)

    async def _send(self, request: dict[str, Any], tokens: int, allowance: Allowance) -> Message:
        model, priced = request["model"], allowance.budget.priced
        if model in self._unusable:
            raise UnusableError(self._unusable[model])
        async with allowance.turn(at_most=priced(model, 0, tokens, 0, MAX_OUTPUT_TOKENS)):
            try:
                reply = await self._client.messages.create(**request)
            except (anthropic.AnthropicError, TypeError, RuntimeError) as error:
                message, lasting = _explain(error, model)
                if lasting:
                    self._unusable[model] = message
                raise UnusableError(message) from None
            if not isinstance(reply, Message) or not reply.usage:
                raise UnusableError("The model service answered with something else than a message. Check its URL.")
            used = reply.usage
            written, read = used.cache_creation_input_tokens or 0, used.cache_read_input_tokens or 0
            allowance.charge(priced(model, used.input_tokens, written, read, used.output_tokens))
            return reply


def _client(provider: str) -> Any:
    clients = {
        "anthropic": anthropic.AsyncAnthropic,
        "bedrock": anthropic.AsyncAnthropicBedrock,
        "vertex": anthropic.AsyncAnthropicVertex,
        "foundry": anthropic.AsyncAnthropicFoundry,
    }
    try:
        return clients[provider](max_retries=3)
    except (anthropic.AnthropicError, ValueError) as error:
        raise UnusableError(f"The {provider} client can't be set up: {error}") from None


def _explain(error: Exception, model: str) -> tuple[str, bool]:
    """What to tell the user, and whether later calls would fail alike."""
    if isinstance(error, anthropic.APIStatusError):
        key = "ANTHROPIC_API_KEY" if os.environ.get("ANTHROPIC_API_KEY") else "the credentials"
        advice = {
            401: f"The key was rejected. Check {key}.",
            402: "Check the account's billing.",
            403: f"Check that {key} may use {model}.",
            404: f"Check that {model} is a model's id ([agent] model, review_model).",
        }.get(error.status_code)
        said = f"The model service answered {error.status_code}: {(error.api_message or error.message)[:300]}"
        return f"{said.rstrip('.')}. {advice or 'Try again later.'}", advice is not None
    if isinstance(error, anthropic.APIConnectionError):
        return "The model service can't be reached. Check the network, and ANTHROPIC_BASE_URL if it is set.", False
    # The SDK raises TypeError or RuntimeError when it finds no credentials.
    return f"Claude can't be used: {error} Set ANTHROPIC_API_KEY, or pass --agent none.", True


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
