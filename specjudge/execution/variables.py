"""The values of a check's placeholders: generated, read from the page, or supplied by the agent."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Plan, Variable
from specjudge.domain.vocabulary import Action, Expectation, Locator, placeholder, variables_in
from specjudge.execution.values import fill, generate, unfill

T = TypeVar("T")
UNIQUE = "unique"  # a generated value that the agent may use in names


class Variables:
    def __init__(self, plan: Plan, shared: dict[str, str] | None) -> None:
        """`shared` holds the generated values that the checks of a serial describe have in common."""
        self._plan = plan
        variables = {UNIQUE: Variable(kind="letters", length=8)} | plan.variables
        self.generated = {name: generate(one) for name, one in variables.items() if one.is_generated}
        for name in self.generated:
            if shared is not None and variables[name].shared:
                self.generated[name] = shared.setdefault(name, self.generated[name])
        self._values: dict[str, Any] = dict(self.generated)
        self._supplied: dict[str, int] = {}  # each value that the agent supplied, and at which of the plan's items
        self._found: set[str] = set()  # the agent's values by which something was found on the page

    @property
    def values(self) -> Mapping[str, Any]:
        return self._values

    def fill(self, thing: T) -> T:
        return fill(thing, self._values)

    def unfill(self, thing: T) -> T:
        return unfill(thing, self.generated)

    def unbound(self, thing: Action | Expectation | Locator) -> list[str]:
        return [name for name in variables_in(thing) if name in self._plan.variables and name not in self._values]

    def chosen_for(self, expectation: Expectation) -> list[str]:
        """The agent's values in an expectation, or in the step that captured its subject."""
        captures = [one for one in self._plan.actions if one.kind == "capture" and one.name == expectation.subject]
        return self._plan.chosen_in(expectation) + self._plan.chosen_in(captures)

    def unproven_in(self, expectation: Expectation) -> list[str]:
        """The agent's values in it by which nothing has been found, so that their absence would prove nothing."""
        return [name for name in self.chosen_for(expectation) if name not in self._found]

    def supplied_at(self, position: int) -> list[str]:
        return [name for name, where in self._supplied.items() if where == position]

    def capture(self, name: str, value: Any) -> None:
        self._values[name] = value
        self._found.add(name)

    def note_found(self, names: Iterable[str]) -> None:
        self._found.update(names)

    def supply(self, values: Mapping[str, str], position: int) -> None:
        for name, value in values.items():
            variable, filled = self._plan.variables.get(name), self.fill(value)
            if not variable or variable.kind != "unknown":
                raise Refusal(f"{placeholder(name)} is not a value for you to supply.")
            if self._values.get(name, filled) != filled and self._supplied.get(name) != position:
                raise Refusal(f"{placeholder(name)} is {self._values[name]!r}, and stays so.")
            if not filled.strip():
                raise Refusal(f"{placeholder(name)} can't be blank.")
            if self._values.get(name) != filled:
                self._found.discard(name)
            self._values[name] = filled
            self._supplied.setdefault(name, position)

    def withdraw(self, position: int) -> None:
        """Forget what was supplied from this item on: it did not fit, or a loop goes round again."""
        for name in [name for name, where in self._supplied.items() if where >= position]:
            del self._supplied[name], self._values[name]
