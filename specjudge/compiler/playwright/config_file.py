"""`playwright.config.*`, read by the same rules as a spec.

A config often depends on the environment. It is read once with an empty one, which gives its values, and then once
for each way that its conditions can go, which shows what may be otherwise.
"""

from specjudge.compiler.javascript import modules
from specjudge.compiler.javascript.extents import TooComplexError
from specjudge.compiler.javascript.inference import truth
from specjudge.compiler.javascript.values import OPEN, Array, Call, Imported, Module, Obj, Unknown, Value
from specjudge.compiler.javascript.walk import Loader
from specjudge.compiler.playwright.dispatch import PlaywrightWalk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.imports import Sources
from specjudge.specs.syntax import MalformedError, SourceFile

MAX_CONDITIONS = 5  # further ones stay unknown, and so does what depends on them
Table = dict[str, Value]


def read_variants(sources: Sources, file: SourceFile) -> list[Table]:
    variants = [_Reading(None).of(sources, file)]
    waiting: list[list[bool]] = [[]]
    while waiting:
        reading = _Reading(given := waiting.pop())
        variants.append(reading.of(sources, file))
        taken = list(reading.assumed.values())
        waiting += [[*taken[:index], True] for index in range(len(given), len(taken))]
    return variants


class _Reading:
    def __init__(self, given: list[bool] | None) -> None:
        """`given` are the answers to its first conditions. None stands for the empty environment."""
        self._given = given
        self.assumed: dict[Unknown, bool] = {}
        self.process = Obj({"env": Obj(), OPEN: Unknown("process", path="process")}) if given is None else None

    def of(self, sources: Sources, file: SourceFile) -> Table:
        loader = modules.Modules(sources, lambda loader, module: _ConfigWalk(loader, module, self))
        if self.process:
            self.process.fields["env"] = Obj(dict(loader.environment))
            loader.globals["process"] = self.process
        try:
            module = loader.run(file)
            return table(modules.exported_default(_ConfigWalk(loader, module, self), module))
        except (TooComplexError, MalformedError, RecursionError):
            return {OPEN: True}

    def assume(self, condition: Unknown) -> bool | None:
        if condition.opposite:
            return None if (known := self.assume(condition.opposite)) is None else not known
        if condition not in self.assumed and self._given is not None and (count := len(self.assumed)) < MAX_CONDITIONS:
            self.assumed[condition] = count < len(self._given) and self._given[count]
        return self.assumed.get(condition)


class _ConfigWalk(PlaywrightWalk):
    def __init__(self, loader: Loader, module: Module, reading: _Reading) -> None:
        super().__init__(loader, module)
        self._reading = reading

    def truth(self, value: Value) -> bool | None:
        return self._reading.assume(value) if isinstance(value, Unknown) else truth(value)

    def host_export(self, wanted: Imported) -> Value | None:
        if (process := self._reading.process) and wanted.specifier.removeprefix("node:") == "process":
            return process if wanted.name in ("*", "default") else process.fields.get(wanted.name)
        return super().host_export(wanted)

    def host_call(self, callee: Value, call: Call) -> Value | None:
        if isinstance(callee, Unknown) and callee.path.split(".")[-1] == "defineConfig" and call.args:
            merged = table(call.args[0])
            for more in call.args[1:]:
                merged = _merged(merged, table(more), "use", "expect", "projects")
            return Obj(merged) if call.args[1:] else call.args[0]
        return super().host_call(callee, call)


def table(value: Value) -> Table:
    return dict(value.fields) if isinstance(value, Obj) else {} if value in (None, UNDEFINED) else {OPEN: True}


def setting(key: str, *tables: Table) -> Value:
    """From the first table that has it."""
    for one in tables:
        if one.get(key, UNDEFINED) is not UNDEFINED:
            return one[key]
        if key not in one and OPEN in one:
            return Unknown(key)
    return UNDEFINED


def overlaid(base: Table, more: Table) -> Table:
    """`{...base, ...more}`"""
    return ({key: Unknown(key) for key in base} if OPEN in more else base) | more


def _merged(base: Table, more: Table, *deeper: str) -> Table:
    """As `defineConfig` merges two configs, or two projects of one name."""
    merged = overlaid(base, more)
    for key in deeper:
        ours, theirs = setting(key, base), setting(key, more)
        if key != "projects":
            merged[key] = Obj(overlaid(table(ours), table(theirs)))
        elif ours is not UNDEFINED or theirs is not UNDEFINED:
            merged[key] = _merged_projects(ours, theirs)
    return merged


def _merged_projects(*sides: Value) -> Value:
    ours, theirs = (side.items if isinstance(side, Array) else () if side is UNDEFINED else None for side in sides)
    if ours is None or theirs is None:
        return Unknown("projects")
    overrides = {setting("name", table(project)): project for project in theirs}
    kept = [Obj(_merged(one, table(overrides.pop(setting("name", one), UNDEFINED)), "use")) for one in map(table, ours)]
    return Array([*kept, *overrides.values()])
