"""Which checks a file declares, and the limits of reading it."""

import pytest

from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, READONLY, check_of, checks_of, outline, read

BODY = "async ({ page }) => { await page.reload(); }"


@pytest.mark.parametrize(
    ("spec", "titles"),
    [
        (f"import {{ test as it }} from '@playwright/test'; it('a', {{ tag: '@x' }}, {BODY});", ["a"]),
        (f"const {{ test }} = require('@playwright/test'); test.only('a', {BODY});", ["a"]),
        (f"import {{ test }} from '@acme/e2e'; test('a', {BODY});", ["a"]),
        (f"import {{ asAdmin }} from '@acme/e2e'; asAdmin.describe('d', () => asAdmin('a', {BODY}));", ["a"]),
        (f"for (const [n, s] of Object.entries({{ a: 1, b: 2 }})) test(`${{n}} ${{s}}`, {BODY});", ["a 1", "b 2"]),
        (f"enum Role {{ A = 'x' }} Object.values(Role).forEach(role => test(role + '!', {BODY}));", ["x!"]),
        (f"for (const user of loadUsers()) test(`as ${{user.name}}`, {BODY});", ["`as ${user.name}`"]),
        (f"const make = () => {BODY}; test('a', make()); test('b', unread());", ["a", "b"]),
        (f"test('회원 \\u{{1F600}}', {BODY});", ["회원 😀"]),
        (f"test.skip(flag, 'no test'); /x/.test('y'); // test('c', {BODY})", []),
        (f"const neverCalled = () => test('d', {BODY});", []),
    ],
)  # fmt: skip
def test_declarations(tmp_path, spec, titles):
    assert [planned.check.title for planned in checks_of(tmp_path, spec)] == titles


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        (f"test.skip('a', {BODY});", "test.skip"),
        (f"test.fail('a', {BODY});", "test.fail"),
        (f"test.describe.fixme('d', () => {{ test('a', {BODY}); }});", "test.describe.fixme"),
        (f"test.skip(({{ browserName }}) => browserName === 'chromium', 'why'); test('a', {BODY});", "test.skip: why"),
        (f"test.skip(({{ browserName }}) => browserName === 'webkit'); test('a', {BODY});", ""),
        ("test('a', async ({ page }) => { test.skip(); await page.reload(); });", "test.skip"),
        ("test('a', async ({ page }, info) => { if (flag) info.skip(); await page.reload(); });", ""),
        ("test('a', async ({ request }) => { await request.get('/'); });", "the test uses no page (API only)"),
        ("test('a', async ({ page }) => {});", ""),
    ],
)
def test_skip_reasons(tmp_path, spec, reason):
    assert checks_of(tmp_path, spec)[0].check.skip_reason == reason


def test_suites_and_serial_groups(tmp_path):
    spec = f"""
        test.describe.serial('a', () => {{ test('1', {BODY}); test.describe('b', () => test('2', {BODY})); }});
        test.describe(() => {{ test('3', {BODY}); test.describe.configure({{ mode: 'serial' }}); }});
        test('4', {BODY});
    """
    checks = [planned.check for planned in checks_of(tmp_path, spec)]
    assert [check.suite for check in checks] == [("a",), ("a", "b"), (), ()]
    assert [check.serial for check in checks] == ["a.spec.ts › a", "a.spec.ts › a", "a.spec.ts", ""]


def test_ids_are_unique_and_survive_a_move(tmp_path):
    tests = [f"test('same', async ({{ page }}) => page.goto('/{path}'));\n" for path in "abb"]

    def ids(order):
        return sorted((outline(p.plan), p.check.id) for p in checks_of(tmp_path, "".join(order)))

    assert ids(tests) == ids(["\n", *reversed(tests)])
    assert len({identity for _, identity in ids(tests)}) == 3


def test_a_syntax_error_is_noted_and_costs_the_tests_that_touch_it(tmp_path):
    spec = f"{IMPORT}test('whole', {BODY});\ntest('broken', async ({{ page }}) => {{ await page.goto('/' +); }});\n"
    project = read(tmp_path, {"a.spec.ts": spec}, defaults=READONLY)
    whole, broken = (planned.plan for planned in project.planned)
    assert project.notes == ["a.spec.ts:3: this part can't be parsed."]
    assert not whole.gaps
    assert (broken.items[0].kind, broken.clauses[-1].expectation) == ("gap", None)


def test_a_test_that_is_never_closed_hides_none_after_it(tmp_path):
    spec = f"test('open', async ({{ page }}) => {{\n  await page.reload();\ntest('next', {BODY});\n"
    checks = checks_of(tmp_path, spec)
    assert [(planned.check.title, bool(planned.plan.gaps)) for planned in checks] == [("open", True), ("next", True)]


def test_a_type_that_the_parser_stumbles_on_costs_nothing(tmp_path):
    above = "type Rows = import('x').Row[];\nconst go = async <T,>(page) => page.reload();"
    assert outline(check_of(tmp_path, "await go<string>(page);", above).plan) == ["reload"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (f"for (let i = 0; i < 1000000000; i++) test(`t${{i}}`, {BODY});", "more than 1,000 times"),
        (f"const x = {'[' * 5000}{']' * 5000};", "nested"),
        (f"// {'x' * 1_000_000}", "larger than the limit"),
    ],
    ids=["loop", "nesting", "size"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, spec, message):
    with pytest.raises(UsageError, match=message):
        checks_of(tmp_path, spec)


@pytest.mark.parametrize(
    "body",
    [
        f"{'{' * 3000} await page.reload(); {'}' * 3000}",
        "for (let a = 0; a < 99; a++) for (let b = 0; b < 99; b++) for (let c = 0; c < 99; c++) a + b + c;",
    ],
    ids=["nesting", "unfolding"],
)
def test_a_test_past_a_limit_ends_in_a_gap_and_a_clause(tmp_path, body):
    assert outline(check_of(tmp_path, body).plan)[-2:] == ["gap act", "expect []"]


def test_a_helper_past_the_import_depth_may_hide_an_assertion(tmp_path):
    files = {f"m{n}.ts": f"import {{ go as next }} from './m{n + 1}'; export const go = next;" for n in range(20)}
    files["m20.ts"] = "export const go = page => page.reload();"
    plan = check_of(tmp_path, "await go(page);", "import { go } from './m0';", files).plan
    assert outline(plan) == ["gap act", "expect []"]


def test_a_live_rule_in_a_test_that_a_syntax_error_has_torn_apart_ends_in_an_error(tmp_path):
    spec = """// @qa-live-policy: mock-judgment
        \x1b[32mtest('t', async ({ page }) => {\x1b[0m
          // @qa-live-rule: shown[0] === 'a'
          await expect(page.getByTestId('total')).toHaveText('12');
        });"""
    with pytest.raises(UsageError, match="Mend the syntax"):
        checks_of(tmp_path, spec)
