"""Each test is judged with the session, device and site of a Playwright project that runs it."""

from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import UNSURE, on

CONFIG = """import { defineConfig, devices } from '@playwright/test';
export default defineConfig({ use: { baseURL: 'http://localhost:3000' }, projects: [
  { name: 'reader', testMatch: /reader|both/, use: { storageState: 'reader.json' } },
  { name: 'owner', testMatch: /owner|both/, use: { storageState: 'owner.json', testIdAttribute: 'data-qa' } },
  { name: 'guest', testMatch: /guest/, use: { ...devices['Pixel 7'] } },
  { name: 'admin', testMatch: /admin/, use: { baseURL: 'http://localhost:4000', storageState: 'reader.json' } },
] });"""


def who(hit):
    role = hit.headers.get("cookie", "sid=guest").removeprefix("sid=")
    return f"<p data-{'qa' if role == 'owner' else 'testid'}=who>{role}{' by phone' * ('Pixel' in hit.headers['user-agent'])}</p>"


def test_roles_devices_and_sites(tmp_path):
    shown = {"reader": "ours", "owner": "owner", "guest": "guest by phone", "admin": "ours", "both": "owner"}
    specs = {
        name: spec(check(name, on("/", f"await expect(page.getByTestId('who')).toHaveText('{text}');")))
        for name, text in shown.items()
    }
    with Site({"/": who}) as site, Site({"/": who}) as admin:
        project = Project(tmp_path, site.url, 'storage_state = "ours.json"', specs)
        project.write("playwright.config.ts", CONFIG)
        for role in ("ours", "owner"):
            project.sign_in(f"{role}.json", sid=role)
        outcome = project.nightly("--pages", "reader,owner,guest,admin")
        assert [outcome.verdict(name) for name in ("reader", "owner", "guest", "admin")] == ["pass"] * 3 + [UNSURE]
        assert "[projects.admin]" in outcome.checks["admin"]["detail"]

        Project(tmp_path, site.url, f'storage_state = "ours.json"\n[projects.admin]\nbase_url = "{admin.url}"')
        assert (project.nightly("--page", "admin").verdict("admin"), "/" in admin.paths) == ("pass", True)

        Project(tmp_path, site.url, "")
        as_owner = project.nightly("--project", "owner", "--pages", "both,reader")
        assert (as_owner.verdict("both"), as_owner.verdict("reader")) == ("pass", "skip")
