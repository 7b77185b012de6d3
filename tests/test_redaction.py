"""What counts as a secret, and in which forms it is found."""

import base64
import json
import random
import string
from urllib.parse import quote, quote_plus

from specjudge.redaction import Redactor


def test_a_secret_goes_in_every_encoding():
    chance = random.Random(1)
    for _ in range(200):
        core = "".join(chance.choices(string.ascii_letters + string.digits, k=12))
        secret = core + "".join(chance.choices(string.printable[:95] + "é한", k=chance.randint(0, 12))) + "z"
        redactor = Redactor()
        redactor.learn(secret)
        texts = [
            secret,
            json.dumps(secret),
            json.dumps(json.dumps(secret)),
            quote(secret, safe=""),
            quote_plus(secret),
            f"{core[:9]}…",
        ]
        assert [text for text in texts if core[:9] in redactor.text(f"a {text} b")] == []
        for prefix in ("", "a", "ab"):
            assert "[redacted]" in redactor.text(base64.b64encode(f"{prefix}{secret}tail".encode()).decode())


def test_harmless_values_are_not_secrets():
    redactor = Redactor()
    cookies = {
        "lang": "en",
        "theme": "dark",
        "workspace": "acme-production-team",
        "seen": "2026-01-02T03:04:05Z",
        "auth": "true",
    }
    redactor.learn_state({"cookies": [{"name": name, "value": value} for name, value in cookies.items()]})
    redactor.learn_body(
        '{"password": "Password", "forgotPassword": "Forgot your password?", "tokens_used": "12345678"}'
    )
    text = f"{' '.join(cookies.values())} Password 12345678 /list?page=2&key=name&code=US"
    assert redactor.text(text) == text
    assert redactor.text('/a?token=abc, then {"apiKey": "k"}') == '/a?token=[redacted], then {"apiKey": "[redacted]"}'
