"""Seeded properties of reading, on specs that are damaged or put together at random."""

import random
import re

import pytest

from specjudge.domain.check import Policy
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Gap, Step
from specjudge.domain.vocabulary import variables_in
from tests.compiler.writing import IMPORT, READONLY, check_of, read

SPEC = f"""// @qa-scenario: ACTIVE
{IMPORT}
class Shop {{
  constructor(readonly page, readonly rows = page.getByRole('row', {{ name: /a/i }})) {{}}
  async open({{ path = '/shop' }} = {{}}) {{ await this.page.goto(`${{path}}?n=${{Date.now()}}`); }}
}}
const it = test.extend({{ shop: async ({{ page }}, use) => {{ await use(new Shop(page)); }} }});

// @qa-live-policy: safe-interaction
it.describe('회원 😀', () => {{
	it.beforeEach(async ({{ shop }}) => shop.open());

	// @qa-live-policy: readonly
	it('lists', async ({{ shop, page }}) => {{
		for (const name of ['a', 'b']) await expect(page.getByText(name)).toBeVisible();
		const [, n] = [0, await shop.rows.count()];
		if (n > 1) {{ await shop.rows.first().click(); }} else throw new Error('none');
	}});

	// @qa-live-policy: skip
	it('pays', async ({{ page }}) => {{
		try {{ await Promise.all([page.waitForResponse(r => r.ok()), page.click('#pay')]); }} catch {{ return; }}
	}});
}});
"""
TOKENS = re.findall(r"\w+|\s+|.", SPEC)


def assert_what_is_not_typed_follows_a_gap(plan):
    for item in plan.items:
        if isinstance(item, Gap):
            return
        typed = item.action if isinstance(item, Step) else item.expectation
        assert typed is not None
        assert not (item.optional or item.repeats or (typed.locator and typed.locator.is_open))
        assert all(plan.variables[name].kind != "unknown" for name in variables_in(typed))


@pytest.mark.parametrize("seed", range(4))
def test_damage_never_crashes_the_reader(tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(60):
        tokens = list(TOKENS)
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(tokens) + 1)
            tokens[at : at + chance.choice([0, 1, 1, 8])] = chance.choices([*TOKENS, "\0", "⟦"], k=chance.randint(0, 2))
        text = "".join(tokens)
        try:
            project = read(tmp_path, {"a.spec.ts": re.sub("// @qa.*", "", text)}, defaults=READONLY)
        except UsageError:
            continue
        for planned in project.planned:
            assert_what_is_not_typed_follows_a_gap(planned.plan)


@pytest.mark.parametrize("seed", range(4))
def test_a_broken_annotation_never_gives_a_freer_policy(tmp_path, seed):
    chance = random.Random(seed)
    places = [at for found in re.finditer("@qa-.*", SPEC) for at in range(found.start(), found.end())]
    for _ in range(60):
        at = chance.choice(places)
        text = SPEC[:at] + chance.choice(["", " ", "_", "x", "Q", ":", "-", "@"]) + SPEC[at + chance.randint(0, 1) :]
        try:
            project = read(tmp_path, {"a.spec.ts": text})
        except UsageError:
            continue
        assert [planned.check.policy for planned in project.planned] == [Policy.READONLY, Policy.SKIP], text


def test_removing_a_tests_only_policy_is_an_error(tmp_path):
    text = SPEC.replace("// @qa-live-policy: safe-interaction", "").replace("// @qa-live-policy: skip", "")
    with pytest.raises(UsageError, match=r"a\.spec\.ts:22: the test has no policy"):
        read(tmp_path, {"a.spec.ts": text})


WRAPPERS = [
    "if (flag) {{ {} }}", "if (flag) {{ x = 1; }} else {{ {} }}", "if (flag) return; {}", "while (flag) {{ x++; {} }}",
    "for (const a of things) {{ if (a) break; {} }}", "for (const a of [1]) {{ {} }}", "try {{ {} }} catch {{}}",
    "try {{ risky(); }} catch {{ {} }}", "try {{ risky(); }} finally {{ {} }}", "switch (kind) {{ case 1: {} }}",
    "await test.step('s', async () => {{ {} }});", "await unread(async () => {{ {} }});",
    "await expect(async () => {{ {} }}).toPass();", "things.forEach(async () => {{ {} }});",
    "await Promise.all(things.map(async () => {{ {} }}));", "await Promise.race([(async () => {{ {} }})()]);",
    "page.on('load', async () => {{ {} }});", "await page.route('**', async route => {{ {} }});",
    "await (new (class {{ async m() {{ {} }} }})).m();", "await risky().catch(async () => {{ {} }});",
    "await new Promise(async done => {{ {} }});", "page.once('dialog', async d => {{ {} d.accept(); }});",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(4))
def test_each_assertion_is_one_clause_however_it_is_nested(tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(25):
        body, count = "", chance.randint(1, 4)
        for number in range(count):
            body = chance.choice(WRAPPERS).format(f"await expect(page).toHaveTitle('{number}'); {body}")
        plan = check_of(tmp_path, f"let x = 0; {body}").plan
        assert [clause.expectation.expected for clause in plan.clauses] == [*map(str, reversed(range(count)))], body
        assert_what_is_not_typed_follows_a_gap(plan)


def test_a_spec_as_windows_saves_it_reads_the_same(tmp_path):
    clean = read(tmp_path / "clean", {"my specs/a.spec.ts": SPEC}).planned
    saved = read(tmp_path / "saved here", {"my specs/a.spec.ts": "\ufeff" + SPEC.replace("\n", "\r\n")}).planned
    assert saved == clean
    assert [planned.check.suite for planned in saved] == [("회원 😀",)] * 2
