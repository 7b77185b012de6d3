"""The few calls to GitHub that issues need."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from github import Auth, Github, GithubException

from specjudge.domain.errors import UnusableError
from specjudge.domain.text import one_line
from specjudge.notify.environment import GitHubTarget, github_target, is_plain_url

_TRIES = 3
_LONGEST_WAIT_SECONDS = 120
_SECONDS_BETWEEN_WRITES = 0.75  # GitHub allows 80 a minute
_ADVICE = {
    401: "Check GITHUB_TOKEN.",
    403: "The token needs the permission `issues: write`.",
    404: "Check GITHUB_REPOSITORY and GITHUB_API_URL, and that the token can see the repository.",
    410: "Turn on Issues in the repository's settings.",
}


class GitHubError(UnusableError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_worked(self) -> bool:
        """A gateway's error, or a lost connection, says nothing of what became of the request."""
        return self.status is None or self.status >= 500


@dataclass(frozen=True)
class Issue:
    number: int
    url: str
    body: str
    is_open: bool
    labels: frozenset[str]  # in lower case, as GitHub compares them
    author: str

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Issue":
        url = data.get("html_url") or ""
        return cls(
            number=data["number"],
            url=url if is_plain_url(url) else "",
            body=data.get("body") or "",
            is_open=data["state"] == "open",
            labels=frozenset(one["name"].lower() for one in data.get("labels", ())),
            author=(data.get("user") or {}).get("login", ""),
        )


class Repository:
    """Uses PyGithub's requester: its objects fetch more when an attribute is read, and its retries repeat a POST."""

    def __init__(self, target: GitHubTarget) -> None:
        self._token = target.token
        self._requester = Github(
            auth=Auth.Token(target.token),
            base_url=target.api_url,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=_SECONDS_BETWEEN_WRITES,
        ).requester
        self._known_labels: set[str] = set()
        _, about = self._call("GET", f"/repos/{target.repository}")
        if not isinstance(about, dict) or "private" not in about:
            raise GitHubError("GITHUB_API_URL does not answer as GitHub's API does. On Enterprise it ends in /api/v3.")
        self.name: str = about.get("full_name", target.repository)  # after a rename, only reads are redirected
        self.is_public = not about["private"]
        self._path = f"/repos/{self.name}"
        if about.get("archived"):
            raise GitHubError(f"{self.name} is archived, and takes no issues.")
        if not about.get("has_issues", True):
            raise GitHubError(f"{self.name} has no issue tracker. {_ADVICE[410]}")

    def own_login(self) -> str:
        try:
            return str(self._call("GET", "/user")[1]["login"])
        except GitHubError as error:
            if error.status not in (403, 404):
                raise
            return "github-actions[bot]"  # a workflow's token may not ask who it is

    def issues(self, **filters: str) -> list[Issue]:
        return [Issue.of(one) for one in self._list(f"{self._path}/issues", filters) if "pull_request" not in one]

    def create(self, title: str, body: str, labels: list[str]) -> Issue:
        return Issue.of(self._call("POST", f"{self._path}/issues", {"title": title, "body": body, "labels": labels})[1])

    def edit(self, number: int, **fields: str) -> None:
        self._call("PATCH", f"{self._path}/issues/{number}", fields)

    def add_labels(self, number: int, labels: list[str]) -> None:
        """An edit would replace the labels that people have set."""
        self._call("POST", f"{self._path}/issues/{number}/labels", {"labels": labels})

    def comment(self, number: int, body: str) -> None:
        path = f"{self._path}/issues/{number}/comments"
        try:
            self._call("POST", path, {"body": body})
        except GitHubError as error:
            if not error.may_have_worked:
                raise
            time.sleep(1)
            if all((one.get("body") or "").strip() != body.strip() for one in self._list(path, {})):
                self._call("POST", path, {"body": body})

    def ensure_labels(self, labels: Iterable[dict[str, str]]) -> None:
        """Creating a label by using it is unreliable. A label that can't be made costs no issue."""
        for label in labels:
            if label["name"] not in self._known_labels:
                self._known_labels.add(label["name"])
                with suppress(GitHubError):
                    if not self._has_label(label["name"]):
                        self._call("POST", f"{self._path}/labels", label)

    def _has_label(self, name: str) -> bool:
        try:
            self._call("GET", f"{self._path}/labels/{quote(name, safe='')}")
        except GitHubError as error:
            return error.status != 404
        return True

    def _list(self, path: str, filters: dict[str, str]) -> Iterator[dict[str, Any]]:
        headers, items = self._call("GET", path, query={**filters, "per_page": "100"})
        yield from items
        while following := re.search(r'<([^>]+)>;\s*rel="next"', headers.get("link", "")):
            headers, items = self._call("GET", following[1])
            yield from items

    def _call(
        self, verb: str, url: str, body: object = None, query: dict[str, str] | None = None, tries: int = _TRIES
    ) -> tuple[dict[str, Any], Any]:
        wait: float | None = None
        try:
            return self._requester.requestJsonAndCheck(verb, url, parameters=query, input=body)
        except GithubException as refusal:
            wait = _rate_limit_wait(refusal)
            advice = _ADVICE.get(refusal.status, "") if wait is None else f"Try again in {wait:.0f} s."
            said = one_line(_said(refusal).replace(self._token, "[redacted]"), 300)
            error = GitHubError(f"GitHub answered {refusal.status}{said}. {advice}".strip(), refusal.status)
        except (OSError, ValueError) as trouble:
            error = GitHubError(f"GitHub gave no usable answer ({type(trouble).__name__}). Check GITHUB_API_URL.")
        except (RuntimeError, AssertionError):  # PyGithub's refusals to take the token to another host
            raise GitHubError("GitHub pointed to another address than GITHUB_API_URL. Correct it.", 301) from None
        if wait is None and error.may_have_worked and verb != "POST":
            wait = 0.5 * 2 ** (_TRIES - tries)
        if wait is None or wait > _LONGEST_WAIT_SECONDS or tries == 1:
            raise error
        time.sleep(wait)
        return self._call(verb, url, body, query, tries - 1)


def _said(refusal: GithubException) -> str:
    data = refusal.data if isinstance(refusal.data, dict) else {}
    details = [
        f"{one.get('field')} {one.get('message') or one.get('code')}"
        for one in data.get("errors", ())
        if isinstance(one, dict)
    ]
    words = "; ".join(filter(None, [str(data.get("message") or "").rstrip("."), *details]))
    return f": {words}" if words else ""


def _rate_limit_wait(refusal: GithubException) -> float | None:
    """Seconds, or None if this is no rate limit. A limited request was not carried out, so any can be repeated."""
    headers = refusal.headers or {}
    if refusal.status not in (403, 429):
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(float(reset) - time.time(), 0) + 1
    return 60 if refusal.status == 429 or "rate limit" in _said(refusal).lower() else None


def check_access() -> str:
    """For `doctor`: one read, so it can't show that the token may also write."""
    repository = Repository(github_target())
    if repository.is_public:
        return f"{repository.name} can be read. It is public, so filing needs --allow-public."
    return f"{repository.name} can be read, and is private."
