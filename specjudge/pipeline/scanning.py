"""`scan`: each start page opened read-only, with no model."""

import asyncio
from collections.abc import Sequence

from specjudge.browser.actions import perform
from specjudge.browser.controls import list_controls
from specjudge.browser.errors import Crashed, Missed, Unreachable, Unsupported
from specjudge.browser.expectations import doubt
from specjudge.browser.visit import Visit
from specjudge.domain.check import Check
from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.events import Emit, Notice
from specjudge.domain.plan import Planned
from specjudge.domain.scan import Control, Scan
from specjudge.domain.urls import path_of
from specjudge.domain.vocabulary import Action, variables_in
from specjudge.judging.intent import is_login_url
from specjudge.pipeline.access import Access, site_fence
from specjudge.pipeline.suite import Suite
from specjudge.planning.selection import on_pages


def scan_site(suite: Suite, pages: Sequence[str], paths: Sequence[str], cdp_url: str | None, emit: Emit) -> list[Scan]:
    suite.config.require_credentials()
    judged = [one for one in on_pages(suite.planned, pages) if one.check.is_judged]
    targets: dict[tuple[str, str], Planned] = {}
    for one in judged:
        for path in paths or _visited(one)[:1]:
            targets.setdefault((suite.config.base_url_of(one.check.page), path), one)
    if not targets:
        raise UsageError("No check that is judged has a fixed start URL. Name one with --path.")
    return asyncio.run(_scan_all(suite, [(path, one) for (_, path), one in targets.items()], cdp_url, emit))


def _visited(planned: Planned) -> list[str]:
    gotos = [action for action in planned.plan.actions if action.kind == "goto"]
    return [str(action.values[0]) for action in gotos if not variables_in(action)]


async def _scan_all(suite: Suite, targets: list[tuple[str, Planned]], cdp_url: str | None, emit: Emit) -> list[Scan]:
    async with Access(suite, cdp_url) as access:
        scans = []
        for path, planned in targets:
            emit(Notice(f"Scanning {path}"))
            scans.append(suite.redactor.data(await _open_and_scan(suite, access, planned.check, path)))
        return scans


async def _open_and_scan(suite: Suite, access: Access, check: Check, path: str) -> Scan:
    def has_session(visit: Visit) -> bool:
        return not is_login_url(visit.page.url, suite.config.login_path)

    account, setting = await access.account(check), access.setting(check, trace=False)
    scan, fence = Scan(page=check.page, scenario=check.scenario, path=path), site_fence(suite.config, setting.base_url)
    try:
        async with account.visit(access.chromium, fence, setting, has_session) as visit:
            return await _scan(visit, scan, suite)
    except (Missed, Unreachable, Unsupported, Crashed, UnusableError) as error:
        return scan.model_copy(update={"error": str(error)})


async def _scan(visit: Visit, scan: Scan, suite: Suite) -> Scan:
    await perform(visit, Action(kind="goto", values=(scan.path,)))
    found, login_path = await doubt(visit), suite.config.login_path
    if found and found.kind != "unsettled":
        raise Missed(f"{found.detail.capitalize()}.")
    if is_login_url(visit.page.url, login_path) and not is_login_url(f"http://site{path_of(scan.path)}", login_path):
        raise UnusableError("It shows a login page. Run `specjudge login`.")
    here = {path_of(scan.path), path_of(visit.page.url)}
    visitors = [one for one in suite.planned if one.check.is_judged and here & set(map(path_of, _visited(one)))]
    reached = {str(locator): locator for one in visitors for locator in one.plan.locators}
    controls, unseen = await list_controls(visit, reached.values())
    untyped = "\n".join(excerpt.text for one in visitors if one.plan.gaps for excerpt in one.plan.sources)
    calls = [call for call in visit.traffic.calls if call.kind in ("document", "xhr", "fetch", "eventsource")]
    unseen += [f"blocked {blocked.kind}: {blocked.request}" for blocked in visit.fence.blocked]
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
