"""The release verdict: its rules on records, then the command on real specs."""

from datetime import UTC, datetime, timedelta

import pytest

from specjudge.config import load
from specjudge.domain.errors import INTERRUPTED, Exit
from specjudge.domain.verdict import Problem, Review
from specjudge.planning.prepare import plan_key
from specjudge.redaction import Redactor
from specjudge.reports.gate import Due, Situation, decide
from specjudge.runner.suite import selected_suite
from tests.reports.records import SITE, ack, out_of_budget, run_of, site_down, store, verdict
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json

GOOD, BAD, UNSURE, SKIPPED = (verdict(result, result) for result in ("pass", "fail", "manual_review", "skip"))
TEAM = verdict("lists", page="team")
BY_AGENT = verdict("pass", decided_by="agent")
PROBLEM = (Problem(message="1 check needs an agent.", exit=Exit.NOT_TESTED),)


def due(one, key="key", **changes):
    reason = "its policy is skip" * (one.result == "skip")
    return Due(one.check.model_copy(update={"skip_reason": reason, **changes}), key, SITE)


def ruling(*runs, caveats=None, **given):
    """Unless `given` says otherwise, the specs are as the runs saw them."""
    newest = {page.name: run for run in runs for page in run.pages}
    usual = {
        "due": [due(one) for page, run in newest.items() for one in run.verdicts if one.check.page == page],
        "problems": (),
        "build": None,
    }
    times = {"now": datetime.now(UTC), "max_age": timedelta(hours=24)}
    decision = decide(Situation(runs=newest, caveats=lambda _: caveats or {}, **times, **usual | given))
    return " ".join([decision.verdict, *(finding.kind for finding in decision.findings)])


@pytest.mark.parametrize(
    ("runs", "given", "expected"),
    [
        ([run_of(GOOD, SKIPPED)], {}, "PASS"),
        ([run_of(UNSURE, BAD, fail_on="never")], {}, "FAIL fail manual_review"),
        ([run_of(GOOD, UNSURE)], {}, "CONDITIONAL manual_review"),
        ([run_of(GOOD)], {"caveats": {"flaky": ""}}, "CONDITIONAL flaky"),
        ([run_of(BAD)], {"caveats": {"flaky": ""}}, "FAIL fail"),
        ([run_of(GOOD, BAD)], {"caveats": {"acked": ""}}, "CONDITIONAL acked acked"),
        ([run_of(BAD)], {"caveats": {"acked": ""}}, "FAIL no_pass acked"),
        ([run_of(UNSURE)], {}, "FAIL no_pass manual_review"),
        ([run_of(BY_AGENT)], {}, "CONDITIONAL unreviewed"),
        ([run_of(BY_AGENT.model_copy(update={"review": Review(outcome="confirmed")}))], {}, "PASS"),
        # Not tested, which no ack excuses.
        ([run_of(site_down("a"), site_down("b"), TEAM)], {}, "FAIL not_tested"),
        ([run_of(site_down("a"))], {"caveats": {"acked": ""}}, "FAIL not_tested"),
        ([run_of(GOOD, out_of_budget("a"))], {}, "FAIL not_tested"),
        ([run_of(SKIPPED)], {}, "FAIL not_tested"),
        ([run_of(GOOD, problems=PROBLEM)], {}, "FAIL not_tested"),
        ([run_of(GOOD)], {"problems": PROBLEM}, "FAIL not_tested"),
        # Each page's newest results count.
        ([run_of(BAD, TEAM, hours_ago=1), run_of(GOOD, run_id="2")], {}, "PASS"),
        ([run_of(BAD, TEAM, hours_ago=1), run_of(TEAM, run_id="2")], {}, "FAIL fail"),
        ([run_of(UNSURE, TEAM, problems=PROBLEM, hours_ago=1), run_of(GOOD, run_id="2")], {}, "PASS"),
        ([run_of(UNSURE, TEAM, problems=PROBLEM, hours_ago=1), run_of(TEAM, run_id="2")], {}, "FAIL not_tested manual_review"),
        # The specs changed.
        ([], {"due": [due(GOOD)]}, "FAIL missing"),
        ([run_of(GOOD)], {"due": [due(GOOD), due(BAD)]}, "FAIL missing"),
        ([run_of(GOOD)], {"due": [due(GOOD, "edited")]}, "FAIL stale"),
        ([run_of(GOOD)], {"due": [due(GOOD, scenario="TRIAL")]}, "FAIL stale"),
        ([run_of(GOOD, BAD)], {"due": [due(GOOD)]}, "FAIL stale"),
        ([run_of(BAD, TEAM)], {"due": [due(TEAM)]}, "FAIL stale"),
        ([run_of(GOOD, BAD)], {"due": [due(GOOD), due(BAD, skip_reason="test.skip")]}, "FAIL stale"),
        ([run_of(GOOD, SKIPPED)], {"due": [due(GOOD), due(SKIPPED, skip_reason="")]}, "FAIL missing"),
        # The site changed, or may have.
        ([run_of(GOOD, hours_ago=25)], {}, "FAIL stale"),
        ([run_of(verdict("pass", base_url="https://other.example.com"))], {}, "FAIL stale"),
        ([run_of(verdict("pass", base_url=f"{SITE}/"))], {}, "PASS"),
        ([run_of(GOOD, build="1")], {"build": "1"}, "PASS"),
        ([run_of(GOOD, build="1")], {"build": "2"}, "FAIL stale"),
        ([run_of(GOOD)], {"build": "2"}, "FAIL stale"),
        ([run_of(GOOD)], {"build": ""}, "FAIL not_tested"),
    ],
)  # fmt: skip
def test_the_rules(runs, given, expected):
    assert ruling(*runs, **given) == expected


def lines(runs, due):
    newest, *earlier = runs
    times = {"now": datetime.now(UTC), "max_age": timedelta(hours=24)}
    pages = {"runs": {"billing": newest}, "earlier": {"billing": earlier}}
    return decide(Situation(due=due, problems=(), build=None, caveats=lambda _: {}, **pages, **times)).lines()


def test_a_rerun_does_not_freshen_the_checks_that_it_left_out():
    other = verdict("other")
    rerun = run_of(GOOD, run_id="2", left_out=(other.check.id,))
    assert lines([rerun, run_of(GOOD, other, hours_ago=2)], [due(GOOD), due(other)])[0].startswith("PASS  2 checks")
    assert "stale" in lines([rerun, run_of(GOOD, other, hours_ago=25)], [due(GOOD), due(other)])[1]
    assert "missing" in lines([rerun], [due(GOOD), due(other)])[1]
    assert "no longer selected" in lines([rerun, run_of(GOOD, other, BAD)], [due(GOOD), due(other)])[1]


def test_a_deleted_file_is_one_line():
    moved = due(GOOD, file="e2e/other.spec.ts")
    [_, line, _] = lines([run_of(GOOD, BAD, UNSURE, SKIPPED)], [moved])
    assert "e2e/billing.spec.ts had 3 checks in run" in line


def test_a_run_that_was_cut_short_needs_another_and_no_doctor():
    unreached = out_of_budget("a").model_copy(update={"detail": INTERRUPTED})
    assert lines([run_of(GOOD, unreached)], [due(GOOD), due(unreached)])[-1] == "Next: specjudge nightly --failed"
    assert lines([run_of(down := site_down("a"))], [due(down)])[-1] == "Next: specjudge doctor"


def billing_spec(total="$145"):
    return spec(check("totals", f"await page.goto('/');\nawait expect(page.getByText('{total}')).toBeVisible();"))


def judged(project, result):
    """A verdict on the project's one check, as its spec now stands."""
    config = load(project.root / "specjudge.toml")
    [one] = selected_suite(config, Redactor(), print).planned
    return verdict("totals", result, check=one.check, plan=one.plan, plan_key=plan_key(one), base_url=config.base_url)


def findings(outcome):
    return outcome.code, outcome.json["verdict"], [finding["kind"] for finding in outcome.json["findings"]]


def test_a_real_run_passes_until_the_build_or_the_spec_changes(tmp_path):
    with Site({"/": "<h1>Billing</h1><p>$145</p>", "/version": as_json({"build": "41"})}) as site:
        project = Project(tmp_path, site.url, 'version_url = "/version"', {"billing": billing_spec()})
        assert findings(project.run("gate", "--json")) == (1, "FAIL", ["missing"])
        assert project.nightly().code == 0
        project.write("e2e/billing.spec.ts", billing_spec().replace("\n\n", "\n\n\n\n"))
        passed = project.run("gate", "--strict")
        assert (passed.code, passed.stdout) == (0, "PASS  1 check passed on 1 page.\n")

        site.routes["/version"] = as_json({"build": "42"})
        assert "for build 41, and the site's is now 42" in project.run("gate").stdout
        site.routes["/version"] = Answer("", 503)
        project.write("e2e/billing.spec.ts", billing_spec("$1"))
        assert findings(project.run("gate", "--json")) == (1, "FAIL", ["not_tested", "stale"])


def test_acks_history_and_flags_reach_the_decision(tmp_path):
    project = Project(tmp_path, SITE, specs={"billing": billing_spec()})
    failed, passed = judged(project, "fail"), judged(project, "pass")
    store(tmp_path, passed, hours_ago=3)
    store(tmp_path, failed, hours_ago=2)
    ack(tmp_path, failed, "Fixed in 4.2")

    lenient = project.run("gate")
    assert (lenient.code, lenient.stdout.split()[0]) == (1, "FAIL")
    assert "no_pass" in lenient.stdout and "billing: totals (e2e/billing.spec.ts:" in lenient.stdout
    assert "Fixed in 4.2" in lenient.stdout
    assert "are 2h old, and --max-age is 1.5h" in project.run("gate", "--max-age", "90m").stdout
    assert findings(project.run("gate", "--json", "--base-url", "https://other.example.com")) == (1, "FAIL", ["stale"])
    assert project.run("gate", "--max-age", "soon").code == 2

    store(tmp_path, passed)
    assert findings(project.run("gate", "--json", "--strict")) == (1, "CONDITIONAL", ["flaky"])
