"""The state of one walk: over a module's top level, or over one test with its hooks and fixtures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from specjudge.compiler import calls, expressions, functions, statements
from specjudge.compiler.drafts import Draft, Names, Remark, RemarkKind, head_of
from specjudge.compiler.extents import Extent, Leave, TooComplexError
from specjudge.compiler.inference import either, is_unknowable
from specjudge.compiler.values import (
    ITEMS,
    OPEN,
    UNDEFINED,
    Call,
    Function,
    Obj,
    Page,
    Scope,
    Store,
    Unknown,
    Value,
    clock,
)
from specjudge.domain.plan import LeftOut, Loop, Nature, Phase
from specjudge.domain.vocabulary import Action
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.declarations import Collector
    from specjudge.compiler.modules import Modules

MAX_NESTING = 150
MAX_EFFORT = 300_000
_ABSENT = object()
T = TypeVar("T")


class Walk:
    def __init__(self, modules: Modules, collector: Collector | None = None, test: Node | None = None) -> None:
        self.modules: Modules = modules
        self.collector = collector  # set at a module's top level
        self.test = test
        self.born = next(clock)  # a store that is older is shared with other tests
        self.drafts: list[Draft] = []
        self.names = Names()
        self.remarks: list[Remark] = []
        self.left_out: list[LeftOut] = []
        self.cleanups: list[tuple[list[Draft], list[Draft]]] = []  # what each cleans up after, and its own drafts
        self.reached: dict[Node, None] = {}  # a set that keeps its order
        self.extents: list[Extent] = []
        self.journal: list[tuple[Store, str, Value]] = []  # each write, with the value that it replaced
        self.assigned: set[tuple[Store, str]] = set()
        self.volatile: set[tuple[Store, str]] = set()  # written by a listener, which may run at any time
        self.phase: Phase = "body"
        self.in_shared_hook = False  # beforeAll or afterAll
        self.mocked = False
        self.skip_reason = ""
        self.own_urls: tuple[str, ...] = ()
        self.tabs: list[Page] = []
        self.tab: int | None = 0  # None: a branch may have switched it
        self.watches = 0
        self.nesting = 0
        self._effort = 0

    def evaluate(self, node: Node, scope: Scope) -> Value:
        self.nesting += 1
        self._effort += 1
        if self.nesting > MAX_NESTING:
            raise TooComplexError(node, f"the code is nested more than {MAX_NESTING} levels deep")
        if self._effort > MAX_EFFORT:
            raise TooComplexError(node, f"the code unfolds to more than {MAX_EFFORT:,} expressions")
        value = expressions.EVALUATORS.get(node.type, expressions.unfamiliar)(self, node, scope)
        self.nesting -= 1
        return value

    def execute(self, node: Node, scope: Scope) -> Leave | None:
        self.nesting += 1
        self._effort += 1
        leave = statements.execute(self, node, scope)
        self.nesting -= 1
        return leave

    def call(self, callee: Value, call: Call) -> Value:
        return calls.call_value(self, callee, call)

    def invoke(self, function: Function, args: list[Value], site: Node) -> Value:
        return functions.invoke(self, function, args, site)

    def scope_in(self, parent: Scope, *, is_function: bool = False) -> Scope:
        return Scope(parent, shared=self.collector is not None, is_function=is_function)

    @property
    def frames(self) -> list[Extent]:
        return [extent for extent in self.extents if extent.function]

    def reach(self, *nodes: Node) -> None:
        """This source is part of the check: it is shown with it, and an edit to it changes its hash."""
        self.reached.update(dict.fromkeys(nodes))

    def gap(self, nature: Nature, reason: str, node: Node, source: str = "") -> Draft:
        self.names.unexplained.clear()
        return self.add(Draft("gap", node, nature=nature, reason=reason, source=source))

    def gap_before(self, start: int, reason: str, node: Node, source: str = "") -> None:
        """A gap in front of the drafts from `start` on, which turned out to need the agent."""
        self.gap("value", reason, node, source)
        self.drafts.insert(start, self.drafts.pop())

    def step(self, action: Action, node: Node) -> Draft:
        return self.add(Draft("step", node, action=action))

    def unread_clause(self, node: Node, literals: tuple[str, ...] = (), source: str = "") -> Draft:
        self.names.is_open = True
        return self.add(Draft("clause", node, literals=literals, source=source))

    def add(self, draft: Draft) -> Draft:
        names = self.names
        used, names.used = tuple(names.used), []
        is_open, names.is_open = names.is_open, False
        draft.phase = self.phase
        for extent in self.extents:
            draft.optional |= extent.optional
            draft.repeats |= extent.repeats
        if draft.repeats:
            draft.loop = self._loop()
        if draft.optional and draft.may_write:
            self._end_writes_if_unknowable()
        if draft.kind != "gap":
            draft.variables = used
            if names.unexplained:
                self.gap("value", f"{', '.join(names.unexplained)} can't be worked out from the source", draft.node)
            elif (is_open or draft.optional or draft.repeats) and not any(d.kind == "gap" for d in self.drafts):
                self.gap("value", "this depends on something that can't be worked out from the source", draft.node)
        self.drafts.append(draft)
        return draft

    def _loop(self) -> Loop | None:
        if not (loops := [extent for extent in self.extents if extent.loop]):
            return None
        inside = self.extents[self.extents.index(loops[0]) + 1 :]
        update = {"in_every_round": not any(extent.optional for extent in inside)}
        return (loops[0].loop or Loop()).model_copy(update=update | ({"is_countable": False} if loops[1:] else {}))

    def _end_writes_if_unknowable(self) -> None:
        """The agent decides a branch by the page, which says nothing of `process.env.ALLOW_WRITES`."""
        extent = next((one for one in self.extents if one.optional and is_unknowable(one.condition)), None)
        if extent and not any(draft.kind == "gap" and draft.nature == "skip" for draft in self.drafts):
            reason = "whether the test goes on here depends on its environment"
            self.drafts.append(
                Draft("gap", extent.node, self.phase, source=head_of(extent.node), nature="skip", reason=reason)
            )

    def mark_cleanup(self, covered: int, start: int) -> None:
        """The drafts from `start` on are run however those from `covered` on went."""
        self.cleanups.append((self.drafts[covered:start], self.drafts[start:]))

    def leave_out(self, node: Node, reason: str) -> None:
        self.left_out.append(LeftOut(file=node.file.path, line=node.line, reason=reason))

    def has_clause(self, start: int) -> bool:
        return any(draft.kind == "clause" for draft in self.drafts[start:])

    def has_setup(self, start: int = 0) -> bool:
        return any(draft.is_setup for draft in self.drafts[start:])

    def discard(self, start: int) -> None:
        for draft in self.drafts[start:]:
            if draft.capture:
                draft.capture.lost = True
        del self.drafts[start:]

    def remark(self, kind: RemarkKind, node: Node) -> None:
        self.remarks.append(Remark(kind=kind, file=node.file.path, line=node.line))

    def needs_await(self, node: Node) -> None:
        if node.holder.type == "expression_statement":
            self.remark("missing-await", node)

    def focus(self, page: Page | None, node: Node) -> None:
        if page is not None and page.tab is not None and page.tab != self.tab:
            self.tab = page.tab
            self.step(Action(kind="switch_tab", values=(page.tab,)), node)

    def write(self, store: Store, key: str, value: Value) -> None:
        if (store, key) in self.volatile:
            return
        self.journal.append((store, key, store.fields.get(key, _ABSENT)))
        self.assigned.add((store, key))
        store.fields[key] = value

    def undo(self) -> None:
        """Leave what tests share as it was."""
        while self.journal:
            store, key, old = self.journal.pop()
            if old is _ABSENT:
                store.fields.pop(key, None)
            else:
                store.fields[key] = old

    def push(self, extent: Extent) -> Extent:
        self.extents.append(extent)
        return extent

    def pop(self) -> None:
        extent = self.extents.pop()
        if extent.doubted_from is not None:
            self._forget(extent.doubted_from, extent.condition)

    def doubt(self, extent: Extent) -> None:
        """The rest of this extent may not run."""
        extent.optional = True
        if extent.doubted_from is None:
            extent.doubted_from = len(self.journal)

    def _values_before(self, start: int) -> dict[tuple[Store, str], Value]:
        """What each field held before it was first written to after this place in the journal."""
        before: dict[tuple[Store, str], Value] = {}
        for store, key, old in self.journal[start:]:
            before.setdefault((store, key), old)
        return before

    def _forget(self, start: int, condition: Value) -> None:
        for (store, key), old in self._values_before(start).items():
            merged = either(key, UNDEFINED if old is _ABSENT else old, store.fields[key], condition=condition)
            if merged is not old:
                self.write(store, key, None if key == ITEMS else merged)
            if old is _ABSENT and isinstance(store, Obj):
                self.write(store, OPEN, True)

    @contextmanager
    def uncertain(self, extent: Extent, reason: str = "", *, if_used: bool = False) -> Iterator[Extent]:
        """Code that may run once, often or never. With `if_used`, its gap stays only if it holds an item."""
        head = self.gap("value", reason, extent.node, head_of(extent.node)) if reason else None
        tab = self.tab
        extent.doubted_from = len(self.journal)
        yield self.push(extent)
        self.pop()
        self.tab = tab if self.tab == tab else None
        if if_used and self.drafts and self.drafts[-1] is head:
            self.drafts.pop()

    def maybe(
        self, node: Node, reason: str, run: Callable[[], T], *, repeats: bool = False, loop: Loop | None = None
    ) -> T:
        """Part of an expression that may not run."""
        if repeats:
            return self.repeatedly(
                lambda: Extent("block", node, optional=True, repeats=True, loop=loop), reason, run, if_used=True
            )
        with self.uncertain(Extent("block", node, optional=True), reason, if_used=True):
            return run()

    def repeatedly(
        self, extent: Callable[[], Extent], reason: str, run: Callable[[], T], *, if_used: bool = False
    ) -> T:
        """Walk a loop's body again until nothing that it changes is still taken for known."""
        while True:
            started, drafts, journal = next(clock), len(self.drafts), len(self.journal)
            tests = len(self.collector.tests) if self.collector else 0
            optional, tabs = [outer.optional for outer in self.extents], len(self.tabs)
            with self.uncertain(extent(), reason, if_used=if_used):
                result = run()
            if all(
                store.born >= started or _is_settled(key, old, store.fields[key])
                for (store, key), old in self._values_before(journal).items()
            ):
                return result
            self.discard(drafts)
            del self.tabs[tabs:]
            if self.collector:
                del self.collector.tests[tests:]
            for outer, was in zip(self.extents, optional, strict=True):
                outer.optional = was


def _is_settled(key: str, old: Value, new: Value) -> bool:
    return key == OPEN or old is new or isinstance(old, Unknown) or (key == ITEMS and old is None)
