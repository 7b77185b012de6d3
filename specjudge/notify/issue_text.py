"""The words of an issue and of its comments. Whatever came from a page, a spec or a model stands in code."""

import re
from collections.abc import Sequence

from specjudge.domain.text import counted, one_line, paragraphs
from specjudge.domain.verdict import PageResult, Run, Verdict
from specjudge.notify.listing import Changes, Hold, Listed, Listing
from specjudge.reports.handoff import Handoff
from specjudge.reports.markdown import inline, size

MOST_BODY_BYTES = 64_000  # of GitHub's 65,536 characters; the rest is room for the marker to grow
MOST_FOOTER_BYTES = 4_000
_MOST_NAMED = 25
_HOLDS: dict[Hold, str] = {
    "skipped": "was skipped",
    "acked": "is acked",
    "edited": "passes, but was edited after it failed",
    "deleted": "was deleted or renamed",
}


def title(page: str) -> str:
    name = re.sub(r"([@#])", "\\1\u200b", one_line(page, 90))  # a title has no code spans to stop a mention
    return f"QA: checks of the {name} page do not pass"


def body(
    listing: Listing, page: PageResult, verdicts: Sequence[Verdict], handoff: Handoff, ci_url: str, footer: str
) -> str:
    shown = {verdict.check.id for verdict in verdicts}
    rest = [one for one in listing.checks if one.id not in shown]
    closing = "specjudge rewrites this text, and closes the issue when these checks pass again, unedited, on this site."
    evidence = f" The evidence is with [the CI run]({ci_url})." if ci_url else ""
    tail = paragraphs(_section("Still listed, and not settled by this run", rest), "---", closing + evidence, footer)
    room = MOST_BODY_BYTES - size(listing.marker) - size(tail) - 4
    return paragraphs(listing.marker, handoff.fitted(page, verdicts, room), tail)


def comment(changes: Changes, run: Run, ci_url: str, *, reopens: bool) -> str:
    source = f"run {inline(run.run_id)}" + (f" on build {inline(run.build, 100)}" if run.build else "")
    if ci_url:
        source += f" ([CI]({ci_url}))"
    if reopens:
        lead = f"Reopened: these checks do not pass in {source}. To silence a known failure, use `specjudge ack`."
        return paragraphs(lead, _section("Failing", changes.added))
    if not changes.checks:
        lead = f"Closed: every listed check passed in {source}, with the same source and on the same site."
        return paragraphs(lead, _section("Passing again", changes.fixed))
    held = _section("Not shown to be fixed", changes.held, why=True)
    decide = "Such a check stays listed, and keeps this issue open. A person must decide whether to close it."
    return paragraphs(
        f"What changed in {source}:",
        _section("Newly failing", changes.added),
        _section("Failing in another way", changes.changed),
        _section("Passing again", changes.fixed),
        held,
        decide if held else "",
    )


def _section(heading: str, checks: Sequence[Listed], *, why: bool = False) -> str:
    rows = [
        f"- {inline(one.title)} in {inline(one.file, 120)}" + (f" {_HOLDS[one.holds[-1]]}" if why else "")
        for one in checks[:_MOST_NAMED]
    ]
    if len(checks) > _MOST_NAMED:
        rows.append(f"- and {counted(len(checks) - _MOST_NAMED, 'other check')}")
    return "\n".join([f"**{heading}**", "", *rows]) if rows else ""
