"""A run in the Common Test Report Format."""

import json
from collections import Counter
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import Any

from specjudge.domain.text import one_line
from specjudge.domain.verdict import Result, Run, Verdict
from specjudge.reports.junit import RUN_CASE, RUN_SUITE
from specjudge.reports.summary import Background, explanation, troubles

_STATUSES = {Result.PASS: "passed", Result.FAIL: "failed", Result.MANUAL_REVIEW: "other", Result.SKIP: "skipped"}
_CONTENT_TYPES = {
    ".png": "image/png", ".mp4": "video/mp4", ".zip": "application/zip",
    ".json": "application/json", ".har": "application/json",
}  # fmt: skip


def render(run: Run, background: Background) -> str:
    tests = [_test(verdict, run, background) for page in run.pages for verdict in page.verdicts]
    if said := [one_line(trouble, 1_500) for trouble in troubles(run)]:
        why = {"message": said[0], "trace": "\n".join(said), "rawStatus": f"exit {run.exit:d}"}
        tests.append({"name": RUN_CASE, "suite": [RUN_SUITE], "status": "failed", "duration": 0, **why})
    counts = Counter(test["status"] for test in tests)
    start, stop = (round(moment.timestamp() * 1000) for moment in (run.started, run.finished))
    summary = {
        "tests": len(tests),
        **{status: counts[status] for status in (*_STATUSES.values(), "pending")},
        "start": start,
        "stop": stop,
    }
    results = {
        "tool": {"name": "specjudge", "version": version("specjudge")},
        "summary": summary,
        "tests": tests,
        "environment": {"appVersion": run.build} if run.build else {},
        "extra": {"status": run.status, "exit": run.exit, **run.model_dump(include={"base_url", "agent", "usage"})},
    }
    head = {"reportFormat": "CTRF", "specVersion": "0.0.0", "runId": run.run_id, "timestamp": run.finished.isoformat()}
    return json.dumps(head | {"results": results}, indent=1) + "\n"


def _test(verdict: Verdict, run: Run, background: Background) -> dict[str, Any]:
    check = verdict.check
    test = {
        "testId": check.id,
        "name": one_line(verdict.check.full_title) or check.id,
        "suite": [one_line(check.page)],
        "status": "failed" if run.fails_on(verdict.result) else _STATUSES[verdict.result],
        "rawStatus": verdict.result,
        "duration": round(verdict.seconds * 1000),
        "filePath": check.file,
        "line": check.line,
        "message": one_line(verdict.detail),
        "attachments": [_attachment(PurePosixPath(path)) for path in verdict.evidence],
        # CTRF's own `flaky` means "passed on a retry", and a check is never retried.
        "tags": list(background.caveats(verdict)),
        "extra": {
            "cause": verdict.cause,
            "change": background.history.trend(verdict).change,
            "decided_by": verdict.decided_by,
            "policy": check.policy,
        },
    }
    return test | {"trace": explanation(verdict)} if verdict.result.is_unsettled else test


def _attachment(path: PurePosixPath) -> dict[str, str]:
    return {"name": path.name, "contentType": _CONTENT_TYPES.get(path.suffix, "text/plain"), "path": str(path)}
