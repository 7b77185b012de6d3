"""What a row of the parity table is, and the pieces that rows are written with.

Each page starts with `FRAME`. Each body starts with `it`, the locator of `#it`, and on its page unless it has a `goto`.
In a body or a config, `$ORIGIN` is the site, `$PAGE` the path of the page under test, and `$FOLDER` its last part.
"""

import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from tests.support.site import Answer, Hit

# HTML, a function that gives it, or several of these by their path below `$PAGE`.
Page = str | Callable[[Hit], str] | dict[str, str | Answer | Callable[[Hit], str]]

FRAME = "<h1>Shop</h1><p id=out>idle</p><script>done = () => { out.textContent = 'done' }</script>"
IMPORTS = "import { test, expect } from '@playwright/test';"
DONE = "await expect(page.locator('#out')).toHaveText('done');"
# An absence passes only on a page where the test also expects something.
SEEN = "await expect(page.locator('h1')).toBeVisible();"

BUTTON = "<button id=it style='width: 200px; height: 60px'>Go</button>"
WORKING_BUTTON = "<button id=it onclick=done()>Go</button>"
FIELD = "<input id=it>"
CHECKBOX = "<input id=it type=checkbox style='width: 60px; height: 60px'>"
SELECT = "<select id=it><option value=s>Small<option value=m>Medium<option value=l>Large</select>"

# Milliseconds. They are far apart, so that a loaded machine takes neither for the other.
SOON, LATE = 4000, 10_000


@dataclass(frozen=True)
class Config:
    """A `playwright.config.ts`. All its rows share one run of each tool."""

    name: str
    source: str
    base_path: str = "/"


QUICK = Config(
    "quick",
    f"""export default defineConfig({{
      testDir: 'e2e', expect: {{ timeout: 2000 }}, use: {{ baseURL: '$ORIGIN', actionTimeout: {SOON} }},
    }});""",
)
# Here all defaults outlast `LATE`, so a tool that ignores a shorter timeout passes a page that is late.
PATIENT = Config(
    "patient",
    f"""export default defineConfig({{
      testDir: 'e2e', expect: {{ timeout: 15000 }}, use: {{ baseURL: '$ORIGIN' }},
      projects: [
        {{ name: 'chromium', testIgnore: '**/*.hasty.spec.ts' }},
        {{ name: 'hasty', testMatch: '**/*.hasty.spec.ts', use: {{ actionTimeout: {SOON}, navigationTimeout: {SOON} }} }},
      ],
    }});""",
)


@dataclass(frozen=True)
class Row:
    """One test, which passes on its healthy page and fails on each broken one."""

    name: str  # what it claims, such as `click` or `click.button`; then, after a colon, any words
    body: str
    healthy: Page | None  # None if the test is wrong, and fails on any page
    broken: Page | tuple[Page, ...]
    _: KW_ONLY
    config: Config = QUICK
    file: str = "any"  # its spec is named `*.FILE.spec.ts`, for the config to match
    head: str = IMPORTS
    use: str = ""  # for `test.use`
    fixtures: str = "page"
    policy: str = "readonly"
    left_out: bool = False  # the config keeps it from running, on any page
    # By rules in docs/reference/verdicts.md:
    stricter: bool = False  # only specjudge fails its broken pages
    doubted: bool = False  # its first broken page may only be slow, so specjudge asks for a person

    @property
    def claims(self) -> list[str]:
        return self.name.partition(":")[0].split()

    @property
    def pages(self) -> dict[str, Page]:
        broken = self.broken if isinstance(self.broken, tuple) else (self.broken,)
        healthy = {} if self.healthy is None else {"healthy": self.healthy}
        return healthy | {f"broken {number}": page for number, page in enumerate(broken, 1)}


def script(code: str) -> str:
    return f"<script>{code}</script>"


def after(milliseconds: int, code: str) -> str:
    return script(f"setTimeout(() => {{ {code} }}, {milliseconds})")


def shown_after(milliseconds: int, html: str) -> str:
    return f"<template id=held>{html}</template>" + after(milliseconds, "document.body.append(held.content)")


def answered_after(milliseconds: int, html: str = "") -> Callable[[Hit], str]:
    def answer(_hit: Hit) -> str:
        time.sleep(milliseconds / 1000)
        return html

    return answer


def on_click(code: str) -> str:
    return BUTTON + script(f"it.onclick = async () => {{ {code} }}")


def only_if(condition: str, page: str) -> tuple[str, str]:
    """`page` with the condition in place of `$IF`, and with its opposite: a tool that gets it wrong flips both."""
    return page.replace("$IF", f"({condition})"), page.replace("$IF", f"!({condition})")


def reacting(element: str, event: str, condition: str = "") -> tuple[str, str]:
    """A healthy page that is done on an event of `#it`, which is `e` in the condition, and a broken one."""
    return only_if(condition or "true", element + script(f"it.addEventListener('{event}', e => $IF && done())"))
