"""One check being run. `CheckRun` is the only thing that changes a check's state, and it logs all that happens.

It carries out by itself whatever the rules compiled, and waits at each item that needs a decision. The agent's tools
and replay make those decisions, through the same methods and under the same refusals. It goes through the plan in
order, and goes back only for another round of a loop.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

from specjudge.browser import snapshots
from specjudge.browser.errors import Crashed, Missed, Unsupported
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.recording import Move
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Basis, Cause, Observation, StepTaken
from specjudge.domain.vocabulary import Action, Captured, Expectation, placeholder
from specjudge.execution import refusals
from specjudge.execution.clean_up import CleanUp
from specjudge.execution.live_inputs import Unmeasurable
from specjudge.execution.live_moves import LiveMoves
from specjudge.execution.page_checks import CannotGoOn
from specjudge.execution.risky_controls import aims
from specjudge.verdicts.log import (
    AgentAnswered,
    AgentNeeded,
    JudgeChanged,
    MocksCompared,
    Revised,
    StateAbsent,
)
from specjudge.verdicts.opinions import is_off_the_page, may_be_judged


class CheckRun(LiveMoves):
    # The moves that the agent and replay make. Each raises Refusal if it is not allowed now.

    def supply(self, values: dict[str, str]) -> None:
        self.variables.supply(values, self._position)

    def withdraw_values(self) -> None:
        self.variables.withdraw(self._position)

    async def act(self, action: Action) -> None:
        item = self.due()
        if isinstance(item, Clause) and not (action.only_waits or action.values[:1] == ("GET",)):
            raise Refusal(f"{item.id} is due, and must be observed on the page as the steps left it.")
        refusals.require_own_secrets(action, item, self.variables)
        if action.kind == "compute":
            refusals.require_readings(action.code, self.variables, self.session.redactor)
        if action.name and self.variables.has(action.name) and not item.repeats:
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
            has_written = len(self._driver.api.writes) > self._api_writes
            if refusals.may_have_missed_setup(item, self._done, has_written=has_written):
                self._leave_undone(item, "only imitated, so what it sets up is missing")
            self._record(move)
            self._move_on()
        elif self.log.left_open and self._stuck and not all(action.only_waits for action in self._done):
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
        computed_from = self.variables.inputs(move.action.code) if move.action else []
        if is_off_the_page(clause, self.plan) and not set(computed_from) & set(self.answers):
            raise Refusal(
                f"{clause.id} is about a call that was not made, so it can't be observed. Submit manual_review."
            )
        self.supply(move.values)
        if fixed and not (offered and may_be_judged(clause, self.plan)):
            expectation = refusals.completed(fixed, move.element, self.variables.unbound(fixed))
        elif offered:
            if self.variables.secrets_in(offered):
                raise Refusal("A secret can only be typed.")
            refusals.require_able_to_fail(offered, clause, self.plan.examples)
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
        if move.action.kind == "compute":
            refusals.require_readings(move.action.code, self.variables, self.session.redactor)
        name = f"{clause.id} actual"
        await self._perform_chosen(clause, move.action.model_copy(update={"name": name}), "Could not read that")
        self.due()
        return expectation.model_copy(update={"subject": name})

    async def expect(
        self, clause: Clause, move: Move, expectation: Expectation, *, may_differ: bool = False
    ) -> Observation | None:
        """Measure the clause that is due. With `may_differ`, a miss is given back and not logged."""
        basis: Basis = "measured" if expectation == clause.expectation and not self.supplied_here else "chosen"
        is_example = self.plan.examples and basis == "measured"
        try:
            seen = await (
                self._examples.measure(clause, expectation, self._position)
                if is_example
                else self._driver.measure(clause, expectation, basis, self._position)
            )
        except (Unsupported, Unmeasurable) as error:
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

    def note(self, event: AgentAnswered | AgentNeeded | StateAbsent) -> None:
        self._events.append(event)

    def log_browser_notes(self) -> Sequence[StepTaken]:
        """Log what the browser did by itself meanwhile. Gives all the steps so far."""
        self._driver.log_notes(self.current.id if self.current else "")
        return self.log.steps

    async def finish(self) -> None:
        """Wait for the last step's writes, and make sure that the agent did not leave the page on a login form."""
        await self.session.drain()
        with suppress(CannotGoOn):
            await self._await_parallel_clauses()
            if self.is_waiting:
                await self._page.require_session(self._position)
        if self.plan.mocked:
            self._events.append(
                MocksCompared(tuple(await self.mocks.drift()), tuple(await self.mocks.errors_not_met()))
            )
        self.log_browser_notes()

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
        unfinished = await CleanUp(self.plan, self._driver, self.variables, self._blocks).run(self._position)
        await self.session.drain()
        return unfinished

    @property
    def not_undone(self) -> list[str]:
        calls = self.session.traffic.calls
        deleted = [
            path_of(call.url) for call in calls if call.method == "DELETE" and call.kind != "api" and not call.failed
        ]
        return self._driver.api.not_undone(deleted)
