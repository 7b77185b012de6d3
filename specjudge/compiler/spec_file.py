"""One spec file to its checks: its tests, their annotations and their ids."""

import json
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from wcmatch.glob import BRACE, GLOBSTAR, NODIR, glob

from specjudge.compiler.javascript.drafts import Remark
from specjudge.compiler.javascript.modules import Modules
from specjudge.compiler.javascript.values import Store, Unknown, reachable
from specjudge.compiler.live_annotations import LiveAnnotations
from specjudge.compiler.playwright.lifecycle import Compiled, compile_test
from specjudge.compiler.playwright.objects import TestApi
from specjudge.compiler.playwright.projects import Placement, PlaywrightProject, PlaywrightProjects
from specjudge.compiler.playwright.suites import Collector, Declaration
from specjudge.config import Config, read_text
from specjudge.domain.check import Check, Policy, Use
from specjudge.domain.errors import UsageError
from specjudge.domain.live import LiveFormula
from specjudge.domain.plan import Planned
from specjudge.domain.record import digest
from specjudge.domain.urls import origin
from specjudge.specs import annotations as names
from specjudge.specs.annotations import Annotated, Annotations, may_hold_annotations
from specjudge.specs.discovery import is_for_another_runner
from specjudge.specs.globs import covers
from specjudge.specs.playwright_config import PlaywrightConfig
from specjudge.specs.syntax import FUNCTIONS, Node, SourceFile, unescape

_DECLARES = re.compile(r"(\w*[tT]est|it|describe)(\.(describe|only|skip|fixme|fail|serial|parallel))*")
_TEST_LINE = re.compile(rb"""^[ \t]*(?:test|it)(?:\.only)?\(\s*(["'`])(.*?)\1""", re.MULTILINE)


@dataclass(frozen=True)
class AsWritten:
    """What `init` and `lint` need to know of a check besides its plan."""

    has_scenario: bool
    has_policy: bool
    annotate_at: int | None  # the line above which its policy would stand, if it starts one
    remarks: list[Remark]


@dataclass
class Project:
    playwright: PlaywrightConfig
    planned: list[Planned] = field(default_factory=list)
    unannotated: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    as_written: dict[str, AsWritten] = field(default_factory=dict)  # by the check's id
    # The Playwright config's, by the check's id. They may be secret, so they are no part of a stored check.
    headers: dict[str, dict[str, str]] = field(default_factory=dict)
    storage_states: dict[str, dict[str, Any]] = field(default_factory=dict)  # those that it writes out in place


@dataclass
class _Test:
    declaration: Declaration
    said: dict[str, str]  # its annotations
    fixtures: dict[str, str]
    page: str
    site_url: str
    placement: Placement
    project: PlaywrightProject
    compiled: Compiled


class SpecFile:
    def __init__(
        self,
        path: str,
        config: Config,
        project: Project,
        projects: PlaywrightProjects,
        modules: Modules,
        *,
        lenient: bool,
    ) -> None:
        self.path = path
        self.config = config
        self.project = project
        self.projects = projects
        self.modules = modules
        self.lenient = lenient
        self.problems: list[tuple[int, str]] = []
        self.said = self._defaults()

    def _defaults(self) -> dict[str, str]:
        """What the config says of this file, as annotations. A later block wins over an earlier one."""
        said: dict[str, str] = {}
        for block in self.config.defaults:
            if covers(block.files, self.path):
                always_run = None if block.always_run is None else str(block.always_run).lower()
                values = (block.scenario, block.policy, block.page, always_run)
                keys = (names.SCENARIO, names.POLICY, names.PAGE, names.ALWAYS_RUN)
                said |= {key: str(value) for key, value in zip(keys, values, strict=True) if value}
        pages = [name for name, page in self.config.pages.items() if any(covers(p, self.path) for p in page.specs)]
        return said | ({names.PAGE: pages[0]} if pages else {})

    @cached_property
    def _default_fixtures(self) -> dict[str, str]:
        """The files that the config lets this spec upload, by their names."""
        root, found = self.config.root, dict[str, str]()
        for pattern in (
            one for block in self.config.defaults if covers(block.files, self.path) for one in block.fixtures
        ):
            paths = glob(pattern, root_dir=root, flags=GLOBSTAR | BRACE | NODIR)
            inside = sorted(Path(path) for path in paths if (root / path).resolve().is_relative_to(root.resolve()))
            if not inside:
                raise UsageError(f"[[defaults]] fixtures: {pattern} matches no file inside the project.")
            found |= {path.name: path.as_posix() for path in inside}
        return found

    def read(self) -> None:
        text = read_text(self.config.root / self.path)
        is_wanted = self.lenient or names.SCENARIO in self.said
        file = SourceFile(self.path, text if is_wanted or may_hold_annotations(text) else "")
        annotations = Annotations(file, self.modules.sources)
        self.problems = annotations.problems
        if not annotations.found and is_for_another_runner(text):
            return
        if not is_wanted and not annotations.has(names.SCENARIO):
            self.project.unannotated.append(self.path)
            if annotations.has(names.POLICY) and not self.problems:
                fix = f"Put `// {names.SCENARIO}: DEFAULT`, or the account state that it assumes, at the top."
                self.problems.append((1, f"the file has policies but no scenario, so it can't be judged. {fix}"))
            return
        misspelt = {line for line, _ in annotations.problems}
        try:
            collector = self.modules.run(file, is_spec=True).declarations
            assert isinstance(collector, Collector)
            tests = declared_tests(collector)
            annotations.place(lambda call: call in collector.sites or _looks_declared(call), _header_end(collector))
            self.said |= annotations.of_file.values
            if not tests:
                self.project.notes.append(f"{self.path}:1: no test was found in this file.")
            compiled = [self._compile(test, annotations, misspelt) for test in tests.values()]
            self._doubt_what_others_change(compiled)
            live = LiveAnnotations(annotations)
            for one, identity in zip(compiled, tests, strict=True):
                self._add(one, identity, _live_formulas(one, annotations, live))
            self.project.notes += live.finish(file)
        finally:
            self.modules.release(file)

    def _compile(self, test: Declaration, annotations: Annotations, misspelt: set[int]) -> _Test:
        said, fixtures = dict(self.said), self._default_fixtures | annotations.of_file.fixtures
        for site in test.sites:
            nearer = annotations.of_call.get(site, Annotated())
            said |= nearer.values
            fixtures |= nearer.fixtures
        site = test.sites[-1]
        is_reported = any(outer.line - 1 in misspelt for outer in test.sites)
        if names.POLICY not in said and not self.lenient and not is_reported:
            fix = f"Put `// {names.POLICY}: readonly`, or another policy, above it or above its describe."
            self.problems.append((site.line, f"the test has no policy. {fix}"))
        page = said.get(names.PAGE) or posixpath.basename(self.path).split(".")[0]
        site_url = self.config.page(page).base_url or self.config.base_url or ""
        placement = self.projects.place(self.path, grep_words(test), site_url)
        project = placement.projects[0]
        may_write = self._may_write(said)
        compiled = compile_test(test, self.modules, project, self.config, may_write=may_write)
        # A test that skips itself, as with `test.skip(!isMobile)`, may be meant for another project.
        for other in placement.projects[1:] if compiled.skip_reason.startswith("test.") else ():
            is_alike = other.is_chromium and other.base_url == project.base_url
            if (
                is_alike
                and not (there := compile_test(test, self.modules, other, self.config, may_write=may_write)).skip_reason
            ):
                return _Test(test, said, fixtures, page, site_url, placement, other, there)
        return _Test(test, said, fixtures, page, site_url, placement, project, compiled)

    def _may_write(self, said: dict[str, str]) -> bool:
        """A test that has no policy yet is read as one that may."""
        is_allowed = said.get(names.POLICY, Policy.SAFE_INTERACTION) == Policy.SAFE_INTERACTION
        return is_allowed and self.config.environment != "production"

    def _doubt_what_others_change(self, tests: list[_Test]) -> None:
        """Whether another test has run before in the same worker is not known, so neither is what it changes."""
        writers: dict[tuple[Store, str], list[_Test]] = {}
        for test in tests:
            for written in test.compiled.shared_writes:
                writers.setdefault(written, []).append(test)
        for test in tests if writers else ():
            used = set(reachable(test.compiled.shared_objects))
            if changed := [key for key, by in writers.items() if key[0] in used and (len(by) > 1 or by[0] is not test)]:
                test.compiled = compile_test(
                    test.declaration,
                    self.modules,
                    test.project,
                    self.config,
                    changed,
                    may_write=self._may_write(test.said),
                )

    def _add(self, one: _Test, identity: str, live: tuple[LiveFormula, ...]) -> None:
        test, said, fixtures, compiled, placed = one.declaration, one.said, one.fixtures, one.compiled, one.placement
        site, suites = test.sites[-1], test.suite.outermost_first()
        titles = [suite.title for suite in suites]
        serial = next((index for index, suite in enumerate(suites) if suite.is_serial), None)
        other_site = "" if self.config.page(one.page).base_url else self.projects.other_site(one.project, one.site_url)
        main = self.projects.main(one.site_url)
        has_own_site = one.project.name in self.config.projects or one.project.site != main.site
        base_path = _base_path(compiled.use.base_url or "", (one.project if has_own_site else main).base_url)
        use = compiled.use.model_copy(update={"base_path": base_path}) if base_path else compiled.use
        headers, unknown_header = one.project.headers(list(self.config.site_headers))
        skip_reason = compiled.skip_reason or placed.skip_reason
        skip_reason = names.LIVE_SKIP if said.get(names.LIVE_SKIP) == "true" else skip_reason
        texts = [part for source in compiled.plan.sources for part in (source.file, source.text)]
        texts += [part for one in live for part in (one.example, one.clause, one.formula)]
        effective = json.dumps([said, fixtures, skip_reason], sort_keys=True)
        # A variable may have decided a branch or a value anywhere, so its name in the source is enough.
        known = {name: name in self.config.secret_names or value for name, value in self.config.env.items()}
        texts += [f"{name}={value}" for name, value in sorted(known.items()) if any(name in text for text in texts)]
        check = Check(
            id=identity,
            page=one.page,
            scenario=said.get(names.SCENARIO, ""),
            title=test.title,
            suite=tuple(title for title in titles if title is not None),
            file=self.path,
            line=site.line,
            policy=Policy(said.get(names.POLICY, Policy.SKIP)),
            skip_reason=skip_reason,
            always_run=said.get(names.ALWAYS_RUN) == "true",
            fixtures=fixtures,
            serial="" if serial is None else " › ".join([self.path, *filter(None, titles[: serial + 1])]),
            project=one.project.name,
            use=use,
            source_hash=digest(test.title, effective, _as_hashed(use), *texts),
        )
        starts_line = not site.file.data[: site.start].rpartition(b"\n")[2].strip()
        annotate_at = site.line if starts_line and site.holder.type == "expression_statement" else None
        plan = compiled.plan.model_copy(
            update={"no_writes": placed.no_writes or unknown_header, "other_site": other_site, "live": live}
        )
        self.project.planned.append(Planned(check=check, plan=plan))
        self.project.headers[identity] = headers
        if compiled.inline_storage_state:
            self.project.storage_states[identity] = compiled.inline_storage_state
        written = AsWritten(names.SCENARIO in said, names.POLICY in said, annotate_at, compiled.remarks)
        self.project.as_written[identity] = written


def declared_tests(collector: Collector) -> dict[str, Declaration]:
    """By the id of each one's check."""
    tests = sorted([*collector.tests, *_swallowed(collector)], key=lambda test: test.sites[-1].line)
    return dict(zip(_identities(collector.file.path, tests), tests, strict=True))


def grep_words(test: Declaration) -> list[str | None]:
    return [*(word for suite in test.suite.outermost_first() for word in suite.grep_words), *test.grep_words]


def _live_formulas(test: _Test, annotations: Annotations, live: LiveAnnotations) -> tuple[LiveFormula, ...]:
    sites, compiled = test.declaration.sites, test.compiled
    values = [annotations.of_call[site].live_values for site in sites if site in annotations.of_call]
    policy = Policy(test.said.get(names.POLICY, Policy.SKIP))
    is_skipped = not policy.is_judged or bool(compiled.skip_reason)
    is_allowed = compiled.plan.mocked or policy is Policy.MOCK_JUDGMENT or is_skipped
    return live.of_test(sites[-1], values, compiled.assertions, compiled.plan, is_allowed=is_allowed)


def _base_path(own_url: str, main_url: str) -> str:
    """The way from the main project's baseURL to a test's own."""
    own, main = (urlsplit(url).path or "/" for url in (own_url, main_url))
    if own == main or not origin(own_url):
        return ""
    folder = main[: main.rfind("/") + 1]
    return f"./{own.removeprefix(folder)}" if own.startswith(folder) else own


def _as_hashed(use: Use) -> str:
    """What changes the meaning of a check. Timeouts don't, nor does the user agent that a Playwright release has."""
    first = use.model_dump_json(
        include={"storage_state", "signed_out", "viewport", "locale", "timezone", "color_scheme", "base_url"}
    )
    rest = {
        name: value
        for name, value in use.context.items()
        if name not in ("user_agent", "screen", "device_scale_factor")
    }
    return first + (json.dumps(rest, sort_keys=True) if rest else "") + use.base_path


def _header_end(collector: Collector) -> int:
    """Where the first top-level statement that declares a test starts."""
    starts = [site.start for site in collector.sites]
    root = collector.file.root
    first = min(starts, default=root.end)
    return next((node.start for node in root.children if node.start <= first < node.end), len(collector.file.data))


def _looks_declared(call: Node) -> bool:
    """A declaration in code that never runs may keep its annotations."""
    arguments = call["arguments"].children
    is_named = _DECLARES.fullmatch(call["function"].text) is not None
    return is_named and len(arguments) > 1 and arguments[-1].type in FUNCTIONS


def _swallowed(collector: Collector) -> list[Declaration]:
    """Tests that a syntax error hides from the walk. They are listed all the same, with nothing but a gap."""
    file, found = collector.file, []
    lines = {site.line for site in collector.sites}
    for match in _TEST_LINE.finditer(file.data) if file.errors else ():
        start = match.end() - len(match[0].lstrip())
        node = file.at(start)
        if node is not None and node.line not in lines and node.start == start:
            calls = (outer for outer in node.ancestors() if outer.type == "call_expression")
            node = next((call for call in calls if call.start == start), node)
            title = unescape(match[2].decode(errors="replace"))
            found.append(Declaration(title, collector.root, TestApi(), Unknown(title), node, (node,)))
            collector.sites.add(node)
    return found


def _identities(path: str, tests: list[Declaration]) -> list[str]:
    """Tests with one title are told apart by their text, so that swapping them changes nothing."""
    titled = [(*(suite.title or "" for suite in test.suite.outermost_first()), test.title) for test in tests]
    repeated = Counter(titled)
    seen: Counter[str] = Counter()
    identities = []
    for test, titles in zip(tests, titled, strict=True):
        key = digest(path, *titles, test.sites[-1].text if repeated[titles] > 1 else "")
        seen[key] += 1
        slug = "-".join(re.findall("[a-z0-9]+", test.title.lower()))[:40].strip("-") or "test"
        identities.append(f"{slug}-{digest(key, str(seen[key]))[:10]}")
    return identities
