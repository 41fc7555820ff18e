"""A text made ready for searching at C speed, and what else all the rules share."""

from __future__ import annotations

import re
from functools import cache

Span = tuple[int, int, str]  # start, end, rule

# A line break, real or escaped, and what may stand before a line's text: an indent, a quote mark, a diff's sign, a
# line number or a comment's mark.
LINE_BREAK = r"""
    (?: \r?\n | \\n ) [\ \t>]{0,40} (?: (?: \+ | -(?![\ -]) | \d{1,6} [→:\t] | (?: \# | // ) (?=\ ) ) [\ \t]{0,40} )?
"""

_COLOUR = r"(?: \x1b | \\ (?: x | u00 ) 1b ) \[ [\d;]{0,20} [mK]"
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_.~-"
_SHAPES = bytes(ord("w") if byte in _WORD_BYTES else ord(" ") for byte in range(256))


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Most texts need few of the patterns, and compiling them all takes longer than a search of the vault.

    Word characters are ASCII only, because Chinese text touches a value with no space between.
    """
    return re.compile(pattern, re.ASCII | re.VERBOSE)


def match_end(pattern: str, text: str, start: int, limit: int | None = None) -> int:
    """Where a match from `start` ends, or `start` without one."""
    match = compiled(pattern).match(text, start, limit or len(text))
    return match.end() if match else start


def words(names: str) -> frozenset[str]:
    return frozenset(names.split())


class View:
    """`folded` is the text in lower case and `shape` has a "w" for each word character; offsets agree with `text`."""

    def __init__(self, text: str) -> None:
        if "\x1b" in text or ("\\" in text and "1b[" in text):  # a terminal's colour code would join the next word
            text = compiled(_COLOUR).sub(lambda code: " " * len(code[0]), text)
        self.text = text
        self.folded = text.encode("ascii", "replace").lower()
        self.shape = self.folded.translate(_SHAPES)

    def find_all(self, *cues: bytes) -> list[int]:
        """Where the lower-case cues stand, cue by cue."""
        places = []
        find = self.folded.find
        for cue in cues:
            at = find(cue)
            while at >= 0:
                places.append(at)
                at = find(cue, at + 1)
        return places

    def search_all(self, *patterns: bytes) -> list[int]:
        """The same by patterns. A pass is quickest for one that begins with a rare character."""
        return [found.start() for pattern in patterns for found in re.finditer(pattern, self.folded)]

    def word_end(self, at: int) -> int:
        end = self.shape.find(b" ", at)
        return end if end >= 0 else len(self.shape)

    def before(self, at: int, reach: int) -> str:
        """Up to `reach` characters of the line that lead up to `at`. An escaped line break counts as one."""
        return self.text[max(0, at - reach) : at].rpartition("\n")[2].rpartition("\\n")[2]

    def ends_line(self, at: int) -> bool:
        """Does nothing follow but a comment?"""
        return bool(compiled(r"[\ \t]{0,40} (?: \r?\n | \Z | \\n | \ \# )").match(self.text, at))

    def is_in_wikilink(self, at: int) -> bool:
        before = self.before(at, 200)
        return before.rfind("[[") > before.rfind("]]")

    def after(self, at: int, reach: int) -> str:
        """Up to `reach` characters of the line from `at` on."""
        return self.text[at : at + reach].partition("\n")[0].partition("\\n")[0]
