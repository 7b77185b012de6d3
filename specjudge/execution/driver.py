"""Carrying out one step, or measuring one clause, in the browser."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, Literal, TypeVar

from specjudge.browser import elements, snapshots
from specjudge.browser.actions import perform, wait_for_element
from specjudge.browser.api_calls import ApiCalls
from specjudge.browser.errors import Crashed, Missed, Unreachable, Unsupported
from specjudge.browser.expectations import measure
from specjudge.browser.navigation import watch
from specjudge.browser.session import CALM_SECONDS, Session
from specjudge.domain.plan import Clause, PlanItem, Planned
from specjudge.domain.verdict import Basis, Cause, Observation, Obstacle, StepTaken
from specjudge.domain.vocabulary import Action, Expectation, Locator, placeholder, show
from specjudge.execution.approvals import Approvals
from specjudge.execution.page_checks import CannotGoOn, PageChecks
from specjudge.execution.page_states import changes_page
from specjudge.execution.risky_controls import aims, require_same_risk
from specjudge.execution.variables import Variables
from specjudge.verdicts.log import Event, GaveUp

T = TypeVar("T")
By = Literal["spec", "agent", "replay"]
_LOGIN_POLL_SECONDS = 2
_LONGEST_SHOWN = 2_000


class Driver:
    """A part of `CheckRun`, which decides what is due. Its methods raise CannotGoOn when the check must end."""

    def __init__(
        self, session: Session, planned: Planned, variables: Variables, page: PageChecks, approvals: Approvals,
        log: Callable[[Event], None],
    ) -> None:  # fmt: skip
        self._session, self._policy, self._plan = session, session.request_policy, planned.plan
        self._variables, self._page, self._approvals, self._log = variables, page, approvals, log
        self.api = ApiCalls(session)
        self._steps = 0
        self.page_changes = 0
        self._chosen_at: PlanItem | None = None  # where the agent last chose something, since the spec opened a page
        self.snapshot: snapshots.PageSnapshot | None = None  # from before the clean-up
        self.watched: list[Locator] = []  # a replay must see these before it may call them absent
        self.sighted: set[str] = set()

    def log_step(self, step: StepTaken) -> None:
        self._steps += 1
        self._log(step)

    def log_notes(self, item_id: str) -> None:
        """What the browser did by itself, such as dismissing a dialog."""
        notes, self._session.notes = self._session.notes, []
        for note in notes:
            self.log_step(StepTaken(item=item_id, text=note, by="harness"))

    async def perform(self, item: PlanItem, action: Action, by: By, position: int | None) -> None:
        """Raises Missed or Unsupported if it can't be done. In a clean-up there is no position, and no page check."""
        is_aimed_by_agent, found_by = self._variables.chosen_in(aims(action)), self._variables.chosen_in(action.locator)
        is_as_written = by == "spec" and not (self._plan.examples and action != item.typed)
        shown, action = self._variables.fill(action), self._variables.resolve(action)
        if changes_page(action) or (action.kind == "request" and action.values[0] != "GET"):
            if position is not None:
                await self._unless_cut_short(self._page.leave(position))
            if not action.interacts:
                await self._session.drain()
        if (
            item.phase == "after" and not self.snapshot and self._session.traffic.documents
        ):  # the clean-up is about to undo what is worth a picture
            self.snapshot = await snapshots.page_snapshot(self._session)
        await self.note_sightings()
        self.page_changes += changes_page(action)
        target = placeholder(action.name)  # in a loop, it still has the last round's value
        written = target.join(map(self._variables.fill, item.text.split(target)))
        text, note = written if is_as_written else str(shown), ""
        value: Any = None
        try:
            if is_aimed_by_agent and by == "spec":
                await self._unless_cut_short(
                    require_same_risk(self._session, item, action, self._session.settings.action_seconds), position
                )
            if action.interacts:
                await self._unless_cut_short(wait_for_element(self._session, action), position)
                if position is not None:
                    await self._page.before_interaction(action, position)
            if action.kind == "capture" and (by != "spec" or self._plan.examples):
                # Only a spec that was written for a real back end says when its values are ready.
                await self._session.traffic.quiet(self._session.settings.expect_seconds, CALM_SECONDS)
            is_chosen = by != "spec" or bool(is_aimed_by_agent) or item.optional
            if action.kind == "request":
                approver = partial(self._approvals.allows, chosen_at=item, item=item) if is_chosen else None
                body = {"data": self._variables.evaluate(f"({action.code})")} if action.code else {}
                value = await self.api.send(action, body, approver)
            elif "condition" in action.options:
                accepts = partial(
                    self._variables.holds_for, str(action.options["condition"]), str(action.options["each"])
                )
                await watch(self._session, action, accepts)
            elif action.kind == "compute":
                value = self._variables.define(action.name, action.code)
            else:
                self._tell_policy(item, action, is_chosen=is_chosen)
                # While a page loads, the one before it may still show a login form.
                value = await self._carry_out(action, None if action.navigates else position)
            if action.interacts:
                self._variables.note_found(found_by)
            text += self._keep(action, value, by)
            if position is not None:
                await self._page.after_action(action, position)
        except (Missed, Unsupported) as error:
            note = f"failed: {error}"
            raise
        except Unreachable as error:
            self._log(GaveUp(Obstacle(Cause.ENVIRONMENT_DEFECT, str(error))))
            raise CannotGoOn from None
        finally:
            self.log_step(StepTaken(item=item.id, text=text, by=by, interacts=action.interacts, note=note))
            self.log_notes(item.id)

    def _keep(self, action: Action, value: Any, by: By) -> str:
        """Gives what the step's text says of its value."""
        if action.kind in ("capture", "script", "body", "request") or "keep" in action.options:
            name = str(action.options.get("keep", action.name))
            self._variables.capture(name, value, is_of_page=action.kind == "capture")
        if action.kind == "request":
            body = self._session.redactor.text(value["text"])[:_LONGEST_SHOWN] if by == "agent" else ""
            return f" = {value['status']} {body}".rstrip()
        if action.kind not in ("capture", "compute") or action.values == ("cookies",):
            return ""
        shown = (
            show(value[0])
            if action.kind == "capture" and action.code and value
            else str(value)
            if action.code
            else show(value)
        )
        return f" = {self._session.redactor.text(shown)[:_LONGEST_SHOWN]}"

    def _tell_policy(self, item: PlanItem, action: Action, *, is_chosen: bool) -> None:
        policy = self._policy
        if action.interacts or action.navigates:
            policy.note_step(self._steps + 1, interacts=action.interacts)
            self._session.traffic.note_page_change()
        # The spec's own "Confirm" answers whatever the agent opened, so its writes are held too.
        if is_chosen and not action.only_waits:
            self._chosen_at = item
        elif action.kind == "goto":
            self._chosen_at = None
        if not action.only_waits:
            policy.hold_writes_for(
                partial(self._approvals.allows, chosen_at=self._chosen_at, item=item) if self._chosen_at else None
            )
        permissions = policy.permissions
        if action.kind == "upload" and not permissions.writes:
            policy.block("write", f"an upload of {show(action.values)}", "step")
        if (
            action.interacts
            and permissions.why_no_writes
            and self._session.open_sockets
            and not policy.rules.websockets
        ):
            policy.block("write", "a step that may write through an open socket", "step")

    async def _carry_out(self, action: Action, position: int | None) -> Any:
        """The time that a held write waits for its approval is not the site's."""
        held = self._policy.writes_held
        try:
            value = await self._unless_cut_short(perform(self._session, action), position)
        except Missed:
            if self._policy.writes_held == held:
                raise
            await self._policy.approvals_finished()
            value = (
                await self._unless_cut_short(perform(self._session, action), position) if action.only_waits else None
            )
        if self._policy.holds_writes and not action.only_waits:
            await self._unless_cut_short(self._session.drain())
        return value

    async def measure(
        self, clause: Clause, expectation: Expectation, basis: Basis, position: int, *, at_once: bool = False
    ) -> Observation:
        """The caller logs what it gives."""
        chosen, filled = self._variables.chosen_for(expectation), expectation
        try:
            filled = self._variables.resolve(expectation)
            if expectation.is_about_value:
                held, actual = self._variables.decide(expectation)
            else:
                held, actual = await self._unless_cut_short(self._measure_page(filled, at_once), position)
        except Missed as error:
            held, actual = False, str(error)
        finally:
            self.log_notes(clause.id)
        if held and not self._variables.is_absence(expectation):
            self._variables.note_found(chosen)
        if chosen and basis != "untaken":
            basis = "chosen"
        about = filled.locator or filled.subject
        seen = self.observation(clause, about, filled.matcher, self._variables.shown(filled).call, actual, held, basis)
        if held:
            await self._page.after_holding(seen, expectation if expectation.is_about_value else filled)
        return seen

    async def _measure_page(self, expectation: Expectation, at_once: bool) -> tuple[bool, str]:
        held = self._policy.writes_held
        result = await measure(self._session, expectation, at_once=at_once)
        if not result.held and self._policy.writes_held > held:
            await self._policy.approvals_finished()
            result = await measure(self._session, expectation)
        return result.held, result.actual

    def observation(
        self, item: PlanItem, about: object, matcher: str, expected: str, actual: str, held: bool | None, basis: Basis,
        **more: str,
    ) -> Observation:  # fmt: skip
        return Observation(
            clause=item.id, locator=str(about or ""), matcher=matcher, expected=expected, actual=actual,
            url=self._session.page.url, held=held, basis=basis, after_step=self._steps, **more,
        )  # fmt: skip

    async def note_sightings(self) -> None:
        for locator in self.watched:
            with suppress(Missed, Unsupported):
                if str(locator) not in self.sighted and await elements.count(
                    self._session, self._variables.fill(locator)
                ):
                    self.sighted.add(str(locator))

    async def _unless_cut_short(self, work: Awaitable[T], position: int | None = None) -> T:
        """Don't wait out a time-out after the guard has blocked the step, or the session has ended."""
        blocked = self._policy.step_blocked
        working = asyncio.ensure_future(work)
        waits: list[asyncio.Future[Any]] = [working, asyncio.ensure_future(blocked.wait())]
        waits += [asyncio.ensure_future(self._until_turned_away(position))] if position is not None else []
        try:
            if not blocked.is_set():
                await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            if blocked.is_set() or not working.done():
                if working.done():
                    working.exception()  # no longer of interest
                raise CannotGoOn
            return working.result()
        finally:
            for wait in waits:
                wait.cancel()

    async def _until_turned_away(self, position: int) -> None:
        try:
            while True:
                await asyncio.sleep(_LOGIN_POLL_SECONDS)
                await self._page.require_session(position, needs_form=True)
        except CannotGoOn:
            return
        except Crashed:
            await asyncio.Future()  # the work itself reports the crash
