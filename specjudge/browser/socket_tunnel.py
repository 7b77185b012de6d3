"""The way of WebSockets through a proxy. The guard can't see them, so this lets only the site's own ones pass."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from specjudge.browser.certificates import tls_context
from specjudge.browser.proxy import Proxy


class SocketTunnel:
    """An HTTP proxy on this machine that answers CONNECT for these origins, and for no other."""

    def __init__(self, proxy: Proxy, origins: frozenset[str]) -> None:
        self._proxy = proxy
        self._origins = {_address(origin): origin for origin in origins}
        self._server: asyncio.Server | None = None

    async def start(self) -> str:
        """Gives its URL."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    def close(self) -> None:
        if self._server:
            self._server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Whatever goes wrong, the page sees a socket that fails. asyncio would print a cancelled task's traceback.
        with suppress(Exception, asyncio.CancelledError):
            target = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            if origin := self._origins.get(_address(f"//{target}")):
                answers, onward = await self._connect(origin)
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                await asyncio.gather(_copy(reader, onward), _copy(answers, writer))
            else:
                writer.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")
        writer.close()

    async def _connect(self, origin: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        from python_socks import ProxyType
        from python_socks.async_.asyncio.v2 import Proxy as Client

        if not (server := self._proxy.server_for(origin)):
            return await asyncio.open_connection(*_address(origin))
        kind = ProxyType[server.scheme.upper().replace("HTTPS", "HTTP")]
        tls = tls_context() if server.scheme == "https" else None
        client = Client(kind, server.host, server.port, server.username, server.password, proxy_ssl=tls)
        stream = await client.connect(*_address(origin))
        return stream.reader, stream.writer


def _address(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65_536):
            writer.write(data)
            await writer.drain()
    writer.close()
