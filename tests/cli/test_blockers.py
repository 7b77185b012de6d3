"""From `plan --blockers`, through `init --replace`, to a suite that needs no agent."""

import subprocess

from tests.support.model import Model, call
from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import on, visible

HEAD = "import { startServer } from './server';\nimport { api } from '@acme/client';"
SERVER = "import { spawn } from 'node:child_process';\nexport async function startServer() { await spawn('serve'); }"
CLIENT = "export const api = { list: async () => (await fetch('/api/notes')).json() };"
BODIES = {
    "starts": "await startServer();" + on("/", visible("a")),
    "starts and lists": "await startServer();\nconst notes = await api.list();\n" + on("/", "await expect(page.locator('li')).toHaveCount(notes.length);"),
    "signs in": on("/", "await page.getByLabel('Code').fill(process.env.CODE);", visible("a")),
    "has a helper": on("/", "await page.clock.fastForward(1);", visible("a")),
    "is plain": on("/", visible("a")),
}  # fmt: skip


def test_blockers_are_ranked_and_their_drafts_remove_them(tmp_path):
    specs = {"notes": spec(*(check(title, body) for title, body in BODIES.items()), head=HEAD)}
    project = Project(tmp_path, "http://127.0.0.1:9", "# ours\n", specs)
    project.write("e2e/server.ts", SERVER)
    ranked = [(one["checks"], one["fix"]) for one in project.run("plan", "--blockers", "--json").json["blockers"]]
    assert ranked == [
        (2, '[replace] "e2e/server.ts" = "qa/live/server.ts"'),
        (1, '[replace] "@acme/client" = "qa/live/client.ts"'),
        (1, '[env] CODE = "${CODE}"'),
        (1, ""),
    ]
    counts = "1 need no agent, an agent can finish 1, and 3 can't pass"
    assert counts in project.run("nightly", "--dry-run").stdout and not (tmp_path / ".specjudge/plans").exists()

    assert "It takes an agent, or you" in project.run("init", "--replace").stderr
    drafts = [call("submit", code="export const = ;", note=""), call("submit", code=CLIENT, note="Check the path.")]
    with Model(draft={"*": drafts}) as model:
        drafted = project.run("init", "--replace", env=model.env)
    assert "Check the path." in drafted.stderr and not (tmp_path / "qa").exists()
    subprocess.run(["git", "apply"], input=drafted.stdout, text=True, cwd=tmp_path, check=True)
    assert "# ours" in (tmp_path / "specjudge.toml").read_text()
    assert "3 need no agent, an agent can finish 1, and 1 can't pass" in project.run("plan", "--blockers").stdout


CLIENT_OF_PATHS = """export async function remove(path, id) {
  await fetch('/api' + path.replace('{id}', encodeURIComponent(id)), { method: 'DELETE' });
}
export async function mail() {
  return (await fetch(`${process.env.MAIL_HOST}/latest`)).text();
}"""
ALLOWED = '[guard]\nsetup = ["DELETE /api/notes/*"]\n[[defaults]]\nfiles = "e2e"\nfixtures = ["files/*"]\n'
TWO_SITES = """export default { projects: [
  { name: 'shop', testIgnore: '**/admin.*', use: { baseURL: 'http://localhost:3000' } },
  { name: 'back office', testMatch: '**/admin.*', use: { baseURL: 'http://localhost:3001' } },
] };"""


def test_each_check_that_cannot_pass_has_a_blocker_that_says_why(tmp_path):
    shown = on("/", visible("a"))
    read = "await page.goto('/'); const id = await page.getByRole('row').getAttribute('id');"
    bodies = {
        "deletes what a rule names": read + "await remove('/notes/{id}', id);" + shown,
        "deletes what none names": read + "await remove('/users/{id}/keys', id);" + shown,
        "reads mail": "await mail();" + shown,
        "uploads a named file": on("/", "await page.locator('input').setInputFiles('files/a.csv');", visible("a")),
        "uploads another": on("/", "await page.locator('input').setInputFiles('private/b.csv');", visible("a")),
        "has two users": shown + "await browser.newContext();",
    }
    tests = (
        check(title, body, "safe-interaction").replace("{ page", "{ browser, page") for title, body in bodies.items()
    )
    specs = {
        "notes": spec(*tests, head="import { remove, mail } from './client';"),
        "admin": spec(check("is on another site", shown)),
    }
    project = Project(tmp_path, "http://127.0.0.1:9", ALLOWED, specs)
    project.write("files/a.csv", "a")
    project.write("e2e/client.ts", CLIENT_OF_PATHS)
    project.write("playwright.config.ts", TWO_SITES)
    printed = project.run("plan", "--blockers").stdout
    assert sorted(line.strip() for line in printed.splitlines() if line.startswith(" ")) == [
        "An agent can't make up for this. Change that code, or mark the tests `skip`.",
        'Set [[defaults]] fixtures = ["private/b.csv"]',
        'Set [env] MAIL_HOST = "${MAIL_HOST}"',
        'Set [guard] setup = ["DELETE /api/users/*/keys"]',
        'Set [projects."back office"] base_url = "URL"',
    ]
    assert "[guard] setup does not name DELETE /api/users/*/keys" in printed
    assert "2 need no agent, an agent can finish 0, and 5 can't pass" in printed

    (tmp_path / "files/a.csv").unlink()
    (tmp_path / "files/a.csv").symlink_to(__file__)
    assert "files/* matches no file inside the project" in project.run("plan", "--blockers").stderr


def test_a_plan_with_gaps_needs_no_site(tmp_path):
    project = Project(tmp_path, "http://127.0.0.1:9", "", {"notes": spec(check("has a gap", BODIES["has a helper"]))})
    project.write("specjudge.toml", "")
    assert len(project.run("plan", "--agent", "none", "--json").json["checks"]) == 1


FIXTURES = """import { test as base } from '@playwright/test';
import { startServer } from './server';
export const test = base.extend({ server: [async ({}, use) => { await startServer(); await use(); }, { auto: true }] });
export { expect } from '@playwright/test';"""


def test_a_blocked_check_is_given_its_fix_and_not_sent_to_an_agent(tmp_path):
    seeded = spec(check("is seeded", BODIES["is plain"])).replace("@playwright/test", "./fixtures")
    others = spec(check("signs in", BODIES["signs in"]), check("is left out", BODIES["is plain"], "skip"))
    with Site({"/": "<label>Code<input></label> a"}) as site:
        project = Project(tmp_path, site.url, "", {"seeded": seeded, "others": others})
        project.write("e2e/server.ts", SERVER)
        project.write("e2e/fixtures.ts", FIXTURES)
        listed, judged = project.run("plan", "--blockers"), project.run("nightly", "--agent", "none")
    assert "the server fixture works outside the page, in startServer of e2e/server.ts" in listed.stdout
    assert "Left out by their policy: 1 check" in listed.stderr
    assert 'Set [env] CODE = "${CODE}"' in judged.stdout and "Waiting for an agent" not in judged.stdout
