"""Formulas over live data, in which `shown`, `texts`, `api` and `number` have a meaning."""

from collections.abc import Mapping
from typing import Any

from specjudge.domain.live import LONGEST_FORMULA
from specjudge.formulas import engine
from specjudge.formulas.engine import EngineLimitError, FormulaError
from specjudge.formulas.literals import decoded
from specjudge.formulas.values import MissingValueError

SHOWN, TEXTS, API = "shown", "texts ", "api "  # an input's name, or how it starts


def evaluate(formula: str, inputs: Mapping[str, Any], *, is_rule: bool) -> tuple[Any, list[str]]:
    """Its value, and the parts of API answers that it read. Raises MissingValueError for an input that it lacks."""
    api = f"glob => watched($read('{API}' + glob), `api(${{JSON.stringify(glob)}})`, parts)"
    given = {"texts": f"css => $read('{TEXTS}' + css)", "api": api, "number": "firstNumber"}
    given |= {SHOWN: f"$read('{SHOWN}')"} if is_rule else {}
    function = f"({', '.join(given)}) => ({formula}\n)"
    code = f"((run, parts) => [run({', '.join(given.values())}), [...parts]])({function}, new Map())"
    answer = engine.ask("evaluate", formulas={"formula": code}, given=inputs, name="formula")
    if "missing" in answer:
        raise MissingValueError(answer["missing"])
    value, parts = decoded(answer["value"], answer["heap"])
    return value, [f"{place} = {found}" for place, found in parts]


def mistake_in(formula: str, *, is_rule: bool) -> str:
    """What can be told to be wrong with it before there is a page."""
    if len(formula) > LONGEST_FORMULA:
        return f"is longer than {LONGEST_FORMULA:,} characters"
    try:
        engine.ask("evaluate", formulas={"formula": f"typeof (() => [{formula}\n])"}, given={}, name="formula")
    except FormulaError as error:
        return f"can't be read ({error})"
    try:
        evaluate(formula, {SHOWN: ["1"]}, is_rule=is_rule)
    except EngineLimitError as error:
        return f"can't be worked out ({error})"
    except FormulaError:
        pass  # it needs real data
    return ""
