"""A run's news as one Block Kit message. Outside text stands only in `plain_text`, where nothing pings or links."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from specjudge.domain.grouping import grouped
from specjudge.domain.text import counted, first_few, one_line
from specjudge.domain.verdict import Result, Run, Verdict, label, tally
from specjudge.notify.news import News, NewsItem
from specjudge.redaction import Redactor

Block = dict[str, Any]

# With two blocks for each page in detail, these stay under Slack's 50 blocks.
_MOST_PAGES = {"New": 8, "Continuing": 5, "Recovered": 3}
_MOST_CHECKS, _MOST_REASONS = 4, 5
_MOST_SECTION = 2_900


def slack_message(run: Run, news: News, links: Mapping[str, str], ci_url: str, redactor: Redactor) -> dict[str, Any]:
    digest = _Digest(links, redactor)
    headline = _headline(run, news)
    counts = tally(run.verdicts) + (f", {news.acked} acked" if news.acked else "")
    site = run.base_url or next((verdict.base_url for verdict in run.verdicts), "")
    about = [digest.text(site, 200), f"build {digest.text(run.build, 80)}" if run.build else "", counts]
    blocks = [
        {"type": "header", "text": _plain(f"specjudge: {headline}")},
        _context(_plain(" · ".join(filter(None, about)))),
        *digest.group("New", news.new),
        *digest.group("Continuing", news.continuing),
        *digest.untested(run, news),
        *digest.group("Recovered", news.recovered),
        _context(
            _plain(f"Run {digest.text(run.run_id, 60)}. For a coding agent: specjudge handoff"),
            *([_marked(f"<{ci_url}|CI run>")] if ci_url else []),
        ),
    ]
    pages = digest.names(item.verdict.check.page for item in (*news.new, *news.continuing))
    text = f"specjudge: {headline}" + (f" ({pages})" if pages else "")
    return {"text": text, "blocks": blocks, "unfurl_links": False, "unfurl_media": False}


def _headline(run: Run, news: News) -> str:
    untested = {verdict.check.page for verdict in news.untested}
    new, old = (sum(item.verdict.result is Result.FAIL for item in items) for items in (news.new, news.continuing))
    unsure = len(news.new) + len(news.continuing) - new - old
    parts = [
        counted(new, "new failure") if new else "",
        f"{old:,} still failing" if old else "",
        f"{unsure:,} for manual review" if unsure else "",
        f"{counted(len(untested), 'page')} not tested" if untested else "",
        f"{len(news.recovered):,} recovered" if news.recovered else "",
        "the run is incomplete" if news.problems else "",
    ]
    passed = sum(verdict.result is Result.PASS for verdict in run.verdicts)
    return ", ".join(filter(None, parts)) or f"{counted(passed, 'check')} passed"


class _Digest:
    def __init__(self, links: Mapping[str, str], redactor: Redactor) -> None:
        self._links, self._redactor = links, redactor

    def text(self, text: str, most: int) -> str:
        """One escaped line, of at most `most` UTF-16 units. It is cut before it is escaped, to keep entities whole."""
        line, kept = one_line(self._redactor.text(text)), most
        while _length(escaped := html.escape(one_line(line, kept), quote=False)) > most:
            kept = kept * 3 // 4
        return escaped

    def names(self, pages: Iterable[str]) -> str:
        return first_few([self.text(name, 30) for name in dict.fromkeys(pages)], 8)

    def group(self, heading: str, items: Sequence[NewsItem]) -> list[Block]:
        worst_first = sorted(items, key=lambda item: list(Result).index(item.verdict.result))
        pages = list(grouped(worst_first, lambda item: item.verdict.check.page).items())
        blocks: list[Block] = [{"type": "divider"}] if pages else []
        for name, ones in pages[: _MOST_PAGES[heading]]:
            url = self._links.get(name, "")
            link = f" · <{url}|issue #{url.rpartition('/')[2]}>" if url else ""
            lines = [self._check(item, in_detail=heading == "New") for item in ones[:_MOST_CHECKS]]
            if len(ones) > _MOST_CHECKS:
                lines.append(f"and {len(ones) - _MOST_CHECKS} more")
            blocks += [_section(_marked(f"*{heading}: {self.text(name, 80)}*{link}")), _lines(lines)]
        if rest := [name for name, _ in pages[_MOST_PAGES[heading] :]]:
            blocks.append(_lines([f"{heading}, on {counted(len(rest), 'more page')}: {self.names(rest)}"]))
        return blocks

    def _check(self, item: NewsItem, *, in_detail: bool) -> str:
        verdict = item.verdict
        line = f"{verdict.result.mark} {self.text(verdict.check.title, 150)}"
        notes = (label(verdict.result, verdict.cause), *item.notes) if verdict.result.is_unsettled else item.notes
        if notes:
            line += f" ({', '.join(notes)})"
        return f"{line}\n    {self.text(verdict.gist, 350)}" if in_detail else line

    def untested(self, run: Run, news: News) -> list[Block]:
        """By reason, as one outage is the reason for many pages."""
        quarantined = {page.name for page in run.pages if page.quarantined}

        def named(page: str, count: int) -> str:
            return page if page in quarantined else f"{page} ({counted(count, 'check')})"

        reasons = list(grouped(news.untested, _reason).items())
        lines = [
            self.names(named(page, len(ones)) for page, ones in grouped(verdicts, lambda v: v.check.page).items())
            + f": {self.text(reason, 250)}"
            for reason, verdicts in reasons[:_MOST_REASONS]
        ]
        if rest := [verdict.check.page for _, verdicts in reasons[_MOST_REASONS:] for verdict in verdicts]:
            lines.append(f"For other reasons: {self.names(rest)}")
        problems = [self.text(problem, 500) for problem in news.problems[:_MOST_REASONS]]
        blocks = [_lines(some) for some in (lines, problems) if some]
        return [{"type": "divider"}, _section(_marked("*Not tested*")), *blocks] if blocks else []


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
