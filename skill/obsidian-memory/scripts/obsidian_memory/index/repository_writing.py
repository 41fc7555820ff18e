"""Reads a repository's documents and commits into its index, masked, and without anything of a vault's."""

from __future__ import annotations

import json
import os
import posixpath
import re
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from zlib import crc32

from obsidian_memory.index.repository import MAX_COMMITS, MAX_DOCUMENTS, changed_documents
from obsidian_memory.index.repository_git import SUFFIXES, Commit, Git
from obsidian_memory.index.writing import Writer, named_with_secrets
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.text import read_note, shorten
from obsidian_memory.model.decision_records import read_decision_record
from obsidian_memory.model.reading import MAX_TITLE
from obsidian_memory.model.records import Record
from obsidian_memory.secrets.scan import mask
from obsidian_memory.vault import layout
from obsidian_memory.vault.edit import project_secrets

MAX_DOCUMENT_BYTES = 1_000_000
# A commit that changes more says little about any one of them.
MAX_FILES = 100
MAX_MESSAGE = 4_000
_SHORT_HASH = 10
# A step that has begun is finished, so under a deadline it is short.
_COMMITS_A_STEP, _COMMITS_A_SHORT_STEP = 2_000, 250
_NOT_ITS_OWN = r"(?i)(?:^|/)(?:node_modules|vendor|third[_-]party|site-packages|graphify-out)/"
_FILED = r"(?i)\badrs?\b|decision"
_NAMED_PATH = r"(?<![\w/.:@-])(?:\.{0,2}/)*[\w.@-]+(?:/[\w.@-]*)+|(?<=`)[\w.-]+(?=`)"
# A message that `commit` wrote, as a squash merge quotes it.
_OUR_MESSAGE = r"(?m)^.*docs\(vault\): .*(?:\n+[ *-]*(?:task:|add|update|remove|and \d+) .*)*"
_BOT = r"(?i)\[bot\]|(?:^|[ ._-])(?:ro)?bot(?:$|[ @])|dependabot|renovate|greenkeeper|github[- ]actions|weblate"
_MECHANICAL = r"(?:fixup|squash|amend)! |Merge (?:(?:remote-tracking )?branch|pull request|tag|commit) ['#]"
_REVERTED = r"(?im)^\W*(?:this )?(?:commit )?reverts (?:commit )?([0-9a-f]{7,64})\b"
_REVERT_SUBJECT = r'(?i)revert:? "(.+)"(?: \(#\d+\))?$|revert: (.+)'
_PARTIAL = r"(?i)\bpartial(?:ly)? revert|\breverts? (?:only )?(?:a )?parts? of"
_WORD = r"[\u0e00-\u0e7f\u3040-\u9fff]{2}|[^\s\u0e00-\u0e7f\u3040-\u9fff]*\w[^\s\u0e00-\u0e7f\u3040-\u9fff]*"


class RepositoryWriter:
    """Works in steps: the documents, decision records first, and then the commits, newest first."""

    def __init__(self, db: sqlite3.Connection, git: Git, vaults: list[str]) -> None:
        self.db = db
        self.git = git
        self._vaults = vaults
        self._known_secrets = project_secrets(git.root)
        self._has_read_documents = False
        # A run that was cut short may not have got to the renames.
        self._may_have_renames = not self._column("SELECT 1 FROM state WHERE is_complete")

    def step(self, listed: int, head: str) -> bool:
        """Returns whether all is done. When git raises an error, what was done until then is kept."""
        old_listed, old_head = self.db.execute("SELECT listed, head FROM state").fetchone()
        if not self._has_read_documents:
            self._has_read_documents = True
            try:
                if listed != old_listed or not listed:
                    self._list_documents(listed)
            finally:  # Even without git, a document that has turned private must go.
                self._read_documents()
            return False
        if head != old_head:
            self._list_commits(old_head, head)
        query = "SELECT hash FROM commits WHERE is_read = 0 ORDER BY place LIMIT ?"
        if unread := self._column(query, _COMMITS_A_STEP if self.git.deadline is None else _COMMITS_A_SHORT_STEP):
            self._read_commits(unread)
        if unread or head != old_head:
            self._mark_reverted()
        if unread or head != old_head or self._may_have_renames:
            self._follow_renames()
        return not self._column(query, 1)

    def _column(self, query: str, *values: object) -> list[str]:
        return [value for (value,) in self.db.execute(query, values)]

    @cached_property
    def _staged(self) -> Commit:
        """A document is listed under its new name as soon as `git mv` has run."""
        return self.git.staged()

    def _list_documents(self, listed: int) -> None:
        tracked = self.git.documents()
        vaults = [*self._vaults, *_marked_vaults(tracked)]
        self._keep_out(vaults)
        paths = [path for path in tracked if not _is_vaults(path, vaults) and not re.search(_NOT_ITS_OWN, path)]
        withheld = set(named_with_secrets(paths))
        paths = sorted((path for path in paths if path.isprintable() and path not in withheld), key=_reading_order)
        kept = set(paths[:MAX_DOCUMENTS])
        gone = [path for path in self._column("SELECT path FROM documents") if path not in kept]
        self._remove(gone)
        self.db.executemany("DELETE FROM documents WHERE path = ?", zip(gone))
        self.db.executemany("INSERT OR IGNORE INTO documents VALUES (?, NULL)", zip(kept))
        self.db.execute("UPDATE state SET listed = ?, documents_left_out = ?", (listed, len(paths) - len(kept)))
        self._may_have_renames = True

    def _read_documents(self) -> None:
        stamps = changed_documents(self.db, self.git.root)
        was_searched = self._remove(list(stamps))
        self.db.executemany("UPDATE documents SET stamp = NULL WHERE path = ?", zip(stamps))
        read = []
        with closing(_DocumentWriter(self.db, self.git.root)) as writer:
            for path in sorted(stamps, key=_reading_order):
                if self.git.is_late:
                    break
                writer.add_document(path, self._document_text(path))
                read.append((stamps[path], path))
            writer.finish()
        self.db.executemany("UPDATE documents SET stamp = ? WHERE path = ?", read)
        if private := self._column("SELECT path FROM notes WHERE private"):
            if was_searched.intersection(private):
                self._purge()
            self._keep_out(private)
            self._keep_out(_former_names(self._staged, private))

    def _document_text(self, path: str) -> str:
        """A link is not followed: in a clone, it could lead to any file of the user's."""
        file = os.path.join(self.git.root, *path.split("/"))
        is_plain = os.path.normcase(os.path.realpath(file)) == os.path.normcase(file) and os.path.isfile(file)
        with suppress(OSError):
            if is_plain and os.path.getsize(file) <= MAX_DOCUMENT_BYTES:
                text = read_note(file)
                has_known = any(secret in text for secret in self._known_secrets)
                return mask(text, self._known_secrets) if has_known else text
        return ""

    def _list_commits(self, old_head: str, head: str) -> None:
        hashes, are_added = self.git.newest(MAX_COMMITS, old_head) if head else ([], False)
        if are_added:
            first = self.db.execute("SELECT min(place) FROM commits").fetchone()[0] - len(hashes)
        else:
            first = 0
            self.db.execute("UPDATE commits SET place = ?", (MAX_COMMITS,))
        places = [(first + place, hash) for place, hash in enumerate(hashes)]
        self.db.executemany("INSERT OR IGNORE INTO commits (place, hash, is_read) VALUES (?, ?, 0)", places)
        self.db.executemany("UPDATE commits SET place = ? WHERE hash = ?", places)
        self._remove(self._column("SELECT hash FROM commits WHERE place >= ?", first + MAX_COMMITS))
        self.db.execute("DELETE FROM commits WHERE place >= ?", (first + MAX_COMMITS,))
        self.db.execute("UPDATE state SET head = ?", (head,))

    def _read_commits(self, hashes: list[str]) -> None:
        kept_out = self._column("SELECT path FROM kept_out")
        known, read = len(kept_out), []
        with closing(Writer(self.db)) as writer:
            for commit in self.git.commits(hashes):
                touched = [path for _, *paths in commit.changes for path in paths]
                found = [folder for folder in _marked_vaults(touched) if folder not in kept_out]
                kept_out += [*found, *_former_names(commit, kept_out)]
                if found:
                    break
                if record := self._record(commit, kept_out):
                    writer.add(record, shown=commit.hash[:_SHORT_HASH])
                read.append((_subject_key(commit.subject), _reverts(commit), _renames(commit, kept_out), commit.hash))
            writer.finish()
        self.db.executemany(
            "UPDATE commits SET is_read = 1, subject = ?, reverts = ?, renames = ? WHERE hash = ?", read
        )
        self._keep_out(kept_out[known:])

    def _record(self, commit: Commit, kept_out: list[str]) -> Record | None:
        """None for noise, and for a commit that may be about a vault alone: its message could name a private note."""
        paths = [path for _, _, path in commit.changes]
        notes = [path for path in paths if _is_vaults(path, kept_out)] if kept_out else []
        files = [path for path in paths if not _is_vaults(path, kept_out)] if notes else paths
        message = _without_notes(commit.message, notes) if notes or "(vault)" in commit.message else commit.message
        may_be_vaults = (notes and not files) or (kept_out and not commit.has_files)
        if may_be_vaults or _is_noise(commit) or not message.startswith(commit.subject):
            return None
        listed = mask("\n".join(files)).split("\n") if 0 < len(files) <= MAX_FILES else []
        subject, _, body = mask(message, self._known_secrets).partition("\n")
        title = shorten(subject, MAX_TITLE)
        return Record(
            path=commit.hash,
            type="commit",
            note_type="commit",
            title=title,
            text=f"# {title}\n\n{body.strip() or subject * (subject != title)}"[:MAX_MESSAGE],
            commit=commit.hash,
            files=listed,
            labels=f"files: {', '.join(listed)}" if listed else "",
            date=commit.date,
            at=commit.date and f"{commit.date} {commit.time:012}",
            updated=commit.date,
        )

    def _keep_out(self, paths: list[str]) -> None:
        """Commits that were read before a vault or a private document was known are read again."""
        if self.db.executemany("INSERT OR IGNORE INTO kept_out VALUES (?)", zip(paths)).rowcount <= 0:
            return
        inside = [(folder, folder) for folder in paths if folder.endswith("/")]
        self.db.executemany("DELETE FROM kept_out WHERE path > ? AND instr(path, ?) = 1", inside)
        self.db.execute("UPDATE commits SET is_read = 0, renames = NULL")
        self.db.execute("DELETE FROM renames")
        self._remove(self._column("SELECT hash FROM commits"))
        self._purge()

    def _mark_reverted(self) -> None:
        """From the newest back, because a revert that was itself reverted takes nothing back."""
        reverted: set[str] = set()
        by_hash = "SELECT hash FROM commits WHERE hash BETWEEN ?1 AND ?1 || 'g' AND place > ?2"
        # The range holds the subject with any "#12" after it.
        by_subject = "SELECT hash FROM commits WHERE subject BETWEEN ?1 AND ?1 || '$' AND place > ?2 ORDER BY place"
        reverts = self.db.execute("SELECT hash, place, reverts FROM commits WHERE reverts IS NOT NULL ORDER BY place")
        for hash, place, named in reverts.fetchall():
            if hash not in reverted:
                hashes, subject = json.loads(named)
                targets = [target for start in hashes for target in self._column(by_hash, start, place)]
                reverted.update(targets or self._column(by_subject, subject, place)[:1])
        marked = set(self._column("SELECT path FROM parts WHERE status = 'reverted'"))
        changes = [("reverted" if hash in reverted else "active", hash) for hash in marked ^ reverted]
        self.db.executemany("UPDATE parts SET status = ? WHERE name = ? AND type = 'commit'", changes)

    def _follow_renames(self) -> None:
        earlier: dict[str, list[str]] = {}
        committed = self._column("SELECT renames FROM commits WHERE renames IS NOT NULL ORDER BY place DESC")
        for pairs in [*committed, _renames(self._staged, self._column("SELECT path FROM kept_out")) or "[]"]:
            earlier.update({new: [*earlier.pop(old, ()), old] for old, new in json.loads(pairs)})

        def exists(path: str) -> bool:
            return os.path.lexists(os.path.join(self.git.root, path))

        rows = [(old, new) for new, olds in earlier.items() if exists(new) for old in olds if not exists(old)]
        self.db.execute("DELETE FROM renames")
        self.db.executemany("REPLACE INTO renames VALUES (?, ?)", rows)

    def _remove(self, paths: list[str]) -> set[str]:
        """Returns those that could be searched."""
        with closing(Writer(self.db)) as writer:
            removed = set(filter(writer.remove, paths))
            writer.finish()
        return removed

    def _purge(self) -> None:
        """FTS5 only marks a deleted row. Its words would stay in the file until some later merge."""
        self.db.execute("INSERT INTO texts (texts) VALUES ('optimize')")


class _DocumentWriter(Writer):
    """A document's folder or properties must not make it pass for a bug, a rule or some project's record."""

    def __init__(self, db: sqlite3.Connection, root: str) -> None:
        super().__init__(db)
        self._root = root
        self._is_decision = False

    def add_document(self, path: str, text: str) -> None:
        if text.strip():
            self._is_decision = bool(read_decision_record(Note(path, text)))
            self.add_note(path, text, True, path, in_vault=False)

    def add(self, record: Record, is_searched: bool = True, shown: str = "") -> None:
        kind = "decision" if self._is_decision else "document"
        files = [*record.files, *self._named_files(record)] if self._is_decision else record.files
        own = record.but(type=kind, note_type=kind, project="", branch="", commit="", files=[*dict.fromkeys(files)])
        super().add(own, is_searched, shown)

    def _named_files(self, record: Record) -> list[str]:
        """The repository's files and folders that a text names, from the top or from its own folder."""
        names = dict.fromkeys(name.rstrip("./") for name in re.findall(_NAMED_PATH, record.text))
        here = posixpath.dirname(record.path)
        paths = [posixpath.normpath(f"{here}/{name}" if name.startswith("../") else name).lstrip("/") for name in names]
        inside = (path for path in paths if path not in ("", ".") and not path.startswith(("..", f"{here}/")))
        return [path for path in inside if os.path.lexists(os.path.join(self._root, path))][:MAX_FILES]


def _reading_order(path: str) -> tuple[bool, int, str]:
    return not re.search(_FILED, path), path.count("/"), path


def _marked_vaults(paths: list[str]) -> list[str]:
    return [path.removesuffix(layout.MARKER) for path in paths if f"/{path}".endswith(f"/{layout.MARKER}")]


def _is_vaults(path: str, vaults: list[str]) -> bool:
    """Where the whole repository lies in a vault, its notes are the vault's and its code is its own."""
    is_note = "" in vaults and (path.lower().endswith(".md") or layout.is_surface(path) or path.startswith(".obsidian"))
    return is_note or any(folder and path.startswith(folder) for folder in vaults)


def _former_names(commit: Commit, kept_out: list[str]) -> list[str]:
    """Of the private documents that a commit moves. To git, a move with a large edit is a removal and an addition."""
    is_added = any(status == "A" and path in kept_out for status, _, path in commit.changes)
    return [
        old
        for status, old, new in commit.changes
        if old not in kept_out and (new in kept_out or (is_added and status == "D" and old.lower().endswith(SUFFIXES)))
    ]


def _without_notes(message: str, notes: list[str]) -> str:
    """A message without the lines about the notes that its commit also changed. A name of one word tells little."""
    names = [name for name in (stem(path).casefold() for path in notes) if " " in name or not name.isascii()]
    names += [path.casefold() for path in notes]
    lines = re.sub(_OUR_MESSAGE, "", message).split("\n")
    return "\n".join(line for line in lines if not any(name in line.casefold() for name in names[: 10 * MAX_FILES]))


def _is_noise(commit: Commit) -> bool:
    is_mechanical = len(commit.parents) > 1 or re.match(_MECHANICAL, commit.message) or re.search(_BOT, commit.author)
    return bool(is_mechanical) or len(re.findall(_WORD, commit.message[:200])) < 2


def _renames(commit: Commit, kept_out: list[str]) -> str | None:
    """As JSON, the pairs of old and new path that tell of no vault and no secret."""
    pairs = [pair for status, *pair in commit.changes if status == "R"]
    withheld = set(named_with_secrets([path for pair in pairs for path in pair])) if pairs else set()
    pairs = [pair for pair in pairs if not any(path in withheld or _is_vaults(path, kept_out) for path in pair)]
    return json.dumps(pairs) if pairs else None


def _reverts(commit: Commit) -> str | None:
    """As JSON, the hashes of the commits that it takes back, and their subject: a rebase or a squash changes a hash."""
    if "evert" not in commit.message:
        return None
    named = re.match(_REVERT_SUBJECT, commit.subject)
    hashes = [found.lower() for found in re.findall(_REVERTED, commit.message)]
    if not (hashes or named) or re.search(_PARTIAL, commit.message[named.end() if named else 0 :]):
        return None
    return json.dumps([hashes, named and _subject_key(named[1] or named[2])])


def _subject_key(subject: str) -> str:
    """A squash merge adds the pull request's number, which a revert may leave out. So it follows the checksum."""
    words = re.sub(r" \(#\d+\)$", "", subject)
    return f"{crc32(words.encode()):x}{subject[len(words) :].strip(' ()')}"
