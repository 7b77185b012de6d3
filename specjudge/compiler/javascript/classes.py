"""Classes, as page objects use them."""

import re

from specjudge.compiler.javascript.inference import (
    origin_of,
)
from specjudge.compiler.javascript.values import (
    OPEN,
    Class,
    Function,
    Obj,
    Scope,
    Unknown,
    Value,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    Node,
)

_ASSIGNED = re.compile(r"this\.([#\w]+)(?:\s*[-+|&?]*=(?![=>])|\+\+|--|\.push\()")


def define(walk: Walk, node: Node, scope: Scope) -> Class:
    clauses = [clause for child in node.children if child.type == "class_heritage" for clause in child.children]
    extends = next((clause["value"] for clause in clauses if clause.type == "extends_clause"), None)
    cls = Class(node, scope, walk.evaluate(extends, scope) if extends else None)
    inner = _scope_with_this(walk, cls, cls)
    if name := node.get("name"):
        inner.fields[name.text] = cls
    for member in node["body"].children:
        key = member.get("name")
        if member.type == "class_static_block":
            walk.execute(member["body"], inner)
        elif key and key.type not in ("property_identifier", "private_property_identifier"):
            walk.prototype_edit = walk.prototype_edit or member  # which member it replaces is not followed
        elif member.type == "method_definition":
            prefix = "".join(f"{word} " for word in ("static", "get", "set") if member.has_token(word))
            cls.members[prefix + member["name"].text] = member
        elif member.type == "public_field_definition" and member.has_token("static"):
            initial = member.get("value")
            cls.fields[member["name"].text] = walk.evaluate(initial, inner) if initial else UNDEFINED
            cls.members[f"field {member['name'].text}"] = member
        elif member.type == "public_field_definition" and not member.has_token("declare"):
            cls.initializers.append(member)
    return cls


def method(cls: Value, key: str, this: Value) -> Function | None:
    while isinstance(cls, Class):
        if node := cls.members.get(key):
            return Function(node, cls.scope, node["name"].text, this, cls)
        cls = cls.parent
    return None


def assigned_by_methods(cls: Value) -> list[str]:
    """The fields that may differ from what the constructor set."""
    if not isinstance(cls, Class):
        return []
    texts = (node.text for key, node in cls.members.items() if key != "constructor")
    return [name for text in texts for name in _ASSIGNED.findall(text)] + assigned_by_methods(cls.parent)


def inherited(walk: Walk, owner: Obj | Class, key: str, node: Node) -> Value:
    """A member that is no field of the object itself."""
    cls, prefix = (owner, "static ") if isinstance(owner, Class) else (owner.cls, "")
    if found := method(cls, prefix + key, owner):
        return found
    if getter := method(cls, f"{prefix}get {key}", owner):
        return walk.invoke(getter, [], node)
    return Unknown(node.text) if isinstance(owner, Class) else UNDEFINED


def construct(walk: Walk, cls: Value, this: Obj, args: list[Value], site: Node) -> None:
    if not isinstance(cls, Class):
        walk.write(this, OPEN, Unknown("base class", origin_of(*args)))
        if this.cls and not (isinstance(cls, Unknown) and cls.path.endswith("Error")):
            walk.gap("value", "the class extends one that can't be read", site)
    elif node := cls.members.get("constructor"):
        if walk.invoke(Function(node, cls.scope, "constructor", this, cls), args, site) is not UNDEFINED:
            walk.gap("value", "what a constructor returns is not followed", site)
            walk.escape(this)
    else:
        if cls.parent is not None:
            construct(walk, cls.parent, this, args, site)
        initialize_fields(walk, cls, this)


def initialize_fields(walk: Walk, cls: Class, this: Obj) -> None:
    scope = _scope_with_this(walk, cls, this)
    for member in cls.initializers:
        name, initial = member["name"].text, member.get("value")
        if initial is None:
            this.fields.setdefault(name, UNDEFINED)
            continue
        walk.write(this, name, value := walk.evaluate(initial, scope))
        if isinstance(value, Function):
            value.name = member["name"].text
        else:
            walk.reach(member)


def keep_parameters(constructor: Node, scope: Scope, this: Obj) -> None:
    """TypeScript's `constructor(readonly page: Page)`."""
    for parameter in constructor["parameters"].children:
        if parameter.text.startswith(("readonly ", "private ", "public ", "protected ", "override ")):
            name = parameter["pattern"].text
            this.fields[name] = scope.fields.get(name, UNDEFINED)


def _scope_with_this(walk: Walk, cls: Class, this: Value) -> Scope:
    scope = walk.scope_in(cls.scope, is_function=True)
    scope.fields.update({"this": this, "super": cls})
    return scope
