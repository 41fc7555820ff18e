"""Looks up notes, records and claims in an index by what they are, where search looks them up by their words."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter

from obsidian_memory.index.store import LISTED, SELECTED, Part, VaultIndex
from obsidian_memory.markdown.resolver import Resolver, fold, link_name
from obsidian_memory.model.records import (
    LINE_VERBS,
    RULE_KINDS,
    SUPERSEDED_BY,
    SUPERSEDES,
    Claim,
    Record,
    claim_key,
    share_scope,
)
from obsidian_memory.model.standing import Standing, last_copies
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside
from obsidian_memory.vault.git import read_head, repository_root
from obsidian_memory.vault.project import projects_in_force
from obsidian_memory.vault.vault import Vault

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LATEST_STATES = 40
_FACTS_COMPARED = 12
ON_SURFACE = f"(path = '{layout.PROFILE}' OR path >= 'memory/' AND path < 'memory0')"


class Entry:
    """A note as a whole. `keys` are the title keys that it answers to, one a line, and `words` its title's."""

    __slots__ = ("date", "keys", "path", "private", "project", "status", "title", "type", "words")

    def __init__(self, row: tuple[str, int, str, str, str, str, str, str, str]) -> None:
        self.path, self.private, self.title, self.type, self.status, self.project, self.date, self.keys, self.words = (
            row
        )


def is_catalogued(path: str) -> bool:
    """Whether a note is an authored one on the memory surface."""
    if not path.startswith("memory/"):
        return path == layout.PROFILE
    is_text = path.isprintable()
    return is_text and not (layout.is_generated(path) or layout.is_unreviewed(path) or layout.conflict_original(path))


class Catalog:
    """`standing` judges its records as of `today`, or `as_of`, for a reader on `branch`.

    It remembers its answers, so make a new one after the index has changed.
    """

    def __init__(self, db: sqlite3.Connection, today: str, as_of: str = "", branch: str = "") -> None:
        self.db = db
        self._until = f"{as_of}~" if as_of else "~"
        self._holds = f"holds_until != '' AND holds_until >= '{today}'"
        self._private = frozenset(path for (path,) in db.execute("SELECT path FROM notes WHERE private"))
        self._claims: dict[tuple[str, str], list[Claim]] = {}
        self._has_all_claims = False
        self._resolved: dict[tuple[str, str], str | None] = {}
        self._entries: dict[str, Entry] | None = None
        self._closings: dict[str, list[Part]] | None = None
        # The facts from some time on. Those that the brief asks about are recent, and few are later still.
        self._facts_since = "~~"
        self._facts_by_term: dict[str, list[tuple[int, str, str]]] = {}
        # Those that name a note by its number or its title, and so cannot be looked up by its file's name.
        query = "SELECT * FROM claims WHERE verb = ? AND NOT EXISTS (SELECT 1 FROM notes WHERE name = key)"
        self._indirect = [Claim(*row) for row in db.execute(query, (SUPERSEDES,))]
        self.standing = Standing(self, today, as_of, branch)

    @property
    def entries(self) -> dict[str, Entry]:
        """The authored notes of the memory surface, by path."""
        if self._entries is None:
            self._entries = {entry.path: entry for entry in self.entries_where("1")}
        return self._entries

    def entries_where(self, condition: str, *values: str) -> list[Entry]:
        columns = "path, private, title, type, status, project, date, keys, words"
        query = f"SELECT {columns} FROM notes WHERE is_entry AND {condition} ORDER BY +path"
        return list(map(Entry, self.db.execute(query, values)))

    def listed(self) -> list[tuple[str, str, str, str, str]]:
        """The path, type, status, project and date of each entry that a link can name and that is not private."""
        query = f"SELECT path, type, status, project, date FROM notes WHERE {LISTED} ORDER BY path"
        return self.db.execute(query).fetchall()

    def project_pages(self) -> list[Entry]:
        return self.entries_where("path BETWEEN ?1 AND ?1 || char(1114111)", layout.PROJECTS)

    def titles(self) -> list[tuple[str, str]]:
        """The path and the title of each note that is not on the memory surface."""
        return self.db.execute(f"SELECT path, title FROM notes WHERE title != '' AND NOT {ON_SURFACE}").fetchall()

    def where(self, condition: str, *values: object) -> Iterator[Part]:
        """The records that meet an SQL condition, newest first, read as they are asked for."""
        query = f"SELECT {SELECTED} FROM parts WHERE {condition} AND at <= ? ORDER BY at DESC, path DESC, line DESC"
        return map(Part, self.db.execute(query, (*values, self._until)))

    def of_type(self, kind: str, projects: Iterable[str] | None = None, condition: str = "1") -> Iterator[Part]:
        """The memory surface's records of a type, in some projects or in all. "" is the project of what has none."""
        from heapq import merge

        # The index has each project's records in order, so that none is read before it is asked for.
        within = f"type = ? AND project_key = ? AND {ON_SURFACE} AND {condition}"
        each = (self.where(within, kind, key) for key in self._project_keys(kind, projects))
        return merge(*each, key=attrgetter("at", "path", "line"), reverse=True)

    def holding(self, kind: str, projects: Iterable[str] | None = None, condition: str = "1") -> Iterator[Part]:
        """The facts or loops that are current, newest first. The index knows that of the present, not of the past."""
        if self.standing.as_of:
            return iter(self.standing.current(self.of_type(kind, projects, condition)))
        return last_copies(self.of_type(kind, projects, f"{self._holds} AND {condition}"))

    def holding_columns(self, columns: str, kind: str, condition: str, *values: object) -> list[Any]:
        """Some columns of the facts or loops that are current, oldest first. For thousands, a Part each is too slow."""
        query = f"SELECT {columns} FROM parts WHERE type = ? AND {self._holds} AND {condition} ORDER BY at, path, line"
        return self.db.execute(query, (kind, *values)).fetchall()

    def count_loops(self, projects: Iterable[str]) -> int:
        """Those that are open."""
        query = f"SELECT count(*) FROM parts WHERE type = 'loop' AND project_key = ? AND {self._holds}"
        return sum(self.db.execute(query, (key,)).fetchone()[0] for key in self._project_keys("loop", projects))

    def rules(self, projects: Iterable[str] | None = None) -> list[Part]:
        """Those in force, newest first."""
        return list(self.holding("fact", projects, f"kind IN {RULE_KINDS}"))

    def _project_keys(self, kind: str, projects: Iterable[str] | None) -> set[str]:
        if projects is not None:
            return set(map(fold, projects))
        return {key for (key,) in self.db.execute("SELECT DISTINCT project_key FROM parts WHERE type = ?", (kind,))}

    def projects(self) -> list[str]:
        """Those that have a task, a state or a loop, the last worked on first."""
        lasts = "SELECT id, max(at) FROM parts WHERE type IN ('task', 'state', 'loop') GROUP BY type, project_key"
        query = f"SELECT project, max(at) AS last FROM parts JOIN ({lasts}) USING (id) GROUP BY project_key"
        return [project for project, _ in self.db.execute(f"{query} ORDER BY last DESC")]

    def has_records(self) -> bool:
        query = "SELECT 1 FROM parts WHERE path GLOB 'memory/*' AND path != ?"
        return bool(self.db.execute(query, (layout.MARKER,)).fetchone())

    def latest_time(self, date: str) -> str:
        """The last time at which anything was recorded on a day, or ""."""
        times = "SELECT at FROM claims UNION ALL SELECT at FROM parts WHERE date = ?1"
        query = f"SELECT max(at) FROM ({times}) WHERE at BETWEEN ?1 AND ?1 || '~'"
        latest: str | None = self.db.execute(query, (date,)).fetchone()[0]
        return (latest or "")[11:]

    def load_claims(self) -> None:
        """Before judging thousands of records: one query is quicker than one for each."""
        if not self._has_all_claims:
            self._claims, self._has_all_claims = {}, True
            for row in self.db.execute("SELECT * FROM claims"):
                self._claims.setdefault(row[:2], []).append(Claim(*row))

    def claims(self, verb: str, key: str) -> Sequence[Claim]:
        claims = self._claims.get((verb, key))
        if claims is None and not self._has_all_claims:
            rows = self.db.execute("SELECT * FROM claims WHERE key = ? AND verb = ?", (key, verb))
            claims = self._claims[verb, key] = [Claim(*row) for row in rows]
        return [*(claims or ()), *self._indirect] if self._indirect and verb == SUPERSEDES else claims or ()

    def resolve(self, link: str, source: str) -> str | None:
        """The note that a link leads to."""
        if (link, source) not in self._resolved:
            rows = self.db.execute("SELECT path FROM notes WHERE name = ?", (link_name(link),))
            path = Resolver(path for (path,) in rows).resolve(link, source)
            if not path and link.startswith("ADR-"):
                path = self._only_note("number = ? AND number != ''", source[: source.rfind("/") + 1] + link)
            elif not path and any((claim.link, claim.path) == (link, source) for claim in self._indirect):
                path = self._only_note("title = ? COLLATE NOCASE AND path != ?", link, source)
            self._resolved[link, source] = path
        return self._resolved[link, source]

    def _only_note(self, condition: str, *values: str) -> str | None:
        found = self.db.execute(f"SELECT path FROM notes WHERE {condition}", values).fetchall()
        return found[0][0] if len(found) == 1 else None

    def in_note(self, path: str) -> list[Part]:
        query = f"SELECT {SELECTED} FROM parts WHERE name = ? AND path = ? ORDER BY line, id"
        return list(map(Part, self.db.execute(query, (link_name(path), path))))

    def record_at(self, path: str, line: int = 0) -> Part | None:
        """The record that starts at a line, or the note's first."""
        first = "SELECT id FROM parts WHERE name = ? AND path = ? AND ? IN (0, line) ORDER BY line, id LIMIT 1"
        query = f"SELECT {SELECTED} FROM parts WHERE id = ({first})"
        row = self.db.execute(query, (link_name(path), path, line)).fetchone()
        return Part(row) if row else None

    def private_paths(self) -> frozenset[str]:
        return self._private

    def copies(self, record: Record) -> list[Part]:
        return [other for other in self.where("key = ?", record.key) if other.identity == record.identity]

    def ended_by(self, task: Record) -> list[Record]:
        """The notes and lines that a task replaced, withdrew or closed, and that have not been brought back."""
        query = "SELECT verb, key, link, path FROM claims WHERE path = ? AND ? IN (at, '')"
        claims = self.db.execute(query, (task.path, task.at)).fetchall()
        for _, note in self.standing.mentioned(task):
            claims += self.db.execute(query, (note.path, "")) if note.date == task.date else []
        notes = [self.record_at(self.resolve(link, path) or "") for verb, _, link, path in claims if verb == SUPERSEDES]
        keys = [key for verb, key, _, _ in claims if verb in LINE_VERBS]
        keys += [mention.split("\t")[1] for mention in task.mentions if mention.startswith("closed\t")]
        lines = (line for key in dict.fromkeys(keys) for line in self.where("claim = ? AND claim != ''", key))
        olds = last_copies([*filter(None, notes), *(line for line in lines if share_scope(line.project, task.project))])
        shown = (old for old in olds if old.branch != task.branch and not self.standing.is_private(old))
        return [old for old in shown if not self.standing.is_current(old)]

    def closed_at(self, loop: Record) -> str:
        """When the first task that says so closed a loop, also after `as_of`; or ""."""
        if self._closings is None:
            self._closings = {}
            query = f"SELECT {SELECTED} FROM parts WHERE type = 'task' AND instr(mentions, 'closed')"
            for task in map(Part, self.db.execute(query)):
                for mention in task.mentions:
                    self._closings.setdefault(mention.rpartition("\t")[0], []).append(task)
        tasks = self._closings.get(f"closed\t{claim_key(loop.key)}", [])
        return min((t.at for t in tasks if t.at > loop.at and share_scope(t.project, loop.project)), default="")

    def latest_states(self, project: str) -> list[Part]:
        states = self.where("type = 'state' AND project_key = ? AND text != ''", fold(project))
        return list(islice(states, _LATEST_STATES))

    def has_task_file(self, name: str) -> bool:
        date, _, suffix = name.partition("/")
        query = "SELECT 1 FROM notes WHERE path > ?1 AND path < ?1 || char(1114111) AND substr(path, -7) = ?2"
        return bool(self.db.execute(query, (f"memory/{date}-", f"{suffix}.md")).fetchone())

    def facts_like(self, fact: Record, later: bool) -> list[Part]:
        """The few later or earlier facts in its scope that share most of its subject."""
        since = fact.at if later else ""
        if since < self._facts_since:
            query = "SELECT id, at, project, terms FROM parts WHERE terms != '' AND at >= ? AND at < ?"
            for row in self.db.execute(query, (since, self._facts_since)):
                for term in row[3].split():
                    self._facts_by_term.setdefault(term, []).append(row)
            self._facts_since = since
        shared: dict[tuple[str, int], float] = {}
        for term in fact.terms.split():
            rows = [row for row in self._facts_by_term.get(term, ()) if row[1] >= since]
            for number, at, project, *_ in rows:
                if (later or at <= fact.at) and share_scope(project, fact.project):
                    shared[at, number] = shared.get((at, number), 0) + 1 + 1 / len(rows)
        ranked = sorted(shared, key=lambda other: (round(shared[other], 6), other), reverse=True)
        best = [number for _, number in ranked[:_FACTS_COMPARED]]
        # With always as many places, SQLite compiles the statement once.
        places = ", ".join("?" * _FACTS_COMPARED)
        found = self.where(f"id IN ({places})", *best, *[0] * (_FACTS_COMPARED - len(best))) if best else ()
        return [other for other in found if (_is_later(other, fact) if later else _is_later(fact, other))]

    def note_statuses(self) -> dict[str, str]:
        """The status of each note that a claim names as replaced, rightly or not."""
        claims = self.db.execute(
            f"SELECT verb, link, path FROM claims WHERE verb IN {SUPERSEDES, SUPERSEDED_BY}"
        ).fetchall()
        paths = {self.resolve(link, path) if verb == SUPERSEDES else path for verb, link, path in claims}
        entries = (entry for path in paths if path for entry in self.entries_where("path = ?", path))
        return {entry.path: self.standing.note_status(entry.path, entry.status) for entry in entries}

    def private_task_files(self) -> set[str]:
        tasks = self.where("type = 'task'") if self._private else ()
        return {task.path for task in tasks if layout.is_task_file(task.path) and self.standing.is_private(task)}


def _is_later(record: Record, other: Record) -> bool:
    """Lines of one task are said together. Lines of no task, which may have no time, follow one another."""
    if record.at != other.at:
        return record.at > other.at
    return record.note_type == "day" and record.path == other.path and record.line > other.line and not record.at[11:]


def disputes_across(
    indexes: Sequence[VaultIndex], facts: Sequence[tuple[str, Record]], as_of: str = ""
) -> list[tuple[int, Vault, Part]]:
    """Of current facts, each given with its vault's root, those that a later fact in another vault may contradict.

    Each comes as its place in the list, with that vault and that later fact, which is this project's or of none.
    A repository's vault may have been started after the user's own had a fact on the same matter.
    """

    def query(vault: Vault, db: sqlite3.Connection) -> list[tuple[int, Vault, Part]]:
        standing, scope = Catalog(db, vault.context.today, as_of).standing, {"", *map(fold, projects_in_force(vault))}
        older = ((place, fact) for place, (root, fact) in enumerate(facts) if root != vault.root)
        later = ((place, new) for place, fact in older for new in standing.disputers(fact) if isinstance(new, Part))
        return [(place, vault, new) for place, new in later if new.is_searched and fold(new.project) in scope]

    others = (index for index in indexes if any(root != index.vault.root for root, _ in facts))
    return [found for index in others for found in index.read(partial(query, index.vault))]


def reader_branch(vault: Vault) -> str:
    """The branch checked out around the current folder. It is "" for a vault that is checked out with it."""
    root = repository_root(vault.context.cwd)
    return "" if not root or is_inside(vault.root, root) else read_head(root)[0] or "HEAD"
