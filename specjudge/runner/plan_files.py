"""Plans on disk, as JSON and Markdown."""

import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from specjudge.agent.wording import Worded, Wording, problems_in, worded
from specjudge.domain.check import Check
from specjudge.domain.plan import Clause, Gap, Plan, Planned
from specjudge.domain.record import Record
from specjudge.planning.prepare import plan_key
from specjudge.redaction import Redactor
from specjudge.runner.typed_values import with_typed_values, without_typed_values
from specjudge.store.files import FOLDER, DamagedError, dump, load, write


class StoredPlan(Record):
    key: str
    check: Check
    plan: Plan  # without the source, secrets, or anything that it types


def without_secrets(planned: Planned, redactor: Redactor) -> Planned:
    """And without the source, which only models and reports need."""
    plan = planned.plan
    typed = (str(value) for action in plan.actions for value in action.values)  # some come from JSON files
    return redactor.record(planned.without_sources(), chain((excerpt.text for excerpt in plan.sources), typed))


class Plans:
    def __init__(self, root: Path, redactor: Redactor) -> None:
        self._redactor = redactor
        self._folder = root / FOLDER / "plans"

    def current(self, draft: Planned) -> Planned | None:
        """The draft with its stored wording, or None if the source has changed since it was planned."""
        try:
            stored = load(StoredPlan, self._folder / f"{draft.check.id}.json")
        except DamagedError:
            return None
        if stored.key != plan_key(draft):
            return None
        if stored.plan.author == "rules":
            return draft
        # Only words are taken from the file: an edit to it can't change what is measured.
        lines = {item.id: item.line for item in draft.plan.items if draft.plan.needs_words(item)}
        items = [
            Worded.model_construct(
                id=i.id,
                line=lines[i.id],
                text=with_typed_values(i.text, draft.plan),
                judged=isinstance(i, Clause) and i.judged,
            )
            for i in stored.plan.items
            if i.id in lines
        ]
        wording = Wording(items=items, stop=stored.plan.stop)
        return None if problems_in(wording, draft) else worded(draft, wording)

    def save(self, planned: Planned) -> None:
        plan = without_typed_values(planned.without_sources().plan).model_copy(update={"sources": planned.plan.sources})
        stored = without_secrets(Planned(check=planned.check, plan=plan), self._redactor)
        record = StoredPlan(key=plan_key(planned), **dict(stored))
        text = dump(record, indent=1)
        path = self._folder / f"{planned.check.id}.json"
        if not path.is_file() or path.read_bytes() != text.encode(errors="replace"):
            write(path.with_suffix(".md"), markdown(record.check, record.plan))
            write(path, text)

    def keep_only(self, check_ids: Iterable[str]) -> None:
        kept = set(check_ids)
        for path in self._folder.glob("*.*"):
            if path.suffix in (".json", ".md") and path.stem not in kept:
                path.unlink(missing_ok=True)


def markdown(check: Check, plan: Plan) -> str:
    lines = [f"# {_plain(check.title)}", "", f"{_plain(check.where)} · {check.policy} · {_plain(check.scenario)}", ""]
    if plan.examples:
        lines += ["The spec's literals are examples from its mocks.", ""]
    for item in plan.items:
        if item.id == plan.stop:
            lines.append("- *The check stops here, before the confirming step.*")
        marks = [item.where, "optional"] if item.optional else [item.where]
        marks += [f"gap: {item.reason}"] if isinstance(item, Gap) else []
        marks += ["judged"] if isinstance(item, Clause) and item.judged else []
        lines.append(f"- **{plan.keyword(item)}** {_plain(item.text)} ({_plain('; '.join(marks))})")
    lines += [f"- *{_plain(line)}*" for line in plan.formula_lines()]
    lines += [f"- *Left out:* {_plain(str(one))}." for one in plan.left_out]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(text.split()))
