"""Which notes a search may return, and the look-ups in an index that ranking needs."""

from __future__ import annotations

import sqlite3
from collections import namedtuple
from collections.abc import Collection, Iterable

from obsidian_memory.index.store import SELECTED, Part
from obsidian_memory.index.terms import Stemmer, unspaced
from obsidian_memory.markdown.resolver import Resolver, fold, link_name
from obsidian_memory.model.records import RULE_KINDS

_SAMPLED_PARTS = 20
_COLUMNS = ("names", "body", "labels", "wholes")
# To tokenize a word takes about as long as to pass this many places in the index.
_REREADING_COST = 2
# Equal for the pieces of one long note, and different for each line and task of a day.
_HANDLE = "CASE WHEN type = note_type THEN path ELSE path || ':' || line END"
_MOST_WORDS_READ = 200_000
_LAST_CHARACTER = "\U0010ffff"


class Scope(namedtuple("Scope", "project type tag file since until as_of", defaults=("", "", "", "", "", "", ""))):
    """An empty value sets no limit. Dates are ISO; `as_of` keeps undated notes, while `since` and `until` do not.

    `file` is a path from a repository's root.
    """

    __slots__ = ()

    def condition(self) -> tuple[str, list[str]]:
        """SQL over the table of parts, and its values."""
        tag = self.tag.lstrip("#").lower()
        clauses = [
            ("project_key = ?", [fold(self.project)]),
            ("? IN (type, note_type, CASE WHEN kind IN " + str(RULE_KINDS) + " THEN 'rule' END)", [self.type.lower()]),
            ("(instr(tags, ' ' || ? || ' ') OR instr(tags, ' ' || ? || '/'))", [tag, tag]),
            ("files != '' AND cites(files, ?)", [self.file]),
            ("date <= ?", [self.as_of]),
            ("date >= ?", [self.since]),
            ("date != '' AND date <= ?", [self.until]),
        ]
        used = [("is_searched", []), *((sql, values) for sql, values in clauses if values[0])]
        typed = [value.encode(errors="replace").decode() for _, values in used for value in values]
        return " AND ".join(sql for sql, _ in used), typed


def file_key(typed: str) -> str:
    """A cited file's path without the slashes, `./`, `:line` and `#Lline` that people add."""
    path, colon, line = typed.strip().partition("#L")[0].replace("\\", "/").rpartition(":")
    path = path if colon and line.replace("-", "").isdigit() else path + colon + line
    return path.removeprefix("./").strip("/")


def cites(files: str, wanted: str) -> bool:
    """Whether one of a note's files, one a line, is the wanted path, lies under it, holds it, or has it as its name."""
    path = file_key(wanted).lower() + "/"
    cited = (file_key(file).lower() + "/" for file in files.splitlines())
    return path == "./" or any(
        file.startswith(path) or path.startswith(file) or file.split("/")[-2] == path[:-1] for file in cited
    )


class Index:
    """Every look-up of parts stays `within` the condition of a scope, unless it says otherwise."""

    def __init__(self, db: sqlite3.Connection, within: tuple[str, list[str]]) -> None:
        self._db = db
        db.create_function("cites", 2, cites)
        self._within, self._values = within
        self._parts: dict[int, Part] = {}
        self._frequencies: dict[str, tuple[int, int]] = {}
        count, size = db.execute("SELECT count, size FROM totals").fetchone()
        self.count: int = count
        self.average_size: float = size / count if count else 1.0

    def frequency(self, term: str) -> tuple[int, int]:
        """In how many parts a term stands, and how often in all."""
        if term not in self._frequencies:
            row = self._db.execute("SELECT doc, cnt FROM terms WHERE term = ?", (term,)).fetchone()
            self._frequencies[term] = row or (0, 0)
        return self._frequencies[term]

    def terms_containing(self, letters: str) -> dict[str, int]:
        """No index serves this: it reads every term, so it gives none in a large vault."""
        if self.count * self.average_size > _MOST_WORDS_READ:
            return {}
        return dict(self._db.execute("SELECT term, doc FROM terms WHERE instr(term, ?)", (letters,)))

    def terms_starting(self, prefix: str) -> dict[str, int]:
        """The longer terms that start so, each with its number of parts."""
        query = "SELECT term, doc FROM terms WHERE term >= ? AND term <= ?"
        return dict(self._db.execute(query, (prefix + "0", prefix + _LAST_CHARACTER)))

    def matching(self, phrases: Iterable[str]) -> list[tuple[int, str]]:
        """The id of each part that holds one of the phrases, with its record's handle. The best by BM25 come first."""
        expression = " OR ".join('"{}"'.format(phrase.replace('"', " ")) for phrase in phrases)
        query = (
            f"SELECT id, {_HANDLE} FROM texts CROSS JOIN parts ON id = texts.rowid "
            f"WHERE texts MATCH ? AND {self._within} ORDER BY bm25(texts, 3.0), path, line"
        )
        return self._db.execute(query, (expression, *self._values)).fetchall() if expression else []

    def places(
        self, terms: Collection[str], parts: list[Part], stemmer: Stemmer
    ) -> Iterable[tuple[str, int, str, int]]:
        """The term, part, column and offset of each time that one of the terms stands in one of the parts."""
        ids = _numbers(part.id for part in parts)
        if sum(self.frequency(term)[1] for term in terms) < _REREADING_COST * sum(part.size for part in parts):
            query = f"SELECT term, doc, col, offset FROM places WHERE term = ? AND +doc IN ({ids})"
            return (row for term in terms for row in self._db.execute(query, (term,)))
        # The index goes through a term's places in every part. For common words it is quicker to read the few again.
        rows = self._db.execute(f"SELECT rowid, {', '.join(_COLUMNS)} FROM texts WHERE rowid IN ({ids}) ORDER BY rowid")
        cells = [(number, column, text) for number, *texts in rows for column, text in zip(_COLUMNS, texts)]
        found = stemmer.places([text for _, _, text in cells], terms)
        return ((term, *cells[at][:2], offset) for at, term, offset in found)

    def parts(self, ids: Collection[int]) -> list[Part]:
        if missing := [number for number in ids if number not in self._parts]:
            query = f"SELECT {SELECTED}, body, labels FROM parts CROSS JOIN texts ON texts.rowid = id WHERE id IN "
            self._parts.update((row[0], Part(row)) for row in self._db.execute(f"{query}({_numbers(missing)})"))
        return [self._parts[number] for number in ids]

    def dated(self, first: str, last: str, limit: int) -> list[int]:
        return self._ids("date BETWEEN ? AND ?", (first, last), f"ORDER BY date DESC, path, line LIMIT {limit}")

    def newest(self) -> list[tuple[int, str]]:
        query = f"SELECT id, path FROM parts WHERE {self._within} ORDER BY updated DESC, at DESC, path, line"
        return self._db.execute(query, self._values).fetchall()

    def sample(self) -> str:
        """The openings of some parts from all over the vault."""
        ids = f"SELECT id FROM parts WHERE id % {self.count // _SAMPLED_PARTS + 1} = 0"
        query = f"SELECT substr(body, 1, 300) FROM texts WHERE rowid IN ({ids})"
        return unspaced("".join(text for (text,) in self._db.execute(query)))

    def note(self, path: str) -> list[int]:
        """The ids of a note's parts."""
        return self._ids("name = ? AND path = ?", (link_name(path), path), "ORDER BY line")

    def resolve(self, link: str, source: str) -> str | None:
        """The indexed note that a link leads to, within the scope or not."""
        rows = self._db.execute("SELECT DISTINCT path FROM parts WHERE name = ? AND is_searched", (link_name(link),))
        return Resolver(path for (path,) in rows).resolve(link, source)

    def is_within(self, part: Part) -> bool:
        return bool(self._ids("id = ?", (part.id,), ""))

    def _ids(self, condition: str, values: tuple[object, ...], order: str) -> list[int]:
        query = f"SELECT id FROM parts WHERE {condition} AND {self._within} {order}"
        return [number for (number,) in self._db.execute(query, (*values, *self._values))]


def _numbers(ids: Iterable[int]) -> str:
    return ", ".join(map(str, ids))
