"""The formulas that stand in for a mocked test's examples on the live site."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Any, TypeVar, cast

from specjudge.domain.record import Record
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Action,
    Captured,
    Expectation,
    Locator,
    Part,
    as_text,
    literal_pattern,
    map_texts,
    placeholder,
    show,
)

T = TypeVar("T", bound=Action | Expectation)

LONGEST_FORMULA = 2_000
_PATTERN_SYNTAX = (r"\{[\d,]+\}", r"(?<!\\)\[(?:\\.|[^\]])*\]")  # such as `{2}` and `[0-2]`
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")


class LiveFormula(Record):
    """A live value, which takes the place of an `example`, or a live rule, which decides a `clause`."""

    formula: str
    example: str = ""
    clause: str = ""
    element: Locator | None = None  # what a rule of the agent's reads, if not the clause's own locator

    @property
    def written_example(self) -> str:
        return self.example if _NUMBER.fullmatch(self.example) else show(self.example)

    @property
    def written(self) -> str:
        """As an annotation has it."""
        if self.example:
            return f"{self.written_example} = {self.formula}"
        return f"{self.formula} // css: {self.element.parts[0].value}" if self.element else self.formula

    def __str__(self) -> str:
        return self.written if self.example else f"{self.clause}: {self.written}"


def variable_of(example: str) -> str:
    return f"live {re.sub('[⟦⟧]', '', example)}"


def stands_whole(text: str) -> str:
    """A pattern for this text where it is no part of a longer word or number."""
    before = r"(?<!\w)" if re.match(r"\w", text) else ""
    after = r"(?!\w)" if re.search(r"\w$", text) else ""
    before += r"(?<!\d[.,])" if text[0].isdigit() else ""
    after += r"(?![.,]\d)" if text[-1].isdigit() else ""
    return before + re.escape(text) + after


def examples_in(typed: Action | Expectation | None, examples: Iterable[str]) -> list[str]:
    """Those that a live value would replace in it."""
    examples = list(examples)
    if typed is None or not examples:
        return []
    changed = str(with_live_values(typed, examples))
    return [example for example in examples if placeholder(variable_of(example)) in changed]


def with_live_values(typed: T, examples: Iterable[str]) -> T:
    """With a placeholder wherever one of these examples stands whole. The longest wins."""
    longest_first = sorted(examples, key=len, reverse=True)

    in_text = partial(_with_placeholders, longest_first)

    def in_part(part: Part) -> Part:
        value: Any = part.value
        if part.kind == "css" and isinstance(value, str):  # only what a selector quotes is data
            value = re.sub(r"""(["']).*?\1""", lambda quoted: in_text(quoted[0], False), value)
        elif part.kind not in ("role", "unknown"):
            value = map_texts(value, in_text)
        inner = {"has": in_locator(part.has), "has_not": in_locator(part.has_not)}
        return part.model_copy(update={"value": value, "options": map_texts(part.options, in_text), **inner})

    def in_locator(locator: Locator | None) -> Locator | None:
        return locator and Locator(parts=tuple(map(in_part, locator.parts)))

    if not longest_first:
        return typed
    update: dict[str, Any] = {"locator": in_locator(typed.locator)}
    if isinstance(typed, Action):
        has_text = typed.kind in ("goto", "wait_url", "watch", "fill", "type", "insert", "select", "request")
        update |= {"target": in_locator(typed.target)}
        update |= {"values": map_texts(typed.values, in_text)} if has_text else {}
        update |= {"options": map_texts(typed.options, in_text)} if typed.kind == "select" else {}
    elif type(typed.expected) in (int, float) and (number := as_text(typed.expected)) in longest_first:
        update["expected"] = Captured(name=variable_of(number))
    else:
        update["expected"] = map_texts(typed.expected, in_text)
    return cast(T, typed.model_copy(update=update))


def _with_placeholders(examples: list[str], text: str, is_pattern: bool) -> str:
    written = {literal_pattern(one) if is_pattern else one: one for one in examples}
    syntax = [PLACEHOLDER.pattern, *(_PATTERN_SYNTAX if is_pattern else ())]
    start = r"(?:(?<=\\b)|(?<=\\s)|(?<!\w)(?<!\\))" if is_pattern else ""
    wanted = (start + stands_whole(one).removeprefix(r"(?<!\w)" if is_pattern else "") for one in written)

    def replaced(found: re.Match[str]) -> str:
        return placeholder(variable_of(written[found[0]])) if found[0] in written else found[0]

    return re.sub("|".join([*syntax, *wanted]), replaced, text)
