"""What `gate` decides on: the checks that are due, and each page's newest results."""

from datetime import UTC, datetime, timedelta
from itertools import dropwhile

from specjudge.planning.prepare import plan_key
from specjudge.reports.gate import Due, Situation
from specjudge.reports.summary import Background
from specjudge.runner.build_id import deployed_build
from specjudge.runner.suite import Suite
from specjudge.store.runs import Runs


def situation(suite: Suite, max_age: timedelta) -> Situation:
    config, redactor = suite.config, suite.redactor
    if config.version_url:
        config.require_credentials()
    due = [
        Due(redactor.data(one.check), plan_key(one), redactor.text(config.site_of(one.check))) for one in suite.planned
    ]
    runs = Runs(config.root)
    judged = {page for entry in runs.entries() for page in entry.pages}
    newest = {page: runs.entry(page=page) for page in judged & {one.check.page for one in due}}
    # A page that is gone from the specs still counts, until all the others have been judged without it.
    since = dropwhile(lambda entry: entry not in newest.values(), runs.entries())
    newest |= {page: entry for entry in since for page in entry.pages}
    loaded = {entry: runs.load(entry) for entry in set(newest.values())}
    oldest = next((entry.run_id for entry in runs.entries() if entry in loaded), None)
    return Situation(
        due=due,
        problems=suite.problems,
        runs={page: loaded[entry] for page, entry in newest.items()},
        build=redactor.text(deployed_build(config)) if config.version_url else None,
        now=datetime.now(UTC),
        max_age=max_age,
        caveats=Background(config.root).caveats,
        damage=runs.ledger.damage(since=oldest),
    )
