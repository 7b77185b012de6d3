"""Small projects on disk, and their plans as lines that a test can compare."""

from pathlib import Path
from typing import Any

from specjudge.compiler import Project, read_project
from specjudge.config import Config
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem, Planned

IMPORT = "import { test, expect } from '@playwright/test';\n"
READONLY = ({"files": "**", "scenario": "ACTIVE", "policy": "readonly"},)


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def read(root: Path, files: dict[str, str], **settings: Any) -> Project:
    write(root, files)
    return read_project(Config(root=root, **settings))


def checks_of(root: Path, spec: str, others: dict[str, str] | None = None) -> list[Planned]:
    header = "" if "import { test" in spec or "require(" in spec else IMPORT
    return read(root, {"a.spec.ts": header + spec, **(others or {})}, defaults=READONLY).planned


def check_of(root: Path, body: str, above: str = "", others: dict[str, str] | None = None) -> Planned:
    """One test with this body."""
    spec = f"{above}\ntest('t', async ({{ page, context, request, baseURL }}) => {{\n{body}\n}});\n"
    (planned,) = checks_of(root, spec, others)
    return planned


def outline(plan: Plan) -> list[str]:
    """`?` marks an optional item, and `*` one that repeats. The kinds of the blocks that it is in come first."""

    def blocks(item: PlanItem) -> str:
        return "".join(f"{block.kind}: " for block in reversed(plan.blocks) if item.id in block.items)

    return [blocks(item) + "?" * item.optional + "*" * item.repeats + _typed(item) for item in plan.items]


def _typed(item: PlanItem) -> str:
    if isinstance(item, Gap):
        return f"gap {item.nature}"
    if isinstance(item, Clause):
        return f"expect {item.expectation or list(item.literals)}"
    return str(item.action)
