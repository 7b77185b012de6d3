"""The rounds of a loop that the rules could not unroll. The agent goes round it, and the harness counts."""

from dataclasses import dataclass, field

from specjudge.domain.errors import Refusal
from specjudge.domain.plan import Clause, Gap, Loop, Plan, PlanItem
from specjudge.domain.recording import Move
from specjudge.domain.text import counted
from specjudge.domain.vocabulary import Locator


@dataclass
class Rounds:
    start: int
    end: int  # the position after its last item
    items: tuple[PlanItem, ...]
    size: int | None = None  # how many elements it goes over, if the source names them
    is_over: bool = False  # a round has just ended
    _choices: list[str] = field(default_factory=list)  # what the agent chose in each round that counts

    @classmethod
    def around(cls, plan: Plan, position: int) -> "Rounds | None":
        """None if there is nothing to repeat."""
        outside = [index for index, item in enumerate(plan.items) if not item.repeats]
        start = max((index + 1 for index in outside if index < position), default=0)
        end = min((index for index in outside if index > position), default=len(plan.items))
        items = plan.items[start:end]
        does_something = any(not isinstance(item, Gap) or item.nature in ("act", "script") for item in items)
        return cls(start, end, items) if does_something else None

    @property
    def has_clauses(self) -> bool:
        return any(isinstance(item, Clause) for item in self.items)

    @property
    def loop(self) -> Loop | None:
        """None if no clause depends on how often it goes round, or if it is a callback and no loop."""
        loops = [item.loop for item in self.items if isinstance(item, Clause) and item.loop]
        return min(loops, key=lambda loop: loop.is_countable, default=None)

    @property
    def picked_from(self) -> list[Locator]:
        """The lists that its locators pick from by a variable."""
        locators = (item.typed.locator for item in self.items if item.typed and item.typed.locator)
        return [found for locator in locators if (found := _before_index(locator))]

    def end_round(self, moves: list[Move], *, has_interacted: bool) -> None:
        """A round that measures what an earlier one did, on the same page, is not counted."""
        chosen = [(one.values, one.element, one.action, one.expectation) for one in moves if one.kind != "skip"]
        choices = str([parts for parts in chosen if any(parts)])
        if has_interacted or choices == "[]" or choices not in self._choices:
            self._choices.append(choices)
        self.is_over = True

    def require_all(self, size: int) -> None:
        if (done := len(self._choices)) < size:
            raise Refusal(f"The loop goes over {counted(size, 'element')}, and {done} had a round. Call repeat.")


def _before_index(locator: Locator) -> Locator | None:
    parts = () if locator.is_open else locator.parts
    index = next((n for n, part in enumerate(parts) if part.kind == "nth" and isinstance(part.value, str)), 0)
    return Locator(parts=parts[:index]) if index else None
