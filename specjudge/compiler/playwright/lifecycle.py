"""One declaration to one plan: fixtures, hooks and body in the order that Playwright runs them."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from specjudge.compiler.javascript import unread
from specjudge.compiler.javascript.drafts import Draft, Remark, head_of, shorten
from specjudge.compiler.javascript.extents import Extent, TooComplexError
from specjudge.compiler.javascript.modules import Modules
from specjudge.compiler.javascript.statements import TYPES_ONLY
from specjudge.compiler.javascript.values import (
    ENVIRONMENT,
    Array,
    Call,
    Function,
    Scope,
    Store,
    Unknown,
    Value,
    within,
)
from specjudge.compiler.playwright import declarations
from specjudge.compiler.playwright.dispatch import PlaywrightWalk
from specjudge.compiler.playwright.finishing import (
    finish,
    finished_blocks,
    finished_cleanups,
    without_init_scripts,
    without_unused_values,
)
from specjudge.compiler.playwright.fixtures import Fixtures
from specjudge.compiler.playwright.objects import Handle
from specjudge.compiler.playwright.projects import PlaywrightProject
from specjudge.compiler.playwright.suites import Declaration, Registered
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.config import Config
from specjudge.domain.check import Use
from specjudge.domain.mocks import ApiAnswer, ApiRequest
from specjudge.domain.plan import Excerpt, Plan, with_inputs
from specjudge.domain.record import digest
from specjudge.specs.syntax import FUNCTIONS, MalformedError, Node

NO_PAGE = "the test uses no page (API only)"


@dataclass
class Compiled:
    plan: Plan
    use: Use
    skip_reason: str
    remarks: list[Remark]
    inline_storage_state: dict[str, Any] | None
    shared_objects: set[Value]  # those that it uses, of the objects that tests share
    shared_writes: set[tuple[Store, str]]  # the fields of such objects that it changes
    assertions: dict[str, Node]  # by the clause's id


def compile_test(
    test: Declaration,
    modules: Modules,
    project: PlaywrightProject,
    config: Config,
    changed_by_others: Collection[tuple[Store, str]] = (),
    *,
    may_write: bool,
    mock_answers: dict[ApiRequest, ApiAnswer | None] | None = None,
) -> Compiled:
    """It fills in `mock_answers`, and the plan is then of no use."""
    walk = PlaywrightWalk(modules, test=test.sites[-1])
    walk.mock_answers = mock_answers
    urls = (config.base_url, project.base_url, *(page.base_url for page in config.pages.values()))
    walk.own_urls = (*filter(None, urls), *config.allowed_origins)
    titles = [*(suite.title or "" for suite in test.suite.outermost_first()), test.title]
    walk.info["testId"] = digest(test.sites[-1].file.path, *titles)[:20]  # any value would do that no other test has
    walk.config, walk.may_write = config, may_write
    walk.project = project.info if project.source else walk.project
    walk.timeouts.of_test = project.test_timeout
    walk.prototype_edit = modules.of(test.sites[-1]).prototype_edit
    walk.blur(list(changed_by_others))
    walk.names.is_serial = any(suite.is_serial for suite in test.suite.outermost_first())
    walk.phase = "before"
    walk.reach(test.sites[-1], test.node, *test.sources)
    fixtures = Fixtures(walk, test, project, config)
    try:
        _Run(walk, test, fixtures).all()
    except (TooComplexError, MalformedError, RecursionError) as error:
        walk.extents = []
        reason = str(error) if isinstance(error, TooComplexError) else "the code is malformed or nested too deeply"
        unread.hidden(walk, test.node, f"the rest of the test is not read: {reason}")
        modules.notes[f"{test.node.where}: this test is not read to its end: {reason}."] = None
    finally:
        shared = {(store, key) for store, key, _ in walk.journal if store.born < walk.born and type(store) is not Scope}
        walk.undo()
    sources = _outermost(list(walk.reached))
    unfollowed = dict.fromkeys(_unparsed(test, sources)[:3], "this part of the file can't be parsed")
    if walk.prototype_edit:
        unfollowed[walk.prototype_edit] = "this changes a prototype or a built-in, which the rules don't follow"
    for node, reason in unfollowed.items():
        walk.phase = "before"
        unread.hidden(walk, node, reason)
        walk.drafts.insert(0, walk.drafts.pop(-2))
        walk.drafts[-1].phase = "body"
    variables = walk.names.variables
    used = set(with_inputs((name for draft in walk.drafts for name in draft.variables), variables))
    needs_values = any(variables[name].kind == "unknown" for name in used)
    replacements = set(modules.sources.replacements.values())
    drafts = without_init_scripts(walk.drafts) if walk.mocked else walk.drafts
    plan = Plan(
        items=finish(without_unused_values(drafts, needs_values, is_mocked=walk.mocked), test.sites[-1].file.path),
        hidden_mocks=walk.hidden_mocks or any(_fakes_data(one) for one in walk.drafts if one not in drafts),
        variables={name: variable for name, variable in variables.items() if name in used},
        sources=tuple(Excerpt(file=node.file.path, line=node.line, text=node.text) for node in sources),
        cleanups=finished_cleanups(walk.cleanups),
        blocks=finished_blocks(walk.blocks),
        replacements=tuple(dict.fromkeys(node.file.path for node in sources if node.file.path in replacements)),
        left_out=tuple(dict.fromkeys(walk.left_out)),
        mocked=walk.mocked,
        timeout=walk.timeouts.of_test,
    )
    skips = [suite.skip_reason for suite in test.suite.outermost_first()] + [test.skip_reason, walk.skip_reason]
    works_outside = any(
        one.phase == "body" and (one.is_setup or (one.action and one.action.kind == "request")) for one in walk.drafts
    )
    if not any(draft.uses_page for draft in walk.drafts) and (works_outside or not fixtures.has_browser):
        skips.append(NO_PAGE)
    return Compiled(
        plan,
        fixtures.use,
        next(filter(None, skips), ""),
        list(dict.fromkeys(walk.remarks)),
        fixtures.inline_storage_state,
        walk.shared_objects,
        shared,
        {draft.id: draft.node for draft in drafts if draft.kind == "clause"},
    )


def _fakes_data(init_script: Draft) -> bool:
    """One that only sets a flag puts no text on the page."""
    return re.search(r"[\"'`]|\bfetch\b|\bpath\b|\},\s*\S", init_script.node.text) is not None


class _Run:
    def __init__(self, walk: SpecWalk, test: Declaration, fixtures: Fixtures) -> None:
        self.walk = walk
        self.test = test
        self.fixtures = fixtures

    def all(self) -> None:
        walk, test = self.walk, self.test
        if test.condition:
            reason = "whether and with which values this test is declared can't be worked out from the source"
            walk.gap("skip", reason, test.condition, head_of(test.condition))
        for entry in test.registered("effect"):
            walk.reach(entry.node)
            walk.gap("setup", "this runs when the file is loaded", entry.node)
            if entry.value == "clause":
                walk.leave_out(entry.node, "it runs when the file is loaded")
        hooks = [entry.value for entry in test.registered(*declarations.HOOKS)]
        conditions = [entry.value for entry in test.registered(*declarations.MODIFIERS)]
        hooks += [one for one in within(conditions, 1) if isinstance(one, Function)]
        wrapped = test.body.callbacks if isinstance(test.body, Unknown) else ()
        self.fixtures.around([*hooks, test.body, *wrapped], self._with_hooks)

    def _with_hooks(self) -> None:
        walk, test = self.walk, self.test
        walk.phase, first = "before", len(walk.drafts)
        for entry in (*test.registered("setTimeout"), *test.registered(*declarations.SKIPS, "slow")):
            self._modifier(entry)
        self._shared_hooks("beforeAll")
        for entry in test.registered("beforeEach"):
            self._hook(entry)
        walk.phase = "body"
        self._call(test.body, test.node)
        walk.phase = "after"
        for suite in reversed(test.suite.outermost_first()):
            for entry in suite.registered:
                if entry.kind == "afterEach":
                    start = len(walk.drafts)
                    self._hook(entry)
                    walk.mark_cleanup(first, start)
        self._shared_hooks("afterAll")

    def _call(self, function: Value, site: Node) -> None:
        walk = self.walk
        if isinstance(function, Function):
            result = walk.invoke(function, [self.fixtures.arguments(function), Handle("info")], site)
            unread.was_for_its_effect(result)
            return
        walk.gap("act", "this function can't be read", site)
        for callback in function.callbacks if isinstance(function, Unknown) else ():
            self._call(callback, site)
        if walk.phase == "body":
            walk.unread_clause(site)

    def _hook(self, entry: Registered) -> None:
        walk = self.walk
        walk.reach(entry.node, *entry.sources)
        if entry.condition is None:
            self._call(entry.value, entry.node)
            return
        reason = "whether this hook is registered can't be worked out from the source"
        with walk.uncertain(Extent("block", entry.condition, optional=True, condition=ENVIRONMENT), reason):
            self._call(entry.value, entry.node)

    def _shared_hooks(self, kind: str) -> None:
        """Each check runs them for itself, as a worker that is given one test does.

        Where that can't be done, they are walked only for the variables that they set.
        """
        walk, start = self.walk, len(self.walk.drafts)
        entries = list(self.test.registered(kind))
        if not entries:
            return
        rewind, timeout = walk.rewind_point(), walk.timeouts.of_test
        for entry in entries:
            self._hook(entry)
        drafts, walk.timeouts.of_test = walk.drafts[start:], timeout
        # In a serial describe, a later check needs what the first was given.
        writes = any(one.action and one.action.kind == "request" and one.action.values[0] != "GET" for one in drafts)
        obstacle = next((draft for draft in drafts if draft.needs_agent or draft.uses_page), None)
        if not obstacle and not (writes and walk.names.is_serial):
            if kind == "afterAll":
                walk.mark_cleanup(0, start)
            return
        rewind()
        walk.in_shared_hook = True
        for entry in entries:
            self._hook(entry)
        walk.in_shared_hook, walk.tab = False, 0
        if kind == "beforeAll" or len(walk.drafts) > start:
            for draft in walk.drafts[start:]:
                if draft.kind == "clause":
                    walk.leave_out(draft.node, f"{kind} is not carried out")
            walk.discard(start)
            why = (obstacle.reason or "it uses a page") if obstacle else "it writes for a whole serial describe"
            gap = walk.gap("setup", f"{kind} is not carried out: {why}", entries[0].node, shorten(entries[0].node.text))
            if obstacle:
                gap.fix, gap.package, gap.helpers = obstacle.fix, obstacle.package, obstacle.helpers

    def _modifier(self, entry: Registered) -> None:
        walk = self.walk
        if entry.kind in declarations.SKIPS:
            walk.reach(entry.node, *entry.sources)
        condition, why = (entry.value.items or ()) if isinstance(entry.value, Array) else (True, None)
        if isinstance(condition, Function):
            condition = walk.invoke(condition, [self.fixtures.arguments(condition), Handle("info")], entry.node)
            condition = walk.settle(condition, entry.node)
        doubted = Unknown("condition") if entry.condition else condition
        declarations.modify(walk, entry.kind, Call(entry.node, entry.kind, [doubted, why]))


def _outermost(reached: list[Node]) -> list[Node]:
    """The test, then the rest in the order reached, without what lies inside another or around the test."""
    own = reached[0]
    nodes = [own, *(node for node in reached if not node.contains(own))]
    kept = set(nodes)
    return [node for node in nodes if kept.isdisjoint(node.ancestors())]


def _unparsed(test: Declaration, sources: list[Node]) -> list[Node]:
    """A syntax error may have swallowed any code near it, unless a type or an unused function encloses it."""

    def is_harmless(error: Node) -> bool:
        if any(source.contains(error) for source in sources):
            return False
        for node in (error, *error.ancestors()):
            if node.type in TYPES_ONLY or node.text.startswith(("export type ", "import type ")):
                return node.parent is not None
            if node.type in FUNCTIONS and node is not error:
                return not node.contains(test.sites[-1])
        return False

    files = dict.fromkeys(source.file for source in sources)
    return [error for file in files for error in file.errors if not is_harmless(error)]
