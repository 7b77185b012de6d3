"""What the agent did in a check, as moves that replay can make again."""

from typing import Literal

from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Action, Expectation, Locator


class Move(Record):
    """One decision at the plan item `item`. Generated values stand in it as placeholders."""

    kind: Literal["act", "next", "skip", "repeat", "expect", "opine"]
    item: str
    action: Action | None = None
    expectation: Expectation | None = None
    element: Locator | None = None
    identity: str = ""  # the role and name of what was acted on
    values: dict[str, str] = {}
    through: str = ""
    reason: str = ""
    sighted: tuple[Locator, ...] = ()  # what must have been on the page before its absence counts
    text: str = ""  # a digest of the text that an opinion was about, or of what a loop went over
    visual: bool = False  # the opinion rests on a picture


class AgreedWrite(Record):
    """A write that followed from the agent's choice, and that a second model call agreed to."""

    item: str
    request: str  # its method and path, with `*` for ids


class Recording(Record):
    key: str  # of the plan, policy, scenario and base URL
    run_id: str
    moves: tuple[Move, ...]
    writes: tuple[AgreedWrite, ...] = ()
