"""The checks that an issue lists, and how a run changes them. The list lives in the issue's marker."""

import base64
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pydantic import AwareDatetime

from specjudge.domain.record import Record, digest
from specjudge.domain.text import one_line
from specjudge.domain.verdict import Result, Verdict
from specjudge.store.files import DamagedError, dump, parse

# The marker must fit in a body. Failures beyond these are listed as others leave, so none closes unseen.
MOST_LISTED = 120
_MOST_MARKER_BYTES = 1_000_000
_MARKER = re.compile(r"^<!-- specjudge:issue ([A-Za-z0-9+/=]+) -->\r?$", re.M)

Hold = Literal["skipped", "acked", "edited", "deleted"]


def site_key(base_url: str) -> str:
    return digest(base_url.rstrip("/"))[:12]


class Listed(Record):
    """A failure. Its site, scenario and plan are those it was first filed with, and only a pass with them ends it."""

    id: str
    title: str
    file: str
    site: str
    scenario: str
    plan_key: str
    signature: str
    holds: tuple[Hold, ...] = ()  # what a comment has already said of it

    @classmethod
    def of(cls, verdict: Verdict) -> "Listed":
        return cls(
            id=verdict.check.id,
            title=one_line(verdict.check.title, 60),
            file=verdict.check.file,
            site=site_key(verdict.base_url),
            scenario=verdict.check.scenario,
            plan_key=verdict.plan_key,
            signature=verdict.signature,
        )


class Listing(Record):
    page: str
    run_id: str  # the run that last wrote the issue
    started: AwareDatetime
    checks: tuple[Listed, ...]

    @property
    def marker(self) -> str:
        """Encoded, so that no text in it can end the comment or mention anyone."""
        packed = zlib.compress(dump(self).encode(errors="replace"), 9)
        return f"<!-- specjudge:issue {base64.b64encode(packed).decode()} -->"


def listing_in(body: str) -> Listing | None:
    """Page text starts a line only inside a fence, so a marker counts only above the first one."""
    if not (found := _MARKER.search(body.partition("```")[0])):
        return None
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(found[1]), _MOST_MARKER_BYTES)
        return parse(Listing, text, "An issue's marker")
    except (ValueError, zlib.error, DamagedError):
        return None


def with_marker(body: str, listing: Listing) -> str:
    return _MARKER.sub(lambda _: listing.marker, body, count=1)


@dataclass
class Changes:
    checks: list[Listed] = field(default_factory=list)  # the list from now on
    added: list[Listed] = field(default_factory=list)
    changed: list[Listed] = field(default_factory=list)
    fixed: list[Listed] = field(default_factory=list)
    held: list[Listed] = field(default_factory=list)  # for a reason not given before, the last of `holds`

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.changed or self.fixed or self.held)


@dataclass(frozen=True)
class Findings:
    """What one run says of the checks that an issue may list."""

    site: str
    verdicts: Mapping[str, Verdict]  # by check id
    to_file: Sequence[Verdict]
    is_acked: Callable[[Verdict], bool]
    is_deleted: Callable[[Listed], bool]  # asked only of a check that has no verdict
    failed_since: Callable[[Verdict], bool]  # in a later run than this one


def changes(listed: Sequence[Listed], findings: Findings) -> Changes:
    result = Changes()
    failing = {verdict.check.id: Listed.of(verdict) for verdict in findings.to_file}
    for old in listed:
        one, verdict = old, findings.verdicts.get(old.id)
        if old.site != findings.site:
            if old.id in failing and failing[old.id].signature == old.signature:
                del failing[old.id]
        elif now := failing.pop(old.id, None):
            if now.signature != old.signature:
                one = old.model_copy(update={"signature": now.signature})
                result.changed.append(one)
        elif hold := _hold(old, verdict, findings):
            if hold not in old.holds:
                one = old.model_copy(update={"holds": (*old.holds, hold)})
                result.held.append(one)
        elif verdict and _passed(verdict) and not findings.failed_since(verdict):
            result.fixed.append(old)
            continue
        result.checks.append(one)
    already = {(one.id, one.site) for one in listed}
    fresh = [one for one in failing.values() if (one.id, one.site) not in already]
    result.added = fresh[: max(MOST_LISTED - len(result.checks), 0)]
    result.checks += result.added
    return result


def _passed(verdict: Verdict) -> bool:
    return verdict.result is Result.PASS and not verdict.is_untested


def _hold(listed: Listed, verdict: Verdict | None, findings: Findings) -> Hold | None:
    if not verdict:
        return "deleted" if findings.is_deleted(listed) else None
    if verdict.result is Result.SKIP:
        return "skipped"
    if findings.is_acked(verdict):
        return "acked"
    judged_as = (verdict.plan_key, verdict.check.scenario, site_key(verdict.base_url))
    is_same = judged_as == (listed.plan_key, listed.scenario, listed.site)
    return "edited" if _passed(verdict) and not is_same else None
