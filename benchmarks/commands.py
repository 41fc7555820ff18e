"""Times every command and hook as a whole process, with its peak memory, on vaults of each size and shape.

python benchmarks/commands.py SET.json.gz...
python benchmarks/commands.py SET.json.gz... --vaults 10000 closeouts --commands closeout doctor

It prints one Markdown table: milliseconds, the ratio to a warm recall of the same vault in the same run, and megabytes.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from corpus import build_vault, questions, read_set, write_notes
from histories import PROJECT, VAULTS, Tasks, replay
from timing import Run, environment, in_turn, measure, ours
from transcripts import write_many

# Graphify's own work takes minutes on more.
_GRAPHED = ("100",)
# Run untimed first, so that the command does not pay for all the writes that other commands made in this round.
_WARM_UPS = {"recall": ("recall", "again"), "hook: prompt": ("recall", "again"), "doctor": ("doctor",)}
Job = Callable[[int], Run]


class Bench:
    """One bootstrapped vault under git, which is its user's default."""

    def __init__(self, folder: Path, kind: str, sets: list[dict[str, Any]]) -> None:
        self.kind = kind
        self.home, self.vault = folder / "home", folder / "vault"
        self.tasks = Tasks(sets)
        self.questions = questions(sets, 100)
        build_vault(self.vault, int(kind) if kind.isdigit() else 100, sets)
        self.run("bootstrap", "--workspace", self.vault, "--default")
        replay(self.vault, self.home, *self.tasks.history(kind))
        if kind == "note":
            write_notes(self.vault, [("Long.md", "\n\n".join(self.tasks.sentence(80) for _ in range(10_500)))])
        if kind == "transcripts":
            (self.home / ".claude/projects").mkdir(parents=True)
            write_many(self.home, self.home / ".claude/projects")
        write_notes(self.vault, [("memory/eval.json", json.dumps([{"question": "zzyzx qwfp", "unknown": True}]))])
        write_notes(self.home, [(".gitconfig", "[user]\nname = Benchmark\nemail = benchmark@example.com\n")])
        for arguments in (["init", "-q"], ["add", "-A"], ["-c", "gc.auto=0", "commit", "-qm", "Start"]):
            subprocess.run(["git", "-C", self.vault, *arguments], env=environment(self.home), check=True)

    def run(self, *arguments: object, stdin: object = None, findings: bool = False) -> Run:
        time.sleep(0.03)  # No agent calls again within the clock tick in which a fresh note must be read twice.
        return measure(ours(*arguments), self.home, json.dumps(stdin), codes=(0, 1) if findings else (0,))

    def hook(self, event: str, number: int, **fields: object) -> Run:
        return self.run("hook", event, stdin={"session_id": f"{event}{number}", "cwd": str(self.home), **fields})

    def jobs(self) -> dict[str, Job]:
        run, tasks, backup = self.run, self.tasks, self.home / "backup.zip"
        jobs: dict[str, Job] = {
            "bare Python": lambda _: measure([sys.executable, "-c", "pass"], self.home),
            "recall": lambda number: run("recall", "--", self.questions[number]),
            "brief": lambda _: run("brief"),
            "closeout": lambda _: run("closeout", stdin=tasks.task()),
            "remember": lambda _: run("remember", tasks.sentence()),
            "checkpoint": lambda _: run("checkpoint", stdin={"project": PROJECT, "next": [tasks.sentence()]}),
            "undo": lambda _: run("undo"),
            "inbox": lambda _: run("inbox"),
            "propose": lambda _: run("propose", stdin=self.proposal()),
            "distill": lambda _: run("distill"),
            "preflight": lambda _: run("preflight"),
            "report": lambda _: run("report"),
            "status": lambda _: run("status", findings=True),
            "merge": self.merge,
            "refresh": lambda _: run("refresh"),
            "doctor": lambda _: run("doctor", findings=True),
            "secret-scan": lambda _: run("secret-scan", self.vault, findings=True),
            "eval": lambda _: run("eval"),
            "export": lambda _: run("export", "--output", backup),
            "import": lambda number: run("import", "--input", backup, "--workspace", self.home / f"copy{number}"),
            "commit": lambda _: run("commit"),
            "bootstrap": lambda _: run("bootstrap", "--workspace", self.vault),
            "config": lambda _: run("config"),
            "install": lambda _: run("install", "--host", "codex"),
            "hook: start": lambda number: self.hook("SessionStart", number),
            "hook: prompt": lambda number: self.hook("UserPromptSubmit", number, prompt=self.questions[number]),
            "hook: tool failed": lambda number: self.hook("PostToolUseFailure", number, error=self.questions[number]),
            "hook: small talk": lambda number: self.hook("UserPromptSubmit", number, prompt="thanks, go on"),
            "hook: stop": lambda number: self.hook("Stop", number),
        }
        if self.kind in _GRAPHED and shutil.which("graphify"):
            jobs["graphify"] = lambda _: run("graphify")
        return jobs

    def proposal(self) -> dict[str, str]:
        change = {"target": "MEMORY.md", "section": "Notes", "text": f"- {self.tasks.sentence()}"}
        return {"operation": "append", "reason": "Said twice", **change}

    def merge(self, number: int) -> Run:
        twins = [(f"memory/notes/Twin {number}{side}.md", self.tasks.sentence() + "\n") for side in "ab"]
        write_notes(self.vault, twins)
        return self.run("merge", *(path for path, _ in twins))


def time_vault(bench: Bench, names: list[str] | None, rounds: int) -> dict[str, Run]:
    """Doctor's first call fills its tables. The index was built with the vault."""
    first = {"first doctor": bench.run("doctor", findings=True)}
    jobs = {name: job for name, job in bench.jobs().items() if not names or name in (*names, "recall")}

    def warmed(name: str) -> Job:
        def job(number: int) -> Run:
            if name in _WARM_UPS:
                bench.run(*_WARM_UPS[name], findings=True)
            return jobs[name](number)

        return job

    return {**first, **in_turn({name: warmed(name) for name in jobs}, rounds)}


def print_table(columns: dict[str, dict[str, Run]]) -> None:
    print("| Command |", " | ".join(VAULTS[kind] for kind in columns), "|\n|---|" + "---:|" * len(columns))
    for name in dict.fromkeys(name for runs in columns.values() for name in runs):
        cells = (
            f"{runs[name].seconds * 1000:,.0f} ms, {runs[name].seconds / runs['recall'].seconds:.1f}×, "
            f"{runs[name].peak_mb:.0f} MB"
            if name in runs
            else ""
            for runs in columns.values()
        )
        print(f"| {name} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path, help="search sets, whose prose fills the vaults")
    parser.add_argument("--vaults", nargs="+", choices=VAULTS, default=list(VAULTS))
    parser.add_argument("--commands", nargs="+", metavar="NAME")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    sets = [read_set(path) for path in args.sets]
    columns = {}
    for kind in args.vaults:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{VAULTS[kind]}...", file=sys.stderr)
            columns[kind] = time_vault(Bench(Path(folder).resolve(), kind, sets), args.commands, args.rounds)
    print_table(columns)


if __name__ == "__main__":
    main()
