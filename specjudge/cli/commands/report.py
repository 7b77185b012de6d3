"""`specjudge report`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import emit_text, load_config, stored_run
from specjudge.cli.report_files import rendered
from specjudge.domain.errors import UsageError
from specjudge.reports.formats import FORMATS

if TYPE_CHECKING:
    pass


@click.command(epilog="Example: specjudge report --format html --out report.html")
@options.together(options.config_option, options.run_option, options.page_option)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(FORMATS)),
    help="Default: by the ending of --out, else md.",
)
@options.out_option
def report(**flags: Any) -> None:
    """Write a run as HTML, Markdown, JSON, JUnit or CTRF."""
    out = flags["out"]
    by_suffix = (name for name, one in FORMATS.items() if out and out.suffix.lower() in one.suffixes)
    name = flags["format_name"] or next(by_suffix, "md")
    if name == "html" and not out and sys.stdout.isatty():
        raise UsageError("HTML is not for a terminal. Add --out report.html, or run `specjudge show --open`.")
    config = load_config(flags)
    run = stored_run(config, flags)
    emit_text(rendered(name, run, config, out.parent if out else Path.cwd()), out)
