"""A check's verdict, as a pure function of its plan and its log."""

from specjudge.domain.errors import Exit
from specjudge.domain.plan import Planned
from specjudge.domain.recording import Move, formulas_of
from specjudge.domain.text import first_few
from specjudge.domain.verdict import BLOCKED, Cause, Downgrade, Result, Verdict, label
from specjudge.planning.prepare import plan_key
from specjudge.verdicts.downgrades import DOWNGRADES
from specjudge.verdicts.log import ExampleDiffered, GaveUp, Log, MocksCompared
from specjudge.verdicts.measured import Conclusion, counted_observations, describe, measured, misses, unreached, unsure

_MOST_FAILED_CALLS = 20


def decide(planned: Planned, log: Log) -> Verdict:
    """It starts from the agent's answer, or else from what was measured, and applies each downgrade in turn."""
    conclusion, downgrades = _as_answered(planned, log), []
    for rule in DOWNGRADES:
        if lowered := rule(planned, log, conclusion):
            assert lowered.result is not Result.PASS
            before, after = label(conclusion.result, conclusion.cause), label(lowered.result, lowered.cause)
            if before != after:
                downgrades.append(Downgrade(name=rule.__name__, before=before, after=after))
            conclusion = lowered
    gave_up, detail, network = log.last(GaveUp), conclusion.detail, log.network
    if gave_up and gave_up.exit and gave_up.why.detail not in detail:
        detail += f" {gave_up.why.detail}"
    # If the agent looked at a binding failure and could not excuse it, the harness decided that one.
    stands = conclusion.result is Result.FAIL and measured(planned, log).result is Result.FAIL
    failed = [call for call in network.calls if call.failed and call.error != BLOCKED and "/favicon." not in call.url]
    exit = gave_up.exit if gave_up else Exit.OK
    return plain_verdict(planned, log.started.base_url, conclusion.result, conclusion.cause, detail, exit).model_copy(
        update={
            "decided_by": "probe" if stands else log.judge,
            "summary": log.answer.summary if log.answer else "",
            "observations": tuple(counted_observations(log)),
            "steps": tuple(log.steps),
            "blocked": network.blocked,
            "failed_calls": tuple(failed[:_MOST_FAILED_CALLS]),
            "console_errors": network.console_errors,
            "floors": tuple(downgrades),
            "unreached": unreached(planned, log),
            "start": log.start,
            "proposal": log.answer.proposal if log.answer else None,
            "drift": (log.last(MocksCompared) or MocksCompared(())).drift,
            "plan": planned.plan.model_copy(update={"learned": formulas_of(log.all(Move))}),
        }
    )


def _as_answered(planned: Planned, log: Log) -> Conclusion:
    own, answer = measured(planned, log), log.answer
    if not answer or own.result is Result.SKIP:
        return own
    if answer.result is Result.PASS:
        return Conclusion(Result.PASS, Cause.NONE, own.detail)
    seen = describe(planned, missed[0]) if (missed := misses(log)) else ""
    states = first_few((log.last(ExampleDiffered) or ExampleDiffered("", (), ())).states, 3)
    said = {
        "locator": f"The intent holds, but through {answer.proposal}. Change the spec's locator.",
        "data": f"The data or role that the test assumes is not on this site{f' ({states})' if states else ''}.",
        "": "" if seen else log.obstacle.detail if log.obstacle else "The agent could not settle the check.",
    }[answer.excuse]
    detail = f"{seen} {said}".strip()
    return unsure(Cause.SPEC_GAP, detail) if answer.excuse else Conclusion(answer.result, answer.cause, detail)


def plain_verdict(
    planned: Planned, base_url: str, result: Result, cause: Cause, detail: str, exit: Exit = Exit.OK
) -> Verdict:
    """With nothing but its result, as for a check that never opened a browser."""
    return Verdict(
        check=planned.check,
        plan=planned.plan,
        plan_key=plan_key(planned),
        base_url=base_url,
        result=result,
        cause=cause,
        decided_by="policy" if result is Result.SKIP else "probe",
        detail=detail,
        exit=exit,
    )
