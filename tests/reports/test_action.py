"""The action's main step, run by bash as a runner would. GitHub's own steps are played by copying files."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from tests.support.project import Project, check, clean_environment, spec
from tests.support.site import Site

REPOSITORY = Path(__file__).parents[2]
ACTION = (REPOSITORY / "action.yml").read_text(encoding="utf-8")
SCRIPT = re.compile(r"^( *(?:- )?)run: (.*\n(?:\1 .*\n|\n)*)", re.M)
SPECS = {
    page: spec(check(page, f"await page.goto('/');\nawait expect(page.locator('h1')).toHaveText('{text}');"))
    for page, text in {"billing": "Billing", "team": "Team"}.items()
}


def run_step(project, temp, **inputs):
    """Gives the finished process and the step's outputs."""
    script = textwrap.dedent(SCRIPT.findall(ACTION)[-1][1].removeprefix("|\n"))
    python = temp / "specjudge/bin/python"
    if not python.exists():
        python.parent.mkdir(parents=True)
        python.symlink_to(sys.executable)
    output = project.write("output", "")
    defaults = dict.fromkeys(re.findall(r"^ +([A-Z_]+): ", ACTION, re.M), "") | {"FAIL_ON": "fail", "NAME": "qa"}
    runner = {"RUNNER_TEMP": str(temp), "GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(temp / "summary")}
    environment = clean_environment(**defaults | runner | inputs)
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    process = subprocess.run(command, cwd=project.root, env=environment, capture_output=True, encoding="utf-8")
    return process, dict(line.split("=", 1) for line in output.read_text().splitlines())


def upload(outputs, folder):
    return shutil.copytree(outputs["folder"], folder / outputs["artifact"])


def test_shards_upload_all_that_the_merge_needs(tmp_path):
    temp, codes = tmp_path / "runner temp", []
    with Site({"/": "<h1>Billing</h1>"}) as site:
        first, second, joined = (Project(tmp_path / name, "http://127.0.0.1:9", specs=SPECS) for name in "abc")
        for project, shard in ((first, "1/2"), (second, "2/2")):
            process, outputs = run_step(project, temp, BASE_URL=site.url, SHARD=shard, ARGUMENTS="--agent\n none\n\n")
            codes.append(process.returncode)
            upload(outputs, temp / "qa-shards")
    assert (codes, outputs["artifact"]) == ([0, 1], "qa-shard-2")

    process, outputs = run_step(joined, temp, MERGE="true")
    assert (process.returncode, outputs["exit-code"], outputs["status"]) == (1, "1", "fail"), process.stdout
    report = json.loads((joined.root / ".specjudge/reports/ctrf.json").read_text())
    assert (report["runId"], report["results"]["summary"]["tests"]) == (outputs["run-id"], 2)
    assert "data:image/png" in (joined.root / ".specjudge/reports/report.html").read_text(encoding="utf-8")
    assert (temp / "summary").read_text(encoding="utf-8").count("specjudge: 1 check") == 3

    download = upload(outputs, tmp_path / "downloads")
    links = re.findall(r'href="\./([^"]+)"', (download / "report.html").read_text(encoding="utf-8"))
    assert [link for link in links if not (download / link).is_file()] == []
    assert any(link.endswith("trace.zip") for link in links)
    laptop = Project(tmp_path / "laptop")
    shutil.copytree(download, laptop.root / ".specjudge")
    assert laptop.run("show", "--json").json["run_id"] == outputs["run-id"]


def test_inputs_stay_text_and_a_run_that_never_started_reports_nothing_old(tmp_path):
    project = Project(tmp_path / "project", "http://127.0.0.1:9", specs=SPECS)
    project.write(".specjudge/reports/ctrf.json", '{"runId": "cached"}')
    process, outputs = run_step(project, tmp_path / "temp", PAGES="a b; $(touch owned) *")
    assert "No check is on the page a b; $(touch owned) *." in process.stdout
    assert (process.returncode, outputs) == (2, {"exit-code": "2", "artifact": "qa"})


def test_no_script_has_an_expression_pasted_into_it():
    files = [REPOSITORY / "action.yml", *(REPOSITORY / "examples/ci").glob("*.yml")]
    scripts = [script for file in files for _, script in SCRIPT.findall(file.read_text(encoding="utf-8"))]
    assert len(scripts) > 10
    assert [script for script in scripts if "${{" in script] == []


def test_no_artifact_step_runs_on_enterprise_server():
    steps = [step for step in ACTION.split("\n    - ") if "-artifact@" in step]
    assert ["&& (github.server_url == 'https://github.com' ||" in step for step in steps] == [True, True]


def test_no_example_cancels_a_run_that_waits_for_staging():
    texts = [file.read_text(encoding="utf-8") for file in (REPOSITORY / "examples/ci").glob("*.yml")]
    groups = [group for text in texts for group in re.findall(r"^concurrency:.*(?:\n .*)*", text, re.M)]
    assert ["queue: max" in group for group in groups if "specjudge-staging" in group] == [True] * 3
