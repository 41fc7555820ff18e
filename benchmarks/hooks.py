"""What the hooks cost, beside a bare Python and a recall, and how often they speak, on a copy of the example vault.

python benchmarks/hooks.py [--rounds N] [--misses]
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Run, environment, in_turn, measure, ours

HERE = Path(__file__).resolve().parent
QUESTION = "Why do we keep jobs in Postgres?"
BARE, RECALL = "python -c pass", "recall"


def set_up(home: Path) -> Path:
    """Returns a repository that the vault knows as its project."""
    shutil.copytree(HERE.parent / "examples" / "vault", home / "vault")
    project = home / "fernway"
    (project / ".git").mkdir(parents=True)
    measure(ours("config", "default_vault", home / "vault"), home)
    return project


def report_speed(home: Path, project: Path, rounds: int) -> None:
    transcript = home / "talk.jsonl"
    turn = json.dumps({"type": "assistant", "message": {"content": [{"type": "text", "text": "Words. " * 300}]}})

    def hook(event: str, user: Path = home, **fields: object) -> Callable[[int], Run]:
        def run(number: int) -> Run:
            with transcript.open("a", encoding="utf-8") as file:
                print(turn, file=file)
            # A prompt gets a new conversation each time, because a note is given only once in each.
            session = "one" if event == "Stop" else f"{event}-{number}"
            stdin = json.dumps({"session_id": session, "cwd": str(project), **fields})
            return measure(ours("hook", event), user, stdin, project)

        return run

    jobs = {
        BARE: lambda _: measure([sys.executable, "-c", "pass"], home),
        "import json": lambda _: measure([sys.executable, "-c", "import json"], home),
        "idle: small talk": hook("UserPromptSubmit", prompt="Thanks, that looks good"),
        "idle: no vault": hook("UserPromptSubmit", home / "newcomer", prompt=QUESTION),
        "idle: stop after talk": hook("Stop", transcript_path=str(transcript)),
        "idle: stop after a reminder": hook("Stop", stop_hook_active=True),
        RECALL: lambda _: measure(ours("recall", QUESTION), home, cwd=project),
        "prompt that finds a note": hook("UserPromptSubmit", prompt=QUESTION),
        "start": hook("SessionStart", source="startup"),
    }
    for job in jobs.values():
        job(-1)
    runs = in_turn(jobs, rounds)
    for name, run in runs.items():
        bare, recall = (run.seconds / runs[other].seconds for other in (BARE, RECALL))
        print(f"{name:28} {bare:5.2f} bare starts {recall:5.2f} recalls   {run}")


def report_injections(home: Path, project: Path, show_misses: bool) -> None:
    cases = json.loads((HERE / "hook_cases.json").read_text(encoding="utf-8"))
    for event, field in (("UserPromptSubmit", "prompt"), ("PostToolUseFailure", "error")):
        for group, inputs in cases[event].items():
            spoken, misses = 0, []
            for text, note in inputs.items():
                stdin = json.dumps({"cwd": str(project), field: text})
                output = subprocess.check_output(ours("hook", event), input=stdin, env=environment(home), text=True)
                spoken += bool(output)
                misses += [text] if (note not in output if note else output) else []
            print(f"{group}: spoke on {spoken} of {len(inputs)}, right on {len(inputs) - len(misses)}")
            for text in misses if show_misses else ():
                print(f"    {text[-100:]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("--misses", action="store_true", help="list the inputs that got the wrong response")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        project = set_up(home)
        report_speed(home, project, args.rounds)
        report_injections(home, project, args.misses)


if __name__ == "__main__":
    main()
