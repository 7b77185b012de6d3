"""Tests that prove nothing, or that would mislead the judge."""

import re
from collections.abc import Iterator
from typing import Literal, get_args

from specjudge.compiler import NO_PAGE, Project, Remark
from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, Item, Plan, Planned, Step
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Locator, texts

ErrorRule = Literal[
    "no-assertion", "conditional-assertions", "literal-assertions", "missing-await",
    "check-removed", "check-skipped", "policy-freer", "assertion-dropped", "assertion-loosened",
]  # fmt: skip
Rule = ErrorRule | Literal["fixed-wait", "fragile-selector", "unverified-write", "readonly-submits", "changed"]
_FRAGILE = re.compile(
    r"^(xpath=|\(?\.?//|\.\.)|:nth-(child|of-type|last-child)|(?<!>)>(?!>)[^>]+>(?!>)[^>]+>(?!>)"
    r"|\.(css|sc|jss|svelte|emotion)-?\w*\d|\.\w+__\w*\d\w*"
)
_SUBMITS = re.compile(
    r"(?<![a-z])(save|submit|create|delete|remove|confirm|update|send|publish|pay|invite|register|sign.?(in|up)|log.?in)"
    r"(?![a-z])",
    re.IGNORECASE,
)
_ENTERS = ("fill", "type", "select", "check", "uncheck", "upload")


class Finding(Record):
    file: str
    line: int
    rule: Rule
    message: str

    @property
    def is_error(self) -> bool:
        return self.rule in get_args(ErrorRule)


class Report(Record):
    tests: int
    findings: tuple[Finding, ...]
    unread: tuple[str, ...]  # what lint can't speak for, each with its file and line


def find_flaws(project: Project) -> Report:
    findings: set[Finding] = set()
    unread = list(project.notes)
    for planned in project.planned:
        check, plan = planned.check, planned.plan
        if check.skip_reason.startswith("test."):
            continue  # Playwright doesn't run it either
        remarks = project.as_written[check.id].remarks
        hiding = next((gap for gap in plan.gaps if gap.nature == "act" and "can't be read" in gap.reason), None)
        if not plan.clauses and hiding:
            unread.append(f"{check.where}: no assertion was found, but {hiding.where} can't be read.")
        elif (flaw := _proves_nothing(planned, remarks)) is not None:
            findings.add(Finding(file=check.file, line=check.line, rule=flaw[0], message=flaw[1]))
        message = "This is not awaited, so the test may end before it does."
        findings.update(_at(remark, "missing-await", message) for remark in remarks if remark.kind == "missing-await")
        findings.update(_in_items(plan))
        findings.update(_about_writes(planned))
    ordered = sorted(findings, key=lambda finding: (finding.file, finding.line, finding.rule, finding.message))
    return Report(tests=len(project.planned), findings=tuple(ordered), unread=tuple(dict.fromkeys(unread)))


def _at(place: Item | Remark, rule: Rule, message: str) -> Finding:
    return Finding(file=place.file, line=place.line, rule=rule, message=message)


def _proves_nothing(planned: Planned, remarks: list[Remark]) -> tuple[Rule, str] | None:
    clauses = planned.plan.clauses
    if not clauses:
        # What is a check of its seeding in a page's test is all there is to an API's.
        if planned.check.skip_reason == NO_PAGE and planned.plan.left_out:
            return None
        return "no-assertion", "The test asserts nothing. Add an expect for what it should show."
    if all(clause.optional or clause.when for clause in clauses):
        return "conditional-assertions", "Every assertion is in a branch, loop or callback that may not run."
    literal = {(remark.file, remark.line) for remark in remarks if remark.kind == "literal-assertion"}
    if all((clause.file, clause.line) in literal for clause in clauses):
        return "literal-assertions", "Every assertion compares values that the test itself wrote."
    return None


def _in_items(plan: Plan) -> Iterator[Finding]:
    for item in plan.items:
        if isinstance(item, Step) and item.action.kind == "wait":
            yield _at(item, "fixed-wait", "A fixed wait is slow or flaky. Expect what it waits for instead.")
        if item.typed and item.typed.locator and (selector := _fragile_part(item.typed.locator)):
            yield _at(item, "fragile-selector", f"`{selector}` depends on markup. Use a role, label or test id.")


def _fragile_part(locator: Locator) -> str:
    selectors = (str(part.value) for part in locator.parts if part.kind == "css")
    return next(filter(_FRAGILE.search, selectors), "")


def _about_writes(planned: Planned) -> Iterator[Finding]:
    policy, items = planned.check.policy, planned.plan.items
    submits = [index for index, item in enumerate(items) if item.phase == "body" and _submits(items, index)]
    if not submits or planned.plan.mocked:
        return
    if policy is Policy.READONLY:
        message = "A readonly test submits a form. If that writes, it is blocked and fails: choose another policy."
        yield _at(items[submits[0]], "readonly-submits", message)
    elif re.search(r"(?i)sign.?in|log.?in", items[submits[-1]].text):
        return  # it saves nothing
    elif planned.plan.clauses and not any(map(_asks_the_server, items[submits[-1] :])):
        message = "Only what is rendered shows that this was saved. Reload, or wait for the response."
        yield _at(items[submits[-1]], "unverified-write", message)


def _submits(items: tuple[Item, ...], index: int) -> bool:
    step = items[index]
    if not isinstance(step, Step):
        return False
    has_entered = any(isinstance(item, Step) and item.action.kind in _ENTERS for item in items[:index])
    words = " ".join(texts(step.action.locator.parts[-2:])) if step.action.locator else ""
    if step.action.kind == "press":
        return has_entered and step.action.values == ("Enter",) and not re.search("(?i)search|filter", words)
    named = _SUBMITS.search(words) if step.action.kind == "click" else None
    return named is not None and (has_entered or named[1].lower() in ("save", "submit", "confirm"))


def _asks_the_server(item: Item) -> bool:
    if isinstance(item, Step):
        return item.action.kind in ("goto", "reload", "await_watched", "wait_url", "request")
    if isinstance(item, Clause):
        return item.expectation is not None and item.expectation.matcher == "toHaveURL"
    return isinstance(item, Gap) and item.nature == "setup" and item.phase == "body"
