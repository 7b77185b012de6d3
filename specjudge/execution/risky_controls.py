"""Controls and URLs that the agent may not use unless the spec's own step does.

The guard holds writes whatever their words. This list is for what it can't see, such as a link that signs out.
"""

import re
from urllib.parse import unquote

from specjudge.browser.actions import control_at
from specjudge.browser.errors import Unsupported
from specjudge.browser.session import Session
from specjudge.domain.plan import PlanItem, Step
from specjudge.domain.vocabulary import Action, plain_words, texts

_RISKS = {
    "pays": r"pay|pay now|purchase|buy|checkout|check out|place order|charge|refund",
    "subscribes": r"subscribe|unsubscribe|upgrade|downgrade|start trial|cancel (?:my )?(?:plan|subscription|account)",
    "invites": r"invite|send invitations?",
    "deletes": r"delete|remove|destroy|erase|purge|trash|revoke|deactivate|terminate|close account",
    "signs out": r"(?:log|sign) ?(?:out|off)",
}
_WHOLESALE = r"account|workspace|organi[sz]ation|team|all|everything"


class RiskRefused(Unsupported):
    """An action that the agent aimed, and that may do more than the spec's step."""


async def require_same_risk(session: Session, item: PlanItem, action: Action, seconds: float) -> None:
    """Raises Missed if the element does not come within `seconds`."""
    if action.interacts and session.open_sockets and not session.request_policy.permissions.writes:
        raise RiskRefused(
            "A socket is open, whose messages the guard can't see: only the spec's own steps may do this."
        )
    words = await _what_it_sets_off(session, action, seconds)
    spec_step = f"{item.source} {item.action if isinstance(item, Step) else ''}"
    if risk := risk_of(" ".join(words), spec_step):
        raise RiskRefused(f"Refused: that {risk}, and the spec's step {item.id} does not.")


async def _what_it_sets_off(session: Session, action: Action, seconds: float) -> list[str]:
    """In the page's own words: the control's name, its link, the form that it would submit."""
    if not action.interacts:
        return texts(action.values) if action.kind == "goto" else []
    control = await control_at(session, action.locator, seconds)
    if action.kind in ("fill", "clear"):
        return []
    typed = "".join(texts(action.values))
    words = [control["words"], re.sub(r"^\w+://[^/]+", "", control["url"])]
    if action.kind in ("press", "type") and re.search(r"Enter|\n|\r", typed):
        words.append(control["on_enter"])
    if action.kind in ("select", "press"):
        words.append(typed)
    if action.target:
        words.append((await control_at(session, action.target, seconds))["words"])
    return words


def risk_of(control: str, spec_step: str) -> str:
    """What using a control would do that the spec's step does not, or ""."""
    used, allowed = plain_words(unquote(control)), plain_words(unquote(spec_step))
    for risk, pattern in _RISKS.items():
        if re.search(rf"\b(?:{pattern})\b", used):
            wholesale = set(re.findall(rf"\b(?:{_WHOLESALE})\b", used)) if risk == "deletes" else set()
            if not re.search(rf"\b(?:{pattern})\b", allowed) or not wholesale <= set(allowed.split()):
                return risk
    return ""


def aims(action: Action) -> tuple[object, ...]:
    """The parts of an action that decide what it sets off."""
    return (
        action.locator,
        action.target,
        action.values if action.kind in ("goto", "press", "select", "type", "request") else (),
    )
