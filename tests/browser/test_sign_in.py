"""Sessions that the harness makes, renews and keeps from one check to the next."""

import asyncio
import json
import secrets
from urllib.parse import parse_qs

import pyotp
import pytest

from specjudge.browser.credentials import Credentials
from specjudge.browser.login import only_for
from specjudge.browser.stored_sessions import with_tokens_of
from specjudge.compiler import read_project
from specjudge.config import Config
from specjudge.domain.errors import UnusableError
from specjudge.execution.login_page import ends_shared_session
from tests.support.project import Project, check, spec
from tests.support.site import Site, as_json, redirect

PASSWORD, KEY = "correct-horse-4711", "JBSWY3DPEHPK3PXP" * 2
TOTP = pyotp.TOTP(KEY, interval=1)
FORM = "<h1>Sign in</h1><form method=post action=/login><input name=email type=email><input name=password type=password><button>Sign in</button></form>"
PROMPTS = {
    "field": "<form method=post action=/code><input name=code autocomplete=one-time-code></form>",
    "boxes": "<input maxlength=1>" * 6 + """<script>oninput = () => {
        const code = [...document.querySelectorAll('input')].map((box) => box.value).join('');
        if (code.length === 6) fetch('/code', {method: 'POST', body: 'code=' + code}).then((answer) => location = answer.url) }</script>""",
}  # fmt: skip
NOT_TESTED = "manual_review ENVIRONMENT_DEFECT"


def variables(user, prefix="", **more):
    return {
        f"STAGING_QA_{prefix}{name}": value
        for name, value in {"EMAIL": f"{user}@example.com", "PASSWORD": PASSWORD, **more}.items()
    }


def greets(title, user, path="/", then="", policy="readonly"):
    return check(
        title,
        f"await page.goto('{path}');\nawait expect(page.locator('h1')).toHaveText('Hello {user}');\n{then}",
        policy,
    )


class Members(Site):
    """A user who is named after one of `PROMPTS` is asked for a code in that way."""

    def __init__(self):
        super().__init__({"/": self.home, "GET /login": FORM, "POST /login": self.log_in, "POST /code": self.take_code,
                          "GET /code": lambda _: PROMPTS[self.waiting], "/end": self.end, "/admin": redirect("/login")})  # fmt: skip
        self.sessions, self.signed_in, self.codes, self.waiting, self.is_locked = {}, [], [], "", False

    def log_in(self, hit):
        fields = parse_qs(hit.body)
        if fields["password"] != [PASSWORD] or self.is_locked:
            return FORM
        self.waiting = fields["email"][0].partition("@")[0]
        return redirect("/code", 303) if self.waiting in PROMPTS else self.admit()

    def take_code(self, hit):
        self.codes.append(code := parse_qs(hit.body)["code"][0])
        is_taken = self.waiting == "field" and len(self.codes) == 1  # as by another job
        is_good = TOTP.verify(code, valid_window=60) and self.codes.count(code) == 1 and not is_taken
        return self.admit() if is_good else redirect("/code", 303)

    def admit(self):
        self.signed_in.append(self.waiting)
        self.sessions[token := secrets.token_hex(8)] = self.waiting
        return redirect("/", 303, {"Set-Cookie": f"sid={token}; HttpOnly"})

    def home(self, hit):
        if not (user := self.sessions.get(hit.headers.get("cookie", "").removeprefix("sid="))):
            return redirect("/login")
        return f"<h1>Hello {user}</h1><input name=promo_code><input type=search><form method=post action=/end><button>Abmelden</button></form>"

    def end(self, hit):
        self.sessions.pop(hit.headers.get("cookie", "").removeprefix("sid="), None)
        return redirect("/login", 303) if hit.method == "POST" else "<h1>Hello nobody</h1>"


def test_each_scenario_signs_in_with_its_own_variables_and_second_factor(tmp_path):
    url = f"otpauth://totp/qa?secret={KEY}&period=1"
    env = (
        variables("owner", TOTP_SECRET=url)
        | variables("field", "TRIAL_", TOTP_SECRET=url)
        | variables("boxes", "READ_ONLY_", TOTP_SECRET=url)
    )
    env |= variables("field", "LACKING_") | {"STAGING_QA_HALF_EMAIL": "half@example.com"}
    users = {"ACTIVE": "owner", "TRIAL": "field", "read-only": "boxes", "LACKING": "field", "HALF": "half"}
    specs = {name: spec(greets(name, user), scenario=name, head="// @qa-page: home") for name, user in users.items()}
    with Members() as site:
        project = Project(tmp_path, site.url, "workers = 1\naction_timeout = 15\n[scenarios.read-only]", specs)
        outcome = project.nightly(env=env)
    assert [outcome.verdict(name) for name in users] == ["pass"] * 3 + [NOT_TESTED] * 2, outcome.stderr
    assert "Set STAGING_QA_LACKING_TOTP_SECRET" in outcome.checks["LACKING"]["detail"]
    assert "STAGING_QA_HALF_PASSWORD" in outcome.checks["HALF"]["detail"]
    assert not [name for name, data in project.stored_bytes().items() if KEY.encode() in data]


def test_doctor_knows_a_scenario_that_signs_in(tmp_path):
    project = Project(tmp_path, "http://staging.test", "", {"home": spec(greets("a", "owner"), scenario="TRIAL")})
    said = project.run("doctor", env=variables("owner", "TRIAL_") | {"SPECJUDGE_BROWSER": "none"}).stdout
    assert "✓ session  signs in with STAGING_QA_TRIAL_EMAIL" in said


def test_doctor_tries_a_stored_session_and_scan_uses_it_where_a_visitor_is_turned_away(tmp_path):
    visitor = "test.use({ storageState: { cookies: [], origins: [] } });"
    specs = {"away": spec(greets("is turned away", "nobody"), head=visitor), "home": spec(greets("a", "owner"))}
    with Members() as site:
        project = Project(tmp_path, site.url, 'storage_state = "auth.json"', specs)
        project.sign_in("auth.json", sid="0123456789abcdef")
        assert "auth.json (not tried" in project.run("doctor", env={"SPECJUDGE_BROWSER": "none"}).stdout
        assert "With auth.json, the site shows a login page" in project.run("doctor", "--check-network").stdout
        site.sessions["0123456789abcdef"] = "owner"
        assert "✓ session  auth.json\n" in project.run("doctor", "--check-network").stdout
        scanned = project.run("scan")
    assert (scanned.code, "Abmelden" in scanned.stdout) == (0, True), scanned.stderr


def test_sign_outs_run_last_and_an_ended_session_is_replaced(tmp_path):
    leaves = "await page.getByText('Abmelden').click();\nawait expect(page).toHaveURL('/login');"
    checks = [
        greets("leaves", "owner", then=leaves, policy="safe-interaction"),
        greets("leaves too", "owner", then=leaves, policy="safe-interaction"),
        greets("ends it unawares", "nobody", "/end"),
        greets("comes next", "owner"),
        *(greets(f"never gets in {number}", "admin", "/admin") for number in range(3)),
        greets("writes", "owner", policy="safe-interaction"),
    ]
    with Members() as site:
        project = Project(tmp_path, site.url, "workers = 1\naction_timeout = 15", {"home": spec(*checks)})
        outcome = project.nightly(env=variables("owner"))
    assert {title for title in outcome.checks if outcome.verdict(title) != "pass"} == {
        f"never gets in {n}" for n in range(3)
    }
    # At the start, after it ended, twice in vain, and between the two sign-outs.
    assert site.writes == ["POST /login"] * 4 + ["POST /end", "POST /login", "POST /end"]
    assert not list(project.root.glob(".specjudge/runs/*/evidence/comes-next*/trace.zip"))


def test_a_refused_sign_in_is_not_tried_again(tmp_path):
    with Members() as site:
        site.routes["/lock"] = lambda hit: setattr(site, "is_locked", True) or site.end(hit)
        checks = [greets("locks", "nobody", "/lock"), greets("a", "owner"), greets("b", "owner")]
        outcome = Project(tmp_path, site.url, "workers = 1", {"home": spec(*checks)}).nightly(env=variables("owner"))
    assert ([outcome.verdict(title) for title in "ab"], site.writes) == ([NOT_TESTED] * 2, ["POST /login"] * 2)
    assert "did not accept STAGING_QA_EMAIL" in outcome.checks["a"]["detail"]


@pytest.mark.parametrize(
    ("title", "body", "is_last"),
    [
        ("menu", "await page.getByTestId('logoutButton').click();", True),
        ("by link", "await page.goto('/auth/sign-out');", True),
        ("signs out", "await page.getByText('Salir').click();", True),
        ("by its URL", "await page.getByText('Salir').click();\nawait page.waitForURL('/entrar');", True),
        ("only looks", "await expect(page.getByText('Sign out')).toBeVisible();", False),
        ("other words", "await page.getByText('Catalog offers').click();", False),
        ("own session", "await page.goto('/login');\nawait page.getByText('Log out').click();", False),
    ],
)
def test_which_checks_may_end_the_shared_session(tmp_path, title, body, is_last):
    Project(tmp_path, specs={"home": spec(check(title, f"await page.goto('/');\n{body}"))})
    (planned,) = read_project(Config(root=tmp_path)).planned
    assert ends_shared_session(planned, "/entrar") == is_last


def test_a_saved_session_keeps_the_cookies_of_frames_and_of_no_other_site():
    domains = ["app.acme.dev", ".acme.dev", "eu.login.test", ".login.test", "mail.test", "notlogin.test"]
    state = {"cookies": [{"domain": domain} for domain in domains], "origins": []}
    kept = only_for(frozenset({"https://app.acme.dev", "https://*.login.test"}), state)
    assert [cookie["domain"] for cookie in kept["cookies"]] == domains[:4]


STORES = {
    "session storage": "const load = async () => JSON.parse(sessionStorage.auth ?? '{}'), keep = async (auth) => sessionStorage.auth = JSON.stringify(auth);",
    "IndexedDB": """const done = (request) => new Promise((resolve) => request.onsuccess = () => resolve(request.result));
        const opening = indexedDB.open('app'), database = done(opening);
        opening.onupgradeneeded = () => opening.result.createObjectStore('kept', {keyPath: 'id'});
        const store = async () => (await database).transaction('kept', 'readwrite').objectStore('kept');
        const load = async () => await done((await store()).get('auth')) ?? {};
        const keep = async (auth) => done((await store()).put({id: 'auth', at: new Date(), ...auth}));""",
}


@pytest.mark.parametrize("store", STORES)
def test_a_token_that_rotates_outside_cookies_lasts_from_login_to_the_next_night(tmp_path, store):
    issued = []

    def renew(hit):
        if hit.path == "/renew" and hit.headers.get("x-token") != issued[-1]:
            return as_json({})
        issued.append(secrets.token_hex(12))
        return as_json({"refreshToken": issued[-1]})

    form = f"""<form><input type=email><input type=password><button>Sign in</button></form><script>{STORES[store]}
        onsubmit = async (event) => {{ event.preventDefault(); await keep(await (await fetch('/token', {{method: 'POST'}})).json()); location = '/in' }}</script>"""
    home = f"""<h1></h1><script>{STORES[store]} load().then(async (old) => {{
        const auth = await (await fetch('/renew', {{headers: {{'x-token': old.refreshToken}}}})).json();
        await keep(auth);
        document.querySelector('h1').append(auth.refreshToken ? 'Hello ' + history.length : 'Welcome') }})</script>"""
    reloads = "await page.reload();\nawait expect(page.locator('h1')).toHaveText('Hello 2');"
    with Site({"/login": form, "/in": "In", "/": home, "/token": renew, "/renew": renew}) as site:
        project = Project(
            tmp_path, site.url, "expect_timeout = 10", {"home": spec(greets("a", 2, then=reloads), greets("b", 2))}
        )
        assert project.run("login", env=variables("owner")).code == 0
        outcome = project.nightly()
    assert outcome.code == 0, outcome.stderr
    assert (site.paths.count("/"), len(issued)) == (3, 4)
    assert issued[-1] in (tmp_path / "playwright/.auth/specjudge.json").read_text()
    assert not [
        name for name, data in project.stored_bytes().items() if any(token.encode() in data for token in issued)
    ]


def test_only_the_tokens_of_a_database_are_passed_on():
    def store(**values):
        return {"keyPath": "id", "records": [{"value": {"id": name, **value}} for name, value in values.items()]}

    token = {"accessToken": "a1b2c3d4e5f6a7b8"}
    before = store(old={"accessToken": "0000c3d4e5f6a7b8"}, draft={"text": "saved"}, user={})
    now = store(new=token, draft={"text": "edited"}, user=token, note={"text": "added"})
    assert json.dumps(with_tokens_of(before, now)) == json.dumps(
        store(draft={"text": "saved"}, new=token, user=token)["records"]
    )


@pytest.mark.parametrize(
    "secret", ["123456", "not base32!", "otpauth://hotp/qa?secret=JBSWY3DPEHPK3PXP&counter=1", "https://example.test"]
)
def test_a_bad_totp_secret_is_named(secret):
    with pytest.raises(UnusableError, match="QA_TOTP_SECRET is neither"):
        Credentials("QA_", "qa", PASSWORD, secret).require_valid()


def test_a_key_is_taken_as_sites_show_it():
    code = asyncio.run(Credentials("QA_", "qa", PASSWORD, "jbsw y3dp ehpk 3pxp " * 2).next_code())
    assert pyotp.TOTP(KEY).verify(code, valid_window=1)
