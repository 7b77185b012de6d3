"""The state of one walk: over a module's top level, or over one test with its hooks and fixtures."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from specjudge.compiler.javascript.drafts import Draft, DraftBlock, Remark, RemarkKind, head_of
from specjudge.compiler.javascript.extents import Doubt, Extent, Leave, TooComplexError
from specjudge.compiler.javascript.inference import blurred, either, is_same, is_unknowable, truth
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    ABSENT,
    CONTENT,
    ESCAPED,
    OPEN,
    Array,
    Call,
    Computed,
    Function,
    Imported,
    Module,
    Obj,
    Scope,
    Store,
    Unknown,
    Value,
    clock,
    reachable,
)
from specjudge.domain.plan import LeftOut, Loop, Nature, Phase
from specjudge.domain.vocabulary import Action
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

MAX_ROUNDS = 20
T = TypeVar("T")
Found = tuple[Value, tuple[Node, ...]]  # a value, and the source that it came from


class Loader(Protocol):
    """The project's modules."""

    notes: dict[str, None]
    environment: dict[str, Value]

    def of(self, node: Node) -> Module: ...
    def data_file(self, path: str) -> str | None: ...
    def global_value(self, node: Node) -> Value: ...
    def load(self, walk: Walk, node: Node, specifier: str) -> Module | None: ...
    def imported(self, walk: Walk, wanted: Imported) -> Found: ...
    def acts_on_load(self, node: Node, specifier: str) -> bool: ...


class Walk(ABC):
    def __init__(self, modules: Loader, *, is_loading: bool) -> None:
        self.modules = modules
        self.is_loading = is_loading  # at a module's top level
        self.born = next(clock)  # a store that is older is shared with other tests
        self.drafts: list[Draft] = []
        self.names = Names()
        self.remarks: list[Remark] = []
        self.left_out: list[LeftOut] = []
        self.cleanups: list[tuple[list[Draft], list[Draft]]] = []  # what each cleans up after, and its own drafts
        self.blocks: list[DraftBlock] = []
        self.values_generated = 0
        self.reached: dict[Node, None] = {}  # a set that keeps its order
        self.extents: list[Extent] = []
        self.journal: list[tuple[Store, str, Value]] = []  # each write, with the value that it replaced
        self.assigned: set[tuple[Store, str]] = set()
        self.volatile: set[tuple[Store, str]] = set()  # written by code that may run at any time
        self.shared_objects: set[Value] = set()  # those that it has used, of the ones that tests share
        self.snapshots: dict[Store, Computed] = {}  # known objects, as formulas refer to them
        self.prototype_edit: Node | None = None  # after one, no built-in is known
        self.phase: Phase = "body"
        self.in_shared_hook = False  # beforeAll or afterAll
        self.tab: int | None = 0  # None: a branch may have switched it
        self.switched_tab_at = 0
        self.nesting = 0
        self.questions = 0  # put to V8

    # JavaScript's syntax is recursive, so its modules call each other through these. See `interpreter.py`.

    @abstractmethod
    def evaluate(self, node: Node, scope: Scope) -> Value: ...
    @abstractmethod
    def execute(self, node: Node, scope: Scope) -> Leave | None: ...
    @abstractmethod
    def run_all(self, nodes: list[Node], scope: Scope) -> Leave | None: ...
    @abstractmethod
    def call(self, callee: Value, call: Call) -> Value: ...
    @abstractmethod
    def invoke(self, function: Function, args: list[Value], site: Node) -> Value: ...
    @abstractmethod
    def select(self, label: str, condition: Value, if_true: Value, if_false: Value) -> Value: ...

    # What the test runner's objects mean. See `playwright/dispatch.py`. Where None may be given, it is "not mine".

    @abstractmethod
    def host_member(self, owner: Value, key: str, node: Node) -> Value | None: ...
    @abstractmethod
    def host_method(self, owner: Value, call: Call) -> Value | None: ...
    @abstractmethod
    def host_call(self, callee: Value, call: Call) -> Value | None: ...
    @abstractmethod
    def host_name(self, node: Node, value: Unknown) -> Value | None: ...
    @abstractmethod
    def host_export(self, wanted: Imported) -> Value | None: ...
    @abstractmethod
    def settle(self, value: Value, node: Node) -> Value: ...
    @abstractmethod
    def combine_promises(self, node: Node, method: str, scope: Scope) -> Value: ...
    @abstractmethod
    def dropped(self, value: Value, statement: Node) -> None: ...
    @abstractmethod
    def thrown(self, node: Node) -> None: ...
    @abstractmethod
    def helper_called(self, function: Function, site: Node, start: int) -> None: ...
    @abstractmethod
    def loop_over(self, collection: Value) -> Loop: ...
    @abstractmethod
    def element_of(self, collection: Value, label: str) -> Value: ...
    @abstractmethod
    def element_at(self, collection: Unknown, index: Computed) -> Value: ...
    @abstractmethod
    def module_used(self, module: Module) -> None: ...
    @abstractmethod
    def module_loaded(self) -> None: ...

    def truth(self, value: Value) -> bool | None:
        """Which way a branch goes."""
        return truth(value)

    def scope_in(self, parent: Scope, *, is_function: bool = False) -> Scope:
        return Scope(parent, shared=self.is_loading, is_function=is_function)

    @property
    def frames(self) -> list[Extent]:
        return [extent for extent in self.extents if extent.function]

    @property
    def is_conditional(self) -> bool:
        return any(extent.is_conditional for extent in self.extents)

    @property
    def guards(self) -> list[Computed]:
        """What must be truthy for the walk to be here, in the order in which the test finds that out."""
        doubts = [doubt for extent in self.extents for doubt in extent.doubts]
        return [doubt.guard for doubt in sorted(doubts, key=lambda doubt: doubt.born) if doubt.guard]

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
        if action.kind == "switch_tab":
            self.switched_tab_at = next(clock)
        return self.add(Draft("step", node, action=action))

    def unread_clause(self, node: Node, literals: tuple[str, ...] = (), source: str = "") -> Draft:
        self.names.is_open = True
        return self.add(Draft("clause", node, literals=literals, source=source))

    def add(self, draft: Draft) -> Draft:
        names = self.names
        draft.phase, draft.journal = self.phase, len(self.journal)
        if draft.kind == "gap":
            draft.helpers = tuple(
                (one.function.node.file.path, one.function.name) for one in self.frames if one.function
            )
            names.used = []
        if self.count_doubts():
            draft.when = tuple(map(names.of, self.guards))
            draft.optional = any(extent.optional for extent in self.extents)
            draft.repeats = any(extent.repeats for extent in self.extents)
        draft.variables, names.used = tuple(names.used), []
        is_open, names.is_open = names.is_open, False
        draft.is_open = is_open
        if draft.repeats:
            draft.loop = self._loop()
        if draft.optional and draft.may_write:
            self._end_writes_if_unknowable()
        if draft.kind != "gap":
            if names.unexplained:
                self.gap("value", f"{', '.join(names.unexplained)} can't be worked out from the source", draft.node)
            elif (is_open or draft.optional or draft.repeats) and not any(d.is_gap_for(draft) for d in self.drafts):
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
        if extent and not any(
            draft.kind == "gap" and draft.nature == "skip" and not draft.when for draft in self.drafts
        ):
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
        while self.blocks and self.blocks[-1].drafts[0] in self.drafts[start:]:
            if variable := self.blocks.pop().variable:
                variable.lost = True
        del self.drafts[start:]

    def remark(self, kind: RemarkKind, node: Node) -> None:
        self.remarks.append(Remark(kind=kind, file=node.file.path, line=node.line))

    def write(self, store: Store, key: str, value: Value) -> None:
        is_escaped = store.fields.get(OPEN) is ESCAPED
        if key == OPEN:
            value = ESCAPED if is_escaped else value
        elif is_escaped or (store, key) in self.volatile:
            self.escape(value)
            value = value if isinstance(value, Unknown) else blurred(key, value)
        self.journal.append((store, key, store.fields.get(key, ABSENT)))
        self.assigned.add((store, key))
        _put(store, key, value)
        store.version += 1

    def escape(self, *values: Value) -> None:
        """Code that the rules don't follow holds these, so nothing in them is known from now on."""
        for store in reachable(values):
            if not isinstance(store, Store) or store.is_frozen or store.fields.get(OPEN) is ESCAPED:
                continue
            is_list = isinstance(store, (Array, Computed))
            for key in [CONTENT] if is_list else [key for key in store.fields if key != OPEN]:
                if not isinstance(old := store.fields.get(key), (Function, Unknown)):
                    self.write(store, key, blurred(key, old))
            if not is_list:
                self.write(store, OPEN, ESCAPED)

    def make_volatile(self, start: int, born: int) -> None:
        """What was written from this place in the journal on may be written at any later time."""
        for (store, key), earlier in self._history(start).items():
            if store.born < born and key != OPEN:
                self.volatile.add((store, key))
                now = store.fields.get(key)
                self.write(store, key, now if isinstance(now, Unknown) else blurred(key, now, *earlier))

    def undo(self, start: int = 0) -> None:
        self.snapshots.clear()
        while len(self.journal) > start:
            store, key, old = self.journal.pop()
            _put(store, key, old)
            store.version -= 1

    def checkpoint(self) -> Callable[[], None]:
        """A function that takes back the items and the jumps from here on, but not the writes."""
        drafts, tab = len(self.drafts), self.tab
        extents = [(extent, extent.optional, len(extent.doubts), len(extent.results)) for extent in self.extents]

        def restore() -> None:
            self.discard(drafts)
            self.tab = tab
            for extent, optional, doubts, results in extents:
                extent.optional = optional
                del extent.doubts[doubts:], extent.results[results:]

        return restore

    def rewind_point(self) -> Callable[[], None]:
        """A function that takes back all that is walked from here on, so that it can be walked in another way."""
        restore, journal, assigned = self.checkpoint(), len(self.journal), set(self.assigned)

        def rewind() -> None:
            restore()
            self.undo(journal)
            self.assigned = set(assigned)

        return rewind

    def older_writes(self, born: int, start: int, end: int | None = None) -> list[tuple[Store, str]]:
        """The fields written in this part of the journal, of objects and scopes that were made before `born`."""
        return list(dict.fromkeys((store, key) for store, key, _ in self.journal[start:end] if store.born < born))

    def blur(self, fields: list[tuple[Store, str]]) -> None:
        for store, key in fields:
            self.write(store, key, True if key == OPEN else blurred(key, store.fields.get(key)))

    def push(self, extent: Extent) -> Extent:
        self.extents.append(extent)
        return extent

    def pop(self) -> None:
        extent = self.extents.pop()
        for doubt in reversed(extent.doubts):
            self._merge(doubt, extent.condition)
        if extent.doubts and self.switched_tab_at > extent.doubts[0].born:
            self.tab = None

    def doubt(self, extent: Extent, guard: Computed | None = None) -> None:
        """The rest of this extent runs only if the guard is truthy; without one, it may or may not."""
        extent.optional |= guard is None
        extent.doubts.append(Doubt(len(self.journal), guard))

    def _history(self, start: int) -> dict[tuple[Store, str], list[Value]]:
        """The values that each field has had before its present one, after this place in the journal."""
        history: dict[tuple[Store, str], list[Value]] = {}
        for store, key, old in self.journal[start:]:
            history.setdefault((store, key), []).append(old)
        return history

    def _merge(self, doubt: Doubt, condition: Value) -> None:
        """After code that may not have run, a field holds what that wrote or what it held before."""
        if len(self.journal) == doubt.start:
            return
        for (store, key), earlier in self._history(doubt.start).items():
            if store.born > doubt.born or key == OPEN:
                continue
            values = [*earlier, store.fields.get(key, ABSENT)]
            if all(is_same(value, values[0]) for value in values):
                continue
            if doubt.guard and values[0] is not ABSENT and values[-1] is not ABSENT:
                before, after = (Array(one) if isinstance(one, tuple) else one for one in (values[0], values[-1]))
                self.write(store, key, self.select(key if key != CONTENT else "a list", doubt.guard, after, before))
            else:
                choices = (UNDEFINED if one is ABSENT else one for one in values)
                merged = either(key if key != CONTENT else "a list", *choices, condition=condition)
                self.write(store, key, merged)
            if isinstance(store, Obj) and any(value is ABSENT for value in values):
                self.write(store, OPEN, True)

    @contextmanager
    def uncertain(
        self, extent: Extent, reason: str = "", *, guard: Computed | None = None, if_used: bool = False
    ) -> Iterator[Extent]:
        """Code that may run once, often or never. With `if_used`, its gap stays only if it holds an item or a jump."""
        head = self.gap("value", reason, extent.node, head_of(extent.node)) if reason else None
        if head:
            head.makes_data = True  # any item that it holds needs the agent by itself
        doubts = self.count_doubts()
        extent.doubts.append(Doubt(len(self.journal), guard))
        yield self.push(extent)
        self.pop()
        if if_used and self.drafts and self.drafts[-1] is head and doubts == self.count_doubts():
            self.drafts.pop()

    def count_doubts(self) -> int:
        return sum([len(extent.doubts) for extent in self.extents])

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
        for _ in range(MAX_ROUNDS):
            started, journal, restore = next(clock), len(self.journal), self.checkpoint()
            with self.uncertain(body := extent(), reason, if_used=if_used):
                result = run()
            changed = [
                store.fields.get(key)
                for (store, key), earlier in self._history(journal).items()
                if store.born < started and key != OPEN and not _is_settled(earlier[0], store.fields.get(key), started)
            ]
            if not changed:
                return result
            # Each round would make new objects, and the next would change them.
            self.escape(*(one for one in reachable(changed) if isinstance(one, Store) and one.born > started))
            tab = self.tab
            restore()
            self.tab = tab
        raise TooComplexError(body.node, "what this loop changes can't be worked out")


def _put(store: Store, key: str, value: Value) -> None:
    if value is ABSENT:
        store.fields.pop(key, None)
    else:
        store.fields[key] = value


def _is_settled(old: Value, new: Value, started: int) -> bool:
    """Whether another round could do nothing with the new value that this one could not do with the old."""
    if not isinstance(old, Unknown):
        return is_same(old, new) or (old is ABSENT and new is None)
    older = {store for store in reachable([new]) if isinstance(store, Store) and store.born < started}
    return old is new or older <= set(reachable([old]))
