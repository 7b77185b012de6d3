"""Hooks, fixtures, helpers and page objects: their order, and the source that a check depends on."""

import pytest

from specjudge.domain.check import Use
from tests.compiler.writing import check_of, checks_of, outline

PAGE_OBJECTS = {
    "tsconfig.json": '{ /* aliases */ "extends": "./base", }',
    "base.json": '{ "compilerOptions": { "baseUrl": ".", "paths": { "@pages/*": ["pages/*"] } } }',
    "pages/index.ts": "export * from './cart.js';",
    "pages/ids.json": '{ "total": "total" }',
    "pages/base.ts": """
        export default abstract class Base {
          constructor(protected readonly page, readonly toast = page.getByRole('status')) {}
          async open() { await this.page.goto(this.path); }
        }""",
    "pages/cart.ts": """
        import { expect } from '@playwright/test';
        import Base from './base';
        import ids from './ids.json';
        export class Cart extends Base {
          path = '/cart';
          get total() { return this.page.getByTestId(ids.total); }
          async open() { await super.open(); await expect(this.toast).toBeHidden(); }
          async expectTotal({ sum = '$0' } = {}) { await expect(this.total).toHaveText(sum); }
          async unused() { await this.page.goto('/unused'); }
        }""",
}
CART_SPEC = """
    import { Cart } from '@pages/index';
    let cart;
    test.beforeEach(({ page }) => { cart = new Cart(page); });
    test('t', async () => { await cart.open(); await cart.expectTotal(); });
    test('other', async () => { await cart.unused(); });
"""


def test_page_objects_are_seen_through(tmp_path):
    plan = checks_of(tmp_path, CART_SPEC, PAGE_OBJECTS)[0].plan
    assert outline(plan) == [
        'goto "/cart"', 'expect getByRole("status") toBeHidden()', 'expect getByTestId("total") toHaveText("$0")',
    ]  # fmt: skip
    assert (plan.clauses[1].file, plan.clauses[1].line) == ("pages/cart.ts", 9)
    assert plan.sources[0].text.startswith("test('t'")
    assert "unused" not in "".join(source.text for source in plan.sources)


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("pages/cart.ts", "'$0'", "'$1'", [True, False]),
        ("pages/ids.json", ': "total"', ': "sum"', [True, False]),
        ("pages/cart.ts", "/unused", "/used", [False, True]),
        ("pages/base.ts", "'status'", "'alert'", [True, True]),
        ("pages/cart.ts", "export class", "\n\n// moved\nexport class", [False, False]),
    ],
)
def test_an_edit_changes_the_hash_of_just_the_checks_that_reach_it(tmp_path, file, old, new, changed):
    before = checks_of(tmp_path, CART_SPEC, PAGE_OBJECTS)
    after = checks_of(tmp_path, CART_SPEC, PAGE_OBJECTS | {file: PAGE_OBJECTS[file].replace(old, new)})
    assert [a.check.source_hash != b.check.source_hash for a, b in zip(before, after, strict=True)] == changed


@pytest.mark.parametrize(
    "spec",
    [
        "for (const path of ['/old']) test('t', async ({ page }) => { await page.goto(path); });",
        "['/old'].forEach(path => test('t', async ({ page }) => { await page.goto(path); }));",
        "const root = '/old', path = root + '/x';\ntest('t', async ({ page }) => { await page.goto(path); });",
        "function suite(path) { test('t', async ({ page }) => { await page.goto(path); }); }\nsuite('/old');",
        "const visit = path => async ({ page }) => { await page.goto(path); };\ntest('t', visit('/old'));",
        "const paths = {};\npaths.home = '/old';\ntest('t', async ({ page }) => { await page.goto(paths.home); });",
        "let path = '/';\npath = '/old';\ntest('t', async ({ page }) => { await page.goto(path); });",
    ],
)
def test_the_hash_covers_values_from_outside_the_test(tmp_path, spec):
    (before,), (after,) = checks_of(tmp_path, spec), checks_of(tmp_path, spec.replace("/old", "/new"))
    assert "/old" in outline(before.plan)[0]
    assert before.check.source_hash != after.check.source_hash


def test_items_are_in_the_order_that_playwright_runs_them(tmp_path):
    def visit(path):
        return f"async ({{ page }}) => {{ await page.goto('{path}'); }}"

    spec = f"""
        const it = test.extend({{
          auto: [async ({{ page }}, use) => {{ await page.goto('up'); await use(); await page.goto('down'); }},
                 {{ auto: true }}],
          unused: {visit("never")},
        }});
        it.afterEach({visit("outer after")});
        it.describe('d', () => {{
          it('t', {visit("body")});
          it.afterEach({visit("inner after")});
          it.beforeEach('named', {visit("inner before")});
        }});
        it.beforeEach({visit("outer before")});
        it.beforeAll(async ({{ request }}) => {{ expect((await request.post('/x')).ok()).toBe(true); }});
    """
    plan = checks_of(tmp_path, spec)[0].plan
    assert [f"{item.phase} {line}" for item, line in zip(plan.items, outline(plan), strict=True)] == [
        'before goto "up"', "before gap setup", 'before goto "outer before"',
        'before goto "inner before"', 'body goto "body"', 'after goto "inner after"', 'after goto "outer after"',
        'after goto "down"',
    ]  # fmt: skip


def with_fixture(root, fixture):
    fixtures = f"""
        import {{ test as base }} from '@playwright/test';
        export * from '@playwright/test';
        export const test = base.extend({{ name: ['Ada', {{ option: true }}], box: {fixture} }});
    """
    spec = """
        import { test, expect } from './fixtures';
        test.use({ name: 'Bo' });
        test('t', async ({ box }) => { await expect(box).toBeVisible(); });
    """
    return outline(checks_of(root, spec, {"fixtures.ts": fixtures})[0].plan)


def test_a_fixture_that_only_constructs_is_no_gap(tmp_path):
    lines = with_fixture(tmp_path, "({ page, name }, use) => use(page.getByText(name))")
    assert lines == ['expect getByText("Bo") toBeVisible()']


def test_an_assertion_after_use_is_a_clause(tmp_path):
    fixture = "async ({ page }, use) => { await use(page.locator('a')); await expect(page).toHaveTitle('x'); }"
    assert with_fixture(tmp_path, fixture)[1:] == ['expect page toHaveTitle("x")']


def test_the_test_is_kept_when_use_is_called_in_a_callback(tmp_path):
    lines = with_fixture(tmp_path, "async ({ page }, use) => { await withServer(() => use(page.locator('a'))); }")
    assert lines == ["gap setup", 'expect locator("a") toBeVisible()']


def test_hooks_at_the_top_of_an_imported_file_count(tmp_path):
    hooks = (
        "import { test } from '@playwright/test';\ntest.afterEach(({ page }) => page.reload());\nexport const x = 1;"
    )
    assert outline(check_of(tmp_path, "", "import { x } from './hooks';", {"hooks.ts": hooks}).plan) == ["reload"]


def test_work_between_the_tests_is_a_setup_gap(tmp_path):
    assert outline(check_of(tmp_path, "await page.reload();", "resetDatabase();").plan) == ["gap setup", "reload"]


@pytest.mark.parametrize(
    ("shared", "change", "value"),
    [
        ("let name = '';", "name = 'x';", "name"),
        ("let name = '';", "({ name } = await seed());", "name"),
        ("const made = { name: '' };", "made.name = 'x';", "made.name"),
        ("class S { n = ''; set(n) { this.n = n; } }; const s = new S();", "s.set('x');", "s.n"),
        ("const names = [];", "names.push('x');", "names[0]"),
    ],
)
def test_what_another_test_may_have_set_is_unknown(tmp_path, shared, change, value):
    spec = f"""{shared}
        test('first', async () => {{ {change} }});
        test('second', async ({{ page }}) => {{ await expect(page.getByText({value})).toBeVisible(); }});
    """
    plan = checks_of(tmp_path, spec)[1].plan
    assert outline(plan)[0] == "gap value"
    assert [variable.kind for variable in plan.variables.values()] == ["unknown"]


@pytest.mark.parametrize(
    ("options", "use", "lines"),
    [
        ("storageState: 'auth/a.json', locale: 'ko'", Use(storage_state="auth/a.json", locale="ko"), []),
        ("storageState: path.join(__dirname, 'a.json')", Use(storage_state="a.json"), []),
        ("storageState: { cookies: [], origins: [] }", Use(signed_out=True), []),
        ("storageState: undefined, trace: 'on'", Use(signed_out=True), []),
        ("viewport: { width: 1, height: 2 }", Use(viewport=(1, 2)), []),
        ("storageState: { cookies: [{ name: 'a' }], origins: [] }", Use(), ["gap setup"]),
        ("storageState: process.env.STATE", Use(), ["gap setup"]),
        ("javaScriptEnabled: false", Use(), ["gap script"]),
        ("hasTouch: true, actionTimeout: 0", Use(action_timeout=0, context={"has_touch": True}), []),
        ("...unread", Use(), ["gap setup"]),
    ],
)
def test_use(tmp_path, options, use, lines):
    planned = check_of(tmp_path, "", f"import path from 'path'; test.use({{ {options} }});")
    assert (planned.check.use, outline(planned.plan)) == (use, lines)


def test_use_stands_over_the_playwright_config(tmp_path):
    config = "export default { use: { locale: 'de', baseURL: 'https://a.dev', storageState: 's.json' } };"
    planned = check_of(tmp_path, "", "test.use({ locale: 'ko' });", {"playwright.config.ts": config})
    assert planned.check.use == Use(locale="ko", base_url="https://a.dev", project_storage_state="s.json")


def test_commonjs_namespaces_and_import_cycles(tmp_path):
    files = {
        "a.js": "const b = require('./b'); module.exports = { open: page => page.goto(b.path) };",
        "b.js": "require('./a'); exports.path = '/b';",
        "c.ts": "export * from './d'; export const back = page => page.goBack();",
        "d.ts": "export * from './c';",
    }
    above = "import { open } from './a'; import * as d from './d';"
    plan = check_of(tmp_path, "await open(page); await d.back(page); await d.missing(page);", above, files).plan
    assert outline(plan) == ['goto "/b"', "back", "gap act", "expect []"]


def test_imports_are_followed_inside_the_project_only(tmp_path):
    (tmp_path / "outside.ts").write_text("export const open = page => page.goto('/secret');")
    (tmp_path / "project").mkdir()
    (tmp_path / "project/link.ts").symlink_to(tmp_path / "outside.ts")
    for specifier in ("../outside", "./link"):
        plan = check_of(tmp_path / "project", "await open(page);", f"import {{ open }} from '{specifier}';").plan
        assert outline(plan) == ["gap act"]
