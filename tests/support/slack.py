"""A loopback incoming webhook, which keeps Slack's documented limits."""

import html
import json
import re

from tests.support.site import Answer, Site

SECRET = "dummyWebhookSecret0815"
_PATH = f"/services/T000/B000/{SECRET}"


def _texts(block):
    return [*filter(None, [block.get("text")]), *block.get("fields", ()), *block.get("elements", ())]


def lines(message):
    """The blocks, as a reader sees them."""
    shown = [text["text"] for block in message["blocks"] for text in _texts(block)]
    return html.unescape("\n".join(shown)).split("\n")


def live_markup(message):
    """What would ping someone, or become a link."""
    texts = [{"type": "mrkdwn", "text": message["text"]}, *(t for block in message["blocks"] for t in _texts(block))]
    found = []
    for text in texts:
        found += re.findall(r"<([^>|]*)[^>]*>", text["text"])
        if text["type"] == "mrkdwn" and not text.get("verbatim"):
            found += re.findall(r"https?://\S+|@(?:channel|here|everyone)", re.sub("<[^>]*>", "", text["text"]))
    return found


def _is_valid(block):
    lengths = [len(text["text"].encode("utf-16-le")) // 2 for text in _texts(block)]
    if not all(lengths) or any(text["type"] not in ("plain_text", "mrkdwn") for text in _texts(block)):
        return False
    match block["type"]:
        case "header":
            return block["text"]["type"] == "plain_text" and lengths[0] <= 150
        case "section":
            return "fields" not in block and len(lengths) == 1 and lengths[0] <= 3_000
        case "context":
            return 1 <= len(lengths) <= 10 and max(lengths) <= 3_000
    return block == {"type": "divider"}


class Slack(Site):
    """`answers` are given first, in order, in place of taking a message."""

    def __init__(self):
        super().__init__({f"POST {_PATH}": self._answer, "*": plain("no_service", 404)})
        self.messages, self.answers, self._reported = [], [], 0
        self.env = {"SLACK_WEBHOOK_URL": self.url + _PATH}

    def new_messages(self):
        """The messages since this was last called."""
        messages, self._reported = self.messages[self._reported :], len(self.messages)
        return messages

    def _answer(self, hit):
        if self.answers:
            return self.answers.pop(0)
        try:
            message = json.loads(hit.body)
        except ValueError:
            return plain("invalid_payload", 400)
        blocks = message.get("blocks", [])
        if not (message.get("text") or blocks):
            return plain("no_text", 400)
        if len(blocks) > 50 or not all(map(_is_valid, blocks)):
            return plain("invalid_blocks", 400)
        if len(json.dumps(blocks)) > 12_000:  # not documented, but reported
            return plain("msg_blocks_too_long", 400)
        self.messages.append(message)
        return plain("ok")


def plain(body, status=200, headers=None):
    return Answer(body, status, headers, "text/plain")
