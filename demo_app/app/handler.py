"""Connects the application to the standard library's HTTP server."""

from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urlsplit

from .application import Application
from .web import Request

MAX_BODY_BYTES = 2_000_000


def handler_for(application: Application) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            length = self.headers.get("Content-Length", "0")
            if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
                self.send_error(413 if length.isdecimal() else 400)
                return
            url = urlsplit(self.path)
            cookies = {name: morsel.value for name, morsel in SimpleCookie(self.headers.get("Cookie", "")).items()}
            request = Request(self.command, url.path, dict(parse_qsl(url.query)), cookies, self.rfile.read(int(length)))
            response = application.respond(request)
            self.send_response(response.status)
            headers = {"Cache-Control": "no-store", "Content-Length": str(len(response.body)), **response.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, format: str, *args: object) -> None:
            """There is no access log."""

    return Handler
