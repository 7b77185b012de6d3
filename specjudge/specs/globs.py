"""Globs as JavaScript tools write them."""

import re
from functools import cache

_TOKEN = re.compile(r"\*\*/|\*\*|[?@+*]\([^()]*\)|\{[^{}]*\}|\[[^\]/]+\]|.", re.DOTALL)
_PLAIN = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def covers(pattern: str, path: str) -> bool:
    """Whether a file, folder or glob takes in this path. Both are relative to the project."""
    pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    if pattern in ("", ".") or f"{path}/".startswith(f"{pattern}/"):
        return True
    return _compiled(pattern).fullmatch(path) is not None


def fixed_folder(pattern: str) -> str:
    """The part of a glob before its first wildcard."""
    parts = pattern.replace("\\", "/").split("/")
    wild = next((index for index, part in enumerate(parts) if re.search(r"[*?{\[(]", part)), len(parts))
    return "/".join(parts[:wild])


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{_translate(pattern)}(?:/.*)?")


def _translate(pattern: str) -> str:
    return "".join(map(_piece, _TOKEN.findall(pattern)))


def _piece(token: str) -> str:
    if token in _PLAIN or len(token) == 1:
        return _PLAIN.get(token) or re.escape(token)
    if token[0] == "{":
        return f"(?:{'|'.join(map(_translate, token[1:-1].split(',')))})"
    if token[0] == "[":
        return f"[{re.escape(token[1:-1])}]"
    return f"(?:{'|'.join(map(_translate, token[2:-1].split('|')))}){token[0].strip('@')}"
