"""The rules that can change a result, but never to `pass`. A later one in `DOWNGRADES` overrides an earlier one.

Each takes the check, its log and the conclusion so far, and gives a new conclusion, or None if it does not apply.
A rule's name is stored with the verdicts that it changed.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from specjudge.domain.check import Policy
from specjudge.domain.plan import Planned
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Cause, NetworkCall, Result
from specjudge.verdicts.log import (
    Log,
    LoginPageUsed,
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
_CONNECTION_ERRORS = ("ERR_CONNECTION_REFUSED", "ERR_NAME_NOT_RESOLVED", "ERR_INTERNET_DISCONNECTED", "ERR_CERT")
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


def too_slow(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    # No failure, since the guard slows each request a little. With an agent, the time includes the model's approvals.
    if so_far.result is Result.PASS and log.judge != "agent" and (late := log.last(TimeoutExceeded)):
        detail = f"Every clause held, but the test took {late.seconds:.1f} s, and its time-out is {late.limit:g} s."
        return unsure(Cause.PRODUCT_DEFECT, detail)
    return None


def broken_start_page(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if log.start and log.start.failed and not log.has(StartErrorExpected):
        return Conclusion(Result.FAIL, Cause.PRODUCT_DEFECT, f"The start page is an error: {log.start}.")
    return None


def guard_may_explain(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    needs_agent = log.judge == "probe" and not misses(log) and not log.obstacle and bool(planned.plan.gaps)
    is_explained = "[guard]" in so_far.detail
    if so_far.result is Result.PASS or needs_agent or is_explained or (log.start and log.start.failed):
        return None
    looks_in_frames = any("contentFrame" in seen.locator for seen in log.observations if not seen.held)
    for blocked in log.network.blocked:
        if blocked.owner == "page" or (blocked.kind == "frame" and looks_in_frames):
            hint = f"The guard blocked {blocked.request}, which may be why. To allow it, set {blocked.hint}."
            return unsure(Cause.HARNESS_DEFECT, f"{so_far.detail} {hint}")
    if other := next((b for b in log.network.blocked if b.owner == "noise" and b.hint and b.kind != "frame"), None):
        hint = f"The guard also blocked {other.request}. If that is part of your site, set {other.hint}."
        return replace(so_far, detail=f"{so_far.detail} {hint}")
    return None


def blocked_step(planned: Planned, log: Log, so_far: Conclusion) -> Conclusion | None:
    if not (blocked := blocked_by_own_step(log)):
        return None
    policy, allow = planned.check.policy, f" To allow it, set {blocked.hint}." if blocked.hint else ""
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
    return unsure(Cause.ENVIRONMENT_DEFECT, why) if why else None


def _site_unusable(log: Log, so_far: Conclusion) -> str:
    if log.obstacle and log.obstacle.cause is Cause.ENVIRONMENT_DEFECT and not log.has(TurnedAway):
        return log.obstacle.detail
    start, passed = log.start, so_far.result is Result.PASS
    if start and start.status in _SITE_UNUSABLE and not (passed and log.has(StartErrorExpected)):
        advice = f"Check [headers] and the session. {_SIGN_IN_AGAIN}" if start.status < 429 else "Try again later."
        return f"The site refused the start page: {start}. {advice}"
    for call in _unrecovered(log) if not passed else ():
        is_down = call.kind == "document" and call.status in (502, 503, 504)
        if is_down or call.status == 429 or any(error in call.error for error in _CONNECTION_ERRORS):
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
    too_slow,
    broken_start_page,
    guard_may_explain,
    blocked_step,
    earlier_serial_step,
    environment,
)
