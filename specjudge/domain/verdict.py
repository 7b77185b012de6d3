"""What the harness saw of a check, and what was made of it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import Field

from specjudge.domain.check import Check
from specjudge.domain.errors import Exit, worst_exit
from specjudge.domain.grouping import grouped
from specjudge.domain.live import LiveFormula
from specjudge.domain.mocks import Drift
from specjudge.domain.plan import Plan, PlanItem
from specjudge.domain.record import SCHEMA, Record, digest
from specjudge.domain.text import counted
from specjudge.domain.vocabulary import Locator


class Result(StrEnum):
    """Worst first."""

    FAIL = "fail"
    MANUAL_REVIEW = "manual_review"
    PASS = "pass"
    SKIP = "skip"

    @property
    def is_unsettled(self) -> bool:
        return self in (Result.FAIL, Result.MANUAL_REVIEW)

    @property
    def mark(self) -> str:
        return {Result.FAIL: "✗", Result.MANUAL_REVIEW: "?", Result.PASS: "✓", Result.SKIP: "-"}[self]


class Cause(StrEnum):
    """Who must act, in order of rank."""

    PRODUCT_DEFECT = "PRODUCT_DEFECT"
    SPEC_GAP = "SPEC_GAP"
    ENVIRONMENT_DEFECT = "ENVIRONMENT_DEFECT"
    HARNESS_DEFECT = "HARNESS_DEFECT"
    NONE = "NONE"


def usual_cause(result: Result) -> Cause:
    return {Result.FAIL: Cause.PRODUCT_DEFECT, Result.MANUAL_REVIEW: Cause.HARNESS_DEFECT}.get(result, Cause.NONE)


@dataclass(frozen=True)
class Obstacle:
    """What keeps a check from going on, or an observation from counting."""

    cause: Cause
    detail: str


Judge = Literal["policy", "probe", "replay", "agent"]
FailOn = Literal["fail", "manual_review", "never"]
# measured: just as the spec has it. chosen: the agent supplied the element, matcher or value.
# judged: the agent's opinion of captured text and a picture. waived: its opinion that a branch isn't taken.
# untaken: the harness measured that the clause's branch isn't taken, or the test catches its miss.
# The last four leave a clause open for the agent. example: a literal from a mock differed. wording: so did one
# that is in no mock. outdated: a recorded formula no longer holds. suspect: a formula held on text such as "NaN".
Basis = Literal["measured", "chosen", "judged", "waived", "untaken", "example", "wording", "outdated", "suspect"]
OPEN_STATES = {
    "example": "example differs", "wording": "wording differs", "outdated": "recorded formula in doubt",
    "suspect": "suspect text",
}  # fmt: skip
BlockedKind = Literal["write", "navigation", "frame", "socket", "dialog"]
# step: the check caused it. page: the page did, by itself. noise: a beacon, a third party, `[guard] ignore`.
Owner = Literal["step", "page", "noise"]


class Observation(Record):
    """One measurement. `clause` is the plan item's id: a step's, where its control was gone."""

    clause: str
    locator: str = ""
    matcher: str
    expected: str = ""
    actual: str
    url: str
    held: bool | None  # None: it could not be told, and `actual` says why
    basis: Basis = "measured"
    opinion: str = ""
    picture: str = ""  # a file among the verdict's evidence
    after_step: int = 0  # how many steps had been carried out

    @property
    def is_miss(self) -> bool:
        return self.held is False and not self.is_open

    @property
    def is_open(self) -> bool:
        """Whether it neither held nor shows a defect, as the site may just have other data than the mocks."""
        return self.basis in OPEN_STATES

    @property
    def is_opinion(self) -> bool:
        return self.basis in ("judged", "waived")

    @property
    def claim(self) -> str:
        """What was expected, of what."""
        return self.expected if self.locator in self.expected else f"{self.locator} {self.expected}"


class StepTaken(Record):
    """A step as it was carried out, or passed over."""

    item: str
    text: str
    by: Literal["spec", "agent", "replay", "harness"]
    interacts: bool = False
    note: str = ""  # why it failed or was left out


class Blocked(Record):
    """Something that the guard stopped."""

    kind: BlockedKind
    request: str  # "POST https://..."
    owner: Owner
    hint: str = ""  # the config that would allow it
    rule: str = ""  # what names it in that config: a guard rule, or an origin
    after_step: int = 0
    redirected: bool = False


THROWS = "the test's own code throws"
BLOCKED, ABORTED = "blocked", "aborted by the test"


class NetworkCall(Record):
    method: str
    url: str
    kind: str  # Chromium's resource type, or "api" for a call of the test's own
    status: int | None = None
    error: str = ""  # Chromium's, or BLOCKED or ABORTED, or an error that its event stream sent
    writes: bool = False
    own: bool = True  # to an allowed origin

    @property
    def failed(self) -> bool:
        return bool(self.error) or (self.status or 0) >= 400

    def __str__(self) -> str:
        return f"{self.method} {self.url} -> {self.error or self.status or 'no answer yet'}"


class Downgrade(Record):
    """A rule that changed a result. None makes a pass."""

    name: str
    before: str  # "pass", or "fail PRODUCT_DEFECT"
    after: str


class Usage(Record):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0  # None: a model's price is unknown

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=None if self.cost_usd is None or other.cost_usd is None else self.cost_usd + other.cost_usd,
        )

    def __str__(self) -> str:
        cost = "cost unknown" if self.cost_usd is None else f"${self.cost_usd:.2f}"
        tokens = f"{self.input_tokens:,} tokens in, {self.output_tokens:,} out"
        return f"{counted(self.model_calls, 'model call')}, {tokens}, {cost}."


class Review(Record):
    outcome: Literal["confirmed", "refuted", "unavailable"]
    reasons: tuple[str, ...] = ()  # model prose
    samples: int = 0
    refuted_by: int = 0


class Diagnosis(Record):
    """A model's guess at the line at fault. The harness checked only that `code` stands at that line."""

    cause: str
    file: str
    line: int
    code: str
    fix: str
    confidence: Literal["low", "medium", "high"]


class Verdict(Record):
    check: Check
    plan: Plan
    plan_key: str  # the same while the source, policy and start page are
    base_url: str = ""
    result: Result
    cause: Cause = Cause.NONE
    decided_by: Judge
    detail: str  # the harness's words; may quote the page
    summary: str = ""  # the agent's words
    observations: tuple[Observation, ...] = ()
    steps: tuple[StepTaken, ...] = ()
    blocked: tuple[Blocked, ...] = ()
    failed_calls: tuple[NetworkCall, ...] = ()
    console_errors: tuple[str, ...] = ()
    stream_messages: tuple[str, ...] = ()  # the last ones that event streams sent, unless the check passed
    floors: tuple[Downgrade, ...] = ()  # the stored name of the downgrades
    unreached: int = 0  # how many clauses stand after the check's stop
    not_undone: tuple[str, ...] = ()  # the test's own API writes that no later DELETE took back
    lacks_agent: bool = False  # an agent could have taken it further, and there was none
    drift: tuple[Drift, ...] = ()
    replaced: tuple[LiveFormula, ...] = ()  # recorded formulas that the agent changed or dropped in this run
    proposal: Locator | None = None  # finds what the spec's own locator, which missed, is meant to
    review: Review | None = None
    diagnosis: Diagnosis | None = None
    # Relative to the project: screenshot.png, snapshot.yml, steps.json, console.txt, network.txt,
    # and for a check that did not pass, trace.zip and network.har.
    evidence: tuple[str, ...] = ()
    start: NetworkCall | None = None  # the request for the start page
    seconds: float = 0
    usage: Usage = Usage()
    exit: Exit = Exit.OK  # what this check adds to the exit code, besides its result

    @property
    def first_miss(self) -> Observation | None:
        settled = {seen.clause for seen in self.observations if not seen.is_open}
        misses = [seen for seen in self.observations if not seen.held and not (seen.is_open and seen.clause in settled)]
        return next((seen for seen in misses if not seen.is_open), misses[0] if misses else None)

    @property
    def missed_item(self) -> PlanItem | None:
        """Where the check went wrong, unless the site or the session was to blame."""
        miss = self.first_miss
        if not miss or not self.result.is_unsettled or self.cause is Cause.ENVIRONMENT_DEFECT:
            return None
        return self.plan.item(miss.clause)

    @property
    def reason(self) -> str:
        """`detail`, past the sentence that says what was expected and found."""
        item = self.missed_item
        return self.detail.split(f"({item.where}).", 1)[-1].strip() if item else self.detail

    @property
    def gist(self) -> str:
        """For one line of a list. Where a miss is no failure, the news is why not."""
        return (self.reason if self.result is Result.MANUAL_REVIEW else "") or self.detail

    @property
    def is_untested(self) -> bool:
        """Whether the site, the session, the budget or the model service kept it from being judged."""
        return bool(self.exit) or self.cause is Cause.ENVIRONMENT_DEFECT

    @property
    def waits_for_agent(self) -> bool:
        """Whether an agent is all that it lacks: nothing is known to be wrong with the site or the spec."""
        is_open = self.result is Result.MANUAL_REVIEW and self.cause is not Cause.PRODUCT_DEFECT
        return self.lacks_agent and is_open and not self.is_untested

    @property
    def needs_review(self) -> bool:
        return self.decided_by == "agent" and self.result in (Result.PASS, Result.FAIL) and not self.review

    @property
    def script_errors(self) -> list[str]:
        """The console errors' first lines, less those by which Chromium only repeats that a request failed."""
        return [error.partition("\n")[0] for error in self.console_errors if "Failed to load resource" not in error]

    @property
    def rank(self) -> tuple[int, int]:
        """Sorts the worst first."""
        return list(Result).index(self.result), list(Cause).index(self.cause)

    @property
    def signature(self) -> str:
        """The same for the same way of failing, whatever the actual values."""
        miss = self.first_miss if self.result.is_unsettled else None
        return digest(self.check.id, self.result, self.cause, miss.clause if miss else "")[:16]

    def evidence_file(self, name: str) -> str | None:
        return next((path for path in self.evidence if path.endswith(f"/{name}")), None)

    def lowered(self, rule: str, cause: Cause, detail: str) -> "Verdict":
        """Moved to `manual_review` after it was judged."""
        change = Downgrade(name=rule, before=label(self.result, self.cause), after=label(Result.MANUAL_REVIEW, cause))
        update = {"result": Result.MANUAL_REVIEW, "cause": cause, "detail": detail, "floors": (*self.floors, change)}
        return self.model_copy(update=update)

    def public(self) -> dict[str, Any]:
        """CHECK + VERDICT of `--json`."""
        return self.check.public() | self.model_dump(mode="json", exclude={"check", "plan"}) | self.plan.sentences()


def label(result: Result, cause: Cause) -> str:
    return result if cause is Cause.NONE else f"{result} {cause}"


def worst_result(verdicts: Iterable[Verdict]) -> Result:
    return min((verdict.result for verdict in verdicts), key=list(Result).index, default=Result.SKIP)


def tally(verdicts: Iterable[Verdict]) -> str:
    verdicts = list(verdicts)
    counts, notes = Counter(verdict.result for verdict in verdicts), {Result.PASS: unreached_note(verdicts)}
    return ", ".join(f"{counts[one]:,} {one}{notes.get(one, '')}" for one in Result if counts[one]) or "no checks"


def unreached_note(verdicts: Iterable[Verdict]) -> str:
    """What must follow any count of passes, as a check that stops before confirming passes without the rest."""
    unreached = sum(verdict.unreached for verdict in verdicts if verdict.result is Result.PASS)
    return f" ({counted(unreached, 'clause')} not reached)" if unreached else ""


class PageResult(Record):
    name: str
    verdicts: tuple[Verdict, ...]

    @property
    def status(self) -> Result:
        return worst_result(self.verdicts)

    @property
    def cause(self) -> Cause:
        return min(self.verdicts, key=lambda verdict: verdict.rank).cause

    @property
    def quarantined(self) -> bool:
        product_failure = (self.status, self.cause) == (Result.FAIL, Cause.PRODUCT_DEFECT)
        return not product_failure and any(verdict.cause is Cause.ENVIRONMENT_DEFECT for verdict in self.verdicts)


class Problem(Record):
    """Something wrong with a run as a whole."""

    message: str
    exit: Exit


class Run(Record):
    run_id: str
    started: datetime
    finished: datetime
    base_url: str = ""
    build: str = ""  # what `version_url` answered
    agent: str = "none"
    fail_on: FailOn = "fail"
    shard: tuple[int, int] | None = None
    is_whole: bool = True  # no page or check was left out
    left_out: tuple[str, ...] = ()  # the ids of the checks of its pages that were not asked for
    suite: str = ""  # a digest of all the checks that were selected, before any sharding
    verdicts: tuple[Verdict, ...] = ()
    problems: tuple[Problem, ...] = ()
    usage: Usage = Usage()
    cut_from: "Run | None" = Field(default=None, exclude=True)  # the whole, where this is one page of it

    @property
    def pages(self) -> list[PageResult]:
        by_page = grouped(self.verdicts, lambda verdict: verdict.check.page)
        return [PageResult(name=name, verdicts=tuple(by_page[name])) for name in sorted(by_page)]

    @property
    def status(self) -> Result:
        return worst_result(self.verdicts)

    def fails_on(self, result: Result) -> bool:
        counted = {"fail": [Result.FAIL], "manual_review": [Result.FAIL, Result.MANUAL_REVIEW], "never": []}
        return result in counted[self.fail_on]

    @property
    def exit(self) -> Exit:
        codes = [problem.exit for problem in self.problems] + [verdict.exit for verdict in self.verdicts]
        codes += [Exit.NOT_TESTED for verdict in self.verdicts if verdict.cause is Cause.ENVIRONMENT_DEFECT]
        return worst_exit([*codes, Exit.FAILED if self.fails_on(self.status) else Exit.OK])

    def public(self) -> dict[str, Any]:
        """The object that `nightly`, `judge` and `show` print with `--json`."""
        pages = [
            {"page": page.name, "status": page.status, "cause": page.cause, "quarantined": page.quarantined,
             "checks": [verdict.public() for verdict in page.verdicts]}
            for page in self.pages
        ]  # fmt: skip
        rest = self.model_dump(mode="json", exclude={"verdicts"})
        return {"schema": SCHEMA, **rest, "status": self.status, "exit": self.exit, "pages": pages}
