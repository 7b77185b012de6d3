"""What the agent did in a check, as moves that replay can make again."""

from collections.abc import Iterable
from typing import Literal

from specjudge.domain.live import LiveFormula
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import Action, Expectation, Locator


class Move(Record):
    """One decision at the plan item `item`. Generated values stand in it as placeholders."""

    kind: Literal["act", "next", "skip", "repeat", "expect", "opine", "live"]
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
    formulas: tuple[LiveFormula, ...] = ()  # live values, or one live rule


class AgreedWrite(Record):
    """A write that followed from the agent's choice, and that a second model call agreed to."""

    item: str
    request: str  # its method and path, with `*` for ids


class Recording(Record):
    key: str  # of the plan, policy, scenario and base URL
    run_id: str
    moves: tuple[Move, ...]
    writes: tuple[AgreedWrite, ...] = ()
    drift: tuple[str, ...] = ()  # the signatures of the fields that had drifted when its formulas were reviewed
    # In place of moves: the site was not in the state that the test's mocks make. A digest of how they differed.
    absent_state: str = ""

    @property
    def formulas(self) -> tuple[LiveFormula, ...]:
        return formulas_of(self.moves)


def formulas_of(moves: Iterable[Move]) -> tuple[LiveFormula, ...]:
    """The last one for each example and clause."""
    return tuple({(one.example, one.clause): one for move in moves for one in move.formulas}.values())
