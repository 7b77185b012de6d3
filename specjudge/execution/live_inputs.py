"""Working out a live formula: reading from the page and the site's API whatever it asks for."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from specjudge.browser.api_calls import ApiCalls
from specjudge.browser.errors import Missed, Unreachable, Unsupported
from specjudge.browser.live_texts import visible_texts
from specjudge.browser.navigation import whole_url
from specjudge.browser.session import Session
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, has_data, parsed
from specjudge.domain.text import first_few
from specjudge.domain.urls import is_url_match
from specjudge.domain.verdict import Cause
from specjudge.domain.vocabulary import Action, Locator, Part, show
from specjudge.execution.mocks import Mocks
from specjudge.formulas import FormulaError, MissingValueError, ThrownError
from specjudge.formulas.live import API, SHOWN, TEXTS, evaluate

_MOST_INPUTS = 20
_MOST_LISTED = 12


class Unmeasurable(Exception):
    """A formula proves nothing here."""

    def __init__(self, why: str, cause: Cause = Cause.SPEC_GAP, *, lacks_data: bool = False) -> None:
        super().__init__(why)
        self.cause, self.lacks_data = cause, lacks_data  # the site has too little data, which no agent can mend

    def of(self, subject: str) -> "Unmeasurable":
        """As a whole sentence, unless it is one already."""
        why = str(self) if str(self).endswith(".") else f"{subject} {self}."
        return type(self)(why, self.cause, lacks_data=self.lacks_data)


class ServerError(Unmeasurable):
    """The page's own call for a formula's data was answered with one. That is a miss, and no lack of data."""


@dataclass
class Evaluation:
    inputs: dict[str, Any] = field(default_factory=dict)
    overlapping: set[str] = field(default_factory=set)  # the inputs that read the same elements as `shown`
    value: Any = None
    thrown: str = ""
    api_parts: list[str] = field(default_factory=list)  # what it read of the API's answers

    @property
    def page_texts(self) -> dict[str, list[str]]:
        """By what the formula calls them."""
        return {
            name if name == SHOWN else f"texts({show(name.removeprefix(TEXTS))})": texts
            for name, texts in self.inputs.items()
            if not name.startswith(API)
        }

    @property
    def selectors(self) -> list[Locator]:
        return [_css(name) for name in self.inputs if name.startswith(TEXTS)]

    @property
    def answers(self) -> list[Any]:
        return [body for name, body in self.inputs.items() if name.startswith(API)]

    @property
    def empty_input(self) -> str:
        return next((name for name, texts in self.page_texts.items() if not any(texts)), "")

    def __str__(self) -> str:
        listed = [
            f"{name} = [{first_few([json.dumps(one, ensure_ascii=False) for one in texts], _MOST_LISTED)}]"
            for name, texts in self.page_texts.items()
        ]
        return "; ".join([*listed, *([first_few(self.api_parts, _MOST_LISTED)] if self.api_parts else [])])


def _css(name: str) -> Locator:
    return Locator(parts=(Part(kind="css", value=name.removeprefix(TEXTS)),))


class LiveInputs:
    def __init__(self, session: Session, api: ApiCalls, mocks: Mocks) -> None:
        self._session, self._api, self._mocks = session, api, mocks
        self._fetched: dict[str, ApiAnswer] = {}

    async def evaluate(
        self, formula: str, shown: list[str] | None = None, element: Locator | None = None, *, is_agents: bool
    ) -> Evaluation:
        """With `shown` it is a rule. The agent's formula gets no secret, since it could take one apart."""
        redactor, found = self._session.redactor, Evaluation()
        hide: Callable[[Any], Any] = redactor.data if is_agents else lambda value: value
        if is_agents:
            await self._session.learn_secrets()
        found.inputs |= {} if shown is None else {SHOWN: hide(shown)}
        while len(found.inputs) <= _MOST_INPUTS:
            try:
                found.value, found.api_parts = evaluate(formula, found.inputs, is_rule=shown is not None)
            except MissingValueError as lack:
                found.inputs[lack.name] = hide(await self._read(lack.name, found, element, is_agents))
                continue
            except ThrownError as error:
                found.thrown = str(error)
            except FormulaError as error:
                raise Unmeasurable(f"can't be worked out: {error}") from None
            return found
        raise Unmeasurable(f"reads more than {_MOST_INPUTS} selectors and URLs")

    async def _read(self, name: str, found: Evaluation, element: Locator | None, is_agents: bool) -> Any:
        try:
            if name.startswith(API):
                return await self._answer(name.removeprefix(API), is_agents)
            read = await visible_texts(self._session, _css(name), element)
        except (Missed, Unsupported, Unreachable) as error:
            raise Unmeasurable(f"can't read {name}: {str(error).rstrip('.')}") from None
        found.overlapping |= {name} if read.overlaps else set()
        return read.texts

    async def _answer(self, glob: str, is_agents: bool) -> Any:
        answers = reversed((await self._session.traffic.api_answers()).items())
        urls = ((answer, sent.url, sent.url.partition("?")[0]) for sent, answer in answers)
        answer = next((answer for answer, *forms in urls if any(is_url_match(glob, one) for one in forms)), None)
        if answer and (answer.status or 0) >= 500:
            raise ServerError(f"reads api({show(glob)}), which answered {answer.status}", Cause.PRODUCT_DEFECT)
        answer = answer or await self._fetch(glob.removeprefix("**"), is_agents)
        if not answer.is_ok:
            cause = Cause.PRODUCT_DEFECT if (answer.status or 0) >= 500 else Cause.SPEC_GAP
            raise Unmeasurable(f"reads api({show(glob)}), which answered {answer.status}", cause)
        if answer.json is UNKNOWN:
            raise Unmeasurable(f"reads api({show(glob)}), whose answer is not JSON, or is larger than 2 MB")
        return answer.json

    async def _fetch(self, path: str, is_agents: bool) -> ApiAnswer:
        if path not in self._fetched:
            # A GET can change something too, so the agent may ask only for what the test's own mocks answer.
            is_meant = not is_agents or await self._mocks.answers_get_of(whole_url(self._session, path))
            if set(path) & set("*{") or not is_meant:
                raise Unmeasurable(f"reads api({show(path)}), which the page did not ask for")
            facts = await self._api.send(Action(kind="request", values=("GET", path)), {}, None)
            self._fetched[path] = ApiAnswer(facts["status"], parsed(facts["text"]))
        return self._fetched[path]

    async def api_has_data(self, found: Evaluation) -> bool:
        """By the answers that the formula read, or else by those that the test mocks."""
        return has_data(found.answers or [call.live.json for call in await self._mocks.calls() if call.live.is_ok])
