"""`specjudge spec`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import load_config, print_json, progress, redactor


@click.command(epilog="Example: specjudge spec --json")
@options.together(options.config_option, options.base_url_option, options.pages_options, options.json_option)
def spec(**flags: Any) -> None:
    """Read the specs and list their checks."""
    from specjudge.reports.listings import print_checks
    from specjudge.runner.suite import read_suite

    config = load_config(flags)
    suite = read_suite(config, redactor, progress(), options.chosen_pages(flags))
    checks = [redactor.record(one.check, (one.check.title, *one.check.suite)) for one in suite.planned]
    if flags["as_json"]:
        print_json({"checks": [check.public() for check in checks]})
    else:
        print_checks(checks)
