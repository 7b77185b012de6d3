"""The moves that get a walk past its gaps, in the plan's order. The agent and replay both make them."""

from typing import Literal, TypeVar

from specjudge.agents.task import Refusal
from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.record import digest
from specjudge.domain.recording import Move
from specjudge.domain.verdict import Observation
from specjudge.domain.vocabulary import Action, Captured, Expectation, Locator, placeholder
from specjudge.judging.risk import aims
from specjudge.judging.values import fill, unfill
from specjudge.judging.vetting import (
    is_passive,
    literals_covered,
    may_be_skipped,
    may_have_missed_setup,
    require_action,
    require_open_reading,
    require_substance,
    vet_action,
)
from specjudge.judging.walk import Walk
from specjudge.planning.wording import is_off_the_page, may_be_judged

T = TypeVar("T", Action, Expectation)
_LONGEST_SHOWN = 4_000


class Guide:
    def __init__(self, walk: Walk, by: Literal["agent", "replay"]) -> None:
        self.walk, self.by = walk, by
        self.moves: list[Move] = []
        self.done_here: list[Action] = []  # at the current item
        self._covered_here: set[str] = set()  # the literals of the current clause that have been measured
        self._here = -1
        self._supplied: dict[str, int] = {}  # each value that was supplied, and at which item
        walk.guided = True

    def item(self) -> PlanItem:
        if self.walk.is_at_loop_end:
            raise Refusal("The plan waits at the end of a loop. Call repeat for another round, or next to go on.")
        if not (item := self.walk.current):
            raise Refusal("The plan is over, and nothing more can be done or measured. Call submit.")
        if self._here != self.walk.cursor:
            self._here, self.done_here, self._covered_here = self.walk.cursor, [], set()
        return item

    def clause(self, clause_id: str) -> Clause:
        item = self.item()
        if item.id != clause_id or not isinstance(item, Clause):
            raise Refusal(f"{clause_id} is not the clause that is due. The plan is at {item.id}, and goes in order.")
        return item

    def record(self, move: Move) -> None:
        fields = ("action", "expectation", "element", "identity", "values", "sighted")
        update = {name: unfill(getattr(move, name), self.walk.generated) for name in fields}
        self.moves.append(move.model_copy(update=update))

    async def act(self, action: Action) -> None:
        walk = self.walk
        item = self.item()
        if isinstance(item, Clause) and not is_passive(action):
            raise Refusal(f"{item.id} is due, and must be observed on the page as the steps left it.")
        if action.kind == "capture" and action.name in walk.values:
            raise Refusal(f"{placeholder(action.name)} already has a value. Use another name.")
        identity = await vet_action(walk.visit, item, fill(action, walk.values))
        try:
            await walk.act(item, action, self.by)
        except (Missed, Unsupported) as error:
            raise Refusal(f"Could not {action.kind}: {error}") from None
        self.done_here.append(action)
        self.record(Move(kind="act", item=item.id, action=action, identity=identity))

    def supply(self, values: dict[str, str]) -> None:
        walk = self.walk
        for name, value in values.items():
            variable = walk.plan.variables.get(name)
            if not variable or variable.kind != "unknown":
                raise Refusal(f"{placeholder(name)} is not a value for you to supply.")
            filled = fill(value, walk.values)
            if name in walk.values and walk.values[name] != filled and self._supplied.get(name) != walk.cursor:
                raise Refusal(f"{placeholder(name)} is {walk.values[name]!r}, and stays so.")
            if not filled.strip():
                raise Refusal(f"{placeholder(name)} can't be blank.")
            if walk.values.get(name) != filled:
                walk.borne_out.discard(name)
            walk.values[name] = filled
            self._supplied.setdefault(name, walk.cursor)

    def supplied_here(self) -> list[str]:
        return [name for name, where in self._supplied.items() if where == self.walk.cursor]

    def withdraw_values(self) -> None:
        """Forget what was supplied from the current item on: it did not fit, or a loop goes round again."""
        for name in [name for name, where in self._supplied.items() if where >= self.walk.cursor]:
            del self._supplied[name], self.walk.values[name]

    def completed(self, typed: T, element: Locator | None) -> T:
        """A partly typed step or clause, with the element that it lacked."""
        if missing := self.walk.unbound(typed):
            raise Refusal(f"Supply {', '.join(map(placeholder, missing))} in `values`, or capture it under that name.")
        if not typed.locator or not typed.locator.is_open:
            return typed
        if not element:
            raise Refusal(f"Name in `element` what {typed.locator.parts[0]} stands for.")
        return typed.model_copy(update={"locator": typed.locator.within(element)})

    async def next(
        self, values: dict[str, str], element: Locator | None, through: str = "", recorded_extent: str | None = None
    ) -> None:
        """Finish the current step or gap, or leave a loop, and let the walk run on."""
        walk, identity, extent = self.walk, "", ""
        if walk.is_at_loop_end:
            extent = await self._loop_extent()
            if recorded_extent not in (None, extent):
                raise Refusal("what it goes over has changed")
            item_id, last, walk.loop_start = "", self._index(through), None
        else:
            item, last = self.item(), self._index(through)
            item_id = item.id
            self.supply(values)
            if isinstance(item, Gap):
                require_action(item, self.done_here)
                if may_have_missed_setup(item, self.done_here):
                    walk.leave_undone(item, "only imitated, so what it sets up is missing")
                walk.move_on()
            elif isinstance(item, Clause):
                if not walk.is_typed(item) or values or walk.stuck or walk.plan.examples:
                    raise Refusal(f"{item.id} is a clause. Observe it with expect.")
                last = max(last, walk.cursor)
            elif walk.plan.examples and walk.stuck and not all(map(is_passive, self.done_here)):
                walk.move_on()  # the agent did the step its own way, with the site's real data
            else:
                identity = await self._run(item, element)
        self.record(
            Move(
                kind="next",
                item=item_id,
                values=values,
                element=element,
                through=through,
                identity=identity,
                text=extent,
            )
        )
        await walk.advance(last)

    async def _loop_extent(self) -> str:
        """What decides how often a loop with clauses goes round: how many elements it has, or the page's text."""
        walk = self.walk
        body = walk.plan.items[walk.loop_start : walk.cursor]
        if not any(isinstance(item, Clause) for item in body):
            return ""
        lists = [found for item in body if item.typed and (found := _indexed(item.typed.locator))]
        try:
            counts = [await capture.count(walk.visit, fill(one, walk.values)) for one in lists]
        except (Missed, Unsupported):
            counts = []
        return self.fingerprint(str(counts) if counts else (await self.shown(None))[0])

    async def _run(self, step: Step, element: Locator | None) -> str:
        walk, action = self.walk, self.completed(step.action, element)
        is_chosen = action.locator != step.action.locator or bool(walk.plan.chosen_in(aims(action)))
        identity = await vet_action(walk.visit, step, fill(action, walk.values)) if is_chosen else ""
        await walk.run_step(step, action, self.by if is_chosen else "spec")
        return identity

    def _index(self, item_id: str) -> int:
        ids = [item.id for item in self.walk.plan.items]
        if item_id and item_id not in ids[self.walk.cursor :]:
            raise Refusal(f"{item_id} is not an item that is still to come.")
        return ids.index(item_id) if item_id else -1

    async def skip(self, reason: str, through: str = "") -> None:
        walk, first, start = self.walk, self.item(), self.walk.cursor
        skipped = walk.plan.items[walk.cursor : max(self._index(through), walk.cursor) + 1]
        for item in skipped:
            if not may_be_skipped(item):
                raise Refusal(f"{item.id} is not optional. If it can't be done, submit and say why.")
        text, picture = await self.shown(None) if any(isinstance(item, Clause) for item in skipped) else ("", "")
        for item in skipped:
            if item.id == walk.plan.stop:
                break
            if isinstance(item, Clause):
                walk.observe(
                    item, None, "opinion", "it does not apply", text, True, "waived", opinion=reason, picture=picture
                )
            else:
                walk.forget_tries(item)
            if isinstance(item, Gap) and not item.optional and item.nature != "value":
                walk.leave_undone(item, f"not carried out: {reason}")
            walk.loop_start = None
            walk.move_on()
        if walk.loop_start is not None and walk.loop_start >= start:  # no round was begun
            walk.loop_start = None
        seen = self.fingerprint(text) if picture else ""
        self.record(Move(kind="skip", item=first.id, through=through, reason=reason, text=seen))
        await walk.advance()

    async def repeat(self) -> None:
        walk = self.walk
        if walk.loop_start is None or walk.ended:
            raise Refusal("The plan is not at the end of a loop.")
        walk.cursor, walk.loop_start, self._here = walk.loop_start, None, -1
        self.withdraw_values()
        self.record(Move(kind="repeat", item=""))
        await walk.advance()

    async def expectation_for(self, clause: Clause, move: Move) -> Expectation:
        """What will be measured. Whatever the plan froze wins over what the move offers."""
        walk, frozen, offered = self.walk, clause.expectation, move.expectation
        if is_off_the_page(clause, walk.plan):
            raise Refusal(
                f"{clause.id} is about a call that was not made, so it can't be observed. Submit manual_review."
            )
        self.supply(move.values)
        if frozen and not (offered and may_be_judged(clause, walk.plan)):
            expectation = self.completed(frozen, move.element)
        elif offered:
            require_substance(offered, clause, walk.plan.examples)
            expectation = offered
        else:
            raise Refusal(f"{clause.id} needs a matcher, with its element and value.")
        if isinstance(expected := expectation.expected, Captured) and expected.name not in walk.values:
            raise Refusal(f"{placeholder(expected.name)} was never captured.")
        if expectation.lacks_subject:
            if not move.action:
                raise Refusal("Say with `reading` (and `element`) what the harness should read for this value.")
            require_open_reading(move.action, fill(expectation, walk.values))
            name = f"{clause.id} actual"
            expectation = expectation.model_copy(update={"subject": name})
            try:
                await walk.act(clause, move.action.model_copy(update={"name": name}), self.by, expectation)
            except (Missed, Unsupported) as error:
                raise Refusal(f"Could not read that: {error}") from None
        return expectation

    async def measure(self, clause: Clause, expectation: Expectation) -> Observation | None:
        is_frozen = expectation == clause.expectation and not self.supplied_here()
        try:
            return await self.walk.measure(clause, expectation, "measured" if is_frozen else "chosen")
        except Unsupported as error:
            raise Refusal(str(error)) from None

    async def accept(self, clause: Clause, move: Move, expectation: Expectation, seen: Observation | None) -> None:
        """Record a measurement, and go on once the clause is settled."""
        self.record(move)
        self._covered_here |= literals_covered(expectation, clause)
        if seen and not (seen.held and self.literals_left(clause)):
            self.walk.conclude(clause, seen)
            await self.walk.advance()

    def literals_left(self, clause: Clause) -> list[str]:
        return [] if self.walk.plan.examples else [text for text in clause.literals if text not in self._covered_here]

    async def opine(self, clause: Clause, move: Move, holds: bool | None) -> None:
        """`holds` is None for an opinion that is still to be asked for."""
        walk, element = self.walk, fill(move.element, self.walk.values)
        text, picture = await self.shown(element)
        if holds is None and move.text == self.fingerprint(text):
            holds = True
        seen = walk.observe(
            clause, element, "opinion", clause.text, text, holds, "judged", opinion=move.reason, picture=picture
        )
        walk.focus = element
        self.record(move.model_copy(update={"text": self.fingerprint(text)}))
        walk.conclude(clause, seen.model_copy(update={"held": holds is not False}))
        await walk.advance()

    async def shown(self, element: Locator | None) -> tuple[str, str]:
        """Capture what an opinion is about: its text, and the name of its picture."""
        visit = self.walk.visit
        await visit.traffic.quiet(visit.setting.expect_seconds, 0.1)
        try:
            text, picture = await capture.shown(visit, element)
        except (Missed, Unsupported) as error:
            raise Refusal(f"That element can't be captured: {error}") from None
        name = f"opinion-{len(self.walk.pictures) + 1}.png"
        self.walk.pictures[name] = picture
        whole = visit.redactor.text(text.strip())
        if len(whole) > _LONGEST_SHOWN:  # the digest keeps a change in the rest from going unnoticed
            whole = f"{whole[:_LONGEST_SHOWN]} … [{digest(unfill(whole, self.walk.generated))[:12]}]"
        return whole, name

    def fingerprint(self, text: str) -> str:
        return digest(" ".join(unfill(text, self.walk.generated).split()))[:24]


def _indexed(locator: Locator | None) -> Locator | None:
    """The list that a locator picks from by a variable."""
    parts = locator.parts if locator and not locator.is_open else ()
    index = next((n for n, part in enumerate(parts) if part.kind == "nth" and isinstance(part.value, str)), 0)
    return Locator(parts=parts[:index]) if index else None
