"""`handoff`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import emit_text, load_config, progress, redactor, say, stored_run


@click.command(epilog="Example: specjudge handoff --page billing --out handoff.md")
@options.together(options.config_option, options.run_option, options.page_option, options.out_option)
@click.option("--all-checks", is_flag=True, help="Also the checks that passed or were skipped.")
@click.option("--diagnose", is_flag=True, help="First let the agent search the app's source for the line at fault.")
@click.option("--patch", is_flag=True, help="Print the agent's locators and live formulas as a diff for git apply.")
@options.agent_option
def handoff(**flags: Any) -> None:
    """Write up the failures as Markdown, for a coding agent."""
    from specjudge.reports.handoff import Handoff

    if flags["patch"] and (other := next((name for name in ("out", "all_checks", "diagnose") if flags[name]), "")):
        raise click.UsageError(f"--{other.replace('_', '-')} can't go with --patch, which only prints a diff.")
    config = load_config(flags)
    if flags["diagnose"]:
        from specjudge.runner.diagnosis import diagnose_run

        diagnose_run(config, redactor, flags["run_id"], flags["page"], progress())
    run = stored_run(config, flags)
    pages = [page for page in run.pages if flags["page"] in (None, page.name)]
    if flags["patch"]:
        from specjudge.compiler import read_project
        from specjudge.planning.proposals import Proposals

        verdicts = (verdict for page in pages for verdict in page.verdicts)
        proposals = Proposals(config.root, read_project(config), verdicts)
        click.echo(patch := proposals.patch(), nl=False)
        advice = f"Read the patch, and apply it in {config.root}." if patch else "That run has nothing to propose."
        return say([*proposals.notes, advice], err=True)
    emit_text(Handoff(run, config.root, redactor).of_pages(pages, all_checks=flags["all_checks"]), flags["out"])
