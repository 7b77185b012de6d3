"""A plan and its source, written out for a model."""

import re
from collections.abc import Mapping

from specjudge.agent.task import quoted
from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.vocabulary import placeholder, variables_in

_MOST_SOURCE = 40_000
_POLICIES = {
    Policy.READONLY: "it may not change the site's data",
    Policy.MOCK_JUDGMENT: "no mock is installed, and it may not change the site's data",
    Policy.NO_CONFIRM: "it stops before the click that would change the site's data",
    Policy.SAFE_INTERACTION: "it may make the changes that the spec makes",
}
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
    literals = "examples from its mocks, and the site has other data" if plan.examples else "binding"
    policy = _POLICIES.get(check.policy, "") if not plan.mocked else _POLICIES[Policy.MOCK_JUDGMENT]
    worded = " Where the plan's wording and the source differ, the source is right." if plan.author == "agent" else ""
    return (
        f"Check: {check.full_title} ({check.where})\n"
        f"Policy: {check.policy} ({policy}). Scenario: {check.scenario} (the team's name for the account's state).\n"
        f"The spec's literals are {literals}.{worded}"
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
    lines += [f"The spec's live value: {one}" for one in plan.live if one.example]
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


def _is_spelt_out(clause: Clause) -> bool:
    """Whether its source shows what it expects, as a helper's or a loop's does not."""
    return re.search(r"""\(\s*\[?\s*(?:["'/]|\d)""", clause.source.rpartition(".to")[2]) is not None


def _clause(clause: Clause, plan: Plan) -> str:
    words = " ".join(clause.text.split())
    if rule := plan.rule_of(clause):
        return f"{clause.locator or 'it'} satisfies the spec's live rule {rule.formula}"
    if not (typed := clause.expectation):
        return words
    if plan.examples and typed.expected is not None and not plan.needs_words(clause) and _is_spelt_out(clause):
        return str(typed).replace(typed.call, f"{'not.' if typed.negated else ''}{typed.matcher}(the source's example)")
    return f"{words}: {clause.expectation}" if plan.needs_words(clause) else str(clause.expectation)
