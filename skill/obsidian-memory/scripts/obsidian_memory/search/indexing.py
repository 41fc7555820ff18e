"""Writes notes into the index, masked. It is imported only when a note has changed."""

from __future__ import annotations

import os
import sqlite3

from obsidian_memory.formats.note import Note
from obsidian_memory.formats.resolver import fold, link_name
from obsidian_memory.formats.secrets.scan import mask
from obsidian_memory.formats.text import decode
from obsidian_memory.progress import progress
from obsidian_memory.search.parts import inline_tags, labels, stretches
from obsidian_memory.search.terms import GAP, spaced
from obsidian_memory.vault import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def update(
    db: sqlite3.Connection, root: str, changed: list[str], gone: list[str], is_searched: Callable[[str], bool]
) -> list[str]:
    """Returns the notes that could not be read."""
    writer = _Writer(db)
    withdrawn = {path for path in changed + gone if writer.remove(path)} if writer.count else set()
    unreadable = []
    paths = list(filter(is_searched, changed))
    for path in progress(paths, "Indexing"):
        try:
            note = _read(root, path)
        except (OSError, UnicodeEncodeError):
            unreadable.append(path)
            continue
        if not note.private:
            writer.add(note)
            withdrawn.discard(path)
    db.execute("UPDATE totals SET count = ?, size = ?", (writer.count, writer.size))
    if withdrawn:
        # FTS5 only marks a deleted row. Its words would stay in the file until some later merge.
        db.execute("INSERT INTO texts (texts) VALUES ('optimize')")
    return unreadable


def _read(root: str, path: str) -> Note:
    path.encode()  # SQLite cannot hold a name that is not Unicode.
    with open(os.path.join(root, path), "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > layout.MAX_NOTE_BYTES:
            raise OSError("too large")
        return Note(path, mask(decode(file.read())))


class _Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.count, self.size = db.execute("SELECT count, size FROM totals").fetchone()

    def remove(self, path: str) -> bool:
        key = (link_name(path).encode(errors="replace").decode(), path.encode(errors="replace").decode())
        rows = self.db.execute("SELECT id, size FROM parts WHERE name = ? AND path = ?", key).fetchall()
        for number, size in rows:
            self.db.execute("DELETE FROM parts WHERE id = ?", (number,))
            self.db.execute("DELETE FROM texts WHERE rowid = ?", (number,))
            self.count -= 1
            self.size -= size
        self.db.execute("DELETE FROM successions WHERE path = ?", key[1:])
        return bool(rows)

    def add(self, note: Note) -> None:
        shown = mask(note.path)
        # A title and labels can come from the file's name, so a name with a secret in it is read masked.
        path, note = note.path, note if shown == note.path else Note(shown, note.text)
        name, aliases, tags = link_name(path), note.aliases, note.tags
        about = (note.type, note.status, note.date, note.updated, note.revisit_after, note.field("confidence").lower())
        lists = ("\n".join(aliases), "\n".join(note.files))
        other_names = [*aliases, *note.list_field("keywords")]
        label_text, label_wholes = spaced(labels(note))
        for stretch in stretches(note):
            names, name_wholes = spaced("\n".join([stretch.title, *other_names]))
            body, wholes = spaced(stretch.text)
            size = body.count(" ") + body.count(GAP) + body.count("\n") + 1
            tagged = " ".join(["", *tags, *inline_tags(stretch.text), ""])
            own = (
                stretch.line,
                stretch.title,
                stretch.project,
                fold(stretch.project),
                stretch.importance,
                tagged,
                size,
            )
            row = (path, name, shown if shown != path else "", *about, *lists, *own)
            number = self.db.execute(f"INSERT INTO parts VALUES (NULL{', ?' * len(row)})", row).lastrowid
            project = stretch.project if stretch.project != note.project else ""
            self.db.execute(
                "INSERT INTO texts (rowid, names, body, labels, wholes) VALUES (?, ?, ?, ?, ?)",
                (
                    number,
                    " ".join([names, *name_wholes]),
                    body,
                    label_text + "\n" + project,
                    " ".join(wholes + label_wholes),
                ),
            )
            self.count += 1
            self.size += size
        for is_newer, links in ((True, note.supersedes), (False, note.superseded_by)):
            for link in links:
                claim = (path, link_name(link), link, is_newer)
                self.db.execute("INSERT INTO successions VALUES (?, ?, ?, ?)", claim)
