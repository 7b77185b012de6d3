"""`specjudge verify`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config
from specjudge.domain.errors import Exit
from specjudge.domain.text import counted, one_line


@click.command(epilog="Example: specjudge verify")
@options.config_option
def verify(**flags: Any) -> None:
    """Check that no stored result or evidence was changed."""
    from specjudge.store.ledger import WAY_ON
    from specjudge.store.runs import Runs

    runs = Runs(load_config(flags).root)
    for problem in (problems := runs.verify()):
        click.echo(one_line(problem))
    if problems:
        click.echo(WAY_ON)
        finish(Exit.NOT_TESTED)
    click.echo(f"{counted(len(runs.entries()), 'run')}: the ledger and every kept file are as they were written.")
