"""`specjudge init`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from specjudge.cli.common import Flags, load_config, redactor, say
from specjudge.cli.options import agent_option, config_option
from specjudge.domain.errors import UsageError
from specjudge.domain.text import counted


@click.command(epilog="Example: specjudge init --base-url https://staging.example.com --readonly")
@config_option
@click.option("--base-url", metavar="URL", help="The site to judge. Default: the Playwright config's baseURL.")
@click.option("--readonly", is_flag=True, help="Judge every spec as readonly, with no annotations.")
@click.option("--suggest", is_flag=True, help="Write nothing; print annotations as a patch for `git apply`.")
@click.option("--replace", is_flag=True, help="Write nothing; print drafts of [replace] files as a patch.")
@agent_option
def init(**flags: Any) -> None:
    """Write specjudge.toml from the Playwright config."""
    if flags["suggest"] and flags["readonly"]:
        raise UsageError("--suggest and --readonly are two ways to give tests a policy. Choose one.")
    if flags["replace"] and (flags["suggest"] or flags["readonly"]):
        raise UsageError("--replace works on the config that you have. Run it by itself.")
    if flags["replace"]:
        _print_replacements(flags)
    elif flags["suggest"]:
        _print_patch(flags)
    else:
        _write_config(flags["config_path"], flags["base_url"], readonly=flags["readonly"])


def _write_config(config_path: Path | None, base_url: str | None, *, readonly: bool) -> None:
    from pydantic import ValidationError

    from specjudge.compiler import read_project
    from specjudge.config import FILE_NAME, Config, find_upward
    from specjudge.planning.blockers import summary
    from specjudge.planning.suggest import first_config

    file = config_path or Path(FILE_NAME)
    if file.exists() or file.is_symlink():
        raise UsageError(f"{file} already exists, and init overwrites nothing. Edit it, or delete it first.")
    if not config_path and (outer := find_upward(Path.cwd())):
        say([f"{outer} also covers this folder. From here down, the new file takes its place."], err=True)
    try:
        config = Config(root=Path.cwd(), base_url=base_url)
    except ValidationError as error:
        raise UsageError(f"--base-url {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    project = read_project(config, lenient=True)
    say(project.notes, err=True)
    if not project.planned:
        raise UsageError("No Playwright tests were found. Run init in the folder that holds playwright.config.ts.")
    url = base_url or project.playwright.base_url
    try:
        file.write_text(first_config(config.root, project.playwright, url, readonly=readonly), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{file} can't be written: {error.strerror}.") from None

    judged = [planned for planned in project.planned if not planned.check.skip_reason]
    files = len({planned.check.file for planned in project.planned})
    lines = [
        f"Wrote {file}.",
        f"Found {counted(len(project.planned), 'test')} in {counted(files, 'file')}, of which "
        f"{len(project.planned) - len(judged)} will be skipped.",
        *summary(judged),
        "",
        "Next:",
    ]
    site = "" if url else " --base-url URL"
    steps = {f"specjudge login{site}": "if the site needs a sign-in", f"specjudge nightly{site}": "judge the site"}
    if not readonly and not all(r.has_scenario and r.has_policy for r in project.as_written.values()):
        steps = {"specjudge init --suggest | git apply": f"or uncomment [[defaults]] in {file}", **steps}
    say(lines + [f"  {command:<{max(map(len, steps))}}  # {why}" for command, why in steps.items()])


def _print_patch(flags: Flags) -> None:
    from specjudge.compiler import read_project
    from specjudge.planning.suggest import suggest

    config = load_config(flags)
    project = read_project(config, lenient=True)
    if not project.planned:
        raise UsageError("\n".join([*project.notes, f"No Playwright tests were found in {config.root}."]))
    suggestion = suggest(config, project)
    click.echo(suggestion.patch, nl=False)
    counts = ", ".join(f"{count} {policy}" for policy, count in Counter(suggestion.policies).most_common())
    summary = f"Suggested {counts or 'scenarios'}. Apply the patch in {config.root}, and review each skip."
    by_hand = [f"{where}: annotate this test by hand; it doesn't start a line." for where in suggestion.by_hand]
    say([*project.notes, *by_hand, summary if suggestion.patch else "There is nothing to add."], err=True)


def _print_replacements(flags: Flags) -> None:
    from specjudge.runner.replacements import draft_replacements

    drafts = draft_replacements(load_config(flags), redactor)
    click.echo(drafts.patch, nl=False)
    advice = "Read the patch, apply it with `git apply`, and run `specjudge plan --blockers` again."
    say([*drafts.notes, advice if drafts.patch else "There is nothing to draft."], err=True)
