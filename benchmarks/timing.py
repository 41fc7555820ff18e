"""Times whole processes, in turn, with their peak memory. For Linux and macOS."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

LAUNCHER = Path(__file__).resolve().parent.parent / "skill" / "obsidian-memory" / "scripts" / "memory_capture.py"

# A child's peak memory starts at its parent's, so a process as small as Python can be does the starting.
_MEASURE = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
seconds = time.perf_counter() - start
print([seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status)])
"""
_RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms ({self.cpu_seconds * 1000:,.0f} ms CPU), {self.peak_mb:.0f} MB"


def ours(*arguments: object) -> list[str]:
    return [sys.executable, str(LAUNCHER), *map(str, arguments)]


def environment(home: Path) -> dict[str, str]:
    """A user with an empty home folder, whose Python keeps its byte code, as an installed copy's does."""
    home.mkdir(parents=True, exist_ok=True)
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


def measure(
    command: Sequence[object], home: Path, stdin: str = "", cwd: Path | None = None, codes: Sequence[int] = (0,)
) -> Run:
    """Run a command once. A command that fails is an error, never a fast result."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
        input=stdin,
        env=environment(home),
        cwd=cwd or home,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode or json.loads(done.stdout)[3] not in codes:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    seconds, cpu_seconds, peak, _ = json.loads(done.stdout)
    return Run(seconds, cpu_seconds, peak / _RSS_UNITS_PER_MB)


def in_turn(jobs: Mapping[str, Callable[[int], Run]], rounds: int) -> dict[str, Run]:
    """Each job's median times and highest memory. Jobs take turns, so that a busy moment slows them all alike."""
    runs: dict[str, list[Run]] = {name: [] for name in jobs}
    for number in range(rounds):
        for name, job in jobs.items():
            runs[name].append(job(number))
    return {
        name: Run(median(r.seconds for r in own), median(r.cpu_seconds for r in own), max(r.peak_mb for r in own))
        for name, own in runs.items()
    }
