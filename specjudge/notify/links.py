"""Each page's issue, kept so that `slack` can link to what `issues` filed without a GitHub token."""

from collections.abc import Mapping
from pathlib import Path

from specjudge.domain.record import Record
from specjudge.notify.environment import is_plain_url
from specjudge.store.files import FOLDER, DamagedError, dump, load, state_folder, write

_FILE_NAME = "issues.json"


class Links(Record):
    pages: dict[str, str]


def remembered_links(root: Path) -> dict[str, str]:
    try:
        return {page: url for page, url in load(Links, root / FOLDER / _FILE_NAME).pages.items() if is_plain_url(url)}
    except DamagedError:
        return {}


def remember_links(root: Path, links: Mapping[str, str]) -> None:
    known = remembered_links(root)
    if (merged := {**known, **links}) != known:
        write(state_folder(root) / _FILE_NAME, dump(Links(pages=merged)))
