"""Keeps each fact's and loop's standing in the index, so that the brief and the views need not judge thousands anew."""

from __future__ import annotations

from sqlite3 import Connection

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.store import Part
from obsidian_memory.vault import layout

_FOR_EVER = "~"


def private_projects(db: Connection) -> set[tuple[str]]:
    return set(db.execute("SELECT path FROM notes WHERE private AND instr(path, ?) = 1", (layout.PROJECTS,)))


def judge_again(db: Connection, touched: set[str], is_privacy_new: bool) -> None:
    """`touched` are the keys of the lines and claims that came or went.

    A day's line depends only on the lines and claims with its key, and on whether its project is private.
    The few lines in other notes fall with their note, which any link may decide, so they are always judged again.
    """
    others = "SELECT claim FROM parts WHERE claim != '' AND (? OR note_type != 'day')"
    catalog = Catalog(db, today="")
    for key in touched.union(key for (key,) in db.execute(others, (is_privacy_new,))):
        # A rule does not give way to an observation in the same words, nor a weighed fact to a line of MEMORY.md.
        groups: dict[object, list[Part]] = {}
        for line in catalog.where("claim = ? AND claim != ''", key):
            groups.setdefault((line.kind, line.importance > 0), []).append(line)
        holding = [line for lines in groups.values() for line in catalog.standing.current(lines)]
        db.execute("UPDATE parts SET holds_until = '' WHERE claim = ? AND claim != ''", (key,))
        ends = [(line.revisit_after or _FOR_EVER, line.id) for line in holding]
        db.executemany("UPDATE parts SET holds_until = ? WHERE id = ?", ends)
