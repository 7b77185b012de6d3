"""A loopback site whose pages a test writes, and which remembers all that reached it."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Hit:
    method: str
    url: str
    headers: dict
    body: str

    @property
    def path(self):
        return self.url.partition("?")[0]


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict | None = None
    type: str = "text/html; charset=utf-8"


def as_json(value, status=200, headers=None):
    return Answer(json.dumps(value), status, headers, "application/json")


def redirect(to, status=302, headers=None):
    return Answer("", status, {"Location": to, **(headers or {})})


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Browsers hang up all the time."""


class Site:
    """`routes` maps "/path" or "POST /path" to HTML, an Answer, or a function of the Hit that gives one."""

    def __init__(self, routes=None, host="127.0.0.1", tls=None):
        self.routes, self.hits = dict(routes or {}), []
        self.closing = threading.Event()
        site = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def answer(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
                hit = Hit(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body)
                site.hits.append(hit)
                found = site.routes.get(f"{hit.method} {hit.path}", site.routes.get(hit.path))
                if found is None:
                    found = site.routes.get("*", Answer("Not found", 404) if hit.method == "GET" else as_json({}))
                hit.connection = self
                found = found(hit) if callable(found) else found
                if found is None:  # the route has used the connection itself
                    self.close_connection = True
                    return
                found = Answer(f"<!doctype html>{found}") if isinstance(found, str) else found
                data = found.body.encode() if isinstance(found.body, str) else found.body
                self.send_response(found.status)
                for name, value in {
                    "Content-Type": found.type,
                    "Content-Length": len(data),
                    **(found.headers or {}),
                }.items():
                    self.send_header(name, str(value))
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(data)

            do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = answer

            def log_message(self, *_):
                pass

        self._server = _Server((host, 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def hang(self, _hit):
        """A route that never answers."""
        self.closing.wait(120)

    @property
    def writes(self):
        return [f"{hit.method} {hit.path}" for hit in self.hits if hit.method not in ("GET", "OPTIONS")]

    @property
    def paths(self):
        return [hit.path for hit in self.hits]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
