import json
import subprocess

import pytest
from click.testing import CliRunner

from specjudge.cli.commands.init import init
from specjudge.cli.commands.lint import lint
from specjudge.compiler import read_project
from specjudge.config import load
from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, write

SEE = "await expect(page.getByText('Hi')).toBeVisible();"
SAVE = "await page.getByLabel('Name').fill('x');\nawait page.getByRole('button', { name: 'Save' }).click();"


def declared(title, body):
    return f"test('{title}', async ({{ page }}) => {{\n{body}\n}});\n"


SUITE = {
    "playwright.config.ts": "export default { testDir: 'e2e', use: { baseURL: 'http://localhost:3000' } };",
    "e2e/a.spec.ts": IMPORT
    + declared("looks", f"await page.getByRole('link').click(); {SEE}")
    + declared("saves", f"{SAVE} {SEE}")
    + declared("seeds", f"await seed(); {SEE}")
    + declared("mocks", f"await page.route('**', r => r.fulfill()); {SEE}"),
}


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, *arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def policies():
    return [planned.check.policy for planned in read_project(load()).planned]


def test_init_writes_a_config_and_counts_the_tests(tmp_path):
    write(tmp_path, SUITE)
    output = run(init).stdout
    assert "Found 4 tests in 1 file" in output and "2 need no agent, an agent can finish 1, and 1 can't pass" in output
    assert "specjudge init --suggest | git apply" in output
    assert (load().base_url, load().specs, policies()) == ("http://localhost:3000", ("e2e",), [])


def test_init_readonly_needs_no_annotations(tmp_path):
    write(tmp_path, SUITE)
    run(init, "--readonly", "--base-url", "https://staging.acme.dev")
    assert (load().base_url, policies()) == ("https://staging.acme.dev", ["readonly"] * 4)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        (SUITE | {"specjudge.toml": "# mine"}, [], "already exists"),
        (SUITE, ["--base-url", "acme.dev"], "--base-url must be a URL"),
        (SUITE, ["--suggest", "--readonly"], "Choose one"),
        ({}, [], "No Playwright tests"),
    ],
)
def test_init_refuses_and_writes_nothing(tmp_path, files, arguments, message):
    write(tmp_path, files)
    with pytest.raises(UsageError, match=message):
        run(init, *arguments)
    assert {file.name: file.read_text() for file in tmp_path.glob("*.toml")} == {
        name: text for name, text in files.items() if name.endswith(".toml")
    }


def test_the_suggested_patch_applies_and_is_safe(tmp_path):
    as_windows_saves_it = "\ufeff" + SUITE["e2e/a.spec.ts"].replace("\n", "\r\n").rstrip()
    write(tmp_path, SUITE | {"e2e/b 회원.spec.ts": as_windows_saves_it})
    patch = run(init, "--suggest").stdout_bytes
    assert (tmp_path / "e2e/a.spec.ts").read_text() == SUITE["e2e/a.spec.ts"]
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, check=True)
    assert policies() == ["readonly", "skip", "skip", "mock-judgment"] * 2
    assert b"\n" not in (tmp_path / "e2e/b 회원.spec.ts").read_bytes().replace(b"\r\n", b"")
    assert run(init, "--suggest").stdout == ""


@pytest.mark.parametrize(
    ("body", "found", "code"),
    [
        (SEE, [], 0),
        ("await page.goto('/');", [(2, "no-assertion")], 1),
        (f"if (await page.isVisible('a')) {{ {SEE} }}", [(2, "conditional-assertions")], 1),
        ("expect(true).toBe(true);", [(2, "literal-assertions")], 1),
        (SEE.removeprefix("await "), [(3, "missing-await")], 1),
        ("expect(page.isVisible('a')).toBeTruthy();", [(3, "missing-await")], 1),
        ("await expect(page.inputValue('a')).resolves.toBe('1');", [], 0),
        (f"await page.waitForTimeout(500); {SEE}", [(3, "fixed-wait")], 0),
        (f"await page.hover('li:nth-child(2)'); {SEE}", [(3, "fragile-selector")], 0),
        (f"{SAVE} {SEE}", [(4, "unverified-write")], 0),
        (f"{SAVE} await page.reload(); {SEE}", [], 0),
    ],
)
def test_lint(tmp_path, body, found, code):
    write(tmp_path, {"a.spec.ts": IMPORT + declared("t", body)})
    result = run(lint, "--json")
    assert [(finding["line"], finding["rule"]) for finding in json.loads(result.stdout)["findings"]] == found
    assert result.exit_code == code


def test_lint_prints_places_and_what_it_could_not_read(tmp_path):
    readonly = "// @qa-live-policy: readonly\n" + declared("t", f"{SAVE} {SEE}")
    write(tmp_path, {"a.spec.ts": IMPORT + readonly + declared("u", "await fromAPackage(page);")})
    first, second, summary = run(lint).stdout.splitlines()
    assert first.startswith("a.spec.ts:5: warning readonly-submits: ")
    assert second == "Not read: a.spec.ts:7: no assertion was found, but a.spec.ts:8 can't be read."
    assert summary == "2 tests: 0 errors, 1 warning."
