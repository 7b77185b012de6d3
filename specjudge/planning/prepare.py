"""What the policy and the config add to a compiled plan: its start page, its stop, and whether literals bind."""

import re

from specjudge.config import Config
from specjudge.domain.check import Policy
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.record import digest
from specjudge.domain.vocabulary import Action, plain_words, texts

_CONFIRMS = re.compile(r"\b(?:confirm|yes|pay|purchase|place order|buy now|i understand|i m sure)\b")
_COMMITS = re.compile(
    r"\b(?:save|submit|send|delete|remove|create|add|update|apply|publish|invite|subscribe|unsubscribe|upgrade"
    r"|downgrade|archive|revoke|reset|transfer|approve|deactivate|ok|cancel (?:my )?(?:plan|subscription|order))\b"
)
_BACKS_OUT = re.compile(r"\b(?:cancel|close|dismiss|keep|no|not now|back|never ?mind|escape)\b")
_DIALOG = re.compile(r"dialog|modal|are you sure|confirm")
_NEEDS_NO_PAGE = {"viewport", "dialogs", "watch", "wait"}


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


def confirming_step(items: tuple[PlanItem, ...]) -> str:
    """The id of the step that would commit, or "". Should this miss it, the guard still blocks its write."""
    body = [item for item in items if item.phase == "body"]
    candidates, interacted, in_dialog = [], False, False
    for index, item in enumerate(body):
        if isinstance(item, Clause):
            in_dialog = in_dialog or _shows_dialog(item)
            continue
        if (words := _pressed(item)) is not None:
            following = body[index + 1] if index + 1 < len(body) else None
            opens_dialog = not in_dialog and isinstance(following, Clause) and _shows_dialog(following)
            backs_out = _BACKS_OUT.search(words) and not _COMMITS.search(words)
            if _CONFIRMS.search(words) and not opens_dialog and not re.search(r"\b(?:no|keep)\b", words):
                return item.id
            commits = _COMMITS.search(words) or (in_dialog and not re.search(r"\b(?:tab|option|radio)\b", words))
            if commits and interacted and not opens_dialog and not backs_out:
                if in_dialog and _COMMITS.search(words):
                    return item.id
                candidates.append(item.id)
            in_dialog = in_dialog and not backs_out
        interacted = interacted or (item.action.interacts if isinstance(item, Step) else item.nature == "act")
    return candidates[-1] if candidates else ""


def _pressed(item: Step | Gap) -> str | None:
    """The words that name what an item clicks or presses. None if it does neither."""
    if isinstance(item, Gap):
        return plain_words(item.source) if item.nature == "act" and "click" in item.source.lower() else None
    action = item.action
    if action.kind == "press":
        return "submit" if action.values == ("Enter",) else "escape" if action.values == ("Escape",) else None
    if action.kind in ("click", "dblclick") and action.locator:
        named = [part for part in action.locator.parts if part.kind != "nth"]
        return plain_words(" ".join(texts(named[-1])))
    return None


def _shows_dialog(clause: Clause) -> bool:
    expectation = clause.expectation
    if not expectation or expectation.negated or expectation.matcher == "toBeHidden":
        return False
    about = plain_words(" ".join(texts(expectation)))
    return bool(_DIALOG.search(about.replace("confirmed", "")))


def plan_key(planned: Planned) -> str:
    """The same while the check means the same, wherever it stands in its file and however it is worded."""
    steps = [str(item.action) if isinstance(item, Step) else item.id for item in planned.plan.items]
    return digest(planned.check.source_hash, planned.check.policy, *steps)[:24]
