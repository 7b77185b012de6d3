"""`specjudge lint`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import click

from specjudge.cli.common import finish, load_config, print_json, say
from specjudge.cli.options import config_option, json_option
from specjudge.domain.errors import Exit, UsageError
from specjudge.domain.text import counted

if TYPE_CHECKING:
    from specjudge.planning.lint import Finding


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
        from specjudge.runner.lint_against import changes_since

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
        say([f"{f.file}:{f.line}: {level} {f.rule}: {f.message}" for f, level in findings])
        say([f"Not read: {note}" for note in unread])
        say([f"{subject}: {', '.join(counted(levels.count(level), level) for level in ('error', 'warning'))}."])
    finish(Exit.FAILED if "error" in levels else Exit.OK)
