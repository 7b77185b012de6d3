"""What a gap may do, and which gaps end a test's writes."""

import pytest

from tests.compiler.writing import check_of, checks_of

CLICK = "await page.locator('a').click();"


@pytest.mark.parametrize(
    ("statement", "effect"),
    [
        ("await kit.clickSave(page);", "drives"),
        ("await kit.waitUntilReady(page);", "unclear"),
        ("const name = await nameOf(page);", "unclear"),
        ("await page.waitForURL(url => url.port === '1');", "looks"),
        ("await page.locator('a').evaluate((el) => el.click());", "drives"),
        ("await page.locator('a').evaluate((el) => { window.dry = true; el.click(); });", "mixed"),
        ("await page.waitForFunction(() => matchMedia('print').matches);", "looks"),
        ("await page.evaluate(() => { let n = 0; n += document.querySelectorAll('li').length; document.body.scrollTop = n; });", "looks"),
        ("const state = await page.evaluate(() => app.probelaufEinschalten());", "unclear"),
        ("await page.waitForFunction(() => window.sandbox());", "unclear"),
        ("await page.evaluate(() => { delete window.live; });", "unclear"),
        ("await page.evaluate('window.ready');", "unclear"),
        ("await page.addInitScript(() => scrollTo(0, 0));", "unclear"),
        ("await page.clock.fastForward('30:00');", "unclear"),
    ],
)  # fmt: skip
def test_effect(tmp_path, statement, effect):
    assert check_of(tmp_path, statement).plan.gaps[0].effect == effect


@pytest.mark.parametrize(
    ("body", "ends_writes"),
    [
        (f"test.skip(process.env.TARGET === 'staging'); {CLICK}", True),
        (f"if (await page.locator('b').isVisible()) test.fixme(); {CLICK}", False),
        (f"if (process.env.TARGET === 'staging') return; {CLICK}", True),
        (f"if (process.env.ALLOW_WRITES) {{ {CLICK} }}", True),
        (f"const local = baseURL.includes('localhost') ? 1 : 0; if (local) {CLICK}", True),
        (f"if (test.info().project.name === 'local') {CLICK}", True),
        (f"if (await page.locator('b').isVisible()) {CLICK}", False),
        (f"if (process.env.CI) await page.waitForTimeout(5); {CLICK}", False),
    ],
)
def test_what_only_the_environment_decides_ends_writes(tmp_path, body, ends_writes):
    plan = check_of(tmp_path, body).plan
    (click,) = (item for item in plan.items if item.kind == "step" and item.action.interacts)
    assert any(item.kind == "gap" and item.ends_writes for item in plan.before(click.id)) is ends_writes


def test_a_test_that_may_not_be_declared_may_not_write(tmp_path):
    (planned,) = checks_of(tmp_path, f"if (process.env.LOCAL) {{ test('t', async ({{ page }}) => {{ {CLICK} }}); }}")
    assert planned.plan.items[0].ends_writes


def test_each_clean_up_is_due_from_where_playwright_would_run_it(tmp_path):
    body = f"{CLICK} try {{ {CLICK} try {{ {CLICK} }} finally {{ {CLICK} }} }} finally {{ {CLICK} {CLICK} }}"
    plan = check_of(tmp_path, body, f"test.afterEach(async ({{ page }}) => {{ {CLICK} }});").plan
    assert [(one.armed_at, one.items) for one in plan.cleanups] == [
        ("s3", ("s4",)), ("s2", ("s5", "s6")), ("s1", ("s7",)),
    ]  # fmt: skip
