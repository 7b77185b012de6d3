"""`specjudge scan`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor, warn
from specjudge.domain.errors import Exit


@click.command(epilog="Example: specjudge scan --page billing --draft")
@options.together(
    options.config_option,
    options.base_url_option,
    options.pages_options,
    options.scenario_option,
    options.project_option,
)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="Scan this path instead of the checks' start pages."
)
@click.option("--draft", is_flag=True, help="Print a readonly spec for the controls that no check touches.")
@options.together(options.cdp_option, options.json_option)
def scan(**flags: Any) -> None:
    """List each page's controls, and those that no check touches."""
    from specjudge.reports.coverage import draft_spec, print_scans
    from specjudge.reports.terminal import console
    from specjudge.runner.scan import scan_site
    from specjudge.runner.suite import selected_suite

    config = load_config(flags)
    emit = progress()
    suite = selected_suite(config, redactor, emit)
    scans = scan_site(suite, options.chosen_pages(flags), flags["paths"], flags["cdp_url"], emit)
    if flags["draft"]:
        click.echo(draft_spec(scans), nl=False)
    elif flags["as_json"]:
        print_json({"pages": [one.model_dump(mode="json") for one in scans]})
    else:
        print_scans(console(), scans)
    for one in (failed := [one for one in scans if one.error]):
        warn(f"Error: {one.path} was not scanned. {one.error}")
    finish(Exit.NOT_TESTED if failed else Exit.OK)
