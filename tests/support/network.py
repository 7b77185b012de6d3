"""A company's network on loopback: its certificate authority, its proxy, and a site that speaks HTTP/2."""

import asyncio
import base64
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from hypercorn.asyncio import serve
from hypercorn.config import Config

from tests.support.site import Answer, Hit, Site


class Authority:
    """`file` is its certificate. It has signed one for the loopback addresses and for `staging.test`."""

    def __init__(self, folder):
        new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        names = "subjectAltName=DNS:staging.test,IP:127.0.0.1,IP:127.0.0.2,IP:127.0.0.3"
        for command in (
            f"{new} -keyout ca.key -out ca.pem -subj /CN=Company",
            f"{new} -keyout key.pem -out cert.pem -subj /CN=staging -CA ca.pem -CAkey ca.key -addext {names} -addext basicConstraints=CA:FALSE",
        ):
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        self.file, self.cert, self.key = (str(folder / name) for name in ("ca.pem", "cert.pem", "key.pem"))
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.cert, self.key)


class Proxy:
    """It reaches only loopback, where it finds every `.test` host. `asked` has each host and port that it was asked for."""

    def __init__(self, password=None):
        self.asked, proxy = [], self
        expected = password and b"Basic " + base64.b64encode(f"qa:{password}".encode())

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                head = b""
                while not head.endswith(b"\r\n\r\n") and (byte := self.request.recv(1)):
                    head += byte
                if expected and expected not in head:
                    return self.refuse(b'407 Sign in\r\nProxy-Authenticate: Basic realm="proxy"')
                method, target, rest = head.split(b" ", 2)
                url = urlsplit(f"//{target.decode()}" if method == b"CONNECT" else target.decode())
                proxy.asked.append(url.netloc)
                if not url.hostname.endswith(".test") and not url.hostname.startswith("127."):
                    return self.refuse(b"403 Forbidden")
                host = "127.0.0.1" if url.hostname.endswith(".test") else url.hostname
                with socket.create_connection((host, url.port)) as onward:
                    if method == b"CONNECT":
                        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    else:  # each request on a connection of its own
                        lines = [line for line in rest[:-4].split(b"\r\n") if not line.lower().startswith(b"proxy-")]
                        path = b"/" + target.split(b"/", 3)[3]
                        onward.sendall(b" ".join([method, path, b"\r\n".join([*lines, b"Connection: close\r\n\r\n"])]))
                    while data := (source := select.select([self.request, onward], [], [])[0][0]).recv(65_536):
                        (onward if source is self.request else self.request).sendall(data)

            def refuse(self, status):
                self.request.sendall(b"HTTP/1.1 " + status + b"\r\nConnection: close\r\nContent-Length: 2\r\n\r\nNo")

        class Server(socketserver.ThreadingTCPServer):
            daemon_threads, request_queue_size = True, 128

            def handle_error(self, *_):
                """Browsers hang up all the time."""

        self._server = Server(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Http2Site(Site):
    """It also takes WebSockets, on the same connection if the browser likes. A hit's `version` is its protocol's."""

    def __init__(self, routes=None, host="127.0.0.1", tls=None):
        """`tls` is an Authority."""
        self.routes, self.hits, self.closing = dict(routes or {}), [], threading.Event()
        listening = socket.create_server((host, 0), backlog=128)
        self.url = f"https://{host}:{listening.getsockname()[1]}"
        config = Config.from_mapping(
            bind=[f"fd://{listening.detach()}"], certfile=tls.cert, keyfile=tls.key, graceful_timeout=0, errorlog=None
        )
        threading.Thread(target=asyncio.run, args=[self._serve(config)], daemon=True).start()

    async def _serve(self, config):
        async def closed():
            while not self.closing.is_set():
                await asyncio.sleep(0.05)

        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # browsers hang up all the time
        with suppress(Exception):
            await serve(self._answer, config, shutdown_trigger=closed, mode="asgi")

    async def _answer(self, scope, receive, send):
        if scope["type"] == "lifespan":
            raise NotImplementedError
        url = scope["raw_path"].decode() + (f"?{query}" if (query := scope["query_string"].decode()) else "")
        hit = Hit(scope.get("method", "GET"), url, {k.decode(): v.decode() for k, v in scope["headers"]}, "")
        hit.version = scope["http_version"]
        self.hits.append(hit)
        await receive()
        if scope["type"] == "websocket":
            await send({"type": "websocket.accept"})
            await send({"type": "websocket.send", "text": "by socket"})
            await receive()
            return
        found = self.routes.get(hit.path, self.routes.get("*", Answer("Not found", 404)))
        found = found(hit) if callable(found) else found
        found = Answer(f"<!doctype html>{found}") if isinstance(found, str) else found
        named = {"Content-Type": found.type, **(found.headers or {})}
        headers = [(name.lower().encode(), value.encode()) for name, value in named.items()]
        await send({"type": "http.response.start", "status": found.status, "headers": headers})
        await send({"type": "http.response.body", "body": found.body.encode()})

    def __exit__(self, *_):
        self.closing.set()
