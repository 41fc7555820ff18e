"""Writes records into an index, masked."""

from __future__ import annotations

import re
import sqlite3

from obsidian_memory.index.catalog import is_catalogued
from obsidian_memory.index.store import COLUMNS, HELD_TYPES, LISTS, source_text
from obsidian_memory.index.terms import GAP, spaced
from obsidian_memory.markdown.code_fences import blank_fences
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.resolver import fold, link_name
from obsidian_memory.markdown.sections import read_items
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import content_words, title_key
from obsidian_memory.markdown.wording import LANGUAGES
from obsidian_memory.model.conflicts import subject_terms
from obsidian_memory.model.reading import EVERY_LINE, MAX_TITLE, Reading, without_empty_sections
from obsidian_memory.model.records import HIDES, LINE_VERBS, Claim, Record, claim_key
from obsidian_memory.secrets.scan import find_secrets, mask
from obsidian_memory.vault import layout
from obsidian_memory.vault.vault import template

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from concurrent.futures import Future, ThreadPoolExecutor

PART_CHARACTERS = 20_000
# Five values a row keep one statement within the 999 that an older SQLite allows.
_BATCH_ROWS = 190
_TAG = r"#(?<!\S#)([\w/-]*[^\W\d][\w/-]*)"
_INLINE_DATA = r";base64,[A-Za-z0-9+/=]{40,}"


def named_with_secrets(paths: list[str]) -> list[str]:
    """A name that merely looks random does not count: some tools name every note that way."""
    if not find_secrets("\n".join(paths)):  # One look at all of them is much quicker, and nearly always enough.
        return []
    return [path for path in paths if any(secret.rule != "random-token" for secret in find_secrets(path))]


class Writer:
    """Writes in batches. While SQLite tokenizes one in a second thread, Python reads and masks the next.

    Remove before adding, and call `finish` and then `close`.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        # The hashes of texts that are known to hold no secret.
        self.harmless: set[int] = set()
        # The keys of the lines and claims that came or went.
        self.touched: set[str] = set()
        self._count, self._size = db.execute("SELECT count, size FROM totals").fetchone()
        self._last_id = db.execute("SELECT max(id) FROM parts").fetchone()[0] or 0
        self._last_note = db.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = 'notes'").fetchone()[0] or 0
        self._is_empty = not self._last_id and not self._last_note
        self._rows: dict[str, list[tuple[object, ...]]] = {"notes": [], "sources": [], "parts": [], "claims": []}
        self._texts: list[object] = []
        # The subjects of removed facts, by their words. Most come back with their note, and are slow to work out.
        self._terms: dict[str, str] = {}
        self._thread: ThreadPoolExecutor | None = None
        self._running: Future[sqlite3.Cursor] | None = None

    def remove(self, path: str, old: range = EVERY_LINE, new: range = EVERY_LINE) -> bool:
        """Remove a note, and what stands on its `old` lines. The rest moves to make room for the `new` ones.

        Returns whether any of the removed text could be searched.
        """
        if self._is_empty:
            return False
        db, place = self._db, (path, old.start, old.stop - 1, link_name(path))
        claims = "claims WHERE path = ?1 AND line BETWEEN ?2 AND ?3"
        parts = "parts WHERE path = ?1 AND line BETWEEN ?2 AND ?3 AND name = ?4"
        rows = db.execute(f"SELECT id, size FROM {parts} AND is_searched", place).fetchall()
        for number, size in rows:
            db.execute("DELETE FROM texts WHERE rowid = ?", (number,))
            self._count -= 1
            self._size -= size
        keys = db.execute(f"SELECT claim FROM {parts} UNION SELECT key FROM {claims}", place)
        self.touched.update(key for (key,) in keys)
        self._terms.update(db.execute(f"SELECT title, terms FROM {parts} AND terms != ''", place))
        db.execute(f"DELETE FROM {parts}", place)
        db.execute(f"DELETE FROM {claims}", place[:3])
        db.execute("DELETE FROM sources WHERE id IN (SELECT id FROM notes WHERE path = ?)", (path,))
        db.execute("DELETE FROM notes WHERE path = ?", (path,))
        if shift := new.stop - old.stop:
            move = f"SET line = line + {shift} WHERE path = ? AND line >= {old.stop}"
            db.execute(f"UPDATE claims {move}", (path,))
            db.execute(f"UPDATE parts {move} AND name = ?", (path, link_name(path)))
        return bool(rows)

    def add_note(
        self,
        path: str,
        text: str | None,
        is_searched: bool,
        shown: str,
        copy_of: str = "",
        in_vault: bool = True,
        lines: range = EVERY_LINE,
    ) -> bool:
        """`text` is None for a note that is out of reach. `shown` is its path, masked. Of a day, only `lines` are read.

        Returns whether it is searched.
        """
        self._last_note += 1
        identity = (self._last_note, path, link_name(path), in_vault and not copy_of and is_catalogued(path))
        is_surface = in_vault and layout.is_surface(path)
        is_read = is_searched or (is_surface and not layout.is_generated(path) and not layout.is_unreviewed(path))
        note = Note(shown, text or "")
        source = (
            None if text is None or note.private or not (is_read or path == layout.INDEX) else source_text(path, text)
        )
        if source and hash(source) not in self.harmless and (masked := mask(source)) != source:
            note = Note(shown, masked)
        elif source is not None and in_vault:
            self._rows["sources"].append((self._last_note, source))
        if note.private or not is_read:
            self._rows["notes"].append((*identity, "", note.private, *[""] * 7))
            if note.private and is_surface and note.type == "day":
                self._add_private_claims(Reading(note, True), path)
            return False
        reading = Reading(note, is_surface and not copy_of, lines)
        if copy_of:
            reading.whole.copy_of, reading.whole.status, reading.claims = copy_of, "conflicted", []
        whole, title = reading.whole, shorten(note.title, MAX_TITLE)
        keys = words = ""
        if is_surface:
            keys = "\n".join(dict.fromkeys([whole.key, *map(title_key, (stem(shown), *note.aliases))]))
            words = " ".join(sorted(content_words(title)))
        number = reading.number and path[: path.rfind("/") + 1] + reading.number
        described = (title, whole.type, whole.status, whole.project, whole.date, keys, words)
        self._rows["notes"].append((*identity, number, False, *described))
        for claim in reading.claims:
            self.add_claim(claim, path)
        for record in reading.records if text is not None else ():
            if is_surface and path in (*layout.SCRATCH_FILES, layout.MARKER):
                record.text = _without_template(path, record.text)
                if not record.text.strip():
                    continue
            record.path = path
            self.add(record, is_searched, shown)
        return is_searched and text is not None

    def _add_private_claims(self, reading: Reading, path: str) -> None:
        """What a private day has retired stays retired. These claims hold a checksum, and none of its words."""
        claims = [(c.verb, c.key, c.project, c.at) for c in reading.claims if c.verb in LINE_VERBS]
        claims += [(HIDES, claim_key(record.key), "", "") for record in reading.records if record.type == "loop"]
        for verb, key, project, at in claims:
            self.add_claim(Claim(verb, key, "", path, 0, project, at), path)

    def add_claim(self, claim: Claim, path: str) -> None:
        self.touched.add(claim.key)
        self._rows["claims"].append((claim.verb, claim.key, claim.link, path, claim.line, claim.project, claim.at))

    def add(self, record: Record, is_searched: bool = True, shown: str = "") -> None:
        """The record's text must be masked already."""
        text = re.sub(_INLINE_DATA, "", record.text) if ";base64," in record.text else record.text
        values = {**_DEFAULTS, **record.__dict__, "name": link_name(record.path)}
        values.update(
            shown_path=shown if shown != record.path else "", text=text if record.is_line else _opening(record)
        )
        values.update((column, "\n".join(values[column])) for column in LISTS)
        is_fact = record.type == "fact" and record.is_line
        values["terms"] = self._terms.get(record.title) or " ".join(subject_terms(record.title)) if is_fact else ""
        # A line's words are its text, and must not count a second time as its title.
        names, name_wholes = spaced(
            "\n".join(["" if record.is_line else record.title, *record.aliases, *record.keywords])
        )
        labels, label_wholes = spaced(record.labels + (f"\n{record.project}" if record.note_type == "day" else ""))
        claim = claim_key(record.key) if record.type in HELD_TYPES and layout.is_surface(record.path) else ""
        self.touched.add(claim)
        for piece, lines_above in _pieces(text):
            body, wholes = spaced(piece)
            size = body.count(" ") + body.count(GAP) + body.count("\n") + 1
            self._last_id += 1
            values.update(id=self._last_id, line=record.line + lines_above, size=size, is_searched=is_searched)
            tags = " ".join(["", *record.tags, *_inline_tags(piece), ""])
            self._rows["parts"].append((*map(values.get, COLUMNS), fold(record.project), tags, claim, ""))
            if is_searched:
                self._texts += (
                    self._last_id,
                    " ".join([names, *name_wholes]),
                    body,
                    labels,
                    " ".join(wholes + label_wholes),
                )
                self._count += 1
                self._size += size
            if len(self._rows["parts"]) == _BATCH_ROWS:
                self._write_batch(in_background=True)

    def finish(self) -> None:
        self._write_batch(in_background=False)
        self._db.execute("UPDATE totals SET count = ?, size = ?", (self._count, self._size))

    def close(self) -> None:
        if self._thread:
            self._thread.shutdown()

    def _write_batch(self, in_background: bool) -> None:
        if self._running:
            self._running.result()
        for table, rows in self._rows.items():
            if rows:
                self._db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
                rows.clear()
        texts, self._texts = self._texts, []
        if not texts:
            return
        # One statement, because the thread would have to win back Python's lock after every row.
        places = ", ".join(["(?, ?, ?, ?, ?)"] * (len(texts) // 5))
        insert = f"INSERT INTO texts (rowid, names, body, labels, wholes) VALUES {places}"
        if in_background:
            from concurrent.futures import ThreadPoolExecutor

            self._thread = self._thread or ThreadPoolExecutor(1)
            self._running = self._thread.submit(self._db.execute, insert, texts)
        else:
            self._db.execute(insert, texts)


_DEFAULTS = {column: getattr(Record, column, None) for column in COLUMNS}


def _opening(record: Record) -> str:
    """The first line of a day that we did not write, for the brief."""
    items = read_items(record.text[:2000]) if record.type == "day" and record.is_log else []
    return shorten(items[0].text, MAX_TITLE) if items else ""


def _pieces(text: str) -> Iterator[tuple[str, int]]:
    """A long text is ranked in pieces. Each comes with the number of lines above it."""
    at = lines = 0
    while len(text) - at > PART_CHARACTERS:
        limit = at + PART_CHARACTERS
        cuts = (text.rfind(mark, at + PART_CHARACTERS // 2, limit) + 1 for mark in ("\n## ", "\n\n", "\n", " "))
        cut = next(filter(None, cuts), limit)
        yield text[at:cut], lines
        lines += text.count("\n", at, cut)
        at = cut
    yield text[at:], lines


def _inline_tags(text: str) -> list[str]:
    if "#" not in text or not re.search(_TAG, text):
        return []
    return re.findall(_TAG, re.sub(r"`[^`\n]*`", "", blank_fences(text)).lower())


def _without_template(path: str, text: str) -> str:
    """A scratch file or VAULT.md without its template's prose, which is never an answer."""
    name = "VAULT.md" if path == layout.MARKER else path
    prose = {line for language in LANGUAGES for line in template(name, language, "").split("\n") if line[:1] != "#"}
    lines = ("" if re.sub(r"\d{4}-\d\d-\d\d", "", line) in prose else line for line in text.split("\n"))
    return without_empty_sections("\n".join(lines), 1)
