"""Findings about links, and what a broken one must have meant."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from sqlite3 import Connection
from typing import NamedTuple
from urllib.parse import unquote

from obsidian_memory.formats.note import Note, stem
from obsidian_memory.formats.relink import is_linkable
from obsidian_memory.formats.resolver import Resolver
from obsidian_memory.formats.sections import heading_key
from obsidian_memory.upkeep.doctor.anchors import heading_spellings
from obsidian_memory.upkeep.doctor.link_table import loose_key, name_key
from obsidian_memory.upkeep.doctor.rules import GHOSTS, Finding, split_index
from obsidian_memory.upkeep.doctor.twins import closest_title
from obsidian_memory.vault import layout
from obsidian_memory.vault.vault import Vault

WANTED_BY = 3
_FAULTY = f"""FROM links INDEXED BY faulty_links WHERE fault IS NOT NULL
    AND NOT (fault = 'broken-link' AND name IN (SELECT name FROM links WHERE source = '{GHOSTS}'))"""
_SPELLING_ORDER = ("name", "alias", "title", "without extension")


class Meaning(NamedTuple):
    """The one file that a broken link can have meant, and whether by its name, its title or an alias."""

    path: str
    kind: str


class Guesser:
    def __init__(self, db: Connection, vault: Vault) -> None:
        self._db = db
        self._vault = vault
        self._candidates: dict[str, list[Meaning]] = {}
        self._headings: dict[str, dict[str, str]] = {}

    def candidates(self, link_path: str) -> list[Meaning]:
        """The files that answer to a name in the most direct way. Two are enough to show doubt."""
        name = stem(unquote(link_path).replace("\\", "/"))
        if name not in self._candidates:
            query = "SELECT path, kind FROM spellings INDEXED BY spellings_by_key WHERE key = ? AND kind = ? LIMIT 2"
            found = (self._db.execute(query, (loose_key(name), kind)).fetchall() for kind in _SPELLING_ORDER)
            self._candidates[name] = list(map(Meaning._make, next(filter(None, found), [])))
        return self._candidates[name]

    def file(self, link_path: str, source: str) -> Meaning | None:
        # A link that climbs out of the vault means a file out there, whatever is named like it in here.
        leaves = posixpath.normpath(posixpath.join(posixpath.dirname(source), link_path)).startswith("../")
        found = [] if leaves else self.candidates(link_path)
        return found[0] if len(found) == 1 and found[0].path != source and is_linkable(found[0].path) else None

    def heading(self, fragment: str, path: str) -> str:
        """The one heading of a note that a fragment misspells, as a GitHub-style slug does; or ""."""
        if path not in self._headings:
            self._headings[path] = {}
            with suppress(OSError):
                note = Note(path, self._vault.read(path) or "")
                self._headings[path] = {} if note.private else heading_spellings(note)
        return self._headings[path].get(heading_key(unquote(fragment)), "")


def count_link_faults(db: Connection) -> Counter[str]:
    return Counter(dict(db.execute(f"SELECT fault, count(*) {_FAULTY} GROUP BY fault")))


def link_faults(db: Connection, vault: Vault) -> Iterator[Finding]:
    guesser = Guesser(db, vault)
    hints: dict[str, str] = {}
    for rule, source, line, path, target, resolved in db.execute(
        f"SELECT fault, source, line, path, target, resolved {_FAULTY}"
    ):
        if path is None:
            yield Finding(rule, source, line, "", "a link in this private note leads nowhere")
        elif rule != "broken-link":
            meant = guesser.heading(target.partition("#")[2], resolved) if rule == "broken-heading" else ""
            message = f"{target}: no such {rule.removeprefix('broken-')}"
            yield Finding(rule, source, line, target, message, bool(meant))
        elif meaning := guesser.file(path, source):
            yield Finding(rule, source, line, target, f"{target}: means {meaning.path}", True)
        else:
            if path not in hints:
                near = [each.path for each in guesser.candidates(path)] or [closest_title(db, stem(path))]
                hints[path] = f"; closest: {', '.join(near)}" if near[0] else ""
            yield Finding(rule, source, line, target, f"{target}: no such file{hints[path]}")


def missing_notes(db: Connection) -> Iterator[Finding]:
    """Names that many notes link to, and that no file answers to under any spelling."""
    query = f"""SELECT name, count(DISTINCT source) AS sources {_FAULTY} AND fault = 'broken-link'
        GROUP BY name HAVING sources >= {WANTED_BY}"""
    first = """SELECT source, line, path FROM links INDEXED BY faulty_links
        WHERE fault = 'broken-link' AND name = ? AND path IS NOT NULL ORDER BY source LIMIT 1"""
    for name, sources in db.execute(query).fetchall():
        for source, line, path in db.execute(first, (name,)).fetchall():
            is_note = stem(path) and not re.search(r"\.[A-Za-z]\w{1,5}$", stem(path))
            if is_note and not db.execute("SELECT 1 FROM spellings WHERE key = ?", (loose_key(stem(path)),)).fetchone():
                yield Finding("missing-note", source, line, stem(path), f"{stem(path)}: linked from {sources} notes")


def empty_twins(db: Connection) -> Iterator[Finding]:
    """An empty note, as a click on a misspelt link makes, that draws links away from the real one."""
    query = """SELECT empty.path, min(full.path) FROM oddities AS empty
        CROSS JOIN spellings AS own ON own.path = empty.path AND own.kind = 'name'
        CROSS JOIN spellings AS full ON full.key = own.key AND full.kind IN ('name', 'alias')
        CROSS JOIN files AS a ON a.path = empty.path CROSS JOIN files AS b ON b.path = full.path AND b.name != a.name
        WHERE empty.kind = 'empty' AND full.path NOT IN (SELECT path FROM oddities) GROUP BY empty.path"""
    for path, full in db.execute(query):
        yield Finding("empty-twin", path, 1, full, f"is empty, and named like {full}")


def index_findings(db: Connection, vault: Vault) -> Iterator[Finding]:
    """Orphans, and lines of the index whose note is gone.

    The generated block changes with every closeout and links to every note. Its links are all plain, so comparing
    sets of names settles nearly all of them, far sooner than storing each would.
    """
    block = ""
    with suppress(OSError):
        block = split_index(vault.read(layout.INDEX) or "")[1]
    listed = set(re.findall(r"\[\[([^\]|]+)", block))
    is_linked = "SELECT 1 FROM links WHERE resolved = ?1 AND source != ?1 AND source != ?2 LIMIT 1"
    unmatched = set(listed)
    for (path,) in db.execute("SELECT path FROM subjects").fetchall():
        whole = path[:-3]
        name = whole[whole.rfind("/") + 1 :]
        if whole in listed:
            unmatched.discard(whole)
        elif name in listed:
            unmatched.discard(name)
        elif not db.execute(is_linked, (path, GHOSTS)).fetchone():
            can_be_listed = path.startswith("memory/") and not path.startswith(layout.DURABLE) and is_linkable(path)
            yield Finding("orphan", path, 1, "", "nothing links to it", can_be_listed)
    days = db.execute("SELECT path FROM files WHERE path BETWEEN 'memory/0' AND 'memory/:'")
    unmatched.difference_update(path[:-3] for (path,) in days)
    gone = {
        target
        for target in unmatched
        if not Resolver(
            path for (path,) in db.execute("SELECT path FROM files WHERE name = ?", (name_key(target),))
        ).resolve(target, layout.INDEX)
    }
    for number, line in enumerate(block.split("\n") if gone else (), 1):
        for target in gone.intersection(re.findall(r"\[\[([^\]|]+)", line)):
            yield Finding("broken-link", layout.INDEX, number, target, f"{target}: listed, but gone", True)
