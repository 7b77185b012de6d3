"""`scan`: each start page opened read-only, with no model."""

import asyncio
from collections.abc import Sequence

from specjudge.browser.actions import perform
from specjudge.browser.controls import list_controls
from specjudge.browser.errors import Crashed, Missed, Unreachable, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.plan import Planned
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.scan import Control, Scan
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import Cause, Obstacle
from specjudge.domain.vocabulary import Action, variables_in
from specjudge.execution.absences import error_message, settled_state
from specjudge.execution.login_page import ends_shared_session, is_login_url
from specjudge.planning.selection import on_pages
from specjudge.runner.site_access import SiteAccess, site_policy
from specjudge.runner.suite import Suite

_SIGNED_OUT = "It shows a login page. Run `specjudge login`."


def scan_site(suite: Suite, pages: Sequence[str], paths: Sequence[str], cdp_url: str | None, emit: Emit) -> list[Scan]:
    suite.config.require_credentials()
    judged = [one for one in on_pages(suite.planned, pages) if one.check.is_judged]
    targets: dict[tuple[str, str], Planned] = {}
    for one in sorted(judged, key=lambda one: one.check.use.signed_out):  # a signed-out visitor may be turned away
        for path in paths or _visited(one)[:1]:
            targets.setdefault((suite.config.site_of(one.check), path), one)
    if not targets:
        raise UsageError("No check that is judged has a fixed start URL. Name one with --path.")
    return asyncio.run(_scan_all(suite, [(path, one) for (_, path), one in targets.items()], cdp_url, emit))


def is_sent_to_sign_in(suite: Suite, checks: Sequence[Planned]) -> bool:
    """Whether the site turns their session away, at the first start page that is no login page."""
    staying = (one for one in checks if not ends_shared_session(one, suite.config.login_path))
    starts = ((path, one) for one in staying for path in _visited(one)[:1])
    target = next((start for start in starts if not _is_login_path(start[0], suite.config.login_path)), None)
    return target is not None and asyncio.run(_scan_all(suite, [target], None, lambda _: None))[0].error == _SIGNED_OUT


def _is_login_path(path: str, login_path: str | None) -> bool:
    return is_login_url(f"http://site{path_of(path)}", login_path)


def _visited(planned: Planned) -> list[str]:
    gotos = [action for action in planned.plan.actions if action.kind == "goto"]
    return [str(action.values[0]) for action in gotos if not variables_in(action)]


async def _scan_all(suite: Suite, targets: list[tuple[str, Planned]], cdp_url: str | None, emit: Emit) -> list[Scan]:
    async with SiteAccess(suite, cdp_url) as access:
        scans = []
        for path, planned in targets:
            emit(Notice(f"Scanning {path}"))
            scans.append(suite.redactor.data(await _open_and_scan(suite, access, planned, path)))
        return scans


async def _open_and_scan(suite: Suite, access: SiteAccess, planned: Planned, path: str) -> Scan:
    def has_session(session: Session) -> bool:
        return not is_login_url(session.page.url, suite.config.login_path)

    check = planned.check
    account, settings = await access.account(check), access.settings(planned, trace=False)
    scan, request_policy = (
        Scan(page=check.page, scenario=check.scenario, path=path),
        site_policy(suite.config, settings.base_url),
    )
    try:
        async with account.session(access.chromium, request_policy, settings, has_session) as session:
            return await _scan(session, scan, suite)
    except (Missed, Unreachable, Unsupported, Crashed, UnusableError) as error:
        return scan.model_copy(update={"error": str(error)})


async def _scan(session: Session, scan: Scan, suite: Suite) -> Scan:
    await perform(session, Action(kind="goto", values=(scan.path,)))
    state, login_path = await settled_state(session), suite.config.login_path
    found, page = state if isinstance(state, Obstacle) else None, next(reversed(session.traffic.documents), None)
    if page and page.failed:
        raise Missed(f"This is an error page ({page.status}).")
    if found and found.cause is Cause.PRODUCT_DEFECT:
        raise Missed(f"{found.detail.capitalize()}.")
    if not isinstance(state, Obstacle) and (message := error_message(state)):
        raise Missed(f'This is an error page ("{message}").')
    is_meant = session.settings.use.signed_out or _is_login_path(scan.path, login_path)
    if is_login_url(session.page.url, login_path) and not is_meant:
        raise UnusableError(_SIGNED_OUT)
    here = {path_of(scan.path), path_of(session.page.url)}
    visitors = [one for one in suite.planned if one.check.is_judged and here & set(map(path_of, _visited(one)))]
    reached = {str(locator): locator for one in visitors for locator in one.plan.locators}
    controls, unseen = await list_controls(session, reached.values())
    untyped = "\n".join(excerpt.text for one in visitors if one.plan.gaps for excerpt in one.plan.sources)
    calls = [call for call in session.traffic.calls if call.kind in ("document", "xhr", "fetch", "eventsource")]
    unseen += [f"blocked {blocked.kind}: {blocked.request}" for blocked in session.request_policy.blocked]
    unseen += [found.detail] if found else []
    update = {
        "controls": tuple(_with_mentions(control, untyped) for control in controls),
        "requests": tuple(dict.fromkeys(map(str, calls))),
        "unseen": (*unseen, "whatever appears only after a click"),
    }
    return scan.model_copy(update=update)


def _with_mentions(control: Control, source: str) -> Control:
    """A gap has no locator, so a control counts as touched if the test's source quotes its name."""
    is_named = bool(control.name) and any(f"{quote}{control.name}{quote}" in source for quote in "'\"`")
    return control.model_copy(update={"touched": control.touched or is_named})
