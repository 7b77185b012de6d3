"""What changed since the last run, and which failures share a cause."""

import pytest

from specjudge.domain.verdict import ABORTED, Cause, NetworkCall, StepTaken
from specjudge.reports.summary import Background
from specjudge.store import history
from tests.reports.records import SITE, ack, on_error_page, run_of, seen, site_down, store, verdict
from tests.support.project import Project

OTHER = "https://preview.example.com"
NIGHTS = {
    "p": verdict("totals"),
    "f": verdict("totals", "fail"),
    "v": verdict("totals", "fail", observations=(seen(held=False, actual='"$1"'),)),  # only the value differs
    "g": verdict("totals", "fail", clauses=2, observations=(seen(), seen("c2", False))),
    "?": verdict("totals", "manual_review"),
    "-": verdict("totals", "skip"),
    "d": site_down("totals"),
    "P": verdict("totals", base_url=OTHER),
    "F": verdict("totals", "fail", base_url=OTHER),
    "/": verdict("totals", "fail", base_url=f"{SITE}/"),
}


def changes_of(root, run):
    return Background(root, run.run_id).changes(run)


def told(root, run):
    """Each section's findings, as their cause and their checks' titles."""
    return {
        section.topic.value: [(one.cause, *(v.check.title for v in one.verdicts)) for one in section.findings]
        for section in changes_of(root, run).sections
    }


def failing(title, page="billing", **fields):
    return verdict(title, "fail", page, **{"observations": (seen(held=False, actual=title),)} | fields)


def call(path, status=500, **fields):
    return NetworkCall(url=SITE + path, kind="fetch", status=status, **{"method": "GET"} | fields)


@pytest.mark.parametrize(
    ("nights", "change"),
    [
        ("p", None), ("pp", None), ("f", "new"), ("pf", "new"), ("fpf", "new"), ("p?", "new"), ("ff", "same"),
        ("fv", "same"), ("??", "same"), ("fg", "different"), ("?f", "different"), ("fp", "fixed"), ("?p", "fixed"),
        ("fpp", None), ("fd", None), ("f-", None), ("dp", None), ("fd-f", "same"), ("fd-p", "fixed"), ("pdf", "new"),
        ("fPf", "same"), ("fP", None), ("pFp", None), ("Ff", "new"), ("f/", "same"),
    ],
)  # fmt: skip
def test_a_change_is_against_the_last_real_judgment_on_the_same_site(tmp_path, nights, change):
    *_, last = (store(tmp_path, NIGHTS[night]) for night in nights)
    store(tmp_path, NIGHTS["g"])  # a later run has no say
    assert changes_of(tmp_path, last).trend(NIGHTS[nights[-1]]).change == change


def test_small_reruns_do_not_make_an_old_failure_new(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "RUNS_READ", 3)
    *_, last = (store(tmp_path, one) for one in (NIGHTS["f"], *[verdict("another")] * 4, NIGHTS["f"]))
    assert changes_of(tmp_path, last).trend(NIGHTS["f"]).change == "same"


def test_the_widest_and_newest_come_first(tmp_path):
    old, newer, acked = failing("old"), failing("newer"), failing("acked")
    down = [on_error_page(title) for title in ("roles", "seats")]
    store(tmp_path, old, hours_ago=72)
    store(tmp_path, old, newer, acked, failing("mended"), down[0], verdict("doubted", "manual_review"), hours_ago=24)
    ack(tmp_path, acked)
    waiting = verdict("mocked", "manual_review", lacks_agent=True)
    run = store(tmp_path, old, newer, acked, verdict("mended"), failing("fresh"), verdict("doubted", "manual_review"), waiting, *down, site_down("saves"), verdict("fine"))  # fmt: skip
    sections = told(tmp_path, run)
    assert "ANTHROPIC_API_KEY" in sections.pop("Waiting for an agent")[0][0]
    assert list(sections.items()) == [
        ("New", [("GET /team answers 500", "seats", "roles"), ("", "fresh")]),
        ("Not tested", [("The site can't be reached.", "saves")]),
        ("Still failing", [("", "newer"), ("", "old")]),
        ("Fixed", [("", "mended")]),
        ("Acked", [("", "acked")]),
        ("Still to review", [("", "doubted")]),
    ]


def test_failures_are_grouped_only_by_what_passing_checks_do_not_show(tmp_path):
    noise = {"failed_calls": (call("/api/ads"),), "console_errors": ("Warning: a key is missing",)}
    aborted = (
        call("/api/plan", None, error=ABORTED),
        call("/track", own=False),
        call("/api/session", 401, method="POST"),
    )
    run = run_of(
        verdict("fine", **noise), failing("a", **noise), failing("b", **noise),
        failing("c", failed_calls=aborted), failing("d", failed_calls=aborted),
        *(failing(f"user {n}", f"page {n}", failed_calls=(call(f"/api/users/{n}?at={n}"),)) for n in range(3)),
        *(failing(title, console_errors=(f"TypeError: no plan\n at {title}",)) for title in "ef"),
        verdict("g", "fail"), verdict("h", "fail"),
    )  # fmt: skip
    assert told(tmp_path, run)["New"] == [
        ("GET /api/users/* answers 500", "user 0", "user 1", "user 2"),
        ("The page logs TypeError: no plan", "e", "f"),
        ('Expected getByTestId("total") toHaveText("$145.00"), but found: "$116.00"', "g", "h"),
        *(("", title) for title in "abcd"),
    ]


def test_a_pass_that_now_needs_an_agent_is_not_tucked_away(tmp_path):
    store(tmp_path, verdict("replayed"))
    run = store(tmp_path, verdict("replayed", "manual_review", lacks_agent=True))
    assert told(tmp_path, run) == {"New": [("", "replayed")]}


def test_a_lone_failure_comes_with_a_clue(tmp_path):
    steps = (StepTaken(item="s0", text="click New", by="spec"), StepTaken(item="s1", text="fill Name", by="spec"))
    stuck = verdict("stuck", "fail", steps=steps, observations=(seen("s1", False, after_step=2),))
    run = run_of(failing("saves", failed_calls=(call("/api/save", 404),)), stuck, on_error_page("roles"))
    [section] = changes_of(tmp_path, run).sections
    assert [one.clue for one in section.findings] == ["GET /api/save answers 404", "After: click New", ""]


def test_every_format_leads_with_the_change(tmp_path):
    project, known = Project(tmp_path, SITE), failing("known")
    since = store(tmp_path, known, verdict("roles", page="team"), failing("mended"), hours_ago=48).finished.date()
    store(tmp_path, verdict("known", base_url=OTHER))
    ack(tmp_path, known, days=-1)
    store(tmp_path, known, on_error_page("roles"), on_error_page("seats"), verdict("mended"), verdict("fine"))

    for command in (("show", "--json"), ("report", "--format", "json")):
        checks = project.run(*command).checks
        assert {title: one["change"] for title, one in checks.items()} == {"known": "same", "roles": "new", "seats": "new", "mended": "fixed", "fine": None}  # fmt: skip
        assert checks["known"]["history"] == ["fail", "fail"]
    for command in ("show", "report"):
        said = project.run(command).stdout
        order = ["New\n", "2 checks: GET /team answers 500", "Still failing\n", f"failing since {since}", "Fixed\n"]
        assert sorted(order, key=said.index) == order
        assert "2 new, 1 still failing, 1 fixed" in said


def test_an_outage_decides_nothing_and_is_told_once(tmp_path):
    def unreachable(page):
        return verdict(page, "manual_review", page, cause=Cause.ENVIRONMENT_DEFECT, detail=f"{SITE}/{page} is down.")

    store(tmp_path, unreachable("billing"), unreachable("team"), verdict("pays", "skip"))
    Project(tmp_path).write("specjudge-acks.toml", "[[ack]]")
    shown = Project(tmp_path).run("show")
    assert shown.code == 0 and "Acks are not shown" in shown.stderr
    assert shown.stdout.count("is down") == 1 and f"2 checks: {SITE} is down." in shown.stdout
    assert "Nothing was decided." in shown.stdout and "Decided by" not in shown.stdout


@pytest.mark.parametrize(("nights", "is_said"), [("fp", True), ("ffp", True), ("?p", True), ("??p", False)])
def test_an_edit_is_named_where_it_may_be_why_a_check_passes(tmp_path, nights, is_said):
    first, *later = (NIGHTS[night] for night in nights)
    *_, last = (store(tmp_path, one) for one in (first.model_copy(update={"plan_key": "earlier"}), *later))
    assert ("edited" in changes_of(tmp_path, last).note(later[-1])) == is_said
