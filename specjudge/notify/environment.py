"""Where notifications go, as the environment says. No message here repeats a variable's value."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from specjudge.domain.errors import UsageError
from specjudge.domain.urls import origin

_REPOSITORY = r"[\w.-]+/[\w.-]+"
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


@dataclass(frozen=True)
class GitHubTarget:
    api_url: str
    repository: str
    token: str = field(repr=False)


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _required(name: str, what: str) -> str:
    if not (value := _variable(name)):
        raise UsageError(f"{name} is not set. Set it to {what}, in the environment or in .env.local.")
    return value


def _secure_url(name: str, url: str) -> str:
    """A secret travels to this address, so plain HTTP is only for this machine."""
    if origin(url) and re.fullmatch(r"[!-~]+", url) and (parts := urlsplit(url)).username is None:
        is_local = parts.scheme == "http" and _LOOPBACK.fullmatch(parts.hostname or "")
        if parts.scheme == "https" or is_local:
            return url
    raise UsageError(f"{name} must be a URL that starts with https://, with no spaces, quotes or user name in it.")


def has_github_token() -> bool:
    return bool(_variable("GITHUB_TOKEN"))


def github_target() -> GitHubTarget:
    token = _required("GITHUB_TOKEN", "a token that may write issues")
    if not re.fullmatch(r"[\w.~+/=-]+", token, re.ASCII):
        raise UsageError("GITHUB_TOKEN holds a character that no token has. Check it for spaces and quotes.")
    repository = _required("GITHUB_REPOSITORY", "owner/name")
    if not re.fullmatch(_REPOSITORY, repository, re.ASCII):
        raise UsageError("GITHUB_REPOSITORY must be owner/name, such as acme/shop.")
    api_url = _secure_url("GITHUB_API_URL", _variable("GITHUB_API_URL") or "https://api.github.com")
    return GitHubTarget(api_url.rstrip("/"), repository, token)


def slack_webhook() -> str:
    return _secure_url("SLACK_WEBHOOK_URL", _required("SLACK_WEBHOOK_URL", "an incoming webhook's URL"))


def is_plain_url(url: str) -> bool:
    """Whether it can stand in a Markdown or Slack link as it is."""
    return bool(re.fullmatch(r"https?://[\w.:/%~+=?#-]{1,400}", url, re.ASCII))


def ci_run_url() -> str:
    """The page of this CI job, on GitHub Actions, GitLab, CircleCI, Buildkite or Jenkins. Otherwise empty."""
    urls = [_variable(name) for name in ("CI_JOB_URL", "CIRCLE_BUILD_URL", "BUILDKITE_BUILD_URL", "BUILD_URL")]
    if (run_id := _variable("GITHUB_RUN_ID")) and (repository := _variable("GITHUB_REPOSITORY")):
        server = (_variable("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
        urls.insert(0, f"{server}/{repository}/actions/runs/{run_id}")
    return next(filter(is_plain_url, urls), "")
