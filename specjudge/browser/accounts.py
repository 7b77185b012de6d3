"""Saved logins, and keeping them current while a site rotates its session."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from specjudge.browser.chromium import Chromium, quietly
from specjudge.browser.request_policy import RequestPolicy
from specjudge.browser.session import Session, SessionSettings, open_session
from specjudge.browser.stored_sessions import State, entries_of, stores_of, tokens_in, with_tokens_of
from specjudge.config import read_text
from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.urls import origin
from specjudge.redaction import Redactor, is_credential
from specjudge.store.files import write

MAX_STATE_BYTES = 20_000_000


class _Shape(BaseModel):
    model_config = ConfigDict(extra="allow", allow_inf_nan=False)


class _Entry(_Shape):
    name: str
    value: str


class _Cookie(_Entry):
    domain: str
    path: str = "/"
    expires: float = -1
    httpOnly: bool = False
    secure: bool = False
    sameSite: Literal["Lax", "Strict", "None"] = "Lax"


class _Origin(_Shape):
    origin: str
    localStorage: list[_Entry] = []
    sessionStorage: list[_Entry] = []


class _State(_Shape):
    cookies: list[_Cookie] = []
    origins: list[_Origin] = []


def read_state(path: Path) -> State:
    advice = "Run `specjudge login`, or your Playwright setup project, to save a session."
    if not path.is_file():
        raise UnusableError(f"The storage state {path} does not exist. {advice}")
    try:
        state = _State.model_validate_json(read_text(path, MAX_STATE_BYTES))
    except UsageError as error:
        raise UnusableError(f"{error} {advice}") from None
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]  # the input is a credential
        where = ".".join(map(str, problem["loc"]))
        said = f"{where}: {problem['msg']}" if where else problem["msg"]
        raise UnusableError(f"{path} is not a Playwright storage state ({said}). {advice}") from None
    if not state.model_fields_set & {"cookies", "origins"}:
        raise UnusableError(f"{path} is not a Playwright storage state: it has no cookies and no origins. {advice}")
    return state.model_dump()


def save_state(path: Path, state: State) -> None:
    write(path, json.dumps(state, indent=2), private=True)


class Account:
    """One session, shared by the checks that use it. Only renewed credentials pass from one check to the next."""

    def __init__(self, state: State | None, path: Path | None = None) -> None:
        self.state = state
        self.renewals = 0
        self._path = path
        self._is_stable = not state
        self._alone = asyncio.Lock()
        # Each open session: the session's values as last seen in it, and whether it still has this session.
        self._open: dict[Session, tuple[State, Callable[[Session], bool]]] = {}

    @asynccontextmanager
    async def session(
        self,
        chromium: Chromium,
        request_policy: RequestPolicy,
        settings: SessionSettings,
        has_session: Callable[[Session], bool],
    ) -> AsyncIterator[Session]:
        async with self._turn():
            await self.catch_up()
            state = deepcopy(self.state)
            async with open_session(chromium, request_policy, replace(settings, state=state)) as session:
                if state:
                    self._open[session] = (state, has_session)
                try:
                    yield session
                finally:  # also when interrupted: a renewal that is lost takes the session with it
                    await quietly(self._follow(session), 5)
                    self._open.pop(session, None)
                    self._is_stable = not self.renewals

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Checks take turns until one has shown that the site leaves the session as it is."""
        if not self._is_stable:
            async with self._alone:
                if not self._is_stable:
                    yield
                    return
        yield

    async def catch_up(self) -> None:
        """A check that is still running may have renewed the session."""
        for session in list(self._open):
            await quietly(self._follow(session), 2)

    async def _follow(self, session: Session) -> None:
        if session not in self._open or not self.state:
            return
        seen, has_session = self._open[session]
        if not has_session(session):
            return
        now = {(one["name"], one["domain"], one["path"]): one for one in await session.context.cookies()}
        for mine, shared in zip(seen["cookies"], self.state["cookies"], strict=True):
            self._adopt(mine, shared, now.get((mine["name"], mine["domain"], mine["path"])))
        for storage in ("localStorage", "sessionStorage"):
            origins = frozenset(origin(place["origin"]) for place in seen["origins"] if place.get(storage))
            found = await entries_of([session.page], storage, origins)
            for place, saved in zip(seen["origins"], self.state["origins"], strict=True):
                stored = {entry["name"]: entry for entry in found.get(origin(place["origin"]), ())}
                for mine, shared in zip(place.get(storage, ()), saved.get(storage, ()), strict=True):
                    self._adopt(mine, shared, stored.get(mine["name"]))
        await self._follow_databases(session, seen, self.state)

    async def _follow_databases(self, session: Session, seen: State, state: State) -> None:
        held = {name: store for name, store in stores_of(seen).items() if tokens_in(*store.get("records", ()))}
        stores = stores_of(await session.context.storage_state(indexed_db=True)) if held else {}
        for name, mine in held.items():
            now = stores.get(name, {})
            if tokens_in(*now.get("records", ())) - tokens_in(*mine["records"]):
                mine["records"] = stores_of(state)[name]["records"] = with_tokens_of(mine, now)
                self.renewals, self._is_stable = self.renewals + 1, False

    def _adopt(self, mine: dict[str, Any], shared: dict[str, Any], now: Any) -> None:
        if now and now["value"] != mine["value"] and _carries_session(mine["name"], now):
            for entry in (mine, shared):
                entry.update({key: now[key] for key in ("value", "expires") if key in now})
            self.renewals, self._is_stable = self.renewals + 1, False

    def save(self) -> None:
        """Once the site has rotated a session, the saved one is spent."""
        if self.renewals and self._path and self.state:
            save_state(self._path, self.state)


def _carries_session(name: str, entry: dict[str, Any]) -> bool:
    is_analytics = name.startswith(("_ga", "_gid", "_hj", "_fbp", "ph_", "mp_", "AMP_", "ajs_", "_dd_"))
    holds_token = Redactor().text(entry["value"]) != entry["value"]  # a JSON entry with a token inside
    return not is_analytics and (
        holds_token or is_credential(name, entry["value"], http_only=entry.get("httpOnly", False))
    )
