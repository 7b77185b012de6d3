"""One task's tools over MCP, on loopback, behind a token that ends with the task."""

import asyncio
import base64
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from starlette.responses import PlainTextResponse

from specjudge.agent.task import Reply, Tool

logging.getLogger("mcp").setLevel(logging.CRITICAL)  # a client that is killed mid-call is routine here


class _Embedded(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C belongs to the run."""
        yield


@asynccontextmanager
async def serve_tools(
    tools: Sequence[Tool], call: Callable[[str, object], Awaitable[Reply]]
) -> AsyncIterator[tuple[str, str]]:
    """Gives the server's URL and its bearer token."""

    async def list_tools(*_: Any) -> types.ListToolsResult:
        listed = [types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema) for tool in tools]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: Any, request: types.CallToolRequestParams) -> types.CallToolResult:
        reply = await call(request.name, request.arguments or {})
        return types.CallToolResult(content=[_block(part) for part in reply.content], is_error=reply.is_error)

    token = secrets.token_urlsafe(24)
    server = Server("specjudge", on_list_tools=list_tools, on_call_tool=call_tool)
    app = server.streamable_http_app(json_response=True, stateless_http=True)

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        given = dict(scope.get("headers", ())).get(b"authorization", b"")
        is_let_in = scope["type"] == "lifespan" or secrets.compare_digest(given, f"Bearer {token}".encode())
        await (app if is_let_in else PlainTextResponse("Unauthorized", 401))(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = uvicorn.Config(guarded, log_config=None, log_level="critical", timeout_graceful_shutdown=1)
        running = _Embedded(options)
        serving = asyncio.create_task(running.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", token
        finally:
            running.should_exit = True
            await serving


def _block(part: str | bytes) -> types.ContentBlock:
    if isinstance(part, str):
        return types.TextContent(type="text", text=part)
    return types.ImageContent(type="image", data=base64.b64encode(part).decode(), mime_type="image/png")
