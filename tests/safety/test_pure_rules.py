"""The guard's, the redactor's and the floors' logic, with no browser."""

import base64
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest
from specjudge.execution.values import as_number

from specjudge.browser.requests import Request
from specjudge.compiler import read_project
from specjudge.config import Config
from specjudge.domain.urls import origin, rebase
from specjudge.execution.risky_controls import risk_of
from specjudge.planning.prepare import prepare
from specjudge.redaction import Redactor
from tests.support.project import Project, check, spec

SITE = frozenset({"https://app.test"})


@pytest.mark.parametrize(
    ("method", "url", "body", "reads", "writes"),
    [
        ("GET", "/a", None, [], False),
        ("GET", "/a?_method=DELETE", None, [], True),
        ("POST", "/graphql", {"query": "{ a }"}, [], False),
        ("POST", "/graphql", {"query": '# mutation\nquery A { a(b: "mutation") }'}, [], False),
        ("PUT", "/graphql", {"query": "{ a }"}, [], True),
        ("POST", "/graphql", {"query": "subscription { a }"}, [], True),
        ("POST", "/graphql", {"query": "query A { a } mutation B { b }"}, [], True),
        ("POST", "/graphql", {"query": "query A { a } mutation B { b }", "operationName": "B"}, [], True),
        ("POST", "/graphql", {"query": "query A { a } mutation A { b }", "operationName": "A"}, [], True),
        (
            "POST",
            "/graphql?operationName=B",
            {"query": "query A { a } mutation B { b }", "operationName": "A"},
            [],
            True,
        ),
        ("POST", "/graphql", '{"query": "mutation { b }", "query": "{ a }"}', [], True),
        ("POST", "/graphql", {"extensions": {"persistedQuery": {}}}, [], True),
        ("POST", "/graphql", {"extensions": {"persistedQuery": {}}}, ["POST /graphql"], False),
        ("POST", "/graphql", [], [], True),
        ("POST", "/graphql", {"query": "mutation B { b }"}, ["POST /graphql"], True),
        ("POST", "/graphql", {"query": "mutation B { b }"}, ["POST /graphql#B"], False),
        ("POST", "/graphql", [{"query": "mutation B { b }"}, {"query": "mutation C { c }"}], ["POST /graphql#B"], True),
        ("POST", "/saved-searches", {"query": "{ a }", "title": "Mine"}, [], True),
        ("POST", "/api/search?q=1", {}, ["POST /api/search"], False),
        ("POST", "/api/search/save", {}, ["POST /api/search"], True),
        ("POST", "/api/delete?x=/search", {}, ["POST /api/*/search"], True),
        ("POST", "https://other.test/api/search", {}, ["POST /api/search"], True),
    ],
)
def test_reads_and_writes(method, url, body, reads, writes):
    request = Request(
        method,
        url if "://" in url else f"https://app.test{url}",
        body=body if isinstance(body, str) else json.dumps(body),
    )
    assert request.is_write(reads, SITE) is writes


@pytest.mark.parametrize(
    ("url", "headers", "body", "name"),
    [
        ("/notes", {"next-action": "NAME"}, "[]", "7f3a"),
        ("/soap", {"soapaction": '"NAME"'}, "<a/>", "List"),
        ("/ajax.php", {"content-type": "application/x-www-form-urlencoded"}, "action=NAME", "list"),
        ("/rpc", {}, '{"jsonrpc": "2.0", "method": "NAME"}', "list"),
        ("/notes?NAME", {}, "", "/search"),
        ("/graphql", {}, '{"operationName": "NAME", "variables": {}}', "List"),
    ],
)
def test_where_reads_and_writes_share_a_url_a_rule_must_name_the_action(url, headers, body, name):
    def request(action):
        named = {header: value.replace("NAME", action) for header, value in headers.items()}
        return Request(
            "POST", f"https://app.test{url}".replace("NAME", action), "Fetch", named, body.replace("NAME", action)
        )

    read, write, whole_url = request(name), request(f"{name}2"), f"POST {url.partition('?')[0]}"
    assert read.label == f"{whole_url}#{name}"
    assert (read.is_write([read.label], SITE), write.is_write([read.label], SITE)) == (False, True)
    assert write.is_write([whole_url], SITE)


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


def test_a_secret_goes_in_every_encoding():
    chance = random.Random(1)
    for _ in range(200):
        core = "".join(chance.choices(string.ascii_letters + string.digits, k=12))
        secret = core + "".join(chance.choices(string.printable[:95] + "é한", k=chance.randint(0, 12))) + "z"
        redactor = Redactor()
        redactor.learn(secret)
        texts = [
            secret,
            json.dumps(secret),
            json.dumps(json.dumps(secret)),
            quote(secret, safe=""),
            quote_plus(secret),
            f"{core[:9]}…",
        ]
        assert [text for text in texts if core[:9] in redactor.text(f"a {text} b")] == []
        for prefix in ("", "a", "ab"):
            assert "[redacted]" in redactor.text(base64.b64encode(f"{prefix}{secret}tail".encode()).decode())


def test_harmless_values_are_not_secrets():
    redactor = Redactor()
    cookies = {
        "lang": "en",
        "theme": "dark",
        "workspace": "acme-production-team",
        "seen": "2026-01-02T03:04:05Z",
        "auth": "true",
    }
    redactor.learn_state({"cookies": [{"name": name, "value": value} for name, value in cookies.items()]})
    redactor.learn_body(
        '{"password": "Password", "forgotPassword": "Forgot your password?", "tokens_used": "12345678"}'
    )
    text = f"{' '.join(cookies.values())} Password 12345678 /list?page=2&key=name&code=US"
    assert redactor.text(text) == text
    assert redactor.text('/a?token=abc, then {"apiKey": "k"}') == '/a?token=[redacted], then {"apiKey": "[redacted]"}'


@pytest.mark.parametrize(
    ("control", "step", "risk"),
    [
        ("Pay now", "openCart(page)", "pays"),
        ("Payments", "openCart(page)", ""),
        ("/users/sign_out", "openMenu(page)", "signs out"),
        ("Delete", "await deleteRow(page)", ""),
        ("Delete account", "await deleteRow(page)", "deletes"),
        ("Invite", "await deleteRow(page)", "invites"),
    ],
)
def test_risky_controls(control, step, risk):
    assert risk_of(control, step) == risk


def test_numbers_in_text():
    assert list(map(as_number, ["$1,241.50", "-$3", "Error 500", "2 of 3", "none"])) == [1241.5, -3, None, None, None]


@pytest.mark.parametrize(
    ("story", "stop"),
    [
        ("Delete, dialog, Delete", 2),
        ("Settings, Delete account, dialog", None),
        ("Delete, dialog, Cancel", 2),
        ("Löschen, Wirklich?, Ja, Gelöscht?", 2),
        ("Löschen, Wirklich?, Ja, dialog", 2),
        ("Mehr, Löschen, dialog, Ja, Rückgängig", 3),
        ("Löschen, Wirklich?", None),
        ("Cancel plan, dialog, Yes cancel", 2),
        ("Edit, Save, Saved?", 2),
        ("Remove, dialog, primary", 2),
        ("Pay now, Paid?", 1),
    ],
)
def test_the_stop_is_before_the_confirming_step(tmp_path, story, stop):
    def line(word):
        if word == "dialog" or word.endswith("?"):
            return f"await expect(page.{'getByRole' if word == 'dialog' else 'getByText'}('{word}')).toBeVisible();"
        return f"await page.getByRole('button', {{ name: '{word}' }}).click();"

    body = "await page.goto('/');\n" + "\n".join(map(line, story.split(", ")))
    Project(tmp_path, specs={"a": spec(check("a", body, "safe-interaction-no-confirm"))})
    config = Config(root=tmp_path)
    assert prepare(read_project(config).planned[0], config).plan.stop == (f"s{stop + 1}" if stop else "")
