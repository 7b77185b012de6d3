"""Every format that a run can be written in. A new one is a row here, and gets its flag and its `--format`."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specjudge.domain.verdict import Run
    from specjudge.reports.summary import Background


@dataclass(frozen=True)
class Format:
    name: str  # for people
    # Takes the run, its background, and the folder from which evidence is linked (None for no links).
    render: Callable[["Run", "Background", Path | None], str]
    suffixes: tuple[str, ...] = ()  # of a file that `report --out` writes in this format
    has_flag: bool = True  # `nightly --NAME FILE` writes it


def _module(name: str) -> Any:
    """Imported when it is needed, so that `--help` does not wait for the templates and the XML library."""
    return import_module(f"specjudge.reports.{name}")


def _json(run: "Run", background: "Background", _: Path | None) -> str:
    return json.dumps(_module("as_json").with_history(run, background.history)) + "\n"


FORMATS = {
    "html": Format("the HTML report", lambda *arguments: _module("html").render(*arguments), (".html", ".htm", ".zip")),
    "md": Format("a Markdown summary", lambda run, background, _: _module("summary").render(run, background)),
    "json": Format("JSON", _json, (".json",), has_flag=False),
    "junit": Format("JUnit XML", lambda run, *_: _module("junit").render(run), (".xml",)),
    "ctrf": Format("CTRF JSON", lambda run, background, _: _module("ctrf").render(run, background)),
}
