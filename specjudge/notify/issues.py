"""One GitHub issue for each page: opened, updated, closed and reopened by runs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from specjudge.domain.errors import UnusableError, UsageError
from specjudge.domain.verdict import Cause, PageResult, Result, Run, Verdict
from specjudge.notify import issue_text
from specjudge.notify.environment import ci_run_url, github_target, has_github_token
from specjudge.notify.github import GitHubError, Issue, Repository
from specjudge.notify.links import remember_links
from specjudge.notify.listing import Changes, Findings, Listing, changes, listing_in, site_key, with_marker
from specjudge.redaction import Redactor
from specjudge.reports.handoff import Handoff
from specjudge.reports.markdown import size
from specjudge.store.acks import Acks
from specjudge.store.history import History
from specjudge.store.runs import Runs

LABEL, FLAKY_LABEL = "qa:verdict", "qa:flaky"
_MOST_LABEL_CHARACTERS = 50
_OUR_LABELS = {
    LABEL: {"color": "d93f0b", "description": "Filed by specjudge, which finds its issues by this label"},
    FLAKY_LABEL: {"color": "fbca04", "description": "A check's result keeps flipping"},
}

Known = dict[str, tuple[Issue, Listing]]  # by page


@dataclass(frozen=True)
class IssueSettings:
    labels: tuple[str, ...] = ()
    footer: str = ""
    only_fail: bool = False
    include_harness: bool = False
    allow_public: bool = False
    dry_run: bool = False
    page: str | None = None  # the run was cut down to this page

    def __post_init__(self) -> None:
        for name in self.labels:
            if not 0 < len(name.strip()) <= _MOST_LABEL_CHARACTERS or "," in name:
                limit = f"1 to {_MOST_LABEL_CHARACTERS} characters, and no comma"
                raise UsageError(f'The label "{name}" (--label, or [issues] labels) must have {limit}.')
        if size(self.footer) > issue_text.MOST_FOOTER_BYTES:
            raise UsageError(f"[issues] footer is longer than {issue_text.MOST_FOOTER_BYTES:,} bytes. Shorten it.")


@dataclass(frozen=True)
class Filed:
    """What became of one page's issue."""

    page: str
    outcome: str = ""
    url: str = ""
    error: str = ""
    preview: tuple[str, ...] = ()  # what a dry run would have sent


@dataclass(frozen=True)
class _Write:
    verb: str
    body: str
    labels: list[str]  # those to add
    comment: str = ""


_DONE = {"open": "opened", "update": "updated", "close": "closed", "reopen": "reopened"}
_STATES = {
    "close": {"state": "closed", "state_reason": "completed"},
    "reopen": {"state": "open", "state_reason": "reopened"},
}


def file_issues(
    run: Run, root: Path, settings: IssueSettings, redactor: Redactor, warn: Callable[[str], None]
) -> list[Filed]:
    clerk = _Clerk(run, root, settings, redactor)
    if settings.dry_run and not has_github_token():
        warn("GITHUB_TOKEN is not set, so this dry run assumes that there are no issues yet.")
        return clerk.file_all(None, {})
    repository = Repository(github_target())
    if repository.is_public and not settings.allow_public:
        raise UnusableError(
            f"{repository.name} is public, and issues quote the site's pages. Nothing was filed. "
            "Name a private repository in GITHUB_REPOSITORY, or pass --allow-public."
        )
    filed = clerk.file_all(None if settings.dry_run else repository, _our_issues(repository))
    if not settings.dry_run:
        remember_links(root, {one.page: one.url for one in filed if one.url})
    return filed


def _our_issues(repository: Repository) -> Known:
    """Anyone can write a marker. Only the team can label an issue, and only the token's owner can be its author."""
    login = repository.own_login()
    issues = [issue for issue in repository.issues(labels=LABEL, state="all") if LABEL in issue.labels]
    issues += [issue for issue in repository.issues(creator=login, state="open") if issue.author == login]
    known: Known = {}
    for issue in sorted(issues, key=lambda issue: (not issue.is_open, issue.number)):
        if listing := listing_in(issue.body):
            known.setdefault(listing.page, (issue, listing))
    return known


class _Clerk:
    def __init__(self, run: Run, root: Path, settings: IssueSettings, redactor: Redactor) -> None:
        verdicts = tuple(map(redactor.data, run.verdicts))
        self._run = run.model_copy(update={"verdicts": verdicts, "build": redactor.text(run.build)})
        self._root, self._settings, self._footer = root, settings, redactor.text(settings.footer.strip())
        self._pages = {page.name: page for page in self._run.pages}
        self._verdicts = {verdict.check.id: verdict for verdict in verdicts}
        self._acks = Acks(root)
        self._history, self._all_history = History(Runs(root), until=run.run_id), History(Runs(root))
        self._handoff = Handoff(self._run, root, redactor)

    def file_all(self, repository: Repository | None, known: Known) -> list[Filed]:
        """Without a repository, nothing is sent."""
        filed = []
        for name in sorted(name for name in {*self._pages, *known} if self._settings.page in (None, name)):
            issue, listing = known.get(name, (None, None))
            url = issue.url if issue else ""
            decision = self._decide(name, issue, listing)
            if isinstance(decision, str):
                if decision:
                    filed.append(Filed(name, decision, url))
            elif not repository:
                labels = f"Labels to add: {', '.join(decision.labels)}" if decision.labels else ""
                texts = ("" if issue else f"Title: {issue_text.title(name)}", labels, decision.body, decision.comment)
                filed.append(Filed(name, f"would {decision.verb} an issue", url, preview=tuple(filter(None, texts))))
            else:
                try:
                    filed.append(_send(repository, name, issue, decision))
                except UnusableError as error:
                    filed.append(Filed(name, url=url, error=str(error)))
        return filed

    def _decide(self, name: str, issue: Issue | None, listing: Listing | None) -> _Write | str:
        """What to write, or why nothing is (empty where that is no news)."""
        page, run = self._pages.get(name), self._run
        listed = listing.checks if listing and issue and issue.is_open else ()
        if page and page.quarantined:
            return "not tested, so left alone"
        findings = self._findings(page)
        change = changes(listed, findings)
        if change.is_empty:
            if not (page and listed):
                return self._why_not_filed(page)
            is_elsewhere = all(one.site != findings.site for one in listed)
            return "left alone, as its issue is about another base URL" if is_elsewhere else "unchanged"
        if listing and run.started < listing.started:
            return f"left alone, as the later run {listing.run_id} wrote its issue"
        if listing and not listed and listing.run_id == run.run_id and set(change.checks) <= set(listing.checks):
            return "left closed until a later run fails"
        updated = Listing(page=name, run_id=run.run_id, started=run.started, checks=tuple(change.checks))
        verb = "open" if not issue else "reopen" if not issue.is_open else "update" if change.checks else "close"
        if page and findings.to_file:
            body = issue_text.body(updated, page, findings.to_file, self._handoff, ci_run_url(), self._footer)
        else:  # the last account of the failure stays
            body = with_marker(issue.body if issue else "", updated)
        comment = issue_text.comment(change, run, ci_run_url(), reopens=verb == "reopen") if issue else ""
        return _Write(verb, body, self._missing_labels(issue, change), comment)

    def _findings(self, page: PageResult | None) -> Findings:
        return Findings(
            site=site_key(page.verdicts[0].base_url if page else self._run.base_url),
            verdicts=self._verdicts,
            to_file=[v for v in page.verdicts if v.result.is_unsettled and not self._excuse(v)] if page else [],
            is_acked=lambda verdict: bool(self._acks.covering(verdict)),
            # A page or a check may be missing from a run only because it wasn't asked for.
            is_deleted=lambda listed: (
                listed.id not in self._run.left_out if page else not (self._root / listed.file).exists()
            ),
            failed_since=self._failed_since,
        )

    def _excuse(self, verdict: Verdict) -> str:
        """Why an unsettled check is not filed. Empty if it is."""
        if self._acks.covering(verdict):
            return "acked"
        if verdict.result is not Result.FAIL and verdict.is_untested:
            return "not tested"
        if verdict.cause is Cause.HARNESS_DEFECT and not self._settings.include_harness:
            return "a harness defect; see --include-harness"
        return "manual_review; see --issue-on" if self._settings.only_fail and verdict.result is not Result.FAIL else ""

    def _why_not_filed(self, page: PageResult | None) -> str:
        excuses = [self._excuse(v) for v in (page.verdicts if page else ()) if v.result.is_unsettled]
        return f"not filed ({', '.join(dict.fromkeys(excuses))})" if excuses else ""

    def _failed_since(self, verdict: Verdict) -> bool:
        """The same failure again writes nothing, so the issue alone can't tell that a pass is out of date."""
        outcomes = self._all_history.tested(verdict.check.id, verdict.base_url)
        return any(outcome.finished > self._run.finished and outcome.result.is_unsettled for outcome in outcomes)

    def _missing_labels(self, issue: Issue | None, change: Changes) -> list[str]:
        verdicts = [self._verdicts[one.id] for one in (*change.checks, *change.fixed) if one.id in self._verdicts]
        flaky = [FLAKY_LABEL] if any(map(self._history.is_flaky, verdicts)) else []
        wanted = {name.strip().lower(): name.strip() for name in (LABEL, *self._settings.labels, *flaky)}
        return [name for key, name in wanted.items() if not issue or key not in issue.labels]


def _send(repository: Repository, page: str, issue: Issue | None, write: _Write) -> Filed:
    repository.ensure_labels({"name": name, "color": "ededed", **_OUR_LABELS.get(name, {})} for name in write.labels)
    filed = Filed(page, _DONE[write.verb])
    if not issue:
        created = _create(repository, page, write)
        dropped = " without labels, as the token has no push access" if LABEL not in created.labels else ""
        return replace(filed, outcome=filed.outcome + dropped, url=created.url)
    repository.edit(issue.number, body=write.body, **_STATES.get(write.verb, {}))
    repository.comment(issue.number, write.comment)
    if write.labels:
        repository.add_labels(issue.number, write.labels)
    return replace(filed, url=issue.url)


def _create(repository: Repository, page: str, write: _Write) -> Issue:
    """Sent once only: after a 502 the issue may exist, or be about to."""
    try:
        return repository.create(issue_text.title(page), write.body, write.labels)
    except GitHubError as error:
        if not error.may_have_worked:
            raise
        time.sleep(1)
        if found := _our_issues(repository).get(page):
            return found[0]
        raise UnusableError(f"{error} The issue was not opened. Run `specjudge issues` again.") from None
