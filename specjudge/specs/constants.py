"""The values of settings files, as far as their text tells. Whatever it doesn't tell is None."""

import posixpath
from dataclasses import dataclass
from functools import reduce
from typing import Any

from specjudge.domain.vocabulary import Pattern
from specjudge.specs.syntax import (
    MalformedError,
    Node,
    SourceFile,
    number_value,
    string_value,
    template_parts,
    unescape,
)

MAX_NESTING = 40
PROJECT = "\0"  # stands for the project's folder at the start of a path made from `__dirname`
OPEN = "\0open"  # the key of an object that may have more fields than are known
UNDEFINED = ()  # as an empty list of patterns, and no table, it says nothing
_DESKTOP = {"viewport": {"width": 1280, "height": 720}}


@dataclass(frozen=True)
class Either:
    """One of these, by a condition that isn't known."""

    choices: tuple[Any, ...]


def choices_of(value: Any) -> list[Any]:
    return [one for choice in value.choices for one in choices_of(choice)] if isinstance(value, Either) else [value]


def exported_default(file: SourceFile) -> Any:
    constants = _Constants(file)
    for statement in file.root.children:
        if statement.type == "export_statement" and (value := statement.get("value")):
            return constants.value(value)
        if statement.type == "expression_statement" and statement.text.startswith("module.exports"):
            return constants.value(statement.first.get("right"))
    return None


def _overlaid(fields: dict[str, Any], spread: Any) -> dict[str, Any]:
    """`{...fields, ...spread}`"""
    tables = [{} if one == UNDEFINED else one if isinstance(one, dict) else {OPEN: True} for one in choices_of(spread)]
    if len(tables) == 1:
        return fields | tables[0]
    keys = {key for table in tables for key in table}
    return fields | {key: Either(tuple(t.get(key, fields.get(key, UNDEFINED)) for t in tables)) for key in keys}


def _merged_config(base: dict[str, Any], more: Any) -> dict[str, Any]:
    merged = _overlaid(base, more)
    if "use" in base and isinstance(more, dict) and "use" in more:
        merged["use"] = _overlaid(_overlaid({}, base["use"]), more["use"])
    return merged


class _Constants:
    def __init__(self, file: SourceFile) -> None:
        self.known: dict[str, Any] = {
            "__dirname": posixpath.join(PROJECT, posixpath.dirname(file.path)),
        }
        self.nesting = 0
        for statement in file.root.children:
            declaration = statement.get("declaration") or statement
            if declaration.type == "lexical_declaration" and declaration.has_token("const"):
                for declarator in declaration.children:
                    if name := declarator.get("name"):
                        self.known[name.text] = self.value(declarator.get("value"))
            elif statement.type in ("expression_statement", "if_statement"):
                for node in statement.descendants():
                    self._change(node, is_sure=statement.type != "if_statement")

    def _change(self, node: Node, *, is_sure: bool) -> None:
        """`projects.push(…)` and `config.grep = …`"""
        target = node.get("left") if node.type == "assignment_expression" else node.get("function")
        name, _, member = target.text.partition(".") if target else ("", "", "")
        owner = self.known.get(name)
        if isinstance(owner, list) and member == "push":
            pushed = self._items(node["arguments"])
            owner += pushed if is_sure else [Either((UNDEFINED, item)) for item in pushed]
        elif isinstance(owner, dict) and node.type == "assignment_expression":
            key, _, deeper = member.partition(".")
            value = None if deeper else self.value(node["right"])
            owner[key] = value if is_sure else Either((owner.get(key, UNDEFINED), value))

    def _items(self, node: Node) -> list[Any]:
        items = []
        for child in node.children:
            if child.type != "spread_element":
                items.append(self.value(child))
                continue
            lists = [one if isinstance(one, list) else [None] for one in choices_of(self.value(child.first))]
            items += lists[0] if len(lists) == 1 else [Either((UNDEFINED, item)) for one in lists for item in one]
        return items

    def value(self, node: Node | None) -> Any:
        if node is None or self.nesting > MAX_NESTING:
            return None
        self.nesting += 1
        try:
            return self._value(node.bare)
        except MalformedError:
            return None
        finally:
            self.nesting -= 1

    def _value(self, node: Node) -> Any:
        match node.type:
            case "string":
                return string_value(node)
            case "number":
                return number_value(node)
            case "regex":
                return Pattern(source=node["pattern"].text, flags=flags.text if (flags := node.get("flags")) else "")
            case "undefined" | "null":
                return UNDEFINED
            case "identifier":
                return self.known.get(node.text)
            case "template_string":
                parts = [unescape(p) if isinstance(p, str) else self.value(p) for p in template_parts(node)]
                known = all(isinstance(part, str | int) and len(str(part)) < 2000 for part in parts)
                return "".join(map(str, parts)) if known else None
            case "array":
                return self._items(node)
            case "object":
                return self._object(node)
            case "member_expression" | "subscript_expression":
                owner = self.value(node["object"])
                key = name.text if (name := node.get("property")) else self.value(node["index"])
                if node["object"].text == "devices":
                    return _DESKTOP if str(key).startswith("Desktop") else {}
                return owner.get(key) if isinstance(owner, dict) and isinstance(key, str) else None
            case "ternary_expression":
                # Timeouts often depend on CI; the longer is the one that a slow site was given.
                either = [self.value(node["consequence"]), self.value(node["alternative"])]
                return max(either) if all(isinstance(value, int | float) for value in either) else Either(tuple(either))
            case "binary_expression":
                return self._binary(node["operator"].text, self.value(node["left"]), self.value(node["right"]))
            case "call_expression":
                return self._call(node["function"].text, [self.value(child) for child in node["arguments"].children])
        return None

    def _object(self, node: Node) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for child in node.children:
            if child.type == "pair":
                key = child["key"]
                fields[string_value(key) if key.type == "string" else key.text] = self.value(child["value"])
            elif child.type == "shorthand_property_identifier":
                fields[child.text] = self.known.get(child.text)
            elif child.type == "spread_element":
                fields = _overlaid(fields, self.value(child.first))
        return fields

    def _binary(self, operator: str, left: Any, right: Any) -> Any:
        if operator == "&&" and left is None:
            return Either((UNDEFINED, right))
        if operator in ("??", "||"):
            return left or right
        if isinstance(left, int | float) and isinstance(right, int | float) and max(abs(left), abs(right)) < 2**53:
            return {"*": left * right, "+": left + right}.get(operator)
        if operator == "+" and isinstance(left, str) and isinstance(right, str | int):
            return f"{left}{right}"[:2000]
        return None

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name == "defineConfig":
            return reduce(_merged_config, arguments, dict[str, Any]())
        if name in ("Number", "parseInt") and arguments and str(arguments[0]).isdecimal():
            return int(str(arguments[0])[:15])
        joins = name.removeprefix("path.") in ("join", "resolve")
        if joins and arguments and all(isinstance(part, str) for part in arguments):
            return "/".join(arguments)[:2000]
        return None
