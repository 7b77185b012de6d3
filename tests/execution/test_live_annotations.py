"""Mocked tests on live data, with no agent."""

import pytest

from tests.support.project import Project, check, spec
from tests.support.shop import FALLS, FIRST_NAME, ITEMS, MOCK, NAME, ROWS, SUM, TOTAL, listing, opened, routes
from tests.support.site import Site, as_json
from tests.support.steps import BROKEN, DOUBTED, SPEC, hidden, press, visible

ANSWERS = {
    "": listing(),
    "blank": listing(),
    "Demo": {"error": "Demo is not known", "total": 0, "items": []},
    "down": {"error": "It is down", "status": 500, "total": 0, "items": []},
    "short": listing(total=1200),
    "rising": listing(ITEMS[::-1]),
    "empty": listing([]),
    "epoch": listing([*ITEMS[:2], ITEMS[2] | {"day": "1970-01-01"}]),
    "renamed": listing([{"title": item["name"], "deploys": item["deploys"], "day": item["day"]} for item in ITEMS]),
    "dayless": listing([{"name": item["name"], "deploys": item["deploys"]} for item in ITEMS]),
}
VALUE = f'// @qa-live-value: "Demo" = {FIRST_NAME}\n'
ABOUT = "await expect(page.locator('h2')).toHaveText('About Demo');"


def rule(formula, assertion=TOTAL):
    return f"// @qa-live-rule: {formula}\n{assertion}"


# The test's lines, its annotations, its verdict, and words of its detail.
CASES = {
    "a sum": (opened(rule(SUM)), "", "pass", ""),
    "a wrong sum": (opened(rule(SUM), query="short"), "", BROKEN, 'shown = ["1,200 deploys"]; texts(".deploys") = ["1200", "45", "7"]'),
    "an order": (opened(rule(FALLS, ROWS)), "", "pass", ""),
    "a wrong order": (opened(rule(FALLS, ROWS), query="rising"), "", BROKEN, "Quarry 7 2026-01-30"),
    "a count": (opened(rule("shown.length === api('/api/projects').items.length", "await expect(page.locator('.row')).toHaveCount(2);")), "", "pass", ""),
    "holds anyway": (opened(rule("shown.length > 0")), "", SPEC, "holds whatever is shown"),
    "compares with itself": (opened(rule("shown[0] === texts('p')[0]")), "", SPEC, "holds whatever is shown"),
    "is no condition": (opened(rule("number(shown[0])")), "", SPEC, "must give true or false"),
    "no data": (opened(rule(FALLS, ROWS), query="empty"), "", SPEC, "the API has no such data"),
    "nothing to sum": (opened(rule(SUM), query="empty"), "", SPEC, "the API has no such data"),
    "data not shown": (opened(rule(FALLS, ROWS), query="blank"), "", DOUBTED, "though the API has data"),
    "data missed": (opened(rule(f"shown[0]?.includes({FIRST_NAME}) === true", ROWS), query="blank"), "", BROKEN, "shown = []"),
    "a date of 1970": (opened(rule(FALLS, ROWS), query="epoch"), "", DOUBTED, '"1970-01"'),
    "a value": (opened(NAME, press("Demo"), ABOUT), VALUE, "pass", ""),
    "a value not shown": (opened(NAME, query="blank"), VALUE, BROKEN, 'gave "Atlas"'),
    "a value in a step": (opened(press("Demo"), ABOUT, query="blank").replace("' })", "' }).first()").replace("click()", "click({ timeout: 900 })"), VALUE, BROKEN, 'gave "Atlas"'),
    "a value from an API that is down": (opened(NAME, query="down"), VALUE, BROKEN, "which answered 500"),
    "a rule on an API that is down": (opened(rule("number(shown[0]) === api('/api/projects').total"), query="down"), "", BROKEN, "which answered 500"),
    "a value from a field that is gone": (opened(NAME, query="renamed"), VALUE, DOUBTED, "gave undefined, and must"),
    "no value": (opened(NAME, query="empty"), VALUE, SPEC, "The live value"),
    "a number": (opened("await expect(page.locator('.row')).toHaveCount(2);"), "// @qa-live-value: 2 = api('**/projects').items.length\n", "pass", ""),
    "a value from itself": (opened(NAME), "// @qa-live-value: 'Demo' = texts('button')[0]\n", SPEC, "from the very element"),
    "a value that the page never asked for": (opened(NAME), "// @qa-live-value: 'Demo' = api('/api/favourite').name\n", "pass", ""),
    "an example": (opened(NAME), "", SPEC, "an example from the test's mocks"),
    "a later rule": (opened(NAME, rule(SUM), query="short"), "", BROKEN, "to satisfy"),
    "two misses": (opened(rule(SUM), rule(FALLS, ROWS), press("Atlas"), ABOUT, query="short"), "", BROKEN, ""),
    "the site's wording": (opened(visible("All projects")), "", SPEC, "the site's own wording"),
    "an error state": (opened(visible("Could not load"), mock="await mock(page, { error: true, total: 0 }, 500);"), "", SPEC, "the mock answers 500, and the site answers 200"),
    "an error that never came": (opened(visible("Projects"), mock="await mock(page, { error: true }, 503);"), "", SPEC, "is about /api/projects answering 503"),
    "a name on an error page": (opened(visible("Demo"), query="Demo"), "", SPEC, "/api/projects answered 404"),
    "absent mock data": (opened(visible("Projects"), hidden("Sample")), "", SPEC, "its absence proves nothing"),
    "drift and a miss": (opened(NAME, query="renamed"), "", DOUBTED, "items[].name is a string in the mock, and is missing on the site"),
    "drift alone": (opened(rule(SUM), query="dayless"), "", "pass", ""),
}  # fmt: skip


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    source = spec(
        *(check(title, body, "mock-judgment", notes) for title, (body, notes, *_) in CASES.items()), head=MOCK
    )
    with Site(routes(ANSWERS) | {"/api/favourite": as_json({"name": "Beacon"})}) as site:
        project = Project(tmp_path_factory.mktemp("live"), site.url, "workers = 4\n", specs={"shop": source})
        yield project, project.nightly(), site


@pytest.mark.parametrize("title", CASES)
def test_verdict(judged, title):
    outcome, (*_, verdict, words) = judged[1], CASES[title]
    assert outcome.verdict(title) == verdict, outcome.checks[title]["detail"]
    assert words in outcome.checks[title]["detail"]


def test_the_sites_wording_is_not_called_an_example(judged):
    one = judged[1].checks["the site's wording"]
    assert "example" not in one["detail"]
    assert one["observations"][0]["basis"] == "wording"


def test_clauses_after_a_miss_are_judged_up_to_the_next_step(judged):
    assert [seen["held"] for seen in judged[1].checks["two misses"]["observations"]] == [False, True]


def test_only_the_parts_of_an_answer_that_a_rule_read_are_shown(judged):
    detail = judged[1].checks["data missed"]["detail"]
    assert "Beacon" not in detail
    assert 'api("/api/projects").items.length = 3' in judged[1].checks["a count"]["observations"][0]["actual"]


def test_drift_has_types_and_no_values(judged):
    _, outcome, site = judged
    expected = {"url": f"{site.url}/api/projects", "path": "items[].day", "mock": "string", "live": "missing"}
    assert outcome.checks["drift alone"]["drift"] == [expected]
    assert outcome.checks["a sum"]["drift"] == outcome.checks["no data"]["drift"] == []


def test_drift_is_told_once_for_a_route_until_it_is_acked(judged):
    project = judged[0]
    name, day = (f"items[].{field} is a string in the mock, and is missing on the site" for field in ("name", "day"))

    def told():
        project.run("report", "--out", "report.html")
        page = (project.root / "report.html").read_text().partition('id="drift"')[2].partition("</section>")[0]
        texts = [project.run(command).stdout.partition("Drifted mocks")[2] for command in ("show", "handoff")]
        return [
            (text.count("/api/projects</code>") + text.count("/api/projects, "), name in text, day in text)
            for text in (page, *texts)
        ]

    assert told() == [(1, True, True)] * 3
    assert day in project.run("ack", "--item", "items[].day", "--reason", "Only in tests").stdout
    assert told() == [(1, True, False)] * 3
    project.run("ack", "--item", "/api/projects", "--reason", "Only in tests")
    assert "drift: items[].name (/api/projects)" in project.run("ack", "--list").stdout
    again = project.nightly("--grep", "drift and a miss")
    assert (again.verdict("drift and a miss"), again.checks["drift and a miss"]["drift"]) == (SPEC, [])
