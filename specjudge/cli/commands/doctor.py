"""`specjudge doctor`."""

from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import finish, load_config, print_json, progress, redactor
from specjudge.domain.errors import worst_exit
from specjudge.domain.text import visible

if TYPE_CHECKING:
    from specjudge.config import Config


@click.command(epilog="Example: specjudge doctor --check-network")
@options.together(options.config_option, options.base_url_option, options.json_option)
@click.option("--check-network", is_flag=True, help="Also try the site, the session, the model service and GitHub.")
@click.option("--agent-test", is_flag=True, help="Have your agent judge one bundled check. It costs a few cents.")
def doctor(**flags: Any) -> None:
    """Check the set-up, and give the fix for each problem."""
    from specjudge.runner.doctor import examine

    findings = examine(
        lambda: load_config(flags), redactor, flags["check_network"], _try_agent if flags["agent_test"] else None
    )
    if flags["as_json"]:
        listed = [finding.model_dump(mode="json") for finding in findings]
        print_json({"ok": not any(finding.exit for finding in findings), "checks": listed})
    else:
        marks = {"ok": click.style("✓", fg="green"), "note": "-", "problem": click.style("✗", fg="red")}
        width = max(len(finding.name) for finding in findings) + 1
        for finding in findings:
            detail = visible(finding.detail).replace("\n", "\n" + " " * (width + 2))
            click.echo(f"{marks[finding.status]} {finding.name:<{width}}{detail}")
    finish(worst_exit(finding.exit for finding in findings))


def _try_agent(config: "Config") -> str:
    from specjudge.demo.agent_trial import try_agent

    return try_agent(config.agent, redactor, progress())
