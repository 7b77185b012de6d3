"""Whether a live formula proves anything. Pure functions."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from specjudge.domain.live import stands_whole
from specjudge.domain.mocks import leaves
from specjudge.formulas import FormulaError
from specjudge.formulas.live import API, SHOWN, evaluate

_EPOCH = (
    r"\b(?:\d{1,2}\.? (?:de )?[^\W\d]+\.?,? (?:de )?"
    r"|Jan\w*\.? \d{1,2}(?:st)?,? |\d{1,2}[./-]\d{1,2}[./-])1970\b"
    r"|\b1970[-/.年] ?0?1\b|\b1970年|\b(?:Dec\w* 31,? |31 Dec\w* |12/31/|31[./]12[./])1969\b|\b1969-12-31|"
    r"\b0?1/0?1/70\b"
)
_SUSPECT = re.compile(rf"\bundefined\b|\bnull\b|NaN\b|\[object \w+\]|Invalid [Dd]ate|\bInfinity\b|{_EPOCH}")
_ROUND_NUMBER = re.compile(r"10*|0|12|24|60|1024|3600")  # units and bounds, which are nobody's data
_SHORTEST_NAME = 4

Change = Callable[[list[str]], list[str]]


def suspect_text(texts: Iterable[str], expected: str) -> str:
    """What a broken page often shows in place of a value, unless the test itself expects it."""
    return next((found for text in texts for found in _SUSPECT.findall(text) if found not in expected), "")


def _each(change: Callable[[str], str]) -> Change:
    return lambda texts: list(map(change, texts))


def _shifted(text: str) -> str:
    return re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), text)


def _first_shifted(texts: list[str]) -> list[str]:
    return [*map(_shifted, texts[:1]), *texts[1:]]


_OTHER_CONTENT: tuple[Change, ...] = (
    _each(_shifted),
    _first_shifted,
    lambda texts: texts[::-1],
    _each(lambda text: re.sub(r"\S", "x", text)),
    _each(lambda text: f"other {len(text) + 7} text"),
)
_OTHER_COUNT: tuple[Change, ...] = (lambda texts: texts + texts[-1:], lambda texts: texts[:-1] or texts)


def can_fail(formula: str, inputs: Mapping[str, Any], overlapping: Collection[str], *, counts: bool) -> bool:
    """Whether a rule that holds would not if something else were shown.

    `overlapping` are the inputs that read the same elements as `shown`, and so change with it. How many elements
    there are is enough only if the assertion `counts` them, or the rule compares that with something else.
    """
    compares = any(name != SHOWN and name not in overlapping for name in inputs)
    for change in _OTHER_CONTENT + (_OTHER_COUNT if counts or compares else ()):
        changed = {
            name: change(texts) if name == SHOWN or name in overlapping else texts for name, texts in inputs.items()
        }
        try:
            if evaluate(formula, changed, is_rule=True)[0] is not True:
                return True
        except FormulaError:
            return True
    return False


def copied_data(formula: str, inputs: Mapping[str, Any], answers: list[Any], known: str) -> str:
    """A piece of tonight's data that stands in the formula. `known` is the text of the spec and its mocks."""
    formula = re.sub(r"""\b(?:api|texts)\((["'`]).*?\1\)|\{[\d,]+\}|\[\d+\]""", "", formula)
    plain = formula.replace("\\", "")
    page = [text for name, texts in inputs.items() if not name.startswith(API) for text in texts]
    names = {one for answer in answers for one in leaves(answer) if isinstance(one, str) and len(one) >= _SHORTEST_NAME}
    quoted = " ".join(found[0] for found in re.finditer(r"""(["'`/]).*?\1""", plain))
    for name in sorted(names | {text for text in page if re.search(r"\d", text)}):
        if name in quoted and re.search(stands_whole(name), quoted) and name.casefold() not in known.casefold():
            return name
    counts = {str(len(texts)) for name, texts in inputs.items() if not name.startswith(API)}
    return next(_copied_numbers(plain, {*_numbers_in(" ".join(page)), *counts}, known), "")


def _numbers_in(text: str) -> set[str]:
    found = re.findall(r"\d+(?:[.,]\d+)*", text)
    return {*found, *(re.sub(r"\.0+$", "", one.replace(",", "")) for one in found)}


def _copied_numbers(formula: str, shown: set[str], known: str) -> Iterator[str]:
    """A single digit is as likely a place or a length, so it counts only where something must equal it."""
    for number in sorted(shown & _numbers_in(formula)):
        is_equated = re.search(rf"(?<![!<>=])===?\s*{stands_whole(number)}|{stands_whole(number)}\s*==", formula)
        is_data = is_equated or (len(number) > 1 and not re.search(stands_whole(number), known))
        if is_data and not _ROUND_NUMBER.fullmatch(number):
            yield number
