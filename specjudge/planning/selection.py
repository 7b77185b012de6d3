"""Which checks a run takes: by page, scenario, environment and shard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from specjudge.config import Config
from specjudge.domain.check import Check, Policy
from specjudge.domain.errors import Exit, UsageError
from specjudge.domain.grouping import grouped, joined
from specjudge.domain.plan import Planned
from specjudge.domain.text import nearest
from specjudge.domain.verdict import Problem


@dataclass(frozen=True)
class Selection:
    planned: list[Planned]  # those that won't be judged have a `skip_reason`
    problems: list[Problem]


def on_pages(planned: list[Planned], pages: Sequence[str]) -> list[Planned]:
    known = sorted({one.check.page for one in planned})
    for page in pages:
        if page not in known:
            raise UsageError(f"No check is on the page {page}. Did you mean {nearest(page, known)}?")
    return [one for one in planned if not pages or one.check.page in pages]


def select(planned: list[Planned], config: Config, pages: Sequence[str] = ()) -> Selection:
    scenarios = sorted({one.check.scenario for one in planned})
    for wanted in {config.scenario, *(page.scenario for page in config.pages.values())} - {None, "all", *scenarios}:
        raise UsageError(f"No file has the scenario {wanted}. The files have: {', '.join(scenarios)}.")
    by_page = grouped(on_pages(planned, pages), lambda one: one.check.page)
    chosen, problems = [], []
    for page, members in by_page.items():
        scenario = config.page(page).scenario or config.scenario
        competing = sorted({one.check.scenario for one in members if _competes(one.check, config)})
        if not scenario and len(competing) > 1:
            message = (
                f"The page {page} was not judged: its scenarios {' and '.join(competing)} would share one account. "
                "Select one with --scenario, or give each a storage_state under [scenarios.NAME]."
            )
            problems.append(Problem(message=message, exit=Exit.USAGE))
            continue
        for one in members:
            check = one.check.model_copy(update={"skip_reason": skip_reason(one.check, config)})
            chosen.append(Planned(check=check, plan=one.plan))
    return Selection(chosen, problems)


def _competes(check: Check, config: Config) -> bool:
    own = config.scenarios.get(check.scenario)
    has_own_account = bool(own and own.storage_state)
    return check.is_judged and not (check.always_run or has_own_account)


def skip_reason(check: Check, config: Config) -> str:
    scenario = config.page(check.page).scenario or config.scenario
    if check.skip_reason:
        return check.skip_reason
    if not check.policy.is_judged:
        return f"its policy is {check.policy}"
    if scenario not in (None, "all", check.scenario) and _competes(check, config):
        return f"its scenario {check.scenario} is not selected ({scenario} is)"
    if config.environment == "production" and check.policy is Policy.SAFE_INTERACTION:
        return "safe-interaction is not run in production"
    return ""


def may_write(planned: Planned, config: Config) -> bool:
    allowed = planned.check.policy is Policy.SAFE_INTERACTION and config.environment != "production"
    return allowed and not planned.plan.mocked and not planned.check.skip_reason


def storage_state_of(check: Check, config: Config) -> str | None:
    """The most specific one. Empty for a check that is signed out on purpose, None if nothing names one."""
    if check.use.signed_out:
        return ""
    scenario = config.scenarios.get(check.scenario)
    named = (
        scenario.storage_state if scenario else None,
        check.use.storage_state,
        config.page(check.page).storage_state,
        config.storage_state,
    )
    return next((path for path in named if path is not None), None)


def shard(planned: list[Planned], config: Config, index: int, total: int) -> list[Planned]:
    """Whole pages, as evenly as may be. Pages that write as one account stay together, so that they take turns."""
    sizes: dict[str, int] = defaultdict(int)
    writers: dict[str | None, set[str]] = defaultdict(set)
    for one in planned:
        sizes[one.check.page] += not one.check.skip_reason
        if may_write(one, config):
            writers[storage_state_of(one.check, config)].add(one.check.page)
    groups = joined([*writers.values(), *({page} for page in sizes)])
    loads = [0] * total
    mine: set[str] = set()
    for group in sorted(groups, key=lambda pages: (-sum(sizes[page] for page in pages), sorted(pages))):
        lightest = loads.index(min(loads))
        loads[lightest] += sum(sizes[page] for page in group)
        if lightest == index - 1:
            mine |= group
    return [one for one in planned if one.check.page in mine]
