"""The reports that a command writes when a run ends."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, emit_text, warn
from specjudge.domain.errors import UnusableError
from specjudge.reports.formats import FORMATS

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run
    from specjudge.reports.summary import Background


_FILE_FORMATS = {name: one.name for name, one in FORMATS.items() if one.has_flag}
_FILE = click.Path(dir_okay=False, path_type=Path)


def report_options(command: options.F) -> options.F:
    flags = [click.option(f"--{name}", type=_FILE, help=f"Write {what} here.") for name, what in _FILE_FORMATS.items()]
    return options.together(*flags)(command)


def write_reports(run: "Run", config: "Config", flags: Flags) -> None:
    """What `report_options` asked for, and GitHub's step summary. One bad path doesn't cost the other reports."""
    failures = []
    for name in _FILE_FORMATS:
        if path := flags.get(name):
            try:
                emit_report(name, run, config, path)
            except UnusableError as error:
                failures.append(str(error))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_step_summary(run, config, Path(step_summary))
    if failures:
        raise UnusableError("\n".join(failures))


def emit_report(name: str, run: "Run", config: "Config", out: Path | None) -> None:
    """To a file, or to stdout. An HTML report whose name ends in .zip is packed with its evidence."""
    if name == "html" and out and out.suffix.lower() == ".zip":
        from specjudge.reports.html import zipped
        from specjudge.store.files import write

        write(out, zipped(run, _background(run, config)))
        warn(f"Wrote {out}. Unpack it, and open report.html.")
    else:
        emit_text(_rendered(name, run, config, out.parent if out else Path.cwd()), out)


def write_html(run: "Run", config: "Config", path: Path, *, links: bool = True) -> None:
    """`links=False` is for a project that is about to be deleted."""
    from specjudge.store.files import write

    write(path, _rendered("html", run, config, path.parent if links else None))


def _rendered(name: str, run: "Run", config: "Config", folder: Path | None) -> str:
    return FORMATS[name].render(run, _background(run, config), folder)


def _background(run: "Run", config: "Config") -> "Background":
    from specjudge.reports.summary import Background

    return Background(config.root, run.run_id, asks_for_build=bool(config.version_url))


def _append_step_summary(run: "Run", config: "Config", path: Path) -> None:
    from specjudge.reports import summary

    background = _background(run, config)
    try:
        with path.open("ab") as file:
            gap = b"\n\n" if file.tell() else b""
            if text := summary.render(run, background, summary.STEP_SUMMARY_BYTES - file.tell() - len(gap)):
                file.write(gap + text.encode())
            else:
                warn("The step summary is full, so nothing was added to it.")
    except OSError as error:
        warn(f"The step summary ({path}) can't be written: {error.strerror}.")
