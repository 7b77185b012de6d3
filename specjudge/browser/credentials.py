"""What the harness signs in with, from the environment."""

import asyncio
import os
import re
import time
import warnings
from dataclasses import dataclass, field
from typing import Any

from specjudge.domain.errors import UnusableError


@dataclass
class Credentials:
    prefix: str  # of its variables
    email: str
    password: str = field(repr=False)
    totp_secret: str = field(repr=False)
    _last_period: int = -1

    @property
    def variables(self) -> str:
        return f"{self.prefix}EMAIL and {self.prefix}PASSWORD"

    def require_valid(self) -> None:
        if not (self.email and self.password):
            raise UnusableError(f"Only one of {self.variables} is set.")
        if self.totp_secret:
            self._totp()

    async def next_code(self) -> str:
        """A site takes each code once, so this may wait for the next one."""
        totp = self._totp()
        while (period := int(time.time() // totp.interval)) == self._last_period:
            await asyncio.sleep(0.2)
        self._last_period = period
        return str(totp.generate_otp(period))

    def _totp(self) -> Any:
        import pyotp

        secret = self.totp_secret.strip()
        try:
            with warnings.catch_warnings(action="ignore"):  # that a secret is short, which is the site's choice
                totp = pyotp.parse_uri(secret) if "://" in secret else pyotp.TOTP(re.sub(r"[\s-]", "", secret))
            if isinstance(totp, pyotp.TOTP):
                return totp
        except ValueError:
            pass
        raise UnusableError(
            f"{self.prefix}TOTP_SECRET is neither a base32 key nor an otpauth://totp/ URL. "
            "Set it to the key that the site shows beside its QR code."
        )


def from_environment(prefix: str) -> Credentials | None:
    email, password, secret = (os.environ.get(prefix + name, "") for name in ("EMAIL", "PASSWORD", "TOTP_SECRET"))
    return Credentials(prefix, email, password, secret) if email or password else None
