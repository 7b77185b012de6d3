"""A browser with the guard on, started when it is first needed and again after a crash."""

import asyncio
import json
import os
import shutil
import socket
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from specjudge.browser.errors import first_line
from specjudge.browser.guard import Guard
from specjudge.browser.install import INSTALL_HINT, find_browser
from specjudge.browser.request_policy import RequestPolicy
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
_UNGUARDED = ("Reporting", "NetworkErrorLogging")  # their POSTs pass by the guard
# Renderer processes that each new context would start and never use.
_COSTLY = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess")
ARGUMENTS = ["--disable-features=" + ",".join(PLAYWRIGHT_DISABLES + _UNGUARDED + _COSTLY)]
# Prefetches and prerenders pass by the guard too. Only a profile's preference turns them all off.
_PREFERENCES = {"net": {"network_prediction_options": 2}}
_CLOSE_SECONDS = 10


def script(name: str) -> str:
    return (files("specjudge.browser") / "scripts" / f"{name}.js").read_text(encoding="utf-8")


class Chromium:
    def __init__(self, redactor: Redactor, test_id_attribute: str = "data-testid", remote: str | None = None) -> None:
        self.redactor = redactor
        self.scratch = Path(tempfile.mkdtemp(prefix="specjudge-"))  # owner-only: raw traces pass through it
        self._test_id_attribute = test_id_attribute
        self._remote = remote
        self._playwright: Playwright | None = None
        self._running: tuple[Browser, Guard, str] | None = None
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
        if self._running:
            await quietly(self._running[0].close())
        if self._playwright:
            await quietly(self._playwright.stop())
        self._dead_end.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    async def playwright(self) -> Playwright:
        if not self._playwright:
            self._playwright = await async_playwright().start()
            self._playwright.selectors.set_test_id_attribute(self._test_id_attribute)
        return self._playwright

    def use_test_id_attribute(self, name: str) -> None:
        """Playwright has one for the whole process, which it reads whenever a locator is built."""
        if self._playwright and name != self._test_id_attribute:
            self._test_id_attribute = name
            self._playwright.selectors.set_test_id_attribute(name)

    async def version(self) -> str:
        return (await self._ready())[0].version

    @asynccontextmanager
    async def context(self, request_policy: RequestPolicy, **options: Any) -> AsyncIterator[BrowserContext]:
        browser, guard, user_agent = await self._ready()
        # The guard can't see WebSockets. A proxy that refuses all it is given stops them, from workers too.
        direct = [
            "http://*",
            "https://*",
            *(map(_socket_origin, sorted(request_policy.origins)) if request_policy.permissions.sockets else ()),
        ]
        proxy: Any = {"server": self._dead_end_url, "bypass": ",".join(direct)}
        context = None
        try:
            context = await browser.new_context(
                user_agent=options.pop("user_agent", user_agent) + guard.register(request_policy),
                proxy=proxy,
                service_workers="block",
                accept_downloads=False,
                **options,
            )
            if self._remote:
                await context.add_init_script(script("no_speculation"))
            yield context
        finally:
            guard.release(request_policy)
            if context:
                await quietly(context.close())

    async def _ready(self) -> tuple[Browser, Guard, str]:
        async with self._starting:
            if self._failure:
                raise UnusableError(self._failure)
            if not self._running or not self._running[0].is_connected():
                try:
                    self._running = await self._start()
                except UnusableError as error:
                    self._failure = str(error)
                    raise
            return self._running

    async def _start(self) -> tuple[Browser, Guard, str]:
        browser = await (self._connect(self._remote) if self._remote else self._launch())
        session = await browser.new_browser_cdp_session()
        if self._remote and ARGUMENTS[0] not in (await session.send("SystemInfo.getInfo"))["commandLine"]:
            await quietly(browser.close())
            raise UnusableError("The remote browser ignored the guard's flags. Start `playwright run-server --unsafe`.")
        guard = Guard(session, self.redactor)
        await guard.start(strip_speculation_rules=bool(self._remote))
        return browser, guard, (await session.send("Browser.getVersion"))["userAgent"]

    async def _connect(self, url: str) -> Browser:
        options: Any = {"args": ARGUMENTS}
        if named := os.environ.get("SPECJUDGE_BROWSER"):
            options["executable_path"] = named
        try:
            return await (await self.playwright()).chromium.connect(url, launch_options=options, timeout=30_000)
        except Error as error:
            raise UnusableError(f"The browser at {url} can't be used: {first_line(error)}") from None

    async def _launch(self) -> Browser:
        chromium = (await self.playwright()).chromium
        program = find_browser(chromium)
        profile = Path(tempfile.mkdtemp(dir=self.scratch))
        (profile / "Default").mkdir()
        (profile / "Default" / "Preferences").write_text(json.dumps(_PREFERENCES))
        try:
            # Checks never use this first context. Theirs are off the record, and inherit its preferences.
            first = await chromium.launch_persistent_context(
                profile,
                executable_path=program,
                args=ARGUMENTS,
                handle_sigint=False,
                handle_sigterm=False,
                proxy={"server": self._dead_end_url},  # Chromium itself calls nobody
            )
        except Error as error:
            raise UnusableError(f"The browser {program} did not start: {first_line(error)}\n{INSTALL_HINT}") from None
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
