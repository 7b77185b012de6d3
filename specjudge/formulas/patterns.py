"""Regular expressions, with JavaScript's meaning."""

from specjudge.domain.vocabulary import Pattern
from specjudge.formulas import engine
from specjudge.formulas.literals import decoded


def first_match(pattern: Pattern, text: str) -> list[tuple[str, int] | None] | None:
    """The whole match and then each group, with where it starts in `text`. None for one that did not match."""
    code = """(found => found && Array.from(found, (part, index) =>
        part === undefined ? null : [part, [...$[2].slice(0, found.indices[index][0])].length]
    ))(new RegExp($[0], $[1]).exec($[2]))"""
    operands = [pattern.source, pattern.flags.replace("d", "") + "d", text]
    answer = engine.ask("apply", code=code, operands=operands, heap=[], answers=[])
    found = decoded(answer["value"], answer["heap"])
    return None if found is None else [part and tuple(part) for part in found]


def matches(pattern: Pattern, text: str) -> bool:
    return matches_each(pattern, [text])[0]


def matches_each(pattern: Pattern, texts: list[str]) -> list[bool]:
    code = "$.slice(2).map(text => new RegExp($[0], $[1]).test(text))"
    answer = engine.ask("apply", code=code, operands=[pattern.source, pattern.flags, *texts], heap=[], answers=[])
    return list(decoded(answer["value"], answer["heap"]))
