"""Changes to files, as `git apply` takes them."""

import difflib
import re


def diff(file: str, before: bytes | None, after: bytes) -> bytes:
    """Without `before`, the file is new."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", text) for text in (before or b"", after))
    # The tab ends a name that has spaces.
    names = [f"{side}/{file}".encode() + (b"\t" if " " in file else b"") for side in "ab"]
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"/dev/null" if before is None else names[0], names[1])
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
