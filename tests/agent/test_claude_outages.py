"""A model service that is busy or silent is exit 3, and is named as the cause."""

import pytest

from tests.support.home import KIT, WITH_GAP
from tests.support.model import Model, call, error, submit
from tests.support.project import Project, check, spec


def rate_limited(seconds):
    answer = error(429, "rate_limit_error", "Too many requests")
    answer.headers = {"retry-after": seconds}
    return answer


def run(tmp_path, site, judge):
    project = Project(
        tmp_path, site.url, "[agent]\ncheck_seconds = 3", {"home": spec(check("gap", WITH_GAP), head=KIT)}
    )
    with Model({"*": [lambda turn: judge(model, turn)]}) as model:
        return project.nightly(model=model)


@pytest.mark.parametrize(
    ("judge", "cause"),
    [(lambda *_: rate_limited(3600), "429"), (lambda model, _: model.hang(None), "gave no answer within 3 s")],
)
def test_an_outage_is_not_blamed_on_the_checks_budget(tmp_path, site, judge, cause):
    outcome = run(tmp_path, site, judge)
    detail = outcome.checks["gap"]["detail"]
    assert (outcome.code, cause in detail, "check_seconds" in detail) == (3, True, False), detail


def test_a_short_wait_is_waited_out_and_costs_the_check_no_time(tmp_path, site):
    def judge(model, turn):
        is_first = len(model.asked("judge")) == 1
        return (
            rate_limited(4) if is_first else [call("expect", clause="c1", element=turn.ref("heading")), submit("pass")]
        )

    assert run(tmp_path, site, judge).verdict("gap") == "pass"
