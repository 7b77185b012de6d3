"""Modules: each one's top level is walked once, when something that it exports is first used."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from specjudge.compiler import bindings, statements
from specjudge.compiler.declarations import Collector
from specjudge.compiler.extents import TooComplexError
from specjudge.compiler.inference import derive, unknown_code
from specjudge.compiler.values import (
    OPEN,
    UNDEFINED,
    Array,
    Call,
    ExpectApi,
    Function,
    Handle,
    Imported,
    Obj,
    Scope,
    TestApi,
    Unknown,
    Value,
    holds_code,
)
from specjudge.domain.errors import UsageError
from specjudge.specs.constants import PROJECT
from specjudge.specs.imports import Sources
from specjudge.specs.syntax import Node, SourceFile, string_value

if TYPE_CHECKING:
    from specjudge.compiler.walk import Walk

MAX_IMPORT_DEPTH = 12
_PLAYWRIGHT = ("@playwright/test", "playwright/test")
_PACKAGES = {"@faker-js/faker": "", "faker": "faker", "path/posix": "path"}
_REGISTERS = re.compile(r"^\w+\.((before|after)(Each|All)|use)\(", re.MULTILINE)
Found = tuple[Value, tuple[Node, ...]]  # a value, and the source that it came from


@dataclass(eq=False)
class Module:
    file: SourceFile
    scope: Scope
    collector: Collector
    exports: dict[str, str | Imported] = field(default_factory=dict)  # to the name in its scope
    stars: list[Imported] = field(default_factory=list)
    edits: dict[Node, None] = field(default_factory=dict)  # statements that change its variables as it loads
    changes: dict[tuple[str, bool], bool] = field(default_factory=dict)


class Modules:
    def __init__(self, sources: Sources, new_walk: Callable[[Modules, Collector], Walk]) -> None:
        self.sources = sources
        self.notes: dict[str, None] = {}
        self._new_walk = new_walk
        self._by_path: dict[str, Module | None] = {}
        self._by_file: dict[SourceFile, Module] = {}
        self._registers: dict[str, bool] = {}
        self._globals: dict[str, Unknown] = {}
        self._depth = 0

    def run(self, file: SourceFile, *, is_spec: bool = False) -> Module:
        scope = Scope(None, shared=True, is_function=True)
        exports = Obj()
        scope.fields.update({"exports": exports, "module": Obj({"exports": exports})})
        module = self._by_file[file] = Module(file, scope, Collector(file))
        if not is_spec:
            self._by_path[file.path] = module
        self.notes.update({f"{error.where}: this part can't be parsed.": None for error in file.errors[:5]})
        walk = self._new_walk(self, module.collector)
        # Imports are bound before anything runs, wherever they stand.
        nodes = sorted(file.root.children, key=lambda node: node.type != "import_statement")
        statements.run_all(walk, nodes, scope)
        module.collector.keep_effects(walk, 0)
        return module

    def release(self, file: SourceFile) -> None:
        self._by_file.pop(file, None)

    def of(self, node: Node) -> Module:
        return self._by_file[node.file]

    def folder_of(self, node: Node) -> str:
        return posixpath.join(f"/{PROJECT}", posixpath.dirname(node.file.path))

    def global_value(self, node: Node) -> Value:
        match node.text:
            case "test" | "it":
                return TestApi()
            case "describe" | "beforeEach" | "afterEach" | "beforeAll" | "afterAll":
                return TestApi(path=(node.text,))
            case "expect":
                return ExpectApi()
            case "__dirname":
                return self.folder_of(node)
        return self._named(node.text)

    def _named(self, path: str) -> Unknown:
        if path not in self._globals:
            self._globals[path] = Unknown(path, path=path)
        return self._globals[path]

    def changes(self, file: SourceFile, name: str, *, fields_only: bool) -> bool:
        known = self._by_file[file].changes
        if (name, fields_only) not in known:
            known[name, fields_only] = bindings.changes(file, name, fields_only=fields_only)
        return known[name, fields_only]

    def load(self, walk: Walk, node: Node, specifier: str) -> Module | None:
        if (path := self.sources.resolve(node.file.path, specifier)) is None:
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
        if module and walk.collector:
            walk.collector.inherit(module.collector)
        return module

    def registers_hooks(self, node: Node, specifier: str) -> bool:
        if (path := self.sources.resolve(node.file.path, specifier)) is None:
            return False
        if path not in self._registers:
            self._registers[path] = _REGISTERS.search(self.sources.text_or_nothing(path)) is not None
        return self._registers[path]

    def imported(self, walk: Walk, wanted: Imported, seen: tuple[Imported, ...] = ()) -> Found:
        if wanted in seen or len(seen) > MAX_IMPORT_DEPTH:
            return unknown_code(wanted.name), ()
        if (module := self.load(walk, wanted.node, wanted.specifier)) is None:
            is_refused = self.sources.resolve(wanted.node.file.path, wanted.specifier) is not None
            return unknown_code(wanted.name) if is_refused else self._from_package(wanted), ()
        if wanted.name == "*":
            return self._namespace(module, wanted), ()
        return self._export(walk, module, wanted.name, (*seen, wanted)) or (unknown_code(wanted.name), ())

    def _export(self, walk: Walk, module: Module, name: str, seen: tuple[Imported, ...]) -> Found | None:
        local = module.exports.get(name)
        value = module.scope.fields.get(local) if isinstance(local, str) else local
        if isinstance(value, Imported):
            return self.imported(walk, value, seen)
        if isinstance(local, str) and local in module.scope.fields:
            origins = (module.scope.origins or {}).get(local, ())
            is_data = isinstance(value, Array) or (isinstance(value, Obj) and not holds_code(value))
            if (module.scope.is_variable(local) and self.changes(module.file, local, fields_only=False)) or (
                is_data and self.changes(module.file, local, fields_only=True)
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
                if (inner := self.load(walk, star.node, star.specifier)) is None:
                    packages.append(Imported(star.node, star.specifier, name))
                elif exported := self._export(walk, inner, name, (*seen, star)):
                    return exported
        return (self._from_package(packages[0]), ()) if packages else None

    def _namespace(self, module: Module, whole: Imported) -> Value:
        if not module.exports and not module.stars and not isinstance(common := _common_exports(module), Obj):
            return common
        return Obj({OPEN: whole})  # `bindings.member` imports each field as it is asked for

    def _from_package(self, wanted: Imported) -> Value:
        package, name = wanted.specifier.removeprefix("node:"), wanted.name
        if package in _PLAYWRIGHT:
            known: dict[str, Value] = {
                "test": TestApi(), "default": TestApi(), "expect": ExpectApi(), "request": Handle("request"),
                **{merge: self._named(f"playwright.{merge}") for merge in ("mergeTests", "mergeExpects")},
            }  # fmt: skip
            return Obj({**known, OPEN: True}) if name == "*" else known.get(name) or self._named(f"playwright.{name}")
        if name == "expect":
            return ExpectApi()
        if re.fullmatch(r"test|\w+Test", name):
            return TestApi(unread=wanted.node)
        prefix = _PACKAGES.get(package, package)
        path = prefix if name in ("*", "default") else f"{prefix}.{name}".lstrip(".")
        return Unknown(name if name not in ("*", "default") else package, path=path or package)

    def required(self, walk: Walk, it: Call) -> Value:
        if not isinstance(specifier := it.arg(0), str):
            walk.gap("value", "which module this loads can't be worked out from the source", it.node)
            return Unknown(it.node.text)
        return self.imported(walk, Imported(it.node, specifier, "*"))[0]

    def merge_tests(self, it: Call) -> TestApi:
        merged = TestApi()
        for api in it.args:
            merged.fixtures.update(api.fixtures if isinstance(api, TestApi) else {})
            merged.unread = merged.unread or (api.unread if isinstance(api, TestApi) else it.node)
        return merged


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
    if clause.type == "string" or walk.modules.registers_hooks(node, specifier):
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
