"""What the agent is shown of the page, and the names by which it may point at elements."""

import difflib
import json
import re
from contextlib import suppress

from specjudge.agents.task import Refusal, quoted
from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.vocabulary import Locator, Part, placeholder
from specjudge.judging.values import fill
from specjudge.judging.walk import Walk

_MOST_SHOWN = 14_000
_LONGEST_LINE = 500
_MOST_FOUND = 15
_NODE = re.compile(r"""^ *- '?(?P<role>\w+)(?: (?P<name>"(?:[^"\\]|\\.)*"))?[^\n]*?\[ref=(?P<ref>\w+)\](?P<rest>.*)""")
_EMPTY_WRAPPER = re.compile(r" *- generic(?: \[active\])? \[ref=\w+\]:?$")


class Eyes:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._locators: dict[str, Locator] = {}
        self.handles: dict[str, str] = {}  # a locator's text, to its handle
        for locator in walk.plan.locators:
            self._handle(locator)
        self._of_spec = set(self._locators)
        self._found: set[str] = set()  # handles that matched something visible
        self._seen: dict[str, Locator] = {}  # each ref that a snapshot held, by its role and name
        self._seen_lines: set[str] = set()
        self._last: list[str] = []

    def _handle(self, locator: Locator) -> str:
        handle = self.handles.setdefault(str(locator), f"L{len(self.handles) + 1}")
        self._locators[handle] = locator
        return handle

    async def _lines(self) -> list[str]:
        visit = self._walk.visit
        await visit.traffic.quiet(visit.setting.expect_seconds, 0.3)
        await visit.survey()
        try:
            tree = await capture.snapshot(visit)
        except Missed as error:
            return [f"(no snapshot: {error})"]
        lines = visit.redactor.text(tree).replace(" [cursor=pointer]", "").splitlines()
        for node in filter(None, map(_NODE.match, set(lines) - self._seen_lines)):
            if described := _by_description(node):
                self._seen[node["ref"]] = described
        self._seen_lines.update(lines)
        return lines

    def _framed(self, text: str) -> str:
        visit = self._walk.visit
        tabs = visit.context.pages
        tab = f" (tab {tabs.index(visit.page)} of 0 to {len(tabs) - 1})" if len(tabs) > 1 and visit.page in tabs else ""
        return quoted("page", f"URL: {visit.page.url}{tab}\n{text}")

    async def look(self, ref: str = "", part: int = 1) -> str:
        lines = await self._lines()
        if ref:
            lines = _subtree(lines, ref)
        elif part == 1:
            self._last = lines
        return self._framed(_paged(_without_wrappers(lines), part))

    async def changes(self) -> str:
        """The page, or only what is new on it if that is much shorter."""
        before, self._last = self._last, await self._lines()
        if before == self._last:
            return self._framed("The page has not changed.")
        whole = _paged(_without_wrappers(self._last), 1)
        if not before or len(self._last) > 3_000:
            return self._framed(whole)
        old, new = ([line.replace(" [active]", "") for line in _without_wrappers(ls)] for ls in (before, self._last))
        changed = []
        for tag, gone_from, gone_to, new_from, new_to in _opcodes(old, new):
            if tag != "equal":
                gone = [f"-{line}" for line in old[gone_from:gone_to]]
                changed += gone if len(gone) <= 6 else [*gone[:4], f"- … and {len(gone) - 4} more lines"]
                changed += [f"+{line}" for line in new[new_from:new_to]]
        diff = "\n".join(["Changes since the last snapshot (other refs still hold):", *map(_clipped, changed)])
        return self._framed(diff if len(diff) < 0.7 * len(whole) else whole)

    async def find_text(self, text: str) -> str:
        lines = await self._lines()
        hits = [n for n, line in enumerate(lines) if text.casefold() in re.sub(r" \[ref=\w+\]", "", line).casefold()]
        shown = sorted({m for n in hits[:_MOST_FOUND] for m in _with_context(lines, n)})
        around = [_clipped(lines[n], text) for n in shown]
        return self._framed("\n".join([f"{len(hits)} lines hold that text.", *around]))

    async def find(self, locator: Locator) -> str:
        visit, handle = self._walk.visit, self._handle(locator)
        await visit.survey()
        try:
            filled = fill(locator, self._walk.values)
            total, matches = await capture.count(visit, filled), await capture.describe(visit, filled)
        except (Missed, Unsupported) as error:
            raise Refusal(f"That can't be searched for: {error}") from None
        lines = [f"{handle} = {filled} matches {total}."]
        for index, (tag, text, visible) in enumerate(matches):
            line = visit.redactor.text(
                f"{handle}:{index} {'' if visible else '(hidden) '}{tag} {' '.join(text.split())}"
            )
            lines.append(_clipped(line))
            if visible:
                self._found |= {handle, f"{handle}:{index}"}
                self._seen_lines.add(line)
        return self._framed("\n".join(lines))

    async def element(self, name: str, *, may_be_gone: bool = False) -> Locator:
        handle, _, index = name.strip().partition(":")
        if handle in self._locators and re.fullmatch(r"-?\d*", index) and index != "-":
            parts = self._locators[handle].parts
            if unknown := self._walk.unbound(self._locators[handle]):
                raise Refusal(f"{handle} can't be used until {placeholder(unknown[0])} has a value.")
            return Locator(parts=(*parts, Part(kind="nth", value=int(index))) if index else parts)
        if not re.fullmatch(r"(?:f\d+)?e\d+", name):
            raise Refusal(f"{name!r} is no element. Use a snapshot's ref (e12), or a locator's handle (L3, L3:0).")
        try:
            if found := await capture.locator_of_ref(self._walk.visit, name):
                return found
        except Unsupported as error:
            raise Refusal(str(error)) from None
        if described := self._seen.get(name):
            with suppress(Missed):  # a re-render gives the same element a new ref
                if may_be_gone or await capture.count(self._walk.visit, described) == 1:
                    return described
        raise Refusal(f"{name} is not on the page as it is now. Call look.")

    def is_of_spec(self, name: str) -> bool:
        return name in self._of_spec

    def has_seen(self, name: str) -> bool:
        return name in self._found or name in self._seen

    def has_read(self, text: str) -> bool:
        return any(text in line for line in self._seen_lines)


def _opcodes(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    return list(difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes())


def _by_description(node: re.Match[str]) -> Locator | None:
    role = Part(kind="role", value=node["role"])
    with suppress(ValueError):
        if node["name"]:
            options = {"name": json.loads(node["name"].replace("''", "'")), "exact": True}
            return Locator(parts=(role.model_copy(update={"options": options}),))
        if text := node["rest"].partition(": ")[2]:
            text = json.loads(text) if text.startswith('"') else text
            return Locator(parts=(Part(kind="text", value=text, options={"exact": True}),))
    return None if node["role"] == "generic" else Locator(parts=(role,))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _without_wrappers(lines: list[str]) -> list[str]:
    """Nameless layout elements are a third of a real page's snapshot, and say nothing."""
    kept: list[str] = []
    parents: list[int] = []
    for line in lines:
        parents = [depth for depth in parents if depth < _depth(line)]
        if not _EMPTY_WRAPPER.match(line):
            kept.append(" " * len(parents) + line.lstrip().removeprefix("- "))
            parents.append(_depth(line))
    return kept


def _subtree(lines: list[str], ref: str) -> list[str]:
    top = next((n for n, line in enumerate(lines) if f"[ref={ref}]" in line), None)
    if top is None:
        raise Refusal(f"{ref} is not a ref on the page as it is now.")
    end = next((n for n in range(top + 1, len(lines)) if _depth(lines[n]) <= _depth(lines[top])), len(lines))
    return lines[top:end]


def _with_context(lines: list[str], hit: int) -> list[int]:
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


def _clipped(line: str, around: str = "") -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    at = line.casefold().find(around.casefold())
    middle = f"… {line[at - 100 : at + 200]} …" if at > 200 else "…"
    return f"{line[:200]} {middle} {line[-100:]}"


def _paged(lines: list[str], part: int) -> str:
    pages: list[list[str]] = [[]]
    size = 0
    for line in map(_clipped, lines):
        size += len(line) + 1
        if size > _MOST_SHOWN:
            pages.append([])
            size = len(line) + 1
        pages[-1].append(line)
    part = min(max(part, 1), len(pages))
    more = [f"[part {part} of {len(pages)}: use find, or look with `part`, for the rest]"] * (len(pages) > 1)
    return "\n".join(pages[part - 1] + more) or "(the page is empty)"
