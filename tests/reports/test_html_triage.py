"""Triage from the HTML report alone: what changed, whether to release, and what to do next."""

import shlex
import shutil

import pytest
from playwright.sync_api import expect

from specjudge.cli.report_files import write_html
from specjudge.config import Config
from specjudge.domain.verdict import NetworkCall
from specjudge.reports.html import marks
from specjudge.reports.release import outlook
from specjudge.reports.summary import Background
from specjudge.store.acks import Acks
from tests.reports.records import (
    SITE,
    ack,
    on_error_page,
    png,
    run_of,
    saying_everywhere,
    seen,
    site_down,
    store,
    verdict,
)
from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec
from tests.support.site import Site
from tests.support.steps import on

PHONE = {"width": 360, "height": 740}
GOOD, BAD, UNSURE = verdict("adds", page="login"), verdict("totals", "fail"), verdict("lists", "manual_review")
WAITING = verdict("mocked", "manual_review", lacks_agent=True)
# Each tag's text colour against all that lies under it.
CONTRASTS = """all => all.map((tag) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...colours) => {
    for (canvas.fillStyle of colours) canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => (v / 255 <= 0.04045 ? v / 255 / 12.92 : ((v / 255 + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const layers = [];
  for (let one = tag; one; one = one.parentElement) layers.unshift(getComputedStyle(one).backgroundColor);
  const [under, text] = [luminance(...layers), luminance(getComputedStyle(tag).color)];
  return [Math.max(under / text, text / under), tag.textContent];
})"""


def opened(one):
    return f"#check-{one.check.id}"


def test_a_phones_first_screen_has_the_gate_and_what_is_new(tmp_path, visit):
    moved = verdict("totals", "fail", clauses=2, observations=(seen("c2", False),), detail="Another line.")
    store(tmp_path, BAD, verdict("roles", page="team"), verdict("saves", "fail", "settings"))
    run = store(tmp_path, moved, on_error_page("roles"), on_error_page("seats"), verdict("saves", page="settings"), WAITING)  # fmt: skip
    page = visit(run, viewport=PHONE)
    expect(page.locator("#gate")).to_have_text("Gate: FAIL This build is held back: 3 checks failed.")
    for text in ("Gate: FAIL", "2 new, 1 failing differently, 1 fixed", "2 checks: GET /team answers 500"):
        expect(page.get_by_text(text)).to_be_in_viewport()
    expect(page.locator("#attention h3")).to_contain_text(["New", "Failing differently", "Fixed", "Waiting for an agent"])  # fmt: skip
    for told in (page.locator("#topic-agent"), page.locator(f"{opened(WAITING)} .ruling")):
        expect(told).to_contain_text("For whoever runs specjudge: set ANTHROPIC_API_KEY")
    expect(page.locator("body")).not_to_contain_text("spec's author")
    expect(page.locator(f"{opened(moved)} .ruling")).to_contain_text("Before: The detail of totals.")

    page.get_by_label("Change", exact=True).select_option("New")
    expect(page.locator(".check:visible li.missed")).to_have_text(["Givenopen /billing answered 500"] * 2)


def test_a_later_page_that_answers_500_is_marked_and_an_expected_404_is_not():
    def first_line(**fields):
        return marks.plan_lines(verdict("totals", "fail", **fields))[0].state

    lost, broken = (NetworkCall(method="GET", url=f"{SITE}/", kind="document", status=code) for code in (404, 500))
    assert (first_line(start=lost, failed_calls=(lost,)), first_line(failed_calls=(broken,))) == ("done", "missed")


@pytest.mark.parametrize(
    ("run", "answer", "why"),
    [
        (run_of(GOOD, build="41"), "PASS", "may go out."),
        (run_of(GOOD, build="41", hours_ago=500), "PASS", "may go out."),
        (run_of(GOOD, UNSURE, build="41"), "CONDITIONAL", "1 check to review."),
        (run_of(GOOD, BAD, build="41"), "CONDITIONAL", "1 check acked."),
        (run_of(GOOD, verdict("other", "fail"), build="41", fail_on="never"), "FAIL", "1 check failed."),
        (run_of(GOOD, site_down("saves"), build="41"), "FAIL", "not everything was tested."),
        (run_of(GOOD), "FAIL", "not everything was tested."),
        (run_of(GOOD, build="41 and 42"), "FAIL", "of one build and site."),
        (run_of(GOOD, build="41", is_whole=False), "unknown", "for the answer."),
        (run_of(GOOD, build="41", shard=(1, 2)), "unknown", "for the answer."),
        (run_of(verdict("other", "fail"), build="41", is_whole=False), "FAIL", "1 check failed."),
    ],
)
def test_the_gates_answer(tmp_path, run, answer, why):
    ack(tmp_path, BAD)
    found = outlook(run, Background(tmp_path, asks_for_build=True))
    assert (found.verdict, found.why[-len(why) :]) == (answer, why)


def test_one_page_of_a_failed_run_says_so(tmp_path, visit):
    store(tmp_path, GOOD, BAD)
    project = Project(tmp_path)
    project.run("report", "--page", "login", "--out", "report.html")
    page = visit()
    expect(page.locator("h1")).to_have_text("1 check passed on one page of a failed run")
    expect(page.locator("h1 .icon")).to_have_class("icon skip")
    expect(page.locator("header")).to_contain_text("Exit code1")
    expect(page.locator("#gate")).to_contain_text("FAIL")
    assert "The whole run has 1 fail, 1 pass. Exit code 1." in project.run("report", "--page", "login").stdout
    assert project.run("show", "--page", "login", "--json").json["whole_run"] == {"status": "fail", "exit": 1}


def test_an_older_reports_commands_act_on_its_own_failure(tmp_path, visit):
    page, project = visit(store(tmp_path, BAD), opened(BAD)), Project(tmp_path)
    store(tmp_path, verdict("totals", "fail", clauses=2, observations=(seen("c2", False, actual="later"),)))

    def paste(purpose):
        return project.run(
            *shlex.split(page.locator(".commands li", has_text=purpose).locator("code").inner_text())[1:]
        )

    expect(page.get_by_text("specjudge nightly")).to_have_text(f"specjudge nightly e2e/billing.spec.ts:10 --base-url {SITE} --scenario ACTIVE")  # fmt: skip
    assert "$116.00" in paste("Hand it off").stdout
    assert paste("Ack it").code == 2 and Acks(tmp_path).entries == []
    page.get_by_label("Reason for the ack").fill("Sam's on it")
    assert "fails in another way" in paste("Ack it").stderr
    assert [(one.signature, one.reason) for one in Acks(tmp_path).entries] == [(BAD.signature, "Sam's on it")]


def test_a_link_opens_its_file_or_says_where_that_is(tmp_path, browser):
    run = store(tmp_path, BAD, files={"screenshot.png": png(40), "console.txt": b"No errors."})
    write_html(run, Config(root=tmp_path), tmp_path / "report.html")
    (tmp_path / "mail").mkdir()
    shutil.copy(tmp_path / "report.html", tmp_path / "mail")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((tmp_path / "report.html").as_uri() + opened(BAD))
        with context.expect_page() as tab:
            page.get_by_role("link", name="console.txt").click()
        expect(tab.value.locator("body")).to_have_text("No errors.")

        page.goto((tmp_path / "mail/report.html").as_uri() + opened(BAD))
        page.get_by_role("link", name="console.txt").click()
        expect(page.get_by_role("dialog").locator("code")).to_have_text([run.verdicts[0].evidence[1], "specjudge report --run run-1 --out report.zip"])  # fmt: skip
        assert len(context.pages) == 2


def test_an_enlarged_picture_opens_at_the_outline(tmp_path, visit, browser):
    with browser.new_page(viewport={"width": 1280, "height": 1400}) as site:
        site.set_content("""<p style="background: #e5484d; width: 90px">The site's own red</p>
            <p style="position: absolute; left: 800px; top: 900px; width: 100px; outline: 3px solid #e5484d">$116</p>""")
        picture = site.screenshot()
    page = visit(store(tmp_path, BAD, files={"screenshot.png": picture}), opened(BAD), viewport=PHONE)
    page.get_by_role("button", name="This run").click(position={"x": 5, "y": 5})
    box = page.get_by_role("dialog").get_by_role("img").bounding_box()
    assert abs(box["x"] + 850 - PHONE["width"] / 2) < 20 and abs(box["y"] + 925 - PHONE["height"] / 2) < 20


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_tags_can_be_read(tmp_path, visit, scheme):
    store(tmp_path, verdict("adds", "fail", "login"))
    run = store(tmp_path, GOOD, BAD, UNSURE, WAITING, site_down("saves"), on_error_page("roles"), saying_everywhere("all"))  # fmt: skip
    page = visit(run, color_scheme=scheme)
    page.locator(f"{opened(UNSURE)} summary").hover()
    ratio, text = min(page.locator(".tag, #gate b, .quiet").evaluate_all(CONTRASTS))
    assert ratio >= 4.5, text


def test_the_agents_work_and_its_review_are_shown(tmp_path, visit):
    total = on("/", "await expect(kit.total).toHaveText('$41');")
    mock = "await page.route('**/api/user', (route) => route.fulfill({ json: { name: 'Demo' } }));"
    greets = mock + "\n" + on("/", "await expect(page.locator('h1')).toHaveText('Hello Demo');")
    source = spec(check("chosen", total), check("refuted", total), check("judged", greets, "mock-judgment"), head="import { kit } from 'kit';")  # fmt: skip

    def chooses(turn):
        return [
            call("expect", clause="c1", element=turn.ref("paragraph")),
            submit("pass", summary="It is <b>there</b>."),
        ]

    opines = [call("opine", clause="c1", holds=True, reason="It greets the user."), submit("pass")]
    reviews = {"refuted": [call("submit", refuted=True, reason="That is another total.")]}
    with Site({"/": "<h1>Hello Sam</h1><p>$41</p>"}) as site, Model({"*": [chooses], "judged": [opines]}, review=reviews) as model:  # fmt: skip
        outcome = Project(tmp_path, site.url, specs={"shop": source}).nightly("--html", "report.html", model=model)
    page = visit(viewport=PHONE)
    chosen, refuted, judged = (page.locator(f"#check-{outcome.checks[t]['id']}") for t in ("chosen", "refuted", "judged"))  # fmt: skip
    for one in (chosen, refuted, judged):
        one.locator("summary").click()

    expect(chosen.get_by_text("The agent chose")).to_contain_text('toHaveText("$41")')
    expect(chosen.locator("h4:has(+ blockquote), h4 + blockquote")).to_have_text(["The agent says", "It is <b>there</b>.", "Review: confirmed", "It holds."])  # fmt: skip
    expect(refuted.locator("h4:has-text('Review: refuted') + blockquote")).to_have_text("That is another total.")
    expect(refuted.get_by_text("pass → manual_review")).to_be_visible()
    expect(judged.locator("summary .tag")).to_have_text("opinion")
    expect(judged.locator(".plan blockquote")).to_have_text("It greets the user.")
    expect(judged.get_by_role("img", name="What was judged")).to_be_visible()
    expect(page.locator("#gate")).to_contain_text("CONDITIONAL")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
