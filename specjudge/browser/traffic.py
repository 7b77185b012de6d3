"""A check's network calls and console errors, and whether the network has gone quiet."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, ConsoleMessage, Error, Response, WebError
from playwright.async_api import Request as Sent

from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.requests import Request
from specjudge.browser.streams import EventStreams
from specjudge.domain.mocks import ApiAnswer, ApiRequest, parsed
from specjudge.domain.urls import origin, path_of
from specjudge.domain.verdict import ABORTED, BLOCKED, NetworkCall
from specjudge.redaction import Redactor

_MOST_CALLS, _MOST_ERRORS, _LONGEST_ERROR = 2_000, 100, 2_000
_LARGEST_BODY_READ, _MOST_KEPT_OF_BODIES, _MOST_ANSWERS = 2_000_000, 20_000_000, 200
_POLLING_AFTER = 3  # the same call, this often with no step between, is a poll
_AWAITED_KINDS = {"document", "xhr", "fetch", "script"}
_OWN_DOING = re.compile(r"ERR_BLOCKED_BY_CLIENT|^WebSocket .*(?:ERR_PROXY_CONNECTION_FAILED|tunnel via proxy)")


class Traffic:
    def __init__(self, context: BrowserContext, request_policy: RequestPolicy, redactor: Redactor) -> None:
        self.console_errors: list[str] = []
        self.documents: list[NetworkCall] = []  # what each tab's navigations were answered with
        self.last_document: Response | None = None
        self.uncaught: list[str] = []  # errors that nothing caught, since the last step that changed the page
        self.seconds_waited = 0.0  # for quiet, which Playwright never waits for
        self.streams = EventStreams(redactor, self._on_stream_error)
        self._labels: dict[Sent, str] = {}  # the guard rule that names each blocked call
        self._since_load: list[Sent] = []
        self._since_step = 0  # an index into that
        self._request_policy, self._redactor = request_policy, redactor
        self._calls: dict[Sent, NetworkCall] = {}
        self._api_calls: list[NetworkCall] = []
        self._answers: dict[ApiRequest, tuple[int, str | None]] = {}  # each status and JSON text, the latest last
        self._pending: set[Sent] = set()
        self._repeats: Counter[tuple[str, str, str | None]] = Counter()
        self._last_activity = time.monotonic()
        self._reading: set[asyncio.Task[None]] = set()
        context.on("request", self._on_request)
        context.on("response", self._on_response)
        context.on("requestfinished", self._on_finished)
        context.on("requestfailed", self._on_failed)
        context.on("console", self._on_console)
        context.on("weberror", self._on_page_error)

    @property
    def calls(self) -> list[NetworkCall]:
        return [*self._calls.values(), *self._api_calls]

    def note_step(self) -> None:
        self._repeats.clear()
        self._last_activity = time.monotonic()

    def note_page_change(self) -> None:
        self.uncaught.clear()
        self._since_step = len(self._since_load)

    def note_api_call(self, call: NetworkCall) -> None:
        self._api_calls.append(call)

    def note_aborted(self, sent: Sent) -> None:
        self._update(sent, error=ABORTED)

    def calls_of_page(self) -> list[NetworkCall]:
        """The reads since the page was loaded, and the writes since the last step that changed it."""
        numbered = ((index, self._calls.get(sent)) for index, sent in enumerate(self._since_load))
        return [call for index, call in numbered if call and (not call.writes or index >= self._since_step)]

    def blocked_of_page(self) -> list[str]:
        """The guard rules that name the page's blocked calls, other than those that the config ignores."""
        blocked = (sent for sent in self._since_load if sent in self._calls and self._calls[sent].error == BLOCKED)
        return list(dict.fromkeys(self._labels[sent] for sent in blocked if sent in self._labels))

    def forget_pending(self) -> None:
        """The page is being left, and its calls may never report an end."""
        self._pending.clear()

    async def quiet(self, seconds: float, calm: float, *, writes_only: bool = False) -> NetworkCall | None:
        """Wait until nothing has been in flight for `calm` seconds. Gives a call that outlasted the wait."""
        deadline = time.monotonic() + seconds
        while True:
            waiting = [call for sent in self._pending if (call := self._calls[sent]).writes or not writes_only]
            now = time.monotonic()
            if not waiting and now - self._last_activity >= calm:
                return None
            if now >= deadline:
                return waiting[0] if waiting else None
            await asyncio.sleep(0.02)
            self.seconds_waited += time.monotonic() - now

    async def secrets_learnt(self) -> None:
        if self._reading:
            await asyncio.wait(self._reading, timeout=2)

    async def api_answers(self) -> dict[ApiRequest, ApiAnswer]:
        """The latest answer to each call that the page's scripts made, in the order in which they came."""
        await self.secrets_learnt()
        return {request: ApiAnswer(status, parsed(text)) for request, (status, text) in self._answers.items()}

    def _on_request(self, sent: Sent) -> None:
        body = (sent.post_data_buffer or b"").decode(errors="replace")
        request = Request(sent.method, sent.url, headers=sent.headers, body=body)
        if not request.origin:
            return
        is_own, writes = request.origin in self._request_policy.origins, self._request_policy.is_write(request)
        if len(self._calls) >= _MOST_CALLS:
            self._drop_oldest_success()
        self._calls[sent] = NetworkCall(
            method=sent.method, url=sent.url, kind=sent.resource_type, writes=writes, own=is_own
        )
        self._since_load.append(sent)
        if writes and sent.resource_type in ("xhr", "fetch") and not self._request_policy.is_ignored(request):
            self._labels[sent] = request.label if is_own else request.label_with_origin
        if sent.resource_type == "document" and _is_in_frame(sent) and not writes and not is_own:
            return
        key = (sent.method, path_of(sent.url), request.operations[0].name if request.operations else None)
        self._repeats[key] += 1
        is_awaited = sent.resource_type in _AWAITED_KINDS and (is_own or not (writes or sent.resource_type == "script"))
        if is_awaited and (writes or self._repeats[key] <= _POLLING_AFTER):
            self._pending.add(sent)
            self._last_activity = time.monotonic()

    def _drop_oldest_success(self) -> None:
        dull = (s for s, call in self._calls.items() if not call.failed and s not in self._pending)
        oldest = next(dull, next(iter(self._calls)))
        self._pending.discard(oldest)
        self._labels.pop(oldest, None)
        del self._calls[oldest]

    def _on_response(self, response: Response) -> None:
        sent = response.request
        if not (call := self._update(sent, status=response.status)):
            return
        if sent.resource_type == "document" and not _is_in_frame(sent) and not 300 <= response.status < 400:
            self.documents.append(call)
            self.last_document = response
            self._pending &= {sent}
            self._since_load, self._since_step = [], 0
            self.uncaught.clear()
        for name, value in response.headers.items():
            self._redactor.learn_header(name, value)
        if "event-stream" in response.headers.get("content-type", ""):
            self._end(sent)

    def _on_finished(self, sent: Sent) -> None:
        self._end(sent)
        if sent.resource_type in ("xhr", "fetch"):
            self._in_background(self._learn_from_body(sent))

    def _on_failed(self, sent: Sent) -> None:
        failure = sent.failure or "failed"
        # A page cancels its own calls all the time, and the guard's blocks are listed apart.
        if "ERR_ABORTED" not in failure and sent in self._calls and not self._calls[sent].error:
            self._update(sent, error=BLOCKED if _OWN_DOING.search(failure) else failure)
        self._end(sent)

    def _on_stream_error(self, url: str, error: str) -> None:
        if sent := next((sent for sent, call in reversed(self._calls.items()) if call.url == url), None):
            self._update(sent, error=error)

    def _update(self, sent: Sent, **change: object) -> NetworkCall | None:
        if sent in self._calls:
            self._calls[sent] = self._calls[sent].model_copy(update=change)
        return self._calls.get(sent)

    def _end(self, sent: Sent) -> None:
        if sent in self._pending:
            self._pending.remove(sent)
            self._last_activity = time.monotonic()

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.ensure_future(work)
        self._reading.add(task)
        task.add_done_callback(self._reading.discard)

    async def _learn_from_body(self, sent: Sent) -> None:
        with suppress(Error):
            response = await sent.response()
            if not response or 300 <= response.status < 400:
                return
            size, text = response.headers.get("content-length", "0"), None
            if (
                "json" in response.headers.get("content-type", "")
                and size.isdecimal()
                and int(size) <= _LARGEST_BODY_READ
            ):
                self._redactor.learn_body(text := (await response.body()).decode(errors="replace"))
            self._keep_answer(sent, response.status, text)

    def _keep_answer(self, sent: Sent, status: int, text: str | None) -> None:
        while sent.redirected_from:
            sent = sent.redirected_from
        request = ApiRequest(sent.method, sent.url, (sent.post_data_buffer or b"").decode(errors="replace"))
        self._answers.pop(request, None)
        self._answers[request] = (status, text)
        while (
            len(self._answers) > _MOST_ANSWERS
            or sum(len(text or "") for _, text in self._answers.values()) > _MOST_KEPT_OF_BODIES
        ):
            del self._answers[next(iter(self._answers))]

    def _on_console(self, message: ConsoleMessage) -> None:
        is_favicon = origin(url := message.location["url"]) and path_of(url) == "/favicon.ico"
        if message.type == "error" and not is_favicon and not _OWN_DOING.search(message.text):
            self._note_error(message.text)

    def _on_page_error(self, event: WebError) -> None:
        self._note_error(event.error.stack or event.error.message)
        # A call that fails is judged as a call: it may be one that the config ignores, or that the test aborts.
        if not self.uncaught and event.error.message != "Failed to fetch":
            self.uncaught.append(event.error.message)

    def _note_error(self, text: str) -> None:
        # Cut at a space, so that no secret is left as a half that the redactor would not know.
        short = text if len(text) <= _LONGEST_ERROR else text[:_LONGEST_ERROR].rpartition(" ")[0] + " …"
        if len(self.console_errors) < _MOST_ERRORS and short not in self.console_errors:
            self.console_errors.append(short)


def _is_in_frame(sent: Sent) -> bool:
    try:
        return sent.frame.parent_frame is not None
    except Error:
        return False  # a popup's first request comes before its frame
