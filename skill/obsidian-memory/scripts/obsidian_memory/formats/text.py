"""Bytes to text and back. Inside the program, text has no BOM and its lines end in a bare newline."""

from __future__ import annotations

from codecs import BOM_UTF8


def decode(data: bytes, errors: str = "replace") -> str:
    return data.decode("utf-8-sig", errors).replace("\r\n", "\n")


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read())


def encode_like(original: bytes, text: str) -> bytes:
    """Encode an edited text with the BOM and the line endings of the file that it came from."""
    bom = BOM_UTF8 if original.startswith(BOM_UTF8) else b""
    data = text.encode()
    crlf_count = original.count(b"\r\n")
    if crlf_count == 0:
        return bom + data
    if crlf_count == original.count(b"\n"):
        return bom + data.replace(b"\n", b"\r\n")
    return bom + _keep_mixed_endings(original[len(bom) :], data)


def _keep_mixed_endings(original: bytes, data: bytes) -> bytes:
    """Give each line the ending that the same line had before, and a new line that of the line above it."""
    endings: dict[bytes, list[bytes]] = {}
    for line in reversed(original.split(b"\n")[:-1]):
        endings.setdefault(line.removesuffix(b"\r"), []).append(b"\r\n" if line.endswith(b"\r") else b"\n")
    *lines, tail = data.split(b"\n")
    pieces, ending = [], b"\n"
    for line in lines:
        ending = (endings.get(line) or [ending]).pop()
        pieces.append(line + ending)
    return b"".join(pieces) + tail


def is_unicode(text: str) -> bool:
    """False for a lone surrogate, which is how Python holds a name that is not UTF-8. SQLite and zips take none."""
    return text.isascii() or not any("\ud800" <= char <= "\udfff" for char in text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
