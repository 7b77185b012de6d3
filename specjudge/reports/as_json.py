"""A run as `--json` and `report --format json` give it."""

from typing import Any

from specjudge.domain.verdict import Run
from specjudge.store.history import History


def with_history(run: Run, history: History, *, only_unsettled: bool = False) -> dict[str, Any]:
    data, verdicts = run.public(), {verdict.check.id: verdict for verdict in run.verdicts}
    for page in data["pages"]:
        page["checks"] = [c for c in page["checks"] if not only_unsettled or verdicts[c["id"]].result.is_unsettled]
        for check in page["checks"]:
            verdict = verdicts[check["id"]]
            check["change"] = history.trend(verdict).change
            check["history"] = [outcome.result for outcome in history.recent(verdict)]
            check["flaky"] = history.is_flaky(verdict)
    if whole := run.cut_from:
        data["whole_run"] = {"status": whole.status, "exit": whole.exit}
    return data | {"pages": [page for page in data["pages"] if page["checks"]]}
