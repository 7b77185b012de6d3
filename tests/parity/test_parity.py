"""The examples' binding checks get the same pass or fail from specjudge as from @playwright/test.

Each defect takes two more runs, so they are compared only with `PARITY_DEFECTS=1 make parity`.
"""

import os

import pytest

import demo_app
from specjudge.demo.project import set_up_project
from tests.parity.playwright_runner import run_playwright
from tests.support.project import Project

DEFECTS = [variant for variant in demo_app.variants().values() if variant.kind == "defect"]
COMPARED = [None, *DEFECTS] if os.environ.get("PARITY_DEFECTS") else [None]


@pytest.mark.skipif(bool(os.environ.get("PARITY_ROWS")), reason="only rows of the table are wanted")
@pytest.mark.parametrize("defect", COMPARED, ids=lambda defect: defect.name if defect else "healthy")
def test_same_verdicts(tmp_path, defect):
    names, page = ([defect.name], defect.page) if defect else ([], None)
    with demo_app.serve(*names) as app:
        set_up_project(tmp_path, app)
        checks = Project(tmp_path).nightly(*(["--page", page] if page else [])).checks
    with demo_app.serve(*names) as app:
        set_up_project(tmp_path, app)
        ran = run_playwright(tmp_path, app.url, files=[f"{page}.spec.ts"] if page else [])
    theirs = {key: result.outcome for key, result in ran.items()}
    binding = {
        (one["file"].rpartition("/")[2], title): one
        for title, one in checks.items()
        if one["result"] != "skip" and one["policy"] != "mock-judgment"
    }
    assert binding
    differing = {key: (one["result"], theirs[key]) for key, one in binding.items() if one["result"] != theirs[key]}
    if defect and defect.stricter:
        assert set(differing.values()) == {("fail", "pass")}
        assert all("nobody can see it" in binding[key]["detail"] for key in differing)
    else:
        assert differing == {}
