"""What each answer of the Messages API leads to, through the real SDK. Waits are counted, and not waited."""

import asyncio
import json
from contextlib import suppress

import pytest

from specjudge.agent.backends.claude_service import Service
from specjudge.config import AgentConfig
from specjudge.domain.errors import AgentUnusableError, UnusableError
from tests.support.home import HOME, KIT, WITH_GAP, honest
from tests.support.model import KEY, Model, error
from tests.support.project import Project, check, spec

REQUEST = {
    "model": "claude-haiku-4-5",
    "max_tokens": 100,
    "messages": [{"role": "user", "content": "Go"}],
    "output_config": {"effort": "medium"},
    "cache_control": {"type": "ephemeral"},
}
SPEND_LIMIT = error(400, "invalid_request_error", "You have reached your specified API usage limits.")


@pytest.fixture
def model(monkeypatch):
    real_sleep = asyncio.sleep

    async def sleep(seconds):
        running.waited += seconds
        await real_sleep(0)

    with Model() as running:
        running.waited = 0
        monkeypatch.setattr(asyncio, "sleep", sleep)
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running


def send(times=1):
    """Gives what the last try gave or raised."""

    async def tries():
        service = Service(AgentConfig())
        try:
            for _ in range(times - 1):
                with suppress(UnusableError):
                    await service.send(REQUEST, float)
            return await service.send(REQUEST, float)
        except UnusableError as problem:
            return problem
        finally:
            await service.close()

    return asyncio.run(tries())


@pytest.mark.parametrize("status", [429, 529])
@pytest.mark.parametrize("retry_after", [None, 0, 1, 45, 60])
def test_a_minute_of_being_busy_is_ridden_out(model, status, retry_after):
    busy = error(status, "overloaded_error", "Busy")
    busy.headers = {} if retry_after is None else {"retry-after": retry_after}
    model.before = lambda _: busy if model.waited < 60 else None
    assert (send().type, len(model.hits) < 12) == ("message", True)


def test_a_service_that_stays_busy_is_given_up_without_stopping_the_run(model):
    model.before = lambda _: error(529, "overloaded_error", "Overloaded")
    problem = send(times=2)
    assert (type(problem), "529: Overloaded" in str(problem), 100 < model.waited <= 120) == (UnusableError, True, True)


@pytest.mark.parametrize(
    ("answer", "said", "requests"),
    [
        (SPEND_LIMIT, "specified API usage limits. It refuses every request", 2),
        (error(400, "invalid_request_error", "The provided model identifier is invalid."), "identifier", 2),
        (error(429, "rate_limit_error", "Cap", "enforced_spend_limit_reached"), "spend limit", 1),
        (error(429, "rate_limit_error", "Cap", "contract_spend_limit_reached"), "spend limit", 1),
        (error(402, "billing_error", "No card"), "billing", 1),
        (error(404, "not_found_error", "model: x"), "claude-haiku-4-5 is a model's id", 1),
    ],
)
def test_an_error_that_cannot_pass_is_neither_waited_for_nor_repeated(model, answer, said, requests):
    model.before = lambda _: answer
    problem = send(times=2)
    assert (type(problem), said in str(problem)) == (AgentUnusableError, True), problem
    assert (len(model.hits), model.waited) == (requests, 0)


def test_one_conversations_bad_request_is_no_reason_to_stop(model):
    model.before = lambda request: request["max_tokens"] > 1 and error(400, "invalid_request_error", "Bad image")
    problem = send()
    assert (type(problem), str(problem)) == (UnusableError, "The model service answered 400: Bad image.")


def test_missing_credentials_cannot_pass(model, monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    problem = send()
    assert (type(problem), "Set ANTHROPIC_API_KEY" in str(problem), model.hits) == (AgentUnusableError, True, [])


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("output_config", "This model does not support the effort parameter."),
        ("output_config", "output_config: Extra inputs are not permitted"),
        ("cache_control", "cache_control: Extra inputs are not permitted"),
    ],
)
def test_a_field_that_a_model_refuses_is_left_out_from_then_on(model, field, message):
    model.before = lambda request: field in request and error(400, "invalid_request_error", message)
    assert send(times=2).type == "message"
    assert [REQUEST.keys() - json.loads(hit.body).keys() for hit in model.hits] == [set(), {field}, {field}]


def test_an_unknown_review_model_stops_the_run_before_more_is_paid_for(tmp_path, site):
    checks = [check("typed", HOME), *(check(title, WITH_GAP) for title in "abc")]
    config = 'workers = 1\n[agent]\nreview_model = "claude-opus-55"'
    project = Project(tmp_path, site.url, config, {"home": spec(*checks, head=KIT)})
    with Model({"*": [honest]}) as model:
        model.before = lambda request: request["model"].endswith("55") and error(404, "not_found_error", "No model")
        outcome = project.nightly(model=model)
    assert (outcome.code, outcome.verdict("typed"), len(model.hits), site.paths.count("/")) == (3, "pass", 3, 2)
    assert ["claude-opus-55 is a model's id" in outcome.checks[title]["detail"] for title in "abc"] == [True] * 3
    assert "The run stopped with 2 checks to go" in outcome.stderr


@pytest.mark.parametrize(
    ("provider", "flags", "status", "said"),
    [
        ("anthropic", [], "note", "Did you mean claude-sonnet-5-6?"),
        ("anthropic", ["--check-network"], "problem", "claude-sonet-5-6 is a model's id"),
        ("bedrock", ["--check-network"], "problem", "claude-sonet-5-6 is a model's id"),
    ],
)
def test_doctor_finds_an_unknown_model(tmp_path, site, provider, flags, status, said):
    site.routes["*"] = error(404, "not_found_error", "No model")
    config = f'[agent]\nprovider = "{provider}"\nmodel = "claude-sonet-5-6"'
    env = {"ANTHROPIC_API_KEY": KEY, "AWS_BEARER_TOKEN_BEDROCK": KEY, "AWS_REGION": "us-east-1"}
    env |= {"ANTHROPIC_BASE_URL": site.url, "ANTHROPIC_BEDROCK_BASE_URL": site.url}
    outcome = Project(tmp_path, site.url, config).run("doctor", "--json", *flags, env=env)
    [agent] = [one for one in outcome.json["checks"] if one["name"] == "agent"]
    assert (agent["status"], said in agent["detail"], bool(site.hits)) == (status, True, bool(flags)), agent
