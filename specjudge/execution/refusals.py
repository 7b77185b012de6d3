"""What the agent may not do, leave out or expect. Each refusal tells it why."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from specjudge.browser import elements
from specjudge.browser.errors import Missed, Unsupported
from specjudge.browser.session import Session
from specjudge.domain.errors import Refusal
from specjudge.domain.live import LiveFormula, examples_in
from specjudge.domain.matchers import MATCHERS
from specjudge.domain.plan import Clause, Gap, Plan, PlanItem
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Action,
    Expectation,
    Locator,
    Pattern,
    as_text,
    placeholder,
    plain_words,
    texts,
)
from specjudge.execution.risky_controls import RiskRefused, require_same_risk
from specjudge.execution.variables import Variables
from specjudge.formulas import FormulaError, matches
from specjudge.redaction import Redactor

T = TypeVar("T", Action, Expectation)
_CONTROL_SECONDS = 2
_BOUNDS = re.compile(r"\b(?:than|range|between|within|least|most|above|below|min|max)\b")


async def require_allowed(session: Session, item: PlanItem, action: Action) -> str:
    """Refuse what the spec's step does not cover. Gives the role and name of the element."""
    try:
        await require_same_risk(session, item, action, _CONTROL_SECONDS)
        is_aimed = action.kind != "capture" and not action.kind.startswith("wait")
        return await elements.identity(session, action.locator) if action.locator and is_aimed else ""
    except RiskRefused as error:
        raise Refusal(str(error)) from None
    except (Missed, Unsupported):
        raise Refusal("That does not name exactly one element of the page as it is now.") from None


def require_action(gap: Gap, done: list[Action]) -> None:
    """`done` is what the agent did at this gap."""
    counted = [action for action in done if not (action.only_waits and gap.must_be_driven)]
    if gap.nature != "value" and not counted:
        way_out = " If it can't be imitated, call skip." if may_be_skipped(gap) else ""
        way_out += "" if gap.must_be_driven else " If it only finds an element or waits, act wait."
        raise Refusal(f"{gap.id} has not been carried out. Do it with act first.{way_out}")


def may_be_skipped(item: PlanItem) -> bool:
    return item.optional or (isinstance(item, Gap) and item.nature != "act" and not item.must_be_driven)


def require_own_secrets(action: Action, item: PlanItem, variables: Variables) -> None:
    own = item.secrets if isinstance(item, Gap) else variables.secrets_in(item.typed)
    if pasted := next((name for name, value in variables.generated.items() if value in action.code), None):
        raise Refusal(f"Write {placeholder(pasted)} in place of its value, which is new for each run.")
    entered = action.values if action.kind in ("fill", "type") else action.code if action.kind == "request" else ""
    for name in variables.secrets_in([action, action.code]):
        if name not in own or name not in variables.secrets_in(entered) or variables.secrets_in(action.locator):
            raise Refusal(f"{placeholder(name)} may only be typed or sent, and only at a step whose source uses it.")


def require_readings(formula: str, variables: Variables, redactor: Redactor) -> None:
    """A formula could take a secret apart, so that the redactor would not know it."""
    inputs = [variables.values.get(name) for name in variables.inputs(formula) if name not in variables.generated]
    if not inputs:
        raise Refusal("A formula must use a value that was read, by its ⟦placeholder⟧.")
    if variables.secrets_in(formula) or redactor.data(inputs) != inputs:
        raise Refusal("That formula uses a value which holds a secret.")


def require_examples(values: Iterable[LiveFormula], plan: Plan, position: int) -> None:
    if not plan.examples:
        raise Refusal("The spec's literals are binding.")
    for value in values:
        if any(own.example == value.example for own in plan.live):
            raise Refusal(f"The spec has its own live value for {value.written_example}.")
        if not (
            value.example.strip() and any(examples_in(one.typed, [value.example]) for one in plan.items[position:])
        ):
            raise Refusal(f"{value.written_example} does not stand whole in a step or clause that is still to come.")


def may_have_missed_setup(gap: Gap, done: list[Action], *, has_written: bool) -> bool:
    """The agent runs no script, and waiting, hovering or reading does nothing that a helper would have done."""
    if gap.nature == "setup":
        return not has_written
    has_driven = any(action.interacts or action.navigates for action in done)
    return gap.ends_writes or (gap.nature == "act" and gap.effect == "unclear" and not has_driven)


def completed(typed: T, element: Locator | None, missing: list[str]) -> T:
    """A partly typed step or clause, with the element that it lacked. `missing` are its placeholders with no value."""
    if missing:
        raise Refusal(f"Supply {', '.join(map(placeholder, missing))} in `values`, or capture it under that name.")
    if not typed.locator or not typed.locator.is_open:
        return typed
    if not element:
        raise Refusal(f"Name in `element` what {typed.locator.parts[0]} stands for.")
    return typed.model_copy(update={"locator": typed.locator.within(element)})


def require_able_to_fail(offered: Expectation, clause: Clause, examples: bool) -> None:
    expected = offered.expected
    if isinstance(expected, Pattern):
        try:
            is_vacuous = matches(expected, "")
        except FormulaError as error:
            raise Refusal(f"That is not a regular expression: {error}.") from None
    else:
        is_vacuous = offered.matcher in ("toContainText", "toContain", "toMatch") and not as_text(expected).strip()
    if is_vacuous and not offered.negated:
        raise Refusal("That would hold on any page.")
    if clause.literals and not examples:
        if offered.negated != clause.matcher.startswith("not."):
            raise Refusal(f"{clause.id} is {'not ' if offered.negated else ''}negated in the spec.")
        if "Than" in offered.matcher and not _BOUNDS.search(plain_words(clause.matcher or clause.source)):
            raise Refusal(f"{clause.id} sets no bound in the spec.")
        if not literals_covered(offered, clause):
            raise Refusal(f"{clause.id} is binding: the value must be one of {list(clause.literals)}.")


def literals_covered(expectation: Expectation, clause: Clause) -> set[str]:
    """Whole values only: that 41 was measured says nothing of 4."""
    covered = {*texts(expectation), as_text(expectation.expected)}
    # Any name is a style with the value "", so a name counts only where its being there is measured.
    if as_text(expectation.expected) in clause.literals or (expectation.expected is None and not expectation.negated):
        covered.add(expectation.argument)
    return covered & set(clause.literals)


def require_open_reading(reading: Action, expectation: Expectation) -> None:
    """An `extract` that names what is expected would find it among any other values."""
    extract, expected = reading.options.get("extract"), expectation.expected
    source = extract.source if isinstance(extract, Pattern) else PLACEHOLDER.sub("", reading.code)
    if isinstance(expected, str | int | float) and source and as_text(expected) in source:
        raise Refusal("`extract` or `formula` may not hold the expected value. Pick the part by what stands around it.")
    if isinstance(extract, Pattern) and (
        MATCHERS[expectation.matcher].expects == "number" or type(expected) in (int, float)
    ):
        with suppress(FormulaError):
            if matches(extract, "Error 500"):
                raise Refusal('`extract` would also find a number in "Error 500". Name the words around the number.')
