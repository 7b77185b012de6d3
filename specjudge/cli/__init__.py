"""The command line: parse, call, print. Commands import the heavy parts only when they run."""

from specjudge.cli.group import main

__all__ = ["main"]
