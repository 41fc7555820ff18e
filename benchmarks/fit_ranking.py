"""Fits the weights of recall's ranking and coverage, and scores each set with weights that were fitted without it.

    pip install numpy
    python benchmarks/fit_ranking.py SET.json.gz...

Keep a measure only if the row without it is worse, and copy the printed weights into search/ranking.py and
search/evidence.py. A set with no unanswerable questions of its own is also asked the others', which it should doubt.
"""

from __future__ import annotations

import argparse
import random
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from corpus import read_set, write_notes
from timing import LAUNCHER

sys.path.insert(0, str(LAUNCHER.parent))

from obsidian_memory.index.store import VaultIndex
from obsidian_memory.index.terms import Stemmer
from obsidian_memory.search.evidence import SIGNS, WHOLE_SHARE, Match
from obsidian_memory.search.lookup import Index, Scope
from obsidian_memory.search.question import Question
from obsidian_memory.search.ranking import WEIGHTS, rank
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

DEPTH = 10
OFF_TOPIC_QUESTIONS = 120
RIDGE = 2e-4
# An agent that trusts a stray match goes further wrong than one that checks a right answer.
OFF_TOPIC_COST = 1.3
SHARE = list(SIGNS).index("share")
Array = Any


class Asked(NamedTuple):
    """The best part of each note that a question found."""

    matches: list[Match]
    relevant: set[str]


class Lists(NamedTuple):
    """A set's candidates, by question and place. `padding` is a large negative score where there is none."""

    measures: Array
    is_right: Array
    padding: Array
    answers: Array


def ask_all(queries: list[dict[str, Any]], today: str, db: Connection) -> list[Asked]:
    index, stemmer, asked = Index(db, Scope().condition()), Stemmer(), []
    for query in queries:
        matches = rank(index, Question(query["q"], query.get("today") or today, stemmer), DEPTH, stemmer).matches
        best = {match.part.path: match for match in reversed(matches)}
        asked.append(Asked([match for match in matches if best[match.part.path] is match], set(query["relevant"])))
    return asked


def ask_set(dataset: dict[str, Any], strangers: list[str]) -> list[Asked]:
    asked: list[Asked] = []
    chance, share = random.Random(1), min(len(strangers), OFF_TOPIC_QUESTIONS // len(dataset["vaults"]))
    for source in dataset["vaults"]:
        queries = list(source["queries"])
        if all(query["relevant"] for query in queries):
            queries += [{"q": text, "relevant": []} for text in chance.sample(strangers, share)]
        with tempfile.TemporaryDirectory() as temp:
            write_notes(Path(temp, "vault"), source["notes"].items())
            vault = Vault(str(Path(temp, "vault")), Context(temp, {"XDG_CACHE_HOME": str(Path(temp, "cache"))}))
            asked += VaultIndex(vault).read(partial(ask_all, queries, vault.context.today))
    return asked


def as_lists(asked: list[Asked]) -> Lists:
    asked = [item for item in asked if item.relevant]
    shape = (len(asked), max(DEPTH, *(len(item.matches) for item in asked)))
    measures, is_right, padding = np.zeros((*shape, len(WEIGHTS))), np.zeros(shape), np.full(shape, -1e4)
    for row, item in enumerate(asked):
        for place, match in enumerate(item.matches):
            measures[row, place] = [match.measures[name] for name in WEIGHTS]
            is_right[row, place], padding[row, place] = match.part.path in item.relevant, 0
    return Lists(measures, is_right, padding, np.array([len(item.relevant) for item in asked]))


def ndcg(lists: Lists, weights: Array) -> float:
    discounts = 1 / np.log2(np.arange(DEPTH) + 2)
    order = np.argsort(-(lists.measures @ weights + lists.padding), axis=1, kind="stable")[:, :DEPTH]
    gains = np.take_along_axis(lists.is_right, order, axis=1) @ discounts
    return float((gains / discounts.cumsum()[np.minimum(lists.answers, DEPTH) - 1]).mean())


def minimize(slopes: Callable[[Array], tuple[Array, Array]], size: int) -> Array:
    """Newton's method in bounded steps. `slopes` gives the gradient and the Hessian of a convex loss."""
    weights = np.zeros(size)
    for _ in range(60):
        gradient, hessian = slopes(weights)
        step = np.linalg.solve(hessian + RIDGE * np.eye(size), gradient + RIDGE * weights)
        weights -= step / max(1, np.abs(step).max())
        if np.abs(step).max() < 0.005:
            break
    return weights


def fit_ranking(sets: list[Lists]) -> Array:
    """Make the right notes likely under a softmax of the scores. A large set counts only a little more."""
    size, total = sets[0].measures.shape[2], sum(len(lists.answers) ** 0.25 for lists in sets)

    def slopes(weights: Array) -> tuple[Array, Array]:
        gradient, hessian = np.zeros(size), np.zeros((size, size))
        for measures, is_right, padding, answers in sets:
            found = is_right.sum(axis=1, keepdims=True)
            scores = measures @ weights + padding
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances = odds / odds.sum(axis=1, keepdims=True) * (found > 0)
            share = len(answers) ** 0.25 / total / (found > 0).sum()
            flat, means = measures.reshape(-1, size), (chances[:, None] @ measures)[:, 0]
            gradient += share * (chances - is_right / np.maximum(found, 1)).ravel() @ flat
            hessian += share * ((flat * chances.reshape(-1, 1)).T @ flat - means.T @ means)
        return gradient, hessian

    return minimize(slopes, size)


def show_ranking(sets: dict[str, Lists]) -> None:
    def row(label: str, figures: list[float]) -> None:
        print(f"| {label} | {' | '.join(f'{figure:.3f}' for figure in figures)} | {np.mean(figures):.4f} |")

    def left_out(dropped: str) -> list[float]:
        kept = [name != dropped for name in WEIGHTS]
        narrow = [lists._replace(measures=lists.measures[:, :, kept].copy()) for lists in sets.values()]
        return [ndcg(lists, fit_ranking([other for other in narrow if other is not lists])) for lists in narrow]

    weights = fit_ranking(list(sets.values()))
    print("WEIGHTS =", dict(zip(WEIGHTS, weights.round(2).tolist())))
    print(f"| nDCG@10 | {' | '.join(sets)} | Mean |\n{'|---' * (len(sets) + 2)}|")
    row("Fitted on all", [ndcg(lists, weights) for lists in sets.values()])
    row("Left out", left_out(""))
    for name in WEIGHTS:
        row(f"Left out, without `{name}`", left_out(name))


def as_signs(asked: list[Asked]) -> tuple[Array, Array]:
    """The signs of the first three matches: for the questions answered among them, and for those with no answer."""
    right, off_topic = [], []
    for matches, relevant in asked:
        signs = [[match.signs[name] for name in SIGNS] for match in matches[:3]]
        if not relevant:
            off_topic.append((signs * 3)[:3] or [[float(name == "bias") for name in SIGNS]] * 3)
        elif any(match.part.path in relevant for match in matches[:3]):
            right.append((signs * 3)[:3])
    return np.array(right), np.array(off_topic)


def fit_coverage(sets: list[tuple[Array, Array]]) -> Array:
    """Logistic regression on each question's first match. One that holds the whole question is never doubted."""
    firsts = [(signs[:, 0], is_right) for pair in sets for signs, is_right in zip(pair, (1, 0))]
    groups = [(signs[signs[:, SHARE] < WHOLE_SHARE], is_right, len(signs)) for signs, is_right in firsts]

    def slopes(weights: Array) -> tuple[Array, Array]:
        gradient, hessian = np.zeros(len(SIGNS)), np.zeros((len(SIGNS), len(SIGNS)))
        for signs, is_right, count in groups:
            chances = 1 / (1 + np.exp(-signs @ weights))
            share = (1 if is_right else OFF_TOPIC_COST) / count / len(sets)
            gradient += share * (chances - is_right) @ signs
            hessian += share * (signs.T * chances * (1 - chances)) @ signs
        return gradient, hessian

    return minimize(slopes, len(SIGNS))


def show_coverage(sets: dict[str, tuple[Array, Array]]) -> None:
    print("\nSIGNS =", dict(zip(SIGNS, fit_coverage(list(sets.values())).round(2).tolist())))
    print("| Left out | Right answers doubted | Off-topic doubted |\n|---|---|---|")
    for name, pair in sets.items():
        weights = fit_coverage([other for other in sets.values() if other is not pair])
        doubted = [((signs @ weights <= 0) & (signs[:, :, SHARE] < WHOLE_SHARE)).all(axis=1).mean() for signs in pair]
        print(f"| {name} | {doubted[0]:.2f} | {doubted[1]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", type=Path)
    datasets = [read_set(path) for path in parser.parse_args().sets]
    if len(datasets) < 2:
        parser.error("give at least two sets, so that one can be left out")
    chance = random.Random(1)
    samples = [
        chance.choices([query["q"] for vault in dataset["vaults"] for query in vault["queries"]], k=OFF_TOPIC_QUESTIONS)
        for dataset in datasets
    ]
    asked = {
        dataset["name"]: ask_set(dataset, [text for sample in samples if sample is not own for text in sample])
        for dataset, own in zip(datasets, samples)
    }
    show_ranking({name: as_lists(items) for name, items in asked.items()})
    show_coverage({name: as_signs(items) for name, items in asked.items()})


if __name__ == "__main__":
    main()
