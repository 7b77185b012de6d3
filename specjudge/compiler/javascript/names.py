"""The variables of a plan."""

import re
from itertools import chain, count

from specjudge.compiler.javascript.drafts import shorten
from specjudge.compiler.javascript.inference import current
from specjudge.compiler.javascript.values import (
    BASE_URL,
    PROJECT,
    Capture,
    Computed,
    Generated,
    Regex,
    Secret,
    Template,
    Unknown,
    Value,
)
from specjudge.domain.plan import Variable, with_inputs
from specjudge.domain.vocabulary import Pattern, Text, placeholder

_UNFIT = re.compile("[⟦\ud800-\udfff]")  # it would be read as a placeholder, or could not be stored


class Names:
    """Gives each value that is known only at run time one placeholder."""

    def __init__(self) -> None:
        self._names: dict[Value, str] = {}
        self._values: dict[str, Value] = {}
        self._stand_ins: dict[Value, Unknown] = {}
        self._entering = False
        self.is_serial = False
        self.base_path = ""  # what `${baseURL}` stands for at the start of a URL
        self.variables: dict[str, Variable] = {}
        self.used: list[str] = []  # since the last item
        self.unexplained: list[str] = []
        self.is_open = False  # whether the next item needs the agent

    def of(self, value: Value) -> str:
        self.used.append(name := self._name(current(value)))
        for inner in with_inputs([name], self.variables):
            if isinstance(source := self._values[inner], Capture) and source.lost:
                self.variables[inner] = Variable(kind="unknown")
            self.is_open |= self.variables[inner].kind == "unknown"
        return name

    def _name(self, value: Value) -> str:
        if value not in self._names:
            variable, label = self._variable(value), value.label if isinstance(value, Secret) else _label(value)
            numbered = (f"{label} {number}" for number in count(2))
            name = next(name for name in chain([label], numbered) if name not in self.variables)
            self._names[value], self._values[name], self.variables[name] = name, value, variable
            if variable.kind == "unknown" and not (isinstance(value, Unknown) and value.explained):
                self.unexplained.append(placeholder(name))
        return self._names[value]

    def _variable(self, value: Value) -> Variable:
        if isinstance(value, Capture):
            return Variable(kind="unknown" if value.lost else "captured")
        if isinstance(value, Secret):
            return Variable(kind="secret")
        if isinstance(value, Computed):
            parts = (part if isinstance(part, str) else placeholder(self._name(part)) for part in value.code)
            return Variable(kind="formula", formula="".join(parts))
        if not isinstance(value, Generated) or (value.is_shared and not (self._entering or self.is_serial)):
            return Variable(kind="unknown")  # looked for before it is typed, it names what another test made
        return Variable(kind=value.kind, length=value.length, shared=value.is_shared)

    def unknown(self, value: Value) -> str:
        """A placeholder that the agent fills, though more may be known of the value."""
        if not isinstance(value, Unknown):
            value = self._stand_ins.setdefault(value, Unknown(_label(value)))
        return placeholder(self.of(value))

    def string(self, value: Value, *, url: bool = False) -> str:
        if isinstance(value, str):
            return self.unknown(value) if _UNFIT.search(value) else value.replace(f"{PROJECT}/", "")
        if isinstance(value, Template):
            return "".join(self.string(part, url=url and index == 0) for index, part in enumerate(value.parts))
        return self.base_path if value is BASE_URL and url else placeholder(self.of(value))

    def entered(self, value: Value) -> str:
        """A string that the test types into the page."""
        self._entering = True
        text = self.string(value)
        self._entering = False
        return text

    def text(self, value: Value, *, url: bool = False) -> Text:
        if isinstance(value, Regex):
            return Pattern(source=self.string(value.source), flags=value.flags)
        return self.string(value, url=url)


def _label(value: Value) -> str:
    label = value.label if isinstance(value, Unknown | Generated | Computed) else "text"
    return shorten(re.sub("[⟦⟧]", "", label), 48) or "value"
