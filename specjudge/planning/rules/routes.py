"""`page.route`. Mocks are never installed, so all that matters is whether the test has any."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from specjudge.planning.rules import events
from specjudge.planning.rules.values import UNDEFINED, Call, Function, Handle, Unknown, Value

if TYPE_CHECKING:
    from specjudge.planning.rules.walk import Walk

_LOCAL = ("localhost", "127.0.0.1")


def install(walk: Walk, it: Call) -> Value:
    handler, route = it.arg(1), Handle("route")
    if isinstance(handler, Function):
        events.run_listener(walk, handler, it, [route, Unknown("request", explained=True)])
    told = {name for name, _ in route.calls}
    if it.name != "route" or not isinstance(handler, Function) or told & {"fulfill", "unread"} or not told:
        if _is_elsewhere(walk, it.arg(0)) and it.name == "route":
            walk.gap("value", "this mock of another site is not installed", it.node)
        else:
            walk.mocked = True
    elif any(name in ("continue", "fallback") and args for name, args in route.calls):
        walk.gap("script", "this route changes requests, and is not installed", it.node)
    return UNDEFINED


def _is_elsewhere(walk: Walk, url: Value) -> bool:
    if not isinstance(url, str) or not url.startswith(("http://", "https://")):
        return False
    host = url.split("/")[2].partition(":")[0].lower()
    own = [*_LOCAL, *(urlsplit(own_url).hostname or "" for own_url in walk.own_urls)]
    # Another host of the same domain, such as its API's, is the site's own.
    return not set(host) & set("*{[") and all(host.split(".")[-2:] != other.split(".")[-2:] for other in own)
