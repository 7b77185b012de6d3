"""What the agent may not do, leave out or expect. Each refusal tells it why."""

import re

from specjudge.agents.task import Refusal
from specjudge.browser import capture
from specjudge.browser.actions import control_at
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.visit import Visit
from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.vocabulary import Action, Expectation, Pattern, as_text, texts
from specjudge.judging.risk import risk_of
from specjudge.judging.values import fill
from specjudge.judging.walk import Walk

_CONTROL_SECONDS = 2


async def vet_action(walk: Walk, item: PlanItem, action: Action) -> str:
    """Refuse what the spec's step does not cover. Gives the role and name of the element."""
    visit, action = walk.visit, fill(action, walk.values)
    if action.interacts and visit.open_sockets and not visit.fence.writes:
        raise Refusal("A socket is open, whose messages the guard can't see: only the spec's own steps may do this.")
    try:
        words = await _what_it_sets_off(visit, action)
        is_aimed = action.kind != "capture" and not action.kind.startswith("wait")
        identity = await capture.identity(visit, action.locator) if action.locator and is_aimed else ""
    except (Missed, Unsupported):
        raise Refusal("That does not name exactly one element of the page as it is now.") from None
    spec_step = f"{item.source} {item.action if isinstance(item, Step) else ''}"
    if risk := risk_of(" ".join(words), spec_step):
        raise Refusal(f"Refused: that {risk}, and the spec's step {item.id} does not.")
    return identity


async def _what_it_sets_off(visit: Visit, action: Action) -> list[str]:
    """In the page's own words: the control's name, its link, the form that it would submit."""
    if not action.interacts:
        return texts(action.values) if action.kind == "goto" else []
    control = await control_at(visit, action.locator, _CONTROL_SECONDS)
    if action.kind in ("fill", "clear"):
        return []
    typed = "".join(texts(action.values))
    words = [control["words"], re.sub(r"^\w+://[^/]+", "", control["url"])]
    if action.kind in ("press", "type") and re.search(r"Enter|\n|\r", typed):
        words.append(control["on_enter"])
    if action.kind in ("select", "press"):
        words.append(typed)
    return words


def is_passive(action: Action) -> bool:
    return action.kind in ("scroll", "wait", "capture")


def require_action(gap: Gap, done: list[Action]) -> None:
    """`done` is what the agent did at this gap."""
    counted = [action for action in done if not (is_passive(action) and gap.drives)]
    if gap.nature != "value" and not counted:
        way_out = " If it can't be imitated, call skip." if may_be_skipped(gap) else ""
        raise Refusal(f"{gap.id} has not been carried out. Do it with act first.{way_out}")


def may_be_skipped(item: PlanItem) -> bool:
    return item.optional or (isinstance(item, Gap) and item.nature != "act" and not item.drives)


def require_substance(offered: Expectation, clause: Clause, examples: bool) -> None:
    expected = offered.expected
    if isinstance(expected, Pattern):
        try:
            is_vacuous = bool(re.search(expected.source, ""))
        except re.error as error:
            raise Refusal(f"That is not a regular expression: {error}.") from None
    else:
        is_vacuous = offered.matcher in ("toContainText", "toContain", "toMatch") and not as_text(expected).strip()
    if is_vacuous and not offered.negated:
        raise Refusal("That would hold on any page.")
    if clause.literals and not examples:
        if offered.negated != clause.matcher.startswith("not."):
            raise Refusal(f"{clause.id} is {'not ' if offered.negated else ''}negated in the spec.")
        if not literals_covered(offered, clause):
            raise Refusal(f"{clause.id} is binding: the value must be one of {list(clause.literals)}.")


def literals_covered(expectation: Expectation, clause: Clause) -> set[str]:
    """Whole values only: that 41 was measured says nothing of 4."""
    return {*texts(expectation), as_text(expectation.expected), expectation.argument} & set(clause.literals)
