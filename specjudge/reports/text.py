"""Outside text, made safe to look at."""

import re
import unicodedata

_HIDDEN = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}
_JOINER = "\u200d"  # part of many emoji
_SELECTORS = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def visible(text: str, keep: str = "\n\t") -> str:
    """With control and hidden characters spelt out, so that they can neither act nor hide anything."""
    if text.isprintable() and not _SELECTORS.search(text):
        return text
    return "".join(
        f"<U+{ord(character):04X}>" if _is_hidden(character, text[index - 1]) and character not in keep else character
        for index, character in enumerate(text)
    )


def _is_hidden(character: str, before: str) -> bool:
    if _SELECTORS.match(character):  # one after a symbol picks its look; more can carry a message
        return character not in "\ufe0e\ufe0f" or not (unicodedata.category(before)[0] in "SP" or before.isdigit())
    if character == _JOINER and unicodedata.category(before) in ("So", "Sk", "Mn"):
        return False
    return unicodedata.category(character) in _HIDDEN or character in "\ufffe\uffff"


def one_line(text: str, most: int | None = None) -> str:
    line = visible(" ".join(text.split()))
    return line if most is None or len(line) <= most else f"{line[: most - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
