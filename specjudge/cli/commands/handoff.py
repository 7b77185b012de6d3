"""`handoff`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import emit_text, load_config, progress, redactor, stored_run


@click.command(epilog="Example: specjudge handoff --page billing --out handoff.md")
@options.together(options.config_option, options.run_option, options.page_option, options.out_option)
@click.option("--all-checks", is_flag=True, help="Also the checks that passed or were skipped.")
@click.option("--diagnose", is_flag=True, help="First let the agent search the app's source for the line at fault.")
@options.agent_option
def handoff(**flags: Any) -> None:
    """Write up the failures as Markdown, for a coding agent."""
    from specjudge.reports.handoff import Handoff

    config = load_config(flags)
    if flags["diagnose"]:
        from specjudge.runner.diagnosis import diagnose_run

        diagnose_run(config, redactor, flags["run_id"], flags["page"], progress())
    run = stored_run(config, flags)
    pages = [page for page in run.pages if flags["page"] in (None, page.name)]
    emit_text(Handoff(run, config.root, redactor).of_pages(pages, all_checks=flags["all_checks"]), flags["out"])
