"""A run's news as one Block Kit message. Outside text stands only in `plain_text`, where nothing pings or links."""

import html
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from specjudge.domain.grouping import grouped
from specjudge.domain.text import counted, first_few, one_line
from specjudge.domain.verdict import Result, Run, Verdict, label, tally
from specjudge.notify.news import News
from specjudge.redaction import Redactor
from specjudge.reports.causes import Finding, by_reason
from specjudge.reports.changes import NO_AGENT, Section, Topic, described
from specjudge.reports.summary import about_the_whole

Block = dict[str, Any]

# Slack documents no limit on the whole, and is reported to refuse blocks of about 12,000 characters.
_MOST_CHARACTERS = 11_000
_MOST_BLOCKS = 50
_MOST_SECTION = 2_900
_MOST_LINKS = 3
_URGENT = (Topic.NEW, Topic.DIFFERENT)


@dataclass(frozen=True)
class _Room:
    """How much of a run is spelt out. The rest is counted."""

    urgent: int  # pages or shared causes, for each of the urgent topics
    others: int  # likewise for each other topic
    lines: int  # checks under one heading, and reasons why some were not tested
    names: int  # pages in a list
    share: float = 1  # of each text's usual length


# The first that fits is sent. What is new is given up last.
_ROOMS = (
    _Room(8, 5, 4, 8), _Room(8, 2, 4, 8), _Room(6, 1, 3, 8), _Room(5, 0, 2, 5), _Room(3, 0, 2, 3, 0.6),
    _Room(1, 0, 1, 2, 0.4), _Room(0, 0, 1, 1, 0.3),
)  # fmt: skip


def slack_message(run: Run, news: News, links: Mapping[str, str], ci_url: str, redactor: Redactor) -> dict[str, Any]:
    headline = f"specjudge: {_headline(run, news)}"
    for room in _ROOMS:
        digest = _Digest(run, news, links, redactor, room)
        blocks = [{"type": "header", "text": _plain(one_line(headline, 150))}, *digest.blocks(ci_url)]
        if len(blocks) <= _MOST_BLOCKS and len(json.dumps(blocks)) <= _MOST_CHARACTERS:  # measured as it is sent
            break
    pages = digest.names(v.check.page for one in news.sections for v in one.verdicts if v.result.is_unsettled)
    text = headline + (f" ({pages})" if pages else "")
    return {"text": text, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _headline(run: Run, news: News) -> str:
    untested = {verdict.check.page for verdict in news.untested}
    told = [verdict for section in news.sections for verdict in section.verdicts]
    topics = Counter(news.changes.topic(verdict) for verdict in told if verdict.result is not Result.MANUAL_REVIEW)
    unsure = len(told) - topics.total()
    parts = [
        counted(topics[Topic.NEW], "new failure") if topics[Topic.NEW] else "",
        *(f"{topics[one]:,} {one.value.lower()}" for one in (Topic.DIFFERENT, Topic.FAILING) if topics[one]),
        f"{unsure:,} for manual review" if unsure else "",
        f"{counted(len(untested), 'page')} not tested" if untested else "",
        f"{topics[Topic.FIXED]:,} fixed" if topics[Topic.FIXED] else "",
        "the run is incomplete" if news.problems else "",
    ]
    passed = sum(verdict.result is Result.PASS for verdict in run.verdicts)
    words = ", ".join(filter(None, parts)) or f"{counted(passed, 'check')} passed"
    return f"{words} on one page" if run.cut_from else words


class _Digest:
    def __init__(self, run: Run, news: News, links: Mapping[str, str], redactor: Redactor, room: _Room) -> None:
        self._run, self._news, self._links, self._redactor, self._room = run, news, links, redactor, room

    def blocks(self, ci_url: str) -> list[Block]:
        run, news = self._run, self._news
        counts = tally(run.verdicts) + (f", {news.acked} acked" if news.acked else "")
        site = run.base_url or next((verdict.base_url for verdict in run.verdicts), "")
        build = f"build {self._text(run.build, 80)}" if run.build else ""
        handoff = f"For a coding agent: specjudge handoff --run {html.escape(one_line(run.run_id, 60))}"
        return [
            _context(_plain(" · ".join(filter(None, [self._text(site, 200), build, counts, about_the_whole(run)])))),
            *(block for one in news.sections if one.topic in _URGENT for block in self._section(one)),
            *self._untested(),
            *(block for one in news.sections if one.topic not in _URGENT for block in self._section(one)),
            _context(_plain(handoff), *([_marked(f"<{ci_url}|CI run>")] if ci_url else [])),
        ]

    def names(self, pages: Iterable[str]) -> str:
        return first_few([self._escaped(name, 30) for name in dict.fromkeys(pages)], self._room.names)

    def _text(self, text: str, most: int) -> str:
        return self._escaped(text, round(most * self._room.share))

    def _escaped(self, text: str, most: int) -> str:
        """One line, of at most `most` UTF-16 units. It is cut before it is escaped, to keep entities whole."""
        line, kept = one_line(self._redactor.text(text)), most
        while _length(escaped := html.escape(one_line(line, kept), quote=False)) > most:
            kept = kept * 3 // 4
        return escaped

    def _section(self, section: Section) -> list[Block]:
        heading, blocks = section.topic.value, [{"type": "divider"}]
        if section.topic is Topic.AGENT:
            line = f"{counted(len(section.verdicts), 'check')} on {self.names(_pages(section.verdicts))}. {NO_AGENT}"
            return [*blocks, _section(_marked(f"*{heading}*")), _lines([line])]
        # Checks that share a cause stand together, and the others stand by page, as their issues do.
        groups = grouped(section.findings, lambda one: id(one) if one.cause else one.verdicts[0].check.page)
        parts = [Finding([v for one in ones for v in one.verdicts], ones[0].cause) for ones in groups.values()]
        most = self._room.urgent if section.topic in _URGENT else self._room.others
        for part in parts[:most]:
            blocks += self._part(heading, part, in_detail=section.topic in _URGENT)
        if rest := [verdict for part in parts[most:] for verdict in part.verdicts]:
            more = counted(len(rest), "more check" if most else "check")
            blocks.append(_lines([f"{heading}: {more}, on {self.names(_pages(rest))}"]))
        return blocks

    def _part(self, heading: str, part: Finding, *, in_detail: bool) -> list[Block]:
        pages, most = _pages(part.verdicts), self._room.lines
        urls = [url for page in pages if (url := self._links.get(page))][:_MOST_LINKS]
        links = "".join(f" · <{url}|issue #{url.rpartition('/')[2]}>" for url in urls)
        lines = [self._text(described(part), 350)] if part.cause else []
        lines += [self._check(verdict, in_detail=in_detail and not part.cause) for verdict in part.verdicts[:most]]
        if len(part.verdicts) > most:
            lines.append(f"and {len(part.verdicts) - most} more")
        named = self.names(pages) if pages[1:] else self._text(pages[0], 80)
        return [_section(_marked(f"*{heading}: {named}*{links}")), _lines(lines)]

    def _check(self, verdict: Verdict, *, in_detail: bool) -> str:
        line = f"{verdict.result.mark} {self._text(verdict.check.title, 150)}"
        if notes := [label(verdict.result, verdict.cause)] * verdict.result.is_unsettled + self._news.notes(verdict):
            line += f" ({', '.join(notes)})"
        return f"{line}\n    {self._text(verdict.gist, 350)}" if in_detail else line

    def _untested(self) -> list[Block]:
        """By reason, as one outage is the reason for many pages."""
        quarantined, most = {page.name for page in self._run.pages if page.quarantined}, self._room.lines

        def named(page: str, count: int) -> str:
            return page if page in quarantined else f"{page} ({counted(count, 'check')})"

        reasons = by_reason(verdict.model_copy(update={"detail": _reason(verdict)}) for verdict in self._news.untested)
        lines = [
            self.names(named(page, len(ones)) for page, ones in grouped(one.verdicts, lambda v: v.check.page).items())
            + f": {self._text(one.cause, 250)}"
            for one in reasons[:most]
        ]
        if rest := [verdict.check.page for one in reasons[most:] for verdict in one.verdicts]:
            lines.append(f"For other reasons: {self.names(rest)}")
        problems = [self._text(problem, 500) for problem in self._news.problems[:most]]
        if more := len(self._news.problems[most:]):
            problems.append(f"and {counted(more, 'more problem')}")
        blocks = [_lines(some) for some in (lines, problems) if some]
        return [{"type": "divider"}, _section(_marked("*Not tested*")), *blocks] if blocks else []


def _pages(verdicts: Sequence[Verdict]) -> list[str]:
    return list(dict.fromkeys(verdict.check.page for verdict in verdicts))


def _reason(verdict: Verdict) -> str:
    if verdict.result is not Result.FAIL:
        return verdict.detail
    return f"It failed, and its judging was cut short. {' '.join(verdict.review.reasons) if verdict.review else ''}"


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _lines(lines: list[str]) -> Block:
    while _length("\n".join(lines)) > _MOST_SECTION:
        lines = [*lines[:-2], "…"]
    return _section(_plain("\n".join(lines)))


def _plain(escaped: str) -> Block:
    return {"type": "plain_text", "text": escaped, "emoji": False}


def _marked(text: str) -> Block:
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _section(text: Block) -> Block:
    return {"type": "section", "text": text}


def _context(*elements: Block) -> Block:
    return {"type": "context", "elements": list(elements)}
