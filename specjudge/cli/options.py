"""Options that several commands share."""

from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

config_option = click.option(
    "--config",
    "config_path",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The config file. Default: the nearest specjudge.toml upward.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
run_option = click.option("--run", "run_id", metavar="ID", help="A stored run. Default: the latest.")
page_option = click.option("--page", metavar="NAME", help="Only this page.")
out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file instead of stdout."
)
base_url_option = click.option("--base-url", metavar="URL", help="The site to judge.")
scenario_option = click.option("--scenario", metavar="NAME", help='The account\'s state, or "all".')
project_option = click.option("--project", metavar="NAME", help="The Playwright project to judge the tests in.")
agent_option = click.option(
    "--agent", type=click.Choice(["auto", "claude", "command", "none"]), help="Default: Claude if a key is set."
)
samples_option = click.option(
    "--samples", type=click.IntRange(1, 9), default=1, help="Reviews of each verdict; the majority decides."
)
cdp_option = click.option("--cdp-url", metavar="URL", help="Copy the session out of a browser that is signed in.")


def together(*decorators: Callable[[F], F]) -> Callable[[F], F]:
    return lambda command: reduce(lambda decorated, add: add(decorated), reversed(decorators), command)


def pages_options(command: F) -> F:
    return together(
        click.option("--page", multiple=True, metavar="NAME", help="Only this page. May be repeated."),
        click.option("--pages", metavar="A,B", help="Only these pages."),
        click.option("--all", "every_page", is_flag=True, help="Every page, which is the default."),
    )(command)


def chosen_pages(flags: Mapping[str, Any]) -> list[str]:
    pages = [*flags["page"], *filter(None, map(str.strip, (flags["pages"] or "").split(",")))]
    if pages and flags["every_page"]:
        raise click.UsageError("--all can't go with --page or --pages.")
    return pages
