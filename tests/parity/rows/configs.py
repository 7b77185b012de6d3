"""What `playwright.config.ts` and `test.use` say. The timeouts are in `timing.py`."""

from tests.parity.table import BUTTON, DONE, SEEN, Config, Row, only_if, script

# Each `use` option, with a value that is not its default, and how a page can tell that it has it.
OPTIONS = {
    "viewport": ("{ width: 500, height: 400 }", "innerWidth === 500 && innerHeight === 400"),
    "locale": ("'de-DE'", "navigator.language === 'de-DE'"),
    "timezoneId": ("'Asia/Tokyo'", "new Date().getTimezoneOffset() === -540"),
    "colorScheme": ("'dark'", "matchMedia('(prefers-color-scheme: dark)').matches"),
    "userAgent": ("'Kiosk/2'", "navigator.userAgent === 'Kiosk/2'"),
    "hasTouch": ("true", "navigator.maxTouchPoints > 0"),
    "deviceScaleFactor": ("2", "devicePixelRatio === 2"),
    "reducedMotion": ("'reduce'", "matchMedia('(prefers-reduced-motion: reduce)').matches"),
    "forcedColors": ("'active'", "matchMedia('(forced-colors: active)').matches"),
    "contrast": ("'more'", "matchMedia('(prefers-contrast: more)').matches"),
    "permissions": ("['geolocation']", "(await navigator.permissions.query({ name: 'geolocation' })).state === 'granted'"),
    "geolocation": ("{ latitude: 48, longitude: 11 }", "await new Promise(say => navigator.geolocation.getCurrentPosition(at => say(at.coords.latitude === 48), () => say(false)))"),
}  # fmt: skip
USE_ALL = ", ".join(f"{name}: {value}" for name, (value, _) in OPTIONS.items())
SENSES_ALL = " && ".join(condition for _, condition in OPTIONS.values())
# Only a phone lays out a page with no viewport tag wider than its screen.
IS_MOBILE = "document.documentElement.clientWidth === 980"

MERGED = Config(
    "merged",
    f"""const base = defineConfig({{
      testDir: 'e2e', testIgnore: '**/*.ignored.spec.ts', expect: {{ timeout: 2000 }},
      use: {{ baseURL: '$ORIGIN/shop/', {USE_ALL}, currency: 'GBP' }},
      projects: [{{ name: 'chromium', use: {{ storageState: 'reader.json' }} }}],
    }});
    export default defineConfig(base, {{
      grepInvert: /@manual/,
      use: {{ testIdAttribute: 'data-qa', extraHTTPHeaders: {{ 'x-tenant': 'north' }}, currency: 'EUR' }},
      projects: [{{ name: 'chromium', use: {{ plan: 'pro' }} }}],
    }});""",
    "/shop/",
)
PROJECTS = Config(
    "projects",
    """export default defineConfig({
      testDir: 'e2e', expect: { timeout: 2000 }, use: { baseURL: '$ORIGIN', locale: 'de-DE', currency: 'GBP' },
      projects: [
        { name: 'chromium', testMatch: '**/*.any.spec.ts', use: { ...devices['Desktop Chrome'], storageState: 'reader.json' } },
        { name: 'owner', testMatch: /owner/, testIgnore: /former/, use: { storageState: 'owner.json', locale: 'fr-FR', currency: 'EUR' } },
        { name: 'phone', testMatch: '**/*.phone.spec.ts', grep: /@small/, grepInvert: /@manual/, use: { ...devices['Pixel 7'] } },
        { name: 'proxied', testMatch: '**/*.proxied.spec.ts', use: { proxy: { server: '$ORIGIN', bypass: '127.0.0.1' } } },
        { name: 'plain', testMatch: '**/*.plain.spec.ts', use: { testIdAttribute: 'data-qa', contextOptions: { screen: { width: 900, height: 800 } } } },
      ],
    });""",
)
WITH_OPTIONS = """import { test as base, expect } from '@playwright/test';
const test = base.extend({ currency: ['USD', { option: true }], plan: ['free', { option: true }] });"""


def senses(name, condition, **more):
    return Row(name, DONE, *only_if(condition, script("(async () => $IF && done())()")), **more)


def receives(name, header, value, **more):
    def page(should_have):
        return lambda hit: script("done()") * ((value in hit.headers.get(header, "")) == should_have)

    return Row(name, DONE, page(True), page(False), **more)


def shows(name, fixture, healthy, broken, **more):
    body, pages = f"await expect(it).toHaveText({fixture});", (f"<p id=it>{text}</p>" for text in (healthy, broken))
    return Row(name, body, *pages, head=WITH_OPTIONS, fixtures=f"page, {fixture}", **more)


def finds_by_test_id(name, **more):
    body = "await expect(page.getByTestId('total')).toBeVisible();"
    return Row(name, body, "<p data-qa=total>12</p>", "<p data-testid=total>12</p>", **more)


def never_runs(name, **more):
    return Row(name, "await expect(it).toBeVisible();", BUTTON, "", left_out=True, **more)


ROWS = [
    *(senses(f"use.{name}", condition, config=MERGED) for name, (_, condition) in OPTIONS.items()),
    receives("use.extraHTTPHeaders", "x-tenant", "north", config=MERGED),
    finds_by_test_id("use.testIdAttribute", config=MERGED),
    receives("use.storageState defineConfig: projects of one name are merged", "cookie", "reader", config=MERGED),
    shows("use.currency defineConfig: a fixture option, from the later config", "currency", "EUR", "GBP", config=MERGED),
    shows("use.plan: a fixture option of the merged project", "plan", "pro", "free", config=MERGED),
    Row("use.baseURL: a sub-path", "await page.goto('./$FOLDER/basket'); await expect(page).toHaveURL('$FOLDER/basket');",
        {"basket": ""}, {"basket": script("history.replaceState(null, '', location.pathname.replace('/shop', ''))")}, config=MERGED),
    never_runs("testIgnore", config=MERGED, file="ignored"),
    never_runs("grepInvert: tagged @manual", config=MERGED),

    receives("projects testDir: the main one's role", "cookie", "reader", config=PROJECTS),
    receives("projects testMatch: another one's role", "cookie", "owner", config=PROJECTS, file="owner"),
    senses("projects: inherits the top level's options", "navigator.language === 'de-DE'", config=PROJECTS),
    senses("projects: overrides the top level's options", "navigator.language === 'fr-FR'", config=PROJECTS, file="owner"),
    shows("projects: a fixture option", "currency", "EUR", "GBP", config=PROJECTS, file="owner"),
    senses("devices: a desktop", "navigator.userAgent.includes('Windows NT')", config=PROJECTS),
    senses("devices grep: a phone, tagged @small", f"{IS_MOBILE} && screen.width === 412 && navigator.maxTouchPoints > 0 && navigator.userAgent.includes('Pixel 7')", config=PROJECTS, file="phone"),
    senses("use.contextOptions use.screen", "screen.width === 900", config=PROJECTS, file="plain"),
    senses("use.proxy: the site stands in for one", "await fetch('http://proxied.invalid/', { mode: 'no-cors' }).then(() => true, () => false)", config=PROJECTS, file="proxied"),
    finds_by_test_id("use.testIdAttribute: of one project", config=PROJECTS, file="plain"),
    never_runs("grep: with no tag", config=PROJECTS, file="phone"),
    never_runs("grepInvert: of one project, tagged @small @manual", config=PROJECTS, file="phone"),
    never_runs("testIgnore: of one project", config=PROJECTS, file="former-owner"),
    never_runs("testMatch: no project has it", config=PROJECTS, file="stray"),

    senses("test.use: every option", SENSES_ALL, use=USE_ALL),
    senses("test.use use.isMobile", IS_MOBILE, use="isMobile: true, viewport: { width: 400, height: 700 }"),
    receives("test.use: a role", "cookie", "owner", use="storageState: 'owner.json'", config=PROJECTS),
    shows("test.use: a fixture option", "currency", "CHF", "GBP", use="currency: 'CHF'", config=PROJECTS),
    Row("test.use: a baseURL with a sub-path", f"await page.goto('basket'); {SEEN} await expect(it).toBeVisible();",
        {"basket": BUTTON}, {"basket": ""}, use="baseURL: '$ORIGIN$PAGE'"),
]  # fmt: skip
