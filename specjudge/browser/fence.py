"""One check's limits, and the decision on each request. Nothing here talks to the browser."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from specjudge.browser.requests import Request
from specjudge.config import GuardConfig
from specjudge.domain.urls import origin
from specjudge.domain.verdict import Blocked, BlockedKind, Owner

_MOST_LISTED = 200


@dataclass
class Fence:
    origins: frozenset[str]
    rules: GuardConfig = field(default_factory=GuardConfig)
    headers: Mapping[str, str] = field(default_factory=dict)
    writes: bool = False
    sockets: bool = False
    fail_api: bool = False  # answer the site's API with 500, to see whether the check notices
    # Whether what happens now follows from an interaction, rather than from a page that loads.
    interacting: bool = False
    steps_done: int = 0
    wrote: bool = False
    blocked: list[Blocked] = field(default_factory=list)
    tripped: asyncio.Event = field(default_factory=asyncio.Event)  # something of the check's own doing was blocked
    _seen_on_load: set[str] = field(default_factory=set)

    def is_write(self, request: Request) -> bool:
        return request.is_write(self.rules.reads, self.origins)

    def admits(self, request: Request, *, in_frame: bool = False) -> bool:
        """Decide on a request, and list it if it is blocked."""
        is_own, what = request.origin in self.origins, f"{request.method} {request.url}"
        if request.kind == "Document" and not is_own:
            if in_frame:
                self.block("frame", what, "noise", allow_origin(request.url))
            else:
                owner: Owner = "step" if self.interacting else "page"
                self.block("navigation", what, owner, allow_origin(request.url), redirected=request.redirected)
            return False
        if self.rules.ignore and request.matches(self.rules.ignore, self.origins):
            self.block("write", what, "noise")
            return False
        if not self.is_write(request):
            return True
        if is_own and self.writes:
            self.wrote = True
            return True
        self._block_write(request, what, is_own)
        return False

    def _block_write(self, request: Request, what: str, is_own: bool) -> None:
        if request.kind in ("Ping", "CSPViolationReport"):
            self.block("write", what, "noise")
        elif not is_own:
            self.block("write", what, "noise", allow_origin(request.url))
        else:
            if not self.interacting:
                self._seen_on_load.add(request.label)
            rule = json.dumps([request.label])
            hint = f"[guard] reads = {rule} if it only reads, or ignore = {rule} if the page can do without it"
            self.block("write", what, "page" if request.label in self._seen_on_load else "step", hint)

    def note_socket(self, url: str) -> bool:
        """Whether a WebSocket gets through. The context's proxy is what stops the others."""
        as_web = "http" + url.removeprefix("ws")
        if origin(as_web) not in self.origins:
            self.block("socket", f"WebSocket {url}", "noise", allow_origin(as_web))
        elif not self.sockets:
            is_ignored = Request("GET", as_web).matches(self.rules.ignore, self.origins)
            self.block("socket", f"WebSocket {url}", "noise" if is_ignored else "page", "[guard] websockets = true")
        else:
            self.wrote = self.wrote or self.writes
            return True
        return False

    def block(self, kind: BlockedKind, request: str, owner: Owner, hint: str = "", *, redirected: bool = False) -> None:
        same = [seen for seen in self.blocked if seen.owner == owner]
        if len(same) < _MOST_LISTED and not any(seen.request == request for seen in same):
            entry = Blocked(
                kind=kind, request=request, owner=owner, hint=hint, after_step=self.steps_done, redirected=redirected
            )
            self.blocked.append(entry)
        if owner == "step" or kind == "navigation":
            self.tripped.set()


def allow_origin(url: str) -> str:
    return f"allowed_origins = {json.dumps([origin(url)])}" if origin(url) else ""
