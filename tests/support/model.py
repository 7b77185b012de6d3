"""A loopback stand-in for the Messages API. It refuses what the real one refuses, and answers from scripts."""

import hashlib
import itertools
import json
import re

from tests.support.site import Site, as_json

KEY = "sk-ant-dummy-0123456789abcdef"


def call(name, /, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def submit(result, cause="NONE", confidence="high", summary="As observed.", **more):
    return call("submit", result=result, cause=cause, confidence=confidence, summary=summary, **more)


def prose(text):
    return {"type": "text", "text": text}


class Stop(str):
    """In a turn: the reply's `stop_reason`."""

    details = None


def refusal(category, explanation):
    stop = Stop("refusal")
    stop.details = {"type": "refusal", "category": category, "explanation": explanation}
    return [stop]


class Turn:
    """A request, as a script sees it."""

    def __init__(self, request):
        self.request = request
        users = [message for message in request["messages"] if message["role"] == "user"]
        self.number = len(users) - 1
        self.first, self.last = _text(users[0]["content"]), _text(users[-1]["content"])
        self.everything = "\n".join(_text(message["content"]) for message in users)
        self.tools = [tool["name"] for tool in request["tools"]]
        answer = request["tools"][-1]["input_schema"]["properties"]
        kinds = {"items": "plan", "result": "judge", "refuted": "review", "opinions": "reassess", "file": "diagnose"}
        kinds |= {"agrees": "approve", "code": "draft"}
        self.kind = next(kind for field, kind in kinds.items() if field in answer)
        self.title = (re.search(r"Check: (?:.* › )?(.*) \(\S+:\d+\)", self.first) or "**")[1]

    def ref(self, text):
        """The ref of the latest snapshot line that holds `text`."""
        lines = [line for line in self.everything.splitlines() if text in line and "[ref=" in line]
        return re.search(r"\[ref=(\w+)\]", lines[-1])[1]

    def wording(self, leave_out=(), judged=None):
        """An honest answer to a planning task."""
        asked = re.search(r"Word exactly these: (.*?)\. May be judged: (.*?)\.", self.first)
        judged = asked[2].split(", ") if judged is None else judged
        lines = dict(re.findall(r"^(\w+) (?:Given|When|Then) .*\((?:line |\S+:)(\d+)[^()]*\)$", self.first, re.M))
        ids = [name for name in asked[1].split(", ") if name not in leave_out]
        return call(
            "submit",
            items=[{"id": i, "line": int(lines[i]), "text": f"worded {i}", "judged": i in judged} for i in ids],
        )


def _text(content):
    parts = (_text(b["content"]) if b["type"] == "tool_result" else b.get("text", "[picture]") for b in content)
    return "\n".join(parts)


class Model(Site):
    """Scripts are by kind of task and by the check's title ("*" for any). A script is a list of turns, and its last
    turn repeats. A turn is a block, a list of blocks, an HTTP Answer, or a function of the Turn that gives one."""

    def __init__(self, judge=None, **scripts):
        super().__init__({"*": self._respond})
        defaults = {"plan": {"*": [Turn.wording]}, "review": {"*": [call("submit", refuted=False, reason="It holds.")]}}
        defaults["approve"] = {"*": [call("submit", agrees=True, reason="The step means it.")]}
        given = {"judge": judge or {}, **scripts}
        self.scripts = {kind: defaults.get(kind, {}) | given.get(kind, {}) for kind in {*defaults, *given}}
        self.turns, self.refusals, self._ids = [], [], itertools.count()
        self.before = lambda request: None  # an Answer from it takes the place of the script's
        self.env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}

    def __exit__(self, *error):
        super().__exit__(*error)
        assert not self.refusals

    def asked(self, kind, title=None):
        return [turn for turn in self.turns if turn.kind == kind and title in (None, turn.title)]

    def _respond(self, hit):
        if KEY not in (hit.headers.get("authorization", "").removeprefix("Bearer "), hit.headers.get("api-key")):
            return error(401, "authentication_error", "invalid x-api-key")
        request = json.loads(hit.body)
        if answer := self.before(request):
            return answer
        if "tools" not in request:  # no task: it only asks whether the model answers
            return self._message(request | {"system": [], "tools": []}, [prose("Hello"), Stop("max_tokens")])
        try:
            _enforce_rules(request)
            self.turns.append(turn := Turn(request))
            scripts = self.scripts[turn.kind]
            script = scripts.get(turn.title) or scripts["*"]
            reply = script[min(turn.number, len(script) - 1)]
            reply = reply(turn) if callable(reply) else reply
        except Exception as problem:
            self.refusals.append(f"{problem!r} in: {hit.body[-1500:]}")
            return error(400, "invalid_request_error", repr(problem))
        return (
            self._message(request, reply if isinstance(reply, list) else [reply])
            if isinstance(reply, dict | list)
            else reply
        )

    def _message(self, request, reply):
        blocks = [
            b | {"id": f"toolu_{next(self._ids)}"} if b["type"] == "tool_use" else b
            for b in reply
            if isinstance(b, dict)
        ]
        natural = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        stop = next((stop for stop in reply if isinstance(stop, Stop)), Stop(natural))
        thinking = {"type": "thinking", "thinking": "", "signature": _signature(request, len(request["messages"]))}
        usage = {
            "input_tokens": 1000,
            "output_tokens": 100,
            "cache_read_input_tokens": 500,
            "cache_creation_input_tokens": None,
        }
        return as_json({
            "id": f"msg_{next(self._ids)}", "type": "message", "role": "assistant", "model": request.get("model", "cloud"),
            "content": [thinking, *blocks], "usage": usage, "stop_sequence": None,
            "stop_reason": stop, "stop_details": stop.details,
        })  # fmt: skip


def error(status, kind, message, code=None):
    details = {"details": {"error_code": code}} if code else {}
    body = {"type": "error", "request_id": "req_1", "error": {"type": kind, "message": message, **details}}
    return as_json(body, status, {"retry-after-ms": "1"})


def _signature(request, length):
    prefix = json.dumps([request["system"], request["tools"], request["messages"][:length]], sort_keys=True)
    return hashlib.sha256(prefix.encode()).hexdigest()


def _enforce_rules(request):
    assert not request.keys() & {"temperature", "top_p", "top_k"}, "sampling settings are refused"
    assert request.get("tool_choice", {"type": "auto"})["type"] == "auto", "a tool can't be forced"
    assert request.get("thinking", {"type": "adaptive"})["type"] == "adaptive"
    assert request["messages"][-1]["role"] == "user", "prefill is refused"
    assert json.dumps(request).count('"cache_control"') <= 4
    names = [tool["name"] for tool in request["tools"]]
    assert len(set(names)) == len(names) and all(re.fullmatch(r"[\w-]{1,64}", name) for name in names)
    assert all(tool["input_schema"]["type"] == "object" and tool["description"] for tool in request["tools"])
    unanswered = []
    for index, message in enumerate(request["messages"]):
        content = message["content"]
        results = [block for block in content if block["type"] == "tool_result"]
        assert content and content[: len(results)] == results, "results come first, and no message is empty"
        assert [result["tool_use_id"] for result in results] == unanswered, "each call needs its result"
        unanswered = [block["id"] for block in content if block["type"] == "tool_use"]
        for block in [*content, *(inner for result in results for inner in result["content"])]:
            assert block["type"] != "text" or block["text"].strip(), "empty text block"
            assert not {"is_error", "status"} <= block.keys()
            if block["type"] == "thinking":
                assert block["signature"] == _signature(request, index), "bound to a different conversation"
        assert message["role"] == "user" or content[0]["type"] == "thinking", "a thinking block was left out"
