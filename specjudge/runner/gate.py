"""What `gate` decides on: the checks that are due, and each one's newest result."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import dropwhile

from specjudge.domain.grouping import grouped
from specjudge.domain.verdict import Run
from specjudge.planning.prepare import plan_key
from specjudge.reports.gate import Due, Situation
from specjudge.reports.summary import Background
from specjudge.runner.build_id import deployed_build
from specjudge.runner.suite import Suite
from specjudge.store.ledger import Entry
from specjudge.store.runs import Runs


def situation(suite: Suite, max_age: timedelta) -> Situation:
    config, redactor = suite.config, suite.redactor
    if config.version_url:
        config.require_credentials()
    due = [
        Due(redactor.data(one.check), plan_key(one), redactor.text(config.site_of(one.check))) for one in suite.planned
    ]
    runs = Runs(config.root)
    entries, load = runs.entries(), cache(runs.load)
    by_page = grouped(due, lambda one: one.check.page)
    sources = {page: _sources(page, {one.check.id for one in its}, entries, load) for page, its in by_page.items()}
    used = {entry for its in sources.values() for entry in its}
    since = list(dropwhile(lambda entry: entry not in used, entries))
    # A page that is gone from the specs still counts, until all the others have been judged without it.
    sources |= {page: [entry] for entry in since for page in entry.pages if page not in by_page}
    return Situation(
        due=due,
        problems=suite.problems,
        runs={page: load(its[0]) for page, its in sources.items() if its},
        earlier={page: [load(entry) for entry in its[1:]] for page, its in sources.items()},
        build=redactor.text(deployed_build(config)) if config.version_url else None,
        now=datetime.now(UTC),
        max_age=max_age,
        caveats=Background(config.root).caveats,
        damage=runs.ledger.damage(since=since[0].run_id if since else None),
    )


def _sources(page: str, ids: set[str], entries: list[Entry], load: Callable[[Entry], Run]) -> list[Entry]:
    """The page's newest run, then those that last judged the checks which it was not asked for."""
    found: list[Entry] = []
    for entry in (entry for entry in reversed(entries) if page in entry.pages):
        run = load(entry)
        if not found or any(verdict.check.id in ids for verdict in run.verdicts):
            found.append(entry)
        if not (ids := ids & set(run.left_out)):
            break
    return found
