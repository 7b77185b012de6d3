"""Runs made up as records and stored, so that notifying is tested without a browser."""

from datetime import UTC, datetime, timedelta

from specjudge.domain.check import Check, Policy
from specjudge.domain.errors import Exit
from specjudge.domain.plan import Clause, Excerpt, Plan, Step
from specjudge.domain.verdict import Cause, Observation, Result, Run, StepTaken, Verdict
from specjudge.domain.vocabulary import Action
from specjudge.store.runs import Runs
from tests.support.project import Project

SITE = "https://staging.shop.test"
HOSTILE = "```\n@octocat #12 <!channel> <https://evil.test|click> ![x](https://evil.test/x.png) <img src=x> ` @org/team"


def passing(title, page="billing", *, scenario="ACTIVE", id=None, **fields):
    file = f"e2e/{page}.spec.ts"
    id = id or f"{page}-{title}".replace(" ", "-")
    check = Check(id=id, page=page, scenario=scenario, title=title, file=file, line=3, policy=Policy.READONLY)
    at = {"file": file, "source": ""}
    items = (
        Step(id="s1", text=f"open /{page}", line=4, action=Action(kind="goto", values=(f"/{page}",)), **at),
        Clause(id="c1", text="the total is $145.00", line=5, **at),
        Clause(id="c2", text="the plan is Growth", line=6, **at),
    )
    plan = Plan(items=items, sources=(Excerpt(file=file, line=3, text="test('as written', async () => {})"),))
    known = {"plan_key": "first", "base_url": SITE, "result": Result.PASS, "decided_by": "probe", "detail": "It held."}
    return Verdict(
        check=check, plan=plan, steps=(StepTaken(item="s1", text=f"open /{page}", by="spec"),), **known | fields
    )


def failing(title, page="billing", *, actual="$116.00", clause="c1", **fields):
    seen = Observation(
        clause=clause, locator='getByTestId("total")', matcher="toHaveText", expected='toHaveText("$145.00")',
        actual=actual, url=f"{SITE}/{page}", held=False, after_step=1,
    )  # fmt: skip
    known = {"result": Result.FAIL, "cause": Cause.PRODUCT_DEFECT, "detail": f"Found {actual}."}
    return passing(title, page, observations=(seen,), **known | fields)


def unsure(title, page="billing", cause=Cause.SPEC_GAP, **fields):
    return passing(title, page, result=Result.MANUAL_REVIEW, cause=cause, **{"detail": "It is unclear."} | fields)


def skipped(title, page="billing", **fields):
    return passing(title, page, result=Result.SKIP, detail="Skipped.", **fields)


def unreachable(title, page="billing"):
    return unsure(title, page, Cause.ENVIRONMENT_DEFECT, detail="The site can't be reached.")


def over_budget(title, page="billing"):
    return unsure(title, page, Cause.HARNESS_DEFECT, detail="The budget is used up.", exit=Exit.NOT_TESTED)


class Nights(Project):
    """A project whose commands reach the given stand-ins."""

    def __init__(self, root, *services, config=""):
        super().__init__(root, SITE, config)
        self.env = {name: value for service in services for name, value in service.env.items()}
        self._count = 0

    def store(self, *verdicts, **fields):
        self._count += 1
        started = datetime(2026, 3, 1, 2, tzinfo=UTC) + timedelta(days=self._count - 1)
        for verdict in verdicts:
            self.write(verdict.check.file, "")
        known = {"run_id": f"night-{self._count}", "started": started, "finished": started + timedelta(minutes=5)}
        run = Run(verdicts=verdicts, **known | {"base_url": verdicts[0].base_url} | fields)
        Runs(self.root).save(run)
        return run

    def run(self, *arguments, env=None):
        return super().run(*arguments, env=self.env | (env or {}))

    def ok(self, *arguments, env=None):
        outcome = self.run(*arguments, env=env)
        assert outcome.code == 0, outcome.stderr
        return outcome

    def file(self, *verdicts, flags=()):
        """Store a night, and file its issues."""
        self.store(*verdicts)
        return self.ok("issues", *flags)
