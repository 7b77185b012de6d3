"""`specjudge report`."""

import sys
from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import load_config, stored_run
from specjudge.cli.report_files import emit_report
from specjudge.domain.errors import UsageError
from specjudge.reports.formats import FORMATS


@click.command(epilog="Example: specjudge report --out report.zip")
@options.together(options.config_option, options.run_option, options.page_option)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS)),
    help="Default: by the ending of --out, else md.",
)
@options.out_option
def report(**flags: Any) -> None:
    """Write a run as HTML, Markdown, JSON, JUnit or CTRF.

    With --out FILE.zip, the HTML report comes with its evidence, and opens anywhere.
    """
    out = flags["out"]
    by_suffix = (name for name, one in FORMATS.items() if out and out.suffix.lower() in one.suffixes)
    name = flags["format_name"] or next(by_suffix, "md")
    if name == "html" and not out and sys.stdout.isatty():
        raise UsageError("HTML is not for a terminal. Add --out report.html, or run `specjudge show --open`.")
    if name != "html" and out and out.suffix.lower() == ".zip":
        raise UsageError(f"A .zip holds the HTML report, and can't go with --format {name}.")
    config = load_config(flags)
    emit_report(name, stored_run(config, flags), config, out)
