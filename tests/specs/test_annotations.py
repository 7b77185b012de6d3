import pytest

from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, read

TEST = "test('t', async ({ page }) => { await page.reload(); });\n"
HEADER = f"// @qa-scenario: ACTIVE\n{IMPORT}"
POLICY = "// @qa-live-policy: readonly\n"


def checks(root, spec, others=None, **settings):
    return [
        planned.check for planned in read(root, {"e2e/plans.v2.spec.ts": spec, **(others or {})}, **settings).planned
    ]


def test_the_nearest_annotation_wins(tmp_path):
    spec = f"""{HEADER}// @qa-always-run: true
        // @qa-fixture: logo=e2e/a.png
        // @qa-fixture: photo=e2e/a.png

        // @qa-live-policy: safe-interaction // it cleans up
        // @qa-fixture: photo = b.png
        test.describe('d', () => {{
          {TEST}
          //@qa-live-policy: auth-mock
          /** Prose may stand between. */
          {TEST}
        }});
        {POLICY}{TEST}
    """
    found = checks(tmp_path, spec, {"e2e/a.png": "", "e2e/b.png": ""})
    assert [check.policy for check in found] == ["safe-interaction", "auth-mock", "readonly"]
    assert [check.fixtures["photo"] for check in found] == ["e2e/b.png", "e2e/b.png", "e2e/a.png"]
    assert {(check.page, check.scenario, check.always_run, check.fixtures["logo"]) for check in found} == {
        ("plans", "ACTIVE", True, "e2e/a.png")
    }


def test_quoted_annotations_are_none(tmp_path):
    spec = f"""{HEADER}// Use `// @qa-live-skip: true` to skip. QA scenario: none
        /*
        // @qa-live-skip: true
        */
        const help = `
        // @qa-live-skip: true
        `;
        {POLICY}{TEST}"""
    assert checks(tmp_path, spec)[0].skip_reason == ""


def test_live_skip(tmp_path):
    assert checks(tmp_path, f"// @qa-live-skip: true\n{HEADER}{POLICY}{TEST}")[0].skip_reason == "@qa-live-skip"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (f"// @qa-senario: ACTIVE\n{IMPORT}{POLICY}{TEST}", ":1: .*Did you mean `// @qa-scenario: ACTIVE`"),
        (f"// @QA-Scenario: ACTIVE\n{IMPORT}", ":1: .*Did you mean `// @qa-scenario: ACTIVE`"),
        (f"// @qa-scenario: TWO WORDS\n{IMPORT}", ":1: @qa-scenario takes one word"),
        (f"{HEADER}// @qa-live-policy: read-only\n{TEST}", ":3: .*Did you mean `// @qa-live-policy: readonly`"),
        (f"{HEADER}// @qa-live-policy readonly\n{TEST}", ":3: .*is no annotation"),
        (f"{HEADER}// qa-live-policy: skip\n{TEST}", ":3: .*Did you mean `// @qa-live-policy: skip`"),
        (f"{HEADER}{POLICY}{POLICY}{TEST}", ":4: @qa-live-policy is given twice"),
        (f"{HEADER}{HEADER}", ":3: @qa-scenario is given twice"),
        (f"{POLICY}{HEADER}{POLICY}{TEST}", ":1: @qa-live-policy is misplaced"),
        (f"{HEADER}{POLICY}test('t', () => {{\n{POLICY}console.log(1); }});", ":5: @qa-live-policy is misplaced"),
        (f"{HEADER}{POLICY}test('t', () => {{ {POLICY} }});", ":4: @qa-live-policy must have a line of its own"),
        (f"{HEADER}{POLICY}test.beforeEach(() => {{}});\n{POLICY}{TEST}", ":3: @qa-live-policy is misplaced"),
        (f"{HEADER}{POLICY}{TEST}// @qa-live-skip: true\n", ":5: @qa-live-skip is about the whole file"),
        (f"// @qa-live-skip: yes\n{HEADER}", ":1: @qa-live-skip takes true or false"),
        (f"// @qa-page: ../up\n{HEADER}", ":1: @qa-page takes one word"),
        (f"// @qa-fixture: a=missing.png\n{HEADER}", ":1: .*no file inside the project"),
        (f"// @qa-fixture: a=../outside.png\n{HEADER}{POLICY}{TEST}", ":1: .*no file inside the project"),
        (f"{HEADER}{TEST}", ":3: the test has no policy"),
    ],
)
def test_annotations_fail_closed(tmp_path, spec, message):
    (tmp_path / "outside.png").touch()
    with pytest.raises(UsageError, match=message) as raised:
        checks(tmp_path / "project", spec)
    assert len(str(raised.value).splitlines()) == 1


def test_all_errors_are_listed_at_once(tmp_path):
    with pytest.raises(UsageError) as raised:
        read(tmp_path, {"a.spec.ts": f"{HEADER}{TEST}// @qa-oops\n", "b.spec.ts": f"{HEADER}{TEST}"})
    assert [line.split(": ")[0] for line in str(raised.value).splitlines()] == [
        "a.spec.ts:3",
        "a.spec.ts:4",
        "b.spec.ts:3",
    ]


def test_comments_win_over_the_config_and_later_defaults_over_earlier(tmp_path):
    defaults = [
        {"files": "**", "scenario": "ANY", "policy": "skip", "always_run": True},
        {"files": "e2e/**", "scenario": "PUBLIC", "policy": "mock-judgment"},
    ]
    settings = {"defaults": defaults, "pages": {"billing": {"specs": ["e2e/plans*"]}}}
    first, second = checks(tmp_path, f"{IMPORT}{TEST}{POLICY}{TEST}", **settings)
    assert (first.scenario, first.page, first.always_run) == ("PUBLIC", "billing", True)
    assert (first.policy, second.policy) == ("mock-judgment", "readonly")
    (own,) = checks(tmp_path, f"// @qa-page: own\n// @qa-always-run: false\n{HEADER}{TEST}", **settings)
    assert (own.scenario, own.page, own.always_run) == ("ACTIVE", "own", False)


def test_a_policy_is_part_of_the_hash(tmp_path):
    hashes = {checks(tmp_path, f"{HEADER}// @qa-live-policy: {p}\n{TEST}")[0].source_hash for p in ("readonly", "skip")}
    assert len(hashes) == 2
