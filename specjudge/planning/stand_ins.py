"""Replacements that rules can draft: for code that only waits, launches or cleans up. A person reads each one."""

import json
import posixpath
import re

from specjudge.domain.vocabulary import plain_words
from specjudge.specs.syntax import SourceFile

_KINDS = {
    r"wait|ready|health|ping|poll": "The site is up already, so there is nothing to wait for.",
    r"launch|start|boot|spawn|serve|server|stop|shutdown|kill": "The site is deployed, so nothing starts or stops.",
    r"clean|cleanup|teardown|reset|restore|truncate": "Nothing is cleaned up, so the tests' data stays on the site.",
}
_FIXTURE = " fixture"


def why_it_can_go(export: str) -> str:
    """By its name, since this is only a draft. Empty if it may make data that the test needs."""
    words = plain_words(export.removesuffix(_FIXTURE))
    return next((why for names, why in _KINDS.items() if re.search(rf"\b(?:{names})\b", words)), "")


def gives_a_value(export: str, source: str) -> bool:
    """Whether a function of this file returns something, which its callers would then lack."""
    declared = (node for node in SourceFile("original.ts", source).root.children if node.type == "export_statement")
    named = re.compile(rf"export (?:async )?(?:function|const) {re.escape(export)}\b")
    returns = (inner for node in declared if named.match(node.text) for inner in node.descendants())
    return any(inner.type == "return_statement" and inner.children for inner in returns)


def stand_ins(original: str, path: str, exports: list[str]) -> str:
    """The text of the file at `path`, in which these functions and fixtures of the original do nothing."""
    parts = [
        f"// {why_it_can_go(name)}\nexport async function {name}() {{}}"
        for name in exports
        if not name.endswith(_FIXTURE)
    ]
    if fixtures := [name for name in exports if name.endswith(_FIXTURE)]:
        relative = posixpath.relpath(posixpath.splitext(original)[0], posixpath.dirname(path))
        lines = [
            f"  // {why_it_can_go(name)} If the tests use its value, give that to `use`.\n"
            f"  {name.removesuffix(_FIXTURE)}: async ({{}}, use) => use(undefined),"
            for name in fixtures
        ]
        parts.insert(0, f"import {{ test as base }} from {json.dumps(f'./{relative}'.replace('./..', '..', 1))};")
        parts.append("\n".join(["export const test = base.extend({", *lines, "});"]))
    return "\n\n".join(parts) + "\n"
