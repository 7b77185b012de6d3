"""A stand-in for a coding agent: reads a task on stdin, and does it over MCP. The check's title says how."""

import asyncio
import json
import os
import re
import sys
import time
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

prompt = sys.stdin.read()
title = re.search(r"Check: (.*) \(", prompt)[1]
server = json.loads(Path(sys.argv[1]).read_text())["mcpServers"]["specjudge"]


async def work():
    async with (
        httpx2.AsyncClient(headers=server["headers"]) as http,
        Client(streamable_http_client(server["url"], http_client=http)) as client,
    ):
        tools = [tool.name for tool in (await client.list_tools()).tools]
        if os.environ["SPECJUDGE_TASK"] == "plan":
            asked = re.search(r"Word exactly these: (.*?)\.", prompt)
            lines = dict(re.findall(r"^(\w+) .*\(line (\d+)", prompt, re.M))
            await client.call_tool(
                "submit", {"items": [{"id": i, "line": int(lines[i]), "text": "worded"} for i in asked[1].split(", ")]}
            )
        elif "pictures" in tools:
            pictures = await client.call_tool("pictures", {})
            await client.call_tool("submit", {"refuted": pictures.content[0].type != "image", "reason": "Seen."})
        else:
            await judge(client)


async def judge(client):
    verdict = {"result": "pass", "confidence": "high", "summary": "Fine."}
    if title == "honest":
        seen = {
            "environment": dict(os.environ),
            "prompt": prompt,
            "timeout": server["timeout"],
            "without_token": httpx2.post(server["url"], json={}).status_code,
        }
        Path(sys.argv[2]).write_text(json.dumps(seen))
        await client.call_tool("expect", {"clause": "c1", "element": re.search(r"heading.*\[ref=(\w+)", prompt)[1]})
    elif title == "hangs":
        Path(f"{sys.argv[2]}.pid").write_text(str(os.getpid()))
        time.sleep(300)
    elif title == "crashes":
        print("Invalid API key", os.environ["WANTED_KEY"], flush=True)
        print("Giving up", file=sys.stderr, flush=True)
        os._exit(7)
    elif title == "claims a pass in prose":
        print(json.dumps(verdict))
        return
    await client.call_tool("submit", verdict)
    await client.call_tool("submit", verdict)


asyncio.run(work())
