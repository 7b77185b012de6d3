"""The values of settings files, as far as their text tells. Whatever it doesn't tell is None."""

import posixpath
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
_DESKTOP = {"viewport": {"width": 1280, "height": 720}}
_DEVICES = {f"Desktop {name}": _DESKTOP for name in ("Chrome", "Firefox", "Safari", "Edge")}


def exported_default(file: SourceFile) -> Any:
    constants = _Constants(file)
    for statement in file.root.children:
        if statement.type == "export_statement" and (value := statement.get("value")):
            return constants.value(value)
        if statement.type == "expression_statement" and statement.text.startswith("module.exports"):
            return constants.value(statement.first.get("right"))
    return None


class _Constants:
    def __init__(self, file: SourceFile) -> None:
        self.known: dict[str, Any] = {
            "devices": _DEVICES,
            "__dirname": posixpath.join(PROJECT, posixpath.dirname(file.path)),
        }
        self.nesting = 0
        for statement in file.root.children:
            declaration = statement.get("declaration") or statement
            if declaration.type == "lexical_declaration" and declaration.has_token("const"):
                for declarator in declaration.children:
                    if name := declarator.get("name"):
                        self.known[name.text] = self.value(declarator.get("value"))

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
            case "identifier":
                return self.known.get(node.text)
            case "template_string":
                parts = [unescape(p) if isinstance(p, str) else self.value(p) for p in template_parts(node)]
                known = all(isinstance(part, str | int) and len(str(part)) < 2000 for part in parts)
                return "".join(map(str, parts)) if known else None
            case "array":
                return [self.value(child) for child in node.children]
            case "object":
                return self._object(node)
            case "member_expression" | "subscript_expression":
                owner = self.value(node["object"])
                key = name.text if (name := node.get("property")) else self.value(node["index"])
                return owner.get(key) if isinstance(owner, dict) and isinstance(key, str) else None
            case "ternary_expression":
                # Timeouts often depend on CI; the longer is the one that a slow site was given.
                either = [self.value(node["consequence"]), self.value(node["alternative"])]
                return max(either) if all(isinstance(value, int | float) for value in either) else None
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
            elif child.type == "spread_element" and isinstance(spread := self.value(child.first), dict):
                fields |= spread
        return fields

    def _binary(self, operator: str, left: Any, right: Any) -> Any:
        if operator in ("??", "||"):
            return left or right
        if isinstance(left, int | float) and isinstance(right, int | float) and max(abs(left), abs(right)) < 2**53:
            return {"*": left * right, "+": left + right}.get(operator)
        if operator == "+" and isinstance(left, str) and isinstance(right, str | int):
            return f"{left}{right}"[:2000]
        return None

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name == "defineConfig":
            return {key: value for part in arguments if isinstance(part, dict) for key, value in part.items()}
        if name in ("Number", "parseInt") and arguments and str(arguments[0]).isdecimal():
            return int(str(arguments[0])[:15])
        joins = name.removeprefix("path.") in ("join", "resolve")
        if joins and arguments and all(isinstance(part, str) for part in arguments):
            return "/".join(arguments)[:2000]
        return None
