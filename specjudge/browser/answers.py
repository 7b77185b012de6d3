"""What a test can read of a response, a request or a download that it waited for."""

from contextlib import suppress
from typing import Any

from playwright.async_api import Download, Error, Request, Response

from specjudge.browser.errors import Unsupported
from specjudge.browser.session import Session

LARGEST_BODY = 5_000_000


def facts_of(thing: Any) -> dict[str, Any] | None:
    """By the names that a spec asks for them with."""
    if isinstance(thing, Download):
        return {"url": thing.url, "suggestedFilename": thing.suggested_filename}
    if isinstance(thing, Request):
        sent = thing.post_data_buffer
        facts = {"url": thing.url, "method": thing.method, "postData": sent and sent.decode(errors="replace")}
        with suppress(Error, ValueError):
            return facts | {"postDataJSON": thing.post_data_json}
        return facts
    if not hasattr(thing, "status"):
        return None
    facts = {"ok": thing.ok, "status": thing.status, "statusText": thing.status_text, "url": thing.url}
    return (
        facts
        | {"headers": thing.headers}
        | ({"request": facts_of(thing.request)} if isinstance(thing, Response) else {})
    )


async def body_of(session: Session, response: Any, seconds: float) -> str:
    if response is None:
        raise Unsupported("That step got no response.")
    if len(content := await session.attempt(response.body(), seconds)) > LARGEST_BODY:
        raise Unsupported(f"The answer of {response.url} is larger than {LARGEST_BODY:,} bytes.")
    session.redactor.learn_body(text := content.decode(errors="replace"))
    return str(text)
