"""What the policy and the config add to a compiled plan: its start page, its stop, and whether literals bind."""

import re

from specjudge.config import Config
from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, Plan, Planned, Step
from specjudge.domain.record import digest
from specjudge.domain.vocabulary import Action
from specjudge.planning.confirming import confirming_step

_NEEDS_NO_PAGE = {
    "viewport",
    "dialogs",
    "watch",
    "wait",
    "abort",
    "unroute",
    "request",
    "skip",
    "cookies",
    "init_script",
}


def prepare(planned: Planned, config: Config) -> Planned:
    check, plan = planned.check, planned.plan
    items = plan.items
    if (path := config.page(check.page).path) and not _has_start(plan):
        action = Action(kind="goto", values=(path,))
        start = Step(id="s0", text=f"open {path}", file=check.file, line=check.line, source="", action=action)
        items = (start.model_copy(update={"phase": "before"}), *items)
    stop = confirming_step(items) if planned.stops_before_confirming else ""
    examples = plan.mocked or check.policy is Policy.MOCK_JUDGMENT
    update = {"items": items, "examples": examples, "stop": stop}
    return Planned(check=check, plan=plan.model_copy(update=update))


def may_open_page(plan: Plan) -> bool:
    """Code that can't be read may be what opens it; then the gap is the news, not the missing URL."""
    leading_gaps = [item for item in plan.items[:1] if isinstance(item, Gap)]
    return _has_start(plan) or bool(leading_gaps) or any(gap.nature == "act" for gap in plan.gaps[:1])


def _has_start(plan: Plan) -> bool:
    """Whether the plan opens a page before it uses one. An agent can open one where a gap drives the page."""
    for item in plan.items:
        if isinstance(item, Step) and item.action.kind not in _NEEDS_NO_PAGE:
            return item.action.kind == "goto"
        if isinstance(item, Gap) and item.nature == "act":
            return not re.search(r"\.(?:click|fill|press|hover|check|type)\(", item.source) or "goto" in item.source
        if isinstance(item, Clause) and item.expectation and item.expectation.locator:
            return False
    return False


def plan_key(planned: Planned) -> str:
    """The same while the check means the same, wherever it stands in its file and however it is worded."""
    steps = [str(item.action) if isinstance(item, Step) else item.id for item in planned.plan.items]
    return digest(planned.check.source_hash, planned.check.policy, *steps)[:24]
