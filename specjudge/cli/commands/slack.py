"""`specjudge slack`."""

from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import warn
from specjudge.cli.notifications import dry_run_option, final_run, send_digest, slack_options

if TYPE_CHECKING:
    pass


@click.command(epilog="Example: specjudge slack --notify always")
@options.together(options.config_option, options.run_option, options.page_option, slack_options, dry_run_option)
def slack(**flags: Any) -> None:
    """Send a digest of the latest results to Slack."""
    from specjudge.notify.links import remembered_links

    config, run = final_run(flags)
    warn(send_digest(run, config, flags["notify"], remembered_links(config.root), dry_run=flags["dry_run"]))
