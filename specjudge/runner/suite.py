"""The first stage: a project's checks, read and selected, with a redactor that knows its secrets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from specjudge.compiler import read_project
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Planned
from specjudge.domain.progress import Emit, Notice
from specjudge.domain.record import digest
from specjudge.domain.text import counted, first_few
from specjudge.domain.verdict import Problem
from specjudge.planning.landmarks import with_landmarks
from specjudge.planning.prepare import prepare
from specjudge.planning.selection import on_pages, select, shard
from specjudge.redaction import Redactor
from specjudge.runner.picking import Filters, picked_ids
from specjudge.runner.typed_values import learn_passwords
from specjudge.specs.playwright_config import PlaywrightConfig

_MOST_NAMED = 5


@dataclass(frozen=True)
class Suite:
    config: Config
    planned: list[Planned]
    playwright: PlaywrightConfig
    redactor: Redactor
    headers: Mapping[str, Mapping[str, str]]  # the Playwright config's, by the check's id
    storage_states: Mapping[str, dict[str, Any]]  # those that are written out in that config, likewise
    problems: tuple[Problem, ...] = ()
    has_every_check: bool = True  # none was left out by a page, a filter, a shard or a problem
    is_partial: bool = False  # only some pages or checks were asked for
    left_out: tuple[str, ...] = ()  # the ids of the checks that a filter left out of its pages
    unannotated: Sequence[str] = ()
    key: str = ""  # the same for every shard of a run

    @property
    def test_id_attribute(self) -> str:
        return self.config.test_id_attribute or self.playwright.test_id_attribute or "data-testid"


def read_suite(config: Config, redactor: Redactor, emit: Emit, pages: Sequence[str] = ()) -> Suite:
    project = read_project(config)
    for note in project.notes:
        emit(Notice(note))
    if not project.planned:
        found = len(project.unannotated)
        raise UsageError(
            f"No checks: none of the {found} spec files has `// @qa-scenario:`. Run `specjudge init --suggest`."
            if found
            else f"No checks: no annotated spec file was found in {config.root}. Set `specs` in specjudge.toml."
        )
    if project.unannotated:
        emit(Notice(f"Not read, for want of a @qa-scenario: {first_few(project.unannotated, _MOST_NAMED)}."))
    for kind, named in (("page", config.pages), ("scenario", config.scenarios)):
        for name in sorted(named.keys() - {getattr(one.check, kind) for one in project.planned}):
            emit(Notice(f"[{kind}s.{name}] has no effect: no check has that {kind}."))
    planned = with_landmarks(
        [prepare(_with_own_role(one, project.playwright, config), config) for one in project.planned]
    )
    learn_passwords(planned, redactor)
    return Suite(
        config,
        on_pages(planned, pages),
        project.playwright,
        redactor,
        project.headers,
        project.storage_states,
        has_every_check=not pages,
        unannotated=project.unannotated,
    )


def to_be_judged(config: Config, redactor: Redactor, emit: Emit, pages: Sequence[str]) -> list[Planned]:
    """With the tests that have no annotations yet, as `init` counts them."""
    project = read_project(config, lenient=True)
    for note in project.notes:
        emit(Notice(note))
    planned = on_pages([prepare(one, config) for one in project.planned], pages)
    learn_passwords(planned, redactor)
    undecided = {check_id for check_id, written in project.as_written.items() if not written.has_policy}
    by_policy = [one.check for one in planned if not (one.check.policy.is_judged or one.check.id in undecided)]
    if by_policy:
        emit(Notice(f"Left out by their policy: {counted(len(by_policy), 'check')}, such as {by_policy[0].where}."))
    return [one for one in planned if one.check.is_judged or (one.check.id in undecided and not one.check.skip_reason)]


def _with_own_role(planned: Planned, main: PlaywrightConfig, config: Config) -> Planned:
    """The run's usual session stands in for the main project's only. Another project's is another role."""
    check = planned.check
    use, state = check.use, check.use.project_storage_state
    if state == main.storage_state or use.storage_state or config.page(check.page).storage_state:
        return planned
    use = use.model_copy(update={"storage_state": state} if state else {"signed_out": True})
    return planned.model_copy(update={"check": check.model_copy(update={"use": use})})


def selected_suite(
    config: Config,
    redactor: Redactor,
    emit: Emit,
    pages: Sequence[str] = (),
    part: tuple[int, int] | None = None,
    filters: Filters | None = None,
) -> Suite:
    """As a run takes it: each check that is not to be judged has its reason."""
    whole = read_suite(config, redactor, emit)
    asked_for = on_pages(whole.planned, pages)
    ids = picked_ids(asked_for, filters, config, redactor, emit) if filters else {one.check.id for one in asked_for}
    if not (its_pages := {one.check.page for one in asked_for if one.check.id in ids}):
        return replace(whole, planned=[], has_every_check=False, is_partial=True)
    selection = select(whole.planned, config, sorted(its_pages))
    picked = [one for one in selection.planned if one.check.id in ids]
    is_partial = bool(pages) or len(ids) < len(whole.planned)
    return replace(
        whole,
        planned=shard(picked, config, *part) if part else picked,
        problems=tuple(selection.problems),
        has_every_check=not (is_partial or part or selection.problems),
        is_partial=is_partial,
        left_out=tuple(one.check.id for one in selection.planned if one.check.id not in ids),
        key=digest(*(f"{one.check.id} {one.check.source_hash} {one.check.skip_reason}" for one in picked))[:24],
    )
