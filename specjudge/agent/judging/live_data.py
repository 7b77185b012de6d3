"""What the agent needs to write live formulas in its first reply: the API's answers, the test ids and `shown`."""

import json
from collections import Counter
from contextlib import suppress
from typing import Any

from specjudge.agent.task import quoted
from specjudge.browser.errors import Missed
from specjudge.browser.live_texts import visible_test_ids
from specjudge.browser.session import Session
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, ApiRequest
from specjudge.domain.plan import Clause
from specjudge.domain.text import first_few
from specjudge.domain.urls import origin
from specjudge.execution.check_run import CheckRun
from specjudge.execution.mocks import words_of
from specjudge.execution.page_states import state_at

_MOST_ANSWERS, _MOST_TEST_IDS, _MOST_SHOWN = 6, 40, 12


def answer_line(session: Session, sent: ApiRequest, answer: ApiAnswer, *, most_items: int, longest: int) -> str:
    def cut(value: Any) -> Any:
        if isinstance(value, list):
            more = [f"… {len(value) - most_items} more"] if len(value) > most_items else []
            return [*map(cut, value[:most_items]), *more]
        return {key: cut(one) for key, one in value.items()} if isinstance(value, dict) else value

    body = "" if answer.json is UNKNOWN else json.dumps(cut(answer.json), ensure_ascii=False, separators=(",", ":"))
    url = sent.url.removeprefix(origin(session.settings.site))
    line = session.redactor.text(f"{sent.method} {url} -> {answer.status} {body}")
    return line if len(line) <= longest else f"{line[:longest]} … [cut: call network with this url]"


class LiveData:
    def __init__(self, run: CheckRun) -> None:
        self._run = run
        self._told: set[str] = set()

    async def news(self) -> str:
        """Only what the agent has not been told yet."""
        run = self._run
        if not (run.plan.examples and (item := run.current)):
            return ""
        await run.session.learn_secrets()
        position = run.plan.items.index(item)
        here = [one for one in state_at(run.plan, position) if one in run.plan.items[position:]]
        lines = await self._answers([word for one in here for word in words_of(one.typed)])
        lines += [f"The mock has drifted: {one}" for one in await run.mocks.drift(item.typed)][:10]
        lines += [f"Mock and site differ: {one}" for one in await run.mocks.states_apart()][:10]
        with suppress(Missed):
            ids = [f"{name} ×{count}" for name, count in Counter(await visible_test_ids(run.session)).items()]
            lines += [f"{run.session.settings.test_id_attribute}: {first_few(ids, _MOST_TEST_IDS)}"] if ids else []
        for clause in (one for one in here if isinstance(one, Clause)):
            if shown := await run.shown(clause):
                texts = [json.dumps(text[:300], ensure_ascii=False) for text in run.session.redactor.data(shown)]
                lines.append(f"shown for {clause.id}: [{first_few(texts, _MOST_SHOWN)}]")
        fresh = [line for line in lines if line not in self._told]
        self._told.update(fresh)
        return quoted("live data", "\n".join(fresh)) if fresh else ""

    async def _answers(self, words: list[str]) -> list[str]:
        """Those behind the test's literals come first, then the other mocked ones."""
        run = self._run
        calls = await run.mocks.calls()
        sources = [call.request for call in calls if call.gives(words)]
        answers = {call.request: call.live for call in calls} or await run.session.traffic.api_answers()
        chosen = sorted(answers, key=lambda sent: sent not in sources)
        lines = [
            answer_line(run.session, sent, answers[sent], most_items=5, longest=3_000 if sent in sources else 1_200)
            for sent in chosen[:_MOST_ANSWERS]
        ]
        others = [sent.url.removeprefix(origin(sent.url)) for sent in chosen[_MOST_ANSWERS:]]
        return [*lines, *([run.session.redactor.text(f"Other calls: {first_few(others, 20)}")] if others else [])]
