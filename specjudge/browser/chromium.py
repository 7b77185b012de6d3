"""A browser with the guard on, started when it is first needed and again after a crash."""

import asyncio
import json
import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, Error, Playwright

from specjudge.browser.driver import Driver
from specjudge.browser.errors import first_line
from specjudge.browser.guard import Guard
from specjudge.browser.install import INSTALL_HINT, find_browser, is_shell
from specjudge.browser.proxy import Proxy
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.socket_tunnel import SocketTunnel
from specjudge.domain.errors import UnusableError
from specjudge.redaction import Redactor

# Chromium obeys only the last --disable-features, so Playwright's own list is repeated.
PLAYWRIGHT_DISABLES = (
    "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable", "LensOverlay", "MediaRouter", "PaintHolding",
    "SuppressFullscreenFromUnfocusedView", "ThirdPartyStoragePartitioning", "AvoidCorsURLLoaderRestartOnRedirect",
    "TcpPortRandomizationWin", "OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "PreconnectToSearch",
    "msForceBrowserSignIn", "msEdgeUpdateLaunchServicesPreferredVersion",
)  # fmt: skip
_UNGUARDED = ("Reporting", "NetworkErrorLogging", "AutofillServerCommunication")  # their requests pass by the guard
# Renderer processes that each new context would start and never use.
_COSTLY = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess")
ARGUMENTS = ["--disable-features=" + ",".join(PLAYWRIGHT_DISABLES + _UNGUARDED + _COSTLY)]
# Behind a proxy, Chromium's own calls would take the checks' way out. It refuses port 0 without connecting.
_NO_OWN_CALLS = [
    f"--{flag}=https://nowhere.invalid:0/"
    for flag in (
        "gaia-url",
        "component-updater=url-source",
        "gcm-checkin-url",
        "gcm-registration-url",
        "gcm-mcs-endpoint",
    )
]
# Prefetches and prerenders pass by the guard too. Only a profile's preference turns them all off.
_PREFERENCES = {"net": {"network_prediction_options": 2}}
_CLOSE_SECONDS = 10
_SET_USER_AGENT = "name => Object.defineProperty(Navigator.prototype, 'userAgent', { get: () => name })"


@cache
def script(name: str) -> str:
    return (files("specjudge.browser") / "scripts" / f"{name}.js").read_text(encoding="utf-8")


@dataclass(frozen=True)
class _Running:
    browser: Browser
    guard: Guard
    user_agent: str
    has_preferences: bool  # a remote browser and the headless shell have none


class Chromium:
    def __init__(
        self, redactor: Redactor, test_id_attribute: str = "data-testid", remote: str | None = None, *,
        uses_tls: bool = True, headed: bool = False, driver: Driver | None = None,
    ) -> None:  # fmt: skip
        self.redactor = redactor
        self._driver = driver or Driver()
        self._headed, self._prefers_full = headed, headed or (uses_tls and bool(self._driver.authorities))
        self.scratch = Path(tempfile.mkdtemp(prefix="specjudge-"))  # owner-only: raw traces pass through it
        self._test_id_attribute = test_id_attribute
        self._remote = remote
        self._playwright: Playwright | None = None
        # One for each proxy, and for each set of origins that sockets may reach through it.
        self._running: dict[tuple[Proxy | None, frozenset[str]], _Running] = {}
        self._tunnels: list[SocketTunnel] = []
        self._failure = ""
        self._starting = asyncio.Lock()
        self._dead_end = socket.socket()  # bound and never listening: connections to it are refused
        self._dead_end.bind(("127.0.0.1", 0))
        self._dead_end_url = f"http://127.0.0.1:{self._dead_end.getsockname()[1]}"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        for running in self._running.values():
            await quietly(running.browser.close())
        for tunnel in self._tunnels:
            tunnel.close()
        await self._driver.stop()
        self._dead_end.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    async def playwright(self) -> Playwright:
        if not self._playwright:
            self._playwright = await self._driver.playwright()
            self._playwright.selectors.set_test_id_attribute(self._test_id_attribute)
        return self._playwright

    def use_test_id_attribute(self, name: str) -> None:
        """Playwright has one for the whole process, which it reads whenever a locator is built."""
        if self._playwright and name != self._test_id_attribute:
            self._test_id_attribute = name
            self._playwright.selectors.set_test_id_attribute(name)

    async def version(self) -> str:
        return (await self._ready()).browser.version

    @asynccontextmanager
    async def context(
        self, request_policy: RequestPolicy, proxy: Proxy | None, **options: Any
    ) -> AsyncIterator[BrowserContext]:
        # The guard can't see WebSockets. A proxy that refuses all it is given stops them, from workers too.
        # A context can have only one proxy, so behind another one it is the browser's flags that name both.
        sockets = request_policy.origins if request_policy.permissions.sockets else frozenset()
        running = await (self._ready(proxy, sockets) if proxy else self._ready())
        if not proxy:
            direct = ["http://*", "https://*", *map(_socket_origin, sorted(sockets))]
            options["proxy"] = {"server": self._dead_end_url, "bypass": ",".join(direct)}
        user_agent, context = options.pop("user_agent", running.user_agent), None
        try:
            context = await running.browser.new_context(
                user_agent=user_agent + running.guard.register(request_policy),
                service_workers="block",
                accept_downloads=False,
                **options,
            )
            unmarked = f"({_SET_USER_AGENT})({json.dumps(user_agent)});"  # without the guard's mark
            await context.add_init_script(
                unmarked if running.has_preferences else f"{unmarked}\n{script('no_speculation')}"
            )
            yield context
        finally:
            running.guard.release(request_policy)
            if context:
                await quietly(context.close())

    async def _ready(self, proxy: Proxy | None = None, sockets: frozenset[str] = frozenset()) -> _Running:
        async with self._starting:
            if self._failure:
                raise UnusableError(self._failure)
            if not (running := self._running.get((proxy, sockets))) or not running.browser.is_connected():
                try:
                    running = self._running[proxy, sockets] = await self._start(proxy, sockets)
                except UnusableError as error:
                    self._failure = str(error)
                    raise
            return running

    async def _start(self, proxy: Proxy | None, sockets: frozenset[str]) -> _Running:
        arguments = ARGUMENTS
        if proxy:
            arguments = [*ARGUMENTS, *_NO_OWN_CALLS, *proxy.arguments(await self._way_of_sockets(proxy, sockets))]
        browser = await (self._connect(self._remote, arguments) if self._remote else self._launch(arguments, proxy))
        session = await browser.new_browser_cdp_session()
        if self._remote and ARGUMENTS[0] not in (await session.send("SystemInfo.getInfo"))["commandLine"]:
            await quietly(browser.close())
            raise UnusableError("The remote browser ignored the guard's flags. Start `playwright run-server --unsafe`.")
        guard = Guard(session, self.redactor, proxy)
        about = await session.send("Browser.getVersion")
        has_preferences = bool(browser.contexts) and not (self._remote or about["product"].startswith("HeadlessChrome"))
        await guard.start(strip_speculation_rules=not has_preferences)
        return _Running(browser, guard, about["userAgent"], has_preferences)

    async def _way_of_sockets(self, proxy: Proxy, origins: frozenset[str]) -> str:
        if not origins:
            return self._dead_end_url
        self._tunnels.append(tunnel := SocketTunnel(proxy, origins))
        return await tunnel.start()

    async def _connect(self, url: str, arguments: list[str]) -> Browser:
        options: Any = {"args": arguments}
        if named := os.environ.get("SPECJUDGE_BROWSER"):
            options["executable_path"] = named
        try:
            return await (await self.playwright()).chromium.connect(url, launch_options=options, timeout=30_000)
        except Error as error:
            raise UnusableError(f"The browser at {url} can't be used: {first_line(error)}") from None

    def _new_profile(self) -> Path:
        profile = Path(tempfile.mkdtemp(dir=self.scratch))
        (profile / "Default").mkdir()
        preferences = _PREFERENCES | {"certificates": {"ca_certificates": self._driver.authorities}}
        (profile / "Default" / "Preferences").write_text(json.dumps(preferences))
        return profile

    async def _launch(self, arguments: list[str], proxy: Proxy | None) -> Browser:
        chromium = (await self.playwright()).chromium
        program = find_browser(chromium, prefers_full=self._prefers_full)
        options: dict[str, Any] = {
            "executable_path": program,
            "args": arguments,
            "headless": not self._headed,
            "handle_sigint": False,
            "handle_sigterm": False,
            "proxy": None if proxy else {"server": self._dead_end_url},  # Chromium itself calls nobody
        }
        try:
            if is_shell(program):
                return await chromium.launch(**options)
            # Checks never use this first context. Theirs are off the record, and inherit its preferences.
            first = await chromium.launch_persistent_context(self._new_profile(), **options)
        except Error as error:
            advice = "--headed needs a screen, and a full Chromium." if self._headed else INSTALL_HINT
            raise UnusableError(f"The browser {program} did not start: {first_line(error)}\n{advice}") from None
        assert first.browser
        return first.browser


def _socket_origin(web_origin: str) -> str:
    parts = urlsplit(web_origin)
    # Without a port, a bypass rule would match every port of the host.
    port = "" if parts.port else ":443" if parts.scheme == "https" else ":80"
    return "ws" + web_origin.removeprefix("http") + port


async def quietly(closing: Any, seconds: float = _CLOSE_SECONDS) -> None:
    """Wait for something whose failure changes nothing, and not for ever."""
    with suppress(Exception):
        await asyncio.wait_for(closing, seconds)
