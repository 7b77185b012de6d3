"""The base of every record."""

import hashlib

from pydantic import BaseModel, ConfigDict

SCHEMA = 1


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()
