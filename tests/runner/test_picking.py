"""Runs of only some checks."""

import subprocess

import pytest

from specjudge.config import load
from specjudge.domain.errors import UsageError
from specjudge.redaction import Redactor
from specjudge.runner.picking import Filters
from specjudge.runner.suite import selected_suite
from tests.support.github import GitHub
from tests.support.home import HOME
from tests.support.project import Project, check, spec

BILLING = """// @qa-scenario: ACTIVE
import { test, expect } from '@playwright/test';
import { open } from './helpers';
// @qa-live-policy: readonly
test.describe('invoices', () => {
  test.beforeEach(async ({ page }) => {
    await page.goto('/');
  });
  test('lists (all)', async ({ page }) => {
    await expect(page.locator('h1')).toHaveText('Home');
  });
  test('totals', async ({ page }) => {
    await open(page);
    await expect(page.locator('h1')).toHaveText('Total');
  });
});
// @qa-live-policy: readonly
test.describe.serial('plan', () => {
  test('upgrades', async ({ page }) => { await page.goto('/'); await expect(page).toHaveTitle('Up'); });
  test('downgrades', async ({ page }) => { await page.goto('/'); await expect(page).toHaveTitle('Down'); });
});
"""
HELPERS = "export async function open(page) { await page.goto('/totals'); }"
INVOICES, PLAN = ["lists (all)", "totals"], ["upgrades", "downgrades"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    specs = {"billing": BILLING, "admin/team": spec(check("invites", HOME), check("never", HOME, "skip"))}
    project = Project(tmp_path / "web", "http://127.0.0.1:9", specs=specs)
    project.write("e2e/helpers.ts", HELPERS)
    monkeypatch.chdir(project.root / "e2e")
    return project


def picked(project, pages=(), **filters):
    suite = selected_suite(load(project.root / "specjudge.toml"), Redactor(), print, pages, None, Filters(**filters))
    assert (suite.is_partial, suite.has_every_check) == (True, False)
    return [one.check.title for one in suite.planned]


@pytest.mark.parametrize(
    ("filters", "titles"),
    [
        ({"places": ["e2e/billing.spec.ts"]}, INVOICES + PLAN),
        ({"places": ["./admin/"]}, ["invites", "never"]),
        ({"places": ["team.spec.ts:5", "billing.spec.ts:9"]}, ["invites", "lists (all)"]),
        ({"places": ["billing.spec.ts:14:38"]}, ["totals"]),
        ({"places": ["billing.spec.ts:5"]}, INVOICES),
        ({"places": ["billing.spec.ts:7"]}, INVOICES),
        ({"places": ["billing.spec.ts:20"]}, PLAN),
        ({"texts": ["LISTS (ALL"]}, ["lists (all)"]),
        ({"texts": ["invoices totals", "invites"]}, ["invites", "totals"]),
        ({"texts": ["invoices › t"]}, ["totals"]),
        ({"places": ["admin"], "texts": ["inv"]}, ["invites"]),
        ({"pages": ["billing"], "texts": ["inv"]}, INVOICES),
    ],
)
def test_places_and_titles(project, filters, titles):
    assert picked(project, **filters) == titles


@pytest.mark.parametrize(
    ("filters", "said"),
    [
        ({"places": ["e2e/biling.spec.ts"]}, "Did you mean e2e/billing.spec.ts?"),
        ({"places": [""]}, "No selected check is in"),
        ({"places": ["billing.spec.ts:2"]}, "start at these lines: 9, 12, 19, 20"),
        ({"places": [".:9"]}, "could be in"),
        ({"texts": ["tot.*"]}, "plain text"),
        ({"texts": [" "]}, "No selected check has"),
        ({"failed": True}, "no earlier results"),
        ({"changed": "nowhere"}, "nowhere is not a commit"),
    ],
)
def test_a_filter_that_finds_nothing_says_why(project, filters, said):
    with pytest.raises(UsageError, match=said):
        picked(project, **filters)


def test_changed_goes_by_all_the_source_that_a_check_reaches(project):
    for command in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b.test", "commit", "-m", "a"]):
        subprocess.run(["git", *command], cwd=project.root.parent, check=True, capture_output=True)
    project.write("e2e/billing.spec.ts", BILLING.replace("import { open }", "\n\nimport { open }"))
    assert picked(project, changed="HEAD") == []
    project.write("e2e/helpers.ts", HELPERS.replace("/totals", "/sums"))
    project.write("e2e/new.spec.ts", spec(check("is new", HOME), check("is skipped", HOME, "skip")))
    assert picked(project, changed="HEAD") == ["totals", "is new"]


def test_reruns_settle_an_issue_and_the_gate_only_for_the_checks_that_they_took(tmp_path, site):
    checks = [check(f"opens {name}", HOME.replace("'/'", f"'/{name}'")) for name in "abc"]
    site.routes |= {"/a": "<h1>Home</h1>", "/b": "<h1>Broken</h1>", "/c": "<h1>Broken</h1>"}
    project = Project(tmp_path, site.url, "", {"home": spec(*checks)})
    with GitHub() as github:
        assert project.nightly("--with-issues", env=github.env).code == 1
        site.routes["*"] = site.routes["/b"] = site.routes["/c"] = "<h1>Home</h1>"
        one = project.nightly("--with-issues", "--grep", "opens b", env=github.env)
        assert (one.code, list(one.checks), one.json["is_whole"]) == (0, ["opens b"], False)
        assert (github.issues[1]["state"], "deleted" in str(github.comments)) == ("open", False)
        assert "only some checks" in project.run("show").stderr
        findings = project.run("gate", "--json").json["findings"]
        assert [(one["kind"], one["check"]["title"]) for one in findings] == [("fail", "opens c")]

        elsewhere = project.run("judge", "home.spec.ts", "--grep", "opens c", "--base-url", f"{site.url}/other/")
        assert elsewhere.code == 0, elsewhere.stderr
        rest = project.nightly("--with-issues", "--failed", env=github.env)
        assert (list(rest.checks), github.issues[1]["state"]) == (["opens c"], "closed")
    assert project.run("gate").stdout.startswith("PASS  3 checks passed")
    nothing = project.nightly("--failed")
    assert (nothing.code, nothing.json["run_id"], "Nothing to judge" in nothing.stderr) == (0, None, True)
    assert len(list(tmp_path.glob(".specjudge/plans/*.json"))) == 3
