"""Globs as JavaScript tools write them."""

import re
from functools import cache

from wcmatch import glob

from specjudge.domain.errors import UsageError

_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.EXTGLOB | glob.DOTGLOB | glob.FORCEUNIX


def covers(pattern: str, path: str) -> bool:
    """Whether a file, folder or glob takes in this path. Both are relative to the project."""
    pattern = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    if pattern in ("", ".") or f"{path}/".startswith(f"{pattern}/"):
        return True
    return _matcher(pattern, 0).match(path) or _matcher(f"{pattern}/**", 0).match(path)


def fixed_folder(pattern: str) -> str:
    """The part of a glob before its first wildcard."""
    parts = pattern.replace("\\", "/").split("/")
    wild = next((index for index, part in enumerate(parts) if re.search(r"[*?{\[(]", part)), len(parts))
    return "/".join(parts[:wild])


def is_test_match(pattern: str, whole_path: str) -> bool:
    """As Playwright reads a glob in `testMatch` or `testIgnore`."""
    return _matcher(f"**/{pattern.removeprefix('**/')}", glob.IGNORECASE).match(whole_path.lstrip("/"))


@cache
def _matcher(pattern: str, flags: int) -> glob.WcMatcher[str]:
    try:
        return glob.compile(pattern, flags=_FLAGS | flags)
    except Exception as error:  # wcmatch's limit has no public exception class
        raise UsageError(f"The pattern {pattern[:80]} can't be used: {error}") from None
