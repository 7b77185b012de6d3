"""What a healthy site needs of the network, and what it must not be blamed for."""

import json
import socket
import tomllib

import pytest

from specjudge.browser.streams import is_error, parsed
from specjudge.config import GuardConfig
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json, redirect

TOKEN = "stream-token-90b3c6d1e8f7"
CHALLENGE = Answer("No", 401, {"WWW-Authenticate": 'Basic realm="x"'})
SHOW = "<h1 id=h>Starting</h1><script>const show = (text) => h.textContent = text;</script>"
CONFIG = 'workers = 4\nexpect_timeout = 2.5\n[headers]\nx-bypass = "bypass-4711"\nUser-Agent = "Nightly/1"\n[http_credentials]\nusername = "qa"\npassword = "basic-4711"\n'


def shows(title, path, text="Done", between="", **more):
    expects = f"toHaveText('{text}', {{ timeout: 20000 }})" if text == "Done" else f"toHaveText('{text}')"
    return check(title, f"await page.goto('{path}');\n{between}\nawait expect(page.locator('h1')).{expects};", **more)


def drop(hit):
    hit.connection.connection.shutdown(socket.SHUT_RDWR)


def stream(site, *messages, ends=False):
    def answer(hit):
        hit.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream; charset=utf-8\r\n\r\n")
        for message in messages:
            hit.connection.wfile.write(f"{message}\n\n".encode())
        if not ends:
            site.closing.wait(120)

    return answer


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    with Site() as site, Site(host="127.0.0.2") as provider, Site({"*": CHALLENGE}, "127.0.0.3") as stranger:
        provider.routes |= {
            "/authorize": "<script>fetch('/token', {method: 'POST'}).then(() => parent.postMessage('Done', '*'))</script>",
            "/card": "<script>fetch('/charge', {method: 'POST'})</script>",
        }
        crash = 'event: error\ndata: {"message": "KeyError: plan"}'
        chatter = [f"data: word {number}" for number in range(300)]
        read = "fetch('PATH').then(async (r) => { for await (const _ of r.body); })"
        site.routes |= {
            "/silent": f"{SHOW}<script>onmessage = (event) => show(event.data)</script><iframe hidden src=/hop?{provider.url}/authorize></iframe>",
            "/hop": lambda hit: redirect(hit.url.partition("?")[2]),
            "/card": f"{SHOW}<iframe src={provider.url}/card></iframe>",
            "/leaves": f"<a href={provider.url}/leak>Go</a>",
            "/many": f"""{SHOW}<iframe src={stranger.url}/frame?a=1></iframe><script>new WebSocket('/live');
                for (const url of ['/a', '/b', '{stranger.url}/c']) fetch(url, {{method: 'POST'}})</script>""",
            "/socket": "<h1></h1><script>new WebSocket('/live')</script>",
            "/renews": f"<iframe hidden src={stranger.url}/authorize onload=\"location = '/login'\"></iframe>",
            "/login": "<h1>Sign in</h1><input type=email><input type=password>",
            "/noisy": f"{SHOW}<iframe src={stranger.url}/ads></iframe><script>fetch('{stranger.url}/collect', {{method: 'POST'}})</script>",
            "/challenged": f"{SHOW}<script src={stranger.url}/a.js></script><img src=/hop?{stranger.url}/b.png><script>show('Done')</script>",
            "/named": f"{SHOW}<script>/Windows NT.*Safari\\/[\\d.]+$/.test(navigator.userAgent) && show('Done')</script>",
            "/links": "<a href=/dropped>Dropped</a> <a href=/empty>Empty</a>",
            "/dropped": drop,
            "/empty": Answer("", 500),
            "/loses-data": f"{SHOW}<script>fetch('/dropped')</script>",
            "/source": f"{SHOW}<script>new EventSource('/open')</script>",
            "/fetches": f"{SHOW}<script>{read.replace('PATH', '/open')}</script>",
            "/short": f"{SHOW}<script>{read.replace('PATH', '/ends')}</script>",
            "/open": stream(site, ": hello", crash, *chatter, f'data: {{"token": "{TOKEN}"}}', f"data: it is {TOKEN}"),
            "/ends": stream(site, "data: thinking", crash, ends=True),
            "/api": as_json({}),
        }  # fmt: skip
        clicks = "await page.goto('/links');\nawait page.getByText('NAME').click();\nawait page.waitForTimeout(500);\nawait expect(page.locator('body')).toBeAttached();"
        checks = [
            shows("silent sign-in", "/silent"),
            shows("card", "/card", "Paid"),
            shows("leaves", "/leaves", "Away", "await page.getByText('Go').click();"),
            shows("many", "/many", "Ready"),
            shows("socket", "/socket", "Ready"),
            shows("turned away", "/renews", "Ready"),
            shows("noisy", "/noisy", "Ready"),
            shows("challenged", "/challenged"),
            shows("named", "/named", between="await request.get('/api');"),
            shows("dropped", "/links", "Next", "await page.getByText('Dropped').click();"),
            check("holds on the error page", clicks.replace("NAME", "Dropped")),
            check("holds on an empty 500", clicks.replace("NAME", "Empty")),
            shows("loses data", "/loses-data", "Ready"),
            *(shows(name, f"/{name}", "Ready") for name in ("source", "fetches", "short")),
        ]
        guard = f'[guard]\nframes = ["{provider.url}"]\nreads = ["POST {provider.url}/token"]\nignore = ["GET {stranger.url}/ads"]'
        project = Project(tmp_path_factory.mktemp("night"), site.url, CONFIG + guard, {"all": spec(*checks)})
        project.write(
            "playwright.config.ts",
            "import { devices } from '@playwright/test';\nexport default { use: { ...devices['Desktop Chrome'] } };",
        )
        outcome = project.nightly()
    outcome.project, outcome.site, outcome.provider, outcome.stranger = project, site, provider, stranger
    return outcome


@pytest.mark.parametrize(
    ("title", "verdict", "says"),
    [
        ("silent sign-in", "pass", ""),
        ("card", "manual_review HARNESS_DEFECT", "/charge"),
        ("leaves", "fail HARNESS_DEFECT", "tried to leave"),
        ("many", "manual_review HARNESS_DEFECT", "which may be why"),
        ("socket", "manual_review HARNESS_DEFECT", "[guard] websockets = true"),
        ("turned away", "manual_review ENVIRONMENT_DEFECT", "[guard] frames = "),
        ("noisy", "fail PRODUCT_DEFECT", "/collect"),
        ("challenged", "pass", ""),
        ("named", "pass", ""),
        ("dropped", "manual_review ENVIRONMENT_DEFECT", "ERR_EMPTY_RESPONSE"),
        ("holds on the error page", "manual_review ENVIRONMENT_DEFECT", "ERR_EMPTY_RESPONSE"),
        ("loses data", "manual_review ENVIRONMENT_DEFECT", "ERR_EMPTY_RESPONSE"),
    ],
)
def test_verdicts(night, title, verdict, says):
    detail = night.checks[title]["detail"]
    assert (night.verdict(title), says in detail) == (verdict, True), detail


def test_nothing_passes_on_the_browsers_own_error_page(night):
    one = night.checks["holds on an empty 500"]
    is_browsers = one["observations"][0]["url"].startswith("chrome-error:")  # the headless shell shows an empty page
    assert one["result"] == ("manual_review" if is_browsers else "pass")


def test_others_get_no_header_no_credentials_and_no_write(night):
    hits = night.provider.hits + night.stranger.hits
    assert {f"{hit.method} {hit.path}" for hit in hits} == {
        "GET /authorize",
        "POST /token",
        "GET /card",
        "GET /a.js",
        "GET /b.png",
    }
    assert [hit.path for hit in hits if hit.headers.keys() & {"x-bypass", "authorization"}] == []


def test_the_site_gets_the_configured_user_agent_and_others_the_devices(night):
    assert {hit.headers["user-agent"] for hit in night.site.hits if hit.path != "/favicon.ico"} == {"Nightly/1"}
    (others,) = {hit.headers["user-agent"] for hit in night.provider.hits + night.stranger.hits}
    assert ("Windows NT" in others, others.split()[-1].partition("/")[0]) == (True, "Safari")


def test_every_line_that_is_needed_is_given_at_once(night):
    detail, stranger = night.checks["many"]["detail"], night.stranger.url

    def listed(key):
        return set(tomllib.loads(f"value = {detail.split(f'{key} = ')[1].partition(']')[0]}]")["value"])

    assert listed("frames") == {stranger}
    assert listed("reads") == {"POST /a", "POST /b", f"POST {stranger}/c"}
    assert "websockets = true" in detail


def test_frames_are_whole_origins():
    rules = GuardConfig(frames=["https://*.stripe.com", "https://login.acme.dev:443/"])
    origins = [
        "https://js.stripe.com",
        "https://login.acme.dev",
        "http://js.stripe.com",
        "https://js.stripe.com.evil.test",
        "https://notstripe.com",
    ]
    assert [origin for origin in origins if rules.may_embed(origin)] == origins[:2]
    for bad in ("js.stripe.com", "https://js.stripe.com/v3", "https://*", "https://*stripe.com"):
        with pytest.raises(ValueError, match="must be a"):
            GuardConfig(frames=[bad])


@pytest.mark.parametrize("title", ["source", "fetches", "short"])
def test_an_error_on_a_stream_is_a_failed_request(night, title):
    one = night.checks[title]
    assert night.verdict(title) == "fail PRODUCT_DEFECT"
    assert ["KeyError: plan" in call["error"] for call in one["failed_calls"]] == [True]
    assert 'error: {"message": "KeyError: plan"}' in "".join(one["stream_messages"])


def test_stream_messages_are_bounded_redacted_and_handed_off(night):
    for title in ("source", "fetches"):
        one = night.checks[title]
        kept = (night.project.root / next(path for path in one["evidence"] if path.endswith("streams.txt"))).read_text()
        assert (len(one["stream_messages"]), len(kept.splitlines())) == (11, 201)
        assert one["stream_messages"][-1] == "/open message: it is [redacted]"
    assert not [name for name, data in night.project.stored_bytes().items() if TOKEN.encode() in data]
    assert "/ends message: thinking" in night.project.run("handoff").stdout


@pytest.mark.parametrize(
    ("block", "message"),
    [(": ping", None), ("data:a\r\ndata:  b", ("message", "a\n b")), ("id: 1\nevent: done", ("done", ""))],
)
def test_reading_a_message(block, message):
    assert parsed(block) == message


@pytest.mark.parametrize(
    ("data", "fails"),
    [
        ({"type": "error", "errorText": "boom"}, True),
        ({"error": {"message": "boom"}}, True),
        ({"error": None}, False),
        ({"job": 7, "error": "it timed out"}, False),
        ("error", False),
    ],
)
def test_which_messages_are_errors(data, fails):
    assert is_error("message", json.dumps(data)) == fails
