"""Bytes to text and back. Inside the program, text has no BOM and its lines end in a bare newline."""

from __future__ import annotations

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE


def decode(data: bytes, errors: str = "replace") -> str:
    text = data.removeprefix(BOM_UTF8).decode("utf-8", errors)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        return decode(file.read())


def decode_note(data: bytes, file: str) -> str:
    """A bad byte costs one letter. But in UTF-16, which Windows PowerShell's `>` writes, neither a secret nor
    `private: true` would be seen, so such a note counts as unreadable.
    """
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise OSError(None, "not UTF-8; save it as UTF-8", file)
    return decode(data)


def read_note(file: str) -> str:
    with open(file, "rb") as stream:
        return decode_note(stream.read(), file)


def error_line(error: UnicodeDecodeError) -> int:
    return decode(error.object[: error.start]).count("\n") + 1


def encode_like(original: bytes, text: str) -> bytes:
    """Encode an edited text with the BOM and the line endings of the file that it came from."""
    bom = BOM_UTF8 if original.startswith(BOM_UTF8) else b""
    data = text.encode()
    if b"\r" not in original:
        return bom + data
    if b"\n" not in original:
        return bom + data.replace(b"\n", b"\r")
    if original.count(b"\r") == original.count(b"\r\n") == original.count(b"\n"):
        return bom + data.replace(b"\n", b"\r\n")
    return bom + _keep_mixed_endings(original[len(bom) :], data)


def _keep_mixed_endings(original: bytes, data: bytes) -> bytes:
    """Give each line the ending that the same line had before, and a new line that of the line above it.

    A lone CR among other endings is a stray, as from a pasted progress bar, so no new line inherits it.
    """
    endings: dict[bytes, list[bytes]] = {}
    for line in reversed(original.splitlines(keepends=True)):
        words = line.rstrip(b"\r\n")
        if words != line:
            endings.setdefault(words, []).append(line[len(words) :])
    *lines, tail = data.split(b"\n")
    pieces, ending, inherited = [], b"\n", b"\n"
    for line in lines:
        follows_stray = ending == b"\r"
        ending = (endings.get(line) or [inherited]).pop()
        if ending != b"\r":
            inherited = ending
        if follows_stray and line + ending == b"\n":
            ending = b"\r\n"  # Or the two endings would be read as one.
        pieces.append(line + ending)
    return b"".join(pieces) + tail


def is_unicode(text: str) -> bool:
    """False for a lone surrogate, which is how Python holds a name that is not UTF-8. SQLite and zips take none."""
    return text.isascii() or not any("\ud800" <= char <= "\udfff" for char in text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def heading_text(line: str) -> str:
    """Without the marks before it, and those that some people put after it."""
    title = line.lstrip().lstrip("#").strip()
    bare = title.rstrip("#")
    return bare.rstrip() if bare.endswith((" ", "\t")) else title


def shorten(text: str, limit: int) -> str:
    """One line of at most `limit` characters."""
    line = one_line(text)
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
