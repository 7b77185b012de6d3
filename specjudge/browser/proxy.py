"""Which proxy a request goes through: the Playwright config's, or the one that the environment names."""

import ipaddress
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import unquote, urlsplit

from specjudge.domain.errors import UsageError

_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks5": 1080}
_LOOPBACK = ("localhost", "*.localhost", "127.*.*.*", "[::1]")
_HOST_AND_PORT = re.compile(r"(\[[\da-f:.]+\]|[\w*.-]+)(?::(\d+))?")


@dataclass(frozen=True)
class ProxyServer:
    scheme: str
    host: str
    port: int
    username: str = ""
    password: str = field(default="", repr=False)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    def for_playwright(self) -> Any:
        return {"server": self.url} | ({"username": self.username, "password": self.password} if self.username else {})


@dataclass(frozen=True)
class Proxy:
    http: ProxyServer | None
    https: ProxyServer | None
    bypass: tuple[str, ...] = ()  # as Chromium writes them: `*.acme.dev`, `acme.dev:8443`, `10.*.*.*`

    def server_for(self, url: str) -> ProxyServer | None:
        parts = urlsplit(url)
        if any(_covers(rule, parts.hostname or "", parts.port or _PORTS[parts.scheme]) for rule in self.bypass):
            return None
        return self.https if parts.scheme == "https" else self.http

    def arguments(self, for_sockets: str) -> list[str]:
        """Chromium's flags. It gives every WebSocket to the `socks` entry, which may be any kind of proxy."""
        http, https = (server.url if server else "direct://" for server in (self.http, self.https))
        # With a scheme, a rule does not cover sockets. The first rule takes back Chromium's own, which would.
        rules = ["<-loopback>", *(f"{scheme}://{rule}" for rule in self.bypass for scheme in ("http", "https"))]
        return [
            f"--proxy-server=http={http};https={https};socks={for_sockets}",
            f"--proxy-bypass-list={';'.join(rules)}",
        ]


def from_playwright(option: Mapping[str, str]) -> Proxy:
    server = _server(option["server"], "proxy in the Playwright config", option)
    return Proxy(server, server, _rules(option.get("bypass", ""), with_subdomains=False))


def from_environment() -> Proxy | None:
    """As for curl, but this machine's own addresses are never proxied, as in a browser."""

    def first_set(*names: str) -> str:
        return next((one for name in names for one in (name.lower(), name) if os.environ.get(one, "").strip()), "")

    names = (first_set(f"{scheme}_PROXY", "ALL_PROXY") for scheme in ("HTTP", "HTTPS"))
    http, https = (_server(os.environ[name], name, {}) if name else None for name in names)
    bypass = _rules(os.environ.get(first_set("NO_PROXY"), ""), with_subdomains=True)
    return Proxy(http, https, _LOOPBACK + bypass) if (http or https) and "*" not in bypass else None


def _server(url: str, source: str, credentials: Mapping[str, str]) -> ProxyServer:
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        scheme = {"socks": "socks5", "socks5h": "socks5", "socks4a": "socks4"}.get(parts.scheme, parts.scheme)
        host, port = parts.hostname or "", parts.port or _PORTS[scheme]
    except (ValueError, KeyError):
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host):  # the URL is not quoted, as it may hold a password
        raise UsageError(f"{source} is not a proxy's URL, such as http://proxy.acme.dev:3128.")
    username = credentials.get("username") or unquote(parts.username or "")
    if username and scheme.startswith("socks"):
        raise UsageError(f"{source} names a SOCKS proxy with a password, which Chromium can't use.")
    return ProxyServer(scheme, host, port, username, credentials.get("password") or unquote(parts.password or ""))


def _rules(listed: str, *, with_subdomains: bool) -> tuple[str, ...]:
    """Entries that name no host are left out, as other programs leave them out."""
    rules: list[str] = []
    for entry in re.findall(r"[^\s,;]+", re.sub(r"\w+://", "", listed.lower())):
        if entry == "<loopback>":
            rules += _LOOPBACK
        elif addresses := _addresses(entry):
            rules += addresses
        elif not _HOST_AND_PORT.fullmatch(entry):
            continue
        elif with_subdomains and entry != "*" and not entry.startswith("["):
            rules += [name := entry.removeprefix("*").removeprefix("."), f"*.{name}"]
        else:
            rules.append(f"*{entry}" if entry.startswith(".") else entry)
    return tuple(rules)


def _addresses(entry: str) -> list[str]:
    """An address or a range as globs. Chromium takes ranges too, but then lets sockets by, whatever the scheme."""
    try:
        network = ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return []
    if network.version == 6:
        return [f"[{network.network_address}]"] if network.num_addresses == 1 else []
    fixed = max(1, math.ceil(network.prefixlen / 8))
    parts = (str(part.network_address).split(".")[:fixed] for part in network.subnets(new_prefix=fixed * 8))
    return [".".join(octets + ["*"] * (4 - fixed)) for octets in parts]


def _covers(rule: str, host: str, port: int) -> bool:
    found = _HOST_AND_PORT.fullmatch(rule)
    return found is not None and fnmatchcase(host, found[1].strip("[]")) and int(found[2] or port) == port
