"""Reaching a site through a company's proxy, and trusting its certificate authority."""

import pytest

from specjudge.browser.proxy import from_environment, from_playwright
from specjudge.domain.errors import UsageError
from tests.support.network import Authority, Proxy
from tests.support.project import Project, check, spec
from tests.support.site import Answer, Site, as_json

PASSWORD = "p@ss/word-4711"
HOME = "await page.goto('/');\nawait expect(page.locator('h1')).toHaveText('Home');"
API = "const answer = await request.get('/api');\nexpect(answer.status()).toBe(200);"


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_a_site_that_only_the_proxy_reaches_and_only_the_company_has_signed(tmp_path):
    authority = Authority(tmp_path)
    with (
        Site({"/api": as_json({}), "/version": Answer("build-7")}, tls=authority.tls) as site,
        Site({"*": Answer("No", 401, {"WWW-Authenticate": 'Basic realm="x"'})}, tls=authority.tls) as challenger,
        Proxy(PASSWORD) as proxy,
    ):
        base_url, other = (one.url.replace("127.0.0.1", "staging.test") for one in (site, challenger))
        misnamed = site.url.replace("127.0.0.1", "other.test")
        site.routes["/"] = f"<h1>Home</h1><script src={other}/a.js></script><img src={misnamed}/misnamed>"
        aborts = "await page.route('**/b.js', (route) => route.abort());\n"
        specs = {
            "home": spec(check("page", HOME), check("with a route", aborts + HOME), check("api", f"{HOME}\n{API}"))
        }
        project = Project(tmp_path, base_url, 'version_url = "/version"', specs)
        env = {
            "https_proxy": f"http://qa:p%40ss%2Fword-4711@{proxy.address}",
            "SSL_CERT_FILE": authority.file,
            "SPECJUDGE_BROWSER": "",  # the headless shell has no preferences
        }
        outcome = project.nightly(env=env)
        assert (outcome.code, outcome.json["build"]) == (0, "build-7"), outcome.stderr
        assert "/misnamed" not in site.paths
        assert challenger.hits
        assert not [
            hit for hit in site.hits + challenger.hits if {"authorization", "proxy-authorization"} & hit.headers.keys()
        ]
        assert not [name for name, data in project.stored_bytes().items() if b"word-4711" in data]

        project = Project(tmp_path / "refused", base_url, "", {"home": spec(check("page", HOME))})
        refused = project.nightly(env=env | {"https_proxy": f"http://qa:wrong@{proxy.address}"})
    assert (refused.code, "proxy" in refused.checks["page"]["detail"]) == (3, True), refused.stderr


def test_what_bypasses_the_proxy_is_still_guarded(tmp_path):
    with Site() as site, Site({"*": Answer("", type="text/javascript")}) as cdn, Proxy() as proxy:
        host = cdn.url.replace("http://127.0.0.1", "cdn.test")
        site.routes["/"] = f"""<h1></h1><script src=http://{host}/lib.js></script><script>
            new WebSocket('/leak').onclose = () => fetch('/leak', {{method: 'POST'}}).catch(() => document.querySelector('h1').append('Home'))</script>"""
        project = Project(tmp_path, site.url, "expect_timeout = 10", {"home": spec(check("page", HOME))})
        outcome = project.nightly(env={"HTTP_PROXY": proxy.address, "no_proxy": ""})
    assert (outcome.verdict("page"), "/leak" in site.paths, cdn.paths) == ("pass", False, ["/lib.js"])
    assert set(proxy.asked) == {host}  # neither the site, nor a call of Chromium's own


@pytest.mark.parametrize(
    ("no_proxy", "direct", "proxied"),
    [
        ("", "localhost:3000 app.localhost 127.0.0.2 [::1]:8", "acme.dev 10.0.0.1"),
        ("acme.dev", "acme.dev api.acme.dev:8443", "notacme.dev acme.dev.evil.test"),
        (".acme.dev, *.corp", "acme.dev a.b.acme.dev wiki.corp", "corp.test"),
        ("ACME.dev:8443", "acme.dev:8443", "acme.dev"),
        ("172.16.0.0/12 192.168.1.7,fd00::1,<local>", "172.31.2.3 192.168.1.7 [fd00::1]", "172.32.0.1 192.168.1.70"),
    ],
)
def test_no_proxy(monkeypatch, no_proxy, direct, proxied):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.test:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    proxy = from_environment()
    assert [host for host in f"{direct} {proxied}".split() if proxy.server_for(f"https://{host}/")] == proxied.split()
    assert proxy.server_for("http://example.test/") is None


def test_playwrights_bypass_covers_subdomains_only_with_a_dot():
    proxy = from_playwright({"server": "socks5://proxy.test", "bypass": "acme.dev, .corp.test"})
    hosts = ["acme.dev", "api.acme.dev", "wiki.corp.test", "localhost"]
    assert [host for host in hosts if proxy.server_for(f"http://{host}")] == ["api.acme.dev", "localhost"]
    assert proxy.https.url == "socks5://proxy.test:1080"


@pytest.mark.parametrize(
    "url",
    ["ftp://proxy.test", "http://qa:hidden@", "http://a;b", "http://proxy.test:port", "socks5://qa:hidden@proxy.test"],
)
def test_a_bad_proxy_is_named_and_not_quoted(monkeypatch, url):
    monkeypatch.setenv("HTTPS_PROXY", url)
    with pytest.raises(UsageError, match=r"^HTTPS_PROXY (?!.*hidden)"):
        from_environment()
