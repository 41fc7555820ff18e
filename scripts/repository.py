"""What the maintainers' scripts know of this repository: its files and its manifest."""

from __future__ import annotations

import argparse
import json
import os
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SKILL = "skill/obsidian-memory"
MANIFEST = "manifest.toml"
# Made by git, tools and file managers. A list, not a question to git, because a downloaded copy is no repository.
_LEFTOVERS = {
    ".DS_Store",
    ".git",
    ".hypothesis",
    ".mypy_cache",
    ".obsidian-memory",
    ".pytest_cache",
    ".ruff_cache",
    ".tools",
    ".venv",
    "__pycache__",
    "dist",
    "node_modules",
}


def own_files(folder: Path) -> list[str]:
    """The project's files under a folder, links included, as sorted relative paths with `/`."""
    found: list[str] = []
    for parent, folders, files in os.walk(folder):
        here = Path(parent)
        links = [name for name in folders if (here / name).is_symlink()]
        found += [(here / name).relative_to(folder).as_posix() for name in files + links if name not in _LEFTOVERS]
        folders[:] = [name for name in folders if name not in _LEFTOVERS and not (here / name / "pyvenv.cfg").exists()]
    return sorted(found)


def parse_manifest(text: str) -> dict[str, Any]:
    """The manifest's values, as `key` or `table.key`. Raises ValueError outside the part of TOML that is also JSON."""
    values = {}
    table = ""
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("[") and line.endswith("]"):
            table = f"{line[1:-1]}."
        elif line and not line.startswith("#"):
            key, _, value = line.partition("=")
            try:
                values[table + key.strip()] = json.loads(value)
            except ValueError:
                raise ValueError(f'line {number} must be `key = "text"` or `key = ["text"]`, alone on a line') from None
    return values


def add_root_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", type=_checkout, default=ROOT, help="the repository (default: the one this is in)")


def _checkout(typed: str) -> Path:
    if not (Path(typed) / SKILL).is_dir():
        raise argparse.ArgumentTypeError(f"{typed!r} has no {SKILL}/. Name the repository's top folder.")
    return Path(typed)
