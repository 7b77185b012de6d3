"""Values: worked out while planning, written as formulas, or unknown. Never stale."""

import pytest

from specjudge.formulas import ThrownError, Values
from tests.compiler.against_v8 import compare
from tests.compiler.writing import check_of, checks_of, outline

A = 'locator("a")'
CLICK = "await page.locator('a').click();"


def title_of(root, setup, expression, above="", others=None):
    """The value that the plan expects, or None if it has a gap."""
    plan = check_of(root, f"{setup}\nawait expect(page).toHaveTitle(`${{{expression}}}`);", above, others).plan
    return None if plan.gaps else plan.clauses[-1].expectation.expected


@pytest.mark.parametrize("first_seed", [0, 200])
def test_random_programs_mean_what_they_mean_in_v8(tmp_path, first_seed):
    counts, disagreements = compare(tmp_path, range(first_seed, first_seed + 200))
    assert not disagreements, disagreements[0]
    assert counts["without_gap"] > 140
    assert counts["without_gap_with_formulas"] > 60


@pytest.mark.parametrize(
    ("setup", "expression", "title"),
    [
        ("", "0.1 + 0.2", "0.30000000000000004"),
        ("", "1e21 + ' ' + 1 / 0 + ' ' + -0", "1e+21 Infinity 0"),
        ("", "(1234.5).toLocaleString('de-DE')", "1.234,5"),
        ("", "'😀'.length + 'a-b'.replace(/-/, '$&$&')", "2a--b"),
        ("", "[10, 9, 1].sort()", "1,10,9"),
        ("", "new URL('/ü?a=1', 'https://x.test').pathname", "/%C3%BC"),
        ("", "new Date('2020-03-04T12:00:00Z').getUTCMonth()", "2"),
        ("const cart = [{ qty: 1 }]; cart.find(i => i.qty).qty += 1;", "cart[0].qty", "2"),
        ("const all = []; ['a'].reduce((list, x) => { list.push(x); return list; }, all);", "all", "a"),
        ("const a = { n: 1 }; Object.assign(a, { n: 2 });", "a.n", "2"),
        ("const seen = new Set(); seen.add(1); seen.add(1);", "seen.size", "1"),
        ("const l = [1, 2]; let i = 0; l[i++] += 5;", "l + ':' + i", "6,2:1"),
        ("const fns = []; for (let i = 0; i < 2; i++) fns.push(() => i);", "fns.map(f => f())", "0,1"),
        ("const box = { x: 1, width: 8 };", "box!.x + box!.width / 2", "5"),
        (
            "const a = { n: [2], no: false };",
            "[-a!.n[0], !a!.no, typeof a!.n![0], 1 + a.n[0]! * 3]",
            "-2,true,number,7",
        ),
        ("const a = { n: 1 }, b = { n: 2 };", "[a ? a : b!.n, a ?? b!.n].map((x) => x === a)", "true,true"),
        ("const f = async () => 3, all = { f };", "await all!.f!()", "3"),
        ("var v = 1; { var v; }", "v", "1"),
        ("enum E { A = 2, B }", "E[3] + E.B", "B3"),
        ("const f = async () => false;", "f() ? 'promise' : 'no'", "promise"),
        ("const a = { inner: { n: 1 } }; unread(a);", "a.inner.n", None),
        ("const a = { n: 1 }; (flag ? a : {}).n = 2;", "a.n", None),
        ("const a = { n: 1 }; Object.defineProperty(a, 'n', { value: 2 });", "a.n", None),
        ("String.prototype.trim = () => 'x';", "' a'.trim()", None),
        ("class A { m() { return 1; } } A.prototype.m = () => 2;", "new A().m()", None),
        ("const re = /a/g; re.test('a');", "re.test('a')", None),
        ("let n = 0; const f = async () => { await 0; n = 1; }; f();", "n", None),
        ("let n = 0; const f = async () => { await 0; n = 1; }; f().then(() => {});", "n", None),
        ("let n = 1; const f = async () => { await 0; return n; }; const p = f(); n = 2;", "await p", None),
        ("const fns = [() => 4];", "fns[0]()", "4"),
        ("let n = 0; n ||= n++;", "n", "0"),
        ("const a = Object.freeze({ n: 1 }); a.n = 2;", "a.n", None),
        ("JSON.parse('{');", "1", None),
        ("const start = Date.now();", "Date.now() - start", None),
    ],
)
def test_known_values(tmp_path, setup, expression, title):
    assert title_of(tmp_path, setup, expression) == title


def test_a_prototype_edit_in_an_imported_file_counts(tmp_path):
    others = {"patch.ts": "String.prototype.trim = () => 'x';\nexport const unused = 1;"}
    assert title_of(tmp_path, "", "' a'.trim()", "import { unused } from './patch';", others) is None


def test_what_another_test_changes_through_an_alias_is_unknown(tmp_path):
    spec = """
        const cart = [{ qty: 1 }];
        test('changes', async ({ page }) => { const [first] = cart; first.qty = 2; await page.reload(); });
        test('reads', async ({ page }) => { await expect(page).toHaveTitle(`${cart[0].qty}`); });
    """
    assert [bool(one.plan.gaps) for one in checks_of(tmp_path, spec)] == [False, True]


@pytest.mark.parametrize(
    ("body", "shown", "held"),
    [
        ("t.sort(); expect(t).toEqual(['a', 'b']);", ["b", "a"], True),
        ("t.shift(); expect(t).toHaveLength(2);", ["b", "a"], False),
        ("expect(t).toEqual([...t].sort());", ["b", "a"], False),
        ("const n = t.map((x: string) => Number(x.trim()!)); expect(n.every((x, i) => !i || x >= n[i - 1])).toBe(true);", [" 9", "10"], True),
        ("expect(t.find(x => x === 'c')?.length).toBeUndefined();", ["a"], True),
        ("expect(['a', 'b']).toContain(t[0]);", ["c"], False),
        ("expect(t[0]).toBe(3);", ["3"], False),
        ("expect(t).toBe([...t]);", ["a"], False),
        ("expect({ first: t[0] }).toEqual({ first: '\"⟦t⟧' });", ['"⟦t⟧'], True),
        ("expect(new URL(t[0]).searchParams.get('q')).toBe('a b');", ["https://x.test/?q=a+b"], True),
        ("if (t.length > 1) throw new Error('too many');", ["a", "b"], False),
    ],
)  # fmt: skip
def test_formulas_on_captured_values(tmp_path, body, shown, held):
    plan = check_of(tmp_path, f"const t = await page.locator('a').allTextContents(); {body}").plan
    assert not plan.gaps
    assert Values(plan.variables, {"t": shown}).decide(plan.clauses[0].expectation).held is held


def test_an_optional_chain_breaks_off_only_where_it_is_optional(tmp_path):
    body = "const t = await page.locator('a').getAttribute('x'); expect(t?.match(/a/).length).not.toBe(5);"
    plan = check_of(tmp_path, body).plan
    assert Values(plan.variables, {"t": None}).decide(plan.clauses[0].expectation).held
    with pytest.raises(ThrownError):
        Values(plan.variables, {"t": "b"}).decide(plan.clauses[0].expectation)


def test_a_pattern_made_from_a_captured_text_is_not_escaped(tmp_path):
    plan = check_of(tmp_path, "const t = await page.title(); await expect(page).toHaveURL(new RegExp(`/${t}$`));").plan
    assert Values(plan.variables, {"t": "a.b"}).for_browser(plan.clauses[0].expectation).expected.source == "/a.b$"


@pytest.mark.parametrize(("count", "taken"), [(0, []), (1, ["reload"]), (2, ["back", "reload"])])
def test_the_harness_takes_the_branch(tmp_path, count, taken):
    body = """
        const n = await page.locator('a').count();
        if (!n) return;
        if (n > 1) await page.goBack();
        await page.reload();
    """
    plan = check_of(tmp_path, body).plan
    values = Values(plan.variables, {"n": count})
    assert not any(item.kind == "gap" or item.optional for item in plan.items)
    assert [item.action.kind for item in plan.items[1:] if values.applies(item)] == taken


@pytest.mark.parametrize(
    "statement",
    [
        "const html = await page.content();",
        "if (process.env.CI) console.log('on CI');",
        "const today = new Date().toISOString(); for (const part of today.split('-')) console.log(part);",
    ],
)
def test_an_unused_value_is_no_gap(tmp_path, statement):
    assert outline(check_of(tmp_path, f"{statement} {CLICK}").plan) == [f"click {A}"]


def test_a_read_that_is_used_stays_a_gap(tmp_path):
    plan = check_of(tmp_path, "expect(await page.content()).toContain('x');").plan
    assert outline(plan) == ["gap value", 'expect a value toContain("x")']


def test_a_read_that_is_not_awaited_is_a_promise(tmp_path):
    plan = check_of(tmp_path, "expect(page.locator('a').count()).toBe(1);").plan
    assert plan.clauses[0].expectation is None


def test_assertions_outside_the_test_are_listed_as_left_out(tmp_path):
    above = "expect(process.env.KEY).toBeTruthy();\ntest.beforeAll(async () => { expect(await seed()).toBe(1); });"
    plan = check_of(tmp_path, CLICK, above).plan
    assert [(one.line, one.reason) for one in plan.left_out] == [
        (2, "it runs when the file is loaded"), (3, "beforeAll is not carried out"),
    ]  # fmt: skip


SEE = "expect(page.locator('b')).toBeVisible()"


@pytest.mark.parametrize(
    "body",
    [
        f"await Promise.all([page.locator('a').click(), {SEE}]);",
        f"await Promise.all([{SEE}, page.locator('a').click()]);",
        f"const seen = {SEE}; {CLICK} await seen;",
    ],
)
def test_an_expectation_runs_beside_the_action(tmp_path, body):
    plan = check_of(tmp_path, f"{body} await {SEE};").plan
    assert [(item.id, getattr(item, "beside_until", "")) for item in plan.items] == [
        ("c1", "s1"),
        ("s1", ""),
        ("c2", ""),
    ]


def test_a_non_null_mark_in_a_formulas_callback_keeps_its_place(tmp_path):
    body = "const names = await page.locator('a').allTextContents();"
    plan = check_of(tmp_path, body + "expect(names.map((name) => 1 + name!.length)).toEqual([3]);").plan
    assert Values(plan.variables, {"names": ["ab"]})[plan.clauses[0].expectation.subject] == [3]
