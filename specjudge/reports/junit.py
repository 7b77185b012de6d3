"""A run as JUnit XML: a suite for each page, a case for each check."""

import io
from collections import Counter
from typing import Any

from junitparser import Error, Failure, JUnitXml, Skipped, TestCase, TestSuite

from specjudge.domain.text import one_line
from specjudge.domain.verdict import PageResult, Result, Run, Verdict, label
from specjudge.reports.summary import explanation, troubles

RUN_SUITE = "specjudge run"
RUN_CASE = "the run is complete"


def render(run: Run) -> str:
    """All outside text goes through `one_line`, which also spells out what XML forbids."""
    report: Any = JUnitXml("specjudge")  # its methods are not typed
    report.extend(_suite(page, run) for page in run.pages)
    if said := [one_line(trouble, 1_500) for trouble in troubles(run)]:
        report.append(_incomplete(said, run))
    report.update_statistics()
    xml = io.BytesIO()
    report.write(xml, pretty=True)
    return xml.getvalue().decode()


def _suite(page: PageResult, run: Run) -> TestSuite:
    suite = TestSuite(one_line(page.name))
    suite.timestamp = run.started.isoformat(timespec="seconds")
    for name, value in {"run_id": run.run_id, "base_url": page.verdicts[0].base_url, "build": run.build}.items():
        if value:
            suite.add_property(name, one_line(value))
    # GitLab keeps only the first case of a name, which could hide a failure.
    names = [one_line(verdict.check.full_title) for verdict in page.verdicts]
    uses = Counter(names)
    unique = [
        name + (f" [{one_line(v.check.id)}]" if uses[name] > 1 else "")
        for name, v in zip(names, page.verdicts, strict=True)
    ]
    suite.add_testcases([_case(verdict, name, run) for verdict, name in zip(page.verdicts, unique, strict=True)])
    return suite


def _case(verdict: Verdict, name: str, run: Run) -> TestCase:
    case = TestCase(name, one_line(verdict.check.page), verdict.seconds)
    if verdict.result is Result.PASS:
        if verdict.unreached:
            case.system_out = one_line(verdict.detail)
        return case
    prefix = f"{label(verdict.result, verdict.cause)}: " if verdict.result.is_unsettled else ""
    message = one_line(prefix + verdict.detail, 500)
    is_failure = verdict.result is Result.FAIL or run.fails_on(verdict.result)
    outcome = Failure(message, verdict.cause.value) if is_failure else Skipped(message)
    outcome.text = f"{explanation(verdict)}\nSpec: {one_line(verdict.check.where)}"
    case.result = [outcome]
    if screenshot := verdict.evidence_file("screenshot.png"):
        case.system_out = f"[[ATTACHMENT|{one_line(screenshot)}]]"
    return case


def _incomplete(said: list[str], run: Run) -> TestSuite:
    """Without it, a night when the site was down would show as skips, and so as green."""
    error = Error(said[0], f"exit {run.exit:d}")
    error.text = "\n".join(said)
    case = TestCase(RUN_CASE, RUN_SUITE, 0)
    case.result = [error]
    suite = TestSuite(RUN_SUITE)
    suite.add_testcase(case)
    return suite
