"""A private SQLite cache of something derived from notes or from git, brought up to date whenever it is opened.

It is disposable: a corrupt or outdated one is rebuilt. Where it cannot be written, as in a sandbox, it is still read,
and any update is made to a copy in memory.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from contextlib import closing, suppress

from obsidian_memory.vault.context import Context, make_private_folder
from obsidian_memory.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_WAIT_SECONDS = 600


def cache_folder(context: Context, root: str) -> str:
    """Two checksums name the vault or repository, because hashlib is slow to import. Stamps catch a collision."""
    name = os.fsencode(root)
    return os.path.join(context.cache_dir, f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}")


class Cache:
    """`schema` is a list of SQL statements. A change to it, to `revision` or to our version starts the cache afresh.

    A subclass says whether it is fresh, and how to update it.
    """

    def __init__(self, context: Context, root: str, name: str, schema: list[str], revision: str = "") -> None:
        self._context = context
        self._path = os.path.join(cache_folder(context, root), f"{name}.sqlite")
        self._schema = schema
        self._version = zlib.crc32(repr((VERSION, schema, revision)).encode()) >> 1 or 1

    def is_waiting(self) -> bool:
        """Whether `is_fresh` would have to wait. The query is then run first, and again if the cache was stale."""
        return False

    def is_fresh(self, db: sqlite3.Connection) -> bool:
        raise NotImplementedError

    def update(self, db: sqlite3.Connection) -> bool:
        """Do some of the work, and return whether that was all. Each part is kept, so a run cut short is not wasted."""
        raise NotImplementedError

    def read(self, query: Callable[[sqlite3.Connection], T], to_write: bool = False) -> T:
        """Run a query. It may be run again, as when damage shows midway. With `to_write`, it may change the tables."""
        for _ in range(2):
            try:
                return self._read(self._path, self._can_write(), query, to_write)
            except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
                raise
            except sqlite3.DatabaseError:
                with suppress(OSError):
                    os.remove(self._path)
        return self._read(":memory:", True, query, to_write)

    def _can_write(self) -> bool:
        try:
            make_private_folder(self._context.cache_dir)
            make_private_folder(os.path.dirname(self._path))
            os.close(os.open(self._path, os.O_CREAT | os.O_RDWR, 0o600))
        except OSError:
            return False
        return os.access(os.path.dirname(self._path), os.W_OK)

    def _read(self, path: str, can_write: bool, query: Callable[[sqlite3.Connection], T], to_write: bool) -> T:
        with closing(_connect(path)) as db:
            db.execute("BEGIN")
            if not to_write and self._is_built(db):
                early = [query(db)] if self.is_waiting() else []
                if self.is_fresh(db):
                    return early[0] if early else query(db)
            db.execute("COMMIT")
            if can_write:
                return self._update_and_read(db, query, to_write)
            with closing(_connect(":memory:")) as copy:
                db.backup(copy)
                return self._update_and_read(copy, query, to_write)

    def _update_and_read(self, db: sqlite3.Connection, query: Callable[[sqlite3.Connection], T], to_write: bool) -> T:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA secure_delete = ON")
        # A statement's own journal holds notes' text, which must not reach the system's temporary folder.
        db.execute("PRAGMA temp_store = MEMORY")
        while True:
            db.execute("BEGIN IMMEDIATE")
            # Another process may have done the work while this one waited for the lock, so look again.
            if not self._is_built(db):
                for statement in self._schema:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {self._version}")
            is_done = self.update(db)
            db.execute("COMMIT")
            if is_done:
                break
        db.execute("BEGIN IMMEDIATE" if to_write else "BEGIN")
        result = query(db)
        if db.in_transaction:
            db.execute("COMMIT")
        return result

    def _is_built(self, db: sqlite3.Connection) -> bool:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, self._version):
            raise sqlite3.DatabaseError("outdated cache")
        return bool(version)


def _connect(path: str) -> sqlite3.Connection:
    """SQLite opens a file that it may not write for reading only."""
    return sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False)
