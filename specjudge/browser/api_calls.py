"""The API calls of a test's own. Each request, after a redirect too, is put to the check's request policy."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

from playwright.async_api import APIResponse, Error

from specjudge.browser.answers import body_of, facts_of
from specjudge.browser.chromium import quietly
from specjudge.browser.errors import Missed, Undeclared, Unreachable, first_line
from specjudge.browser.navigation import site_url, whole_url
from specjudge.browser.request_policy import Approver
from specjudge.browser.requests import Request
from specjudge.browser.session import Session
from specjudge.domain.urls import path_of
from specjudge.domain.verdict import NetworkCall
from specjudge.domain.vocabulary import Action, as_text

_MOST_REDIRECTS = 20


class ApiCalls:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._cookies: dict[str, Any] = {}  # of each sender but the page
        self.writes: list[tuple[Request, str]] = []  # those that went through, each with its answer

    async def send(self, action: Action, more: dict[str, Any], approver: Approver | None) -> dict[str, Any]:
        """Gives the facts of the answer. `more` is added to the arguments that the action has."""
        given, sender = json.loads(str(action.options.get("given", "{}"))), str(action.options.get("sender", "page"))
        request, body = self._request(action, given | more, sender)
        redirects = given.get("maxRedirects", _MOST_REDIRECTS)
        while True:
            if objection := await self._session.request_policy.objection_to_call(request, approver):
                raise Undeclared(f"{request.method} {request.url} was not sent, because {objection}.")
            facts = await self._fetch(request, body, sender, given)
            if not (redirects and 300 <= facts["status"] < 400 and (target := facts["headers"].get("location"))):
                break
            redirects -= 1
            keeps_method = facts["status"] in (307, 308) or (facts["status"] != 303 and request.method != "POST")
            method, text, body = (request.method, request.body, body) if keeps_method else ("GET", "", {})
            request = Request(method, urljoin(request.url, target), headers=request.headers, body=text)
        if given.get("failOnStatusCode") and facts["status"] >= 400:
            raise Missed(f"it was answered with {facts['status']}: {self._session.redactor.text(facts['text'])[:300]}")
        return facts

    def _request(self, action: Action, given: dict[str, Any], sender: str) -> tuple[Request, dict[str, Any]]:
        method, url = map(str, action.values)
        base = action.options.get("base_url")
        url = whole_url(self._session, urljoin(site_url(self._session, str(base)), url) if base else url)
        if query := given.get("params"):
            url += ("&" if urlsplit(url).query else "?") + (query if isinstance(query, str) else _encoded(query))
        own = {**self._session.request_policy.headers, **given.get("contextHeaders", {}), **given.get("headers", {})}
        headers = {name.lower(): as_text(value) for name, value in own.items()}
        for name, value in headers.items():
            self._session.redactor.learn_header(name, value)
        data = given.get("data", given.get("body"))
        if "form" in given:
            data = _encoded(given["form"])
            headers.setdefault("content-type", "application/x-www-form-urlencoded")
        elif sender == "fetch" and data is not None:
            headers.setdefault("content-type", "text/plain;charset=UTF-8")
        text = "" if data is None else data if isinstance(data, str) else json.dumps(data)
        self._session.redactor.learn_body(text)
        return Request(method, url, headers=headers, body=text), {} if data is None else {"data": data}

    async def _fetch(
        self, request: Request, body: dict[str, Any], sender: str, given: dict[str, Any]
    ) -> dict[str, Any]:
        session, settings = self._session, self._session.settings
        state: Any = {"cookies": await self._cookies_of(sender), "origins": []}
        playwright = await session.playwright()
        client = await playwright.request.new_context(storage_state=state, **settings.for_request(request.url))
        call = NetworkCall(
            method=request.method, url=request.url, kind="api", writes=session.request_policy.is_write(request)
        )
        try:
            timeout = settings.seconds(given, settings.test_seconds) * 1000
            answer = await client.fetch(
                request.url,
                method=request.method,
                headers=dict(request.headers),
                timeout=timeout,
                max_redirects=0,
                max_retries=0 if call.writes else settings.read_retries,
                **body,
            )
            call = call.model_copy(update={"status": answer.status})
            facts = await self._facts(answer)
            await self._keep_cookies(sender, state["cookies"], (await client.storage_state())["cookies"])
        except Error as error:
            call = call.model_copy(update={"error": first_line(error)})
            if "Timeout" in call.error:
                raise Missed("it got no answer in time") from None
            raise Unreachable(f"{request.url} can't be reached ({call.error}).") from None
        finally:
            session.traffic.note_api_call(call)
            await quietly(client.dispose())
        if call.writes and not call.failed and call.status not in (307, 308):
            self.writes.append((request, facts["text"]))
        return facts

    async def _facts(self, answer: APIResponse) -> dict[str, Any]:
        for header in answer.headers_array:
            self._session.redactor.learn_header(header["name"], header["value"])
        return {
            **(facts_of(answer) or {}),
            "text": await body_of(self._session, answer, self._session.settings.test_seconds),
        }

    async def _cookies_of(self, sender: str) -> Any:
        """The `request` fixture starts with the session's cookies, and Node's `fetch` never has any."""
        if sender == "page":
            return await self._session.context.cookies()
        at_first = [] if sender == "fetch" else (self._session.settings.state or {}).get("cookies", [])
        return self._cookies.get(sender, at_first)

    async def _keep_cookies(self, sender: str, before: Any, after: Any) -> None:
        if sender == "page":
            names = {(one["name"], one["domain"], one["path"]) for one in after}
            gone = [one | {"expires": 1} for one in before if (one["name"], one["domain"], one["path"]) not in names]
            with suppress(Error):
                await self._session.context.add_cookies([*(one for one in after if one not in before), *gone])
        elif sender != "fetch":
            self._cookies[sender] = after

    def not_undone(self, deleted_by_page: list[str]) -> list[str]:
        """A write counts as undone by a later DELETE of its own path, or of a name that its request or answer has."""
        left = []
        for index, (request, answer) in enumerate(self.writes):
            later = [path_of(one.url) for one, _ in self.writes[index + 1 :] if one.method == "DELETE"]
            paths = [path.rstrip("/") for path in (*later, *deleted_by_page)]
            own, said = path_of(request.url).rstrip("/"), f"{request.body} {answer}"
            names = (path.rpartition("/")[2] for path in paths)
            is_named = any(re.search(rf'(?:"|: ?){re.escape(name)}["\s,}}]', said) for name in names if name)
            if (
                request.method != "DELETE"
                and not is_named
                and not any(f"{own}/".startswith(f"{path}/") for path in paths)
            ):
                left.append(f"{request.method} {request.url}")
        return left


def _encoded(fields: dict[str, Any]) -> str:
    return urlencode({name: as_text(value) for name, value in fields.items()})
