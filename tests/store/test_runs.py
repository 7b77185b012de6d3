"""Stored runs: whole or absent, verifiable, and remembered."""

import errno
import os
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from specjudge.domain.check import Check, Policy
from specjudge.domain.errors import UnusableError
from specjudge.domain.plan import Plan
from specjudge.domain.verdict import Cause, Result, Run, Verdict
from specjudge.store.history import History, is_flaky
from specjudge.store.runs import Outcome, Runs
from tests.support.project import Project

CHECK = Check(id="c", page="home", scenario="A", title="shows", file="a.spec.ts", line=1, policy=Policy.READONLY)


def store(root, run_id, result=Result.PASS, plan_key="plan", cause=Cause.NONE):
    runs = Runs(root)
    picture = runs.evidence_folder(run_id, "c") / "screenshot.png"
    picture.parent.mkdir(parents=True)
    picture.write_bytes(b"picture")
    evidence = (picture.relative_to(root).as_posix(),)
    verdict = Verdict(
        check=CHECK,
        plan=Plan(),
        plan_key=plan_key,
        result=result,
        cause=cause,
        decided_by="probe",
        detail="",
        evidence=evidence,
    )
    runs.save(Run(run_id=run_id, started=datetime.now(UTC), finished=datetime.now(UTC), verdicts=(verdict,)))
    return verdict


@pytest.mark.parametrize(
    ("nights", "flaky"),
    [
        ("p", False),
        ("ppppf", False),
        ("pfp", True),
        ("ppppfffppp", False),
        ("pppfppppff", True),
        ("pfpfpfpppppppppp", False),
        ("pppfp", False),
        ("pppfpf", True),
        ("p1 p1 p1 f2 p3", False),
        ("p1 f2 p1", False),
        ("p1 f1 p2", False),
        ("p1 p1 p1 f2 p2", True),
        ("p1 f2 p3 f4", True),
    ],
)
def test_flakiness(nights, flaky):
    """A digit is the build."""
    outcomes = [
        Outcome.model_construct(run_id=number, result=Result.PASS if night == "p" else Result.FAIL, build=build)
        for number, (night, build) in enumerate(re.findall(r"([pf])(\d?)", nights))
    ]
    assert is_flaky(outcomes) is flaky


def test_only_real_judgments_under_one_plan_make_a_flake(tmp_path):
    store(tmp_path, "1", Result.FAIL, plan_key="old")
    store(tmp_path, "2")
    store(tmp_path, "3", Result.MANUAL_REVIEW, cause=Cause.ENVIRONMENT_DEFECT)
    store(tmp_path, "4")
    failed = store(tmp_path, "5", Result.FAIL, cause=Cause.PRODUCT_DEFECT)
    assert (History(Runs(tmp_path)).is_flaky(failed), History(Runs(tmp_path)).last_pass(failed).run_id) == (False, "4")
    store(tmp_path, "6")
    assert "✗✓?✓✗✓ flaky" in Project(tmp_path).run("show").stdout
    assert Project(tmp_path).run("show", "--run", "5", "--json").checks["shows"]["flaky"] is False


@pytest.mark.parametrize(
    "name", ["runs/1/evidence/c/screenshot.png", "runs/1/results.json", "runs/2/manifest.json", "ledger.jsonl"]
)
def test_verify_names_what_was_changed(tmp_path, name):
    store(tmp_path, "1")
    store(tmp_path, "2")
    assert Runs(tmp_path).verify() == []
    path = tmp_path / ".specjudge" / name
    path.write_bytes(b" " + path.read_bytes())
    outcome = Project(tmp_path).run("verify")
    assert (outcome.code, name in outcome.stdout) == (3, True)


def test_a_changed_result_is_not_shown(tmp_path):
    store(tmp_path, "1", Result.FAIL, cause=Cause.PRODUCT_DEFECT)
    path = tmp_path / ".specjudge/runs/1/results.json"
    path.write_text(path.read_text().replace('"result":"fail"', '"result":"pass"'))
    with pytest.raises(UnusableError, match="was changed"):
        Runs(tmp_path).get()


def test_pruning_keeps_the_verdicts(tmp_path):
    for run_id in "123":
        store(tmp_path, run_id)
    runs = Runs(tmp_path)
    runs.prune(keep=1)
    assert [runs.evidence_folder(run_id, "c").exists() for run_id in "123"] == [False, False, True]
    assert (runs.get().run_id, runs.get("1").status, runs.verify()) == ("3", Result.PASS, [])


def test_runs_at_once_lose_nothing(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: store(tmp_path, str(number)), range(16)))
    assert (len(Runs(tmp_path).entries()), Runs(tmp_path).verify()) == (16, [])


def test_a_line_cut_off_at_any_byte_is_no_run(tmp_path):
    store(tmp_path, "1")
    ledger = tmp_path / ".specjudge/ledger.jsonl"
    whole = len(ledger.read_bytes())
    store(tmp_path, "2")
    both = ledger.read_bytes()
    for length in range(whole, len(both) - 1):
        ledger.write_bytes(both[:length])
        assert Runs(tmp_path).get().run_id == "1"
    store(tmp_path, "3")
    assert ([entry.run_id for entry in Runs(tmp_path).entries()], Runs(tmp_path).verify()) == (["1", "3"], [])


@pytest.mark.parametrize("writes_left", range(3))
def test_a_full_disk_loses_no_earlier_run(tmp_path, monkeypatch, writes_left):
    store(tmp_path, "1")
    room = iter(range(writes_left))

    def fill_up(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(UnusableError, match="No space left"):
        store(tmp_path, "2")
    assert (Runs(tmp_path).get().run_id, Runs(tmp_path).verify(), list(tmp_path.rglob("*.part"))) == ("1", [], [])
