"""Where a check that must not confirm stops: before the first click that is not known to be harmless."""

import re
from collections.abc import Sequence

from specjudge.domain.plan import Clause, Gap, PlanItem, Step
from specjudge.domain.vocabulary import Locator, Part, plain_words, texts

# These only make the check stop sooner.
_CONFIRMS = re.compile(r"\b(?:confirm|yes|pay|purchase|place order|buy now|i understand|i m sure)\b")
_SELECTING_ROLES = frozenset(
    {"tab", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "combobox", "listbox", "checkbox", "radio",
     "textbox", "searchbox", "treeitem", "row", "cell", "gridcell", "columnheader"}
)  # fmt: skip
_DIALOG_SELECTOR = re.compile(r"""(?:^|\s)dialog\b(?!-)|\[role=['"]?(?:alert)?dialog|\[aria-modal""")


def confirming_step(items: Sequence[PlanItem]) -> str:
    """The id of the step that may confirm, or "". Should an earlier one write, the guard still blocks that."""
    body = [item for item in items if item.phase == "body"]
    presses = [index for index, item in enumerate(body) if _presses(item)]
    for index in presses:
        if not _is_harmless(body[index], body[:index], body[index + 1 :], is_last=index == presses[-1]):
            return body[index].id
    return ""


def _presses(item: PlanItem) -> bool:
    if isinstance(item, Gap):
        return item.must_be_driven or (item.nature == "act" and item.effect != "looks")
    if not isinstance(item, Step):
        return False
    if item.action.kind in ("press", "type"):
        return bool(re.search(r"Enter|Space|^ $|[\r\n]", "".join(texts(item.action.values))))
    return item.action.kind in ("click", "dblclick", "mouse")


def _is_harmless(item: PlanItem, before: Sequence[PlanItem], after: Sequence[PlanItem], *, is_last: bool) -> bool:
    locator = item.typed.locator if item.typed else None
    is_in_dialog = any(map(_expects_dialog, before)) or bool(locator and any(map(_is_dialog, locator.parts)))
    role = _target(locator).value if locator and _target(locator).kind == "role" else None
    opens_dialog = not is_in_dialog and any(map(_expects_dialog, after[:1]))
    if not opens_dialog and _CONFIRMS.search(
        plain_words(" ".join(texts(_target(locator))) if locator else item.source)
    ):
        return False
    if role in _SELECTING_ROLES:
        return True
    interactions = [index for index, one in enumerate(before) if _presses(one) or _enters(one)]
    if not interactions:
        # Nothing has been asked yet. But a link is a GET, and a helper may hold both the question and its answer.
        return not is_in_dialog and (opens_dialog or not is_last or not (role == "link" or isinstance(item, Gap)))
    # A last click, after something was asserted, may answer a question and then show a dialog that says "Done".
    may_answer = is_last and any(isinstance(one, Clause) for one in before[interactions[-1] :])
    return opens_dialog and not may_answer


def _enters(item: PlanItem) -> bool:
    return isinstance(item, Step) and item.action.interacts


def _target(locator: Locator) -> Part:
    return next((part for part in reversed(locator.parts) if part.kind not in ("nth", "filter")), locator.parts[0])


def _is_dialog(part: Part) -> bool:
    if part.kind == "role":
        return part.value in ("dialog", "alertdialog")
    return part.kind == "css" and bool(_DIALOG_SELECTOR.search(str(part.value)))


def _expects_dialog(item: PlanItem) -> bool:
    expectation = item.expectation if isinstance(item, Clause) else None
    if not expectation or not expectation.locator or expectation.is_absence:
        return False
    return any(map(_is_dialog, expectation.locator.parts))
