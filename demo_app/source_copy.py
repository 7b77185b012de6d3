"""Makes an edited copy of the app's source, and imports it apart from every other copy."""

import importlib.util
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from types import ModuleType

from .catalog import Edit, Variant

APP_DIR = Path(__file__).parent / "app"


def write_copy(target: Path, chosen: Iterable[Variant]) -> None:
    """Copy the app into `target`, and apply the variants' edits in order."""
    if target.resolve().is_relative_to(APP_DIR.resolve()):
        raise ValueError(f"{target} is the app's own source; name another folder for the copy")

    shutil.copytree(
        APP_DIR, target, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    for variant in chosen:
        for edit in variant.edits:
            path = target / edit.file
            text = path.read_text(encoding="utf-8")
            if (count := text.count(edit.old)) != 1:
                raise ValueError(f"{variant.name}: the text to replace occurs {count} times in {edit.file}, not once")
            path.write_text(text.replace(edit.old, edit.new), encoding="utf-8")


def edited_line(source_dir: Path, edit: Edit) -> int:
    """The first line that `edit` changed, counted in the copy."""
    text = (source_dir / edit.file).read_text(encoding="utf-8")
    first_line = text.count("\n", 0, text.index(edit.new)) + 1
    pairs = zip_longest(edit.old.split("\n"), edit.new.split("\n"))
    return next(number for number, (old, new) in enumerate(pairs, first_line) if old != new)


@contextmanager
def imported(source_dir: Path) -> Iterator[ModuleType]:
    """Import a copy under a name of its own, so that copies share no module."""
    name = f"fernway_{uuid.uuid4().hex}"
    spec = importlib.util.spec_from_file_location(name, source_dir / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"{source_dir} holds no copy of the app")
    package = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(package)
        yield package
    finally:
        for loaded in [key for key in list(sys.modules) if key.partition(".")[0] == name]:
            del sys.modules[loaded]
        # Bytecode is matched by size and second, so it could outlive the edit if the folder is used again.
        shutil.rmtree(source_dir / "__pycache__", ignore_errors=True)
