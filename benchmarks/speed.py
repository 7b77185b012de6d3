"""specjudge beside @playwright/test, as whole processes, on the same specs and site. Run it with `make speed`."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.memory import peak_megabytes
from tests.parity.playwright_runner import NODE_MODULES
from tests.support.project import Project, check, clean_environment, spec
from tests.support.site import Site, as_json

PAGE = """<title>Orders</title><nav><a href=/>Home</a></nav><h1></h1><table></table><script>
fetch('/api' + location.pathname).then((response) => response.json()).then((page) => {
  document.querySelector('h1').innerText = page.title;
  document.querySelector('table').innerHTML = page.rows.map((n) => `<tr><td>${n}<td><button>Open</button>`).join('');
});</script>"""
EXPECT_SECONDS = 1


def answer(hit):
    return (
        as_json({"title": f"Page {hit.path.rpartition('/')[2]}", "rows": list(range(20))})
        if hit.path.startswith("/api")
        else PAGE
    )


def write_project(root: Path, url: str, count: int, failing: bool = False) -> None:
    def one(number: int) -> str:
        title = "Wrong" if failing and number % 2 else f"Page {number}"
        body = f"await page.goto('/{number}');\nawait expect(page.getByRole('heading')).toHaveText('{title}');"
        return spec(check(f"page {number}", body))

    project = Project(
        root, url, f"expect_timeout = {EXPECT_SECONDS}", {f"p{number}": one(number) for number in range(count)}
    )
    use = {"baseURL": url, "trace": "retain-on-failure", "launchOptions": {"executablePath": browser()}}
    config = {
        "testDir": "e2e",
        "reporter": "dot",
        "expect": {"timeout": EXPECT_SECONDS * 1000},
        "use": use,
    }
    project.write("playwright.config.ts", f"export default {json.dumps(config)};")
    (root / "node_modules").symlink_to(NODE_MODULES)


def browser() -> str:
    return subprocess.check_output([sys.executable, "-m", "specjudge.browser.install"], text=True).strip()


def playwright_of(root: Path) -> Path:
    places = (folder / "node_modules/@playwright/test/cli.js" for folder in (root, *root.parents))
    return next(filter(Path.exists, places))


def measure(
    tool: str, root: Path, expected_code: int, files: Sequence[str] = (), watch_memory: bool = False
) -> tuple[float, float]:
    commands = {
        "playwright": ["node", str(playwright_of(root)), "test", "--no-deps", "--workers", "2"],
        "specjudge": [sys.executable, "-m", "specjudge", "nightly", "--agent", "none", "--workers", "2"],
    }
    shutil.rmtree(root / ".specjudge", ignore_errors=True)
    started = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*commands[tool], *files], cwd=root, env=clean_environment(), **quiet) as process:
        peak = peak_megabytes(process) if watch_memory else 0
    if process.returncode != expected_code:
        sys.exit(f"{tool} exited with {process.returncode}, not {expected_code}.")
    return time.monotonic() - started, peak


def side_by_side(name: str, root: Path, expected_code: int, repeat: int, files: Sequence[str] = ()) -> None:
    pairs = [
        [measure(tool, root, expected_code, files)[0] for tool in ("specjudge", "playwright")] for _ in range(repeat)
    ]
    ours, theirs = (statistics.median(column) for column in zip(*pairs, strict=True))
    print(f"{name}: specjudge {ours:.1f} s, Playwright {theirs:.1f} s, ratio {ours / theirs:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeat", type=int, default=5, help="alternating runs of each tool; the median counts")
    parser.add_argument("--only", choices=["passing", "failing", "scale"])
    parser.add_argument(
        "--suite", nargs="+", metavar=("FOLDER", "FILE"), help="a real suite whose site is up; deletes its .specjudge"
    )
    arguments = parser.parse_args()
    if arguments.suite:
        folder, *files = arguments.suite
        return side_by_side(folder, Path(folder).resolve(), 0, arguments.repeat, files)
    with Site({"*": answer}) as site, tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        if arguments.only in (None, "passing"):
            write_project(root / "passing", site.url, 40)
            side_by_side("40 checks, each on its own page", root / "passing", 0, arguments.repeat)
        if arguments.only in (None, "failing"):
            write_project(root / "failing", site.url, 20, failing=True)
            side_by_side("20 checks, half failing", root / "failing", 1, arguments.repeat)
        if arguments.only in (None, "scale"):
            for count in (100, 1000):
                write_project(root / str(count), site.url, count)
            small, large = (measure("specjudge", root / str(count), 0, watch_memory=True) for count in (100, 1000))
            print(f"1,000 checks against 100: {large[0]:.0f} s / {small[0]:.0f} s = {large[0] / small[0]:.1f} in time,")
            print(f"{large[1]:.0f} MB / {small[1]:.0f} MB = {large[1] / small[1]:.2f} in peak memory")


if __name__ == "__main__":
    main()
