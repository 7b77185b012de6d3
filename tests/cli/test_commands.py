"""The stages one by one, bad input, and a site or service that is unusable."""

import json
import re
import socket
import subprocess

import pytest

from tests.support.home import HOME, KIT, WITH_GAP, honest
from tests.support.model import Model, call, error
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site


def test_the_stages_run_one_by_one_and_refuse_stale_input(tmp_path, site):
    source = spec(check("typed", HOME), check("gap", WITH_GAP), head=KIT)
    project = Project(tmp_path, site.url, "", {"home": source})
    listed = project.run("spec", "--json").json["checks"][0]
    assert listed | {"id": ""} == listed | {
        "id": "", "page": "home", "scenario": "ACTIVE", "title": "typed", "suite": [], "file": "e2e/home.spec.ts",
        "line": 5, "policy": "readonly",
    }  # fmt: skip
    with Model({"*": [honest]}) as model:
        early = project.run("judge", env=model.env)
        assert (early.code, "Run `specjudge plan`" in early.stderr) == (2, True)

        typed, gap = project.run("abstract-ai", "--json", env=model.env).json["checks"]
        assert (typed["given"], typed["then"], typed["gaps"]) == (
            ['open "/"'],
            ['the "h1" element has the text "Home"'],
            [],
        )
        assert (gap["then"], [one["line"] for one in gap["gaps"]]) == (["worded c1"], [13])
        assert "**Then** worded c1" in (tmp_path / f".specjudge/plans/{gap['id']}.md").read_text()

        # Moving a test keeps its plan, and an edit to a stored plan changes nothing that is measured.
        project.write("e2e/home.spec.ts", source.replace(KIT, f"{KIT}\n\n"))
        stored = tmp_path / f".specjudge/plans/{typed['id']}.json"
        stored.write_text(stored.read_text().replace('"expected": "Home"', '"expected": "Edited"'))
        judged = project.run("judge", "--json", env=model.env)
        assert [(one["result"], one["decided_by"], one["review"]) for one in judged.checks.values()] == [
            ("pass", "probe", None), ("pass", "agent", None),
        ]  # fmt: skip
        assert project.run("review", "--json", env=model.env).checks["gap"]["review"]["outcome"] == "confirmed"
        assert project.run("plan", env=model.env).code == 0
        assert len(model.asked("plan")) == 1

    assert project.run("show", "--json").json["usage"]["model_calls"] == 2
    assert project.run("verify").code == 0
    project.write("e2e/home.spec.ts", source.replace("'Home'", "'Start'"))
    assert [project.run(stage).code for stage in ("judge", "review")] == [2, 2]


def test_a_check_that_needs_an_agent_is_exit_3_unless_none_was_chosen(tmp_path, site):
    project = Project(tmp_path, site.url, "", {"home": spec(check("gap", WITH_GAP), head=KIT)})
    auto = project.run("nightly")
    assert (auto.code, "with no agent" in auto.stderr, "Set ANTHROPIC_API_KEY" in auto.stderr) == (3, True, True)
    assert project.nightly("--fail-on", "manual_review").code == 1


@pytest.mark.parametrize(
    ("files", "arguments", "said"),
    [
        ({"specjudge.toml": 'base_uri = "x"'}, [], "base_uri is not a known key. Did you mean base_url?"),
        ({"specjudge.toml": "[pages.a]\npaht = '/'"}, [], "pages.a.paht is not a known key. Did you mean path?"),
        ({"specjudge.toml": "[guard]\nspecs = []"}, [], "Move specs above the first [table]"),
        ({"specjudge.toml": "base_url = "}, [], "specjudge.toml is not valid TOML"),
        ({"specjudge.toml": "a = 1".encode("utf-16")}, [], "is not UTF-8 text"),
        ({"specjudge.toml": "specs = 'e2e'"}, [], "specs must be a list"),
        ({"specjudge.toml": "[guard]\nreads = ['/api']"}, [], 'such as "POST /api/search"'),
        (
            {"specjudge.toml": "base_url = 'http://a'\n[headers]\nx = '${UNSET_NAME}'"},
            [],
            "reads UNSET_NAME from the environment",
        ),
        ({"specjudge.toml": ""}, [], "Set base_url"),
        ({}, ["--base-url", "staging.acme.dev"], "must be a URL"),
        ({}, ["--page", "hom"], "Did you mean home?"),
        ({}, ["--scenario", "TRIAL"], "No file has the scenario TRIAL"),
        ({}, ["--shard", "3/2"], "must be i/n"),
        ({"e2e/home.spec.ts": spec(check("a", HOME, "read-only"))}, [], "e2e/home.spec.ts:4"),
        ({"e2e/home.spec.ts": "test('a', () => {});"}, [], "No checks"),
        ({"e2e/home.spec.ts": spec(check("a", HOME, "skip"))}, [], "Every check was skipped"),
        (
            {"e2e/home.trial.spec.ts": spec(check("a", HOME), scenario="TRIAL")},
            [],
            "ACTIVE and TRIAL would share one account",
        ),
    ],
)
def test_bad_input_is_exit_2_with_its_cause(tmp_path, files, arguments, said):
    project = Project(tmp_path, "http://127.0.0.1:9", "", {"home": spec(check("a", HOME))})
    for name, content in files.items():
        project.write(name, content)
    outcome = project.run("nightly", *arguments)
    assert (outcome.code, said in outcome.stderr) == (2, True), outcome.stderr


def test_a_dead_site_a_broken_session_and_a_missing_browser_are_exit_3(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        specs = {"home": spec(*(check(f"a{n}", HOME) for n in range(8))), "own": spec(check("b", HOME))}
        project = Project(
            tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}", '[pages.own]\nstorage_state = "auth.json"', specs
        )
        project.write("auth.json", '{"cookies": [{"value": "do-not-print-1"}]}')
        outcome = project.nightly()
    assert (outcome.code, [page["quarantined"] for page in outcome.json["pages"]]) == (3, [True, True])
    assert "can't be reached (ERR_CONNECTION_REFUSED)" in outcome.stderr
    assert outcome.checks["a0"]["evidence"] and not outcome.checks["a7"]["evidence"], "a dead site is given up on"
    assert "auth.json is not a Playwright storage state (cookies.0.name: Field required)" in outcome.stderr
    assert "do-not-print" not in outcome.stdout + outcome.stderr
    missing = project.run("nightly", env={"SPECJUDGE_BROWSER": "/no/such/browser"})
    assert (missing.code, "playwright install chromium" in missing.stderr) == (3, True)


def test_500_on_every_start_page_of_several_is_the_environment(tmp_path):
    with Site({"*": Answer("Oops", 500)}) as site:
        outcome = Project(
            tmp_path, site.url, "", {"home": spec(check("a", HOME), check("b", HOME.replace("'/'", "'/b'")))}
        ).nightly()
    assert (outcome.code, outcome.verdict("a"), outcome.verdict("b")) == (3, *["manual_review ENVIRONMENT_DEFECT"] * 2)


def test_a_rejected_key_is_tried_once_and_what_was_judged_is_kept(tmp_path, site):
    checks = [
        check("typed", HOME),
        check("broken", HOME.replace("'Home'", "'Away'")),
        check("a", WITH_GAP),
        check("b", WITH_GAP),
    ]
    with Model() as model:
        project = Project(tmp_path, site.url, "workers = 1", {"home": spec(*checks, head=KIT)})
        outcome = project.nightly(model=model, env={"ANTHROPIC_API_KEY": "sk-ant-wrong"})
    assert (outcome.code, len(model.hits), "The key was rejected. Check ANTHROPIC_API_KEY." in outcome.stderr) == (
        3,
        1,
        True,
    )
    assert [outcome.verdict(title) for title in outcome.checks] == [
        "pass",
        "fail PRODUCT_DEFECT",
        *["manual_review HARNESS_DEFECT"] * 2,
    ]


def test_an_overloaded_service_is_tried_again_and_a_pass_needs_its_review(tmp_path, site):
    answers = iter([error(529, "overloaded_error", "Overloaded")])
    scripts = {"*": [lambda turn: next(answers, None) or honest(turn)]}
    votes = iter([True, False, False])
    reviews = {
        "unreviewed": [error(500, "api_error", "Internal")],
        "disputed": [lambda _: call("submit", refuted=next(votes), reason="So it seems.")],
    }
    with Model(scripts, review=reviews) as model:
        project = Project(
            tmp_path, site.url, "", {"home": spec(check("unreviewed", WITH_GAP), check("disputed", WITH_GAP), head=KIT)}
        )
        outcome = project.nightly("--samples", "3", model=model)
    assert (outcome.code, outcome.verdict("unreviewed"), outcome.verdict("disputed")) == (
        3,
        "manual_review HARNESS_DEFECT",
        "pass",
    )
    assert outcome.checks["disputed"]["review"] | {"reasons": []} == {
        "outcome": "confirmed",
        "reasons": [],
        "samples": 3,
        "refuted_by": 1,
    }
    assert len(list(tmp_path.glob(".specjudge/recordings/*"))) == 1


def test_config_and_env_files_read_as_people_save_them(tmp_path, site):
    project = Project(tmp_path / "my project", None, "", {"홈": spec(check("제목 🎉", HOME))})
    project.write(
        "specjudge.toml",
        '\ufeffbase_url = "http://127.0.0.1:9"\r\n[headers]\r\n\tx-a = "${A}"\r\nx-b = "${B}"\r\nx-c = "${C}"\r\n',
    )
    project.write(".env", f"\ufeffSTAGING_QA_BASE_URL={site.url}\r\nA=env\r\nB=env\r\nexport C='env $1'\r\n")
    project.write(".env.local", "A=local\nB=local\n")
    outcome = Project(project.root / "e2e").nightly(env={"A": "real"})
    assert outcome.verdict("제목 🎉") == "pass"
    assert [site.hits[0].headers[f"x-{name}"] for name in "abc"] == ["real", "local", "env $1"]


def test_credentials_in_the_base_url_are_sent_and_not_kept(tmp_path, site):
    project = Project(tmp_path, None, "", {"home": spec(check("a", HOME))})
    outcome = project.nightly("--base-url", site.url.replace("//", "//qa:open%40sesame@"))
    assert (outcome.code, outcome.json["base_url"], site.hits[0].headers["authorization"]) == (
        0,
        site.url,
        "Basic cWE6b3BlbkBzZXNhbWU=",
    )
    assert not [
        text
        for text in [*project.stored_bytes().values(), (outcome.stdout + outcome.stderr).encode()]
        if b"sesame" in text
    ]


def test_doctor_gives_a_fix_for_each_problem_and_spends_nothing(tmp_path, site):
    project = Project(
        tmp_path, site.url, 'storage_state = "auth.json"', {"home": spec(check("gap", WITH_GAP), head=KIT)}
    )
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    project.write(".env.local", "A=1")
    sick = project.run("doctor", "--json", env={"SLACK_WEBHOOK_URL": "http://hooks.shop.test/x"})
    problems = {one["name"]: one["detail"] for one in sick.json["checks"] if one["status"] == "problem"}
    assert (sick.code, list(problems), site.hits) == (3, ["session", "agent", "secrets", "slack"], [])
    assert "specjudge login" in problems["session"]
    project.sign_in(sid="a-session-1234")
    project.write(".gitignore", ".env.local")
    with Site({"*": Answer(json.dumps({"id": "model", "type": "model"}), type="application/json")}) as service:
        well = project.run(
            "doctor", "--check-network", env={"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": service.url}
        )
    assert (well.code, site.paths) == (0, ["/", "/"]), well.stdout  # with the session, and without
    assert (service.writes, service.paths) == ([], ["/v1/models/claude-sonnet-5-6", "/v1/models/claude-opus-5-5"])


@pytest.mark.parametrize("arguments", [["--help"], ["show"]])
def test_quick_commands_import_nothing_heavy(tmp_path, arguments):
    imported = Project(tmp_path).run(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    names = {line.rpartition("|")[2].strip().partition(".")[0] for line in imported.splitlines()}
    assert "click" in names
    assert not names & {"playwright", "anthropic", "github", "slack_sdk", "tree_sitter"}


def test_a_large_suite_reads_the_same_when_it_is_split_between_processes(tmp_path):
    specs = {f"p{number:03}": spec(check("b", HOME), check("a", HOME)) for number in range(90)}
    project = Project(tmp_path, "http://127.0.0.1:9", "", specs)
    listed = [(one["page"], one["title"]) for one in project.run("spec", "--json").json["checks"]]
    assert listed == [(page, title) for page in specs for title in "ba"]
    for page in ("p001", "p002"):
        project.write(f"e2e/{page}.spec.ts", spec(check("a", HOME, "read-only")))
    assert re.findall(r"e2e/(\w+)", project.run("spec").stderr) == ["p001", "p002"]


def test_a_run_of_one_page_and_a_file_that_dropped_out_are_no_all_clear(tmp_path, site):
    specs = {"home": spec(check("passes", HOME)), "away": spec(check("fails", HOME.replace("'Home'", "'Away'")))}
    project = Project(tmp_path, site.url, "", specs)
    assert [project.nightly("--page", page).code for page in ("home", "away")] == [0, 1]
    assert "The latest run judged only away" in project.run("handoff").stderr
    project.write("e2e/away.spec.ts", specs["away"].replace("// @qa-scenario: ACTIVE", ""))
    assert (project.nightly().code, project.run("gate").code) == (2, 2)
    project.write("e2e/away.spec.ts", specs["away"].replace("// @qa-", "// "))
    gate = project.run("gate")
    assert (gate.code, "stale" in gate.stdout, "e2e/away.spec.ts" in gate.stderr) == (1, True, True)
