"""One check being run. `CheckRun` is the only thing that changes a check's state, and it logs all that happens.

It carries out by itself whatever the rules compiled, and waits at each item that needs a decision. The agent's tools
and replay make those decisions, through the same methods and under the same refusals. It goes through the plan in
order, and goes back only for another round of a loop.
"""

import asyncio
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from typing import Literal

from specjudge.browser import elements, snapshots
from specjudge.browser.actions import Undeclared
from specjudge.browser.errors import Crashed, Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Gap, PlanItem, Planned, Step
from specjudge.domain.recording import Move, Recording
from specjudge.domain.verdict import Basis, Cause, Observation, Obstacle, StepTaken
from specjudge.domain.vocabulary import Action, Captured, Expectation, Locator, lacks_element, placeholder
from specjudge.execution import refusals
from specjudge.execution.approvals import Approvals, AskModel
from specjudge.execution.clean_up import run_clean_up
from specjudge.execution.driver import By, Driver
from specjudge.execution.loops import Rounds
from specjudge.execution.opinions import OpinionEvidence
from specjudge.execution.page_checks import CannotGoOn, PageChecks
from specjudge.execution.risky_controls import aims
from specjudge.execution.variables import Variables
from specjudge.planning.permissions import why_writes_end
from specjudge.verdicts.log import (
    AgentAnswered,
    AgentNeeded,
    BranchNotTaken,
    Event,
    GaveUp,
    JudgeChanged,
    Log,
    NetworkSeen,
    Reached,
    Revised,
    Started,
    WritesWithheld,
)
from specjudge.verdicts.opinions import is_off_the_page, may_be_judged


class CheckRun:
    def __init__(
        self, session: Session, planned: Planned, started: Started, *, login_path: str | None = None,
        shared_values: dict[str, str] | None = None, recording: Recording | None = None, ask: AskModel | None = None,
        waits_at_examples: bool = False,
    ) -> None:  # fmt: skip
        """`ask` is how writes are approved. Without it and without a recording, nobody can get past a gap."""
        self.session, self.planned, self.plan = session, planned, planned.plan
        self.variables = Variables(self.plan, shared_values)
        self.evidence = OpinionEvidence(session, self.variables)
        self._events: list[Event] = [started, JudgeChanged("replay" if recording else "probe")]
        self._page = PageChecks(session, planned, self.variables, login_path, self._events.append)
        self._approvals = Approvals(
            self.plan, self.variables, recording.writes if recording else (), ask, self._events.append
        )
        self._driver = Driver(session, planned, self.variables, self._page, self._approvals, self._events.append)
        self._driver.watched = [locator for move in recording.moves for locator in move.sighted] if recording else []
        self._has_helper, self._waits_at_examples = bool(recording or ask), waits_at_examples
        self._position = 0
        self._ended = False
        self._rounds: Rounds | None = None
        self._round_began = 0  # the length of the log then
        self._beside: dict[str, asyncio.Task[Observation]] = {}  # clauses being measured while later steps run
        self._focus: Locator | None = None  # the element last measured or missed
        # Of the current item:
        self._stuck = ""  # why it was tried, and needs the agent
        self._done: list[Action] = []
        self._covered: set[str] = set()  # a clause's literals that have been measured
        if why := session.request_policy.permissions.why_no_writes:
            self._events.append(WritesWithheld(why))

    # What callers may read.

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

    def literals_left(self, clause: Clause) -> list[str]:
        return [] if self.plan.examples else [text for text in clause.literals if text not in self._covered]

    async def was_sighted(self, locator: Locator) -> bool:
        await self._driver.look_out()
        return str(locator) in self._driver.sighted

    # Going through the plan.

    async def advance(self, through: int = -1) -> None:
        """Run all that needs nobody. Optional items need a decision, unless they stand at or before `through`."""
        try:
            while not self._stuck and (item := self.current) and await self._take(item, through):
                await self._settle_beside()
            if self.is_at_stop or (self._position >= len(self.plan.items) and not self.is_at_loop_end):
                await self._page.leave(self._position)
            elif self._stuck or self._ended:
                await self._page.require_session(self._position, is_in_doubt=not self.plan.examples)
        except CannotGoOn:
            self._ended = True

    async def _take(self, item: PlanItem, through: int) -> bool:
        """False if the item needs a decision."""
        if item.repeats and not self._rounds:
            await self._enter_loop()
        if item.id == self.plan.stop:
            self._ended = True
        elif item.when and await self._passes_over(item):
            pass
        elif isinstance(item, Gap):
            if not self._passes_by_itself(item):
                return False
            if item.ends_writes:
                self._leave_undone(item, "not carried out" if item.nature == "setup" else "")
            self._move_on()
        elif isinstance(item, Clause) and not item.optional and is_off_the_page(item, self.plan):
            self._give_up_at(item, Cause.SPEC_GAP, "This asserts on an API or database call, which is never made.")
        elif not self._is_typed(item) or (item.optional and self._position > through):
            return False
        elif isinstance(item, Step):
            await self._run_step(item, item.action, "spec")
        elif self.plan.examples and self._waits_at_examples:
            return False
        elif item.expectation:
            measuring = self._driver.measure(item, item.expectation, "measured", self._position)
            if item.beside_until and not self.plan.examples:
                self._beside[item.id] = asyncio.ensure_future(measuring)
                await asyncio.sleep(0)  # so that it starts on this tab, and before the step
                self._move_on()
            elif seen := await self._observed(item, measuring):
                self._conclude(item, seen, item.expectation.locator)
        return True

    async def _observed(self, clause: Clause, measuring: Awaitable[Observation]) -> Observation | None:
        try:
            return await measuring
        except Unsupported as error:
            self._give_up_at(clause, Cause.HARNESS_DEFECT, str(error))
            return None

    async def _settle_beside(self) -> None:
        finished = {item.id for item in self.plan.items[: self._position]}
        for clause in self.plan.clauses:
            is_due = clause.id in self._beside and (clause.beside_until in finished or self.is_at_stop)
            if is_due and clause.beside_until not in finished:
                self._beside.pop(clause.id).cancel()  # what it waits for comes after the stop
            elif is_due and not self._ended and (seen := await self._observed(clause, self._beside.pop(clause.id))):
                self._events.append(seen)
                self._ended = seen.is_miss and not clause.soft

    async def _passes_over(self, item: PlanItem) -> bool:
        """Whether the item stands in a branch that the test does not take, or the check ends on that question."""
        try:
            condition = self.variables.false_condition(item)
        except (Missed, Unsupported) as error:
            self._give_up_at(item, Cause.HARNESS_DEFECT, f"Its condition can't be worked out: {error}")
            return True
        if not condition:
            return False
        self._events.append(BranchNotTaken(item.id))
        if isinstance(item, Clause):  # a broken page takes no branch either, so this is doubted like an absence
            is_false = Expectation(matcher="toBeTruthy", subject=condition, negated=True)
            self._events.append(await self._driver.measure(item, is_false, "untaken", self._position))
        self._move_on()
        return True

    def _is_typed(self, item: PlanItem) -> bool:
        typed = item.typed
        if typed is None or self.variables.unbound(typed) or lacks_element(typed):
            return False
        if isinstance(typed, Action):
            return True
        return not typed.lacks_subject and not (self.variables.is_absence(typed) and self.variables.unproven_in(typed))

    def _passes_by_itself(self, gap: Gap) -> bool:
        following = self.plan.items[self._position + 1 : self._position + 2]
        # A value that is read from the page must be captured now, before the next step changes it.
        acts_next = any(isinstance(item, Step) and not item.optional and item.line != gap.line for item in following)
        reads_page = gap.nature == "value" and "await " in gap.source and acts_next
        return self._has_helper and gap.nature in ("setup", "skip", "value") and not reads_page

    async def _run_step(self, step: Step, action: Action, by: By) -> None:
        self._forget_tries(step)
        try:
            await self._driver.perform(step, action, by, self._position)
        except Missed as error:
            filled = self.variables.fill(action)
            basis: Basis = "example" if self.plan.examples else "measured" if by == "spec" else "chosen"
            self._events.append(
                self._driver.observation(step, filled.locator, action.kind, str(filled), str(error), False, basis)
            )
            follows_gap = any(isinstance(item, Gap) for item in self.plan.items[: self._position])
            self._focus, self._stuck, self._ended = filled.locator, str(error), not (self.plan.examples or follows_gap)
        except Unsupported as error:
            self._give_up_at(
                step, Cause.SPEC_GAP if isinstance(error, Undeclared) else Cause.HARNESS_DEFECT, str(error)
            )
        else:
            self._move_on()

    def _forget_tries(self, step: Step | Gap) -> None:
        """A step may be tried again once the agent has mended the page. A clause never is."""
        if self._stuck:
            self._events += [Revised(seen, None) for seen in self.log.observations if seen.clause == step.id]

    def _conclude(self, clause: Clause, seen: Observation, element: Locator | None) -> None:
        self._events.append(seen)
        self._focus = self.variables.fill(element)
        if seen.basis == "example":
            self._stuck = f"the example did not hold: {seen.actual}"
        elif seen.held is False and not clause.soft:
            self._ended = True
        elif not (seen.held and not seen.is_opinion and self.literals_left(clause)):
            self._move_on()

    def _move_on(self) -> None:
        self._go_to(self._position + 1)
        if (rounds := self._rounds) and self._position == rounds.end:
            this_round = Log(tuple(self._events[self._round_began :]))
            rounds.end_round(this_round.all(Move), has_interacted=any(step.interacts for step in this_round.steps))
            self._events.append(Reached(self._position - 1))  # its last item is finished when the loop is left

    def _go_to(self, position: int) -> None:
        self._position, self._stuck, self._done, self._covered = position, "", [], set()
        self._events.append(Reached(position))

    async def _enter_loop(self) -> None:
        self._rounds, self._round_began = Rounds.around(self.plan, self._position), len(self._events)
        if self._rounds and self._rounds.loop and (over := self._rounds.loop.over):
            self._rounds.size = await self._count(over)

    async def _count(self, locator: Locator) -> int:
        await self.session.traffic.quiet(self.session.settings.expect_seconds, 0.1)
        with suppress(Missed, Unsupported):
            return await elements.count(self.session, self.variables.fill(locator))
        return 0

    def _leave_undone(self, gap: Gap, note: str) -> None:
        """Without its set-up, a test's writes would hit real data."""
        if note:
            self._driver.log_step(StepTaken(item=gap.id, text=gap.text, by="harness", note=note))
        if self.session.request_policy.permissions.writes:
            self.session.request_policy.withhold_writes(why := why_writes_end(gap))
            self._events.append(WritesWithheld(why))

    def _give_up_at(self, item: PlanItem, cause: Cause, detail: str) -> None:
        self.give_up(GaveUp(Obstacle(cause, f"{item.where}: {detail}")))

    # The moves that the agent and replay make. Each raises Refusal if it is not allowed now.

    @property
    def _by(self) -> By:
        return "agent" if self.log.judge == "agent" else "replay"

    def _record(self, move: Move) -> None:
        fields = ("action", "expectation", "element", "identity", "values", "sighted")
        self._events.append(
            move.model_copy(update={name: self.variables.unfill(getattr(move, name)) for name in fields})
        )

    def supply(self, values: dict[str, str]) -> None:
        self.variables.supply(values, self._position)

    def withdraw_values(self) -> None:
        self.variables.withdraw(self._position)

    async def act(self, action: Action) -> None:
        item = self.due()
        if isinstance(item, Clause) and not action.only_waits:
            raise Refusal(f"{item.id} is due, and must be observed on the page as the steps left it.")
        if action.kind == "capture" and self.variables.has(action.name):
            raise Refusal(f"{placeholder(action.name)} already has a value. Use another name.")
        identity = await refusals.require_allowed(self.session, item, self.variables.fill(action))
        await self._perform_chosen(item, action, f"Could not {action.kind}")
        self._done.append(action)
        self._record(Move(kind="act", item=item.id, action=action, identity=identity))

    async def _perform_chosen(self, item: PlanItem, action: Action, failure: str) -> None:
        try:
            await self._driver.perform(item, action, self._by, self._position)
        except (Missed, Unsupported) as error:
            raise Refusal(f"{failure}: {error}") from None
        except CannotGoOn:
            self._ended = True

    async def next(self, move: Move, *, is_replayed: bool = False) -> None:
        """Finish the current step or gap, or leave a loop, and run on."""
        last = self._position_of(move.through)
        if self.is_at_loop_end:
            await self._leave_loop(move, is_replayed)
            return await self.advance(last)
        item = self.due()
        move = move.model_copy(update={"item": item.id, "identity": ""})
        self.supply(move.values)
        if isinstance(item, Clause):
            if not self._is_typed(item) or move.values or self._stuck or self.plan.examples:
                raise Refusal(f"{item.id} is a clause. Observe it with expect.")
            self._record(move)
            last = max(last, self._position)
        elif isinstance(item, Gap):
            refusals.require_action(item, self._done)
            if refusals.may_have_missed_setup(item, self._done):
                self._leave_undone(item, "only imitated, so what it sets up is missing")
            self._record(move)
            self._move_on()
        elif self.plan.examples and self._stuck and not all(action.only_waits for action in self._done):
            self._record(move)
            self._move_on()  # the agent did the step its own way, with the site's real data
        else:
            await self._run_completed(item, move)
        await self.advance(last)

    async def _run_completed(self, step: Step, move: Move) -> None:
        action = refusals.completed(step.action, move.element, self.variables.unbound(step.action))
        is_chosen = action.locator != step.action.locator or bool(self.plan.chosen_in(aims(action)))
        identity = await refusals.require_allowed(self.session, step, self.variables.fill(action)) if is_chosen else ""
        self._record(move.model_copy(update={"identity": identity}))
        try:
            await self._run_step(step, action, self._by if is_chosen else "spec")
        except CannotGoOn:
            self._ended = True

    async def _leave_loop(self, move: Move, is_replayed: bool) -> None:
        rounds = self._rounds
        assert rounds
        extent = ""
        if rounds.has_clauses:  # what a replay must find unchanged: how many elements there are, or the page's text
            counts = [await self._count(one) for one in rounds.picked_from]
            extent = self.evidence.fingerprint(str(counts) if counts else (await self.evidence.capture(None))[0])
        if is_replayed and move.text != extent:
            raise Refusal("what it goes over has changed")
        if rounds.loop and not rounds.loop.is_countable:
            return self._give_up_at(
                rounds.items[0], Cause.SPEC_GAP, "The harness can't tell how often this loop must go round."
            )
        if self.needs_loop_elements:
            if (
                not move.element
                or move.element.parts[-1].kind == "nth"
                or not (size := await self._count(move.element))
            ):
                raise Refusal("Name in `element` the handle of all the elements that the loop goes over.")
            rounds.require_all(size)
            self._driver.log_step(
                StepTaken(item=rounds.items[0].id, text=f"the loop went over {move.element}", by=self._by)
            )
        rounds.require_all(rounds.size or 0)
        self._record(move.model_copy(update={"item": "", "text": extent}))
        self._rounds = None
        self._go_to(rounds.end)

    async def repeat(self) -> None:
        if not (self._rounds and self.is_at_loop_end):
            raise Refusal("The plan is not at the end of a loop.")
        self._record(Move(kind="repeat", item=""))
        self._rounds.is_over, self._round_began = False, len(self._events)
        self._go_to(self._rounds.start)
        self.withdraw_values()
        await self.advance()

    def _position_of(self, item_id: str) -> int:
        ids = [item.id for item in self.plan.items]
        if item_id and item_id not in ids[self._position :]:
            raise Refusal(f"{item_id} is not an item that is still to come.")
        return ids.index(item_id) if item_id else -1

    async def skip(self, move: Move, *, is_replayed: bool = False) -> None:
        """Pass over optional items. For a clause, that is an opinion, which a replay trusts only on the same text."""
        first = self.due()
        skipped = self.plan.items[self._position : max(self._position_of(move.through), self._position) + 1]
        for item in skipped:
            if not refusals.may_be_skipped(item):
                raise Refusal(f"{item.id} is not optional. If it can't be done, submit and say why.")
        has_entries = await self._require_no_round_is_skipped(skipped)
        text, picture = (
            await self.evidence.capture(None) if any(isinstance(one, Clause) for one in skipped) else ("", "")
        )
        seen = self.evidence.fingerprint(text) if picture else ""
        self._record(move.model_copy(update={"item": first.id, "text": seen}))
        start, held = self._position, None if is_replayed and seen != move.text else True
        for item in skipped:
            if item.id == self.plan.stop:
                break
            if isinstance(item, Clause):
                more = {"opinion": move.reason, "picture": picture}
                self._events.append(
                    self._driver.observation(item, None, "opinion", "it does not apply", text, held, "waived", **more)
                )
            else:
                self._forget_tries(item)
            if isinstance(item, Gap) and not item.optional and item.nature != "value" and item.effect != "looks":
                self._leave_undone(item, f"not carried out: {move.reason}")
            self._move_on()
        if (
            (rounds := self._rounds)
            and rounds.is_over
            and not has_entries
            and (rounds.start >= start or self._position > rounds.end)
        ):
            self._rounds = None  # the list is empty, so no round was begun
            self._go_to(self._position)
        await self.advance()

    async def _require_no_round_is_skipped(self, skipped: Iterable[PlanItem]) -> bool:
        """Gives whether the current loop is known to go over something."""
        rounds = self._rounds
        for item in skipped:
            is_here = rounds is not None and item in rounds.items
            size = (
                (rounds.size if rounds and is_here else await self._count(item.loop.over))
                if item.loop and item.loop.over
                else 0
            )
            if size and isinstance(item, Clause) and item.loop and (item.loop.in_every_round or not is_here):
                raise Refusal(f"{item.id} is in a loop over {size} elements, and can't be passed over.")
            if rounds and rounds.size and not is_here:
                raise Refusal(f"{item.id} comes after the loop, whose rounds must be finished first.")
        return bool(rounds and rounds.size)

    async def expectation_for(self, clause: Clause, move: Move) -> Expectation:
        """What will be measured. Whatever the spec fixes wins over what the move offers."""
        fixed, offered = clause.expectation, move.expectation
        if is_off_the_page(clause, self.plan):
            raise Refusal(
                f"{clause.id} is about a call that was not made, so it can't be observed. Submit manual_review."
            )
        self.supply(move.values)
        if fixed and not (offered and may_be_judged(clause, self.plan)):
            expectation = refusals.completed(fixed, move.element, self.variables.unbound(fixed))
        elif offered:
            refusals.require_substance(offered, clause, self.plan.examples)
            expectation = offered
        else:
            raise Refusal(f"{clause.id} needs a matcher, with its element and value.")
        if isinstance(expected := expectation.expected, Captured) and not self.variables.has(expected.name):
            raise Refusal(f"{placeholder(expected.name)} was never captured.")
        if not expectation.lacks_subject:
            return expectation
        if not move.action:
            raise Refusal("Say with `reading` (and `element`) what the harness should read for this value.")
        refusals.require_open_reading(move.action, self.variables.fill(expectation))
        name = f"{clause.id} actual"
        await self._perform_chosen(clause, move.action.model_copy(update={"name": name}), "Could not read that")
        self.due()
        return expectation.model_copy(update={"subject": name})

    async def expect(
        self, clause: Clause, move: Move, expectation: Expectation, *, may_differ: bool = False
    ) -> Observation | None:
        """Measure the clause that is due. With `may_differ`, a miss is given back and not logged."""
        basis: Basis = "measured" if expectation == clause.expectation and not self.supplied_here else "chosen"
        try:
            seen = await self._driver.measure(clause, expectation, basis, self._position)
        except Unsupported as error:
            raise Refusal(str(error)) from None
        except CannotGoOn:
            self._ended = True
            return None
        if may_differ and not seen.held:
            return seen
        self._record(move)
        self._covered |= refusals.literals_covered(expectation, clause)
        self._conclude(clause, seen, expectation.locator)
        if not (self.current is clause and seen.held):
            await self.advance()
        return None

    async def opine(self, clause: Clause, move: Move, holds: bool | None) -> None:
        """`holds` is None in a replay: the opinion stands if the text is the same, and must be asked for if not."""
        element = self.variables.fill(move.element)
        text, picture = await self.evidence.capture(element)
        fingerprint = self.evidence.fingerprint(text)
        holds = True if holds is None and move.text == fingerprint else holds
        self._record(move.model_copy(update={"text": fingerprint}))
        seen = self._driver.observation(
            clause, element, "opinion", clause.text, text, holds, "judged", opinion=move.reason, picture=picture
        )
        if holds is not False:
            self._page.note_opinion(element)
        self._conclude(clause, seen, element)
        await self.advance()

    # Ending.

    def revise_opinion(self, seen: Observation, held: bool | None, reason: str) -> None:
        self._events.append(Revised(seen, seen.model_copy(update={"held": held, "opinion": reason})))

    def hand_to(self, judge: Literal["agent"]) -> None:
        self._events.append(JudgeChanged(judge))

    def note(self, event: AgentAnswered | AgentNeeded) -> None:
        self._events.append(event)

    def give_up(self, event: GaveUp) -> None:
        self._events.append(event)
        self._ended = True

    def take_notes(self) -> Sequence[StepTaken]:
        """Log what the browser did by itself meanwhile. Gives all the steps so far."""
        self._driver.log_notes(self.current.id if self.current else "")
        return self.log.steps

    async def finish(self) -> None:
        """Wait for the last step's writes, and make sure that the agent did not leave the page on a login form."""
        await self.session.drain()
        with suppress(CannotGoOn):
            await self._settle_beside()
            if self.is_waiting:
                await self._page.require_session(self._position)
        self.take_notes()

    async def snapshot(self, *, has_passed: bool) -> snapshots.PageSnapshot | None:
        """Of a pass, the page before its clean-up. Of any other, the page now, with the missed element outlined."""
        with suppress(Crashed):
            if not (self._driver.snapshot and has_passed):
                self._driver.snapshot = await snapshots.page_snapshot(self.session, None if has_passed else self._focus)
        return self._driver.snapshot

    async def clean_up(self) -> str:
        """After a check that wrote and ended early. Gives where the clean-up had to stop, if it did."""
        policy = self.session.request_policy
        for measuring in self._beside.values():
            measuring.cancel()
        if not (policy.wrote and policy.permissions.writes):
            return ""
        policy.step_blocked.clear()
        return await run_clean_up(self.plan, self._position, self._driver, self.variables, self.session)
