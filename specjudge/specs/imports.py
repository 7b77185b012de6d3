"""Resolving imports to files inside the project."""

import posixpath
from dataclasses import dataclass, field

import json5

from specjudge.config import Config, read_text
from specjudge.domain.errors import UsageError
from specjudge.specs.packages import Packages
from specjudge.specs.syntax import SourceFile

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".json")
_TYPED = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_MAX_EXTENDS = 8


@dataclass
class _Aliases:
    base: str | None = None  # `baseUrl`
    paths: dict[str, list[str]] = field(default_factory=dict)
    folder: str = ""  # of the tsconfig that holds `paths`


class Sources:
    """The project's files. Paths are relative to its root."""

    def __init__(self, config: Config) -> None:
        self.config, self.root = config, config.root.resolve()
        self._packages = Packages(self.root)
        self._aliases: dict[str, _Aliases] = {}
        self._resolved: dict[tuple[str, str], str | None] = {}
        self.replacements = dict(self._replaced(*pair) for pair in config.replace.items())

    def _replaced(self, original: str, replacement: str) -> tuple[str, str]:
        """A file's path or a package's name, and the path of what is read in its place."""
        file, path = (self.resolve("", f"./{name}") for name in (original, replacement))
        if not path:
            raise UsageError(
                f"[replace] names {replacement}, which is no TypeScript or JavaScript file of the project."
            )
        if not file and (original.startswith((".", "/")) or original.endswith((".ts", ".tsx"))):
            raise UsageError(
                f"[replace] names {original}, which is no file of the project. Paths start from {self.root}."
            )
        if file == path:
            raise UsageError(f"[replace] names {original} as its own replacement.")
        return file or original, path

    def replacement(self, importer: str, specifier: str) -> str | None:
        """Inside a replacement, the module that it replaces is the original."""
        if not self.replacements:
            return None
        names = (self.resolve(importer, specifier), specifier, specifier.removeprefix("node:"))
        found = next((self.replacements[name] for name in names if name in self.replacements), None)
        return None if found == importer else found

    def parse(self, path: str) -> SourceFile:
        text = read_text(self.root / path)
        return SourceFile(path, f"export default {text}" if path.endswith(".json") else text)

    def text_or_nothing(self, path: str) -> str:
        try:
            return read_text(self.root / path)
        except UsageError:
            return ""

    def resolve(self, importer: str, specifier: str) -> str | None:
        """None for a package, and for a file that is missing or outside the project."""
        key = (posixpath.dirname(importer), specifier)
        if key not in self._resolved:
            files = (file for stem in self._stems(*key) for file in _spellings(posixpath.normpath(stem)))
            self._resolved[key] = next(filter(self.holds, files), None)
        return self._resolved[key]

    def holds(self, path: str) -> bool:
        try:
            file = self.root / path
            inside = file.is_file() and file.resolve().is_relative_to(self.root)
        except (OSError, ValueError):
            return False
        return inside and "node_modules" not in path.split("/")

    def _stems(self, folder: str, specifier: str) -> list[str]:
        if specifier.startswith("."):
            return [posixpath.join(folder, specifier)]
        aliases = self._aliases_for(folder)
        base = aliases.folder if aliases.base is None else aliases.base
        stems = []
        for alias in sorted(aliases.paths, key=lambda alias: ("*" in alias, -alias.find("*"))):
            before, star, after = alias.partition("*")
            if specifier == alias or (star and specifier.startswith(before) and specifier.endswith(after)):
                middle = specifier.removeprefix(before).removesuffix(after)
                stems += [posixpath.join(base, target.replace("*", middle)) for target in aliases.paths[alias]]
        stems += [] if aliases.base is None else [posixpath.join(base, specifier)]
        return stems + self._packages.stems(folder, specifier)

    def _aliases_for(self, folder: str) -> _Aliases:
        if folder not in self._aliases:
            files = (posixpath.join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
            if file := next(filter(self.holds, files), None):
                self._aliases[folder] = self._read_aliases(file, _Aliases(), [])
            else:
                parent = posixpath.dirname(folder)
                self._aliases[folder] = _Aliases() if parent == folder else self._aliases_for(parent)
        return self._aliases[folder]

    def _read_aliases(self, file: str, aliases: _Aliases, seen: list[str]) -> _Aliases:
        if file in seen or len(seen) > _MAX_EXTENDS:
            return aliases
        seen.append(file)
        try:
            settings = json5.loads(read_text(self.root / file))
        except (UsageError, ValueError, RecursionError):
            return aliases  # imports that need it stay unread, and so become gaps
        if not isinstance(settings, dict):
            return aliases
        folder = posixpath.dirname(file)
        extends = settings.get("extends")
        for parent in extends if isinstance(extends, list) else [extends]:
            stem = posixpath.normpath(posixpath.join(folder, str(parent)))
            if found := next(filter(self.holds, (stem, f"{stem}.json")), None):
                self._read_aliases(found, aliases, seen)
        if isinstance(options := settings.get("compilerOptions"), dict):
            if isinstance(base := options.get("baseUrl"), str):
                aliases.base = posixpath.join(folder, base)
            if isinstance(paths := options.get("paths"), dict):
                aliases.paths = {alias: list(map(str, to)) for alias, to in paths.items() if isinstance(to, list)}
                aliases.folder = folder
        return aliases


def _spellings(stem: str) -> list[str]:
    bare, suffix = posixpath.splitext(stem)
    as_written = [stem] if suffix in _SUFFIXES else []
    typed = [bare + other for other in _TYPED.get(suffix, ())]
    indexes = [posixpath.normpath(f"{stem}/index{other}") for other in _SUFFIXES]
    return [*as_written, *typed, *(stem + other for other in _SUFFIXES), *indexes]
