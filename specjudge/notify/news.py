"""What a run has to tell, compared with the runs before it."""

from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from specjudge.domain.verdict import Result, Run, Verdict
from specjudge.store.acks import Acks
from specjudge.store.history import History
from specjudge.store.runs import Outcome, Runs


@dataclass(frozen=True)
class NewsItem:
    verdict: Verdict
    notes: tuple[str, ...] = ()


@dataclass
class News:
    new: list[NewsItem] = field(default_factory=list)
    continuing: list[NewsItem] = field(default_factory=list)
    recovered: list[NewsItem] = field(default_factory=list)
    untested: list[Verdict] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    acked: int = 0

    @property
    def is_quiet(self) -> bool:
        return not (self.new or self.continuing or self.recovered or self.untested or self.problems)


def news_of(run: Run, root: Path) -> News:
    acks, history = Acks(root), History(Runs(root), until=run.run_id)
    news = News(problems=[problem.message for problem in run.problems])
    for page in run.pages:
        is_quarantined = page.quarantined
        for verdict in page.verdicts:
            if acks.covering(verdict):
                news.acked += 1
                continue
            if verdict.is_untested:
                news.untested.append(verdict)
                if verdict.result is not Result.FAIL:  # a failure has its observation, whatever went wrong after it
                    continue
            earlier = [one for one in history.tested(verdict.check.id, verdict.base_url) if one.run_id != run.run_id]
            flaky = ("flaky",) if history.is_flaky(verdict) else ()
            if verdict.result is Result.PASS and earlier and earlier[-1].result.is_unsettled:
                edited = ("after the check was edited",) if _was_edited(verdict, earlier) else ()
                news.recovered.append(NewsItem(verdict, edited + flaky))
            elif verdict.result.is_unsettled and not is_quarantined:
                _add_failure(news, verdict, earlier, flaky)
    return news


def _was_edited(verdict: Verdict, earlier: list[Outcome]) -> bool:
    failures = takewhile(lambda outcome: outcome.result.is_unsettled, reversed(earlier))
    return any(outcome.plan_key != verdict.plan_key for outcome in failures)


def _add_failure(news: News, verdict: Verdict, earlier: list[Outcome], flaky: tuple[str, ...]) -> None:
    if same := list(takewhile(lambda outcome: outcome.signature == verdict.signature, reversed(earlier))):
        news.continuing.append(NewsItem(verdict, (f"since {same[-1].finished:%Y-%m-%d}", *flaky)))
    else:
        differently = ("fails in another way",) if earlier and earlier[-1].result.is_unsettled else ()
        news.new.append(NewsItem(verdict, differently + flaky))
