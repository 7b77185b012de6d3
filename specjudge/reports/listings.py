"""Checks and plans in a terminal. A large suite has tens of thousands of lines, which rich takes seconds to lay out."""

from click import echo, style

from specjudge.domain.check import Check
from specjudge.domain.grouping import grouped
from specjudge.domain.plan import Gap, Planned
from specjudge.domain.text import counted, one_line

_KEYWORDS = {word: style(f"  {word:<5} ", fg="cyan") for word in ("Given", "When", "Then")}


def print_checks(checks: list[Check]) -> None:
    lines = []
    for page, members in sorted(grouped(checks, lambda check: check.page).items()):
        lines.append(style(one_line(page), bold=True))
        for check in members:
            skip = f"  skip: {check.skip_reason}" if check.skip_reason else ""
            about = one_line(f"{check.policy} · {check.scenario} · {check.where}{skip}")
            lines.append(f"  {one_line(check.title)}  {style(about, dim=True)}")
    pages = counted(len({check.page for check in checks}), "page")
    echo("\n".join([*lines, f"{counted(len(checks), 'check')} on {pages}."]))


def print_plans(planned: list[Planned]) -> None:
    judged = [one for one in planned if one.check.is_judged]
    for one in judged:
        lines = [f"{style(one_line(one.check.title), bold=True)}  {style(one_line(one.check.where), dim=True)}"]
        for item in one.plan.items:
            if item.id == one.plan.stop:
                lines.append(style("  stops here, before the confirming step", fg="yellow"))
            gap = style(f"  (gap at {one_line(item.where)})", fg="yellow") if isinstance(item, Gap) else ""
            lines.append(_KEYWORDS[one.plan.keyword(item)] + one_line(item.text, 200) + gap)
        lines += [one_line(f"Uses the replacement {file}") for file in one.plan.replacements]
        lines += map(one_line, one.plan.formula_lines())
        lines += [one_line(f"Left out: {left}") for left in one.plan.left_out]
        echo("\n".join(lines) + "\n")
    gaps, skipped = sum(bool(one.plan.gaps) for one in judged), len(planned) - len(judged)
    echo(
        f"{counted(len(judged), 'plan')} in .specjudge/plans; {gaps} with gaps, which take an agent; {skipped} skipped."
    )
