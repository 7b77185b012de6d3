"""Playwright's `use` options. Each is honoured, known to be harmless, or a gap."""

import posixpath
import re
from typing import Any, Literal

from specjudge.compiler.javascript.inference import is_number, longest_of
from specjudge.compiler.javascript.values import PROJECT, NotKnownError, Value, as_data
from specjudge.domain.vocabulary import snake_case
from specjudge.formulas.literals import UNDEFINED

Treatment = Literal["honoured", "harmless", "gap"]

# Each option, what is done with it, and Playwright's default. An option that has its default is never a gap.
USE_OPTIONS: dict[str, tuple[Treatment, Any]] = {
    "acceptDownloads": ("gap", True),
    "actionTimeout": ("honoured", 0),
    "baseURL": ("honoured", UNDEFINED),
    "browserName": ("gap", "chromium"),
    "bypassCSP": ("gap", False),
    "channel": ("harmless", UNDEFINED),
    "clientCertificates": ("gap", UNDEFINED),
    "colorScheme": ("honoured", "light"),
    "connectOptions": ("harmless", UNDEFINED),
    "contextOptions": ("honoured", {}),  # in the config, as the options that it holds
    "contrast": ("honoured", "no-preference"),
    "defaultBrowserType": ("gap", "chromium"),
    "deviceScaleFactor": ("honoured", UNDEFINED),
    "extraHTTPHeaders": ("honoured", UNDEFINED),  # in the config
    "forcedColors": ("honoured", "none"),
    "geolocation": ("honoured", UNDEFINED),
    "hasTouch": ("honoured", False),
    "headless": ("harmless", True),
    "httpCredentials": ("harmless", UNDEFINED),  # specjudge.toml has those of the judged site
    "ignoreHTTPSErrors": ("harmless", False),  # likewise
    "isMobile": ("honoured", False),
    "javaScriptEnabled": ("gap", True),
    "launchOptions": ("harmless", {}),  # unless its `args` may change what a page sees
    "locale": ("honoured", "en-US"),
    "locateOnlyVisible": ("gap", False),
    "navigationTimeout": ("honoured", 0),
    "offline": ("gap", False),
    "permissions": ("honoured", UNDEFINED),
    "proxy": ("honoured", UNDEFINED),  # in the config
    "reducedMotion": ("honoured", "no-preference"),
    "reuseContext": ("gap", False),
    "screen": ("honoured", UNDEFINED),
    "screenshot": ("harmless", "off"),
    "serviceWorkers": ("harmless", "allow"),  # the guard always blocks them
    "storageState": ("honoured", UNDEFINED),
    "testIdAttribute": ("honoured", "data-testid"),
    "timezoneId": ("honoured", UNDEFINED),
    "trace": ("harmless", "off"),
    "userAgent": ("honoured", UNDEFINED),
    "video": ("harmless", "off"),
    "viewport": ("honoured", {"width": 1280, "height": 720}),
}
_TEXT_FIELDS = {
    "locale": "locale", "timezoneId": "timezone", "colorScheme": "color_scheme", "baseURL": "base_url",
    "testIdAttribute": "test_id_attribute",
}  # fmt: skip
_CONTEXT_TYPES: dict[str, type | tuple[type, ...]] = {
    "contrast": str, "forcedColors": str, "reducedMotion": str, "userAgent": str, "hasTouch": bool, "isMobile": bool,
    "deviceScaleFactor": (int, float), "geolocation": dict, "screen": dict, "permissions": list,
}  # fmt: skip
_HARMLESS_SWITCH = re.compile(
    r"--(no-sandbox|no-zygote|no-first-run|mute-audio|start-maximized|headless(=\w+)?|ignore-certificate-errors"
    r"|disable-(gpu|dev-shm-usage|setuid-sandbox|extensions|sync|component-update|background-[\w-]+))"
)


def carried(name: str, value: Value, folder: str) -> dict[str, Any] | None:
    """The fields of `Use` that an option sets, with those of `Use.context` among them. None if it is a gap."""
    treatment, default = USE_OPTIONS[name]
    if treatment == "harmless" and name != "launchOptions":
        return {}
    if name.endswith("Timeout"):
        return None if (longest := longest_of(value)) is None else {snake_case(name): longest}
    try:
        data = as_data(getattr(value, "fields", {}).get("args", UNDEFINED) if name == "launchOptions" else value)
    except NotKnownError:
        return None
    if name == "storageState":
        return _storage_state(data, folder)
    if name == "launchOptions":
        return {} if all(_HARMLESS_SWITCH.fullmatch(str(switch)) for switch in data or ()) else None
    if name == "viewport" and isinstance(data, dict) and all(is_number(data.get(side)) for side in default):
        return {"viewport": (int(data["width"]), int(data["height"]))}
    if name in _TEXT_FIELDS and isinstance(data, str):
        return {_TEXT_FIELDS[name]: data or None}
    is_default = data is UNDEFINED or (data == default and type(data) is type(default))
    if name in _CONTEXT_TYPES and (is_default or isinstance(data, _CONTEXT_TYPES[name])):
        return {snake_case(name): None if is_default else data}
    return {} if is_default else None


def _storage_state(data: Any, folder: str) -> dict[str, Any] | None:
    if isinstance(data, str) and data:
        return {"storage_state": project_path(folder, data), "signed_out": False}
    is_empty = not any(data.values()) if isinstance(data, dict) else not data
    return {"storage_state": None, "signed_out": True} if is_empty else None


def project_path(folder: str, path: str) -> str:
    """A path that is written in this folder, relative to the project."""
    return posixpath.normpath(posixpath.join(folder, path).replace(PROJECT, ".", 1))
