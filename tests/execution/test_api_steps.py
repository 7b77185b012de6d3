"""A suite with fixtures, made to work by `[env]`, `[replace]` and `[guard] setup`, with no spec edited and no agent."""

import json
import signal

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json, redirect
from tests.support.steps import BROKEN, DOUBTED, SPEC, UNSURE, on, press, visible

PASSWORD = "pw-Zq7-41d8cd98"
KIT = """export async function seed(name: string, kind = 'notes') {
  const response = await fetch(`http://localhost:4000/api/${kind}`, { method: 'POST', body: JSON.stringify({ name }) });
  if (!response.ok) throw new Error('not seeded');
  return response.json();
}
export async function drop(name: string) {
  const notes = await (await fetch('/api/notes')).json();
  await Promise.all(notes.filter((note) => note.name === name).map((note) => fetch(`/api/notes/${note.id}`, { method: 'DELETE' })));
}"""
HEAD = "import { seed, drop } from '@acme/kit';"
CONFIG = """storage_state = "auth.json"
[headers]
x-bypass = "open"
[env]
USER = "qa"
PASSWORD = "${QA_PASSWORD}"
TARGET = "staging"
CI = false
[replace]
"@acme/kit" = "live/kit.ts"
[guard]
reads = ["POST /api/search"]
setup = ["POST /api/notes", "DELETE /api/notes/*", "POST /api/broken", "POST /api/moved"]
"""
LOGIN = """<h1>Enter</h1><label>User<input id=u></label><label>Code<input id=p></label>
<button onclick="fetch('/api/login', {method: 'POST', body: u.value + p.value}).then((r) => r.ok && document.body.append('Inside'))">Go</button>"""
FLAKY = "<h1>Notes</h1><button onclick=\"fetch('/api/clicked', {method: 'POST'})\">Add</button>"


def seeded(name, *lines):
    return f"await seed('{name}');\ntry {{ {on('/', *lines)} }} finally {{ await drop('{name}'); }}"


CASES = {
    "seeds and cleans up": (seeded("Tea", visible("Tea")), "pass"),
    "cleans up after a miss": (seeded("Jam", visible("Nope")), BROKEN),
    "leaves its data": ("const { id } = await seed('Left');" + on("/", "await expect(page.locator(`#note-${id}`)).toHaveText('Left');"), "pass"),
    "its set-up gets 500": ("await seed('a', 'broken');" + on("/", visible("Notes")), DOUBTED),
    "no rule names its write": ("await seed('a', 'users');" + on("/", visible("Notes")), UNSURE),
    "is redirected to a write that no rule names": ("await seed('a', 'moved');" + on("/", visible("Notes")), SPEC),
    "calls another site": (on("/", "await request.get('https://other.invalid/a');", visible("Notes")), UNSURE),
    "only its set-up asserts": ("await seed('Only'); await page.goto('/'); await drop('Only');", SPEC),
    "reads by POST": (on("/", "expect((await request.post('/api/search')).ok()).toBe(true);"), "pass", "readonly"),
    "may not write": ("await seed('Never');" + on("/", visible("Notes")), UNSURE, "readonly"),
    "signs in": (
        on("/enter", "await page.getByLabel('User').fill(process.env.USER);",
           "await page.getByLabel('Code').fill(process.env.PASSWORD);", press("Go"), visible("Inside")), "pass"),
    "is not for staging": ("test.skip(process.env.TARGET === 'staging' && !process.env.CI);" + on("/", visible("Notes")), "skip"),
    "skips itself on an answer": ("test.skip((await request.get('/api/notes')).ok());" + on("/", visible("Notes")), "skip"),
    "would write again": (on("/flaky", f"await expect(async () => {{ {press('Add')} {visible('Nope')} }}).toPass();"), SPEC),
    "has a picture": (on("/", "await expect(page).toHaveScreenshot();", visible("Notes")), SPEC),
    "fails after a picture": (on("/", "await expect(page).toHaveScreenshot();", visible("Nope")), BROKEN),
    "a script that changes the page": (on("/", "await page.evaluate(() => app.keys());", visible("Notes")), UNSURE),
}  # fmt: skip


def notes_site():
    notes = {}

    def add(hit):
        notes[number := 100 + len(site.writes)] = json.loads(hit.body)["name"]
        return as_json({"id": number})

    def rest(hit):
        return as_json(notes.pop(int(hit.path.rpartition("/")[2]), None) if hit.method == "DELETE" else {})

    def page(_):
        listed = "".join(f"<p id=note-{number}>{name}</p>" for number, name in notes.items())
        return f"<h1>Notes</h1>{listed}<script>app = {{ keys: () => fetch('/api/by-script') }}</script>"

    site = Site({
        "/": page, "/enter": LOGIN, "/flaky": FLAKY, "*": rest, "POST /api/notes": add,
        "GET /api/notes": lambda _: as_json([{"id": number, "name": name} for number, name in notes.items()]),
        "/api/broken": as_json({}, 500), "/api/moved": redirect("/api/users", 307),
        "/api/login": lambda hit: as_json({}, 200 if hit.body == f"qa{PASSWORD}" else 401),
    })  # fmt: skip
    return site, notes


def project_of(root, site, *checks):
    project = Project(root, site.url, CONFIG, {"notes": spec(*checks, head=HEAD)})
    project.write("live/kit.ts", KIT)
    project.sign_in(sid="session-0123456789")
    return project


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    site, notes = notes_site()
    with site:
        checks = (check(title, body, *policy or ["safe-interaction"]) for title, (body, _, *policy) in CASES.items())
        project = project_of(tmp_path_factory.mktemp("api"), site, *checks)
        return project.nightly(env={"QA_PASSWORD": PASSWORD}), site, notes, project


@pytest.mark.parametrize("title", CASES)
def test_verdict(run, title):
    assert run[0].verdict(title) == CASES[title][1], run[0].checks[title]["detail"]


def test_only_what_the_config_names_is_written_and_what_is_left_is_listed(run):
    outcome, site, notes, _ = run
    assert list(notes.values()) == ["Left"]
    assert {title for title, one in outcome.checks.items() if one["not_undone"]} == {"leaves its data"}
    assert not {"/api/users", "/api/by-script"} & set(site.paths) and site.writes.count("POST /api/clicked") == 1
    assert '[guard] setup = ["POST /api/users"]' in outcome.checks["no rule names its write"]["detail"]


def test_each_call_has_the_cookies_that_playwright_would_send(run):
    calls = {
        (hit.path, "cookie" in hit.headers, hit.headers["x-bypass"]) for hit in run[1].hits if hit.method == "POST"
    }
    assert {("/api/notes", False, "open"), ("/api/search", True, "open")} <= calls


def test_the_password_is_in_no_output(run):
    outcome, _, _, project = run
    plans = project.run("plan", "--agent", "none")
    assert "⟦process.env.PASSWORD⟧" in plans.stdout and "Uses the replacement live/kit.ts" in plans.stdout
    outputs = project.stored_bytes() | {"terminal": (outcome.stdout + outcome.stderr + plans.stdout).encode()}
    assert [name for name, data in outputs.items() if PASSWORD.encode() in data] == []


def test_a_test_that_skipped_itself_is_not_missing_at_the_gate(run):
    findings = run[3].run("gate", "--json").json["findings"]
    assert {finding["kind"] for finding in findings} == {"fail", "manual_review"}


def test_an_interrupted_check_cleans_up(tmp_path):
    site, notes = notes_site()

    def interrupt(_):
        process.send_signal(signal.SIGTERM)
        return site.hang(_)

    with site:
        site.routes["/"] = interrupt
        project = project_of(tmp_path, site, check("seeds", seeded("Tea", visible("Tea")), "safe-interaction"))
        with project.start("nightly", env={"QA_PASSWORD": PASSWORD}) as process:
            process.communicate(timeout=90)
    assert (process.returncode, len(site.writes), notes) == (130, 2, {})
