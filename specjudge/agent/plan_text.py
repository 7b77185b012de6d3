"""A plan and its source, written out for a model."""

from collections.abc import Mapping

from specjudge.agent.task import quoted
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.vocabulary import placeholder, variables_in

_MOST_SOURCE = 40_000
_NATURES = {
    "act": "drives the page",
    "script": "runs a script, which the agent can only imitate",
    "setup": "set-up outside the page",
    "skip": "decides whether the test runs, which can't be known here",
    "value": "works out a value or picks a branch",
}


def introduction(planned: Planned) -> str:
    """The check, its source and its plan: how most tasks begin."""
    return f"{heading(planned)}\n\n{source(planned.plan)}\n\nThe plan:\n{items(planned)}"


def heading(planned: Planned) -> str:
    check, plan = planned.check, planned.plan
    literals = "examples from mocks: judge the intent" if plan.examples else "binding"
    return (
        f"Check: {check.full_title} ({check.where})\n"
        f"Policy: {check.policy}. Scenario: {check.scenario}. The spec's literals are {literals}."
    )


def source(plan: Plan) -> str:
    blocks = []
    for excerpt in plan.sources:
        lines = (f"{number} {line}" for number, line in enumerate(excerpt.text.splitlines(), excerpt.line))
        blocks.append(f"// {excerpt.file}\n" + "\n".join(lines))
    text = "\n\n".join(blocks)
    return quoted("spec source", text if len(text) <= _MOST_SOURCE else text[:_MOST_SOURCE] + "\n[cut short]")


def items(planned: Planned, handles: Mapping[str, str] | None = None) -> str:
    plan, lines = planned.plan, []
    for item in plan.items:
        if item.id == plan.stop:
            lines.append("--- the check stops here, before the confirming step ---")
        lines.append(item_line(planned, item, handles or {}))
    if unknown := [placeholder(name) for name, variable in plan.variables.items() if variable.kind == "unknown"]:
        lines.append(f"Values that the harness can't work out: {', '.join(unknown)}")
    named = {name for item in plan.items for name in (*item.when, *variables_in(item.typed))}
    lines += [
        f"{placeholder(name)} = {one.formula[:300]}"
        for name, one in plan.variables.items()
        if one.formula and name in named
    ]
    return "\n".join(lines)


def item_line(planned: Planned, item: PlanItem, handles: Mapping[str, str]) -> str:
    where = f"line {item.line}" if item.file == planned.check.file else f"{item.file.rpartition('/')[2]}:{item.line}"
    marks = [where]
    if item.optional:
        marks.append("optional")
    if item.when:
        marks.append(f"only if {' and '.join(map(placeholder, item.when))}")
    if item.repeats:
        marks.append("in a loop")
    if isinstance(item, Step):
        said = str(item.action)
    elif isinstance(item, Gap):
        said = " ".join(item.text.split())
        marks.append(f"gap: {_NATURES[item.nature]}")
    else:
        said = _clause(item, planned.plan)
        if item.judged:
            marks.append("judged")
    if item.typed and (handle := handles.get(str(item.typed.locator))):
        said += f" [{handle}]"
    return f"{item.id} {planned.plan.keyword(item)} {said} ({'; '.join(marks)})"


def _clause(clause: Clause, plan: Plan) -> str:
    words = " ".join(clause.text.split())
    if not clause.expectation:
        return words
    return f"{words}: {clause.expectation}" if plan.needs_words(clause) else str(clause.expectation)
