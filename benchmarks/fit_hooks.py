"""Fits the weights in search/orders.py, by logistic regression.

python benchmarks/fit_hooks.py FIT.json.gz OTHER.json.gz [--keep DIR]

A set is {vaults: [{records: [{title, why, files, age_days}], tasks: [{prompt, files, relevant}]}]}.
The first is fitted, together with the orders under "fit" in hook_cases.json. The second only lends its prompts as
off-topic ones, so its tasks, and the orders under "held out", remain a fair test.
"""

from __future__ import annotations

import argparse
import gzip
import json
import math
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from timing import LAUNCHER

sys.path.insert(0, str(LAUNCHER.parent))

from obsidian_memory.index.store import VaultIndex
from obsidian_memory.index.terms import Stemmer
from obsidian_memory.search import orders
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

Json = dict[str, Any]
# Measures, whether the record was the right one, and how much the example counts.
Example = tuple[Mapping[str, float], bool, float]
CASES = json.loads((Path(__file__).parent / "hook_cases.json").read_text(encoding="utf-8"))
OFF_TOPIC_PROMPTS = 20


def touched(folder: Path, records: Sequence[Json], prompts: Sequence[str]) -> list[dict[int, orders.Touch]]:
    """For each prompt, how it touches each record, by the record's position."""
    notes = folder / "vault" / "memory" / "decisions"
    if not notes.exists():
        notes.mkdir(parents=True)
        for number, record in enumerate(records):
            rejected = "".join(f"- {option}\n" for option in record.get("rejected", ()))
            body = f"# {record['title']}\n\n## Why\n\n{record['why']}\n" + (rejected and f"\n## Rejected\n\n{rejected}")
            head = f"---\ntype: decision\nfiles: {json.dumps(record.get('files', []))}\n---\n\n"
            (notes / f"{number}.md").write_text(head + body, encoding="utf-8")

    def query(db: Connection) -> list[dict[int, orders.Touch]]:
        position = {number: int(Path(path).stem) for number, path in db.execute("SELECT id, path FROM parts")}
        stemmer = Stemmer()
        return [{position[t.id]: t for t in orders.touches(db, prompt, ("1", []), stemmer)} for prompt in prompts]

    context = Context(str(folder), {"XDG_CACHE_HOME": str(folder / "cache")})
    return VaultIndex(Vault(str(folder / "vault"), context)).read(query)


def sureness_examples(folder: Path, records: list[Json], tasks: list[Json], off_topic: list[str]) -> Iterator[Example]:
    """The right record of each prompt, against the three best matches of each off-topic one."""
    found = touched(folder, records, [task["prompt"] for task in tasks] + off_topic)
    for task, touches in zip(tasks, found):
        best = list(touches)[:10]
        yield from ((touches[number].sureness, True, 1.0) for number in task["relevant"] if number in best)
    for touches in found[len(tasks) :]:
        yield from ((touch.sureness, False, 1.0) for touch in list(touches.values())[:3])


def need_examples(folder: Path, records: list[Json], tasks: list[Json]) -> Iterator[Example]:
    """Every record, once a task's first file is open. One in ten stands for the plainly unrelated."""
    for task, touches in zip(tasks, touched(folder, records, [task["prompt"] for task in tasks])):
        citing = {number for number, record in enumerate(records) if task["files"][0] in record["files"]}
        always = {*citing, *task["relevant"], *list(touches)[:30]}
        for number in always.union(range(0, len(records), 10)):
            record = records[number]
            size = len(f"{record['title']} {record['why']}".split())
            prior = orders.prior_measures(
                record["age_days"], size, len(record["files"]), len(citing) * (number in citing)
            )
            measures = {**(touches[number].need if number in touches else {}), **prior}
            yield measures, number in task["relevant"], 1.0 if number in always else 10.0


def fit(names: Sequence[str], examples: Sequence[Example]) -> dict[str, float]:
    """Newton's method, with a slight pull toward zero."""
    rows = [([measures.get(name, 0.0) for name in names], label, count) for measures, label, count in examples]
    weights = [0.0] * len(names)
    for _ in range(12):
        pull = [0.0 if name == "base" else 0.3 for name in names]
        system = [[pull[i] * (i == j) for j in range(len(names))] + [-pull[i] * w] for i, w in enumerate(weights)]
        for values, label, count in rows:
            chance = 1 / (1 + math.exp(-sum(map(float.__mul__, weights, values))))
            terms = [count * chance * (1 - chance) * value for value in values] + [count * (label - chance)]
            system = [[cell + value * term for cell, term in zip(row, terms)] for row, value in zip(system, values)]
        for i in range(len(names)):
            pivot = [cell / system[i][i] for cell in system[i]]
            system = [pivot if row is system[i] else [a - row[i] * b for a, b in zip(row, pivot)] for row in system]
        weights = [weight + row[-1] for weight, row in zip(weights, system)]
    return {name: round(weight, 2) for name, weight in zip(names, weights)}


def examples(home: Path, fitted: Json, other: Json) -> tuple[list[Example], list[Example]]:
    sureness: list[Example] = []
    need: list[Example] = []
    strangers = [task["prompt"] for vault in other["vaults"] for task in vault["tasks"]] * 3
    for place, vault in enumerate(fitted["vaults"]):
        folder, records, tasks = home / f"{fitted['name']}-{place}", vault["records"], vault["tasks"]
        off_topic = strangers[place * OFF_TOPIC_PROMPTS :][:OFF_TOPIC_PROMPTS]
        need += need_examples(folder, records, tasks)
        sureness += sureness_examples(folder, records, tasks, off_topic)
        # The same tasks in a vault a tenth of the size.
        kept = sorted({*range(0, len(records), 10), *(number for task in tasks for number in task["relevant"])})
        tasks = [{**task, "relevant": [*map(kept.index, task["relevant"])]} for task in tasks]
        sureness += sureness_examples(folder / "small", [records[number] for number in kept], tasks, off_topic)
    groups = CASES["UserPromptSubmit"].values()
    unrelated = [prompt for group in groups for prompt, note in group.items() if not note]
    for name, records in CASES["orders"]["fit"].items():
        tasks = [{"prompt": order, "relevant": [n]} for n, record in enumerate(records) for order in record["orders"]]
        found = sureness_examples(home / name, records, tasks, unrelated + strangers[:100])
        sureness += [(measures, label, 3.0) for measures, label, _ in found]  # They are few.
    return sureness, need


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs=2, type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the vaults for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        sets = [json.loads(gzip.decompress(path.read_bytes())) for path in args.sets]
        sureness, need = examples(args.keep or Path(temporary), *sets)
    print("SURENESS =", json.dumps(fit(list(orders.SURENESS), sureness)))
    print("NEED =", json.dumps(fit(list(orders.NEED), need)))


if __name__ == "__main__":
    main()
