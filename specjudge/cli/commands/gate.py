"""`specjudge gate`."""

import re
from datetime import timedelta
from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _age(_: click.Context, __: click.Parameter, value: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}(?:\.\d+)?)([smhd]?)", value)):
        raise click.BadParameter("must be a number and s, m, h or d, such as 12h")
    return timedelta(seconds=float(found[1]) * _SECONDS_IN[found[2] or "h"])


@click.command(epilog="Example: specjudge gate --strict --max-age 2h")
@options.together(options.config_option, options.base_url_option, options.scenario_option, options.project_option)
@click.option("--strict", is_flag=True, help="Exit 1 for CONDITIONAL too.")
@click.option(
    "--max-age", metavar="AGE", default="24h", callback=_age, help="Older results are stale: 30m, 7d. Default: 24h."
)
@options.json_option
def gate(**flags: Any) -> None:
    """Say whether to release: PASS, CONDITIONAL or FAIL.

    Goes by each check's newest result. FAIL is exit 1, and is also the answer when results are missing or stale.
    """
    from specjudge.reports.gate import decide
    from specjudge.runner.gate import situation
    from specjudge.runner.suite import selected_suite

    suite = selected_suite(load_config(flags), redactor, progress())
    decision = decide(situation(suite, flags["max_age"]), strict=flags["strict"])
    if flags["as_json"]:
        print_json(decision.public())
    else:
        click.echo("\n".join(decision.lines()))
    finish(decision.exit)
