"""Telling a read from a write."""

import json

import pytest

from specjudge.browser.requests import Request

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
