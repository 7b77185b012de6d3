"""`specjudge doctor`."""

from typing import Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, redactor
from specjudge.domain.errors import worst_exit
from specjudge.domain.text import visible


@click.command(epilog="Example: specjudge doctor --check-network")
@options.together(options.config_option, options.base_url_option, options.json_option)
@click.option("--check-network", is_flag=True, help="Also reach the site, the model service and GitHub.")
def doctor(**flags: Any) -> None:
    """Check the set-up, and give the fix for each problem."""
    from specjudge.runner.doctor import examine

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
