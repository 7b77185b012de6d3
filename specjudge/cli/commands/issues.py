"""`specjudge issues`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish
from specjudge.cli.notifications import (
    dry_run_option,
    file_issues_of,
    final_run,
    issue_options,
    issue_settings,
    print_filed,
)

if TYPE_CHECKING:
    pass


@click.command(epilog="Example: specjudge issues --label team:web --dry-run")
@options.together(options.config_option, options.run_option, options.page_option, issue_options, dry_run_option)
def issues(**flags: Any) -> None:
    """Open, update and close GitHub issues from the latest results."""
    config, run = final_run(flags)
    wishes = replace(issue_settings(config, flags), dry_run=flags["dry_run"], page=flags["page"])
    finish(print_filed(file_issues_of(run, config, wishes), to_stderr=False))
