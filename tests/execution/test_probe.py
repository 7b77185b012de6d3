"""The table of verdicts, with no agent. All checks run in one night."""

import json
import zipfile

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json, redirect
from tests.support.steps import BROKEN, DOUBTED, SITE, SPEC, UNSURE, hidden, press, visible

FORM = """<h1>Profile</h1><label>Name <input></label><p role=status></p>
<button onclick="fetch('API', {method: 'POST'}); document.querySelector('p').innerText = 'Saved'">Save</button>"""
CANCEL = """<h1>Plan</h1><button onclick="document.querySelector('dialog').show()">Cancel plan</button>
<dialog>Sure?<button onclick="fetch('/cancel-by-get'); this.parentNode.innerText = 'Cancelled'">Confirm</button></dialog>"""
ROUTES = {
    "/": """<title>Home</title><h1 class="big title" data-kind=a>Welcome</h1><ul><li>One<li>Two</ul>
        <select aria-label=Size><option>S<option value=m>Medium</select><label><input type=checkbox>Agree</label>
        <button disabled>Off</button><button onclick="list.append(document.createElement('li'))">More</button>
        <ol id=list></ol><a href=/second target=_blank>New tab</a><a href=/file download>Export</a>
        <p style="opacity:0">Faded</p><p style="color:transparent">Clear</p><p style="position:absolute;left:-9999px">Away</p>
        <p style="color:transparent;background:linear-gradient(red,blue);background-clip:text">Gradient</p>
        <div style="height:40px;overflow:auto" id=box><p>Scrolled past</p><p style="height:900px"></p></div>
        <script>box.scrollTop = 500</script><p style="margin-top:3000px">Far below</p>
        <iframe srcdoc="<p>Framed</p>"></iframe><div><template shadowrootmode=open><p>Shadowed</p></template></div>""",
    "/second": "<h1>Second</h1>",
    "/file": Answer("a,b", headers={"Content-Disposition": "attachment; filename=a.csv"}, type="text/csv"),
    "/settings/sso": "<h1>Single sign-on</h1><h2>500</h2><p>Loading dock</p>",
    "/blank": "",
    "/crashed": "<h1>Something went wrong</h1>",
    "/late-error": "<h1>List</h1><script>fetch('/slow').then(() => document.body.append('Failed to load'))</script>",
    "/polling": "<h1>Live</h1><script>setInterval(() => fetch('/second?' + Date.now()), 50)</script>",
    "/spinner": "<h1>List</h1><div role=progressbar>…</div>",
    "/late-alert": "<h1>Sync</h1><p id=x>Loading…</p><script>setTimeout(() => { x.role = 'alert'; x.innerText = 'Failed' }, 1500)</script>",
    "/limits": "<p>Up to 500 contacts</p><p>Trial</p><a href=/oops>Hide</a>",
    "/oops": Answer("<h1>Internal Server Error</h1>", 500),
    "/stuck-frame": "<h1>Host</h1><iframe src=/never></iframe>",
    "/endless": "<h1>Busy</h1><button onclick='for(;;);'>Go</button>",
    "/gone": Answer("<h1>Not found</h1><nav>Welcome</nav>", 404),
    "/error": Answer("", 500),
    "/gateway": Answer("<h1>Welcome</h1>", 503),
    "/forbidden": Answer("<h1>Access denied</h1>", 403),
    "/private": redirect("/login"),
    "/login": "<h1>Sign in</h1><input type=password><button>Sign in</button>",
    "/ask": "<button onclick=\"this.innerText = confirm('Sure?') ? 'Yes' : 'No'\">Ask</button>",
    "/upload": "<label>Avatar<input type=file onchange='document.body.append(this.files[0].size + ` bytes`)'></label>",
    "/telemetry": "<h1>Home</h1><script>fetch('/api/load', {method: 'POST'})</script>",
    "POST /api/failing": as_json({}, 500),
    "POST /api/dropped": lambda _: None,
    "/cancel": CANCEL,
} | {f"/form-{name}": FORM.replace("API", f"/api/{name}") for name in
     ("ok", "failing", "readonly", "mocked", "early", "cleanup", "judgment", "dropped")}  # fmt: skip


def case(path, body, verdict, policy="readonly"):
    return (f"await page.goto('{path}');\n" if path else "") + body, policy, verdict


SAVE = f"{press('Save')}\n{visible('Saved')}"
MOCK = "await page.route('**/api/**', (route) => route.fulfill({ json: {} }));\n"
CASES = {
    "matchers": case("/", """await expect(page).toHaveTitle(/hom/i);
        await expect(page).toHaveURL('/');
        const h1 = page.getByRole('heading', { level: 1 });
        await expect(h1).toHaveText('welcome', { ignoreCase: true });
        await expect(h1).toHaveAttribute('data-kind');
        await expect(h1).not.toHaveAttribute('data-kind', 'b');
        await expect(h1).toHaveClass(/(?<size>big)/);
        await expect(h1).toHaveCSS('display', 'block');
        await expect(page.locator('ul').getByRole('listitem')).toHaveText(['One', /Tw/]);
        await expect(page.locator('li').filter({ hasText: 'Two' }).or(page.locator('h6'))).toHaveCount(1);
        await expect(page.getByText('Off')).toBeDisabled();
        await page.getByLabel('Size').selectOption('m');
        await expect(page.getByLabel('Size')).toHaveValue('m');
        await page.getByLabel('Size').selectOption({ label: 'S' });
        await page.getByLabel('Agree').check();
        await expect(page.getByLabel('Agree')).toBeChecked();
        expect(await h1.textContent()).toContain('come');""", "pass"),
    "one more than before": case("/", f"""const rows = page.locator('li');
        const before = await rows.count();
        {press('More')}
        await expect(rows).toHaveCount(before + 1);""", "pass"),
    "not two more than before": case("/", f"""const rows = page.locator('li');
        const before = await rows.count();
        {press('More')}
        await expect(rows).toHaveCount(before + 2);""", BROKEN),
    "wrong text": case("/", "await expect(page.locator('h1')).toHaveText('Goodbye');", BROKEN),
    "a soft miss goes on": case("/", f"await expect.soft(page.locator('h1')).toHaveText('x');\n{visible('One')}", BROKEN),
    "control is gone": case("/", f"{press('Missing')}\n{visible('Welcome')}", BROKEN),
    "ambiguous locator": case("/", "await expect(page.locator('li')).toBeVisible();", BROKEN),
    "transparent text": case("/", visible("Faded"), BROKEN),
    "colourless text": case("/", visible("Clear"), BROKEN),
    "text off the page": case("/", visible("Away"), BROKEN),
    "text that can be seen": case("/", "\n".join(map(visible, ["Gradient", "Far below", "Scrolled past", "Shadowed"])), "pass"),
    "text in a frame": case("/", "await expect(page.frameLocator('iframe').getByText('Framed')).toBeVisible();", "pass"),
    "a new tab": case("/", """const opening = page.waitForEvent('popup');
        await page.getByText('New tab').click();
        const tab = await opening;
        await expect(tab.locator('h1')).toHaveText('Second');""", "pass"),
    "a download": case("/", f"""const download = page.waitForEvent('download');
        await page.getByText('Export').click();
        await download;
        {visible('Welcome')}""", "pass"),
    "a URL on localhost": case("http://localhost:3000/second", "await expect(page).toHaveURL('http://localhost:3000/second');", "pass"),
    "absent": case("/", visible("Welcome") + hidden("Oops"), "pass"),
    "absent among alarming words": case("/settings/sso", hidden("Oops") + visible("Single sign-on"), "pass"),
    "absent while polling": case("/polling", visible("Live") + hidden("Oops"), "pass"),
    "absent on a blank page": case("/blank", hidden("Oops"), "manual_review PRODUCT_DEFECT"),
    "absent on a crash screen": case("/crashed", hidden("Oops"), "manual_review PRODUCT_DEFECT"),
    "absent under a spinner": case("/spinner", hidden("Oops"), UNSURE),
    "absent only until loaded": case("/late-error", hidden("Failed to load") + visible("List"), DOUBTED),
    "counts none only until loaded": case("/late-alert", "expect(await page.getByRole('alert').count()).toBe(0);" + visible("Sync"), DOUBTED),
    "counts none before a step": case("/late-alert", f"""const alerts = await page.getByRole('alert').count();
        {visible('Sync')}
        await page.goto('/');
        expect(alerts).toBe(0);""", DOUBTED),
    "counts none": case("/", visible("Welcome") + "expect(await page.getByRole('alert').count()).toBe(0);", "pass"),
    "reads a spinner": case("/spinner", "expect(await page.getByRole('progressbar').count()).toBe(1);", "pass"),
    "absent after a link breaks": case("/limits", f"""{visible('Up to 500 contacts')}
        await page.getByText('Hide').click();
        {hidden('Trial')}""", "manual_review PRODUCT_DEFECT"),
    "absent on the 404 page that it expects": case("/gone", f"{hidden('Oops')}\n{visible('Not found')}", "pass"),
    "absent after its own entry failed": case("/login", f"{press('Sign in')}\n{hidden('Admin')}", SITE),
    "absent where it was turned away": case("/login", f"await page.goto('/private');\n{hidden('Admin')}", SITE),
    "absent on the form that it opens": case("/login", f"""{hidden('Required')}
        await page.locator('input').fill('wrong');
        {hidden('Required')}
        {press('Sign in')}
        await expect(page).toHaveURL(/login/);
        {hidden('Required')}""", "pass"),
    "a frame never loads": case("", "await page.goto('/stuck-frame', { waitUntil: 'domcontentloaded' });" + visible("Host"), "pass"),
    "a script never ends": case("/endless", f"{press('Go')}\n{hidden('Oops')}", BROKEN),
    "start page is gone": case("/gone", visible("Welcome"), BROKEN),
    "start page breaks": case("/error", hidden("Oops"), BROKEN),
    "expects the 404 page": case("/gone", visible("Not found"), "pass"),
    "behind a dead gateway": case("/gateway", visible("Welcome"), SITE),
    "refused": case("/forbidden", "await expect(page.locator('h1')).toBeVisible();", SITE),
    "expects to be turned away": case("/forbidden", visible("Access denied"), "pass"),
    "lands on another page": case("/private", "await expect(page.locator('h1')).toBeVisible();", SITE),
    "expects the login page": case("/private", "await expect(page).toHaveURL(/login/);", "pass"),
    "no start": case("", visible("Welcome"), SPEC),
    "asserts nothing": case("/", press("More"), SPEC),
    "has a gap": case("/", f"{visible('Welcome')}\nawait page.evaluate(() => app.go());", UNSURE),
    "fails before its gap": case("/", f"{visible('Nope')}\nawait page.evaluate(() => app.go());", BROKEN),
    "a bad selector": case("/", "await expect(page.locator('h1[')).toBeHidden();", UNSURE),
    "example matches": case("/", visible("Welcome"), "pass", "mock-judgment"),
    "example differs": case("/", visible("Mock"), SPEC, "mock-judgment"),
    "writes": case("/form-ok", SAVE, "pass", "safe-interaction"),
    "write gets 500": case("/form-failing", SAVE, "manual_review PRODUCT_DEFECT", "safe-interaction"),
    "write gets no answer": case("/form-dropped", SAVE, "manual_review PRODUCT_DEFECT", "safe-interaction"),
    "writes under readonly": case("/form-readonly", SAVE, "fail HARNESS_DEFECT"),
    "writes under mock-judgment": case("/form-judgment", SAVE, "fail HARNESS_DEFECT", "mock-judgment"),
    "mocks its write": case("", f"""{MOCK}await page.goto('/form-mocked');
        await page.getByLabel('Name').fill('x');
        await expect(page.getByLabel('Name')).toHaveValue('x');
        {SAVE}""", SPEC, "safe-interaction"),
    "stops before confirming": case("/cancel", f"""{press('Cancel plan')}
        await expect(page.getByRole('dialog')).toBeVisible();
        {press('Confirm')}
        {visible('Cancelled')}""", "pass", "safe-interaction-no-confirm"),
    "writes before anything held": case("/form-early", f"{visible('Profile')}\n{SAVE}", SPEC, "safe-interaction-no-confirm"),
    "dismisses a dialog": case("/ask", f"{press('Ask')}\n{visible('No')}", "pass"),
    "accepts a dialog": case("/ask", f"page.on('dialog', (d) => d.accept());\n{press('Ask')}\n{visible('Yes')}", "pass", "safe-interaction"),
    "may not accept a dialog": case("/ask", f"page.on('dialog', (d) => d.accept());\n{press('Ask')}\n{visible('Yes')}", SPEC),
    "uploads a fixture": case("/upload", f"await page.getByLabel('Avatar').setInputFiles('a.png');\n{visible('5 bytes')}", "pass", "safe-interaction"),
    "uploads another file": case("/upload", f"await page.getByLabel('Avatar').setInputFiles('specjudge.toml');\n{visible('bytes')}", SPEC, "safe-interaction"),
    "opens a data URL": case("data:text/html,Welcome", visible("Welcome"), "fail HARNESS_DEFECT"),
    "passes though the page writes": case("/telemetry", visible("Home"), "pass"),
    "fails while the page writes": case("/telemetry", visible("Loaded"), UNSURE),
    "is never run": case("/form-ok", SAVE, "skip", "subscription-mutation"),
}  # fmt: skip
WITH_CLEANUP = spec(
    check(
        "cleans up after failing",
        f"await page.goto('/form-cleanup');\n{press('Save')}\n{visible('Nope')}",
        "safe-interaction",
    ),
    check("fails in afterEach", f"await page.goto('/second');\n{visible('Second')}"),
    head=f"test.afterEach(async ({{ page }}) => {{ await page.goto('/second?cleaned'); {visible('Tidy')} }});",
)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    with Site(ROUTES) as site:
        site.routes |= {"/never": site.hang, "/slow": lambda _: site.closing.wait(1.5) or "late"}
        checks = [check(title, body, policy) for title, (body, policy, _) in CASES.items()]
        specs = {"table": spec(*checks, head="// @qa-fixture: avatar=a.png\nconst unused = 1;"), "hooks": WITH_CLEANUP}
        project = Project(tmp_path_factory.mktemp("probe"), site.url, "action_timeout = 3", specs)
        project.write("a.png", "12345")
        yield project.nightly(), site, project


@pytest.mark.parametrize("title", CASES)
def test_verdict(night, title):
    assert night[0].verdict(title) == CASES[title][2], night[0].checks[title]["detail"]


def test_only_checks_that_may_write_wrote_and_they_came_last(night):
    site = night[1]
    assert set(site.writes) == {"POST /api/cleanup", "POST /api/dropped", "POST /api/failing", "POST /api/ok"}
    assert "/cancel-by-get" not in site.paths
    first_write = next(index for index, hit in enumerate(site.hits) if hit.method == "POST")
    assert not {"/telemetry", "/cancel", "/form-readonly"} & set(site.paths[first_write:])


def test_the_environment_outranks_a_failure_in_the_exit_code(night):
    assert night[0].code == 3


def test_a_failure_has_expected_beside_actual_and_evidence(night):
    outcome, _, project = night
    failed = outcome.checks["wrong text"]
    (seen,) = failed["observations"]
    assert (seen["expected"], seen["actual"]) == ('toHaveText("Goodbye")', '"Welcome"')
    files = {path.rpartition("/")[2]: project.root / path for path in failed["evidence"]}
    assert list(files) == [
        "screenshot.png",
        "snapshot.yml",
        "steps.json",
        "console.txt",
        "network.txt",
        "trace.zip",
        "network.har",
    ]
    assert "trace.trace" in zipfile.ZipFile(files["trace.zip"]).namelist()
    assert json.loads(files["network.har"].read_text())["log"]["entries"][0]["response"]["status"] == 200
    assert len(outcome.checks["matchers"]["evidence"]) == 5
    shown = project.run("show", "--page", "table", "--failed").stdout
    assert f"wrong text  e2e/table.spec.ts:{failed['line']}\n" in shown
    assert 'expected locator("h1") toHaveText("Goodbye")\n      actual   "Welcome"' in shown
    assert "matchers" not in shown


def test_hints_name_the_config_that_would_help(night):
    checks = night[0].checks
    assert '[guard] reads = ["POST /api/readonly"]' in checks["writes under readonly"]["detail"]
    assert '[guard] reads = ["POST /api/load"]' in checks["fails while the page writes"]["detail"]
    assert [blocked["owner"] for blocked in checks["passes though the page writes"]["blocked"]] == ["page"]


def test_what_follows_a_stop_is_not_reached(night):
    for title in ("stops before confirming", "mocks its write"):
        assert [seen["clause"] for seen in night[0].checks[title]["observations"]] == ["c1"]
        assert night[0].checks[title]["unreached"] == 1


def test_soft_assertions_and_dialogs_are_recorded(night):
    checks = night[0].checks
    assert [seen["held"] for seen in checks["a soft miss goes on"]["observations"]] == [False, True]
    assert 'dismissed the confirm dialog "Sure?"' in [step["text"] for step in checks["dismisses a dialog"]["steps"]]


def test_after_each_is_part_of_the_check(night):
    outcome, site, _ = night
    assert outcome.verdict("fails in afterEach") == outcome.verdict("cleans up after failing") == BROKEN
    assert [hit.url for hit in site.hits].count("/second?cleaned") == 2
