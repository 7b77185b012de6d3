"""Time and memory of `spec` and `plan` on a suite, and of ten times as many files.

python -m benchmarks.reading PATH

PATH is the folder that holds the suite's Playwright config. It needs no annotations, and is not changed.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from benchmarks.memory import peak_megabytes
from specjudge.compiler import read_playwright_config
from specjudge.config import Config
from specjudge.specs.discovery import find_specs

TIMES = 10
MAX_RATIO = 12
COMMANDS = ("spec", "plan --agent none")
CONFIG = '[[defaults]]\nfiles = "**"\nscenario = "ANY"\npolicy = "readonly"\n'


def report(label: str, root: Path, command: str) -> float:
    shutil.rmtree(root / ".specjudge", ignore_errors=True)
    arguments = [sys.executable, "-m", "specjudge", *command.split()]
    started = time.perf_counter()
    with subprocess.Popen(arguments, cwd=root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = peak_megabytes(process)
    seconds = time.perf_counter() - started
    if process.returncode:
        raise click.ClickException(f"`specjudge {command}` exited with {process.returncode}.")
    click.echo(f"{label:>4}  {command:<18} {seconds:6.2f} s  {peak:5.0f} MB")
    return seconds


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path))
def main(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "suite")
        shutil.copytree(path, root, symlinks=True, ignore=shutil.ignore_patterns("node_modules", ".*"))
        (root / "specjudge.toml").write_text(CONFIG)
        once = [report("1x", root, command) for command in COMMANDS]
        for spec in find_specs(Config(root=root), read_playwright_config(Config(root=root))):
            for copy in range(1, TIMES):
                shutil.copy(root / spec, (root / spec).with_name(f"{copy}-{Path(spec).name}"))
        ratio = max(report(f"{TIMES}x", root, command) / first for command, first in zip(COMMANDS, once, strict=True))
    click.echo(f"{TIMES} times the files take {ratio:.1f} times as long (at most {MAX_RATIO} is the aim).")
    raise SystemExit(ratio > MAX_RATIO)


if __name__ == "__main__":
    main()
