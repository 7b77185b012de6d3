"""Syntax trees. Nothing else sees tree-sitter's own types."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import PurePosixPath

import tree_sitter
import tree_sitter_typescript

FUNCTIONS = frozenset(
    {"arrow_function", "function_expression", "function_declaration", "method_definition",
     "generator_function", "generator_function_declaration"}
)  # fmt: skip
# Syntax around an expression that leaves its value as it is.
WRAPPERS = frozenset(
    {"parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression", "type_assertion",
     "instantiation_expression"}
)  # fmt: skip

# The most used fields, which stand at a fixed place when their node has just two children.
_PLACES = {
    "function": ("call_expression", 0), "arguments": ("call_expression", 1), "object": ("member_expression", 0),
    "property": ("member_expression", 1), "key": ("pair", 0), "value": ("pair", 1),
}  # fmt: skip
_MARK = re.compile(rb"!(?!=)")
_OPERANDS = frozenset(
    {"identifier", "this", "member_expression", "subscript_expression", "call_expression", "parenthesized_expression"}
)
_ERROR_KIND = 0xFFFF
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


class Node:
    """A node, wrapped on first use. Each has one wrapper, so nodes can be compared and hashed by identity."""

    __slots__ = ("_children", "_fields", "_raw", "_text", "_tokens", "file", "parent", "type")

    def __init__(self, raw: tree_sitter.Node, file: SourceFile, parent: Node | None) -> None:
        self._raw = raw
        self.file = file
        self.parent = parent
        self.type = file.kinds[raw.kind_id]
        self._children: list[Node] | None = None
        self._fields: dict[str, Node | None] | None = None
        self._text: str | None = None
        self._tokens: list[str] | None = None

    @property
    def children(self) -> list[Node]:
        """The named children, without comments."""
        if self._children is None:
            self._children = []
            for raw in self._raw.named_children:
                if (child := Node(raw, self.file, self)).type != "comment":
                    self._children.append(child)
        return self._children

    def get(self, field: str) -> Node | None:
        if self._fields is None:
            self._fields = {}
        elif field in self._fields:
            return self._fields[field]
        found = None
        if (raw := self._raw.child_by_field_id(self.file.field_id(field))) is not None:
            for child in self.children:
                if child._raw == raw:
                    found = child
                    break
            else:
                found = Node(raw, self.file, self)
        self._fields[field] = found
        return found

    def __getitem__(self, field: str) -> Node:
        if (
            (place := _PLACES.get(field))
            and place[0] == self.type
            and len(children := self._children or self.children) == 2
        ):
            return children[place[1]]
        if (found := self.get(field)) is None:
            raise MalformedError(self)
        return found

    @property
    def first(self) -> Node:
        if not (children := self._children or self.children):
            raise MalformedError(self)
        return children[0]

    @property
    def text(self) -> str:
        if self._text is None:
            self._text = self.file.data[self._raw.start_byte : self._raw.end_byte].decode(errors="replace")
        return self._text

    @property
    def line(self) -> int:
        return self._raw.start_point[0] + 1

    @property
    def start(self) -> int:
        return self._raw.start_byte

    @property
    def end(self) -> int:
        return self._raw.end_byte

    @property
    def where(self) -> str:
        return f"{self.file.path}:{self.line}"

    @property
    def has_error(self) -> bool:
        return self._raw.has_error

    @property
    def bare(self) -> Node:
        """The expression inside parentheses and type casts."""
        node = self
        while node.type in WRAPPERS and node.children:
            node = node.children[-1 if node.type == "type_assertion" else 0]
        return node

    @property
    def holder(self) -> Node:
        """What this expression is a part of, seen through parentheses and type casts."""
        node = self.parent or self
        while node.type in WRAPPERS and node.parent:
            node = node.parent
        return node

    def has_token(self, token: str) -> bool:
        """Whether a keyword such as `async` or `static` stands directly in this node."""
        if self._tokens is None:
            self._tokens = [raw.type for raw in self._raw.children if not raw.is_named]
        return token in self._tokens

    def contains(self, other: Node) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def descendants(self) -> Iterator[Node]:
        """This node and all below it, in source order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(node.children)


class MalformedError(Exception):
    """A node lacks a part that the grammar promises, as happens around a syntax error."""

    def __init__(self, node: Node) -> None:
        self.node = node


class SourceFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path  # relative to the project, with forward slashes
        self.text = text
        self.data = text.encode()
        language = _language(jsx=PurePosixPath(path).suffix not in (".ts", ".mts", ".cts"))
        self.field_id = _field_ids(language).__getitem__
        self.kinds = _kinds(language)
        self.parsed = self.data  # less what the grammar gets wrong, with the same offsets
        self._tree = tree_sitter.Parser(language).parse(self.parsed)
        while misread := _misread_marks(self._tree, self.parsed):
            blanked = bytearray(self.parsed)
            for offset in misread:
                blanked[offset] = ord(" ")
            self.parsed = bytes(blanked)
            self._tree = tree_sitter.Parser(language).parse(self.parsed)
        self.root = Node(self._tree.root_node, self, None)

    @cached_property
    def errors(self) -> list[Node]:
        """The innermost nodes that hold what could not be parsed."""
        found, stack = [], [self.root] if self.root.has_error else []
        while stack:
            node = stack.pop()
            broken = [child for child in node.children if child.has_error]
            if node.type == "ERROR" or not broken:
                found.append(node)
            else:
                stack += reversed(broken)
        return found

    def matches(self, pattern: re.Pattern[bytes]) -> Iterator[Node]:
        """The innermost node around each match. Searching the text first spares a walk of the whole tree."""
        return filter(None, (self.at(match.start()) for match in pattern.finditer(self.data)))

    def at(self, offset: int) -> Node | None:
        """The innermost node there, unless that is a comment."""
        node = self.root
        while inner := next((child for child in node.children if child.start <= offset < child.end), None):
            node = inner
        return node if self._comment_at(offset) is None else None

    def comments(self, pattern: re.Pattern[bytes]) -> list[Node]:
        """The comments that hold a match. Each one's parent is the node that it stands in."""
        found: dict[int, Node] = {}
        for match in pattern.finditer(self.data):
            if (raw := self._comment_at(match.start())) is not None and raw.start_byte not in found:
                parent = self.root
                while inner := next((c for c in parent.children if c.start < raw.start_byte < c.end), None):
                    parent = inner
                found[raw.start_byte] = Node(raw, self, parent)
        return list(found.values())

    def _comment_at(self, offset: int) -> tree_sitter.Node | None:
        raw = self._tree.root_node.descendant_for_byte_range(offset, offset + 1)
        return raw if raw is not None and raw.type == "comment" else None


def _misread_marks(tree: tree_sitter.Tree, data: bytes) -> list[int]:
    """The grammar reads `a + b!.c` as `(a + b)!.c`. These marks only concern types, so they can be left out."""
    found = []
    for match in _MARK.finditer(data):
        mark = tree.root_node.descendant_for_byte_range(match.start(), match.end())
        marked = mark.parent if mark else None
        if marked and marked.type == "non_null_expression" and marked.children[0].type not in _OPERANDS:
            found.append(match.start())
    return found


def unescape(written: str) -> str:
    """The value of the text between a string's quotes."""
    if "\\" not in written:
        return written

    def character(match: re.Match[str]) -> str:
        if code := match[1] or match[2] or match[3]:
            return chr(min(int(code, 16), 0x10FFFF))
        return _CONTROLS.get(match[4], match[4])

    # The round trip joins surrogate pairs.
    return _ESCAPE.sub(character, written).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def string_value(node: Node) -> str:
    return unescape(node.text[1:-1])


def template_parts(node: Node) -> list[str | Node]:
    """A template's text as written, and the expressions between."""
    parts: list[str | Node] = []
    start = node.start + 1
    for child in node.children:
        if child.type == "template_substitution":
            parts += [node.file.data[start : child.start].decode(errors="replace"), child.first]
            start = child.end
    return [*parts, node.file.data[start : node.end - 1].decode(errors="replace")]


@cache
def _language(*, jsx: bool) -> tree_sitter.Language:
    grammars = tree_sitter_typescript
    return tree_sitter.Language(grammars.language_tsx() if jsx else grammars.language_typescript())


@cache
def _kinds(language: tree_sitter.Language) -> dict[int, str]:
    """One string for each kind of node: the library makes a new one each time, which is slow to hash and compare."""
    names = {number: sys.intern(language.node_kind_for_id(number) or "") for number in range(language.node_kind_count)}
    return names | {_ERROR_KIND: "ERROR"}


@cache
def _field_ids(language: tree_sitter.Language) -> dict[str, int]:
    return {language.field_name_for_id(number) or "": number for number in range(1, language.field_count + 1)}
