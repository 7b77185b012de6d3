"""`@qa-live-value` and `@qa-live-rule`, given to the plans that they are about."""

import re
from functools import lru_cache

from specjudge.domain.live import LiveFormula, examples_in
from specjudge.domain.plan import Plan
from specjudge.domain.vocabulary import as_text
from specjudge.formulas.live import mistake_in
from specjudge.specs.annotations import EXAMPLE_AND_FORMULA, LIVE_RULE, LIVE_VALUE, Annotation, Annotations
from specjudge.specs.syntax import FUNCTIONS, Node, SourceFile, unescape

_RULE = re.compile(rf"\s*//\s*{LIVE_RULE}\s*:\s*(\S.*?)\s*")
_NEEDS_EXAMPLES = "is only for a test whose expected values are examples: one with mocks, or marked mock-judgment."


class LiveAnnotations:
    """Those of one spec file. A rule may also stand in a helper, where it is left aside for binding tests."""

    def __init__(self, annotations: Annotations) -> None:
        self._found = [one for one in annotations.found if one.name in (LIVE_VALUE, LIVE_RULE)]
        self._problems = annotations.problems
        self._reached: set[int] = set()  # lines
        self._allowed: set[int] = set()
        self._used: set[int] = set()

    def of_test(
        self, site: Node, values: list[list[Annotation]], clauses: dict[str, Node], plan: Plan, *, is_allowed: bool
    ) -> tuple[LiveFormula, ...]:
        """`values` are those of each describe and then of the test, where the nearest wins."""
        by_example: dict[str, tuple[int, LiveFormula]] = {}
        for owner in values:
            read = [(one.comment.line, _value_of(one)) for one in owner]
            for index, (line, value) in enumerate(read):
                if any(value.example == earlier.example for _, earlier in read[:index]):
                    self._problems.append((line, f"{LIVE_VALUE} {value.written_example} is given twice. Remove one."))
                self._check(line, LIVE_VALUE, value, is_allowed)
                by_example[value.example] = (line, value)
        standing = {example for item in plan.items for example in examples_in(item.typed, by_example)}
        self._used |= {line for example, (line, _) in by_example.items() if example in standing or plan.gaps}
        rules = []
        for clause_id, node in clauses.items():
            for count, (line, formula) in enumerate(_rules_above(node)):
                rules.append(rule := LiveFormula(clause=clause_id, formula=formula))
                if node.file is site.file:
                    self._used.add(line)
                    self._check(line, LIVE_RULE, rule, is_allowed)
                elif is_allowed and (mistake := _mistake(rule)):
                    self._problems.append((site.line, f"{LIVE_RULE} at {node.file.path}:{line} {mistake}."))
                if count:
                    fix = "Join the two with &&."
                    self._problems.append((site.line, f"{LIVE_RULE} is given twice above {node.where}. {fix}"))
        return (*(value for _, value in by_example.values()), *rules) if is_allowed else ()

    def _check(self, line: int, name: str, formula: LiveFormula, is_allowed: bool) -> None:
        if line not in self._reached and (mistake := _mistake(formula)):
            self._problems.append((line, f"{name} {mistake}."))
        self._reached.add(line)
        self._allowed |= {line} if is_allowed else set()

    def finish(self, file: SourceFile) -> list[str]:
        """Refuses those that no test can use. Gives notes on the harmless ones."""
        notes = []
        for one in self._found:
            line = one.comment.line
            if line in self._reached and line not in self._allowed:
                self._problems.append((line, f"{one.name} {_NEEDS_EXAMPLES}"))
            elif one.name == LIVE_RULE and line not in self._reached and not _is_above_assertion(one.comment):
                self._problems.append((line, f"{LIVE_RULE} is misplaced. Put it on the line above an assertion."))
            elif line not in self._used:
                why = (
                    "no test comes to its assertion"
                    if one.name == LIVE_RULE
                    else "no step or assertion has its example"
                )
                notes.append(f"{file.path}:{line}: {one.name} has no effect: {why}.")
        return notes


def _value_of(annotation: Annotation) -> LiveFormula:
    found = re.fullmatch(EXAMPLE_AND_FORMULA, annotation.value)
    assert found
    example = unescape(found[1][1:-1]) if found[1][0] in "\"'" else as_text(float(found[1]))
    return LiveFormula(example=example, formula=found[2])


def _mistake(live: LiveFormula) -> str:
    mistake = mistake_in(live.formula, is_rule=bool(live.clause))
    return mistake and f"has a formula that {mistake}"


def _rules_above(assertion: Node) -> list[tuple[int, str]]:
    """Those in the comment lines right above its statement."""
    if LIVE_RULE not in assertion.file.text:
        return []
    statement = assertion
    while not statement.type.endswith(("_statement", "_declaration")) and statement.holder.type not in FUNCTIONS:
        if not statement.parent:  # a syntax error has left it in no statement
            return []
        statement = statement.holder
        if statement.type == "array":  # each entry of `Promise.all` has its own line
            statement = assertion
            break
    lines, found = _lines(assertion.file), []
    number = statement.line - 1
    while number and lines[number - 1].lstrip().startswith("//"):
        found += [(number, rule[1])] if (rule := _RULE.fullmatch(lines[number - 1])) else []
        number -= 1
    return found


@lru_cache(maxsize=8)
def _lines(file: SourceFile) -> list[str]:
    return file.text.split("\n")


def _is_above_assertion(comment: Node) -> bool:
    following = (line.strip() for line in _lines(comment.file)[comment.line :])
    line = next((line for line in following if not line.startswith("//")), "")
    return re.match(r"(await |return )?expect\b", line) is not None
