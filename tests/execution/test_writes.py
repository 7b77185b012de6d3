"""What a test's author ruled out is never sent, and what a check made is cleaned up. There is no agent here."""

import pytest

from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import BROKEN, SPEC, UNSURE, on, press, visible

PAGE = """<h1>Notes</h1><p></p><script>
const send = (method) => fetch('/api' + location.pathname, {method})
  .then(() => method + ' done', () => method + ' failed').then((said) => { document.querySelector('p').innerText = said });
</script><button onclick="send('POST')">Add</button><button onclick="send('DELETE')">Remove</button>"""
ADD, REMOVE = f"{press('Add')}\n{visible('POST done')}", f"{press('Remove')}\n{visible('DELETE done')}"
FAILS = f"{press('Remove')}\n{visible('DELETE failed')}"
ONLY_DELETE = "(route) => route.request().method() === 'DELETE' ? route.abort() : route.continue()"
# Each name: what comes before the page is opened, what comes after, the verdict, and the writes that reach the site.
CASES = {
    "aborts": ("await page.route('**/api/**', (route) => route.abort());", FAILS, "pass", []),
    "aborts-by-pattern": ("await page.context().route(/api/, (r) => r.abort('failed'));", FAILS, "pass", []),
    "aborts-one-method": (f"await page.route('**/api/*', {ONLY_DELETE});", f"{ADD}\n{FAILS}", "pass", ["POST"]),
    "aborts-once": (
        "await page.route('**/api/*', (r) => r.abort(), { times: 1 });", f"{FAILS}\n{REMOVE}", "pass", ["DELETE"]),
    "aborts-then-stops": (
        "await page.route('**/api/*', (r) => r.abort());", f"{FAILS}\nawait page.unroute('**/api/*');\n{REMOVE}",
        "pass", ["DELETE"]),
    "aborts-an-unknown-url": ("await page.route(kit.url, (r) => r.abort());", FAILS, SPEC, []),
    "passes-requests-on": ("await page.route('**/api/*', (r) => r.continue());", ADD, "pass", ["POST"]),
    "changes-requests": ("await page.route('**/api/*', (r) => r.continue({ headers: { dry: '1' } }));", ADD, SPEC, []),
    "cleans-up-after-a-miss": (
        "", f"try {{ {ADD} {visible('Nope')} }} finally {{ {press('Remove')} }}", BROKEN, ["POST", "DELETE"]),
    "cleans-up-inside-out": (
        "", f"try {{ try {{ {ADD} {visible('Nope')} }} finally {{ {press('Remove')} }} }} finally {{ {press('Add')} }}",
        BROKEN, ["POST", "DELETE", "POST"]),
    "misses-before-its-try": ("", f"{ADD} {visible('Nope')} try {{ {ADD} }} finally {{ {press('Remove')} }}", BROKEN, ["POST"]),
    "has-a-gap-later": ("", f"{ADD}\nawait kit.open(page);\n{REMOVE}", UNSURE, []),
    "cleans-up-by-api": ("", f"{ADD}\nawait request.delete('/api/notes');", SPEC, []),
    "may-be-skipped": ("test.skip(kit.isShared);", ADD, UNSURE, []),
}  # fmt: skip


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    with Site({f"/{name}": PAGE for name in CASES}) as site:
        checks = [
            check(name, f"{before}\n{on(f'/{name}', after)}", "safe-interaction")
            for name, (before, after, *_) in CASES.items()
        ]
        source = spec(*checks, head="import { kit } from 'kit';")
        return Project(tmp_path_factory.mktemp("writes"), site.url, "", {"notes": source}).nightly(), site


@pytest.mark.parametrize("name", CASES)
def test_verdict_and_writes(run, name):
    outcome, site = run
    sent = [write.split()[0] for write in site.writes if write.endswith(f"/{name}")]
    assert (outcome.verdict(name), sent) == CASES[name][2:], outcome.checks[name]["detail"]


def test_the_suites_own_headers_are_sent_and_its_filters_kept(tmp_path):
    config = """export default { grepInvert: /@destructive/, testIgnore: '**/manual*',
      use: { extraHTTPHeaders: { 'x-dry-run': 'yes' } } };"""
    with Site({"/a": PAGE, "/b": PAGE}) as site:
        adds, removes = (check(title, on(path, body), "safe-interaction") for title, path, body in
                         [("adds", "/a", ADD), ("wipes @destructive", "/b", REMOVE)])  # fmt: skip
        specs = {"notes": spec(adds, removes), "manual": spec(removes.replace("wipes @destructive", "by hand"))}
        project = Project(tmp_path, site.url, "", specs)
        project.write("playwright.config.ts", config)
        outcome = project.nightly()
    assert {title: outcome.verdict(title) for title in outcome.checks} == {
        "adds": "pass",
        "wipes @destructive": "skip",
        "by hand": "skip",
    }
    assert [(hit.path, hit.headers.get("x-dry-run")) for hit in site.hits if hit.method != "GET"] == [("/api/a", "yes")]
