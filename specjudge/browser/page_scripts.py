"""Running a spec's function in the page, where V8 shows that it has no side effect. See scripts/sealed.js."""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

from specjudge.browser.chromium import quietly, script
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import GRACE_SECONDS, Session
from specjudge.domain.vocabulary import Action

_SEALED, _CLOSEST = script("sealed"), script("closest")
_SUBJECT = "window['specjudge.subject']"  # not a symbol, since V8 takes `Symbol.for` for a side effect
_STORED = "() => ({localStorage: {...localStorage}, sessionStorage: {...sessionStorage}})"
_APPLY = "changes => changes.forEach(([owner, method, ...args]) => window[owner][method](...args))"


async def run(session: Session, action: Action, seconds: float) -> list[Any]:
    """Gives a list with its result, which is empty for `undefined`."""
    outcome = await _sealed(session, action, seconds)
    if outcome["changes"]:
        await session.attempt(session.page.evaluate(_APPLY, outcome["changes"]), seconds)
    elif not outcome["isData"]:
        raise Unsupported("The script gave something other than plain data.")
    return list(outcome["result"])


async def wait_until_true(session: Session, action: Action, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        try:
            if (await _sealed(session, action, seconds))["isTruthy"]:
                return
        except Missed as error:
            if str(error).startswith("the script throws"):  # any other error is a page that is being left
                raise
        if time.monotonic() > deadline:
            raise Missed(f"it was still false after {seconds:g} s")
        await asyncio.sleep(0.05)


async def run_on_each_load(session: Session, action: Action, seconds: float) -> None:
    changes = json.dumps((await _sealed(session, action, seconds, with_storage=False))["changes"])
    await session.attempt(session.context.add_init_script(f"try {{ ({_APPLY})({changes}) }} catch {{}}"), seconds)


async def _sealed(session: Session, action: Action, seconds: float, *, with_storage: bool = True) -> dict[str, Any]:
    arguments, stored = json.dumps(json.loads(str(action.options.get("given", "[]")))), {}
    if action.locator:
        live, keep = session.live(action.locator), f"found => {{ {_SUBJECT} = found }}"
        finding = live.evaluate_all(keep) if action.options.get("all") else live.evaluate(keep, timeout=seconds * 1000)
        await session.attempt(finding, seconds + GRACE_SECONDS)
        arguments = f"[{_SUBJECT}, ...{arguments}]"
    if "$page.closest" in action.code:
        await session.attempt(session.page.evaluate(_CLOSEST), seconds)
    if with_storage and "Storage" in action.code:
        await session.learn_secrets()
        stored = await session.attempt(session.page.evaluate(_STORED), seconds)
    expression = f"({_SEALED})(($page) => ({action.code}), {arguments}, {json.dumps(stored)})"
    channel = await session.attempt(session.context.new_cdp_session(session.page), seconds)
    try:
        asked = {"expression": expression, "throwOnSideEffect": True, "returnByValue": True, "timeout": seconds * 1000}
        answer = await session.attempt(channel.send("Runtime.evaluate", asked), seconds + GRACE_SECONDS)
    finally:
        await quietly(channel.detach())
    with suppress(KeyError):
        error = answer["exceptionDetails"]["exception"].get("description", "").partition("\n")[0]
        if error.startswith(("EvalError", "SyntaxError")):
            raise Unsupported("The script was not run, since V8 can't show that it changes nothing.")
        raise Missed(f"the script throws {error}")
    return dict(answer["result"]["value"])
