"""Compares the plans of random programs with V8 running them: the same assertions with the same values, or a gap.

python -m tests.compiler.against_v8 COUNT [FIRST_SEED]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from specjudge.domain.plan import Block, Plan, PlanItem, Step
from specjudge.formulas import EngineLimitError, MissingValueError, ThrownError, Values, engine
from tests.compiler.programs import PAGE, Program
from tests.compiler.writing import checks_of

BATCH = 100
# Playwright's stand-in, and the functions that the rules can't read. Nothing in a program really waits, so it runs
# without `async` and `await`.
RUN = """$.slice(1).map(body => {
  const shown = JSON.parse($[0]), seen = [];
  const locator = (selector) => ({
    count: () => shown.count[selector], innerText: () => shown.inner_text[selector],
    allTextContents: () => [...shown.texts[selector]], isVisible: () => shown.visible[selector],
  });
  const given = {
    page: { locator }, test: { step: (_, run) => run() }, coin: () => seen.length % 2 === 0,
    expect: () => ({ toHaveAttribute: (name, value) => seen.push([name, value]) }),
    later: (run) => { run(); run(); },
    scramble: function scramble(value) {
      if (!Array.isArray(value)) { value.n = 41; scramble(value.nums); }
      else if (typeof value[0] === 'object') value.forEach(scramble);
      else if (value.length) value[0] = 42;
    },
  };
  let threw = false;
  try { Function(...Object.keys(given), '"use strict";' + body.replace(/\\b(async|await) /g, ''))(...Object.values(given)); }
  catch (error) { if (error instanceof SyntaxError) throw error; threw = true; }
  return JSON.stringify({ seen, threw });
})"""


def run_in_v8(programs: list[Program]) -> list[dict]:
    operands = [json.dumps(PAGE), *(program.body for program in programs)]
    answer = engine.ask("apply", code=RUN, operands=operands, heap=[], answers=[])
    return [json.loads(text) for text in answer["heap"][0]["items"]]


def carry_out(plan: Plan) -> tuple[list[list[str]], bool]:
    """What the harness would measure without an agent's help, and whether the test would fail by throwing."""
    values, seen, position = Values(plan.variables), [], 0
    ids, entered = [item.id for item in plan.items], set()
    while position < len(ids):
        item = plan.items[position]
        around = [block for block in plan.blocks if item.id in block.items]
        for block in (block for block in around if block.items[0] == item.id and block not in entered):
            entered.add(block)
            values.given[block.variable] = 0 if block.kind == "loop" else True
        try:
            if not holds(item, values, seen):
                if not (catching := next((block for block in around if block.kind == "try"), None)):
                    return seen, True
                values.given[catching.variable] = False
        except MissingValueError:
            assert plan.gaps
        except ThrownError:
            return seen, True
        position += 1
        for block in (block for block in around if block.items[-1] == item.id):
            values.given[block.variable] += block.kind == "loop"
            if block.kind == "loop" and goes_on(block, values):
                position = ids.index(block.items[0])
                break
            entered.discard(block)
    return seen, False


def holds(item: PlanItem, values: Values, seen: list[list[str]]) -> bool:
    if item.optional or item.repeats or not item.typed or not values.applies(item):
        return True
    if isinstance(item, Step):
        values.given[item.action.name] = PAGE[item.action.values[0]][item.action.locator.parts[0].value]
    elif item.expectation.is_about_value:
        return values.decide(item.expectation).held
    elif "⟦" not in (expected := values.for_browser(item.expectation).expected):
        seen.append([item.expectation.argument, expected])
    return True


def goes_on(loop: Block, values: Values) -> bool:
    try:
        return values[loop.condition]
    except (MissingValueError, ThrownError):
        return False


def disagreement(program: Program, plan: Plan, truth: dict) -> str:
    seen, threw = carry_out(plan)
    if truth["threw"]:
        # A formula that throws is noticed only where its value is used.
        agrees = plan.gaps or (program.reads_page and seen[: len(truth["seen"])] == truth["seen"])
    elif plan.gaps:
        remaining = iter(truth["seen"])
        listed = {clause.expectation.argument for clause in plan.clauses if clause.expectation}
        agrees = not threw and all(one in remaining for one in seen) and {name for name, _ in truth["seen"]} <= listed
    else:
        agrees = not threw and seen == truth["seen"]
    return "" if agrees else f"V8: {truth}\nplan: {seen}, threw: {threw}, gaps: {len(plan.gaps)}"


def compare(root: Path, seeds: range) -> tuple[Counter, list[str]]:
    """How many programs there were of each kind, and the disagreements."""
    counts, found = Counter(), []
    for start in range(0, len(seeds), BATCH):
        batch = seeds[start : start + BATCH]
        programs = [Program(seed) for seed in batch]
        spec = "\n".join(f"test('{n}', async ({{ page }}) => {{\n{one.body}\n}});" for n, one in enumerate(programs))
        for seed, program, planned, truth in zip(
            batch, programs, checks_of(root, spec), run_in_v8(programs), strict=True
        ):
            plan = planned.plan
            counts.update(programs=1, without_gap=not plan.gaps, threw=truth["threw"])
            counts.update(
                without_gap_with_formulas=not plan.gaps and any(one.formula for one in plan.variables.values())
            )
            try:
                if problem := disagreement(program, plan, truth):
                    found.append(f"seed {seed}:\n{program.body}\n{problem}")
            except EngineLimitError:
                counts.update(refused_at_run_time=1)
    return counts, found


if __name__ == "__main__":
    total, first, sums, failures = int(sys.argv[1]), int([*sys.argv, 0][2]), Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        for begin in range(first, first + total, 1000):
            counted, problems = compare(Path(folder), range(begin, min(begin + 1000, first + total)))
            sums.update(counted)
            failures += len(problems)
            print(*problems, f"{dict(sums)}, disagreements: {failures}", sep="\n\n", flush=True)
    sys.exit(bool(failures))
