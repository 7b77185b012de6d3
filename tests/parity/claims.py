"""All that specjudge claims to carry out as Playwright does, by the names that rows give it."""

from typing import get_args

from specjudge.domain.actions import ACTIONS
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.vocabulary import Reading

USE_OPTIONS = (
    "actionTimeout", "baseURL", "colorScheme", "contrast", "deviceScaleFactor", "extraHTTPHeaders", "forcedColors",
    "geolocation", "hasTouch", "isMobile", "javaScriptEnabled", "locale", "navigationTimeout", "permissions",
    "reducedMotion", "storageState", "testIdAttribute", "timezoneId", "userAgent", "viewport",
)  # fmt: skip
CONFIG_KEYS = (
    "defineConfig", "devices", "expect.timeout", "grep", "grepInvert", "projects", "testDir", "testIgnore", "testMatch",
    *(f"use.{option}" for option in USE_OPTIONS),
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
}
# The same for readings.
READERS = {
    "text": "textContent", "inner_text": "innerText", "texts": "allTextContents", "count": "count",
    "value": "inputValue", "attribute": "getAttribute", "visible": "isVisible isHidden",
    "enabled": "isEnabled isDisabled", "checked": "isChecked", "url": "page.url", "title": "page.title",
    **dict.fromkeys(("left", "top", "right", "bottom", "width", "height", "css", "status", "storage"), ""),
}  # fmt: skip
# These become other rows of MATCHERS.
MATCHER_ALIASES = ("toEqual", "toStrictEqual", "toBeFalsy")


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
