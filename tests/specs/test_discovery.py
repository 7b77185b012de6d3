import pytest

from specjudge.compiler import read_playwright_config
from specjudge.compiler.playwright.devices import descriptor
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.domain.vocabulary import Pattern
from specjudge.specs.globs import covers
from specjudge.specs.playwright_config import PlaywrightConfig
from tests.compiler.writing import IMPORT, READONLY, read, write

SPEC = f"{IMPORT}test('t', async ({{ page }}) => {{ await page.reload(); }});"


def files_of(root, files, **settings):
    return [planned.check.file for planned in read(root, files, defaults=READONLY, **settings).planned]


def test_specs_are_found_at_any_depth_but_not_in_dependencies_or_through_links(tmp_path):
    write(tmp_path, {"elsewhere/x.spec.ts": SPEC})
    names = ["a.spec.ts", "b/c d/e.test.tsx", "f.spec.mjs"]
    ignored = dict.fromkeys(["node_modules/g.spec.ts", ".cache/h.spec.ts", "helper.ts"], SPEC)
    root = tmp_path / "project"
    write(root, ignored)
    (root / "folder").symlink_to(tmp_path / "elsewhere")
    (root / "link.spec.ts").symlink_to(tmp_path / "elsewhere/x.spec.ts")
    assert files_of(root, dict.fromkeys(names, SPEC)) == names


def test_unit_tests_are_no_checks(tmp_path):
    units = {"a.test.ts": "import { test } from 'vitest'; test('t', () => {});", "b.test.js": "it('t', () => {});"}
    project = read(tmp_path, units, defaults=READONLY)
    assert (project.planned, project.unannotated) == ([], [])


def test_a_file_without_a_scenario_is_listed_and_not_read(tmp_path):
    project = read(tmp_path, {"a.spec.ts": SPEC})
    assert (project.planned, project.unannotated) == ([], ["a.spec.ts"])


def test_where_specs_are_looked_for(tmp_path):
    files = dict.fromkeys(["e2e/a.spec.ts", "e2e/b.e2e.ts", "src/c.spec.ts"], SPEC)
    files["playwright.config.js"] = "module.exports = { testDir: './e2e', testMatch: '*.e2e.ts' };"
    assert files_of(tmp_path, files) == ["e2e/a.spec.ts", "e2e/b.e2e.ts"]
    assert files_of(tmp_path, files, specs=["src/**/*.ts", "e2e/a.spec.ts"]) == ["e2e/a.spec.ts", "src/c.spec.ts"]
    for wrong, message in (("missing", "does not exist"), ("..", "outside the project")):
        with pytest.raises(UsageError, match=message):
            files_of(tmp_path, files, specs=[wrong])


@pytest.mark.parametrize(
    ("pattern", "path", "covered"),
    [
        ("e2e", "e2e/a/b.ts", True),
        ("e2e", "e2e-old/b.ts", False),
        ("./e2e/*.ts", "e2e/a/b.ts", False),
        ("e2e/**/*.{ts,js}", "e2e/b.js", True),
        ("**/*.@(spec|test).?(c|m)[jt]s", "a/b.test.mjs", True),
    ],
)
def test_globs(pattern, path, covered):
    assert covers(pattern, path) == covered


def test_the_playwright_config_is_read_as_text(tmp_path):
    config = """
        const port = Number(process.env.PORT ?? '3000');
        const baseURL = process.env.URL || `http://localhost:${port}`;
        const projects = [
          { name: 'setup', testMatch: /setup/ },
          { name: 'chromium', use: { ...devices['Desktop Chrome'], storageState: path.join(__dirname, 'a.json') } },
        ];
        export default defineConfig({
          testDir: '../e2e', testMatch: [/e2e\\.ts/], projects,
          expect: { timeout: process.env.CI ? 20 * 1000 : 5000 },
          use: { baseURL, testIdAttribute: 'data-qa', viewport: { width: 1, height: 2 }, locale: pick() },
        });
    """
    write(tmp_path, {"config/playwright.config.ts": config})
    assert read_playwright_config(Config(root=tmp_path)) == PlaywrightConfig(
        file="config/playwright.config.ts",
        test_dir="e2e",
        test_match=(Pattern(source=r"e2e\.ts"),),
        base_url="http://localhost:3000",
        test_id_attribute="data-qa",
        storage_state="config/a.json",
        viewport=(1280, 720),
        expect_timeout=20,
        main_project="chromium",
        user_agent=descriptor("Desktop Chrome")["userAgent"],
    )


@pytest.mark.parametrize("text", ["export default makeConfig();", "export default { use: 3, projects: [1], ", ""])
def test_a_config_that_tells_nothing(tmp_path, text):
    write(tmp_path, {"playwright.config.ts": text})
    assert read_playwright_config(Config(root=tmp_path)) == PlaywrightConfig(file="playwright.config.ts")
