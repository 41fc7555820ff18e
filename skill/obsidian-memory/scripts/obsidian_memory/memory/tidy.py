"""Mends what a git union merge leaves in our notes. Readers already see through it; this makes the file agree."""

from __future__ import annotations

from obsidian_memory.formats.days import space_tasks
from obsidian_memory.formats.fields import KEYS
from obsidian_memory.formats.loops import drop_spare_loops
from obsidian_memory.formats.note import Note
from obsidian_memory.formats.properties import join_repeated

# Keys whose two values can be joined without losing anything that the notes do not say elsewhere.
_JOINABLE = KEYS | {"frontmatter"}


def tidied(note: Note) -> str:
    text = join_repeated(note.text, _JOINABLE) if note.properties.repeated else note.text
    if note.type == "project":
        return drop_spare_loops(text)
    return space_tasks(text) if note.type == "day" else text
