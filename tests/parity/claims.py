"""All that specjudge claims to carry out as Playwright does, by the names that rows give it."""

from typing import get_args

from specjudge.compiler import USE_OPTIONS
from specjudge.domain.actions import ACTIONS
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import Reading

CONFIG_KEYS = (
    "defineConfig", "devices", "expect.timeout", "grep", "grepInvert", "projects", "testDir", "testIgnore", "testMatch",
    *(f"use.{option}" for option, (treatment, _) in USE_OPTIONS.items() if treatment == "honoured"),
)  # fmt: skip

# How a spec writes the actions that are more than a method of a locator. Those with nothing are only the agent's.
SPELLINGS = {
    "type": "keyboard.type keyboard.delay",
    "press": "keyboard.press",
    "insert": "keyboard.insertText",
    "check": "setChecked",
    "select": "selectOption.value selectOption.label selectOption.index",
    "mouse_move": "",
    "mouse_down": "",
    "mouse_up": "",
    "goto": "goto goto.timeout goto.waitUntil",
    "reload": "reload reload.timeout reload.waitUntil",
    "back": "goBack goBack.timeout",
    "forward": "goForward goForward.timeout",
    "wait": "waitForTimeout",
    "wait_for": "page.waitForSelector",
    "wait_load": "waitForLoadState waitForLoadState.timeout",
    "wait_url": "waitForURL waitForURL.timeout waitForURL.waitUntil",
    "watch": "waitForResponse waitForResponse.method waitForResponse.status waitForResponse.ok waitForRequest waitForEvent.download",
    "await_watched": "waitForResponse.timeout waitForRequest.timeout waitForEvent.timeout",
    "switch_tab": "waitForEvent.popup waitForEvent.page",
    "viewport": "setViewportSize",
    "dialogs": "dialog.accept dialog.dismiss dialog.once",
    "capture": "textContent.timeout",
    "abort": "route.abort route.method route.times context.route",
    "unroute": "unroute unrouteAll",
    "upload": "setInputFiles.buffer setFiles",
    "request": "request.get request.post page.request fetch",
    "body": "response.json",
    "script": "localStorage.setItem scrollTo",
    "wait_script": "waitForFunction",
    "init_script": "addInitScript",
    "cookies": "addCookies clearCookies",
    "mouse": "mouse.click mouse.down mouse.up",
    "pointer": "mouse.move mouse.wheel",
    "skip": "test.skip",
    "compute": "",
}
# The same for readings.
READERS = {
    "text": "textContent", "inner_text": "innerText", "texts": "allTextContents", "count": "count",
    "value": "inputValue", "attribute": "getAttribute", "visible": "isVisible isHidden",
    "enabled": "isEnabled isDisabled", "checked": "isChecked", "url": "page.url", "title": "page.title",
    "inner_texts": "allInnerTexts", "box": "boundingBox", "html": "innerHTML", "cookies": "context.cookies",
    "script": "evaluate evaluateAll",
    **dict.fromkeys(("left", "top", "right", "bottom", "width", "height", "css", "status", "storage"), ""),
}  # fmt: skip
# These become other rows of MATCHERS.
MATCHER_ALIASES = ("toBeFalsy", "toBeDefined")


def of_actions() -> set[str]:
    claimed = set()
    for kind, action in ACTIONS.items():
        # A kind or a reading that is not listed above claims its own name, which no row has.
        claimed |= {*action.methods, *SPELLINGS.get(kind, "" if action.methods else f"action:{kind}").split()}
        claimed |= {f"{method}.{option}" for method in action.methods[:1] for option in (*action.options, "timeout")}
    return claimed


def of_readings() -> set[str]:
    return {name for reading in get_args(Reading) for name in READERS.get(reading, f"reading:{reading}").split()}


def of_matchers() -> set[str]:
    options = {f"{name}.{option}" for name, matcher in MATCHERS.items() for option in matcher.options}
    return options | {prefix + name for name in (*MATCHERS, *MATCHER_ALIASES) for prefix in ("", "not.")}
