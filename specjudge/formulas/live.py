"""Formulas over live data, in which `shown`, `texts`, `api` and `number` have a meaning."""

from collections.abc import Mapping
from typing import Any

from specjudge.formulas import engine
from specjudge.formulas.engine import EngineLimitError, FormulaError
from specjudge.formulas.literals import decoded
from specjudge.formulas.values import MissingValueError

SHOWN, TEXTS, API = "shown", "texts ", "api "  # an input's name, or how it starts


def evaluate(formula: str, inputs: Mapping[str, Any], *, is_rule: bool) -> Any:
    """Raises MissingValueError for the first input that it reads and that is not given."""
    names = "texts, api, number" + (", shown" if is_rule else "")
    values = f"css => $read('{TEXTS}' + css), glob => $read('{API}' + glob), firstNumber"
    code = f"(({names}) => ({formula}\n))({values}{f', $read(`{SHOWN}`)' if is_rule else ''})"
    answer = engine.ask("evaluate", formulas={"formula": code}, given=inputs, name="formula")
    if "missing" in answer:
        raise MissingValueError(answer["missing"])
    return decoded(answer["value"], answer["heap"])


def mistake_in(formula: str, *, is_rule: bool) -> str:
    """What can be told to be wrong with it before there is a page."""
    try:
        engine.ask("evaluate", formulas={"formula": f"typeof (() => [{formula}\n])"}, given={}, name="formula")
        evaluate(formula, {SHOWN: ["1"]}, is_rule=is_rule)
    except MissingValueError:
        return ""
    except FormulaError as error:
        return str(error) if isinstance(error, EngineLimitError) or str(error).startswith("SyntaxError") else ""
    return ""
