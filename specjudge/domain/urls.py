"""Origins, and where a spec's URLs point on the judged site."""

import re
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_ID_IN_PATH = re.compile(r"(?<=/)(?:\d+|[0-9a-f-]{16,})(?=/|$)", re.I)
_WILDCARDS = {"/**/": "/(?:.*/)?", "**": ".*", "*": "[^/]*"}
_LOCAL_HOSTS = {"localhost", "127.0.0.1", "0.0.0.0", "::1"}


def origin(url: str) -> str:
    """As a browser writes it. Empty for anything but a web or socket URL."""
    try:
        parts = urlsplit(url.replace("\\", "/"))
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not host:
        return ""
    suffix = "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"


def path_of(url: str) -> str:
    return urlsplit(url).path or "/"


def route_of(url: str) -> str:
    """Its path, with `*` for each id."""
    return _ID_IN_PATH.sub("*", path_of(url))


def is_url_match(glob: str, url: str) -> bool:
    """As Playwright matches a route. A glob that starts with a slash is about the path."""
    subject = url.removeprefix(origin(url)) if glob.startswith("/") else url
    return re.fullmatch(_as_pattern(glob), subject) is not None


def _as_pattern(glob: str) -> str:
    def translate(found: re.Match[str]) -> str:
        if choices := found["choices"]:
            return f"(?:{'|'.join(map(_as_pattern, choices.split(',')))})"
        return _WILDCARDS.get(found[0]) or re.escape(found[0][-1])

    return re.sub(r"/\*\*/|\*\*|\\.|\{(?P<choices>[^{}]+)\}|.", translate, glob)


def rebase(url: str, base_url: str, spec_base_url: str | None, allowed: frozenset[str]) -> str:
    """Move an absolute URL on the spec's own site, or on localhost, onto the judged site."""
    source = origin(url)
    if source and source not in allowed and spec_base_url and path_of(base_url) != "/":
        own, judged = (
            base[: base.rindex("/") + 1] if path_of(base) != "/" else f"{origin(base)}/"
            for base in (spec_base_url, base_url)
        )
        if url.startswith(own) and path_of(own) != "/":
            return judged + url.removeprefix(own)
    if not source or source in allowed:
        return url
    if source == origin(spec_base_url or "") or urlsplit(source).hostname in _LOCAL_HOSTS:
        return origin(base_url) + re.sub(r"^[^/]*//[^/?#]*", "", url)
    return url
