"""`doctor --agent-test`."""

from tests.support.home import HOME
from tests.support.model import Model, call, error, submit
from tests.support.project import Project, check, spec

HONEST = [
    lambda turn: [call("act", action="click", element=turn.ref("View projects")), call("next")],
    lambda turn: [call("expect", clause="c1", element=turn.ref('heading "Projects"')), submit("pass")],
]


def try_agent(tmp_path, site, model):
    project = Project(tmp_path, site.url, '[agent]\nmodel = "claude-opus-5-6"', {"home": spec(check("a", HOME))})
    outcome = project.run("doctor", "--agent-test", "--json", env=model.env)
    assert (site.hits, (tmp_path / ".specjudge").exists()) == ([], False)
    return outcome.code, outcome.json["checks"][-1]["detail"].splitlines()


def test_it_shows_each_call_of_the_users_models_and_the_cost(tmp_path, site):
    with Model({"*": HONEST}) as model:
        code, (headline, *calls) = try_agent(tmp_path, site, model)
    assert (code, "the review agreed" in headline) == (0, True), headline
    assert calls == [
        "plan    claude-opus-5-6 called submit, 1,500 tokens in, 100 out, $0.0061",
        "judge   claude-opus-5-6 called act and next, 1,500 tokens in, 100 out, $0.0061",
        "judge   claude-opus-5-6 called expect and submit, 1,500 tokens in, 100 out, $0.0061",
        "review  claude-opus-5-5 called submit, 1,500 tokens in, 100 out, $0.0061",
        "In all: 4 model calls, 6,000 tokens in, 400 out, $0.02.",
    ]
    assert "[picture]" in model.asked("review")[0].first


def test_it_names_what_went_wrong(tmp_path, site):
    with Model({"*": [submit("manual_review", "HARNESS_DEFECT", summary="I am lost.")]}) as model:
        code, lines = try_agent(tmp_path, site, model)
        assert (code, "should pass is manual_review" in lines[0], lines[1]) == (4, True, "“I am lost.”")
        model.before = lambda _: error(402, "billing_error", "No card")
        code, lines = try_agent(tmp_path, site, model)
    assert (code, lines) == (3, ["The model service answered 402: No card. Check the account's billing."])
