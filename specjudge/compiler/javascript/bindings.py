"""Variables and patterns: looking names up, and binding values to them."""

import re
from collections.abc import Sequence

from specjudge.compiler.javascript import classes, formulas, pure
from specjudge.compiler.javascript.extents import Extent
from specjudge.compiler.javascript.inference import (
    derive,
    has_spread,
    is_string,
    is_vague,
)
from specjudge.compiler.javascript.members import forget, key_of, member, property_name, set_member
from specjudge.compiler.javascript.values import (
    CONTENT,
    MAX_ITEMS,
    Accessor,
    Array,
    Capture,
    Class,
    Computed,
    Function,
    Generated,
    HostValue,
    Imported,
    Module,
    NotKnownError,
    Obj,
    Scope,
    Spread,
    Store,
    Unknown,
    Value,
    may_be_changed,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas.literals import UNDEFINED
from specjudge.specs.syntax import (
    FUNCTIONS,
    Node,
    SourceFile,
)

_NAMES = ("identifier", "shorthand_property_identifier_pattern")
_PATTERNS = ("object_pattern", "array_pattern", "pair_pattern", "rest_pattern")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")


def look_up(walk: Walk, node: Node, scope: Scope) -> Value:
    name = node.text
    owner = scope.owner(name)
    if owner is None:
        value = walk.modules.global_value(node)
        return (walk.host_name(node, value) if isinstance(value, Unknown) else None) or value
    value = owner.fields[name]
    if owner.origins is None:
        return value
    origins = owner.origins.get(name, ())
    if isinstance(value, Imported):
        value, source = walk.modules.imported(walk, value)
        owner.fields[name] = value
        origins = owner.origins[name] = source
    if isinstance(value, Unknown):
        value = walk.host_name(node, value) or value
    if isinstance(value, HostValue) and value.is_api:
        return value
    if isinstance(value, (Store, Unknown)):
        walk.shared_objects.add(value)
    walk.reach(*origins)
    if isinstance(value, Function) and not origins:
        return value
    if not isinstance(value, (Function, Class)):
        walk.reach(*walk.modules.of(node).edits)
    is_stale = not walk.is_loading and (owner, name) not in walk.assigned
    return _as_another_test_left_it(walk, node, owner) if is_stale else value


def _as_another_test_left_it(walk: Walk, node: Node, owner: Scope) -> Value:
    """By the text of its file. What the tests of the same spec change in other ways is found by walking them."""
    name, value = node.text, owner.fields[node.text]
    module = walk.modules.of(node)
    if owner.is_variable(name) and changes(module, name, fields_only=False):
        stale = derive(name, value)
        stale.has_code |= value is UNDEFINED
        walk.write(owner, name, stale)
        return stale
    if isinstance(value, Obj | Array) and changes(module, name, fields_only=True):
        forget(walk, value)
        walk.assigned.add((owner, name))
    elif isinstance(value, Obj) and value.cls:
        for key in classes.assigned_by_methods(value.cls):
            walk.write(value, key, derive(key, value.fields.get(key)))
        walk.assigned.add((owner, name))
    return value


def changes(module: Module, name: str, *, fields_only: bool) -> bool:
    """Whether some function in the module assigns into this variable; or, without `fields_only`, to it."""
    if (name, fields_only) not in module.changes:
        module.changes[name, fields_only] = _changes(module.file, name, fields_only=fields_only)
    return module.changes[name, fields_only]


def _changes(file: SourceFile, name: str, *, fields_only: bool) -> bool:
    after = r"[\w.!\[\]'\"]*\s*([-+*/|&?]*=(?![=>])|\+\+|--)|[\w.]*\.(" + pure.MUTATORS.pattern + r")\("
    pattern = rf"(?<![\w.$]){re.escape(name)}\b" + (f"(?={after})" if fields_only else "")
    for node in file.matches(re.compile(pattern.encode())):
        target, is_field = node, False
        while target.parent and (target.parent.type in _PATTERNS or target.parent.get("object") is target):
            target = target.parent
            is_field |= target.type not in _PATTERNS
        holder = target.holder
        if holder.type == "call_expression" and (method := target.get("property")):
            is_change = fields_only and pure.MUTATORS.fullmatch(method.text) is not None
        else:
            assigns = holder.type in _ASSIGNMENTS and holder["left"].contains(target)
            is_change = (assigns or holder.type == "update_expression") and fields_only == is_field
        if is_change and node.type in _NAMES and any(outer.type in FUNCTIONS for outer in node.ancestors()):
            return True
    return False


def bind(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    """Declare the pattern's names; or, without a declaration, assign to them."""
    kind = pattern.type
    if kind in _NAMES or kind == "type_identifier":
        _name(walk, value, pattern.text)
        if declaration is None:
            walk.write(scope.owner(pattern.text) or scope, pattern.text, value)
            return
        scope.fields[pattern.text] = value
        if scope.origins is not None:
            has_code = isinstance(value, Function) and declaration.contains(value.node)
            scope.origins[pattern.text] = (*([] if has_code else [declaration]), *walk.reached)
    elif kind in ("assignment_pattern", "object_assignment_pattern"):
        bind(walk, pattern["left"], or_default(walk, value, pattern["right"], scope), scope, declaration)
    elif kind == "object_pattern":
        _bind_fields(walk, pattern, value, scope, declaration)
    elif kind == "array_pattern":
        _bind_items(walk, pattern, value, scope, declaration)
    elif kind in ("member_expression", "subscript_expression"):
        Place(walk, pattern, scope).set(value)
    elif pattern.bare is not pattern:
        bind(walk, pattern.bare, value, scope, declaration)
    else:
        walk.gap("value", "the rules don't know this kind of assignment", pattern)


class Place:
    """A variable or a field that is assigned to. The way to it is worked out once."""

    def __init__(self, walk: Walk, node: Node, scope: Scope) -> None:
        self._walk, self._node, self._scope = walk, node.bare, scope
        self._is_field = self._node.type in ("member_expression", "subscript_expression")
        if self._is_field:
            self._owner = walk.evaluate(self._node["object"], scope)
            self._key = key_of(walk, self._node, scope)

    def get(self) -> Value:
        walk = self._walk
        return (
            member(walk, self._owner, self._key, self._node)
            if self._is_field
            else walk.evaluate(self._node, self._scope)
        )

    def set(self, value: Value) -> None:
        if self._is_field:
            set_member(self._walk, self._owner, self._key, value, self._node)
        else:
            bind(self._walk, self._node, value, self._scope, None)


def hoist_variables(body: Node, scope: Scope) -> None:
    """A `var` belongs to its function, whichever block declares it."""
    waiting = list(body.children) if "var " in body.text else []
    while waiting:
        node = waiting.pop()
        patterns = [node["left"]] if node.type == "for_in_statement" and node.has_token("var") else []
        patterns += [one["name"] for one in node.children] if node.type == "variable_declaration" else []
        for name in (name for pattern in patterns for name in pure.names_in(pattern)):
            scope.fields.setdefault(name, UNDEFINED)
        waiting += [] if node.type in FUNCTIONS else node.children


def or_default(walk: Walk, value: Value, default: Node, scope: Scope) -> Value:
    if value is UNDEFINED:
        return walk.evaluate(default, scope)
    if is_string(value) or not isinstance(value, Computed | Unknown) or isinstance(value, Capture):
        return value
    guard = formulas.guard_for(walk, default.text, "$[0] === undefined", [value])
    reason = "" if guard else "whether this default applies can't be worked out from the source"
    with walk.uncertain(Extent("branch", default, optional=guard is None), reason, guard=guard, if_used=True):
        fallback = walk.evaluate(default, scope)
    if isinstance(value, Unknown) and not may_be_changed(fallback):
        return value
    return walk.select(default.text, guard or Unknown("default"), fallback, value)


def _name(walk: Walk, value: Value, name: str) -> None:
    """A placeholder is named after the first variable that holds its value."""
    if isinstance(value, Function):
        value.name = value.name or name
    elif isinstance(value, Generated | Unknown | Computed) and not value.named:
        is_shared = not isinstance(value, Generated) and value.born < walk.born
        is_shared |= isinstance(value, Unknown) and bool(value.path or "process.env." in value.label)
        value.label, value.named = value.label if is_shared else name, True


def _bind_fields(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    taken: list[Value] = []
    for entry in pattern.children:
        if entry.type == "rest_pattern":
            rest: Value = derive(entry.text, value)
            if (
                isinstance(value, Obj)
                and Accessor not in map(type, value.fields.values())
                and not any(map(is_vague, taken))
            ):
                rest = Obj({key: item for key, item in value.fields.items() if key not in taken})
            bind(walk, entry.first, rest, scope, declaration)
            continue
        is_pair = entry.type == "pair_pattern"
        key = property_name(walk, entry["key"], scope) if is_pair else (entry.get("left") or entry).text
        taken.append(key)
        bind(walk, entry["value"] if is_pair else entry, member(walk, value, key, entry), scope, declaration)


def _bind_items(walk: Walk, pattern: Node, value: Value, scope: Scope, declaration: Node | None) -> None:
    if not isinstance(value, Unknown):
        value = listed(walk, [spread_of(walk, value, pattern)], pattern)
    index, position = 0, pattern.start
    for entry in pattern.children:
        index += commas_between(pattern, position, entry.start)  # holes, as in `[, second]`
        position = entry.end
        if entry.type != "rest_pattern":
            bind(walk, entry, member(walk, value, str(index), entry), scope, declaration)
        elif isinstance(value, Array) and value.items is not None:
            bind(walk, entry.first, Array(value.items[index:]), scope, declaration)
        else:
            bind(
                walk,
                entry.first,
                formulas.work_out(walk, entry, f"$[0].slice({index})", [value], "any"),
                scope,
                declaration,
            )


def commas_between(node: Node, start: int, end: int) -> int:
    return re.sub(rb"//[^\n]*|/\*.*?\*/", b"", node.file.data[start:end], flags=re.DOTALL).count(b",")


def spread_of(walk: Walk, value: Value, node: Node) -> Sequence[Value]:
    """The values of `...value`."""
    if (items := formulas.items_of(walk, value, node)) is not None:
        return items
    rest, derived = Spread(node.text), derive(node.text, value)
    vars(rest).update(vars(derived), of=value)
    return [rest]


def listed(walk: Walk, groups: Sequence[Sequence[Value]], node: Node) -> Value:
    """A new array of these values."""
    items = [item for group in groups for item in group]
    array = Array(items)
    if has_spread(items) or len(items) > MAX_ITEMS:
        is_flat = all(formulas.is_flat(item.of if isinstance(item, Spread) else Array([item])) for item in items)
        code = f"[{', '.join(f'$[{index}]' for index in range(len(items)))}]"
        try:
            array.fields[CONTENT] = formulas.formula(
                walk, node.text, code, items, "list of primitives" if is_flat else "any"
            )
        except NotKnownError:
            array.fields[CONTENT] = derive(node.text, *items)
    return array
