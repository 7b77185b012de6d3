"""The variants of the app, read from `variants/*.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

VARIANTS_DIR = Path(__file__).parent / "variants"


@dataclass(frozen=True)
class Edit:
    """Replaces `old`, which occurs exactly once in `file` (relative to the app's source), with `new`."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Variant:
    """A known change to the app. A defect's first edit is the fault itself."""

    name: str
    kind: Literal["defect", "harmless", "environment"]
    summary: str
    page: str | None = None
    """The page that it affects, or None for all of them."""
    needs_agent: bool = False
    """Only tests that mock the API cover it, so Playwright misses it."""
    drift: bool = False
    """The API no longer has the shape of the mocks, which Playwright misses too."""
    stricter: bool = False
    """Playwright calls the text visible, though nobody can see it."""
    offline: bool = False
    """Nothing listens on the port, which no edit to the source could express."""
    edits: tuple[Edit, ...] = ()


def variants() -> dict[str, Variant]:
    """Every variant, by name."""
    found: dict[str, Variant] = {}
    for path in sorted(VARIANTS_DIR.glob("*.toml")):
        for name, fields in tomllib.loads(path.read_text(encoding="utf-8")).items():
            if name in found:
                raise ValueError(f"{path.name}: the variant {name!r} is already defined")
            edits = tuple(Edit(**edit) for edit in fields.pop("edits", []))
            found[name] = Variant(name=name, edits=edits, **fields)
    return found
