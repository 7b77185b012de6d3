"""Everything that a verdict is decided from."""

from dataclasses import dataclass
from typing import Literal

from specjudge.domain.plan import Planned
from specjudge.domain.verdict import Blocked, Call, Cause, Done, Observation, Result


@dataclass(frozen=True)
class Trouble:
    """Why a check could not be finished."""

    cause: Cause
    detail: str


@dataclass(frozen=True)
class Claim:
    """What the agent submitted."""

    result: Result
    cause: Cause
    summary: str = ""
    confident: bool = True
    # locator: the harness confirmed that the intent holds through `proposal`. data: the test's data isn't there.
    excuse: Literal["", "locator", "data"] = ""
    proposal: str = ""


@dataclass(frozen=True)
class Facts:
    planned: Planned
    judge: Literal["probe", "replay", "agent"] = "probe"
    claim: Claim | None = None
    observations: tuple[Observation, ...] = ()
    steps: tuple[Done, ...] = ()
    reached: int = 0  # how many of the plan's items were got past
    blocked: tuple[Blocked, ...] = ()
    calls: tuple[Call, ...] = ()
    start: Call | None = None
    trouble: Trouble | None = None
    login_page: str = ""  # the URL of one that the test did not ask for
    has_session: bool = False
    missing_setup: bool = False
    after_unsettled: str = ""  # the title of an earlier check of its serial describe that did not pass
    passed_last_time: bool = False
