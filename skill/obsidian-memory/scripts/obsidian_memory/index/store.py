"""The one index of a vault, which search, the brief, writes, the views and doctor all read."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress
from itertools import groupby

from obsidian_memory.index.cache import Cache, cache_folder
from obsidian_memory.index.terms import TOKENIZER, unspaced
from obsidian_memory.model.records import Record
from obsidian_memory.vault import layout
from obsidian_memory.vault.obsidian_settings import excluded_files, is_excluded
from obsidian_memory.vault.scan import UNSETTLED, Packed, ReadersScan, Scan, holds_many, pack, unpack
from obsidian_memory.vault.vault import Vault, read_within_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any, TypeVar

    T = TypeVar("T")

# A record's values, as the table `parts` has them. `text` is a line's, or a day's first; a list has a value a line.
COLUMNS = (
    *("id", "path", "name", "shown_path", "line", "type", "note_type", "title", "text", "key", "kind", "importance"),
    *("status", "confidence", "project", "branch", "commit", "files", "date", "at", "updated", "revisit_after"),
    *("heading", "aliases", "mentions", "copy_of", "size", "is_searched", "terms"),
)
LISTS = ("files", "aliases", "mentions")
# The records whose standing is stored.
HELD_TYPES = ("fact", "loop")
LISTED = "is_entry AND NOT private AND path NOT GLOB '*[]#|^[]*'"
SELECTED = ", ".join(f'parts."{column}"' for column in COLUMNS)

SCHEMA = [
    # Every note. Of a private one there is only the path. `is_entry` marks an authored one on the memory surface, for
    # which `keys` and `words` are its title's.
    """CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, name, is_entry, number, private,
       title, type, status, project, date, keys, words)""",
    "CREATE INDEX notes_by_name ON notes (name)",
    "CREATE INDEX private_notes ON notes (path) WHERE private",
    f"CREATE INDEX listed ON notes (path, type, status, project, date) WHERE {LISTED}",
    "CREATE INDEX numbered_notes ON notes (number) WHERE number != ''",
    # The text of each note that holds no secret and is not private, so that doctor need not read and scan it again.
    "CREATE TABLE sources (id INTEGER PRIMARY KEY, text)",
    # Every record; a long one has several rows. `is_searched` is false for one that Obsidian's settings exclude.
    # A fact or loop on the memory surface has its `claim` key, and `holds_until` the last day on which it is current.
    "CREATE TABLE parts (id INTEGER PRIMARY KEY, {}, project_key, tags, claim, holds_until)".format(
        ", ".join(f'"{column}"' for column in COLUMNS[1:])
    ),
    "CREATE INDEX parts_by_name ON parts (name)",
    "CREATE INDEX parts_by_date ON parts (date)",
    "CREATE INDEX parts_by_type ON parts (type, project_key, at)",
    "CREATE INDEX parts_by_key ON parts (key)",
    "CREATE INDEX lines_by_claim ON parts (claim, note_type, name) WHERE claim != ''",
    """CREATE INDEX lines_that_hold ON parts (type, project_key, at, path, line, holds_until, kind, importance)
       WHERE holds_until != '' """,
    "CREATE INDEX fact_terms ON parts (at, project, terms) WHERE terms != ''",
    "CREATE INDEX sync_copies ON parts (copy_of) WHERE copy_of != ''",
    "CREATE TABLE claims (verb, key, link, path, line, project, at)",
    "CREATE INDEX claims_by_key ON claims (key, verb)",
    "CREATE INDEX claims_by_path ON claims (path)",
    # `names` are the title, aliases and keywords; `wholes` what the gaps in `body` and `labels` broke up.
    f"CREATE VIRTUAL TABLE texts USING fts5(names, body, labels, wholes, {TOKENIZER})",
    # Merging less often makes the first index quicker to build.
    "INSERT INTO texts (texts, rank) VALUES ('automerge', 8)",
    "CREATE VIRTUAL TABLE terms USING fts5vocab(texts, row)",
    "CREATE VIRTUAL TABLE places USING fts5vocab(texts, instance)",
    "CREATE TABLE totals (count, size)",
    "INSERT INTO totals VALUES (0, 0)",
]
_FOLDERS = "CREATE TABLE folders (path BLOB PRIMARY KEY, names BLOB, stamps BLOB)"
# A hook that runs out of time keeps the notes that it has indexed, in steps of this many.
_NOTES_A_STEP = 5000


class Part(Record):
    """A record as the index holds it. `size` is about its number of words, and `shown_path` is masked.

    Its row holds the SELECTED columns, and may go on with the `body` and `labels` of the table `texts`.
    """

    id: int
    name: str
    shown_path: str
    size: int
    is_searched: bool
    spaced_text = ""

    def __init__(self, row: Sequence[Any]) -> None:
        self.__dict__ = values = dict(zip(COLUMNS, row))
        for column in LISTS:
            values[column] = values[column].split("\n") if values[column] else ()
        self.shown_path = self.shown_path or self.path
        if len(row) > len(COLUMNS):
            self.spaced_text, self.labels = row[-2], unspaced(row[-1])
            self.text = unspaced(self.spaced_text)


def searched_in(vault: Vault) -> Callable[[str], bool]:
    """Tells whether recall may answer from a note."""
    excluded = excluded_files(vault)
    return lambda path: not (layout.is_generated(path) or layout.is_unreviewed(path) or is_excluded(path, excluded))


def source_text(path: str, text: str) -> str:
    """What `sources` holds of a note. The index's view is long, and would keep a title after it has turned private."""
    if path != layout.INDEX:
        return text
    from obsidian_memory.model.view_block import blank_block

    return blank_block(text)


def stored_text(db: sqlite3.Connection, path: str) -> str | None:
    """A note's row of `sources`. One that is private or holds a secret has none."""
    row = db.execute("SELECT text FROM notes JOIN sources USING (id) WHERE path = ?", (path,)).fetchone()
    return row[0] if row else None


def distrust(db: sqlite3.Connection, paths: Iterable[str]) -> None:
    """Have the next reader compare these notes with the disk: a write has indexed them, and may yet fail."""
    for folder, inside in groupby(sorted(paths, key=lambda path: path.rpartition("/")[::2]), _folder_of):
        row = db.execute("SELECT names, stamps FROM folders WHERE path = ?", (os.fsencode(folder),)).fetchone()
        stamps = unpack(*row) if row else {}
        _store_folder(db, folder, {**stamps, **{path[len(folder) :]: UNSETTLED for path in inside}})


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]


def _store_folder(db: sqlite3.Connection, folder: str, stamps: dict[str, int]) -> None:
    db.execute("DELETE FROM folders WHERE path = ?", (os.fsencode(folder),))
    if stamps:
        db.execute("INSERT INTO folders VALUES (?, ?, ?)", (os.fsencode(folder), *pack(stamps, stamps.values())))


class VaultIndex(Cache):
    """A vault's index as of one scan. It knows each note's stamp, a folder at a time: comparing folders is cheap."""

    def __init__(self, vault: Vault, scan: Scan | ReadersScan | None = None) -> None:
        self.vault = vault
        self._scan = scan or ReadersScan(vault.root)
        self._done: set[str] = set()
        super().__init__(vault.context, vault.root, "index", [_FOLDERS, *SCHEMA], repr(excluded_files(vault)))

    @property
    def scan(self) -> Scan:
        if isinstance(self._scan, ReadersScan):
            self._scan = self._scan.result()
        return self._scan

    def missed(self) -> list[str]:
        """After a read: the files that could not be searched."""
        scan = self.scan
        paths = [
            *scan.unreadable,
            *scan.withheld,
            *(path for path in scan.placeholders if path.lower().endswith(".md")),
        ]
        return sorted(filter(searched_in(self.vault), paths)) if paths else []

    def is_waiting(self) -> bool:
        return isinstance(self._scan, ReadersScan) and bool(self._scan.ahead)

    def is_fresh(self, db: sqlite3.Connection) -> bool:
        return not self._differing_folders(db) and not self._has_stale_claims(db)

    def update(self, db: sqlite3.Connection) -> bool:
        scan = self.scan
        is_first = not db.execute("SELECT 1 FROM folders").fetchone()
        known = {folder: unpack(*row) for folder, row in self._differing_folders(db).items()}
        if scan.is_surface_only and self._must_look_beyond(db, known, is_first):
            self._scan = Scan(self.vault.root, with_views=False)
            return self.update(db)
        if not known:
            return True
        if is_first:
            self._done.clear()
            self._remove_earlier_caches()
        changed: list[tuple[str, str, int]] = []
        gone: list[str] = []
        for folder, stamps in known.items():
            found = unpack(*scan.packed.get(folder, (b"", b"")))
            gone += [folder + name for name in stamps if name not in found]
            known[folder] = {name: stamp for name, stamp in stamps.items() if name in found}
            differ = ((name, stamp) for name, stamp in found.items() if stamp == UNSETTLED or stamps.get(name) != stamp)
            changed += [(folder, name, stamp) for name, stamp in differ if folder + name not in self._done]
        step = changed[:_NOTES_A_STEP]
        paths = [folder + name for folder, name, _ in step]
        self._done.update(paths)
        paths = paths if is_first else [path for path in paths if not self._is_as_indexed(db, path)]
        failed: set[str] = set()
        if paths or gone:
            from obsidian_memory.index import updating, writing

            scan.withheld.update(writing.named_with_secrets(paths))
            failed = updating.update(db, self.vault, scan, [path for path in paths if path not in scan.withheld], gone)
            scan.unreadable += sorted(failed.difference(scan.unreadable))
        for folder, name, stamp in step:
            if folder + name not in scan.withheld:
                known[folder][name] = UNSETTLED if folder + name in failed else stamp
        for folder, stamps in known.items():
            _store_folder(db, folder, {name: stamps[name] for name in scan.names(folder) if name in stamps})
        return len(step) == len(changed)

    def _has_stale_claims(self, db: sqlite3.Connection) -> bool:
        """Whether a note that lies beyond a scan of the surface, and supersedes or is superseded, has changed."""
        query = "SELECT path FROM claims WHERE path < 'memory/' UNION SELECT path FROM claims WHERE path >= 'memory0'"
        beyond = (path for (path,) in db.execute(query) if "/" in path) if self.scan.is_surface_only else ()
        return not all(self._is_as_indexed(db, path) for path in beyond)

    def _must_look_beyond(self, db: sqlite3.Connection, known: dict[str, dict[str, int]], is_first: bool) -> bool:
        """The user's other notes may supersede ours, and one of ours that has gone may be private among them now."""
        if is_first:
            return not holds_many(self.vault.root)
        has_lost = any(stamps.keys() - self.scan.names(folder) for folder, stamps in known.items())
        return has_lost or self._has_stale_claims(db)

    def _is_as_indexed(self, db: sqlite3.Connection, path: str) -> bool:
        """A note that we wrote, or that git or an editor only touched, need not be parsed again."""
        try:
            stored = stored_text(db, path)
            return stored is not None and stored == source_text(path, read_within_limit(self.vault.file(path)))
        except (OSError, UnicodeEncodeError):
            return False

    def _differing_folders(self, db: sqlite3.Connection) -> dict[str, Packed]:
        """What is stored for each folder that is not as the scan found it."""
        query = "SELECT * FROM folders"
        if self.scan.is_surface_only:
            query += " WHERE path = x'' OR path BETWEEN CAST('memory/' AS BLOB) AND CAST('memory/' || x'ff' AS BLOB)"
        stored = {os.fsdecode(path): (names, stamps) for path, names, stamps in db.execute(query)}
        for folder, found in self.scan.packed.items():
            if stored.setdefault(folder, (b"", b"")) == found and folder not in self.scan.unsettled:
                del stored[folder]
        return stored

    def _remove_earlier_caches(self) -> None:
        """Those of the first release hold notes' text, which nothing would update when a note turns private."""
        for name in ("search", "catalog", "doctor", "doctor-all"):
            with suppress(OSError):
                os.remove(os.path.join(cache_folder(self.vault.context, self.vault.root), f"{name}.sqlite"))
