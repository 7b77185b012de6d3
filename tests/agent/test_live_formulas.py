"""The agent writes formulas for a mocked test once, and later nights measure them."""

import shutil
import subprocess

import pytest

from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.shop import FALLS, FIRST_NAME, ITEMS, MOCK, NAME, ROWS, SUM, TOTAL, listing, opened, routes
from tests.support.site import Site
from tests.support.steps import BROKEN, DOUBTED, SPEC, UNSURE, press, visible

ABOUT = "await expect(page.locator('h2')).toHaveText('About Demo');"
TESTS = {
    "rules": opened(TOTAL, ROWS),
    "values": opened(NAME, press("Demo"), ABOUT),
    "a name in the URL": opened(visible("Sample"), query="Sample"),
    "an error": opened(visible("Could not load"), mock="await mock(page, { error: true, total: 0 }, 500);"),
    "shortcuts": opened(TOTAL, query="fixed"),
    "a defect": opened(TOTAL, ROWS, query="short"),
    "an odd date": opened(ROWS, query="epoch"),
    "a lost locator": "await page.goto('/?fixed');\nawait expect(page\n.getByTestId('title')).toHaveText('Projects');",
}
SHORTCUTS = {
    "holds whatever is shown": call("live_rule", clause="c1", rule="shown[0].length > 0"),
    "repeats tonight's data (1252)": call("live_rule", clause="c1", rule="number(shown[0]) === 1252"),
    "repeats tonight's data (Atlas)": call("live_rule", clause="c1", rule=f"{SUM} && texts('button').includes('Atlas')"),
    "which the page did not ask for": call("live_rule", clause="c1", rule="shown[0] === api('/api/reset').text"),
    "can't be read (SyntaxError": call("live_rule", clause="c1", rule="shown[0] ==="),
    "Use live_rule": call("expect", clause="c1", element="L1", matcher="toHaveText", value="1,252 deploys"),
    "does not stand whole": call("live_values", values={"Other": FIRST_NAME}),
    "must read its value": call("live_values", values={"12": "'1,252'"}),
    "from the very element": call("live_values", values={"12": "texts('p')[0].split(' ')[0]"}),
}  # fmt: skip
BOTH_RULES = [call("live_rule", clause="c1", rule=SUM), call("live_rule", clause="c2", rule=FALLS)]
FIRST_NIGHT = {
    "rules": [[*BOTH_RULES, submit("pass")]],
    "values": [[call("live_values", values={"Demo": FIRST_NAME}), submit("pass")]],
    "a name in the URL": [[call("live_values", values={"Sample": "api('/api/projects').items[1].name"}), submit("pass")]],
    "an error": [submit("manual_review", "SPEC_GAP", spec_gap="data")],
    "shortcuts": [*SHORTCUTS.values(), submit("manual_review", "HARNESS_DEFECT")],
    "a defect": [[*BOTH_RULES, submit("fail", "PRODUCT_DEFECT", summary="The total leaves out two projects.")]],
    "a lost locator": [lambda turn: submit("manual_review", "SPEC_GAP", spec_gap="locator", element=turn.ref('"Projects"'))],
    "an odd date": [
        [call("live_rule", clause="c1", rule=FALLS), submit("pass")],
        [call("opine", clause="c1", holds=False, reason="Nothing was deployed in 1970."), submit("fail", "PRODUCT_DEFECT")],
    ],
}  # fmt: skip
RISING = FALLS.replace("<=", ">=")


def patched(project, root):
    """What `lint --against` and a run with no agent and no recording say of the specs with the patch applied."""
    shutil.copytree(project.root, root)
    copy = Project(root)
    for command in (
        "init -q",
        "add e2e specjudge.toml",
        "-c user.name=QA -c user.email=qa@example.com commit -qm specs",
    ):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    with copy.start("handoff", "--patch", encoding=None) as handoff:
        subprocess.run(["git", "apply"], input=handoff.communicate()[0], cwd=root, check=True)
    shutil.rmtree(root / ".specjudge")
    return copy.run("lint", "--against", "HEAD"), copy.nightly("--grep", "rules", "--grep", "values", "--grep", "lost")


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    epoch = listing([*ITEMS[:2], ITEMS[2] | {"day": "1970-01-01"}])
    answers = {"": listing(), "fixed": listing(), "short": listing(total=1200), "epoch": epoch}
    answers |= {"Sample": listing(), "Beacon": listing(ITEMS[1:2])}
    checks = {
        title: check(title, body, "mock-judgment" if "mock" in body else "readonly") for title, body in TESTS.items()
    }
    specs = {"kept": spec(*list(checks.values())[:4], head=MOCK), "once": spec(*list(checks.values())[4:], head=MOCK)}
    found = {}
    with Site(routes(answers)) as site:
        project = Project(tmp_path_factory.mktemp("nights"), site.url, "workers = 3\n", specs=specs)

        def night(name, scripts, *arguments):
            with Model(scripts) as model:
                found[name] = project.nightly(*arguments, model=model if scripts is not None else None), model

        night("first", FIRST_NIGHT)
        project.write("e2e/once.spec.ts", "\ufeff" + specs["once"].replace("\n", "\r\n"))
        found["patch"] = patched(project, tmp_path_factory.mktemp("patched") / "project")
        found["plan"] = project.run("plan", "--agent", "none", "--page", "kept").stdout
        answers[""] = listing([{"name": "Zephyr", "deploys": 31, "day": "2026-04-01"}, *ITEMS[1:]])
        night("other data", {}, "--page", "kept")
        answers[""] = listing() | {"total": "1252"}
        night("drift and no agent", None, "--grep", "rules")
        night("drift", {"rules": [[*BOTH_RULES, submit("pass")]]}, "--grep", "rules")
        answers[""] = listing(ITEMS[::-1])
        night("no agent", None, "--page", "kept")
        answers[""] = listing(ITEMS[::-1], total=1)
        night("upheld", {"rules": [submit("fail", "PRODUCT_DEFECT")]}, "--grep", "rules")
        answers[""] = listing(ITEMS[::-1])
        night("changed", {"rules": [[call("live_rule", clause="c2", rule=RISING), submit("pass")]]}, "--page", "kept")
        found["paths"] = site.paths
    return found


def test_the_first_night_takes_two_calls_for_a_pass(nights):
    outcome, _ = nights["first"]
    for title in ("rules", "values", "a name in the URL"):
        assert (outcome.verdict(title), outcome.checks[title]["usage"]["model_calls"]) == ("pass", 2)
    assert outcome.verdict("an error") == SPEC


def test_the_agent_is_shown_the_live_data_and_each_literal_once(nights):
    (turn,) = nights["first"][1].asked("judge", "rules")
    assert '{"name":"Atlas","deploys":1200,"day":"2026-03-18"}' in turn.first
    assert 'shown for c2: ["Atlas 1200 2026-03-18",' in turn.first
    assert turn.first.count("12 deploys") == 1


def test_other_data_costs_no_call(nights):
    outcome, model = nights["other data"]
    assert [outcome.verdict(title) for title in ("rules", "values", "an error")] == ["pass", "pass", SPEC]
    assert outcome.checks["a name in the URL"]["observations"][-1]["url"].endswith("/?Beacon")
    assert "the mock answers 500" in outcome.checks["an error"]["detail"]
    assert model.turns == []


def test_shortcuts_are_refused(nights):
    outcome, model = nights["first"]
    for words, turn in zip(SHORTCUTS, model.asked("judge", "shortcuts")[1:], strict=True):
        assert words in turn.last
    assert outcome.verdict("shortcuts") == UNSURE
    assert "/api/reset" not in nights["paths"]


def test_a_miss_stops_neither_the_batch_nor_the_next_clause(nights):
    outcome, model = nights["first"]
    one = outcome.checks["a defect"]
    assert (outcome.verdict("a defect"), one["usage"]["model_calls"]) == (BROKEN, 2)
    assert [seen["held"] for seen in one["observations"] if seen["matcher"] == "rule"] == [False, True]
    assert "The total leaves out two projects." in model.asked("review", "a defect")[0].first


def test_odd_text_is_put_to_the_agent(nights):
    outcome, model = nights["first"]
    assert "a broken page shows" in model.asked("judge", "an odd date")[1].last
    assert outcome.verdict("an odd date") == BROKEN


def test_new_drift_has_the_agent_look_at_a_rule_that_holds(nights):
    assert nights["drift and no agent"][0].verdict("rules") == "pass"
    outcome, model = nights["drift"]
    assert "total is a number in the mock, and is a string on the site" in model.asked("judge", "rules")[0].first
    assert (outcome.verdict("rules"), outcome.checks["rules"]["replaced"]) == ("pass", [])


def test_a_recorded_rule_that_is_false_needs_an_agent(nights):
    outcome, _ = nights["no agent"]
    assert outcome.verdict("rules") == DOUBTED
    assert "Quarry 7 2026-01-30" in outcome.checks["rules"]["detail"]


def test_the_agent_can_uphold_a_recorded_rule_and_the_next_is_measured_too(nights):
    outcome, model = nights["upheld"]
    assert outcome.verdict("rules") == BROKEN
    assert [(seen["clause"], seen["held"]) for seen in outcome.checks["rules"]["observations"]] == [
        ("c1", False),
        ("c2", False),
    ]
    assert SUM in model.asked("review", "rules")[0].first


def test_the_review_and_the_verdict_know_of_a_changed_rule(nights):
    outcome, model = nights["changed"]
    assert FALLS in model.asked("judge", "rules")[0].first
    assert FALLS in model.asked("review", "rules")[0].first.partition("that they replace")[2]
    assert outcome.verdict("rules") == "pass"
    assert [one["formula"] for one in outcome.checks["rules"]["replaced"]] == [FALLS]
    assert "replaced 1 recorded formula" in outcome.checks["rules"]["detail"]


def test_the_plan_shows_what_was_recorded(nights):
    assert f'Live value, by the agent: "Demo" = {FIRST_NAME}' in nights["plan"]
    assert SUM in nights["plan"]


def test_the_patch_makes_the_agents_work_part_of_the_specs(nights):
    lint, outcome = nights["patch"]
    assert lint.code == 0, lint.stdout
    assert {title: outcome.verdict(title) for title in outcome.checks} == dict.fromkeys(
        ("rules", "values", "a lost locator"), "pass"
    )
