"""The checks that `FILE[:LINE]`, `--grep`, `--failed` and `--changed` ask for."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from specjudge.compiler import read_project
from specjudge.config import FILE_NAME, Config, load, read_text
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Excerpt, Planned
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.text import first_few, nearest, one_line
from specjudge.domain.verdict import Result
from specjudge.planning.prepare import plan_key, prepare
from specjudge.planning.selection import skip_reason
from specjudge.redaction import Redactor
from specjudge.runner.lint_against import check_out
from specjudge.store.history import History
from specjudge.store.runs import Runs

_PLACE = re.compile(r"(.*?)(?::(\d{1,9})(?::\d+)?)?", re.S)  # Playwright and editors add a column


@dataclass(frozen=True)
class Filters:
    """A check must meet every kind that is given, and any one of its values."""

    places: Sequence[str] = ()
    texts: Sequence[str] = ()
    failed: bool = False
    changed: str | None = None  # a git ref

    def __bool__(self) -> bool:
        return bool(self.places or self.texts or self.failed or self.changed is not None)


def picked_ids(planned: list[Planned], filters: Filters, config: Config, redactor: Redactor, emit: Emit) -> set[str]:
    """A place or a text that finds nothing is a mistake. That nothing failed or changed is not."""
    picked = planned
    if filters.places:
        ids = {one.check.id for place in filters.places for one in _at(place, planned, config.root)}
        picked = [one for one in picked if one.check.id in ids]
    if filters.texts:
        picked = _titled(filters.texts, picked)
    if filters.failed or filters.changed is not None:
        picked = [one for one in picked if not skip_reason(one.check, config)]
    if filters.failed:
        picked = _failed(picked, config, redactor)
    if filters.changed is not None:
        before = _plan_keys_at(filters.changed, config, emit)
        picked = [one for one in picked if before.get(one.check.id) != plan_key(one)]
    # The tests of a serial describe make and remove each other's data.
    groups = {one.check.serial or one.check.id for one in picked}
    return {one.check.id for one in planned if (one.check.serial or one.check.id) in groups}


def _at(place: str, planned: list[Planned], root: Path) -> list[Planned]:
    found = _PLACE.fullmatch(place)
    assert found
    name, line = found[1], found[2]
    files = sorted({one.check.file for one in planned})
    if not (named := _files_named(name, files, root)):
        raise UsageError(f"No selected check is in {name}. Did you mean {nearest(name, files)}?")
    inside = [one for one in planned if one.check.file in named]
    if line is None:
        return inside
    if len(named) > 1:
        raise UsageError(f"{place} could be in {first_few(named, 3)}. Give the file's whole path.")
    if not (at_line := _at_line(int(line), inside, root / named[0])):
        lines = first_few(list(dict.fromkeys(str(one.check.line) for one in inside)), 12)
        raise UsageError(f"No check is at {named[0]}:{line}. Its checks start at these lines: {lines}.")
    return at_line


def _files_named(name: str, files: list[str], root: Path) -> list[str]:
    """A file or a folder, from here or from the project. Failing that, the end of a path."""
    for base in (Path.cwd(), root) if name else ():
        target = (base / name).resolve()
        if named := [file for file in files if (root / file).resolve().is_relative_to(target)]:
            return named
    return [file for file in files if f"/{file}".endswith(f"/{name.replace(os.sep, '/')}")]


def _at_line(line: int, inside: list[Planned], file: Path) -> list[Planned]:
    """The test that holds the line, those that reach it, or those of the describe that starts there."""

    def holds(source: Excerpt) -> bool:
        return source.file == inside[0].check.file and 0 <= line - source.line <= source.text.count("\n")

    if own := [one for one in inside if one.check.line == line or any(map(holds, one.plan.sources[:1]))]:
        return own
    text = "".join(read_text(file).split("\n")[line - 1 : line])
    if "describe" in text and (first := next((one.check for one in inside if one.check.line > line), None)):
        for depth in range(len(first.suite), 0, -1):
            if re.search(rf"""['"`]{re.escape(first.suite[depth - 1])}['"`]""", text):
                return [one for one in inside if one.check.suite[:depth] == first.suite[:depth]]
    return [one for one in inside if any(map(holds, one.plan.sources))]


def _titled(texts: Sequence[str], planned: list[Planned]) -> list[Planned]:
    def plain(text: str) -> str:
        return " ".join(text.replace("›", " ").casefold().split())

    titles = {one.check.id: plain(one.check.full_title) for one in planned}
    for text in texts:
        if not plain(text) or not any(plain(text) in title for title in titles.values()):
            raise UsageError(f'No selected check has "{text}" in its title. --grep takes plain text, not a pattern.')
    return [one for one in planned if any(plain(text) in titles[one.check.id] for text in texts)]


def _failed(planned: list[Planned], config: Config, redactor: Redactor) -> list[Planned]:
    """Also those that a run never got to: they did not pass either."""
    history, last = History(Runs(config.root)), {}
    for one in planned:
        outcomes = history.of(one.check.id, redactor.text(config.site_of(one.check)))
        if results := [outcome.result for outcome in outcomes if outcome.result is not Result.SKIP]:
            last[one.check.id] = results[-1]
    if planned and not last:
        site = config.site_of(planned[0].check)
        raise UsageError(f"--failed found no earlier results of these checks on {site}. Run them without it first.")
    return [one for one in planned if last.get(one.check.id, Result.PASS).is_unsettled]


def _plan_keys_at(ref: str, config: Config, emit: Emit) -> dict[str, str]:
    """A key covers all the source that a check reaches, so an edit to a helper counts, and a moved test does not."""
    with tempfile.TemporaryDirectory(prefix="specjudge-") as scratch:
        root = check_out(config.root, ref, Path(scratch).resolve())
        file = root / (config.file.name if config.file else FILE_NAME)
        try:
            earlier = load(file, base_url=config.base_url) if file.exists() else Config(root=root)
            earlier = earlier.model_copy(update={"base_url": config.base_url, "project": config.project})
            return {one.check.id: plan_key(prepare(one, earlier)) for one in read_project(earlier).planned}
        except UsageError as error:
            emit(Notice(f"The specs at {ref} can't be read, so all count as changed: {one_line(str(error), 200)}"))
            return {}
