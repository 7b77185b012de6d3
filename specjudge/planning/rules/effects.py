"""What code that the harness can't run would do to the page, to go by its words."""

import re

from specjudge.domain.plan import Effect, Nature
from specjudge.domain.vocabulary import plain_words

_DRIVES = {
    "act": re.compile(r"click|fill|press|\btype\b|check|select|goto|drag|mouse|submit|upload|InputFiles|\btap\b", re.I),
    "script": re.compile(r"\.(?:click|submit|requestSubmit|dispatchEvent)\("),
}
_SETS_UP = re.compile(
    r"\b(?:set|setup|add|create|seed|insert|remove|delete|clear|reset|mock|stub|route|use|enable|disable|install|init"
    r"|switch|toggle|override|fetch|post|put|define|assign|login|sign)\b"
)
_ASSIGNS_MEMBER = re.compile(r"(?:\.\w+|\w\])\s*[-+]?=(?![=>])")
_ONLY_LOOKS = re.compile(
    r"\b(?:wait|scroll|expect|assert|verify|should|screenshot|pause|bring to front|blur|focus|animations)\b"
)


def effect_of(statement: str, nature: Nature, *, is_used: bool) -> Effect:
    """`is_used`: the spec keeps its result, which suggests that it reads."""
    if nature not in _DRIVES:
        return "unclear"
    if _DRIVES[nature].search(statement):
        return "drives"
    words = plain_words(re.sub(r"(?m)^\s*//.*", "", statement))
    if _SETS_UP.search(words) or _ASSIGNS_MEMBER.search(statement):
        return "unclear"
    return "looks" if is_used or _ONLY_LOOKS.search(words) else "unclear"
