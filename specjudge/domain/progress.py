"""What the pipeline tells whoever shows its progress."""

from collections.abc import Callable
from dataclasses import dataclass

from specjudge.domain.check import Check
from specjudge.domain.verdict import Verdict


@dataclass(frozen=True)
class Notice:
    message: str


@dataclass(frozen=True)
class RunStarted:
    checks: int
    base_url: str
    agent: str


@dataclass(frozen=True)
class CheckStarted:
    check: Check


@dataclass(frozen=True)
class CheckFinished:
    verdict: Verdict


Event = Notice | RunStarted | CheckStarted | CheckFinished
Emit = Callable[[Event], None]
