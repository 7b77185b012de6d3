"""What the agent is shown of the page, and the names by which it may point at elements."""

import re
from contextlib import suppress

from specjudge.agent.task import quoted
from specjudge.browser import elements
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import CALM_SECONDS
from specjudge.browser.snapshots import aria_snapshot
from specjudge.domain import snapshot
from specjudge.domain.errors import Refusal
from specjudge.domain.vocabulary import Locator, Part, placeholder
from specjudge.execution.check_run import CheckRun

_MOST_FOUND = 15


class PageView:
    def __init__(self, run: CheckRun) -> None:
        self._run = run
        self._locators: dict[str, Locator] = {}
        self.handles: dict[str, str] = {}  # a locator's text, to its handle
        for locator in run.plan.locators:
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
        session = self._run.session
        await session.traffic.quiet(session.settings.expect_seconds, CALM_SECONDS)
        await session.learn_secrets()
        try:
            tree = await aria_snapshot(session)
        except Missed as error:
            return [f"(no snapshot: {error})"]
        lines = session.redactor.text(tree).replace(" [cursor=pointer]", "").splitlines()
        self._seen |= {
            node.ref: node.locator for node in snapshot.nodes_with_refs(set(lines) - self._seen_lines) if node.locator
        }
        self._seen_lines.update(lines)
        return lines

    def _framed(self, text: str) -> str:
        session = self._run.session
        tabs = session.context.pages
        tab = (
            f" (tab {tabs.index(session.page)} of 0 to {len(tabs) - 1})"
            if len(tabs) > 1 and session.page in tabs
            else ""
        )
        return quoted("page", f"URL: {session.page.url}{tab}\n{text}")

    async def look(self, ref: str = "", part: int = 1) -> str:
        lines = await self._lines()
        if ref and not (lines := snapshot.subtree(lines, ref)):
            raise Refusal(f"{ref} is not a ref on the page as it is now.")
        if not ref and part == 1:
            self._last = lines
        return self._framed(snapshot.paged(lines, part))

    async def changes(self) -> str:
        """The page, or only what is new on it if that is much shorter."""
        before, self._last = self._last, await self._lines()
        if before == self._last:
            return self._framed("The page has not changed.")
        whole = snapshot.paged(self._last, 1)
        if not before or len(self._last) > 3_000:
            return self._framed(whole)
        changed = snapshot.changes(before, self._last)
        diff = "\n".join(["Changes since the last snapshot (other refs still hold):", *changed])
        return self._framed(diff if len(diff) < 0.7 * len(whole) else whole)

    async def find_text(self, text: str) -> str:
        lines = await self._lines()
        hits = [n for n, line in enumerate(lines) if text.casefold() in re.sub(r" \[ref=\w+\]", "", line).casefold()]
        shown = sorted({m for n in hits[:_MOST_FOUND] for m in snapshot.with_context(lines, n)})
        around = [snapshot.clipped(lines[n], text) for n in shown]
        return self._framed("\n".join([f"{len(hits)} lines hold that text.", *around]))

    async def find(self, locator: Locator) -> str:
        session, handle = self._run.session, self._handle(locator)
        await session.learn_secrets()
        try:
            filled = self._run.variables.fill(locator)
            total, matches = await elements.count(session, filled), await elements.describe(session, filled)
        except (Missed, Unsupported) as error:
            raise Refusal(f"That can't be searched for: {error}") from None
        lines = [f"{handle} = {filled} matches {total}."]
        for index, (tag, text, visible) in enumerate(matches):
            hidden = "" if visible else "(hidden) "
            line = session.redactor.text(f"{handle}:{index} {hidden}{tag} {' '.join(text.split())}")
            lines.append(snapshot.clipped(line))
            if visible:
                self._found |= {handle, f"{handle}:{index}"}
                self._seen_lines.add(line)
        return self._framed("\n".join(lines))

    async def element(self, name: str, *, may_be_gone: bool = False) -> Locator:
        handle, _, index = name.strip().partition(":")
        if handle in self._locators and re.fullmatch(r"-?\d*", index) and index != "-":
            parts = self._locators[handle].parts
            if unknown := self._run.variables.unbound(self._locators[handle]):
                raise Refusal(f"{handle} can't be used until {placeholder(unknown[0])} has a value.")
            return Locator(parts=(*parts, Part(kind="nth", value=int(index))) if index else parts)
        if not re.fullmatch(r"(?:f\d+)?e\d+", name):
            raise Refusal(f"{name!r} is no element. Use a snapshot's ref (e12), or a locator's handle (L3, L3:0).")
        try:
            if found := await elements.locator_of_ref(self._run.session, name):
                return found
        except Unsupported as error:
            raise Refusal(str(error)) from None
        if described := self._seen.get(name):
            with suppress(Missed):  # a re-render gives the same element a new ref
                if may_be_gone or await elements.count(self._run.session, described) == 1:
                    return described
        raise Refusal(f"{name} is not on the page as it is now. Call look.")

    def is_of_spec(self, name: str) -> bool:
        return name in self._of_spec

    def has_seen(self, name: str) -> bool:
        return name in self._found or name in self._seen

    def has_read(self, text: str) -> bool:
        return any(text in line for line in self._seen_lines)
