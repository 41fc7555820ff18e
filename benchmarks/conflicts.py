"""How often recall gives an outdated fact without its update, and how often it doubts a fact that still holds.

python benchmarks/conflicts.py [--set unseen|tuning] [--misses]

All the pairs of one kind in fact_pairs.txt are remembered in one vault: the older facts on one day, the newer on the
next. Each question is an older fact's own words, and the answer is the text that an agent gets by default.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from timing import environment

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "skill" / "obsidian-memory" / "scripts"))

from obsidian_memory.api import Memory  # noqa: E402
from obsidian_memory.operations.agent_text import RECALL_TOKENS  # noqa: E402
from obsidian_memory.operations.recall.text import answer_text  # noqa: E402


def read_pairs(section: str) -> list[list[str]]:
    text = (HERE / "fact_pairs.txt").read_text(encoding="utf-8")
    lines = text.partition(f"[{section}]\n")[2].partition("\n\n")[0].splitlines()
    return [line.split(" => ") for line in lines]


def ask_of_each(pairs: list[list[str]]) -> dict[str, tuple[bool, bool]]:
    """For each pair: whether the older fact is marked as disputed, and whether it is given without the newer."""
    with tempfile.TemporaryDirectory() as folder:
        env = environment(Path(folder))
        env["XDG_CACHE_HOME"] = env["XDG_STATE_HOME"] = f"{folder}/.own"
        memory = Memory(folder, workspace=folder, env=env)
        for day, facts in zip(("2031-04-08", "2031-04-09"), zip(*pairs)):
            env["OBSIDIAN_MEMORY_NOW"] = f"{day}T10:00"
            memory.closeout({"task": "Notes", "facts": list(facts)})
        results = {}
        for older, newer in pairs:
            answer = memory.recall(older)
            text = answer_text(answer, RECALL_TOKENS, 10, name_vaults=False)
            is_flagged = any(hit.title == older and hit.disputed_by for hit in answer.hits)
            results[f"{older} => {newer}"] = is_flagged, older in text and newer not in text
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=("unseen", "tuning"), default="unseen")
    parser.add_argument("--misses", action="store_true", help="list the pairs that went wrong")
    options = parser.parse_args()
    updates, others = (ask_of_each(read_pairs(f"{options.set} {kind}")) for kind in ("updates", "look-alikes"))
    for fault, pairs, wrong in (
        ("older fact given alone", updates, [pair for pair, (_, is_alone) in updates.items() if is_alone]),
        ("update not flagged", updates, [pair for pair, (is_flagged, _) in updates.items() if not is_flagged]),
        ("look-alike flagged", others, [pair for pair, (is_flagged, _) in others.items() if is_flagged]),
    ):
        print(f"{fault}: {len(wrong)} of {len(pairs)}", *(wrong if options.misses else ()), sep="\n  ")


if __name__ == "__main__":
    main()
