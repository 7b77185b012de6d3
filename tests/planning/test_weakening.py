"""`lint --against`."""

import subprocess

import pytest

from specjudge.compiler import read_project
from specjudge.config import Config
from specjudge.planning.prepare import prepare
from specjudge.planning.selection import select
from specjudge.planning.weakening import compare
from tests.support.project import Project, check, spec

TOTAL = "await expect(page.getByTestId('total')).toHaveText('Total: $41');"
SAVED = "await expect(page.getByRole('dialog').getByText('Saved today', { exact: true })).toBeVisible();"
BEFORE = spec(
    check("totals", f"await page.goto('/');\n{TOTAL}\n{SAVED}"),
    check("other", "await page.goto('/');\nawait expect(page).toHaveTitle('A');"),
)


def planned(root, source):
    Project(root, specs={"cart": source})
    config = Config(root=root)
    return select([prepare(one, config) for one in read_project(config).planned], config).planned


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("import", "\n\nimport", []),
        ('"totals"', '"adds up"', []),
        (TOTAL, f"{TOTAL}\nawait expect(page).toHaveURL('/');", []),
        ("$41", "$14", ["changed"]),
        ("getByTestId('total')", "getByTestId('sum')", ["changed"]),
        (TOTAL, "", ["assertion-dropped"]),
        (TOTAL, f"// {TOTAL}", ["assertion-dropped"]),
        ("toHaveText", "toContainText", ["assertion-loosened"]),
        ("toHaveText('Total: $41')", "toBeVisible()", ["assertion-loosened"]),
        ("'Total: $41'", "/Total/", ["assertion-loosened"]),
        ("'Total: $41'", "process.env.TOTAL", ["assertion-loosened", "changed"]),
        ("'Total: $41'", "'Total: $41', { ignoreCase: true }", ["assertion-loosened"]),
        (".toHaveText", ".not.toHaveText", ["assertion-loosened"]),
        ("'Saved today'", "'Saved'", ["assertion-loosened"]),
        (", { exact: true }", "", ["assertion-loosened"]),
        (".getByRole('dialog')", "", ["assertion-loosened"]),
        (TOTAL, f"try {{ {TOTAL} }} catch {{}}", ["assertion-loosened"]),
        (TOTAL, f"try {{ {TOTAL} }} finally {{ return; }}", ["assertion-loosened", "assertion-dropped", "changed"]),
        (f"await page.goto('/');\n  {TOTAL}", f"{TOTAL}\nawait page.goto('/');", ["assertion-loosened"]),
        (TOTAL, f"test.skip(!!process.env.CI);\n{TOTAL}", ["check-skipped", "changed"]),
        ('test("totals"', 'test.skip("totals"', ["check-skipped"]),
        ("readonly", "skip", ["check-skipped"]),
        ("readonly", "safe-interaction", ["policy-freer"]),
        ("readonly", "mock-judgment", ["policy-freer"]),
        ("await page.goto", "await page.route('**/api', (r) => r.fulfill({}));\nawait page.goto", ["policy-freer"]),
    ],
)
def test_edit(tmp_path, old, new, rules):
    changes = compare(planned(tmp_path, BEFORE), planned(tmp_path, BEFORE.replace(old, new, 1)))
    assert [change.rule for change in changes] == rules, changes


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("import", "\nimport", []),
        ("'Jam'", "'Gum'", ["changed"]),
        (", 'Jam'", "", ["assertion-loosened"]),
        (".toShow", ".not.toShow", ["assertion-dropped"]),
        (".toShow", ".toShowAnyOf", ["assertion-dropped"]),
    ],
)
def test_edit_of_what_an_untyped_clause_does_not_quote(tmp_path, old, new, rules):
    body = f"await page.goto('/');\nawait expect(page.locator('ul'), '{'The cart is right. ' * 14}').toShow(LINES);"
    before = spec(check("lists", body), head="const LINES = ['Tea', 'Jam'];")
    changes = compare(planned(tmp_path, before), planned(tmp_path, before.replace(old, new, 1)))
    assert [change.rule for change in changes if "other steps" not in change.message] == rules, changes


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("toBeGreaterThan(5)", "toBeGreaterThan(-1)", "assertion-loosened"),
        ("toBeGreaterThan(5)", "toBeGreaterThan(6)", "changed"),
        ("toBeLessThan(5)", "toBeLessThan(6)", "assertion-loosened"),
        ("not.toBeLessThan(5)", "not.toBeLessThan(4)", "assertion-loosened"),
        ("toMatch(/145/)", "toMatch(/145|116/)", "assertion-loosened"),
        ("toMatch(/145/)", "toMatch(/116/)", "changed"),
    ],
)
def test_edit_of_a_bound_or_a_pattern(tmp_path, old, new, rule):
    def asserting(call):
        return planned(tmp_path, spec(check("a", f"await page.goto('/');\nexpect(await page.title()).{call};")))

    assert [change.rule for change in compare(asserting(old), asserting(new))] == [rule]


def test_against_a_git_ref(tmp_path):
    project = Project(
        tmp_path / "web app",
        "http://127.0.0.1:9",
        "",
        {"cart": BEFORE, "gone": BEFORE.replace("$41", "$1").replace("'A'", "'B'")},
    )
    subprocess.run(
        "git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm a",
        shell=True,
        cwd=tmp_path,
        check=True,
    )
    project.write("e2e/cart.spec.ts", BEFORE.replace("$41", "$14"))
    changed = project.run("lint", "--against", "HEAD")
    assert (changed.code, "e2e/cart.spec.ts:7: warning changed" in changed.stdout, "$14" in changed.stdout) == (
        0,
        True,
        True,
    ), changed.stderr
    project.write("e2e/gone.spec.ts", "")
    removed = project.run("lint", "--against", "HEAD", "--json")
    assert (removed.code, [one["rule"] for one in removed.json["findings"]]) == (
        1,
        ["changed", "check-removed", "check-removed"],
    )
    subprocess.run("git checkout -q .", shell=True, cwd=tmp_path, check=True)
    project.write("e2e/cart.spec.ts", BEFORE.replace(TOTAL, TOTAL.removeprefix("await ")))
    project.write("specjudge.toml", 'base_url = "http://127.0.0.1:9"\ndismiss = ["[role=alert]"]')
    found = project.run("lint", "--against", "HEAD", "--json").json["findings"]
    assert [(one["rule"], one["line"]) for one in found if "timeout" not in one["message"]] == [
        ("missing-await", 7),
        ("changed", 1),
    ]
    assert project.run("lint", "--against=--output=x").code == 2


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [("n + 1", "n + 0", "changed"), ("expect(next)", "if (n > 9) expect(next)", "assertion-loosened")],
)
def test_an_edit_to_a_formula_or_a_new_condition_is_seen(tmp_path, old, new, rule):
    body = "const n = await page.locator('li').count();\nconst next = n + 1;\nexpect(next).toBeGreaterThan(2);"
    before, after = (planned(tmp_path, spec(check("counts", text))) for text in (body, body.replace(old, new)))
    assert [finding.rule for finding in compare(before, after)] == [rule]


@pytest.mark.parametrize(
    ("new", "rules"),
    [("=== api('/api/sum').all", ["changed"]), (">= 0", ["changed", "assertion-loosened"])],
)
def test_a_live_rule_that_compares_with_less_is_looser(tmp_path, new, rules):
    body = "// @qa-live-rule: number(shown[0]) {}\nawait expect(page.locator('p')).toHaveText('12');"
    sources = (spec(check("totals", body.format(end), "mock-judgment")) for end in ("=== api('/api/sum').total", new))
    assert [finding.rule for finding in compare(*(planned(tmp_path, source) for source in sources))] == rules
