"""The memory of a process and all that it starts, from Linux's /proc."""

import subprocess
from contextlib import suppress
from pathlib import Path


def tree_megabytes(pid: int) -> float:
    """The proportional set size of a process and all that it started."""
    total, pending = 0, [pid]
    while pending:
        folder = Path(f"/proc/{pending.pop()}")
        with suppress(OSError, IndexError):
            pending += [
                int(child) for task in (folder / "task").iterdir() for child in (task / "children").read_text().split()
            ]
            total += int((folder / "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return total / 1024


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Waits for the process to end."""
    peak = 0.0
    while process.poll() is None:
        peak = max(peak, tree_megabytes(process.pid))
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.4)
    return peak
