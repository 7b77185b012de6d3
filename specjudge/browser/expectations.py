"""Measuring an expectation about an element or the page, with Playwright's own matchers."""

import ast
import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import expect

from specjudge.browser.chromium import script
from specjudge.browser.errors import Hung, Missed, Unsupported, raise_if_not_the_sites_doing
from specjudge.browser.locators import native
from specjudge.browser.navigation import whole_url
from specjudge.browser.readings import describe_state
from specjudge.browser.session import Session
from specjudge.domain.vocabulary import Expectation, Pattern, literal_pattern, show, snake_case

_UNSEEN = script("unseen")
_MAY_SHOW = "a transparent control"
_AT_ONCE_MILLISECONDS = 500


@dataclass(frozen=True)
class Measure:
    held: bool
    actual: str


async def measure(session: Session, expectation: Expectation, *, at_once: bool = False) -> Measure:
    """`at_once` does not wait for it to come true."""
    options = native(expectation.options) | ({"timeout": _AT_ONCE_MILLISECONDS} if at_once else {})
    seconds = session.settings.seconds(options, session.settings.expect_seconds)
    options.pop("timeout", None)
    deadline = time.monotonic() + seconds
    expected = native(expectation.expected)
    if expectation.matcher == "toHaveURL" and isinstance(expected, str):
        expected = native(Pattern(source=f"^{literal_pattern(whole_url(session, expected))}$"))
    live = session.live(expectation.locator) if expectation.locator else None
    arguments = [value for value in (expectation.argument or None, expected) if value is not None]
    if expectation.matcher == "toHaveAttribute" and expected is None:
        arguments.append(re.compile("^"))  # any value
    name = ("not_" if expectation.negated else "") + snake_case(expectation.matcher)
    if not (method := getattr(expect(live) if live else expect(session.page), name, None)):
        raise Unsupported(f"Playwright for Python has no {name} for {'an element' if live else 'a page'}.")

    async def assertion() -> None:
        await method(*arguments, **options, timeout=seconds * 1000)

    try:
        await session.attempt(assertion(), seconds + 5)
    except AssertionError as error:
        session.raise_if_crashed()
        raise_if_not_the_sites_doing(error)
        return Measure(False, await _actual(session, expectation, str(error)))
    except Missed as error:
        return Measure(False, str(error))
    if live and expectation.wants_visible:
        while reason := await _unseen(session, live):
            if time.monotonic() > deadline:
                if reason == _MAY_SHOW:
                    raise Unsupported(
                        "The control is transparent. No style shows it on hover or focus, but a script may."
                    )
                return Measure(False, f"its text is {reason}, so nobody can see it")
            await asyncio.sleep(0.1)  # it may be fading or sliding in
    return Measure(True, await _held_value(session, expectation))


async def _unseen(session: Session, live: Any) -> str:
    try:
        return str(await session.attempt(live.evaluate_all(f"all => all.length ? ({_UNSEEN})(all[0]) : ''"), 5))
    except Hung:
        raise Unsupported(
            "The element is there, but the page was too busy to tell whether its text can be seen."
        ) from None
    except Missed:
        return ""  # the page moved on after the element was seen


async def _held_value(session: Session, expectation: Expectation) -> str:
    if expectation.matcher == "toHaveURL":
        return session.page.url
    is_exact = expectation.matcher == "toHaveText" and not (
        expectation.negated or expectation.options.keys() - {"timeout"}
    )
    if is_exact and isinstance(expectation.expected, str):
        return show(" ".join(expectation.expected.split()))
    if expectation.locator and expectation.matcher in ("toHaveText", "toContainText"):
        try:
            found = await session.attempt(session.live(expectation.locator).all_text_contents(), 2)
            return show([" ".join(text.split()) for text in found] if len(found) != 1 else " ".join(found[0].split()))
        except Missed:
            pass
    return "as expected"


async def _actual(session: Session, expectation: Expectation, message: str) -> str:
    """Playwright gives the actual value only in its message."""
    found = re.search(r"\nActual value: (.*?) ?(?:\nError: |\nCall log:|\nAria snapshot:|\Z)", message, re.S)
    value = found[1] if found else "None"
    complaint = re.search(r"\nError: (?:Error: )?(.*)", message.partition("\nCall log:")[0])
    if expectation.locator and (value == "None" or complaint):
        no_value = "no such attribute" if expectation.matcher == "toHaveAttribute" else "no value"
        otherwise = value if value != "None" else complaint[1].strip() if complaint else no_value
        try:
            return await describe_state(session, session.live(expectation.locator), otherwise)
        except Missed as error:
            return str(error)
    is_text = isinstance(expectation.expected, str) or "Text" in expectation.matcher
    if isinstance(expectation.expected, tuple):
        with suppress(ValueError, SyntaxError, TypeError):
            return show([" ".join(text.split()) for text in ast.literal_eval(value)])
    return show(" ".join(value.split())) if is_text else value
