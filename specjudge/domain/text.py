"""Text for people: outside text made safe to look at, and the turns of phrase that messages share."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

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
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(names: Sequence[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def first_lines(lines: Sequence[str], most: int) -> list[str]:
    return [*lines[:most], f"… and {len(lines) - most} more"] if len(lines) > most else list(lines)


def paragraphs(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))


def nearest(written: str, known: Iterable[str]) -> str:
    """For "Did you mean …?"."""
    return difflib.get_close_matches(written, list(known), n=1, cutoff=0)[0]
