"""Finding a Chromium. `python -m specjudge.browser.install` gets one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.async_api import BrowserType

from specjudge.domain.errors import UnusableError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_APPLICATIONS = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_DOWNLOAD = [sys.executable, "-m", "playwright", "install", "chromium"]
INSTALL_HINT = f"Run `{' '.join(_DOWNLOAD)}`, or set SPECJUDGE_BROWSER to a Chromium or Chrome."


def find_browser(chromium: BrowserType) -> str:
    if named := os.environ.get("SPECJUDGE_BROWSER"):
        if not (found := shutil.which(named)):
            raise UnusableError(f"SPECJUDGE_BROWSER names {named}, which is not a program. {INSTALL_HINT}")
        return found
    if found := next(filter(None, map(shutil.which, (*_NAMES, *_APPLICATIONS))), None):
        return found
    if Path(chromium.executable_path).exists():
        return chromium.executable_path
    raise UnusableError(f"No browser was found. {INSTALL_HINT}")


def _installed() -> str | None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        try:
            return find_browser(playwright.chromium)  # type: ignore[arg-type]
        except UnusableError:
            return None


def _install() -> None:
    has_apt = bool(shutil.which("apt-get"))
    is_root = has_apt and os.geteuid() == 0
    if subprocess.run(_DOWNLOAD, check=False).returncode == 0:
        if is_root:  # a bare container lacks the libraries too
            subprocess.run([sys.executable, "-m", "playwright", "install-deps", "chromium"], check=False)
    elif has_apt:
        apt = ["apt-get"] if is_root else ["sudo", "apt-get"]
        subprocess.run([*apt, "update"], check=False)
        subprocess.run([*apt, "install", "--yes", "chromium"], check=False)


def main() -> None:
    if not _installed():
        _install()
    print(_installed() or sys.exit(f"No browser could be installed. {INSTALL_HINT}"))


if __name__ == "__main__":
    main()
