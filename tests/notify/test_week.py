"""A week of real nights against the demo app, with what GitHub and Slack get on each."""

import json

import demo_app
from specjudge.demo.project import set_up_project
from tests.support.project import Project
from tests.support.slack import lines

TOTAL = "totals the next invoice"
FAIL = "fail PRODUCT_DEFECT"
UPDATE = ["PATCH /issues/1", "POST /issues/1/comments"]


def keep_tests(spec, until):
    """Only the first tests of a spec, which need no agent and few seconds."""
    spec.write_text(spec.read_text().partition(until)[0])


def test_a_week_of_nights(tmp_path, github, slack):
    with demo_app.serve() as app:
        set_up_project(tmp_path, app)
    site, project = app.url, Project(tmp_path)
    for page in ("billing", "dashboard"):
        keep_tests(tmp_path / f"e2e/{page}.spec.ts", until="// @qa-live-policy: mock-judgment")
    (tmp_path / "e2e/invoice-export.spec.ts").unlink()
    github.labels.clear()
    link = f"<{github.url}/acme/shop/issues/1|issue #1>"

    def source(run):
        return f"run `{run['run_id']}` on build `{run['build']}`"

    def night(*variants):
        with demo_app.serve(*variants, port=int(site.rpartition(":")[2])) as app:
            project.write(".auth/user.json", json.dumps(app.storage_state()))
            flags = ("--pages", "billing,dashboard", "--with-issues", "--with-slack")
            outcome = project.nightly(*flags, env=github.env | slack.env)
        run = outcome.json
        messages = [lines(message) for message in slack.new_messages()]
        for message in messages:
            assert message.pop() == f"For a coding agent: specjudge handoff --run {run['run_id']}"
            site_and_build = " · ".join([site, *[f"build {run['build']}"] * bool(run["build"]), ""])
            assert message[1].startswith(site_and_build)
            message[1] = message[1].removeprefix(site_and_build)
        return run, (outcome.code, github.new_writes(), messages)

    start, healthy = night()
    assert healthy == (0, [], [])

    first, broken = night("wrong-total")
    assert broken == (1, ["POST /labels", "POST /issues"], [[
        "specjudge: 1 new failure",
        "1 fail, 3 pass",
        f"*New: billing* · {link}",
        f"✗ {TOTAL} ({FAIL}, last passed {start['finished'][:10]})",
        '    Expected getByTestId("total-due") toHaveText("$145.00"), but found: "$116.00" (e2e/billing.spec.ts:17).',
    ]])  # fmt: skip
    issue = github.issues[1]
    assert (issue["state"], issue["labels"]) == ("open", ["qa:verdict"])
    # What leads a reader to the line at fault: the values, the lines that the total leaves out, and the script.
    for clue in ('actual:    "$116.00"', 'cell "$29.00"', "GET /static/billing.js -> 200", "It last passed in run"):
        assert clue in issue["body"]

    since = f"failing since {first['finished'][:10]}"
    _, the_same = night("wrong-total")
    assert the_same == (1, [], [[
        "specjudge: 1 still failing",
        "1 fail, 3 pass",
        f"*Still failing: billing* · {link}",
        f"✗ {TOTAL} ({FAIL}, {since})",
    ]])  # fmt: skip

    run, differently = night("line-shows-unit-price")
    assert differently == (1, UPDATE, [[
        "specjudge: 1 failing differently",
        "1 fail, 3 pass",
        f"*Failing differently: billing* · {link}",
        f"✗ {TOTAL} ({FAIL}, {since}, now at another line)",
        '    Expected getByTestId("invoice-line") toContainText(["$96.00", "$20.00", "$29.00"]), but found: '
        '["Seats8$12.00", "Extra storage2$10.00", "Priority support1$29.00"] (e2e/billing.spec.ts:16).',
    ]])  # fmt: skip
    row = f"- `{TOTAL}` in `e2e/billing.spec.ts`"
    assert github.comments[1] == [f"What changed in {source(run)}:\n\n**Failing in another way**\n\n{row}"]
    assert "Seats8$12.00" in issue["body"]

    run, down = night("site-down")
    assert down == (3, [], [[
        "specjudge: 2 pages not tested",
        "4 manual_review",
        "*Not tested*",
        "billing, dashboard: " + run["pages"][0]["checks"][0]["detail"].replace(f"{site}/billing", site),
    ]])  # fmt: skip

    run, fixed = night()
    assert fixed == (0, UPDATE, [[
        "specjudge: 1 fixed",
        "4 pass",
        f"*Fixed: billing* · {link}",
        f"✓ {TOTAL} (was {since})",
    ]])  # fmt: skip
    assert (issue["state"], issue["state_reason"]) == ("closed", "completed")
    assert github.comments[1][1] == (
        f"Closed: every listed check passed in {source(run)}, with the same source and on the same site."
        f"\n\n**Passing again**\n\n{row}"
    )

    passed_on = run["finished"][:10]
    run, again = night("wrong-total")
    assert again == (1, ["POST /labels", *UPDATE, "POST /issues/1/labels"], [[
        "specjudge: 1 new failure",
        "1 fail, 3 pass",
        f"*New: billing* · {link}",
        f"✗ {TOTAL} ({FAIL}, last passed {passed_on}, flaky)",
        broken[2][0][-1],
    ]])  # fmt: skip
    assert (issue["state"], issue["state_reason"], issue["labels"]) == ("open", "reopened", ["qa:verdict", "qa:flaky"])
    assert github.comments[1][2].startswith(f"Reopened: these checks do not pass in {source(run)}.")
    assert (len(github.issues), len(github.comments[1])) == (1, 3)
