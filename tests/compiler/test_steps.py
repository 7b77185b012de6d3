"""What the rules put into the vocabulary, and what they refuse to."""

import pytest

from specjudge.domain.plan import Variable
from specjudge.execution.variables import Variables
from tests.compiler.writing import check_of, outline

A = 'locator("a")'


@pytest.mark.parametrize(
    ("code", "typed"),
    [
        ("page.getByRole('button', { name: /sa\\/ve/i, exact: true, includeHidden: true })",
         'getByRole("button", { name: /sa\\/ve/i, exact: true, includeHidden: true })'),
        ("page.getByLabel(`N\\u00e4me ${1 + 1}`).last()", 'getByLabel("Näme 2").last()'),
        ("page.locator('li', { hasText: 'x' }).nth(2)", 'locator("li").filter({ hasText: "x" }).nth(2)'),
        ("page.locator('li').filter({ hasNot: page.getByText('y') })",
         'locator("li").filter({ hasNot: getByText("y") })'),
        ("page.getByTestId('a').or(page.getByTitle('b'))", 'getByTestId("a").or(getByTitle("b"))'),
        ("page.frameLocator('#f').first().getByAltText('c')", 'locator("#f").first().contentFrame().getByAltText("c")'),
        ("page.locator('ul').locator(page.getByText('z'))", 'locator("ul").getByText("z")'),
        ("(page.getByText('q', { exact: undefined }) as any)!", 'getByText("q")'),
    ],
)  # fmt: skip
def test_locators(tmp_path, code, typed):
    assert outline(check_of(tmp_path, f"await {code}.click();").plan) == [f"click {typed}"]


@pytest.mark.parametrize(
    "code",
    [
        "page.getByRole('row', { ...options })",
        "page.getByRole('row', { checked: flag })",
        "page.getByText('x', { futureOption: true })",
        "page.locator('ul').locator(page.getByText('z').first())",
        "page.locator('ul').filter({ has: somewhere })",
    ],
)
def test_a_locator_that_would_be_looser_than_the_specs_is_left_open(tmp_path, code):
    plan = check_of(tmp_path, f"await expect({code}).toBeVisible();").plan
    assert plan.items[0].kind == "gap"
    assert plan.clauses[0].expectation.locator.is_open


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("await page.goto(`${baseURL}/x`)", ['goto "/x"']),
        ("await page.goto(process.env.URL ?? 'http://localhost:3000/a')", ['goto "http://localhost:3000/a"']),
        ("await page.goto(process.env.URL ?? 'https://acme.dev')",
         ["gap value", "goto \"⟦process.env.URL ?? 'https://acme.dev'⟧\""]),
        ("await page.fill('a', 'x')", [f'fill {A}.first() "x"']),
        ("await page.click('a', { strict: true })", [f"click {A}"]),
        ("await page.waitForSelector('a', { state: 'hidden' })", [f'wait for {A}.first() "hidden"']),
        ("await page.locator('a').setChecked(false)", [f"uncheck {A}"]),
        ("await page.locator('a').selectOption(['x', 'y'])", [f'select {A} "x", "y"']),
        ("await page.locator('a').dragTo(page.locator('b'))", [f'drag {A} to locator("b")']),
        ("await page.keyboard.press('Escape')", ['press "Escape"']),
        ("page.locator('a').hover()", [f"hover {A}"]),
        ("await new Promise(done => setTimeout(done, 50))", ["wait 50"]),
        ("await page.screenshot(); console.log('x'); test.slow(); test.info().annotations.push({})", []),
        ("await page.locator('a').click({ trial: true })", ["gap act"]),
        ("if (test.info().retry) await page.reload()", []),
        ("await page.mouse.click(1, 2)", ['mouse "click", { given: "[1,2]" }']),
        ("await page.mouse.click(kit.x, 2)", ["gap act"]),
        ("await page.evaluate(() => localStorage.clear())", ["script () => $page.localStorage.clear() as ⟦script's result⟧"]),
        ("await page.evaluate(() => { document.title = 'a'; })", ["gap script"]),
        ("await context.addCookies(kit.cookies)", ["gap script"]),
        ("await request.post('/seed')", ["gap setup"]),
        ("await page.request.delete('/x')", ["gap setup"]),
        ("await seed()", ["gap setup"]),
        ("const later = seed(); await later", ["gap setup"]),
        ("const x = format(1)", ["gap value"]),
        ("await signIn({ page })", ["gap act"]),
        ("await Promise.all([page.waitForURL('/b'), page.locator('a').click()])", [f"click {A}", 'wait url "/b"']),
        ("await Promise.all([page.waitForResponse('**/x'), page.locator('a').click()])",
         ['watch "response", "**/x" as ⟦response 1⟧', f"click {A}", 'await watched { keep: "response 1" } as ⟦response 1⟧']),
        ("page.once('dialog', d => d.accept('yes'))", ['dialogs "accept", "yes", { once: true }']),
        ("page.on('dialog', d => flag ? d.accept() : d.dismiss())", ["gap act"]),
        ("page.on('console', m => console.log(m.text()))", []),
    ],
)  # fmt: skip
def test_statements(tmp_path, code, lines):
    assert outline(check_of(tmp_path, code).plan) == lines


def test_options_are_carried_over(tmp_path):
    body = """
        await page.locator('a').click({ clickCount: 2, modifiers: ['Shift'], position: { x: 1, y: 2 } });
        await page.locator('a').selectOption({ label: '2' }, { timeout: process.env.CI ? 9_000 : 3_000 });
        await page.waitForResponse(r => r.url().includes('/a.b') && r.ok() && r.request().method() === 'PUT');
    """
    click, select, watch, _ = check_of(tmp_path, body).plan.actions
    assert click.options == {"click_count": 2, "modifiers": ["Shift"], "position": {"x": 1, "y": 2}}
    assert select.options == {"label": "2", "timeout": 9000}
    assert watch.options["condition"].startswith("r.url().includes('/a.b') && r.ok()")


def test_a_popup_is_a_tab_and_each_step_goes_to_its_own(tmp_path):
    body = """
        const [popup] = await Promise.all([page.waitForEvent('popup'), page.locator('a').click()]);
        await expect(popup).toHaveTitle('Help');
        await expect(page).toHaveTitle('Home');
    """
    assert outline(check_of(tmp_path, body).plan) == [
        'watch "popup" as ⟦popup 1⟧', f"click {A}", "switch tab -1 as ⟦popup 1⟧", 'expect page toHaveTitle("Help")',
        "switch tab 0", 'expect page toHaveTitle("Home")',
    ]  # fmt: skip


def test_a_second_users_page_is_never_measured_on_the_first(tmp_path):
    body = """
        const other = await (await context.browser().newContext()).newPage();
        await other.goto('/');
        await expect(other.getByText('Hi')).toBeVisible();
    """
    plan = check_of(tmp_path, body).plan
    assert plan.actions == []
    assert plan.clauses[0].expectation.locator.is_open


@pytest.mark.parametrize(
    ("code", "kind", "length"),
    [
        ("Date.now()", "timestamp", None),
        ("randomUUID()", "uuid", None),
        ("crypto.randomUUID()", "uuid", None),
        ("Math.random().toString(36).slice(2, 8)", "letters", 6),
        ("Math.floor(Math.random() * 10000)", "digits", 4),
        ("nanoid(10)", "letters", 10),
        ("faker.lorem.word()", "letters", 8),
        ("faker.date.past()", "unknown", None),
        ("new Date().getTime()", "timestamp", None),
        ("new Date().toISOString()", "unknown", None),
        ("process.env.PASSWORD", "unknown", None),
    ],
)
def test_generated_values(tmp_path, code, kind, length):
    imports = """
        import { randomUUID } from 'node:crypto';
        import { nanoid } from 'nanoid';
        import { faker } from '@faker-js/faker';
    """
    plan = check_of(tmp_path, f"const id = {code}; await page.locator('a').fill(`x-${{id}}`);", imports).plan
    assert list(plan.variables.values()) == [Variable(kind=kind, length=length)]
    assert bool(plan.gaps) == (kind == "unknown")


@pytest.mark.parametrize(
    ("kept", "used"),
    [
        ("new Date()", "kept.getTime()"),
        ("Math.random()", "kept.toString(36).slice(2, 8)"),
        ("Math.random().toString(36)", "kept.slice(2, 8)"),
        ("Math.random()", "Math.floor(kept * 1000)"),
        ("Math.random() * 1000", "Math.floor(kept)"),
    ],
)
def test_a_value_that_is_kept_is_not_generated_anew_for_each_use(tmp_path, kept, used):
    plan = check_of(tmp_path, f"const kept = {kept};" + f"await page.fill('a', `x${{{used}}}`);" * 2).plan
    assert plan.gaps and sum(variable.kind != "unknown" for variable in plan.variables.values()) <= 1


def test_two_timestamps_differ(tmp_path):
    plan = check_of(tmp_path, "await page.fill('a', `x${Date.now()}`);" * 3).plan
    variables = Variables(plan, None, {})
    assert len({variables.fill(action).values for action in plan.actions if action.kind == "fill"}) == 3


def test_two_cuts_of_one_random_value_are_not_generated_apart(tmp_path):
    body = "const id = crypto.randomUUID(); await page.fill('a', id); await page.fill('b', id.slice(0, 8));"
    plan = check_of(tmp_path, body).plan
    assert [variable.kind for variable in plan.variables.values()] == ["uuid", "formula"]
    assert not plan.gaps


def test_a_value_that_tests_share_is_unknown_to_one_that_only_looks_for_it(tmp_path):
    above = "const name = `item-${Date.now()}`;"
    gone = "await expect(page.getByText(name)).toBeHidden();"
    makes = check_of(tmp_path, f"await page.fill('a', name); {gone}", above).plan
    assert (makes.gaps, makes.variables) == ([], {"name: Date.now()": Variable(kind="timestamp", shared=True)})
    looks = check_of(tmp_path, gone, above).plan
    assert (len(looks.gaps), looks.variables["name: Date.now()"].kind) == (1, "unknown")
    follows = check_of(tmp_path, gone, f"{above} test.describe.configure({{ mode: 'serial' }});").plan
    assert (follows.gaps, follows.variables) == ([], makes.variables)


def test_an_upload_beside_the_spec(tmp_path):
    above = """
        import path from 'node:path';
        import { fileURLToPath } from 'node:url';
        const here = path.dirname(fileURLToPath(import.meta.url));
    """
    plan = check_of(tmp_path, "await page.locator('a').setInputFiles(path.join(here, 'files', 'a.png'));", above).plan
    assert outline(plan) == [f'upload {A} "files/a.png"']


def test_one_unknown_value_has_one_placeholder(tmp_path):
    body = """
        const { user } = await seedUser();
        await page.locator('a').fill(user.email);
        await expect(page.locator('a')).toHaveValue(user.email);
    """
    assert outline(check_of(tmp_path, body).plan) == [
        "gap setup", f'fill {A} "⟦user.email⟧"', f'expect {A} toHaveValue("⟦user.email⟧")',
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("code", "mocked", "lines"),
    [
        ("await page.route('**/api', route => route.fulfill({ json: [] }))", True, []),
        ("await page.route('**/api', r => flag ? r.continue() : r.fulfill({ json: load() }))", True, []),
        ("await page.route('**/api', handlerFromAPackage)", True, []),
        ("await page.route('**/api', route => answer(route))", True, []),
        ("await context.routeFromHAR('a.har')", True, []),
        ("await page.route('**/api', route => route.continue({ method: 'PUT' }))", True, []),
        ("await page.route('https://ads.example/*', route => route.fulfill())", True, []),
        ("await page.route('**/api', () => {})", True, []),
        ("await page.route('**/api', async r => { await new Promise(go => setTimeout(go, 9)); await r.continue(); })", True, []),
        ("await page.route('**/api', async r => { await gate; await r.continue(); })", True, []),
        ("await page.route('**/api', r => { if (flag) r.continue(); })", True, []),
        ("await page.route('**/api', r => r.request().url().includes('x') ? r.abort() : r.continue())", True, []),
        ("await page.route(url => url.port === '1', r => r.abort())", True, []),
        ("await page.route(/localhost:8000/, r => r.abort())", True, []),
        ("await page.route('**/a', r => r.abort()); await page.route('**/*', r => r.continue())", True, ['abort "**/a"']),
        ("if (flag) await page.route('**/api', r => r.abort())", True, []),
        ("await page.route('**/api', route => route.continue())", False, []),
        ("const urls = []; await page.route('**/a', async r => { urls.push(r.request().url()); await r.fallback(); })", False, []),
        ("await page.route('https://ads.example/*', r => flag ? r.abort() : r.continue())", False, []),
        ("await page.route('**/*.png', route => route.abort())", False, ['abort "**/*.png"']),
        ("await context.route(/a/, r => r.abort('timedout'), { times: 1 }); await context.unrouteAll()", False,
         ['abort /a/, { times: 1, errorCode: "timedout", context: true }', "unroute { context: true }"]),
        ("await page.route('**/a', async r => { if (r.request().method() === 'DELETE') return r.abort(); await r.continue(); })",
         False, ['abort "**/a", { methods: ["DELETE"] }']),
    ],
)  # fmt: skip
def test_routes(tmp_path, code, mocked, lines):
    plan = check_of(tmp_path, code).plan
    assert (plan.mocked, outline(plan)) == (mocked, lines)


def test_wording(tmp_path):
    body = """
        await page.getByRole('dialog').getByRole('button', { name: 'Save' }).click();
        await expect(page.getByRole('heading', { name: 'Users' })).toBeVisible();
        await expect(page.getByTestId('total').first()).not.toHaveText('0');
        await page.evaluate(() => app.go());
    """
    assert [item.text for item in check_of(tmp_path, body).plan.items] == [
        'click the "Save" button in the dialog',
        'the "Users" heading is visible',
        'the first "total" element does not have the text "0"',
        "await page.evaluate(() => app.go());",
    ]
