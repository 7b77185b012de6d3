"""Asking the site whether it is there, and which build is deployed."""

import asyncio
import json
from contextlib import suppress
from urllib.parse import urljoin

from specjudge.browser.plain_request import get
from specjudge.config import Config
from specjudge.domain.errors import UnusableError
from specjudge.domain.record import digest
from specjudge.domain.urls import origin
from specjudge.runner.site_access import main_settings

_BUILD_FIELDS = ("build", "commit", "sha", "revision", "version")


def ask_site(config: Config, url: str) -> tuple[int, bytes]:
    """Raises UnusableError if the site can't be reached, or turns the request away."""
    headers = config.site_headers if origin(url) in config.origins(config.base_url or url) else {}
    return asyncio.run(get(url, headers, main_settings(config, url)))


def deployed_build(config: Config) -> str:
    """What `version_url` answers, or "" if it is not set or does not answer."""
    if not config.version_url or not origin(url := urljoin(config.base_url or "", config.version_url)):
        return ""
    try:
        status, body = ask_site(config, url)
    except UnusableError:
        return ""
    text = body[:100_000].decode(errors="replace").strip() if status < 300 else ""
    with suppress(ValueError, TypeError, StopIteration):
        fields = json.loads(text)
        text = next(str(fields[name]) for name in _BUILD_FIELDS if name in fields)
    return text if len(text) <= 80 and text.isprintable() else digest(text)[:12]
