"""The decision on each request of one check. Nothing here talks to the browser."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager

from specjudge.browser.requests import Request
from specjudge.config import GuardConfig
from specjudge.domain.permissions import Permissions
from specjudge.domain.urls import origin
from specjudge.domain.verdict import Blocked, BlockedKind, Obstacle, Owner

Approver = Callable[[Request], Awaitable[bool]]
_MOST_LISTED = 200
_BEACONS = ("Ping", "CSPViolationReport")


class RequestPolicy:
    """The guard asks it about each request. The check that it belongs to tells it which step is under way."""

    def __init__(
        self, permissions: Permissions, rules: GuardConfig, headers: Mapping[str, str], *, fail_api: bool = False
    ) -> None:
        self._permissions = permissions
        self.rules, self.headers = rules, headers
        self.fail_api = fail_api  # answer the site's API with 500, to see whether the check notices
        self.blocked: list[Blocked] = []
        self.step_blocked = asyncio.Event()  # something of the check's own doing was blocked
        self.wrote = False
        self.writes_sent = 0  # other than those that a page sends whenever it loads
        self.writes_held = 0  # how many have had to wait for approval
        self._step = 0
        self._is_interacting = False
        self._approver: Approver | None = None
        self._approving = asyncio.Lock()
        self._sent_on_load: set[str] = set()

    @property
    def permissions(self) -> Permissions:
        return self._permissions

    @property
    def origins(self) -> frozenset[str]:
        return self._permissions.origins

    @property
    def is_interacting(self) -> bool:
        """Whether what happens now follows from an interaction, rather than from a page that loads."""
        return self._is_interacting

    @property
    def has_begun(self) -> bool:
        return self._step > 0

    @property
    def holds_writes(self) -> bool:
        return self._approver is not None and self._permissions.writes

    def withhold_writes(self, why: Obstacle) -> None:
        self._permissions = self._permissions.without_writes(why)

    def note_step(self, number: int, *, interacts: bool) -> None:
        self._step, self._is_interacting = number, interacts

    def hold_writes_for(self, approver: Approver | None) -> None:
        self._approver = approver

    async def approvals_finished(self) -> None:
        async with self._approving:
            return

    @contextmanager
    def outside_any_step(self) -> Iterator[None]:
        was_interacting, self._is_interacting = self._is_interacting, False
        try:
            yield
        finally:
            self._is_interacting = was_interacting

    def is_write(self, request: Request) -> bool:
        return request.is_write(self.rules.reads, self.origins)

    def is_ignored(self, request: Request) -> bool:
        return request.matches(self.rules.ignore, self.origins)

    async def admits(self, request: Request, *, in_frame: bool = False) -> bool:
        """Decide on a request, and list it if it is blocked."""
        is_own, what = request.origin in self.origins, f"{request.method} {request.url}"
        is_ignored = bool(self.rules.ignore) and self.is_ignored(request)
        if request.kind == "Document" and not is_own and not in_frame:
            owner: Owner = "step" if self._is_interacting else "page"
            self.block("navigation", what, owner, allow_origin(request.url), redirected=request.redirected)
            return False
        if request.kind == "Document" and not is_own and not self.rules.may_embed(request.origin):
            if is_ignored:
                self.block("frame", what, "noise")
            else:
                self.block("frame", what, "page", f"[guard] frames = {json.dumps([request.origin])}", request.origin)
            return False
        if is_ignored:
            self.block("write", what, "noise")
            return False
        if not self.is_write(request):
            return True
        if not is_own:
            self._block_third_party_write(request)
            return False
        if not self._is_interacting and not self.holds_writes:
            self._sent_on_load.add(request.label)
        if self._permissions.writes and await self._is_approved(request):
            self.wrote = True
            self.writes_sent += request.label not in self._sent_on_load
            return True
        if request.kind in _BEACONS:
            self.block("write", what, "noise")
        else:
            owner = "page" if request.label in self._sent_on_load else "step"
            self.block("write", what, owner, rules_for(request.label), request.label)
        return False

    def _block_third_party_write(self, request: Request) -> None:
        """Most are telemetry. The page waits for one that signs in, or that belongs to a frame which it may embed."""
        what, rule = f"{request.method} {request.url}", request.label_with_origin
        if request.kind in _BEACONS:
            return self.block("write", what, "noise")
        is_of_frame = any(map(self.rules.may_embed, (request.origin, request.headers.get("origin", ""))))
        is_needed = is_of_frame or "authorization" in request.headers or "grant_type" in request.body
        self.block("write", what, "page" if is_needed else "noise", rules_for(rule), rule)

    async def _is_approved(self, request: Request) -> bool:
        if not (approver := self._approver) or request.label in self._sent_on_load:
            return True
        if request.kind in _BEACONS:
            return False
        self.writes_held += 1
        async with self._approving:
            return not self.step_blocked.is_set() and await approver(request) and self._permissions.writes

    async def objection_to_call(self, request: Request, approver: Approver | None) -> str:
        """Why an API call of the test's own, or of the agent's, may not be sent; or "" if it may."""
        if request.origin not in self.origins:
            return f"it is not to the site. To allow it, set {allow_origin(request.url) or 'an http URL'}"
        if not self.is_write(request):
            return ""
        if not self._permissions.writes:
            why = self._permissions.why_no_writes
            return why.detail if why else "this check may not write"
        if not request.matches(self.rules.setup, self.origins):
            return f"no rule names it. To allow it, set [guard] setup = {json.dumps([request.label])}"
        if approver and not await approver(request):
            return "a second model call did not find that the spec's step means it"
        self.wrote = True
        self.writes_sent += 1
        return ""

    def admits_socket(self, url: str) -> bool:
        """It only says so, and lists the socket if not. The context's proxy is what stops it."""
        as_web = "http" + url.removeprefix("ws")
        is_own = origin(as_web) in self.origins
        if is_own and self._permissions.sockets:
            self.wrote = self.wrote or self._permissions.writes
            return True
        if self.is_ignored(Request("GET", as_web)):
            self.block("socket", f"WebSocket {url}", "noise")
        elif is_own:
            self.block("socket", f"WebSocket {url}", "page", "[guard] websockets = true")
        else:
            self.block("socket", f"WebSocket {url}", "noise", allow_origin(as_web), origin(as_web))
        return False

    def block(
        self, kind: BlockedKind, request: str, owner: Owner, hint: str = "", rule: str = "", *, redirected: bool = False
    ) -> None:
        same = [seen for seen in self.blocked if seen.owner == owner]
        if len(same) < _MOST_LISTED and not any(seen.request == request for seen in same):
            entry = Blocked(
                kind=kind,
                request=request,
                owner=owner,
                hint=hint,
                rule=rule,
                after_step=self._step,
                redirected=redirected,
            )
            self.blocked.append(entry)
        if owner == "step" or kind == "navigation":
            self.step_blocked.set()


def rules_for(*labels: str) -> str:
    rules = json.dumps(labels)
    return (
        f"[guard] reads = {rules} if all that this covers only reads, or ignore = {rules} if the page can do without it"
    )


def allow_origin(url: str) -> str:
    return f"allowed_origins = {json.dumps([origin(url)])}" if origin(url) else ""
