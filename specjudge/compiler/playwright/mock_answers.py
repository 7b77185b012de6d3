"""What a test's mocks would answer to requests that the live page made. Nothing of it goes into a plan."""

import base64
import posixpath
import zipfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from specjudge.compiler.javascript import builtins
from specjudge.compiler.javascript.inference import known_fields, truth
from specjudge.compiler.javascript.values import (
    OPEN,
    PROJECT,
    Array,
    Call,
    Function,
    Native,
    Obj,
    Regex,
    Unknown,
    Value,
    from_data,
)
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, ApiRequest, parsed
from specjudge.domain.urls import is_url_match, origin, path_of
from specjudge.domain.vocabulary import Pattern
from specjudge.formulas import matches
from specjudge.formulas.literals import UNDEFINED

_NOT_KNOWN = ApiAnswer(None)
_LARGEST_FILE = 50_000_000


def note_route(walk: SpecWalk, it: Call) -> None:
    """A later route is asked first, so its answer replaces an earlier one's, unless it falls back."""
    assert walk.mock_answers is not None
    har = _har_entries(walk, it.arg(0)) if it.name == "routeFromHAR" else None
    pattern = it.arg(0) if it.name == "route" else (known_fields(it.arg(1)) or {}).get("url", "**")
    for request in walk.mock_answers if it.name != "routeWebSocket" else ():
        rewind = walk.rewind_point()
        if (is_match := _is_match(walk, it, pattern, request.url)) is None:
            walk.mock_answers[request] = _NOT_KNOWN
        elif is_match:
            answer = _from_handler(walk, it, request) if it.name == "route" else _from_har(har, request)
            walk.mock_answers[request] = walk.mock_answers[request] if answer == "fallback" else answer or None
        rewind()


def _is_match(walk: SpecWalk, it: Call, pattern: Value, url: str) -> bool | None:
    if isinstance(pattern, str):
        own = {origin(one) for one in walk.own_urls}
        is_own = origin(pattern) in own or urlsplit(origin(pattern)).hostname in ("localhost", "127.0.0.1")
        return is_url_match(pattern.removeprefix(origin(pattern)) if is_own else pattern, url)
    if isinstance(pattern, Regex) and isinstance(pattern.source, str):
        return matches(Pattern(source=pattern.source, flags=pattern.flags), url)
    if isinstance(pattern, Function):
        as_object = builtins.construct(walk, Unknown("URL", path="URL"), Call(it.node, "URL", [url]))
        return truth(walk.invoke(pattern, [as_object], it.node))
    return None


def _from_handler(walk: SpecWalk, it: Call, request: ApiRequest) -> Any:
    """An answer, "fallback", or "" if the request goes to the site."""
    if not isinstance(handler := it.arg(1), Function):
        return _NOT_KNOWN
    answers: list[Any] = []

    def answering(make: Callable[[list[Value]], Any]) -> Native:
        def run(args: list[Value]) -> Value:
            answers.append(make(args))
            return UNDEFINED

        return Native(run)

    def giving(value: Value) -> Native:
        return Native(lambda _: value)

    data = parsed(request.body)
    facts = {"url": request.url, "method": request.method, "postData": request.body or None, "resourceType": "fetch"}
    facts |= {} if data is UNKNOWN else {"postDataJSON": data}
    sent = Obj({name: giving(from_data(value)) for name, value in facts.items()} | {OPEN: True})
    route = {
        "request": giving(sent),
        "fulfill": answering(lambda args: _fulfilled(walk, args[0] if args else Obj())),
        "fallback": answering(lambda _: "fallback"),
        "continue": answering(lambda _: ""),
        "abort": answering(lambda _: ApiAnswer(0, None)),
        "fetch": giving(Unknown("response", explained=True)),
    }
    walk.invoke(handler, [Obj(dict(route)), sent], it.node)
    return answers[0] if len(answers) == 1 else _NOT_KNOWN


def _fulfilled(walk: SpecWalk, options: Value) -> ApiAnswer:
    given = known_fields(options)
    if given is None or "response" in given or not isinstance(status := given.get("status", 200), int):
        return _NOT_KNOWN
    if "json" in given:
        return ApiAnswer(status, _as_json(given["json"]))
    body = walk.modules.data_file(path) if isinstance(path := given.get("path"), str) else given.get("body", "")
    return ApiAnswer(status, parsed(body) if isinstance(body, str) else UNKNOWN)


def _as_json(value: Value, depth: int = 20) -> Any:
    if isinstance(value, Array) and value.items is not None and depth:
        return [_as_json(item, depth - 1) for item in value.items]
    if isinstance(value, Obj) and not value.cls and depth:
        fields = ((key, one) for key, one in value.fields.items() if one is not UNDEFINED)
        return {key: UNKNOWN if key == OPEN else _as_json(one, depth - 1) for key, one in fields}
    return value if value is None or isinstance(value, str | int | float) else UNKNOWN


def _har_entries(walk: SpecWalk, path: Value) -> list[tuple[ApiRequest, ApiAnswer]] | None:
    """A HAR keeps each body inside itself or in a file beside it, and both may be in a zip."""
    assert walk.config
    name = posixpath.normpath(path).removeprefix(f"{PROJECT}/") if isinstance(path, str) else ""
    with suppress(OSError, ValueError, LookupError, TypeError, StopIteration, zipfile.BadZipFile):
        file, root = (walk.config.root / name).resolve(), walk.config.root.resolve()
        if not file.is_relative_to(root) or file.stat().st_size > _LARGEST_FILE:
            return None
        folder: Any = zipfile.Path(file) if file.suffix == ".zip" else file.parent
        har = next(one for one in folder.iterdir() if one.name.endswith(".har")) if file.suffix == ".zip" else file

        def body(content: dict[str, Any]) -> Any:
            if "json" not in content.get("mimeType", "json"):
                return UNKNOWN
            if "_file" in content:
                return parsed((folder / posixpath.basename(content["_file"])).read_bytes())
            text = content.get("text", "")
            return parsed(base64.b64decode(text) if content.get("encoding") == "base64" else text)

        return [
            (
                ApiRequest(
                    one["request"]["method"], one["request"]["url"], one["request"].get("postData", {}).get("text", "")
                ),
                ApiAnswer(one["response"]["status"], body(one["response"]["content"])),
            )
            for one in parsed(har.read_bytes())["log"]["entries"]
        ]
    return None


def _from_har(entries: list[tuple[ApiRequest, ApiAnswer]] | None, request: ApiRequest) -> Any:
    """It was recorded on another host, and maybe with another query."""
    if entries is None:
        return _NOT_KNOWN
    same_route = [
        (urlsplit(sent.url).query != urlsplit(request.url).query, answer)
        for sent, answer in entries
        if (sent.method, path_of(sent.url), parsed(sent.body))
        == (request.method, path_of(request.url), parsed(request.body))
    ]
    return min(same_route, key=lambda pair: pair[0])[1] if same_route else "fallback"
