"""Exit codes, and the errors that end a command with one."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    FAILED = 1
    USAGE = 2
    NOT_TESTED = 3
    AGENT_OUTPUT = 4


# Why a check was not reached. The set-up is not to blame, so another run may be all that it takes.
INTERRUPTED = "The run was interrupted first."
OUT_OF_TIME = "The run's time is used up."
OUT_OF_BUDGET = "The run's budget is used up."

_MILDEST_FIRST = (Exit.OK, Exit.FAILED, Exit.USAGE, Exit.AGENT_OUTPUT, Exit.NOT_TESTED)


def worst_exit(codes: Iterable[Exit]) -> Exit:
    return max(codes, key=_MILDEST_FIRST.index, default=Exit.OK)


class SpecjudgeError(Exception):
    """An expected failure. Its message names the cause and the next step."""

    exit = Exit.NOT_TESTED


class UsageError(SpecjudgeError):
    """Wrong flags, config or annotations."""

    exit = Exit.USAGE


class UnusableError(SpecjudgeError):
    """The site, session, browser, disk or an outside service could not be used."""


class AgentUnusableError(UnusableError):
    """No wait or retry would help, as with a spend limit or an unknown model. It stops a run."""


class BudgetError(SpecjudgeError):
    """One check used up its turns, time or money."""

    exit = Exit.OK


class RunBudgetError(BudgetError):
    exit = Exit.NOT_TESTED


class Refusal(Exception):
    """A move or a tool call that was not carried out. The message tells the agent what to do instead."""

    def __init__(self, message: str, *, counts: bool = True) -> None:
        super().__init__(message)
        self.counts = counts  # as an unusable answer, when it is `submit` that was refused


class Interrupted(Exception):
    """Ctrl-C, or SIGTERM."""


class AgentOutputError(SpecjudgeError):
    """The agent gave no usable answer, even after a correction."""

    exit = Exit.AGENT_OUTPUT
