"""Changes to files, as `git apply` takes them."""

import codecs
import difflib
import re
from collections.abc import Mapping, Sequence


def diff(file: str, before: bytes | None, after: bytes) -> bytes:
    """Without `before`, the file is new."""
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", text) for text in (before or b"", after))
    # The tab ends a name that has spaces.
    names = [f"{side}/{file}".encode() + (b"\t" if " " in file else b"") for side in "ab"]
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, b"/dev/null" if before is None else names[0], names[1])
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def with_comments(before: bytes, comments: Mapping[int, Sequence[str]], header: str = "") -> bytes:
    """Each above the line with that number, and as far in."""
    mark = codecs.BOM_UTF8 if before.startswith(codecs.BOM_UTF8) else b""
    newline = b"\r\n" if b"\r\n" in before else b"\n"
    lines = before.removeprefix(mark).splitlines(keepends=True)
    for number in sorted(comments, reverse=True):
        indent = lines[number - 1].removesuffix(lines[number - 1].lstrip())
        lines[number - 1 : number - 1] = [indent + comment.encode() + newline for comment in comments[number]]
    if header:
        lines.insert(int(lines[0].startswith(b"#!")), header.encode() + newline)
    return mark + b"".join(lines)
