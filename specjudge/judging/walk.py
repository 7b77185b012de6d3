"""One pass through a plan, in order. Typed items run by themselves; the walk waits at the others.

The cursor only moves forward, so an observation always follows the steps before it and precedes those after.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, Literal, TypeVar

from specjudge.browser import capture
from specjudge.browser.actions import Undeclared, perform
from specjudge.browser.capture import Portrait
from specjudge.browser.errors import Crashed, Missed, Unreachable, Unsupported
from specjudge.browser.expectations import measure
from specjudge.browser.visit import Visit
from specjudge.domain.plan import Clause, Gap, PlanItem, Planned, Step, Variable
from specjudge.domain.verdict import Basis, Call, Cause, Done, Observation
from specjudge.domain.vocabulary import Action, Expectation, Locator, lacks_element, show, variables_in
from specjudge.judging import absence, intent
from specjudge.judging.facts import Trouble
from specjudge.judging.risk import aims, require_cover
from specjudge.judging.values import concrete, fill, generate, holds, is_absence
from specjudge.planning.wording import is_off_the_page

T = TypeVar("T")
By = Literal["spec", "agent", "replay"]
UNIQUE = "unique"  # a generated value that the agent may use in names
_LOGIN_POLL_SECONDS = 2


class Tripped(Exception):
    """The guard stopped something that the check did, or the session is gone, so the walk ends."""


class Walk:
    def __init__(
        self, visit: Visit, planned: Planned, login_path: str | None, shared: dict[str, str] | None = None
    ) -> None:
        self.visit, self.planned, self.plan = visit, planned, planned.plan
        variables = {UNIQUE: Variable(kind="letters", length=8)} | self.plan.variables
        self.generated = {name: generate(one) for name, one in variables.items() if one.is_generated}
        for name in self.generated:
            if shared is not None and name != UNIQUE and variables[name].shared:
                self.generated[name] = shared.setdefault(name, self.generated[name])
        self.values: dict[str, Any] = dict(self.generated)
        self.cursor = 0
        self.observations: list[Observation] = []
        self.steps: list[Done] = []
        self.pictures: dict[str, bytes] = {}
        self.guided = False  # an agent or a recording is there to get past gaps
        self.waits_at_examples = False
        self.ended = False
        self.stopped = False  # at the plan's stop
        self.stuck = ""  # why the current item, which was tried, needs the agent
        self.loop_start: int | None = None  # set while the walk waits at the end of a loop
        self.missing_setup = False
        self.trouble: Trouble | None = None
        self.start: Call | None = None
        self.portrait: Portrait | None = None
        self.focus: Locator | None = None  # the element last measured or missed
        self.watched: list[Locator] = []  # a replay must see these before it may call them absent
        self.sighted: set[str] = set()
        self.borne_out: set[str] = set()  # the agent's values by which something was found on the page
        self._doubts: dict[str, Trouble | None] = {}  # of each captured value that says "nothing is there"
        self._login_path = login_path
        self._asks_for_login = intent.asks_for_login(planned, login_path)

    @property
    def current(self) -> PlanItem | None:
        is_over = self.ended or self.visit.fence.tripped.is_set() or self.cursor >= len(self.plan.items)
        return None if is_over else self.plan.items[self.cursor]

    @property
    def is_at_loop_end(self) -> bool:
        return self.loop_start is not None and not self.ended

    @property
    def waiting(self) -> bool:
        return self.current is not None or self.is_at_loop_end

    def unbound(self, thing: Action | Expectation | Locator) -> list[str]:
        return [name for name in variables_in(thing) if name in self.plan.variables and name not in self.values]

    def is_typed(self, item: PlanItem) -> bool:
        typed = item.typed
        if typed is None or self.unbound(typed) or lacks_element(typed):
            return False
        if isinstance(typed, Action):
            return True
        return not typed.lacks_subject and not (is_absence(typed, self.values) and self.unproven_in(typed))

    def unproven_in(self, expectation: Expectation) -> list[str]:
        """The agent's values in it that nothing on the page has borne out."""
        return [name for name in absence.rests_on(expectation, self.plan) if name not in self.borne_out]

    async def advance(self, through: int = -1) -> None:
        """Run all that needs nobody. Optional items need a decision, unless they stand at or before `through`."""
        while self.loop_start is None and not self.stuck and (item := self.current):
            if item.id == self.plan.stop:
                self.stopped = self.ended = True
            elif isinstance(item, Gap):
                if not self._passes_by_itself(item):
                    return
                if item.nature == "setup":
                    self.leave_undone(item, "not carried out")
                self.move_on()
            elif isinstance(item, Clause) and not item.optional and is_off_the_page(item, self.plan):
                self.end(Cause.SPEC_GAP, item, "This asserts on an API or database call, which is never made.")
            elif not self.is_typed(item) or (item.optional and self.cursor > through):
                return
            elif isinstance(item, Step):
                await self.run_step(item, item.action, "spec")
            elif self.plan.examples and self.waits_at_examples:
                return
            else:
                assert item.expectation
                await self.settle(item, item.expectation, "measured")

    def _passes_by_itself(self, gap: Gap) -> bool:
        following = self.plan.items[self.cursor + 1 : self.cursor + 2]
        # A value that is read from the page must be captured now, before the next step changes it.
        acts_next = any(isinstance(item, Step) and not item.optional and item.line != gap.line for item in following)
        reads_page = "await " in gap.source and acts_next
        return self.guided and (gap.nature == "setup" or (gap.nature == "value" and not reads_page))

    def leave_undone(self, gap: Gap, note: str) -> None:
        self.steps.append(Done(item=gap.id, text=gap.text, by="harness", note=note))
        self.withhold_writes()

    def withhold_writes(self) -> None:
        """Without its set-up, a test's writes would hit real data."""
        self.missing_setup, self.visit.fence.writes = True, False

    def move_on(self) -> None:
        items = self.plan.items
        self.stuck, self.cursor = "", self.cursor + 1
        if items[self.cursor - 1].repeats and not (self.cursor < len(items) and items[self.cursor].repeats):
            start = 1 + max((i for i in range(self.cursor) if not items[i].repeats), default=-1)
            body = items[start : self.cursor]
            if any(not isinstance(item, Gap) or item.nature in ("act", "script") for item in body):
                self.loop_start = start

    def follows_gap(self) -> bool:
        return any(isinstance(item, Gap) for item in self.plan.items[: self.cursor])

    def forget_tries(self, step: Step | Gap) -> None:
        """A step may be tried again once the agent has mended the page. A clause never is."""
        self.observations = [seen for seen in self.observations if seen.clause != step.id]

    async def run_step(self, step: Step, action: Action, by: By) -> None:
        self.forget_tries(step)
        try:
            await self.act(step, action, by)
        except Missed as error:
            filled = fill(action, self.values)
            self.focus = filled.locator
            basis: Basis = "example" if self.plan.examples else "measured" if by == "spec" else "chosen"
            self.observe(step, filled.locator, action.kind, str(filled), str(error), False, basis)
            self.stuck = str(error)
            self.ended = not self.plan.examples and not self.follows_gap()
        except Unsupported as error:
            self.end(Cause.SPEC_GAP if isinstance(error, Undeclared) else Cause.HARNESS_DEFECT, step, str(error))
        else:
            self.move_on()

    async def act(self, item: PlanItem, action: Action, by: By, subject_of: Expectation | None = None) -> None:
        """Carry out one action and log it. Raises Missed or Unsupported."""
        is_aimed_by_agent, found_by = self.plan.chosen_in(aims(action)), self.plan.chosen_in(action.locator)
        action, fence = fill(action, self.values), self.visit.fence
        await self._before(item)
        text = fill(item.text, self.values) if by == "spec" else str(action)
        self.steps.append(Done(item=item.id, text=text, by=by, interacts=action.interacts))
        logged = len(self.steps) - 1
        if action.interacts or action.navigates:
            fence.steps_done = len(self.steps)
        try:
            if action.kind == "upload" and not fence.writes:
                fence.block("write", f"an upload of {show(action.values)}", "step")
            if action.interacts and self.missing_setup and self.visit.open_sockets and not fence.rules.websockets:
                fence.block("write", "a step that may write through an open socket", "step")
            if is_aimed_by_agent and by == "spec":
                await self._guarded(require_cover(self.visit, item, action, self.visit.setting.action_seconds))
            value = await self._guarded(perform(self.visit, action))
            if action.interacts:
                self.borne_out.update(found_by)
            if action.kind == "capture":
                value = self.values[action.name] = await self._guarded(self._settled(item, action, value, subject_of))
                self.borne_out.add(action.name)
                self.steps[logged] = self.steps[logged].model_copy(update={"text": f"{text} = {show(value)}"})
            elif action.kind == "goto":
                await self._landed()
        except (Missed, Unsupported) as error:
            self.steps[logged] = self.steps[logged].model_copy(update={"note": f"failed: {error}"})
            raise
        except Unreachable as error:
            self.trouble, self.ended = Trouble(Cause.ENVIRONMENT_DEFECT, str(error)), True
        except Tripped:
            self.ended = True
        finally:
            self.log_notes(item.id)

    async def _settled(self, item: PlanItem, reading: Action, value: Any, subject_of: Expectation | None) -> Any:
        """A value that will be taken for an absence is read again once the page has settled."""
        uses = [subject_of] if subject_of else [one for one in self.plan.expectations if one.subject == reading.name]
        if not any(is_absence(one, {reading.name: value}) for one in uses):
            return value
        self._doubts[reading.name] = await absence.why_unprovable(self.visit, self.planned, item, self._login_path)
        return await perform(self.visit, reading)

    def log_notes(self, item_id: str) -> None:
        self.steps += [Done(item=item_id, text=note, by="harness") for note in self.visit.notes]
        self.visit.notes.clear()

    async def _before(self, item: PlanItem) -> None:
        if item.phase == "after" and not self.portrait:  # the clean-up is about to undo what is worth a picture
            self.portrait = await capture.portrait(self.visit)
        await self.look_out()

    async def look_out(self) -> None:
        for locator in self.watched:
            with suppress(Missed, Unsupported):
                if str(locator) not in self.sighted and await capture.count(self.visit, fill(locator, self.values)):
                    self.sighted.add(str(locator))

    async def _landed(self) -> None:
        """End at once on a page where nothing could be learnt."""
        if not (documents := self.visit.traffic.documents):
            return
        page = documents[-1]
        if not self.start:
            self.start = page
            self.ended = page.failed and not intent.asks_for_error(self.planned, page.status)
        self.ended = self.ended or await self._is_signed_out()

    async def _is_signed_out(self) -> bool:
        if not intent.is_login_url(self.visit.page.url, self._login_path) or self._asks_for_login:
            return False
        survey = await self.visit.main_survey()
        return bool(survey and survey.asks_password)

    async def _until_signed_out(self) -> None:
        with suppress(Crashed):
            await asyncio.sleep(_LOGIN_POLL_SECONDS)
            while not await self._is_signed_out():
                await asyncio.sleep(_LOGIN_POLL_SECONDS)
            return
        await asyncio.Future()  # the work itself reports the crash

    async def settle(self, clause: Clause, expectation: Expectation, basis: Basis) -> None:
        """Measure a clause, and move on if it held."""
        try:
            seen = await self.measure(clause, expectation, basis)
        except Unsupported as error:
            return self.end(Cause.HARNESS_DEFECT, clause, str(error))
        if seen:
            self.conclude(clause, seen)

    def conclude(self, clause: Clause, seen: Observation) -> None:
        if seen.basis == "example":
            self.stuck = f"the example did not hold: {seen.actual}"
        elif seen.held or (clause.soft and seen.held is False):
            self.move_on()
        else:
            self.ended = True

    async def measure(self, clause: Clause, expectation: Expectation, basis: Basis) -> Observation | None:
        """None if the guard ended the walk meanwhile."""
        chosen = absence.rests_on(expectation, self.plan)
        expectation = concrete(expectation, self.values)
        try:
            held, actual = await self._guarded(self._take(clause, expectation))
        except Tripped:
            self.ended = True
            return None
        finally:
            self.log_notes(clause.id)
        self.focus = expectation.locator
        if held and not is_absence(expectation, self.values):
            self.borne_out.update(chosen)
        if held is False and basis == "measured" and self.plan.examples:
            basis = "example"
        elif chosen:
            basis = "chosen"
        about = expectation.locator or expectation.subject
        return self.observe(clause, about, expectation.matcher, expectation.call, actual, held, basis)

    async def _take(self, clause: Clause, expectation: Expectation) -> tuple[bool | None, str]:
        if expectation.is_about_value:
            subject = self.values[expectation.subject]
            held = holds(expectation, subject)
            doubt = self._doubts.get(expectation.subject) if held and is_absence(expectation, self.values) else None
            return self._unprovable(clause, doubt) if doubt else (held, show(subject))
        if is_absence(expectation):
            await self.visit.traffic.quiet(self.visit.setting.expect_seconds, 0)
        result = await measure(self.visit, expectation)
        if result.held and is_absence(expectation):
            if doubt := await absence.why_unprovable(self.visit, self.planned, clause, self._login_path):
                return self._unprovable(clause, doubt)
            result = await measure(self.visit, expectation)  # it may have appeared while the page settled
        return result.held, result.actual

    def _unprovable(self, clause: Clause, doubt: Trouble) -> tuple[None, str]:
        self.end(doubt.cause, clause, f"An absence proves nothing here: {doubt.detail}.")
        return None, doubt.detail

    def observe(
        self, item: PlanItem, about: object, matcher: str, expected: str, actual: str, held: bool | None, basis: Basis,
        **more: str,
    ) -> Observation:  # fmt: skip
        seen = Observation(
            clause=item.id, locator=str(about or ""), matcher=matcher, expected=expected, actual=actual,
            url=self.visit.page.url, held=held, basis=basis, after_step=len(self.steps), **more,
        )  # fmt: skip
        self.observations.append(seen)
        return seen

    def end(self, cause: Cause, item: PlanItem, detail: str) -> None:
        self.trouble, self.ended = Trouble(cause, f"{item.where}: {detail}"), True

    async def _guarded(self, work: Awaitable[T]) -> T:
        """Don't wait out a time-out after the guard has blocked the step, or the session has ended."""
        tripped = self.visit.fence.tripped
        working, signed_out = asyncio.ensure_future(work), asyncio.ensure_future(self._until_signed_out())
        waits: list[asyncio.Future[Any]] = [working, signed_out, asyncio.ensure_future(tripped.wait())]
        try:
            if not tripped.is_set():
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if tripped.is_set() or not working.done():
                if working.done():
                    working.exception()  # no longer of interest
                raise Tripped
            return working.result()
        finally:
            for wait in waits:
                wait.cancel()

    async def clean_up(self) -> None:
        """After a walk that ended early, run the typed steps of `afterEach`, if there may be something to undo."""
        fence, items = self.visit.fence, self.plan.items
        if not (fence.wrote and fence.writes) or self.cursor >= len(items) or items[self.cursor].phase == "after":
            return
        fence.tripped.clear()
        for item in (item for item in items if item.phase == "after" and not isinstance(item, Clause)):
            if not isinstance(item, Step) or item.optional or not self.is_typed(item):
                break
            try:
                await self.act(item, item.action, "spec")
            except (Missed, Unsupported):
                break
        await self.visit.drain()
