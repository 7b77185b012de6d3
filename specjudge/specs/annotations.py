"""`// @qa-…` comments. They fail closed: whatever looks like one and isn't right is an error."""

import difflib
import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from specjudge.domain.check import Policy
from specjudge.domain.text import nearest
from specjudge.specs.imports import Sources
from specjudge.specs.syntax import Node, SourceFile

SCENARIO, PAGE, LIVE_SKIP, ALWAYS_RUN = "@qa-scenario", "@qa-page", "@qa-live-skip", "@qa-always-run"
POLICY, FIXTURE = "@qa-live-policy", "@qa-fixture"
LIVE_VALUE, LIVE_RULE = "@qa-live-value", "@qa-live-rule"
_OF_TESTS = (POLICY, FIXTURE, LIVE_VALUE)
EXAMPLE_AND_FORMULA = r"""("(?:[^"\\]|\\.)+"|'(?:[^'\\]|\\.)+'|-?\d+(?:\.\d+)?)\s*=(?!=)\s*(\S.*)"""

# What each one's value must be, and an example.
_FORMS = {
    SCENARIO: (r"\w[\w-]*", "one word", "ACTIVE"),
    PAGE: (r"\w[\w.-]*", "one word", "billing"),
    LIVE_SKIP: ("true|false", "true or false", "true"),
    ALWAYS_RUN: ("true|false", "true or false", "true"),
    POLICY: ("|".join(Policy), f"one of {', '.join(Policy)}", "readonly"),
    FIXTURE: (r"[\w.-]+\s*=\s*\S.*", "a name, = and a path", "avatar=files/avatar.png"),
    LIVE_VALUE: (EXAMPLE_AND_FORMULA, "a quoted text or a number, = and a formula", '"Demo" = api("/api/me").name'),
    LIVE_RULE: (r"\S.*", "a formula", 'shown[0] === api("/api/me").name'),
}
_HINT = r"(?i)//[^\n]{0,12}(qa|live-|scenario)"
_MENTION = re.compile(_HINT.encode())
_NEAR = 0.85


@dataclass(frozen=True)
class Annotation:
    name: str
    value: str
    comment: Node


@dataclass
class Annotated:
    """What the annotations of one file, describe or test say."""

    values: dict[str, str] = field(default_factory=dict)
    fixtures: dict[str, str] = field(default_factory=dict)
    live_values: list[Annotation] = field(default_factory=list)


def may_hold_annotations(text: str) -> bool:
    return re.search(_HINT, text) is not None


class Annotations:
    """One file's annotations. Their spelling is checked at once, their places by `place`."""

    def __init__(self, file: SourceFile, sources: Sources) -> None:
        self._file = file
        self._sources = sources
        self.problems: list[tuple[int, str]] = []
        self.found = [found for comment in file.comments(_MENTION) if (found := self._read(comment))]
        self.of_file = Annotated()
        self.of_call: dict[Node, Annotated] = {}

    def has(self, name: str) -> bool:
        return any(annotation.name == name for annotation in self.found)

    def place(self, declares: Callable[[Node], bool], first_declaration: int) -> None:
        """Give each annotation to its file, describe or test. `first_declaration` is an offset in the file."""
        for annotation in self.found:
            comment, name = annotation.comment, annotation.name
            in_header = comment.parent is self._file.root and comment.start < first_declaration
            call = _call_after(comment)
            call = call if call and declares(call) else None
            if name == LIVE_RULE:
                continue  # it belongs to an assertion, which only the compiler finds
            if name not in _OF_TESTS:
                if in_header:
                    self._give(self.of_file, annotation)
                else:
                    self._refuse(comment, f"{name} is about the whole file. Move it to the top, above the first test.")
            elif name == FIXTURE and in_header and not (call and self._belongs_to(comment, call)):
                self._give(self.of_file, annotation)
            elif call:
                self._give(self.of_call.setdefault(call, Annotated()), annotation)
            elif self._file.errors:
                line = self._file.errors[0].line
                self._refuse(comment, f"{name} is above no test that can be read. Mend the syntax near line {line}.")
            else:
                self._refuse(comment, f"{name} is misplaced. Put it on the line above a test or a test.describe.")

    def _belongs_to(self, comment: Node, call: Node) -> bool:
        """Whether a comment in the header touches the first declaration, apart from the file's own annotations."""
        lines = self._file.text.split("\n")
        top = call.line
        while top > 1 and lines[top - 2].lstrip().startswith("//"):
            top -= 1
        block = [other for other in self.found if top <= other.comment.line < call.line]
        return comment.line >= top and all(other.name in _OF_TESTS for other in block)

    def _read(self, comment: Node) -> Annotation | None:
        if not comment.text.startswith("//"):
            return None
        text = comment.text.lstrip("/").strip()
        written, colon, value = (part.strip() for part in text.partition(":"))
        heads = (written, text[:26].rpartition(":")[0], text.split(" ")[0])
        if not text.lower().startswith("@qa-") and not any(map(_is_near_miss, heads)):
            return None
        name = _nearest(re.split(r"[\s=]", written)[0] if written.lower().startswith("@qa-") else text[:16], [*_FORMS])
        pattern, wanted, example = _FORMS[name]
        value = re.sub(r"\s+//.*", "", value) if name == POLICY else value
        data = self._file.data
        if data[data.rfind(b"\n", 0, comment.start) + 1 : comment.start].decode(errors="replace").strip():
            self._refuse(comment, f"{name} must have a line of its own. Move it above the code.")
        elif written != name or not colon or comment.text.startswith("///"):
            right = value if re.fullmatch(pattern, value) else example
            self._refuse(comment, f"`{comment.text.strip()[:80]}` is no annotation. Did you mean `// {name}: {right}`?")
        elif not re.fullmatch(pattern, value):
            guess = _nearest(value, list(Policy)) if name == POLICY and value else example
            self._refuse(comment, f"{name} takes {wanted}, not `{value[:80]}`. Did you mean `// {name}: {guess}`?")
        else:
            return Annotation(name, value, comment)
        return None

    def _give(self, owner: Annotated, annotation: Annotation) -> None:
        if annotation.name == LIVE_VALUE:
            return owner.live_values.append(annotation)
        if annotation.name != FIXTURE:
            if annotation.name in owner.values:
                self._refuse(annotation.comment, f"{annotation.name} is given twice. Remove one.")
            owner.values.setdefault(annotation.name, annotation.value)
            return None
        name, _, written = (part.strip() for part in annotation.value.partition("="))
        folders = ("", posixpath.dirname(self._file.path))
        paths = (posixpath.normpath(posixpath.join(folder, written.replace("\\", "/"))) for folder in folders)
        path = next((path for path in paths if not posixpath.isabs(path) and self._sources.holds(path)), None)
        if name in owner.fixtures:
            self._refuse(annotation.comment, f"{FIXTURE} {name} is given twice. Remove one.")
        elif path is None:
            fix = "Give its path from the project's folder or from the spec's."
            self._refuse(annotation.comment, f"{FIXTURE} {name}: {written} is no file inside the project. {fix}")
        else:
            owner.fixtures[name] = path

    def _refuse(self, comment: Node, message: str) -> None:
        self.problems.append((comment.line, message))


def _call_after(comment: Node) -> Node | None:
    siblings = comment.parent.children if comment.parent else []
    node = next((sibling for sibling in siblings if sibling.start >= comment.end), None)
    if node and node.type in ("expression_statement", "return_statement") and node.children:
        node = node.first
    return node if node and node.type == "call_expression" else None


def _is_near_miss(written: str) -> bool:
    """`qa-live-policy` and `@qa_scenario` were meant as annotations; `QA scenario` and a quoted one are prose."""
    if not re.fullmatch(r"@[\w@: -]+|[\w@:-]+", written) or len(written) > 24:
        return False
    return bool(difflib.get_close_matches(written.lower(), _FORMS, n=1, cutoff=_NEAR))


def _nearest(written: str, known: list[str]) -> str:
    return nearest(written.lower()[:80], known)
