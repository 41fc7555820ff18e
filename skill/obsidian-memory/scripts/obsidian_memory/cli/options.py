"""Options and input that several commands share."""

from __future__ import annotations

import os
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from obsidian_memory.cli.parser import Arguments, Option
from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

    from obsidian_memory.operations.request import Shape

MAX_INPUT_BYTES = 1_000_000
# An agent writes such a file only to hand it over, and a host's allow rule can name it.
REQUEST_SUFFIX = ".memory-request"


def flag(name: str, meaning: str, dest: str = "") -> Option:
    return Option(name, dest=dest, nargs="0", default=False, help=meaning)


def date(value: str) -> str:
    if parsed := parse_date(value):
        return parsed
    raise ValueError(f"{value!r} is not a date; write it as YYYY-MM-DD")


def path(value: str) -> str:
    """An unset shell variable must not mean the current folder."""
    if value.strip():
        return value
    raise ValueError("the path is empty")


def positive(value: str) -> int:
    if value.isdecimal() and 0 < int(value) < 10**9:
        return int(value)
    raise ValueError(f"{value!r} is not a whole number above 0")


WORKSPACE = Option("--workspace", metavar="DIR", help="the vault's folder; found by itself when left out")
ONE_VAULT = (WORKSPACE, flag("--global", "use the global vault", dest="use_global"))
DRY_RUN = flag("--dry-run", "show the diff and write nothing")
JSON = flag("--json", "print the result as JSON")
REQUEST = Option(
    "--file",
    dest="request_file",
    type=path,
    metavar="PATH",
    help=f"read the request from this file; one named *{REQUEST_SUFFIX} is deleted once it is recorded",
)


def stdin() -> IO[bytes]:
    if sys.stdin is None or sys.stdin.isatty():
        raise Failure("this command reads stdin.", "Pipe the input in, or use a here-document as in --help.")
    return sys.stdin.buffer


def read_words(words: list[str]) -> str:
    """The words as typed, or stdin for a lone dash."""
    return _read(stdin()) if words == ["-"] else " ".join(words)


def read_request(args: Arguments, shape: Shape) -> dict[str, object]:
    """The request in `--file` or on stdin. It is not checked yet."""
    from obsidian_memory.cli.request_text import parse_request

    if args.request_file in (None, "-"):
        return parse_request(_read(stdin()), shape.schema)
    with open(args.request_file, "rb") as file:
        return parse_request(_read(file), shape.schema)


def delete_used_request(args: Arguments) -> list[str]:
    """Its text is not masked, and it must not end up in a commit. Returns a warning if it stays."""
    file = getattr(args, "request_file", None) or ""
    if file.endswith(REQUEST_SUFFIX) and not args.dry_run:
        try:
            os.remove(file)
        except OSError as error:
            return [f"{file} was not deleted: {error.strerror}"]
    return []


def _read(stream: IO[bytes]) -> str:
    data = stream.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise Refused(f"the input is over {MAX_INPUT_BYTES:,} bytes.", "Summarise it.")
    try:
        # Windows PowerShell's `>` writes UTF-16.
        is_utf16 = data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        return decode(data.decode("utf-16").encode() if is_utf16 else data, "strict")
    except UnicodeDecodeError as error:
        raise Failure(f"the input is not UTF-8 (byte {error.start}).", "Save it as UTF-8.") from None
