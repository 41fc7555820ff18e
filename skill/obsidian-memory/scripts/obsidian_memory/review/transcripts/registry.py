"""The private record of what each conversation holds, brought up to date by reading only what is new.

It keeps positions, counts and one masked preview each. It can be rebuilt, so where it cannot be written we go without.
"""

from __future__ import annotations

import os
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from datetime import date

from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.text import counted, decode, shorten
from obsidian_memory.progress import progress
from obsidian_memory.review.transcripts.locate import Source, project_folder, short_id
from obsidian_memory.review.transcripts.reader import PROMPT, SLASH, Event, Transcript
from obsidian_memory.review.transcripts.recording import SKIPPED, Mark
from obsidian_memory.review.transcripts.rows import is_between_rows, printable, time_of
from obsidian_memory.review.transcripts.tally import Tally
from obsidian_memory.vault.context import make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    T = TypeVar("T")

PREVIEW_LENGTH = 80
MAX_MEMORY_BYTES = 1 << 20
# In a memory file: a heading, or a line of the index that points to a topic file, which is offered by itself.
SIGNPOST = r"#+ |[-*] \[[^\]]*\]\([^)/]*\.md\)"
NO_MARK = -1
FOREVER = float("inf")
WAIT_SECONDS = 0.5
# Change the number when the tables, or what is saved in them, change.
FILE_NAME = "transcripts-4.sqlite"
COLUMNS = (
    "size, modified, mark, position, shown, host, cwd, is_headless, date, preview, summary, substance, job, counts"
)
SCHEMA = f"""
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS conversations (key BLOB PRIMARY KEY, path BLOB, {COLUMNS});
CREATE TABLE IF NOT EXISTS turns (fingerprint BLOB PRIMARY KEY, owner BLOB) WITHOUT ROWID;
"""
_SAVED = COLUMNS.split(", ")


class Conversation(Transcript):
    """A transcript or a memory file, with what the registry has saved of it."""

    # The source as it was when last read, up to `position` and in the light of `mark`. Cut short, it has no time.
    size = position = 0
    modified: float | None = None
    mark = NO_MARK
    # Where the last digest ended, until all that was read has been recorded.
    shown = 0
    # These describe the part that waits. `counts` is its Tally, as text.
    date = preview = summary = counts = ""
    substance = job = 0

    def __init__(self, source: Source, saved: Sequence[object] = ()) -> None:
        super().__init__(source.path, source.session)
        self.source = source
        self.id = short_id(source.key)
        vars(self).update(zip(_SAVED, saved))

    @property
    def waits(self) -> bool:
        return self.substance > 0

    def waiting_part(self) -> Tally:
        """If nothing waits, an empty tally from the very beginning."""
        return Tally.loads(self.counts).total() if self.waits else Tally()

    def is_current(self, mark: int) -> bool:
        return self.size == self.source.size and self.modified == self.source.modified and self.mark == mark

    def update(self, mark: int, is_copy: Callable[[Conversation, Event], bool], deadline: float) -> None:
        """Read on until the end or the deadline. `is_copy` tells whether another conversation has a prompt too."""
        if mark != self.mark and mark >= self.position:
            self.shown = 0
        self.modified = self.source.modified
        self.date = self.date or date.fromtimestamp(self.modified).isoformat()
        if self.source.is_memory_file:
            self._read_memory_file(mark)
        else:
            self._read_turns(mark, is_copy, deadline)
        self.size, self.mark = self.source.size, mark

    def _read_turns(self, mark: int, is_copy: Callable[[Conversation, Event], bool], deadline: float) -> None:
        tally = self._resume(mark)
        masked = (tally.preview, tally.turn.preview)
        last_row: dict[str, object] = {}
        for end, row, events in self.read(self.position):
            for event in events:
                is_copied = event.kind in (PROMPT, SLASH) and is_copy(self, event)
                tally = tally.add(event, self.position, end, is_copied)
                last_row = row
            if self.position < mark <= end:
                tally = Tally(end)
            self.position = end
            if time.monotonic() > deadline:
                self.modified = None
                break
        if self.modified is not None and self.position < mark <= self.source.size:  # It lies in a torn last line.
            tally = Tally(self.position)
        if last_time := time_of(last_row):
            self.date = date.fromtimestamp(last_time).isoformat()
        if tally.preview not in masked:
            tally.preview = self._preview_of(tally.preview)
        if tally.turn.preview not in masked:
            tally.turn.preview = "" if tally.preview else self._preview_of(tally.turn.preview)
        total = tally.total()
        self.counts, self.substance, self.summary = tally.dumps(), total.substance, total.summary
        self.preview = total.preview or "(work that went on without a new prompt)"
        self.job = total.job if self.is_headless or total.is_timed else 0

    def _resume(self, mark: int) -> Tally:
        """The tally to carry on from, with `position` set to match it."""
        is_rewritten = self.source.size < self.size or not is_between_rows(self.path, self.session, self.position)
        if is_rewritten or mark < self.mark:
            self.position = self.shown = 0
            self.host = self.cwd = ""
            return Tally()
        if mark != self.mark and mark <= self.position:
            self.position = mark
            return Tally(mark)
        return Tally.loads(self.counts)

    def memory_note(self) -> Note:
        with open(self.path, "rb") as file:
            return Note(os.path.basename(self.path), decode(file.read(MAX_MEMORY_BYTES)))

    def _read_memory_file(self, mark: int) -> None:
        """Such a file is rewritten, not appended to, so a checksum of its text stands in for the position."""
        note = self.memory_note()
        lines = [line for line in map(str.strip, note.body.split("\n")) if line and not re.match(SIGNPOST, line)]
        gist = note.field("description") or "\n".join(lines)
        self.position = zlib.crc32(note.text.encode())
        self.host, self.cwd = "claude-memory", project_folder(self.path)
        self.date = date.fromtimestamp(self.source.modified).isoformat()
        self.preview, self.summary = self._preview_of(gist), self._preview_of(printable(note.path))
        self.substance = min(len(note.text), 2000) if gist and mark != self.position else 0

    def masker(self) -> Callable[[str], str]:
        """Masks secrets, those in the project's .env files among them."""
        from obsidian_memory.operations.request import without_controls
        from obsidian_memory.secrets.scan import mask
        from obsidian_memory.vault.edit import project_secrets
        from obsidian_memory.vault.git import repository_root

        known = project_secrets(repository_root(self.cwd) or self.cwd) if os.path.isabs(self.cwd) else ()
        return lambda text: mask("\n".join(without_controls(text).splitlines()), known)

    def _preview_of(self, text: str) -> str:
        return shorten(self.masker()(text), PREVIEW_LENGTH) if text else ""


class Registry:
    """Close it after use. Without a `folder`, or once its file has failed, it is kept in memory."""

    def __init__(self, folder: str, marks: dict[str, Mark], warnings: list[str]) -> None:
        self._path = folder and os.path.join(folder, FILE_NAME)
        self._marks = marks
        self._warnings = warnings
        # The turns of the conversation that is being read. Saving each at once would keep the file locked.
        self._turns: list[tuple[bytes, bytes]] = []
        with suppress(OSError):
            make_private_folder(folder)
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
            # It is new. An earlier one would keep its previews long after their transcripts were deleted.
            for name in os.listdir(folder):
                if re.match(r"transcripts-\d+\.sqlite", name) and not name.startswith(FILE_NAME):
                    os.remove(os.path.join(folder, name))
        is_there = os.path.isfile(self._path) and os.access(self._path, os.R_OK)
        self._db = sqlite3.connect(self._path if is_there else ":memory:", timeout=WAIT_SECONDS)
        self._run(lambda db: db.executescript(SCHEMA))

    def close(self) -> None:
        self._db.close()

    def one(self, source: Source, deadline: float = FOREVER) -> Conversation:
        rows = self._select(f"SELECT {COLUMNS} FROM conversations WHERE key = ?", os.fsencode(source.key))
        conversation = Conversation(source, *rows)
        self._update([conversation], deadline)
        return conversation

    def all(self, sources: list[Source], deadline: float) -> tuple[list[Conversation], set[Conversation]]:
        """The conversations that are up to date, and those for which the time ran out."""
        rows = {row[0]: row for row in self._select(f"SELECT key, path, {COLUMNS} FROM conversations")}
        conversations = [Conversation(source, rows.pop(os.fsencode(source.key), ())[2:]) for source in sources]
        gone = [(key,) for key, path, *_ in rows.values() if not os.path.exists(path)]
        # The turns of a deleted transcript stay taken only if they were dealt with.
        unmarked = [(key,) for (key,) in gone if os.fsdecode(key) not in self._marks]
        self._write({"DELETE FROM conversations WHERE key = ?": gone, "DELETE FROM turns WHERE owner = ?": unmarked})
        unread = self._update(conversations, deadline)
        return [each for each in conversations if each not in unread], unread

    def note_shown(self, conversation: Conversation) -> None:
        row = (conversation.position, os.fsencode(conversation.source.key))
        self._write({"UPDATE conversations SET shown = ? WHERE key = ?": [row]})

    def _update(self, conversations: list[Conversation], deadline: float) -> set[Conversation]:
        marks = {each: self._marks[each.source.key] for each in conversations if each.source.key in self._marks}
        positions = {each: mark.position for each, mark in marks.items()}
        unread = {each for each in conversations if not each.is_current(positions.get(each, NO_MARK))}
        # A turn that forks share belongs to the first that is read: one already dealt with, or else the oldest.
        order = sorted(unread, key=lambda each: (each not in marks, each.source.modified, each.id))
        for each in progress(order, "Reading transcripts"):
            if time.monotonic() > deadline:
                break
            self._read(each, positions.get(each, NO_MARK), deadline)
            if each.modified is not None:
                unread.remove(each)
        for each, mark in marks.items():
            if mark.how == SKIPPED:
                each.substance = 0
        return unread

    def _read(self, conversation: Conversation, mark: int, deadline: float) -> None:
        path, self._turns = conversation.path, []
        try:
            conversation.update(mark, self._is_copy, deadline)
        except (OSError, ValueError) as error:
            self._warnings.append(f"could not read {path}: {getattr(error, 'strerror', None) or error}")
            conversation.host, conversation.substance = "", 0
            return
        if conversation.bad_rows:
            self._warnings.append(f"{path}: left out {counted(conversation.bad_rows, 'line')} that could not be read")
        row = (*map(os.fsencode, (conversation.source.key, path)), *(getattr(conversation, name) for name in _SAVED))
        replace = f"REPLACE INTO conversations VALUES ({', '.join('?' * len(row))})"
        self._write({replace: [row], "INSERT OR IGNORE INTO turns VALUES (?, ?)": self._turns})

    def _is_copy(self, conversation: Conversation, prompt: Event) -> bool:
        if not prompt.id:
            return False
        key = os.fsencode(conversation.source.key)
        fingerprint = b"%s %x" % (prompt.id.encode(), zlib.crc32((conversation.cwd + prompt.text).encode()))
        self._turns.append((fingerprint, key))
        return bool(self._select("SELECT 1 FROM turns WHERE fingerprint = ? AND owner != ?", fingerprint, key))

    def _select(self, query: str, *values: bytes) -> list[Any]:
        return self._run(lambda db: db.execute(query, values).fetchall())

    def _write(self, statements: dict[str, Sequence[Sequence[object]]]) -> None:
        self._run(lambda db: [db.executemany(statement, rows) for statement, rows in statements.items()])

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """In one transaction. If the file fails, carry on in memory with the turns that can still be read."""
        try:
            with self._db:
                return work(self._db)
        except sqlite3.Error as error:
            failed, self._db = self._db, sqlite3.connect(":memory:")
            self._db.executescript(SCHEMA)
            with closing(failed), suppress(sqlite3.Error):
                self._db.executemany("INSERT INTO turns VALUES (?, ?)", failed.execute("SELECT * FROM turns"))
            # A damaged file goes, for the next run to rebuild. The other errors are locks, full disks and sandboxes.
            if not isinstance(error, sqlite3.OperationalError):
                with suppress(OSError):
                    os.remove(self._path)
            return work(self._db)
