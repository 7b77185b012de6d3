"""`lint --against`: the checks as they were at a git ref, beside the checks as they are."""

import os
import subprocess
import tempfile
from pathlib import Path

from specjudge.config import FILE_NAME, Config, load
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Planned
from specjudge.planning.lint import Finding
from specjudge.planning.prepare import prepare
from specjudge.planning.rules import read_project
from specjudge.planning.selection import select
from specjudge.planning.weakening import compare

_READ = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".toml")


def changes_since(config: Config, ref: str) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="specjudge-") as scratch:
        root = _check_out(config.root, ref, Path(scratch).resolve())
        file = root / (config.file.name if config.file else FILE_NAME)
        try:
            earlier = load(file) if file.exists() else Config(root=root)
            before = _checks(earlier)
        except UsageError as error:
            raise UsageError(f"The specs at {ref} can't be read:\n{error}") from None
    changes = compare(before, _checks(config))
    was, now = earlier.guard, config.guard
    if set(now.reads) - set(was.reads) or now.websockets > was.websockets:
        changes.append(Finding(file=file.name, line=1, rule="policy-freer", message="[guard] lets more through"))
    return changes


def _checks(config: Config) -> list[Planned]:
    """Annotated checks if there are any, so that taking an annotation away shows as a check that is gone."""
    planned = read_project(config).planned or read_project(config, lenient=True).planned
    return select([prepare(one, config) for one in planned], config).planned if planned else []


def _check_out(root: Path, ref: str, scratch: Path) -> Path:
    """Through an index of our own, which leaves the repository as it is."""

    def git(*arguments: str, given: bytes = b"") -> bytes:
        environment = os.environ | {"GIT_INDEX_FILE": str(scratch / "index")}
        return subprocess.run(
            ["git", *arguments], cwd=root, env=environment, input=given, capture_output=True, check=True
        ).stdout

    try:
        git("read-tree", git("rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}").decode().strip())
        names = [os.fsdecode(name) for name in git("ls-files", "-z").split(b"\0") if name]
        sources = b"\0".join(os.fsencode(name) for name in names if name.endswith(_READ))
        git("checkout-index", f"--prefix={scratch / 'tree'}/", "-z", "--stdin", given=sources)
        copy = scratch / "tree" / os.fsdecode(git("rev-parse", "--show-prefix").rstrip(b"\n"))
    except (OSError, subprocess.CalledProcessError):
        raise UsageError(f"{ref} is not a commit of a git repository at {root}. In CI, fetch it first.") from None
    copy.mkdir(parents=True, exist_ok=True)
    for name in (name for name in names if not name.endswith(_READ)):  # upload fixtures only have to exist
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        (copy / name).touch()
    return copy
