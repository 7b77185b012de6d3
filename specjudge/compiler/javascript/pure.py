"""The built-ins that V8 may be asked to run, and the functions that are made of nothing else."""

import re
from collections.abc import Iterator
from functools import lru_cache

from specjudge.compiler.javascript.values import Shape
from specjudge.specs.syntax import FUNCTIONS, WRAPPERS, Node

MUTATORS = re.compile(r"push|pop|shift|unshift|splice|sort|reverse|fill|copyWithin|add|delete|clear|set([A-Z]\w*)?")
GIVE_NEW_LIST = frozenset(
    {"map", "flatMap", "filter", "slice", "concat", "flat", "split", "toSorted", "toReversed", "toSpliced", "with"}
)
_GIVE_STRING = re.compile(
    r"trim(Start|End)?|pad(Start|End)|replace(All)?|join|substr(ing)?|charAt|repeat|normalize"
    r"|to(Locale)?(Lower|Upper)Case|to\w*String|toFixed|toPrecision|String|(en|de)codeURI(Component)?"
)
_GIVE_PRIMITIVE = re.compile(
    r"includes|(starts|ends)With|(lastI|i)ndexOf|find(Last)?Index|some|every|test|search|has|localeCompare|forEach"
    r"|charCodeAt|codePointAt|hasOwnProperty|get(UTC)?(Time|Date|Day|Month|FullYear|Hours|Minutes|Seconds)"
    r"|Math\.(?!random)\w+|Number(\.\w+)?|Boolean|parse(Int|Float)|is(NaN|Finite)|JSON\.stringify|Array\.isArray"
    r"|Object\.(is|hasOwn)|Date\.(parse|UTC)|String\.from(CharCode|CodePoint)"
)
_GIVE_ANYTHING = re.compile(
    r"at|find(Last)?|reduce(Right)?|match(All)?|exec|keys|values|entries|get|getAll|format"
    r"|JSON\.parse|Object\.(keys|values|entries|fromEntries)|Array(\.from|\.of)?"
)
CLASSES = re.compile(r"Array|Date|Map|RegExp|Set|URL|Intl\.(NumberFormat|DateTimeFormat)")
GLOBALS = re.compile(r"Array|Boolean|Date|Intl|JSON|Map|Math|Number|Object|Promise|RegExp|Set|String|URL")

_TYPES = frozenset({"type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation"})
_ASSIGNMENTS = frozenset({"assignment_expression", "augmented_assignment_expression", "update_expression"})
_VARIABLES = frozenset({"identifier", "shorthand_property_identifier"})
_SYNTAX = _VARIABLES | _ASSIGNMENTS | WRAPPERS | {
    "arrow_function", "function_expression", "function_declaration", "formal_parameters", "required_parameter",
    "optional_parameter", "statement_block", "return_statement", "if_statement", "else_clause", "expression_statement",
    "lexical_declaration", "variable_declarator", "for_in_statement", "for_statement", "break_statement",
    "continue_statement", "array_pattern", "object_pattern", "pair_pattern", "rest_pattern", "assignment_pattern",
    "object_assignment_pattern", "shorthand_property_identifier_pattern", "call_expression", "new_expression",
    "arguments", "member_expression", "subscript_expression", "optional_chain", "property_identifier",
    "binary_expression", "unary_expression", "ternary_expression", "array", "object", "pair", "spread_element",
    "computed_property_name", "string", "string_fragment", "escape_sequence", "template_string",
    "template_substitution", "regex", "regex_pattern", "regex_flags", "number", "true", "false", "null", "undefined",
}  # fmt: skip


@lru_cache(maxsize=4096)
def shape_of(name: str) -> Shape | None:
    """What a method, or a global such as `Math.max`, gives. None if it is not known to be free of effects."""
    if _GIVE_STRING.fullmatch(name):
        return "string"
    if _GIVE_PRIMITIVE.fullmatch(name):
        return "primitive"
    return "any" if name in GIVE_NEW_LIST or _GIVE_ANYTHING.fullmatch(name) else None


@lru_cache(maxsize=4096)
def is_global_function(path: str) -> bool:
    is_global = GLOBALS.fullmatch(path.split(".")[0]) or re.fullmatch(r"parse\w+|is[NF]\w+|\w+URI\w*", path)
    return bool(is_global and shape_of(path))


def free_variables(function: Node) -> list[Node] | None:
    """The names that a function takes from outside. None if it may do more than work out a value."""
    if "⟦" in function.text or function.has_error:
        return None
    free = []
    for node in _code_in(function):
        if node.type not in _SYNTAX or not _is_harmless(node, function):
            return None
        if node.type in _VARIABLES and not _is_local(node, function):
            free.append(node)
    return free


def _code_in(node: Node) -> Iterator[Node]:
    yield node
    for child in [node.bare] if node.bare is not node else node.children:
        if child.type not in _TYPES:
            yield from _code_in(child)


def _is_harmless(node: Node, function: Node) -> bool:
    if node.type in _ASSIGNMENTS:
        target = node.get("left") or node["argument"]
        return target.type == "identifier" and _is_local(target, function)
    if node.type == "property_identifier" and node.holder.type == "member_expression":
        owner = node.holder["object"].bare
        is_on_copy = owner.type == "array" or (owner.type == "call_expression" and _called(owner) in GIVE_NEW_LIST)
        return (is_on_copy or not MUTATORS.fullmatch(node.text)) and not is_prototype_key(node.text)
    if node.type == "call_expression":
        callee, name = node["function"].bare, _called(node)
        return callee.type == "identifier" or bool(shape_of(name) or MUTATORS.fullmatch(name) or shape_of(callee.text))
    if node.type == "new_expression":
        return bool(CLASSES.fullmatch(node["constructor"].text)) and not re.fullmatch(r"new Date(\(\))?", node.text)
    if node.type == "for_in_statement":
        return node.has_token("const") or node.has_token("let")
    return not (node.type in FUNCTIONS and node.has_token("async")) and not node.has_token("delete")


def is_prototype_key(key: str) -> bool:
    return key in ("prototype", "__proto__", "constructor")


def _called(call: Node) -> str:
    return method.text if (method := call["function"].bare.get("property")) else ""


def _is_local(name: Node, function: Node) -> bool:
    for outer in name.ancestors():
        if outer.type in FUNCTIONS:
            patterns = [outer.get("parameter") or outer["parameters"], outer.get("name")]
        elif outer.type == "for_in_statement":
            patterns = [outer["left"]]
        else:
            declarations = [child for child in outer.children if child.type == "lexical_declaration"]
            patterns = [declarator["name"] for one in declarations for declarator in one.children]
        if any(pattern and name.text in names_in(pattern) for pattern in patterns):
            return True
        if outer is function:
            break
    return False


def names_in(pattern: Node) -> list[str]:
    """The variables that a pattern, or a list of parameters, declares."""
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        return [pattern.text]
    only = pattern.get("pattern") or pattern.get("value" if pattern.type == "pair_pattern" else "left")
    return [name for child in ([only] if only else pattern.children) for name in names_in(child)]


def without_types(node: Node) -> str:
    """TypeScript as JavaScript."""
    if node.type in _TYPES:
        return ""
    if node.bare is not node and node.type != "parenthesized_expression":
        inner = without_types(node.children[-1 if node.type == "type_assertion" else 0])
        return inner if node.type == "non_null_expression" else f"({inner})"
    if node.type == "optional_parameter":
        return without_types(node["pattern"])
    pieces, start = [], node.start
    for child in node.children:
        pieces += [node.file.parsed[start : child.start].decode(), without_types(child)]
        start = child.end
    return "".join(pieces) + node.file.parsed[start : node.end].decode()
