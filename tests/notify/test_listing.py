"""What closes an issue, and what doesn't, as a pure function."""

import base64
import secrets
import zlib
from datetime import UTC, datetime

import pytest

from specjudge.domain.errors import Exit
from specjudge.domain.verdict import Cause, Result
from specjudge.notify.listing import MOST_LISTED, Findings, Listed, Listing, changes, listing_in, site_key
from specjudge.reports.markdown import fenced, inline
from tests.notify.nights import SITE, failing, over_budget, passing, skipped, unreachable, unsure

ELSEWHERE = "https://preview.shop.test"
LISTED = [Listed.of(failing("total"))]


def after(listed, *verdicts, acked=False, failed_since=False):
    findings = Findings(
        site=site_key(verdicts[0].base_url if verdicts else SITE),
        verdicts={verdict.check.id: verdict for verdict in verdicts},
        to_file=[verdict for verdict in verdicts if verdict.result is Result.FAIL and not acked],
        is_acked=lambda _: acked,
        is_deleted=lambda _: True,
        failed_since=lambda _: failed_since,
    )
    return changes(listed, findings)


@pytest.mark.parametrize("site", [SITE, f"{SITE}/"])
def test_a_pass_of_the_same_check_on_the_same_site_empties_the_list(site):
    change = after(LISTED, passing("total", base_url=site))
    assert (change.fixed, change.checks) == (LISTED, [])


@pytest.mark.parametrize(
    "verdict",
    [
        failing("total", actual="$0.00"),
        failing("total", plan_key="edited"),
        failing("total", base_url=ELSEWHERE),
        passing("total", base_url=ELSEWHERE),
        skipped("total", base_url=ELSEWHERE),
        passing("total", exit=Exit.NOT_TESTED),
        over_budget("total"),
        unreachable("total"),
        unsure("total", cause=Cause.HARNESS_DEFECT),
    ],
)
def test_these_change_nothing(verdict):
    change = after(LISTED, verdict)
    assert change.is_empty and change.checks == LISTED


def test_a_pass_that_a_later_run_contradicts_changes_nothing():
    assert after(LISTED, passing("total"), failed_since=True).is_empty


@pytest.mark.parametrize(
    ("verdicts", "hold"),
    [
        ([skipped("total")], "skipped"),
        ([failing("total")], "acked"),
        ([passing("total", plan_key="edited")], "edited"),
        ([passing("total", scenario="TRIAL")], "edited"),
        ([passing("total, renamed")], "deleted"),
    ],
)
def test_these_stay_listed_and_are_told_once(verdicts, hold):
    first = after(LISTED, *verdicts, acked=hold == "acked")
    assert [one.holds for one in first.held] == [(hold,)] and first.checks == first.held
    assert after(first.checks, *verdicts, acked=hold == "acked").is_empty
    assert after(first.checks, passing("total")).checks == []


def test_failing_once_more_does_not_launder_an_edit():
    weakened = after(LISTED, failing("total", clause="c2", plan_key="weakened"))
    assert len(weakened.changed) == 1
    assert after(weakened.checks, passing("total", plan_key="weakened")).held[0].holds == ("edited",)


def test_another_failure_on_another_site_is_listed_beside_the_first():
    both = after(LISTED, failing("total", clause="c2", base_url=ELSEWHERE)).checks
    assert [one.site for one in both] == [site_key(SITE), site_key(ELSEWHERE)]
    assert after(both, failing("total", clause="c2", base_url=ELSEWHERE)).is_empty
    assert after(both, passing("total", base_url=ELSEWHERE)).checks == LISTED


def test_a_failure_that_found_no_room_is_listed_before_the_issue_can_close():
    titles = [f"check {number}" for number in range(MOST_LISTED + 1)]
    full = after([], *map(failing, titles)).checks
    assert len(full) == MOST_LISTED and after(full, *map(failing, titles)).is_empty
    left = after(full, *map(passing, titles[:-1]), failing(titles[-1])).checks
    assert [one.title for one in left] == titles[-1:]


def listing(*checks):
    return Listing(page="a --> @b", run_id="r", started=datetime(2026, 3, 1, tzinfo=UTC), checks=checks)


def test_a_marker_survives_an_edit_in_the_browser():
    ours = listing(*LISTED)
    assert listing_in(f"A note on top.\r\n\r\n{ours.marker}\r\n\r\nThe rest") == ours


@pytest.mark.parametrize("quote", [fenced, inline])
def test_quoted_text_is_no_marker(quote):
    assert listing_in(quote(f"```\n{listing().marker}\n")) is None


@pytest.mark.parametrize("packed", [b"junk", zlib.compress(b"[]"), zlib.compress(b'{"schema": 1}'), zlib.compress(b" " * 10**7)], ids=range(4))  # fmt: skip
def test_a_damaged_marker_is_none(packed):
    assert listing_in(f"<!-- specjudge:issue {base64.b64encode(packed).decode()} -->") is None


def test_a_full_marker_leaves_most_of_the_body_free():
    def long_one():
        return failing(secrets.token_hex(100), id=secrets.token_hex(25), plan_key=secrets.token_hex(12))

    assert len(listing(*(Listed.of(long_one()) for _ in range(MOST_LISTED))).marker) < 20_000
