"""`specjudge slack`, with slack-sdk, against the stand-in."""

import pytest

from specjudge.domain.errors import Exit, UnusableError
from specjudge.domain.verdict import NetworkCall, Problem, Review
from specjudge.notify.slack import post
from specjudge.redaction import Redactor
from tests.notify.nights import HOSTILE, SITE, Nights, failing, over_budget, passing, skipped, unreachable, unsure
from tests.support.slack import SECRET, Slack, lines, live_markup, plain


def test_one_digest_has_the_new_the_untested_the_old_and_the_fixed(nights, github, slack):
    nights.store(passing("total"), failing("plan"), failing("seats", "team"), failing("roles", "team"), failing("tax"))
    nights.store(
        failing("total", actual="$117.00"), failing("plan", actual="other"), failing("tax", clause="c2"), skipped("yearly"),
        passing("seats", "team"), passing("roles", "team", plan_key="edited"), over_budget("invite", "team"),
        unreachable("a", "home"), unsure("b", "home"), unreachable("a", "login"), unsure("keys", "settings"),
        build="4.2", problems=(Problem(message="1 check needs an agent.", exit=Exit.NOT_TESTED),),
    )  # fmt: skip
    nights.ok("issues", "--issue-on", "fail")
    outcome = nights.ok("slack", env={"GITHUB_TOKEN": "", "GITHUB_RUN_ID": "77", "GITHUB_SERVER_URL": "https://git.shop.test"})  # fmt: skip
    [message] = slack.messages
    link = f"<{github.url}/acme/shop/issues/1|issue #1>"
    assert lines(message) == [
        "specjudge: 1 new failure, 1 failing differently, 1 still failing, 1 for manual review, 3 pages not tested, 2 fixed, the run is incomplete",
        f"{SITE} · build 4.2 · 3 fail, 5 manual_review, 2 pass, 1 skip",
        f"*New: billing* · {link}",
        "✗ total (fail PRODUCT_DEFECT, last passed 2026-03-01)",
        "    Found $117.00.",
        "*New: settings*",
        "? keys (manual_review SPEC_GAP)",
        "    It is unclear.",
        f"*Failing differently: billing* · {link}",
        "✗ tax (fail PRODUCT_DEFECT, failing since 2026-03-01, now at another line)",
        "    Found $116.00.",
        "*Not tested*",
        "home, login: The site can't be reached.",
        "team (1 check): The budget is used up.",
        "1 check needs an agent.",
        f"*Still failing: billing* · {link}",
        "✗ plan (fail PRODUCT_DEFECT, failing since 2026-03-01)",
        "*Fixed: team*",
        "✓ seats (was failing since 2026-03-01)",
        "✓ roles (was failing since 2026-03-01, passes after the check was edited)",
        "For a coding agent: specjudge handoff --run night-2",
        "<https://git.shop.test/acme/shop/actions/runs/77|CI run>",
    ]
    assert (message["unfurl_links"], message["unfurl_media"], outcome.stdout) == (False, False, "")


def test_notify_says_when_a_message_goes(nights, slack):
    nights.store(passing("total"))
    assert "nothing to report" in nights.ok("slack").stderr and slack.new_messages() == []
    nights.ok("slack", "--notify", "always")
    assert [message["text"] for message in slack.new_messages()] == ["specjudge: 1 check passed"]
    nights.store(failing("total"))
    nights.ok("slack", "--notify", "never")
    assert slack.new_messages() == []


def test_an_ack_silences_only_the_failure_that_it_names(nights, slack):
    nights.store(failing("total"))
    nights.ok("ack", "--item", "total", "--reason", "Known")
    nights.store(failing("total", actual="$1.00"))
    nights.ok("slack")
    assert slack.new_messages() == []
    nights.store(failing("total", clause="c2"))
    nights.ok("slack")
    assert [message["text"] for message in slack.new_messages()] == ["specjudge: 1 failing differently (billing)"]


def test_a_failure_whose_review_was_cut_short_is_still_told(nights, slack):
    review = Review(outcome="unavailable", reasons=("The model service is down.",))
    nights.store(failing("total", decided_by="agent", review=review, exit=Exit.NOT_TESTED))
    nights.ok("slack")
    said = lines(slack.messages[0])
    assert said[0] == "specjudge: 1 new failure, 1 page not tested"
    assert "billing (1 check): It failed, and its judging was cut short. The model service is down." in said


def test_page_text_neither_pings_nor_links_and_a_huge_run_fits(nights, slack):
    noise = f"{HOSTILE} {slack.env['SLACK_WEBHOOK_URL']} " + "<&😀" * 400
    pages = [f"<!here> {number}" + "&" * 100 for number in range(20)]

    def each(kind, name, **fields):
        return [kind(noise, page, id=f"{name}-{p}-{n}", **fields) for p, page in enumerate(pages) for n in range(5)]

    nights.store(*each(failing, "old"), *each(failing, "fixed"))
    untested = [unsure("a", page, detail=f"{n} {noise}", exit=Exit.NOT_TESTED) for n, page in enumerate(pages)]
    now = [*each(failing, "old"), *each(passing, "fixed"), *each(failing, "new", actual=noise), *untested]
    nights.store(*now, build=noise, problems=(Problem(message=noise, exit=Exit.USAGE),) * 9)
    nights.ok("slack")
    [message] = slack.messages
    assert live_markup(message) == [] and SECRET not in slack.hits[0].body and len(message["text"]) < 4_000
    assert any(line.startswith("*New: ") for line in lines(message))
    assert "100 new failures, 100 still failing, 20 pages not tested, 100 fixed" in message["text"]


def test_one_cause_is_told_once_and_what_does_not_fit_is_counted(nights, slack):
    start = NetworkCall(method="GET", url=f"{SITE}/team", kind="document", status=500)
    down = [failing(f"lists {n}", f"team-{n % 2}", start=start, detail=f"{start}") for n in range(6)]
    wordy = [failing(f"{n} {'t' * 140}", f"page-{n // 4}", actual=f"{n} {'a' * 400}") for n in range(80)]
    nights.store(*wordy[:40])
    nights.store(*wordy, *down, unsure("mocked", lacks_agent=True))
    nights.ok("slack")
    said = lines(slack.messages[0])
    assert said[2:4] == ["*New: team-0, team-1*", "6 checks: GET /team answers 500"] and any(
        line.startswith("and ") for line in said[5:9]
    )
    [rest] = [line for line in said if line.startswith("New: ")]
    shown = sum(line.startswith("*New: page-") for line in said)
    assert shown >= 3 and rest.startswith(f"New: {40 - 4 * shown} more checks, on page-")
    assert said[-2].startswith("1 check on billing. For whoever runs specjudge")


def test_a_dry_run_prints_the_message_and_needs_no_webhook(nights, slack):
    nights.store(failing("total"))
    printed = nights.ok("slack", "--dry-run", env={"SLACK_WEBHOOK_URL": ""}).json
    nights.ok("slack")
    assert slack.messages == [printed]


def test_a_429_is_waited_for(nights, slack):
    slack.answers = [plain("rate_limited", 429, {"Retry-After": "1"})]
    nights.store(failing("total"))
    nights.ok("slack")
    assert (len(slack.hits), len(slack.messages)) == (2, 1)


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ([plain("channel_is_archived", 410)], "410 channel_is_archived"),
        ([plain(f"No hook {SECRET}", 404)], "404 No hook [redacted]"),
        ([plain("", 500)], "(500). Try again later."),
        ([plain("<html>Welcome</html>")], "did not take the message"),
        ([plain("rate_limited", 429, {"Retry-After": "3600"})], "again in 3600 s"),
        ([plain("rate_limited", 429, {"Retry-After": "0"})] * 4, "limiting this webhook"),
        ([None], "can't be reached"),
    ],
)
def test_a_refusal_is_named_and_is_not_sent_again(slack, answers, said):
    slack.answers = list(answers)
    with pytest.raises(UnusableError) as refusal:
        post(slack.env["SLACK_WEBHOOK_URL"], {"text": "A digest"}, Redactor())
    assert len(slack.hits) == len(answers)
    assert said in str(refusal.value) and SECRET not in str(refusal.value)


def test_a_webhook_that_is_gone_is_not_printed(tmp_path):
    with Slack() as gone:
        nights = Nights(tmp_path, gone)
    nights.store(failing("total"))
    outcome = nights.run("slack")
    assert outcome.code == 3 and "ConnectionRefusedError" in outcome.stderr and SECRET not in outcome.stderr


@pytest.mark.parametrize("url", ["", f"127.0.0.1/{SECRET}", f"http://127.0.0.1:1/{SECRET} x"])
def test_a_missing_or_malformed_webhook_is_exit_2(nights, url):
    nights.store(passing("total"))
    outcome = nights.run("slack", env={"SLACK_WEBHOOK_URL": url})
    assert outcome.code == 2 and "SLACK_WEBHOOK_URL" in outcome.stderr and SECRET not in outcome.stderr
