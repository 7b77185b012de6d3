"""The rules that can change a result, but never to `pass`. A later one in `DOWNGRADES` overrides an earlier one.

Each takes the check, its log and the conclusion so far, and gives a new conclusion, or None if it does not apply.
A rule's name is stored with the verdicts that it changed.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace

from specjudge.domain.check import Policy
from specjudge.domain.guard_advice import advice_for, named
from specjudge.domain.plan import Clause, Planned
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import ABORTED, Blocked, Cause, NetworkCall, Result, Verdict
from specjudge.verdicts.log import (
    Log,
    LoginPageUsed,
    MocksCompared,
    StartErrorExpected,
    TimeoutExceeded,
    TurnedAway,
    WriteRefused,
    WritesWithheld,
)
from specjudge.verdicts.measured import (
    Conclusion,
    blocked_by_own_step,
    describe,
    measured,
    misses,
    unsure,
    write_is_the_stop,
)

DowngradeRule = Callable[[Planned, Log, Conclusion], Conclusion | None]
_SITE_UNUSABLE = (401, 403, 429, 502, 503, 504)
_NEVER_CONNECTED = re.compile(
    r"net::ERR_(?:CONNECTION_REFUSED|NAME_|INTERNET_DISCONNECTED|ADDRESS_|NETWORK_|CERT|SSL_|PROXY|TUNNEL|SOCKS)"
)
_CONNECTION_LOST = re.compile(
    r"net::ERR_(?:CONNECTION_|EMPTY_RESPONSE|TIMED_OUT|SOCKET_NOT_CONNECTED|HTTP2_|QUIC_|CONTENT_LENGTH_MISMATCH"
    r"|INCOMPLETE_CHUNKED)"
)
_ERROR_PAGE = "chrome-error:"
_SIGN_IN_AGAIN = "Run `specjudge login`, or refresh the storage state."
_IDENTITY_PROVIDER = re.compile(
    r"oauth|openid|saml|client_id=|redirect_uri=|/authorize|\bsso\b|log-?in|sign[-_]?in|//(?:auth|accounts|id|idp)\.",
    re.I,
)


def pass_needs_observations(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    own = measured(planned, log)
    return own if so_far.result is Result.PASS and own.result is not Result.PASS else None


def pass_needs_confidence(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if so_far.result is Result.PASS and log.answer and not log.answer.confident:
        return unsure(Cause.HARNESS_DEFECT, "The agent passed the check, but with low confidence.")
    return None


def fail_needs_observation(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if so_far.result is Result.FAIL and not misses(log):
        return unsure(so_far.cause, "The agent says that the check fails, but no observation shows it.")
    return None


def binding_failure_stands(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    own = measured(planned, log)
    return own if own.result is Result.FAIL and not (log.answer and log.answer.excuse) else None


def passed_last_time(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if log.answer and log.answer.excuse == "data" and log.started.passed_last_time and (missed := misses(log)):
        detail = f"{describe(planned, missed[0])} It passed last time, so missing data is no excuse."
        return Conclusion(Result.FAIL, Cause.PRODUCT_DEFECT, detail)
    return None


def failed_write(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    writes = (call for call in log.network.calls if call.own and call.writes and call.kind != "api")
    call = next((call for call in writes if (call.status or 0) >= 500 or call.error.startswith("net::")), None)
    if so_far.result is Result.PASS and call:
        return unsure(Cause.PRODUCT_DEFECT, f"The page looks right, but a write failed: {call}.")
    return None


def mocked_error_not_met(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if so_far.result is Result.PASS and (compared := log.last(MocksCompared)) and compared.errors_not_met:
        detail = f"Every clause held, but the test is about {compared.errors_not_met[0]}, which the site did not do."
        return unsure(Cause.SPEC_GAP, detail)
    return None


def too_slow(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    # No failure, since the guard slows each request a little. With an agent, the time includes the model's approvals.
    if so_far.result is Result.PASS and log.judge != "agent" and (late := log.last(TimeoutExceeded)):
        detail = f"Every clause held, but the test took {late.seconds:.1f} s, and its time-out is {late.limit:g} s."
        return unsure(Cause.PRODUCT_DEFECT, detail)
    return None


def browser_error_page(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    """Chromium's own page has a heading and a button, on which a loose assertion holds."""
    failed = next((call for call in reversed(log.network.calls) if call.kind == "document" and call.failed), None)
    if so_far.result is not Result.PASS or not failed or failed.error == ABORTED or log.has(StartErrorExpected):
        return None
    on_it = (planned.plan.item(seen.clause) for seen in log.observations if seen.url.startswith(_ERROR_PAGE))
    if any(isinstance(item, Clause) and not (item.expectation and item.expectation.is_about_value) for item in on_it):
        return unsure(Cause.PRODUCT_DEFECT, f"A clause held only on the browser's own error page: {failed}.")
    return None


def broken_start_page(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if log.start and log.start.failed and not log.has(StartErrorExpected):
        return Conclusion(Result.FAIL, Cause.PRODUCT_DEFECT, f"The start page is an error: {log.start}.")
    return None


def guard_may_explain(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    needs_agent = log.judge == "probe" and not misses(log) and not log.obstacle and bool(planned.plan.gaps)
    if so_far.result is Result.PASS or needs_agent or (log.start and log.start.failed):
        return None
    blocked = _needing_a_line(log)
    if all(one.hint in so_far.detail or (one.rule and json.dumps(one.rule) in so_far.detail) for one in blocked):
        return None
    if (needed := [one for one in blocked if one.owner == "page"]) and "[guard]" not in so_far.detail:
        return unsure(Cause.HARNESS_DEFECT, f"{so_far.detail} {_may_be_why(needed, blocked)}")
    hint = f"The guard also blocked {named(blocked)}. If the page needs that, set {advice_for(blocked)}."
    return replace(so_far, detail=f"{so_far.detail} {hint}")


def _needing_a_line(log: Log) -> list[Blocked]:
    return [one for one in log.network.blocked if one.hint and one.owner != "step" and one.kind != "navigation"]


def _may_be_why(needed: list[Blocked], to_allow: list[Blocked]) -> str:
    return f"The guard blocked {named(needed)}, which may be why. To allow it, set {advice_for(to_allow)}."


def blocked_step(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if not (blocked := blocked_by_own_step(log)):
        return None
    policy, allow = planned.check.policy, f" To allow it, set {blocked.hint}." if blocked.hint else ""
    if blocked.rule and len(ruled := [one for one in log.network.blocked if one.rule and one.owner != "noise"]) > 1:
        allow = f" To allow it, set {advice_for(ruled)}."
    if blocked.kind == "navigation":
        detail = f"A step tried to leave the allowed origins: {blocked.request} was blocked.{allow}"
        return Conclusion(Result.FAIL, Cause.HARNESS_DEFECT, detail)
    if write_is_the_stop(planned, log):
        is_too_soon = so_far.result is Result.MANUAL_REVIEW and blocked.hint
        return replace(so_far, detail=f"{so_far.detail}{allow}") if is_too_soon else None
    if policy is Policy.SAFE_INTERACTION:
        return None if misses(log) else _why_it_could_not_write(log, blocked.request)
    if blocked.kind == "dialog":
        detail = f"The spec accepts the {blocked.request}, which takes the policy safe-interaction."
        return unsure(Cause.SPEC_GAP, detail)
    advice = "If the test is meant to write, mark it safe-interaction." + allow.replace("To allow it", "Otherwise")
    detail = f"A step tried to write under {policy}: {blocked.request} was blocked. {advice}"
    return Conclusion(Result.FAIL, Cause.HARNESS_DEFECT, detail)


def _why_it_could_not_write(log: Log, request: str) -> Conclusion:
    if withheld := log.last(WritesWithheld):
        return unsure(withheld.why.cause, f"The guard blocked {request}, because {withheld.why.detail}.")
    refused = log.last(WriteRefused)
    why = f" It followed from the agent's own choice, and {refused.why}" if refused else ""
    return unsure(Cause.HARNESS_DEFECT, f"The guard blocked {request}.{why}")


def earlier_serial_step(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    # What the earlier check would have made is absent because it was never made.
    is_hollow = so_far.result is Result.PASS and _asserts_absence(planned)
    if (earlier := log.started.failed_predecessor) and (so_far.cause is Cause.PRODUCT_DEFECT or is_hollow):
        return unsure(
            Cause.SPEC_GAP, f'{so_far.detail} It follows "{earlier}" in a serial describe, which did not pass.'
        )
    return None


def environment(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    why = _site_unusable(log, so_far) or _session_unusable(planned, log, so_far)
    # A page that can't renew its token, by a hidden frame or a POST, looks just like a session that has ended.
    if _SIGN_IN_AGAIN in why and (needed := [one for one in _needing_a_line(log) if one.owner == "page"]):
        why += f" {_may_be_why(needed, needed)}"
    return unsure(Cause.ENVIRONMENT_DEFECT, why) if why else None


def asks_to_sign_in(verdict: Verdict) -> bool:
    """Whether a new session may let the check be judged."""
    return verdict.cause is Cause.ENVIRONMENT_DEFECT and _SIGN_IN_AGAIN in verdict.detail


def _site_unusable(log: Log, so_far: Conclusion) -> str:
    if log.obstacle and log.obstacle.cause is Cause.ENVIRONMENT_DEFECT and not log.has(TurnedAway):
        return log.obstacle.detail
    start, passed = log.start, so_far.result is Result.PASS
    if start and start.status in _SITE_UNUSABLE and not (passed and log.has(StartErrorExpected)):
        advice = f"Check [headers] and the session. {_SIGN_IN_AGAIN}" if start.status < 429 else "Try again later."
        return f"The site refused the start page: {start}. {advice}"
    if start and start.status == 407:
        return f"The proxy refused the start page: {start}. Check its user name and password."
    for call in _unrecovered(log) if not passed else ():
        is_down = call.kind == "document" and call.status in (502, 503, 504)
        # One call that is cut off may also have crashed its handler. It only keeps a miss from being a failure.
        is_at_stake = call.kind == "document" or (so_far.result is Result.FAIL and not call.writes)
        is_lost = is_at_stake and _CONNECTION_LOST.match(call.error)
        if is_down or is_lost or call.status == 429 or _NEVER_CONNECTED.match(call.error):
            return f"The site became unusable during the check: {call}."
    return ""


def _session_unusable(planned: Planned, log: Log, so_far: Conclusion) -> str:
    has_session = log.started.has_session
    for blocked in log.network.blocked:
        is_sign_in = _IDENTITY_PROVIDER.search(blocked.request) and (blocked.redirected or has_session)
        if blocked.kind == "navigation" and (blocked.owner == "page" or (is_sign_in and blocked.redirected)):
            advice = _SIGN_IN_AGAIN if is_sign_in else f"If that is part of your site, set {blocked.hint}."
            return f"The site sent the browser elsewhere: {blocked.request}. {advice}"
    if turned_away := log.last(TurnedAway):
        state = "The session has expired" if has_session else "There is no session"
        return f"{state}: the site shows a login page at {turned_away.url}. {_SIGN_IN_AGAIN}"
    refused = next((call for call in _unrecovered(log) if call.status == 401), None)
    is_at_stake = so_far.result is not Result.PASS or _asserts_absence(planned)
    is_expected = log.has(StartErrorExpected) or log.has(LoginPageUsed)
    if refused and has_session and is_at_stake and not is_expected:
        return f"The session has expired: {refused}. {_SIGN_IN_AGAIN}"
    return ""


def _asserts_absence(planned: Planned) -> bool:
    return any(one.is_absence and not one.is_about_value for one in planned.plan.expectations)


def _unrecovered(log: Log) -> list[NetworkCall]:
    """The site's calls whose last try failed."""
    answered = (call for call in log.network.calls if call.own and (call.status or call.error))
    last = {(call.method, path_of(call.url)): call for call in answered}
    return [call for call in last.values() if call.failed and call.kind in ("document", "xhr", "fetch", "script")]


DOWNGRADES: tuple[DowngradeRule, ...] = (
    pass_needs_observations,
    pass_needs_confidence,
    fail_needs_observation,
    binding_failure_stands,
    passed_last_time,
    failed_write,
    mocked_error_not_met,
    too_slow,
    browser_error_page,
    broken_start_page,
    guard_may_explain,
    blocked_step,
    earlier_serial_step,
    environment,
)
