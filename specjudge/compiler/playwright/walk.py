"""What a walk keeps track of for Playwright: tabs, timeouts, and what is declared."""

from collections.abc import Callable

from specjudge.compiler.javascript import unread
from specjudge.compiler.javascript.drafts import Draft
from specjudge.compiler.javascript.interpreter import Interpreter
from specjudge.compiler.javascript.values import Call, Module, Unknown, Value
from specjudge.compiler.javascript.walk import Loader
from specjudge.compiler.playwright.objects import Page
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.suites import Collector
from specjudge.compiler.playwright.timeouts import Timeouts
from specjudge.config import Config
from specjudge.domain.mocks import ApiAnswer, ApiRequest
from specjudge.domain.vocabulary import Action
from specjudge.specs.syntax import Node

_WAITS = ("wait_url", "wait_load", "wait_for", "await_watched", "switch_tab")


class SpecWalk(Interpreter):
    def __init__(self, modules: Loader, module: Module | None = None, test: Node | None = None) -> None:
        """Over the top level of a module, or over a test."""
        super().__init__(modules, is_loading=module is not None)
        self.collector = Collector(module.file) if module else None
        if module:
            module.declarations = self.collector
        self.test = test
        self.project: Value = Unknown("project", path="info.project")  # what `test.info().project` gives
        self.info: dict[str, Value] = dict.fromkeys(("retry", "workerIndex", "parallelIndex", "repeatEachIndex"), 0)
        self.timeouts = Timeouts()
        self.mocked = False
        self.hidden_mocks = False
        # Set only to find out what the mocks answer to these requests. None: no mock answers that one.
        self.mock_answers: dict[ApiRequest, ApiAnswer | None] | None = None
        self.skip_reason = ""
        self.own_urls: tuple[str, ...] = ()
        self.tabs: list[Page] = []
        self.watches = 0
        self.config: Config | None = None  # only a test's walk makes API calls
        self.may_write = False  # by its policy

    def checkpoint(self) -> Callable[[], None]:
        restore_rest, tabs = super().checkpoint(), len(self.tabs)
        tests = len(self.collector.tests) if self.collector else 0

        def restore() -> None:
            restore_rest()
            del self.tabs[tabs:]
            if self.collector:
                del self.collector.tests[tests:]

        return restore

    def step(self, action: Action, node: Node) -> Draft:
        return super().step(self.timeouts.applied_to(action, self.tab), node)

    def needs_await(self, node: Node) -> None:
        if node.holder.type == "expression_statement":
            self.remark("missing-await", node)

    def focus(self, page: Page | None, node: Node) -> None:
        if page is not None and page.tab is not None and page.tab != self.tab:
            self.tab = page.tab
            used, is_open = self.names.used, self.names.is_open
            self.names.used, self.names.is_open = [], False
            self.step(Action(kind="switch_tab", values=(page.tab,)), node)
            self.names.used, self.names.is_open = used, is_open

    def enter(self, page: Page | None, node: Node) -> None:
        if page is not None and page.tab is None:
            raise UntypedError("this is done in a second browser context")
        self.focus(page, node)

    def untyped(self, it: Call, reason: str) -> Unknown:
        """A call of Playwright's own that can't be put into the vocabulary."""
        result = unread.gap(self, it, "act", reason, "page")
        if (gap := unread.gap_of(result)) and it.name.startswith("waitFor"):
            gap.effect = "looks"
        return result

    def mark_if_held(self, site: Node, start: int) -> None:
        """A wait that is kept in a variable ends after later statements, not where it stands."""
        is_held = site.holder.type in ("variable_declarator", "assignment_expression")
        if is_held and any(map(is_wait, self.drafts[start:])):
            self.gap_before(start, "this runs alongside the statements after it, and may end only after them", site)
            for draft in self.drafts[start:]:
                draft.optional |= is_wait(draft)


def is_wait(draft: Draft) -> bool:
    return draft.action is not None and draft.action.kind in _WAITS
