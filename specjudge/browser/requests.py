"""Telling a read from a write."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from specjudge.domain.urls import origin, path_of

_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}
_GRAPHQL_KEYS = {"query", "variables", "operationName", "extensions", "id", "name", "documentId", "doc_id", "queryId"}
_MAX_GRAPHQL_TOKENS = 100_000
# Where frameworks that send reads and writes to one URL say which is meant.
_ACTION_HEADERS = ("next-action", "soapaction", "x-amz-target")
_ACTION_FIELDS = ("action", "_action", "intent")
_STORED_QUERY_FIELDS = ("operationName", "documentId", "doc_id", "queryId")
_MULTIPART_FIELD = re.compile(r'; name="([^"]*)"\r\n\r\n(.*)\r\n')


@dataclass(frozen=True)
class Operation:
    name: str
    reads: bool


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    kind: str = "Fetch"  # Chromium's resource type
    headers: Mapping[str, str] = field(default_factory=dict)  # lower-case names
    body: str = ""
    redirected: bool = False

    @cached_property
    def origin(self) -> str:
        return origin(self.url)

    @cached_property
    def _parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(urlsplit(self.url).query)

    @cached_property
    def operations(self) -> list[Operation]:
        """The GraphQL operations that it runs. Empty if it is not GraphQL, or not all of it can be read."""
        try:
            in_url = _unique(pair for pair in self._parameters if pair[0] in ("query", "operationName"))
            if self.method in _SAFE_METHODS:
                return _operations(in_url) if "query" in in_url else []
            payloads = self._payloads()
            # Servers disagree on whether the URL or the body wins, so both must be reads.
            overlaid = [payload | in_url for payload in payloads] if in_url else []
            return [operation for payload in payloads + overlaid for operation in _operations(payload)]
        except (ValueError, TypeError, RecursionError):
            return []

    def _payloads(self) -> list[Any]:
        content_type = self.headers.get("content-type", "").partition(";")[0].strip()
        if content_type == "application/graphql":
            return [{"query": self.body}]
        if content_type == "application/x-www-form-urlencoded":
            return [_unique(parse_qsl(self.body))]
        parsed = json.loads(self.body, object_pairs_hook=_unique)
        return parsed if isinstance(parsed, list) else [parsed]

    @cached_property
    def actions(self) -> list[str]:
        """The names of what it asks for, other than GraphQL queries. A rule lets it through only by naming them."""
        if self.operations or self.method in _SAFE_METHODS:
            return [operation.name for operation in self.operations if not operation.reads]
        names = [self.headers[name].strip('"') for name in _ACTION_HEADERS if name in self.headers]
        try:
            payloads = self._payloads()
        except (ValueError, RecursionError):
            payloads = [dict([field]) for field in [*_MULTIPART_FIELD.findall(self.body), *self._form_fields()]]
        in_url = [dict([field]) for field in parse_qsl(urlsplit(self.url).query, keep_blank_values=True)]
        names += [name for payload in payloads + in_url if isinstance(payload, dict) for name in _actions_in(payload)]
        return [quote(name, safe="/:$") for name in dict.fromkeys(names)]

    def _form_fields(self) -> list[tuple[str, str]]:
        return parse_qsl(self.body) if "form-urlencoded" in self.headers.get("content-type", "") else []

    @cached_property
    def label(self) -> str:
        """The rule that names just this request, in `[guard] reads` or `ignore`."""
        return f"{self.method} {path_of(self.url)}" + "".join(f"#{name}" for name in self.actions[:1] if name)

    @property
    def label_with_origin(self) -> str:
        """The same for a request that is not to the site."""
        return self.label.replace(" ", f" {self.origin}", 1)

    def is_write(self, reads: Iterable[str], allowed: frozenset[str]) -> bool:
        overrides = [value for name, value in self._parameters if name == "_method"]
        overrides += [value for name, value in self.headers.items() if name.startswith(("x-http-method", "x-method"))]
        if not {method.upper() for method in overrides} <= _SAFE_METHODS:
            return True
        if self.actions:
            rules = [rule for rule in reads if rule.partition("#")[2]]
            return not all(self._matches(rules, allowed, name) for name in self.actions)
        is_query = self.method == "POST" and bool(self.operations)
        return not (self.method in _SAFE_METHODS or is_query or self.matches(reads, allowed))

    def matches(self, rules: Iterable[str], allowed: frozenset[str]) -> bool:
        names = [operation.name for operation in self.operations] or self.actions or [""]
        return all(self._matches(rules, allowed, name) for name in names)

    def _matches(self, rules: Iterable[str], allowed: frozenset[str], operation: str) -> bool:
        parts = urlsplit(self.url)
        paths = [path_of(self.url), f"{parts.path}?{parts.query}"]
        subjects = [self.origin + path for path in paths] + (paths if self.origin in allowed else [])
        for rule in rules:
            method, _, rest = rule.partition(" ")
            pattern, _, named = rest.partition("#")
            glob = re.escape(pattern).replace(r"\*", ".*")
            # A glob must not reach into the query, where any path could be made to end as the rule does.
            candidates = [subject for subject in subjects if ("?" in subject) == ("?" in pattern)]
            applies = method in ("*", self.method) and named in ("", operation)
            if applies and any(re.fullmatch(glob, subject) for subject in candidates):
                return True
        return False


def _actions_in(payload: dict[str, Any]) -> list[str]:
    names = [payload.get(field) for field in _ACTION_FIELDS]
    names += [key for key in payload if key.startswith(("/", "$ACTION_ID_"))]  # SvelteKit's and Next.js's forms
    if "jsonrpc" in payload:
        names.append(payload.get("method"))
    if not payload.keys() - _GRAPHQL_KEYS:  # a persisted GraphQL operation, whose text the server keeps
        stored = payload.get("extensions")
        stored = stored.get("persistedQuery") if isinstance(stored, dict) else None
        found = [
            *map(payload.get, _STORED_QUERY_FIELDS),
            stored.get("sha256Hash") if isinstance(stored, dict) else None,
        ]
        names.append(next(filter(None, found), None))
    return [name for name in names if isinstance(name, str) and name]


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    pairs = list(pairs)
    if len(unique := dict(pairs)) != len(pairs):
        raise ValueError("a key stands twice")
    return unique


def _operations(payload: Any) -> list[Operation]:
    if not isinstance(payload, dict) or not isinstance(payload.get("query"), str) or payload.keys() - _GRAPHQL_KEYS:
        raise ValueError("not GraphQL")
    if "{" not in payload["query"]:  # a search
        raise ValueError("no operation")
    import graphql  # slow to load, and most sites have no use for it

    try:
        document = graphql.parse(payload["query"], no_location=True, max_tokens=_MAX_GRAPHQL_TOKENS)
    except graphql.GraphQLError as error:
        raise ValueError(error.message) from None
    defined = [
        Operation(node.name.value if node.name else "", node.operation is graphql.OperationType.QUERY)
        for node in document.definitions
        if isinstance(node, graphql.OperationDefinitionNode)
    ]
    if not defined:
        raise ValueError("no operation")
    return [operation for operation in defined if operation.name == (payload.get("operationName") or None)] or defined
