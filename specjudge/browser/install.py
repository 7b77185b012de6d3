"""Finding a Chromium. `python -m specjudge.browser.install` gets the headless shell and the full one, if it can."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from specjudge.domain.errors import UnusableError

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_FULL = (
    "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)  # fmt: skip
_DOWNLOAD = [sys.executable, "-m", "playwright", "install", "chromium"]
INSTALL_HINT = f"Run `{' '.join(_DOWNLOAD)}`, or set SPECJUDGE_BROWSER to a Chromium or Chrome."


def _shells(chromium: Any) -> Iterator[str]:
    yield from filter(None, map(shutil.which, _SHELLS))
    # Playwright keeps its shell beside its full Chromium, and tells the path of only the latter.
    for folder in (one for one in Path(chromium.executable_path).parents if one.name.startswith("chromium-")):
        beside = folder.with_name(folder.name.replace("-", "_headless_shell-", 1))
        yield from filter(None, (shutil.which(one) for one in beside.glob("*/chrome-headless-shell*")))


def _full_ones(chromium: Any) -> Iterator[str]:
    yield from filter(None, map(shutil.which, (*_FULL, chromium.executable_path)))


def is_shell(program: str) -> bool:
    return Path(program).stem in _SHELLS


def find_browser(chromium: Any, *, prefers_full: bool = False) -> str:
    """The headless shell is much faster. Only a full Chromium has a window, and can be given a company's authority."""
    if named := os.environ.get("SPECJUDGE_BROWSER"):
        if not (found := shutil.which(named)):
            raise UnusableError(f"SPECJUDGE_BROWSER names {named}, which is not a program. {INSTALL_HINT}")
        return found
    kinds = (_full_ones, _shells) if prefers_full else (_shells, _full_ones)
    if found := next((program for kind in kinds for program in kind(chromium)), None):
        return found
    raise UnusableError(f"No browser was found. {INSTALL_HINT}")


def _install() -> None:
    has_apt = bool(shutil.which("apt-get"))
    is_root = has_apt and os.geteuid() == 0
    if subprocess.run(_DOWNLOAD, check=False).returncode == 0:
        if is_root:  # a bare container lacks the libraries too
            subprocess.run([sys.executable, "-m", "playwright", "install-deps", "chromium"], check=False)
    elif has_apt:
        apt = ["apt-get"] if is_root else ["sudo", "apt-get"]
        subprocess.run([*apt, "update"], check=False)
        for package in ("chromium", "chromium-headless-shell"):  # one by one, as only Debian has the second
            subprocess.run([*apt, "install", "--yes", package], check=False)


def main() -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        chromium = playwright.chromium
        if not os.environ.get("SPECJUDGE_BROWSER") and not (any(_shells(chromium)) and any(_full_ones(chromium))):
            _install()
        try:
            print(find_browser(chromium))
        except UnusableError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
