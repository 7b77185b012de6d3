"""Checking a set-up before its first run."""

import asyncio
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from typing import Literal

from specjudge.agent.backends import chosen_backend, closing, open_agent
from specjudge.browser.accounts import read_state
from specjudge.browser.chromium import Chromium
from specjudge.config import Config
from specjudge.domain.errors import Exit, SpecjudgeError, UnusableError, UsageError
from specjudge.domain.grouping import grouped
from specjudge.domain.record import Record
from specjudge.domain.text import counted
from specjudge.notify.environment import github_target, has_github_token, slack_webhook
from specjudge.planning.blockers import summary
from specjudge.redaction import Redactor
from specjudge.runner.build_id import ask_site
from specjudge.runner.scan import is_sent_to_sign_in
from specjudge.runner.site_access import account_name, default_account, form_credentials, sign_ins
from specjudge.runner.suite import Suite, selected_suite
from specjudge.store.acks import Acks
from specjudge.store.ledger import WAY_ON
from specjudge.store.runs import Runs


class SetupCheck(Record):
    name: str
    status: Literal["ok", "note", "problem"]
    detail: str  # for a problem, with its fix
    exit: Exit = Exit.OK


class _Note(str):
    """Not set up, and not needed."""


def examine(
    load: Callable[[], Config], redactor: Redactor, network: bool, try_agent: Callable[[Config], str] | None
) -> list[SetupCheck]:
    findings: list[SetupCheck] = []
    configs: list[Config] = []
    suites: list[Suite] = []

    def look(name: str, at: Callable[[], str]) -> None:
        try:
            said = at()
            finding = SetupCheck(name=name, status="note" if isinstance(said, _Note) else "ok", detail=str(said))
        except SpecjudgeError as error:
            finding = SetupCheck(name=name, status="problem", detail=str(error), exit=error.exit)
        findings.append(finding.model_copy(update={"detail": redactor.text(finding.detail)}))

    def config() -> str:
        configs.append(loaded := load())
        loaded.require_credentials()
        return f"{loaded.file or 'no file'}, for {loaded.base_url_of(next(iter(loaded.pages), ''))}"

    def specs() -> str:
        suites.append(suite := selected_suite(configs[0], redactor, lambda _: None))
        if suite.problems:
            raise UsageError("\n".join(problem.message for problem in suite.problems))
        if not (judged := [one for one in suite.planned if one.check.is_judged]):
            raise UsageError("Every check is skipped. Give one a policy such as readonly.")
        said = f"{counted(len(suite.planned), 'check')}, {len(judged)} to judge"
        if suite.unannotated:
            said += f"; not read, for want of a @qa-scenario: {counted(len(suite.unannotated), 'file')}"
        return said

    look("config", config)
    if configs:
        look("specs", specs)
    if suites:
        fixtures = {path for one in suites[0].planned for path in one.check.fixtures.values()}
        look("checks", lambda: "\n".join(summary([one for one in suites[0].planned if one.check.is_judged])))
        look("fixtures", lambda: f"{len(fixtures)} declared; a missing one is an error of the specs")
    look("browser", lambda: asyncio.run(_browser(redactor)))
    if suites:
        look("session", lambda: _sessions(suites[0], network))
    if configs:
        look("site", lambda: _site(configs[0]) if network else _Note("not contacted; --check-network does"))
        look("agent", lambda: _agent(configs[0], suites[0] if suites else None, network))
        look("secrets", lambda: _env_files(configs[0]))
    look("slack", _slack)
    look("github", lambda: _github(network))
    if configs:
        look("data", lambda: _data(configs[0]))
    if configs and try_agent:
        look("agent-test", lambda: try_agent(configs[0]))
    return findings


async def _browser(redactor: Redactor) -> str:
    async with Chromium(redactor) as chromium:
        return f"Chromium {await chromium.version()} starts, with the guard on"


def _sessions(suite: Suite, network: bool) -> str:
    default = default_account(suite, signs_in=bool(form_credentials()))
    judged = (one for one in suite.planned if one.check.is_judged)
    users = grouped(judged, lambda one: account_name(one.check, suite.config, default))
    names = users.keys() - {""}
    said = []
    for name, credentials in sign_ins(suite).items():
        credentials.require_valid()
        names.discard(name)
        said.append(f"signs in with {credentials.variables}")
    for name in sorted(names):
        state = read_state(suite.config.root / name)
        lasting = [cookie for cookie in state["cookies"] if not 0 < cookie["expires"] < time.time()]
        if state["cookies"] and not lasting and not state["origins"]:
            raise UnusableError(f"Every cookie in {name} has expired. Run `specjudge login`.")
        if network and is_sent_to_sign_in(suite, users[name]):
            raise UnusableError(f"With {name}, the site shows a login page. Run `specjudge login`.")
        said.append(name if network else f"{name} (not tried; --check-network does)")
    return ", ".join(said) or _Note("none, so checks run signed out. If the site needs one, run `specjudge login`.")


def _site(config: Config) -> str:
    ask_site(config, url := config.base_url_of(""))
    return f"{url} answers"


def _agent(config: Config, suite: Suite | None, network: bool) -> str:
    if chosen_backend(config.agent) == "none":
        waiting = sum(one.check.is_judged and one.plan.needs_agent for one in suite.planned) if suite else 0
        if waiting and config.agent.backend == "auto":
            fix = 'Set ANTHROPIC_API_KEY, or [agent] backend = "none" to do without.'
            raise UnusableError(f"needed for {counted(waiting, 'check')}. {fix}")
        return _Note("none. Set ANTHROPIC_API_KEY to judge checks that have gaps or mocks.")
    return asyncio.run(_reach_agent(config, network))


async def _reach_agent(config: Config, network: bool) -> str:
    agent = open_agent(config.agent)
    assert agent
    async with closing(agent):
        if network or config.agent.backend == "command":
            await agent.check_access()
            return agent.name
    from specjudge.agent.backends.claude_service import unfamiliar_models

    if doubts := unfamiliar_models(config.agent):
        return _Note(" ".join([*doubts, "--check-network asks the service."]))
    return f"{agent.name}, not contacted; --check-network does, and --agent-test tries it"


def _env_files(config: Config) -> str:
    """`.env` is often committed on purpose, with no secret in it."""
    if not (config.root / ".env.local").exists() or not shutil.which("git"):
        return _Note("no .env.local")
    ignored = subprocess.run(["git", "check-ignore", "--quiet", ".env.local"], cwd=config.root, capture_output=True)
    if ignored.returncode == 1:
        raise UsageError("git would commit .env.local. Add it to .gitignore.")
    return ".env.local stays out of git"


def _slack() -> str:
    if not os.environ.get("SLACK_WEBHOOK_URL"):
        return _Note("off. Set SLACK_WEBHOOK_URL for --with-slack.")
    slack_webhook()
    return "SLACK_WEBHOOK_URL is set; only a message could test it"


def _github(network: bool) -> str:
    if not has_github_token():
        return _Note("off. Set GITHUB_TOKEN and GITHUB_REPOSITORY for --with-issues.")
    if not network:
        return github_target().repository
    from specjudge.notify.github import check_access

    return check_access()


def _data(config: Config) -> str:
    Acks(config.root)
    runs = Runs(config.root)
    if problems := runs.verify():
        raise UnusableError(f"{problems[0]}. {WAY_ON}")
    return f"{counted(len(runs.entries()), 'stored run')}, all intact"
