"""`init` and `lint`: from a Playwright suite to a first verdict."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from specjudge.cli.common import Flags, finish, load_config, print_json, redactor
from specjudge.cli.options import config_option, json_option
from specjudge.domain.errors import Exit, UsageError
from specjudge.domain.text import counted, visible

if TYPE_CHECKING:
    from specjudge.planning.lint import Finding


@click.command(epilog="Example: specjudge init --base-url https://staging.example.com --readonly")
@config_option
@click.option("--base-url", metavar="URL", help="The site to judge. Default: the Playwright config's baseURL.")
@click.option("--readonly", is_flag=True, help="Judge every spec as readonly, with no annotations.")
@click.option("--suggest", is_flag=True, help="Write nothing; print annotations as a patch for `git apply`.")
def init(**flags: Any) -> None:
    """Write specjudge.toml from the Playwright config."""
    if flags["suggest"] and flags["readonly"]:
        raise UsageError("--suggest and --readonly are two ways to give tests a policy. Choose one.")
    if flags["suggest"]:
        _print_patch(flags)
    else:
        _write_config(flags["config_path"], flags["base_url"], readonly=flags["readonly"])


def _write_config(config_path: Path | None, base_url: str | None, *, readonly: bool) -> None:
    from pydantic import ValidationError

    from specjudge.compiler import read_project
    from specjudge.config import FILE_NAME, Config, find_upward
    from specjudge.planning.suggest import first_config

    file = config_path or Path(FILE_NAME)
    if file.exists() or file.is_symlink():
        raise UsageError(f"{file} already exists, and init overwrites nothing. Edit it, or delete it first.")
    if not config_path and (outer := find_upward(Path.cwd())):
        _say([f"{outer} also covers this folder. From here down, the new file takes its place."], err=True)
    try:
        config = Config(root=Path.cwd(), base_url=base_url)
    except ValidationError as error:
        raise UsageError(f"--base-url {error.errors()[0]['msg'].removeprefix('Value error, ')}.") from None
    project = read_project(config, lenient=True)
    _say(project.notes, err=True)
    if not project.planned:
        raise UsageError("No Playwright tests were found. Run init in the folder that holds playwright.config.ts.")
    url = base_url or project.playwright.base_url
    try:
        file.write_text(first_config(config.root, project.playwright, url, readonly=readonly), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"{file} can't be written: {error.strerror}.") from None

    judged = [planned for planned in project.planned if not planned.check.skip_reason]
    for_agent = sum(planned.plan.needs_agent for planned in judged)
    files = len({planned.check.file for planned in project.planned})
    lines = [
        f"Wrote {file}.",
        f"Found {counted(len(project.planned), 'test')} in {counted(files, 'file')}: {len(judged) - for_agent} can be "
        f"judged with no agent, {for_agent} with one, and {len(project.planned) - len(judged)} will be skipped.",
        "",
        "Next:",
    ]
    site = "" if url else " --base-url URL"
    steps = {f"specjudge login{site}": "if the site needs a sign-in", f"specjudge nightly{site}": "judge the site"}
    if not readonly and not all(r.has_scenario and r.has_policy for r in project.as_written.values()):
        steps = {"specjudge init --suggest | git apply": f"or uncomment [[defaults]] in {file}", **steps}
    _say(lines + [f"  {command:<{max(map(len, steps))}}  # {why}" for command, why in steps.items()])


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
    _say([*project.notes, *by_hand, summary if suggestion.patch else "There is nothing to add."], err=True)


@click.command(epilog="Example: specjudge lint --against origin/main")
@config_option
@click.option("--against", metavar="GIT_REF", help="Instead, find the checks that were weakened since this commit.")
@json_option
def lint(**flags: Any) -> None:
    """Find tests that prove nothing, or would mislead the judge."""
    from specjudge.compiler import read_project
    from specjudge.planning.lint import find_flaws

    config = load_config(flags)
    if ref := flags["against"]:
        from specjudge.pipeline.against import changes_since

        _report(changes_since(config, ref), (), f"Since {ref}", {"against": ref}, as_json=flags["as_json"])
    report = find_flaws(read_project(config, lenient=True))
    if not report.tests:
        raise UsageError("\n".join([*report.unread, f"No Playwright tests were found in {config.root}."]))
    subject = counted(report.tests, "test")
    _report(report.findings, report.unread, subject, {"tests": report.tests}, as_json=flags["as_json"])


def _report(
    found: Sequence["Finding"], unread: Sequence[str], subject: str, more: dict[str, Any], *, as_json: bool
) -> NoReturn:
    levels = ["error" if finding.is_error else "warning" for finding in found]
    findings = list(zip(found, levels, strict=True))
    if as_json:
        listed = [finding.model_dump() | {"level": level} for finding, level in findings]
        print_json({**more, "findings": listed, "unread": unread})
    else:
        _say([f"{f.file}:{f.line}: {level} {f.rule}: {f.message}" for f, level in findings])
        _say([f"Not read: {note}" for note in unread])
        _say([f"{subject}: {', '.join(counted(levels.count(level), level) for level in ('error', 'warning'))}."])
    finish(Exit.FAILED if "error" in levels else Exit.OK)


def _say(lines: list[str], *, err: bool = False) -> None:
    for line in lines:  # they quote specs, which may hold terminal controls
        click.echo(visible(redactor.text(line), keep=""), err=err)
