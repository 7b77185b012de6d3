"""Controls and URLs that the agent may not use unless the spec's own step does."""

import re
from urllib.parse import unquote

from specjudge.domain.vocabulary import plain_words

_RISKS = {
    "pays": r"pay|pay now|purchase|buy|checkout|check out|place order|charge|refund",
    "subscribes": r"subscribe|unsubscribe|upgrade|downgrade|start trial|cancel (?:my )?(?:plan|subscription|account)",
    "invites": r"invite|send invitations?",
    "deletes": r"delete|remove|destroy|erase|purge|trash|revoke|deactivate|terminate|close account",
    "signs out": r"(?:log|sign) ?(?:out|off)",
}
_WHOLESALE = r"account|workspace|organi[sz]ation|team|all|everything"


def risk_of(control: str, spec_step: str) -> str:
    """What using a control would do that the spec's step does not, or ""."""
    used, allowed = plain_words(unquote(control)), plain_words(unquote(spec_step))
    for risk, pattern in _RISKS.items():
        if re.search(rf"\b(?:{pattern})\b", used):
            wholesale = set(re.findall(rf"\b(?:{_WHOLESALE})\b", used)) if risk == "deletes" else set()
            if not re.search(rf"\b(?:{pattern})\b", allowed) or not wholesale <= set(allowed.split()):
                return risk
    return ""
