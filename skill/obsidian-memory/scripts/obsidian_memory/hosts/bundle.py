"""The folders that an install puts in place, as their files' bytes by relative path."""

from __future__ import annotations

import json
from pathlib import Path

from obsidian_memory.hosts import hook_file

PACKAGE = Path(__file__).resolve().parent.parent
EXTENSION_COMMAND = "command.json"


def read_folder(folder: Path) -> dict[str, bytes]:
    files = (file for file in folder.rglob("*") if file.is_file())
    named = {file.relative_to(folder).as_posix(): file for file in files}
    return {name: file.read_bytes() for name, file in named.items() if "__pycache__" not in name}


def skill_files() -> dict[str, bytes]:
    """The skill folder holds the package. A wheel is inside out: there the package holds the rest, in skill/."""
    if not (PACKAGE / "skill").is_dir():
        return read_folder(PACKAGE.parent.parent)
    return {
        name.removeprefix("skill/") if name.startswith("skill/") else f"scripts/{PACKAGE.name}/{name}": content
        for name, content in read_folder(PACKAGE).items()
    }


def extension_files(launcher: Path) -> dict[str, bytes]:
    """OpenClaw's plugin, and the command that it runs."""
    command = json.dumps([hook_file.python(), str(launcher)]) + "\n"
    return {**read_folder(PACKAGE / "hosts" / "openclaw"), EXTENSION_COMMAND: command.encode()}
