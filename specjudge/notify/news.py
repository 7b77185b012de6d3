"""What a run has to tell a channel: its changes, less what is acked."""

from pathlib import Path

from specjudge.domain.verdict import Run, Verdict
from specjudge.reports.changes import Changes, Topic
from specjudge.store.acks import Acks
from specjudge.store.history import History
from specjudge.store.runs import Runs


class News:
    def __init__(self, run: Run, root: Path) -> None:
        acks, self._history = Acks(root), History(Runs(root), until=run.run_id)
        told = [verdict for verdict in run.verdicts if not acks.covering(verdict)]
        self.acked = len(run.verdicts) - len(told)
        self.problems = [problem.message for problem in run.problems]
        self.untested = [verdict for verdict in told if verdict.is_untested]
        # On a page that could not be tested, the other checks' doubts are no news.
        quarantined = {page.name for page in run.pages if page.quarantined}
        judged = [v for v in told if not (v.result.is_unsettled and v.check.page in quarantined)]
        self.changes = Changes(run.model_copy(update={"verdicts": tuple(judged)}), self._history, acks)
        self.sections = [section for section in self.changes.sections if section.topic is not Topic.UNTESTED]

    @property
    def is_quiet(self) -> bool:
        return not (self.sections or self.untested or self.problems)

    def notes(self, verdict: Verdict) -> list[str]:
        is_known = bool(self.changes.trend(verdict).streak)
        return [self.changes.note(verdict)] * is_known + ["flaky"] * self._history.is_flaky(verdict)
