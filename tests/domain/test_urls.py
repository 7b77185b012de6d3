"""Origins, and where a spec's URLs point."""

from specjudge.domain.urls import origin, rebase

SITE = frozenset({"https://app.test"})


def test_origins_are_as_a_browser_has_them():
    urls = [
        "https://APP.test:443/a",
        "https://app.test@evil.test/",
        "https://evil.test\\@app.test/",
        "http://[::1]:80",
        "data:,x",
        "http://a:b",
    ]
    assert list(map(origin, urls)) == [
        "https://app.test",
        "https://evil.test",
        "https://evil.test",
        "http://[::1]",
        "",
        "",
    ]
    moved = [
        rebase(url, "https://app.test/x", "https://dev.test", SITE)
        for url in ("http://localhost:3000/a?b#c", "https://dev.test", "https://other.test/", "/a")
    ]
    assert moved == ["https://app.test/a?b#c", "https://app.test", "https://other.test/", "/a"]


def test_a_url_under_the_specs_base_path_moves_under_the_sites():
    moved = [
        rebase(url, "https://app.test/portal/", "http://localhost:3000/app/", SITE)
        for url in ("http://localhost:3000/app/a?b", "http://localhost:3000/api")
    ]
    assert moved == ["https://app.test/portal/a?b", "https://app.test/api"]
