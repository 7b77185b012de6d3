"""Printing a run's results."""

from typing import TYPE_CHECKING

from specjudge.cli.common import print_json, warn
from specjudge.domain.text import one_line

if TYPE_CHECKING:
    from specjudge.config import Config
    from specjudge.domain.verdict import Run


def present(run: "Run", config: "Config", as_json: bool, **view: bool) -> None:
    """A run's results to stdout, and what kept it from being complete to stderr."""
    from specjudge.reports.terminal import console, print_run
    from specjudge.store.history import History
    from specjudge.store.runs import Runs

    history = History(Runs(config.root), until=run.run_id)
    if as_json:
        data, verdicts = run.public(), {verdict.check.id: verdict for verdict in run.verdicts}
        for page in data["pages"]:
            for check in page["checks"]:
                check["history"] = [outcome.result for outcome in history.of(check["id"])[-10:]]
                check["flaky"] = history.is_flaky(verdicts[check["id"]])
            if view.get("only_unsettled"):
                page["checks"] = [check for check in page["checks"] if verdicts[check["id"]].result.is_unsettled]
        print_json(data | {"pages": [page for page in data["pages"] if page["checks"]]})
    else:
        print_run(console(), run, history, **view)
    untested = [v.detail for v in run.verdicts if v.is_untested]
    for message in [*(problem.message for problem in run.problems), *list(dict.fromkeys(untested))[:3]]:
        warn(f"Error: {one_line(message)}")
