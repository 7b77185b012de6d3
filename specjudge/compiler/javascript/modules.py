"""Modules: each one's top level is walked once, when something that it exports is first used."""

import math
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from specjudge.compiler.javascript import bindings
from specjudge.compiler.javascript.extents import TooComplexError
from specjudge.compiler.javascript.inference import (
    derive,
    unknown_code,
)
from specjudge.compiler.javascript.values import (
    OPEN,
    PROJECT,
    Array,
    Function,
    Imported,
    Module,
    Obj,
    Scope,
    Secret,
    Unknown,
    Value,
    holds_code,
)
from specjudge.compiler.javascript.walk import Found, Walk
from specjudge.domain.errors import UsageError
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.imports import Sources
from specjudge.specs.syntax import (
    Node,
    SourceFile,
    string_value,
)

MAX_IMPORT_DEPTH = 12
_PACKAGES = {"@faker-js/faker": "", "faker": "faker", "path/posix": "path"}
# A module that does this as it loads matters even if nothing that it exports is used.
_REGISTERS = re.compile(r"^\w+\.((before|after)(Each|All)|use)\(|\.prototype\b[\w.]*\s*[=,]", re.MULTILINE)


class Modules:
    def __init__(
        self, sources: Sources, new_walk: Callable[["Modules", Module], Walk], *, reads_data: bool = False
    ) -> None:
        self.sources, self._reads_data = sources, reads_data
        self.notes: dict[str, None] = {}
        self._new_walk = new_walk
        self._by_path: dict[str, Module | None] = {}
        self._by_file: dict[SourceFile, Module] = {}
        self._registers: dict[str, bool] = {}
        self.globals: dict[str, Value] = {"NaN": math.nan, "Infinity": math.inf}
        self._depth = 0
        config = sources.config
        self.environment: dict[str, Value] = {
            name: Secret(f"process.env.{name}")
            if name in config.secret_names
            else UNDEFINED
            if value is False
            else value
            for name, value in config.env.items()
        }

    def run(self, file: SourceFile, *, is_spec: bool = False) -> Module:
        scope = Scope(None, shared=True, is_function=True)
        exports = Obj()
        scope.fields.update({"exports": exports, "module": Obj({"exports": exports})})
        module = self._by_file[file] = Module(file, scope)
        if not is_spec:
            self._by_path[file.path] = module
        self.notes.update({f"{error.where}: this part can't be parsed.": None for error in file.errors[:5]})
        walk = self._new_walk(self, module)
        # Imports are bound before anything runs, wherever they stand.
        nodes = sorted(file.root.children, key=lambda node: node.type != "import_statement")
        bindings.hoist_variables(file.root, scope)
        walk.run_all(nodes, scope)
        module.prototype_edit = walk.prototype_edit
        walk.module_loaded()
        return module

    def release(self, file: SourceFile) -> None:
        self._by_file.pop(file, None)

    def of(self, node: Node) -> Module:
        return self._by_file[node.file]

    def data_file(self, path: str) -> str | None:
        """The text of one of the project's JSON files. Never for a plan: it may be a session, and plans are shared."""
        path = posixpath.normpath(path).removeprefix(f"{PROJECT}/")
        is_readable = self._reads_data and path.endswith(".json") and self.sources.holds(path)
        return self.sources.text_or_nothing(path) if is_readable else None

    def global_value(self, node: Node) -> Value:
        if node.text == "__dirname":
            return posixpath.join(PROJECT, posixpath.dirname(node.file.path))
        if node.text not in self.globals:
            self.globals[node.text] = Unknown(node.text, path=node.text)
        return self.globals[node.text]

    def load(self, walk: Walk, node: Node, specifier: str) -> Module | None:
        return self._load(walk, node, self._path(node, specifier))

    def _path(self, node: Node, specifier: str) -> str | None:
        return self.sources.replacement(node.file.path, specifier) or self.sources.resolve(node.file.path, specifier)

    def _load(self, walk: Walk, node: Node, path: str | None) -> Module | None:
        if path is None:
            return None
        if path not in self._by_path:
            if self._depth >= MAX_IMPORT_DEPTH:
                self.notes[f"{node.where}: imports go more than {MAX_IMPORT_DEPTH} deep, so {path} is not read."] = None
                return None
            self._depth += 1
            try:
                self.run(self.sources.parse(path))
            except (UsageError, TooComplexError) as error:
                self._by_path[path] = None
                self.notes[f"{node.where}: {path} is not read: {error}"] = None
            finally:
                self._depth -= 1
        module = self._by_path[path]
        if module:
            walk.prototype_edit = walk.prototype_edit or module.prototype_edit
            walk.module_used(module)
        return module

    def acts_on_load(self, node: Node, specifier: str) -> bool:
        if (path := self._path(node, specifier)) is None:
            return False
        if path not in self._registers:
            self._registers[path] = _REGISTERS.search(self.sources.text_or_nothing(path)) is not None
        return self._registers[path]

    def imported(self, walk: Walk, wanted: Imported, seen: tuple[Imported, ...] = ()) -> Found:
        if wanted in seen or len(seen) > MAX_IMPORT_DEPTH:
            return unknown_code(wanted.name), ()
        if replaced := self._replaced(walk, wanted, seen):
            return replaced
        path = self.sources.resolve(wanted.node.file.path, wanted.specifier)
        if (module := self._load(walk, wanted.node, path)) is None:
            return unknown_code(wanted.name) if path else _from_package(walk, wanted), ()
        if wanted.name == "*":
            return self._namespace(module, wanted), ()
        return self._export(walk, module, wanted.name, (*seen, wanted)) or (unknown_code(wanted.name), ())

    def _replaced(self, walk: Walk, wanted: Imported, seen: tuple[Imported, ...]) -> Found | None:
        """None for what the replacement does not export, which then comes from the original."""
        if not (path := self.sources.replacement(wanted.node.file.path, wanted.specifier)):
            return None
        if (module := self._load(walk, wanted.node, path)) is None:
            return unknown_code(wanted.name), ()
        if wanted.name == "*":
            return self._namespace(module, wanted), ()
        found = self._export(walk, module, wanted.name, (*seen, wanted))
        return found and (found[0], (*found[1], module.file.root))

    def _export(self, walk: Walk, module: Module, name: str, seen: tuple[Imported, ...]) -> Found | None:
        local = module.exports.get(name)
        value = module.scope.fields.get(local) if isinstance(local, str) else local
        if isinstance(value, Imported):
            return self.imported(walk, value, seen)
        if isinstance(local, str) and local in module.scope.fields:
            origins = (module.scope.origins or {}).get(local, ())
            is_data = isinstance(value, Array) or (isinstance(value, Obj) and not holds_code(value))
            if (module.scope.is_variable(local) and bindings.changes(module, local, fields_only=False)) or (
                is_data and bindings.changes(module, local, fields_only=True)
            ):
                value = derive(name, value)  # the module's own functions change it
            return value, origins if isinstance(value, Function) else (*origins, *module.edits)
        common = _common_exports(module)
        if not module.exports and (name == "default" or (isinstance(common, Obj) and name in common.fields)):
            found = common.fields[name] if isinstance(common, Obj) and name in common.fields else common
            return found, _data_of(module)
        packages = []
        for star in module.stars:
            if star not in seen and len(seen) <= MAX_IMPORT_DEPTH:
                wanted, path = replace(star, name=name), self.sources.resolve(star.node.file.path, star.specifier)
                if replaced := self._replaced(walk, wanted, (*seen, star)):
                    return replaced
                if (inner := self._load(walk, star.node, path)) is None:
                    packages.append(wanted)
                elif exported := self._export(walk, inner, name, (*seen, star)):
                    return exported
        return (_from_package(walk, packages[0]), ()) if packages else None

    def _namespace(self, module: Module, whole: Imported) -> Value:
        if not module.exports and not module.stars and not isinstance(common := _common_exports(module), Obj):
            return common
        return Obj({OPEN: whole})  # `members.member` imports each field as it is asked for


def _from_package(walk: Walk, wanted: Imported) -> Value:
    if (found := walk.host_export(wanted)) is not None:
        return found
    package, name = wanted.specifier.removeprefix("node:"), wanted.name
    prefix = _PACKAGES.get(package, package)
    path = prefix if name in ("*", "default") else f"{prefix}.{name}".lstrip(".")
    value = Unknown(name if name not in ("*", "default") else package, path=path or package)
    value.package = wanted.specifier
    return value


def exported_default(walk: Walk, module: Module) -> Value:
    value = module.scope.fields.get(str(module.exports.get("default")), _common_exports(module))
    return walk.modules.imported(walk, value)[0] if isinstance(value, Imported) else value


def _common_exports(module: Module) -> Value:
    holder = module.scope.fields.get("module")
    return holder.fields.get("exports", UNDEFINED) if isinstance(holder, Obj) else UNDEFINED


def _data_of(module: Module) -> tuple[Node, ...]:
    """CommonJS doesn't tie an export to its declaration, so all that is not a function counts."""
    kinds = ("lexical_declaration", "variable_declaration", "expression_statement")
    return tuple(n for n in module.file.root.children if n.type in kinds and not re.search(r"=>|function", n.text))


def run_import(walk: Walk, node: Node, scope: Scope) -> None:
    if node.text.startswith("import type"):
        return
    clause = node.first
    specifier = string_value(node.get("source") or clause["source"])
    if clause.type == "string" or walk.modules.acts_on_load(node, specifier):
        walk.modules.load(walk, node, specifier)
    for part in clause.children if clause.type != "string" else ():
        if part.type == "identifier":
            scope.fields[part.text] = Imported(node, specifier, "default" if clause.type == "import_clause" else "*")
        elif part.type == "namespace_import":
            scope.fields[part.first.text] = Imported(node, specifier, "*")
        elif part.type == "named_imports":
            for entry in part.children:
                name = entry["name"]
                scope.fields[(entry.get("alias") or name).text] = Imported(node, specifier, name.text)


def run_export(walk: Walk, node: Node, scope: Scope) -> None:
    module = walk.modules.of(node)
    source = node.get("source")
    if node.text.startswith("export type"):
        return
    if declaration := node.get("declaration"):
        before = set(scope.fields)
        walk.execute(declaration, scope)
        names = [own.text] if (own := declaration.get("name")) else [n for n in scope.fields if n not in before]
        module.exports.update({"default" if node.has_token("default") else name: name for name in names})
    elif value := node.get("value"):
        scope.fields["default"] = walk.evaluate(value, scope)
        module.exports["default"] = "default"
        if scope.origins is not None:
            scope.origins["default"] = (node, *walk.reached)
    elif source and node.first is source:
        module.stars.append(Imported(node, string_value(source), "*"))
    elif source and node.first.type == "namespace_export":
        module.exports[node.first.first.text] = Imported(node, string_value(source), "*")
    elif node.first.type == "export_clause":
        for entry in node.first.children:
            name = entry["name"].text
            exported = Imported(node, string_value(source), name) if source else name
            module.exports[(entry.get("alias") or entry["name"]).text] = exported
