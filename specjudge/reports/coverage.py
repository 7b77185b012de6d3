"""What `scan` found, in a terminal and as a draft spec."""

import json

from rich.console import Console
from rich.text import Text

from specjudge.domain.scan import Control, Scan
from specjudge.domain.text import counted, one_line

_GRADES = {"stable": "green", "tied to text": "cyan", "fragile": "yellow"}


def print_scans(out: Console, scans: list[Scan]) -> None:
    for scan in (scan for scan in scans if not scan.error):
        untouched = sum(not control.touched for control in scan.controls)
        about = f"  {counted(len(scan.controls), 'control')}, {untouched} that no check touches (○)"
        out.print(Text.assemble((one_line(scan.path), "bold"), about))
        for control in sorted(scan.controls, key=lambda control: control.touched):
            limits = " ".join(f"{name}={value}" if value else name for name, value in control.limits.items())
            mark = "  ● " if control.touched else "  ○ "
            grade = (f"{control.grade:<13}", _GRADES[control.grade])
            name = f'  "{control.name}"' if control.name and control.name not in control.locator else ""
            out.print(
                Text.assemble(mark, grade, one_line(control.locator), (f"  {one_line(f'{name} {limits}', 120)}", "dim"))
            )
        for title, lines in (("request", scan.requests), ("not seen", scan.unseen)):
            for line in lines:
                out.print(Text(f"    {title:<13}{one_line(line, 200)}", "dim"))
        out.print()
    if any(not control.touched for scan in scans for control in scan.controls):
        out.print("Next: specjudge scan --draft")


def draft_spec(scans: list[Scan]) -> str:
    """One file, so one scenario: that of the first page. A control in the frame of every page is drafted once."""
    scenario = scans[0].scenario
    lines = [f"// @qa-scenario: {scenario}", "import { test, expect } from '@playwright/test';"]
    drafted: set[str] = set()
    touched = {_identity(control) for scan in scans for control in scan.controls if control.touched}
    for scan in (scan for scan in scans if scan.scenario == scenario):
        controls = [control for control in scan.controls if _identity(control) not in drafted | touched]
        drafted |= set(map(_identity, controls))
        if controls:
            lines += ["", "// @qa-live-policy: readonly", f"test.describe({json.dumps(scan.path)}, () => {{"]
            for control in controls:
                title = one_line(f"shows the {control.name} {control.role}")
                lines += [
                    f"  test({json.dumps(title, ensure_ascii=False)}, async ({{ page }}) => {{",
                    f"    await page.goto({json.dumps(scan.path)});",
                    f"    await expect(page.{_escaped(control.locator)}).toBeVisible();",
                    "  });",
                ]
            lines.append("});")
    return "\n".join(lines) + "\n"


def _identity(control: Control) -> str:
    """Whether a name must be exact depends on what else is on the page."""
    return control.locator.replace(", exact: true", "")


def _escaped(source: str) -> str:
    return "".join(character if character.isprintable() else json.dumps(character)[1:-1] for character in source)
