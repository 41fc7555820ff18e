"""Doctor's tables in the vault's index. They are filled when doctor runs, from the text that the index holds.

When the index drops a note, because it changed, left or turned private, a trigger drops its rows here too. A link is
looked up again only when a file of its name comes, goes or changes. Each file is filed under keys, so that what a link
meant and which notes are twins are both look-ups.
"""

from __future__ import annotations

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain, combinations, filterfalse
from sqlite3 import Connection
from typing import NamedTuple, cast

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.repository import read_renames
from obsidian_memory.index.store import Part, stored_text
from obsidian_memory.markdown.code_fences import blank_fences
from obsidian_memory.markdown.note import RETIRED, Note, plain_name, stem
from obsidian_memory.markdown.relink import canvas_targets
from obsidian_memory.markdown.resolver import Resolver, fold, link_name
from obsidian_memory.markdown.text import decode, error_line, is_unicode
from obsidian_memory.markdown.titles import content_words, title_key, title_words
from obsidian_memory.model.records import Record
from obsidian_memory.model.view_block import blank_block
from obsidian_memory.progress import progress
from obsidian_memory.secrets.scan import find_secrets, mask
from obsidian_memory.upkeep.doctor.findings import (
    REPORT_MARK,
    WHILE_IN_FORCE,
    Finding,
    is_memory_note,
    is_subject,
    recorded_on,
)
from obsidian_memory.upkeep.doctor.links import MENTION, CheckedLink, LinkChecker, checked_links
from obsidian_memory.vault import layout
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault, read_within_limit

NAMESAKES = 8

_IS_FILED = "EXISTS (SELECT 1 FROM doctor_keys WHERE kind = {0}.kind AND key = {0}.key)"
_DOUBT_LINKS = "UPDATE doctor_links SET resolved = NULL, rule = NULL WHERE rule IS NOT NULL AND name ="
_SCHEMA = [
    # An attachment has no `note`. `is_compared` tells whether a subject has all its keys for twins.
    "TABLE doctor_files (path TEXT PRIMARY KEY, name, note, is_subject, is_compared, title, type, project, recorded)",
    "TABLE doctor_findings (rule, path TEXT, line, target, message, fixable)",
    # `resolved` and `rule` are the answer of `LinkChecker.look_up`. While it is not known, `rule` is NULL.
    "TABLE doctor_links (source TEXT, line, form, target, file, fragment, is_embed, resolved, rule, name)",
    "TABLE doctor_keys (kind, key, path TEXT, PRIMARY KEY (kind, key, path)) WITHOUT ROWID",
    # The keys that several files have, or had. Twins are sought only among these. Prints leave once they are paired.
    "TABLE doctor_shared (kind, key, PRIMARY KEY (kind, key)) WITHOUT ROWID",
    "INDEX doctor_files_by_name ON doctor_files (name)",
    "INDEX doctor_files_by_note ON doctor_files (note)",
    "INDEX doctor_findings_by_path ON doctor_findings (path)",
    "INDEX doctor_findings_by_rule ON doctor_findings (rule, target)",
    "INDEX doctor_links_by_source ON doctor_links (source)",
    "INDEX doctor_links_by_target ON doctor_links (resolved, source) WHERE resolved IS NOT NULL",
    "INDEX doctor_links_by_name ON doctor_links (name) WHERE rule IS NOT NULL",
    "INDEX doctor_links_by_rule ON doctor_links (rule)",
    "INDEX doctor_keys_by_path ON doctor_keys (path)",
    "TRIGGER doctor_follows AFTER DELETE ON notes BEGIN DELETE FROM doctor_files WHERE path = old.path; END",
    f"""TRIGGER doctor_shares BEFORE INSERT ON doctor_keys WHEN {_IS_FILED.format("new")}
        BEGIN INSERT OR IGNORE INTO doctor_shared VALUES (new.kind, new.key); END""",
    f"""TRIGGER doctor_unshares AFTER DELETE ON doctor_keys WHEN NOT {_IS_FILED.format("old")}
        BEGIN DELETE FROM doctor_shared WHERE kind = old.kind AND key = old.key; END""",
    f"""TRIGGER doctor_recounts AFTER DELETE ON doctor_keys WHEN old.kind = 'print' AND {_IS_FILED.format("old")}
        BEGIN INSERT OR IGNORE INTO doctor_shared VALUES (old.kind, old.key); END""",
    f"TRIGGER doctor_learns AFTER INSERT ON doctor_files BEGIN {_DOUBT_LINKS} new.name; END",
    f"""TRIGGER doctor_forgets AFTER DELETE ON doctor_files BEGIN
        DELETE FROM doctor_findings WHERE path = old.path;
        DELETE FROM doctor_keys WHERE path = old.path;
        DELETE FROM doctor_links WHERE source = old.path;
        {_DOUBT_LINKS} old.name; END""",
]

Key = tuple[str, object]

# How many hashes stand for a note's text.
_PRINTS = 12
# What more notes than this share comes from a template, and makes no twins.
_MOST_SHARING = 6
# The kind of key under which such pairs are filed, without --all and with it.
_ALIKE = {False: "alike-in-memory", True: "alike"}
_MIN_WORDS = 15
_MAX_CHARACTERS = 50_000
_MAX_TITLE_WORDS = 24
# Comments, headings, addresses and a template's commands: what notes share without saying the same.
_NOT_PROSE = r"(?ms)%%.*?%%|<!--(?:(?!<!--).)*?-->|<%(?:(?!<%).)*?%>|^#{1,6} [^\n]*|https?://\S+"
_FIELD_LINE = r"(?m)^[A-Z][a-z ]{2,13}: .*"


class Subject(NamedTuple):
    """What twins are first compared by. `recorded` is the day on which a closeout last wrote the note, or ""."""

    path: str
    title: str
    type: str
    project: str
    recorded: str


class Store:
    """`everywhere` lets the user's own notes be orphans and twins too. `copies` maps sync copies to their originals."""

    def __init__(self, db: Connection, vault: Vault, scan: Scan, everywhere: bool) -> None:
        self.db = db
        self.vault = vault
        self.scan = scan
        self.everywhere = everywhere
        self.catalog = Catalog(db, vault.context.today)
        self.catalog.load_claims()
        self.note = lru_cache(256)(self._read_note)
        self.records_in = lru_cache(16)(self.catalog.in_note)
        self._namesakes = lru_cache(4096)(self._read_namesakes)
        self._unstored: dict[str, list[str]] = {}
        # A run that is cut short must not leave a note half recorded.
        db.execute("SAVEPOINT doctor")
        try:
            self._update()
        except BaseException:
            db.execute("ROLLBACK TO doctor")
            raise
        self.checker = LinkChecker(vault, self._resolve, self.note)
        self.unstored_answers = self._look_up_links()
        self.copies = dict(db.execute("SELECT path, copy_of FROM parts WHERE copy_of != ''"))
        named = [*scan.others, *self.catalog.private_paths()]
        self.copies.update((path, original) for path in named if (original := layout.conflict_original(path)))

    @cached_property
    def repository(self) -> str | None:
        """Only a repository at hand can be looked into: a project vault's own, or else the current one."""
        return repository_root(self.vault.root if self.vault.is_shared else self.vault.context.cwd)

    @cached_property
    def renames(self) -> dict[str, str]:
        return read_renames(self.vault.context, self.repository) if self.repository else {}

    def is_retired(self, path: str) -> bool:
        (own,) = self.db.execute("SELECT status FROM notes WHERE path = ?", (path,)).fetchone()
        return path in self.copies or self.catalog.standing.note_status(path, own) in RETIRED

    def named(self, name: str) -> list[str]:
        """The files with a name, title or alias that is loosely this one; no more than NAMESAKES."""
        query = f"SELECT path FROM doctor_keys WHERE kind = 'name' AND key = ? LIMIT {NAMESAKES}"
        return [path for (path,) in self.db.execute(query, (loose_key(name),))]

    def subject(self, path: str) -> Subject:
        query = "SELECT path, title, type, project, recorded FROM doctor_files WHERE path = ?"
        return Subject(*self.db.execute(query, (path,)).fetchone())

    def pairs(self, kind: str, everywhere: bool) -> Iterator[tuple[str, str]]:
        """Two notes, in order, for each key of this kind that they share."""
        query = f"""SELECT group_concat(path, '//') FROM doctor_shared CROSS JOIN doctor_keys USING (kind, key)
            WHERE kind = ? AND (? OR path GLOB 'memory/*')
            GROUP BY doctor_shared.key HAVING count(*) BETWEEN 2 AND {_MOST_SHARING}"""
        groups = self.db.execute(query, (kind, everywhere))
        return chain.from_iterable(combinations(sorted(paths.split("//")), 2) for (paths,) in groups)

    def alike(self, everywhere: bool) -> list[tuple[str, str]]:
        """The pairs of notes whose texts may be nearly the same."""
        return self.db.execute("SELECT key, path FROM doctor_keys WHERE kind = ?", (_ALIKE[everywhere],)).fetchall()

    def links(self, rule: str) -> Iterator[CheckedLink]:
        """Those that break a rule, excused or not."""
        query = "SELECT source, line, form, target, file, fragment, is_embed FROM doctor_links WHERE rule = ?"
        unstored = (link for link, _, broken in self.unstored_answers if broken == rule)
        return chain(map(CheckedLink._make, self.db.execute(query, (rule,))), unstored)

    def _look_up_links(self) -> list[tuple[CheckedLink, str | None, str]]:
        """Store the answers that are not known. Returns those that cannot be stored."""
        stored, unstored = [], [(link, *self.checker.look_up(link)) for link in self._unstored_links()]
        for *row, name, number in self.db.execute("SELECT *, rowid FROM doctor_links WHERE rule IS NULL").fetchall():
            link = CheckedLink._make(row[:7])
            path, rule = self.checker.look_up(link)
            # A "?" may start a query, so such a link has two names.
            if name in self._unstored or "?" in link.file:
                unstored.append((link, path, rule))
            else:
                stored.append((path, rule, number))
        self.db.executemany("UPDATE doctor_links SET resolved = ?, rule = ? WHERE rowid = ?", stored)
        return unstored

    def _unstored_links(self) -> Iterator[CheckedLink]:
        """Nothing of a private note may be stored, and the index does not follow canvases."""
        for path in self.catalog.private_paths():
            if not layout.is_unreviewed(path):
                with suppress(OSError):  # Its links are never shown, so it needs no masking.
                    yield from checked_links(path, blank_block(read_within_limit(self.vault.file(path))))
        for path in self.scan.others:
            if path.endswith(".canvas"):
                with suppress(OSError):
                    targets = canvas_targets(read_within_limit(self.vault.file(path)))
                    yield from (CheckedLink(path, 1, MENTION, target, target) for target in targets)

    def _resolve(self, file: str, source: str) -> str | None:
        return self._namesakes(_filed_name(file)).resolve(file, source)

    def _read_namesakes(self, name: str) -> Resolver:
        rows = self.db.execute("SELECT path FROM doctor_files WHERE name = ?", (name,)) if is_unicode(name) else ()
        return Resolver([*(path for (path,) in rows), *self._unstored.get(name, ())])

    def _read_note(self, path: str) -> Note | None:
        text, _ = self._read_text(path)
        return None if text is None else Note(path, text)

    def _read_text(self, path: str) -> tuple[str | None, list[Finding]]:
        """A note's masked text, and its secrets. The index leaves out the text of a note that has any."""
        if is_unicode(path) and (stored := stored_text(self.db, path)) is not None:
            return stored, []
        try:
            text = read_within_limit(self.vault.file(path))
        except OSError:
            return None, []
        found = find_secrets(blank_block(text))
        return mask(text), [Finding("secret", path, at.line, at.rule, f"a possible secret ({at.rule})") for at in found]

    def _update(self) -> None:
        db = self.db
        for statement in _SCHEMA:
            db.execute("CREATE " + statement.replace(" ", " IF NOT EXISTS ", 1))
        self._update_attachments()
        # The index numbers its notes in rising order, and gives a changed note a new number.
        (last,) = db.execute("SELECT max(note) FROM doctor_files").fetchone()
        # The vault's settings bear on every note's findings.
        if last and db.execute("SELECT 1 FROM notes WHERE path = ? AND id > ?", (layout.MARKER, last)).fetchone():
            db.execute("DELETE FROM doctor_files WHERE note IS NOT NULL")
            last = 0
        notes = db.execute("SELECT id, path, status FROM notes WHERE id > ?", (last or 0,)).fetchall()
        for number, path, status in progress(notes, "Checking"):
            self._add_note(number, path, status)
            self._add_keys(path, self._disputed_facts(path, bool(last)) if is_memory_note(path) else ())
        if self.everywhere:
            query = "SELECT path FROM doctor_files WHERE is_subject AND NOT is_compared"
            for (path,) in progress(db.execute(query).fetchall(), "Comparing"):
                self._add_keys(path, _twin_keys(Note(path, blank_block(self._read_text(path)[0] or "")), True))
                db.execute("UPDATE doctor_files SET is_compared = 1 WHERE path = ?", (path,))
        self._pair_texts()

    def _update_attachments(self) -> None:
        """Some names must not be stored: one that holds a secret, and a view's, which may be a private fact's words."""
        db, scan = self.db, self.scan
        others = {*scan.others, *scan.placeholders}
        present = {path for path in others if not layout.is_view(path) and is_unicode(path)}
        known = {path for (path,) in db.execute("SELECT path FROM doctor_files WHERE note IS NULL")}
        if present - known:
            from obsidian_memory.index.writing import named_with_secrets

            scan.withheld.update(named_with_secrets(sorted(present - known)))
        present -= scan.withheld
        db.executemany("DELETE FROM doctor_files WHERE path = ?", [(path,) for path in known - present])
        for path in present - known:
            db.execute("INSERT OR IGNORE INTO doctor_files (path, name) VALUES (?, ?)", (path, _filed_name(path)))
            self._add_keys(path, _file_keys(path))
        for path in (others - present).union(scan.withheld, filterfalse(is_unicode, scan.unreadable)):
            self._unstored.setdefault(_filed_name(path), []).append(path)
        db.executemany(f"{_DOUBT_LINKS} ?", [(name,) for name in self._unstored if is_unicode(name)])

    def _add_note(self, number: int, path: str, status: str) -> None:
        from obsidian_memory.upkeep.doctor import note_rules  # With all its parsers, only when a note has changed.

        text, findings = self._read_text(path)
        note = Note(path, blank_block(text or ""))
        is_checked = not (text is None or note.private or layout.is_unreviewed(path) or text.startswith(REPORT_MARK))
        subject = is_checked and is_subject(note)
        is_compared = subject and (self.everywhere or is_memory_note(path))
        if is_checked:
            findings += note_rules.property_findings(note, self.vault.frontmatter)
            findings += [*note_rules.text_findings(note), *note_rules.source_findings(note)]
            findings += note_rules.pending_findings(note) if is_memory_note(path) else ()
            findings += encoding_findings(self.vault, path) if "\ufffd" in note.text else ()
            links = ((*link, _filed_name(link.file)) for link in checked_links(path, note.text))
            self.db.executemany("INSERT INTO doctor_links VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?)", links)
            self._add_keys(path, [*_name_keys(note), *(_twin_keys(note, is_compared) if subject else ())])
        if status in RETIRED:
            findings = [finding for finding in findings if finding.rule not in WHILE_IN_FORCE]
        about = (note.title, note.type, note.project, recorded_on(note)) if subject else ("",) * 4
        row = (path, _filed_name(path), number, subject, is_compared, *about)
        self.db.execute("INSERT OR REPLACE INTO doctor_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        self.db.executemany("INSERT INTO doctor_findings VALUES (?, ?, ?, ?, ?, ?)", findings)

    def _add_keys(self, path: str, filed: Iterable[Key]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO doctor_keys VALUES (?, ?, ?)", [(*key, path) for key in filed])

    def _pair_texts(self) -> None:
        """File the pairs of notes that share most of their prints. Only those with a changed print are counted anew."""
        db = self.db
        query = "SELECT path FROM doctor_shared CROSS JOIN doctor_keys USING (kind, key) WHERE kind = 'print'"
        if not (touched := {path for (path,) in db.execute(query)}):
            return
        doubted = {reach: [pair for pair in self.alike(reach) if touched.intersection(pair)] for reach in _ALIKE}
        paths = {path for reach in _ALIKE for path in chain(*self.pairs("print", reach), *doubted[reach])}
        query = "INSERT OR IGNORE INTO doctor_shared SELECT kind, key FROM doctor_keys WHERE path = ? AND +kind = ?"
        db.executemany(query, ((path, "print") for path in paths))
        for reach, kind in _ALIKE.items():
            old = ((kind, *pair) for pair in doubted[reach])
            new = ((kind, *pair) for pair, count in Counter(self.pairs("print", reach)).items() if 2 * count > _PRINTS)
            db.executemany("DELETE FROM doctor_keys WHERE kind = ? AND key = ? AND path = ?", old)
            db.executemany("INSERT OR IGNORE INTO doctor_keys VALUES (?, ?, ?)", new)
        db.execute("DELETE FROM doctor_shared WHERE kind = 'print'")

    def _disputed_facts(self, path: str, with_earlier: bool) -> Iterator[Key]:
        """The two rows of each pair that a note has a part in. Seeking all pairs at each run would be slow."""
        standing = self.catalog.standing
        for fact in list(self.catalog.where("name = ? AND path = ? AND type = 'fact'", link_name(path), path)):
            yield from (("disputed", dispute_key(fact, newer)) for newer in standing.at_odds(fact, later=True))
            if with_earlier:
                yield from (("disputed", dispute_key(older, fact)) for older in standing.at_odds(fact, later=False))


def dispute_key(older: Record, newer: Record) -> str:
    """Their rows, and a checksum of their words, since a row's number may pass to another fact."""
    return f"{cast(Part, older).id}, {cast(Part, newer).id}/{_checksum(f'{older.title}/{newer.title}')}"


def _filed_name(path: str) -> str:
    """What a file has in common with every link that can lead to it, a built site's `a.html` for `a.md` included."""
    return link_name(link_name(path).removesuffix(".html"))


def encoding_findings(vault: Vault, path: str) -> list[Finding]:
    try:
        with open(vault.file(path), "rb") as file:
            decode(file.read(layout.MAX_NOTE_BYTES), "strict")
    except UnicodeDecodeError as error:
        return [Finding("unreadable", path, error_line(error), "", "is not UTF-8; save it as UTF-8")]
    except OSError:
        pass
    return []


def name_key(name: str) -> str:
    """Equal for names that differ only in case, or in a space, `-` or `_` between words.

    Any other difference can be one of subject: an accent, an emoji, a sign, or where a word ends.
    """
    return re.sub(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])", " ", fold(name))


def loose_key(name: str) -> str:
    """Only its letters and digits. Good for a hint, and never for a repair."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", fold(name))) or name.encode(errors="replace").decode()


def export_id(name: str) -> str:
    """The id with which Notion ends a page's file name, or ""."""
    return found[1] if (found := re.search(r"(?:^| )([0-9a-f]{32})$", stem(name))) else ""


def _file_keys(path: str) -> Iterator[Key]:
    """An attachment also answers to its name without the extension, and an exported page to its title and its id."""
    bare = plain_name(path) if path.lower().endswith(".md") else stem(path).rpartition(".")[0]
    yield from (("name", loose_key(name)) for name in {stem(path), bare, export_id(path)} if name)


def _name_keys(note: Note) -> Iterator[Key]:
    yield from _file_keys(note.path)
    yield from (("name", loose_key(name)) for name in (note.title, *note.aliases))
    if not note.text.strip():
        yield "empty", loose_key(stem(note.path))


def _twin_keys(note: Note, is_compared: bool) -> Iterator[Key]:
    """The user's own notes are compared only with their neighbours, until --all asks for more."""
    if not note.body.strip() or note.type == "project":
        return
    folder = note.path.rpartition("/")[0]
    yield from (("neighbour", _checksum(f"{folder}/{singular(name)}")) for name in {stem(note.path), note.title})
    if is_compared:
        yield from (("title", key) for key in _title_keys(note))
        yield from (("print", value) for value in sorted(shingles(note))[:_PRINTS])


def singular(title: str) -> str:
    """Equal for titles that differ only in case, in what joins their words, or in English plurals."""
    # "Status" loses its "s" as if it were a plural, so "statuses" must lose that too. "Analysis" goes as "analyses".
    key = re.sub(r"(?<=[a-z]{3}[au])ses?\b", "s", re.sub(r"(?<=[a-z]{3}s)is\b", "es", name_key(title)))
    return re.sub(r"(?<=[a-z]{2})(?:ies|ie|y|es|e|(?<=[a-z]{3})(?<!s)s)\b", _without_plural, key)


def _without_plural(ending: re.Match[str]) -> str:
    """Both "boxes" and "caches" lose "es", so "cache" loses its "e" too. But "plane" must not become "plan"."""
    if ending[0] in ("ies", "ie", "y"):
        return "y"
    takes_es = ending.string[: ending.start()].endswith(("s", "x", "z", "ch", "sh", "o"))
    return "" if takes_es or ending[0] == "s" else "e"


def title_terms(title: str) -> frozenset[str]:
    return content_words(title) or frozenset([title_key(title)])


def _title_keys(note: Note) -> Iterator[int]:
    """One for each way in which `nearly_same` lets our titles differ: not at all, by one more word, or by a typo."""
    sums = {word: _checksum(word) for word in title_terms(note.title)}
    whole = sum(sums.values())
    yield whole
    for word in filter(str.isalpha, sums if is_memory_note(note.path) and len(sums) <= _MAX_TITLE_WORDS else ()):
        if len(sums) > 4:
            yield whole - sums[word]
        if len(word) > 4:
            yield whole - sums[word] + _checksum(word[0])


def shingles(note: Note) -> set[int]:
    """A hash of each run of three words of a note's prose. Empty for a note too short to judge."""
    prose = re.sub(_NOT_PROSE, "", blank_fences(note.body[:_MAX_CHARACTERS]))
    if note.fields and not note.properties.end:
        prose = re.sub(_FIELD_LINE, "", prose)
    words = list(map(zlib.crc32, map(str.encode, title_words(prose))))
    # Unlike that of a string, the hash of a tuple of numbers is the same in every run.
    return set(map(hash, zip(words, words[1:], words[2:]))) if len(words) >= _MIN_WORDS else set()


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
