"""When to believe that something is not there."""

from specjudge.browser.expectations import doubt
from specjudge.browser.visit import Visit
from specjudge.domain.plan import Gap, Plan, PlanItem, Planned, Step
from specjudge.domain.verdict import Cause
from specjudge.domain.vocabulary import Expectation
from specjudge.judging import intent
from specjudge.judging.facts import Trouble


async def why_unprovable(visit: Visit, planned: Planned, item: PlanItem, login_path: str | None) -> Trouble | None:
    """Wait for the page to settle, and say if it is one on which anything would be absent."""
    moment = _moment(planned, item)
    if (found := await doubt(visit)) and not (found.kind == "error" and intent.asks_for_error(moment)):
        return Trouble(Cause.HARNESS_DEFECT if found.kind == "unsettled" else Cause.PRODUCT_DEFECT, found.detail)
    # A floor deals with the login page in a test that never asks for it.
    if not intent.asks_for_login(planned, login_path) or intent.has_signed_out(planned.plan.before(item.id)):
        return None
    survey = await visit.main_survey()
    is_login_page = intent.is_login_url(visit.page.url, login_path) or (survey and survey.is_login_form)
    if is_login_page and not intent.stays_on_login(moment, login_path):
        return Trouble(Cause.ENVIRONMENT_DEFECT, "this is the login page")
    return None


def _moment(planned: Planned, item: PlanItem) -> Planned:
    """The check cut down to one state of the page: from the step that led to it, until the next."""
    items = planned.plan.items
    here, turns = items.index(item), [index for index, one in enumerate(items) if _changes_the_page(one)]
    start = max((index for index in turns if index <= here), default=0)
    end = min((index for index in turns if index > here), default=len(items))
    return planned.model_copy(update={"plan": planned.plan.model_copy(update={"items": items[start:end]})})


def _changes_the_page(item: PlanItem) -> bool:
    if isinstance(item, Step):
        return item.action.interacts or item.action.navigates or item.action.kind == "switch_tab"
    return isinstance(item, Gap) and item.nature in ("act", "script") and item.effect != "looks"


def rests_on(expectation: Expectation, plan: Plan) -> list[str]:
    """The agent's values in an expectation, or in the step that captured its subject."""
    captures = [action for action in plan.actions if action.kind == "capture" and action.name == expectation.subject]
    return plan.chosen_in(expectation) + plan.chosen_in(captures)
