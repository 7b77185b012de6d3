"""`report` and `gate`, and the reports that other commands write when a run ends."""

import json
import os
import re
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, emit_text, finish, load_config, print_json, progress, redactor, stored_run, warn
from specjudge.domain.errors import UnusableError, UsageError

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run

_FILE_FORMATS = {"junit": "JUnit XML", "ctrf": "CTRF JSON", "html": "the HTML report", "md": "a Markdown summary"}
_FORMAT_OF_SUFFIX = {".html": "html", ".htm": "html", ".xml": "junit", ".json": "json"}
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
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
                emit_text(_rendered(name, run, config, path.parent), path)
            except UnusableError as error:
                failures.append(str(error))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_step_summary(run, config, Path(step_summary))
    if failures:
        raise UnusableError("\n".join(failures))


def write_html(run: "Run", config: "Config", path: Path, *, links: bool = True) -> None:
    """`links=False` is for a project that is about to be deleted."""
    from specjudge.store.files import write

    write(path, _rendered("html", run, config, path.parent if links else None))


def _rendered(name: str, run: "Run", config: "Config", folder: Path | None) -> str:

    from specjudge.reports import ctrf, html, junit, summary

    background = summary.Background(config.root, run.run_id)
    match name:
        case "html":
            return html.render(run, background, folder)
        case "md":
            return summary.render(run, background)
        case "junit":
            return junit.render(run)
        case "ctrf":
            return ctrf.render(run, background)
    return json.dumps(run.public()) + "\n"


def _append_step_summary(run: "Run", config: "Config", path: Path) -> None:
    from specjudge.reports import summary

    background = summary.Background(config.root, run.run_id)
    try:
        with path.open("ab") as file:
            gap = b"\n\n" if file.tell() else b""
            if text := summary.render(run, background, summary.STEP_SUMMARY_BYTES - file.tell() - len(gap)):
                file.write(gap + text.encode())
            else:
                warn("The step summary is full, so nothing was added to it.")
    except OSError as error:
        warn(f"The step summary ({path}) can't be written: {error.strerror}.")


@click.command(epilog="Example: specjudge report --format html --out report.html")
@options.together(options.config_option, options.run_option, options.page_option)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["html", "md", "json", "junit", "ctrf"]),
    help="Default: by the ending of --out, else md.",
)
@options.out_option
def report(**flags: Any) -> None:
    """Write a run as HTML, Markdown, JSON, JUnit or CTRF."""
    out = flags["out"]
    name = flags["format_name"] or _FORMAT_OF_SUFFIX.get(out.suffix.lower() if out else "", "md")
    if name == "html" and not out and sys.stdout.isatty():
        raise UsageError("HTML is not for a terminal. Add --out report.html, or run `specjudge show --open`.")
    config = load_config(flags)
    run = stored_run(config, flags)
    emit_text(_rendered(name, run, config, out.parent if out else Path.cwd()), out)


def _age(_: click.Context, __: click.Parameter, value: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([smhd]?)", value)):
        raise click.BadParameter("must be a number and s, m, h or d, such as 12h")
    return timedelta(seconds=float(found[1]) * _SECONDS_IN[found[2] or "h"])


@click.command(epilog="Example: specjudge gate --strict --max-age 2h")
@options.together(options.config_option, options.base_url_option, options.scenario_option)
@click.option("--strict", is_flag=True, help="Exit 1 for CONDITIONAL too.")
@click.option(
    "--max-age", metavar="AGE", default="24h", callback=_age, help="Older results are stale: 30m, 7d. Default: 24h."
)
@options.json_option
def gate(**flags: Any) -> None:
    """Say whether to release: PASS, CONDITIONAL or FAIL.

    Goes by each page's newest results. FAIL is exit 1, and is also the answer when results are missing or stale.
    """
    from specjudge.pipeline.gating import situation
    from specjudge.pipeline.suite import selected_suite
    from specjudge.reports.gate import decide

    suite = selected_suite(load_config(flags), redactor, progress())
    decision = decide(situation(suite, flags["max_age"]), strict=flags["strict"])
    if flags["as_json"]:
        print_json(decision.public())
    else:
        click.echo("\n".join(decision.lines()))
    finish(decision.exit)
