"""`specjudge login`."""

import sys
from pathlib import Path
from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import load_config, redactor, warn
from specjudge.domain.errors import UsageError


@click.command(epilog="Example: specjudge login --channel chrome")
@options.together(options.config_option, options.base_url_option, options.cdp_option)
@click.option("--scenario", metavar="NAME", help="Save it as this scenario's own storage_state.")
@click.option("--page", metavar="NAME", help="Sign in to this page's site, as its own storage_state.")
@click.option("--channel", metavar="NAME", help="Use an installed browser, such as chrome or msedge.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save it here. Default: storage_state.")
def login(**flags: Any) -> None:
    """Sign in, and save the session."""
    import asyncio

    from specjudge.runner.login import log_in, session_file
    from specjudge.runner.site_access import form_credentials

    config = load_config(flags)
    config.require_credentials()
    base_url = config.base_url_of(flags["page"] or "")
    path = session_file(config, flags["out"], flags["scenario"], flags["page"])
    credentials = None if flags["channel"] else form_credentials(flags["scenario"]) or form_credentials()
    by_hand = not (flags["cdp_url"] or credentials)
    if by_hand and not sys.stdin.isatty():
        raise UsageError("Signing in by hand needs a terminal. In CI, set STAGING_QA_EMAIL and STAGING_QA_PASSWORD.")
    if by_hand:
        warn("Sign in in the browser window. Then press Enter here, or close the tab.")
    asyncio.run(log_in(config, redactor, base_url, path, flags["cdp_url"], flags["channel"], credentials))
    click.echo(f"Saved the session to {path}. It is a credential: do not commit it.")
