"""Time and peak memory of catching up: one 350 MB transcript with a 40 MB line, and 2,000 ordinary ones.

Run `python benchmarks/transcripts.py` on Linux or macOS. Each step is a whole process, beside a floor that does only
the part that cannot be avoided.
"""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path

from timing import in_turn, measure, ours

ROOT = Path(__file__).resolve().parent.parent
SAMPLE = (ROOT / "tests" / "data" / "transcripts" / "claude-code.jsonl").read_text(encoding="utf-8")
PARSE_EVERY_LINE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
STAT_EVERY_FILE = "import os, sys\nfor d in os.scandir(sys.argv[1]): [f.stat() for f in os.scandir(d)]"
LONG_AGO = (1_000_000_000, 1_000_000_000)


def conversation(number: int, cwd: str = "/example/larder") -> str:
    return SAMPLE.replace("00000000-0000", f"{number:08x}-0000").replace("/example/larder", cwd)


def write_huge(path: Path) -> None:
    """Small rows cost the most for their size, so all but the long line is made of them."""
    with path.open("w", encoding="utf-8") as file:
        for number in range(310_000_000 // len(SAMPLE)):
            file.write(conversation(number))
        file.write('{"type": "user", "message": {"content": [{"type": "tool_result", "content": "')
        for _ in range(40):
            file.write(json.dumps('A "log" line, with 窑 and an escape\n' * 23_000)[1:-1])
        file.write('"}]}}\n')
    os.utime(path, LONG_AGO)


def write_many(home: Path, projects: Path) -> None:
    for number in range(2000):
        project = home / f"project-{number % 50}"
        (project / ".git").mkdir(parents=True, exist_ok=True)
        path = projects / project.name / f"{number}.jsonl"
        path.parent.mkdir(exist_ok=True)
        path.write_text(conversation(number, str(project)), encoding="utf-8")
        os.utime(path, LONG_AGO)


def report(label: str, command: list[str], home: Path, rounds: int = 1) -> None:
    (run,) = in_turn({label: lambda _: measure(command, home)}, rounds).values()
    print(f"{label:40} {run}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        projects = home / ".claude" / "projects"
        huge = projects / "larder" / "huge.jsonl"
        huge.parent.mkdir(parents=True)
        measure(ours("bootstrap", "--default", "--workspace", home / "vault"), home)
        inbox = ours("inbox")
        report("inbox, no transcripts", inbox, home, 9)

        write_huge(huge)
        size = f"{huge.stat().st_size / 1e6:.0f} MB"
        report(f"{size}: floor, parse every line", [sys.executable, "-c", PARSE_EVERY_LINE, str(huge)], home)
        report(f"{size}: inbox, first time", inbox, home)
        report(f"{size}: inbox, unchanged", inbox, home, 9)
        report(f"{size}: inbox show", ours("inbox", "show", huge), home)
        huge.unlink()

        write_many(home, projects)
        report("2,000: floor, stat every file", [sys.executable, "-c", STAT_EVERY_FILE, str(projects)], home, 9)
        report("2,000: inbox, first time", inbox, home)
        report("2,000: inbox, unchanged", inbox, home, 9)


if __name__ == "__main__":
    main()
