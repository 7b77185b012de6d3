"""One GET outside any check, by the way that the browser would take."""

from collections.abc import Mapping

from playwright.async_api import Error

from specjudge.browser.chromium import Chromium
from specjudge.browser.errors import first_line
from specjudge.browser.navigation import PROXY_ADVICE, TRUST_ADVICE
from specjudge.browser.session import SessionSettings
from specjudge.domain.errors import UnusableError
from specjudge.redaction import Redactor


async def get(url: str, headers: Mapping[str, str], settings: SessionSettings) -> tuple[int, bytes]:
    """Its status and body. Raises UnusableError if it is turned away. The headers follow no redirect."""
    async with Chromium(Redactor()) as chromium:  # only the driver is started
        client = await (await chromium.playwright()).request.new_context(**settings.for_request(url))
        try:
            answer = await client.get(
                url, headers=dict(headers), max_redirects=0, max_retries=settings.read_retries, timeout=10_000
            )
            status, body = answer.status, await answer.body()
        except Error as error:
            said = first_line(error).partition(";")[0]
            server = settings.proxy.server_for(url) if settings.proxy else None
            advice = f"It was asked through the proxy {server.url}. {PROXY_ADVICE}" if server else "Check base_url."
            advice = TRUST_ADVICE if "certificate" in said else advice
            raise UnusableError(f"{url} can't be reached: {said}. {advice}") from None
    if status in (401, 403, 407, 429) or status >= 500:
        advice = f"The proxy refuses. {PROXY_ADVICE}" if status == 407 else "Check that it is up, and [headers]."
        raise UnusableError(f"{url} answers {status}. {advice}")
    return status, body
