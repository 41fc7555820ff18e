"""Mends what a git union merge leaves in our notes. Readers already see through it; this makes the file agree."""

from __future__ import annotations

from obsidian_memory.formats.days import mend_tasks
from obsidian_memory.formats.fields import join_repeated_fields
from obsidian_memory.formats.loops import drop_spare_loops
from obsidian_memory.formats.note import Note
from obsidian_memory.formats.picture import mend_picture


def tidied(note: Note, in_git: bool = True) -> str:
    """Outside git, no merge can have doubled a project's sections or loops: its owner did, and meant to."""
    text = join_repeated_fields(note.text, note.properties)
    if note.type == "project" and in_git:
        return drop_spare_loops(mend_picture(text))
    return mend_tasks(text) if note.type == "day" else text
