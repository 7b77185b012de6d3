"""The test's own API calls, and what it reads of an answer."""

import json
from collections.abc import Mapping
from urllib.parse import urljoin

from specjudge.browser.requests import Request
from specjudge.compiler.javascript import formulas, unread
from specjudge.compiler.javascript.inference import is_string, is_text, known_fields
from specjudge.compiler.javascript.values import BASE_URL, Call, Capture, Computed, Obj, Promise, Shape, Unknown, Value
from specjudge.compiler.playwright import options
from specjudge.compiler.playwright.objects import Answer, Handle
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.plan import Variable, with_inputs
from specjudge.domain.urls import origin, rebase
from specjudge.domain.vocabulary import PLACEHOLDER, Action, Options
from specjudge.formulas import FormulaError, Values
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

_METHODS = ("get", "head", "post", "put", "patch", "delete", "fetch")
_OF_REQUEST = {
    "data",
    "form",
    "params",
    "headers",
    "method",
    "failOnStatusCode",
    "timeout",
    "maxRedirects",
    "maxRetries",
}
_OF_FETCH = {"method", "headers", "body", "cache"}
_OF_CONTEXT = {"baseURL", "extraHTTPHeaders", "ignoreHTTPSErrors"}
_FACTS: dict[str, Shape] = {"ok": "primitive", "status": "primitive", "statusText": "string", "url": "string"}
_ASKED: dict[str, dict[str, Shape]] = {
    "api": _FACTS | {"headers": "any"},
    "response": _FACTS | {"headers": "any"},
    "request": {"url": "string", "method": "string", "postData": "primitive"},
    "download": {"url": "string", "suggestedFilename": "string"},
}


def of_handle(walk: SpecWalk, handle: Handle, it: Call) -> Value:
    """A method of `request`, `page.request`, or a context that `request.newContext` made."""
    if it.name == "dispose":
        return UNDEFINED
    walk.needs_await(it.node)
    if it.name in _METHODS:
        return _call(walk, handle, it)
    if it.name != "newContext":
        return _not_carried_out(walk, it, f"the rules don't know request.{it.name}")
    if (given := known_fields(it.arg(0))) is not None and given.keys() <= _OF_CONTEXT:
        walk.watches += 1
        return Handle("request", name=f"context {walk.watches}", defaults=given)
    _not_carried_out(walk, it, "the options of this API context are not carried over")
    return Handle("request", defaults={"unknown": Unknown("options")})


def fetch(walk: SpecWalk, it: Call) -> Value:
    return _call(walk, Handle("request", name="fetch"), Call(it.node, "fetch", it.args))


def _call(walk: SpecWalk, sender: Handle, it: Call) -> Value:
    given = known_fields(it.arg(1))
    method = (given or {}).get("method", "GET") if it.name == "fetch" else it.name
    if not walk.config or not is_text(it.arg(0)) or not isinstance(method, str) or given is None:
        return _not_carried_out(walk, it, "this API call can't be worked out from the source")
    names, method, base = walk.names, method.upper(), sender.defaults.get("baseURL", BASE_URL)
    url = names.string(it.arg(0), url=True)
    chosen: Options = {"sender": sender.name or "request"}
    chosen |= {} if base is BASE_URL else {"base_url": names.string(base, url=True)}
    whole = urljoin(str(chosen.get("base_url", "")), url)
    outline = PLACEHOLDER.sub(lambda found: _path_in(found[1], names.variables) or found[0], url)
    outline = urljoin(str(chosen.get("base_url", "")), outline)
    reason, fix = _objection(walk, method, outline, given.get("data", given.get("body")))
    try:
        if unknown := sorted(given.keys() - (_OF_FETCH if sender.name == "fetch" else _OF_REQUEST)):
            raise UntypedError(f"the option {unknown[0]} of this API call is not supported")
        if sender.defaults.keys() - _OF_CONTEXT:
            raise UntypedError("the context of this API call can't be worked out from the source")
        arguments = Obj(given | {"contextHeaders": sender.defaults.get("extraHTTPHeaders", UNDEFINED)})
        chosen |= options.as_json(walk, it.node, arguments)
        if names.is_open:
            raise UntypedError(f"{whole} can't be worked out from the source")
    except UntypedError as error:
        reason = reason or str(error)
    if reason:
        names.is_open = False
        return _not_carried_out(walk, it, reason, fix, method)
    facts = Capture("answer", "any")
    action = Action(kind="request", values=(method, url), options=chosen, name=names.of(facts))
    walk.step(action, it.node).capture = facts
    return Promise(Answer(facts, "fetch" if sender.name == "fetch" else "api"))


def _path_in(name: str, variables: Mapping[str, Variable]) -> str:
    """A formula that fills in a path, such as `'/users/{id}'.replace('{id}', id)`, with `*` for what it is given."""
    inputs = with_inputs([name], variables)
    builds_path = {
        one for one in inputs if any('"/' in variables[inner].formula for inner in with_inputs([one], variables))
    }
    if name not in builds_path:
        return ""
    values = Values({one: variables[one] for one in builds_path}, dict.fromkeys(set(inputs) - builds_path, "*"))
    try:
        path = values[name]
    except FormulaError:
        return ""
    return path if isinstance(path, str) and "*" in path and not path.startswith("*") else ""


def _objection(walk: SpecWalk, method: str, url: str, body: Value) -> tuple[str, str]:
    """Why the guard would not let this call through, and the config that would. It decides again at run time."""
    config = walk.config
    assert config
    site = config.base_url or "http://localhost"
    origins = config.origins(site) | {origin(own) for own in walk.own_urls}
    is_open = bool(PLACEHOLDER.match(url))  # where it goes is known only then
    sample = urljoin(
        site, rebase(PLACEHOLDER.sub("*", PLACEHOLDER.sub("", url, 1) if is_open else url), site, None, origins)
    )
    if origin(sample) not in origins:
        return f"{origin(sample)} is no origin of the site", f"allowed_origins = {json.dumps([origin(sample)])}"
    query = body.fields.get("query") if isinstance(body, Obj) else None
    sent = json.dumps({"query": query}) if isinstance(query, str) else body if isinstance(body, str) else ""
    request = Request(method, sample, body=sent)
    if not request.is_write(config.guard.reads, origins) or (is_open and config.guard.reads and not walk.may_write):
        return "", ""
    if not (request.matches(config.guard.setup, origins) or (is_open and config.guard.setup)):
        return f"[guard] setup does not name {request.label}", f"[guard] setup = {json.dumps([request.label])}"
    return ("", "") if walk.may_write else (f"{request.label} is a write, which this check may not make", "")


def _not_carried_out(walk: SpecWalk, it: Call, reason: str, fix: str = "", method: str = "") -> Unknown:
    result = unread.gap(walk, it, "setup", reason, "outside")
    if gap := unread.gap_of(result):
        gap.method, gap.fix = method.lower() or it.name, fix
    return result


def kept(walk: SpecWalk, action: Action, node: Node, kind: str) -> Answer:
    """A step that keeps the facts of what it got: a `goto`, or the end of a wait."""
    facts = Capture(action.name or "response", "any")
    name = walk.names.of(facts)
    walk.step(
        action.model_copy(update={"name": action.name or name, "options": action.options | {"keep": name}}), node
    ).capture = facts
    return Answer(
        facts, "download" if kind == "download" else "request" if kind == "request" else "response", action.name or name
    )


def field(walk: SpecWalk, answer: Answer, key: str, node: Node) -> Value | None:
    """What `fetch` gives has fields where Playwright has methods."""
    if answer.kind == "fetch" and key == "headers":
        return Answer(answer.facts, "headers")
    return _fact(walk, answer, key, _FACTS[key], node) if answer.kind == "fetch" and key in _FACTS else None


def _fact(walk: SpecWalk, answer: Answer, key: str, shape: Shape, node: Node) -> Value:
    return formulas.work_out(walk, node, f"$[0].{key}", [answer.facts], shape)


def method(walk: SpecWalk, answer: Answer, it: Call) -> Value | None:
    name, node = it.name, it.node
    if shape := _ASKED.get(answer.kind, {}).get(name):
        return _fact(walk, answer, name, shape, node)
    if name in ("json", "text") and answer.kind in ("api", "fetch", "response"):
        text = _body(walk, answer, node)
        return Promise(text if name == "text" else formulas.work_out(walk, node, "JSON.parse($[0])", [text], "any"))
    match answer.kind, name:
        case "response", "request" if isinstance(facts := _fact(walk, answer, "request", "any", node), Computed):
            return Answer(facts, "request")
        case "request", "postDataJSON":
            return _fact(walk, answer, "postDataJSON", "any", node)
        case "headers", "get" if is_string(it.arg(0)):
            return formulas.work_out(walk, node, "$[0].headers[$[1].toLowerCase()] ?? null", [answer.facts, it.arg(0)])
        case _, "dispose" | "finished":
            return UNDEFINED
    return None


def _body(walk: SpecWalk, answer: Answer, node: Node) -> Value:
    if answer.kind != "response":
        return _fact(walk, answer, "text", "string", node)
    text = Capture("body", "string")
    walk.step(Action(kind="body", values=(answer.name,), name=walk.names.of(text)), node).capture = text
    return text
