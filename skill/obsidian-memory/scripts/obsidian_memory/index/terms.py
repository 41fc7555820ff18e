"""Text to terms. SQLite's tokenizer does the work; text is only spaced so that it sees the words that it would miss."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable
from unicodedata import category, normalize

from obsidian_memory.errors import Failure

# Marks belong to their word: by default a Hindi word would be cut at each vowel. The one that ends an emoji does not.
TOKENIZER = "tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* Co M*' separators '\ufe0f'\""
# A control character: the tokenizer splits at it, and removing it gives the note's own text back.
GAP = "\x02"
# The scripts without spaces: Thai, Lao, Burmese, Khmer, kana, Han and Hangul. A negated class compiles far faster.
_UNSPACED_RUN = r"[^\x00-\u0dff\u0f00-\u0fff\u10a0-\u177f\u1800-\u303f\ua000-\uabff\ud7b0-\U0010ffff]+"
# The letters that the tokenizer does not fold: "ß", and those from Greek to Arabic, or of another width.
_FOLDABLE = r"[ß\u0370-\u06ff\u1f00-\u1fff\ufb00-\ufdff\uff10-\uff19\uff21-\uff9f]"
# The marks that writers may leave out: accents (but that of "й"), Hebrew and Arabic vowels, and the stretching stroke.
_OPTIONAL_MARKS = r"[\u0300-\u0305\u0307-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]"
# Text is searched for humps through its shape, where every capital is "A": `re` skips to one literal at C speed.
_SHAPES = bytes(
    ord("a" if char.islower() else "A" if char.isupper() else "0" if char.isdigit() else " ")
    for char in bytes(range(256)).decode("ascii", "replace")
)
_HUMP = re.compile(rb"A(?:(?<=aA)|(?<=0A)(?=a)|(?<=AA)(?=aa))")
# Looking at bytes is far quicker than a pattern. In UTF-8 these make up Latin letters, punctuation and emoji.
_LATIN_BYTES = bytes(range(0xCD)) + b"\xe2\xf0"
# All but the first bytes of U+3000 to U+DFFF.
_NOT_CJK_LEADS = bytes(range(0xE3)) + bytes(range(0xEE, 256))


def spaced(text: str) -> tuple[str, list[str]]:
    """The text with gaps inside identifiers and scripts without spaces, and other forms of its words.

    Those are what the gaps broke (whole names, and pairs of characters) and the folded spellings.
    """
    text, wholes = _spaced_identifiers(unspaced(text))
    if text.isascii():
        return text, wholes
    text = normalize("NFC", text)
    if _is_latin(text) and "ß" not in text:
        return text, wholes

    def space_run(found: re.Match[str]) -> str:
        run = found[0] if found[0] >= "\u3000" else _with_marks(found[0])
        wholes.extend(map(str.__add__, run, run[1:]))
        return f"{GAP}{GAP.join(run)}{GAP}"

    text = re.sub(_UNSPACED_RUN, space_run, text)
    if re.search(_FOLDABLE, text):
        for word in filter(re.compile(_FOLDABLE).search, text.replace(GAP, " ").split()):
            if (plain := folded(word)) != word.lower():
                wholes.append(re.sub(_UNSPACED_RUN, space_run, plain))
    return text, wholes


def folded(text: str) -> str:
    """One spelling for a word, whatever its case, width and optional marks."""
    if text.isascii():
        return text.lower()
    return normalize("NFC", re.sub(_OPTIONAL_MARKS, "", normalize("NFKD", text.casefold())))


def has_unspaced_script(text: str) -> bool:
    return not _is_latin(text) and bool(re.search(_UNSPACED_RUN, text))


def _is_latin(text: str) -> bool:
    return not text.replace("\ufe0f", "").encode(errors="replace").translate(None, _LATIN_BYTES)


def _with_marks(run: str) -> list[str]:
    """Each letter with the marks that follow it."""
    return "".join(char if category(char)[0] == "M" else f" {char}" for char in run).split()


def cjk_count(text: str) -> int:
    """About how many characters of a text are Chinese, Japanese or Korean."""
    return len(text.encode(errors="replace").translate(None, _NOT_CJK_LEADS))


def _spaced_identifiers(text: str) -> tuple[str, list[str]]:
    shape = text.encode("ascii", "replace").translate(_SHAPES) + b" "
    pieces, wholes = [], []
    kept = word_end = 0
    for hump in _HUMP.finditer(shape):
        at = hump.start()
        pieces.append(text[kept:at])
        kept = at
        if at > word_end:
            word_end = shape.find(b" ", at)
            wholes.append(text[shape.rfind(b" ", 0, at) + 1 : word_end])
    return GAP.join([*pieces, text[kept:]]), wholes


def unspaced(text: str) -> str:
    return text.replace(GAP, "")


def words(text: str) -> list[str]:
    """As the tokenizer cuts them."""
    return "".join(char if category(char)[0] in "LNM" and char != "\ufe0f" else " " for char in text).split()


class Stemmer:
    """Gives the very terms that the index holds, by passing text through a scratch table with the same tokenizer."""

    def __init__(self) -> None:
        self._db = sqlite3.connect(":memory:")
        try:
            self._db.execute(f"CREATE VIRTUAL TABLE scratch USING fts5(text, content = '', {TOKENIZER})")
        except sqlite3.OperationalError as error:
            raise Failure(
                f"recall needs SQLite 3.27 or newer with FTS5, and this Python's {sqlite3.sqlite_version} says "
                f'"{error}".',
                "Use a Python from python.org, Homebrew, uv or your distribution.",
            ) from None
        self._db.execute("CREATE VIRTUAL TABLE found USING fts5vocab(scratch, instance)")

    def stems(self, texts: list[str]) -> list[list[str]]:
        """The terms of each text, in order."""
        self._db.executemany("INSERT INTO scratch (rowid, text) VALUES (?, ?)", enumerate(texts))
        stems: list[list[str]] = [[] for _ in texts]
        for number, term in self._db.execute("SELECT doc, term FROM found WHERE term != '' ORDER BY offset"):
            stems[number].append(term)
        self._db.rollback()
        return stems

    def first_stems(self, texts: list[str]) -> list[str]:
        return [stems[0] if stems else "" for stems in self.stems(texts)]

    def find(self, texts: list[str], terms: Iterable[str]) -> list[tuple[int, str]]:
        """Which of the texts, by number, hold which of the terms."""
        return [(number, term) for number, term, _ in self.places(texts, terms)]

    def places(self, texts: list[str], terms: Iterable[str]) -> list[tuple[int, str, int]]:
        """As `find`, with each word's offset in its text."""
        self._db.executemany("INSERT INTO scratch (rowid, text) VALUES (?, ?)", enumerate(texts))
        query = "SELECT doc, term, offset FROM found WHERE term = ?"
        found = [row for term in terms for row in self._db.execute(query, (term,))]
        self._db.rollback()
        return found

    def close(self) -> None:
        self._db.close()
