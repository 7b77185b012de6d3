"""Time and memory of reading and compiling a suite, and of ten times as many files.

python benchmarks/reading.py PATH

PATH is the folder that holds the suite's Playwright config. It needs no annotations, and is not changed.
"""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import click

from specjudge.config import Config
from specjudge.planning.rules import read_project
from specjudge.specs.discovery import find_specs
from specjudge.specs.playwright_config import read_playwright_config

TIMES = 10
MAX_RATIO = 12


def measure(root: Path) -> tuple[int, int, float, float]:
    """Checks, those with no gap, seconds, and peak megabytes."""
    started = time.perf_counter()
    planned = read_project(Config(root=root), lenient=True).planned
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return len(planned), sum(not each.plan.gaps for each in planned), seconds, peak


def report(label: str, root: Path) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # a new process, for a peak of its own
        checks, typed, seconds, peak = pool.apply(measure, (root,))
    click.echo(f"{label:>4}  {checks:6,} checks  {typed:5,} with no gap  {seconds:6.2f} s  {peak:5.0f} MB")
    return seconds


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(path: Path) -> None:
    once = report("1x", path)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "suite")
        shutil.copytree(path, root, symlinks=True, ignore=shutil.ignore_patterns("node_modules", ".*"))
        for spec in find_specs(Config(root=root), read_playwright_config(root)):
            for copy in range(1, TIMES):
                shutil.copy(root / spec, (root / spec).with_name(f"{copy}-{Path(spec).name}"))
        ratio = report(f"{TIMES}x", root) / once
    click.echo(f"{TIMES} times the files take {ratio:.1f} times as long (at most {MAX_RATIO} is the aim).")
    raise SystemExit(ratio > MAX_RATIO)


if __name__ == "__main__":
    main()
