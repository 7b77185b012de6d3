"""Specs to plans by rules alone: a walk over the syntax that follows constants, helpers and page objects.

No JavaScript runs. What the text doesn't settle is an `Unknown`, and what depends on one stands after a gap.

From the outside in: `project` reads each `spec_file`, whose top level is walked once to collect its `declarations`.
`compiler` then walks each test with its hooks and `fixtures`, and turns the `drafts` of that `walk` into a plan.

    what is known:  values, inference, generated, extents
    JavaScript:     statements, loops, expressions, operators, bindings, calls, functions, classes, modules, builtins
    Playwright:     pages, locators, actions, options, assertions, events, routes
    the rest:       unread (code that can't be read), effects (what such code would do),
                    seeding (set-up outside the page), english (a plan's words)
"""

from specjudge.compiler.compiler import NO_PAGE
from specjudge.compiler.drafts import Remark
from specjudge.compiler.project import read_project
from specjudge.compiler.spec_file import Project

__all__ = ["NO_PAGE", "Project", "Remark", "read_project"]
