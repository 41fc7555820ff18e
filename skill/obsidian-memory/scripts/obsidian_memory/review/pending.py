"""What waits in a vault: the files, their ids and their number. The start hook counts them, so this imports little."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Mapping, Sequence

from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.sections import Item, read_items
from obsidian_memory.markdown.text import counted
from obsidian_memory.model.scratch import is_prompt
from obsidian_memory.vault import layout
from obsidian_memory.vault.vault import Vault

KINDS = ("proposal", "clip", "transcript")
APPROVED_ID = "approved"
# Reviewed files move one folder down: out of the count, yet as far from search as they were.
CLOSED_PROPOSALS = f"{layout.INBOX}closed/"
REVIEWED_CLIPS = "reviewed/"
_CLIP_SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm")
_UNDERLINED_TITLE = r"\s*(?![-*+•] |\d+[.)] )\S.*\n(?:={3,}|-{3,})[ \t]*\n"


def count_pending(vaults: Sequence[Vault], transcripts: int) -> dict[str, int]:
    """The number of items of each kind. All the lines of an approved.md are one proposal."""
    return {
        "proposal": sum(len(proposal_paths(vault)) + _has_approved(vault) for vault in vaults),
        "clip": sum(len(clip_paths(vault)) for vault in vaults),
        "transcript": transcripts,
    }


def _has_approved(vault: Vault) -> bool:
    try:
        return bool(read_approved(approved_text(vault)))
    except OSError:
        return True  # The inbox lists it, as a file that cannot be read.


def describe_counts(counts: Mapping[str, int]) -> str:
    """As in "2 proposals, 1 clip"; "" when nothing waits."""
    return ", ".join(counted(number, kind) for kind, number in counts.items() if number)


def _notes_in(vault: Vault, folder: str) -> list[str]:
    files = (folder + entry.name for entry in _entries(vault, folder) if entry.is_file(follow_symlinks=False))
    return [path for path in files if path.lower().endswith(".md")]


def proposal_paths(vault: Vault, folder: str = layout.INBOX) -> list[str]:
    return [path for path in _notes_in(vault, folder) if path.lower() != layout.APPROVED]


def proposals_by_id(vault: Vault) -> dict[str, str]:
    """The paths of all, closed or not. One that was reopened hides a closed one with its id."""
    return {proposal_id(path): path for path in proposal_paths(vault, CLOSED_PROPOSALS) + proposal_paths(vault)}


def proposal_id(path: str) -> str:
    """The id that ends a proposal's name. One that was named by hand gets an id from that name."""
    name = path.rpartition("/")[2]
    found = re.search(r"\b(p[0-9a-f]{8})\.md$", name)
    return found[1] if found else f"p{_checksum(name)}"


def approved_path(vault: Vault) -> str:
    """approved.md as it is spelt on disk, or "" when there is none."""
    return next((path for path in _notes_in(vault, layout.INBOX) if path.lower() == layout.APPROVED), "")


def approved_text(vault: Vault) -> str:
    path = approved_path(vault)
    return (vault.read(path) or "") if path else ""


def plainly_spaced(text: str) -> str:
    """Pasting and input methods put other spaces after a bullet, which would hide it. Offsets stay."""
    return text.replace("\xa0", " ").replace("\u3000", " ").replace("\r", "\n")


def read_approved(text: str) -> list[Item]:
    """One fact a line, with or without a bullet. A line with an unticked box is not approved yet."""
    if not text:
        return []
    text = plainly_spaced(text)
    start = Properties(text).end
    title = re.match(_UNDERLINED_TITLE, text[start:])
    items = []
    for block in read_items(text, start + (title.end() if title else 0)):
        source = text[block.start : block.end]
        # Markdown runs bare lines together into a paragraph, but whoever types them means one fact each.
        is_bare = not re.match(r"\s*(?:[-*+•]|\d+[.)])\s", source)
        for number, found in enumerate(re.finditer(r".+(?:\n[ \t].*)*\n?" if is_bare else r"(?s).+", source)):
            at = block.start + found.start()
            lines = read_items(found[0])
            items += [Item(line.text, line.box, block.line + number, at, at + len(found[0])) for line in lines]
    return [item for item in items if item.box in ("", "x", "X") and not is_prompt(item.text)]


def clip_paths(vault: Vault, reviewed: bool = False) -> list[str]:
    """People make the folder themselves, so its letter case may differ. Images saved beside a clip are no clips."""
    tops = [""]
    for name in layout.RAW_CLIPS.lower().split("/")[:-1]:
        tops = [f"{top}{entry.name}/" for top in tops for entry in _entries(vault, top) if entry.name.lower() == name]
    paths = []
    unread = [top + REVIEWED_CLIPS if reviewed else top for top in tops]
    while unread:
        folder = unread.pop()
        for entry in _entries(vault, folder):
            if entry.is_file(follow_symlinks=False):
                paths.append(folder + entry.name)
            elif folder not in tops or f"{entry.name}/" != REVIEWED_CLIPS:
                unread.append(f"{folder}{entry.name}/")
    return sorted(path for path in paths if path.lower().endswith(_CLIP_SUFFIXES))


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
