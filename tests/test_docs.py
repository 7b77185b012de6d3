"""The manual against the code."""

import ast
import re
from pathlib import Path
from typing import get_args, get_origin

import click
import pytest
from pydantic import BaseModel

from specjudge.cli.group import specjudge
from specjudge.config import Settings
from tests.support.project import Project

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
COMMANDS = {name: specjudge.get_command(None, name) for name in specjudge.list_commands(None)}


def first_cells(page, until="\0"):
    rows = [line.split(" | ") for line in (ROOT / "docs" / page).read_text().partition(until)[0].splitlines()]
    return {name: row[1] for row in rows if row[0].startswith("| `") for name in re.findall(r"`(.+?)`", row[0])}


def keys_of(model, prefix=""):
    for name, field in model.model_fields.items():
        kinds = (field.annotation, *get_args(field.annotation))
        if inner := next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None):
            yield from keys_of(inner, f"{prefix}{name}.{'NAME.' * (get_origin(field.annotation) is dict)}")
        else:
            yield prefix + name, field.default


def test_the_config_reference_has_every_key_with_its_default():
    documented, keys = first_cells("reference/config.md", until="## Guard rules"), dict(keys_of(Settings))
    assert documented.keys() == keys.keys()
    plain = {key: value for key, value in keys.items() if value and isinstance(value, str | int | float)}
    assert {key: ast.literal_eval(documented[key].strip("`")) for key in plain} == plain


def test_every_command_is_documented_and_has_an_example():
    assert first_cells("reference/commands.md", until="## Exit").keys() == COMMANDS.keys()
    assert [name for name, command in COMMANDS.items() if f"specjudge {name}" not in (command.epilog or "")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_links_are_real(page):
    text = page.read_text()
    for name, rest in re.findall(r"specjudge ([a-z]+)((?: [^\s`|#]+)*)", text):
        known = {
            flag
            for option in getattr(COMMANDS.get(name), "params", ())
            if isinstance(option, click.Option)
            for flag in option.opts
        }
        assert name not in COMMANDS or set(re.findall(r" (--[a-z-]+)", rest)) <= known | {"--help"}, (name, rest)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]


def test_troubleshooting_quotes_real_messages():
    source = "".join(path.read_text() for path in ROOT.glob("specjudge/**/*.py"))
    assert [message for message in first_cells("guides/troubleshooting.md") if message not in source] == []


def test_shell_completion(tmp_path):
    def complete(words):
        env = {"_SPECJUDGE_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return Project(tmp_path).run(env=env).stdout.split()

    assert complete("specjudge ni") == ["plain,nightly"]
    assert complete("specjudge nightly --with-s") == ["plain,--with-slack"]
