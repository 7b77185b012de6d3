"""Whether a test asks for a login page or an error page, which would otherwise mean that something is wrong."""

import re
from collections.abc import Sequence

from specjudge.domain.plan import Gap, PlanItem, Planned, Step
from specjudge.domain.urls import path_of
from specjudge.domain.vocabulary import Expectation, texts
from specjudge.judging.values import is_absence

# A page that configures signing in, such as /settings/sso, is no login page.
_LOGIN_PATH = re.compile(
    r"^(?!.*/(?:settings|security|docs|help)/)(?:.*/(?:log[-_]?[io]n|sign[-_]?[io]n|sessions?/new)|/sso|/auth)(?:\.\w+)?/?$",
    re.I,
)
_LOGIN_IN_URL = re.compile(r"(?:log|sign)[-_]?(?:in|on|out)(?![-_]?[a-z])|^/(?:auth|sso)\b", re.I)
_LOGIN_CONTROL = re.compile(r"^\W*(?:log|sign)[-_ ]?(?:in|on)(?:[-_ ](?:to|with|form|page|button)\b.*)?\W*$", re.I)
_LOGOUT_CONTROL = re.compile(r"(?:log|sign)[-_ ]?(?:out|off)", re.I)
_IDENTITY_PROVIDER = re.compile(
    r"oauth|openid|saml|client_id=|redirect_uri=|/authorize|\bsso\b|log-?in|sign[-_]?in"
    r"|//(?:auth|accounts|id|idp)\.",
    re.I,
)
_ERROR_WORDS = {
    401: r"\b401\b|unauthori[sz]ed|unauthenticated",
    403: r"\b403\b|forbidden|denied|not (?:authori[sz]ed|allowed|permitted)|no (?:access|permission)",
    404: r"\b404\b|not.?found|non.?existent|does.?n[o']?t.?exist|no.?such.?page|"
    r"(?:unknown|missing|invalid).(?:page|route|url)",
    500: r"\b500\b|server.error|went.wrong|error.(?:page|boundary|screen)",
}


def is_login_url(url: str, login_path: str | None) -> bool:
    if not url.startswith("http"):
        return False
    path, fragment = path_of(url).rstrip("/"), url.partition("#")[2].partition("?")[0]
    if login_path and (configured := path_of(login_path).rstrip("/")) and path == configured:
        return True
    return bool(_LOGIN_PATH.search(path) or _LOGIN_PATH.search(fragment))


def is_identity_provider(url: str) -> bool:
    return bool(_IDENTITY_PROVIDER.search(url))


def _presences(planned: Planned) -> list[Expectation]:
    return [one for one in planned.plan.expectations if not one.negated and (one.is_about_value or not is_absence(one))]


def _names_login(url: str, login_path: str | None) -> bool:
    return bool(_LOGIN_IN_URL.search(url) or (login_path and login_path != "/" and login_path in url))


def _opens_login(item: PlanItem, login_path: str | None) -> bool:
    is_about_url = isinstance(item, Step) and item.action.kind in ("goto", "wait_url")
    return is_about_url and any(_names_login(url, login_path) for url in texts(item.typed))


def _signs_in(item: PlanItem) -> bool:
    return (
        isinstance(item, Step) and item.action.interacts and any(map(_LOGIN_CONTROL.match, texts(item.action.locator)))
    )


def _signs_out(item: PlanItem) -> bool:
    if isinstance(item, Step):
        action = item.action
        words = texts(action.locator) if action.interacts else texts(action) if action.kind == "goto" else []
        return any(map(_LOGOUT_CONTROL.search, words))
    return isinstance(item, Gap) and bool("clearCookies" in item.source or _LOGOUT_CONTROL.search(item.source))


def _expects_login(planned: Planned, login_path: str | None) -> bool:
    said = ((one.locator, text) for one in _presences(planned) for text in texts(one))
    return any(_LOGIN_CONTROL.match(text) if locator else _names_login(text, login_path) for locator, text in said)


def asks_for_login(planned: Planned, login_path: str | None) -> bool:
    steps = (_opens_login(item, login_path) or _signs_in(item) or _signs_out(item) for item in planned.plan.items)
    return any(steps) or _expects_login(planned, login_path)


def has_signed_out(done: Sequence[PlanItem]) -> bool:
    return next((_signs_out(item) for item in reversed(done) if _signs_in(item) or _signs_out(item)), False)


def stays_on_login(moment: Planned, login_path: str | None) -> bool:
    """Whether these items open the login page, fill it in, or say what it must show."""
    if any(_opens_login(item, login_path) for item in moment.plan.items) or _expects_login(moment, login_path):
        return True
    is_filling = any(action.kind in ("fill", "type", "clear", "check") for action in moment.plan.actions)
    return is_filling or any(map(_names_content, _presences(moment)))


def asks_for_error(planned: Planned, status: int | None = None) -> bool:
    """Whether the test expects to see this status's page (or any error page)."""
    presences = _presences(planned)
    said = [text for one in presences for text in texts(one)]
    said += [str(one.expected) for one in presences if one.is_about_value]
    said += [text for one in planned.plan.clauses if not one.matcher.startswith("not.") for text in one.literals]
    # Error pages word themselves freely, so a title or a URL counts too, if the test then names what it must see.
    if any(map(_names_content, presences)):
        said += [text for action in planned.plan.actions if action.kind == "goto" for text in texts(action)]
        if not re.search(r"\b(?:no|not|never|without)\b(?!.?found)|n't\b", planned.check.title, re.I):
            said.append(planned.check.title)
    patterns = [pattern for code, pattern in _ERROR_WORDS.items() if status in (None, code)]
    return any(re.search(pattern, text, re.I) for pattern in patterns for text in said)


def _names_content(expectation: Expectation) -> bool:
    parts = expectation.locator.parts if expectation.locator else ()
    return "Text" in expectation.matcher or any(part.kind == "text" or "name" in part.options for part in parts)
