"""`doctor --agent-test`: one check of the demo app, judged by the user's own agent."""

import tempfile
from pathlib import Path

from specjudge.agent.backends import chosen_backend
from specjudge.agent.budget import Budget, Call
from specjudge.config import AgentConfig
from specjudge.demo.project import demo_app, forget_real_site, set_up_project
from specjudge.domain.errors import AgentOutputError, Exit, UnusableError
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.verdict import Result, Run
from specjudge.redaction import Redactor
from specjudge.runner.check import Options
from specjudge.runner.run import run_checks
from specjudge.runner.suite import selected_suite

MOST_DOLLARS, _MOST_TURNS = 1.0, 12
_PAGE = "agent-test"
# It takes every kind of call that a night does: wording, an action, a measurement, and a review with a picture.
_SPEC = """// @qa-scenario: ACTIVE
import { expect, test } from '@playwright/test';
import { clickViewProjects, projectsPage } from 'helpers-that-are-not-installed';

// @qa-live-policy: readonly
test('goes from the dashboard to the projects', async ({ page }) => {
  await page.goto('/dashboard');
  await clickViewProjects(page);
  await expect(projectsPage.heading).toHaveText('Projects');
});
"""


def try_agent(agent: AgentConfig, redactor: Redactor, emit: Emit) -> str:
    """Gives the calls and their cost. Raises an error with them unless the check, which is healthy, passes."""
    if chosen_backend(agent) == "none":
        raise UnusableError("There is no agent to test. Set ANTHROPIC_API_KEY, or [agent] backend.")
    limits = {"max_cost_usd": min(agent.max_cost_usd, MOST_DOLLARS), "check_turns": min(agent.check_turns, _MOST_TURNS)}
    budget = Budget(agent := agent.model_copy(update=limits))
    emit(Notice("The agent is judging one check of the bundled demo app."))
    forget_real_site()
    with tempfile.TemporaryDirectory(prefix="specjudge-agent-test-") as folder, demo_app().serve() as app:
        config = set_up_project(Path(folder).resolve(), app).model_copy(update={"agent": agent})
        (config.root / "e2e" / f"{_PAGE}.spec.ts").write_text(_SPEC, encoding="utf-8")
        suite = selected_suite(config, redactor, _ignore, [_PAGE])
        return _account(run_checks(suite, Options(), _ignore, budget=budget), budget.calls)


def _account(run: Run, calls: list[Call]) -> str:
    [verdict] = run.verdicts
    spent = "\n".join([*map(str, calls), f"In all: {run.usage}"]) if calls else ""
    if verdict.result is Result.PASS:
        seconds = (run.finished - run.started).total_seconds()
        return f"{run.agent} judged a check of the demo app in {seconds:.0f} s, and the review agreed\n{spent}"
    if verdict.exit is Exit.NOT_TESTED or not calls:
        raise UnusableError(f"{verdict.detail}\n{spent}".strip())
    reasons = [verdict.summary, *(verdict.review.reasons if verdict.review else ())]
    said = f"A check that should pass is {verdict.result}. {verdict.detail} Run this again, or try another model."
    raise AgentOutputError("\n".join([said, *(f"“{one}”" for one in reasons if one), spent]))


def _ignore(_: object) -> None:
    """The demo project's progress would read as the user's own."""
