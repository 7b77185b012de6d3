"""Measuring a mocked test on live data: by a live rule, with live values, or by trying its example."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.live_texts import visible_texts
from specjudge.browser.readings import read
from specjudge.browser.session import CALM_SECONDS, Session
from specjudge.domain.live import LiveFormula, examples_in, variable_of, with_live_values
from specjudge.domain.mocks import leaves
from specjudge.domain.plan import Clause, Plan, PlanItem
from specjudge.domain.verdict import Basis, Cause, Observation
from specjudge.domain.vocabulary import Action, Expectation, Locator, as_text, placeholder, show
from specjudge.execution import formula_checks
from specjudge.execution.driver import Driver
from specjudge.execution.live_inputs import Evaluation, LiveInputs, ServerError, Unmeasurable
from specjudge.execution.mocks import Mocks, words_of
from specjudge.execution.page_checks import PageChecks
from specjudge.execution.variables import Variables
from specjudge.redaction import MASK
from specjudge.verdicts.log import Event, ExampleDiffered

T = TypeVar("T", bound=Action | Expectation)

_POLL_SECONDS = 0.25


@dataclass
class _Value:
    live: LiveFormula
    by: str  # "spec", "agent" or "replay"
    found: Evaluation | None = None
    page_changes: int = 0  # how many there had been when it was worked out


class Examples:
    """A part of `CheckRun`. Its methods raise Unmeasurable where a formula proves nothing."""

    def __init__(
        self, session: Session, plan: Plan, variables: Variables, driver: Driver, page: PageChecks, mocks: Mocks,
        log: Callable[[Event], None],
    ) -> None:  # fmt: skip
        self._session, self._plan, self._variables, self._driver = session, plan, variables, driver
        self._page, self._mocks, self._log = page, mocks, log
        self._inputs = LiveInputs(session, driver.api, mocks)
        self._values = {one.example: _Value(one, "spec") for one in plan.live if one.example}
        self._found: set[str] = set()  # the words of what has been on the page
        self._waited_at = -1  # on this state of the page, an example has already used up its time-out

    def define(self, values: Iterable[LiveFormula], by: str) -> None:
        self._values |= {one.example: _Value(one, by) for one in values if not self.has(one)}

    def has(self, value: LiveFormula) -> bool:
        return value.example in self._values and self._values[value.example].live == value

    def author_in(self, item: PlanItem) -> str:
        """Who wrote the live values that it uses, or "" if it uses none."""
        authors = {self._values[example].by for example in examples_in(item.typed, self._values)}
        return next((one for one in ("agent", "replay", "spec") if one in authors), "")

    async def with_values(self, typed: T) -> T:
        for value in (self._values[example] for example in examples_in(typed, self._values)):
            if not value.found:
                value.found, value.page_changes = await self._work_out(value), self._driver.page_changes
                self._variables.give_live(variable_of(value.live.example), value.found.value, value.by != "spec")
                self._mocks.examples[as_text(value.found.value)] = value.live.example
        return with_live_values(typed, self._values)

    async def _work_out(self, value: _Value) -> Evaluation:
        async def attempt() -> tuple[Evaluation, bool]:
            found = await self._inputs.evaluate(value.live.formula, is_agents=value.by != "spec")
            is_given = type(found.value) in (str, int, float) and as_text(found.value).strip() not in ("", "nan")
            return found, is_given and not found.empty_input

        try:
            found, is_given = await self._until_true(attempt, self._session.settings.expect_seconds)
            if not is_given:
                given = show(found.value) if isinstance(found.value, str) else str(found.value)[:200]
                raise await self._lack(found, f"gave {found.thrown or given}, and must give a text or a number")
            if value.by == "agent":
                await self._require_own_idea(value.live, found)
        except Unmeasurable as error:
            raise error.of(f"The live value {value.live}") from None
        return found

    async def _until_true(
        self, attempt: Callable[[], Awaitable[tuple[Evaluation, bool]]], seconds: float
    ) -> tuple[Evaluation, bool]:
        await self._session.traffic.quiet(self._session.settings.expect_seconds, CALM_SECONDS)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            with suppress(ServerError):  # the page may try again
                if (outcome := await attempt())[1]:
                    return outcome
            await asyncio.sleep(_POLL_SECONDS)
        return await attempt()

    async def _lack(self, found: Evaluation, otherwise: str) -> Unmeasurable:
        has_data = await self._inputs.api_has_data(found)
        if not found.empty_input:
            cause = Cause.PRODUCT_DEFECT if found.answers and await self._mocks.drift() else Cause.SPEC_GAP
            return Unmeasurable(otherwise, cause, lacks_data=bool(found.answers) and not has_data)
        if has_data:
            return Unmeasurable(f"found nothing in {found.empty_input}, though the API has data", Cause.PRODUCT_DEFECT)
        return Unmeasurable(f"found nothing in {found.empty_input}, and the API has no such data", lacks_data=True)

    async def _require_own_idea(self, live: LiveFormula, found: Evaluation) -> None:
        """Tomorrow the data is another, and a formula of the agent's must still mean the same."""
        if not found.inputs or MASK in str(found.value):
            raise Unmeasurable("must read its value from api() or texts(), and not from a secret")
        answers = [answer.json for answer in (await self._session.traffic.api_answers()).values()]
        known = [one.text for one in self._plan.sources]
        known += [str(leaf) for call in await self._mocks.calls() for leaf in leaves(call.mock.json)]
        if copied := formula_checks.copied_data(live.formula, found.inputs, answers + found.answers, "\n".join(known)):
            raise Unmeasurable(f"repeats tonight's data ({copied}), and would be wrong when that changes")

    async def measure(self, clause: Clause, expectation: Expectation, position: int) -> Observation:
        """The spec's own assertion, with whatever live values there are."""
        typed = await self.with_values(expectation)
        used = [self._values[example] for example in examples_in(expectation, self._values)]
        has_waited = self._waited_at == self._driver.page_changes and not used and "timeout" not in typed.options
        seen = await self._driver.measure(clause, typed, "measured", position, at_once=has_waited)
        if not seen.held and not typed.is_about_value:  # a mock answers at once, and the site's data may be on its way
            await self._session.traffic.quiet(self._session.settings.expect_seconds * 3, CALM_SECONDS)
            seen = await self._driver.measure(clause, typed, "measured", position, at_once=True)
            self._waited_at = self._driver.page_changes
        if not seen.held and "Text" in typed.matcher and seen.actual.startswith(("[", '"')):
            shown, _ = await self.shown(clause)  # Playwright runs the cells of a row together
            seen = seen.model_copy(update={"actual": show(shown[0] if len(shown) == 1 else shown)})
        if seen.held and self._variables.is_absence(typed):
            return await self._doubt_absence(clause, typed, seen)
        actual, seen = seen.actual, self.with_inputs(clause, seen)
        if not seen.held:
            return seen if self._plan.is_bound_live(clause) else await self.left_open(clause, seen)
        if refusal := await self._mocks.refusal_behind(typed):
            why = f"it is there, but not from the data that the test means, as {refusal}"
            return await self.left_open(clause, seen.model_copy(update={"held": False, "actual": why}))
        self._found.update(words_of(typed))
        await self._require_other_source(used, self._variables.fill(typed.locator))
        texts = [as_text(one.found.value) for one in used if one.found]
        return self._unless_suspect(clause, seen, [*texts, actual]) if used else seen

    def with_inputs(self, item: PlanItem, seen: Observation) -> Observation:
        used = (self._values[example] for example in examples_in(item.typed, self._values))
        where = "; ".join(f"{one.live} gave {show(one.found.value)}" for one in used if one.found)
        return seen.model_copy(update={"actual": f"{seen.actual}, where {where}"}) if where else seen

    async def _doubt_absence(self, clause: Clause, typed: Expectation, seen: Observation) -> Observation:
        """The mock's data is absent from any page of the live site, whatever the steps did."""
        is_mocks = await self._mocks.source_of(typed) == "mock" and not self._found.issuperset(words_of(typed))
        if (is_mocks and not self._plan.is_bound_live(clause)) or self._variables.unproven_in(typed):
            self._page.forget([seen])
            why = "it was never on this page, so its absence proves nothing"
            return await self.left_open(clause, seen.model_copy(update={"held": False, "actual": why}))
        return seen

    async def _require_other_source(self, used: list[_Value], element: Locator | None) -> None:
        for value in (one for one in used if one.found and one.page_changes == self._driver.page_changes):
            for selector in value.found.selectors if value.found and element else ():
                if (await visible_texts(self._session, selector, element)).overlaps:
                    raise Unmeasurable(
                        f"The live value {value.live} is read from the very element that it is to check."
                    )

    async def left_open(self, item: PlanItem, miss: Observation) -> Observation:
        """A miss that no annotation makes binding, with what the mocks can tell of it."""
        author = self.author_in(item)
        is_wording = not author and await self._mocks.source_of(item.typed) == "site"
        drift, states = await self._mocks.drift(item.typed), await self._mocks.states_apart()
        self._log(ExampleDiffered(item.id, tuple(drift), tuple(states)))
        return miss.model_copy(
            update={"basis": "outdated" if author == "replay" else "wording" if is_wording else "example"}
        )

    def _unless_suspect(self, clause: Clause, seen: Observation, texts: list[str]) -> Observation:
        if odd := formula_checks.suspect_text(texts, clause.source):
            why = f"{show(odd)}, which a broken page shows in place of a value, in {seen.actual}"
            return seen.model_copy(update={"held": False, "basis": "suspect", "actual": why})
        return seen

    async def shown(self, clause: Clause, element: Locator | None = None) -> tuple[list[str], Locator | None]:
        """What a rule for this clause is about, and the locator that finds it."""
        typed = clause.expectation
        if typed and typed.locator and not element:  # what it expects is no concern of a rule
            typed = await self.with_values(typed.model_copy(update={"expected": None}))
        try:
            if element := element or (typed.locator if typed else None):
                element = self._variables.resolve(element)
                return (await visible_texts(self._session, element)).texts, element
            if typed and typed.is_about_page:
                reading = "url" if typed.matcher == "toHaveURL" else "title"
                return [await read(self._session, None, reading, seconds=self._session.settings.expect_seconds)], None
            if typed and typed.subject:
                value = self._variables.evaluate(placeholder(typed.subject))
                return [
                    as_text(one) for one in (value if isinstance(value, list) else [value]) if one is not None
                ], None
        except (Missed, Unsupported) as error:
            raise Unmeasurable(f"can't read what is shown: {str(error).rstrip('.')}") from None
        raise Unmeasurable("needs an assertion whose element is known")

    async def by_rule(self, clause: Clause, rule: LiveFormula, by: str) -> Observation:
        typed, element = clause.expectation, None
        counts = bool(typed and typed.matcher in ("toHaveCount", "toHaveLength"))

        async def attempt() -> tuple[Evaluation, bool]:
            nonlocal element
            shown, element = await self.shown(clause, rule.element)
            found = await self._inputs.evaluate(rule.formula, shown, element, is_agents=by != "spec")
            holds = found.value is True and not found.empty_input
            return found, holds and formula_checks.can_fail(
                rule.formula, found.inputs, found.overlapping, counts=counts
            )

        settings = self._session.settings
        try:
            found, held = await self._until_true(
                attempt, settings.seconds(typed.options if typed else {}, settings.expect_seconds)
            )
            if not held:
                await self._require_real_miss(found)
            elif by == "agent":
                await self._require_own_idea(rule, found)
        except Unmeasurable as error:
            raise error.of("The live rule") from None
        basis: Basis = "measured" if by == "spec" else "chosen"
        seen = self._driver.observation(clause, element, "rule", f"to satisfy {rule.formula}", str(found), held, basis)
        if not held:
            return seen.model_copy(update={"basis": "outdated"}) if by == "replay" else seen
        if element:
            await self._page.after_holding(seen, Expectation(matcher="toBeVisible", locator=element))
        return self._unless_suspect(clause, seen, [text for texts in found.page_texts.values() for text in texts])

    async def _require_real_miss(self, found: Evaluation) -> None:
        """A rule that did not prove its clause shows a defect only if it is false of data that is there."""
        if found.empty_input and found.value is not True and await self._inputs.api_has_data(found):
            return
        if found.empty_input or found.thrown:
            raise await self._lack(found, f"threw {found.thrown}, with {found}")
        if found.value is True:
            raise Unmeasurable(f"holds whatever is shown, so it proves nothing of {found}", lacks_data=True)
        if found.value is not False:
            raise Unmeasurable(f"gave {show(str(found.value))[:200]}, and must give true or false")
