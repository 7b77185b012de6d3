"""`init --replace`: drafts of the files that would remove the widest blockers, as a patch."""

import asyncio
from dataclasses import dataclass, field

import tomlkit

from specjudge.agent.backends import closing, open_agent
from specjudge.agent.budget import Allowance, Budget
from specjudge.agent.drafting import draft_replacement
from specjudge.compiler import read_project
from specjudge.config import FILE_NAME, Config, read_text
from specjudge.domain.errors import SpecjudgeError, UsageError
from specjudge.domain.grouping import grouped
from specjudge.domain.patches import diff
from specjudge.domain.plan import Gap, Planned, replacement_path
from specjudge.domain.text import counted, one_line
from specjudge.planning.stand_ins import gives_a_value, stand_ins, why_it_can_go
from specjudge.redaction import Redactor
from specjudge.specs.syntax import SourceFile

_MOST_MODULES = 5


@dataclass
class Drafts:
    patch: bytes = b""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Module:
    name: str
    path: str  # of its replacement
    uses: list[tuple[Planned, Gap]]


def draft_replacements(config: Config, redactor: Redactor) -> Drafts:
    if not config.file:
        raise UsageError(f"There is no {FILE_NAME} to add replacements to. Run `specjudge init` first.")
    drafts, added = Drafts(), {}
    modules = _widest(config)
    for module, (code, note) in zip(modules, asyncio.run(_draft_all(modules, config, redactor)), strict=True):
        checks = counted(len({planned.check.id for planned, _ in module.uses}), "check")
        drafts.notes.append(f"{module.name} blocks {checks}. {note}")
        if code.strip():
            drafts.patch += diff(module.path, None, f"{code.rstrip()}\n".encode())
            added[module.name] = module.path
    if added:
        before = config.file.read_bytes()
        drafts.patch += diff(config.file.name, before, _with_entries(before, added))
    return drafts


def _widest(config: Config) -> list[_Module]:
    planned = [one for one in read_project(config, lenient=True).planned if not one.check.skip_reason]
    uses = [(one, gap) for one in planned for gap in one.plan.gaps if gap.module]
    taken = {*config.replace, *config.replace.values()}
    by_name = {name: same for name, same in grouped(uses, lambda use: use[1].module).items() if name not in taken}
    modules: list[_Module] = []
    for name in sorted(by_name, key=lambda name: -len({one.check.id for one, _ in by_name[name]}))[:_MOST_MODULES]:
        path = replacement_path(name)
        while (config.root / path).exists() or any(path == other.path for other in modules):
            path = path.replace(".ts", "-live.ts")
        modules.append(_Module(name, path, by_name[name]))
    return modules


async def _draft_all(modules: list[_Module], config: Config, redactor: Redactor) -> list[tuple[str, str]]:
    """Each one's code, which may be empty, and a note on it."""
    agent, budget, drafts = open_agent(config.agent), Budget(config.agent), []
    async with closing(agent):
        for module in modules:
            exports = sorted({gap.export for _, gap in module.uses})
            idle = [name for name in exports if why_it_can_go(name)]
            idle = [name for name in idle if not gives_a_value(name, read_text(config.root / module.name))]
            code, note = stand_ins(module.name, module.path, idle) if idle else "", f"Drafted {module.path}."
            if idle != exports and agent:
                try:
                    sources = _sources(module, config)
                    draft = await draft_replacement(
                        agent, Allowance(budget), redactor, module.name, module.path, sources, _problem_in
                    )
                    code, note = draft.code or code, f"The agent says: {one_line(draft.note, 300)}"
                except SpecjudgeError as error:
                    note = f"The agent drafted nothing: {error}"
            elif idle != exports:
                rest = ", ".join(name for name in exports if name not in idle) or "it"
                note = f"{note if idle else ''} It takes an agent, or you, to replace {rest}.".strip()
            drafts.append((code, note))
    return drafts


def _sources(module: _Module, config: Config) -> dict[str, str]:
    """The module itself if it is a file, those that import it, and those in which its gaps lie."""
    reached = dict.fromkeys(excerpt.file for planned, _ in module.uses for excerpt in planned.plan.sources)
    texts = {file: read_text(config.root / file) for file in reached}
    first = [file for file, text in texts.items() if file == module.name or module.name in text]
    helpers = [file for file in texts if file not in {planned.check.file for planned, _ in module.uses}]
    return {file: texts[file] for file in (*first, *helpers, *(gap.file for _, gap in module.uses)) if file in texts}


def _problem_in(code: str) -> str:
    if errors := SourceFile("draft.ts", code).errors:
        return f"Line {errors[0].line} can't be parsed."
    return "" if "export " in code else "It exports nothing."


def _with_entries(config_file: bytes, entries: dict[str, str]) -> bytes:
    mark = b"\xef\xbb\xbf" if config_file.startswith(b"\xef\xbb\xbf") else b""
    document = tomlkit.parse(config_file.decode("utf-8-sig"))
    document.setdefault("replace", tomlkit.table()).update(entries)
    return mark + tomlkit.dumps(document).encode()
