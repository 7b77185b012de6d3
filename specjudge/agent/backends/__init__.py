"""Choosing the backend."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Literal

from specjudge.agent.task import Agent
from specjudge.config import AgentConfig

NO_AGENT_HINT = "Set ANTHROPIC_API_KEY, or pass --agent none to accept this."


def chosen_backend(config: AgentConfig) -> Literal["claude", "command", "none"]:
    if config.backend != "auto":
        return config.backend
    has_key = os.environ.get("ANTHROPIC_API_KEY") or os.environ.get("ANTHROPIC_AUTH_TOKEN")
    return "claude" if has_key or config.provider != "anthropic" else "none"


def open_agent(config: AgentConfig) -> Agent | None:
    # Imported here: the SDKs take most of a second to load.
    match chosen_backend(config):
        case "claude":
            from specjudge.agent.backends.claude import ClaudeAgent

            return ClaudeAgent(config)
        case "command":
            from specjudge.agent.backends.command import CommandAgent

            return CommandAgent(config)
    return None


@asynccontextmanager
async def closing(agent: Agent | None) -> AsyncIterator[None]:
    try:
        yield
    finally:
        if agent:
            await agent.close()
