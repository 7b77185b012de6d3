"""Asking the site which build is deployed."""

import json
import ssl
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from urllib.parse import urljoin

from specjudge.config import Config
from specjudge.domain.record import digest
from specjudge.domain.urls import origin

_BUILD_FIELDS = ("build", "commit", "sha", "revision", "version")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: object) -> None:
        """The headers must not follow a redirect."""


def ask_site(config: Config, url: str) -> bytes:
    """One plain GET. Raises OSError, or HTTPException."""
    context = ssl.create_default_context()
    if config.ignore_https_errors:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    opener = urllib.request.build_opener(_NoRedirects, urllib.request.HTTPSHandler(context=context))
    headers = config.site_headers if origin(url) in config.origins(config.base_url or url) else {}
    with opener.open(urllib.request.Request(url, headers=headers), timeout=10) as response:
        return response.read(100_000)  # type: ignore[no-any-return]


def deployed_build(config: Config) -> str:
    """What `version_url` answers, or "" if it is not set or does not answer."""
    if not config.version_url or not origin(url := urljoin(config.base_url or "", config.version_url)):
        return ""
    try:
        text = ask_site(config, url).decode(errors="replace").strip()
    except (OSError, HTTPException, ValueError):
        return ""
    with suppress(ValueError, TypeError, StopIteration):
        fields = json.loads(text)
        text = next(str(fields[name]) for name in _BUILD_FIELDS if name in fields)
    return text if len(text) <= 80 and text.isprintable() else digest(text)[:12]
