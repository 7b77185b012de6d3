"""Telling set-up outside the page from what the test is about."""

from specjudge.compiler.playwright.walk import SpecWalk
from specjudge.specs.syntax import Node

REASON = "it checks set-up that is not carried out"
_READS = ("get", "head")
_WRITES = ("post", "put", "patch", "delete")


def excuses(walk: SpecWalk, node: Node) -> bool:
    """Whether an assertion here, on something outside the page, only checks that seeding or clean-up worked.

    That is so in a helper or a hook, after a call that is no read, before the test has used the page. Once it has,
    the assertion may be about what the page did.
    """
    last = next((draft for draft in reversed(walk.drafts) if draft.is_setup), None)
    if last is None or last.method in _READS or (walk.test and walk.test.contains(node)):
        return False
    if walk.phase == "after":
        return last.method in _WRITES
    return not any(d.uses_page and (d.phase != "before" or (d.action and d.action.interacts)) for d in walk.drafts)


def fold(walk: SpecWalk, start: int, site: Node, reason: str) -> None:
    """Work that is all outside the page reads better as one gap."""
    drafts = walk.drafts[start:]
    if any(draft.uses_page or draft.nature == "skip" for draft in drafts) or not walk.has_setup(start):
        return
    clauses = [draft.node for draft in drafts if draft.kind == "clause"]
    if all(node.type == "throw_statement" and excuses(walk, node) for node in clauses):
        for node in clauses:
            walk.leave_out(node, REASON)
        first, last = (next(draft for draft in order if draft.is_setup) for order in (drafts, drafts[::-1]))
        walk.discard(start)
        gap = walk.gap("setup", first.reason if first.method else reason, site)
        gap.method, gap.fix, gap.package, gap.helpers = last.method, first.fix, first.package, first.helpers
