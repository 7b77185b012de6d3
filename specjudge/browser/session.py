"""One check's time in the browser: a fresh context, its tabs, and what they show."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urljoin

from playwright.async_api import BrowserContext, CDPSession, Dialog, Error, Frame, Page, Playwright
from playwright.async_api import Locator as Live

from specjudge.browser.chromium import Chromium, quietly, script
from specjudge.browser.errors import (
    Crashed,
    Hung,
    Missed,
    TimedOut,
    Unsupported,
    first_line,
    raise_if_not_the_sites_doing,
)
from specjudge.browser.locators import resolve
from specjudge.browser.proxy import Proxy
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.stored_sessions import tab_with_session_storage
from specjudge.browser.traffic import Traffic
from specjudge.domain.check import Use
from specjudge.domain.vocabulary import Locator

T = TypeVar("T")
_FRAME_STATE = script("frame_state")
_STATE_SECONDS = 5
CALM_SECONDS = 0.3
GRACE_SECONDS = 3  # for Playwright to report its own time-out, which says more than ours


@dataclass(frozen=True)
class SessionSettings:
    """Where and how a check runs."""

    site: str
    use: Use = field(default_factory=Use)
    state: dict[str, Any] | None = None
    uploads: dict[str, Path] = field(default_factory=dict)
    dismiss: tuple[str, ...] = ()
    ignore_https_errors: bool = False
    proxy: Proxy | None = None
    expect_seconds: float = 5
    action_seconds: float = 15
    navigation_seconds: float = 30
    test_seconds: float = 30  # what bounds a wait that has no limit of its own
    test_id_attribute: str = "data-testid"
    trace: bool = True
    video: bool = False
    holdable: bool = False  # the check may have to wait for a model

    @property
    def base_url(self) -> str:
        """What the check's relative URLs start from."""
        return urljoin(f"{self.site.rstrip('/')}/", self.use.base_path) if self.use.base_path else self.site

    def for_request(self, url: str) -> dict[str, Any]:
        """The options with which Playwright's API client goes the browser's way, under its name."""
        server = self.proxy.server_for(url) if self.proxy else None
        return {
            "ignore_https_errors": self.ignore_https_errors,
            "proxy": server.for_playwright() if server else None,
            "user_agent": self.use.context.get("user_agent"),
        }

    @property
    def read_retries(self) -> int:
        """Playwright's API client at times drops a tunnel whose TLS handshake is answered at once, before it sends."""
        return 4 if self.proxy else 0

    def seconds(self, options: Mapping[str, Any], default: float) -> float:
        """How long a step or an expectation with these options may wait."""
        milliseconds = options.get("timeout")
        return default if milliseconds is None else milliseconds / 1000 or self.test_seconds


@dataclass(frozen=True)
class FrameState:
    """What one frame shows and holds. See scripts/frame_state.js."""

    text: str
    headings: str
    fields: list[str]
    passwords: list[str]
    has_media: bool
    asks_password: bool  # it shows one password field
    asks_user: bool  # beside that, just one other field; or only a field for an email address
    busy: bool
    stored: list[list[str]]  # names and values in its storage
    embedded: list[list[str]]  # names and values in its meta tags, hidden fields and inline scripts


class Session:
    page: Page

    def __init__(
        self, chromium: Chromium, context: BrowserContext, request_policy: RequestPolicy, settings: SessionSettings
    ) -> None:
        self.context, self.request_policy, self.settings = context, request_policy, settings
        self._chromium, self.redactor, self.scratch = chromium, chromium.redactor, chromium.scratch
        self.traffic = Traffic(context, request_policy, self.redactor)
        self.notes: list[str] = []  # dialogs, downloads and dismissed banners, until the caller takes them
        self.watches: dict[str, tuple[asyncio.Future[Any], float]] = {}  # each with its seconds
        self.answers: dict[str, Any] = {}  # what each named step got: a response, a file chooser…
        self.tabs: list[Page] = []  # in the order in which the check first went to them
        self._devtools: dict[Page, CDPSession] = {}
        self._is_tracing = False
        self.has_typed_password = False
        self.dialog_answer: tuple[str, bool] | None = None  # what the spec answers a dialog with, and if only once
        self.open_sockets = 0
        self.crashed = False
        context.on("dialog", self._on_dialog)
        context.on("page", self._on_tab)
        for page in context.pages:
            self._on_tab(page)

    async def use_tab(self, page: Page) -> None:
        self.page = page
        if page in self.tabs:
            return
        self.tabs.append(page)
        with suppress(Error):  # a popup may be gone by now
            self._devtools[page] = await self.context.new_cdp_session(page)
            await self.traffic.streams.listen_to(self._devtools[page])
        for selector in self.settings.dismiss:
            obstacle = page.locator(selector).filter(visible=True).first
            await page.add_locator_handler(obstacle, self._dismiss, no_wait_after=True)

    @property
    def devtools(self) -> CDPSession | None:
        """Of the current tab."""
        return self._devtools.get(self.page)

    async def playwright(self) -> Playwright:
        return await self._chromium.playwright()

    def live(self, locator: Locator) -> Live:
        self._chromium.use_test_id_attribute(self.settings.test_id_attribute)
        return resolve(self.page, locator)

    async def attempt(self, work: Awaitable[T], seconds: float) -> T:
        """Wait for Playwright, which has calls that never time out on a page that hangs."""
        try:
            return await asyncio.wait_for(work, seconds)
        except TimeoutError:
            raise Hung from None
        except Error as error:
            self.raise_if_crashed()
            raise_if_not_the_sites_doing(error)
            raise (TimedOut(error) if first_line(error).startswith("Timeout") else Missed(first_line(error))) from None
        except TypeError as error:  # an option that Playwright for Python does not have
            raise Unsupported(str(error)) from None

    def raise_if_crashed(self) -> None:
        browser = self.context.browser
        if browser and not browser.is_connected():
            raise Crashed("The browser crashed.")
        if self.crashed:
            raise Crashed("The browser tab crashed.")

    async def frame_states(self, *, with_secrets: bool = False) -> dict[Frame, FrameState]:
        """Of the frames that answer. It also teaches the redactor what is in their password fields."""
        frames = [frame for frame in self.page.frames if frame.url and not frame.url.startswith("chrome-error:")]
        asking = (self.attempt(self._state_of(frame, with_secrets), _STATE_SECONDS) for frame in frames)
        answers = await asyncio.gather(*asking, return_exceptions=True)
        self.raise_if_crashed()
        states = {frame: FrameState(**one) for frame, one in zip(frames, answers, strict=True) if isinstance(one, dict)}
        for password in (password for state in states.values() for password in state.passwords):
            self.redactor.learn_password(password)
        return states

    async def _state_of(self, frame: Frame, with_secrets: bool) -> Any:
        """Past Playwright where it can be, as that would put two snapshots of the page in the trace each time."""
        if frame.parent_frame or not (devtools := self.devtools):
            return await frame.evaluate(_FRAME_STATE, with_secrets)
        call = {
            "expression": f"({_FRAME_STATE}\n)({json.dumps(with_secrets)})",
            "awaitPromise": True,
            "returnByValue": True,
        }
        return (await devtools.send("Runtime.evaluate", call))["result"].get("value")

    async def start_trace(self) -> None:
        await self.context.tracing.start(snapshots=True, screenshots=False, sources=False)
        self._is_tracing = True

    async def stop_trace(self, path: Path | None = None) -> None:
        """Without a path, it is thrown away."""
        if self._is_tracing:
            self._is_tracing = False
            await quietly(self.context.tracing.stop(path=path))

    async def main_state(self) -> FrameState | None:
        return (await self.frame_states()).get(self.page.main_frame)

    async def learn_secrets(self) -> dict[Frame, FrameState]:
        """Teach the redactor all the secrets that the browser holds, before anything of the page is kept or shown."""
        cookies, _, states = await asyncio.gather(
            self.attempt(self.context.cookies(), _STATE_SECONDS),
            self.traffic.secrets_learnt(),
            self.frame_states(with_secrets=True),
            return_exceptions=True,
        )
        if isinstance(states, BaseException):
            raise states
        if isinstance(cookies, list):
            self.redactor.learn_state({"cookies": cookies})
        for frame, state in states.items():
            self.redactor.learn_url(frame.url)
            for name, value in state.stored:
                self.redactor.learn_stored(name, value)
            for name, value in state.embedded:
                self.redactor.learn_field(name, value)
        return states

    async def hold_timers(self, hold: bool) -> None:
        """Keep the page as it is while the model thinks. See scripts/holdable.js."""
        with suppress(Missed):
            await self.attempt(self.page.evaluate("hold => window[Symbol.for('specjudge.hold')]?.(hold)", hold), 2)

    async def drain(self) -> None:
        """Let the writes that the last interaction set off reach the guard, and be answered."""
        policy = self.request_policy
        while policy.is_interacting or policy.holds_writes:
            held = policy.writes_held
            await policy.approvals_finished()
            await self.traffic.quiet(self.settings.expect_seconds, CALM_SECONDS / 2, writes_only=True)
            if policy.writes_held == held or policy.step_blocked.is_set():
                return

    def _on_tab(self, page: Page) -> None:
        page.on("crash", lambda _: setattr(self, "crashed", True))
        page.on("download", lambda download: self.notes.append(f"a download began: {download.suggested_filename}"))
        page.on("websocket", self._on_socket)
        if len(self.context.pages) > 1:
            self.notes.append(f"tab {len(self.context.pages) - 1} opened")

    def _on_socket(self, socket: Any) -> None:
        self.redactor.learn_url(socket.url)
        if self.request_policy.admits_socket(socket.url):
            self.open_sockets += 1
            socket.on("close", lambda _: setattr(self, "open_sockets", self.open_sockets - 1))

    async def _on_dialog(self, dialog: Dialog) -> None:
        answer, once = self.dialog_answer or (None, False)
        if once:
            self.dialog_answer = None
        what = f'{dialog.type} dialog "{dialog.message}"'
        accept = dialog.type == "beforeunload" or (answer is not None and self.request_policy.permissions.writes)
        if answer is not None and not accept and dialog.type != "alert":
            self.request_policy.block("dialog", what, "step")
        self.notes.append(f"{'accepted' if accept else 'dismissed'} the {what}")
        with suppress(Error):
            await (dialog.accept(answer or None) if accept else dialog.dismiss())

    async def _dismiss(self, obstacle: Live) -> None:
        # What a consent banner sends is not the check's doing.
        with self.request_policy.outside_any_step(), suppress(Error):
            await obstacle.click(timeout=self.settings.expect_seconds * 1000)
            self.notes.append("dismissed an element that was in the way")
            await asyncio.sleep(CALM_SECONDS / 2)


@asynccontextmanager
async def open_session(
    chromium: Chromium, request_policy: RequestPolicy, settings: SessionSettings
) -> AsyncIterator[Session]:
    use = settings.use
    options = {
        "base_url": settings.base_url,
        "storage_state": settings.state,
        "ignore_https_errors": settings.ignore_https_errors,
        "viewport": use.viewport and {"width": use.viewport[0], "height": use.viewport[1]},
        "locale": use.locale,
        "timezone_id": use.timezone,
        "color_scheme": use.color_scheme,
        **use.context,
    }
    session = None
    try:
        async with chromium.context(
            request_policy, settings.proxy, **{name: value for name, value in options.items() if value}
        ) as context:
            if settings.holdable:
                await context.add_init_script(script("holdable"))
            state = settings.state
            page = await tab_with_session_storage(context, state, request_policy.origins) if state else None
            session = Session(chromium, context, request_policy, settings)
            if settings.trace:
                await session.start_trace()  # it costs much less before there is a tab
            await session.use_tab(page or await context.new_page())
            yield session
            await session.stop_trace()  # closing alone leaves a temporary folder
    except Error as error:
        raise_if_not_the_sites_doing(error)
        raise Unsupported(f"The browser refused: {first_line(error)}") from None
    finally:
        for watch, _ in session.watches.values() if session else ():
            watch.cancel()
