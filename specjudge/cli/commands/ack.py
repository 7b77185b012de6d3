"""`ack`."""

import getpass
import sys
from collections.abc import Iterable
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click

from specjudge.cli import options
from specjudge.cli.common import Flags, load_config, redactor, warn
from specjudge.domain.errors import UsageError
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Verdict
    from specjudge.store.acks import Ack, Acks
    from specjudge.store.runs import Runs

DEFAULT_DAYS, DRIFT_DAYS = 14, 365


@click.command(epilog='Example: specjudge ack --page billing --item "shows the total" --reason "Fixed in 4.2"')
@options.together(options.config_option, options.run_option)
@click.option("--page", metavar="NAME", help="The page. Without --item, all its unsettled checks.")
@click.option("--item", metavar="TITLE|ID", help="One check. Or a drifted mock's route or field.")
@click.option("--reason", help="Why nobody needs to hear of it. Required, and asked for in a terminal.")
@click.option("--by", metavar="NAME", help="Default: your user name.")
@click.option(
    "--until",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help=f"Default: in {DEFAULT_DAYS} days; for drift, a year.",
)
@click.option("--list", "listing", is_flag=True, help="List the acks, and whether each still holds.")
@click.option("--remove", is_flag=True, help="Remove the acks of --page or --item.")
def ack(**flags: Any) -> None:
    """Keep a known failure out of Slack and issues for a while."""
    from specjudge.store.acks import Acks
    from specjudge.store.runs import Runs

    if not (flags["reason"] or flags["listing"] or flags["remove"]) and (flags["page"] or flags["item"]):
        flags["reason"] = click.prompt("Why may it wait?", prompt_suffix=" ") if sys.stdin.isatty() else ""
    _check_flags(flags)
    config = load_config(flags)
    acks, runs = Acks(config.root), Runs(config.root)
    if flags["listing"]:
        _list([one for one in acks.entries if _is_chosen(one, flags)], runs, flags["run_id"], config)
    elif flags["remove"]:
        _remove(acks, flags)
    else:
        _add(acks, runs, flags)


def _check_flags(flags: Flags) -> None:
    if flags["listing"] and flags["remove"]:
        raise click.UsageError("--list can't go with --remove.")
    if flags["listing"] or flags["remove"]:
        if extra := [name for name in ("reason", "by", "until") if flags[name] is not None]:
            raise click.UsageError(f"--{extra[0]} can't go with --list or --remove.")
    elif not (flags["reason"] or "").strip():
        raise click.UsageError("Say why with --reason. Whoever meets this failure next will read it.")
    if flags["item"] == "" or not (flags["listing"] or flags["page"] or flags["item"]):
        raise click.UsageError("Name a page with --page, or a check with --item.")


def _is_chosen(one: "Ack", flags: Flags) -> bool:
    return flags["page"] in (None, one.page) and (flags["item"] is None or _names(flags["item"], one.check, one.title))


def _names(item: str, check_id: str, title: str) -> bool:

    return one_line(item) in (check_id, one_line(title))


def _add(acks: "Acks", runs: "Runs", flags: Flags) -> None:
    from specjudge.domain.verdict import label
    from specjudge.store.acks import Ack, today
    from specjudge.store.history import History

    run = runs.get(flags["run_id"], flags["page"])
    fields = {one.signature: one for v in run.verdicts for one in v.drift if flags["item"] in (one.route, one.path)}
    days = DRIFT_DAYS if fields else DEFAULT_DAYS
    until: date = flags["until"].date() if flags["until"] else today() + timedelta(days=days)
    if until < today():
        raise UsageError(f"--until {until} has passed. Today is {today()} in UTC.")
    verdicts = [] if fields else _unsettled(run.verdicts, flags["page"], flags["item"])
    reason, by = (one_line(redactor.text(text)) for text in (flags["reason"], flags["by"] or _user_name()))
    shared = {"reason": reason, "by": by, "until": until}
    acks.add(
        [
            Ack(page=v.check.page, title=one_line(v.check.title), check=v.check.id, signature=v.signature, **shared)
            for v in verdicts
        ]
        + [Ack(title=one.path, check=one.route, signature=one.signature, **shared) for one in fields.values()]
    )
    for one in fields.values():
        click.echo(one_line(f"Acked until {until}: {one}"))
    for v in verdicts:
        click.echo(one_line(f"Acked until {until}: {v.check.page}: {v.check.title} ({label(v.result, v.cause)})"))
    history = History(runs)
    for v in verdicts:
        if (since := history.tested(v.check.id, v.base_url)) and since[-1].signature != v.signature:
            now = "fails in another way" if since[-1].result.is_unsettled else "passes"
            warn(
                f'In the later run {since[-1].run_id}, "{one_line(v.check.title)}" {now}. The ack does not cover that.'
            )
    warn(f"Commit {acks.path.name}, so that CI sees it. The verdict itself is unchanged.")


def _unsettled(verdicts: "tuple[Verdict, ...]", page: str | None, item: str | None) -> "list[Verdict]":
    named = [v for v in verdicts if item is None or _names(item, v.check.id, v.check.title)]
    unsettled = [verdict for verdict in named if verdict.result.is_unsettled]
    if not named:
        candidates = _choices(verdict for verdict in verdicts if verdict.result.is_unsettled)
        raise UsageError(f'No check has the title or id "{item}". Unsettled in this run:{candidates or " none."}')
    if not unsettled:
        subject = f'"{item}" is {named[0].result}' if item else f"No check of {page} is fail or manual_review"
        raise UsageError(f"{subject} in this run, so there is nothing to ack.")
    if item and len(unsettled) > 1:
        raise UsageError(f'Several checks have the title "{item}". Give --item one of the ids:{_choices(unsettled)}')
    return unsettled


def _choices(verdicts: "Iterable[Verdict]") -> str:

    return "".join(f"\n  {v.check.id}  {one_line(f'{v.check.title} ({v.check.where})')}" for v in verdicts)


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def _remove(acks: "Acks", flags: Flags) -> None:

    if flags["item"] and len(ids := {one.check for one in acks.entries if _is_chosen(one, flags)}) > 1:
        raise UsageError(f"Several acks have that title. Give --item one of the ids: {', '.join(sorted(ids))}.")
    if not (removed := acks.remove(lambda one: _is_chosen(one, flags))):
        raise UsageError("No ack matches. See `specjudge ack --list`.")
    for one in removed:
        click.echo(one_line(f"Removed: {one.page or one.check}: {one.title or one.check}"))


def _list(entries: "list[Ack]", runs: "Runs", run_id: str | None, config: "Config") -> None:
    from specjudge.store.history import History

    history = History(runs, until=runs.entry(run_id).run_id if run_id else None)
    for one in entries:
        # A run with another --base-url says nothing of the usual site.
        usual = config.page(one.page).base_url or config.base_url or ""
        outcomes = (history.tested(one.check, site) for site in (usual, *history.sites_of(one.check)))
        latest = next((tested[-1] for tested in outcomes if tested), None)
        if one.is_expired:
            state = "expired"
        elif latest and latest.signature != one.signature:
            state = "lapsed" if latest.result.is_unsettled else "passing"
        else:
            state = "active"
        click.echo(f"{state:<8} " + one_line(f"{'drift' if one.is_of_drift else one.page}: {one.title} ({one.check})"))
        click.echo(" " * 9 + one_line(redactor.text(one.terms)))
    if not entries:
        click.echo("No acks.")
