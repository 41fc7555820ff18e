"""Keeps each fact's and loop's standing in the index, so that the brief and the views need not judge thousands anew."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.store import Part
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.vault import layout

_FOR_EVER = "~"
# When more notes change, judging every line is quicker than looking up theirs.
_FEW_NOTES = 200


@contextmanager
def judging_again(db: Connection, paths: list[str]) -> Iterator[None]:
    """Around a change to these notes in the index.

    A day's line depends only on the lines and claims with its words, and on whether its project is private.
    The few lines in other notes fall with their note, which any link may decide, so they are always judged again.
    """
    is_small = len(paths) <= _FEW_NOTES
    private, keys = _private_projects(db), _keys_in(db, paths) if is_small else set()
    yield
    is_small = is_small and private == _private_projects(db)
    query = "SELECT claim FROM parts WHERE claim != ''" + " AND note_type != 'day'" * is_small
    keys.update((key for (key,) in db.execute(query)), _keys_in(db, paths) if is_small else ())
    catalog = Catalog(db, today="")
    for key in keys:
        # A rule does not give way to an observation in the same words, nor a weighed fact to a line of MEMORY.md.
        groups: dict[object, list[Part]] = {}
        for line in catalog.where("claim = ? AND claim != ''", key):
            groups.setdefault((line.kind, line.importance > 0), []).append(line)
        holding = [line for lines in groups.values() for line in catalog.standing.current(lines)]
        db.execute("UPDATE parts SET holds_until = '' WHERE claim = ? AND claim != ''", (key,))
        ends = [(line.revisit_after or _FOR_EVER, line.id) for line in holding]
        db.executemany("UPDATE parts SET holds_until = ? WHERE id = ?", ends)


def _keys_in(db: Connection, paths: list[str]) -> set[str]:
    """Of the lines that these notes hold, or make a claim about."""
    query = "SELECT claim FROM parts WHERE name = ?1 AND claim != '' UNION SELECT key FROM claims WHERE path = ?2"
    return {key for path in paths for (key,) in db.execute(query, (link_name(path), path))}


def _private_projects(db: Connection) -> set[tuple[str]]:
    return set(db.execute("SELECT path FROM notes WHERE private AND instr(path, ?) = 1", (layout.PROJECTS,)))
