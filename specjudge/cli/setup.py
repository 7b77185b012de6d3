"""`doctor`, `login` and `scan`."""

import sys
from pathlib import Path
from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor, warn
from specjudge.domain.errors import Exit, UsageError, worst_exit
from specjudge.domain.text import visible


@click.command(epilog="Example: specjudge login --channel chrome")
@options.together(options.config_option, options.base_url_option, options.cdp_option)
@click.option("--scenario", metavar="NAME", help="Save it as this scenario's own storage_state.")
@click.option("--page", metavar="NAME", help="Sign in to this page's site, as its own storage_state.")
@click.option("--channel", metavar="NAME", help="Use an installed browser, such as chrome or msedge.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save it here. Default: storage_state.")
def login(**flags: Any) -> None:
    """Sign in, and save the session."""
    import asyncio

    from specjudge.pipeline.access import form_credentials
    from specjudge.pipeline.signing_in import log_in, session_file

    config = load_config(flags)
    config.require_credentials()
    base_url = config.base_url_of(flags["page"] or "")
    path = session_file(config, flags["out"], flags["scenario"], flags["page"])
    by_hand = bool(flags["channel"]) or not (flags["cdp_url"] or form_credentials())
    if by_hand and not sys.stdin.isatty():
        raise UsageError("Signing in by hand needs a terminal. In CI, set STAGING_QA_EMAIL and STAGING_QA_PASSWORD.")
    if by_hand:
        warn("Sign in in the browser window. Then press Enter here, or close the tab.")
    asyncio.run(log_in(config, redactor, base_url, path, flags["cdp_url"], flags["channel"], by_hand))
    click.echo(f"Saved the session to {path}. It is a credential: do not commit it.")


@click.command(epilog="Example: specjudge doctor --check-network")
@options.together(options.config_option, options.base_url_option, options.json_option)
@click.option("--check-network", is_flag=True, help="Also reach the site, the model service and GitHub.")
def doctor(**flags: Any) -> None:
    """Check the set-up, and give the fix for each problem."""
    from specjudge.pipeline.doctor import examine

    findings = examine(lambda: load_config(flags), redactor, flags["check_network"])
    if flags["as_json"]:
        listed = [finding.model_dump(mode="json") for finding in findings]
        print_json({"ok": not any(finding.exit for finding in findings), "checks": listed})
    else:
        marks = {"ok": click.style("✓", fg="green"), "note": "-", "problem": click.style("✗", fg="red")}
        for finding in findings:
            click.echo(
                f"{marks[finding.status]} {finding.name:<9}" + visible(finding.detail).replace("\n", "\n" + " " * 11)
            )
    finish(worst_exit(finding.exit for finding in findings))


@click.command(epilog="Example: specjudge scan --page billing --draft")
@options.together(options.config_option, options.base_url_option, options.pages_options, options.scenario_option)
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="Scan this path instead of the checks' start pages."
)
@click.option("--draft", is_flag=True, help="Print a readonly spec for the controls that no check touches.")
@options.together(options.cdp_option, options.json_option)
def scan(**flags: Any) -> None:
    """List each page's controls, and those that no check touches."""
    from specjudge.pipeline.scanning import scan_site
    from specjudge.pipeline.suite import selected_suite
    from specjudge.reports.coverage import draft_spec, print_scans
    from specjudge.reports.terminal import console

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
