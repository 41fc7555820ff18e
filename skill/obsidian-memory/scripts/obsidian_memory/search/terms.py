"""Text to terms. SQLite's tokenizer does the work; text is only spaced so that it sees the words that it would miss."""

from __future__ import annotations

import re
import sqlite3

from obsidian_memory.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
# A control character: the tokenizer splits at it, and removing it gives the note's own text back.
GAP = "\x02"
# A negated class compiles far faster than the ranges that it leaves: kana, Han and Hangul.
_CJK_RUN = r"[^\x00-\u303f\ua000-\uabff\ud7b0-\U0010ffff]+"
# Starting with a plain class lets `re` skip from capital to capital.
_HUMP = r"[A-Z](?:(?<=[a-z].)|(?<=[0-9].)(?=[a-z])|(?<=[A-Z].)(?=[a-z]{2}))"
_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
_LONGEST_HEAD = 40


def spaced(text: str) -> tuple[str, list[str]]:
    """The text with gaps inside identifiers and Chinese, and what the gaps broke: whole names and character pairs."""
    text, humps = re.subn(_HUMP, lambda found: GAP + found[0], text.replace(GAP, ""))
    joined = []
    if humps:
        for tail in re.finditer(f"{GAP}[A-Za-z0-9{GAP}]*", text):
            before = text[max(0, tail.start() - _LONGEST_HEAD) : tail.start()]
            joined.append(before[len(before.rstrip(_ALPHANUMERIC)) :] + tail[0].replace(GAP, ""))
    if text.isascii():
        return text, joined

    from unicodedata import normalize

    def space_run(found: re.Match[str]) -> str:
        run = found[0]
        joined.extend(map(str.__add__, run, run[1:]))
        return f"{GAP}{GAP.join(run)}{GAP}"

    return re.sub(_CJK_RUN, space_run, normalize("NFC", text)), joined


def unspaced(text: str) -> str:
    return text.replace(GAP, "")


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


class Stemmer:
    """Gives the very terms that the index holds, by passing text through a scratch table with the same tokenizer."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:")
        try:
            self._db.execute(f"CREATE VIRTUAL TABLE scratch USING fts5(text, content = '', {TOKENIZER})")
        except sqlite3.OperationalError as error:
            raise Failure(
                f"recall needs SQLite 3.27 or newer with FTS5, and this Python's {sqlite3.sqlite_version} says "
                f'"{error}". Use a Python from python.org, Homebrew, uv or your distribution.'
            ) from None
        self._db.execute("CREATE VIRTUAL TABLE found USING fts5vocab(scratch, instance)")

    def stems(self, texts: list[str]) -> list[list[str]]:
        """The terms of each text, in order."""
        self._db.executemany("INSERT INTO scratch (rowid, text) VALUES (?, ?)", enumerate(texts))
        stems: list[list[str]] = [[] for _ in texts]
        for number, term in self._db.execute("SELECT doc, term FROM found ORDER BY offset"):
            stems[number].append(term)
        self._db.rollback()
        return stems

    def first_stems(self, texts: list[str]) -> list[str]:
        return [stems[0] if stems else "" for stems in self.stems(texts)]

    def find(self, texts: list[str], terms: Iterable[str]) -> list[tuple[int, str]]:
        """Which of the texts, by number, hold which of the terms."""
        self._db.executemany("INSERT INTO scratch (rowid, text) VALUES (?, ?)", enumerate(texts))
        query = "SELECT doc, term FROM found WHERE term = ?"
        found = [row for term in terms for row in self._db.execute(query, (term,))]
        self._db.rollback()
        return found

    def close(self) -> None:
        self._db.close()
