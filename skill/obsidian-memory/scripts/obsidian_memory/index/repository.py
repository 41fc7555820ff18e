"""The index of a repository's own documents and commits. It has a vault's tables, so the same search reads it.

Files alone tell whether it is up to date. Only when it is not is git run, and the code that writes imported.
"""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from obsidian_memory.errors import Failure
from obsidian_memory.index.cache import Cache
from obsidian_memory.index.store import SCHEMA
from obsidian_memory.markdown.text import counted
from obsidian_memory.model.records import SUPERSEDES
from obsidian_memory.vault.context import Context, is_inside, relative
from obsidian_memory.vault.discover import global_vault, local_vault
from obsidian_memory.vault.git import common_dir, own_dir, read_head
from obsidian_memory.vault.scan import UNSETTLED, stamp_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from obsidian_memory.index.catalog import Catalog
    from obsidian_memory.index.repository_writing import RepositoryWriter
    from obsidian_memory.index.store import Part

    T = TypeVar("T")

MAX_COMMITS = 10_000
MAX_DOCUMENTS = 5_000
# In a note's `supersedes`, this marks a path as the repository's and not the vault's.
IN_REPOSITORY = "repository:"
_BRIEF_SECONDS = 0.3
_UNCOUNTED = "documents and commits"
_TABLES = [
    # `listed` is the stamp of git's index when the documents were listed, and `head` the commit when the commits were.
    "CREATE TABLE state (listed, head, is_complete, documents_left_out)",
    "INSERT INTO state VALUES (NULL, NULL, 0, 0)",
    "CREATE TABLE documents (path TEXT PRIMARY KEY, stamp) WITHOUT ROWID",
    # The newest has the lowest place. `subject` is a checksum, and so is an entry of `reverts` that is no hash.
    "CREATE TABLE commits (hash TEXT PRIMARY KEY, place, is_read, subject, reverts, renames) WITHOUT ROWID",
    "CREATE INDEX commits_by_place ON commits (is_read, place)",
    "CREATE INDEX commits_by_subject ON commits (subject) WHERE subject IS NOT NULL",
    # The folders that are or were vaults, as "docs/vault/", and the documents that are or were private.
    "CREATE TABLE kept_out (path TEXT PRIMARY KEY)",
    "CREATE TABLE renames (former TEXT PRIMARY KEY, present)",
]


def read_repository(
    context: Context, root: str, query: Callable[[sqlite3.Connection], T], seconds: float | None = None
) -> tuple[T, list[str]]:
    """Bring the index up to date and run a query. Also returns warnings.

    With `seconds`, it indexes for that long and carries on at the next call.
    """
    cache = _RepositoryCache(context, root, seconds)
    result, (left_out,) = cache.read(
        lambda db: (query(db), db.execute("SELECT documents_left_out FROM state").fetchone())
    )
    if left_out:
        cache.warnings.append(
            f"only {MAX_DOCUMENTS:,} of the repository's documents are searched, those nearest its top"
        )
    return result, cache.warnings


def renames(db: sqlite3.Connection) -> dict[str, str]:
    """The present path of each file that was renamed, by each former path that no other file has taken."""
    return dict(db.execute("SELECT former, present FROM renames"))


def read_renames(context: Context, root: str, seconds: float | None = None) -> dict[str, str]:
    return read_repository(context, root, renames, seconds)[0]


def moved(path: str, renamed: Mapping[str, str]) -> str:
    """Where a file went, or a folder whose renamed files all went the same way; else ""."""
    folder = path.rstrip("/") + "/"
    inside = [(former[len(folder) - 1 :], present) for former, present in renamed.items() if former.startswith(folder)]
    places = {present[: -len(rest)] if present.endswith(rest) else "" for rest, present in inside}
    return renamed.get(path) or (places.pop() if len(places) == 1 else "")


def describe_sources(context: Context, root: str) -> str:
    """As in "38 decision records, 67 documents and 2,477 commits"; "" if there is nothing to search."""

    def describe(db: sqlite3.Connection) -> str:
        if not db.execute("SELECT is_complete FROM state").fetchone()[0]:
            return _UNCOUNTED
        documents = "SELECT type, count(DISTINCT path) FROM parts WHERE type IN ('decision', 'document') GROUP BY type"
        counts = dict(db.execute(documents))
        counts["commit"] = db.execute("SELECT count(*) FROM parts WHERE type = 'commit'").fetchone()[0]
        nouns = {"decision": "decision record", "document": "document", "commit": "commit"}
        named = [counted(counts[kind], noun) for kind, noun in nouns.items() if counts.get(kind)]
        return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))

    listed, warnings = read_repository(context, root, describe, _BRIEF_SECONDS)
    return "" if warnings and listed == _UNCOUNTED else listed


def replaced_documents(catalog: Catalog, projects: Sequence[str], renamed: Mapping[str, str]) -> dict[str, Part]:
    """The present path of each document that a vault's note supersedes, with that note. `projects` are the reader's."""
    query = "SELECT link, path FROM claims WHERE verb = ? AND link GLOB ? AND at <= ? ORDER BY at"
    claims = catalog.db.execute(query, (SUPERSEDES, f"{IN_REPOSITORY}*", catalog.standing.as_of or "~"))
    notes = ((link.removeprefix(IN_REPOSITORY), catalog.record_at(path)) for link, path in claims.fetchall())
    own = {"", *(project.casefold() for project in projects)}
    return {renamed.get(path, path): note for path, note in notes if note and note.project.casefold() in own}


def changed_documents(db: sqlite3.Connection, root: str) -> dict[str, int]:
    """Each with its new stamp."""
    now, top = time.time_ns(), os.path.join(root, "")
    stamps = ((path, old, _file_stamp(top + path, now)) for path, old in db.execute("SELECT * FROM documents"))
    return {path: new for path, old, new in stamps if new != old or new == UNSETTLED}


def _file_stamp(path: str, now: int) -> int:
    """Of the link itself, where it is one. 1 for a file that is not there."""
    try:
        return stamp_of(os.lstat(path), now)
    except OSError:
        return 1


class _RepositoryCache(Cache):
    def __init__(self, context: Context, root: str, seconds: float | None) -> None:
        self.warnings: list[str] = []
        self._root = root
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self._vaults = _vault_folders(context, root)
        self._state = (_file_stamp(os.path.join(own_dir(root), "index"), time.time_ns()), read_head(root)[1])
        self._writer: RepositoryWriter | None = None
        # When a shallow clone is deepened, all the commits are read again.
        depth = _file_stamp(os.path.join(common_dir(root), "shallow"), 0)
        super().__init__(context, root, "repository", [*_TABLES, *SCHEMA], repr((self._vaults, depth)))

    def is_fresh(self, db: sqlite3.Connection) -> bool:
        is_same = db.execute("SELECT listed, head FROM state WHERE is_complete").fetchone() == self._state
        return is_same and self._state[0] != UNSETTLED and not changed_documents(db, self._root)

    def update(self, db: sqlite3.Connection) -> bool:
        from obsidian_memory.index.repository_git import Git
        from obsidian_memory.index.repository_writing import RepositoryWriter

        if not self._writer or self._writer.db is not db:
            self._writer = RepositoryWriter(db, Git(self._root, self._context.env, self._deadline), self._vaults)
        db.execute("UPDATE state SET is_complete = 0")
        try:
            if not self._writer.step(*self._state):
                return self._writer.git.is_late
            db.execute("UPDATE state SET is_complete = 1")
        except TimeoutError:
            pass  # The next call carries on.
        except OSError as error:
            self.warnings.append(f"the repository {self._root} was not searched in full: {error}")
        return True


def _vault_folders(context: Context, root: str) -> list[str]:
    """The vaults in reach that lie in the repository, as "docs/vault/". One that holds the repository is ""."""
    vaults = [local_vault(context, root)]
    with suppress(Failure):  # A read of the vaults reports it.
        vaults.append(global_vault(context))
    roots = [vault.root for vault in vaults if vault and (is_inside(vault.root, root) or is_inside(root, vault.root))]
    return sorted({"" if is_inside(root, each) else relative(each, root) + "/" for each in roots})
