"""When to believe that something is not there.

An absence holds on any page that is blank, broken or still loading. So before the check leaves a page on which one
held, it lets the page settle, and looks for a reason to doubt it.
"""

import asyncio
import re
import time
from collections.abc import Iterable

from specjudge.browser.elements import place_of
from specjudge.browser.request_policy import rules_for
from specjudge.browser.session import CALM_SECONDS, FrameState, Session
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import ABORTED, BLOCKED, Cause, NetworkCall, Obstacle
from specjudge.domain.vocabulary import Locator

# These words only add doubt.
ERROR_WORDS = re.compile(
    r"something went wrong|internal server error|application error|unexpected (?:application )?error"
    r"|page not found|bad gateway|service unavailable|^\W*(?:404\W*(?:not found)?$|error (?:404|50\d)\b)",
    re.I | re.M,
)
_LOADING_WORDS = re.compile(r"^\W*(?:loading|please wait)(?:[ \w]{0,20}(?:\.\.\.|…))?\W*$", re.I | re.M)
_SHORT_PAGE = 300
_SETTLE_TIMEOUTS = 3
_MOST_ANCHORS = 20


class Anchors:
    """What the check has found, by which it can tell that it is still on a page that the test means."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._found: dict[str, Locator] = {}
        self._lines: set[str] = set()

    def note(self, locator: Locator, state: FrameState | None = None) -> None:
        """`state` is the page that it was found on."""
        if not re.fullmatch(r'locator\("(?:body|html)"\)(?:\.first\(\))?', str(locator)):
            self._found.pop(str(locator), None)
            self._found[str(locator)] = locator
            self._lines |= _lines(state) if state else set()

    async def any_is_shown(self, more: Iterable[Locator] = ()) -> bool:
        for locator in [*more, *list(reversed(self._found.values()))[:_MOST_ANCHORS]]:
            if (await place_of(self._session, locator)).is_shown:
                return True
        return False

    def shows_nothing_new(self, state: FrameState) -> bool:
        """After a banner is closed, the button that the check found is gone, and all the rest is as it was."""
        return bool(self._lines) and _lines(state) <= self._lines


def _lines(state: FrameState) -> set[str]:
    return {re.sub(r"\d+", "0", line.strip()) for line in state.text.splitlines() if line.strip()}


async def settled_state(session: Session) -> FrameState | Obstacle:
    """Wait until the page's calls have ended, and it is neither blank nor busy."""
    deadline = time.monotonic() + session.settings.expect_seconds * _SETTLE_TIMEOUTS
    while True:
        found = await _state_now(session, max(deadline - time.monotonic(), CALM_SECONDS))
        documents = session.traffic.documents
        if isinstance(found, FrameState) or time.monotonic() > deadline or (documents and documents[-1].failed):
            return found
        await asyncio.sleep(0.2)


async def _state_now(session: Session, seconds: float) -> FrameState | Obstacle:
    if pending := await session.traffic.quiet(seconds, CALM_SECONDS):
        return Obstacle(Cause.HARNESS_DEFECT, f"the page never settled: {pending.method} {pending.url} is still open")
    states = await session.frame_states()
    if not (main := states.get(session.page.main_frame)):
        return Obstacle(Cause.PRODUCT_DEFECT, "the page does not respond, or did not load")
    if any(state.busy or _LOADING_WORDS.search(state.text) for state in states.values()):
        return Obstacle(Cause.HARNESS_DEFECT, "the page never settled: it still shows that it is loading")
    if not any(state.text.strip() or state.has_media for state in states.values()):
        return Obstacle(Cause.PRODUCT_DEFECT, "the page is blank")
    return main


def error_message(state: FrameState) -> str:
    said = ERROR_WORDS.search(state.text if len(state.text) < _SHORT_PAGE else state.headings)
    return said[0].strip() if said else ""


def failed_call(
    calls: list[NetworkCall], all_calls: list[NetworkCall], expected: set[int], *, shows_answer: bool
) -> NetworkCall | None:
    """A call whose failure may be why something is missing.

    `expected` are statuses that the test waits for. `shows_answer`: it found something after its last step, as a test
    does that expects a form to be refused.
    """
    deleted = [path_of(call.url) for call in all_calls if call.method == "DELETE" and not call.failed]
    last = {(call.method, path_of(call.url)): call for call in calls if call.status or call.error}
    for call in last.values():
        is_data = call.kind in ("xhr", "fetch") or (call.kind == "script" and call.own)
        is_refusal = call.writes and 400 <= (call.status or 0) < 500 and shows_answer
        is_deleted = call.status == 404 and path_of(call.url).startswith(tuple(deleted))
        is_meant = call.error in (BLOCKED, ABORTED) or call.status in expected or is_refusal or is_deleted
        if call.failed and is_data and not is_meant:
            return call
    return None


def blocked_read(session: Session, *, looks_in_frames: bool) -> Obstacle | None:
    """The guard can't tell a read by POST from a write, so any call that it blocked may have been the page's data."""
    if labels := session.traffic.blocked_of_page():
        return Obstacle(
            Cause.HARNESS_DEFECT, f"the guard blocked what may be the page's data. Set {rules_for(*labels)}"
        )
    for blocked in session.request_policy.blocked:
        if blocked.hint and (blocked.kind == "socket" or (blocked.kind == "frame" and looks_in_frames)):
            other = "" if blocked.kind == "frame" else ", or name it in [guard] ignore"
            return Obstacle(Cause.HARNESS_DEFECT, f"the guard blocked {blocked.request}. Set {blocked.hint}{other}")
    return None
