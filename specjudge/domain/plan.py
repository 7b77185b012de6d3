"""A plan: one ordered list of steps, gaps and clauses."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Annotated, Any, Literal

from pydantic import Field

from specjudge.domain.check import Check, Policy
from specjudge.domain.live import LiveFormula, examples_in
from specjudge.domain.record import Record
from specjudge.domain.vocabulary import PLACEHOLDER, Action, Expectation, Locator, lacks_element, variables_in

Phase = Literal["before", "body", "after"]  # hooks and fixtures, the test, afterEach
GeneratedKind = Literal["uuid", "timestamp", "digits", "letters"]


class Loop(Record):
    """The loop that an item stands in, where only the live page can tell how often it goes round."""

    over: Locator | None = None  # the elements that it goes over, if the source names them
    is_countable: bool = True  # False for `while`, for one that may break off, and for a loop in a loop
    in_every_round: bool = True  # the item is in no branch of the loop's body


class Item(Record):
    id: str  # s1, g1, c1: numbered by kind, in order
    text: str  # the Given/When/Then wording
    file: str
    line: int
    source: str  # the statement, cut short if long
    phase: Phase = "body"
    # Inside a branch, a `catch`, a callback or a loop that may not run. Only the agent can tell whether it applies.
    optional: bool = False
    repeats: bool = False  # inside a loop that the rules did not unroll, or a callback that may run often
    loop: Loop | None = None
    # Variables that must all be truthy, in this order, or the test does not come here. The harness decides that.
    when: tuple[str, ...] = ()

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def typed(self) -> Action | Expectation | None:
        """A step's action, or a clause's expectation."""
        return self.action if isinstance(self, Step) else self.expectation if isinstance(self, Clause) else None

    @property
    def locator(self) -> Locator | None:
        return self.typed.locator if self.typed else None


class Step(Item):
    kind: Literal["step"] = "step"
    action: Action


Nature = Literal["act", "script", "setup", "skip", "value"]
# What an act or a script does. looks: it only waits, scrolls or reads. drives: it also clicks or submits.
# unclear: it may do anything, such as set something up. mixed: it drives, and may do anything else too.
Effect = Literal["looks", "drives", "unclear", "mixed"]


def replacement_path(module: str) -> str:
    """Where a replacement for a package or a file is proposed."""
    stem = re.sub(r"(/index)?\.[cm]?[jt]sx?$", "", module).rpartition("/")[2]
    return f"qa/live/{re.sub(r'[^A-Za-z0-9_.-]', '-', stem)}.ts"


class Gap(Item):
    """A statement that the rules could not compile. The assertions that it reaches follow as clauses.

    act:    drives the page, or may (unread code is handed the page). The agent must carry it out.
    script: runs code in the page or changes the browser, without driving it (`evaluate`, `addInitScript`).
            The agent imitates it, or says that it can't. Writes are blocked after one that may set something up.
    setup:  works outside the page: an API or database call, `beforeAll`, a fixture that does more than
            construct, awaited code that can't be read. It is not carried out, and writes are blocked after it.
    skip:   decides whether the test runs, or goes on, by something that can't be known here (`process.env`).
            Writes are blocked after it.
    value:  only works out a value or picks a branch. There is nothing to carry out.
    """

    kind: Literal["gap"] = "gap"
    nature: Nature
    reason: str
    effect: Effect = "unclear"
    fix: str = ""  # the lines of specjudge.toml that would remove it
    module: str = ""  # the package or file that `[replace]` would have to name
    export: str = ""  # the function or fixture of that file in which it lies
    secrets: tuple[str, ...] = ()  # the variables of `[env]` that it is given

    @property
    def remedy(self) -> str:
        """The config that would remove it, if that can be told."""
        if self.fix or not self.module:
            return self.fix
        return f"[replace] {json.dumps(self.module)} = {json.dumps(replacement_path(self.module))}"

    @property
    def must_be_driven(self) -> bool:
        """Whether waiting can't stand in for it."""
        return self.effect in ("drives", "mixed")

    @property
    def ends_writes(self) -> bool:
        """Whether nothing after it may write, whatever the agent does."""
        return self.nature in ("setup", "skip") or (self.nature == "script" and self.effect in ("unclear", "mixed"))


class Clause(Item):
    """One assertion that the test reaches, as typed as the rules could make it."""

    kind: Literal["clause"] = "clause"
    expectation: Expectation | None = None  # None: the rules do not know the matcher
    soft: bool = False
    # Where `expectation` is None: the matcher (such as "not.toShow"), and the strings and numbers that it expects.
    matcher: str = ""
    literals: tuple[str, ...] = ()
    outside: bool = False  # its subject came from an API or a database
    # It is measured while the items after it run, and is settled after the one with this id, as in `Promise.all`.
    beside_until: str = ""
    unmeasurable: str = ""  # why nobody can measure it here
    judged: bool = False  # pure intent: the agent gives an opinion on what the harness captured


PlanItem = Annotated[Step | Gap | Clause, Field(discriminator="kind")]


class Variable(Record):
    """What a placeholder stands for.

    uuid, timestamp (milliseconds), digits, letters: generated anew for each run, cut to `length` if it is set.
    captured: read from the page by a step. unknown: the rules could not work it out, so the agent supplies it.
    formula: worked out from other variables when it is used. secret: from `[env]`, and never stored or shown.
    """

    kind: Literal[GeneratedKind, "captured", "unknown", "formula", "secret"]
    formula: str = ""  # a JavaScript expression in which placeholders stand for variables
    length: int | None = None
    shared: bool = False  # declared outside the test, so the checks of a serial describe get one value

    @property
    def is_generated(self) -> bool:
        return self.kind not in ("captured", "unknown", "formula", "secret")


def inputs_of(names: Iterable[str], variables: Mapping[str, Variable]) -> list[str]:
    """These variables, with each formula replaced by those that it is worked out from."""
    return [name for name in with_inputs(names, variables) if name not in variables or not variables[name].formula]


def with_inputs(names: Iterable[str], variables: Mapping[str, Variable]) -> list[str]:
    found = list(dict.fromkeys(names))
    seen = set(found)
    for name in found:
        for inner in PLACEHOLDER.findall(variables[name].formula) if name in variables else ():
            if inner not in seen:
                seen.add(inner)
                found.append(inner)
    return found


class Block(Record):
    """Items that the harness may go through again, or leave early.

    loop:  `variable` counts its rounds from 0, and it goes on while `condition` is true.
    retry: after a miss it starts again, until its time is up (`toPass`). poll: only a miss of its last item does that.
    try:   a miss sets `variable` to false, on which the rest of its items depend.
    """

    kind: Literal["loop", "retry", "poll", "try"]
    items: tuple[str, ...]
    variable: str = ""
    condition: str = ""
    timeout: float | None = None  # milliseconds; None is the expect timeout, and 0 the test's
    intervals: tuple[float, ...] = ()


class Excerpt(Record):
    file: str
    line: int
    text: str


class Cleanup(Record):
    """Items that Playwright runs however the test went: a `finally` block, an `afterEach`, a fixture's teardown."""

    armed_at: str  # the item from which on it is due
    items: tuple[str, ...]


class LeftOut(Record):
    """An assertion that the test reaches, and that is no clause."""

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"the assertion at {self.file}:{self.line}, as {self.reason}"


class Plan(Record):
    """Whatever is not fully typed (an open locator, an unknown variable, an optional item, a clause with no
    expectation) stands after a Gap, so a plan without gaps runs with no agent."""

    items: tuple[PlanItem, ...] = ()
    variables: dict[str, Variable] = {}
    sources: tuple[Excerpt, ...] = ()  # the test, then the hooks, helpers, constants and fixtures that it reaches
    cleanups: tuple[Cleanup, ...] = ()  # in the order in which they run
    blocks: tuple[Block, ...] = ()  # each before those around it
    left_out: tuple[LeftOut, ...] = ()
    replacements: tuple[str, ...] = ()  # the files of `[replace]` that it uses
    no_writes: str = ""  # why the Playwright config may rule out this test's writes
    other_site: str = ""  # why it can't be judged: its project is for a site that specjudge.toml does not name
    timeout: float | None = None  # milliseconds for the whole test, if the suite sets them; 0 is no limit
    mocked: bool = False  # the test answers, changes or holds back requests
    examples: bool = False  # its literals are examples, not binding
    live: tuple[LiveFormula, ...] = ()  # those of its annotations
    learned: tuple[LiveFormula, ...] = ()  # the agent's, to be shown. It is the recording's moves that are run
    landmarks: tuple[Expectation, ...] = ()  # what tests expect of its start page, if this one expects an absence
    hidden_mocks: bool = False  # it also fakes sockets or scripts, whose data the rules don't follow
    stop: str = ""  # the id of the confirming step, before which the check stops
    author: Literal["rules", "agent"] = "rules"

    @property
    def gaps(self) -> list[Gap]:
        return [item for item in self.items if isinstance(item, Gap)]

    @property
    def clauses(self) -> list[Clause]:
        return [item for item in self.items if isinstance(item, Clause)]

    @property
    def needs_agent(self) -> bool:
        has_examples = (self.mocked or self.examples) and not all(map(self.is_bound_live, self.clauses))
        return bool(self.gaps) or has_examples

    def rule_of(self, item: Item) -> LiveFormula | None:
        return next((one for one in self.live if one.clause == item.id), None)

    def is_bound_live(self, item: Item) -> bool:
        """Whether an annotation says what it means on live data, which makes it binding."""
        return bool(self.rule_of(item) or examples_in(item.typed, (one.example for one in self.live if one.example)))

    @property
    def actions(self) -> list[Action]:
        return [item.action for item in self.items if isinstance(item, Step)]

    @property
    def expectations(self) -> list[Expectation]:
        return [clause.expectation for clause in self.clauses if clause.expectation]

    @property
    def locators(self) -> list[Locator]:
        """Those that need no element from the agent."""
        return [item.locator for item in self.items if item.locator and not item.locator.is_open]

    def item(self, item_id: str) -> PlanItem | None:
        return next((item for item in self.items if item.id == item_id), None)

    def before(self, *item_ids: str) -> tuple[PlanItem, ...]:
        """The items that precede all of these."""
        return tuple(takewhile(lambda item: item.id not in item_ids, self.items))

    def needs_words(self, item: Item) -> bool:
        """Whether the agent words this item, as the rules could not type all of it."""
        if not isinstance(item, Clause):
            return isinstance(item, Gap)
        typed = item.expectation
        if item.unmeasurable or self.rule_of(item):
            return False
        if not typed or typed.lacks_subject:
            return True
        return bool(self.chosen_in(typed)) or lacks_element(typed)

    @property
    def page_readings(self) -> frozenset[str]:
        """The variables that say something of the page: its captures, and whether a `try` on it went through."""
        steps = [item for item in self.items if isinstance(item, Step)]
        on_page = {item.id for item in steps if item.action.uses_page}
        on_page |= {one.id for one in self.clauses if one.expectation and not one.expectation.is_about_value}
        tries = (block.variable for block in self.blocks if block.kind == "try" and on_page & set(block.items))
        return frozenset([*tries, *(step.action.name for step in steps if step.action.kind == "capture")])

    def is_about_api(self, clause: Clause) -> bool:
        """Whether it rests on nothing but the answers to the test's own API calls."""
        if not (clause.expectation and clause.expectation.subject):
            return False
        inputs = set(inputs_of([clause.expectation.subject], self.variables))
        answers = {action.name for action in self.actions if action.kind == "request"}
        return bool(inputs & answers) and not inputs & self.page_readings

    def chosen_in(self, thing: object) -> list[str]:
        """The variables in it whose values the agent gives."""
        names = inputs_of(variables_in(thing), self.variables)
        return [name for name in names if name in self.variables and self.variables[name].kind == "unknown"]

    def keyword(self, item: PlanItem) -> Literal["Given", "When", "Then"]:
        if isinstance(item, Clause):
            return "Then"
        opens = item is self.items[0] and isinstance(item, Step) and item.action.kind == "goto"
        is_outside = item.nature in ("setup", "skip") if isinstance(item, Gap) else not item.action.uses_page
        seeds = is_outside and item.phase != "after"
        return "Given" if item.phase == "before" or opens or seeds else "When"

    def formula_lines(self) -> list[str]:
        """Its live formulas, for a person to read."""
        authors = (("from the spec", self.live), ("by the agent", self.learned))
        return [f"{self.name_of(one)}, {author}: {one.written}" for author, formulas in authors for one in formulas]

    def name_of(self, formula: LiveFormula) -> str:
        return f"Live rule for {clause.where}" if (clause := self.item(formula.clause)) else "Live value"

    def sentences(self) -> dict[str, list[str]]:
        keywords = ("Given", "When", "Then")
        return {word.lower(): [item.text for item in self.items if self.keyword(item) == word] for word in keywords}


class Planned(Record):
    """A check with its plan: what the later stages take."""

    check: Check
    plan: Plan

    @property
    def stops_before_confirming(self) -> bool:
        policy = self.check.policy
        return policy is Policy.NO_CONFIRM or (self.plan.mocked and policy is Policy.SAFE_INTERACTION)

    def without_sources(self) -> "Planned":
        return Planned(check=self.check, plan=self.plan.model_copy(update={"sources": ()}))

    def public(self) -> dict[str, Any]:
        """A check of `plan --json`."""
        gaps = [gap.model_dump(include={"file", "line", "source", "reason"}) for gap in self.plan.gaps]
        rest = self.plan.model_dump(include={"examples", "stop", "author", "left_out", "replacements"})
        rest |= {name: list(map(str, getattr(self.plan, name))) for name in ("live", "learned")}
        return self.check.public() | self.plan.sentences() | {"gaps": gaps} | rest
