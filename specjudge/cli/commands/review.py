"""`specjudge review`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, progress, redactor
from specjudge.cli.results import present


@click.command(epilog="Example: specjudge review --samples 3")
@options.together(options.config_option, options.base_url_option, options.run_option, options.samples_option)
@options.together(options.agent_option, options.json_option)
def review(**flags: Any) -> None:
    """Get a second opinion on what the agent decided."""
    from specjudge.runner.reviews import review_run
    from specjudge.runner.suite import read_suite

    config = load_config(flags)
    run = review_run(read_suite(config, redactor, progress()), flags["run_id"], flags["samples"])
    present(run, config, flags["as_json"])
    finish(run.exit)
