"""Specs to plans by rules alone: a walk over the syntax that follows constants, helpers and page objects.

No JavaScript runs. What the text doesn't settle is an `Unknown`, and what depends on one stands after a gap.
"""

from specjudge.planning.rules.compiler import NO_PAGE
from specjudge.planning.rules.drafts import Remark
from specjudge.planning.rules.project import Project, Reading, read_project

__all__ = ["NO_PAGE", "Project", "Reading", "Remark", "read_project"]
