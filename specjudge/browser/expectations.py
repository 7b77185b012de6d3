"""Measuring an expectation about an element or the page, with Playwright's own matchers."""

import ast
import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from playwright.async_api import expect

from specjudge.browser.chromium import script
from specjudge.browser.errors import Hung, Missed, Unsupported, raise_if_not_the_sites_doing
from specjudge.browser.locators import native
from specjudge.browser.navigation import site_url
from specjudge.browser.readings import describe_state
from specjudge.browser.visit import CALM_SECONDS, Visit
from specjudge.domain.vocabulary import Expectation, show, snake_case

_UNSEEN = script("unseen")
_ERROR_PAGE = re.compile(
    r"something went wrong|internal server error|application error|unexpected (?:application )?error"
    r"|page not found|bad gateway|service unavailable|^\W*(?:404\W*(?:not found)?$|error (?:404|50\d)\b)",
    re.I | re.M,
)
_SHORT_PAGE = 300
_LOADING = re.compile(r"^\W*(?:loading|please wait)(?:[ \w]{0,20}(?:\.\.\.|…))?\W*$", re.I | re.M)
_SETTLE_TIMEOUTS = 3


@dataclass(frozen=True)
class Measure:
    held: bool
    actual: str


@dataclass(frozen=True)
class Doubt:
    """Why the page can't show that something is absent."""

    kind: Literal["unsettled", "blank", "error"]
    detail: str


async def measure(visit: Visit, expectation: Expectation) -> Measure:
    options = native(expectation.options)
    seconds = (options.pop("timeout", 0) or visit.setting.expect_seconds * 1000) / 1000
    deadline = time.monotonic() + seconds
    expected = native(expectation.expected)
    if expectation.matcher == "toHaveURL" and isinstance(expected, str):
        expected = site_url(visit, expected)
    live = visit.live(expectation.locator) if expectation.locator else None
    arguments = [value for value in (expectation.argument or None, expected) if value is not None]
    if expectation.matcher == "toHaveAttribute" and expected is None:
        arguments.append(re.compile("^"))  # any value
    name = ("not_" if expectation.negated else "") + snake_case(expectation.matcher)
    if not (method := getattr(expect(live) if live else expect(visit.page), name, None)):
        raise Unsupported(f"{expectation.matcher} needs {'the page' if live else 'an element'}.")

    async def assertion() -> None:
        await method(*arguments, **options, timeout=seconds * 1000)

    try:
        await visit.attempt(assertion(), seconds + 5)
    except AssertionError as error:
        visit.raise_if_crashed()
        raise_if_not_the_sites_doing(error)
        return Measure(False, await _actual(visit, expectation, str(error)))
    except Missed as error:
        return Measure(False, str(error))
    if live and expectation.wants_visible:
        while reason := await _unseen(visit, live):
            if time.monotonic() > deadline:
                return Measure(False, f"its text is {reason}, so nobody can see it")
            await asyncio.sleep(0.1)  # it may be fading or sliding in
    return Measure(True, await _held_value(visit, expectation))


async def _unseen(visit: Visit, live: Any) -> str:
    try:
        return str(await visit.attempt(live.evaluate_all(f"all => all.length ? ({_UNSEEN})(all[0]) : ''"), 5))
    except Hung:
        return "on a page that does not respond"
    except Missed:
        return ""  # the page moved on after the element was seen


async def _held_value(visit: Visit, expectation: Expectation) -> str:
    if expectation.matcher == "toHaveURL":
        return visit.page.url
    if expectation.locator and expectation.matcher in ("toHaveText", "toContainText"):
        try:
            found = await visit.attempt(visit.live(expectation.locator).all_text_contents(), 2)
            return show([" ".join(text.split()) for text in found] if len(found) != 1 else " ".join(found[0].split()))
        except Missed:
            pass
    return "as expected"


async def _actual(visit: Visit, expectation: Expectation, message: str) -> str:
    """Playwright gives the actual value only in its message."""
    found = re.search(r"\nActual value: (.*?) ?(?:\nError: |\nCall log:|\nAria snapshot:|\Z)", message, re.S)
    value = found[1] if found else "None"
    if expectation.locator and (value == "None" or "\nError: " in message.partition("\nCall log:")[0]):
        try:
            return await describe_state(visit, visit.live(expectation.locator), otherwise=value)
        except Missed as error:
            return str(error)
    is_text = isinstance(expectation.expected, str) or "Text" in expectation.matcher
    if isinstance(expectation.expected, tuple):
        with suppress(ValueError, SyntaxError, TypeError):
            return show([" ".join(text.split()) for text in ast.literal_eval(value)])
    return show(" ".join(value.split())) if is_text else value


async def doubt(visit: Visit) -> Doubt | None:
    """Wait for the page to settle, and say if it is one on which anything would be absent."""
    deadline = time.monotonic() + visit.setting.expect_seconds * _SETTLE_TIMEOUTS
    while True:
        found = await _doubt_now(visit, max(deadline - time.monotonic(), CALM_SECONDS))
        if not found or found.kind == "error" or time.monotonic() > deadline:
            return found
        await asyncio.sleep(0.2)


async def _doubt_now(visit: Visit, seconds: float) -> Doubt | None:
    if pending := await visit.traffic.quiet(seconds, CALM_SECONDS):
        return Doubt("unsettled", f"the page never settled: {pending.method} {pending.url} is still open")
    surveys = await visit.survey()
    if not (main := surveys.get(visit.page.main_frame)):
        return Doubt("blank", "the page does not respond, or did not load")
    documents = visit.traffic.documents
    if documents and documents[-1].failed:
        return Doubt("error", f"this is an error page ({documents[-1].status})")
    if said := _ERROR_PAGE.search(main.text if len(main.text) < _SHORT_PAGE else main.headings):
        return Doubt("error", f'this is an error page ("{said[0].strip()}")')
    if any(survey.busy or _LOADING.search(survey.text) for survey in surveys.values()):
        return Doubt("unsettled", "the page never settled: it still shows that it is loading")
    if not any(survey.text.strip() or survey.has_media for survey in surveys.values()):
        return Doubt("blank", "the page is blank")
    return None
