"""The judging agent's tools. Each turns a call into a move, and tells the agent what followed."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from specjudge.agent.judging import tool_inputs as inputs
from specjudge.agent.judging.live_data import answer_line
from specjudge.agent.judging.messages import Messages
from specjudge.agent.judging.page_view import PageView
from specjudge.agent.task import Reply, Tool, quoted
from specjudge.browser import elements, snapshots
from specjudge.browser.errors import Missed
from specjudge.domain.actions import ACTIONS
from specjudge.domain.errors import Refusal
from specjudge.domain.live import LiveFormula
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.plan import Clause
from specjudge.domain.recording import Move
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Action,
    Captured,
    Expectation,
    Locator,
    Options,
    Part,
    Pattern,
    lacks_element,
)
from specjudge.execution.check_run import CheckRun
from specjudge.formulas.live import mistake_in
from specjudge.verdicts.opinions import may_be_judged

_MOST_CALLS_SHOWN = 60
_MOST_PICTURES = 15
_UNDER_POINTER = Locator(parts=(Part(kind="css", value=":hover"), Part(kind="nth", value=-1)))


class Toolbox:
    def __init__(self, run: CheckRun, view: PageView, messages: Messages) -> None:
        self._run, self._view, self._messages = run, view, messages
        self._pictures = 0

    def tools(self) -> list[Tool]:
        """Only what this check may use: with nothing left to do, the agent can only look."""
        plan = self._run.plan
        tools = [
            Tool("look", inputs.Look, self._look),
            Tool("find", inputs.Find, self._find),
            Tool("screenshot", inputs.Screenshot, self._screenshot),
            Tool("network", inputs.Network, self._network),
            Tool("console", inputs.Console, self._console),
        ]
        if not self._run.is_waiting:
            return tools
        moves: list[tuple[str, Any, Callable[[Any], Awaitable[None]], bool]] = [
            ("act", inputs.Act, self._act, True),
            ("request", inputs.Request, self._request, bool(self._run.session.request_policy.rules.setup)),
            ("capture", inputs.CaptureValue, self._capture, True),
            ("next", inputs.Next, self._next, True),
            (
                "skip",
                inputs.Skip,
                lambda call: self._run.skip(Move(kind="skip", item="", reason=call.reason, through=call.through)),
                True,
            ),
            ("expect", inputs.Expect, self._expect, True),
            ("live_values", inputs.LiveValues, self._live_values, plan.examples),
            ("live_rule", inputs.LiveRule, self._live_rule, any(may_be_judged(one, plan) for one in plan.clauses)),
            ("opine", inputs.Opine, self._opine, True),
            ("repeat", inputs.Repeat, lambda _: self._run.repeat(), any(item.repeats for item in plan.items)),
            (
                "upload",
                inputs.Upload,
                self._upload,
                self._run.session.request_policy.permissions.writes and bool(self._uploads),
            ),
        ]
        return tools + [Tool(name, arguments, self._reporting(move)) for name, arguments, move, held in moves if held]

    @property
    def _uploads(self) -> list[str]:
        return list(self._run.session.settings.uploads)

    def _reporting(self, move: Callable[[Any], Awaitable[None]]) -> Callable[[Any], Awaitable[Reply]]:
        async def run(call: Any) -> Reply:
            if (clause := getattr(call, "clause", "")) and self._run.is_settled(clause):
                return Reply([f"{clause} is already settled, so that was not needed."])
            observed = self._run.log.observations
            await self._run.session.hold_timers(False)
            try:
                await move(call)
                news = await self._messages.news()
            finally:
                await self._run.session.hold_timers(True)
            # The next example's miss was to be expected, and a wrong `pass` after any miss is refused by itself.
            fresh = [seen for seen in self._run.log.observations if not seen.held and seen not in observed]
            went_wrong = any(seen.basis == "suspect" or seen.matcher == "formula" for seen in fresh)
            went_wrong |= bool(self._run.stuck and isinstance(call, inputs.Next) and not self._run.plan.examples)
            return Reply([news], surprising=went_wrong or self._run.session.request_policy.step_blocked.is_set())

        return run

    async def _element(self, name: str, *, may_be_gone: bool = False) -> Locator | None:
        return await self._view.element(name, may_be_gone=may_be_gone) if name else None

    async def _look(self, call: inputs.Look) -> Reply:
        return Reply([await self._view.look(call.ref, call.part)])

    async def _find(self, call: inputs.Find) -> Reply:
        scope = await self._element(call.locator)
        asked: dict[Any, str] = {"role": call.role, "testid": call.test_id, "css": call.css}
        parts = [*(scope.parts if scope else ()), *(Part(kind=kind, value=v) for kind, v in asked.items() if v)]
        if not parts and not call.text:
            raise Refusal("Give text, locator, role, test_id or css.")
        if not parts:
            return Reply([await self._view.find_text(call.text)])
        if call.text:
            parts.append(Part(kind="filter", options={"has_text": call.text}))
        return Reply([await self._view.find(Locator(parts=tuple(parts)))])

    async def _screenshot(self, _: inputs.Screenshot) -> Reply:
        self._pictures += 1
        if self._pictures > _MOST_PICTURES:
            raise Refusal("This check has had all its pictures.")
        try:
            return Reply([await snapshots.screenshot(self._run.session)])
        except Missed as error:
            raise Refusal(f"No picture could be taken: {error}") from None

    async def _network(self, call: inputs.Network) -> Reply:
        session = self._run.session
        await session.learn_secrets()
        if call.url:
            answers = [pair for pair in (await session.traffic.api_answers()).items() if call.url in pair[0].url]
            bodies = [answer_line(session, *pair, most_items=20, longest=6_000) for pair in answers[-3:]]
            return Reply([quoted("network", "\n".join(bodies) or "The page's scripts made no such call.")])
        calls = [one for one in session.traffic.calls if one.failed or one.kind in ("document", "xhr", "fetch")]
        lines = [
            *map(str, calls[-_MOST_CALLS_SHOWN:]),
            *(f"stream: {line}" for line in session.traffic.streams.lines(10)),
            *(f"blocked: {one.request}" for one in session.request_policy.blocked),
        ]
        return Reply([quoted("network", "\n".join(session.redactor.text(line)[:300] for line in lines) or "none")])

    async def _console(self, _: inputs.Console) -> Reply:
        session = self._run.session
        await session.learn_secrets()
        errors = [session.redactor.text(error)[:600] for error in session.traffic.console_errors[-25:]]
        return Reply([quoted("console", "\n".join(errors) or "none")])

    async def _act(self, call: inputs.Act) -> None:
        kind, value, row = call.action, call.value, ACTIONS[call.action]
        if row.agent == "element" and not call.element:
            raise Refusal(f"{kind} needs an element.")
        if row.takes_value and kind != "fill" and not value:
            raise Refusal(f"{kind} needs a value.")
        locator = None if row.agent == "page" else await self._element(call.element)
        locator = _UNDER_POINTER if kind in ("mouse_down", "mouse_up") else locator
        values: tuple[Any, ...] = (value,) if row.takes_value and kind != "drag" else ()
        if row.numbers and not (kind == "scroll" and locator):
            values = tuple(map(int, re.findall(r"-?\d{1,6}", value or row.numbers)))
            if len(values) != row.numbers.count(",") + 1:
                raise Refusal(f"{kind} needs a value such as {row.numbers}.")
        target = await self._element(value) if kind == "drag" else None
        await self._run.act(Action(kind=kind, locator=locator, values=values, target=target))

    async def _request(self, call: inputs.Request) -> None:
        options: Options = {"sender": "page", "given": json.dumps({"failOnStatusCode": call.method != "GET"})}
        values, name = (call.method, call.url), call.name.strip("⟦⟧")
        await self._run.act(Action(kind="request", values=values, options=options, code=call.body, name=name))

    async def _upload(self, call: inputs.Upload) -> None:
        if call.fixture not in self._uploads:
            raise Refusal(f"The declared fixtures are: {', '.join(self._uploads)}.")
        await self._run.act(Action(kind="upload", locator=await self._element(call.element), values=(call.fixture,)))

    async def _reading(self, call: inputs.CaptureValue | inputs.Expect, name: str = "") -> Action:
        if call.formula:
            return Action(kind="compute", code=call.formula, name=name)
        if not call.reading:
            raise Refusal("Give a reading or a formula.")
        values = (str(call.reading), call.argument) if call.argument else (str(call.reading),)
        options: Options = {"extract": Pattern(source=call.extract)} if call.extract else {}
        return Action(
            kind="capture", locator=await self._element(call.element), values=values, options=options, name=name
        )

    async def _capture(self, call: inputs.CaptureValue) -> None:
        await self._run.act(await self._reading(call, call.name.strip("⟦⟧")))

    async def _next(self, call: inputs.Next) -> None:
        element = await self._element(call.element)
        await self._run.next(
            Move(kind="next", item="", values=_named(call.values), element=element, through=call.through)
        )

    async def _live_values(self, call: inputs.LiveValues) -> None:
        await self._live(*(LiveFormula(example=example, formula=formula) for example, formula in call.values.items()))

    async def _live_rule(self, call: inputs.LiveRule) -> None:
        element = Locator(parts=(Part(kind="css", value=call.css),)) if call.css else None
        await self._live(LiveFormula(clause=self._run.due_clause(call.clause).id, formula=call.rule, element=element))

    async def _live(self, *formulas: LiveFormula) -> None:
        for one in formulas:
            if mistake := mistake_in(one.formula, is_rule=bool(one.clause)):
                raise Refusal(f"That formula {mistake}.")
        await self._run.live(Move(kind="live", item="", formulas=formulas))

    async def _opine(self, call: inputs.Opine) -> None:
        clause = self._run.due_clause(call.clause)
        is_suspect = any(seen.basis == "suspect" and seen.clause == clause.id for seen in self._run.log.left_open)
        if not (may_be_judged(clause, self._run.plan) or is_suspect):
            raise Refusal(f"{clause.id} is binding, so an opinion can't settle it. Measure it with expect.")
        move = Move(
            kind="opine",
            item=clause.id,
            element=await self._element(call.element),
            reason=call.reason,
            visual=call.visual,
        )
        await self._run.opine(clause, move, call.holds)

    async def _expect(self, call: inputs.Expect) -> None:
        clause = self._run.due_clause(call.clause)
        if self._run.plan.examples and call.matcher and call.value and not PLACEHOLDER.fullmatch(call.value):
            raise Refusal("A value of your own would only repeat tonight's data. Use live_rule or live_values.")
        fixed = None if call.matcher and may_be_judged(clause, self._run.plan) else clause.expectation
        takes_element = not fixed or lacks_element(fixed)
        element = await self._element(call.element, may_be_gone=True) if takes_element else None
        move = Move(
            kind="expect",
            item=clause.id,
            element=element,
            values=_named(call.values),
            expectation=None if fixed else _offered(call, element),
            action=await self._reading(call) if call.reading or call.formula else None,
        )
        expectation = await self._run.expectation_for(clause, move)
        sighted = await self._require_real_target(call, clause, move, expectation)
        await self._run.expect(clause, move.model_copy(update={"sighted": sighted}), expectation)

    async def _require_real_target(
        self, call: inputs.Expect, clause: Clause, move: Move, expectation: Expectation
    ) -> tuple[Locator, ...]:
        """Refuse an absence of something that was never there. Gives what a replay must see first."""
        values, chosen = self._run.variables.values, move.action.locator if move.action else move.element
        try:
            filled = self._run.variables.resolve(expectation)
            is_single = not expectation.is_about_value and expectation.matcher != "toHaveCount"
            if (
                move.element
                and is_single
                and filled.locator
                and await elements.count(self._run.session, filled.locator) > 1
            ):
                raise Refusal(
                    "That matches several elements. If the clause is about them all, check each with live_rule. "
                    "Name one, as L3:0 does, only if the spec means just that one."
                )
        except Exception as error:
            raise Refusal(str(error)) from None
        if not self._run.variables.is_absence(expectation):
            return ()
        if chosen and not (self._view.is_of_spec(call.element) or self._view.has_seen(call.element)):
            raise Refusal("An absence is measured on the spec's locator, or on an element that you saw earlier.")
        supplied = [values[name] for name in self._run.variables.unproven_in(expectation)]
        if move.expectation and isinstance(text := filled.expected, str):
            is_of_spec = text in clause.literals or text in clause.source
            supplied += [] if is_of_spec else [text]
        if unseen := [text for text in supplied if not self._view.has_read(text)]:
            raise Refusal(f"{unseen[0]!r} is not in the spec and was never on the page, so its absence proves nothing.")
        by_text = [Locator(parts=(Part(kind="text", value=text),)) for text in supplied]
        return (chosen, *by_text) if chosen and not self._view.is_of_spec(call.element) else tuple(by_text)


def _named(values: dict[str, str]) -> dict[str, str]:
    return {name.strip("⟦⟧"): value for name, value in values.items()}


def _offered(call: inputs.Expect, element: Locator | None) -> Expectation | None:
    if not (matcher := call.matcher):
        return None
    row = MATCHERS[matcher]
    is_on_element = row.subject == "element"
    if is_on_element and not element:
        raise Refusal(f"{matcher} needs an element.")
    expected: Any = None if row.expects == "nothing" else call.value
    if row.expects != "nothing" and matcher != "toHaveAttribute" and expected is None:
        raise Refusal(f"{matcher} needs a value.")
    if row.takes_name and not call.argument:
        raise Refusal(f"{matcher} needs an argument.")
    if expected is not None:
        whole = PLACEHOLDER.fullmatch(expected)
        expected = (
            Captured(name=whole[1], plus=call.plus) if whole else Pattern(source=expected) if call.regex else expected
        )
    return Expectation(
        matcher=matcher,
        locator=element if is_on_element else None,
        argument=call.argument if row.takes_name else "",
        expected=expected,
        negated=call.negated,
    )
