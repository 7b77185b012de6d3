"""Turns rows into a site and a project, and runs either tool on them.

make parity                                     # everything
PARITY_ROWS='toHaveURL|click.' make parity      # the rows whose name has one of these texts
PYTEST_ADDOPTS='-k oracle' make parity          # only @playwright/test; `-k rows_specjudge` for only ours
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from specjudge.domain.grouping import grouped
from tests.parity.playwright_runner import Result, run_playwright
from tests.parity.rows import ROWS
from tests.parity.table import FRAME, Config, Page, Row
from tests.support.project import Project
from tests.support.site import Answer, Site

# More than there are cores: most of a failing test is waiting.
WORKERS = 6
RUN_SECONDS = 1500


@dataclass(frozen=True)
class Case:
    """A row's test on one of its pages."""

    row: Row
    label: str
    folder: str

    @property
    def title(self) -> str:
        return f"{self.row.name} [{self.label}]"

    @property
    def path(self) -> str:
        return f"{self.row.config.base_path}{self.folder}/"

    @property
    def _outcome(self) -> str:
        return "skip" if self.row.left_out else "pass" if self.label == "healthy" else "fail"

    @property
    def by_specjudge(self) -> str:
        return "manual_review" if self.row.doubted and self.label == "broken 1" else self._outcome

    @property
    def by_playwright(self) -> str:
        return "pass" if self.row.stricter else self._outcome


def _chosen() -> list[Case]:
    wanted = os.environ.get("PARITY_ROWS", "").split("|")
    if unmatched := [text for text in wanted if not any(text in row.name for row in ROWS)]:
        raise ValueError(f"PARITY_ROWS: no row's name has {unmatched}")
    pairs = [(row, label) for row in ROWS if any(text in row.name for text in wanted) for label in row.pages]
    return [Case(row, label, f"p{number}") for number, (row, label) in enumerate(pairs)]


CHOSEN = grouped(_chosen(), lambda case: case.row.config)


def assert_outcomes(results: dict[str, Result], expected: dict[str, str], root: Path) -> None:
    differing = [
        f"{title}: {result.outcome}, not {expected[title]}. {' '.join(result.detail.split())[:200]}"
        for title, result in results.items()
        if result.outcome != expected[title]
    ]
    if differing:
        pytest.fail("\n".join([f"{len(differing)} of {len(results)} differ, in {root}", *differing]), pytrace=False)


def under_playwright(root: Path, config: Config, cases: list[Case]) -> dict[str, Result]:
    # Playwright starts a new worker and browser after each failure that it wasn't told to expect.
    expecting_failure = {case.title for case in cases if case.by_playwright == "fail"}
    with _staged(root, config, cases, expecting_failure) as site:
        ran = run_playwright(root, site.url, WORKERS)
    by_title = {title: result for (_, title), result in ran.items()}
    return {case.title: by_title.get(case.title, Result("skip", "no project runs it")) for case in cases}


def under_specjudge(root: Path, config: Config, cases: list[Case]) -> dict[str, Result]:
    with _staged(root, config, cases, set()), Project(root).start("nightly", "--json", "--agent", "none") as process:
        try:
            stdout, stderr = process.communicate(timeout=RUN_SECONDS)
        finally:
            process.kill()
    assert stdout.startswith("{"), stderr
    checks = (check for page in json.loads(stdout)["pages"] for check in page["checks"])
    by_title = {check["title"]: Result(check["result"], check["detail"]) for check in checks}
    return {case.title: by_title.get(case.title, Result("missing", "it is no check")) for case in cases}


@contextmanager
def _staged(root: Path, config: Config, cases: list[Case], expecting_failure: set[str]) -> Iterator[Site]:
    routes = {case.path + path: _framed(page) for case in cases for path, page in _by_path(case.row.pages[case.label])}
    with Site(routes) as site:
        project = Project(root)
        files = {
            "specjudge.toml": f'base_url = "$ORIGIN{config.base_path}"\nworkers = {WORKERS}\n[guard]\nsetup = ["POST /*"]\n',
            "playwright.config.ts": f"import {{ defineConfig, devices }} from '@playwright/test';\n{config.source}\n",
            "note.txt": "A file to upload.",
        }
        by_file = grouped(cases, lambda case: (case.row.file, case.row.head))
        for number, ((file, head), own) in enumerate(by_file.items()):
            tests = (_test(case, case.title in expecting_failure) for case in own)
            files[f"e2e/rows{number}.{file}.spec.ts"] = "\n".join(["// @qa-scenario: ACTIVE", head, *tests])
        for name, text in files.items():
            project.write(name, text.replace("$ORIGIN", site.url))
        for role in ("reader", "owner"):
            project.sign_in(f"{role}.json", sid=f"{role}-5d1f0c77aa")
        yield site


def _by_path(page: Page):
    return page.items() if isinstance(page, dict) else [("", page)]


def _framed(page):
    if isinstance(page, Answer):
        return page

    def answer(hit):
        html = page(hit) if callable(page) else page
        # Going back must ask again. Only for documents: a call with this header stays open until its body is read.
        headers = {"Cache-Control": "no-store"} if hit.headers.get("sec-fetch-dest") == "document" else {}
        return Answer(f"<!doctype html>{FRAME}{html}", headers=headers)

    return answer


def _test(case: Case, expects_failure: bool) -> str:
    row = case.row
    lines = [
        f"// @qa-live-policy: {row.policy}",
        *["// @qa-fixture: note=note.txt"] * ("note.txt" in row.body),
        f"{'test.fail' if expects_failure else 'test'}({json.dumps(case.title)}, async ({{ {row.fixtures} }}) => {{",
        "  const it = page.locator('#it');",
        *["  await page.goto('$PAGE');"] * ("goto(" not in row.body),
        f"  {row.body}",
        "});",
    ]
    if row.use:
        lines = [f"test.describe('{case.folder}', () => {{", f"test.use({{ {row.use} }});", *lines, "});"]
    return "\n".join([*lines, ""]).replace("$PAGE", case.path).replace("$FOLDER", case.folder)
