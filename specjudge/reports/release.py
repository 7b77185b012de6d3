"""What `gate` would have said when a run ended. It needs only the stored run, so an old report says the same."""

from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING

from specjudge.domain.text import counted
from specjudge.domain.verdict import Result, Run
from specjudge.reports.gate import Due, Release, Situation, decide

if TYPE_CHECKING:
    from specjudge.reports.summary import Background

_REASONS = {
    "fail": "{} failed",
    "not_tested": "not everything was tested",
    "stale": "the results are not all of one build and site",
    "no_pass": "no check passed",
    "manual_review": "{} to review",
    "acked": "{} acked",
    "flaky": "{} flaky",
    "unreviewed": "{} that the agent passed with no review",
}
_ANSWERS = {
    Release.FAIL: (Result.FAIL, "This build is held back"),
    Release.CONDITIONAL: (Result.MANUAL_REVIEW, "This build may go out, but not under --strict"),
    Release.PASS: (Result.PASS, "This build may go out"),
}


@dataclass(frozen=True)
class Outlook:
    verdict: str
    colour: Result
    why: str


def outlook(shown: Run, background: "Background") -> Outlook:
    run = shown.cut_from or shown
    is_partial = bool(run.shard) or not run.is_whole
    last_build = run.build.rpartition(" and ")[2]  # merged shards may have met several
    situation = Situation(
        due=[Due(verdict.check, verdict.plan_key, verdict.base_url) for verdict in run.verdicts],
        problems=(),
        runs={page.name: run for page in run.pages},
        build=last_build if background.asks_for_build or run.build else None,
        now=run.finished,
        max_age=timedelta.max,
        caveats=background.caveats,
    )
    decision = decide(situation)
    kinds = Counter(one.kind for one in decision.findings if one.blocks == (decision.verdict is Release.FAIL))
    if is_partial and "fail" not in kinds and not any(verdict.is_untested for verdict in run.verdicts):
        return Outlook("unknown", Result.SKIP, "This run left checks out. Run specjudge gate for the answer.")
    colour, answer = _ANSWERS[decision.verdict]
    reasons = [words.format(counted(kinds[kind], "check")) for kind, words in _REASONS.items() if kind in kinds]
    return Outlook(decision.verdict, colour, f"{answer}: {', '.join(reasons)}." if reasons else f"{answer}.")
