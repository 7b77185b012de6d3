"""The messages of a check's event streams, read beside the page, whether it uses `EventSource` or `fetch`.

Playwright gives a body only once it has ended, and a stream may never end.
"""

import base64
import json
import re
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, Error

from specjudge.domain.urls import path_of
from specjudge.redaction import Redactor

_MOST_MESSAGES, _MOST_ERRORS = 200, 10
_LONGEST_READ, _LONGEST_KEPT, _LONGEST_ERROR = 100_000, 1_000, 300
_BUFFERS = {"maxTotalBufferSize": 2_000_000, "maxResourceBufferSize": 1_000_000}
_END_OF_MESSAGE = re.compile(rb"\r\n\r\n|\n\n|\r\r")


@dataclass
class _Stream:
    url: str
    early: list[bytes] | None = field(default_factory=list)  # what arrives while its start is being fetched
    rest: bytes = b""  # the start of a message
    is_skipping: bool = False  # over a message that is too long


@dataclass(frozen=True)
class _Message:
    number: int
    url: str
    event: str
    data: str


class EventStreams:
    def __init__(self, redactor: Redactor, on_error: Callable[[str, str], None]) -> None:
        """`on_error` is given the URL of a stream that sends an error, and the error."""
        self._redactor, self._on_error = redactor, on_error
        self._open: dict[str, _Stream] = {}
        self._latest: deque[_Message] = deque(maxlen=_MOST_MESSAGES)
        self._errors: list[_Message] = []  # kept however many messages follow
        self._count = 0

    async def listen_to(self, session: CDPSession) -> None:
        """A tab's own DevTools session."""
        session.on("Network.responseReceived", lambda event: self._on_response(session, event))
        session.on("Network.dataReceived", self._on_data)
        session.on("Network.eventSourceMessageReceived", self._on_message)
        await session.send("Network.enable", _BUFFERS)

    def lines(self, most: int = _MOST_MESSAGES) -> list[str]:
        """The errors and the latest messages, in order. Redacted, and only then cut."""
        kept = sorted({*self._errors, *list(self._latest)[-most:]}, key=lambda message: message.number)
        return [
            f"{self._cut(path_of(one.url), 200)} {self._cut(f'{one.event}: {one.data}', _LONGEST_KEPT)}" for one in kept
        ]

    def _cut(self, text: str, most: int) -> str:
        text = " ".join(self._redactor.text(text).split())
        return text if len(text) <= most else f"{text[:most]} …"

    def _on_response(self, session: CDPSession, event: dict[str, Any]) -> Any:
        if event["response"].get("mimeType") != "text/event-stream":
            return None
        stream = self._open[event["requestId"]] = _Stream(event["response"]["url"])
        return None if event["type"] == "EventSource" else self._read(session, event["requestId"], stream)

    async def _read(self, session: CDPSession, request_id: str, stream: _Stream) -> None:
        start, request = b"", {"requestId": request_id}
        try:
            start = base64.b64decode((await session.send("Network.streamResourceContent", request))["bufferedData"])
        except Error:  # it has ended already
            with suppress(Error):
                whole = await session.send("Network.getResponseBody", request)
                start = base64.b64decode(whole["body"]) if whole["base64Encoded"] else whole["body"].encode()
        early, stream.early = stream.early or [], None
        self._take(stream, b"".join([start, *early]))

    def _on_data(self, event: dict[str, Any]) -> None:
        if "data" in event and (stream := self._open.get(event["requestId"])):
            if stream.early is None:
                self._take(stream, base64.b64decode(event["data"]))
            else:
                stream.early.append(base64.b64decode(event["data"]))

    def _take(self, stream: _Stream, chunk: bytes) -> None:
        *blocks, stream.rest = _END_OF_MESSAGE.split(stream.rest + chunk)
        for block in blocks:
            if not stream.is_skipping and (message := parsed(block.decode(errors="replace"))):
                self._keep(stream.url, *message)
            stream.is_skipping = False
        if len(stream.rest) > _LONGEST_READ:
            if not stream.is_skipping:
                self._keep(stream.url, "message", stream.rest.decode(errors="replace"))
            stream.rest, stream.is_skipping = stream.rest[-3:], True

    def _on_message(self, event: dict[str, Any]) -> None:
        if stream := self._open.get(event["requestId"]):
            self._keep(stream.url, event["eventName"] or "message", event["data"])

    def _keep(self, url: str, event: str, data: str) -> None:
        data = data if len(data) <= _LONGEST_READ else "(too long to keep)"
        self._redactor.learn_body(data)
        self._redactor.learn_field(event, data)
        self._count += 1
        self._latest.append(message := _Message(self._count, url, event, data))
        if len(self._errors) < _MOST_ERRORS and is_error(event, data):
            self._errors.append(message)
            self._on_error(url, f"its event stream sent an error: {self._cut(data, _LONGEST_ERROR)}")


def parsed(block: str) -> tuple[str, str] | None:
    """A message's event and data. None for a comment, which only keeps the connection open."""
    fields = [line.partition(":")[::2] for line in re.split(r"\r\n|\r|\n", block.lstrip("\ufeff"))]
    events, data = ([value.removeprefix(" ") for name, value in fields if name == key] for key in ("event", "data"))
    return (events[-1] if events else "message", "\n".join(data)) if events or data else None


def is_error(event: str, data: str) -> bool:
    """Whether a message says that the stream itself failed. One entry of a log that is about an error does not."""
    with suppress(ValueError, RecursionError):
        if event != "error" and isinstance(fields := json.loads(data), dict):
            is_alone = fields.keys() <= {"error", "errors", "message", "code", "status", "detail", "done"}
            return fields.get("type") == "error" or (is_alone and bool(fields.get("error") or fields.get("errors")))
    return event == "error"
