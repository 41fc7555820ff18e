#!/usr/bin/env python3
"""Build dist/obsidian-memory.zip: the skill's folder alone, the same bytes on every machine, fit for claude.ai."""

from __future__ import annotations

import argparse
import hashlib
import io
import stat
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from repository import SKILL, add_root_option, own_files

NAME = Path(SKILL).name
LAUNCHER = "scripts/memory_capture.py"
REQUIRED = ("SKILL.md", "LICENSE", LAUNCHER)
# What claude.ai takes in one upload.
MAX_FILES = 200
MAX_BYTES = 30_000_000
_UNIX = 3


def shipped_files(skill: Path) -> list[str]:
    """Hidden files stay behind: the skill needs none, and they are where editors and people keep private things."""
    return [path for path in own_files(skill) if not any(part.startswith(".") for part in path.split("/"))]


def obstacles(skill: Path, paths: list[str]) -> Iterator[str]:
    yield from (f"{SKILL}/{path} is missing" for path in REQUIRED if path not in paths)
    yield from (f"{SKILL}/{path} is a link; put a real file there" for path in paths if (skill / path).is_symlink())
    if len(paths) > MAX_FILES:
        yield f"the skill has {len(paths)} files, and claude.ai takes {MAX_FILES}"
    if (size := sum((skill / path).lstat().st_size for path in paths)) > MAX_BYTES:
        yield f"the skill has {size:,} bytes, and claude.ai takes {MAX_BYTES:,}"


def build(skill: Path, paths: list[str]) -> bytes:
    """Only names and contents go in. Nothing is compressed, because builds of zlib differ in their output."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in paths:
            content = (skill / path).read_bytes()
            entry = zipfile.ZipInfo(f"{NAME}/{path}", date_time=(1980, 1, 1, 0, 0, 0))
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if content.startswith(b"#!") else 0o644)) << 16
            archive.writestr(entry, content)
    return buffer.getvalue()


def failure_when_unpacked(data: bytes) -> str:
    """Why the command line does not start from the zip alone, or "" when it does."""
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(data)).extractall(folder)
        # -E and -S keep PYTHONPATH and installed packages from standing in for a missing file.
        command = [sys.executable, "-E", "-S", f"{NAME}/{LAUNCHER}", "recall", "--help"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    cause = done.stderr.strip().rpartition("\n")[2]
    return f"the unpacked skill does not start: {cause}" if done.returncode else ""


def refuse(problems: list[str]) -> int:
    print(*(f"error: {problem}" for problem in problems), "Nothing was written.", sep="\n", file=sys.stderr)
    return 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_root_option(parser)
    parser.add_argument("--check", action="store_true", help="build the zip and try it, but do not keep it")
    args = parser.parse_args()

    skill = args.root / SKILL
    paths = shipped_files(skill)
    if problems := list(obstacles(skill, paths)):
        return refuse(problems)
    data = build(skill, paths)
    if failure := failure_when_unpacked(data):
        return refuse([failure])
    target = args.root / "dist" / f"{NAME}.zip"
    if not args.check:
        target.parent.mkdir(exist_ok=True)
        target.write_bytes(data)
    verdict = "The zip builds and runs" if args.check else f"Wrote {target}"
    print(f"{verdict}: {len(paths)} files, {len(data):,} bytes, sha256 {hashlib.sha256(data).hexdigest()}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        print(f"error: {error}. Check the path and its permissions.", file=sys.stderr)
        sys.exit(2)
