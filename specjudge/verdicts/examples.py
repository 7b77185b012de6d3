"""What to say of a mocked test's clause that was neither proved nor disproved, where no agent took it further."""

from specjudge.domain.text import first_few
from specjudge.domain.verdict import Cause, Observation
from specjudge.verdicts.log import ExampleDiffered, Log

_MOST_NAMED = 3


def why_left_open(seen: Observation, log: Log) -> tuple[Cause, str]:
    if seen.basis == "suspect":
        return (
            Cause.PRODUCT_DEFECT,
            "The formula holds, but it takes an agent or a person to say if that text is right.",
        )
    differed = next((event for event in reversed(log.all(ExampleDiffered)) if event.item == seen.clause), None)
    states = first_few(differed.states, _MOST_NAMED) if differed else ""
    if seen.basis == "wording":
        other_state = f"the site is in another state than the mocks make ({states})"
        why = f"Either it has changed, or {other_state}." if states else "It has changed, or the page is broken."
        return Cause.SPEC_GAP, f"That text is in none of the test's mocks, so it is the site's own wording. {why}"
    if differed and differed.drift:
        return Cause.PRODUCT_DEFECT, f"Its mock has drifted: {first_few(list(map(str, differed.drift)), _MOST_NAMED)}."
    if seen.basis == "outdated":
        return Cause.PRODUCT_DEFECT, "The agent's formula held before, and it takes an agent to look again."
    advice = "That is an example from the test's mocks. Add a @qa-live-value or @qa-live-rule, or use an agent."
    return Cause.SPEC_GAP, advice + (f" The site is also in another state: {states}." if states else "")
