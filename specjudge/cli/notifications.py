"""What `slack` and `issues` share with `nightly` and `merge`."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, load_config, redactor, stored_run, warn
from specjudge.domain.errors import Exit, SpecjudgeError, UsageError, worst_exit
from specjudge.domain.text import one_line, visible

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run
    from specjudge.notify.issues import Filed, IssueSettings


slack_options = click.option(
    "--notify",
    type=click.Choice(["failures", "always", "never"]),
    default="failures",
    help="When Slack gets a message. Default: failures, which includes recoveries and pages not tested.",
)


issue_options = options.together(
    click.option("--label", "labels", multiple=True, metavar="NAME", help="Also label issues so."),
    click.option(
        "--issue-on",
        type=click.Choice(["unsettled", "fail"]),
        default="unsettled",
        help="What is filed. Default: unsettled, which is fail and manual_review.",
    ),
    click.option("--include-harness", is_flag=True, help="Also file HARNESS_DEFECT results."),
    click.option("--allow-public", is_flag=True, help="File in a public repository, where anyone can read page text."),
)


dry_run_option = click.option("--dry-run", is_flag=True, help="Print what would be sent, and send nothing.")


def notify_options(command: options.F) -> options.F:
    return options.together(
        click.option("--with-slack", is_flag=True, help="Send a digest to SLACK_WEBHOOK_URL."),
        click.option("--with-issues", is_flag=True, help="Open, update and close issues in GITHUB_REPOSITORY."),
        slack_options,
        issue_options,
    )(command)


def check_notify_setup(flags: Flags, config: "Config") -> None:
    """What would keep the alerts from going out is better found before a run than after it."""
    from specjudge.notify.environment import github_target, slack_webhook
    from specjudge.store.acks import Acks

    if flags["with_issues"]:
        github_target()
        issue_settings(config, flags)
    if flags["with_slack"] and flags["notify"] != "never":
        slack_webhook()
    if flags["with_slack"] or flags["with_issues"]:
        Acks(config.root)


def send_notifications(run: "Run", config: "Config", flags: Flags) -> Exit:
    """Issues go first, so that the digest can link to them."""
    codes: list[Exit] = []
    filed: list[Filed] = []
    for service in ("issues", "slack"):
        if not flags[f"with_{service}"]:
            continue
        try:
            _require_final(run)
            if service == "issues":
                filed = file_issues_of(run, config, issue_settings(config, flags))
                codes.append(print_filed(filed, to_stderr=True))
            else:
                warn(send_digest(run, config, flags["notify"], {one.page: one.url for one in filed if one.url}))
        except SpecjudgeError as error:
            warn(f"Error: {error}")
            codes.append(error.exit)
    return worst_exit(codes)


def final_run(flags: Flags) -> "tuple[Config, Run]":
    config = load_config(flags)
    run = stored_run(config, flags)
    _require_final(run)
    return config, run


def _require_final(run: "Run") -> None:
    if run.shard:
        shard = "/".join(map(str, run.shard))
        raise UsageError(f"Run {run.run_id} is only shard {shard}. Run `specjudge merge` on all the shards first.")
    if any(verdict.needs_review for verdict in run.verdicts):
        raise UsageError(f"The agent's verdicts in run {run.run_id} have had no review. Run `specjudge review` first.")


def issue_settings(config: "Config", flags: Flags) -> "IssueSettings":
    from specjudge.notify.issues import IssueSettings

    return IssueSettings(
        labels=(*config.issues.labels, *flags["labels"]),
        footer=config.issues.footer,
        only_fail=flags["issue_on"] == "fail",
        include_harness=flags["include_harness"],
        allow_public=flags["allow_public"],
    )


def file_issues_of(run: "Run", config: "Config", settings: "IssueSettings") -> "list[Filed]":
    from specjudge.notify.issues import file_issues

    return file_issues(run, config.root, settings, redactor, warn)


def print_filed(filed: "list[Filed]", *, to_stderr: bool) -> Exit:

    for one in filed:
        if one.error:
            warn(f"Error: {one_line(one.page)}: {one.error}")
        else:
            click.echo(one_line(redactor.text(f"{one.page}: {one.outcome} {one.url}")), err=to_stderr)
        for text in one.preview:
            click.echo(f"\n{visible(text)}\n", err=to_stderr)
    if not filed:
        click.echo("No issue to open, update or close.", err=to_stderr)
    return Exit.NOT_TESTED if any(one.error for one in filed) else Exit.OK


def send_digest(run: "Run", config: "Config", when: str, links: Mapping[str, str], *, dry_run: bool = False) -> str:
    """Gives a line that says what was done."""

    from specjudge.notify.digest import slack_message
    from specjudge.notify.environment import ci_run_url, slack_webhook
    from specjudge.notify.news import News
    from specjudge.notify.slack import post

    if when == "never":
        return "Slack: nothing sent (--notify never)."
    webhook = "" if dry_run else slack_webhook()
    news = News(run, config.root)
    if when == "failures" and news.is_quiet:
        return "Slack: nothing to report. --notify always sends a digest anyway."
    message = slack_message(run, news, links, ci_run_url(), redactor)
    if dry_run:
        click.echo(json.dumps(message, ensure_ascii=False, indent=2))
        return "Slack: nothing sent (--dry-run)."
    post(webhook, message, redactor)
    return "Slack: sent the digest."
