"""Drafts to the items of a plan."""

import re
from typing import Any

from specjudge.compiler.javascript.drafts import Draft, DraftBlock, shorten
from specjudge.compiler.playwright import english
from specjudge.compiler.playwright.effects import effect_of_unread
from specjudge.domain.plan import Block, Clause, Cleanup, Gap, PlanItem, Step
from specjudge.specs.syntax import Node

_STATEMENT_PARTS = frozenset(
    {"await_expression", "variable_declarator", "lexical_declaration", "variable_declaration", "assignment_expression",
     "expression_statement", "return_statement"}
)  # fmt: skip


_OF_NODE = frozenset({"child_process", "fs", "http", "https", "net", "os", "util"})


def _statement_around(node: Node) -> str:
    while (holder := node.holder).type in _STATEMENT_PARTS:
        node = holder
    return node.text


def finished_cleanups(blocks: list[tuple[list[Draft], list[Draft]]]) -> tuple[Cleanup, ...]:
    """Each block is the drafts that it cleans up after, and its own. Drafts that were discarded have no id."""
    ids = [[[draft.id for draft in drafts if draft.id] for drafts in block] for block in blocks]
    return tuple(Cleanup(armed_at=covered[0], items=tuple(own)) for covered, own in ids if covered and own)


def finished_blocks(blocks: list[DraftBlock]) -> tuple[Block, ...]:
    return tuple(one.block.model_copy(update={"items": tuple(d.id for d in one.drafts if d.id)}) for one in blocks)


def _remedy(draft: Draft, spec_file: str) -> dict[str, str]:
    """What a user could replace to be rid of a gap: the package that a helper calls, or else the helper."""
    outside = [helper for helper in draft.helpers if helper[0] != spec_file]
    file, export = outside[0] if outside else ("", "")
    imported = re.match(r"""import\b.*from ['"]([^.'"][^'"]*)['"]""", " ".join(draft.node.text.split()))
    package = imported[1] if imported else draft.package if all(helper[0] == file for helper in outside) else ""
    if draft.fix or not (package or (file and draft.nature == "setup")):
        return {"fix": draft.fix}
    is_own_code = not package or (file and package.removeprefix("node:").split("/")[0] in _OF_NODE)
    return {"module": file, "export": export} if is_own_code else {"module": package}


def finish(drafts: list[Draft], spec_file: str) -> tuple[PlanItem, ...]:
    counts = {"step": 0, "gap": 0, "clause": 0}
    items: list[PlanItem] = []
    for draft in drafts:
        counts[draft.kind] += 1
        draft.id = f"{draft.kind[0]}{counts[draft.kind]}"
    for draft in drafts:
        whole = draft.source or _statement_around(draft.node)
        source = shorten(whole)
        common: dict[str, Any] = {
            "id": draft.id,
            "file": draft.node.file.path,
            "line": draft.node.line,
            "source": source,
            "phase": draft.phase,
            "optional": draft.optional,
            "repeats": draft.repeats,
            "loop": draft.loop,
            "when": draft.when,
        }
        if draft.action:
            items.append(Step(**common, text=english.of_action(draft.action), action=draft.action))
        elif draft.kind == "gap":
            effect = draft.effect or (effect_of_unread(whole) if draft.nature == "act" else "unclear")
            items.append(
                Gap(
                    **common,
                    text=source,
                    nature=draft.nature,
                    reason=draft.reason,
                    effect=effect,
                    secrets=draft.secrets,
                    **_remedy(draft, spec_file),
                )
            )
        else:
            said = draft.expectation
            text = (said and english.of_expectation(said)) or source
            common |= {
                "matcher": draft.matcher,
                "literals": draft.literals,
                "soft": draft.soft,
                "outside": draft.outside,
                "unmeasurable": draft.unmeasurable,
                "beside_until": draft.beside_until.id if draft.beside_until else "",
            }
            items.append(Clause(**common, text=text, expectation=said))
    return tuple(items)


def without_init_scripts(drafts: list[Draft]) -> list[Draft]:
    """In a mocked test they are part of the mocks, unless the test reads back what one of them has set."""
    scripts = [draft for draft in drafts if draft.kind == "gap" and draft.reason.startswith("addInitScript ")]
    later_code = " ".join(
        draft.action.code if draft.action else draft.node.text
        for draft in drafts
        if draft not in scripts and (draft.action or draft.nature == "script")
    )
    used = set(re.findall(r"\w+", later_code))
    unread = [
        one for one in scripts if used.isdisjoint(re.findall(r"""[."'](\w+)["'\]]*\s*=(?![=>])""", one.node.text))
    ]
    return [draft for draft in drafts if draft not in unread]


def without_unused_values(drafts: list[Draft], needs_values: bool, *, is_mocked: bool) -> list[Draft]:
    """A read that the harness can't make is no gap if nothing rests on it, nor is what only feeds a mock."""
    unused = {one for one in drafts if one.only_reads or (is_mocked and one.makes_data and one.nature == "value")}
    others = [draft for draft in drafts if draft not in unused]
    if not needs_values and not any(map(_needs_agent, others)):
        return others
    # Whatever needs the agent keeps a gap in front of it.
    first = next((index for index, one in enumerate(drafts) if one.kind != "gap" and one.needs_agent), len(drafts))
    reasons = [one for one in drafts[:first] if one.kind == "gap" and not one.when and one not in unused]
    early = set(drafts[: drafts.index(reasons[-1])]) if reasons and is_mocked else set()
    return [one for one in drafts if not (one.makes_data and one in unused and one in early)]


def _needs_agent(draft: Draft) -> bool:
    typed = draft.action or draft.expectation
    if draft.unmeasurable:
        return False
    if typed is None or draft.optional or draft.repeats or (typed.locator and typed.locator.is_open):
        return True
    if draft.action:
        return bool(draft.action.target and draft.action.target.is_open)
    return bool(draft.expectation and draft.expectation.lacks_subject)
