"""Every request of the browser is paused here, and goes on only if its check's request_policy admits it.

Interception is on the browser's own CDP session: a page's session, or `context.route`, misses redirects,
popups, shared workers and requests sent while a page closes.
"""

import asyncio
import base64
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from specjudge.browser.proxy import Proxy
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.requests import Request
from specjudge.redaction import Redactor

_MARK = re.compile(r" specjudge/(\w+)$")


class Guard:
    def __init__(self, session: CDPSession, redactor: Redactor, proxy: Proxy | None) -> None:
        self._session = session
        self._proxy = proxy
        self._given_credentials: set[str] = set()  # requests
        self._redactor = redactor
        self._policies: dict[str, RequestPolicy] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def start(self, *, strip_speculation_rules: bool) -> None:
        patterns = [{"urlPattern": "*"}]
        if strip_speculation_rules:
            patterns.append({"urlPattern": "*", "resourceType": "Document", "requestStage": "Response"})
        self._session.on("Fetch.requestPaused", self._on_paused)
        self._session.on("Fetch.authRequired", self._on_challenge)
        await self._session.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})

    def register(self, request_policy: RequestPolicy) -> str:
        """The suffix that the context's User-Agent must carry, to tell whose requests are whose. It is not sent."""
        token = secrets.token_hex(6)
        self._policies[token] = request_policy
        return f" specjudge/{token}"

    def release(self, request_policy: RequestPolicy) -> None:
        self._policies = {token: other for token, other in self._policies.items() if other is not request_policy}

    def _on_paused(self, event: dict[str, Any]) -> None:
        task = asyncio.ensure_future(self._answer(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _on_challenge(self, event: dict[str, Any]) -> None:
        """Only the proxy is answered. Chromium would wait for a person, and the page would never finish loading."""
        request_id, answer = event["requestId"], {"response": "CancelAuth"}
        is_proxy = event["authChallenge"].get("source") == "Proxy"
        server = self._proxy.server_for(event["request"]["url"]) if self._proxy and is_proxy else None
        if server and server.username and request_id not in self._given_credentials:
            self._given_credentials.add(request_id)
            answer = {"response": "ProvideCredentials", "username": server.username, "password": server.password}
        with suppress(Error):
            await self._session.send(
                "Fetch.continueWithAuth", {"requestId": request_id, "authChallengeResponse": answer}
            )

    async def _answer(self, event: dict[str, Any]) -> None:
        try:
            command, arguments = await self._decide(event)
        except Exception:  # whatever went wrong, the request does not go out
            command, arguments = _DENY
        with suppress(Error):  # the page may be gone by now
            await self._session.send(command, {"requestId": event["requestId"], **arguments})

    async def _decide(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            return _without_speculation_rules(event)
        request = _request(event)
        self._learn(request)
        mark = _MARK.search(request.headers.get("user-agent", ""))
        if not (request_policy := self._policies.get(mark[1] if mark else "")):
            # A shared worker, or a context that is closing.
            is_harmless = request.kind != "Document" and not request.is_write((), frozenset())
            return _CONTINUE if is_harmless else _DENY
        is_own = request.origin in request_policy.origins
        in_frame = request.kind == "Document" and not is_own and not await self._is_tab(event["frameId"])
        if not await request_policy.admits(request, in_frame=in_frame):
            return _ABORT if request.kind == "Document" and not in_frame else _DENY
        if request_policy.fail_api and is_own and request.kind in ("XHR", "Fetch") and request.method != "OPTIONS":
            return _server_error(request)
        # Headers set here last for one hop, so a redirect elsewhere does not carry them, and has the mark again.
        headers = with_own_headers(event["request"]["headers"], request_policy.headers if is_own else {})
        return "Fetch.continueRequest", {"headers": headers}

    def _learn(self, request: Request) -> None:
        for name, value in request.headers.items():
            self._redactor.learn_header(name, value)
        self._redactor.learn_url(request.url)
        if "form-urlencoded" in request.headers.get("content-type", ""):
            self._redactor.learn_form(request.body)
        self._redactor.learn_body(request.body)

    async def _is_tab(self, frame_id: str) -> bool:
        try:
            target = await self._session.send("Target.getTargetInfo", {"targetId": frame_id})
        except Error:
            return False  # a frame in its parent's process is no target
        return bool(target["targetInfo"]["type"] == "page")


_CONTINUE: tuple[str, dict[str, Any]] = ("Fetch.continueRequest", {})
_DENY: tuple[str, dict[str, Any]] = ("Fetch.failRequest", {"errorReason": "BlockedByClient"})
# An aborted navigation leaves the page as it was, which is better evidence than Chromium's error page.
_ABORT: tuple[str, dict[str, Any]] = ("Fetch.failRequest", {"errorReason": "Aborted"})


def _request(event: dict[str, Any]) -> Request:
    sent = event["request"]
    chunks = [entry.get("bytes") for entry in sent.get("postDataEntries", ())]
    # A body with a part that can't be seen (a file) is not read at all, so it can't pass for a query.
    body = "" if None in chunks else b"".join(map(base64.b64decode, chunks)).decode(errors="replace")
    headers = {name.lower(): value for name, value in sent["headers"].items()}
    return Request(
        sent["method"].upper(), sent["url"], event["resourceType"], headers, body, "redirectedRequestId" in event
    )


def with_own_headers(sent: Mapping[str, str], own: Mapping[str, str]) -> list[dict[str, str]]:
    """Ours replace none that the page has set. The User-Agent is the browser's, so that one is replaced."""
    ours, theirs = ({name.lower(): (name, value) for name, value in one.items()} for one in (own, sent))
    name, user_agent = theirs.pop("user-agent", ("User-Agent", ""))
    merged = {"user-agent": (name, _MARK.sub("", user_agent))} | ours | theirs
    if "cookie" in theirs:  # Chromium adds it, by rules that it alone knows in full
        del merged["cookie"]
    return _header_list(dict(merged.values()))


def _header_list(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]


def _without_speculation_rules(event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    headers = event.get("responseHeaders", [])
    kept = [header for header in headers if header["name"].lower() != "speculation-rules"]
    if len(kept) == len(headers):
        return _CONTINUE
    return "Fetch.continueResponse", {"responseCode": event["responseStatusCode"], "responseHeaders": kept}


def _server_error(request: Request) -> tuple[str, dict[str, Any]]:
    headers = {
        "content-type": "application/json",
        "access-control-allow-origin": request.headers.get("origin", "*"),
        "access-control-allow-credentials": "true",
    }
    body = base64.b64encode(b'{"error": "Internal Server Error"}').decode()
    return "Fetch.fulfillRequest", {"responseCode": 500, "responseHeaders": _header_list(headers), "body": body}
