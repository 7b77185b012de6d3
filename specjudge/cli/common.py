"""What every command needs: the config, the process's one redactor, and a way out."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from specjudge.domain.errors import Exit
from specjudge.domain.record import SCHEMA
from specjudge.domain.text import visible
from specjudge.redaction import Redactor

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run
    from specjudge.reports.terminal import LiveProgress

Flags = Mapping[str, Any]  # a command's options, by name
redactor = Redactor()


def load_config(flags: Flags) -> "Config":
    from specjudge import config

    loaded = config.load(
        flags["config_path"], **{name: flags.get(name) for name in ("base_url", "scenario", "agent", "project")}
    )
    config.learn_secrets(loaded, redactor)
    return loaded


def progress() -> "LiveProgress":
    from specjudge.reports.terminal import LiveProgress

    return LiveProgress(redactor.text)


def stored_run(config: "Config", flags: Flags) -> "Run":
    """The named or latest run. One that left pages or checks out must not pass for the whole picture."""
    from specjudge.store.runs import Runs

    run_id, page = flags["run_id"], flags["page"]
    runs = Runs(config.root)
    if damage := runs.ledger.damage():
        warn(f"{damage} A run may be missing, even the latest: see `specjudge verify`.")
    run = runs.get(run_id, page)
    if run.left_out and not run_id:
        before = [entry.run_id for entry in runs.entries() if not page or page in entry.pages][-2:-1]
        advice = "".join(f" For the run before it, pass --run {one}." for one in before)
        warn(f"The latest run was asked for only some checks, and shows no others.{advice}")
    elif not (run_id or page or run.is_whole):
        judged = ", ".join(one.name for one in run.pages) or "no page"
        warn(f"The latest run judged only {judged}. For another page's results, pass --page.")
    return run


def print_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps({"schema": SCHEMA, **data}))


def warn(message: str) -> None:

    click.echo(visible(redactor.text(message)), err=True)


def emit_text(text: str, out: Path | None) -> None:
    """To `--out`, or to stdout."""
    from specjudge.store.files import write

    if out:
        write(out, text)
        warn(f"Wrote {out}.")
    else:
        click.echo(text, nl=not text.endswith("\n"))


def finish(code: Exit) -> NoReturn:
    raise SystemExit(int(code))


def say(lines: list[str], *, err: bool = False) -> None:
    for line in lines:  # they quote specs, which may hold terminal controls
        click.echo(visible(redactor.text(line), keep=""), err=err)
