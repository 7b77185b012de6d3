"""`devices['Pixel 7']`, from the installed Playwright."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import json5

_TABLE = b"deviceDescriptorsSource_default = {"


@cache
def descriptor(name: str) -> dict[str, Any] | None:
    """`Playwright.devices` has the same table, but starts Node to give it, which takes longer than most planning."""
    found = re.search(
        rb'\n( +)"?' + re.escape(name.encode(errors="replace")) + rb'"?: (\{\n.*?\n\1\})', _table(), re.DOTALL
    )
    fields = json5.loads(found[2].decode()) if found else None
    return fields if isinstance(fields, dict) and "userAgent" in fields else None


@cache
def _table() -> bytes:
    package = find_spec("playwright")
    try:
        bundle = (
            Path(package.origin or "" if package else "").parent / "driver/package/lib/coreBundle.js"
        ).read_bytes()
    except OSError:
        return b""  # every device is then unknown, and so a gap
    return bundle.partition(_TABLE)[2].partition(b"\n    };")[0]
