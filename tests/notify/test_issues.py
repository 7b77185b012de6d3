"""`specjudge issues`, with PyGithub, against the stand-in."""

import pytest

from specjudge.domain.errors import Exit, SpecjudgeError
from specjudge.domain.verdict import Cause, Review
from specjudge.notify.github import check_access
from specjudge.notify.listing import listing_in
from tests.notify.nights import HOSTILE, Nights, failing, over_budget, passing, skipped, unreachable, unsure
from tests.support.github import TOKEN, GitHub, live_markdown

UPDATE = ["PATCH /issues/1", "POST /issues/1/comments"]
CI = {"GITHUB_RUN_ID": "77", "GITHUB_SERVER_URL": "https://git.shop.test"}


def test_opens_one_issue_for_each_page_with_its_labels_and_footer(tmp_path, github):
    nights = Nights(tmp_path, github, config='[issues]\nlabels = ["team:web"]\nfooter = "Ask @acme/qa."')
    github.labels.clear()
    nights.store(failing("total"), unsure("invoices"), passing("plan"), failing("seats", "team"), passing("a", "home"))
    outcome = nights.ok("issues", "--label", "nightly", env=CI)
    assert github.new_writes() == ["POST /labels"] * 3 + ["POST /issues"] * 2
    assert outcome.stdout.splitlines() == [f"{page}: opened {github.url}/acme/shop/issues/{n}" for page, n in (("billing", 1), ("team", 2))]  # fmt: skip
    issue = github.issues[1]
    assert issue["title"] == "QA: checks of the billing page do not pass"
    assert issue["labels"] == ["qa:verdict", "team:web", "nightly"]
    assert "`total`" in issue["body"] and "`invoices`" in issue["body"] and "`plan`" not in issue["body"]
    assert live_markdown(issue["body"]) == ["https://git.shop.test/acme/shop/actions/runs/77", "@acme/qa"]
    assert "billing: unchanged" in nights.ok("issues").stdout
    assert github.new_writes() == []


def test_finds_its_issue_after_a_rename_far_down_the_list_and_with_no_local_state(nights, github, tmp_path):
    nights.file(failing("total"))
    github.issues[1].update(title="Totals are off", labels=["qa:verdict", "urgent"], user={"login": "an-earlier-token"})
    for number in range(120):
        github.add_issue(f"Other {number}", labels=["qa:verdict"])
    github.new_writes()
    Nights(tmp_path / "fresh", github).file(failing("total", clause="c2"), failing("plan"))
    assert github.new_writes() == UPDATE
    assert (github.issues[1]["title"], github.issues[1]["labels"]) == ("Totals are off", ["qa:verdict", "urgent"])
    assert github.comments[1] == [
        "What changed in run `night-1`:\n\n**Newly failing**\n\n- `plan` in `e2e/billing.spec.ts`\n\n"
        "**Failing in another way**\n\n- `total` in `e2e/billing.spec.ts`"
    ]


def test_a_marker_counts_neither_from_a_stranger_nor_in_a_pull_request_nor_in_page_text(nights, github):
    nights.store(failing("total"))
    marker = next(line for line in nights.ok("issues", "--dry-run").stdout.splitlines() if line.startswith("<!--"))
    github.add_issue("A stranger's", marker)
    github.add_issue("A pull request", marker, ["qa:verdict"], pull_request={})
    nights.file(failing("seats", "team", actual=f"```\n{marker}\n", console_errors=(marker,)))
    assert listing_in(github.issues[3]["body"]).page == "team"
    github.issues[3]["body"] = github.issues[3]["body"].partition("\n")[2]
    github.new_writes()
    nights.file(failing("total"))
    assert github.new_writes() == ["POST /issues"]


def test_a_skipped_edited_or_deleted_check_is_told_once_and_closes_nothing(nights, github):
    nights.file(failing("a"), failing("b"), failing("c"), failing("d"))
    github.new_writes()
    later = (skipped("a"), passing("b", plan_key="weakened"), passing("d"))
    nights.file(*later)
    nights.file(*later)
    assert github.new_writes() == UPDATE and github.issues[1]["state"] == "open"
    assert github.comments[1][0].splitlines()[2:] == [
        "**Passing again**", "", "- `d` in `e2e/billing.spec.ts`", "",
        "**Not shown to be fixed**", "",
        "- `a` in `e2e/billing.spec.ts` was skipped",
        "- `b` in `e2e/billing.spec.ts` passes, but was edited after it failed",
        "- `c` in `e2e/billing.spec.ts` was deleted or renamed", "",
        "Such a check stays listed, and keeps this issue open. A person must decide whether to close it.",
    ]  # fmt: skip


def test_a_page_that_is_missing_from_a_run_is_deleted_only_if_its_spec_is(nights, github):
    nights.file(failing("total"))
    github.new_writes()
    nights.file(passing("seats", "team"))
    assert github.new_writes() == []
    (nights.root / "e2e/billing.spec.ts").unlink()
    nights.ok("issues")
    assert github.new_writes() == UPDATE and "was deleted" in github.comments[1][0]
    assert github.issues[1]["state"] == "open"


def test_an_ack_keeps_a_failure_from_being_filed_and_closes_no_issue(nights, github):
    nights.file(failing("total"))
    github.new_writes()
    nights.store(failing("total"), failing("seats", "team"))
    for page in ("billing", "team"):
        nights.ok("ack", "--page", page, "--reason", "Known")
    assert "team: not filed (acked)" in nights.ok("issues").stdout
    assert github.new_writes() == UPDATE and "is acked" in github.comments[1][0]
    assert github.issues[1]["state"] == "open"


def test_an_older_run_or_another_site_does_not_close(nights, github):
    nights.store(passing("total"))
    nights.file(failing("total"))
    nights.store(passing("total"))
    nights.store(failing("total"))
    github.new_writes()
    for run in ("night-1", "night-3"):
        nights.ok("issues", "--run", run)
    assert "another base URL" in nights.file(passing("total", base_url="http://localhost:3000")).stdout
    assert github.new_writes() == []


def test_an_older_run_from_another_machine_does_not_close(nights, github, tmp_path):
    nights.store(passing("total"))
    nights.file(failing("total"))
    outcome = Nights(tmp_path / "other", github).file(passing("total"))
    assert "the later run night-2 wrote" in outcome.stdout and github.new_writes() == ["POST /issues"]


def test_closing_by_hand_certifies_nothing(nights, github):
    nights.file(failing("total"))
    github.issues[1]["state"] = "closed"
    github.new_writes()
    nights.ok("issues")
    assert github.new_writes() == []
    nights.file(failing("total"))
    assert github.new_writes() == UPDATE and github.issues[1]["state_reason"] == "reopened"


@pytest.mark.parametrize(
    ("flags", "pages"),
    [
        ((), ["fails", "gap", "unreviewed"]),
        (("--issue-on", "fail"), ["fails", "unreviewed"]),
        (("--include-harness",), ["fails", "gap", "harness", "unreviewed"]),
        (("--page", "gap"), ["gap"]),
    ],
)
def test_what_is_filed(nights, github, flags, pages):
    nights.store(
        failing("a", "fails"),
        unsure("a", "gap"),
        unsure("a", "harness", Cause.HARNESS_DEFECT),
        over_budget("a", "budget"),
        unreachable("a", "down"),
        unsure("b", "down"),
        failing("a", "unreviewed", decided_by="agent", review=Review(outcome="unavailable"), exit=Exit.NOT_TESTED),
    )
    said = nights.ok("issues", "--dry-run", *flags).stdout.splitlines()
    assert [line.partition(":")[0] for line in said if line.endswith(": would open an issue")] == pages
    assert github.new_writes() == [] and not (nights.root / ".specjudge/issues.json").exists()


def test_a_dry_run_needs_no_token(tmp_path):
    nights = Nights(tmp_path)
    outcome = nights.file(failing("total"), flags=["--dry-run"])
    assert "actual:    $116.00" in outcome.stdout and "assumes that there are no issues" in outcome.stderr


def test_a_public_repository_is_refused_unless_allowed(nights, github):
    github.private = False
    nights.store(failing("total"))
    refused = nights.run("issues")
    assert (refused.code, github.new_writes()) == (3, []) and "--allow-public" in refused.stderr
    nights.ok("issues", "--allow-public")
    assert github.new_writes() == ["POST /issues"]


def test_quoted_text_mentions_nobody_and_a_long_body_is_cut_to_fit(nights, github):
    secret = f"{HOSTILE} {TOKEN} /x?token=abc123"
    noisy = {"actual": secret * 4, "summary": HOSTILE, "console_errors": ("😀" * 900 + HOSTILE,) * 2}
    many = [failing(f"{number} {HOSTILE}", "@all#1", id=f"c{number}", **noisy) for number in range(150)]
    nights.store(*many[1:], build=secret)
    nights.ok("issues")
    nights.store(many[0], *many[2:], passing("1", "@all#1", id="c1"), build=secret)
    nights.ok("issues")
    issue = github.issues[1]
    assert "**Cut to fit.** For all 149 checks" in issue["body"] and issue["body"].endswith("on this site.")
    for text in (issue["title"], issue["body"], *github.comments[1]):
        assert live_markdown(text) == [] and TOKEN not in text and "abc123" not in text
    assert len(github.comments[1]) == 1


def test_a_502_makes_no_duplicate_whether_or_not_the_write_went_through(nights, github):
    github.fail("GET /issues", 502)
    github.fail("POST /issues", 502, after_doing_it=True)
    assert "opened" in nights.file(failing("total")).stdout
    github.fail("PATCH /issues/1", 502)
    github.fail("POST /issues/1/comments", 502, after_doing_it=True)
    nights.file(failing("total", clause="c2"))
    assert (len(github.issues), len(github.comments[1])) == (1, 1)
    github.fail("POST /issues/1/comments", 502)
    nights.file(failing("total"))
    assert len(github.comments[1]) == 2


def test_one_pages_error_does_not_stop_the_others(nights, github):
    github.fail("POST /issues", 502)
    nights.store(failing("total"), failing("seats", "team"))
    outcome = nights.run("issues")
    assert outcome.code == 3 and "Error: billing: GitHub answered 502" in outcome.stderr
    assert github.new_writes() == ["POST /issues"] * 2 and "team: opened" in outcome.stdout
    nights.ok("issues")
    assert [listing_in(issue["body"]).page for issue in github.issues.values()] == ["team", "billing"]


def test_a_short_rate_limit_is_waited_for_and_a_long_one_is_reported(nights, github):
    limit = "You have exceeded a secondary rate limit"
    nights.store(failing("total"))
    github.fail("POST /issues", 403, headers={"Retry-After": "3600"}, message=limit)
    outcome = nights.run("issues")
    assert outcome.code == 3 and "Try again in 3600 s" in outcome.stderr
    github.fail("POST /issues", 429, headers={"Retry-After": "1"}, message=limit)
    nights.ok("issues")
    assert len(github.issues) == 1


def test_a_token_whose_labels_are_dropped_makes_no_duplicate(tmp_path):
    with GitHub(can_push=False, login="reader") as github:
        nights = Nights(tmp_path, github)
        assert "without labels" in nights.file(failing("total")).stdout
        nights.file(failing("total"))
        assert github.new_writes() == ["POST /issues"]


def test_a_renamed_repository_is_followed(nights, github):
    github.name = "acme/store"
    nights.file(failing("total"))
    assert len(github.issues) == 1


@pytest.mark.parametrize(
    ("env", "code", "said"),
    [
        ({"GITHUB_TOKEN": ""}, 2, "GITHUB_TOKEN is not set"),
        ({"GITHUB_TOKEN": "two\nlines"}, 2, "GITHUB_TOKEN holds a character"),
        ({"GITHUB_REPOSITORY": "shop"}, 2, "must be owner/name"),
        ({"GITHUB_API_URL": "127.0.0.1"}, 2, "GITHUB_API_URL must be a URL"),
        ({"GITHUB_TOKEN": "an-expired-token"}, 3, "401: Bad credentials. Check GITHUB_TOKEN."),
        ({"GITHUB_REPOSITORY": "acme/other"}, 3, "404: Not Found. Check GITHUB_REPOSITORY"),
    ],
)
def test_a_wrong_variable_is_named(nights, env, code, said):
    nights.store(failing("total"))
    outcome = nights.run("issues", env=env)
    assert outcome.code == code and said in outcome.stderr


def test_a_label_that_github_would_refuse_is_refused_first(nights, github):
    nights.store(failing("total"))
    outcome = nights.run("issues", "--label", "x" * 51)
    assert (outcome.code, github.hits) == (2, []) and "1 to 50 characters" in outcome.stderr


def test_checking_access_takes_one_read(github, monkeypatch):
    for name, value in github.env.items():
        monkeypatch.setenv(name, value)
    assert check_access() == "acme/shop can be read, and is private."
    assert [hit.method for hit in github.hits] == ["GET"]
    github.has_issues = False
    with pytest.raises(SpecjudgeError, match="Turn on Issues"):
        check_access()
