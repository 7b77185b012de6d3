"""What one check may do on the site."""

from dataclasses import dataclass, replace

from specjudge.domain.verdict import Obstacle


@dataclass(frozen=True)
class Permissions:
    """They are worked out once, before the check starts. After that they can only be narrowed, by `without_writes`."""

    origins: frozenset[str]
    writes: bool = False
    sockets: bool = False
    why_no_writes: Obstacle | None = None  # set if the check's policy allows writes, and it may not make them

    def without_writes(self, why: Obstacle) -> "Permissions":
        return replace(self, writes=False, why_no_writes=why) if self.writes else self
