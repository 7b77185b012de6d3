"""Having V8 run a built-in or an operator on known values, and taking over what it changed."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from specjudge.compiler.javascript.inference import is_primitive, is_same, is_vague
from specjudge.compiler.javascript.values import (
    ABSENT,
    CONTENT,
    MAX_ITEMS,
    Array,
    Class,
    Function,
    NotKnownError,
    Obj,
    Regex,
    Spread,
    Store,
    Value,
)
from specjudge.compiler.javascript.walk import Walk
from specjudge.formulas import EngineLimitError, engine
from specjudge.formulas.literals import decoded, encoded

MAX_CALLBACKS = 500
MAX_TEXT = 100_000
# Where a value that isn't known may stand, as the built-in only moves it about: nowhere, inside operands, anywhere.
Moves = Literal["nothing", "parts", "operands"]


def fold(
    walk: Walk,
    code: str,
    operands: Sequence[Value],
    moves: Moves = "nothing",
    callbacks: Sequence[Value] = (),
    answer: Callable[[Value, list[Value]], Value] | None = None,
) -> Value:
    """`code` has `$[0]` for the first operand. Raises NotKnownError, or ThrownError.

    V8 can't call back into the walk. So it stops at a callback, which is walked, and starts again with its answer.
    """
    if any(
        is_vague(one) and not _is_among(one, callbacks) and (moves != "operands" or not n or isinstance(one, Spread))
        for n, one in enumerate(operands)
    ):
        raise NotKnownError
    answers: list[Value] = []
    while len(answers) <= MAX_CALLBACKS:
        heap = _Heap(callbacks, None if moves == "nothing" else operands[: 1 if moves == "operands" else None])
        walk.questions += 1
        sent = [heap.encode(value) for value in (*operands, *answers)]
        try:
            got = engine.ask(
                "apply", code=code, operands=sent[: len(operands)], answers=sent[len(operands) :], heap=heap.entries()
            )
        except EngineLimitError:
            raise NotKnownError from None
        heap.receive(got["heap"])
        if "value" in got:
            value = heap.decode(got["value"])
            heap.write_back(walk)
            return value
        assert answer
        answers.append(answer(heap.objects[got["callback"]], [heap.decode(one) for one in got["args"]]))
    raise NotKnownError


def _is_among(value: Value, others: Sequence[Value]) -> bool:
    return any(value is other for other in others)


class _Heap:
    """Objects as a numbered list, so that V8 knows which of them are one and the same. See `engine.js`."""

    def __init__(self, callbacks: Sequence[Value], opened: Sequence[Value] | None) -> None:
        """V8 sees into the `opened` objects only, or without them into all."""
        self._callbacks = callbacks
        self._opened = opened
        self._numbers: dict[Value, int] = {}
        self._sent: list[dict[str, Any]] = []
        self._received: list[dict[str, Any]] = []
        self.objects: list[Value] = []

    def encode(self, value: Value) -> object:
        if is_primitive(value):
            return encoded(value)
        if value not in self._numbers:
            self._numbers[value] = len(self.objects)
            self.objects.append(value)
        return {"ref": self._numbers[value]}

    def entries(self) -> list[dict[str, Any]]:
        self._sent = [self._entry(value) for value in self.objects]  # which grows meanwhile
        return self._sent

    def _entry(self, value: Value) -> dict[str, Any]:
        if _is_among(value, self._callbacks):
            return {"callback": True}
        if self._opened is None or _is_among(value, self._opened):
            if isinstance(value, Array) and value.items is not None:
                return {"items": [self.encode(item) for item in value.items]}
            if isinstance(value, Obj) and value.is_plain:
                return {"fields": [[key, self.encode(item)] for key, item in value.fields.items()]}
            if isinstance(value, Regex) and isinstance(value.source, str):
                return {"regex": [value.source, value.flags]}
            if is_vague(value) or isinstance(value, Regex):
                raise NotKnownError
        return {"opaque": "function" if isinstance(value, Function | Class) else "object"}

    def receive(self, entries: list[dict[str, Any]]) -> None:
        self._received, new = entries, entries[len(self.objects) :]
        made = [Regex(*one["regex"]) if "regex" in one else Array(()) if "items" in one else Obj() for one in new]
        self.objects += made
        for value, entry in zip(made, new, strict=True):
            if isinstance(value, Store):
                value.fields = self._fields(entry)

    def _fields(self, entry: dict[str, Any]) -> dict[str, Value]:
        if "fields" in entry:
            return {key: self.decode(item) for key, item in entry["fields"]}
        if len(entry["items"]) > MAX_ITEMS:
            raise NotKnownError
        return {CONTENT: tuple(map(self.decode, entry["items"]))}

    def decode(self, value: Any) -> Value:
        if isinstance(value, str) and len(value) > MAX_TEXT:
            raise NotKnownError
        return self.objects[value["ref"]] if isinstance(value, dict) and "ref" in value else decoded(value, [])

    def write_back(self, walk: Walk) -> None:
        for store, sent, received in zip(self.objects, self._sent, self._received, strict=False):
            if isinstance(store, Store) and repr(sent) != repr(received):  # `==` takes true for 1
                fields = self._fields(received)
                for key in {**store.fields, **fields}:
                    if not is_same(store.fields.get(key, ABSENT), new := fields.get(key, ABSENT)):
                        if store.is_frozen:
                            raise NotKnownError
                        walk.write(store, key, new)
