"""Search sets, and vaults of any size made from their prose.

A set is gzipped JSON: {"name", "vaults": [{"notes": {path: text}, "queries": [{"q", "relevant", "today"}]}]}.
"""

from __future__ import annotations

import gzip
import json
import random
import string
from collections.abc import Iterable
from pathlib import Path
from typing import Any

NOTES_PER_FOLDER = 40
_CHANGED_WORDS = 0.02


def read_set(path: Path) -> dict[str, Any]:
    dataset: dict[str, Any] = json.loads(gzip.decompress(path.read_bytes()))
    return dataset


def write_notes(folder: Path, notes: Iterable[tuple[str, str]]) -> int:
    """Returns the number of bytes written."""
    size = 0
    for name, text in notes:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        size += (folder / name).write_bytes(text.encode())
    return size


def build_vault(folder: Path, count: int, sets: list[dict[str, Any]], seed: int = 1) -> int:
    """Write so many notes in folders three deep, and return their size in bytes.

    Each is a note of the sets, the longer ones more often, with some words changed so that the vocabulary grows.
    """
    chance = random.Random(seed)
    sources = [text for dataset in sets for vault in dataset["vaults"] for text in vault["notes"].values()]
    picked = chance.choices(sources, [min(len(text), 4000) ** 0.8 for text in sources], k=count)
    return write_notes(folder, ((_path(number), _changed(text, chance)) for number, text in enumerate(picked)))


def questions(sets: list[dict[str, Any]], count: int, seed: int = 1) -> list[str]:
    """Questions from each set in turn."""
    chance = random.Random(seed)
    return [chance.choice(sets[number % len(sets)]["vaults"][0]["queries"])["q"] for number in range(count)]


def _path(number: int) -> str:
    folder = number // NOTES_PER_FOLDER
    return f"area {folder // 100}/topic {folder // 10 % 10}/part {folder % 10}/note {number}.md"


def _changed(text: str, chance: random.Random) -> str:
    words = text.split(" ")
    for at in chance.sample(range(len(words)), int(len(words) * _CHANGED_WORDS)):
        if words[at].isalpha():
            words[at] = "".join(chance.choices(string.ascii_lowercase, k=2)) + words[at]
    return " ".join(words)
