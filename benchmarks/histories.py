"""Vaults written by many closeouts. The product's own code writes them, many tasks to a write, to save hours."""

from __future__ import annotations

import datetime
import random
import re
import sys
from functools import partial
from pathlib import Path
from typing import Any

from timing import LAUNCHER

sys.path.insert(0, str(LAUNCHER.parent))

from obsidian_memory.operations.closeout.shape import read_closeout
from obsidian_memory.operations.closeout.task import record_task
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.vault import Vault

PROJECT = "project 0"
VAULTS = {
    "100": "100 notes",
    "10000": "10,000 notes",
    "100000": "100,000 notes",
    "closeouts": "5,000 closeouts",
    "day": "200 tasks in a day",
    "loops": "1,000 open loops",
    "note": "a 5 MB note",
    "transcripts": "2,000 transcripts",
}
_PROJECTS = 8
_TASKS_PER_WRITE = 250


class Tasks:
    """Invents closeouts from the words of the search sets."""

    def __init__(self, sets: list[dict[str, Any]]) -> None:
        texts = (text for dataset in sets for text in dataset["vaults"][0]["notes"].values())
        self._words = re.findall(r"\b[a-z]{3,12}\b", " ".join(texts))
        self._vocabulary = sorted(set(self._words))
        self._chance = random.Random(1)

    def sentence(self, length: int = 14) -> str:
        start = self._chance.randrange(len(self._words) - length)
        return " ".join(self._words[start : start + length]).capitalize()

    def title(self) -> str:
        return " ".join([self.sentence(2), *self._chance.sample(self._vocabulary, 3)])

    def history(self, kind: str) -> tuple[list[dict[str, object]], int]:
        """The tasks of one of the VAULTS, and how many of them a day has."""
        count, per_day = {"closeouts": (5000, 5), "day": (200, 200)}.get(kind, (20, 2))
        tasks = [*map(self.task, range(count))]
        if kind == "loops":
            tasks.append({"task": self.title(), "project": PROJECT, "open": [self.title() for _ in range(1000)]})
        return tasks, per_day

    def task(self, number: int = 0) -> dict[str, object]:
        """Each has a decision; every other one also has a bug, a fact and a loop."""
        request: dict[str, object] = {
            "task": self.title(),
            "project": f"project {number // 2 % _PROJECTS}",
            "changed": [self.sentence(), self.sentence()],
            "decisions": [{"title": self.title(), "why": self.sentence(30), "rejected": [self.sentence()]}],
            "state": self.sentence(),
        }
        if number % 2 == 0:
            request["bugs"] = [{"title": self.title(), "cause": self.sentence(20), "fix": self.sentence(20)}]
            request["facts"] = [{"text": self.sentence(), "importance": 0.5}]
            request["open"] = [self.title()]
        return request


def replay(root: Path, home: Path, requests: list[dict[str, object]], per_day: int) -> None:
    """Record the tasks on the days up to today."""
    vault = Vault(str(root), Context(str(home), {"XDG_CACHE_HOME": str(home / ".cache")}))
    today = datetime.date.today()
    dated = [
        (read_closeout(request), str(today - datetime.timedelta((len(requests) - 1 - number) // per_day)))
        for number, request in enumerate(requests)
    ]
    for start in range(0, len(dated), _TASKS_PER_WRITE):
        write_memory(vault, "benchmark", partial(_record, dated[start : start + _TASKS_PER_WRITE]))


def _record(dated: list[tuple[dict[str, Any], str]], draft: Draft) -> None:
    for request, date in dated:
        record_task(draft, request, None, date)
