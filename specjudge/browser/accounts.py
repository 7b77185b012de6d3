"""Saved logins, and keeping them current while a site rotates its session."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from specjudge.browser.visit import Survey, Visit
from specjudge.config import read_text
from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.urls import origin
from specjudge.redaction import is_credential
from specjudge.store.files import write

State = dict[str, Any]
MAX_STATE_BYTES = 20_000_000


class _Shape(BaseModel):
    model_config = ConfigDict(extra="allow")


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


class _State(BaseModel):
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
    if not state.model_fields_set:
        raise UnusableError(f"{path} is not a Playwright storage state: it has no cookies and no origins. {advice}")
    return state.model_dump()


def save_state(path: Path, state: State) -> None:
    write(path, json.dumps(state, indent=2), private=True)


class Account:
    """One session, shared by the checks that use it."""

    def __init__(self, state: State | None, path: Path | None = None) -> None:
        self.state = state
        self._path = path
        self._is_stable = not (state and (state["cookies"] or state["origins"]))
        self._rotated = False
        self._alone = asyncio.Lock()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[State | None]:
        """Checks take turns until one has shown that the site leaves the session as it is."""
        if not self._is_stable:
            async with self._alone:
                if not self._is_stable:
                    yield self.state
                    return
        yield self.state

    async def follow(self, visit: Visit, survey: Survey | None) -> None:
        """Adopt credentials that the site renewed. Nothing else passes from one check to the next."""
        if not self.state:
            return
        cookies = await visit.attempt(visit.context.cookies(), 5)
        now = {(cookie["name"], cookie["domain"], cookie["path"]): cookie for cookie in cookies}
        pairs: list[tuple[Any, Any]] = [
            (old, now.get((old["name"], old["domain"], old["path"]))) for old in self.state["cookies"]
        ]
        stored = {name: {"value": value} for name, value in survey.local} if survey else {}
        for saved in self.state["origins"]:
            if origin(saved["origin"]) == origin(visit.page.url):
                pairs += [(old, stored.get(old["name"])) for old in saved["localStorage"]]
        for old, new in pairs:
            if new and new["value"] != old["value"] and _carries_session(old["name"], new):
                old.update({key: new[key] for key in ("value", "expires") if key in new})
                self._rotated = True
        self._is_stable = not self._rotated

    def save(self) -> None:
        """Once the site has rotated a session, the saved one is spent."""
        if self._rotated and self._path and self.state:
            save_state(self._path, self.state)


def _carries_session(name: str, entry: dict[str, Any]) -> bool:
    is_analytics = name.startswith(("_ga", "_gid", "_hj", "_fbp", "ph_", "mp_", "AMP_", "ajs_", "_dd_"))
    return not is_analytics and is_credential(name, entry["value"], http_only=entry.get("httpOnly", False))
