"""The routes with which a test makes requests fail."""

from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Route

from specjudge.browser.navigation import url_matcher
from specjudge.browser.session import Session
from specjudge.domain.urls import origin


async def abort(session: Session, pattern: Any, options: dict[str, Any]) -> None:
    async def answer(route: Route) -> None:
        with suppress(Error):  # the page may be gone by now
            if route.request.method not in options.get("methods", [route.request.method]):
                return await route.fallback()
            session.traffic.note_aborted(route.request)
            await route.abort(options.get("error_code"))

    owner = session.context if options.get("context") else session.page
    for url in _on_this_site(session, pattern):
        await session.attempt(owner.route(url, answer, times=options.get("times")), session.settings.action_seconds)


async def unroute(session: Session, patterns: list[Any], options: dict[str, Any]) -> None:
    owner, seconds = session.context if options.get("context") else session.page, session.settings.action_seconds
    if not patterns:
        return await session.attempt(owner.unroute_all(), seconds)
    for url in _on_this_site(session, patterns[0]):
        await session.attempt(owner.unroute(url), seconds)


def _on_this_site(session: Session, pattern: Any) -> list[Any]:
    """The API that a spec finds on localhost may be on any of the site's origins."""
    origins = session.request_policy.origins
    if not isinstance(moved := url_matcher(session, pattern), str):
        return [moved]
    is_own = origin(moved) in origins or moved.startswith("/")
    return [one + moved.removeprefix(origin(moved)) for one in sorted(origins)] if is_own else [pattern]
