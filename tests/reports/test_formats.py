"""The formats for machines, which must agree with each other and with the exit code."""

import json
from collections import Counter
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from specjudge.cli.report_files import write_reports
from specjudge.config import Config
from specjudge.domain.errors import Exit, UnusableError
from specjudge.domain.verdict import Problem
from specjudge.reports.summary import STEP_SUMMARY_BYTES
from tests.reports.records import HOSTILE, ack, out_of_budget, run_of, saying_everywhere, site_down, store, verdict
from tests.support.project import Project

MIXED = [verdict("adds", "pass"), verdict("totals", "fail"), verdict("lists", "manual_review", "team"), verdict("pays", "skip")]  # fmt: skip
NO_AGENT = (Problem(message="1 check needs an agent.", exit=Exit.NOT_TESTED),)
ALL_SKIPPED = (Problem(message="Every check was skipped.", exit=Exit.USAGE),)


def written(root, run):
    paths = {name: root / "out" / name for name in ("junit", "ctrf", "html", "md")}
    write_reports(run, Config(root=root), paths)
    return {name: path.read_text(encoding="utf-8") for name, path in paths.items()}


def junit_outcomes(xml):
    cases = ElementTree.fromstring(xml).iter("testcase")
    return [next((child.tag for child in case if child.tag != "system-out"), "passed") for case in cases]


@pytest.mark.parametrize(
    ("run", "code", "junit", "ctrf", "headline"),
    [
        (run_of(MIXED[0], MIXED[3]), 0, "passed skipped", "passed skipped", "✅ specjudge: 1 check passed"),
        (run_of(*MIXED), 1, "passed failure skipped skipped", "passed failed skipped other", "❌ specjudge: 1 check failed"),
        (run_of(MIXED[2]), 0, "skipped", "other", "⚠️ specjudge: 1 check needs review"),
        (run_of(MIXED[2], fail_on="manual_review"), 1, "failure", "failed", "❌ specjudge: 1 check needs review"),
        (run_of(MIXED[1], fail_on="never"), 0, "failure", "failed", "❌ specjudge: 1 check failed"),
        (run_of(site_down("a"), site_down("b")), 3, "skipped skipped error", "other other failed", "❌ specjudge: The run is incomplete"),
        (run_of(MIXED[0], out_of_budget("b")), 3, "passed skipped error", "passed other failed", "❌ specjudge: The run is incomplete"),
        (run_of(MIXED[0], problems=NO_AGENT), 3, "passed error", "passed failed", "❌ specjudge: The run is incomplete"),
        (run_of(MIXED[1], problems=NO_AGENT), 3, "failure error", "failed failed", "❌ specjudge: 1 check failed, and the run is incomplete"),
        (run_of(MIXED[3], problems=ALL_SKIPPED), 2, "skipped error", "skipped failed", "❌ specjudge: The run is incomplete"),
        (run_of(shard=(4, 4)), 0, "", "", "➖ specjudge: Nothing was judged"),
    ],
)  # fmt: skip
def test_every_format_agrees_with_the_exit_code(tmp_path, run, code, junit, ctrf, headline):
    reports = written(tmp_path, run)
    assert run.exit == code

    assert junit_outcomes(reports["junit"]) == junit.split()
    totals = ElementTree.fromstring(reports["junit"]).attrib
    assert [int(totals[name]) for name in ("failures", "errors", "skipped")] == [junit.count(tag) for tag in ("failure", "error", "skipped")]  # fmt: skip

    results = json.loads(reports["ctrf"])["results"]
    assert [test["status"] for test in results["tests"]] == ctrf.split()
    assert Counter({name: results["summary"][name] for name in ("passed", "failed", "skipped", "other", "pending")}) == Counter(ctrf.split())  # fmt: skip

    assert reports["md"].startswith(f"## {headline}\n")
    assert f"Exit code {code}." in reports["md"]
    assert f"<title>{headline.partition(': ')[2]} · specjudge</title>" in reports["html"]


def test_ctrf_has_its_required_fields_and_the_evidence(tmp_path):
    run = store(tmp_path, MIXED[1], files={"screenshot.png": b"x", "trace.zip": b"x"})
    ack(tmp_path, MIXED[1])
    report = json.loads(written(tmp_path, run)["ctrf"])
    summary, [test] = report["results"]["summary"], report["results"]["tests"]
    assert (report["reportFormat"], report["specVersion"]) == ("CTRF", "0.0.0")
    assert report["results"]["tool"]["name"] == "specjudge"
    assert (summary["tests"], summary["stop"] - summary["start"]) == (1, 75_000)
    assert (test["name"], test["suite"], test["duration"], test["tags"]) == ("totals", ["billing"], 1250, ["acked"])
    assert [one["contentType"] for one in test["attachments"]] == ["image/png", "application/zip"]
    assert all((tmp_path / one["path"]).exists() for one in test["attachments"])


def test_junit_gives_reasons_and_keeps_checks_of_one_title_apart(tmp_path):
    twin = verdict("other", "fail")
    twin = twin.model_copy(update={"check": twin.check.model_copy(update={"title": "adds"})})
    run = store(tmp_path, MIXED[0], twin, MIXED[2], files={"screenshot.png": b"x"})
    cases = list(ElementTree.fromstring(written(tmp_path, run)["junit"]).iter("testcase"))
    assert len({case.get("name") for case in cases}) == 3
    assert cases[1].find("system-out").text == f"[[ATTACHMENT|{run.verdicts[1].evidence[0]}]]"
    assert cases[2].find("skipped").get("message") == "manual_review SPEC_GAP: The detail of lists."


def test_hostile_text_stays_text_in_xml_and_markdown(tmp_path):
    problems = (Problem(message=HOSTILE, exit=Exit.USAGE),)
    reports = written(tmp_path, run_of(saying_everywhere(HOSTILE), base_url=HOSTILE, build=HOSTILE, problems=problems))
    failure = ElementTree.fromstring(reports["junit"]).find(".//failure")
    assert "]]>" in failure.text
    assert "<U+0000><U+001B>[31m<U+202E><U+FFFF>" in failure.text

    blocks = MarkdownIt().enable("table").parse(reports["md"])
    tokens = [token for block in blocks for token in block.children or [block]]
    assert {token.type for token in tokens if "owned" in token.content or "@" in token.content} == {"code_inline", "fence"}  # fmt: skip
    assert sum(token.type == "td_open" for token in tokens) == 6


def test_the_step_summary_fits_beside_what_the_file_holds(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path := tmp_path / "summary.md"))
    earlier = "x" * (STEP_SUMMARY_BYTES - 3_000)
    path.write_text(earlier)
    run = run_of(*(verdict(f"größe {n}", "fail") for n in range(100)))
    write_reports(run, Config(root=tmp_path), {})
    added = path.read_text(encoding="utf-8").removeprefix(earlier)
    assert path.stat().st_size <= STEP_SUMMARY_BYTES
    assert added.startswith("\n\n## ❌ specjudge: 100 checks failed")
    assert "größe 1" in added
    assert "cut short" in MarkdownIt().parse(added)[-2].children[0].content

    path.write_text(full := "x" * (STEP_SUMMARY_BYTES - 10))
    write_reports(run, Config(root=tmp_path), {})
    assert path.read_text() == full
    assert capsys.readouterr() == ("", "The step summary is full, so nothing was added to it.\n")


def test_a_path_that_cannot_be_written_costs_only_its_own_report(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "file" / "summary.md"))
    with pytest.raises(UnusableError, match=r"junit\.xml can't be written"):
        write_reports(run_of(*MIXED), Config(root=tmp_path), {"junit": tmp_path / "file" / "junit.xml", "md": tmp_path / "run.md"})  # fmt: skip
    assert "totals" in (tmp_path / "run.md").read_text(encoding="utf-8")
    assert "The step summary" in capsys.readouterr().err


def test_report_picks_the_run_the_page_and_the_format(tmp_path):
    project = Project(tmp_path)
    assert "There are no results yet" in project.run("report").stderr
    store(tmp_path, *MIXED)
    store(tmp_path, MIXED[0])

    assert project.run("report").stdout.startswith("## ✅ specjudge: 1 check passed")
    assert project.run("report", "--format", "json", "--page", "team").verdict("lists") == "manual_review SPEC_GAP"
    saved = project.run("report", "--run", "run-1", "--out", "out/results.xml")
    assert (saved.code, saved.stdout) == (0, "")
    assert junit_outcomes((tmp_path / "out/results.xml").read_text(encoding="utf-8")).count("failure") == 1
