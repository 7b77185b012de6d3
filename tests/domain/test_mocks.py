import random

import pytest

from specjudge.domain.live import with_live_values
from specjudge.domain.mocks import UNKNOWN, ApiAnswer, drift, has_data, states_apart
from specjudge.domain.urls import is_url_match
from specjudge.domain.vocabulary import Action, Expectation, Locator, Part, Pattern


def drifted(mock, live, status=200):
    return [(one.path, one.mock, one.live) for one in drift("/a", ApiAnswer(200, mock), ApiAnswer(status, live))]


@pytest.mark.parametrize(
    ("mock", "live", "expected"),
    [
        ({"items": [{"name": "a"}]}, {"items": [{"title": "b"}]}, [("items[].name", "string", "missing")]),
        ({"items": [{"name": "a"}]}, {"data": [{"name": "b"}]}, [("items", "array", "missing")]),
        ([{"id": 1}], [{"id": "1"}], [("[].id", "number", "string")]),
        ([1], {"items": [1]}, [("", "array", "object")]),
        ([{"id": 1, "note": "a"}], [{"id": 2}, {"id": 3.5, "note": "b", "more": 1}], []),
        ({"a": None, "b": 1, "c": UNKNOWN, "d": {"e": 1}}, {"a": 1, "b": None, "d": None}, []),
        ({"items": [{"name": "a"}], "by": {"a": 1}}, {"items": [], "by": {}}, []),
        ({"2024-05-01": 3}, {"2026-01-09": "4"}, [("*", "number", "string")]),
        ({"cams": {"door": {"on": True, "fps": 5}, "yard": {"on": True, "fps": 5}}}, {"cams": {"hall": {"on": True}}}, [("cams.*.fps", "number", "missing")]),
    ],
)  # fmt: skip
def test_drift(mock, live, expected):
    assert drifted(mock, live) == expected
    assert drifted(mock, live, status=500) == []


def test_other_values_of_the_same_shape_are_no_drift():
    def made(shape, values, depth=3):
        kind = shape.choice(["list", "object", "text", "number"][0 if depth else 2 :])
        if kind == "list":
            seed = shape.random()
            return [made(random.Random(seed), values, depth - 1) for _ in range(values.randrange(3))]
        if kind == "object":
            return {key: made(shape, values, depth - 1) for key in shape.sample("abcde", 3)}
        return values.choice([None, str(values.random()) if kind == "text" else values.random()])

    for seed in range(300):
        assert drifted(*(made(random.Random(seed), random.Random(f"{seed}{side}")) for side in "ab")) == []


def test_states():
    mock, live = {"items": [], "auth": {"on": True}, "tags": [1]}, {"items": [1], "auth": {"on": False}, "tags": [0]}
    assert states_apart(ApiAnswer(200, mock), ApiAnswer(200, live)) == [
        "items is empty in the mock, and not empty on the site",
        "auth.on is true in the mock, and false on the site",
    ]
    bodies = ([{"items": [{"tags": []}]}], [{"items": [], "total": 0}], [[]], [])
    assert list(map(has_data, bodies)) == [True, False, False, False]


@pytest.mark.parametrize(
    ("expected", "changed"),
    [
        ("Demo, Demos, Demo Two", '"⟦live Demo⟧, Demos, ⟦live Demo Two⟧"'),
        ("2 of 12, 2.5, 1,2 and 2.", '"⟦live 2⟧ of 12, 2.5, 1,2 and ⟦live 2⟧."'),
        (Pattern(source=r"\bDemo\s2 \d{2}[0-2]\2"), r"/\b⟦live Demo⟧\s⟦live 2⟧ \d{2}[0-2]\2/"),
        ("⟦Demo⟧", '"⟦Demo⟧"'),
        (2, "⟦live 2⟧"),
    ],
)
def test_an_example_is_replaced_where_it_stands_whole(expected, changed):
    typed = with_live_values(Expectation(matcher="toBe", expected=expected), ["Demo", "2", "Demo Two"])
    assert typed.call == f"toBe({changed})"


def test_roles_selectors_and_keys_hold_no_examples():
    parts = (
        Part(kind="role", value="link", options={"name": "link"}),
        Part(kind="css", value="link:nth-child(2)[a='2']"),
    )
    action = with_live_values(Action(kind="press", locator=Locator(parts=parts), values=("2",)), ["link", "2"])
    assert (
        str(action)
        == """press getByRole("link", { name: "⟦live link⟧" }).locator("link:nth-child(2)[a='⟦live 2⟧']") "2\""""
    )


@pytest.mark.parametrize(
    ("glob", "matches"),
    [("**/api/*", True), ("/api/it?ms", False), ("/api/{a,item*}", True), ("**/api", False), ("*/items", False),
     ("https://*.example/**/items", True), ("/api/**/items", True)],
)  # fmt: skip
def test_url_globs(glob, matches):
    assert is_url_match(glob, "https://a.example/api/items") is matches
