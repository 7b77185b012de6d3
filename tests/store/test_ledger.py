"""A damaged ledger line costs one run, stays on record, and opens no gate."""

import pytest

from specjudge.store.runs import Runs
from tests.store.test_runs import store
from tests.support.home import HOME
from tests.support.project import Project, check, spec


def damage(root, number, change=lambda line: bytes(40) + line[40:]):
    ledger = root / ".specjudge/ledger.jsonl"
    lines = ledger.read_bytes().splitlines(keepends=True)
    lines[number - 1] = change(lines[number - 1])
    ledger.write_bytes(b"".join(lines))
    return ledger.read_bytes()


def run_ids(root):
    return "".join(entry.run_id for entry in Runs(root).entries())


@pytest.mark.parametrize(
    ("number", "change", "left"),
    [
        (1, lambda line: bytes(40) + line[40:], "234"),
        (2, lambda line: line[:30] + b"\r\xff" + line[32:], "134"),
        (2, lambda line: b"\n", "134"),
        (2, lambda line: b"[]\n", "134"),
        (2, lambda line: line.rstrip(), "14"),
        (3, lambda line: line[:-40] + bytes(40), "124"),
    ],
)
def test_a_run_is_stored_after_a_damaged_line_and_no_byte_is_lost(tmp_path, number, change, left):
    for run_id in "123":
        store(tmp_path, run_id)
    damaged = damage(tmp_path, number, change)
    store(tmp_path, "4")
    runs = Runs(tmp_path)
    runs.prune(keep=1)
    assert (run_ids(tmp_path), runs.verify()) == (left, [f".specjudge/ledger.jsonl: line {number} is damaged"])
    assert runs.ledger.path.read_bytes().startswith(damaged)
    assert runs.evidence_folder(str(number), "c").exists()


def test_a_last_line_that_lost_only_its_line_break_is_whole(tmp_path):
    store(tmp_path, "1")
    damage(tmp_path, 1, bytes.rstrip)
    store(tmp_path, "2")
    assert (run_ids(tmp_path), Runs(tmp_path).verify()) == ("12", [])


def test_the_line_of_its_pruning_does_not_make_an_old_run_the_newest(tmp_path):
    for run_id in "123":
        store(tmp_path, run_id)
    Runs(tmp_path).prune(keep=2)
    damage(tmp_path, 1)
    assert (run_ids(tmp_path), Runs(tmp_path).get().run_id) == ("123", "3")


def test_a_night_still_happens_and_a_lost_failure_keeps_the_gate_shut(tmp_path, site):
    project = Project(tmp_path, site.url, "", {"home": spec(check("greets", HOME))})
    assert project.nightly().code == 0
    site.routes["/"] = "<h1>Broken</h1>"
    assert project.nightly().code == 1
    damage(tmp_path, 2)
    shown, gate = project.run("show", "--json"), project.run("gate")
    assert (shown.verdict("greets"), "damaged at line 2" in shown.stderr) == ("pass", True)
    assert (gate.code, "line 2. It may have held newer results.\nNext: specjudge nightly" in gate.stdout) == (1, True)

    site.routes["/"] = "<h1>Home</h1>"
    night, gate, verify = project.nightly(), project.run("gate"), project.run("verify")
    assert (night.code, "damaged at line 2" in night.stderr, gate.code) == (0, True, 0)
    assert (verify.code, "line 2 is damaged" in verify.stdout, "Restore" in verify.stdout) == (3, True, True)
