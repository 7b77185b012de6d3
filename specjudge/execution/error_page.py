"""Whether a page with an error status is the one that the test expects."""

from specjudge.browser.elements import Place, place_of
from specjudge.browser.session import Session
from specjudge.domain.plan import Planned
from specjudge.domain.verdict import NetworkCall
from specjudge.domain.vocabulary import Expectation, texts


def asserts_status(planned: Planned, page: NetworkCall) -> bool:
    """Whether the test says so before anything is measured: it expects the number, or names it and needs the agent."""
    status, plan = str(page.status), planned.plan
    expected = [str(one.expected) for one in plan.expectations if one.is_about_value and not one.negated]
    expected += [text for one in plan.clauses if not one.matcher.startswith("not.") for text in one.literals]
    return status in expected or (bool(plan.gaps) and page.status != 500 and status in planned.check.title)


async def is_shown_by(session: Session, planned: Planned, page: NetworkCall, held: Expectation) -> bool:
    """Whether an expectation that held on this page is about the error itself.

    The signs are that the test names the status, and that what it found is in the page's own content, and not in its
    navigation. One is enough for a 4xx. A server error or a rate limit takes both.
    """
    if not held.names_content:
        return False
    names_status = any(
        str(page.status) in text for text in (planned.check.title, page.url.split("/", 3)[-1], *texts(held))
    )
    place = await place_of(session, held.locator) if held.locator else Place()
    is_server_error = page.status == 429 or (page.status or 500) >= 500
    return names_status + place.in_content >= (2 if is_server_error else 1)
