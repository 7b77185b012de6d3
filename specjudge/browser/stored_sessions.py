"""The parts of a session that Playwright's storage state lacks, or can't follow: session storage and IndexedDB."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, Error, Page

from specjudge.domain.urls import origin
from specjudge.redaction import Redactor, decoded_object

State = dict[str, Any]
Entries = list[dict[str, str]]
_SET_ALL = "entries => entries.forEach(({ name, value }) => sessionStorage.setItem(name, value))"


async def entries_of(pages: Iterable[Page], storage: str, origins: frozenset[str]) -> dict[str, Entries]:
    """What these tabs have in `localStorage` or `sessionStorage`, by origin."""
    found: dict[str, Entries] = {}
    for frame in (frame for page in pages for frame in page.frames):
        if origin(frame.url) in origins:
            with suppress(Error):  # it is being left
                at, entries = await frame.evaluate(f"[location.origin, Object.entries({storage})]")
                if at in origins and not found.get(at):
                    found[at] = [{"name": name, "value": value} for name, value in entries]
    return found


def with_session_storage(state: Any, stored: dict[str, Entries]) -> State:
    """It stands beside `localStorage`. Playwright passes over it, so the file still serves the suite."""
    places = {place["origin"]: place for place in state["origins"]}
    for name, entries in stored.items():
        if entries:
            places[name] = places.get(name, {"origin": name, "localStorage": []}) | {"sessionStorage": entries}
    return {**state, "origins": list(places.values())}


async def tab_with_session_storage(context: BrowserContext, state: State, origins: frozenset[str]) -> Page | None:
    """Set once, on empty pages that the site never sees. An init script would sign in again after a sign-out."""
    places = [place for place in state["origins"] if place.get("sessionStorage") and origin(place["origin"]) in origins]
    if not places:
        return None
    page = await context.new_page()
    await page.route("**/*", lambda route: route.fulfill(body="<link rel=icon href=data:,>", content_type="text/html"))
    for place in places:
        await page.goto(origin(place["origin"]))
        await page.evaluate(_SET_ALL, place["sessionStorage"])
    await page.goto("about:blank")
    await page.unroute_all()
    session = await context.new_cdp_session(page)
    await session.send("Page.resetNavigationHistory")
    await session.detach()
    return page


def stores_of(state: Any) -> dict[tuple[str, str, str], dict[str, Any]]:
    """IndexedDB's object stores, by origin, database and name."""
    return {
        (place["origin"], database.get("name"), store.get("name")): store
        for place in state["origins"]
        for database in place.get("indexedDB", ())
        for store in database.get("stores", ())
    }


def tokens_in(*records: Any) -> set[str]:
    redactor = Redactor()
    for record in records:
        redactor.learn_record(record)
    return set(redactor.found_in(json.dumps(records)))


def with_tokens_of(store: dict[str, Any], now: dict[str, Any]) -> list[Any]:
    """The store's records, with those that hold a token as they are now. What else a check stored is its own."""
    renewed = [record for record in now.get("records", ()) if tokens_in(record)]
    keys = [_key(record, now) for record in renewed]
    others = (record for record in store.get("records", ()) if not tokens_in(record))
    return [*(record for record in others if _key(record, now) not in keys), *renewed]


def _key(record: dict[str, Any], store: dict[str, Any]) -> Any:
    key = [record.get("key"), record.get("keyEncoded")]
    for path in store.get("keyPathArray") or filter(None, [store.get("keyPath")]):
        value = record.get("valueEncoded", record.get("value"))
        for name in path.split("."):
            value = fields.get(name) if isinstance(fields := decoded_object(value), dict) else None
        key.append(value)
    return key
