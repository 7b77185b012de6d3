"""Assertions. Each one becomes a clause, as typed as it can be without becoming weaker."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from specjudge.compiler import locators, options, seeding, unread
from specjudge.compiler.drafts import Draft, Names, shorten
from specjudge.compiler.extents import Extent
from specjudge.compiler.inference import is_number, is_primitive, is_text, known_fields, origin_of
from specjudge.compiler.options import UntypedError
from specjudge.compiler.values import (
    OPEN,
    UNDEFINED,
    Array,
    Assertion,
    Call,
    Capture,
    Derived,
    ExpectApi,
    Function,
    Generated,
    Obj,
    Page,
    Regex,
    Store,
    Unknown,
    Value,
    within,
)
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import Captured, Expectation, Expected
from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

_OF_ELEMENTS = frozenset(name for name, row in MATCHERS.items() if row.subject == "element")
_OF_VALUES = frozenset(name for name, row in MATCHERS.items() if row.subject == "value")
_OF_NODE = {
    "assert": "toBeTruthy", "ok": "toBeTruthy", "strict": "toBeTruthy", "strictEqual": "toBe", "match": "toMatch",
    "deepStrictEqual": "toEqual", "notStrictEqual": "not toBe", "doesNotMatch": "not toMatch",
    "notDeepStrictEqual": "not toEqual", "notEqual": "not equal", "notDeepEqual": "not deepEqual",
}  # fmt: skip


def begin(api: ExpectApi, it: Call) -> Assertion:
    if api.poll and (timeout := (known_fields(it.arg(1)) or {}).get("timeout")) is not None:
        api = replace(api, timeout=timeout)
    return Assertion(api, it.arg(0))


def call_static(api: ExpectApi, it: Call) -> Value:
    given = known_fields(it.arg(0))
    if it.name == "extend":
        return replace(api, custom=api.custom | (given or {}))
    if it.name == "configure" and given is not None:
        return replace(api, soft=given.get("soft", api.soft) is True, timeout=given.get("timeout", api.timeout))
    if it.name == "configure":
        return replace(api, timeout=Unknown(it.node.text))
    return Obj({OPEN: Array(it.args)})  # an asymmetric matcher, such as `expect.stringContaining`


def merge(it: Call) -> ExpectApi:
    return ExpectApi(custom={n: f for api in it.args if isinstance(api, ExpectApi) for n, f in api.custom.items()})


def of_node(walk: Walk, path: str, it: Call) -> Value:
    """`node:assert`"""
    negation, _, matcher = _OF_NODE.get(re.split("[./]", path)[-1], it.name).rpartition(" ")
    assertion = Assertion(ExpectApi(), it.arg(0), negated=bool(negation))
    return match(walk, assertion, Call(it.node, matcher, [] if matcher == "toBeTruthy" else it.args[1:2]))


def match(walk: Walk, assertion: Assertion, it: Call) -> Value:
    subject = assertion.subject
    if not isinstance(subject, Function):
        _add_clause(walk, assertion, it)
    elif it.name == "toPass" and not assertion.negated:
        walk.needs_await(it.node)
        start = len(walk.drafts)
        _retry(walk, it.node, lambda: walk.invoke(subject, [], it.node))
        if not walk.has_clause(start):
            walk.unread_clause(it.node)
    elif assertion.api.poll:
        walk.needs_await(it.node)
        _retry(walk, it.node, lambda: _add_clause(walk, replace(assertion, subject=_polled(walk, subject, it)), it))
    else:
        unread.gap(walk, Call(it.node, it.name, [subject]), "value", f"the rules don't know {it.name} of a function")
        walk.unread_clause(it.node, unread.literals_in(it.args)).matcher = _as_written(assertion, it)
    return UNDEFINED


def _as_written(assertion: Assertion, it: Call) -> str:
    return f"not.{it.name}" if assertion.negated else it.name


def _polled(walk: Walk, function: Function, it: Call) -> Value:
    value = walk.invoke(function, [], it.node)
    unread.was_for_its_effect(value)
    return value


def _retry(walk: Walk, node: Node, run: Callable[[], object]) -> None:
    walk.repeatedly(lambda: Extent("block", node), "this is tried again until it holds", run)


def _add_clause(walk: Walk, assertion: Assertion, it: Call) -> None:
    subject = assertion.subject
    if _asks_whether_it_worked(subject, it) and _belongs_to_setup(walk, subject, it.node):
        return
    is_of_page = it.name in MATCHERS and it.name not in _OF_VALUES
    if is_of_page or it.name == "toHaveScreenshot":
        walk.needs_await(it.node)
    if isinstance(own_matcher := assertion.api.custom.get(it.name), Function):
        walk.reach(own_matcher.node)
    draft = Draft("clause", it.node, soft=assertion.api.soft, outside=_is_outside(subject))
    try:
        if not assertion.plain or it.name in assertion.api.custom:
            raise UntypedError(f"the rules don't know this use of {it.name}")
        draft.expectation = (_of_page if is_of_page else _of_value)(walk, assertion, it)
    except UntypedError as error:
        unread.gap(walk, it, "value", str(error))
        is_reversed = _is_literal(subject) and not _is_literal(*it.args)
        draft.matcher = _as_written(assertion, it)
        draft.literals = unread.literals_in([subject] if is_reversed else it.args)
    walk.add(draft)


def _of_page(walk: Walk, assertion: Assertion, it: Call) -> Expectation:
    subject, name, names = assertion.subject, it.name, walk.names
    rest = list(it.args)
    row = MATCHERS[name]
    argument = rest.pop(0) if row.takes_name and rest else ""
    is_bare = row.expects == "nothing" or (name == "toHaveAttribute" and (not rest or isinstance(rest[0], Obj)))
    wanted = UNDEFINED if is_bare or not rest else rest.pop(0)
    chosen = _timeout(assertion) | options.checked(rest[0] if rest else UNDEFINED, ("timeout", *row.options))
    if name == "toBeVisible" and chosen.pop("visible", True) is False:
        name = "toBeHidden"
    if not isinstance(argument, str):
        raise UntypedError("the name of the attribute or style can't be worked out from the source")
    element = None
    if name in _OF_ELEMENTS:
        if (element := locators.of_subject(subject, "the element")) is None:
            raise UntypedError(f"the subject of {name} is no locator")
    elif not isinstance(subject, Page) or subject.tab is None:
        raise UntypedError("which page this is about can't be worked out from the source")
    walk.focus(element.page if element else subject if isinstance(subject, Page) else None, it.node)
    matcher: Any = name
    return Expectation(
        matcher=matcher,
        expected=None if is_bare else _expected_of_page(names, name, wanted),
        locator=locators.typed(names, element) if element else None,
        argument=argument,
        negated=assertion.negated,
        options=options.typed(names, chosen),
    )


def _timeout(assertion: Assertion) -> dict[str, Value]:
    timeout = assertion.api.timeout
    return {} if timeout is UNDEFINED else options.checked(Obj({"timeout": timeout}), ("timeout",))


def _expected_of_page(names: Names, matcher: str, wanted: Value) -> Expected:
    expects = MATCHERS[matcher].expects
    if expects == "number":
        return _number(names, wanted)
    if expects == "texts" and isinstance(wanted, Capture) and wanted.reading == "texts" and not wanted.lost:
        return Captured(name=names.of(wanted))
    if expects == "texts" and isinstance(wanted, Array):
        return _texts(names, wanted)
    if is_text(wanted) or isinstance(wanted, Regex):
        return names.text(wanted, url=matcher == "toHaveURL")
    raise UntypedError(f"the rules don't know this form of {matcher}")


def _number(names: Names, wanted: Value) -> Expected:
    if is_number(wanted):
        return wanted
    counted = Derived("", wanted) if isinstance(wanted, Capture) else wanted
    if isinstance(counted, Derived) and counted.capture.reading == "count" and not counted.capture.lost:
        return Captured(name=names.of(counted.capture), plus=counted.plus)
    if isinstance(wanted, Unknown | Derived | Capture | Generated):
        return names.unknown(wanted)
    raise UntypedError("the expected value is no number")


def _texts(names: Names, wanted: Array) -> Expected:
    if wanted.items is None or not all(is_text(item) or isinstance(item, Regex) for item in wanted.items):
        raise UntypedError("the expected list can't be worked out from the source")
    return tuple(map(names.text, wanted.items))


def _of_value(walk: Walk, assertion: Assertion, it: Call) -> Expectation:
    subject, wanted, negated, names = assertion.subject, it.arg(0), assertion.negated, walk.names
    name = {"toEqual": "toBe", "toStrictEqual": "toBe", "toBeFalsy": "toBeTruthy"}.get(it.name, it.name)
    negated ^= it.name == "toBeFalsy"
    if name == "toBe" and isinstance(wanted, Capture) and is_primitive(subject):
        subject, wanted = wanted, subject
    if _is_literal(subject, *it.args):
        walk.remark("literal-assertion", it.node)
        raise UntypedError("this compares only values that the test itself wrote")
    if name not in _OF_VALUES:
        raise UntypedError(f"the rules don't know {it.name}")
    is_yes_or_no = name == "toBeTruthy" or (name == "toBe" and isinstance(wanted, bool))
    if isinstance(subject, Derived) and subject.inverted and is_yes_or_no:
        subject, negated = subject.capture, not negated
    if not isinstance(subject, Capture | Unknown | Derived):
        raise UntypedError("the subject is no value from the page")
    expected = None if name == "toBeTruthy" else _expected_of_value(names, it.name, wanted)
    chosen = options.typed(names, _timeout(assertion) if assertion.api.poll else {})
    is_traced = isinstance(subject, Capture) and not subject.lost
    if not is_traced:
        names.is_open = True
        if not (isinstance(subject, Unknown) and subject.explained):
            names.unexplained.append(f"the value of {shorten(subject.label, 60)}")
    matcher: Any = "toContain" if name == "toMatch" and is_text(wanted) and not isinstance(wanted, Unknown) else name
    traced = names.of(subject) if is_traced else ""
    return Expectation(matcher=matcher, subject=traced, expected=expected, negated=negated, options=chosen)


def _expected_of_value(names: Names, matcher: str, wanted: Value) -> Expected:
    if matcher == "toHaveLength" or "Than" in matcher or (isinstance(wanted, Derived) and not wanted.inverted):
        return _number(names, wanted)
    if isinstance(wanted, Capture) and not wanted.lost and (wanted.reading != "texts" or "Equal" in matcher):
        return Captured(name=names.of(wanted))
    if isinstance(wanted, bool | int | float):
        return wanted
    if isinstance(wanted, Array) and "Equal" in matcher and not any(isinstance(i, Regex) for i in wanted.items or ()):
        return _texts(names, wanted)
    if is_text(wanted) or (isinstance(wanted, Regex) and matcher == "toMatch"):
        return names.text(wanted)
    raise UntypedError("the harness can't compare with this kind of value")


def _is_literal(*values: Value) -> bool:
    return all(
        is_primitive(value) or isinstance(value, Obj | Regex) or (isinstance(value, Array) and value.items is not None)
        for value in within(values)
    )


def thrown(walk: Walk, node: Node) -> None:
    """A `throw` asserts that it isn't reached, so the condition right around it is no excuse."""
    guard = next((extent for extent in reversed(walk.extents) if extent.optional), None)
    if guard and (guard.kind == "catch" or _belongs_to_setup(walk, guard.condition, node)):
        return  # what a rethrow reports is already binding in its `try`
    if guard is None:
        walk.gap("value", "this makes the test fail", node)
    lifted = guard if guard and guard.kind in ("branch", "function") else None
    if lifted:
        lifted.optional = False
    is_plain = lifted is not None and lifted.node.type == "if_statement"
    walk.unread_clause(node, source=shorten(lifted.node.text) if lifted and is_plain else "")
    if lifted:
        lifted.optional = True


def _is_outside(subject: Value) -> bool:
    return isinstance(subject, Store) and origin_of(subject) == "outside"


def _asks_whether_it_worked(subject: Value, it: Call) -> bool:
    """What a call answered with is more than whether it went through."""
    is_status = isinstance(subject, Unknown) and subject.label.endswith((".ok()", ".status()"))
    return is_status or it.name in ("toBeOK", "toBeDefined")


def _belongs_to_setup(walk: Walk, subject: Value, node: Node) -> bool:
    belongs = _is_outside(subject) and seeding.excuses(walk, node)
    if belongs:
        walk.leave_out(node, seeding.REASON)
    return belongs
