"""Reading a test again, to find what its mocks would answer to the requests that the live page made."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from specjudge.compiler.javascript.extents import TooComplexError
from specjudge.compiler.javascript.modules import Modules
from specjudge.compiler.playwright.dispatch import PlaywrightWalk
from specjudge.compiler.playwright.lifecycle import compile_test
from specjudge.compiler.playwright.projects import PlaywrightProjects
from specjudge.compiler.playwright.suites import Collector, Declaration
from specjudge.compiler.spec_file import declared_tests, grep_words
from specjudge.config import Config
from specjudge.domain.check import Check
from specjudge.domain.errors import UsageError
from specjudge.domain.mocks import ApiAnswer, ApiRequest
from specjudge.formulas import FormulaError
from specjudge.specs.imports import Sources


class MockReader:
    def __init__(self, config: Config, paths: Sequence[str]) -> None:
        self._config, self._paths = config, list(dict.fromkeys(paths))
        self._tests: dict[str, dict[str, Declaration]] = {}
        self._lock = threading.Lock()

    @cached_property
    def _modules(self) -> Modules:
        return Modules(Sources(self._config), PlaywrightWalk, reads_data=True)

    @cached_property
    def _projects(self) -> PlaywrightProjects:
        projects = PlaywrightProjects(self._config, self._modules.sources)
        projects.paths = self._paths
        return projects

    def answers(self, check: Check, requests: Sequence[ApiRequest]) -> dict[ApiRequest, ApiAnswer | None]:
        """None for a request that no mock answers."""
        with self._lock, suppress(UsageError, TooComplexError, FormulaError):
            if not (test := self._tests_of(check.file).get(check.id)):
                raise UsageError("The test was edited during the run.")
            found: dict[ApiRequest, ApiAnswer | None] = dict.fromkeys(requests)
            placed = self._projects.place(check.file, grep_words(test), self._config.site_of(check)).projects
            project = next((one for one in placed if one.name == check.project), placed[0])
            compile_test(test, self._modules, project, self._config, may_write=False, mock_answers=found)
            return found
        return dict.fromkeys(requests, ApiAnswer(None))

    def _tests_of(self, path: str) -> dict[str, Declaration]:
        if path not in self._tests:
            collector = self._modules.run(self._modules.sources.parse(path), is_spec=True).declarations
            assert isinstance(collector, Collector)
            self._tests[path] = declared_tests(collector)
        return self._tests[path]
