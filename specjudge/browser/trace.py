"""Playwright's trace, rewritten without secrets, and the HAR that is made from it."""

import io
import json
import secrets
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

from specjudge.browser.session import Session
from specjudge.redaction import MASK, Redactor, is_secret_name

# Any other header may carry a credential, so its value is dropped whatever it looks like.
_PLAIN_HEADERS = (
    "accept", "access-control-", "age", "cache-control", "connection", "content-", "date", "expires", "host",
    "last-modified", "location", "origin", "referer", "retry-after", "sec-ch-", "sec-fetch-", "server",
    "transfer-encoding", "user-agent", "vary", "x-request-id",
)  # fmt: skip
_CONTEXT_SECRETS = ("storageState", "extraHTTPHeaders", "httpCredentials", "proxy")
_LARGEST_BODY_IN_HAR = 100_000
# The trace viewer draws pages from its own snapshots, with these. HTML and scripts hold secrets under any name.
_DRAWN_WITH = ("stylesheet", "image", "font")
_READABLE_DATA = ("json", "text/plain")
_PLAIN_META = ("viewport", "color-scheme")


async def stop_trace(session: Session) -> Path | None:
    """The raw trace, in the browser's private folder."""
    raw = session.scratch / f"{secrets.token_hex(8)}.zip"
    await session.stop_trace(raw)
    return raw if zipfile.is_zipfile(raw) else None


class RawTrace:
    def __init__(self, path: Path) -> None:
        with zipfile.ZipFile(path) as archive:
            self._files = {name: archive.read(name) for name in archive.namelist()}
        path.unlink()
        self._logs = {
            name: [json.loads(line) for line in data.split(b"\n") if line.strip()]
            for name, data in self._files.items()
            if name.endswith((".trace", ".network"))
        }
        self._entries = [e["snapshot"] for log in self._logs.values() for e in log if e["type"] == "resource-snapshot"]

    def teach(self, redactor: Redactor) -> None:
        for entry in self._entries:
            for header in entry["request"]["headers"] + entry["response"]["headers"]:
                redactor.learn_header(header["name"], header["value"])
            if "json" in entry["response"]["content"].get("mimeType", ""):
                redactor.learn_body(self._body(entry).decode(errors="replace"))

    def _body(self, entry: dict[str, Any]) -> bytes:
        return self._files.get(entry["response"]["content"].get("_file", ""), b"")

    def cleaned(self, redactor: Redactor) -> tuple[bytes, str]:
        """The trace as a zip, and the HAR."""
        dropped = {name for name in self._files if name.endswith(".stacks")}  # paths of the machine that ran it
        for entry in self._entries:
            dropped.add(entry["request"].pop("postData", {}).get("_file", ""))
            if not _keeps_body(entry):
                dropped.add(entry["response"]["content"].pop("_file", ""))
            _strip(entry)
        dropped -= {entry["response"]["content"].get("_file") for entry in self._entries}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in self._files.items():
                if name in self._logs:
                    # A call's log previews elements cut short, in the middle of whatever they show.
                    kept = (event for event in self._logs[name] if event["type"] != "log")
                    events = (redactor.data(_without_secrets(event)) for event in kept)
                    archive.writestr(name, "".join(json.dumps(event) + "\n" for event in events))
                elif name not in dropped:
                    text = redactor.text(data.decode(errors="surrogateescape"))
                    archive.writestr(name, text.encode(errors="surrogateescape"))
        creator = {"name": "specjudge", "version": version("specjudge")}
        entries = [redactor.data(self._for_har(entry)) for entry in self._entries]
        return packed.getvalue(), json.dumps({"log": {"version": "1.2", "creator": creator, "entries": entries}})

    def _for_har(self, entry: dict[str, Any]) -> dict[str, Any]:
        content = {name: value for name, value in entry["response"]["content"].items() if name != "_file"}
        body = self._body(entry)
        if entry.get("_resourceType") not in _DRAWN_WITH and 0 < len(body) <= _LARGEST_BODY_IN_HAR:
            content["text"] = body.decode(errors="replace")
        public = {name: value for name, value in entry.items() if not name.startswith("_") and name != "pageref"}
        return public | {"response": entry["response"] | {"content": content}}


def _keeps_body(entry: dict[str, Any]) -> bool:
    kind, mime_type = entry.get("_resourceType"), entry["response"]["content"].get("mimeType", "")
    return kind in _DRAWN_WITH or (kind in ("xhr", "fetch") and any(part in mime_type for part in _READABLE_DATA))


def _strip_unseen(node: Any) -> None:
    """Empty the attributes that no visitor sees, in a snapshot's tree of [tag, attributes, *children]."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if not isinstance(node, list) or len(node) < 2 or not isinstance(attributes := node[1], dict):
            continue
        is_hidden_field = node[0] == "INPUT" and attributes.get("type", "").lower() in ("hidden", "password")
        is_meta = node[0] == "META" and attributes.get("name", _PLAIN_META[0]) not in _PLAIN_META
        for name in attributes:
            if is_secret_name(name) or (is_hidden_field and "value" in name) or (is_meta and name == "content"):
                attributes[name] = MASK
        waiting += node[2:]


def _strip(entry: dict[str, Any]) -> None:
    for message in (entry["request"], entry["response"]):
        message["cookies"] = []
        for header in message["headers"]:
            if not header["name"].lower().startswith(_PLAIN_HEADERS):
                header["value"] = MASK
    for parameter in entry["request"].get("queryString", ()):
        if is_secret_name(parameter["name"]):
            parameter["value"] = MASK
    entry.pop("_webSocketMessages", None)


def _without_secrets(event: dict[str, Any]) -> dict[str, Any]:
    if event["type"] == "context-options":
        event["options"] = {name: value for name, value in event["options"].items() if name not in _CONTEXT_SECRETS}
    elif event["type"] == "frame-snapshot":
        _strip_unseen(event["snapshot"].get("html"))
    elif event["type"] == "after":
        event.pop("result", None)  # what the harness read: cookies, storage, the values of fields
        event.get("error", {}).pop("stack", None)
    return event
