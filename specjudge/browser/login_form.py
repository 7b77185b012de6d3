"""Filling in a site's sign-in form, and its prompt for a one-time code."""

import re
from contextlib import suppress

from playwright.async_api import Error
from playwright.async_api import Locator as Live

from specjudge.browser.actions import perform
from specjudge.browser.chromium import Chromium
from specjudge.browser.credentials import Credentials
from specjudge.browser.errors import Missed, Unreachable
from specjudge.browser.login import current_state, if_changed
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import CALM_SECONDS, Session, SessionSettings, open_session
from specjudge.browser.stored_sessions import State
from specjudge.domain.errors import UnusableError
from specjudge.domain.guard_advice import advice_for, named
from specjudge.domain.verdict import NetworkCall
from specjudge.domain.vocabulary import Action

_CODE_NAMES = ",".join(
    f"[{attribute}{sign}='{word}' i]"
    for attribute in ("name", "id")
    for sign, word in (("^", "otp"), ("$", "otp"), ("*", "totp"), ("*", "mfa"), ("*", "2fa"), ("^", "twofactor"))
)
_SURE_CODE = f"[autocomplete~=one-time-code],{_CODE_NAMES}"
_LIKELY_CODE = "[inputmode=numeric],[name*=code i],[id*=code i],[name*=token i],[maxlength='6'],[maxlength='1']"
_TYPED = "input:is([type=text],[type=tel],[type=number],[type=password],[type=email],[type=search],:not([type]))"
_USER_FIELD = f"input:is([type=email],[autocomplete~=username],[type=text],:not([type])):not({_SURE_CODE})"
_PASSWORD_FIELD = f"input[type=password]:not({_SURE_CODE})"
_SUBMITS = re.compile(r"^\s*(?:(?:sign|log) ?in|continue|submit|verify|confirm)\s*$", re.I)
_LONGEST_PERIOD = 120  # seconds, of a one-time code


async def sign_in_by_form(
    chromium: Chromium,
    request_policy: RequestPolicy,
    settings: SessionSettings,
    login_path: str,
    credentials: Credentials,
) -> State:
    """Nothing is traced or pictured, and the password is typed on allowed origins only."""
    credentials.require_valid()
    seconds = settings.navigation_seconds * 3
    trouble = f"No sign-in form was found at {login_path}. Set login_path, or use `specjudge login`."
    async with open_session(chromium, request_policy, settings) as session:
        try:
            await perform(session, Action(kind="goto", values=(login_path,)))
            before = await current_state(session.context, request_policy)
            secret = await session.attempt(_fill_in(session, credentials), seconds + _LONGEST_PERIOD)
            trouble = f"The site did not accept {credentials.variables}: it still asks for a password."
            await session.attempt(_submit_password(session, secret), seconds)
            trouble = f"The site did not accept the code from {credentials.prefix}TOTP_SECRET. Check it, and the clock."
            await session.attempt(_answer_prompt_for_code(session, credentials), seconds + 2 * _LONGEST_PERIOD)
        except Unreachable as error:
            raise UnusableError(str(error)) from None
        except Missed:
            raise UnusableError(_explained(trouble, session)) from None
        state = await current_state(session.context, request_policy)
    return if_changed(state, before)


async def _fill_in(session: Session, credentials: Credentials) -> Live:
    """Gives the password's field."""
    page, timeout = session.page, session.settings.action_seconds * 1000
    if session.request_policy.step_blocked.is_set():
        raise Missed("the login page is elsewhere")
    secret = page.locator(_PASSWORD_FIELD).filter(visible=True).first
    fields = page.locator(_USER_FIELD).filter(visible=True)
    await fields.first.wait_for(timeout=timeout)
    form = page.locator("form", has=page.locator(_PASSWORD_FIELD)).locator(_USER_FIELD).filter(visible=True)
    name = (form if await form.count() else fields).first
    await name.fill(credentials.email, timeout=timeout)
    if not await secret.count():  # a form in two steps
        await name.press("Enter")
    await secret.fill(credentials.password, timeout=timeout)
    if credentials.totp_secret and await (code := _code_fields(session, _SURE_CODE)).count():
        await _type_code(session, code, credentials)
    return secret


async def _submit_password(session: Session, secret: Live) -> None:
    timeout = session.settings.action_seconds * 1000
    had_code = await _code_fields(session, _SURE_CODE).count()
    earlier_calls = len(session.traffic.calls)
    await _submit(session, secret)
    # Some forms keep the password in view, and add the field for the code.
    for _ in range(int(timeout / 100)):
        with suppress(Error):  # the page is being left
            if not await secret.count() or await _code_fields(session, _SURE_CODE).count() > had_code:
                break
        if any(map(_may_be_refusal, session.traffic.calls[earlier_calls:])):
            await session.traffic.quiet(session.settings.action_seconds, 1)
            break
        await session.page.wait_for_timeout(100)
    await _settle(session)
    if await secret.count() and await _code_fields(session, _SURE_CODE).count() <= had_code:
        raise Missed("the form is still there")


def _may_be_refusal(call: NetworkCall) -> bool:
    """A form that the server sends back, or a call that it turns down."""
    return call.own and call.writes and (call.failed or (call.kind == "document" and call.status == 200))


async def _answer_prompt_for_code(session: Session, credentials: Credentials) -> None:
    if not (fields := await _prompt_for_code(session, has_secret=bool(credentials.totp_secret))):
        return
    if not credentials.totp_secret:
        raise UnusableError(
            f"The site asks for a one-time code. Set {credentials.prefix}TOTP_SECRET, or use `specjudge login` by hand."
        )
    for _ in range(2):  # another job may have used this period's code
        sent = _writes(session)
        await _type_code(session, fields, credentials)
        await _settle(session)
        if await fields.count() and _writes(session) == sent:  # many send it at the last digit
            await _submit(session, fields.last)
        with suppress(Error):
            await fields.first.wait_for(state="hidden", timeout=session.settings.expect_seconds * 1000)
        await _settle(session)
        if not await _prompt_for_code(session, has_secret=True):
            break
    else:
        raise Missed("it still asks for a code")
    if await session.page.locator(_PASSWORD_FIELD).filter(visible=True).count():
        raise Missed("it went back to the password")


def _writes(session: Session) -> int:
    return sum(call.writes and call.own and call.kind != "ping" for call in session.traffic.calls)


async def _prompt_for_code(session: Session, *, has_secret: bool) -> Live | None:
    """A field that only looks like one counts if the page has no other, so that no search box is given the code."""
    if await (sure := _code_fields(session, _SURE_CODE)).count():
        boxes = _code_fields(session, "[maxlength='1']")  # often only the first box says what it is for
        return boxes if await boxes.count() > 1 else sure
    likely = _code_fields(session, _LIKELY_CODE)
    return likely if has_secret and 0 < await likely.count() == await _code_fields(session, "*").count() else None


def _code_fields(session: Session, kinds: str) -> Live:
    return session.page.locator(f"{_TYPED}:is({kinds})").filter(visible=True)


async def _type_code(session: Session, fields: Live, credentials: Credentials) -> None:
    code, timeout = await credentials.next_code(), session.settings.action_seconds * 1000
    for index, part in enumerate(code if await fields.count() == len(code) else [code]):
        await fields.nth(index).fill(part, timeout=timeout)


async def _submit(session: Session, field: Live) -> None:
    timeout = session.settings.action_seconds * 1000
    in_form = await field.evaluate("field => Boolean(field.form)", timeout=timeout)
    button = session.page.get_by_role("button", name=_SUBMITS)
    await (field.press("Enter") if in_form or not await button.count() else button.first.click(timeout=timeout))


async def _settle(session: Session) -> None:
    session.traffic.note_step()
    await session.traffic.quiet(session.settings.expect_seconds, CALM_SECONDS)


def _explained(trouble: str, session: Session) -> str:
    page = next(reversed(session.traffic.documents), None)
    if page and page.status in (403, 407, 429, 502, 503, 504) and page.method == "GET":
        return f"The site refused the login page: {page}. Check that it is up, and [headers]."
    blocked = [one for one in session.request_policy.blocked if one.hint]
    if left := next((one for one in blocked if one.kind == "navigation"), None):
        return f"Signing in needs {left.request}, which was blocked. Use `specjudge login`, or set {left.hint}."
    if blocked:
        return f"{trouble} The guard blocked {named(blocked)}. If signing in needs that, set {advice_for(blocked)}."
    return trouble
