"""A first config for a project, and annotations for its specs as a patch."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import tomlkit

from specjudge.compiler import Project
from specjudge.config import Config
from specjudge.domain.check import Policy
from specjudge.domain.grouping import grouped
from specjudge.domain.patches import diff, with_comments
from specjudge.domain.plan import Gap, Plan, Step
from specjudge.specs.annotations import POLICY, SCENARIO
from specjudge.specs.playwright_config import PlaywrightConfig

FIRST_SCENARIO = "DEFAULT"
_FREEST_FIRST = (Policy.READONLY, Policy.MOCK_JUDGMENT, Policy.SKIP)


def first_config(root: Path, playwright: PlaywrightConfig, base_url: str | None, *, readonly: bool) -> str:
    def setting(key: str, value: object, *, active: bool = True) -> str:
        return ("" if active else "# ") + tomlkit.dumps({key: value}).strip()

    state = playwright.storage_state
    lines = [
        "# The site to judge. --base-url and STAGING_QA_BASE_URL override it.",
        setting("base_url", base_url or "https://staging.example.com", active=bool(base_url)),
        "",
        "# Folders or globs that hold the specs.",
        setting("specs", [playwright.spec_folder(root)]),
        "",
        "# A saved sign-in. `specjudge login` makes one.",
        setting(
            "storage_state", state or "playwright/.auth/user.json", active=bool(state and (root / state).is_file())
        ),
        "",
        "# Other origins that the site calls, such as its API's.",
        setting("allowed_origins", ["https://api.example.com"], active=False),
        "",
        "# Judge every spec as readonly, without editing any. Writes are blocked, so a test that needs one",
        "# fails until it has a policy of its own. Annotations in a spec win over this block.",
        "[[defaults]]" if readonly else "# [[defaults]]",
        setting("files", "**", active=readonly),
        setting("scenario", FIRST_SCENARIO, active=readonly),
        setting("policy", str(Policy.READONLY), active=readonly),
    ]
    return "\n".join(lines) + "\n"


def safe_policy(plan: Plan) -> tuple[Policy, str]:
    """A policy, and why. Only a test whose every step is known to write nothing is judged."""
    for item in plan.items:
        if isinstance(item, Gap) and item.nature not in ("value", "skip"):
            return Policy.SKIP, f"may write: {item.text}"
        if isinstance(item, Step) and item.action.interacts and not _only_navigates(item):
            return Policy.SKIP, f"may write: {item.text}"
    return Policy.MOCK_JUDGMENT if plan.mocked else Policy.READONLY, ""


def _only_navigates(step: Step) -> bool:
    action = step.action
    if action.kind == "press":
        return action.values in (("Escape",), ("Tab",))
    parts = [part for part in action.locator.parts if part.kind not in ("nth", "filter")] if action.locator else []
    if action.kind != "click" or not parts or parts[-1].kind != "role" or parts[-1].value not in ("link", "tab"):
        return False
    name = str(parts[-1].options.get("name", ""))
    return not re.search(r"(?i)delete|remove|(sign|log).?out|unsubscribe|cancel|confirm|accept|approve", name)


@dataclass(frozen=True)
class Suggestion:
    patch: bytes  # bytes, so that each file keeps its line endings
    policies: list[Policy]
    by_hand: list[str]  # tests that have no line of their own to annotate


def suggest(config: Config, project: Project) -> Suggestion:
    by_file = grouped(project.planned, lambda planned: planned.check.file)
    in_use = sorted({planned.check.scenario for planned in project.planned} - {""})
    scenario = config.scenario if config.scenario not in (None, "all") else next(iter(in_use), FIRST_SCENARIO)
    patch, policies, by_hand = b"", [], []
    for file, tests in by_file.items():
        at_line: dict[int, list[tuple[Policy, str]]] = defaultdict(list)  # a loop declares several on one line
        for test in tests:
            written = project.as_written[test.check.id]
            if not written.has_policy and written.annotate_at is None:
                by_hand.append(test.check.where)
            elif not written.has_policy and written.annotate_at:
                at_line[written.annotate_at].append(safe_policy(test.plan))
        comments = {}
        for line, choices in at_line.items():
            policy, why = max(choices, key=lambda choice: _FREEST_FIRST.index(choice[0]))
            note = "".join(filter(str.isprintable, why))[:70].rstrip()
            comments[line] = [f"// {POLICY}: {policy}" + (f" // {note}" if note else "")]
            policies += [policy] * len(choices)
        header = "" if project.as_written[tests[0].check.id].has_scenario else f"// {SCENARIO}: {scenario}"
        before = (config.root / file).read_bytes()
        patch += diff(file, before, with_comments(before, comments, header))
    return Suggestion(patch, policies, list(dict.fromkeys(by_hand)))
