"""Accessibility snapshots: parsing their lines, and cutting them down to what is worth reading."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher

from specjudge.domain.vocabulary import Locator, Part

_MOST_SHOWN = 14_000
_LONGEST_LINE = 500
_LINE = re.compile(
    r""" *- '?(?P<role>\w+)(?: (?P<name>"(?:[^"\\]|\\.)*"))?(?P<marks>(?: \[[^\]]*\])*)'?(?:: ?(?P<text>.*))?"""
)
_WRAPPER_ROLES = ("generic", "rowgroup")


@dataclass(frozen=True)
class SnapshotNode:
    """One line, such as `- button "Save" [ref=e7]`."""

    role: str
    name: str
    ref: str
    text: str

    @property
    def identity(self) -> str:
        return f"{self.role} {json.dumps(self.name, ensure_ascii=False)}" if self.name else self.role

    @property
    def locator(self) -> Locator | None:
        """By its role and name, or by its text."""
        if self.name:
            return Locator(parts=(Part(kind="role", value=self.role, options={"name": self.name, "exact": True}),))
        if self.text:
            return Locator(parts=(Part(kind="text", value=self.text, options={"exact": True}),))
        return None if self.role == "generic" else Locator(parts=(Part(kind="role", value=self.role),))


def parse(line: str) -> SnapshotNode | None:
    if not (found := _LINE.match(line)):
        return None
    ref = re.search(r"\[ref=(\w+)\]", found["marks"])
    name = (found["name"] or "").replace("''", "'") if line.lstrip().startswith("- '") else found["name"] or ""
    return SnapshotNode(found["role"], _unquoted(name), ref[1] if ref else "", _unquoted(found["text"] or ""))


def _unquoted(text: str) -> str:
    with suppress(ValueError):
        return str(json.loads(text)) if text.startswith('"') else text
    return text


def nodes_with_refs(lines: Iterable[str]) -> list[SnapshotNode]:
    return [node for node in map(parse, lines) if node and node.ref]


def _is_wrapper(line: str) -> bool:
    node = parse(line)
    return node is not None and node.role in _WRAPPER_ROLES and bool(node.ref) and not (node.name or node.text)


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def without_wrappers(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each node's depth and text. Nameless layout elements are a third of a real page's snapshot, and say nothing."""
    parents: list[int] = []
    for line in lines:
        parents = [depth for depth in parents if depth < _depth(line)]
        if not _is_wrapper(line):
            yield len(parents), line.lstrip()
            parents.append(_depth(line))


def _compact(lines: list[str]) -> list[str]:
    return [" " * depth + node.removeprefix("- ") for depth, node in without_wrappers(lines)]


def changes(before: list[str], after: list[str]) -> list[str]:
    old, new = ([line.replace(" [active]", "") for line in _compact(lines)] for lines in (before, after))
    changed = []
    for tag, gone_from, gone_to, new_from, new_to in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            gone = [f"-{line}" for line in old[gone_from:gone_to]]
            changed += gone if len(gone) <= 6 else [*gone[:4], f"- … and {len(gone) - 4} more lines"]
            changed += [f"+{line}" for line in new[new_from:new_to]]
    return list(map(clipped, changed))


def subtree(lines: list[str], ref: str) -> list[str]:
    top = next((n for n, line in enumerate(lines) if f"[ref={ref}]" in line), None)
    if top is None:
        return []
    end = next((n for n in range(top + 1, len(lines)) if _depth(lines[n]) <= _depth(lines[top])), len(lines))
    return lines[top:end]


def with_context(lines: list[str], hit: int) -> list[int]:
    """A line, its two nearest ancestors, and a few lines that follow inside its parent."""
    ancestors, depth = [], _depth(lines[hit])
    for n in range(hit - 1, -1, -1):
        if _depth(lines[n]) < depth:
            ancestors.append(n)
            depth = _depth(lines[n])
            if len(ancestors) == 2:
                break
    after = range(hit + 1, min(hit + 7, len(lines)))
    end = next((n for n in after if _depth(lines[n]) < _depth(lines[hit])), after.stop)
    return [*ancestors, *range(hit, end)]


def clipped(line: str, around: str = "") -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    at = line.casefold().find(around.casefold())
    middle = f"… {line[at - 100 : at + 200]} …" if at > 200 else "…"
    return f"{line[:200]} {middle} {line[-100:]}"


def paged(lines: list[str], part: int) -> str:
    pages: list[list[str]] = [[]]
    size = 0
    for line in map(clipped, _compact(lines)):
        size += len(line) + 1
        if size > _MOST_SHOWN:
            pages.append([])
            size = len(line) + 1
        pages[-1].append(line)
    part = min(max(part, 1), len(pages))
    more = [f"[part {part} of {len(pages)}: use find, or look with `part`, for the rest]"] if len(pages) > 1 else []
    return "\n".join(pages[part - 1] + more) or "(the page is empty)"
