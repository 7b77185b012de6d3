"""A verdict is a function of a plan and a log, so these need no browser."""

import random
from dataclasses import replace

import pytest

from specjudge.domain.check import Check, Policy
from specjudge.domain.plan import Clause, Gap, Plan, Planned, Step
from specjudge.domain.verdict import Blocked, Cause, NetworkCall, Observation, Result, StepTaken
from specjudge.domain.vocabulary import Action
from specjudge.verdicts.decide import decide
from specjudge.verdicts.log import (
    AgentAnswered,
    JudgeChanged,
    Log,
    NetworkSeen,
    Reached,
    Revised,
    Started,
    StartPageAnswered,
    TurnedAway,
)

WHERE = {"text": "", "file": "a", "line": 1, "source": ""}
MAKERS = {
    "s": lambda name: Step(id=name, action=Action(kind="click"), **WHERE),
    "c": lambda name: Clause(id=name, **WHERE),
    "g": lambda name: Gap(id=name, nature="act", reason="", **WHERE),
}


def planned_of(ids, policy=Policy.SAFE_INTERACTION, **plan):
    check = Check(id="a", page="a", scenario="A", title="a", file="a", line=1, policy=policy)
    return Planned(check=check, plan=Plan(items=tuple(MAKERS[name[0]](name) for name in ids), **plan))


def clicked(name):
    return StepTaken(item=name, text="", by="spec", interacts=True)


def seen(name, held=True, basis="measured"):
    return Observation(clause=name, matcher="", actual="", url="", held=held, after_step=1, basis=basis)


def random_check(chance):
    ids = [f"{chance.choice('sccg')}{n}" for n in range(chance.randint(1, 4))]
    planned = planned_of(ids, chance.choice([Policy.READONLY, Policy.SAFE_INTERACTION]))
    events = [clicked(ids[0]), Reached(chance.choice([len(ids)] * 4 + [0]))]
    for clause in planned.plan.clauses:
        for _ in range(chance.choice([0, 1, 1, 1, 2])):
            basis = chance.choice(["measured", "measured", "chosen", "judged"])
            events.append(seen(clause.id, chance.choice([True] * 6 + [False, None]), basis))
    if chance.random() < 0.5:
        result = chance.choice([Result.PASS, Result.PASS, Result.FAIL, Result.MANUAL_REVIEW])
        cause = Cause.NONE if result is Result.PASS else Cause.SPEC_GAP
        events += [JudgeChanged("agent"), AgentAnswered(result, cause, confident=chance.random() < 0.9)]
    return planned, Log(tuple(events))


def test_no_pass_without_an_observation_for_every_clause_and_no_downgrade_raises():
    chance, passes = random.Random(2), 0
    obstacles = [
        TurnedAway("http://a/login"),
        StartPageAnswered(NetworkCall(method="GET", url="http://a/", kind="document", status=500)),
        NetworkSeen(calls=(NetworkCall(method="POST", url="http://a/", kind="fetch", status=500, writes=True),)),
        NetworkSeen(blocked=(Blocked(kind="write", request="POST /", owner="step", after_step=1),)),
    ]
    for _ in range(3000):
        planned, log = random_check(chance)
        plan = planned.plan
        if decide(planned, log).result is Result.PASS:
            passes += 1
            assert plan.clauses and {one.clause for one in log.observations} == {clause.id for clause in plan.clauses}
            assert all(one.held for one in log.observations) and log.reached == len(plan.items)
            assert (log.answer.result is Result.PASS and log.answer.confident) if log.answer else not plan.gaps
        assert decide(planned, Log((*log.events, chance.choice(obstacles)))).result is not Result.PASS
    assert passes > 100


def test_missing_data_is_no_excuse_for_a_check_that_passed_last_time():
    excuse = AgentAnswered(Result.MANUAL_REVIEW, Cause.SPEC_GAP, excuse="data")
    planned, events = planned_of(["s1", "c1"]), (clicked("s1"), Reached(1), seen("c1", False), excuse)
    assert decide(planned, Log(events)).result is Result.MANUAL_REVIEW
    verdict = decide(planned, Log((Started(passed_last_time=True), *events)))
    assert (verdict.result, verdict.cause) == (Result.FAIL, Cause.PRODUCT_DEFECT)
    assert verdict.floors[0].name == "passed_last_time"


def test_an_observation_that_was_withdrawn_proves_nothing():
    planned, held = planned_of(["c1"]), seen("c1")
    log = Log((held, Reached(1)))
    assert decide(planned, log).result is Result.PASS
    withdrawn = replace(log, events=(*log.events, Revised(held, seen("c1", None))))
    assert decide(planned, withdrawn).result is Result.MANUAL_REVIEW


@pytest.mark.parametrize(
    ("policy", "result", "cause"),
    [(Policy.NO_CONFIRM, Result.PASS, Cause.NONE), (Policy.SAFE_INTERACTION, Result.MANUAL_REVIEW, Cause.SPEC_GAP)],
)
def test_only_no_confirm_passes_with_clauses_after_the_stop(policy, result, cause):
    planned = planned_of(["s1", "c1", "s2", "c2", "c3"], policy, stop="s2")
    verdict = decide(planned, Log((clicked("s1"), seen("c1"), Reached(2))))
    assert (verdict.result, verdict.cause, verdict.unreached) == (result, cause, 2)
    assert "2 clauses not reached" in verdict.detail or "2 not reached" in verdict.detail
