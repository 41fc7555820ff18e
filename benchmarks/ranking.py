"""Scores recall's ranking and coverage on search sets, beside plain BM25.

    pip install bm25s PyStemmer
    python benchmarks/ranking.py [--opening "Quick question: "] SET.json.gz...

Each set's first vault is also asked the other sets' questions, which it should doubt. These are the shipped weights:
for a set that they were fitted on, fit_ranking.py gives the figure to trust.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import bm25s
import Stemmer
from corpus import read_set, write_notes
from timing import LAUNCHER

sys.path.insert(0, str(LAUNCHER.parent))

from obsidian_memory.index.store import VaultIndex
from obsidian_memory.operations.recall.answer import Answer, recall
from obsidian_memory.search.lookup import Scope
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

DEPTH = 10
OFF_TOPIC_QUESTIONS = 40
WEAK = ("low", "none")


class Outcome(NamedTuple):
    ours: float
    peer: float
    coverage: str
    right: bool


def ndcg(ranked: list[str], relevant: list[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, path in enumerate(ranked[:DEPTH]) if path in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(DEPTH, len(set(relevant)))))


def peer_tokens(texts: Iterable[str]) -> list[list[str]]:
    """English stems without stop words, and Chinese as pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return " ".join(["", *map(str.__add__, run[0], run[0][1:]), ""])

    paired = [re.sub("[\u4e00-\u9fff]+", pairs, text) for text in texts]
    return list(bm25s.tokenize(paired, stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False))


def peer_rankings(notes: dict[str, str], questions: list[str]) -> list[list[str]]:
    model = bm25s.BM25()
    model.index(peer_tokens(notes.values()), show_progress=False)
    found, _ = model.retrieve(peer_tokens(questions), k=min(DEPTH, len(notes)), show_progress=False)
    paths = list(notes)
    return [[paths[number] for number in row] for row in found]


def ask(vault: Vault, question: str, as_of: str = "") -> Answer:
    return recall([VaultIndex(vault)], [question], Scope(as_of=as_of), DEPTH)


def outcomes(vault: Vault, source: dict[str, Any], opening: str) -> Iterable[Outcome]:
    queries = [{**query, "q": opening + query["q"]} for query in source["queries"] if query["relevant"]]
    for query, peer in zip(queries, peer_rankings(source["notes"], [query["q"] for query in queries])):
        answer = ask(vault, query["q"], query.get("today") or "")
        ours, relevant = [hit.path for hit in answer.hits], query["relevant"]
        right = any(path in relevant for path in ours[:3])
        yield Outcome(ndcg(ours, relevant), ndcg(peer, relevant), answer.coverage, right)


def mean(values: Iterable[float]) -> str:
    listed = list(values)
    return f"{fmean(listed):.3f}" if listed else "-"


def show(name: str, results: list[Outcome], off_topic: list[str]) -> None:
    figures = [
        mean(result.peer for result in results),
        mean(result.ours for result in results),
        mean(result.coverage in WEAK for result in results if result.right),
        mean(result.coverage == "high" for result in results),
        mean(result.right for result in results if result.coverage == "high"),
        mean(coverage in WEAK for coverage in off_topic),
    ]
    print(f"| {name} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--opening", default="", help="words to put before each question")
    args = parser.parse_args()
    sets = [read_set(path) for path in args.sets]
    print("| Set | BM25 | Ours | Right but doubted | Sure | Sure right | Off-topic doubted |")
    print("|---" * 7 + "|")
    all_results, all_off_topic = [], []
    for dataset in sets:
        with tempfile.TemporaryDirectory() as temp:
            context = Context(temp, {"XDG_CACHE_HOME": str(Path(temp, "cache"))})
            vaults = []
            for number, source in enumerate(dataset["vaults"]):
                write_notes(Path(temp, str(number)), source["notes"].items())
                vaults.append(Vault(str(Path(temp, str(number))), context))
            results = [result for pair in zip(vaults, dataset["vaults"]) for result in outcomes(*pair, args.opening)]
            others = [other["vaults"][0]["queries"][:OFF_TOPIC_QUESTIONS] for other in sets if other is not dataset]
            off_topic = [ask(vaults[0], query["q"]).coverage for queries in others for query in queries]
        show(dataset["name"], results, off_topic)
        all_results += results
        all_off_topic += off_topic
    show("all questions", all_results, all_off_topic)


if __name__ == "__main__":
    main()
