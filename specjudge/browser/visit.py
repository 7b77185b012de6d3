"""One check's stay in the browser: a fresh context, its tabs, and what they show."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from playwright.async_api import BrowserContext, Dialog, Error, Frame, Page
from playwright.async_api import Locator as Live

from specjudge.browser.chromium import Chromium, quietly, script
from specjudge.browser.errors import Crashed, Hung, Missed, Unsupported, first_line, raise_if_not_the_sites_doing
from specjudge.browser.fence import Fence
from specjudge.browser.locators import resolve
from specjudge.browser.traffic import Traffic
from specjudge.domain.check import Use
from specjudge.domain.vocabulary import Locator

T = TypeVar("T")
_SURVEY = script("survey")
_SURVEY_SECONDS = 5
CALM_SECONDS = 0.3
GRACE_SECONDS = 3  # for Playwright to report its own time-out, which says more than ours


@dataclass(frozen=True)
class Setting:
    """Where and how a check runs."""

    base_url: str
    use: Use = field(default_factory=Use)
    state: dict[str, Any] | None = None
    uploads: dict[str, Path] = field(default_factory=dict)
    dismiss: tuple[str, ...] = ()
    ignore_https_errors: bool = False
    expect_seconds: float = 5
    action_seconds: float = 15
    navigation_seconds: float = 30
    trace: bool = True
    video: bool = False
    holdable: bool = False  # the walk may have to wait for a model


@dataclass(frozen=True)
class Survey:
    """What one frame shows and holds. See scripts/survey.js."""

    text: str
    headings: str
    fields: list[str]
    passwords: list[str]
    local: list[list[str]]
    session: list[list[str]]
    has_media: bool
    asks_password: bool
    buttons: str
    busy: bool

    @property
    def is_login_form(self) -> bool:
        return self.asks_password and bool(
            re.search(r"\b(?:sign|log) ?[io]n\b", f"{self.buttons}\n{self.headings}", re.I)
        )


class Visit:
    page: Page

    def __init__(self, chromium: Chromium, context: BrowserContext, fence: Fence, setting: Setting) -> None:
        self.context, self.fence, self.setting = context, fence, setting
        self.redactor, self.scratch = chromium.redactor, chromium.scratch
        self.traffic = Traffic(context, fence, self.redactor)
        self.notes: list[str] = []  # dialogs, downloads and dismissed banners, until the caller takes them
        self.watches: dict[str, asyncio.Future[Any]] = {}
        self.dialog_answer: tuple[str, bool] | None = None  # what the spec answers a dialog with, and if only once
        self.open_sockets = 0
        self.crashed = False
        context.on("dialog", self._on_dialog)
        context.on("page", self._on_tab)

    async def use_tab(self, page: Page) -> None:
        self.page = page
        for selector in self.setting.dismiss:
            obstacle = page.locator(selector).filter(visible=True).first
            await page.add_locator_handler(obstacle, self._dismiss, no_wait_after=True)

    def live(self, locator: Locator) -> Live:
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
            raise Missed(first_line(error)) from None
        except TypeError as error:  # an option that Playwright for Python does not have
            raise Unsupported(str(error)) from None

    def raise_if_crashed(self) -> None:
        browser = self.context.browser
        if browser and not browser.is_connected():
            raise Crashed("The browser crashed.")
        if self.crashed:
            raise Crashed("The browser tab crashed.")

    async def survey(self) -> dict[Frame, Survey]:
        """Look at each frame, and teach the redactor the secrets that the browser holds."""
        frames = [frame for frame in self.page.frames if frame.url and not frame.url.startswith("chrome-error:")]
        cookies, _, *answers = await asyncio.gather(
            self.attempt(self.context.cookies(), _SURVEY_SECONDS),
            self.traffic.secrets_learnt(),
            *(self.attempt(frame.evaluate(_SURVEY), _SURVEY_SECONDS) for frame in frames),
            return_exceptions=True,
        )
        self.raise_if_crashed()
        if isinstance(cookies, list):
            self.redactor.learn_state({"cookies": cookies})
        surveys = {
            frame: Survey(**found) for frame, found in zip(frames, answers, strict=True) if isinstance(found, dict)
        }
        for frame, survey in surveys.items():
            self.redactor.learn_url(frame.url)
            for password in survey.passwords:
                self.redactor.learn_password(password)
            for name, value in survey.local + survey.session:
                self.redactor.learn_stored(name, value)
        return surveys

    async def main_survey(self) -> Survey | None:
        return (await self.survey()).get(self.page.main_frame)

    async def hold_timers(self, hold: bool) -> None:
        """Keep the page as it is while the model thinks. See scripts/holdable.js."""
        with suppress(Missed):
            await self.attempt(self.page.evaluate("hold => window[Symbol.for('specjudge.hold')]?.(hold)", hold), 2)

    async def drain(self) -> None:
        """Let the writes that the last interaction set off reach the guard, and be answered."""
        if self.fence.interacting:
            await self.traffic.quiet(self.setting.expect_seconds, CALM_SECONDS / 2, writes_only=True)

    def _on_tab(self, page: Page) -> None:
        page.on("crash", lambda _: setattr(self, "crashed", True))
        page.on("download", lambda download: self.notes.append(f"a download began: {download.suggested_filename}"))
        page.on("websocket", self._on_socket)
        if len(self.context.pages) > 1:
            self.notes.append(f"tab {len(self.context.pages) - 1} opened")

    def _on_socket(self, socket: Any) -> None:
        self.redactor.learn_url(socket.url)
        if self.fence.note_socket(socket.url):
            self.open_sockets += 1
            socket.on("close", lambda _: setattr(self, "open_sockets", self.open_sockets - 1))

    async def _on_dialog(self, dialog: Dialog) -> None:
        answer, once = self.dialog_answer or (None, False)
        if once:
            self.dialog_answer = None
        what = f'{dialog.type} dialog "{dialog.message}"'
        accept = dialog.type == "beforeunload" or (answer is not None and self.fence.writes)
        if answer is not None and not accept and dialog.type != "alert":
            self.fence.block("dialog", what, "step")
        self.notes.append(f"{'accepted' if accept else 'dismissed'} the {what}")
        with suppress(Error):
            await (dialog.accept(answer or None) if accept else dialog.dismiss())

    async def _dismiss(self, obstacle: Live) -> None:
        # What a consent banner sends is not the check's doing.
        was_interacting, self.fence.interacting = self.fence.interacting, False
        try:
            with suppress(Error):
                await obstacle.click(timeout=self.setting.expect_seconds * 1000)
                self.notes.append("dismissed an element that was in the way")
                await asyncio.sleep(CALM_SECONDS / 2)
        finally:
            self.fence.interacting = was_interacting


@asynccontextmanager
async def open_visit(chromium: Chromium, fence: Fence, setting: Setting) -> AsyncIterator[Visit]:
    use = setting.use
    options = {
        "base_url": setting.base_url,
        "storage_state": setting.state,
        "ignore_https_errors": setting.ignore_https_errors,
        "viewport": use.viewport and {"width": use.viewport[0], "height": use.viewport[1]},
        "locale": use.locale,
        "timezone_id": use.timezone,
        "color_scheme": use.color_scheme,
    }
    visit = None
    try:
        async with chromium.context(fence, **{name: value for name, value in options.items() if value}) as context:
            visit = Visit(chromium, context, fence, setting)
            if setting.holdable:
                await context.add_init_script(script("holdable"))
            if setting.trace:
                await context.tracing.start(snapshots=True, screenshots=False, sources=False)
            await visit.use_tab(await context.new_page())
            yield visit
            if setting.trace:  # closing alone leaves a temporary folder, and a list that each later call is added to
                await quietly(context.tracing.stop())
    except Error as error:
        raise_if_not_the_sites_doing(error)
        raise Unsupported(f"The browser refused: {first_line(error)}") from None
    finally:
        for watch in visit.watches.values() if visit else ():
            watch.cancel()
