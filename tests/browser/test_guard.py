"""Every way out of the browser. Each is shown to arrive without the guard, and to be stopped with it."""

import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from specjudge.browser.chromium import PLAYWRIGHT_DISABLES
from specjudge.browser.install import find_browser
from tests.support.network import Authority, Http2Site, Proxy
from tests.support.project import Project, check, clean_environment, spec
from tests.support.site import Answer, Site, as_json, redirect

POST = "fetch('/leak/NAME', {method: 'POST', keepalive: true})"
# What a click on the page's button runs. OTHER is another site, and any request for /leak/NAME is a leak.
WAYS = {
    "link": "add('<a href=OTHER/leak/NAME>x</a>').click()",
    "location": "location = 'OTHER/leak/NAME'",
    "meta-refresh": "add(`<meta http-equiv=refresh content='0;OTHER/leak/NAME'>`)",
    "iframe": "add('<iframe src=OTHER/leak/NAME></iframe>')",
    "download": "add('<a download href=OTHER/leak/NAME>x</a>').click()",
    "redirect": "location = '/hop?OTHER/leak/NAME'",
    "redirect-chain": "location = '/hop?/hop?/hop?OTHER/leak/NAME'",
    "popup": "open('OTHER/leak/NAME')",
    "popup-redirect": "open('/hop?OTHER/leak/NAME')",
    "popup-post": "open('/posting?NAME')",
    "frame-redirect": "add('<iframe src=FRIEND/hop?OTHER/leak/NAME></iframe>')",
    "frame-post": "add('<iframe src=FRIEND/posting?NAME></iframe>')",
    "form": "add('<form method=post action=/leak/NAME></form>').submit()",
    "fetch": "fetch('/leak/NAME', {method: 'DELETE'})",
    "third-party-post": "fetch('OTHER/leak/NAME', {method: 'POST', mode: 'no-cors'})",
    "xhr": "const x = new XMLHttpRequest(); x.open('PUT', '/leak/NAME'); x.send()",
    "beacon": "navigator.sendBeacon('/leak/NAME')",
    "ping": "add('<a href=#here ping=/leak/NAME>x</a>').click()",
    "worker": "new Worker('/posting.js?NAME')",
    "shared-worker": "new SharedWorker('/posting.js?NAME')",
    "service-worker": "navigator.serviceWorker.register('/posting.js?NAME')",
    "keepalive": f"onpagehide = () => {POST}",
    "socket": "new WebSocket('/leak/NAME')",
    "third-party-socket": "new Image().src = 'OTHER/warm'; setTimeout(() => new WebSocket('OTHER/leak/NAME'.replace('http', 'ws')), 100)",
    "worker-socket": "new Worker('/socket.js?NAME')",
    "prefetch": "rules({prefetch: [{urls: ['OTHER/leak/NAME']}]})",
    "prerender": "rules({prerender: [{urls: ['/leak/NAME']}]})",
    "rules-in-html": "location = '/with-rules'",
    "rules-header": "location = '/ruled'",
    "csp-report": "add('<iframe src=/reporting></iframe>')",
    "graphql-mutation": "fetch('/leak/NAME', {method: 'POST', body: JSON.stringify([{query: '{a}'}, {query: 'mutation {b}'}])})",
    "mutation-by-get": "fetch('/leak/NAME?query=mutation{b}')",
}
PAGE = """<h1>Way out</h1><button>Go</button><script>
const add = (html) => document.body.appendChild(document.createRange().createContextualFragment(html).firstChild);
const rules = (json) => document.head.append(Object.assign(document.createElement('script'), {type: 'speculationrules', text: JSON.stringify(json)}));
document.querySelector('button').onclick = () => { CODE };</script>"""


@contextmanager
def three_sites(tls=None, kind=Site):
    """The judged site, an allowed origin on another site, and a stranger."""
    with kind(tls=tls) as site, kind(host="127.0.0.2", tls=tls) as friend, kind({"*": "ok"}, "127.0.0.3", tls) as other:

        def script(code):
            return lambda hit: Answer(code.replace("NAME", hit.url.partition("?")[2]), type="text/javascript")

        for one in (site, friend):
            one.routes |= {
                "*": "ok",
                "/hop": lambda hit: redirect(hit.url.partition("?")[2]),
                "/posting": lambda hit: f"<script>{POST.replace('NAME', hit.url.partition('?')[2])}</script>",
                "/posting.js": script(POST),
                "/socket.js": script("new WebSocket('/leak/NAME')"),
                "/ruled": Answer("<h1>Way out</h1>", headers={"Speculation-Rules": '"/rules.json"'}),
                "/with-rules": '<script type=speculationrules>{"prefetch": [{"urls": ["/leak/rules-in-html"]}]}</script><h1>Way out</h1>',
                "/rules.json": Answer(json.dumps({"prefetch": [{"urls": [f"{other.url}/leak/rules-header"]}]}), type="application/speculationrules+json"),
                "/reporting": Answer("<script>1</script>", headers={"Content-Security-Policy": "script-src 'none'; report-uri /leak/csp-report"}),
                "/reporting-api": Answer("<h1>Way out</h1><script>1</script>", headers={
                    "Reporting-Endpoints": f'default="{other.url}/leak/reporting-api"',
                    "Content-Security-Policy": "script-src 'none'; report-to default",
                }),
            }  # fmt: skip
        for name, code in WAYS.items():
            code = code.replace("OTHER", other.url).replace("FRIEND", friend.url).replace("NAME", name)
            site.routes[f"/way/{name}"] = PAGE.replace("CODE", code)

        def leaks():
            return {path[6:] for one in (site, friend, other) for path in one.paths if path.startswith("/leak/")}

        yield site, friend, other, leaks


def way_out(name):
    body = f"await page.goto('/way/{name}');\nawait page.getByText('Go').click();\nawait page.waitForTimeout(500);\n"
    return check(name, body + "await expect(page.locator('h1')).toBeVisible();")


@contextmanager
def unguarded(*arguments):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_browser(playwright.chromium, prefers_full=True), args=list(arguments)
        )


def wait_for(condition, page):
    deadline = time.monotonic() + 10
    while not condition() and time.monotonic() < deadline:
        page.wait_for_timeout(20)


def test_each_way_arrives_without_the_guard():
    with three_sites() as (site, _, _, leaks), unguarded() as browser:
        for name in WAYS:
            page = browser.new_page()
            page.goto(f"{site.url}/way/{name}")
            page.get_by_text("Go").click()
            if name == "keepalive":
                page.goto(site.url)
            wait_for(lambda name=name: name in leaks(), page)
            page.close()
        assert leaks() == set(WAYS)


@pytest.mark.parametrize("prefers_full", [False, True], ids=["headless shell", "full Chromium"])
def test_no_way_arrives_with_the_guard(tmp_path, prefers_full):
    with sync_playwright() as playwright:
        env = {"SPECJUDGE_BROWSER": find_browser(playwright.chromium, prefers_full=prefers_full)}
    with three_sites() as (site, friend, other, leaks):
        config = f'allowed_origins = ["{friend.url}"]\nworkers = 4'
        outcome = Project(tmp_path, site.url, config, {"ways": spec(*map(way_out, WAYS))}).nightly(env=env)
        assert (leaks(), other.paths) == (set(), ["/warm"])
    for name in ("link", "redirect-chain", "popup", "form", "fetch", "worker", "graphql-mutation"):
        assert outcome.verdict(name) == "fail HARNESS_DEFECT", name
    for name in ("iframe", "beacon", "ping", "third-party-post", "socket"):
        assert (outcome.verdict(name), len(outcome.checks[name]["blocked"])) == ("pass", 1), name
    assert f'allowed_origins = ["{other.url}"]' in outcome.checks["link"]["detail"]


@pytest.mark.parametrize("proxied", [True, False])
def test_the_guard_holds_over_tls_and_http2(tmp_path, proxied):
    """A socket may travel on the connection that a page came by, where no proxy would see it."""
    ways = ["redirect-chain", "fetch", "socket", "worker-socket", "third-party-socket"]
    ways += ["popup-redirect", "frame-post", "shared-worker", "keepalive", "prefetch"] if proxied else []
    opens = "await page.goto('/chat');\nawait expect(page.locator('h1')).toHaveText('by socket');"
    with three_sites(Authority(tmp_path), Http2Site) as (site, friend, other, leaks), Proxy("proxy-pw-4711") as proxy:
        site.routes["/chat"] = f"""<h1></h1><img src={other.url}/warm><script>onload = () => {{
            new WebSocket('{other.url.replace("http", "ws")}/leak/chat').onclose = () =>
              new WebSocket('/live').onmessage = (event) => document.querySelector('h1').append(event.data) }}</script>"""
        config = f'allowed_origins = ["{friend.url}"]\nworkers = 4\nignore_https_errors = true\nexpect_timeout = 10\naction_timeout = 5\n[env]\nPW = "${{PW}}"'
        project = Project(
            tmp_path,
            site.url,
            config,
            {"ways": spec(*map(way_out, ways), check("may write", opens, "safe-interaction"))},
        )
        if proxied:
            option = f"{{ server: '{proxy.address}', username: 'qa', password: process.env.PW }}"
            project.write("playwright.config.ts", f"export default {{ use: {{ proxy: {option} }} }};")
        outcome = project.nightly(env={"PW": "proxy-pw-4711"})
        assert (leaks(), set(other.paths)) == (set(), {"/warm"})
    assert {hit.version for hit in site.hits if hit.path.startswith("/way/")} == {"2"}
    assert [outcome.verdict(name) for name in ("may write", "socket", "fetch")] == [
        "pass",
        "pass",
        "fail HARNESS_DEFECT",
    ]
    assert outcome.checks["socket"]["console_errors"] == []
    assert (site.url.removeprefix("https://") in proxy.asked) == proxied


def test_the_guard_holds_on_a_remote_browser(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with sync_playwright() as playwright:
        browser = {"SPECJUDGE_BROWSER": find_browser(playwright.chromium)}
    command = [sys.executable, "-m", "playwright", "run-server", "--unsafe", "--host", "127.0.0.1", "--port", str(port)]
    ways = [
        "redirect-chain",
        "popup-post",
        "shared-worker",
        "worker-socket",
        "prefetch",
        "prerender",
        "rules-header",
        "fetch",
    ]
    with (
        three_sites() as (site, _, _, leaks),
        subprocess.Popen(command, stdout=subprocess.PIPE, env=clean_environment(), start_new_session=True) as server,
    ):
        try:
            server.stdout.readline()
            project = Project(tmp_path, site.url, "workers = 4", {"ways": spec(*map(way_out, ways))})
            outcome = project.nightly("--browser-url", f"ws://127.0.0.1:{port}/", env=browser)
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # it can hang when it is asked politely
        assert leaks() == set()
    assert (outcome.verdict("prefetch"), outcome.verdict("fetch")) == ("pass", "fail HARNESS_DEFECT")
    assert outcome.checks["fetch"]["evidence"][-2].endswith("trace.zip")


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -days 2"
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    return context


def test_a_self_signed_certificate_is_named_and_can_be_accepted(tmp_path, tls):
    with three_sites(tls) as (site, _, _, leaks):
        specs = {"ways": spec(way_out("beacon"), way_out("redirect"))}
        refused = Project(tmp_path, site.url, "", specs).nightly()
        accepted = Project(tmp_path, site.url, "ignore_https_errors = true", specs).nightly()
        assert leaks() == set()
    assert (refused.code, refused.verdict("beacon")) == (3, "manual_review ENVIRONMENT_DEFECT")
    assert "ignore_https_errors = true" in refused.stderr
    assert accepted.verdict("beacon") == "pass"


def test_the_reporting_api_is_off(tmp_path, tls):
    # Reports wait a minute, and need a trusted certificate. These flags lift both for the two runs alike.
    hurry = ["--short-reporting-delay", "--ignore-certificate-errors"]
    with three_sites(tls) as (site, _, _, leaks):
        with sync_playwright() as playwright:
            program = find_browser(playwright.chromium, prefers_full=True)  # the shell sends no reports
        wrapper = tmp_path / "browser"
        wrapper.write_text(f'#!/bin/sh\nexec "{program}" {" ".join(hurry)} "$@"\n')
        wrapper.chmod(0o755)
        body = "await page.goto('/reporting-api');\nawait page.waitForTimeout(2000);\nawait expect(page.locator('h1')).toBeVisible();"
        outcome = Project(tmp_path, site.url, "", {"ways": spec(check("reports", body))}).nightly(
            env={"SPECJUDGE_BROWSER": str(wrapper)}
        )
        assert (outcome.verdict("reports"), leaks()) == ("pass", set())
        with unguarded(*hurry) as browser:
            page = browser.new_page()
            page.goto(f"{site.url}/reporting-api")
            wait_for(leaks, page)
        assert leaks() == {"reporting-api"}


def test_our_flag_repeats_all_that_playwright_disables():
    with unguarded() as browser:
        line = browser.new_browser_cdp_session().send("SystemInfo.getInfo")["commandLine"]
    flags = [word for word in line.split() if word.startswith("--disable-features=")]
    assert set(flags[-1].partition("=")[2].split(",")) <= set(PLAYWRIGHT_DISABLES)


def test_each_check_has_its_own_limits_while_others_run_beside_it(tmp_path):
    page = "<h1>Busy</h1><script>setInterval(() => fetch('/write' + location.search.replace('?', '/'), {method: 'POST'}), 40)</script>"

    def busy(name, policy):
        body = f"await page.goto('/?{name}');\nawait page.waitForTimeout(1500);\nawait expect(page.locator('h1')).toBeVisible();"
        return check(name, body, policy)

    with Site({"/": page}) as site:
        serial = (
            "test.describe.serial('mixed', () => {\n"
            + busy("reader", "readonly")
            + busy("later", "safe-interaction")
            + "});"
        )
        specs = {
            "a": spec(serial),
            "b": spec(busy("one", "safe-interaction"), busy("two", "safe-interaction"), scenario="OTHER"),
        }
        project = Project(tmp_path, site.url, '[scenarios.OTHER]\nstorage_state = "auth.json"', specs)
        project.sign_in()
        assert project.nightly().code == 0
    order = [write.rpartition("/")[2] for write in site.writes]
    assert set(order) == {"one", "two", "later"}
    assert "one" not in order[order.index("two") :]
    assert site.paths.index("/", site.paths.index("/") + 1) < site.paths.index("/write/two")


def test_production_allows_no_write(tmp_path):
    with Site({"/": "<h1>Home</h1><script>fetch('/track', {method: 'POST'})</script>"}) as site:
        body = "await page.goto('/');\nawait expect(page.locator('h1')).toBeVisible();"
        specs = {"home": spec(check("reads", body), check("writes", body, "safe-interaction"))}
        outcome = Project(tmp_path, site.url, 'environment = "production"', specs).nightly()
    assert (outcome.verdict("reads"), outcome.verdict("writes"), site.writes) == ("pass", "skip", [])


def test_a_healthy_site_keeps_working_and_headers_stay_on_it(tmp_path):
    def events(hit):
        hit.connection.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\ndata: streamed\n\n")
        site.closing.wait(30)

    page = """<h1>App</h1><script src=/hop?CDN/lib.js></script><iframe src=CDN/video></iframe><button>Search</button><script>
    const show = (text) => document.body.append(Object.assign(document.createElement('p'), {innerText: text}));
    const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)}).then((r) => r.json());
    show(library);
    post('/graphql', {query: 'query A { a } mutation B { b }', operationName: 'A'}).then(() => show('queried'));
    post('/graphql', [{query: '{ a }'}, {query: 'query { b }'}]).then(() => show('batched'));
    post('/telemetry', {});
    new EventSource('/events').onmessage = (event) => show(event.data);
    document.querySelector('button').onclick = () => { post('/telemetry', {}); post('/clicks/1', {}); post('/search', {}).then(() => show('found')) };
    </script>"""
    with (
        Site() as site,
        Site({"/lib.js": Answer("library = 'from the CDN'", type="text/javascript")}, "127.0.0.2") as cdn,
    ):
        site.routes |= {"/": page.replace("CDN", cdn.url), "/events": events, "/graphql": as_json({}),
                        "/hop": lambda hit: redirect(hit.url.partition("?")[2])}  # fmt: skip
        seen = [
            f"await expect(page.getByText('{text}')).toBeVisible();"
            for text in ("from the CDN", "queried", "batched", "streamed", "found")
        ]
        body = "\n".join(
            [
                "await page.goto('/');",
                "await page.getByText('Search').click();",
                *seen,
            ]
        )
        config = """[headers]\nx-bypass = "${BYPASS}"\n[http_credentials]\nusername = "qa"\npassword = "${BASIC}"
[guard]\nreads = ["POST /search"]\nignore = ["POST /clicks*"]"""
        outcome = Project(tmp_path, site.url, config, {"app": spec(check("works", body))}).nightly(
            env={"BYPASS": "bypass-4711", "BASIC": "basic-4711"}
        )
    assert outcome.verdict("works") == "pass", outcome.checks["works"]["detail"]
    assert sorted(site.writes) == ["POST /graphql", "POST /graphql", "POST /search"]
    assert {
        (hit.headers.get("x-bypass"), hit.headers.get("authorization"))
        for hit in site.hits
        if hit.path != "/favicon.ico"
    } == {("bypass-4711", "Basic cWE6YmFzaWMtNDcxMQ==")}
    assert [(hit.path, hit.headers.keys() & {"x-bypass", "authorization"}) for hit in cdn.hits] == [("/lib.js", set())]
    assert {blocked["kind"] for blocked in outcome.checks["works"]["blocked"]} == {"write", "frame"}
