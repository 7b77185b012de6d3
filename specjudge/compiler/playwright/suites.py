"""What a spec file declares as it loads."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from specjudge.compiler.javascript.values import Value
from specjudge.compiler.playwright.objects import TestApi
from specjudge.specs.syntax import Node, SourceFile


@dataclass(eq=False)
class Registered:
    """A hook, a `test.use` or a `test.skip(condition)`, outside any test."""

    kind: str
    value: Value
    node: Node
    sources: tuple[Node, ...]
    condition: Node | None  # the branch or loop that it stands in, if that can't be worked out


@dataclass(eq=False)
class Describe:
    parent: Describe | None = None
    title: str | None = None
    registered: list[Registered] = field(default_factory=list)
    grep_words: tuple[str | None, ...] = ()
    is_serial: bool = False
    skip_reason: str = ""

    def outermost_first(self) -> list[Describe]:
        return [*(self.parent.outermost_first() if self.parent else ()), self]


@dataclass(eq=False)
class Declaration:
    title: str
    suite: Describe
    api: TestApi
    body: Value
    node: Node
    sites: tuple[Node, ...]  # the calls in the spec that led to it, outermost first: describes, wrappers, itself
    sources: tuple[Node, ...] = ()
    condition: Node | None = None
    skip_reason: str = ""
    grep_words: tuple[str | None, ...] = (None,)  # its title and its tags; None for one that isn't known

    def registered(self, *kinds: str) -> Iterator[Registered]:
        return (entry for suite in self.suite.outermost_first() for entry in suite.registered if entry.kind in kinds)


class Collector:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.root = self.suite = Describe()
        self.tests: list[Declaration] = []
        self.sites: set[Node] = set()

    def inherit(self, imported: Collector) -> None:
        """Hooks at the top of an imported file are the importer's."""
        entries = self.root.registered
        entries += [e for e in imported.root.registered if e.kind != "effect" and e not in entries]
