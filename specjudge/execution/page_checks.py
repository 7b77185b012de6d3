"""Whether the page is one that the test means: no login page, no error page, and none on which anything is absent."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NoReturn

from specjudge.browser.actions import perform
from specjudge.browser.elements import place_of
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.expectations import measure
from specjudge.browser.session import CALM_SECONDS, FrameState, Session
from specjudge.domain.plan import PlanItem, Planned, Step
from specjudge.domain.urls import origin
from specjudge.domain.verdict import ABORTED, Cause, NetworkCall, Observation, Obstacle
from specjudge.domain.vocabulary import Action, Expectation, Locator, placeholder, texts
from specjudge.execution import absences, error_page
from specjudge.execution.login_page import LoginPage
from specjudge.execution.page_states import presences, state_at
from specjudge.execution.variables import Variables
from specjudge.verdicts.log import (
    Event,
    GaveUp,
    LoginPageUsed,
    Revised,
    StartErrorExpected,
    StartPageAnswered,
    TurnedAway,
)

_NO_ANCHOR = (
    "nothing that the test has found or expects is on this page, so it may be any page. "
    "Have the test also expect something that is there"
)


class CannotGoOn(Exception):
    """The check ends here. The log says why."""


@dataclass(frozen=True)
class _Absence:
    seen: Observation
    expectation: Expectation
    # Of a value: all values as they were then, and the readings on this page that it rests on, if it rests on any.
    values: dict[str, Any] = field(default_factory=dict)
    readings: list[Action] | None = None


class PageChecks:
    """A part of `CheckRun`, which tells it what was done and found. `position` is always the plan's current item."""

    def __init__(
        self,
        session: Session,
        planned: Planned,
        variables: Variables,
        login_path: str | None,
        log: Callable[[Event], None],
    ) -> None:
        self._session, self._planned, self._variables, self._log = session, planned, variables, log
        self._login = LoginPage(session, planned.plan, variables, login_path)
        self._anchors = absences.Anchors(session)
        self.has_seen_login = False
        self._uses_login = False
        self._start: NetworkCall | None = None
        self._expected_errors: list[NetworkCall] = []
        self._held: set[str] = set()  # clauses
        # Since the last step that changed the page:
        self._absences: list[_Absence] = []
        self._readings: dict[str, Action] = {}
        self._found: list[Expectation] = []
        # Each value that a clause may take for an absence: what it was once the page had settled, or the doubt.
        self._settled: dict[str, Any] = {}

    async def before_interaction(self, action: Action, position: int) -> None:
        """Its element is there by now."""
        state = await self._session.main_state()
        await self.require_session(position, state)
        if action.locator:
            self._anchors.note(action.locator, state)

    async def after_action(self, action: Action, position: int) -> None:
        self._login.note(action)
        if action.kind == "capture":
            self._settled.pop(action.name, None)
            self._readings[action.name] = action
        if action.locator and _finds_its_element(action, self._variables.values.get(action.name)):
            self._anchors.note(action.locator)
        if action.kind == "goto" and (documents := self._session.traffic.documents):
            if not self._start:
                self._note_start(documents[-1], position + 1)
            # An app may rewrite its URL soon after loading, so a test that asks for the URL is not kept waiting.
            if not any(map(_asks_for_url, self._planned.plan.items[position + 1 : position + 2])):
                await self.require_session(position + 1, needs_form=True)

    def _note_start(self, page: NetworkCall, position: int) -> None:
        self._start = page
        self._log(StartPageAnswered(page))
        if page.failed and error_page.asserts_status(self._planned, page):
            self._expect_error(page)
        elif page.failed and not any(one.names_content for one in presences(state_at(self._planned.plan, position))):
            raise CannotGoOn

    def _expect_error(self, page: NetworkCall) -> None:
        self._expected_errors.append(page)
        if page is self._start:
            self._log(StartErrorExpected())

    async def after_holding(self, seen: Observation, expectation: Expectation) -> None:
        """An expectation about the page has its values filled in."""
        self._held.add(seen.clause)
        if expectation.is_about_value:
            if self._variables.is_absence(expectation):
                names = self._variables.page_inputs(expectation.subject)
                values = {
                    **self._variables.values,
                    **{name: self._settled[name] for name in names if name in self._settled},
                }
                here = [name for name in names if name not in self._settled]
                readings = [self._readings[name] for name in here if name in self._readings] if here else None
                self._absences.append(_Absence(seen, expectation, values, readings))
            return
        if expectation.is_absence:
            self._absences.append(_Absence(seen, expectation))
            return
        self._found.append(expectation)
        if expectation.locator:
            self._anchors.note(expectation.locator)
        page = next(reversed(self._session.traffic.documents), None)
        if page and page.failed and await error_page.is_shown_by(self._session, self._planned, page, expectation):
            self._expect_error(page)

    async def after_missing(self, seen: Observation, expectation: Expectation) -> None:
        """A test that reads a value without waiting passes against mocks, and loses the race on a healthy site."""
        if expectation.wants_visible and seen.actual.endswith(" elements match") and self._follows_new_url(seen):
            why = (
                f"It found that {seen.actual}. Playwright may look sooner, and still see the page from before the click"
            )
            self._log(seen.model_copy(update={"held": None, "actual": why}))
            self._give_up_at(seen, Cause.SPEC_GAP, why)
        readings = [self._readings[name] for name in self._variables.inputs(expectation) if name in self._readings]
        if not (readings and expectation.is_about_value):
            return
        await self._session.traffic.quiet(self._session.settings.expect_seconds, CALM_SECONDS)
        with suppress(Missed, Unsupported):
            later = {reading.name: await perform(self._session, reading) for reading in readings}
            if self._variables.decide(expectation, later)[0]:
                why = f"It found {seen.actual}, and held a moment later. The site is slow here, or the test must wait"
                self._log(seen.model_copy(update={"held": None, "actual": why}))
                self._give_up_at(seen, Cause.SPEC_GAP, why)

    def _follows_new_url(self, seen: Observation) -> bool:
        """An app that routes in the page changes its URL before it draws the next page."""
        *_, click, check = (None, None, *self._planned.plan.before(seen.clause))
        return isinstance(click, Step) and click.action.interacts and _asks_for_url(check)

    def _give_up_at(self, seen: Observation, cause: Cause, why: str) -> NoReturn:
        item = self._planned.plan.item(seen.clause)
        assert item
        self._log(GaveUp(Obstacle(cause, f"{item.where}: {why}.")))
        raise CannotGoOn

    def forget(self, withdrawn: list[Observation]) -> None:
        self._absences = [one for one in self._absences if not any(one.seen is seen for seen in withdrawn)]

    def note_opinion(self, element: Locator | None) -> None:
        if element:
            self._anchors.note(element)

    async def require_session(
        self, position: int, state: FrameState | None = None, *, needs_form: bool = False, is_in_doubt: bool = False
    ) -> None:
        """End the check on a login page that the test does not expect."""
        if self._uses_login or not (state := state or await self._session.main_state()):
            return
        if (state.asks_password or not needs_form) and await self._is_turned_away(state, position, is_in_doubt):
            self._log(TurnedAway(self._session.page.url))
            raise CannotGoOn

    async def _is_turned_away(self, state: FrameState, position: int, is_in_doubt: bool) -> bool:
        is_likely = self._login.is_likely(state, is_in_doubt=is_in_doubt)
        if not self._login.is_certain(state) and not (
            is_likely and (self._uses_login or not await self._anchors.any_is_shown())
        ):
            return False
        self.has_seen_login = True
        if not (await self._login.is_expected(position) or self._only_passes_through(position)):
            return True
        self._uses_login = True
        self._log(LoginPageUsed())
        return False

    def _only_passes_through(self, position: int) -> bool:
        """A test that is signed out on purpose may meet a login page on its way, and use nothing of it."""
        here = state_at(self._planned.plan, position)
        return self._planned.check.use.signed_out and all(isinstance(one, Step) and not one.locator for one in here)

    async def leave(self, position: int) -> None:
        """Before a step changes the page, and at the end: confirm what was measured on it."""
        start, has_measured = self._start, self._absences or self._found
        if start and start.failed and start not in self._expected_errors:
            raise CannotGoOn
        if has_measured:
            await self.require_session(position)
        readings = [reading for name, reading in self._readings.items() if self._may_prove_absence(name)]
        if self._absences or readings:
            await self._confirm_absences(position, readings)
        self._found, self._readings = [], {}

    def _may_prove_absence(self, name: str) -> bool:
        """Whether a clause, here or on a later page, may take this reading to say that something is not there."""
        variables = self._variables
        for clause in (one for one in self._planned.plan.clauses if one.id not in self._held):
            if name in variables.inputs([placeholder(condition) for condition in clause.when]):
                return True
            expectation = clause.expectation
            if expectation and expectation.is_about_value:
                uses_it = not expectation.subject or name in variables.inputs(placeholder(expectation.subject))
                if uses_it and (expectation.is_absence or variables.is_nothing(name)):
                    return True
        return False

    async def _confirm_absences(self, position: int, readings: list[Action]) -> None:
        pending, self._absences = self._absences, []
        is_on_page = readings or any(not one.expectation.is_about_value or one.readings is not None for one in pending)
        doubt = await self._doubt(position, [one.expectation for one in pending]) if is_on_page else None
        for reading in readings:
            self._settled[reading.name] = self._variables.values[reading.name]
            with suppress(Missed, Unsupported):
                self._settled[reading.name] = doubt or await perform(self._session, reading)
        for one in pending:
            if own_doubt := await self._doubt_of(one, doubt):
                self._log(Revised(one.seen, one.seen.model_copy(update={"held": None, "actual": own_doubt.detail})))
                self._give_up_at(one.seen, own_doubt.cause, f"An absence proves nothing here: {own_doubt.detail}")

    async def _doubt_of(self, absence: _Absence, of_page: Obstacle | None) -> Obstacle | None:
        expectation = absence.expectation
        if expectation.is_about_value:
            doubts = [*absence.values.values(), None if absence.readings is None else of_page]
            if doubt := next((one for one in doubts if isinstance(one, Obstacle)), None):
                return doubt
            try:
                later = {reading.name: await perform(self._session, reading) for reading in absence.readings or ()}
                still_holds, actual = self._variables.decide(expectation, absence.values | later)
            except (Missed, Unsupported) as error:
                still_holds, actual = False, str(error)
        elif of_page or any(found.locator == expectation.locator for found in self._found):
            return of_page  # a test that expects the element as well is about how it changes
        else:
            result = await measure(self._session, expectation, at_once=True)
            still_holds, actual = result.held, result.actual
        return (
            None
            if still_holds
            else Obstacle(Cause.PRODUCT_DEFECT, f"it held only until the page had settled, and then found {actual}")
        )

    async def _doubt(self, position: int, expectations: list[Expectation]) -> Obstacle | None:
        session, here = self._session, state_at(self._planned.plan, position)
        state = await absences.settled_state(session)
        page = next(reversed(session.traffic.documents), None)
        if page and page.failed and page not in self._expected_errors:
            return Obstacle(Cause.PRODUCT_DEFECT, f"this is an error page ({page.status})")
        if isinstance(state, Obstacle):
            return state
        calls = session.traffic.calls_of_page()
        has_aborted = any(call.error == ABORTED for call in calls)
        expects_error = (
            has_aborted or (page and page.failed) or any(map(absences.ERROR_WORDS.search, texts(self._found)))
        )
        if (message := absences.error_message(state)) and not expects_error:
            return Obstacle(Cause.PRODUCT_DEFECT, f'this is an error page ("{message}")')
        if await self._is_turned_away(state, position, is_in_doubt=True):
            return Obstacle(Cause.ENVIRONMENT_DEFECT, "this is the login page")
        if call := absences.failed_call(
            calls, session.traffic.calls, self._expected_statuses(), shows_answer=bool(self._found)
        ):
            rule = json.dumps([f"{call.method} {origin(call.url)}/*"])
            advice = "" if call.own else f". If the page can do without it, set [guard] ignore = {rule}"
            return Obstacle(Cause.PRODUCT_DEFECT, f"a call of the page failed: {call}{advice}")
        looks_in_frames = any("contentFrame" in str(one.locator) for one in expectations)
        if blocked := absences.blocked_read(session, looks_in_frames=looks_in_frames):
            return blocked
        if session.traffic.uncaught and not has_aborted:
            return Obstacle(Cause.PRODUCT_DEFECT, f"the page's script failed: {session.traffic.uncaught[0]}")
        expected: list[Locator] = [one.locator for one in expectations if one.locator and not _may_be_missing(one)]
        expected += [
            self._variables.fill(item.action.locator)
            for item in here
            if isinstance(item, Step) and item.action.locator and item.action.interacts
        ]
        has_anchor = self._anchors.shows_nothing_new(state) or await self._anchors.any_is_shown(expected)
        has_anchor = has_anchor or any(
            found.locator and found.wants_visible and found.names_content for found in self._found
        )
        return None if has_anchor or await self._shows_landmark(here) else Obstacle(Cause.SPEC_GAP, _NO_ANCHOR)

    async def _shows_landmark(self, here: tuple[PlanItem, ...]) -> bool:
        plan = self._planned.plan
        for landmark in plan.landmarks if here[:1] == plan.items[1:2] else ():
            with suppress(Missed, Unsupported):
                is_error = any(map(absences.ERROR_WORDS.search, texts(landmark)))
                is_content = landmark.locator and (await place_of(self._session, landmark.locator)).in_content
                if is_content and not is_error and (await measure(self._session, landmark, at_once=True)).held:
                    return True
        return False

    def _expected_statuses(self) -> set[int]:
        plan, values = self._planned.plan, self._variables.values
        awaited = [(values.get(str(one.options.get("keep"))) or {}).get("status") for one in plan.actions]
        # A status counts as awaited only if the test spells it out.
        awaited = [status for status in awaited if any(str(status) in one.formula for one in plan.variables.values())]
        is_signed_out = self._uses_login or self._planned.check.use.signed_out
        return {status for status in awaited if isinstance(status, int)} | ({401} if is_signed_out else set())


def _asks_for_url(item: PlanItem | None) -> bool:
    typed = item.typed if item else None
    return typed.kind == "wait_url" if isinstance(typed, Action) else typed is not None and typed.matcher == "toHaveURL"


def _finds_its_element(action: Action, value: Any) -> bool:
    if action.kind == "capture":
        return bool(value) or action.values[0] not in ("count", "visible", "texts", "inner_texts", "script")
    return action.kind != "wait_for" or action.values[:1] in ((), ("visible",), ("attached",))


def _may_be_missing(absence: Expectation) -> bool:
    """An empty field or a box that is not ticked is on the page, and was found there."""
    return absence.matcher in ("toBeVisible", "toBeHidden", "toBeAttached", "toHaveCount")
