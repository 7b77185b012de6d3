"""The agent goes round a loop, and the harness counts the rounds."""

import pytest

from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import SPEC, UNSURE, on

EACH = """const rows = page.locator('li');
const count = await rows.count();
let seen = 0; // which keeps the harness from going round by itself
for (let i = 0; i < count; i++) { await expect(rows.nth(i)).toContainText('ok'); seen++; }"""
UNTIL = "while (await kit.hasMore(page)) { await expect(page.locator('h1')).toHaveText('Rows'); }"
PASS, NEXT, REPEAT = submit("pass"), call("next"), call("repeat")


def row(index):
    return call("expect", clause="c1", values={"i": str(index)})


CASES = {
    "goes over all": (on("/good", EACH), [row(0), REPEAT, row(1), REPEAT, row(2), NEXT, PASS], "pass"),
    "leaves before the bad row": (on("/bad", EACH), [row(0), NEXT, PASS], UNSURE),
    "measures one row three times": (on("/bad", EACH), [row(0), REPEAT, row(0), REPEAT, row(0), NEXT, PASS], UNSURE),
    "passes over the loop": (on("/bad", EACH), [call("skip", reason="It is empty."), NEXT, PASS], UNSURE),
    "cannot be counted": (on("/good", UNTIL), [call("act", action="wait", value="1"), NEXT, NEXT, NEXT, PASS], SPEC),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    routes = {"/good": "<h1>Rows</h1><li>a ok<li>b ok<li>c ok", "/bad": "<h1>Rows</h1><li>a ok<li>b ok<li>c lost"}
    with Site(routes) as site, Model({title: case[1] for title, case in CASES.items()}) as model:
        source = spec(*(check(title, case[0]) for title, case in CASES.items()), head="import { kit } from 'kit';")
        return Project(tmp_path_factory.mktemp("loops"), site.url, "", {"rows": source}).nightly(model=model), model


@pytest.mark.parametrize("title", CASES)
def test_verdict(run, title):
    outcome, model = run
    assert outcome.verdict(title) == CASES[title][2], [turn.last[-600:] for turn in model.asked("judge", title)]


def test_the_agent_is_told_how_many_rounds_are_missing(run):
    for title in ("leaves before the bad row", "measures one row three times"):
        assert "The loop goes over 3 elements, and 1 had a round" in run[1].asked("judge", title)[-1].everything
