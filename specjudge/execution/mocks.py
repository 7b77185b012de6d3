"""A check's mocks, side by side with what the site answered to the same requests."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from specjudge.browser.requests import Request
from specjudge.browser.session import Session
from specjudge.domain import mocks
from specjudge.domain.live import stands_whole
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, ApiRequest, Drift
from specjudge.domain.plan import Plan
from specjudge.domain.urls import origin, path_of
from specjudge.domain.vocabulary import PLACEHOLDER, Action, Expectation, Locator, map_texts

ReadMocks = Callable[[Sequence[ApiRequest]], dict[ApiRequest, ApiAnswer | None]]

_MOST_REQUESTS = 100
_SHORTEST_TEXT = 3


@dataclass(frozen=True)
class MockedCall:
    request: ApiRequest
    url: str  # without its query, with `*` for a live value, and with its GraphQL operation after a "#"
    mock: ApiAnswer
    live: ApiAnswer

    def gives(self, words: list[str]) -> bool:
        """Whether one of these literals of the test has a text of this mock in it, or is a part of one."""
        texts = {
            one.casefold()
            for one in mocks.leaves(self.mock.json)
            if isinstance(one, str) and len(one) >= _SHORTEST_TEXT
        }
        return any(
            (text in word and re.search(stands_whole(text), word)) or (word in text and len(word) >= _SHORTEST_TEXT)
            for word in map(str.casefold, words)
            for text in texts
        )


class Mocks:
    def __init__(self, session: Session, plan: Plan, read: ReadMocks | None, acked: Collection[str]) -> None:
        """`acked` are the signatures of the fields that a mock may have alone."""
        self._session, self._plan, self._read, self._acked = session, plan, read if plan.mocked else None, acked
        self._answers: dict[ApiRequest, ApiAnswer | None] = {}
        self.examples: dict[str, str] = {}  # the one that each live value stands for

    async def _ask(self, requests: list[ApiRequest]) -> None:
        new = {request: self._with_examples(request) for request in requests if request not in self._answers}
        found = await asyncio.to_thread(self._read, list(new.values())) if new and self._read else {}
        self._answers |= {request: found.get(asked) for request, asked in new.items()}

    def _with_examples(self, request: ApiRequest) -> ApiRequest:
        """A mock knows `/projects/Demo`, and not the live project that the page asked for in its place."""
        site = origin(request.url)
        parts = re.split(r"([/?&=])", request.url.removeprefix(site))
        return replace(
            request,
            url=site + "".join(self.examples.get(part) or self.examples.get(unquote(part), part) for part in parts),
        )

    def _route(self, request: ApiRequest) -> str:
        parts = (
            "*" if {part, unquote(part)} & self.examples.keys() else part for part in path_of(request.url).split("/")
        )
        operations = Request(request.method, request.url, body=request.body).operations
        return origin(request.url) + "/".join(parts) + "".join(f"#{one.name}" for one in operations[:1] if one.name)

    async def answers_get_of(self, url: str) -> bool:
        await self._ask([request := ApiRequest("GET", url)])
        return (answer := self._answers[request]) is not None and answer.is_ok

    async def calls(self) -> list[MockedCall]:
        """The page's calls that a mock would have answered."""
        live = dict(list((await self._session.traffic.api_answers()).items())[-_MOST_REQUESTS:]) if self._read else {}
        await self._ask(list(live))
        return [
            MockedCall(one, self._route(one), mock, answer)
            for one, answer in live.items()
            if (mock := self._answers[one])
        ]

    async def drift(self, behind: Action | Expectation | None = None) -> list[Drift]:
        """With `behind`, only of the mocks that its literals come from, where that can be told."""
        calls = await self.calls()
        calls = [call for call in calls if call.gives(words_of(behind))] or calls
        found = (one for call in calls for one in mocks.drift(call.url, call.mock, call.live))
        return self._session.redactor.data([one for one in dict.fromkeys(found) if one.signature not in self._acked])

    async def states_apart(self) -> list[str]:
        found = ((call, mocks.states_apart(call.mock, call.live)) for call in await self.calls())
        return sorted({f"{path_of(call.url)}: {state}" for call, states in found for state in states})

    async def errors_not_met(self) -> list[str]:
        """Errors that a mock makes and the site did not. With a 404 or an abort, it may only not know the URL."""
        calls = (call for call in await self.calls() if call.live.is_ok and (call.mock.status or 0) >= 400)
        return [f"{path_of(call.url)} answering {call.mock.status}" for call in calls if call.mock.status != 404]

    async def refusal_behind(self, typed: Expectation) -> str:
        """The site's error for the call from which the mocks give these words. An error page may repeat a name."""
        calls = [call for call in await self.calls() if call.mock.is_ok and call.gives(words_of(typed))]
        refused = (call for call in calls if not call.live.is_ok and call.request.method == "GET")
        return next((f"{path_of(call.url)} answered {call.live.status}" for call in refused), "")

    async def source_of(self, typed: Action | Expectation | None) -> Literal["mock", "site", "unknown"]:
        """Where the words of a step or an assertion come from. A number may be worked out from any mock."""
        words, calls = words_of(typed), await self.calls()
        if any(call.gives(words) for call in calls):
            return "mock"
        is_known = all(call.mock.status is not None and UNKNOWN not in mocks.leaves(call.mock.json) for call in calls)
        if not (words and calls and is_known) or self._plan.hidden_mocks or re.search(r"\d", "".join(words)):
            return "unknown"
        rest = self._source_around_items().casefold()
        return "unknown" if any(word.casefold() in rest for word in words) else "site"

    def _source_around_items(self) -> str:
        """It may hold the data of a mock that the live page never asked for."""
        plan = self._plan
        own = {(item.file, item.line) for item in plan.items} | {(one.file, one.line) for one in plan.sources[:1]}
        lines = (
            (one.file, *numbered) for one in plan.sources for numbered in enumerate(one.text.split("\n"), one.line)
        )
        return "\n".join(text for file, line, text in lines if (file, line) not in own and text.lstrip()[:2] != "//")


def words_of(typed: Action | Expectation | None) -> list[str]:
    """The texts that it looks for on the page. Roles, test ids and selectors are none."""
    found: list[str] = []

    def keep(text: str, is_pattern: bool) -> str:
        text = re.sub(r"\\[a-zA-Z]|\{[\d,]+\}|\[.*?\]|[|()^$*+?]|(?<!\\)\.", "\0", text) if is_pattern else text
        pieces = PLACEHOLDER.sub("\0", text.replace("\\", "") if is_pattern else text).split("\0")
        found.extend(piece.strip() for piece in pieces if re.search(r"\w", piece))
        return text

    map_texts([*_texts_in(typed.locator if typed else None), getattr(typed, "expected", None)], keep)
    return found


def _texts_in(locator: Locator | None) -> Iterator[object]:
    for part in locator.parts if locator else ():
        yield part.options
        yield None if part.kind in ("role", "testid", "css", "unknown") else part.value
        yield from _texts_in(part.has)
