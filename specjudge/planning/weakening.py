"""Whether a change weakened a check, told from its plans before and after. Pure functions."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from specjudge.domain.check import Check, Policy
from specjudge.domain.plan import Clause, PlanItem, Planned, Step, with_inputs
from specjudge.domain.text import first_few
from specjudge.domain.vocabulary import (
    PLACEHOLDER,
    Captured,
    Expectation,
    Locator,
    Pattern,
    lacks_element,
    map_texts,
    placeholder,
    texts,
)
from specjudge.planning.lint import Finding, Rule

_LIVE_READ = re.compile(r"\b(?:api|texts)\(")
_FREEDOM = {Policy.READONLY: 1, Policy.MOCK_JUDGMENT: 1, Policy.NO_CONFIRM: 2, Policy.SAFE_INTERACTION: 3}
_STRICTER = {
    ("toContainText", "toHaveText"),
    ("toBeAttached", "toBeVisible"),
    ("toContain", "toBe"),
    ("toContain", "toEqual"),
}


def compare(before: list[Planned], after: list[Planned]) -> list[Finding]:
    before, after = list(map(_spelled_out, before)), list(map(_spelled_out, after))
    by_id = {one.check.id: one for one in after}
    old_ids = {old.check.id for old in before}
    fresh = [one for one in after if one.check.id not in old_ids]
    changes: list[Finding] = []
    for old in before:
        # A test that was retitled or moved to another file has a new id.
        moved = (one for one in fresh if one.check.title == old.check.title or _asserted(one) == _asserted(old))
        if not (new := by_id.get(old.check.id)) and (new := next(moved, None)):
            fresh.remove(new)
        if new:
            changes += _differences(old, new)
        elif not old.check.skip_reason:
            changes.append(_at(old.check, "check-removed", "is gone"))
    return changes


def _spelled_out(planned: Planned) -> Planned:
    """With each formula's text in its name, so that an edit to a formula or to a condition shows where it is used."""
    variables = planned.plan.variables

    def spelled(name: str) -> str:
        formulas = (variables[one].formula for one in with_inputs([name], variables) if one in variables)
        return ", where ".join(PLACEHOLDER.sub(r"‹\1›", formula) for formula in formulas if formula) or name

    def item_of(item: PlanItem) -> PlanItem:
        typed = map_texts(
            item.typed, lambda text, _: PLACEHOLDER.sub(lambda found: placeholder(spelled(found[1])), text)
        )
        if isinstance(typed, Expectation):
            expected = typed.expected
            if isinstance(expected, Captured):
                expected = Captured(name=spelled(expected.name), plus=expected.plus)
            typed = typed.model_copy(update={"subject": spelled(typed.subject), "expected": expected})
        update = {} if typed is None else {"action" if isinstance(item, Step) else "expectation": typed}
        return item.model_copy(update={**update, "when": tuple(map(spelled, item.when))})

    if not any(variable.formula for variable in variables.values()):
        return planned
    return Planned(
        check=planned.check, plan=planned.plan.model_copy(update={"items": tuple(map(item_of, planned.plan.items))})
    )


def _at(check: Check, rule: Rule, what: str, clause: Clause | None = None) -> Finding:
    place = clause or check
    return Finding(file=place.file, line=place.line, rule=rule, message=f'"{check.title}" {what}')


def _differences(old: Planned, new: Planned) -> Iterator[Finding]:
    if old == new:
        return
    check = new.check
    if check.skip_reason:
        if not old.check.skip_reason:
            yield _at(check, "check-skipped", f"is now skipped: {check.skip_reason}")
        return
    if _FREEDOM[check.policy] > _FREEDOM.get(old.check.policy, 1):
        yield _at(check, "policy-freer", f"went from {old.check.policy} to {check.policy}")
    if old.check.skip_reason:
        return
    if _conditional_skips(new) > _conditional_skips(old):
        yield _at(check, "check-skipped", "is now skipped under a condition")
    if new.plan.examples and not old.plan.examples:
        yield _at(check, "policy-freer", "now has examples where its literals were binding")
    gone, added = _reached(old), _reached(new)
    for clause in list(gone):
        if same := next((other for other in added if _signature(other) == _signature(clause)), None):
            gone.remove(clause)
            added.remove(same)
            yield from _moved(old, clause, new, same)
    for clause in gone:
        if not (heir := _heir(clause, added)):
            yield _at(check, "assertion-dropped", f"no longer asserts {_said(clause)}")
            continue
        added.remove(heir)
        rule: Rule = "assertion-loosened" if _is_looser(clause, heir) else "changed"
        yield _at(check, rule, f"asserted {_signature(clause)}, and now {_signature(heir)}", heir)
        yield from _moved(old, clause, new, heir)
    if (was := _live(old)) != (now := _live(new)):
        yield _at(check, "changed", f"has other live formulas: {first_few(_edits(was, now), 3)}")
        if len(now) < len(was):
            yield _at(check, "assertion-loosened", "has lost a live formula, which made its example binding")
        elif len(_LIVE_READ.findall(" ".join(now))) < len(_LIVE_READ.findall(" ".join(was))):
            yield _at(check, "assertion-loosened", "has a live formula that compares with less of the page or the API")
    if (was := _steps(old.plan.items)) != (now := _steps(new.plan.items)):
        yield _at(check, "changed", f"takes other steps: {first_few(_edits(was, now), 3)}")


def _edits(was: list[str], now: list[str]) -> list[str]:
    return [line for line in difflib.ndiff(was, now) if line[0] in "+-"]


def _live(planned: Planned) -> list[str]:
    return [one.written for one in planned.plan.live]


def _conditional_skips(planned: Planned) -> int:
    return sum(gap.nature == "skip" for gap in planned.plan.gaps)


def _moved(old: Planned, clause: Clause, new: Planned, heir: Clause) -> Iterator[Finding]:
    """Ahead of its action, an assertion says nothing of what that action did."""
    was_after, is_after = Counter(_steps(old.plan.before(clause.id))), Counter(_steps(new.plan.before(heir.id)))
    was_ahead, is_ahead = Counter(_steps(old.plan.items)) - was_after, Counter(_steps(new.plan.items)) - is_after
    if overtaken := (was_after - is_after) & (is_ahead - was_ahead):
        yield _at(new.check, "assertion-loosened", f"now asserts {_said(heir)} before: {next(iter(overtaken))}", heir)
    elif passed := (is_after - was_after) & (was_ahead - is_ahead):
        yield _at(new.check, "changed", f"now asserts {_said(heir)} after: {next(iter(passed))}", heir)


def _reached(planned: Planned) -> list[Clause]:
    return [item for item in planned.plan.before(planned.plan.stop) if isinstance(item, Clause)]


def _asserted(planned: Planned) -> list[str]:
    return [_signature(clause) for clause in planned.plan.clauses]


def _steps(items: Iterable[PlanItem]) -> list[str]:
    others = (item for item in items if not isinstance(item, Clause))
    return [str(item.action) if isinstance(item, Step) else item.source for item in others]


def _said(clause: Clause) -> str:
    if clause.expectation:
        return str(clause.expectation)
    # Its source may be cut short, or name a constant.
    return f"{clause.source} as {clause.matcher}({', '.join(clause.literals)})" if clause.matcher else clause.source


def _signature(clause: Clause) -> str:
    return _said(clause) + (" in a branch" if clause.optional else "") + "".join(f" if {one}" for one in clause.when)


def _heir(clause: Clause, candidates: list[Clause]) -> Clause | None:
    """The new clause that took an old one's place: one about the same element, else one that expects the same."""
    if not (old := clause.expectation):
        written = (None, clause.source, clause.matcher)
        return next((new for new in candidates if (new.expectation, new.source, new.matcher) == written), None)
    typed = [(other, other.expectation) for other in candidates if other.expectation]
    same_element = [other for other, new in typed if (new.locator, new.subject) == (old.locator, old.subject)]
    same_call = [other for other, new in typed if new.call == old.call]
    return next(iter(same_element + same_call), None)


def _is_looser(before: Clause, after: Clause) -> bool:
    old, new = before.expectation, after.expectation
    if (after.optional and not before.optional) or len(after.when) > len(before.when):
        return True
    if not (old and new):
        return len(after.literals) < len(before.literals)
    if old.negated != new.negated or _holes(new) > _holes(old):
        return True
    if old.matcher != new.matcher and ((old.matcher, new.matcher) not in _STRICTER or new.negated):
        return True
    if new.options.get("ignore_case") and not old.options.get("ignore_case"):
        return True
    if "Than" in new.matcher and isinstance(old.expected, int | float) and isinstance(new.expected, int | float):
        is_lower_bound = ("Greater" in new.matcher) != new.negated
        if new.expected < old.expected if is_lower_bound else new.expected > old.expected:
            return True
    is_partial = new.matcher in ("toContainText", "toContain") and not new.negated
    return _matches_more(old.expected, new.expected, is_partial) or _finds_more(old.locator, new.locator)


def _holes(expectation: Expectation) -> int:
    return lacks_element(expectation) + sum(len(PLACEHOLDER.findall(text)) for text in texts(expectation))


def _matches_more(old: object, new: object, is_partial: bool) -> bool:
    if old == new:
        return False
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(new) < len(old) or any(_matches_more(*pair, is_partial) for pair in zip(old, new, strict=False))
    if isinstance(new, Pattern):
        if not isinstance(old, Pattern) or new.source in (".", ".*", ".+"):
            return True
        return new.source in old.source or old.source in new.source.split("|")  # other edits are left to a person
    return new is None or (is_partial and isinstance(old, str) and isinstance(new, str) and new in old)


def _finds_more(old: Locator | None, new: Locator | None) -> bool:
    if not old or not new or old == new:
        return False
    if any(part.kind == "or" for part in new.parts if part not in old.parts):
        return True
    if len(new.parts) < len(old.parts) and all(part in old.parts for part in new.parts):
        return True
    for was, now in zip(old.parts, new.parts, strict=False):
        if was.kind == now.kind:
            pairs: list[tuple[object, object]] = [(was.options[name], now.options.get(name)) for name in was.options]
            if was.kind not in ("css", "testid", "role"):
                pairs.append((was.value, now.value))
            if any(_matches_more(*pair, is_partial=True) for pair in pairs):
                return True
    return False
