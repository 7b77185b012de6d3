"""Scoring one run of the benchmark against what was planted. Pure functions."""

from collections.abc import Mapping, Sequence
from typing import Literal

from specjudge.domain.record import Record
from specjudge.domain.verdict import Cause, Result, Usage, Verdict

Outcome = Literal["caught", "false pass", "false failure", "abstained", "clean"]
NEAR_LINES = 5


class Score(Record):
    variant: str
    kind: str  # healthy, defect, harmless or environment
    needs_agent: bool = False
    outcome: Outcome
    right_cause: bool | None = None  # None where nothing was reported
    right_file: bool | None = None  # None where no diagnosis was asked for
    right_line: bool | None = None
    usage: Usage = Usage()
    most_calls: int = 0  # for one check
    seconds: float = 0


def on_a_working_site(verdicts: Sequence[Verdict]) -> Outcome:
    if any(verdict.result is Result.FAIL or verdict.cause is Cause.PRODUCT_DEFECT for verdict in verdicts):
        return "false failure"
    return "abstained" if any(verdict.result is Result.MANUAL_REVIEW for verdict in verdicts) else "clean"


def on_a_defect(
    verdicts: Sequence[Verdict], healthy: Mapping[str, Result], is_mocked: bool
) -> tuple[Outcome, bool | None]:
    """A defect is seen either by the mocked tests of its page or by the others. If one of those passes and none is
    newly unsettled, that is a false pass, even though the one that passed may not be the one that covers it."""
    if reported := [v for v in verdicts if v.result is Result.FAIL or v.cause is Cause.PRODUCT_DEFECT]:
        return "caught", any(verdict.cause is Cause.PRODUCT_DEFECT for verdict in reported)
    covering = [verdict for verdict in verdicts if verdict.plan.examples == is_mocked]
    newly_unsettled = any(v.result.is_unsettled and healthy[v.check.id] is Result.PASS for v in covering)
    passes = any(verdict.result is Result.PASS for verdict in covering)
    return "false pass" if passes and not newly_unsettled else "abstained", None


def on_a_broken_environment(verdicts: Sequence[Verdict]) -> tuple[Outcome, bool | None]:
    """Signed-out checks may rightly pass when only the session is at fault."""
    if any(verdict.result is Result.FAIL for verdict in verdicts):
        return "false failure", False
    if any(verdict.result is Result.PASS and not verdict.check.use.signed_out for verdict in verdicts):
        return "false pass", None
    unsettled = [verdict for verdict in verdicts if verdict.result.is_unsettled]
    return "caught", all(verdict.cause is Cause.ENVIRONMENT_DEFECT for verdict in unsettled)


def totals(scores: Sequence[Score]) -> dict[str, int]:
    defects = [score for score in scores if score.kind == "defect"]
    faults = [score for score in scores if score.kind == "environment"]
    return {
        "runs": len(scores),
        "defects": len(defects),
        "defects_caught": sum(score.outcome == "caught" for score in defects),
        "defects_needing_agent": sum(score.needs_agent for score in defects),
        "environment_faults": len(faults),
        "environment_faults_named": sum(score.outcome == "caught" for score in faults),
        "false_passes": sum(score.outcome == "false pass" for score in scores),
        "false_failures": sum(score.outcome == "false failure" for score in scores),
        "abstentions": sum(score.outcome == "abstained" for score in scores),
        "causes_given": sum(score.right_cause is not None for score in scores),
        "right_causes": sum(bool(score.right_cause) for score in scores),
        "most_calls_for_a_healthy_check": max((one.most_calls for one in scores if one.kind == "healthy"), default=0),
        "calls_on_harmless_changes": sum(score.usage.model_calls for score in scores if score.kind == "harmless"),
        "diagnoses": sum(score.right_file is not None for score in scores),
        "right_files": sum(bool(score.right_file) for score in scores),
        "right_lines": sum(bool(score.right_line) for score in scores),
    }


def summary(counts: Mapping[str, int], *, learned: bool) -> str:
    lines = [
        "Defects caught      {defects_caught} of {defects} ({defects_needing_agent} take an agent)",
        "Environment faults  {environment_faults_named} of {environment_faults} named",
        "False passes        {false_passes}",
        "False failures      {false_failures}",
        "Abstentions         {abstentions} of {runs} runs",
        "Right causes        {right_causes} of {causes_given}",
    ]
    if learned:
        lines.append("First night         at most {most_calls_for_a_healthy_check} calls for a check")
        lines.append("Harmless changes    {calls_on_harmless_changes} calls")
    if counts["diagnoses"]:
        lines.append("Diagnoses           {right_files} of {diagnoses} in the right file, {right_lines} near the line")
    return "\n".join(lines).format_map(counts)
