"""What happened in one check, as a list of events that only grows. With the plan, it is all that a verdict needs."""

from dataclasses import dataclass
from typing import Literal, TypeVar

from specjudge.domain.errors import Exit
from specjudge.domain.mocks import Drift
from specjudge.domain.recording import AgreedWrite, Move
from specjudge.domain.verdict import Blocked, Cause, NetworkCall, Observation, Obstacle, Result, StepTaken
from specjudge.domain.vocabulary import Locator

E = TypeVar("E")


@dataclass(frozen=True)
class Started:
    base_url: str = ""
    has_session: bool = False
    passed_last_time: bool = False
    failed_predecessor: str = ""  # the title of an earlier check of its serial describe that did not pass


@dataclass(frozen=True)
class JudgeChanged:
    judge: Literal["probe", "replay", "agent"]


@dataclass(frozen=True)
class Reached:
    count: int  # how many of the plan's items are finished


@dataclass(frozen=True)
class BranchNotTaken:
    """The harness worked out that the test does not come to this item."""

    item: str


@dataclass(frozen=True)
class Skipped:
    """The test skipped itself."""

    reason: str


@dataclass(frozen=True)
class Revised:
    """An observation that no longer stands as it was made. Without `new`, it was a step's, which is tried again."""

    old: Observation
    new: Observation | None


@dataclass(frozen=True)
class StartPageAnswered:
    call: NetworkCall


@dataclass(frozen=True)
class StartErrorExpected:
    """The start page has an error status, and is the page that the test expects."""


@dataclass(frozen=True)
class LoginPageUsed:
    """The test is about the login page, or signs in on it."""


@dataclass(frozen=True)
class TurnedAway:
    """The site showed a login page that the test does not expect."""

    url: str


@dataclass(frozen=True)
class WritesWithheld:
    why: Obstacle


@dataclass(frozen=True)
class WriteRefused:
    """A write followed from the agent's choice, and was not agreed to."""

    why: str


@dataclass(frozen=True)
class NetworkSeen:
    """All of the check's traffic up to now."""

    calls: tuple[NetworkCall, ...] = ()
    blocked: tuple[Blocked, ...] = ()
    console_errors: tuple[str, ...] = ()


@dataclass(frozen=True)
class ExampleDiffered:
    """With what the mocks behind it have that the site lacks: fields, and states such as an error."""

    item: str
    drift: tuple[Drift, ...]
    states: tuple[str, ...]


@dataclass(frozen=True)
class MocksCompared:
    drift: tuple[Drift, ...]
    errors_not_met: tuple[str, ...] = ()  # the test is about these, and the site answered well


@dataclass(frozen=True)
class StateAbsent:
    """The agent found that the site is not in the state that the mocks make. That stays so while `digest` does."""

    digest: str


@dataclass(frozen=True)
class TimeoutExceeded:
    """The test's own steps and clauses took longer than the suite allows for the whole test."""

    seconds: float
    limit: float


@dataclass(frozen=True)
class GaveUp:
    why: Obstacle
    exit: Exit = Exit.OK
    crashed: bool = False


@dataclass(frozen=True)
class AgentNeeded:
    """An agent could have taken the check further, and there is none."""


@dataclass(frozen=True)
class AgentAnswered:
    result: Result
    cause: Cause
    summary: str = ""
    confident: bool = True
    # locator: the harness confirmed that the intent holds through `proposal`. data: the test's data isn't there.
    excuse: Literal["", "locator", "data"] = ""
    proposal: Locator | None = None


Event = (
    Started | JudgeChanged | Reached | StepTaken | Observation | Revised | Move | AgreedWrite | StartPageAnswered
    | StartErrorExpected | LoginPageUsed | TurnedAway | WritesWithheld | WriteRefused | NetworkSeen | GaveUp
    | AgentNeeded | AgentAnswered | BranchNotTaken | Skipped | TimeoutExceeded | ExampleDiffered | MocksCompared
    | StateAbsent
)  # fmt: skip


@dataclass(frozen=True)
class Log:
    """The events up to one moment, and what they add up to."""

    events: tuple[Event, ...] = ()

    def all(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    def last(self, kind: type[E]) -> E | None:
        return next((event for event in reversed(self.events) if isinstance(event, kind)), None)

    def has(self, kind: type[Event]) -> bool:
        return any(isinstance(event, kind) for event in self.events)

    @property
    def started(self) -> Started:
        return self.last(Started) or Started()

    @property
    def judge(self) -> Literal["probe", "replay", "agent"]:
        return (self.last(JudgeChanged) or JudgeChanged("probe")).judge

    @property
    def reached(self) -> int:
        return (self.last(Reached) or Reached(0)).count

    @property
    def steps(self) -> list[StepTaken]:
        return self.all(StepTaken)

    @property
    def observations(self) -> list[Observation]:
        standing: list[Observation] = []
        for event in self.events:
            if isinstance(event, Observation):
                standing.append(event)
            elif isinstance(event, Revised):
                revised = (event.new if seen is event.old else seen for seen in standing)
                standing = [seen for seen in revised if seen]
        return standing

    @property
    def left_open(self) -> list[Observation]:
        """The last observation of each item that only an agent could still settle."""
        return [seen for seen in {seen.clause: seen for seen in self.observations}.values() if seen.is_open]

    @property
    def network(self) -> NetworkSeen:
        return self.last(NetworkSeen) or NetworkSeen()

    @property
    def start(self) -> NetworkCall | None:
        return answered.call if (answered := self.last(StartPageAnswered)) else None

    @property
    def obstacle(self) -> Obstacle | None:
        return gave_up.why if (gave_up := self.last(GaveUp)) else None

    @property
    def answer(self) -> AgentAnswered | None:
        """The agent's, unless the check was given up after it."""
        last = next((event for event in reversed(self.events) if isinstance(event, AgentAnswered | GaveUp)), None)
        return last if isinstance(last, AgentAnswered) else None
