"""Playwright's driver: the Node process behind the browser and behind a test's API calls."""

import asyncio
import os
import tempfile
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Playwright, async_playwright

from specjudge.browser.certificates import NODE_VARIABLE, as_pem, own_authorities

_SPAWN_SECONDS = 0.005
_STOP_SECONDS = 10


class Driver:
    """It starts when it is first needed, and can be used only on the event loop that started it."""

    def __init__(self) -> None:
        self.authorities = own_authorities()
        self._loop = asyncio.Runner()
        self._starting: asyncio.Task[Playwright] | None = None

    @contextmanager
    def started_ahead(self) -> Iterator[None]:
        """Node loads while the caller reads the specs. What needs the driver must then be given to `run`."""
        self._starting = self._loop.get_loop().create_task(self._start())
        try:
            self._loop.run(asyncio.sleep(_SPAWN_SECONDS))
            yield
        finally:
            if self._starting:
                self.run(self.stop())

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        """Like `asyncio.run`, once. The driver stops with it."""
        with self._loop:
            try:
                self._loop.run(work)
            finally:
                self._loop.run(self.stop())

    async def playwright(self) -> Playwright:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def stop(self) -> None:
        if starting := self._starting:
            self._starting = None
            with suppress(Exception):
                async with asyncio.timeout(_STOP_SECONDS):
                    await (await starting).stop()

    async def _start(self) -> Playwright:
        with tempfile.TemporaryDirectory(prefix="specjudge-") as folder:
            (bundle := Path(folder, "authorities.pem")).write_text(as_pem(self.authorities))
            with _variables({NODE_VARIABLE: str(bundle)} if self.authorities else {}):
                return await async_playwright().start()


@contextmanager
def _variables(values: dict[str, str]) -> Iterator[None]:
    """Playwright starts its driver with this process's environment, and takes no other."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
