"""What every command needs: the config, the process's one redactor, and a way out."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from specjudge.domain.errors import Exit
from specjudge.redaction import Redactor

if TYPE_CHECKING:
    from specjudge.config import Config

redactor = Redactor()


def load_config(path: Path | None, **flags: str | None) -> "Config":
    from specjudge import config

    loaded = config.load(path, **flags)
    config.learn_secrets(loaded, redactor)
    return loaded


def print_json(data: dict[str, Any]) -> None:
    click.echo(json.dumps(data))


def warn(message: str) -> None:
    from specjudge.reports.text import visible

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
