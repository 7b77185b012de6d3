"""Outside text, quoted in Markdown so that it can't format, link, mention or close its own quotes."""

import re

from specjudge.domain.text import one_line, visible


def fenced(text: str, language: str = "text") -> str:
    """A code block. Put it at the start of a line, outside any list or quote."""
    shown = visible(text.replace("\r\n", "\n")).strip("\n")
    fence = _backticks(shown, 3)
    return f"{fence}{language}\n{shown}\n{fence}"


def inline(text: str, most: int | None = None) -> str:
    """A code span on one line. In a table's cell, also replace each `|` of the result with `\\|`."""
    shown = one_line(text, most) or " "
    ticks = _backticks(shown, 1)
    padding = " " if "`" in shown else ""
    return f"{ticks}{padding}{shown}{padding}{ticks}"


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def size(text: str) -> int:
    """In bytes, which are never fewer than the characters that a service counts."""
    return len(text.encode(errors="replace"))
