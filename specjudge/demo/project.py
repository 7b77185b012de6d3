"""A copy of the example project, pointed at a running copy of the demo app."""

import importlib.util
import os
import shutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

import tomlkit

from specjudge.browser.accounts import save_state
from specjudge.config import FILE_NAME, Config, Settings, read_toml

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the app and the examples inside the package; a checkout has them beside it.
_HOME = _PACKAGE / "bundled" if (_PACKAGE / "bundled" / "demo_app").is_dir() else _PACKAGE.parent


@cache
def demo_app() -> Any:
    spec = importlib.util.spec_from_file_location("_specjudge_demo_app", _HOME / "demo_app" / "__init__.py")
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def forget_real_site() -> None:
    """The sign-in of the user's own site must not be typed into the demo."""
    for name in [name for name in os.environ if name.startswith("STAGING_QA_")]:
        del os.environ[name]
    os.environ["no_proxy"] = f"{os.environ.get('no_proxy', '')},127.0.0.1".lstrip(",")


def set_up_project(root: Path, app: Any) -> Config:
    ignored = shutil.ignore_patterns(".specjudge", ".auth", "node_modules", "test-results")
    shutil.copytree(_HOME / "examples" / "demo", root, dirs_exist_ok=True, ignore=ignored)
    document = tomlkit.parse((root / FILE_NAME).read_text(encoding="utf-8"))
    document["base_url"] = app.url
    (root / FILE_NAME).write_text(tomlkit.dumps(document), encoding="utf-8")
    settings = Settings.model_validate(read_toml(root / FILE_NAME))
    save_state(root / str(settings.storage_state), app.storage_state())
    return Config(**dict(settings), root=root, file=root / FILE_NAME)
