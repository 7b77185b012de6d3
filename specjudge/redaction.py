"""The one redactor. It learns secrets as they turn up, and removes them from whatever leaves the process."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

from pydantic import BaseModel

MASK = "[redacted]"
# A shorter value can't be told from ordinary text. Below `_ANYWHERE`, only whole words are replaced.
_SHORTEST, _ANYWHERE = 4, 10
_STUMP = 8  # this much of a secret that was cut short is recognised

_SECRET_WORD = (
    r"token|secret|passw(?:or)?d|passphrase|passcode|pwd|credentials?|authorization|cookie|jwt|csrf|xsrf|signature"
    r"|bypass|(?:api|access|private|auth|license|signing|encryption)[-_ ]?key|sess(?:ion)?[-_ ]?(?:id|key)"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD})(?:[-_]?(?:value|hash|confirmation|confirm))?$", re.I)
_SESSION_NAME = re.compile(rf"{_SECRET_WORD}|sess|auth(?!or)|login|remember|(?:^|[-_.])(?:sid|key)(?:$|[-_.])", re.I)
_SECRET_PARAMETER = re.compile(r"(?:code|key|sig|auth|sid|session|otp|ticket|SAMLResponse)$", re.I)
_OUR_VARIABLES = re.compile(
    r"(?:ANTHROPIC|CLAUDE|GITHUB|GH|SLACK|AWS|STAGING_QA)_\w*(?:KEY|TOKEN|PASSWORD|TOTP_SECRET|WEBHOOK_URL)$"
)

_PARAMETER = re.compile(r"[?&#;](?P<name>[\w.-]{1,60})=(?P<value>[^&#\s\"'<>\\)]*[^&#\s\"'<>\\),.;])")
_FIELD = re.compile(r"""["'](?P<name>[\w .-]{1,60})(?P<q>\\*["'])\s*:\s*(?P=q)(?P<value>[^"'\\\n]+)(?=(?P=q))""")
_SHAPES = re.compile(
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
    r"|(?<=Bearer )(?=[\w.~+/-]*\d)[\w.~+/-]{12,}=*"
    r"|\b(?:sk-ant-|gh[pousr]_|github_pat_|xox[abprs]-|sk_(?:live|test)_)[\w-]{16,}"
    r"|(?<=://)[^/\s:@\"]{1,100}:[^/\s@\"]{1,200}(?=@)"
)
_NAMING_FIELDS, _VALUE_FIELDS = ("key", "name", "k", "id"), ("value", "v")
_SIGNS = ("eyJ", "Bearer ", "sk-ant-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xox", "sk_")
# Fields of our records that hold no text from outside. A password such as "pass" must not change them.
_OWN_FIELDS = {
    "id", "item", "clause", "page", "scenario", "file", "kind", "nature", "phase", "basis", "by", "owner", "matcher",
    "decided_by", "author", "outcome", "confidence", "evidence", "picture", "plan_key", "source_hash", "key", "run_id",
    "armed_at", "effect", "stop", "through", "before", "after", "serial", "base_url", "flags",
}  # fmt: skip

T = TypeVar("T")
R = TypeVar("R", bound=BaseModel)


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_credential(name: str, value: str, *, http_only: bool = False) -> bool:
    """Whether a cookie or a stored value may carry a session, rather than a preference such as `lang=en`."""
    if _SESSION_NAME.search(name) or http_only:
        return len(value) >= 8 or (len(value) >= 6 and not value.isalpha())
    return _looks_random(value)


def _looks_random(value: str) -> bool:
    words = re.fullmatch(r"[A-Z]?[a-z]+(?:[-_./+]?[A-Z]?[a-z]+){0,4}|[\d:.TZ+-]+|https?://[^?#]+|/[^?#]*", value[:64])
    return len(value) >= 16 and not words and not re.search(r"[\s{\[]", value)


def _is_secret_parameter(name: str, value: str) -> bool:
    return is_secret_name(name) or (bool(_SECRET_PARAMETER.match(name)) and is_credential("key", value))


def _encodings(value: str) -> set[str]:
    escaped = {json.dumps(value, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    forms = {value, unquote(value), html.escape(value), html.escape(value, quote=False), *escaped}
    forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in escaped}
    forms |= {form.replace("/", "\\/") for form in escaped} | {html.escape(value).replace("&#x27;", "&#39;")}
    percent = {quote(value), quote(value, safe=""), quote(value, safe="!'()*"), quote_plus(value)}
    percent |= {quote_plus(value, safe="*").replace("~", "%7E")}
    forms |= percent | {quote(form, safe="") for form in percent}
    if len(value) >= 8:
        for offset in range(3):  # a value inside a longer base64 text may start at any of three bytes
            encoded = base64.b64encode(b"\0" * offset + value.encode()).decode()
            middle = encoded[offset and offset + 1 : len(encoded.rstrip("=")) - encoded.endswith("=")]
            forms |= {middle, middle.replace("+", "-").replace("/", "_")}
        forms.add(base64.b64encode(value.encode()).decode())
    return forms


class Redactor:
    def __init__(self) -> None:
        # Replaced, never changed in place: traces are cleaned on other threads.
        self._values: frozenset[str] = frozenset()
        self._exempt: set[str] = set()
        self._looked_at: dict[tuple[str, int], bool] = {}
        self._forms: list[str] = []  # longest first, so that no tail of a longer secret is left

    def learn(self, value: str) -> None:
        value = value.encode(errors="replace").decode()
        if len(value.strip()) >= _SHORTEST and value not in self._values and MASK not in value:
            self._values |= {value}
            self._forms = sorted({*self._forms, *_encodings(value)}, key=len, reverse=True)

    def learn_password(self, value: str) -> None:
        if value not in self._exempt:
            self.learn(value)

    def exempt(self, word: str) -> None:
        """A word that is no secret, even in a password field."""
        self._exempt.add(word)

    def learn_environment(self, environment: Mapping[str, str]) -> None:
        for name, value in environment.items():
            if _OUR_VARIABLES.match(name):
                self.learn(value.strip())
            elif name.upper().endswith("_PROXY") and (found := re.search(r"(?://|^)[^:/]*:([^/].*)@", value)):
                self.learn(unquote(found[1]))

    def learn_header(self, name: str, value: str) -> None:
        match name.lower():
            case "cookie":
                for pair in value.split(";"):
                    self.learn_stored(*pair.strip().partition("=")[::2])
            case "set-cookie":
                for line in value.splitlines():
                    pair = line.partition(";")[0].strip()
                    self.learn_stored(*pair.partition("=")[::2], http_only="httponly" in line.lower())
            case _ if is_secret_name(name) or name.lower().endswith(("-key", "-auth", "-session")):
                if len(token := value.split(" ")[-1]) >= 8:
                    self.learn(token)

    def learn_stored(self, name: str, value: str, *, http_only: bool = False) -> None:
        """A cookie, or an entry of local or session storage."""
        if is_credential(name, value, http_only=http_only):
            self.learn(value)
        self.learn_body(unquote(value))

    def learn_state(self, state: Mapping[str, Any]) -> None:
        for cookie in state.get("cookies", ()):
            self.learn_stored(cookie["name"], cookie["value"], http_only=cookie.get("httpOnly", False))
        for origin in state.get("origins", ()):
            for entry in (*origin.get("localStorage", ()), *origin.get("sessionStorage", ())):
                self.learn_stored(entry["name"], entry["value"])
            stores = (store for database in origin.get("indexedDB", ()) for store in database.get("stores", ()))
            for record in (record for store in stores for record in store.get("records", ())):
                self.learn_record(record)

    def learn_record(self, record: Mapping[str, Any]) -> None:
        """One of IndexedDB, as a storage state has it."""
        if isinstance(value := record.get("value"), str):
            self.learn_stored(str(record.get("key", "")), value)
        self._learn_fields(record)

    def learn_url(self, url: str) -> None:
        with suppress(ValueError):
            parts = urlsplit(url)
            self.learn_form(f"{parts.query}&{parts.fragment}")

    def learn_form(self, form: str) -> None:
        for name, value in parse_qsl(form):
            if _is_secret_parameter(name, value) and is_credential("key", value):
                self.learn(value)

    def learn_body(self, body: str) -> None:
        if body[:1] in '{["':
            with suppress(ValueError, RecursionError):
                self._learn_fields(json.loads(body))

    def learn_field(self, name: str, value: str) -> None:
        """A named value in a page or in JSON."""
        # A translation file says `"password": "Password"`, which is a label and no secret.
        is_label = " " in value or re.fullmatch(r"[^\W\d_]{0,15}[:?]?", value)
        if is_secret_name(name) and not is_label and is_credential("key", value):
            self.learn(value)
        else:
            self.learn_body(value)

    def _learn_fields(self, value: Any, name: str = "") -> None:
        if isinstance(value := decoded_object(value), dict):
            # In `{"key": "token", "value": "…"}`, a field beside the value names it.
            beside = next((text for key in _NAMING_FIELDS if isinstance(text := value.get(key), str)), name)
            for key, item in value.items():
                self._learn_fields(item, beside if key in _VALUE_FIELDS else key)
        elif isinstance(value, list):
            for item in value:
                self._learn_fields(item, name)
        elif isinstance(value, str):
            self.learn_field(name, value)

    def found_in(self, text: str) -> list[str]:
        """The secrets that a text shows, as it spells them."""
        known = [form for form in self._forms if form in text and _replace(text, form) != text]
        named = [m["value"] for m in _PARAMETER.finditer(text) if _is_secret_parameter(m["name"], m["value"])]
        named += [m["value"] for m in _FIELD.finditer(text) if is_secret_name(m["name"])]
        return known + named + _shaped(text)

    def text(self, text: str) -> str:
        for form in self._forms:
            if form in text:
                text = _replace(text, form)
        for value in self._values:
            if len(value) > _STUMP and value[:_STUMP] in text and not value.startswith("http"):
                text = _without_stumps(text, value)
        text = _PARAMETER.sub(lambda m: _masked(m, _is_secret_parameter(m["name"], m["value"])), text)
        text = _FIELD.sub(lambda m: _masked(m, is_secret_name(m["name"])), text)
        return _SHAPES.sub(MASK, text) if _shaped(text) else text

    def record(self, record: R, made_of: Iterable[str]) -> R:
        """Like `data`, and quick where none of the texts that the record was made of holds a secret."""
        return self.data(record) if any(map(self._holds_secret, made_of)) else record

    def _holds_secret(self, text: str) -> bool:
        if (key := (text, len(self._values))) not in self._looked_at:
            self._looked_at[key] = bool(self.found_in(text))
        return self._looked_at[key]

    def data(self, value: T) -> T:
        """A copy of a record, or of plain JSON data, with each text redacted."""
        # A page can hold half a surrogate pair.
        return with_texts_changed(value, lambda text: self.text(text.encode(errors="replace").decode()))


def with_texts_changed(value: T, change: Callable[[str], str]) -> T:
    """A copy of a record, or of plain JSON data, with `change` applied to each text that came from outside."""
    copy: Any = value
    if type(value) is str:
        copy = change(copy)
    elif isinstance(value, BaseModel):
        filled = ((name, old) for name, old in vars(value).items() if old and name not in _OWN_FIELDS)
        changed = {name: new for name, old in filled if (new := with_texts_changed(old, change)) != old}
        copy = value.model_copy(update=changed) if changed else value
    elif isinstance(value, dict):
        copy = {name: with_texts_changed(item, change) for name, item in value.items()}
    elif isinstance(value, list | tuple):
        copy = type(value)(with_texts_changed(item, change) for item in value)
    return copy  # type: ignore[no-any-return]


def decoded_object(value: Any) -> Any:
    """A storage state has a record that JSON can't hold, such as one with a date, as `["o", name, value, …]`."""
    if isinstance(value, list) and value[:1] == ["o"] and len(value) % 2:
        return dict(zip(map(str, value[1::2]), value[2::2], strict=True))
    return value


def _shaped(text: str) -> list[str]:
    """Secrets that can be told by their looks. The search is slow, and few texts have a reason for it."""
    return _SHAPES.findall(text) if any(sign in text for sign in _SIGNS) or ("://" in text and "@" in text) else []


def _replace(text: str, form: str) -> str:
    if len(form) >= _ANYWHERE:
        return text.replace(form, MASK)
    return re.sub(rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})|(?<=\\[nt])){re.escape(form)}(?![A-Za-z0-9])", MASK, text)


def _without_stumps(text: str, secret: str) -> str:
    """Previews and generated locators cut long texts short, which leaves the start of a secret."""

    def mask(match: re.Match[str]) -> str:
        length = sum(takewhile(bool, map(str.__eq__, match[0], secret)))
        return MASK + match[0][length:] if match[0][length:].startswith(("…", "...", '"', '\\"', "'")) else match[0]

    return re.sub(rf"{re.escape(secret[:_STUMP])}[^…\"'\s]*[…\"']?", mask, text)


def _masked(match: re.Match[str], is_secret: bool) -> str:
    return match[0].removesuffix(match["value"]) + MASK if is_secret else match[0]
