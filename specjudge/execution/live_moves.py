"""The part of a `CheckRun` that takes live formulas from the agent or from a recording."""

from contextlib import suppress

from specjudge.domain.errors import Refusal
from specjudge.domain.live import examples_in
from specjudge.domain.mocks import Drift
from specjudge.domain.plan import Clause, Step
from specjudge.domain.record import digest
from specjudge.domain.recording import Move
from specjudge.domain.urls import path_of
from specjudge.execution import refusals
from specjudge.execution.automatic_run import AutomaticRun
from specjudge.execution.live_inputs import Unmeasurable
from specjudge.verdicts.log import Revised
from specjudge.verdicts.opinions import may_be_judged


class LiveMoves(AutomaticRun):
    async def live(self, move: Move) -> None:
        """Give live values for examples, or a live rule for the clause that is due."""
        item = self.due(move.formulas[0].clause)
        move = move.model_copy(update={"item": item.id})
        if isinstance(item, Clause) and move.formulas[0].clause:
            await self._by_rule(item, move)
        else:
            examples = [one.example for one in move.formulas]
            fresh = [one for one in move.formulas if not self._examples.has(one)]
            restart = self._restart_for([one.example for one in fresh])
            refusals.require_examples(fresh, self.plan, self._position if restart is None else restart)
            self._examples.define(move.formulas, self._by)
            self._record(move)
            if restart is not None:
                self._go_back(restart)
            elif examples_in(item.typed, examples):
                self._forget_tries(item)
                self._stuck = ""
        await self.advance(self._position if self.current is item else -1)

    def _restart_for(self, examples: list[str]) -> int | None:
        """The `goto` from which to go through again, if a step that is already done had one of these examples."""
        done = self.plan.items[: self._position]
        first = next(
            (n for n, one in enumerate(done) if isinstance(one, Step) and examples_in(one.action, examples)), None
        )
        if first is None:
            return None
        opens = [n for n, one in enumerate(done[: first + 1]) if isinstance(one, Step) and one.action.kind == "goto"]
        if not opens or self._has_missed or self._rounds or any(seen.is_miss for seen in self.log.observations):
            raise Refusal(f"{done[first].id} was already carried out with that example, and can't be done again.")
        return opens[-1]

    def _go_back(self, position: int) -> None:
        again = {item.id for item in self.plan.items[position:]}
        self._withdraw([seen for seen in self.log.observations if seen.clause in again])
        self._blocks.leave_all()
        self._go_to(position)

    async def _by_rule(self, clause: Clause, move: Move) -> None:
        rule = move.formulas[0]
        if not may_be_judged(clause, self.plan):
            raise Refusal(f"{clause.id} is binding, so no rule of yours can take its place.")
        try:
            seen = await self._examples.by_rule(clause, rule, self._by)
        except Unmeasurable as error:
            if self._by == "agent":
                raise Refusal(str(error)) from None
            return self._without_formula(clause, error, "replay")
        if seen.held and self._by == "replay" and self._has_agent and (drift := await self._new_drift(clause)):
            # A rule that allows for a missing value would hold with every value missing.
            why = f"The recorded rule holds, but the API has changed since ({drift[0]}). It read {seen.actual}"
            seen = seen.model_copy(update={"held": False, "basis": "outdated", "matcher": "formula", "actual": why})
        if not seen.is_open:
            self._record(move)
        elif seen.basis == "outdated":
            await self._examples.left_open(clause, seen)
        self._conclude(clause, seen, rule.element or (clause.locator))

    async def uphold_recorded_rules(self) -> None:
        """The agent agrees that the site is wrong where a recorded rule is false. The next ones are measured too."""
        rules = {one.clause: one for one in self.recording.formulas} if self.recording else {}
        false = [seen for seen in self.log.left_open if (seen.basis, seen.matcher) == ("outdated", "rule")]
        if not (false and self._stuck):
            return
        self._events.extend(Revised(seen, seen.model_copy(update={"basis": "chosen"})) for seen in false)
        self._record(Move(kind="live", item=false[0].clause, formulas=tuple(rules.values())))
        self._move_on()
        with suppress(Unmeasurable):
            while isinstance(clause := self.current, Clause) and clause.id in rules and not clause.repeats:
                seen = await self._examples.by_rule(clause, rules[clause.id], "replay")
                self._events.append(seen.model_copy(update={"basis": "chosen"}) if seen.basis == "outdated" else seen)
                self._move_on()
        self._ended = True

    async def _new_drift(self, clause: Clause) -> list[Drift]:
        known = self.recording.drift if self.recording else ()
        return [one for one in await self.mocks.drift(clause.expectation) if one.signature not in known]

    async def shown(self, clause: Clause) -> list[str] | None:
        """What a rule for this clause would be given on the page as it is, if that can be told."""
        with suppress(Unmeasurable):
            return (await self._examples.shown(clause))[0] if self._is_typed(clause) else None
        return None

    async def absent_state(self) -> str:
        """If it waits at an example: a digest that lasts while the site differs from the mocks in the same way."""
        if not (self.log.left_open and (item := self.current)):
            return ""
        page = await self.session.main_state()
        states = await self.mocks.states_apart() or [self.variables.unfill(page.text if page else "")]
        failed = sorted(
            {f"{path_of(call.url)} {call.status}" for call in self.session.traffic.calls if call.failed and call.own}
        )
        return digest(item.id, *states, *failed)[:24]
