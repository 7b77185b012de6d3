"""Sends each use of one of Playwright's objects to the rules that know it."""

import re
from dataclasses import replace

from specjudge.compiler.javascript.inference import derive
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    OPEN,
    Call,
    Computed,
    Function,
    Imported,
    Module,
    Obj,
    Promise,
    Scope,
    Unknown,
    Value,
    from_data,
)
from specjudge.compiler.playwright import (
    actions,
    api,
    assertions,
    declarations,
    devices,
    events,
    locators,
    pages,
    seeding,
)
from specjudge.compiler.playwright.objects import Answer, Assertion, ExpectApi, Handle, Link, Loc, Page, TestApi
from specjudge.compiler.playwright.suites import Collector
from specjudge.compiler.playwright.timeouts import DEFAULT
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.plan import Loop
from specjudge.specs.syntax import Node

_PACKAGES = ("@playwright/test", "playwright/test")
_NODE_ASSERT = re.compile(r"(chai\.)?assert([./]|$)")
# Names that other objects have too.
_AMBIGUOUS = frozenset(
    {"first", "last", "filter", "and", "or", "owner", "describe", "count", "clear", "check", "fill", "type", "all"}
)


class PlaywrightWalk(SpecWalk):
    def host_name(self, node: Node, value: Unknown) -> Value | None:
        name = node.text
        is_global = value.path == name
        if name == "expect":
            return ExpectApi()
        if name == "test" or (is_global and name == "it"):
            return TestApi(unread=None if is_global else node)
        if is_global and name in ("describe", *declarations.HOOKS):
            return TestApi(path=(name,))
        return Handle("devices") if is_global and name == "devices" else None

    def host_export(self, wanted: Imported) -> Value | None:
        if wanted.specifier in _PACKAGES:
            known: dict[str, Value] = {
                "test": TestApi(), "default": TestApi(), "expect": ExpectApi(), "request": Handle("request"),
                "devices": Handle("devices"),
            }  # fmt: skip
            rest = Unknown("playwright", path="playwright")
            return (
                Obj({**known, OPEN: rest}) if wanted.name == "*" else known.get(wanted.name) or rest.member(wanted.name)
            )
        if wanted.name == "expect":
            return ExpectApi()
        return TestApi(unread=wanted.node) if re.fullmatch(r"test|\w+Test", wanted.name) else None

    def host_member(self, owner: Value, key: str, node: Node) -> Value | None:
        match owner:
            case TestApi():
                return ExpectApi() if key == "expect" else replace(owner, path=(*owner.path, key))
            case ExpectApi() if key in ("soft", "poll"):
                return replace(owner, soft=owner.soft or key == "soft", poll=owner.poll or key == "poll")
            case ExpectApi() if key == "not":
                return replace(owner, negated=True)
            case Assertion() if key == "resolves":
                return replace(
                    owner, subject=owner.subject.value if isinstance(owner.subject, Promise) else owner.subject
                )
            case Assertion():
                return replace(owner, negated=owner.negated != (key == "not"), plain=owner.plain and key == "not")
            case Handle(kind="info"):
                timeout = DEFAULT if self.timeouts.of_test is None else self.timeouts.of_test
                known = self.info | {"project": self.project, "timeout": timeout}
                return known[key] if key in known else Unknown(node.text, path=f"info.{key}")
            case Handle(kind="devices"):
                return from_data(found) if (found := devices.descriptor(key)) else None
            case Page() | Handle() if key == "request":
                is_own = (page := owner if isinstance(owner, Page) else owner.page) and page.tab is not None
                return Handle("request", name="page", defaults={} if is_own else {"unknown": owner})
            case Answer():
                return api.field(self, owner, key, node)
            case Page() | Handle() if key in ("keyboard", "mouse", "touchscreen", "clock"):
                page = owner if isinstance(owner, Page) else owner.page
                return Handle(
                    "keyboard"
                    if key == "keyboard"
                    else "mouse"
                    if key == "mouse"
                    else "clock"
                    if key == "clock"
                    else "touchscreen",
                    page,
                )
        return None

    def host_method(self, owner: Value, call: Call) -> Value | None:
        match owner:
            case Assertion():
                return assertions.match(self, owner, call)
            case _ if not call.name:
                return None
            case Loc():
                return actions.call(self, owner, call)
            case Page():
                return pages.call_page(self, owner, call)
            case Handle():
                return pages.call_handle(self, owner, call)
            case Answer():
                return api.method(self, owner, call)
            case ExpectApi() if call.name not in ("soft", "poll"):
                return assertions.call_static(owner, call)
            case TestApi() | ExpectApi():
                return self.call(self.host_member(owner, call.name, call.node), call)
            case Unknown() if (
                self.collector and call.name in ("describe", *declarations.HOOKS) and _last_function(call)
            ):
                return self.call(TestApi(unread=call.node, path=(call.name,)), call)
            case Unknown(has_code=False) if _is_meant_for_a_locator(owner, call):
                return actions.call(self, locators.unknown(owner), call)
        return None

    def host_call(self, callee: Value, call: Call) -> Value | None:
        match callee:
            case ExpectApi():
                return assertions.begin(callee, call)
            case TestApi():
                return declarations.call(self, callee, call)
            case Unknown() if self.collector and isinstance(call.arg(0), str) and _takes_fixtures(call):
                return declarations.call(self, TestApi(unread=call.node["function"]), call)  # `test` by another name
            case Unknown(path="fetch"):
                return api.fetch(self, call)
            case Unknown(path="playwright.mergeTests"):
                return declarations.merge(call)
            case Unknown(path="playwright.mergeExpects"):
                return assertions.merge(call)
            case Unknown() if _NODE_ASSERT.match(callee.path):
                return assertions.of_node(self, callee.path, call)
        return None

    def settle(self, value: Value, node: Node) -> Value:
        return events.settle(self, value, node)

    def combine_promises(self, node: Node, method: str, scope: Scope) -> Value:
        return events.combine(self, node, method, scope)

    def dropped(self, value: Value, statement: Node) -> None:
        if isinstance(value, Assertion):
            self.gap("value", "this expect calls no matcher", statement)
            self.unread_clause(statement)

    def thrown(self, node: Node) -> None:
        assertions.thrown(self, node)

    def helper_called(self, function: Function, site: Node, start: int) -> None:
        seeding.fold(self, start, site, f"{function.name or 'this'} works outside the page")
        if function.node.has_token("async"):
            self.needs_await(site)
            self.mark_if_held(site, start)

    def loop_over(self, collection: Value) -> Loop:
        if not isinstance(collection, Unknown | Computed) or not isinstance(elements := collection.counts, Loc):
            return Loop()
        locators.typed(trial := Names(), elements)
        if trial.is_open:
            return Loop()
        over, self.names.used = locators.typed(self.names, elements), []
        return Loop(over=over)

    def element_of(self, collection: Value, label: str) -> Value:
        if isinstance(collection, Unknown) and isinstance(each := collection.element, Loc):
            return Loc(each.page, (*each.links, Link("nth", Unknown("index", explained=True))))
        element = derive(label, collection)
        element.explained = True
        return element

    def element_at(self, collection: Unknown, index: Computed) -> Value:
        each = collection.element
        assert isinstance(each, Loc)
        return Loc(each.page, (*each.links, Link("nth", index)))

    def module_used(self, module: Module) -> None:
        if self.collector and isinstance(module.declarations, Collector):
            self.collector.inherit(module.declarations)

    def module_loaded(self) -> None:
        declarations.keep_effects(self, 0)


def _is_meant_for_a_locator(owner: Unknown, it: Call) -> bool:
    if it.name in _AMBIGUOUS and (owner.origin != "page" or (it.name == "filter" and not isinstance(it.arg(0), Obj))):
        return False
    return it.name in locators.CHAINERS or it.name in actions.METHODS


def _last_function(it: Call) -> Function | None:
    return last if it.args and isinstance(last := it.args[-1], Function) else None


def _takes_fixtures(it: Call) -> bool:
    return (body := _last_function(it)) is not None and re.match(r"(async\s*)?\(\s*\{", body.node.text) is not None
