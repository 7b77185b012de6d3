"""A project's spec files to checks with plans."""

import gc
import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial

from specjudge.compiler.extents import TooComplexError
from specjudge.compiler.modules import Modules
from specjudge.compiler.spec_file import Project, SpecFile
from specjudge.compiler.walk import Walk
from specjudge.config import Config
from specjudge.domain.errors import UsageError
from specjudge.specs.discovery import find_specs
from specjudge.specs.imports import Sources
from specjudge.specs.playwright_config import PlaywrightConfig, read_playwright_config
from specjudge.specs.projects import PlaywrightProjects

_FILES_FOR_A_PROCESS = 40


def read_project(config: Config, *, lenient: bool = False) -> Project:
    """With `lenient`, a missing scenario is "" and a missing policy is `skip`, and unreadable files are notes."""
    playwright = read_playwright_config(config.root)
    projects = PlaywrightProjects(config.root, playwright.file)
    paths = find_specs(config, playwright)
    lots = max(1, min(len(paths) // _FILES_FOR_A_PROCESS, os.cpu_count() or 1, 4)) if sys.platform == "linux" else 1
    read = partial(_read_files, config, playwright, projects, lenient)
    if lots == 1:
        parts = [read(paths)]
    else:  # forked, as a new interpreter would take longer to start than it saves
        with ProcessPoolExecutor(lots - 1, multiprocessing.get_context("fork")) as pool:
            others = pool.map(read, [paths[index::lots] for index in range(1, lots)])
            parts = [read(paths[::lots]), *others]
    project, place = Project(playwright, projects), {path: index for index, path in enumerate(paths)}
    for part, _ in parts:
        project.planned += part.planned
        project.unannotated += part.unannotated
        project.notes += [note for note in part.notes if note not in project.notes]
        project.as_written |= part.as_written
        project.headers |= part.headers
    problems = {path: found for _, of_part in parts for path, found in of_part.items()}
    if listed := [problem for path in paths for problem in problems[path]]:
        raise UsageError("\n".join(listed))
    project.planned.sort(key=lambda planned: place[planned.check.file])
    project.unannotated.sort(key=place.__getitem__)
    return project


def _read_files(
    config: Config, playwright: PlaywrightConfig, projects: PlaywrightProjects, lenient: bool, paths: list[str]
) -> tuple[Project, dict[str, list[str]]]:
    """Also gives each file's problems."""
    project, modules = Project(playwright, projects), Modules(Sources(config.root), Walk)
    problems: dict[str, list[str]] = {path: [] for path in paths}
    for path in paths:
        spec = SpecFile(path, config, project, modules, lenient=lenient)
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
