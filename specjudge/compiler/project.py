"""A project's spec files to checks with plans."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from specjudge.compiler.javascript.extents import TooComplexError
from specjudge.compiler.javascript.modules import Modules
from specjudge.compiler.playwright.dispatch import PlaywrightWalk
from specjudge.compiler.playwright.projects import PlaywrightProjects
from specjudge.compiler.spec_file import Project, SpecFile
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.formulas import engine
from specjudge.specs.discovery import find_specs
from specjudge.specs.imports import Sources
from specjudge.specs.playwright_config import PlaywrightConfig

_FILES_FOR_A_PROCESS = 40


def read_project(config: Config, *, lenient: bool = False) -> Project:
    """With `lenient`, a missing scenario is "" and a missing policy is `skip`, and unreadable files are notes."""
    with _spare_processes() as (pool, spare):
        projects = PlaywrightProjects(config, Sources(config))
        playwright = projects.summary()
        paths = find_specs(config, playwright)
        lots = max(1, min(len(paths) // _FILES_FOR_A_PROCESS, spare + 1))
        others = [pool.submit(_read_files, config, paths[n::lots], lenient) for n in range(1, lots) if pool]
        parts = [_read_files(config, paths[::lots], lenient, projects), *(other.result() for other in others)]
    project, place = Project(playwright), {path: index for index, path in enumerate(paths)}
    for part, _ in parts:
        project.planned += part.planned
        project.unannotated += part.unannotated
        project.notes += [note for note in part.notes if note not in project.notes]
        project.as_written |= part.as_written
        project.headers |= part.headers
        project.storage_states |= part.storage_states
    problems = {path: found for _, of_part in parts for path, found in of_part.items()}
    if listed := [problem for path in paths for problem in problems[path]]:
        raise UsageError("\n".join(listed))
    project.planned.sort(key=lambda planned: place[planned.check.file])
    project.unannotated.sort(key=place.__getitem__)
    return project


def read_playwright_config(config: Config) -> PlaywrightConfig:
    return PlaywrightProjects(config, Sources(config)).summary()


@contextmanager
def _spare_processes() -> Iterator[tuple[ProcessPoolExecutor | None, int]]:
    """Forked, as a new interpreter takes longer to start than it saves; and at once, as V8 does not survive a fork."""
    spare = min(os.cpu_count() or 1, 4) - 1 if sys.platform == "linux" and not engine.was_started() else 0
    if not spare:
        yield None, 0
        return
    with ProcessPoolExecutor(spare, multiprocessing.get_context("fork"), _end_with_parent) as pool:
        pool.submit(int)  # the first task makes it fork
        yield pool, spare


def _end_with_parent() -> None:
    """If that is killed, this process would wait for ever, and hold its caller's pipes open."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _read_files(
    config: Config, paths: list[str], lenient: bool, projects: PlaywrightProjects | None = None
) -> tuple[Project, dict[str, list[str]]]:
    """Also gives each file's problems."""
    project, modules = Project(PlaywrightConfig()), Modules(Sources(config), PlaywrightWalk)
    projects = projects or PlaywrightProjects(config, modules.sources)
    projects.paths = paths
    problems: dict[str, list[str]] = {path: [] for path in paths}
    for path in paths:
        spec = SpecFile(path, config, project, projects, modules, lenient=lenient)
        try:
            with _collecting_once():
                spec.read()
        except (UsageError, TooComplexError, RecursionError) as error:
            (project.notes if lenient else problems[path]).append(_refusal(path, error))
        problems[path] += [f"{path}:{line}: {message}" for line, message in sorted(set(spec.problems))]
    project.notes += modules.notes
    return project, problems


@contextmanager
def _collecting_once() -> Iterator[None]:
    """Left to itself, Python's collector scans the growing trees and plans again and again: a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.collect(0)
        if was_enabled:
            gc.enable()


def _refusal(path: str, error: Exception) -> str:
    if isinstance(error, UsageError):
        return str(error)
    where, why = (error.node.where, error) if isinstance(error, TooComplexError) else (path, "it is nested too deeply")
    return f"{where}: the file can't be read: {why}. Simplify it, or leave it out of `specs`."
