"""What the agent is shown of the page, and the names by which it may point at elements."""

import re
from contextlib import suppress

from specjudge.agents.task import Refusal, quoted
from specjudge.browser import capture
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.visit import CALM_SECONDS
from specjudge.domain.vocabulary import Locator, Part, placeholder
from specjudge.judging import snapshots
from specjudge.judging.values import fill
from specjudge.judging.walk import Walk

_MOST_FOUND = 15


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
        await visit.traffic.quiet(visit.setting.expect_seconds, CALM_SECONDS)
        await visit.survey()
        try:
            tree = await capture.snapshot(visit)
        except Missed as error:
            return [f"(no snapshot: {error})"]
        lines = visit.redactor.text(tree).replace(" [cursor=pointer]", "").splitlines()
        self._seen |= snapshots.described(set(lines) - self._seen_lines)
        self._seen_lines.update(lines)
        return lines

    def _framed(self, text: str) -> str:
        visit = self._walk.visit
        tabs = visit.context.pages
        tab = f" (tab {tabs.index(visit.page)} of 0 to {len(tabs) - 1})" if len(tabs) > 1 and visit.page in tabs else ""
        return quoted("page", f"URL: {visit.page.url}{tab}\n{text}")

    async def look(self, ref: str = "", part: int = 1) -> str:
        lines = await self._lines()
        if ref and not (lines := snapshots.subtree(lines, ref)):
            raise Refusal(f"{ref} is not a ref on the page as it is now.")
        if not ref and part == 1:
            self._last = lines
        return self._framed(snapshots.paged(lines, part))

    async def changes(self) -> str:
        """The page, or only what is new on it if that is much shorter."""
        before, self._last = self._last, await self._lines()
        if before == self._last:
            return self._framed("The page has not changed.")
        whole = snapshots.paged(self._last, 1)
        if not before or len(self._last) > 3_000:
            return self._framed(whole)
        changed = snapshots.changes(before, self._last)
        diff = "\n".join(["Changes since the last snapshot (other refs still hold):", *changed])
        return self._framed(diff if len(diff) < 0.7 * len(whole) else whole)

    async def find_text(self, text: str) -> str:
        lines = await self._lines()
        hits = [n for n, line in enumerate(lines) if text.casefold() in re.sub(r" \[ref=\w+\]", "", line).casefold()]
        shown = sorted({m for n in hits[:_MOST_FOUND] for m in snapshots.with_context(lines, n)})
        around = [snapshots.clipped(lines[n], text) for n in shown]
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
            hidden = "" if visible else "(hidden) "
            line = visit.redactor.text(f"{handle}:{index} {hidden}{tag} {' '.join(text.split())}")
            lines.append(snapshots.clipped(line))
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
