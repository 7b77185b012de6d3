"""Runs a copy of the app on a thread of this process."""

import socket
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .catalog import Variant, variants
from .source_copy import edited_line, imported, write_copy

HOST = "127.0.0.1"


@dataclass(frozen=True)
class RunningApp:
    """One served copy of the app."""

    url: str
    source_dir: Path
    writes: list[str]
    """`METHOD /path` for each request received that wasn't a GET."""
    _variants: dict[str, Variant]
    _cookie: tuple[str, str]

    def storage_state(self) -> dict[str, Any]:
        """A Playwright storage state that is signed in."""
        name, value = self._cookie
        flags = {"expires": -1, "httpOnly": True, "secure": False, "sameSite": "Lax"}
        return {"cookies": [{"name": name, "value": value, "domain": HOST, "path": "/", **flags}], "origins": []}

    def fault_line(self, name: str) -> tuple[str, int]:
        """The file, relative to `source_dir`, and the line that the variant `name` changed."""
        if name not in self._variants or not self._variants[name].edits:
            raise ValueError(f"{name!r} changed no line of this copy")
        edit = self._variants[name].edits[0]
        return edit.file, edited_line(self.source_dir, edit)


@contextmanager
def serve(*variant_names: str, source_dir: Path | None = None, port: int = 0) -> Iterator[RunningApp]:
    """Serve the app with the named variants applied. The copy is temporary unless `source_dir` is given."""
    known = variants()
    if unknown := [name for name in variant_names if name not in known]:
        raise ValueError(f"no variant is named {', '.join(unknown)}")
    chosen = {name: known[name] for name in variant_names}

    with ExitStack() as stack:
        if source_dir is None:
            source_dir = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fernway-")))
        write_copy(source_dir, chosen.values())
        package = stack.enter_context(imported(source_dir))
        application = package.Application()
        writes: list[str] = []
        server = stack.enter_context(_Server(port, _recording(package.handler_for(application), writes)))
        if any(variant.offline for variant in chosen.values()):
            server.server_close()
        else:
            threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
            stack.callback(server.shutdown)
        cookie = (package.SESSION_COOKIE, application.sessions.open())
        yield RunningApp(f"http://{HOST}:{server.server_port}", source_dir, writes, chosen, cookie)


def _recording(handler: Any, writes: list[str]) -> type[BaseHTTPRequestHandler]:
    """Note writes outside the app's source, where no variant can affect the record."""

    def parse_request(self: BaseHTTPRequestHandler) -> bool:
        parsed: bool = handler.parse_request(self)
        if parsed and self.command != "GET":
            writes.append(f"{self.command} {urlsplit(self.path).path}")
        return parsed

    return type("RecordingHandler", (handler,), {"parse_request": parse_request})


class _Server(ThreadingHTTPServer):
    """Hangs up on kept-alive connections when it closes, so that a stopped copy answers nobody."""

    # Browsers open connections in bursts, and one that overflows the queue waits a second to try again.
    request_queue_size = 128

    def __init__(self, port: int, handler: type[BaseHTTPRequestHandler]) -> None:
        self._connections: set[socket.socket] = set()
        super().__init__((HOST, port), handler)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def server_close(self) -> None:
        super().server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A browser that closes mid-request is routine.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
