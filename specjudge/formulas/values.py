"""The values of one run of a plan: those that are generated, captured or supplied, and the formulas over them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from specjudge.domain.matchers import MATCHERS
from specjudge.domain.plan import Item, Variable, inputs_of, with_inputs
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Captured,
    Expectation,
    Pattern,
    literal_pattern,
    map_texts,
    placeholder,
    variables_in,
)
from specjudge.formulas import engine
from specjudge.formulas.engine import FormulaError
from specjudge.formulas.literals import decoded, literal

T = TypeVar("T")
# No placeholder can have these names.
_SUBJECT, _EXPECTED = "⟦subject⟧", "⟦expected⟧"


class MissingValueError(FormulaError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{placeholder(name)} has no value yet")
        self.name = name


class UnusableValueError(FormulaError):
    """A value of a type that the harness can't put where it stands, such as a list in a locator."""


@dataclass(frozen=True)
class Outcome:
    held: bool
    actual: str  # as JavaScript writes it
    expected: str


class Values:
    def __init__(self, variables: Mapping[str, Variable], given: Mapping[str, Any] | None = None) -> None:
        self._variables = variables
        self._code = {name: _code(one.formula) for name, one in variables.items() if one.kind == "formula"}
        self.given: dict[str, Any] = dict(given or {})  # JSON data: add each capture and each value of the agent's

    def __getitem__(self, name: str) -> Any:
        return self.evaluate(placeholder(name)) if name in self._code else self._given(name)

    def _given(self, name: str) -> Any:
        if name not in self.given:
            raise MissingValueError(name)
        return self.given[name]

    def evaluate(self, formula: str) -> Any:
        """The value of a JavaScript expression in which placeholders stand for variables."""
        answer = self._ask("evaluate", {_SUBJECT: formula}, name=_SUBJECT)
        return decoded(answer["value"], answer["heap"])

    def inputs(self, thing: object) -> list[str]:
        """The generated, captured and supplied variables that an item, action, expectation or locator rests on."""
        return inputs_of(_names_in(thing), self._variables)

    def missing(self, thing: object) -> list[str]:
        """The inputs that it needs and that have no value. Those behind a condition that is false are not needed."""
        found = []
        for name in _names_in(thing):
            if name not in self._code:
                found += [name] if name in self._variables and name not in self.given else []
            elif any(one not in self.given for one in inputs_of([name], self._variables)):
                try:
                    self.evaluate(f"void {placeholder(name)}")
                except MissingValueError as error:
                    found.append(error.name)
                except FormulaError:
                    continue  # it is reported when the value is used
        return list(dict.fromkeys(found))

    def applies(self, item: Item) -> bool:
        """Whether the test takes the branches that this item stands in."""
        return all(self.evaluate(f"!!{placeholder(name)}") for name in item.when)

    def fill(self, thing: T) -> T:
        """A text, locator, action or expectation with values in place of its placeholders, where there are any."""

        def put(text: str, in_pattern: bool) -> str:
            return PLACEHOLDER.sub(lambda found: self._text(found[1], in_pattern), text)

        return map_texts(thing, put)

    def _text(self, name: str, in_pattern: bool) -> str:
        if name not in self._code and name not in self.given:
            return placeholder(name)
        if name in self._code and self.missing(placeholder(name)):
            return placeholder(name)
        value = self[name]
        if name in self._code and type(value) not in (str, int, float):
            raise UnusableValueError(f"{placeholder(name)} is {literal(value)[:80]}, which is no text")
        text = value if isinstance(value, str) else self.evaluate(f"String({placeholder(name)})")
        # A formula in a pattern is the pattern's source, as in `new RegExp(name)`.
        return literal_pattern(text) if in_pattern and name not in self._code else text

    def for_browser(self, expectation: Expectation) -> Expectation:
        """An expectation about an element or the page, with an expected value of the type that its matcher takes."""
        filled, expects = self.fill(expectation), MATCHERS[expectation.matcher].expects
        expected: Any = filled.expected
        if isinstance(expected, Captured):
            expected = self.evaluate(_captured(expected))
        elif expects == "number" and isinstance(expected, str):  # the agent's value
            expected = self.evaluate(f"Number({literal(expected)})")
        if expects == "number":
            fits = type(expected) in (int, float) and float(expected).is_integer()
            expected = int(expected) if fits else expected
        elif expects == "texts" and isinstance(expected, list | tuple):
            expected, fits = tuple(expected), all(isinstance(item, str | Pattern) for item in expected)
        elif expects == "any":
            fits = isinstance(expected, str | int | float)
        else:
            fits = expectation.expected is None or isinstance(expected, str | Pattern)
        if not fits:
            raise UnusableValueError(f"{expectation.matcher} can't take {literal(expected)[:80]}")
        return filled.model_copy(update={"expected": expected})

    def decide(self, expectation: Expectation) -> Outcome:
        """A value matcher, as Playwright's `expect` decides it: a string is no number."""
        expected, matcher = expectation.expected, expectation.matcher
        if isinstance(expected, Captured):
            wanted = _captured(expected)
        elif isinstance(expected, str) and (whole := PLACEHOLDER.fullmatch(expected)) and self._is_supplied(whole[1]):
            wanted = expected  # the agent's value keeps its type
        else:
            wanted = literal(self.fill(expected))
        if matcher == "toBe" and isinstance(expected, tuple):  # how earlier recordings compare lists
            matcher = "toEqual"
        formulas = {_SUBJECT: placeholder(expectation.subject), _EXPECTED: wanted}
        answer = self._ask("match", formulas, matcher=matcher, subject=_SUBJECT, expected=_EXPECTED)
        held = answer["matches"] is not None and answer["matches"] != expectation.negated
        return Outcome(held, answer["actual"], answer["expected"])

    def _is_supplied(self, name: str) -> bool:
        return name in self._variables and self._variables[name].kind == "unknown"

    def _ask(self, operation: str, formulas: dict[str, str], **request: object) -> dict[str, Any]:
        needed = with_inputs(PLACEHOLDER.findall(" ".join(formulas.values())), self._variables)
        given = {name: self.given[name] for name in needed if name in self.given}
        code = {name: self._code[name] for name in needed if name in self._code}
        code |= {name: _code(formula) for name, formula in formulas.items()}
        answer = engine.ask(operation, formulas=code, given=given, **request)
        if "missing" in answer:
            raise MissingValueError(answer["missing"])
        return answer


def _code(formula: str) -> str:
    def read(found: re.Match[str]) -> str:
        return f"$read({literal(found[1])})"

    return PLACEHOLDER.sub(read, formula)


def _captured(value: Captured) -> str:
    return placeholder(value.name) + (f" + {literal(value.plus)}" if value.plus else "")


def _names_in(thing: object) -> list[str]:
    return [*thing.when, *variables_in(thing.typed)] if isinstance(thing, Item) else variables_in(thing)
