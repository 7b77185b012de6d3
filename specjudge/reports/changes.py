"""What changed since the last run, in the order in which a reader should take it. Every format leads with this."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from specjudge.domain.grouping import grouped
from specjudge.domain.text import counted
from specjudge.domain.verdict import Cause, Result, Run, Verdict, label
from specjudge.reports.causes import Finding, by_reason, by_shared_cause
from specjudge.reports.drift import drifted_routes
from specjudge.store.acks import Acks
from specjudge.store.history import History, Trend

_WHO_ACTS = {
    Cause.PRODUCT_DEFECT: "For the app's developers: the site doesn't do what the spec says.",
    Cause.SPEC_GAP: "For the spec's author: the test doesn't fit this site as it is written.",
    Cause.ENVIRONMENT_DEFECT: "For whoever runs the site: it, or the session, was unusable.",
    Cause.HARNESS_DEFECT: "For whoever runs specjudge: it could not settle the check.",
}
NO_AGENT = "For whoever runs specjudge: set ANTHROPIC_API_KEY, and leave out --agent none, to turn the agent on."


class Topic(Enum):
    """Most urgent first."""

    NEW = "New"
    DIFFERENT = "Failing differently"
    UNTESTED = "Not tested"
    FAILING = "Still failing"
    FIXED = "Fixed"
    ACKED = "Acked"
    REVIEW = "Still to review"
    AGENT = "Waiting for an agent"


_MAY_SHARE_A_CAUSE = (Topic.NEW, Topic.DIFFERENT, Topic.FAILING, Topic.REVIEW)


@dataclass(frozen=True)
class Section:
    topic: Topic
    findings: Sequence[Finding]

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for finding in self.findings for verdict in finding.verdicts]


def who_acts(verdict: Verdict) -> str:
    return NO_AGENT if verdict.waits_for_agent else _WHO_ACTS.get(verdict.cause, "")


class Changes:
    def __init__(self, run: Run, history: History, acks: Acks | None) -> None:
        self._run, self._acks = run, acks
        self.drift = drifted_routes(run.verdicts, acks.signatures if acks else ())
        self._trends = {verdict.check.id: history.trend(verdict) for verdict in run.verdicts}

    def trend(self, verdict: Verdict) -> Trend:
        return self._trends[verdict.check.id]

    def topic(self, verdict: Verdict) -> Topic | None:
        """None where there is nothing to tell."""
        change = self.trend(verdict).change
        if not verdict.result.is_unsettled:
            return Topic.FIXED if change else None
        if not change:
            return Topic.UNTESTED
        if self._acks and self._acks.covering(verdict):
            return Topic.ACKED
        # One that needed no agent to pass last time has met a change in the site.
        if verdict.waits_for_agent and not (change == "new" and self.trend(verdict).streak):
            return Topic.AGENT
        if change == "same":
            return Topic.FAILING if verdict.result is Result.FAIL else Topic.REVIEW
        return Topic.NEW if change == "new" else Topic.DIFFERENT

    def note(self, verdict: Verdict) -> str:
        """A check's past, in a few words."""
        trend = self.trend(verdict)
        if not trend.change or not trend.streak:
            return "judged for the first time" if trend.change else ""
        first, last = trend.streak[0], trend.streak[-1]
        state = "failing" if last.result is Result.FAIL else "unsettled"
        since = f"{state} since {first.finished:%Y-%m-%d}"
        is_edited = any(
            one.plan_key != verdict.plan_key for one in trend.streak if one is last or one.result is Result.FAIL
        )
        if trend.change == "new":
            return f"last passed {last.finished:%Y-%m-%d}" + (", then edited" * (last.plan_key != verdict.plan_key))
        if trend.change == "same":
            return since
        if trend.change == "fixed":
            return f"was {since}" + (", passes after the check was edited" * is_edited)
        if (last.result, last.cause) == (verdict.result, verdict.cause):
            return f"{since}, now at another line"
        return f"was {label(last.result, last.cause)}"

    @cached_property
    def counts(self) -> dict[Topic, int]:
        """Of checks, each under its own topic."""
        topics = grouped(self._run.verdicts, self.topic)
        return {topic: len(topics[topic]) for topic in Topic if topic in topics}

    @property
    def summary(self) -> str:
        return ", ".join(f"{count:,} {topic.value.lower()}" for topic, count in self.counts.items())

    @cached_property
    def sections(self) -> list[Section]:
        """Checks that share a cause stand together, under the topic of the most urgent."""
        ordered = sorted((v for page in self._run.pages for v in page.verdicts), key=lambda verdict: verdict.rank)
        topics = grouped(ordered, self.topic)
        failures = [verdict for topic in _MAY_SHARE_A_CAUSE for verdict in topics.get(topic, ())]
        passes = (v for v in (self._run.cut_from or self._run).verdicts if v.result is Result.PASS)
        findings = [*by_shared_cause(failures, passes), *by_reason(topics.get(Topic.UNTESTED, ()))]
        findings += [Finding([one]) for topic in (Topic.FIXED, Topic.ACKED) for one in topics.get(topic, ())]
        findings += [Finding(topics[Topic.AGENT], NO_AGENT)] if Topic.AGENT in topics else []
        placed = grouped(sorted(findings, key=self._order), lambda finding: self.topic(finding.verdicts[0]))
        return [Section(topic, placed[topic]) for topic in Topic if topic in placed]

    def _order(self, finding: Finding) -> tuple[bool, int, float]:
        """Failures before doubts, then the widest, then the newest."""
        trend = self.trend(finding.verdicts[0])
        began = trend.streak[0].finished if trend.streak and trend.change != "new" else self._run.finished
        return (
            all(one.result is not Result.FAIL for one in finding.verdicts),
            -len(finding.verdicts),
            -began.timestamp(),
        )


def described(finding: Finding) -> str:
    """The line above checks that belong together."""
    return f"{counted(len(finding.verdicts), 'check')}: {finding.cause}"
