"""What the judging agent is told: the first message, and after each move what followed and what is due."""

from specjudge.agent import plan_text
from specjudge.agent.judging.live_data import LiveData
from specjudge.agent.judging.page_view import PageView
from specjudge.agent.task import quoted
from specjudge.domain.plan import Clause, Gap, Step
from specjudge.domain.verdict import Observation, StepTaken
from specjudge.domain.vocabulary import Action, Expectation, placeholder
from specjudge.execution.check_run import CheckRun
from specjudge.verdicts.opinions import may_be_judged

_LONGEST_ACTUAL = 600
_MOST_LINES = 60
_FOR_EXAMPLES = {
    "example": "Settle its intent with live_values or live_rule. Opine only if no formula can say it. "
    "If the page is only slow to show it, act wait, and then expect.",
    "wording": "That text is in no mock, so it is the site's own wording. If the site is not in the mock's state, "
    "submit spec_gap data. If the wording has changed, submit spec_gap locator. If it is missing, opine that it is.",
    "outdated": "That formula passed a review on an earlier night, so take it seriously. If it is false because the "
    "site is wrong, just submit fail. If it could not be worked out, or holds on a page that is wrong, show the defect "
    "with a live_rule first. If the site is right, give the formula again, changed only as far as it must be.",
    "suspect": "The formula holds, but it read text that a broken page shows. Opine whether this clause holds all the "
    "same. It does if that text is right, or is no part of what this clause is about.",
}


def step_line(step: StepTaken) -> str:
    text = " ".join(step.text.split())
    return f"{step.item} {text} ({step.note})" if step.note else f"{step.item} done: {text}"


def observation_line(seen: Observation, longest: int = _LONGEST_ACTUAL) -> str:
    state = {True: "held", False: "DID NOT HOLD", None: "could not be told"}[seen.held]
    actual = seen.actual if len(seen.actual) <= longest else f"{seen.actual[:longest]} …"
    if seen.basis == "outdated":
        state = "is false by its recorded rule; found" if seen.matcher == "rule" else "is in doubt"
        return f"{seen.clause} {state}: {actual}"
    if seen.basis == "suspect":
        return f"{seen.clause} held by its formula, but is left open (suspect); found: {actual}"
    if seen.matcher == "rule":  # its formula is long, and stands elsewhere
        return f"{seen.clause} {state} by its live rule ({seen.basis}); found: {actual}"
    if seen.basis in ("example", "wording"):
        return f"{seen.clause} differs from the spec ({seen.basis}); found: {actual}"
    return f"{seen.clause} {state} ({seen.basis}): {seen.claim}; found: {actual}"


def timeline(
    steps: list[StepTaken], observations: list[Observation], first: int = 0, longest: int = _LONGEST_ACTUAL
) -> list[str]:
    """Steps and observations in the order that they happened. `first` is the number of the first step given."""
    events = [(number, 0, step_line(step)) for number, step in enumerate(steps, first + 1)]
    events += [(seen.after_step, 1, observation_line(seen, longest)) for seen in observations]
    return [line for _, _, line in sorted(events, key=lambda event: event[:2])]


class Messages:
    def __init__(self, run: CheckRun, view: PageView) -> None:
        self._run, self._view, self._live_data = run, view, LiveData(run)
        self._steps_told = 0
        self._observations_told: list[Observation] = []

    async def opening(self, notes: str) -> str:
        run = self._run
        planned, settings = run.planned, run.session.settings
        generated = ", ".join(f"{placeholder(name)} = {value}" for name, value in run.variables.generated.items())
        facts = [plan_text.heading(planned), f"Site: {settings.base_url}", f"Generated for this run: {generated}"]
        if notes:
            facts.append(f"The team's notes on this account: {notes}")
        if settings.uploads:
            facts.append(f"Declared fixtures: {', '.join(settings.uploads)}")
        if run.recording and (formulas := run.recording.formulas):
            facts.append("Recorded on an earlier night. Give them again unless they are wrong:")
            facts += [quoted("recorded formulas", "\n".join(map(str, formulas)))]
        plan = f"The plan:\n{plan_text.items(planned, self._view.handles)}"
        return "\n\n".join(["\n".join(facts), plan_text.source(planned.plan), plan, await self.news()])

    async def news(self) -> str:
        run = self._run
        moved = len(run.log.steps) > self._steps_told or not self._steps_told or bool(run.stuck)
        page = await self._view.changes() if moved or run.is_waiting else ""
        all_steps, observations = list(run.log_browser_notes()), run.log.observations
        fresh = [seen for seen in observations if not any(seen is told for told in self._observations_told)]
        # Redacted before anything is cut short, so that no half of a secret is left.
        steps, seen = run.session.redactor.data((all_steps[self._steps_told :], fresh))
        lines = timeline(steps, seen, self._steps_told)
        lines += [f"the guard blocked: {b.request}" for b in run.session.request_policy.blocked if b.owner == "step"]
        if len(lines) > _MOST_LINES:
            lines = [f"({len(lines) - _MOST_LINES} earlier lines)", *lines[-_MOST_LINES:]]
        self._steps_told, self._observations_told = len(all_steps), observations
        log = quoted("what happened", "\n".join(line[:900] for line in lines)[-5_000:]) if lines else ""
        return "\n".join(filter(None, [log, page, await self._live_data.news(), self.due()]))

    def due(self) -> str:
        run = self._run
        if not run.is_waiting:
            if obstacle := run.log.obstacle:
                return f"The plan can't go on. {obstacle.detail} Call submit."
            if any(seen.is_miss for seen in run.log.observations):
                return "That miss stands, so this check can't pass. Work out whose fault it is, and call submit."
            if run.session.request_policy.step_blocked.is_set():
                return (
                    "The check stops at that block, whose effects are not the site's fault. Submit on what came before."
                )
            if run.is_at_stop:
                return "The check stops here, before it would write. Judge what was reached, and call submit."
            return "The plan is complete. Call submit."
        if run.is_at_loop_end:
            over = ", with `element` for all that it goes over" if run.needs_loop_elements else ""
            return f"The loop's round is done. Call repeat if the spec would go round again, else next{over}."
        item = run.due()
        match item:
            case Gap():
                how = self._for_gap(item)
            case Step():
                how = self._for_step(item)
            case Clause():
                how = self._for_clause(item)
        optional = " If its branch is not taken on this page, call skip." if item.optional else ""
        line = (
            item.id if run.plan.examples and item.typed else plan_text.item_line(run.planned, item, self._view.handles)
        )
        return f"Due now: {line}\n{how}{optional}"

    def _lacks(self, typed: Action | Expectation) -> str:
        lacks = [f"`values` for {', '.join(names)}"] if (names := self._run.variables.unbound(typed)) else []
        if typed.locator and typed.locator.is_open:
            lacks.append(f"`element` for {typed.locator.parts[0]}")
        if isinstance(typed, Expectation) and typed.lacks_subject:
            lacks.append("the `reading` (and `element`) that gives the value")
        return f" with {' and '.join(lacks)}" if lacks else ""

    def _for_gap(self, gap: Gap) -> str:
        if self._run.has_acted_here:
            return "If it is now carried out, call next."
        secrets = (
            f" It uses {', '.join(map(placeholder, gap.secrets))}, which you can type by that name."
            if gap.secrets
            else ""
        )
        return {
            "act": f"Carry it out with act, then call next.{secrets}",
            "setup": f"Do it with request, capture what is needed later, and call next. Or call skip.{secrets}",
            "script": "Imitate it with act or capture, then call next. If it can't be imitated, call skip.",
        }.get(gap.nature, "If a later item needs this value, capture it now. Then call next.")

    def _for_step(self, step: Step) -> str:
        if not self._run.stuck:
            glob = " The URL is a glob, such as **/api/items*." if step.action.kind in ("watch", "wait_url") else ""
            return f"Call next{self._lacks(step.action)}, and the harness runs it.{glob}"
        if self._run.plan.examples:
            return (
                "If it names mock data, say with live_values what stands for that here. Or do it with act, then next."
            )
        return "It failed. If an earlier gap left the page in the wrong state, mend that and call next; else submit."

    def _for_clause(self, clause: Clause) -> str:
        basis = next((seen.basis for seen in self._run.log.left_open if seen.clause == clause.id), "")
        if self._run.plan.examples and (basis or may_be_judged(clause, self._run.plan)):
            return _FOR_EXAMPLES.get(basis, _FOR_EXAMPLES["example"])
        opinion = ""
        if may_be_judged(clause, self._run.plan):
            opinion = " Your own matcher or a live_rule may take the plan's place. If neither can say it, opine."
        if clause.expectation:
            return f"Call expect{self._lacks(clause.expectation)}.{opinion}"
        literals = f" It must cover {left}." if (left := self._run.literals_left(clause)) else ""
        return f"Call expect with an element and a matcher.{literals}{opinion}"
