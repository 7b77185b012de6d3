"""The `specjudge` group, and the one error boundary."""

import gc
import io
import os
import sys
import tempfile
import traceback
from importlib import import_module
from typing import Any

import click

from specjudge.cli.common import redactor, warn
from specjudge.domain.errors import Exit, Interrupted, SpecjudgeError

INTERRUPTED = 130
_SECTIONS = {
    "Run": ("nightly", "demo", "benchmark"),
    "One stage": ("spec", "plan", "judge", "review"),
    "Notify": ("slack", "issues"),
    "Triage and audit": ("show", "ack", "handoff", "report", "gate", "verify", "merge"),
    "Set up": ("init", "doctor", "login", "lint", "scan"),
}
_NAMES = [name for names in _SECTIONS.values() for name in names]
_ALIASES = {"abstract-ai": "plan"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = _ALIASES.get(cmd_name, cmd_name)
        return getattr(import_module(f"specjudge.cli.commands.{name}"), name) if name in _NAMES else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in {*_NAMES, *_ALIASES} and not args[0].startswith("-") and not ctx.resilient_parsing:
            raise click.NoSuchCommand(args[0], possibilities=_NAMES, ctx=ctx)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(f"{name:<9}", one.get_short_help_str(66)) for name, one in commands if one])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, Interrupted) as error:
            warn(str(error) or "Interrupted.")
            sys.exit(INTERRUPTED)
        except SpecjudgeError as error:
            warn(f"Error: {error}")
            sys.exit(error.exit)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except OSError as error:
            warn(f"Error: {error}")
        except Exception as error:
            with tempfile.NamedTemporaryFile("w", prefix="specjudge-", suffix=".log", delete=False) as log:
                log.write(redactor.text(traceback.format_exc()))
            warn(f"Error: specjudge itself failed ({type(error).__name__}). Please report {log.name}.")
        sys.exit(Exit.NOT_TESTED)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Start with `specjudge demo`. Each command's --help has an example.",
)
@click.version_option(package_name="specjudge")
def specjudge() -> None:
    """Judge a deployed site against the Playwright specs you already have."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    redactor.learn_environment(os.environ)
    # A large suite's plans are millions of objects that all stay alive, and the default scans them far too often.
    gc.set_threshold(50_000, 20, 50)
    try:
        specjudge(prog_name="specjudge")
    finally:
        gc.freeze()  # nor once more on the way out
