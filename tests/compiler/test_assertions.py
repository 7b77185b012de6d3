"""Each assertion that a test reaches is one clause, and never a weaker one."""

import pytest

from tests.compiler.writing import check_of, outline

A = 'locator("a")'
SEEN = f"expect {A} toBeVisible()"
SEE = "await expect(page.locator('a')).toBeVisible();"


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("expect(a).not.toHaveText(['x', /y/], { ignoreCase: true })",
         [f'expect {A} not.toHaveText(["x", /y/], {{ ignoreCase: true }})']),
        ("expect(a).toBeVisible({ visible: false, timeout: 100 })", [f"expect {A} toBeHidden({{ timeout: 100 }})"]),
        ("expect(a).toBeChecked({ checked: false })", [f"expect {A} toBeChecked({{ checked: false }})"]),
        ("expect(a).toHaveAttribute('inert')", [f'expect {A} toHaveAttribute("inert")']),
        ("expect(a).toHaveAttribute('inert', '')", [f'expect {A} toHaveAttribute("inert", "")']),
        ("expect.configure({ timeout: 9 })(a).toHaveCount(0)", [f"expect {A} toHaveCount(0, {{ timeout: 9 }})"]),
        ("expect(page).toHaveURL(`${baseURL}/x`)", ['expect page toHaveURL("/x")']),
        ("expect(page).toHaveURL(new RegExp('/a/' + 3))", [r"expect page toHaveURL(/\/a\/3/)"]),
        ("expect(a).toBeChecked({ indeterminate: true })", ["gap value", "expect []"]),
        ("expect(a).toHaveText('x', options)", ["gap value", "expect ['x']"]),
        ("expect(a).toLookLike('a cat', 2)", ["gap value", "expect ['a cat', '2']"]),
        ("expect(page).toHaveScreenshot()", ["expect []"]),
        ("expect(page).toHaveURL(url => url.search === '')", ["gap value", "expect []"]),
        ("expect(a).toBeTruthy()", ["gap value", "expect []"]),
        ("expect(a).toBeVisible", ["gap value", "expect []"]),
        ("expect(1).toBe(1)", ["gap value", "expect ['1']"]),
        ("expect(a).toHaveText('⟦x⟧')", ["gap value", f'expect {A} toHaveText("⟦text⟧")']),
        ("expectToast(page, 'Saved')", ["gap act", "expect ['Saved']"]),
        ("db.verifyRow(7)", ["gap setup", "expect ['7']"]),
        ("expect(await a.isHidden()).toBe(true)",
         [f'capture {A} "visible" as ⟦visible⟧', "expect ⟦visible⟧ not.toBe(true)"]),
        ("expect(await a.isChecked()).toBeFalsy()",
         [f'capture {A} "checked" as ⟦checked⟧', "expect ⟦checked⟧ not.toBeTruthy()"]),
        ("expect(await a.allTextContents()).toEqual(['x'])",
         [f'capture {A} "texts" as ⟦texts⟧', 'expect ⟦texts⟧ toEqual(["x"])']),
        ("expect(page.url()).not.toBe(`${baseURL}/x`)",
         ['capture "url" as ⟦url⟧', "gap value", 'expect ⟦url⟧ not.toBe("⟦baseURL⟧/x")']),
        ("expect((await a.innerText()).trim()).toBe('x')",
         [f'capture {A} "inner_text" as ⟦inner text⟧', 'expect ⟦(await a.innerText()).trim()⟧ toBe("x")']),
    ],
)  # fmt: skip
def test_matchers(tmp_path, code, lines):
    assert outline(check_of(tmp_path, f"const a = page.locator('a'); await {code};").plan) == lines


def test_a_matcher_that_the_project_redefines_is_not_taken_for_playwrights(tmp_path):
    above = "const mine = expect.extend({ toBeVisible: () => ({ pass: false }) });"
    plan = check_of(tmp_path, "await mine(page.locator('a')).toBeVisible();", above).plan
    assert outline(plan) == ["gap value", "expect []"]


def test_a_count_is_compared_with_an_earlier_one(tmp_path):
    body = """
        const before = await page.locator('a').count();
        await expect.soft(page.locator('a')).toHaveCount(before + 1);
        const after = await page.locator('a').count();
        expect(after).toBeGreaterThan(before - 2);
    """
    plan = check_of(tmp_path, body).plan
    assert outline(plan)[1::2] == [
        f"expect {A} toHaveCount(⟦before + 1⟧)",
        "expect ⟦after⟧ toBeGreaterThan(⟦before - 2⟧)",
    ]
    assert [clause.soft for clause in plan.clauses] == [True, False]
    assert plan.variables["before + 1"].formula == "⟦before⟧ + 1"


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        (f"if (flag) {{ {SEE} }}", ["gap value", f"?{SEEN}"]),
        (f"if (false) {{ {SEE} }} else if ('a' === 'a') {{ {SEE} }}", [SEEN]),
        (f"if (flag) return; {SEE}", ["gap value", f"?{SEEN}"]),
        (f"test.skip(flag, 'why'); {SEE}", ["gap skip", SEEN]),
        (f"for (const _ of [1, 2]) {{ {SEE} }}", [SEEN, SEEN]),
        (f"for (let i = 0; i < 3; i++) {{ if (i === 1) continue; {SEE} }}", [SEEN, SEEN]),
        (f"for (const _ of things) {{ {SEE} }} {SEE}", ["gap value", f"?*{SEEN}", SEEN]),
        (f"for (const _ of [1]) {{ if (flag) continue; {SEE} }} {SEE}", ["gap value", f"?{SEEN}", SEEN]),
        (f"let n = 0; while (flag) {{ if (n > 0) {{ {SEE} }} n++; }}", ["gap value", "?*gap value", f"?*{SEEN}"]),
        (f"do {{ {SEE} }} while (flag);", ["gap value", f"*{SEEN}"]),
        (f"switch ('b') {{ case 'a': break; case 'b': case 'c': {SEE} break; default: {SEE} }}", [SEEN]),
        (f"switch (kind) {{ case 'a': {SEE} break; default: {SEE} }}", ["gap value", f"?{SEEN}", f"?{SEEN}"]),
        (f"try {{ {SEE} }} finally {{ {SEE} }}", [SEEN, SEEN]),
        (f"try {{ if (flag) return; }} finally {{ {SEE} }}", ["gap value", SEEN]),
        (f"try {{ {SEE} }} catch {{}}", [f"try: {SEEN}"]),
        (f"try {{ await risky(page); {SEE} }} catch {{}}", ["gap value", "?gap act", f"?{SEEN}"]),
        (f"try {{ {SEE} }} catch (e) {{ console.log(e); throw e; }}", [SEEN]),
        (f"{SEE[:-1]}.catch(() => {{}});", [f"try: {SEEN}"]),
        (f"{SEE[:-1]}.catch(e => {{ throw e; }});", [f"try: {SEEN}", "expect ⟦throw at line 4⟧ not.toBeTruthy()"]),
        (f"await test.step('s', async () => {{ {SEE} }});", [SEEN]),
        (f"await page.goto('/').then(async () => {{ {SEE} }});", ['goto "/"', SEEN]),
        (f"await expect(async () => {{ {SEE} }}).toPass();", [f"retry: {SEEN}"]),
        (f"await expect(async () => {{ {SEE} }}).toPass(flag);", ["gap value", SEEN]),
        ("await expect.poll(() => page.title(), flag).toBe('x');",
         ["gap value", 'capture "title" as ⟦title⟧', "gap value", "expect ['x']"]),
        ("await expect.poll(() => page.title(), 'Why').toBe('x');",
         ['poll: capture "title" as ⟦title⟧', 'poll: expect ⟦title⟧ toBe("x")']),
        ("await expect.poll(() => page.title()).toBe('x');",
         ['poll: capture "title" as ⟦title⟧', 'poll: expect ⟦title⟧ toBe("x")']),
        (f"await retry({{ run: async () => {{ {SEE} }} }});", ["gap setup", "gap value", f"?*{SEEN}"]),
        (f"const o = {{ get x() {{ {SEE[6:]} }}, set x(v) {{ {SEE[6:]} }} }}; o.x = o.x;", [SEEN, SEEN]),
        (f"class A {{ static see = async () => {{ {SEE} }} }} class B extends A {{}} await B.see();", [SEEN]),
        (f"const l = [1]; for (const n of l) {{ l.push(n); {SEE} }}", ["gap value", f"*{SEEN}"]),
        (f"const l = []; collect(l); for (const n of l) {{ {SEE} }}", ["gap setup", "gap value", f"?*{SEEN}"]),
        (f"await page.exposeFunction('f', async () => {{ {SEE} }});", ["gap script", "gap value", f"?*{SEEN}"]),
        ("await expect(page.reload()).rejects.toThrow();", ["gap value", "?reload", "gap value", "expect []"]),
        (f"flag && {SEE}", ["gap value", f"?{SEEN}"]),
        (f"outer: for (const _ of [1]) {{ if (flag) continue outer; {SEE} }}", ["gap value", f"?{SEEN}"]),
        ("if (flag) throw new Error('no');", ["gap value", "expect []"]),
        ("page.on('pageerror', e => { throw e; });", ["gap value", "?*expect []"]),
        ("page.on('dialog', d => { expect(d.message()).toBe('Sure?'); d.accept(); });",
         ['dialogs "accept"', "gap value", '?*expect a value toBe("Sure?")']),
        ("await page.evaluate(() => { if (!window.ok) throw new Error(); });", ["gap script", "expect []"]),
        ("for (const row of await page.locator('a').all()) await expect(row).toBeVisible();",
         [f'capture {A} "count" as ⟦count⟧', f"loop: expect {A}.nth(⟦index⟧) toBeVisible()"]),
        ("let n = 0; for (const row of await page.locator('a').all()) { await expect(row).toBeVisible(); n++; }",
         [f'capture {A} "count" as ⟦count⟧', "gap value", f"?*expect {A}.nth(⟦index 3⟧) toBeVisible()"]),
    ],
)  # fmt: skip
def test_control_flow(tmp_path, body, lines):
    assert outline(check_of(tmp_path, body).plan) == lines


@pytest.mark.parametrize(
    "change",
    [
        "if (flag) state.name = 'b';",
        "for (const _ of things) state.name += 'b';",
        "things.forEach(() => { state.name = 'b'; });",
        "page.on('load', () => { state.name = 'b'; }); state.name = 'c';",
        "try { await risky(); state.name = 'b'; } catch {}",
        "(() => { if (flag) return; state.name = 'b'; })();",
        "state[key] = 'b';",
        "Object.assign(state, other);",
    ],
)
def test_what_uncertain_code_assigns_is_unknown(tmp_path, change):
    body = f"const state = {{ name: 'a' }}; {change} await expect(page.getByText(state.name)).toBeHidden();"
    plan = check_of(tmp_path, body).plan
    assert plan.gaps
    assert [variable.kind for variable in plan.variables.values()] == ["unknown"]


def test_a_list_that_a_listener_fills_is_not_taken_for_empty(tmp_path):
    body = """
        const errors = [];
        page.on('console', message => errors.push(message.text()));
        for (const error of errors) expect(error).toContain('harmless');
    """
    assert outline(check_of(tmp_path, body).plan) == ["gap value", '?*expect a value toContain("harmless")']


@pytest.mark.parametrize(
    "call", ["await (flag ? one : two)(page);", "await { one, two }[key](page);", "await [one, two].find(pick)(page);"]
)
def test_a_helper_that_cant_be_picked_may_hide_an_assertion(tmp_path, call):
    above = f"async function one(page) {{ {SEE} }} async function two(page) {{}}"
    assert outline(check_of(tmp_path, call, above).plan)[-2:] == ["gap act", "expect []"]


@pytest.mark.parametrize(
    ("statement", "matcher"),
    [
        ("expect(total).toShow(3)", "toShow"),
        ("expect(total).not\n.toShow(3)", "not.toShow"),
        ("expect(total).toEqual(expect.not.arrayContaining([3]))", "toEqual"),
        ("expect(() => total()).not.toThrow('x')", "not.toThrow"),
        ("assert.notEqual(total, 3)", "not.equal"),
    ],
)
def test_an_untyped_clause_knows_its_matcher_and_negation(tmp_path, statement, matcher):
    clause = check_of(tmp_path, statement, "import assert from 'node:assert';").plan.clauses[-1]
    assert (clause.expectation, clause.matcher) == (None, matcher)


def test_node_assert(tmp_path):
    body = "assert.strictEqual(await page.title(), 'x'); assert.equal(total, 3, 'a message');"
    plan = check_of(tmp_path, body, "import assert from 'node:assert';").plan
    assert outline(plan) == ['capture "title" as ⟦title⟧', 'expect ⟦title⟧ toBe("x")', "gap value", "expect ['3']"]


SEEDING = """
    async function post(request) { const response = await request.post('/x'); expect(response.ok()).toBe(true); }
    async function createdUser(request) { expect((await request.get(kit.url)).status()).toBe(200); }
    async function createUser(request) { expect((await (await request.post('/x')).json()).role).toBe('admin'); }
"""


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("await post(request); await page.goto('/');", ["gap setup", 'goto "/"']),
        ("await page.goto('/'); await post(request);", ['goto "/"', "gap setup", "expect a value toBe(true)"]),
        ("await createdUser(request); await page.goto('/');", ["gap setup", "expect a value toBe(200)", 'goto "/"']),
        ("await createUser(request); await page.goto('/');", ["gap setup", 'expect a value toBe("admin")', 'goto "/"']),
        ("expect((await request.get(kit.url)).ok()).toBe(true);", ["gap setup", "expect a value toBe(true)"]),
    ],
)
def test_only_a_check_of_the_seeding_belongs_to_its_gap(tmp_path, body, lines):
    plan = check_of(tmp_path, body, SEEDING).plan
    assert (outline(plan), len(plan.left_out)) == (lines, 0 if plan.clauses else 1)


@pytest.mark.parametrize("name", ["createUser", "checkUser", "seed", "benutzerAnlegen"])
@pytest.mark.parametrize(("body", "clauses"), [("await {}(request); await page.goto('/');", 0), ("await page.goto('/'); await {}(request);", 1)])  # fmt: skip
def test_a_helpers_name_decides_no_assertion(tmp_path, name, body, clauses):
    helper = f"async function {name}(request) {{ expect((await request.post('/x')).ok()).toBe(true); }}"
    assert len(check_of(tmp_path, body.format(name), helper).plan.clauses) == clauses


def test_recursion_and_great_depth_end_in_a_gap_and_a_clause(tmp_path):
    recursive = f"async function again(page) {{ await again(page); {SEE} }}"
    assert outline(check_of(tmp_path, "await again(page);", recursive).plan) == ["gap act", "expect []", SEEN]
    chain = (
        "".join(f"const f{n} = page => f{n + 1}(page);" for n in range(30)) + f"async function f30(page) {{ {SEE} }}"
    )
    assert outline(check_of(tmp_path, "await f0(page);", chain).plan) == ["gap act", "expect []"]
