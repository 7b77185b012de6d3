"""Printing a run's results."""

from typing import TYPE_CHECKING

from specjudge.cli.common import print_json, warn
from specjudge.domain.errors import UsageError
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run


def present(run: "Run", config: "Config", as_json: bool, **view: bool) -> None:
    """A run's results to stdout, and what kept it from being complete to stderr."""
    from specjudge.reports.as_json import with_history
    from specjudge.reports.causes import by_reason
    from specjudge.reports.changes import Changes
    from specjudge.reports.summary import Background
    from specjudge.reports.terminal import console, print_run

    background = Background(config.root, run.run_id)
    if as_json:
        print_json(with_history(run, background.history, only_unsettled=view.get("only_unsettled", False)))
    else:
        try:
            changes = background.changes(run)
        except UsageError as error:  # a mistake in the acks must not cost the results
            warn(f"Acks are not shown. {error}")
            changes = Changes(run, background.history, None)
        print_run(console(), run, changes, background.history, **view)
    untested = [finding.cause for finding in by_reason(v for v in run.verdicts if v.is_untested)]
    for message in [*(problem.message for problem in run.problems), *untested[:3]]:
        warn(f"Error: {one_line(message)}")
