"""Floors: rules that can lower a result and never raise one. Pure functions, applied in order."""

from collections.abc import Callable
from dataclasses import replace

from specjudge.domain.check import Policy
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Call, Cause, Floor, Result, label
from specjudge.judging import intent
from specjudge.judging.facts import Facts
from specjudge.judging.ruling import Ruling, describe, measured, misses, own_block, unsure, write_is_the_stop
from specjudge.judging.values import is_absence

Rule = Callable[[Facts, Ruling], Ruling | None]
_SITE_UNUSABLE = (401, 403, 429, 502, 503, 504)
_CONNECTION_ERRORS = ("ERR_CONNECTION_REFUSED", "ERR_NAME_NOT_RESOLVED", "ERR_INTERNET_DISCONNECTED", "ERR_CERT")
_SIGN_IN_AGAIN = "Run `specjudge login`, or refresh the storage state."


def decide(facts: Facts) -> tuple[Ruling, tuple[Floor, ...]]:
    ruling, fired = _as_claimed(facts), []
    for floor in FLOORS:
        if (lowered := floor(facts, ruling)) and lowered != ruling:
            assert lowered.result is not Result.PASS
            before, after = label(ruling.result, ruling.cause), label(lowered.result, lowered.cause)
            if before != after:
                fired.append(Floor(name=floor.__name__, before=before, after=after))
            ruling = lowered
    return ruling, tuple(fired)


def _as_claimed(facts: Facts) -> Ruling:
    own, claim = measured(facts), facts.claim
    if not claim:
        return own
    if claim.result is Result.PASS:
        return Ruling(Result.PASS, Cause.NONE, own.detail)
    seen = describe(facts, missed[0]) if (missed := misses(facts)) else ""
    said = {
        "locator": f"The intent holds, but through {claim.proposal}. Change the spec's locator.",
        "data": "The data or role that the test assumes is not on this site.",
        "": "" if seen else facts.trouble.detail if facts.trouble else "The agent could not settle the check.",
    }[claim.excuse]
    detail = f"{seen} {said}".strip()
    return unsure(Cause.SPEC_GAP, detail) if claim.excuse else Ruling(claim.result, claim.cause, detail)


def pass_needs_observations(facts: Facts, ruling: Ruling) -> Ruling | None:
    own = measured(facts)
    return own if ruling.result is Result.PASS and own.result is not Result.PASS else None


def pass_needs_confidence(facts: Facts, ruling: Ruling) -> Ruling | None:
    if ruling.result is Result.PASS and facts.claim and not facts.claim.confident:
        return unsure(Cause.HARNESS_DEFECT, "The agent passed the check, but with low confidence.")
    return None


def fail_needs_observation(facts: Facts, ruling: Ruling) -> Ruling | None:
    if ruling.result is Result.FAIL and not misses(facts):
        return unsure(ruling.cause, "The agent says that the check fails, but no observation shows it.")
    return None


def binding_failure_stands(facts: Facts, ruling: Ruling) -> Ruling | None:
    own = measured(facts)
    return own if own.result is Result.FAIL and not (facts.claim and facts.claim.excuse) else None


def passed_last_time(facts: Facts, ruling: Ruling) -> Ruling | None:
    if facts.claim and facts.claim.excuse == "data" and facts.passed_last_time and (missed := misses(facts)):
        detail = f"{describe(facts, missed[0])} It passed last time, so missing data is no excuse."
        return Ruling(Result.FAIL, Cause.PRODUCT_DEFECT, detail)
    return None


def failed_write(facts: Facts, ruling: Ruling) -> Ruling | None:
    writes = (call for call in facts.calls if call.own and call.writes)
    call = next((call for call in writes if (call.status or 0) >= 500 or call.error.startswith("net::")), None)
    if ruling.result is Result.PASS and call:
        return unsure(Cause.PRODUCT_DEFECT, f"The page looks right, but a write failed: {call}.")
    return None


def broken_start_page(facts: Facts, ruling: Ruling) -> Ruling | None:
    start = facts.start
    if start and start.failed and not intent.asks_for_error(facts.planned, start.status):
        return Ruling(Result.FAIL, Cause.PRODUCT_DEFECT, f"The start page is an error: {start}.")
    return None


def guard_may_explain(facts: Facts, ruling: Ruling) -> Ruling | None:
    needs_agent = facts.judge == "probe" and not misses(facts) and not facts.trouble and bool(facts.planned.plan.gaps)
    if ruling.result is Result.PASS or needs_agent or (facts.start and facts.start.failed):
        return None
    looks_in_frames = any("contentFrame" in seen.locator for seen in facts.observations if not seen.held)
    for blocked in facts.blocked:
        if blocked.owner == "page" or (blocked.kind == "frame" and looks_in_frames):
            hint = f"The guard blocked {blocked.request}, which may be why. To allow it, set {blocked.hint}."
            return unsure(Cause.HARNESS_DEFECT, f"{ruling.detail} {hint}")
    if other := next((b for b in facts.blocked if b.owner == "noise" and b.hint and b.kind != "frame"), None):
        hint = f"The guard also blocked {other.request}. If that is part of your site, set {other.hint}."
        return replace(ruling, detail=f"{ruling.detail} {hint}")
    return None


def blocked_step(facts: Facts, ruling: Ruling) -> Ruling | None:
    if not (blocked := own_block(facts)):
        return None
    policy, allow = facts.planned.check.policy, f" To allow it, set {blocked.hint}." if blocked.hint else ""
    if blocked.kind == "navigation":
        detail = f"A step tried to leave the allowed origins: {blocked.request} was blocked.{allow}"
        return Ruling(Result.FAIL, Cause.HARNESS_DEFECT, detail)
    if write_is_the_stop(facts):
        is_too_soon = ruling.result is Result.MANUAL_REVIEW and blocked.hint
        return replace(ruling, detail=f"{ruling.detail}{allow}") if is_too_soon else None
    if misses(facts) and policy is Policy.SAFE_INTERACTION:
        return None
    if policy is Policy.SAFE_INTERACTION:
        return unsure(Cause.SPEC_GAP, f"The test's set-up could not be carried out, so {blocked.request} was blocked.")
    if blocked.kind == "dialog":
        return unsure(
            Cause.SPEC_GAP, f"The spec accepts the {blocked.request}, which takes the policy safe-interaction."
        )
    advice = "If the test is meant to write, mark it safe-interaction." + allow.replace("To allow it", "Otherwise")
    return Ruling(
        Result.FAIL,
        Cause.HARNESS_DEFECT,
        f"A step tried to write under {policy}: {blocked.request} was blocked. {advice}",
    )


def earlier_serial_step(facts: Facts, ruling: Ruling) -> Ruling | None:
    # What the earlier check would have made is absent because it was never made.
    is_hollow = ruling.result is Result.PASS and _asserts_absence(facts)
    if facts.after_unsettled and (ruling.cause is Cause.PRODUCT_DEFECT or is_hollow):
        detail = f'{ruling.detail} It follows "{facts.after_unsettled}" in a serial describe, which did not pass.'
        return unsure(Cause.SPEC_GAP, detail)
    return None


def environment(facts: Facts, ruling: Ruling) -> Ruling | None:
    why = _site_unusable(facts, ruling) or _session_unusable(facts, ruling)
    return unsure(Cause.ENVIRONMENT_DEFECT, why) if why else None


def _site_unusable(facts: Facts, ruling: Ruling) -> str:
    if facts.trouble and facts.trouble.cause is Cause.ENVIRONMENT_DEFECT:
        return facts.trouble.detail
    start, passed = facts.start, ruling.result is Result.PASS
    if start and start.status in _SITE_UNUSABLE and not (passed and intent.asks_for_error(facts.planned, start.status)):
        advice = f"Check [headers] and the session. {_SIGN_IN_AGAIN}" if start.status < 429 else "Try again later."
        return f"The site refused the start page: {start}. {advice}"
    for call in _unrecovered(facts) if not passed else ():
        is_down = call.kind == "document" and call.status in (502, 503, 504)
        if is_down or call.status == 429 or any(error in call.error for error in _CONNECTION_ERRORS):
            return f"The site became unusable during the check: {call}."
    return ""


def _session_unusable(facts: Facts, ruling: Ruling) -> str:
    for blocked in facts.blocked:
        is_sign_in = intent.is_identity_provider(blocked.request) and (blocked.redirected or facts.has_session)
        if blocked.kind == "navigation" and (blocked.owner == "page" or (is_sign_in and blocked.redirected)):
            own_site = f"If that is part of your site, set {blocked.hint}."
            return (
                f"The site sent the browser elsewhere: {blocked.request}. {_SIGN_IN_AGAIN if is_sign_in else own_site}"
            )
    if facts.login_page:
        state = "The session has expired" if facts.has_session else "There is no session"
        return f"{state}: the site shows a login page at {facts.login_page}. {_SIGN_IN_AGAIN}"
    refused = next((call for call in _unrecovered(facts) if call.status == 401), None)
    is_at_stake = ruling.result is not Result.PASS or _asserts_absence(facts)
    is_asked = intent.asks_for_error(facts.planned, 401) or intent.asks_for_login(facts.planned, None)
    if refused and facts.has_session and is_at_stake and not is_asked:
        return f"The session has expired: {refused}. {_SIGN_IN_AGAIN}"
    return ""


def _asserts_absence(facts: Facts) -> bool:
    return any(not one.is_about_value and is_absence(one) for one in facts.planned.plan.expectations)


def _unrecovered(facts: Facts) -> list[Call]:
    """The site's calls whose last try failed."""
    last = {(call.method, path_of(call.url)): call for call in facts.calls if call.own and (call.status or call.error)}
    return [call for call in last.values() if call.failed and call.kind in ("document", "xhr", "fetch", "script")]


FLOORS: tuple[Rule, ...] = (
    pass_needs_observations,
    pass_needs_confidence,
    fail_needs_observation,
    binding_failure_stands,
    passed_last_time,
    failed_write,
    broken_start_page,
    guard_may_explain,
    blocked_step,
    earlier_serial_step,
    environment,
)
