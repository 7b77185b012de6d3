"""The part of a `CheckRun` that needs nobody: going through the plan, and waiting where a decision is needed."""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress

from specjudge.browser import elements
from specjudge.browser.errors import Missed, Undeclared, Unsupported
from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.recording import Move
from specjudge.domain.verdict import Basis, Cause, Observation, Obstacle, StepTaken
from specjudge.domain.vocabulary import Action, Expectation, Locator, lacks_element
from specjudge.execution.driver import By
from specjudge.execution.live_inputs import ServerError, Unmeasurable
from specjudge.execution.loops import Rounds
from specjudge.execution.page_checks import CannotGoOn
from specjudge.execution.run_state import RunState
from specjudge.planning.permissions import why_writes_end
from specjudge.verdicts.log import (
    AgentNeeded,
    BranchNotTaken,
    GaveUp,
    Log,
    Reached,
    Revised,
    Skipped,
    TimeoutExceeded,
    WritesWithheld,
)
from specjudge.verdicts.opinions import is_off_the_page


class AutomaticRun(RunState):
    async def advance(self, through: int = -1) -> None:
        """Run all that needs nobody. Optional items need a decision, unless they stand at or before `through`."""
        try:
            began = time.monotonic() - self.session.traffic.seconds_waited
            while not self._stuck and (item := self.current) and await self._take(item, through):
                await self._await_parallel_clauses()
            took = time.monotonic() - self.session.traffic.seconds_waited - began
            if self.plan.timeout != 0 and took > self.session.settings.test_seconds:
                self._events.append(TimeoutExceeded(took, self.session.settings.test_seconds))
            if self.is_at_stop or (self._position >= len(self.plan.items) and not self.is_at_loop_end):
                await self._page.leave(self._position)
            elif self._stuck or self._ended:
                await self._page.require_session(self._position, is_in_doubt=not self.plan.examples)
        except CannotGoOn:
            self._ended = True

    async def _take(self, item: PlanItem, through: int) -> bool:
        """False if the item needs a decision."""
        self._blocks.enter(self._position)
        if item.repeats and not self._rounds:
            await self._enter_loop()
        if item.id == self.plan.stop or (self._has_missed and not _only_observes(item)):
            self._ended = True
        elif item.when and await self._is_in_untaken_branch(item):
            pass
        elif isinstance(item, Gap):
            if not self._needs_no_decision(item):
                return False
            if item.ends_writes:
                self._leave_undone(item, "not carried out" if item.nature == "setup" else "")
            self._move_on()
        elif isinstance(item, Clause) and item.unmeasurable and not item.optional:
            self._events.append(
                self._driver.observation(item, None, item.matcher, item.matcher, item.unmeasurable, None, "measured")
            )
            self._move_on()
        elif isinstance(item, Clause) and not item.optional and is_off_the_page(item, self.plan) and not self.answers:
            self._give_up_at(item, Cause.SPEC_GAP, "This asserts on an API or database call, which is never made.")
        elif (item.optional and self._position > through) or self._has_recorded_formula(item):
            return False
        elif isinstance(item, Clause) and self.plan.examples:
            return await self._take_example(item)
        elif not self._is_typed(item):
            return False
        elif isinstance(item, Step):
            await self._run_step(item, item.action, "spec")
        elif item.expectation:
            measuring = self._driver.measure(item, item.expectation, "measured", self._position)
            if item.beside_until:
                self._beside[item.id] = asyncio.ensure_future(measuring)
                await asyncio.sleep(0)  # so that it starts on this tab, and before the step
                self._move_on()
            elif seen := await self._observed(item, measuring):
                if not seen.held and await self._recovers(item, seen):
                    return True
                if seen.is_miss and seen.basis == "measured":
                    await self._page.after_missing(seen, item.expectation)
                self._conclude(item, seen, item.expectation.locator)
        return True

    def _has_recorded_formula(self, item: PlanItem) -> bool:
        """Then its example, which would only use up a time-out, is not tried."""
        moves = self.recording.moves if self.recording and self.log.judge == "replay" else ()
        return any(move.kind == "live" and move.item == item.id for move in moves[len(self.log.all(Move)) :][:1])

    async def _take_example(self, clause: Clause) -> bool:
        examples, rule = self._examples, self.plan.rule_of(clause)
        if not rule and not (self._is_typed(clause) and (examples.author_in(clause) or not self._waits_at_examples)):
            return False
        try:
            if rule:
                seen = await self._observed(clause, examples.by_rule(clause, rule, "spec"))
            else:
                assert clause.expectation
                seen = await self._observed(clause, examples.measure(clause, clause.expectation, self._position))
        except Unmeasurable as error:
            self._without_formula(clause, error, "spec" if rule else examples.author_in(clause))
            return True
        if seen and (seen.held or seen.basis == "suspect" or not await self._recovers(clause, seen)):
            self._conclude(clause, seen, clause.locator)
        return True

    def _without_formula(self, item: PlanItem, error: Unmeasurable, author: str) -> None:
        """The agent may mend a formula of its own. For a recorded one, it is asked only if the site has the data."""
        if author == "agent" or (author == "replay" and not error.lacks_data):
            basis: Basis = "example" if author == "agent" else "outdated"
            self._events.append(self._driver.observation(item, None, "formula", item.text, str(error), False, basis))
            self._stuck = str(error)
        elif isinstance(error, ServerError):
            seen = self._driver.observation(item, None, "formula", item.text, str(error), False, "measured")
            self._events.append(seen)
            self._ended = True
        else:
            self._give_up_at(item, error.cause, str(error))

    async def _recovers(self, item: PlanItem, miss: Observation) -> bool:
        """Whether the test itself deals with this miss, by catching it or by trying again."""
        if not (recovery := await self._blocks.recover(self._position, miss.actual)):
            return False
        if recovery.kind == "again":
            self._withdraw(Log(tuple(self._events[recovery.log_length :])).observations)
            self._go_to(recovery.position)
        elif recovery.kind == "unsafe":
            self._events.append(miss.model_copy(update={"held": None}))
            why = f"It found {miss.actual}. Playwright would try again, but that would repeat a write."
            self._give_up_at(item, Cause.SPEC_GAP, why)
        else:
            if isinstance(item, Clause):
                caught = {"held": True, "basis": "untaken", "actual": f"{miss.actual}, which the test catches"}
                self._events.append(miss.model_copy(update=caught))
            self._move_on()
        return True

    def _withdraw(self, observations: list[Observation]) -> None:
        self._events.extend(Revised(seen, None) for seen in observations)
        self._page.forget(observations)

    async def _observed(self, clause: Clause, measuring: Awaitable[Observation]) -> Observation | None:
        try:
            return await measuring
        except Unsupported as error:
            self._give_up_at(clause, Cause.HARNESS_DEFECT, str(error))
            return None

    async def _await_parallel_clauses(self) -> None:
        finished = {item.id for item in self.plan.items[: self._position]}
        for clause in self.plan.clauses:
            is_due = clause.id in self._beside and (clause.beside_until in finished or self.is_at_stop)
            if is_due and clause.beside_until not in finished:
                self._beside.pop(clause.id).cancel()  # what it waits for comes after the stop
            elif is_due and not self._ended and (seen := await self._observed(clause, self._beside.pop(clause.id))):
                self._events.append(seen)
                self._ended = seen.is_miss and not clause.soft

    async def _is_in_untaken_branch(self, item: PlanItem) -> bool:
        """Whether the item stands in a branch that the test does not take, or the check ends on that question."""
        try:
            condition = self.variables.false_condition(item)
        except (Missed, Unsupported) as error:
            miss = self._driver.observation(item, None, "condition", item.text, str(error), False, "measured")
            if isinstance(error, Unsupported) or not await self._recovers(item, miss):
                self._give_up_at(item, Cause.SPEC_GAP, f"Its condition can't be worked out: {error}")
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

    def _needs_no_decision(self, gap: Gap) -> bool:
        following = self.plan.items[self._position + 1 : self._position + 2]
        # A value that is read from the page must be captured now, before the next step changes it.
        acts_next = any(isinstance(item, Step) and not item.optional and item.line != gap.line for item in following)
        reads_page = gap.nature == "value" and "await " in gap.source and acts_next
        policy = self.session.request_policy
        may_be_set_up = gap.nature == "setup" and policy.permissions.writes and bool(policy.rules.setup)
        return self._has_helper and gap.nature in ("setup", "skip", "value") and not (reads_page or may_be_set_up)

    async def _run_step(self, step: Step, action: Action, by: By) -> None:
        self._forget_tries(step)
        if action.kind == "skip":
            self._events.append(Skipped(f"{self.variables.fill(action.values[0])} ({step.where})"))
            self._ended = True
            return
        try:
            action = await self._examples.with_values(action)
            await self._driver.perform(step, action, by, self._position)
        except Unmeasurable as error:
            self._without_formula(step, error, self._examples.author_in(step))
        except Missed as error:
            filled = self.variables.fill(action)
            basis: Basis = "measured" if by == "spec" else "chosen"
            miss = self._driver.observation(step, filled.locator, action.kind, str(filled), str(error), False, basis)
            if await self._recovers(step, miss):
                return
            miss, is_example = (
                self._examples.with_inputs(step, miss),
                self.plan.examples and not self.plan.is_bound_live(step),
            )
            self._events.append(await self._examples.left_open(step, miss) if is_example else miss)
            follows_gap = any(isinstance(item, Gap) for item in self.plan.items[: self._position])
            self._focus, self._stuck, self._ended = filled.locator, str(error), not (is_example or follows_gap)
        except Unsupported as error:
            self._give_up_at(
                step, Cause.SPEC_GAP if isinstance(error, Undeclared) else Cause.HARNESS_DEFECT, str(error)
            )
        else:
            self._move_on()

    def _forget_tries(self, item: PlanItem) -> None:
        """A step may be tried again once the agent has mended the page. What was seen of a clause stays on record."""
        if self._stuck and not isinstance(item, Clause):
            self._events.extend([Revised(seen, None) for seen in self.log.observations if seen.clause == item.id])

    def _conclude(self, clause: Clause, seen: Observation, element: Locator | None) -> None:
        self._events.append(seen)
        self._focus = self.variables.fill(element)
        if seen.is_open and self._has_helper:
            self._stuck = f"it was left open: {seen.actual}"
        elif seen.held is False and self.plan.examples and (seen.is_open or not clause.soft):
            self._events.extend([AgentNeeded()] if seen.is_open else [])
            self._has_missed = True
            self._move_on()
        elif seen.held is False and not clause.soft:
            self._ended = True
        elif not (seen.held and not seen.is_opinion and self.literals_left(clause)):
            self._move_on()

    def _move_on(self) -> None:
        try:
            self._go_to(self._blocks.after(self._position))
        except Unsupported as error:
            return self._give_up_at(self.plan.items[self._position], Cause.HARNESS_DEFECT, str(error))
        if (rounds := self._rounds) and self._position == rounds.end:
            this_round = Log(tuple(self._events[self._round_began :]))
            rounds.end_round(this_round.all(Move), has_interacted=any(step.interacts for step in this_round.steps))
            self._events.append(Reached(self._position - 1))  # its last item is finished when the loop is left

    def _go_to(self, position: int) -> None:
        self._position, self._stuck, self._done, self._covered = position, "", [], set()
        self._api_writes = len(self._driver.api.writes)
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

    def give_up(self, event: GaveUp) -> None:
        self._events.append(event)
        self._ended = True


def _only_observes(item: PlanItem) -> bool:
    return not item.repeats and (isinstance(item, Clause) or (isinstance(item, Step) and item.action.kind == "capture"))
