"""Random test bodies, from a grammar with aliasing, mutation, closures, classes and control flow."""

import random
import re
from itertools import count

# What the page shows, by selector. The same for Playwright's stand-in and for the plan.
PAGE = {
    "count": {"#a": 0, "#b": 2, "#c": 3},
    "inner_text": {"#a": "", "#b": " Two ", "#c": "10"},
    "texts": {"#a": [], "#b": ["b", "a"], "#c": ["3", "10", "2"]},
    "visible": {"#a": False, "#b": True, "#c": True},
}

# `<num>` is any expression of that type, `<$num>` a variable of it, and `<+num>` declares one.
# `<bool num:x>` may also use the number `x`. `row` is `{ n, s, nums }`, and `box` an instance of a class.
EXPRESSIONS = {
    "num": [
        "(<num> + <num>)", "(<num> - <num>)", "(<num> * <num>)", "(<num> / 2)", "(<num> % 3)", "(- <num>)", "<nums>.length",
        "<row>.n", "(<nums>[0] ?? 7)", "(<bool> ? <num> : <num>)", "Math.max(0, ...<nums>)", "Number(<str>)", "<str>.length",
        "<nums>.reduce((sum, x) => sum + <num num:x>, 0)", "<$num>++", "(<$num> += <num>)", "<$fn>(<num>)", "<$box>.value",
        "<$box>.bump(<num>)", "(<rows>.find((r) => <bool row:r>)?.n ?? 0)", "<nums>.indexOf(<num>)", "(<num> || <num>)",
        "new Set(<nums>).size", "(<$nums>.pop() ?? 0)", "<$nums>.push(<num>)", "<rows>.indexOf(<row>)",
    ],
    "str": [
        "`${<num>}:${<str>}`", "(<str> + <num>)", "<str>.trim()", "<str>.toUpperCase()", "<row>.s", "<nums>.join('-')",
        "<str>.slice(1)", "<str>.replace(/[a-z]/g, (c) => c + c)", "(<num>).toFixed(1)", "String(<nums>)", "(typeof <num>)",
        "(<strs>[0] ?? 'none')", "(<str> || <str>)", "Object.keys(<row>).join()", "(<str>.match(/(\\d)/)?.[1] ?? '')",
    ],
    "bool": [
        "(<num> > <num>)", "(<num> === <num>)", "(<str> == <num>)", "(<str> < <str>)", "!<bool>", "(<bool> && <bool>)",
        "(<bool> || <bool>)", "<nums>.includes(<num>)", "<nums>.some((x) => <bool num:x>)", "(<row> === <row>)",
        "(<nums> === <nums>)", "<rows>.includes(<row>)", "!<num>", "<str>.includes(<str>)", "('s' in <row>)",
    ],
    "nums": [
        "[<num>, <num>]", "[...<nums>, <num>]", "<nums>.map((x) => <num num:x>)", "<nums>.filter((x) => <bool num:x>)",
        "<nums>.slice(1)", "<nums>.sort((a, b) => a - b)", "[...<nums>].reverse()", "<row>.nums", "<strs>.map(Number)",
        "(<bool> ? <nums> : <nums>)", "<nums>.concat(<nums>)", "<rows>.flatMap((r) => r.nums)", "<$box>.seen",
        "<nums>.reduce((all, x) => { all.push(x); return all; }, <nums>.slice())", "Array.from({ length: 2 }, (_, i) => i + <num>)",
    ],
    "strs": ["[<str>, <str>]", "<str>.split('')", "[...<strs>].sort()", "<strs>.sort()", "<nums>.map(String)"],
    "row": [
        "({ n: <num>, s: <str>, nums: <nums> })", "({ ...<row>, n: <num> })", "(<rows>[0] ?? <row>)", "(<bool> ? <row> : <row>)",
        "(<rows>.find((r) => <bool row:r>) ?? <row>)", "Object.assign(<row>, { n: <num> })", "JSON.parse(JSON.stringify(<row>))",
    ],
    "rows": [
        "[<row>, <row>]", "<rows>.slice(0, 1)", "<rows>.filter((r) => <bool row:r>)", "Object.values({ a: <row> })",
        "<nums>.map((n) => ({ n, s: '', nums: [n] }))", "[...<rows>].sort((a, b) => a.n - b.n)",
    ],
}  # fmt: skip
LITERALS = {
    "num": ["0", "1", "2", "3"], "str": ["''", "'a'", "' b'", "'10'"], "bool": ["true", "false"], "nums": ["[]", "[3, 1, 2]"],
    "strs": ["['b', 'a']"], "row": ["({ n: 1, s: 'x', nums: [1] })"], "rows": ["[{ n: 2, s: 'y', nums: [] }]"],
}  # fmt: skip
READS = {"num": "count", "str": "innerText", "strs": "allTextContents", "bool": "isVisible"}
DECLARATIONS = [
    *(f"let <+{kind}> = <{kind}>;" for kind in EXPRESSIONS),
    "let { n: <+num>, nums: <+nums> } = <row>;", "let [<+num> = 5, ...<+nums>] = <nums>;",
    "const <+fn> = (p) => { <sync num:p> if (<bool num:p>) return <num>; <sync> return <num num:p>; };",
    "const <+fn> = (() => { let kept = <num>; return (step) => (kept += step); })();",
    "const <+box> = new (class { seen = <nums>; #n = <num>; get value() { return this.#n; } bump(by) { this.seen.push(by); return (this.#n += by); } })();",
    "const <+box> = new (class extends (class { constructor(seen) { this.seen = seen; this.value = 0; } bump(by) { return ++this.value + by; } }) { bump(by) { <sync num:by> return super.bump(by); } })(<nums>);",
]  # fmt: skip
CHANGES = [
    "<$num> = <num>;", "<$str> += <str>;", "<$nums> = <nums>;", "<$row> = <row>;", "<$bool> = <bool>;", "<$num> ||= <num>;",
    "<row>.n += <num>;", "<row>.nums = <nums>;", "<row>.s = <str>;", "<nums>.push(<num>);", "<nums>[0] = <num>;",
    "<$nums>.shift();", "<$nums>.reverse();", "<$strs>.sort();", "<$strs>.pop();", "<$nums>.splice(0, 1, <num>);",
    "<$nums>.length = 0;", "<$rows>.push(<row>);", "<rows>.forEach((r) => { r.n += <num>; });", "delete <row>.extra;",
    "<row>.extra = <num>;", "[<$num>, <$num>] = [<num>, <num>];", "<$fn>(<num>);", "<$box>.bump(<num>);",
    "Object.assign(<row>, { s: <str> });", "[1, 2].reduce((all, x) => { all.push(x); return all; }, <nums>);",
]  # fmt: skip
CONTROL = [
    "if (<bool>) { <block> }", "if (<bool>) { <block> } else { <block> }", "for (const n of <nums>.slice(0, 3)) { let <+num> = n; <loop> }",
    "for (const r of [...<rows>]) { let <+row> = r; <loop> }", "for (let i = 0; i < 2; i++) { let <+num> = i; <loop> }",
    "{ let left = 2; while (left-- > 0) { <loop> } }", "switch (<num>) { case 0: { <block> } case 1: { <block> break; } default: { <block> } }",
    "try { <block> } finally { <block> }", "await (async () => { <block> if (<bool>) return; <block> })();", "if (<bool>) return;",
    "for (const key in <row>) { let <+str> = key; <loop> }", "await test.step('s', async () => { <block> });",
]  # fmt: skip
# These are gaps. What the plan still takes for known after them must be right.
UNFOLLOWED = [
    "scramble(<row>);", "scramble(<nums>);", "scramble(<rows>);", "later(() => { <sync> });", "if (coin()) { <block> }",
    "try { <block> if (<bool>) throw new Error(); <block> } catch { <block> }", "<nums>.at(coin() ? 0 : 1); (coin() ? <row> : <row>).n = 9;",
    "out: for (const i of [1, 2]) { <sync> if (<bool>) break out; <sync> }",
]  # fmt: skip
_HOLE = re.compile(r"<([$+]?)([a-z]+)(?: (\w+):(\w+))?>")
Scope = list[tuple[str, str]]  # each variable's type and name


class _NoVariableError(Exception):
    pass


class Program:
    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        self._numbers = count()
        self.reads_page = self._chance.random() < 0.5
        self._has_gaps = self._chance.random() < 0.2
        scope: Scope = []
        lines = []
        for kind in self._chance.sample(sorted(READS), 2) if self.reads_page else ():
            read = f"await page.locator('#{self._chance.choice('abc')}').{READS[kind]}()"
            lines.append(self._fill(f"let <+{kind}> = {read};", scope, 0))
        lines += [self._one_of(DECLARATIONS, scope, 1) for _ in range(2)]
        lines += [self._statement(scope, 2) for _ in range(self._chance.randint(1, 3))]
        self.body = "\n".join([*lines, self._assertion([one for one in scope if one[0] in EXPRESSIONS])])

    def _assertion(self, shown: Scope) -> str:
        values = ", ".join(name for _, name in shown)
        return f"await expect(page.locator('p')).toHaveAttribute('a{next(self._numbers)}', JSON.stringify([{values}]));"

    def _statement(self, scope: Scope, depth: int) -> str:
        roll = self._chance.random()
        if roll < 0.2:
            shown = [one for one in scope if one[0] in EXPRESSIONS]
            return self._assertion(self._chance.sample(shown, min(2, len(shown))))
        if roll < 0.5 and depth > 0:
            return self._one_of(UNFOLLOWED if self._has_gaps and roll < 0.4 else CONTROL, list(scope), depth)
        return self._one_of(DECLARATIONS if roll < 0.6 else CHANGES, scope, 1)

    def _one_of(self, forms: list[str], scope: Scope, depth: int) -> str:
        while True:
            try:
                return self._fill(self._chance.choice(forms), scope, depth)
            except _NoVariableError:
                continue

    def _fill(self, form: str, scope: Scope, depth: int) -> str:
        outer, declared = list(scope), []

        def hole(found: re.Match[str]) -> str:
            mark, kind, *extra = found.groups()
            if mark == "+":
                (declared if form.startswith(("let", "const")) else outer).append(
                    (kind, name := f"v{next(self._numbers)}")
                )
                return name
            inner = [*outer, tuple(extra)] if extra[0] else outer
            names = [name for one, name in inner if one == kind]
            if mark and not names:
                raise _NoVariableError
            if kind == "sync":
                return self._one_of(CHANGES, list(inner), 0)
            if kind in ("block", "loop"):
                own = list(inner)
                jump = self._chance.choice(
                    ["", "", "if (<bool>) continue; ", "if (<bool>) break; "] if kind == "loop" else [""]
                )
                return f"{self._statement(own, depth - 1)} {self._fill(jump, own, 1)}{self._statement(own, 0) if jump else ''}"
            if mark or (names and self._chance.random() < 0.65):
                return self._chance.choice(names)
            if depth < 0 or self._chance.random() < 0.35:
                return self._chance.choice(LITERALS[kind])
            return self._one_of(EXPRESSIONS[kind], list(inner), min(depth, 1) - 1)

        text = _HOLE.sub(hole, form)
        scope += declared
        return text
