"""The state of a `CheckRun`, and what its callers may read of it."""

import asyncio
from collections.abc import Collection, Mapping

from specjudge.browser.session import Session
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, PlanItem, Planned
from specjudge.domain.recording import Move, Recording
from specjudge.domain.verdict import Observation
from specjudge.domain.vocabulary import Action, Locator
from specjudge.execution.approvals import Approvals, AskModel
from specjudge.execution.blocks import Blocks
from specjudge.execution.driver import By, Driver
from specjudge.execution.examples import Examples
from specjudge.execution.loops import Rounds
from specjudge.execution.mocks import Mocks, ReadMocks
from specjudge.execution.opinions import OpinionEvidence
from specjudge.execution.page_checks import PageChecks
from specjudge.execution.variables import Variables
from specjudge.verdicts.log import (
    Event,
    JudgeChanged,
    Log,
    NetworkSeen,
    Started,
    WritesWithheld,
)


class RunState:
    def __init__(
        self, session: Session, planned: Planned, started: Started, *, login_path: str | None = None,
        shared_values: dict[str, str] | None = None, recording: Recording | None = None, ask: AskModel | None = None,
        secrets: Mapping[str, str] | None = None, waits_at_examples: bool = False,
        read_mocks: ReadMocks | None = None, acked_drift: Collection[str] = (),
    ) -> None:  # fmt: skip
        """`ask` is how writes are approved. Without it and without a recording, nobody can get past a gap."""
        self.session, self.planned, self.plan = session, planned, planned.plan
        self.variables = Variables(self.plan, shared_values, secrets or {})
        self.evidence = OpinionEvidence(session, self.variables)
        self._events: list[Event] = [started, JudgeChanged("replay" if recording else "probe")]
        self._page = PageChecks(session, planned, self.variables, login_path, self._events.append)
        self._approvals = Approvals(
            self.plan, self.variables, recording.writes if recording else (), ask, self._events.append
        )
        self._driver = Driver(session, planned, self.variables, self._page, self._approvals, self._events.append)
        self._driver.watched = [locator for move in recording.moves for locator in move.sighted] if recording else []
        self._blocks = Blocks(self.plan, self.variables, session, self._events.__len__)
        self.mocks = Mocks(session, self.plan, read_mocks, acked_drift)
        self._examples = Examples(
            session, self.plan, self.variables, self._driver, self._page, self.mocks, self._events.append
        )
        for move in recording.moves[:1] if recording else ():  # so that no page is first opened with an example's URL
            self._examples.define((one for one in move.formulas if one.example), "replay")
        self.recording, self._has_agent = recording, bool(ask)
        self._has_helper, self._waits_at_examples = bool(recording or ask), waits_at_examples
        self._position = 0
        self._ended = False
        self._has_missed = False  # a mocked test goes on to its next step, as its clauses rest on other data each
        self._rounds: Rounds | None = None
        self._round_began = 0  # the length of the log then
        self._beside: dict[str, asyncio.Task[Observation]] = {}  # clauses being measured while later steps run
        self._focus: Locator | None = None  # the element last measured or missed
        # Of the current item:
        self._stuck = ""  # why it was tried, and needs the agent
        self._done: list[Action] = []
        self._api_writes = 0  # how many had been made before it
        self._covered: set[str] = set()  # a clause's literals that have been measured
        if why := session.request_policy.permissions.why_no_writes:
            self._events.append(WritesWithheld(why))

    @property
    def log(self) -> Log:
        traffic, blocked = self.session.traffic, self.session.request_policy.blocked
        return Log((*self._events, NetworkSeen(tuple(traffic.calls), tuple(blocked), tuple(traffic.console_errors))))

    @property
    def _is_over(self) -> bool:
        return self._ended or self.session.request_policy.step_blocked.is_set()

    @property
    def is_at_loop_end(self) -> bool:
        return bool(self._rounds and self._rounds.is_over) and not self._is_over

    @property
    def current(self) -> PlanItem | None:
        is_none_due = self._is_over or self.is_at_loop_end or self._position >= len(self.plan.items)
        return None if is_none_due else self.plan.items[self._position]

    @property
    def is_waiting(self) -> bool:
        return self.current is not None or self.is_at_loop_end

    @property
    def is_at_stop(self) -> bool:
        return self._position < len(self.plan.items) and self.plan.items[self._position].id == self.plan.stop

    @property
    def stuck(self) -> str:
        return self._stuck

    @property
    def page_changes(self) -> int:
        return self._driver.page_changes

    @property
    def has_acted_here(self) -> bool:
        return bool(self._done)

    @property
    def supplied_here(self) -> list[str]:
        return self.variables.supplied_at(self._position)

    @property
    def has_seen_login(self) -> bool:
        return self._page.has_seen_login

    @property
    def has_asked_approval(self) -> bool:
        return self._approvals.asked > 0

    @property
    def needs_loop_elements(self) -> bool:
        """Whether the agent must say, when it leaves the loop, what that goes over."""
        loop = self._rounds and self._rounds.loop
        return bool(loop and loop.is_countable and not loop.over)

    @property
    def answers(self) -> list[str]:
        """The names under which the agent's own API calls keep their answers."""
        return [move.action.name for move in self.log.all(Move) if move.action and move.action.kind == "request"]

    def due(self, clause_id: str = "") -> PlanItem:
        if self.is_at_loop_end:
            raise Refusal("The plan waits at the end of a loop. Call repeat for another round, or next to go on.")
        if not (item := self.current):
            raise Refusal("The plan is over, and nothing more can be done or measured. Call submit.")
        if clause_id and (item.id != clause_id or not isinstance(item, Clause)):
            raise Refusal(f"{clause_id} is not the clause that is due. The plan is at {item.id}, and goes in order.")
        return item

    def due_clause(self, clause_id: str) -> Clause:
        item = self.due(clause_id or "An unnamed clause")
        assert isinstance(item, Clause)
        return item

    def is_settled(self, clause_id: str) -> bool:
        """Whether the harness is past this clause, as when its example held by itself."""
        passed = self.plan.items[: self._position]
        return any(isinstance(item, Clause) and item.id == clause_id and not item.repeats for item in passed)

    def literals_left(self, clause: Clause) -> list[str]:
        return [] if self.plan.examples else [text for text in clause.literals if text not in self._covered]

    async def was_sighted(self, locator: Locator) -> bool:
        await self._driver.note_sightings()
        return str(locator) in self._driver.sighted

    @property
    def _by(self) -> By:
        return "agent" if self.log.judge == "agent" else "replay"

    def _record(self, move: Move) -> None:
        fields = ("action", "expectation", "element", "identity", "values", "sighted")
        self._events.append(
            move.model_copy(update={name: self.variables.unfill(getattr(move, name)) for name in fields})
        )
