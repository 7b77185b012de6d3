"""A check's evidence files. Everything is redacted on its way here."""

import asyncio
import json
from collections.abc import Iterable
from pathlib import Path

from specjudge.browser.snapshots import PageSnapshot
from specjudge.browser.trace import RawTrace
from specjudge.domain.record import SCHEMA
from specjudge.domain.verdict import NetworkCall, Verdict
from specjudge.execution.check_run import CheckRun
from specjudge.redaction import Redactor
from specjudge.store.files import write

_MESSAGES_IN_VERDICT = 10


async def keep_evidence(
    verdict: Verdict,
    run: CheckRun,
    snapshot: PageSnapshot | None,
    raw_trace: Path | None,
    video: Path | None,
    folder: Path,
    root: Path,
) -> Verdict:
    """Gives the verdict redacted, and with the paths of its files."""
    redactor = run.session.redactor
    files: dict[str, str | bytes] = {}
    if raw_trace:
        trace = await asyncio.to_thread(RawTrace, raw_trace)
        trace.teach(redactor)
        files["trace.zip"], files["network.har"] = await asyncio.to_thread(trace.cleaned, redactor)
    if video and video.exists():
        files["video.mp4"] = video.read_bytes()
    streams = run.session.traffic.streams
    if verdict.result.is_unsettled:
        verdict = verdict.model_copy(update={"stream_messages": tuple(streams.lines(_MESSAGES_IN_VERDICT))})
    verdict = _shortened(redactor.data(verdict))
    log = verdict.model_dump(mode="json", include={"steps", "observations", "blocked", "floors"})
    files = {
        "screenshot.png": snapshot.picture if snapshot else b"",
        "snapshot.yml": redactor.text(snapshot.aria) if snapshot else "",
        "steps.json": json.dumps({"schema": SCHEMA, **log}, ensure_ascii=False, indent=1),
        "console.txt": _lines(verdict.console_errors, redactor) or "No console errors.\n",
        "network.txt": _lines(run.session.traffic.calls, redactor) or "No calls.\n",
        "streams.txt": _lines(redactor.data(streams.lines()), redactor),
        **run.evidence.pictures,
        **files,
    }
    kept = [folder / name for name, content in files.items() if content]
    for path in kept:
        write(path, files[path.name])
    return verdict.model_copy(update={"evidence": tuple(path.relative_to(root).as_posix() for path in kept)})


def _lines(things: Iterable[str | NetworkCall], redactor: Redactor) -> str:
    return redactor.text("".join(f"{thing}\n" for thing in things))


def _shortened(verdict: Verdict) -> Verdict:
    """A matcher on a whole page finds a whole page. Cut only after redacting, so that no half of a secret is left."""

    def cut(text: str, most: int) -> str:
        return text if len(text) <= most else f"{text[: most - 600]} … {text[-600:]}"

    observations = tuple(seen.model_copy(update={"actual": cut(seen.actual, 4_100)}) for seen in verdict.observations)
    return verdict.model_copy(
        update={"observations": observations, "detail": cut(verdict.detail, 3_000 if verdict.blocked else 1_500)}
    )
