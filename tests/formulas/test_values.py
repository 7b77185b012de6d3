"""The values of a run, and the engine that works them out."""

import asyncio

import pytest

from specjudge.domain.plan import Variable
from specjudge.domain.vocabulary import Captured, Expectation, Pattern
from specjudge.formulas import (
    EngineLimitError,
    MissingValueError,
    ThrownError,
    UnusableValueError,
    Values,
    engine,
    first_match,
    matches,
)  # fmt: skip

VARIABLES = {
    "a": Variable(kind="captured"),
    "b": Variable(kind="captured"),
    "pick": Variable(kind="formula", formula="⟦a⟧ ? ⟦b⟧.trim() : 'none'"),
}


@pytest.mark.parametrize(
    ("actual", "matcher", "expected", "held", "held_if_negated"),
    [
        ("3", "toBe", 3, False, True),
        (3, "toBe", 3.0, True, False),
        ("3", "toBeGreaterThan", 2, False, False),
        (None, "toContain", "a", False, False),
        ("a1", "toContain", 1, False, False),
        (["ab"], "toContain", "a", False, True),
        ([], "toBeTruthy", None, True, False),
        ("😀", "toHaveLength", 2, True, False),
        ("٣", "toMatch", Pattern(source=r"\d"), False, True),
        ("a\n", "toMatch", Pattern(source="a$"), False, True),
        (["a"], "toEqual", ("a",), True, False),
        (["a"], "toBe", ("a",), True, False),
        (None, "toBeUndefined", None, False, True),
    ],
)
def test_value_matchers(actual, matcher, expected, held, held_if_negated):
    values = Values(VARIABLES, {"a": actual})
    both = [Expectation(matcher=matcher, subject="a", expected=expected, negated=one) for one in (False, True)]
    assert [values.decide(one).held for one in both] == [held, held_if_negated]


def test_only_the_inputs_on_the_way_are_missing():
    assert Values(VARIABLES, {"a": 0}).missing("⟦pick⟧") == []
    assert Values(VARIABLES, {"a": 1}).missing("⟦pick⟧") == ["b"]
    assert Values(VARIABLES).inputs("⟦pick⟧") == ["a", "b"]
    with pytest.raises(MissingValueError):
        Values(VARIABLES, {"a": 1})["pick"]


def test_a_formula_that_throws_is_reported():
    with pytest.raises(ThrownError, match="TypeError"):
        Values(VARIABLES, {"a": 1, "b": None}).fill("⟦pick⟧")


def test_text_from_the_page_stays_text():
    text = "'); throw 1; // ⟦a⟧ ${1} \\ \u2028x"
    values = Values(VARIABLES, {"a": 1, "b": text})
    assert values.fill("<⟦pick⟧>") == f"<{text}>"
    assert matches(values.fill(Pattern(source="^⟦b⟧$")), text)


def test_an_expected_value_has_its_matchers_type():
    count = Expectation(matcher="toHaveCount", expected=Captured(name="a", plus=1))
    assert Values(VARIABLES, {"a": 2}).for_browser(count).expected == 3
    with pytest.raises(UnusableValueError):
        Values(VARIABLES, {"a": "2"}).for_browser(count)


def test_groups_and_their_places():
    assert first_match(Pattern(source=r"(?<n>\d+)(x)?"), "😀 12") == [("12", 2), ("12", 2), None]
    assert first_match(Pattern(source="a"), "b") is None


@pytest.mark.parametrize(
    "formula", ["process.env", "fetch('/')", "require('fs')", "Date.now()", "new Date()", "Math.random()"]
)
def test_the_engine_reaches_nothing(formula):
    with pytest.raises(EngineLimitError):
        Values({}).evaluate(formula)


def test_one_formula_changes_nothing_for_the_next():
    with pytest.raises(ThrownError):
        Values({}).evaluate("String.prototype.trim = () => 'x'")
    assert Values({}).evaluate("' a'.trim()") == "a"


def test_an_endless_formula_is_stopped_inside_an_event_loop_too(monkeypatch):
    async def run():
        with monkeypatch.context() as patch, pytest.raises(EngineLimitError):
            patch.setattr(engine, "MAX_SECONDS", 0.2)
            Values({}).evaluate("/(a+)+$/.test('a'.repeat(60) + 'b') || (() => { for (;;); })()")
        return Values({}).evaluate("20 + 22")

    assert asyncio.run(run()) == 42
