"""The HTML report, opened from disk in a real browser."""

import re
import shlex
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from specjudge.cli.report_files import write_html
from specjudge.config import Config
from specjudge.domain.errors import Exit
from specjudge.domain.plan import Excerpt, Gap, Plan
from specjudge.domain.verdict import Problem
from specjudge.reports.html import marks
from specjudge.store.runs import Runs
from tests.reports.records import HOSTILE, ack, png, run_of, saying_everywhere, seen, site_down, store, verdict
from tests.support.project import Project

SUITE = [
    verdict("adds a seat"),
    verdict("totals the invoice", "fail", console_errors=("TypeError: discount is undefined",)),
    verdict("pays", "skip"),
    verdict("lists members", "manual_review", "team"),
    verdict("invites", page="team"),
]


def anchor(one):
    return f"#check-{one.check.id}"


def expect_listed(page, *titles):
    expect(page.locator(".check:visible > summary .title")).to_have_text([re.compile(title) for title in titles])


def picture_widths(page):
    return page.locator(".check[open] img").evaluate_all("all => Promise.all(all.map(async (img) => (img.loading = 'eager', await img.decode(), img.naturalWidth)))")  # fmt: skip


def test_it_opens_on_who_should_act_and_leads_to_the_check(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE, site_down("saves", "settings")))
    expect(page.locator("h1")).to_have_text("1 check failed, and the run is incomplete")
    expect(page.locator("#attention h3")).to_contain_text(["New", "runs the site"])
    expect(page.locator("#topic-new .row .tag")).to_have_text(["PRODUCT_DEFECT", "SPEC_GAP"])
    expect(page.locator("#page-settings h3")).to_contain_text("not tested")

    page.get_by_role("button", name="Passed").click()
    page.locator("#attention").get_by_role("link", name="totals the invoice").click()
    expect(page.locator(f"{anchor(SUITE[1])} .comparison")).to_be_in_viewport()
    expect(page.locator(f"{anchor(SUITE[1])} .comparison mark")).to_have_text(["145", "116"])


def test_a_failure_shows_all_that_is_known_and_outlives_its_project(tmp_path, visit):
    project = Project(tmp_path / "the project")
    failed = saying_everywhere("it's wrong")
    store(project.root, verdict("it's wrong", page="it's wrong", base_url=failed.base_url), files={"screenshot.png": png(30)}, build="41")  # fmt: skip
    run = store(project.root, failed, files={"screenshot.png": png(40), "trace.zip": b"x", "video.mp4": b"x"})
    store(project.root, failed)
    ack(project.root, failed)
    assert project.run("report", "--run", "run-2", "--out", tmp_path / "report.html").code == 0
    evidence = [(project.root / path).as_uri() for path in run.verdicts[0].evidence]
    shutil.rmtree(project.root)

    page = visit(fragment=anchor(failed), permissions=["clipboard-read", "clipboard-write"])
    headings = ["Expected", "Actual", "Plan", "The agent says", "Review: confirmed, with 1 of 3 against", "Suspect", "Rules that changed the result", "Failed requests", "Blocked by the guard", "Console errors", "Steps", "Spec", "Next"]  # fmt: skip
    expect(page.locator(".check h4:visible")).to_contain_text(headings)
    expect(page.locator(".ruling")).to_contain_text("Fixed in the next release")
    expect(page.locator("figcaption")).to_contain_text(["This run", "build 41"])
    expect(page.locator(".recent .icon")).to_have_class(["icon pass", "icon fail"])
    assert picture_widths(page) == [40, 30]
    assert page.locator(".files a").evaluate_all("all => all.map((link) => link.href)") == evidence

    page.get_by_role("button", name="This run").click()
    expect(page.get_by_role("dialog").get_by_role("img")).to_be_visible()
    page.keyboard.press("Escape")
    page.get_by_label("Reason for the ack").fill("it's $(due) in `May`")
    page.get_by_role("button", name="Copy").last.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert copied == ["specjudge", "ack", "--run", "run-2", "--page", "it's wrong", "--item", failed.check.id, "--reason", "it's $(due) in `May`"]  # fmt: skip


def test_each_clause_says_how_it_is_known(tmp_path, visit):
    observations = (
        seen("c1"), seen("c2", basis="chosen"), seen("c3", basis="judged", opinion="It adds up.", picture="c3.png"),
        seen("c4", False, basis="example"), seen("c4", basis="chosen"), seen("c5", False, basis="example"),
        seen("c6"), seen("c6", False), seen("c7", None),
    )  # fmt: skip
    one = verdict("totals", "fail", clauses=8, observations=observations)
    page = visit(store(tmp_path, one, files={"c3.png": png(20)}), anchor(one))
    expect(page.locator(".plan > li")).to_have_class(["done", *["held"] * 4, "unsure", "missed", "unsure", "unreached"])
    expect(page.locator(".plan .tag")).to_have_text(["measured", "measured", "judged", "measured", "example differs", "measured", "measured", "not reached"])  # fmt: skip
    expect(page.locator(".plan blockquote")).to_have_text("It adds up.")
    expect(page.locator(".source mark")).to_have_text("await thenc6();")
    assert picture_widths(page) == [20]


@pytest.mark.parametrize(("observations", "state"), [((seen(),), "done"), ((), "unreached")])
def test_a_gap_with_nothing_to_carry_out_is_done_once_the_check_is_past_it(observations, state):
    goto, clause = verdict("totals").plan.items
    gap = Gap(id="g1", text="work out the sum", file="a.ts", line=1, source="", nature="value", reason="a call")
    one = verdict("totals", plan=Plan(items=(goto, gap, clause)), observations=observations)
    assert marks.plan_lines(one)[1].state == state


def test_a_long_source_is_cut_around_the_line_that_missed():
    one = verdict("totals", "fail")
    long = Excerpt(file=one.check.file, line=-488, text="\n".join(map(str, range(-488, 500))))
    [source] = marks.sources(one.model_copy(update={"plan": one.plan.model_copy(update={"sources": (long,)})}))
    assert (source.lines[source.marked], source.first + source.marked) == ("12", 12)
    assert (len(source.lines), source.left_out) == (150, 838)


def test_filters_and_search_combine_and_live_in_the_address(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE))
    page.get_by_role("button", name="Passed").click()
    expect_listed(page, "adds a seat", "invites")
    page.get_by_label("Page", exact=True).select_option("team")
    page.reload()
    expect_listed(page, "invites")
    expect(page.get_by_role("status")).to_have_text("1 of 5 checks on 2 pages")

    page.get_by_role("searchbox").fill("DISCOUNT billing")
    page.get_by_role("link", name="Clear the filters").click()
    expect(page.locator(".check:visible")).to_have_count(5)
    page.get_by_role("searchbox").fill("DISCOUNT billing")
    expect_listed(page, "totals the invoice")


def test_links_keep_the_filters(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE), "#result=pass")
    page.get_by_role("link", name="Skip to all checks").press("Enter")
    expect(page.locator("#checks")).to_be_focused()
    expect_listed(page, "adds a seat", "invites")

    page.locator(f"{anchor(SUITE[4])} summary").click()
    page.get_by_role("link", name=SUITE[4].check.id).click()
    page.reload()
    expect_listed(page, "adds a seat", "invites")
    expect(page.locator(".check[open]")).to_have_id(anchor(SUITE[4])[1:])

    page.locator("#attention").get_by_role("link", name="lists members").click()
    expect_listed(page, "adds a seat", "lists members", "invites")


def test_the_keyboard_is_enough(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE))
    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".check[open] > summary")).to_contain_text("adds a seat")
    page.keyboard.type("/jk")
    expect(page.get_by_role("searchbox")).to_have_value("jk")


def test_it_follows_the_colour_scheme_and_can_be_switched(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE), color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 16, 21)")
    page.get_by_role("button", name="light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(246, 247, 249)")


def test_it_reads_without_scripts(tmp_path, visit):
    page = visit(store(tmp_path, *SUITE), java_script_enabled=False)
    page.locator(f"{anchor(SUITE[1])} summary").click()
    expect(page.get_by_text("discount is undefined")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_be_hidden()


def test_hostile_text_stays_text_and_fits_a_phone(tmp_path, visit):
    text = HOSTILE + "W" * 200
    one, problems = saying_everywhere(text), (Problem(message=text, exit=Exit.USAGE),)
    run = store(tmp_path, one, files={"screenshot.png": png(1280)}, base_url=text, build=text, problems=problems)
    # Without the content security policy, so that the escaping itself is what is tested.
    page = visit(run, anchor(one), bypass_csp=True, viewport={"width": 360, "height": 740})
    assert "owned" not in page.title()
    assert [page.locator(tag).count() for tag in ("script", "style", "[onerror]")] == [1, 1, 0]
    expect(page.locator(".ruling")).to_contain_text("<script>document.title='owned'</script>")
    expect(page.locator(".ruling")).to_contain_text("{{ 7 * 7 }} $(touch owned) # heading<U+0000><U+001B>[31m<U+202E>")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Page", exact=True).select_option(index=1)
    expect(page.locator(".check")).to_be_visible()


def test_evidence_that_is_pruned_or_lies_elsewhere_is_left_out(tmp_path, visit):
    pruned = store(tmp_path, SUITE[1], files={"screenshot.png": png(40), "trace.zip": b"x"}).verdicts[0]
    linked = store(tmp_path, SUITE[3], files={"screenshot.png": png(40)}).verdicts[0]
    Runs(tmp_path).prune(keep=1)
    private = Project(tmp_path).write("private/screenshot.png", png(50))
    (tmp_path / linked.evidence[0]).unlink()
    (tmp_path / linked.evidence[0]).symlink_to(private)
    outside = verdict("outside", "fail", evidence=(".specjudge/runs/../../private/screenshot.png",))

    page = visit(run_of(pruned, linked, outside))
    expect(page.get_by_text("The picture is no longer kept.")).to_have_count(3)
    assert page.locator(".check img, .files a").count() == page.get_by_text("show-trace").count() == 0


def test_without_links_it_still_holds_its_pictures(tmp_path, visit):
    run = store(tmp_path, SUITE[1], files={"screenshot.png": png(40), "trace.zip": b"x"})
    write_html(run, Config(root=tmp_path), tmp_path / "report.html", links=False)
    page = visit(fragment=anchor(SUITE[1]))
    assert picture_widths(page) == [40]
    assert ".specjudge" not in page.content()


def test_a_zip_holds_the_report_and_all_that_it_links_to(tmp_path, visit):
    project = Project(tmp_path / "project")
    store(project.root, verdict("totals the invoice"), files={"screenshot.png": png(3000, 3000), "steps.json": b"{}"})
    store(project.root, SUITE[1], files={"screenshot.png": png(40), "trace.zip": b"x"})
    project.write(".specjudge/runs/run-2/errors/other.txt", "not linked")
    assert project.run("report", "--format", "md", "--out", "a.zip").code == 2
    assert project.run("report", "--out", tmp_path / "report.zip").code == 0
    shutil.rmtree(project.root)
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        archive.extractall(tmp_path)
        held = {(tmp_path / name).as_uri() for name in archive.namelist() if name != "report.html"}

    page = visit(fragment=anchor(SUITE[1]))
    assert set(page.locator(".files a, .absent a").evaluate_all("all => all.map((link) => link.href)")) == held
    assert len(held) == 3  # with the last pass's picture, which is too large to stand in the report
    assert (tmp_path / shlex.split(page.get_by_text("show-trace").inner_text())[-1]).read_bytes() == b"x"


def test_a_thousand_checks_make_a_bounded_file_that_keeps_the_failures_pictures(tmp_path, visit):
    results = ["pass"] * 800 + ["manual_review"] * 190 + ["fail"] * 10
    verdicts = [verdict(f"thing {n}.", result, f"page-{n // 25}", clauses=4) for n, result in enumerate(results)]
    page = visit(store(tmp_path, *verdicts, files={"screenshot.png": png(600, 100)}))
    assert (tmp_path / "report.html").stat().st_size < 20_000_000
    assert page.locator("[data-result=fail] img").count() == 10
    expect(page.locator(f"{anchor(verdicts[799])} .absent a")).to_have_attribute(
        "href", re.compile(r"screenshot\.png$")
    )

    expect(page.locator("#attention .row:visible")).to_have_count(3)
    page.locator(".results [value=fail]").click()
    expect(page.locator("#shown")).to_have_text("10 of 1,000 checks on 40 pages")
    page.locator("#q").fill("995.")
    expect_listed(page, "thing 995")
