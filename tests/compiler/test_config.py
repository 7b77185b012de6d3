"""What a check takes from its Playwright project."""

import re
from importlib.resources import files

import pytest

from specjudge.compiler import USE_OPTIONS
from specjudge.domain.errors import UsageError
from tests.compiler.writing import IMPORT, READONLY, check_of, outline, read

GO = "await page.goto('/');"
PHONE = "{ projects: [{ name: 'phone', use: devices['Pixel 7'] }, { name: 'desk', use: devices['Desktop Chrome'] }] }"


def project_of(root, settings, body=GO, above="", fixtures="page", **config):
    text = f"import {{ defineConfig, devices }} from '@playwright/test';\nexport default defineConfig({settings});"
    spec = f"{IMPORT}{above}\nit('t', async ({{ {fixtures} }}, info) => {{ {body} }});"
    return read(root, {"playwright.config.ts": text, "a.spec.ts": spec}, defaults=READONLY, **config)


def planned_with(*args, **more):
    return project_of(*args, **more).planned[0]


def test_every_option_of_the_installed_playwright_has_a_row():
    types = files("playwright").joinpath("driver/package/types/types.d.ts").read_text("utf-8")
    block = types.partition("export interface BrowserContextOptions {")[2].partition("\n}")[0]
    names = set(re.findall(r"^  (\w+)\?:", block, re.MULTILINE))
    assert "isMobile" in names
    assert names - USE_OPTIONS.keys() <= {"logger", "recordHar", "recordVideo", "strictSelectors"}  # no fixtures


@pytest.mark.parametrize(
    ("body", "config", "name"),
    [
        (GO, {}, "desk"),
        (GO, {"project": "phone"}, "phone"),
        (f"test.skip(!isMobile); {GO}", {}, "phone"),
        (f"test.skip(info.project.name !== 'phone'); {GO}", {}, "phone"),
        (f"test.skip(browserName !== 'chromium' || isMobile); {GO}", {}, "desk"),
    ],
)
def test_which_project_judges_a_test(tmp_path, body, config, name):
    planned = planned_with(tmp_path, PHONE, body, fixtures="page, isMobile, browserName", **config)
    assert (planned.check.project, planned.check.skip_reason, planned.plan.gaps) == (name, "", [])
    assert planned.check.use.context.get("is_mobile", False) is (name == "phone")
    assert (planned.check.use.viewport[0] < 500) is (name == "phone")


def test_a_project_that_does_not_exist_is_an_error(tmp_path):
    with pytest.raises(UsageError, match=r"no project called tablet\. It has: desk, phone"):
        project_of(tmp_path, PHONE, project="tablet")


def test_each_role_has_its_own_storage_state(tmp_path):
    settings = """{ projects: [{ name: 'reader', testMatch: 'b.spec.ts', use: { storageState: 'reader.json' } },
                               { name: 'owner', testMatch: 'a.spec.ts', use: { storageState: 'owner.json' } }] }"""
    assert planned_with(tmp_path, settings).check.use.project_storage_state == "owner.json"
    reset = planned_with(tmp_path, settings, above="test.use({ storageState: undefined });").check.use
    assert (reset.project_storage_state, reset.signed_out) == ("owner.json", False)


def test_a_storage_state_written_in_place_is_no_part_of_the_check(tmp_path):
    project = project_of(tmp_path, "{ use: { storageState: { cookies: [{ name: 'sid', value: 'hush' }] } } }")
    (planned,) = project.planned
    assert project.storage_states[planned.check.id] == {"cookies": [{"name": "sid", "value": "hush"}]}
    assert "hush" not in planned.model_dump_json()


def test_configs_are_merged_as_define_config_does(tmp_path):
    base = "{ use: { locale: 'de' }, expect: { timeout: 7 }, projects: [{ name: 'a', use: { hasTouch: true } }] }"
    more = "{ use: { timezoneId: 'UTC' }, expect: {}, projects: [{ name: 'a', use: { locale: undefined } }] }"
    use = planned_with(tmp_path, f"{base}, {more}").check.use
    assert (use.locale, use.timezone, use.expect_timeout, use.context) == ("de", "UTC", 7, {"has_touch": True})


@pytest.mark.parametrize(
    ("use", "lines"),
    [
        ("trace: process.env.TRACE, offline: false, launchOptions: { args: ['--no-sandbox'] }", []),
        ("contextOptions: { reducedMotion: 'reduce' }", []),
        ("offline: true", ["gap script"]),
        ("launchOptions: { args: ['--lang=de'] }", ["gap script"]),
        ("locale: process.env.LOCALE ?? 'de'", ["gap script"]),
        ("...devices['iPhone 13']", ["gap script"]),
        ("...devices['No such phone']", ["gap script"]),
        ("storageState: process.env.STATE", ["gap setup"]),
    ],
)
def test_an_option_is_honoured_harmless_or_a_gap(tmp_path, use, lines):
    assert outline(planned_with(tmp_path, f"{{ use: {{ {use} }} }}").plan) == [*lines, 'goto "/"']


@pytest.mark.parametrize(
    ("value", "above", "title"),
    [
        ("'EUR'", "", "EUR"),
        ("undefined", "", "USD"),
        ("'EUR'", "it.use({ currency: 'CHF' });", "CHF"),
        ("'EUR'", "it.use({ currency: undefined });", "EUR"),
        ("process.env.CURRENCY", "", "⟦currency⟧"),
    ],
)
def test_the_config_sets_a_fixtures_option(tmp_path, value, above, title):
    above = f"const it = test.extend({{ currency: ['USD', {{ option: true }}] }}); {above}"
    body = "await expect(page).toHaveTitle(currency);"
    planned = planned_with(tmp_path, f"{{ use: {{ currency: {value} }} }}", body, above, "page, currency")
    assert planned.plan.clauses[0].expectation.expected == title


def test_a_project_for_another_site_needs_its_base_url(tmp_path):
    settings = """{ use: { baseURL: 'http://localhost:1' }, projects: [{ name: 'chromium', testIgnore: 'a.*' },
                    { name: 'admin', testMatch: 'a.*', use: { baseURL: 'http://localhost:2' } }] }"""
    assert "[projects.admin]" in planned_with(tmp_path, settings, base_url="https://s.test").plan.other_site
    given = {"admin": {"base_url": "https://admin.s.test"}}
    assert planned_with(tmp_path, settings, base_url="https://s.test", projects=given).plan.other_site == ""


@pytest.mark.parametrize(("own", "path"), [("/shop/", ""), ("/shop/de/", "./de/"), ("/help/", "/help/")])
def test_the_sub_path_of_a_base_url_is_kept(tmp_path, own, path):
    settings, above = "{ use: { baseURL: 'https://a.test/shop/' } }", f"test.use({{ baseURL: 'https://a.test{own}' }});"
    planned = planned_with(tmp_path, settings, "await page.goto(`${baseURL}x`);", above, "page, baseURL")
    assert (planned.check.use.base_path, outline(planned.plan)) == (path, [f'goto "https://a.test{own}x"'])


def test_a_url_that_starts_with_the_base_url_has_its_sub_path(tmp_path):
    settings, body = "{ use: { baseURL: 'https://a.test/shop' } }", "await page.goto(`${baseURL}/x`);"
    assert outline(planned_with(tmp_path, settings, body, fixtures="page, baseURL").plan) == ['goto "/shop/x"']


def test_a_spec_sets_an_option_back_to_its_default(tmp_path):
    planned = planned_with(tmp_path, "{ use: { hasTouch: true } }", above="test.use({ hasTouch: false });")
    assert planned.check.use.context == {}


@pytest.mark.parametrize(
    ("above", "body", "timeout"),
    [
        ("", "", 9000),
        ("", "test.slow(); test.slow();", 27000),
        ("", "test.slow(false); test.setTimeout(0);", 0),
        ("test.describe.configure({ timeout: 50 });", "info.setTimeout(info.timeout + 1);", 51),
    ],
)
def test_the_timeout_of_a_test(tmp_path, above, body, timeout):
    planned = planned_with(tmp_path, "{ timeout: process.env.CI ? 9000 : 10 }", f"{body} {GO}", above)
    assert planned.plan.timeout == timeout


def test_default_timeouts_are_written_into_the_steps(tmp_path):
    click = "await page.locator('a').click();"
    body = f"""{click} context.setDefaultTimeout(1); {click} page.setDefaultTimeout(0); {click} {GO}
        page.setDefaultNavigationTimeout(3); {GO} await page.goto('/', {{ timeout: 4, waitUntil: 'commit' }});"""
    actions = check_of(tmp_path, body).plan.actions
    assert [action.options.get("timeout") for action in actions] == [None, 1, 0, 0, 3, 4]
    assert actions[-1].options["wait_until"] == "commit"


@pytest.mark.parametrize(
    ("given", "options"),
    [("{ value: 'a' }", {"value": "a"}), ("[{ label: 'a' }, { label: 'b' }]", {"label": ["a", "b"]}), ("'a'", {})],
)
def test_the_forms_of_select_option(tmp_path, given, options):
    assert check_of(tmp_path, f"await page.locator('a').selectOption({given});").plan.actions[0].options == options


def test_a_mixed_list_of_options_is_a_gap(tmp_path):
    plan = check_of(tmp_path, "await page.locator('a').selectOption(['a', { label: 'b' }]);").plan
    assert outline(plan) == ["gap act"]
