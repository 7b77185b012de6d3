"""`lint --against`: the checks as they were at a git ref, beside the checks as they are."""

import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from specjudge.compiler import read_project
from specjudge.config import FILE_NAME, Config, load
from specjudge.domain.errors import UsageError
from specjudge.domain.plan import Planned
from specjudge.planning.lint import Finding, find_flaws
from specjudge.planning.prepare import prepare
from specjudge.planning.selection import select
from specjudge.planning.weakening import compare

_READ = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".toml")
_SHAPES_VERDICTS = ("base_url", "allowed_origins", "dismiss", "expect_timeout", "guard", "pages", "env", "replace")


def changes_since(config: Config, ref: str) -> list[Finding]:
    with tempfile.TemporaryDirectory(prefix="specjudge-") as scratch:
        root = check_out(config.root, ref, Path(scratch).resolve())
        file = root / (config.file.name if config.file else FILE_NAME)
        try:
            earlier = load(file) if file.exists() else Config(root=root)
            before, unawaited_before = _read(earlier)
        except UsageError as error:
            raise UsageError(f"The specs at {ref} can't be read:\n{error}") from None
    after, unawaited = _read(config)
    changes = compare(before, after)
    grown = Counter(one.file for one in unawaited) - Counter(one.file for one in unawaited_before)
    changes += [one for one in unawaited if one.file in grown]
    was, now = earlier.guard, config.guard
    if set(now.reads) - set(was.reads) or set(now.setup) - set(was.setup) or now.websockets > was.websockets:
        changes.append(Finding(file=file.name, line=1, rule="policy-freer", message="[guard] lets more through"))
    for key in (key for key in _SHAPES_VERDICTS if getattr(earlier, key) != getattr(config, key)):
        changes.append(Finding(file=file.name, line=1, rule="changed", message=f"{key} has another value"))
    return changes


def _read(config: Config) -> tuple[list[Planned], list[Finding]]:
    """The checks, and the assertions that are not awaited."""
    project = read_project(config)
    if not project.planned:  # annotated checks come first, so that taking an annotation away shows as one that is gone
        project = read_project(config, lenient=True)
    checks = select([prepare(one, config) for one in project.planned], config).planned if project.planned else []
    return checks, [one for one in find_flaws(project).findings if one.rule == "missing-await"]


def check_out(root: Path, ref: str, scratch: Path) -> Path:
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
