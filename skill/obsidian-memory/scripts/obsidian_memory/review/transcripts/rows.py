"""A transcript's JSON rows, from a file or from OpenClaw's database. Any value in a row may be of the wrong type."""

from __future__ import annotations

import errno
import io
import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    Row = dict[str, Any]

# A longer line is almost always a picture or a log inside a row that still matters, so its strings are cut.
MAX_LINE = 1 << 20
MAX_STRING = 16 << 10
_EVENTS = "FROM transcript_events WHERE session_id = ? AND seq >= ?"


def read_rows(path: str, session: str = "", position: int = 0) -> Iterator[tuple[int, Row]]:
    """Each row with the position just after it, from which reading can resume. One that cannot be read is `{}`.

    Positions count a session's events, or a file's bytes after decompression.
    """
    if not session:
        return _file_rows(path, position)
    query = f"SELECT seq, CAST(event_json AS BLOB), event_zstd {_EVENTS} ORDER BY seq"
    return (
        (seq + 1, _parse(plain or _unpack(packed))) for seq, plain, packed in _query(path, query, session, position)
    )


def bytes_between(path: str, session: str, start: int, end: int) -> int:
    query = f"SELECT total(length(coalesce(CAST(event_json AS BLOB), event_zstd))) {_EVENTS} AND seq < ?"
    return sum(int(size) for (size,) in _query(path, query, session, start, end)) if session else end - start


def is_between_rows(path: str, session: str, position: int) -> bool:
    """Whether reading can resume here, which it seldom can once the file has been rewritten."""
    if session or not position or path.endswith(".zst"):
        return True
    with open(path, "rb") as file:
        file.seek(position - 1)
        around = file.read(2)
    return around.startswith(b"\n") or around in (b"}", b"}\r", b"}\n")


def database_sessions(path: str) -> Iterator[tuple[str, int, float]]:
    """Each session's id, its last position, and when that was written."""
    lasts = "SELECT session_id, max(seq) FROM transcript_events GROUP BY session_id"
    for last in map(dict, _query(path, f"SELECT * FROM transcript_events WHERE (session_id, seq) IN ({lasts})")):
        session, seq, created = last["session_id"], last["seq"], last.get("created_at")
        # The table's time spares us unpacking the event. Where it gives none, the event's own will do.
        written = (
            created / 1000 if isinstance(created, (int, float)) else time_of(next(read_rows(path, session, seq))[1])
        )
        yield session, seq + 1, written or os.path.getmtime(path)


def _query(path: str, query: str, *values: object) -> Iterator[Any]:
    name = path.replace(os.sep, "/").replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    try:
        with closing(sqlite3.connect(f"file:{name}?mode=ro", uri=True, timeout=0.2)) as database:
            database.row_factory = sqlite3.Row
            yield from database.execute(query, values)
    except sqlite3.Error as error:  # To callers, a locked or damaged database is one more unreadable file.
        raise OSError(errno.EIO, str(error), path) from None


def _unpack(packed: bytes) -> bytes:
    line = _LongLine()
    try:
        for piece in _unpacked_pieces(io.BytesIO(packed), 0):
            line.add(piece)
    except ValueError:
        return b""
    return bytes(line.kept)


def _file_rows(path: str, position: int) -> Iterator[tuple[int, Row]]:
    """A last line that is still being written is left for later."""
    with open(path, "rb") as file:
        long_line = None
        for piece in _unpacked_pieces(file, position) if path.endswith(".zst") else _pieces(file, position):
            position += len(piece)
            is_end = piece.endswith(b"\n")
            if long_line or not is_end:
                long_line = long_line or _LongLine()
                long_line.add(piece)
            if is_end:
                line, long_line = bytes(long_line.kept) if long_line else piece, None
                if not line.isspace():
                    yield position, _parse(line)
        if long_line and (row := _parse(bytes(long_line.kept))):
            yield position, row


def _pieces(file: IO[bytes], position: int) -> Iterator[bytes]:
    """Whole lines, and the parts of longer ones."""
    file.seek(position)
    return iter(lambda: file.readline(MAX_LINE), b"")


def _unpacked_pieces(file: IO[bytes], position: int) -> Iterator[bytes]:
    from obsidian_memory.review.transcripts.zstd import decompress

    for block in decompress(file):
        yield from _pieces(io.BytesIO(block), position)
        position = max(0, position - len(block))


class _LongLine:
    """Takes a JSON line in pieces and keeps all of it but the ends of its long strings."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.string: bytes | None = None
        self.backslash = b""

    def add(self, piece: bytes) -> None:
        if len(self.kept) > MAX_LINE:
            return
        # Spelt this way, every quote that is left opens or closes a string.
        piece = (self.backslash + piece).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        self.backslash = b"\\" if piece.endswith(b"\\") else b""
        for index, part in enumerate(piece.removesuffix(b"\\").split(b'"')):
            if index and self.string is None:
                self.string = b""
            elif self.string is not None and index:
                self.kept += b'"' + _cut(self.string) + b'"'
                self.string = None
            if self.string is None:
                self.kept += part
            else:
                self.string += part[: MAX_STRING - len(self.string)]


def _cut(string: bytes) -> bytes:
    """Cuts between words or lines: half an escape would not parse, and half a secret would not be recognised."""
    if len(string) < MAX_STRING:
        return string
    return string[: max(string.rfind(b" "), string.rfind(b"\\n"), 0)] + b" [cut]"


def _parse(line: bytes) -> Row:
    return parse_row(line.decode("utf-8", "replace").lstrip("\ufeff"))


def parse_row(text: str) -> Row:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


def text_at(row: Row, key: str) -> str:
    value = row.get(key)
    return value if isinstance(value, str) else ""


def object_at(row: Row, key: str) -> Row:
    value = row.get(key)
    return value if isinstance(value, dict) else {}


def time_of(row: Row) -> float | None:
    """A row's timestamp, in seconds since 1970."""
    # Before Python 3.11, neither a Z nor a fraction of just any length is understood.
    text = re.sub(r"\.\d+", "", str(row.get("timestamp"))).replace("Z", "+00:00")
    try:
        return datetime.fromisoformat(text).astimezone().timestamp()
    except (ValueError, OverflowError, OSError):
        return None


def printable(text: str) -> str:
    """Half an emoji and NUL are legal in JSON, but can be neither stored, printed nor part of a path."""
    return text.encode("utf-8", "replace").decode("utf-8").replace("\0", "")
