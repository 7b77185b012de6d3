"""Assertions. Each one becomes a clause, as typed as it can be without becoming weaker."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from specjudge.compiler.javascript import blocks, formulas, unread
from specjudge.compiler.javascript.drafts import Draft, shorten
from specjudge.compiler.javascript.extents import Extent
from specjudge.compiler.javascript.inference import (
    current,
    is_number,
    is_primitive,
    is_string,
    is_text,
    known_fields,
    longest_of,
    origin_of,
)
from specjudge.compiler.javascript.names import Names
from specjudge.compiler.javascript.values import (
    OPEN,
    Array,
    Call,
    Capture,
    Computed,
    Function,
    Generated,
    NotKnownError,
    Obj,
    Promise,
    Regex,
    Store,
    Template,
    Unknown,
    Value,
    within,
)
from specjudge.compiler.playwright import locators, options, seeding
from specjudge.compiler.playwright.objects import Answer, Assertion, ExpectApi, Page
from specjudge.compiler.playwright.options import UntypedError
from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import (
    Captured,
    Expectation,
    Expected,
)
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import Node

_OF_ELEMENTS = frozenset(name for name, row in MATCHERS.items() if row.subject == "element")
_OF_VALUES = frozenset(name for name, row in MATCHERS.items() if row.subject == "value")
_OPPOSITES = {"toBeFalsy": "toBeTruthy", "toBeDefined": "toBeUndefined"}
_NO_PICTURE = "A screenshot can't be compared with a picture from another machine"
_ASYMMETRIC = ("anything", "stringContaining", "stringMatching", "arrayContaining", "objectContaining")
_TYPES = ("String", "Number", "Boolean", "Object", "Array")
_DEEP = ("toEqual", "toStrictEqual")
_OF_NODE = {
    "assert": "toBeTruthy", "ok": "toBeTruthy", "strict": "toBeTruthy", "strictEqual": "toBe", "match": "toMatch",
    "deepStrictEqual": "toStrictEqual", "notStrictEqual": "not toBe", "doesNotMatch": "not toMatch",
    "notDeepStrictEqual": "not toStrictEqual", "notEqual": "not equal", "notDeepEqual": "not deepEqual",
}  # fmt: skip


def begin(api: ExpectApi, it: Call) -> Assertion:
    return Assertion(_with_retry_options(api, it.arg(1), api.timeout) if api.poll else api, it.arg(0))


def _with_retry_options(api: ExpectApi, options: Value, timeout: Value) -> ExpectApi:
    if (given := {} if is_string(options) else known_fields(options)) is None:  # a string is the message
        return replace(api, timeout=Unknown("timeout"))
    return replace(api, timeout=given.get("timeout", timeout), intervals=given.get("intervals", UNDEFINED))


def call_static(api: ExpectApi, it: Call) -> Value:
    given = known_fields(it.arg(0))
    if it.name == "extend":
        return replace(api, custom=api.custom | (given or {}))
    if it.name == "configure" and given is not None:
        return replace(api, soft=given.get("soft", api.soft) is True, timeout=given.get("timeout", api.timeout))
    if it.name == "configure":
        return replace(api, timeout=Unknown(it.node.text))
    sample = first.path if isinstance(first := it.arg(0), Unknown) and it.name == "any" else first
    if it.name in _ASYMMETRIC or (it.name == "any" and sample in _TYPES):  # see formulas/matchers.js
        return Obj({"expect.asymmetric": it.name, "sample": sample, "negated": api.negated})
    return Obj({OPEN: Array(it.args)})


def merge(it: Call) -> ExpectApi:
    return ExpectApi(custom={n: f for api in it.args if isinstance(api, ExpectApi) for n, f in api.custom.items()})


def of_node(walk: SpecWalk, path: str, it: Call) -> Value:
    """`node:assert`"""
    negation, _, matcher = _OF_NODE.get(re.split("[./]", path)[-1], it.name).rpartition(" ")
    assertion = Assertion(ExpectApi(), it.arg(0), negated=bool(negation))
    return match(walk, assertion, Call(it.node, matcher, [] if matcher == "toBeTruthy" else it.args[1:2]))


def match(walk: SpecWalk, assertion: Assertion, it: Call) -> Value:
    subject = assertion.subject
    if isinstance(subject, Answer) and it.name == "toBeOK":
        is_ok = formulas.work_out(walk, it.node, "$[0].ok", [subject.facts])
        return match(walk, replace(assertion, subject=is_ok), Call(it.node, "toBeTruthy", []))
    if it.name == "toHaveScreenshot" or (it.name == "toMatchSnapshot" and "screenshot(" in it.node.text):
        if it.name == "toHaveScreenshot":
            walk.needs_await(it.node)
        walk.add(Draft("clause", it.node, matcher=_as_written(assertion, it), unmeasurable=_NO_PICTURE))
        return UNDEFINED
    if not isinstance(subject, Function):
        draft = _add_clause(walk, assertion, it)
        retries = draft and draft.expectation and not draft.expectation.is_about_value
        return Promise(UNDEFINED, draft) if retries else UNDEFINED
    if it.name == "toPass" and not assertion.negated:
        walk.needs_await(it.node)
        start, how = len(walk.drafts), _with_retry_options(assertion.api, it.arg(0), 0)
        if not _retry(walk, it.node, how, lambda: _polled(walk, subject, it)) and not walk.has_clause(start):
            walk.unread_clause(it.node)
    elif assertion.api.poll:
        walk.needs_await(it.node)
        _retry(
            walk,
            it.node,
            assertion.api,
            lambda: _add_clause(walk, replace(assertion, subject=_polled(walk, subject, it)), it),
        )
    else:
        unread.gap(walk, Call(it.node, it.name, [subject]), "value", f"the rules don't know {it.name} of a function")
        walk.unread_clause(it.node, unread.literals_in(it.args)).matcher = _as_written(assertion, it)
    return UNDEFINED


def _as_written(assertion: Assertion, it: Call) -> str:
    return f"not.{it.name}" if assertion.negated else it.name


def _polled(walk: SpecWalk, function: Function, it: Call) -> Value:
    return walk.settle(walk.invoke(function, [], it.node), it.node)


def _retry(walk: SpecWalk, node: Node, how: ExpectApi, run: Callable[[], object]) -> bool:
    """Gives whether the harness does it by itself."""
    timeout = None if how.timeout is UNDEFINED else longest_of(how.timeout)
    pauses = [one for one in getattr(how.intervals, "items", None) or () if is_number(one)]
    is_known = timeout is not None or how.timeout is UNDEFINED
    if is_known and blocks.retried(walk, "poll" if how.poll else "retry", run, timeout, pauses):
        return True
    walk.repeatedly(lambda: Extent("block", node), "this is tried again until it holds", run)
    return False


def _add_clause(walk: SpecWalk, assertion: Assertion, it: Call) -> Draft | None:
    subject = assertion.subject
    if _asks_whether_it_worked(subject, it) and _belongs_to_setup(walk, subject, it.node):
        return None
    is_of_page = it.name in MATCHERS and it.name not in _OF_VALUES
    if is_of_page:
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
    return walk.add(draft)


def _of_page(walk: SpecWalk, assertion: Assertion, it: Call) -> Expectation:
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
        expected=None if is_bare else _expected_of_page(walk, name, current(wanted)),
        locator=locators.typed(names, element) if element else None,
        argument=argument,
        negated=assertion.negated,
        options=options.typed(names, chosen),
    )


def _timeout(assertion: Assertion) -> dict[str, Value]:
    timeout = assertion.api.timeout
    return {} if timeout is UNDEFINED else options.checked(Obj({"timeout": timeout}), ("timeout",))


def _expected_of_page(walk: SpecWalk, matcher: str, wanted: Value) -> Expected:
    expects, names = MATCHERS[matcher].expects, walk.names
    if isinstance(wanted, Computed) and not (wanted.shape == "string" and expects != "number"):
        return Captured(name=names.of(wanted))
    if expects == "any" and isinstance(wanted, Regex):
        raise UntypedError(f"{matcher} takes no pattern")
    if (expects in ("number", "any") and is_number(wanted)) or (expects == "any" and isinstance(wanted, bool)):
        return wanted
    if expects == "number" and isinstance(wanted, Unknown | Generated):
        return names.unknown(wanted)
    if expects == "texts" and isinstance(wanted, Array) and all(map(_is_text_or_pattern, wanted.items or ())):
        return tuple(map(names.text, wanted.items or ()))
    if expects != "number" and _is_text_or_pattern(wanted):
        return names.text(wanted, url=matcher == "toHaveURL")
    raise UntypedError(f"the rules don't know this form of {matcher}")


def _is_text_or_pattern(value: Value) -> bool:
    return is_text(value) or isinstance(value, Regex)


def _of_value(walk: SpecWalk, assertion: Assertion, it: Call) -> Expectation:
    subject, wanted, names = current(assertion.subject), current(it.arg(0)), walk.names
    name, negated = _OPPOSITES.get(it.name, it.name), assertion.negated ^ (it.name in _OPPOSITES)
    if name in _DEEP and (is_primitive(wanted) or is_string(wanted)):
        name = "toBe"
    if name == "toBe" and isinstance(wanted, Computed) and is_primitive(subject):
        subject, wanted = wanted, subject
    if _is_literal(subject, *it.args):
        walk.remark("literal-assertion", it.node)
        raise UntypedError("this compares only values that the test itself wrote")
    if name not in _OF_VALUES or walk.prototype_edit:
        raise UntypedError(f"the rules don't know {it.name}")
    is_yes_or_no = name == "toBeTruthy" or (name == "toBe" and isinstance(wanted, bool))
    if isinstance(subject, Computed) and (inner := subject.opposite) and is_yes_or_no and _is_state(walk, inner):
        subject, negated = inner, not negated
    chosen = options.typed(names, _timeout(assertion) if assertion.api.poll else {})
    takes_value = MATCHERS[name].expects != "nothing"
    if MATCHERS[name].expects == "data":
        wanted = _as_variable(walk, Array(it.args), "the expected value")
        wanted.label = shorten(it.node["arguments"].text[1:-1], 48)
        _as_variable(walk, subject, "the subject")
    matcher: Any = name
    if isinstance(subject, Capture) and subject.lost:
        subject = Unknown(subject.label)
    if isinstance(subject, Unknown):
        matcher, expected = _for_the_agent(names, name, wanted)
        names.is_open = True
        if not subject.explained:
            names.unexplained.append(f"the value of {shorten(subject.label, 60)}")
        return Expectation(matcher=matcher, expected=expected, negated=negated, options=chosen)
    traced = _as_variable(walk, subject, "the subject")
    expected = _expected_of_value(walk, name, wanted) if takes_value else None
    if not traced.reads_page and not any(isinstance(one, Computed) and one.reads_page for one in within([wanted])):
        raise UntypedError("the subject is no value from the page")
    return Expectation(matcher=matcher, subject=names.of(traced), expected=expected, negated=negated, options=chosen)


def _is_state(walk: SpecWalk, value: Computed) -> bool:
    """Whether it is a captured true or false."""
    actions = (draft.action for draft in reversed(walk.drafts) if draft.capture is value)
    return any(action and action.values[0] in ("visible", "enabled", "checked") for action in actions)


def _as_variable(walk: SpecWalk, value: Value, label: str) -> Computed:
    try:
        return value if isinstance(value, Computed) else formulas.formula(walk, label, "$[0]", [value], "any")
    except NotKnownError:
        raise UntypedError(f"{label} can't be worked out from the source") from None


def _expected_of_value(walk: SpecWalk, matcher: str, wanted: Value) -> Expected:
    if isinstance(wanted, bool) or is_number(wanted):
        return wanted
    is_string_known = is_string(wanted) and not isinstance(wanted, Computed)
    if is_string_known or isinstance(wanted, Unknown) or (isinstance(wanted, Regex) and matcher == "toMatch"):
        return walk.names.text(wanted)
    if (
        matcher in _DEEP
        and isinstance(wanted, Array)
        and all(isinstance(one, str | Template) for one in wanted.items or ())
    ):
        return tuple(map(walk.names.text, wanted.items or ()))
    return Captured(name=walk.names.of(_as_variable(walk, wanted, "the expected value")))


def _for_the_agent(names: Names, matcher: str, wanted: Value) -> tuple[str, Expected | None]:
    """The agent captures the subject, which is then a text, a number or a list of texts."""
    if matcher == "toBeTruthy":
        return matcher, None
    is_deep, expects = matcher in _DEEP, MATCHERS[matcher].expects
    matcher = "toBe" if is_deep and not isinstance(wanted, Computed) else matcher
    if isinstance(wanted, Computed):
        return matcher, Captured(name=names.of(wanted))
    if is_number(wanted) or (isinstance(wanted, bool) and expects == "any"):
        return matcher, wanted
    if is_deep and isinstance(wanted, Array) and all(map(is_text, wanted.items or ())):
        return matcher, tuple(map(names.text, wanted.items or ()))
    if isinstance(wanted, Regex) and matcher == "toMatch":
        return matcher, names.text(wanted)
    if isinstance(wanted, Unknown) or (is_text(wanted) and expects in ("any", "text")):
        return "toContain" if matcher == "toMatch" and is_string(wanted) else matcher, names.text(wanted)
    raise UntypedError(
        "the harness can't compare with this kind of value"
        if expects != "nothing"
        else "its subject can't be worked out from the source"
    )


def _is_literal(*values: Value) -> bool:
    return all(
        is_primitive(value) or isinstance(value, Obj | Regex) or (isinstance(value, Array) and value.items is not None)
        for value in within(values)
    )


def thrown(walk: SpecWalk, node: Node) -> None:
    """A `throw` asserts that it isn't reached, so the condition right around it is no excuse."""
    guard = next((extent for extent in reversed(walk.extents) if extent.optional), None)
    code = " && ".join(f"$[{index}]" for index in range(len(walk.guards)))
    if (
        guard is None
        and code
        and (reached := formulas.guard_for(walk, f"throw at line {node.line}", code, walk.guards))
    ):
        branch = next((extent.node for extent in reversed(walk.extents) if extent.kind == "branch"), node)
        denial = Expectation(matcher="toBeTruthy", subject=walk.names.of(reached), negated=True)
        walk.add(Draft("clause", node, source=shorten(branch.text), expectation=denial)).when = ()
        return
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
    return isinstance(subject, Store | Unknown) and origin_of(subject) == "outside"


def _asks_whether_it_worked(subject: Value, it: Call) -> bool:
    """What a call answered with is more than whether it went through."""
    is_status = isinstance(subject, Unknown) and subject.label.endswith((".ok()", ".status()"))
    return is_status or it.name in ("toBeOK", "toBeDefined")


def _belongs_to_setup(walk: SpecWalk, subject: Value, node: Node) -> bool:
    belongs = _is_outside(subject) and seeding.excuses(walk, node)
    if belongs:
        walk.leave_out(node, seeding.REASON)
    return belongs
