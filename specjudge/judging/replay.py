"""Making a recording's moves again. Every clause is measured anew; finishing the steps proves nothing."""

import asyncio
import time

from specjudge.agents.task import Refusal
from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.plan import Clause, Step
from specjudge.domain.recording import Move, Recording
from specjudge.domain.vocabulary import Locator, has_fixed_text, placeholder, texts
from specjudge.judging.guide import Guide
from specjudge.judging.values import concrete, fill, is_absence
from specjudge.judging.walk import Walk


async def replay(guide: Guide, recording: Recording) -> str:
    """Gives why the recording no longer fits, or "" if it did. The walk then waits where the agent can take over."""
    walk = guide.walk
    walk.watched = [locator for move in recording.moves for locator in move.sighted]
    await walk.advance()
    for move in recording.moves:
        if not walk.waiting:
            break
        try:
            if (move.item or not walk.is_at_loop_end) and guide.item().id != move.item:
                return f"the plan is at {guide.item().id}, where the recording has nothing"
            await _make(guide, move)
        except (Refusal, Missed, Unsupported) as error:
            guide.withdraw_values()
            return f"at {move.item or 'the end of a loop'}: {error}"
    return "the recording ends early" if walk.waiting else ""


async def _make(guide: Guide, move: Move) -> None:
    walk = guide.walk
    match move.kind:
        case "act":
            assert move.action
            await _same_element(walk, move.action.locator, move.identity)
            await guide.act(move.action)
        case "next":
            if move.identity and isinstance(step := guide.item(), Step):
                guide.supply(move.values)
                await _same_element(walk, guide.completed(step.action, move.element).locator, move.identity)
            await guide.next(move.values, move.element, move.through, recorded_extent=move.text)
        case "repeat":
            await guide.repeat()
        case "skip":
            observed = len(walk.observations)
            await guide.skip(move.reason, move.through)
            for index, seen in enumerate(walk.observations[observed:], observed):
                if seen.basis == "waived" and guide.fingerprint(seen.actual) != move.text:
                    walk.observations[index] = seen.model_copy(update={"held": None})
        case "opine":
            await _same_element(walk, move.element, "")
            await guide.opine(guide.clause(move.item), move, None)
        case "expect":
            await _expect(guide, guide.clause(move.item), move)


async def _same_element(walk: Walk, locator: Locator | None, identity: str, *, many: bool = False) -> None:
    if not locator:
        return
    locator, identity = fill(locator, walk.values), fill(identity, walk.values)
    deadline = time.monotonic() + walk.visit.setting.expect_seconds
    while not (count := await capture.count(walk.visit, locator)) and time.monotonic() < deadline:
        await asyncio.sleep(0.1)
    if count != 1 and not (many and count):
        raise Missed(f"{locator} matches {count} elements")
    if identity and (now := await capture.identity(walk.visit, locator)) != identity:
        raise Missed(f"{locator} was {identity}, and is now {now}")


async def _expect(guide: Guide, clause: Clause, move: Move) -> None:
    walk = guide.walk
    await walk.look_out()
    if unseen := [locator for locator in move.sighted if str(locator) not in walk.sighted]:
        raise Missed(f"{unseen[0]} was never there in this run, so its absence proves nothing")
    expectation = await guide.expectation_for(clause, move)
    absence = is_absence(concrete(expectation, walk.values), walk.values)
    chosen = [placeholder(name) for name in guide.supplied_here()]
    is_aimed = move.element or any(name in str(expectation.locator) for name in chosen)
    if is_aimed and not absence:
        await _same_element(walk, move.element or expectation.locator, "", many=expectation.matcher == "toHaveCount")
    seen = await guide.measure(clause, expectation)
    is_own_value = (move.expectation and not clause.literals) or any(n in str(expectation.expected) for n in chosen)
    if not (seen and seen.held is False and is_own_value and texts(expectation.expected) and not absence):
        return await guide.accept(clause, move, expectation, seen)
    # The agent chose this value from one night's data. If it differs, that is a question and not a failure.
    walk.observations.remove(seen)
    change = f"It was {seen.expected}, and is now {seen.actual}."
    if not move.expectation and has_fixed_text(expectation.expected):
        raise Missed(change)  # no opinion can vouch for the spec's own words
    about = move.action.locator if move.action else expectation.locator
    await guide.opine(clause, Move(kind="opine", item=clause.id, element=about, reason=change), None)
