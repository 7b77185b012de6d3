"""Runs built as records, and stored as a real run would be."""

import random
import struct
import zlib
from datetime import UTC, datetime, timedelta

from specjudge.domain.check import Check, Policy
from specjudge.domain.errors import Exit
from specjudge.domain.plan import Clause, Excerpt, Gap, Plan, Step
from specjudge.domain.record import digest
from specjudge.domain.verdict import (
    Blocked,
    Cause,
    Diagnosis,
    Downgrade,
    NetworkCall,
    Observation,
    Result,
    Review,
    Run,
    StepTaken,
    Verdict,
)
from specjudge.domain.vocabulary import Action
from specjudge.store.acks import Ack, Acks, today
from specjudge.store.files import write
from specjudge.store.runs import Runs

SITE = "https://staging.example.com"
HOSTILE = (
    "</script></style></pre><img src=x onerror=document.title='owned'><script>document.title='owned'</script>"
    "\"'> ]]> ``` | @everyone [link](https://example.com) {{ 7 * 7 }} $(touch owned)\n# heading\x00\x1b[31m\u202e\uffff"
)
_CAUSES = {"fail": Cause.PRODUCT_DEFECT, "manual_review": Cause.SPEC_GAP}


def seen(clause="c1", held=True, **fields):
    usual = {"locator": 'getByTestId("total")', "matcher": "toHaveText", "expected": 'toHaveText("$145.00")'}
    actual = '"$145.00"' if held else '"$116.00"'
    return Observation(clause=clause, held=held, **{**usual, "actual": actual, "url": f"{SITE}/billing", **fields})


def verdict(title, result="pass", page="billing", clauses=1, **fields):
    file = f"e2e/{page}.spec.ts"
    check_id = f"check-{digest(page, title)[:10]}"
    check = Check(id=check_id, page=page, scenario="ACTIVE", title=title, file=file, line=10, policy=Policy.READONLY)
    goto = Step(id="s1", text="open /billing", file=file, line=11, source="", action=Action(kind="goto", values=("/",)))
    thens = [Clause(id=f"c{n}", text=f"clause {n}", file=file, line=11 + n, source="") for n in range(1, clauses + 1)]
    lines = ["test('a', async ({ page }) => {", "  await page.goto('/');", *(f"  await then{c.id}();" for c in thens)]
    source = Excerpt(file=file, line=10, text="\n".join([*lines, "});"]))
    was_judged = result != "skip"
    usual = {
        "check": check,
        "plan": Plan(items=(goto, *thens), sources=(source,)),
        "plan_key": "key",
        "base_url": SITE,
        "cause": _CAUSES.get(result, Cause.NONE),
        "decided_by": "probe" if was_judged else "policy",
        "detail": f"The detail of {title}.",
        "observations": (seen(held=result == "pass"),) * was_judged,
        "steps": (StepTaken(item="s1", text=goto.text, by="spec"),) * was_judged,
        "seconds": 1.25 * was_judged,
    }
    return Verdict(result=Result(result), **usual | fields)


def site_down(title, page="billing"):
    return verdict(title, "manual_review", page, cause=Cause.ENVIRONMENT_DEFECT, detail="The site can't be reached.")


def out_of_budget(title):
    return verdict(title, "manual_review", cause=Cause.HARNESS_DEFECT, detail="No budget left.", exit=Exit.NOT_TESTED)


def on_error_page(title, page="team", status=500):
    start = NetworkCall(method="GET", url=f"{SITE}/{page}", kind="document", status=status)
    detail = f"The start page is an error: {start}."
    return verdict(title, "fail", page, start=start, failed_calls=(start,), detail=detail, observations=())


def saying_everywhere(text):
    """A failure with every part filled in, and each piece of outside text set to `text`."""
    plain = verdict(text, "fail", page=text, clauses=2)
    gap = Gap(id="g1", text=text, file=text, line=1, source=text, nature="act", reason=text)
    items = (*(item.model_copy(update={"text": text}) for item in plain.plan.items), gap)
    quoted = dict.fromkeys(("locator", "expected", "actual", "url"), text)
    update = {
        "check": plain.check.model_copy(update={"suite": (text,), "scenario": text}),
        "plan": Plan(items=items, sources=(Excerpt(file=plain.check.file, line=12, text=text),)),
        "decided_by": "agent",
        **dict.fromkeys(("detail", "summary", "base_url"), text),
        "observations": (seen(held=False, **quoted), seen("c2", basis="judged", opinion=text, **quoted)),
        "steps": (StepTaken(item="s1", text=text, by="agent", note=text),),
        "blocked": (Blocked(kind="write", request=text, owner="step", hint=text),),
        "failed_calls": (NetworkCall(method="GET", url=text, kind="fetch", error=text),),
        "console_errors": (text,),
        "floors": (Downgrade(name="binding_failure_stands", before="pass", after="fail PRODUCT_DEFECT"),),
        "review": Review(outcome="confirmed", reasons=(text,), samples=3, refuted_by=1),
        "diagnosis": Diagnosis(cause=text, file=text, line=7, code=text, fix=text, confidence="high"),
    }
    return plain.model_copy(update=update)


def png(width, height=8):
    """Noise, so that it is as large as it looks."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    rows = b"".join(b"\0" + random.randbytes(width) for _ in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")


def run_of(*verdicts, run_id="run-1", hours_ago=0, **fields):
    finished = datetime.now(UTC) - timedelta(hours=hours_ago)
    times = {"started": finished - timedelta(seconds=75), "finished": finished}
    return Run(run_id=run_id, verdicts=verdicts, **{"base_url": SITE, **times, **fields})


def store(root, *verdicts, files=None, **fields):
    """`files` is every verdict's evidence, by name."""
    runs = Runs(root)
    run_id = f"run-{len(runs.entries()) + 1}"

    def with_files(one):
        paths = [runs.evidence_folder(run_id, one.check.id) / name for name in files]
        for path in paths:
            write(path, files[path.name])
        return one.model_copy(update={"evidence": tuple(path.relative_to(root).as_posix() for path in paths)})

    run = run_of(*(map(with_files, verdicts) if files else verdicts), run_id=run_id, **fields)
    runs.save(run)
    return run


def ack(root, one, reason="Fixed in the next release", days=7):
    until = today() + timedelta(days=days)
    Acks(root).add([Ack(check=one.check.id, signature=one.signature, reason=reason, until=until)])
