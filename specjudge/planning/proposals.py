"""What the agent worked out in a run, as edits to the specs: locators that it proposed, and its live formulas."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from specjudge.compiler import Project
from specjudge.config import read_text
from specjudge.domain.check import Policy
from specjudge.domain.live import LiveFormula
from specjudge.domain.patches import diff, with_comments
from specjudge.domain.plan import PlanItem, Planned, Step
from specjudge.domain.verdict import Result, Verdict
from specjudge.domain.vocabulary import Locator
from specjudge.formulas.live import mistake_in
from specjudge.planning.weakening import compare
from specjudge.specs.annotations import LIVE_RULE, LIVE_VALUE
from specjudge.specs.syntax import Node, SourceFile

_FROM_THE_PAGE = re.compile(r"((?:this\.)?\w*[pP]age)\s*\.\s*(.*)", re.S)


class _NotPatched(Exception):
    """Why a person must make this edit."""


@dataclass
class _Edits:
    """To one file."""

    locators: dict[tuple[int, str], str] = field(default_factory=dict)  # by line and old text
    comments: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))


class Proposals:
    def __init__(self, root: Path, project: Project, verdicts: Iterable[Verdict]) -> None:
        self._root, self._project = root, project
        self._edits: dict[str, _Edits] = defaultdict(_Edits)
        self.notes: list[str] = []
        current = {planned.check.id: planned for planned in project.planned}
        for verdict in verdicts:
            is_reviewed = verdict.result is Result.PASS and not verdict.needs_review
            proposed: list[Locator | LiveFormula] = [*(verdict.plan.learned if is_reviewed else ())]
            for one in [*proposed, *([verdict.proposal] if verdict.proposal else [])]:
                try:
                    self._add(verdict, current.get(verdict.check.id), one)
                except _NotPatched as why:
                    self.notes.append(f"{verdict.check.where}: left out, as {why}: {one}")

    def _add(self, verdict: Verdict, planned: Planned | None, proposed: Locator | LiveFormula) -> None:
        if not planned or planned.check.source_hash != verdict.check.source_hash:
            raise _NotPatched("the test has changed since that run")
        if isinstance(proposed, LiveFormula):
            self._add_formula(planned, proposed)
        elif (miss := verdict.first_miss) and (item := planned.plan.item(miss.clause)):
            self._add_locator(planned, item, proposed)

    def _add_formula(self, planned: Planned, live: LiveFormula) -> None:
        live = live.model_copy(update={"formula": re.sub(r"\s*[\n\r\u2028\u2029]\s*", " ", live.formula)})
        check, clause, test = planned.check, planned.plan.item(live.clause), planned.plan.sources[0]
        line = clause.line if clause else self._project.as_written[check.id].annotate_at
        if not (planned.plan.mocked or check.policy is Policy.MOCK_JUDGMENT):
            raise _NotPatched("the test has no mocks")
        if live.element:
            raise _NotPatched("the assertion needs that selector too")
        if clause and not (clause.file == test.file and 0 < clause.line - test.line <= test.text.count("\n")):
            raise _NotPatched("its assertion is not in the test's own lines, and other tests may share it")
        starts_line = not clause or re.match(r"\s*(await )?expect\b", test.text.split("\n")[clause.line - test.line])
        shares_line = clause and sum(one.where == clause.where for one in planned.plan.clauses) > 1
        is_shared = sum(one.check.where == check.where for one in self._project.planned) > 1  # as in a loop
        if not line or not starts_line or shares_line or is_shared or mistake_in(live.formula, is_rule=bool(clause)):
            raise _NotPatched("it has no line of its own to stand above")
        name = LIVE_RULE if clause else LIVE_VALUE
        self._edits[check.file].comments[line].append(f"// {name}: {live.written}")

    def _add_locator(self, planned: Planned, item: PlanItem, locator: Locator) -> None:
        kind, typed = "action" if isinstance(item, Step) else "expectation", item.typed
        assert typed
        changed = item.model_copy(update={kind: typed.model_copy(update={"locator": locator})})
        items = tuple(changed if one is item else one for one in planned.plan.items)
        after = Planned(check=planned.check, plan=planned.plan.model_copy(update={"items": items}))
        if "⟦" in str(locator) or any(finding.is_error for finding in compare([planned], [after])):
            raise _NotPatched("it would weaken the check")
        places = list(self._written(planned, str(typed.locator)))
        places = [one for one in places if one[0].where == item.where] or places
        if (
            not places
            or len({node.file.path for node, _ in places}) > 1
            or (len(places) > 1 and places[0][0].where != item.where)
        ):
            raise _NotPatched("the old locator is not written out in one place")
        node, page = places[0]
        self._edits[node.file.path].locators[node.line, node.text] = f"{page}.{locator}"

    def _written(self, planned: Planned, locator: str) -> Iterator[tuple[Node, str]]:
        """Each place in the test's source that spells out this locator, and what it calls the page."""
        for excerpt in planned.plan.sources:
            file = SourceFile(excerpt.file, read_text(self._root / excerpt.file))
            for node in file.root.descendants():
                is_inside = node.type == "call_expression" and 0 <= node.line - excerpt.line <= excerpt.text.count("\n")
                if is_inside and (found := _FROM_THE_PAGE.fullmatch(node.text)) and _plain(found[2]) == _plain(locator):
                    yield node, found[1]

    def patch(self) -> bytes:
        return b"".join(self._patch(file, edits) for file, edits in sorted(self._edits.items()))

    def _patch(self, file: str, edits: _Edits) -> bytes:
        before = (self._root / file).read_bytes()
        after, offsets, comments = before, _line_starts(before), edits.comments
        for (line, old), new in sorted(edits.locators.items(), reverse=True):
            start = offsets[line - 1]
            written = re.escape(old.replace("\r\n", "\n").encode()).replace(b"\\\n", rb"\r?\n")
            after = after[:start] + re.sub(written, new.encode().replace(b"\\", rb"\\"), after[start:], count=1)
            comments = {at - old.count("\n") * (at > line): texts for at, texts in comments.items()}
        return diff(file, before, with_comments(after, comments))


def _line_starts(data: bytes) -> list[int]:
    return [0, *(found.end() for found in re.finditer(rb"\n", data))]


def _plain(code: str) -> str:
    """The same however it is quoted and laid out."""
    return re.sub(r"""[\s"'`\\]|,(?=\s*[})])""", "", code)
