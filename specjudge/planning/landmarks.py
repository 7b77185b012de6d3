"""What other tests expect of a start page, by which a test that only expects an absence can tell that it is there."""

from itertools import takewhile

from specjudge.domain.grouping import grouped
from specjudge.domain.plan import Clause, Plan, Planned, Step
from specjudge.domain.vocabulary import Expectation, variables_in

_MOST = 5


def with_landmarks(planned: list[Planned]) -> list[Planned]:
    by_page = grouped((one for one in planned if one.check.is_judged and _start(one.plan)), _page_and_account)
    landmarks = {
        page: tuple({str(seen): seen for one in checks for seen in _expected_at_start(one.plan)}.values())[:_MOST]
        for page, checks in by_page.items()
    }

    def completed(one: Planned) -> Planned:
        if not (_start(one.plan) and any(seen.is_absence for seen in one.plan.expectations)):
            return one
        plan = one.plan.model_copy(update={"landmarks": landmarks.get(_page_and_account(one), ())})
        return Planned(check=one.check, plan=plan)

    return list(map(completed, planned))


def _start(plan: Plan) -> str:
    first = plan.items[0] if plan.items else None
    is_known = isinstance(first, Step) and first.action.kind == "goto" and not variables_in(first.action)
    return str(first.action.values[0]) if isinstance(first, Step) and is_known else ""


def _page_and_account(planned: Planned) -> tuple[object, ...]:
    check = planned.check
    return (
        _start(planned.plan),
        check.page,
        check.scenario,
        check.project,
        check.use.storage_state,
        check.use.signed_out,
    )


def _expected_at_start(plan: Plan) -> list[Expectation]:
    """Only what is named by its words, and by a test whose page no mock has changed."""
    clauses = () if plan.examples else takewhile(lambda item: isinstance(item, Clause), plan.items[1:])
    found = (one.typed for one in clauses if not (one.optional or one.when))
    return [
        one
        for one in found
        if isinstance(one, Expectation) and one.locator and one.names_content and not one.is_absence
        if not one.locator.is_open and not variables_in(one)
    ]
