"""The embedded V8. It has no files, network, environment, clock or random numbers. `engine.js` answers requests."""

import atexit
import json
import threading
from concurrent.futures import Future
from functools import lru_cache
from importlib.resources import files
from typing import Any

MAX_SECONDS = 5
MAX_MEGABYTES = 256
MAX_CHARACTERS = 4_000_000
_MAX_URL_ROUNDS = 200
_SHORT = 20_000  # characters of a request whose answer is kept
_lock = threading.Lock()
_engines: list[Any] = []  # the one that is running, if any
_was_started = threading.Event()


class FormulaError(Exception):
    """A formula has no value. The message says why."""


class ThrownError(FormulaError):
    """The JavaScript threw, as it would under Playwright."""


class EngineLimitError(FormulaError):
    """The formula needs more time or memory than it is given, or something that the engine lacks."""


def was_started() -> bool:
    """A process that has started V8 must not fork."""
    return _was_started.is_set()


def ask(operation: str, **request: object) -> dict[str, Any]:
    """Call one of the operations of `engine.js`."""
    urls: dict[str, object] = {}
    for _ in range(_MAX_URL_ROUNDS):
        text = json.dumps([operation, request, urls])
        answer: dict[str, Any] = json.loads((_remembered if len(text) < _SHORT else _answer)(text))
        if "urls" in answer:
            urls |= {key: _parsed_url(*json.loads(key)) for key in answer["urls"]}
        elif "thrown" in answer:
            raise ThrownError(answer["thrown"])
        elif "limit" in answer:
            raise EngineLimitError(answer["limit"])
        else:
            return answer
    raise EngineLimitError(f"it parses more than {_MAX_URL_ROUNDS} URLs")


def _answer(request: str) -> str:
    from py_mini_racer import JSEvalException

    if len(request) > MAX_CHARACTERS:
        raise EngineLimitError(f"its values are longer than {MAX_CHARACTERS:,} characters")
    with _lock:
        if not _engines:
            _start()
        try:
            return str(_engines[0].eval(f"answer({json.dumps(request)}, {MAX_CHARACTERS})", timeout_sec=MAX_SECONDS))
        except JSEvalException:
            _engines[0].eval("0")  # waits until the stopped work has ended
            return json.dumps({"limit": f"it takes more than {MAX_SECONDS} s or {MAX_MEGABYTES} MB"})


_remembered = lru_cache(maxsize=16_384)(_answer)


def _start() -> None:
    """V8 gets a thread of its own. It crashes if it is closed by another, and takes no time limit in an event loop."""
    from py_mini_racer import MiniRacer

    ready, ending = Future[Any](), threading.Event()

    def keep() -> None:
        try:
            with MiniRacer() as engine:
                engine.set_hard_memory_limit(MAX_MEGABYTES * 2**20)
                for name in ("matchers.js", "live.js", "engine.js"):
                    engine.eval(files(__package__).joinpath(name).read_text("utf-8"))
                ready.set_result(engine)
                ending.wait()
        except Exception as error:
            ready.set_exception(error)

    _was_started.set()
    keeper = threading.Thread(target=keep, name="V8", daemon=True)
    keeper.start()
    atexit.register(_engines.clear)  # left to the teardown of the modules, its finalizer prints a traceback
    atexit.register(keeper.join)
    atexit.register(ending.set)  # the last to be registered runs first
    _engines.append(ready.result())


def _parsed_url(text: str, base: str | None) -> dict[str, object] | None:
    """V8 has no URL class, so it asks Ada, the parser that Node uses."""
    import ada_url

    try:
        url = ada_url.URL(text, base)
    except ValueError:
        return None
    parts = ("href", "origin", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search")
    query = list(ada_url.URLSearchParams(url.search).items())
    return {name: getattr(url, name) for name in (*parts, "hash")} | {"query": query}
