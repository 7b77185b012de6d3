"""The values of a check's placeholders: generated, read from the page, supplied by the agent, or worked out."""

import json
import random
import re
import string
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from specjudge.browser.errors import Missed, Unsupported
from specjudge.domain.errors import Refusal
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.plan import Plan, PlanItem, Variable
from specjudge.domain.verdict import THROWS
from specjudge.domain.vocabulary import Action, Captured, Expectation, Locator, map_texts, placeholder, variables_in
from specjudge.formulas import FormulaError, ThrownError, Values

T = TypeVar("T")
UNIQUE = "unique"  # a generated value that the agent may use in names
_NOTHING: tuple[object, ...] = (0, "", [], None)
_NUMBER = re.compile(r"[-−+]?[$€£]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)? ?(?:[%$€£]|px)?")


def _timestamps() -> Iterator[int]:
    """Values are generated all at once, and two names that end in `Date.now()` must still differ."""
    last = 0
    while True:
        yield (last := max(last + 1, time.time_ns() // 1_000_000))


_TIMESTAMPS = _timestamps()


def generate(variable: Variable) -> str:
    if variable.kind == "timestamp":
        return str(next(_TIMESTAMPS))[-(variable.length or 13) :]
    if variable.kind == "uuid":
        return str(uuid.uuid4())[: variable.length]
    alphabet = string.digits[1:] if variable.kind == "digits" else string.ascii_lowercase
    return "".join(random.SystemRandom().choice(alphabet) for _ in range(variable.length or 10))


def as_number(value: Any) -> float | None:
    """Of a number, or of a text that is one, such as "$1,241.50". "Error 500" is none."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    found = _NUMBER.fullmatch(value.strip()) if isinstance(value, str) else None
    return float(re.sub(r"[^-\d.]", "", found[0].replace("−", "-"))) if found else None


class Variables:
    def __init__(self, plan: Plan, shared: dict[str, str] | None, secrets: Mapping[str, str]) -> None:
        """`shared` holds the generated values that the checks of a serial describe have in common."""
        self._plan = plan
        variables = {UNIQUE: Variable(kind="letters", length=8)} | plan.variables
        self.generated = {name: generate(one) for name, one in variables.items() if one.is_generated}
        for name in self.generated:
            if shared is not None and variables[name].shared:
                self.generated[name] = shared.setdefault(name, self.generated[name])
        self._secrets = {name: secrets.get(name, "") for name, one in plan.variables.items() if one.kind == "secret"}
        self._variables = dict(plan.variables)  # and the agent's formulas
        self._values = Values(self._variables, self.generated | self._secrets)
        self._page_readings = set(plan.page_readings)
        self._supplied: dict[str, int] = {}  # each value that the agent supplied, and at which of the plan's items
        self._live: set[str] = set()  # the live values whose formulas the agent wrote
        self._found: set[str] = set()  # the agent's values by which something was found on the page

    @contextmanager
    def _as_outcome(self) -> Iterator[None]:
        """A formula that throws is a miss, since the test would throw there too."""
        try:
            yield
        except ThrownError as error:
            raise Missed(f"{THROWS}: {error}") from None
        except FormulaError as error:
            raise Unsupported(f"A value can't be worked out: {error}.") from None

    @property
    def values(self) -> Mapping[str, Any]:
        """All but the formulas."""
        return self._values.given

    def fill(self, thing: T) -> T:
        """For showing or searching. A secret, and what can't be worked out, stay placeholders."""
        public = {name: value for name, value in self.values.items() if name not in self._secrets}
        with suppress(FormulaError):
            return (Values(self._variables, public) if self._secrets else self._values).fill(thing)
        return thing

    def resolve(self, thing: T) -> T:
        """For carrying out or measuring. Raises Missed or Unsupported if a formula fails."""
        with self._as_outcome():
            if not isinstance(thing, Expectation) or thing.is_about_value:
                return self._values.fill(thing)
            typed: Any = self._with_number(thing) if MATCHERS[thing.matcher].expects == "number" else thing
            return self._values.for_browser(typed)  # type: ignore[return-value]

    def shown(self, expectation: Expectation) -> Expectation:
        """With the value that it is compared with, where that is one that a person can read."""
        with suppress(FormulaError):
            if isinstance(expected := expectation.expected, Captured) and not expected.plus:
                value = self._values[expected.name]
                is_plain = all(
                    isinstance(one, str | int | float) for one in (value if isinstance(value, list) else [value])
                )
                return expectation.model_copy(update={"expected": value}) if is_plain else expectation
        return expectation

    def unfill(self, thing: T) -> T:
        """Put placeholders back where this run's generated values stand, so that a replay gets new ones."""

        def take(text: str, _: bool) -> str:
            for name, value in sorted(self.generated.items(), key=lambda pair: -len(pair[1])):
                text = text.replace(value, placeholder(name)) if len(value) >= 4 else text
            return text

        return map_texts(thing, take)

    def has(self, name: str) -> bool:
        return name in self.values or (name in self._variables and self._variables[name].kind == "formula")

    def inputs(self, thing: object) -> list[str]:
        return self._values.inputs(thing)

    def unbound(self, thing: Action | Expectation | Locator) -> list[str]:
        return self._values.missing(thing)

    def false_condition(self, item: PlanItem) -> str:
        """The first condition that keeps the test from coming to this item, or ""."""
        return next((name for name in item.when if not self.is_true(name)), "")

    def decide(self, expectation: Expectation, instead: Mapping[str, Any] | None = None) -> tuple[bool, str]:
        """Whether a value matcher holds, and the value. `instead` are other values for some of its inputs."""
        values = Values(self._variables, {**self.values, **(instead or {})})
        with self._as_outcome():
            subject, expected = values[expectation.subject], expectation.expected
            wanted = values[expected.name] if isinstance(expected, Captured) else expected
            # The agent reads and gives only text, also where the spec has `Number(…)` or a boolean.
            takes_number = MATCHERS[expectation.matcher].expects == "number"
            if self._is_agents(expectation.subject) and isinstance(subject, str):
                is_numeric = (takes_number or type(wanted) in (int, float)) and expectation.matcher != "toHaveLength"
                if is_numeric and (number := as_number(subject)) is not None:
                    values.given[expectation.subject] = subject = number
            if any(map(self._is_agents, self.inputs(expectation))):
                if takes_number or type(subject) in (int, float):
                    expectation = self._with_number(expectation)
                elif isinstance(subject, bool) and isinstance(text := values.fill(wanted), str):
                    expectation = expectation.model_copy(
                        update={"expected": {"true": True, "false": False}.get(text, text)}
                    )
            outcome = values.decide(expectation)
        return outcome.held, outcome.actual

    def _is_agents(self, name: str) -> bool:
        return name not in self._plan.variables or self._plan.variables[name].kind == "unknown"

    def _with_number(self, expectation: Expectation) -> Expectation:
        expected = expectation.expected
        if isinstance(expected, Captured) and self._is_agents(expected.name):
            number, plus = as_number(self._values[expected.name]), expected.plus
        else:
            number, plus = as_number(self.fill(expected)) if isinstance(expected, str) else None, 0
        if number is None:
            return expectation
        return expectation.model_copy(
            update={"expected": int(total) if (total := float(number + plus)).is_integer() else total}
        )

    def is_absence(self, expectation: Expectation) -> bool:
        """Like `Expectation.is_absence`, and also for a value that rests on a reading of nothing."""
        if not expectation.is_about_value:
            with suppress(Missed, Unsupported):
                expectation = self.resolve(expectation)
            return expectation.is_absence
        if not expectation.subject:
            return expectation.is_absence
        inputs = self.page_inputs(expectation.subject)
        return bool(inputs) and (expectation.is_absence or any(map(self.is_nothing, inputs)))

    def page_inputs(self, name: str) -> list[str]:
        """The readings behind a value, less whether a control is enabled: that control is there, and says so."""
        states = {one.name for one in self._plan.actions if one.kind == "capture" and one.values == ("enabled",)}
        return [one for one in self.inputs(placeholder(name)) if one in self._page_readings and one not in states]

    def is_nothing(self, name: str) -> bool:
        value = self.values.get(name, True)
        return value in _NOTHING or (isinstance(value, list) and len(value) == 1 and value[0] in _NOTHING)

    def secrets_in(self, thing: object) -> list[str]:
        return [name for name in self.inputs(thing) if name in self._secrets]

    def evaluate(self, formula: str) -> Any:
        """As JSON would carry it."""
        with self._as_outcome():
            return json.loads(self._values.evaluate(f"JSON.stringify({formula}) ?? 'null'"))

    def is_true(self, name: str) -> bool:
        return bool(self.evaluate(f"!!{placeholder(name)}"))

    def holds_for(self, condition: str, name: str, value: Any) -> bool:
        """Whether a formula is true while this variable has this value."""
        with suppress(FormulaError):
            return bool(Values(self._variables, {**self.values, name: value}).evaluate(f"!!{placeholder(condition)}"))
        return False

    def define(self, name: str, formula: str) -> Any:
        """Add a formula of the agent's, and give its value."""
        variables = self._variables | {name: Variable(kind="formula", formula=formula)}
        values = Values(variables, self.values)
        with self._as_outcome():
            value = values[name]
        self._variables, self._values = variables, values
        self._found.add(name)
        return value

    def give_live(self, name: str, value: Any, is_agents: bool) -> None:
        self._values.given[name] = value
        self._live.update([name] if is_agents else [])
        self._found.discard(name)

    def chosen_in(self, thing: object) -> list[str]:
        """The variables in it whose values the agent gave, or wrote the formulas for."""
        return self._plan.chosen_in(thing) + [name for name in variables_in(thing) if name in self._live]

    def chosen_for(self, expectation: Expectation) -> list[str]:
        """The agent's values in an expectation, or in the steps that captured what it rests on."""
        inputs = self.inputs(expectation)
        captures = [one for one in self._plan.actions if one.kind == "capture" and one.name in inputs]
        return self.chosen_in(expectation) + self.chosen_in(captures)

    def unproven_in(self, expectation: Expectation) -> list[str]:
        """The agent's values in it by which nothing has been found, so that their absence would prove nothing."""
        return [name for name in self.chosen_for(expectation) if name not in self._found]

    def supplied_at(self, position: int) -> list[str]:
        return [name for name, where in self._supplied.items() if where == position]

    def capture(self, name: str, value: Any, *, is_of_page: bool = False) -> None:
        self._page_readings.update([name] if is_of_page else [])
        self._values.given[name] = value
        self._found.add(name)

    def note_found(self, names: Iterable[str]) -> None:
        self._found.update(names)

    def supply(self, values: Mapping[str, str], position: int) -> None:
        given = self._values.given
        for name, value in values.items():
            variable, filled = self._plan.variables.get(name), self.fill(value)
            if not variable or variable.kind != "unknown":
                raise Refusal(f"{placeholder(name)} is not a value for you to supply.")
            if given.get(name, filled) != filled and self._supplied.get(name) != position:
                raise Refusal(f"{placeholder(name)} is {given[name]!r}, and stays so.")
            if self.secrets_in(value):
                raise Refusal("A secret can only be typed, by its placeholder.")
            if not filled.strip():
                raise Refusal(f"{placeholder(name)} can't be blank.")
            if given.get(name) != filled:
                self._found.discard(name)
            given[name] = filled
            self._supplied.setdefault(name, position)

    def withdraw(self, position: int) -> None:
        """Forget what was supplied from this item on: it did not fit, or a loop goes round again."""
        for name in [name for name, where in self._supplied.items() if where >= position]:
            del self._supplied[name], self._values.given[name]
