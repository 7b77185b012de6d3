"""What keeps checks from a verdict, ranked by how many it blocks, with the config that would remove it."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from pydantic import Field

from specjudge.domain.check import Check
from specjudge.domain.grouping import grouped
from specjudge.domain.plan import Gap, Plan, Planned, Step
from specjudge.domain.record import Record
from specjudge.domain.text import counted, one_line
from specjudge.domain.vocabulary import PLACEHOLDER
from specjudge.planning.permissions import undeclared_upload

Outlook = Literal["harness", "agent", "blocked"]
_VARIABLE = re.compile(r"process\.env\.(\w+)")
_PROJECT_KEY = re.compile(r"\[projects\..+\]")
_MOST_SUMMARISED = 3


class Blocker(Record):
    file: str
    line: int
    reason: str
    checks: int
    fix: str  # lines of specjudge.toml, or "" if only the agent or an edit of the spec gets past it
    stops_agent: bool = Field(default=False, exclude=True)

    def __str__(self) -> str:
        if self.fix:
            advice = f"Set {self.fix}"
        elif self.stops_agent:
            advice = "An agent can't make up for this. Change that code, or mark the tests `skip`."
        else:
            advice = "The agent can take it on, or simplify that line."
        return f"{counted(self.checks, 'check')}: {self.file}:{self.line}: {one_line(self.reason, 160)}\n  {advice}"


def _unknown_variables(plan: Plan) -> list[str]:
    names = [name for name, variable in plan.variables.items() if variable.kind == "unknown"]
    names += [name for gap in plan.gaps for name in PLACEHOLDER.findall(gap.reason) if name not in plan.variables]
    names += [gap.source for gap in plan.gaps if gap.nature == "skip" or gap.source.startswith("if (")]
    return list(dict.fromkeys(found for name in names for found in _VARIABLE.findall(name)))


def _stops_agent(plan: Plan, gap: Gap) -> bool:
    return not plan.mocked and gap.nature in ("setup", "skip")


def _lacks_writes(plan: Plan) -> bool:
    return bool(plan.no_writes) and any(isinstance(item, Step) and item.action.interacts for item in plan.items)


def _undeclared_uploads(planned: Planned) -> list[tuple[Step, str]]:
    steps = (item for item in planned.plan.items if isinstance(item, Step))
    return [(step, file) for step in steps if (file := undeclared_upload(step, planned))]


def outlook(planned: Planned) -> Outlook:
    """`blocked`: it rests on set-up, a variable or a file that no agent can supply."""
    plan = planned.plan
    lacks_setup = any(_stops_agent(plan, gap) for gap in plan.gaps)
    if (
        lacks_setup
        or plan.other_site
        or _unknown_variables(plan)
        or _lacks_writes(plan)
        or _undeclared_uploads(planned)
    ):
        return "blocked"
    return "agent" if plan.needs_agent else "harness"


def _causes(planned: Planned) -> Iterator[tuple[str, Blocker]]:
    """Each with what it has in common with the same cause in other checks."""
    plan, check = planned.plan, planned.check

    def cause(at: Gap | Step | Check, reason: str, fix: str = "", *, stops_agent: bool = True) -> tuple[str, Blocker]:
        blocker = Blocker(file=at.file, line=at.line, reason=reason, checks=1, fix=fix, stops_agent=stops_agent)
        return fix or (reason if at is check else f"{at.where} {reason}"), blocker

    if key := _PROJECT_KEY.search(plan.other_site):
        yield cause(check, f"the project {check.project} is for another site", f'{key[0]} base_url = "URL"')
    if _lacks_writes(plan):
        yield cause(check, plan.no_writes, "the variables that it depends on in [env]")
    for step, file in _undeclared_uploads(planned):
        yield cause(step, f"{file} is not a declared fixture", f"[[defaults]] fixtures = {json.dumps([file])}")
    unknown = _unknown_variables(plan)
    for name in unknown if plan.gaps else ():
        gap = next((gap for gap in plan.gaps if name in gap.reason + gap.source), plan.gaps[0])
        yield cause(gap, f"process.env.{name} is not known", f"[env] {name} = {json.dumps(f'${{{name}}}')}")
    # Later gaps mostly follow from set-up that is not carried out, and go when it is replaced.
    remedied = [gap for gap in plan.gaps if gap.remedy]
    for gap in remedied or [gap for gap in plan.gaps if gap.nature != "value"] or plan.gaps[:1]:
        if set(_VARIABLE.findall(gap.reason)).isdisjoint(unknown):
            reason = f"the package {gap.module} can't be read" if gap.module and not gap.export else gap.reason
            yield cause(gap, reason, gap.remedy, stops_agent=_stops_agent(plan, gap))


def blockers(planned: Iterable[Planned]) -> list[Blocker]:
    found: dict[str, Blocker] = {}
    checks: Counter[str] = Counter()
    for one in planned:
        causes = list(_causes(one))
        checks.update({key for key, _ in causes})
        for key, blocker in causes:
            found.setdefault(key, blocker)
    counted_blockers = [blocker.model_copy(update={"checks": checks[key]}) for key, blocker in found.items()]
    return sorted(counted_blockers, key=lambda one: (-one.checks, not one.fix, one.file, one.line))


def summary(planned: list[Planned]) -> list[str]:
    """Of the checks that are to be judged."""
    counts = grouped(planned, outlook)
    alone, with_agent, blocked = (len(counts.get(name, ())) for name in ("harness", "agent", "blocked"))
    stuck = f"{blocked} can't pass until something is replaced or set"
    lines = [f"{alone} need no agent, an agent can finish {with_agent}, and {stuck}."]
    if top := blockers(planned)[:_MOST_SUMMARISED]:
        lines += ["What blocks the most (`specjudge plan --blockers` lists all):"]
        lines += [f"  {line}" for blocker in top for line in str(blocker).splitlines()]
    return lines
