"""The Claude backend: an append-only tool loop over the Messages API."""

import asyncio
import base64
import itertools
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anthropic
from anthropic.types import Message, ToolUseBlock

from specjudge.agent.budget import Allowance
from specjudge.agent.task import Content, Reply, Task
from specjudge.config import AgentConfig
from specjudge.domain.errors import BudgetError, UnusableError

MAX_OUTPUT_TOKENS = 12_000
PICTURE_TOKENS = 4_800  # the most that one picture costs
CALL_SECONDS = 300  # for one answer, unless `check_seconds` is shorter
PATIENCE_SECONDS = 75  # for a service that is busy or rate-limited
_MOST_TRIES, _MOST_CONNECTION_TRIES = 12, 4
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
            reply = await self._create(request, allowance)
            if not isinstance(reply, Message) or not reply.usage:
                raise UnusableError("The model service answered with something else than a message. Check its URL.")
            used = reply.usage
            written, read = used.cache_creation_input_tokens or 0, used.cache_read_input_tokens or 0
            allowance.charge(priced(model, used.input_tokens, written, read, used.output_tokens))
            return reply

    async def _create(self, request: dict[str, Any], allowance: Allowance) -> Any:
        """The SDK's own retries would sleep for as long as `retry-after` says, and say nothing."""
        model, seconds = request["model"], min(CALL_SECONDS, self._config.check_seconds)
        waited, stalls = 0.0, 0
        for tries in itertools.count(1):
            started, pause = time.monotonic(), None
            try:
                return await asyncio.wait_for(self._client.messages.create(**request), seconds)
            except TimeoutError:
                stalls += 1
                message, lasting = (
                    f"The model service gave no answer within {seconds:g} s, twice. Try again later.",
                    True,
                )
                pause = 0.0 if stalls == 1 else None
            except (anthropic.AnthropicError, TypeError, RuntimeError) as error:
                message, lasting = _explain(error, model)
                pause = None if lasting else _pause_after(error, tries)
            if pause is not None and waited + pause > PATIENCE_SECONDS:
                message, lasting, pause = f"{message} It would take {waited + pause:,.0f} s or more.", True, None
            if pause is None:
                if lasting:
                    self._unusable[model] = message
                raise UnusableError(message)
            await asyncio.sleep(pause)
            waited += pause
            allowance.excuse(time.monotonic() - started)


def _pause_after(error: Exception, tries: int) -> float | None:
    """Seconds before the next try, or None if there is to be none."""
    backoff = min(0.25 * 2.0**tries, 15)
    if not isinstance(error, anthropic.APIStatusError):
        return backoff if tries < _MOST_CONNECTION_TRIES else None
    headers = error.response.headers
    may_pass = error.status_code in (408, 409, 429) or error.status_code >= 500
    if not may_pass or headers.get("x-should-retry") == "false" or tries >= _MOST_TRIES:
        return None
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return max(0, float(headers[name]) * unit)
    return backoff


def _client(provider: str) -> Any:
    clients = {
        "anthropic": anthropic.AsyncAnthropic,
        "bedrock": anthropic.AsyncAnthropicBedrock,
        "vertex": anthropic.AsyncAnthropicVertex,
        "foundry": anthropic.AsyncAnthropicFoundry,
    }
    try:
        return clients[provider](max_retries=0)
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
