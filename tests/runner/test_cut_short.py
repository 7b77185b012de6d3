"""Runs and checks that are interrupted, crash or hang."""

import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.home import HOME, KIT, WITH_GAP
from tests.support.model import Model, call, submit
from tests.support.project import Project, check, spec


def children_of(pid):
    """Without -ww, `ps` cuts commands to the width that pytest sets."""
    listing = subprocess.run(["ps", "-wweo", "pid=,ppid=,args="], capture_output=True, text=True, check=True).stdout
    rows = [line.split(None, 2) for line in listing.splitlines()]
    found = {}
    while more := {int(p): args for p, parent, args in rows if int(parent) in {pid, *found} and int(p) not in found}:
        found |= more
    return found


def interrupted_at_second_check(tmp_path, site, strike):
    """Runs three checks, and calls `strike` with the process when the second first opens its page."""
    struck = []

    def second(_):
        if not struck:
            struck.append(children_of(process.pid))
            strike(process, struck[0])
            site.closing.wait(3)
        return "<h1>Home</h1>"

    site.routes["/second"] = second
    specs = {
        "home": spec(check("first", HOME), check("second", HOME.replace("'/'", "'/second'")), check("third", HOME))
    }
    project = Project(tmp_path, site.url, "workers = 1", specs)
    with project.start(
        "nightly", start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        _, stderr = process.communicate(timeout=90)
    assert "Traceback" not in stderr, stderr
    return process.returncode, project, struck[0]


def test_ctrl_c_closes_the_browser_and_keeps_what_was_finished(tmp_path, site):
    code, project, started = interrupted_at_second_check(
        tmp_path, site, lambda process, _: os.killpg(process.pid, signal.SIGINT)
    )
    shown = project.run("show", "--json")
    assert (code, shown.verdict("first"), shown.verdict("second")) == (130, "pass", "manual_review HARNESS_DEFECT")
    alive = subprocess.run(
        ["ps", "-o", "stat=", "-p", ",".join(map(str, started))], capture_output=True, text=True
    ).stdout.split()
    assert [state for state in alive if not state.startswith("Z")] == []


def crash(part, processes):
    def is_part(command):
        if part == "tab":
            return "--type=renderer" in command
        return "--remote-debugging-pipe" in command and "--type" not in command

    victims = [pid for pid, command in processes.items() if is_part(command)]
    assert victims, processes
    for pid in victims:
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("part", ["browser", "tab"])
def test_a_crash_costs_no_check(tmp_path, site, part):
    code, project, _ = interrupted_at_second_check(tmp_path, site, lambda _, started: crash(part, started))
    assert (code, project.run("show", "--json").json["status"], site.paths.count("/second")) == (0, "pass", 2)


def test_a_crash_gives_no_second_try_to_a_check_that_has_missed(tmp_path, site):
    def measure(turn):
        return call("expect", clause="c1", element=turn.ref("heading"))

    def after_measuring(turn):
        if "DID NOT HOLD" not in turn.last:
            return submit("pass")
        site.routes["/"] = "<h1>Home</h1>"
        crash("browser", children_of(process.pid))
        return call("look")

    site.routes["/"] = "<h1>Wrong</h1>"
    project = Project(tmp_path, site.url, "", {"home": spec(check("gap", WITH_GAP), head=KIT)})
    with Model({"*": [measure, after_measuring]}) as model, project.start("nightly", env=model.env) as process:
        process.communicate(timeout=90)
    shown = project.run("show", "--json")
    assert (shown.verdict("gap"), site.paths.count("/")) == ("manual_review HARNESS_DEFECT", 1)
    assert 'but found: "Wrong"' in shown.checks["gap"]["detail"]


def test_kill_9_leaves_no_result_and_loses_none(tmp_path, site):
    assert Project(tmp_path, site.url, "", {"home": spec(check("first", HOME))}).nightly().code == 0
    _, project, _ = interrupted_at_second_check(tmp_path, site, lambda process, _: process.kill())
    assert list(project.run("show", "--json").checks) == ["first"]
    assert project.run("verify").code == 0


def test_a_hang_costs_only_its_check_and_a_banner_none(tmp_path, site):
    loads = iter(range(100))
    banner = "<div id=cookies style='position:fixed;inset:0'><button onclick=\"fetch('/consent', {method: 'POST'}); cookies.remove()\">OK</button></div>"
    site.routes["/shop"] = lambda _: (
        "<button onclick=\"this.innerText = 'Opened'\">Open</button>" + banner * (next(loads) % 2)
    )
    opens = "await page.goto('/shop');\nawait page.getByText('Open').click();\nawait expect(page.getByText('Opened')).toBeVisible();"
    checks = [check("hangs", f"await page.waitForTimeout(20000);\n{HOME}"), check("a", opens), check("b", opens)]
    project = Project(tmp_path, site.url, 'check_timeout = 9\ndismiss = ["#cookies button"]', {"home": spec(*checks)})
    outcome = project.nightly("--video")
    assert [outcome.verdict(title) for title in outcome.checks] == ["manual_review HARNESS_DEFECT", "pass", "pass"]
    assert "check_timeout" in outcome.checks["hangs"]["detail"]
    videos = {title: [path for path in one["evidence"] if "video" in path] for title, one in outcome.checks.items()}
    assert (len(videos["hangs"]), videos["a"]) == (1, [])


def test_a_run_leaves_nothing_in_the_temporary_folder(tmp_path, site):
    site.routes["/"] = "<h1>Home</h1>"
    checks = [check("passes", HOME), check("fails", HOME.replace("Home", "Away"))]
    project = Project(tmp_path / "project", site.url, "", {"home": spec(*checks)})
    with tempfile.TemporaryDirectory() as scratch:  # a short path, as Chromium puts a socket in it
        outcome = project.nightly(env={"TMPDIR": scratch})
        left = [path.name for path in Path(scratch).iterdir() if not path.name.lstrip(".").startswith("org.chromium")]
    assert ([one["result"] for one in outcome.checks.values()], left) == (["pass", "fail"], [])
