"""Specs to plans by rules alone: a walk over the syntax that follows constants, helpers and page objects.

No statement of a spec runs. Python follows its structure, and V8 works out its values: now, or as formulas of the
plan. What neither can settle is an `Unknown`, and what depends on one stands after a gap.

`project` reads each `spec_file`, whose top level is walked once to collect its tests. `playwright/lifecycle.py` then
walks each test with its hooks and fixtures.

    javascript/  knows nothing of Playwright. Start at `values.py` and `walk.py`.
    playwright/  says what Playwright's objects and its config mean. Start at `dispatch.py`.
"""

from specjudge.compiler.javascript.drafts import Remark
from specjudge.compiler.mocks import MockReader
from specjudge.compiler.playwright.lifecycle import NO_PAGE
from specjudge.compiler.playwright.use import USE_OPTIONS
from specjudge.compiler.project import read_playwright_config, read_project
from specjudge.compiler.spec_file import Project

__all__ = ["NO_PAGE", "USE_OPTIONS", "MockReader", "Project", "Remark", "read_playwright_config", "read_project"]
