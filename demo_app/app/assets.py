"""Static files, and the id of the build that they belong to."""

import hashlib
from pathlib import Path

from .web import Response

ROOT = Path(__file__).parent
CONTENT_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
STATIC_FILES = {path.name: path for path in (ROOT / "static").iterdir() if path.suffix in CONTENT_TYPES}


def static_file(name: str) -> Response | None:
    path = STATIC_FILES.get(name)
    if path is None:
        return None
    return Response(200, path.read_bytes(), {"Content-Type": f"{CONTENT_TYPES[path.suffix]}; charset=utf-8"})


def build_id() -> str:
    sources = sorted([*ROOT.glob("*.py"), *ROOT.glob("templates/*.html"), *STATIC_FILES.values()])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]
