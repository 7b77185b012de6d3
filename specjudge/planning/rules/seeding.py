"""Telling set-up outside the page from what the test is about."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from specjudge.specs.syntax import Node

if TYPE_CHECKING:
    from specjudge.planning.rules.walk import Walk

_CHECKS = re.compile("expect|assert|verif|check|ensure|validat|should|confirm", re.IGNORECASE)
_SETS_UP = re.compile("seed|create|set_?up|sign_?(in|out)|log_?(in|out)|insert|reset|restore|clean", re.IGNORECASE)


def excuses(walk: Walk, node: Node, helper: str = "") -> bool:
    """Whether an assertion here, on something outside the page, only checks that seeding worked.

    The seeding's gap then stands for it. `helper` names the function that holds it, if that has returned.
    """
    if walk.test and walk.test.contains(node):
        return False
    helpers = " ".join([*(frame.function.name for frame in walk.frames[1:] if frame.function), helper]).strip()
    if _CHECKS.search(helpers) or not walk.has_setup():
        return False
    if walk.phase == "before" or _SETS_UP.search(helpers):
        return True
    started = any(d.uses_page and (d.phase != "before" or (d.action and d.action.interacts)) for d in walk.drafts)
    return bool(helpers) and not started


def fold(walk: Walk, start: int, site: Node, helper: str, reason: str) -> None:
    """Work that is all outside the page reads better as one gap."""
    drafts = walk.drafts[start:]
    if any(draft.uses_page for draft in drafts) or not walk.has_setup(start):
        return
    clauses = [draft.node for draft in drafts if draft.kind == "clause"]
    if all(node.type == "throw_statement" and excuses(walk, node, helper) for node in clauses):
        walk.discard(start)
        walk.gap("setup", reason, site)
