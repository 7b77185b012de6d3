"""A run as one HTML file that opens offline. Its script only adds filters and shortcuts: it reads well without."""

import base64
import hashlib
import io
import shlex
import zipfile
from collections import Counter
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from specjudge.domain.text import counted, visible
from specjudge.domain.verdict import Result, Run
from specjudge.reports import drift, summary
from specjudge.reports.changes import who_acts
from specjudge.reports.html import marks
from specjudge.reports.html.evidence import Evidence
from specjudge.reports.release import outlook
from specjudge.store.files import FOLDER

_STYLES, _SCRIPTS = ("page.css", "changes.css", "check.css"), ("filters.js", "evidence.js", "controls.js")
_MOST_CHARACTERS = 5_000
_RESULT_NAMES = {
    Result.FAIL: "Failed", Result.MANUAL_REVIEW: "Needs review", Result.PASS: "Passed", Result.SKIP: "Skipped",
}  # fmt: skip


def render(run: Run, background: summary.Background, folder: Path | None) -> str:
    """`folder` is where the file will be: links to evidence are relative to it. None leaves them out."""
    return _page(run, background, Evidence(run, background, folder), is_zipped=False)


def zipped(run: Run, background: summary.Background) -> bytes:
    """`report.html`, with every file that it links to."""
    state, buffer = background.root / FOLDER, io.BytesIO()
    evidence = Evidence(run, background, state)
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("report.html", _page(run, background, evidence, is_zipped=True).encode(errors="replace"))
        for path in sorted(evidence.linked):
            archive.write(background.root / path, path.removeprefix(f"{FOLDER}/"))
    return buffer.getvalue()


def _page(run: Run, background: summary.Background, evidence: Evidence, *, is_zipped: bool) -> str:
    style, script = "".join(map(_asset, _STYLES)), "\n".join(map(_asset, _SCRIPTS))
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_legible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "duration": _duration, "shell": shlex.quote, "who_acts": who_acts}
    environment.globals |= {
        "run": run,
        "background": background,
        "evidence": evidence,
        "is_zipped": is_zipped,
        "summary": summary,
        "changes": background.changes(run),
        "gate": outlook(run, background),
        "marks": marks,
        "drift_meaning": drift.MEANING,
        "Counter": Counter,
        "result_names": _RESULT_NAMES,
    }
    # Should escaping ever slip, the browser still runs and loads nothing but what is hashed here.
    # A picture beside the file is how a click on a link finds out whether the evidence is still there.
    policy = (
        "default-src 'none'; base-uri 'none'; img-src data: 'self' file:; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    )
    template = environment.get_template("report.html")
    page = template.render(style=Markup(style), script=Markup(script), policy=policy, usage=str(run.usage))
    return page + "\n"


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _legible(value: object) -> object:
    """Applied to all that a template prints, before it is escaped."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return visible(value if len(value) <= _MOST_CHARACTERS else f"{value[:_MOST_CHARACTERS]}…")


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60}m"
