"""`specjudge merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import load_config
from specjudge.cli.notifications import check_notify_setup, notify_options
from specjudge.cli.report_files import report_options
from specjudge.cli.runs import conclude

if TYPE_CHECKING:
    pass


@click.command(epilog="Example: specjudge merge shards/* --with-slack")
@click.argument(
    "folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@options.together(options.config_option, options.json_option, notify_options, report_options)
def merge(folders: tuple[Path, ...], **flags: Any) -> None:
    """Join the shards' .specjudge folders into one run."""
    from specjudge.runner.merge import merge_shards

    config = load_config(flags)
    check_notify_setup(flags, config)
    conclude(merge_shards(config, folders), config, flags)
