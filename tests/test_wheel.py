"""The package as it is built and installed."""

import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.project import Project, clean_environment
from tests.support.site import Site

ROOT = Path(__file__).parent.parent


def test_the_wheel_runs_the_demo_whatever_the_environment_holds(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    with Site() as outside:
        hostile = dict.fromkeys(
            ("ANTHROPIC_BASE_URL", "STAGING_QA_BASE_URL", "SLACK_WEBHOOK_URL", "http_proxy"), outside.url
        )
        hostile |= {
            "ANTHROPIC_API_KEY": "dummy",
            "STAGING_QA_EMAIL": "qa@example.com",
            "STAGING_QA_PASSWORD": "real-one-1",
            "no_proxy": "",
        }
        project = Project(tmp_path / "elsewhere")
        project.write("specjudge.toml", "not toml")
        env = hostile | {"PYTHONPATH": str(tmp_path / "installed")}
        outcome = project.run("demo", "--json", "--out", "kept", env=env)
    assert (outcome.code, outside.hits) == (0, []), outcome.stderr
    assert {one["result"] for one in outcome.checks.values()} == {"pass", "fail", "manual_review", "skip"}
    assert outcome.verdict("totals the next invoice") == "fail PRODUCT_DEFECT"
    assert (project.root / "kept/report.html").is_file()
    where = subprocess.run(
        [sys.executable, "-c", "import specjudge; print(specjudge.__file__)"],
        cwd=project.root,
        env=clean_environment(**env),
        capture_output=True,
        text=True,
    )
    assert str(tmp_path / "installed") in where.stdout
