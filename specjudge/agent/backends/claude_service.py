"""One request to the Messages API: the client, waiting out a busy service, and what each error means."""

import asyncio
import itertools
import os
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any, get_args

import anthropic
from anthropic.types import Message, Model

from specjudge.config import AgentConfig
from specjudge.domain.errors import AgentUnusableError, UnusableError
from specjudge.domain.text import nearest, one_line

CALL_SECONDS = 300  # for one answer, unless `check_seconds` is shorter
PATIENCE_SECONDS = 120  # for a service that is busy or rate-limited
_SMALL_CALL_SECONDS = 20
_MOST_TRIES, _MOST_CONNECTION_TRIES = 12, 4  # after an error that doesn't mean "busy"
_BUSY = (429, 503, 529)
_SPEND_LIMITS = ("enforced_spend_limit_reached", "contract_spend_limit_reached")
# Fields that some models and clouds refuse, with the words by which a refusal names them.
_OPTIONAL_FIELDS = {"output_config": ("output_config", "effort"), "cache_control": ("cache_control",)}
_CLIENTS = {
    "anthropic": anthropic.AsyncAnthropic,
    "bedrock": anthropic.AsyncAnthropicBedrock,
    "vertex": anthropic.AsyncAnthropicVertex,
    "foundry": anthropic.AsyncAnthropicFoundry,
}
_EXTRAS = {"bedrock": "boto3", "vertex": "google.auth"}
_CHECK_ID = "Check that {} is a model's id ([agent] model, review_model)."


class Service:
    def __init__(self, config: AgentConfig) -> None:
        self._config = config
        self._client = _client(config.provider)
        self._given_up: dict[str, UnusableError] = {}  # by model, which is not asked again
        self._refused_fields: set[tuple[str, str]] = set()  # with the model

    async def close(self) -> None:
        await self._client.close()

    async def check_model(self, model: str) -> None:
        try:
            if self._config.provider != "anthropic":  # the clouds have no list of models
                await self._smallest_request(model)
            elif (await self._client.models.retrieve(model, timeout=_SMALL_CALL_SECONDS)).lifecycle == "retired":
                raise AgentUnusableError(f"{model} is retired. Name another in [agent] model or review_model.")
        except AgentUnusableError:
            raise
        except Exception as error:
            raise self._explained(error, model, for_any_request=True) from None

    async def send(self, request: dict[str, Any], excuse: Callable[[float], None]) -> Message:
        """`excuse` is told of the seconds that the service lost."""
        model = request["model"]
        if earlier := self._given_up.get(model):
            raise type(earlier)(str(earlier))
        reply = await self._send_patiently(request, excuse)
        if not isinstance(reply, Message) or not reply.usage:
            raise UnusableError("The model service answered with something else than a message. Check its URL.")
        return reply

    async def _send_patiently(self, request: dict[str, Any], excuse: Callable[[float], None]) -> Any:
        """The SDK's own retries would sleep for as long as `retry-after` says, and say nothing."""
        model, seconds = request["model"], min(CALL_SECONDS, self._config.check_seconds)
        waited, stalls = 0.0, 0
        for tries in itertools.count(1):
            started, pause = time.monotonic(), 0.0
            sent = {field: value for field, value in request.items() if (model, field) not in self._refused_fields}
            try:
                return await asyncio.wait_for(self._client.messages.create(**sent), seconds)
            except TimeoutError:
                if (stalls := stalls + 1) > 1:
                    said = f"The model service gave no answer within {seconds:g} s, twice. Try again later."
                    raise self._give_up(model, UnusableError(said)) from None
            except Exception as error:  # a cloud's own library raises errors of its own, as for its credentials
                if refused := _fields_refused(error, sent):
                    self._refused_fields |= {(model, field) for field in refused}
                else:
                    pause = await self._pause_or_raise(error, model, tries, waited)
            await asyncio.sleep(pause)
            waited += pause
            excuse(time.monotonic() - started)

    async def _pause_or_raise(self, error: Exception, model: str, tries: int, waited: float) -> float:
        is_unclear = isinstance(error, anthropic.BadRequestError) or not isinstance(error, anthropic.APIError)
        problem = self._explained(error, model, for_any_request=is_unclear and await self._always_fails(model, error))
        if isinstance(problem, AgentUnusableError):
            raise self._give_up(model, problem) from None
        if (pause := _pause_after(error, tries)) is None:
            raise problem from None
        if waited + pause > PATIENCE_SECONDS:
            said = f"{problem} It would take {waited + pause:,.0f} s or more."
            raise self._give_up(model, UnusableError(said)) from None
        return pause

    def _give_up(self, model: str, problem: UnusableError) -> UnusableError:
        self._given_up[model] = problem
        return problem

    async def _always_fails(self, model: str, error: Exception) -> bool:
        """A spend limit or a cloud's unknown model is a 400 with no code, just like one conversation's bad picture."""
        try:
            await self._smallest_request(model)
        except Exception as again:
            return type(again) is type(error)
        return False

    async def _smallest_request(self, model: str) -> None:
        messages = [{"role": "user", "content": "Hi"}]
        await self._client.messages.create(model=model, max_tokens=1, messages=messages, timeout=_SMALL_CALL_SECONDS)

    def _explained(self, error: Exception, model: str, *, for_any_request: bool) -> UnusableError:
        """An AgentUnusableError if it takes a person to end it."""
        provider = self._config.provider
        if isinstance(error, anthropic.APIConnectionError):
            variable = "ANTHROPIC_BASE_URL" if provider == "anthropic" else f"ANTHROPIC_{provider.upper()}_BASE_URL"
            return UnusableError(f"The model service can't be reached. Check the network, and {variable} if it is set.")
        if not isinstance(error, anthropic.APIStatusError):
            if not for_any_request:
                return UnusableError(f"A request to the model service failed: {_sentence(str(error))}")
            fix = "Set ANTHROPIC_API_KEY" if provider == "anthropic" else f"Check the credentials for {provider}"
            return AgentUnusableError(f"Claude can't be used: {_sentence(str(error))} {fix}, or pass --agent none.")
        has_key = provider == "anthropic" and os.environ.get("ANTHROPIC_API_KEY")
        key = "ANTHROPIC_API_KEY" if has_key else "the credentials"
        fixes = {
            400: f"It refuses every request for {model}, however small." if for_any_request else "",
            401: f"The key was rejected. Check {key}.",
            402: "Check the account's billing.",
            403: f"Check that {key} may use {model}.",
            404: _CHECK_ID.format(model),
            429: "Raise the account's spend limit." if error.error_code in _SPEND_LIMITS else "",
        }
        said = f"The model service answered {error.status_code}: {_sentence(error.api_message or error.message)}"
        if fix := fixes.get(error.status_code, ""):
            return AgentUnusableError(f"{said} {fix}")
        return UnusableError(f"{said} Try again later." if _may_pass(error) else said)


def unfamiliar_models(config: AgentConfig) -> list[str]:
    """What can be said of the models' ids without the network. A cloud's ids are the user's own."""
    known = get_args(get_args(Model)[0])
    models = dict.fromkeys((config.model, config.review_model)) if config.provider == "anthropic" else ()
    return [
        f"{model} is no model that this release knows. Did you mean {nearest(model, known)}?"
        for model in models
        if model not in known
    ]


def _sentence(text: str) -> str:
    return f"{one_line(text, 300).rstrip('.')}."


def _fields_refused(error: Exception, sent: dict[str, Any]) -> list[str]:
    said = error.message if isinstance(error, anthropic.BadRequestError) else ""
    return [field for field, words in _OPTIONAL_FIELDS.items() if field in sent and any(word in said for word in words)]


def _may_pass(error: anthropic.APIStatusError) -> bool:
    return error.status_code in (408, 409, 429) or error.status_code >= 500


def _pause_after(error: Exception, tries: int) -> float | None:
    """Seconds before the next try, or None if there is to be none."""
    backoff: float = min(0.25 * 2**tries, 15)
    if not isinstance(error, anthropic.APIStatusError):
        return backoff if tries < _MOST_CONNECTION_TRIES else None
    headers, asked = error.response.headers, None
    if not _may_pass(error) or headers.get("x-should-retry") == "false":
        return None
    for name, unit in (("retry-after", 1), ("retry-after-ms", 0.001)):
        with suppress(KeyError, ValueError):
            asked = max(0, float(headers[name]) * unit)
    if error.status_code in _BUSY:  # it may ask for a second's wait, over and over, for a minute
        return max(asked or 0, backoff)
    if tries >= _MOST_TRIES:
        return None
    return backoff if asked is None else asked


def _client(provider: str) -> Any:
    # The SDK would import these only with the first request. Bedrock's own kind of key needs none.
    if provider in _EXTRAS and not (provider == "bedrock" and os.environ.get("AWS_BEARER_TOKEN_BEDROCK")):
        try:
            import_module(_EXTRAS[provider])
        except ImportError:
            fix = f'In your clone, run `pip install ".[{provider}]"`. For the GitHub Action, set `extras: {provider}`.'
            raise AgentUnusableError(f"The provider {provider} needs the {provider} extra. {fix}") from None
    try:
        return _CLIENTS[provider](max_retries=0)
    except Exception as error:
        raise AgentUnusableError(f"The {provider} client can't be set up: {error}") from None
