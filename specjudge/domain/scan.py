"""What `scan` found on a page."""

from typing import Literal

from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Locator


class Control(Record):
    role: str
    name: str
    locator: str
    grade: Literal["stable", "tied to text", "fragile"]
    limits: dict[str, str] = {}  # required, maxlength, pattern and the like
    touched: bool = False


class Scan(Record):
    page: str
    scenario: str
    path: str
    controls: tuple[Control, ...] = ()
    requests: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()  # what the scan could not see
    error: str = ""


def grade(locator: Locator) -> Literal["stable", "tied to text", "fragile"]:
    """A chain is as weak as its weakest link."""
    parts = locator.parts
    by_structure = any(part.kind == "css" and not str(part.value).startswith(("#", "iframe")) for part in parts)
    by_made_up_id = any(part.kind == "css" and any(map(str.isdigit, str(part.value))) for part in parts)
    if by_structure or by_made_up_id or any(part.kind == "nth" for part in parts):
        return "fragile"
    by_text = any(part.options or part.kind in ("text", "label", "placeholder", "alt", "title") for part in parts)
    return "tied to text" if by_text else "stable"
