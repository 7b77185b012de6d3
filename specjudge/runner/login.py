"""What `login` does."""

import asyncio
import os
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin

from specjudge.browser.accounts import save_state
from specjudge.browser.chromium import Chromium
from specjudge.browser.credentials import Credentials
from specjudge.browser.login import borrow_session, sign_in_by_hand
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.redaction import Redactor
from specjudge.runner.site_access import DEFAULT_LOGIN_FILE, main_settings, sign_in, site_policy
from specjudge.store.files import FOLDER, write


def session_file(config: Config, out: Path | None, scenario: str | None, page: str | None) -> Path:
    named = config.page(page or "").storage_state or config.storage_state or DEFAULT_LOGIN_FILE
    if scenario and not out:
        if not (own := config.scenarios.get(scenario)) or not own.storage_state:
            raise UsageError(f"Give the scenario its own file first: set storage_state under [scenarios.{scenario}].")
        named = own.storage_state
    path = (out or config.root / named).resolve()
    if FOLDER in path.parts:
        raise UsageError(f"A session may not be saved in {FOLDER}/, which CI caches and uploads. Name another file.")
    return path


async def log_in(
    config: Config,
    redactor: Redactor,
    base_url: str,
    path: Path,
    cdp_url: str | None,
    channel: str | None,
    credentials: Credentials | None,
) -> None:
    settings = main_settings(config, base_url)
    async with Chromium(redactor) as chromium:
        if cdp_url:
            state = await borrow_session(chromium, cdp_url, config.origins(base_url))
        elif credentials:
            state = await sign_in(chromium, config, settings, credentials)
        else:
            request_policy = site_policy(config, base_url)
            url = urljoin(base_url, config.login_path or "")
            state = await sign_in_by_hand(chromium, request_policy, settings, url, channel, _enter_pressed())
    if not path.parent.exists():
        write(path.parent / ".gitignore", "*\n")
    save_state(path, state)


def _enter_pressed() -> asyncio.Future[None]:
    loop = asyncio.get_running_loop()
    pressed: asyncio.Future[None] = loop.create_future()

    def tell() -> None:
        if not pressed.done():
            pressed.set_result(None)

    def wait() -> None:
        os.read(0, 1024)
        with suppress(RuntimeError):  # the tab was closed first, and the loop is gone
            loop.call_soon_threadsafe(tell)

    threading.Thread(target=wait, daemon=True).start()
    return pressed
