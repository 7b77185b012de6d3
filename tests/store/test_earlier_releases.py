"""What a release stored opens in every later one. Each sample is two runs and an ack, written by that release."""

import json
import shutil
from pathlib import Path

import pytest

from specjudge.domain.recording import Recording
from specjudge.domain.verdict import Run
from specjudge.runner.plan_files import StoredPlan
from specjudge.store.files import dump, load
from tests.support.project import Project


@pytest.fixture(params=sorted(Path(__file__).parent.glob("release-*")), ids=lambda folder: folder.name)
def project(request, tmp_path):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    (tmp_path / "state").rename(tmp_path / ".specjudge")
    return Project(tmp_path)


def holds_all_of(now, stored):
    if isinstance(stored, dict):
        return all(name in now and holds_all_of(now[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds_all_of, now, stored))
    return now == stored


@pytest.mark.parametrize(
    ("files", "record"), [("runs/*/results.json", Run), ("recordings/*", Recording), ("plans/*.json", StoredPlan)]
)
def test_every_field_is_read(project, files, record):
    paths = list((project.root / ".specjudge").glob(files))
    assert paths
    for path in paths:
        assert holds_all_of(json.loads(dump(load(record, path))), json.loads(path.read_text())), path


def test_the_commands_read_it(project):
    assert project.run("verify").code == 0
    shown = project.run("show", "--json", "--page", "notes")
    assert {title: shown.verdict(title) for title in shown.checks} == {
        "counts the notes": "fail PRODUCT_DEFECT",
        "shows help": "pass",
        "pays": "skip",
    }
    assert "active" in project.run("ack", "--list").stdout
    for command in ("handoff", "report --format html", "report --format junit", "report --format ctrf"):
        outcome = project.run(*command.split(), "--page", "notes")
        assert (outcome.code, "counts the notes" in outcome.stdout) == (0, True), outcome.stderr
