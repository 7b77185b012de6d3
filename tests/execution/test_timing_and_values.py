"""A check measures when Playwright would, and works out values and branches as the test's own code would."""

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json
from tests.support.steps import BROKEN, DOUBTED, SPEC, UNSURE, on, press, visible

SAVING = """<h1>Form</h1><p hidden>Saving</p><button onclick="const p = this.previousSibling; p.hidden = false;
  this.disabled = true; fetch('/slow').then(() => { p.hidden = true; this.disabled = false })">Save</button>"""
ROUTES = {
    "/list": "<h1>Fruit</h1><ul><li> Pear <li>Apple</ul><p>$1,250</p>",
    "/late": "<h1>Fruit</h1><ul></ul><script>fetch('/slow').then(() => { document.querySelector('ul').innerHTML = '<li>Pear' })</script>",
    "/saving": SAVING,
    "/flash": "<h1>Form</h1><p hidden>Busy</p><button onmousedown='this.previousSibling.hidden = false' onmouseup='this.previousSibling.hidden = true'>Hold</button>",
    "/%C3%BCber%20uns": "<h1>Über</h1>",
    "/select": "<select><option value=a>b<option value=b>c</select>",
    "/tabs": "<a href=/list target=_blank>One</a><button onclick=\"setTimeout(() => window.open('/saving'), 700)\">Two</button>",
    "/hover": """<style>.row button, .never { opacity: 0; transition: opacity 9s } .row:hover button { opacity: 1 }
        .skip { position: absolute; left: -9999px } .skip:focus { left: 0 }</style><a class=skip href=#a>Skip</a>
        <div class=row style="margin-top:200px">Row <button>Edit</button></div><button class=never>Never</button>""",
    "/loading": "<h1>Fruit</h1><img src=/slow>",
}
TEXTS, COUNT = (
    "const texts = await page.locator('li').allTextContents();",
    "const count = await page.locator('li').count();",
)
CASES = {
    "sorts what it read": (on("/list", TEXTS, "expect(texts.map((t) => t.trim()).sort()).toEqual(['Apple', 'Pear']);"), "pass"),
    "finds it unsorted": (on("/list", TEXTS, "expect(texts).toEqual([...texts].sort().reverse());"), BROKEN),
    "parses a price": (
        on("/list", "expect(Number((await page.locator('p').innerText()).replace(/[$,]/g, ''))).toBeGreaterThan(999);"), "pass"),
    "throws on what it read": (
        on("/list", "expect((await page.locator('p').getAttribute('id')).trim()).toBe('');"), BROKEN),
    "has a JavaScript pattern": (on("/list", r"await expect(page.locator('p')).toHaveText(/(?<=^\$)(?<n>\d),[^]+/);"), "pass"),
    "takes a branch": (on("/list", COUNT, f"if (count > 1) {{ {visible('Pear')} }} else {{ {visible('Nope')} }}"), "pass"),
    "fails in a branch": (on("/list", COUNT, f"if (count > 1) {{ {visible('Nope')} }}"), BROKEN),
    "takes no branch": (on("/list", COUNT, f"if (count > 5) {{ {visible('Pear')} }}"), SPEC),
    "skips a branch only until loaded": (on("/late", visible("Fruit"), COUNT, f"if (count) {{ {visible('Nope')} }}"), DOUBTED),
    "reads too early": (on("/late", COUNT, "expect(count).toBe(1);"), SPEC),
    "reads a state that passes": (
        on("/saving", press("Save"), "expect(await page.getByRole('button').isDisabled()).toBe(true);"), "pass"),
    "expects beside a step": (
        on("/flash", f"await Promise.all([page.getByText('Hold').click({{ delay: 1200 }}), {visible('Busy')[6:-1]}]);"), "pass"),
    "misses beside a step": (
        on("/flash", f"await Promise.all([page.getByText('Hold').click(), {visible('Nope')[6:-1]}]);"), BROKEN),
    "waits with no limit": (on("/late", "await expect(page.locator('li')).toBeVisible({ timeout: 0 });"), "pass"),
    "gives up on a response": (
        on("/saving", "const saved = page.waitForResponse('**/slow', { timeout: 500 });", press("Save"), "await saved;", visible("Form")),
        BROKEN),
    "gives up on a page": ("await page.goto('/loading', { timeout: 1500 });" + visible("Fruit"), BROKEN),
    "compares a URL as a browser would": (on("/über uns", "await expect(page).toHaveURL('/a/../über uns');"), "pass"),
    "selects by value alone": (
        on("/select", "await page.locator('select').selectOption({ value: 'b' });", "await expect(page.locator('select')).toHaveValue('b');"),
        "pass"),
    "waits for its own popup": (
        on("/tabs", "const first = page.waitForEvent('popup');", "await page.getByText('One').click();", "await first;",
           "const second = page.waitForEvent('popup');", press("Two"), "await expect((await second).locator('h1')).toHaveText('Form');"),
        "pass"),
    "controls that show on hover and focus": (on("/hover", visible("Edit"), visible("Skip")), "pass"),
    "a control that no style shows": (on("/hover", visible("Never")), UNSURE),
}  # fmt: skip


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    with Site(ROUTES) as site:
        site.routes["/slow"] = lambda _: site.closing.wait(2.5) or as_json({})
        source = spec(*(check(title, body) for title, (body, _) in CASES.items()))
        return Project(tmp_path_factory.mktemp("timing"), site.url, "expect_timeout = 3", {"a": source}).nightly()


@pytest.mark.parametrize("title", CASES)
def test_verdict(outcome, title):
    assert outcome.verdict(title) == CASES[title][1], outcome.checks[title]["detail"]
