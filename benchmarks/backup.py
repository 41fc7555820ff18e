"""Time and peak memory of export and import, beside a plain zip and unzip of the same files in the same run.

usage: python benchmarks/backup.py    (Linux or macOS; needs about 2 GB in the temporary folder)
"""

import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import measure, ours

NOTES = 10_000
ATTACHMENT_MB = 300


def write_notes(vault: Path) -> None:
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5000)]
    for number in range(NOTES):
        file = vault / "memory" / f"topic {number % 50}" / f"Note {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"- {' '.join(rng.choices(words, k=15))}\n" for _ in range(15))
        file.write_text(f"# Note {number}\n\n{''.join(lines)}", encoding="utf-8")


def write_attachment(vault: Path) -> None:
    (vault / "attachments").mkdir(parents=True)
    with open(vault / "attachments" / "film.mp4", "wb") as file:
        for _ in range(ATTACHMENT_MB):
            file.write(os.urandom(1_000_000))


def round_trip(title: str, fill: Callable[[Path], None]) -> None:
    with tempfile.TemporaryDirectory() as name:
        base = Path(name)
        fill(base / "vault")
        zipping = measure([sys.executable, "-m", "zipfile", "-c", "plain.zip", "vault"], base)
        export = measure(ours("export", "--workspace", "vault", "--output", "ours.zip"), base)
        unzipping = measure([sys.executable, "-m", "zipfile", "-e", "plain.zip", "unzipped"], base)
        restore = measure(ours("import", "--workspace", "restored", "--input", "ours.zip"), base)
    for step, run, floor in (("export", export, zipping), ("import", restore, unzipping)):
        print(f"{title}, {step}: {run}; {run.cpu_seconds / floor.cpu_seconds:.1f} x the CPU time of zipfile")


if __name__ == "__main__":
    round_trip(f"{NOTES:,} notes", write_notes)
    round_trip(f"one {ATTACHMENT_MB} MB attachment", write_attachment)
