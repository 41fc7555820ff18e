"""Which files of a vault wait for review, and their ids. The start hook counts them, so this imports little."""

from __future__ import annotations

import os
import re
import zlib

from obsidian_memory.vault import layout
from obsidian_memory.vault.vault import Vault

# Reviewed files move one folder down: out of the count, yet as far from search as they were.
CLOSED_PROPOSALS = f"{layout.INBOX}closed/"
REVIEWED_CLIPS = "reviewed/"
_CLIP_SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm")


def proposal_paths(vault: Vault, folder: str = layout.INBOX) -> list[str]:
    notes = (folder + entry.name for entry in _entries(vault, folder) if entry.is_file(follow_symlinks=False))
    return [path for path in notes if path.lower().endswith(".md") and path.lower() != layout.APPROVED]


def proposal_id(path: str) -> str:
    """The id that ends a proposal's name. One that was named by hand gets an id from that name."""
    name = path.rpartition("/")[2]
    found = re.search(r"\b(p[0-9a-f]{8})\.md$", name)
    return found[1] if found else f"p{_checksum(name)}"


def approved_path(vault: Vault) -> str:
    """approved.md as it is spelt on disk, or "" when there is none."""
    notes = (layout.INBOX + each.name for each in _entries(vault, layout.INBOX) if each.is_file(follow_symlinks=False))
    return next((path for path in notes if path.lower() == layout.APPROVED), "")


def clip_paths(vault: Vault, reviewed: bool = False) -> list[str]:
    """People make the folder themselves, so its letter case may differ. Images saved beside a clip are no clips."""
    tops = [""]
    for name in (layout.RAW_CLIPS + REVIEWED_CLIPS * reviewed).lower().split("/")[:-1]:
        tops = [f"{top}{entry.name}/" for top in tops for entry in _entries(vault, top) if entry.name.lower() == name]
    paths, pending = [], list(tops)
    while pending:
        folder = pending.pop()
        for entry in _entries(vault, folder):
            if entry.is_file(follow_symlinks=False):
                paths += [folder + entry.name] if entry.name.lower().endswith(_CLIP_SUFFIXES) else []
            elif reviewed or folder not in tops or f"{entry.name.lower()}/" != REVIEWED_CLIPS:
                pending.append(f"{folder}{entry.name}/")
    return sorted(paths)


def clip_name(path: str) -> str:
    """A clip's path below the folder of raw clips, the same before and after its review."""
    return path[len(layout.RAW_CLIPS) :].removeprefix(REVIEWED_CLIPS)


def clip_id(path: str) -> str:
    return f"c{_checksum(clip_name(path))}"


def _checksum(name: str) -> str:
    return f"{zlib.crc32(os.fsencode(name)):08x}"


def _entries(vault: Vault, folder: str) -> list[os.DirEntry[str]]:
    """Links are not followed: in a cloned vault, one could lead to any file of the user's."""
    place = os.path.normpath(vault.file(folder))
    if not os.path.isdir(place) or os.path.normcase(os.path.realpath(place)) != os.path.normcase(place):
        return []
    with os.scandir(place) as entries:
        return sorted((entry for entry in entries if entry.name[0] != "."), key=lambda entry: entry.name)
