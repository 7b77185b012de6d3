"""What keeps checks from a verdict, ranked by how many it blocks, with the config that would remove it."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from specjudge.domain.grouping import grouped
from specjudge.domain.plan import Gap, Plan, Planned, Step
from specjudge.domain.record import Record
from specjudge.domain.text import counted, one_line

Outlook = Literal["harness", "agent", "blocked"]
_VARIABLE = re.compile(r"process\.env\.(\w+)")
_MOST_SUMMARISED = 3


class Blocker(Record):
    file: str
    line: int
    reason: str
    checks: int
    fix: str  # lines of specjudge.toml, or "" if only the agent or an edit of the spec gets past it

    def __str__(self) -> str:
        fix = f"Set {self.fix}" if self.fix else "The agent can take it on, or simplify that line."
        return f"{counted(self.checks, 'check')}: {self.file}:{self.line}: {one_line(self.reason, 160)}\n  {fix}"


@dataclass(frozen=True)
class _Cause:
    check_id: str
    gap: Gap
    reason: str
    fix: str


def _unknown_variables(plan: Plan) -> list[str]:
    names = [name for name, variable in plan.variables.items() if variable.kind == "unknown"]
    names += [gap.source for gap in plan.gaps if gap.nature == "skip"]
    return list(dict.fromkeys(found for name in names for found in _VARIABLE.findall(name)))


def outlook(plan: Plan) -> Outlook:
    """`blocked`: it rests on set-up or a variable that no agent can supply."""
    interacts = any(isinstance(item, Step) and item.action.interacts for item in plan.items)
    lacks_setup = not plan.mocked and any(gap.nature in ("setup", "skip") for gap in plan.gaps)
    if lacks_setup or plan.other_site or _unknown_variables(plan) or (plan.no_writes and interacts):
        return "blocked"
    return "agent" if plan.needs_agent else "harness"


def _causes(planned: Planned) -> Iterator[_Cause]:
    plan, check_id = planned.plan, planned.check.id
    for name in _unknown_variables(plan) if plan.gaps else ():
        gap = next((gap for gap in plan.gaps if name in gap.reason + gap.source), plan.gaps[0])
        yield _Cause(check_id, gap, f"process.env.{name} is not known", f"[env] {name} = {json.dumps(f'${{{name}}}')}")
    # Later gaps mostly follow from set-up that is not carried out, and go when it is replaced.
    remedied = [gap for gap in plan.gaps if gap.remedy]
    for gap in remedied or [gap for gap in plan.gaps if gap.nature != "value"] or plan.gaps[:1]:
        if not _VARIABLE.search(gap.reason):
            reason = f"the package {gap.module} can't be read" if gap.module and not gap.export else gap.reason
            yield _Cause(check_id, gap, reason, gap.remedy)


def blockers(planned: Iterable[Planned]) -> list[Blocker]:
    causes = [cause for one in planned for cause in _causes(one)]
    found = []
    for same in grouped(causes, lambda cause: cause.fix or f"{cause.gap.where} {cause.reason}").values():
        first, checks = same[0], len({cause.check_id for cause in same})
        found.append(
            Blocker(file=first.gap.file, line=first.gap.line, reason=first.reason, checks=checks, fix=first.fix)
        )
    return sorted(found, key=lambda one: (-one.checks, not one.fix, one.file, one.line))


def summary(planned: list[Planned]) -> list[str]:
    """Of the checks that are to be judged."""
    counts = grouped(planned, lambda one: outlook(one.plan))
    alone, with_agent, blocked = (len(counts.get(name, ())) for name in ("harness", "agent", "blocked"))
    stuck = f"{blocked} can't pass until something is replaced or set"
    lines = [f"{alone} need no agent, an agent can finish {with_agent}, and {stuck}."]
    if top := blockers(planned)[:_MOST_SUMMARISED]:
        lines += ["What blocks the most (`specjudge plan --blockers` lists all):"]
        lines += [f"  {line}" for blocker in top for line in str(blocker).splitlines()]
    return lines
