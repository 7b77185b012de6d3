"""Posting to an incoming webhook."""

import time
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from slack_sdk.webhook import WebhookClient, WebhookResponse

from specjudge.domain.errors import UnusableError
from specjudge.domain.text import one_line
from specjudge.redaction import MASK, Redactor

_TRIES = 4
_LONGEST_WAIT_SECONDS = 60


def post(webhook: str, message: dict[str, Any], redactor: Redactor) -> None:
    """Only a 429 is tried again: after any other failure, the message may have arrived."""
    # The SDK's own handlers resend after a lost connection, and wait for as long as they are told to.
    client = WebhookClient(webhook, timeout=20, retry_handlers=[])
    for tries_left in reversed(range(_TRIES)):
        try:
            answer = client.send_dict(message)
        except (OSError, HTTPException, ValueError) as error:  # its text may hold the URL
            cause = type(getattr(error, "reason", error)).__name__
            raise UnusableError(f"Slack can't be reached ({cause}). Check SLACK_WEBHOOK_URL and the network.") from None
        if answer.status_code != 429:
            break
        if (wait := _retry_after(answer)) > _LONGEST_WAIT_SECONDS or not tries_left:
            raise UnusableError(f"Slack is limiting this webhook (429). Run `specjudge slack` again in {wait} s.")
        time.sleep(wait)
    # A mistyped webhook is redirected to a web page, which answers 200 as well.
    if answer.status_code != 200 or answer.body.strip() != "ok":
        secret = urlsplit(webhook).path.rstrip("/").rpartition("/")[2]
        said = one_line(redactor.text(answer.body.replace(secret, MASK) if len(secret) >= 8 else answer.body), 100)
        advice = "Try again later." if answer.status_code >= 500 else "Check SLACK_WEBHOOK_URL and its channel."
        raise UnusableError(f"Slack did not take the message ({f'{answer.status_code} {said}'.strip()}). {advice}")


def _retry_after(answer: WebhookResponse) -> int:
    seconds = next((str(value) for name, value in answer.headers.items() if name.lower() == "retry-after"), "")
    return int(seconds) if seconds.isdecimal() else 1
