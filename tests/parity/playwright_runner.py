"""Runs a project's specs with `@playwright/test`, whose verdicts specjudge's are compared with.

Install it first: `npm install --no-package-lock --prefix tests/parity`.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from specjudge.browser.chromium import ARGUMENTS
from specjudge.browser.install import find_browser

NODE_MODULES = Path(__file__).resolve().parent / "node_modules"
PLAYWRIGHT_CLI = NODE_MODULES / "@playwright" / "test" / "cli.js"
OUTCOMES = {"passed": "pass", "failed": "fail", "timedOut": "fail", "skipped": "skip"}
INHERITED_VARIABLES = ("PATH", "HOME", "TMPDIR", "LANG")
# The project's own config, in the browser that specjudge uses.
CONFIG = """import config from './playwright.config';
export default { ...config, use: { ...config.use, launchOptions: LAUNCH } };
"""


class Result(NamedTuple):
    outcome: str
    detail: str


def run_playwright(
    project_dir: Path, base_url: str, workers: int = 1, files: Sequence[str] = ()
) -> dict[tuple[str, str], Result]:
    """Run a copy of the project, or only its `files`, and give each test's result by file name and title.

    The project must already hold the storage state that its config names.
    """
    if not PLAYWRIGHT_CLI.exists():
        raise RuntimeError(f"@playwright/test is missing: npm install --no-package-lock --prefix {NODE_MODULES.parent}")
    with tempfile.TemporaryDirectory(prefix="parity-") as scratch:
        copy, report_file = Path(scratch, "project"), Path(scratch, "report.json")
        shutil.copytree(project_dir, copy, ignore=shutil.ignore_patterns("node_modules", ".specjudge"))
        (copy / "node_modules").symlink_to(NODE_MODULES)
        (copy / "oracle.config.ts").write_text(CONFIG.replace("LAUNCH", json.dumps(_launch_options())))
        options = ["--config=oracle.config.ts", f"--workers={workers}", "--fully-parallel", "--reporter=json"]
        process = subprocess.run(
            ["node", str(PLAYWRIGHT_CLI), "test", *options, *files],
            cwd=copy,
            env=_environment(base_url, report_file),
            capture_output=True,
            text=True,
            check=False,
        )
        if not report_file.exists():
            raise RuntimeError(f"Playwright wrote no report:\n{process.stderr}")
        report = json.loads(report_file.read_text(encoding="utf-8"))
    if report["errors"]:
        raise RuntimeError(f"Playwright could not run the specs:\n{report['errors'][0]['message']}")
    return _results(report)


def _launch_options() -> dict[str, Any]:
    with sync_playwright() as playwright:
        return {"executablePath": find_browser(playwright.chromium), "args": ARGUMENTS}


def _environment(base_url: str, report_file: Path) -> dict[str, str]:
    environment = {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
    return {**environment, "BASE_URL": base_url, "PLAYWRIGHT_JSON_OUTPUT_FILE": str(report_file)}


def _results(report: dict[str, Any]) -> dict[tuple[str, str], Result]:
    results: dict[tuple[str, str], Result] = {}
    for spec in _specs(report):
        key = (Path(spec["file"]).name, spec["title"])
        if key in results:
            raise RuntimeError(f"{key[0]} has two tests titled {key[1]!r}, so their outcomes can't be told apart")
        (test,) = spec["tests"]
        (run,) = test["results"]
        message = re.sub(r"\x1b\[\d+m", "", run.get("error", {}).get("message", ""))
        results[key] = Result(OUTCOMES[run["status"]], message)
    return results


def _specs(suite: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from suite.get("specs", [])
    for child in suite.get("suites", []):
        yield from _specs(child)
