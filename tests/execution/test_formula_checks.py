import math

import pytest

from specjudge.execution.formula_checks import can_fail, copied_data, suspect_text
from specjudge.formulas.live import evaluate

ROWS = {"shown": ["Atlas 1,200", "Beacon 45", "Quarry 7"]}


@pytest.mark.parametrize(
    ("text", "number"),
    [("$1,241.50 due", 1241.5), ("1.241,50 €", 1241.5), ("1\u202f241,5", 1241.5), ("1'000", 1000), ("12,34,567", 1234567),
     ("1.000.000", 1000000), ("0,125", 0.125), ("1.250", 1.25), ("-$5", -5), ("−3 of 4", -3), ("FW-1041", 1041),
     ("620 100%", 620), ("none", math.nan)],
)  # fmt: skip
def test_number(text, number):
    assert evaluate("number(shown[0])", {"shown": [text]}, is_rule=True)[0] == pytest.approx(number, nan_ok=True)


@pytest.mark.parametrize(
    ("rule", "can"),
    [
        ("shown.every((row) => /^\\w+ [\\d,]+$/.test(row))", True),
        ("shown.map(number).every((n, i, all) => n <= (all[i - 1] ?? n))", True),
        ("shown.every((row) => row.length > 0)", False),
        ("shown.length === 3", False),
        ("shown.sort().join() === shown.join()", False),
        ("shown.every((row) => !row.includes('Error'))", False),
        ("true", False),
    ],
)
def test_whether_a_rule_can_fail(rule, can):
    assert evaluate(rule, ROWS, is_rule=True)[0] is True
    assert can_fail(rule, ROWS, (), counts=False) is can


@pytest.mark.parametrize(
    ("formula", "copied"),
    [
        ("shown[0] === 'Atlas 1,200'", "Atlas"),
        ("/^Beacon /.test(shown[1])", "Beacon"),
        ("number(shown[0]) > 1199 && number(shown[1]) <= 45", "45"),
        ("number(shown[2]) === 7", "7"),
        ("shown.length === 3", "3"),
        ("shown.every((row) => /^\\w{3,45} /.test(row.slice(0, 7)) && number(row) / 100 > 0)", ""),
        ("api('/api/Atlas').items.every((one) => one.status === 'paid')", ""),
    ],
)
def test_tonights_data_is_found_in_a_formula(formula, copied):
    answers = [{"items": [{"name": name, "status": "paid"} for name in ("Atlas", "Beacon")]}]
    assert copied_data(formula, ROWS, answers, known="status: 'paid'") == copied


@pytest.mark.parametrize(
    "text",
    ["by undefined", "$NaN", "NaN%", "[object Object]", "Invalid Date", "Jan 1, 1970", "21 janv. 1970", "01.01.1970",
     "1970-01-01", "Dec 31, 1969", "1/1/70", "1970年1月1日"],
)  # fmt: skip
def test_suspect_text(text):
    assert suspect_text(["fine", text], "")
    assert not suspect_text([text], f"toHaveText('{text}')")


def test_ordinary_text_is_not_suspect():
    assert not suspect_text(["Nancy", "Order 1970", "$1,970.01", "annulled", "Jan 1, 2026", "Room 7 1970"], "")
