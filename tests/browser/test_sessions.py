"""Signing in, staying signed in, and noticing when the session is gone."""

import json
import os
import pty
import secrets
import shutil
import socket
import subprocess
import threading
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import sync_playwright

from specjudge.browser.install import find_browser
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json, redirect

PASSWORD = "correct-horse-4711"
FORM = "<h1>Sign in</h1><form method=post><input name=email type=email><input name=password type=password><button>Sign in</button></form>"
HOME = "await page.goto('/');\nawait expect(page.locator('h1')).toHaveText('Hello owner');"
NOT_TESTED = "manual_review ENVIRONMENT_DEFECT"


class Members(Site):
    """`rotates` spends a session with each page; `lasts` is how many pages it serves before all sessions end."""

    def __init__(self, rotates=False, lasts=10**6):
        super().__init__({"/": self.home, "GET /login": FORM, "POST /login": self.log_in})
        self.sessions, self.rotates, self.lasts = (
            {"owner-session-1": "owner", "viewer-session-1": "viewer"},
            rotates,
            lasts,
        )
        self.lock = threading.Lock()

    def log_in(self, hit):
        if parse_qs(hit.body).get("password") != [PASSWORD]:
            return FORM
        return redirect("/", 303, self.new_session("owner"))

    def new_session(self, who):
        self.sessions[token := secrets.token_hex(8)] = who
        return {"Set-Cookie": f"sid={token}; HttpOnly"}

    def home(self, hit):
        with self.lock:
            token = dict(pair.strip().partition("=")[::2] for pair in hit.headers.get("cookie", "").split(";")).get(
                "sid"
            )
            self.lasts -= 1
            if token not in self.sessions or self.lasts < 0:
                return redirect("/login")
            who = self.sessions[token]
            headers = self.new_session(self.sessions.pop(token)) if self.rotates else {}
        facts = "[innerWidth, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-color-scheme: dark)').matches]"
        return Answer(
            f"<h1>Hello {who}</h1><p></p><script>document.querySelector('p').append({facts})</script>", headers=headers
        )


def homes(count):
    return {"home": spec(*(check(f"home {n}", HOME) for n in range(count)))}


def test_the_most_specific_storage_state_wins_and_test_use_applies(tmp_path):
    as_viewer = HOME.replace("owner", "viewer")
    use = "test.use({ storageState: 'viewer.json', viewport: { width: 500, height: 400 }, locale: 'ko-KR', timezoneId: 'Asia/Seoul', colorScheme: 'dark' });"
    specs = {
        "project": spec(check("by project", HOME)),
        "page": spec(check("by page", as_viewer)),
        "scenario": spec(check("by scenario", as_viewer), scenario="VIEWER"),
        "use": spec(
            check(
                "by test.use", f"{as_viewer}\nawait expect(page.locator('p')).toHaveText('500,ko-KR,Asia/Seoul,true');"
            ),
            head=use,
        ),
        "out": spec(
            check("signed out", "await page.goto('/');\nawait expect(page).toHaveURL('/login');"),
            head="test.use({ storageState: { cookies: [], origins: [] } });",
        ),
        "trial": spec(check("not selected", HOME), scenario="TRIAL"),
    }
    config = 'storage_state = "auth.json"\nscenario = "ACTIVE"\n[pages.page]\nstorage_state = "viewer.json"\n[scenarios.VIEWER]\nstorage_state = "viewer.json"'
    with Members() as site:
        project = Project(tmp_path, site.url, config, specs)
        saved = project.sign_in(sid="owner-session-1").read_bytes()
        viewer = project.sign_in("viewer.json", sid="viewer-session-1")
        viewer.write_bytes(b"\xef\xbb\xbf" + viewer.read_bytes() + b"\r\n")
        outcome = project.nightly()
    assert {title: outcome.verdict(title) for title in outcome.checks} == dict.fromkeys(outcome.checks, "pass") | {
        "not selected": "skip"
    }
    assert (tmp_path / "auth.json").read_bytes() == saved


def test_a_rotating_session_lasts_from_check_to_check_and_night_to_night(tmp_path):
    with Members(rotates=True) as site:
        project = Project(tmp_path, site.url, 'storage_state = "auth.json"\nworkers = 4', homes(4))
        path = project.sign_in(sid="owner-session-1")
        assert [project.nightly().code, project.nightly().code] == [0, 0]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_renewal_in_one_check_does_not_cost_the_one_beside_it(tmp_path):
    with Members() as site:
        # The session is steady at first, so checks run side by side. Then both use it, and the first use spends it.
        def start_rotating(hit):
            site.rotates = True
            return "<a href=/>Home</a>"

        site.routes["/later"] = start_rotating
        body = "await page.goto('/later');\nawait page.waitForTimeout(1500);\nawait page.getByText('Home').click();\nawait expect(page.getByText('Hello')).toBeVisible();"
        project = Project(
            tmp_path,
            site.url,
            'storage_state = "auth.json"',
            homes(1) | {"later": spec(check("a", body), check("b", body))},
        )
        project.sign_in(sid="owner-session-1")
        outcome = project.nightly()
        assert "/login" in site.paths
    assert outcome.code == 0, outcome.stderr


def test_a_session_that_ends_is_never_a_product_failure(tmp_path):
    expired = "<h1>Shell</h1><script>fetch('/api/me')</script>"
    with Members(lasts=1) as site, Site(host="127.0.0.2") as provider:
        site.routes |= {
            "/sso-only": redirect(f"{provider.url}/oauth/authorize?client_id=app"),
            "/in-place": FORM,
            "/shell": expired,
            "/api/me": as_json({}, 401),
            "/midway": "<a href=/>Home</a>",
            "/by-script": "<h1>Loading</h1><script>setTimeout(() => location = '/login', 200)</script>",
        }
        others = [
            check("provider", HOME.replace("'/'", "'/sso-only'")),
            check("form in place", "await page.goto('/in-place');\nawait expect(page.locator('h1')).toBeVisible();"),
            check("the API turns it away", HOME.replace("'/'", "'/shell'")),
            check(
                "absent while turned away",
                "await page.goto('/shell');\nawait expect(page.getByText('Overdue')).toBeHidden();",
            ),
            check(
                "after a click",
                "await page.goto('/midway');\nawait page.getByText('Home').click();\nawait expect(page.getByText('Hello')).toBeVisible();",
            ),
            check("by a script", HOME.replace("'/'", "'/by-script'")),
        ]
        project = Project(tmp_path, site.url, 'storage_state = "auth.json"', homes(2) | {"others": spec(*others)})
        project.sign_in(sid="owner-session-1")
        outcome = project.nightly()
    assert {title: outcome.verdict(title) for title in outcome.checks} == dict.fromkeys(outcome.checks, NOT_TESTED) | {
        "home 0": "pass"
    }
    assert (outcome.code, provider.hits) == (3, [])
    assert "specjudge login" in outcome.stderr


def test_the_harness_signs_in_by_itself_and_keeps_no_trace_of_it(tmp_path):
    env = {"STAGING_QA_EMAIL": "qa@example.com", "STAGING_QA_PASSWORD": PASSWORD}
    with Members() as site:
        project = Project(
            tmp_path,
            site.url,
            "action_timeout = 4",
            {"home": spec(check("passes", HOME), check("fails", HOME.replace("Hello", "Bye")))},
        )
        outcome = project.nightly(env=env)
        assert (outcome.verdict("passes"), outcome.verdict("fails"), site.writes) == (
            "pass",
            "fail PRODUCT_DEFECT",
            ["POST /login"],
        )
        assert not [
            name for name, data in project.stored_bytes().items() if PASSWORD.encode() in data or b"/login" in data
        ]

        refused = project.run("login", env=env | {"STAGING_QA_PASSWORD": "wrong-password"})
        assert (refused.code, "did not accept" in refused.stderr, (tmp_path / "playwright").exists()) == (
            3,
            True,
            False,
        )

        assert project.run("login", env=env).code == 0
        assert (tmp_path / "playwright/.auth/specjudge.json").stat().st_mode & 0o777 == 0o600
        assert project.nightly().verdict("passes") == "pass"


def test_login_does_not_prompt_without_a_terminal(tmp_path):
    outcome = Project(tmp_path, "http://127.0.0.1:9").run("login")
    assert outcome.code == 2
    assert "STAGING_QA_EMAIL" in outcome.stderr


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="a visible browser needs a screen")
def test_a_headed_check_has_a_window_and_the_guard(tmp_path):
    page = "<h1></h1><script>document.querySelector('h1').append(/Headless/.test(navigator.userAgent)); fetch('/a', {method: 'PUT'})</script>"
    body = "await page.goto('/');\nawait expect(page.locator('h1')).toHaveText('false');"
    with (
        Site({"/": page}) as site,
        subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE) as screen,
    ):
        try:
            project = Project(tmp_path, site.url, specs={"a": spec(check("seen", body))})
            display = f":{screen.stdout.readline().decode().strip()}"
            assert project.nightly("--headed", env={"DISPLAY": display}).verdict("seen") == "pass"
        finally:
            screen.terminate()
    assert site.writes == []
    assert "--headed needs a screen" in project.nightly("--headed", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""}).stderr


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="a visible browser needs a screen")
@pytest.mark.parametrize("signs_in", [True, False])
def test_login_by_hand_saves_only_a_sign_in_that_changed_something(tmp_path, signs_in):
    person = f"<script>setTimeout(() => {{ document.forms[0].password.value = '{PASSWORD}'; {'document.forms[0].submit()' if signs_in else 'fetch(`/idle`)'} }}, 2500)</script>"
    with (
        Members() as site,
        subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE) as screen,
    ):
        try:
            done = threading.Event()
            site.routes |= {
                "GET /login": FORM + person,
                "/": "<script>sessionStorage.token = 'tab-token-1'; fetch('/idle')</script>",
                "/idle": lambda _: done.set() or "",
            }
            keyboard, terminal = pty.openpty()
            project = Project(tmp_path, site.url, 'storage_state = "auth.json"\nlogin_path = "/login"')
            with project.start(
                "login", env={"DISPLAY": f":{screen.stdout.readline().decode().strip()}"}, stdin=terminal
            ) as process:
                done.wait(60)
                os.write(keyboard, b"\n")
                _, said = process.communicate(timeout=60)
        finally:
            screen.terminate()
    assert (process.returncode, (tmp_path / "auth.json").exists()) == ((0, True) if signs_in else (3, False)), said
    assert not signs_in or "tab-token-1" in (tmp_path / "auth.json").read_text()


def test_a_session_is_borrowed_and_the_browser_left_as_it_was(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with Members() as site, Site({"/": "Mail"}, "127.0.0.2") as mail, sync_playwright() as playwright:
        theirs = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=find_browser(playwright.chromium, prefers_full=True),
            args=[f"--remote-debugging-port={port}"],
        )
        theirs.add_cookies(
            [
                {"name": "sid", "value": "owner-session-1", "url": site.url},
                {"name": "mail", "value": "private", "url": mail.url},
            ]
        )
        theirs.pages[0].goto(site.url)
        theirs.pages[0].evaluate("localStorage.token = 'stored-token-1'; sessionStorage.token = 'tab-token-1'")
        cookies = theirs.cookies()
        project = Project(tmp_path / "project", site.url, "", homes(1))
        assert project.nightly("--cdp-url", f"http://127.0.0.1:{port}").code == 0
        assert project.run("login", "--cdp-url", f"http://127.0.0.1:{port}").code == 0
        assert (theirs.cookies(), [page.inner_text("h1") for page in theirs.pages]) == (cookies, ["Hello owner"])
        theirs.close()
    saved = json.loads((project.root / "playwright/.auth/specjudge.json").read_text())
    assert [cookie["name"] for cookie in saved["cookies"]] == ["sid"]
    assert saved["origins"][0]["localStorage"] == [{"name": "token", "value": "stored-token-1"}]
    assert saved["origins"][0]["sessionStorage"] == [{"name": "token", "value": "tab-token-1"}]
