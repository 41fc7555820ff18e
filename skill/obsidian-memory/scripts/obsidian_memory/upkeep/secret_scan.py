"""Look for secrets in files and folders."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from obsidian_memory.errors import Failure
from obsidian_memory.progress import progress
from obsidian_memory.secrets.scan import find_secrets
from obsidian_memory.upkeep.files import UNREADABLE, searchable_text
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.git import repository_root, run_git

TOO_LARGE = f"read only to {layout.MAX_NOTE_BYTES:,} bytes"


class Finding(NamedTuple):
    path: str
    line: int
    rule: str


class SecretScan:
    """`skipped` gives the reason for each path that was not read, or not to its end. All paths are absolute."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.findings: list[Finding] = []
        self.skipped: dict[str, str] = {}
        self.scanned = 0
        files = dict.fromkeys(file for path in paths for file in (self._walk(path) if os.path.isdir(path) else [path]))
        for file in progress(files, "scanning"):
            self.skipped.pop(file, None)  # A file that was named is read, even if its folder's walk passed over it.
            try:
                text, size = searchable_text(file), os.path.getsize(file)
            except OSError:
                self.skipped[file] = UNREADABLE
                continue
            if size and not text:
                self.skipped[file] = "binary"
                continue
            if size > layout.MAX_NOTE_BYTES:
                self.skipped[file] = TOO_LARGE
            self.scanned += 1
            self.findings += dict.fromkeys(Finding(file, secret.line, secret.rule) for secret in find_secrets(text))

    def _walk(self, top: str) -> Iterator[str]:
        ignored = _ignored_by_git(top)
        pending = [top]
        while pending:
            path = pending.pop()
            if path in ignored and not _is_memory(path):
                self.skipped[path] = "ignored by git"
            elif os.path.isfile(path):
                yield path
            elif os.path.islink(path):
                self.skipped[path] = "link"
            elif os.path.isdir(path):
                try:
                    names = set(os.listdir(path)) - {".git", layout.PRIVATE_FOLDER}
                except OSError:
                    self.skipped[path] = UNREADABLE
                else:
                    pending += (os.path.join(path, name) for name in sorted(names, reverse=True))
            elif not os.path.lexists(path):  # listed in a folder that may not be entered
                self.skipped[path] = UNREADABLE


def scan_paths(context: Context, typed: Sequence[str]) -> SecretScan:
    """A path that is missing must not pass for a clean one."""
    paths = {name: context.path(name) for name in typed}
    missing = [name for name, path in paths.items() if not (name and (os.path.isfile(path) or os.path.isdir(path)))]
    if missing:
        names = ", ".join(f'"{name}"' for name in missing)
        raise Failure(f"no such file or folder: {names}.", "Nothing was scanned. Check the path.")
    return SecretScan(list(paths.values()))


def _ignored_by_git(folder: str) -> set[str]:
    """A secret in an ignored .env file is where it belongs. A folder that was named is read even if it is ignored."""
    if not repository_root(folder):
        return set()
    # A repository's own settings could otherwise make git run a program.
    listing = ("-c", "core.fsmonitor=", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        names = run_git(folder, *listing).stdout.split("\0")
    except FileNotFoundError:
        return set()
    return {os.path.normpath(os.path.join(folder, name)) for name in names} - {folder}


def _is_memory(path: str) -> bool:
    """Notes reach an agent whether or not git keeps them."""
    return path.lower().endswith(".md") or os.path.isfile(os.path.join(path, layout.MARKER))
