"""Making a recording's moves again. Every clause is measured anew; finishing the steps proves nothing."""

import asyncio
import time

from specjudge.browser import elements
from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Step
from specjudge.domain.recording import Move, Recording
from specjudge.domain.vocabulary import Locator, has_fixed_text, placeholder, texts
from specjudge.execution.check_run import CheckRun
from specjudge.execution.refusals import completed


async def replay(run: CheckRun, recording: Recording) -> str:
    """Gives why the recording no longer fits, or "" if it did. The check then waits where the agent can take over."""
    for move in recording.moves:
        if not run.is_waiting:
            break
        try:
            if (move.item or not run.is_at_loop_end) and run.due().id != move.item:
                return f"the plan is at {run.due().id}, where the recording has nothing"
            await _make(run, move)
        except (Refusal, Missed, Unsupported) as error:
            run.withdraw_values()
            return f"at {move.item or 'the end of a loop'}: {error}"
    return "the recording ends early" if run.is_waiting else ""


async def _make(run: CheckRun, move: Move) -> None:
    match move.kind:
        case "act":
            assert move.action
            await _require_same_element(run, move.action.locator, move.identity)
            await run.act(move.action)
        case "next":
            if move.identity and isinstance(step := run.due(), Step):
                run.supply(move.values)
                action = completed(step.action, move.element, run.variables.unbound(step.action))
                await _require_same_element(run, action.locator, move.identity)
            await run.next(move, is_replayed=True)
        case "repeat":
            await run.repeat()
        case "skip":
            await run.skip(move, is_replayed=True)
        case "live":
            await run.live(move)
        case "opine":
            await _require_same_element(run, move.element, "")
            await run.opine(run.due_clause(move.item), move, None)
        case "expect":
            await _expect(run, run.due_clause(move.item), move)


async def _require_same_element(run: CheckRun, locator: Locator | None, identity: str, *, many: bool = False) -> None:
    if not locator:
        return
    locator, identity = run.variables.fill(locator), run.variables.fill(identity)
    deadline = time.monotonic() + run.session.settings.expect_seconds
    while not (count := await elements.count(run.session, locator)) and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    if count != 1 and not (many and count):
        raise Missed(f"{locator} matches {count} elements")
    if identity and (now := await elements.identity(run.session, locator)) != identity:
        raise Missed(f"{locator} was {identity}, and is now {now}")


async def _expect(run: CheckRun, clause: Clause, move: Move) -> None:
    for locator in move.sighted:
        if not await run.was_sighted(locator):
            raise Missed(f"{locator} was never there in this run, so its absence proves nothing")
    expectation = await run.expectation_for(clause, move)
    absence = run.variables.is_absence(expectation)
    chosen = [placeholder(name) for name in run.supplied_here]
    if (move.element or any(name in str(expectation.locator) for name in chosen)) and not absence:
        await _require_same_element(
            run, move.element or expectation.locator, "", many=expectation.matcher == "toHaveCount"
        )
    # The agent chose this value from one night's data. If it differs, that is a question and not a failure.
    is_own_value = (move.expectation and not clause.literals) or any(n in str(expectation.expected) for n in chosen)
    may_differ = bool(is_own_value and texts(expectation.expected) and not absence)
    if not (miss := await run.expect(clause, move, expectation, may_differ=may_differ)):
        return
    change = f"It was {miss.expected}, and is now {miss.actual}."
    if not move.expectation and has_fixed_text(expectation.expected):
        raise Missed(change)  # no opinion can vouch for the spec's own words
    about = move.action.locator if move.action else expectation.locator
    await run.opine(clause, Move(kind="opine", item=clause.id, element=about, reason=change), None)
