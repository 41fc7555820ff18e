"""Times the everyday commands beside another checkout's, in turn, each on a vault that it wrote itself.

python benchmarks/against_release.py CHECKOUT SET.json.gz... [--vaults 100 10000 closeouts] [--git]
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from corpus import build_vault, questions, read_set
from histories import PROJECT, VAULTS, Tasks
from timing import LAUNCHER, Run, environment, in_turn, measure

_CHECKOUT = LAUNCHER.parents[3]
_VAULTS = ("100", "10000", "100000", "closeouts", "day", "loops")
# Each checkout writes its vault's history with its own code.
_REPLAY = (
    "import histories, json, pathlib, sys; a, b, *c = json.load(sys.stdin); histories.replay(a, pathlib.Path(b), *c)"
)


class Side:
    """A vault of the user's own notes, to which this checkout has added some tasks."""

    def __init__(self, checkout: Path, folder: Path, kind: str, sets: list[dict[str, Any]], in_git: bool) -> None:
        self.launcher, self.home, vault = checkout / LAUNCHER.relative_to(_CHECKOUT), folder / "home", folder / "vault"
        self.tasks, self.questions = Tasks(sets), questions(sets, 100)
        build_vault(vault, int(kind) if kind.isdigit() else 100, sets)
        if in_git:
            subprocess.run(["git", "init", "-q", vault], check=True)
        self.first = {"first recall": self.run("recall", "--workspace", vault, "first")}
        self.run("bootstrap", "--workspace", vault, "--default")
        self.first["first closeout"] = self.run("closeout", stdin=self.tasks.task())
        history = json.dumps([str(vault), str(self.home), *self.tasks.history(kind)]).encode()
        replay = [sys.executable, "-c", _REPLAY]
        subprocess.run(replay, input=history, cwd=checkout / "benchmarks", env=environment(self.home), check=True)

    def run(self, *arguments: object, stdin: object = None) -> Run:
        time.sleep(0.03)  # No agent calls again within the clock tick in which a fresh note must be read twice.
        return measure(
            [sys.executable, self.launcher, *arguments],
            self.home,
            json.dumps(stdin),
            codes=(0, arguments == ("doctor",)),
        )

    def hook(self, event: str, number: int) -> Run:
        fields = {"session_id": f"{event}{number}", "cwd": str(self.home), "prompt": self.questions[number]}
        return self.run("hook", event, stdin=fields)

    def jobs(self) -> dict[str, Callable[[int], Run]]:
        return {
            "recall after a write": lambda number: self.run("recall", "--", self.questions[-number]),
            "recall": lambda number: self.run("recall", "--", self.questions[number]),
            "brief": lambda _: self.run("brief"),
            "hook: start": partial(self.hook, "SessionStart"),
            "hook: prompt": partial(self.hook, "UserPromptSubmit"),
            "doctor after a write": lambda _: self.run("doctor"),
            "doctor": lambda _: self.run("doctor"),
            "checkpoint": lambda _: self.run("checkpoint", stdin={"project": PROJECT, "next": [self.tasks.sentence()]}),
            "remember": lambda _: self.run("remember", self.tasks.sentence()),
            "closeout": lambda _: self.run("closeout", stdin=self.tasks.task()),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("sets", nargs="+", type=Path, help="search sets, whose prose fills the vaults")
    parser.add_argument("--vaults", nargs="+", choices=_VAULTS, default=_VAULTS)
    parser.add_argument("--rounds", type=int, default=11)
    parser.add_argument("--git", action="store_true", help="put the vaults in git")
    args = parser.parse_args()
    sets = [read_set(path) for path in args.sets]
    checkouts = {"ours": _CHECKOUT, "theirs": args.checkout.resolve()}
    for kind in args.vaults:
        with tempfile.TemporaryDirectory() as folder:
            sides = {
                name: Side(path, Path(folder, name).resolve(), kind, sets, args.git) for name, path in checkouts.items()
            }
            names = sides["ours"].jobs()
            runs = in_turn(
                {f"{side} {name}": sides[side].jobs()[name] for name in names for side in sides}, args.rounds
            )
        runs.update((f"{side} {name}", run) for side in sides for name, run in sides[side].first.items())
        print(VAULTS[kind])
        for name in (*sides["ours"].first, *names):
            ours, theirs = runs[f"ours {name}"], runs[f"theirs {name}"]
            print(f"  {name:22} {ours.seconds / theirs.seconds:.2f}   {ours}  beside  {theirs}", flush=True)


if __name__ == "__main__":
    main()
