"""Time and peak memory of export and import, each as a ratio to a plain zip or unzip of the same files in one run.

usage: python benchmarks/backup.py    (Linux or macOS; needs about 2 GB in the temporary folder)
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMAND = Path(__file__).resolve().parent.parent / "scripts" / "memory_capture.py"
NOTES = 10_000
ATTACHMENT_MB = 300


def measure(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def write_notes(vault):
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(5000)]
    for number in range(NOTES):
        file = vault / "memory" / f"topic {number % 50}" / f"Note {number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        lines = (f"- {' '.join(rng.choices(words, k=15))}\n" for _ in range(15))
        file.write_text(f"# Note {number}\n\n{''.join(lines)}", encoding="utf-8")


def write_attachment(vault):
    (vault / "attachments").mkdir(parents=True)
    with open(vault / "attachments" / "film.mp4", "wb") as file:
        for _ in range(ATTACHMENT_MB):
            file.write(os.urandom(1_000_000))


def round_trip(title, fill):
    with tempfile.TemporaryDirectory() as name:
        base = Path(name)
        vault, ours, plain = base / "vault", base / "ours.zip", base / "plain.zip"
        fill(vault)
        zipping = measure("-m", "zipfile", "-c", plain, vault)
        export = measure(COMMAND, "export", "--workspace", vault, "--output", ours)
        unzipping = measure("-m", "zipfile", "-e", plain, base / "unzipped")
        restore = measure(COMMAND, "import", "--workspace", base / "restored", "--input", ours)
    for step, (wall, cpu, peak), baseline in (("export", export, zipping), ("import", restore, unzipping)):
        print(f"{title}, {step}: {wall:.1f} s ({cpu:.1f} s CPU, {cpu / baseline[1]:.1f} x zipfile), peak {peak:.0f} MB")


if __name__ == "__main__":
    round_trip(f"{NOTES:,} notes", write_notes)
    round_trip(f"one {ATTACHMENT_MB} MB attachment", write_attachment)
