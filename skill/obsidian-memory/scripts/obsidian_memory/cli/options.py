"""Options: how a command line is read with them, and those that several commands share.

The keywords and the rules are argparse's. Loading and setting up argparse itself would take a tenth of a recall.
"""

from __future__ import annotations

import os
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Collection, Sequence
from types import SimpleNamespace

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.text import decode


class Arguments(SimpleNamespace):
    """Each option's value, under its `dest`."""


TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

    from obsidian_memory.operations.request import Shape

MAX_INPUT_BYTES = 1_000_000
# An agent writes such a file only to hand it over, and a host's allow rule can name it.
REQUEST_SUFFIX = ".memory-request"


class Option:
    """One whose name has no dash takes the words that no other option takes.

    `nargs` is "" for one value, "0" for none, "?" for one or none, "+" for one or more, or "*" for any number.
    With the action "append", the values of each use add up.
    """

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str = "",
        dest: str = "",
        nargs: str = "",
        action: str = "store",
        type: Callable[[str], object] = str,
        choices: Collection[str] = (),
        default: object = None,
        required: bool = False,
    ) -> None:
        self.flags = [name for name in names if name.startswith("-")]
        self.dest = dest or names[-1].lstrip("-").replace("-", "_")
        self.metavar = metavar or "|".join(choices) or self.dest.upper()
        self.label = "/".join(self.flags) or self.metavar
        self.help, self.nargs, self.action = help, nargs, action
        self.type, self.choices, self.default = type, choices, default
        self.required = required or (not self.flags and nargs in ("", "+"))

    def __str__(self) -> str:
        """As it is typed."""
        form = {"": "{}", "0": "", "?": "[{}]", "*": "[{}...]", "+": "{}..."}[self.nargs]
        return f"{', '.join(self.flags)} {form.format(self.metavar)}".strip()

    def has_room(self, words: list[str]) -> bool:
        return self.nargs in ("*", "+") or (self.nargs != "0" and not words)

    def value(self, words: list[str], before: object) -> object:
        if self.nargs == "0":
            if words:
                raise ValueError("it takes no value")
            return True
        if not words and self.nargs in ("", "+"):
            raise ValueError("expected a value")
        values = [self.type(word) for word in words]
        for value in values:
            if self.choices and value not in self.choices:
                raise ValueError(f"invalid choice: {value!r} (choose from {', '.join(self.choices)})")
        if self.action == "append":
            return [*before, *values] if isinstance(before, list) else values
        if self.nargs in ("*", "+"):
            return values
        return values[0] if values else ""


def parse(options: Sequence[Option], words: list[str]) -> Arguments:
    """Raises ValueError, with the cause, for words that do not fit."""
    uses, plain = _sort_words(options, words)
    for each in options:
        taken: list[str] = []
        while not each.flags and plain and each.has_room(taken):
            taken.append(plain.pop(0))
        uses += [(each, taken)] if taken else []
    values: dict[str, object] = {each.dest: [] if each.nargs == "*" else each.default for each in options}
    for each, taken in uses:
        try:
            values[each.dest] = each.value(taken, values[each.dest])
        except ValueError as error:
            raise ValueError(f"argument {each.label}: {error}") from None
    if missing := [each.label for each in options if each.required and each not in dict(uses)]:
        raise ValueError(f"the following arguments are required: {', '.join(missing)}")
    if plain:
        raise ValueError(f"unrecognized arguments: {' '.join(plain)}")
    return Arguments(**values)


def _sort_words(options: Sequence[Option], words: list[str]) -> tuple[list[tuple[Option, list[str]]], list[str]]:
    """Each use of an option with the words that it takes, and the other words."""
    by_flag = {name: each for each in options for name in each.flags}
    uses: list[tuple[Option, list[str]]] = []
    plain: list[str] = []
    is_open = False
    for at, word in enumerate(words):
        if word == "--":
            return uses, plain + words[at + 1 :]
        name, *attached = word.split("=", 1)
        if name not in by_flag and word[:2] in by_flag:  # As in -mTEXT.
            name, attached = word[:2], [word[2:]]
        # The start of a long name is enough.
        fits = [name] if name in by_flag else [each for each in by_flag if name[2:] and each.startswith(name)]
        if len(fits) > 1:
            raise ValueError(f"ambiguous option: {name} could match {', '.join(fits)}")
        if fits:
            uses.append((by_flag[fits[0]], attached))
            is_open = not attached
        elif word.startswith("-") and word != "-" and " " not in word and not word[1:].replace(".", "").isdecimal():
            raise ValueError(f"unrecognized arguments: {word}")
        elif is_open and uses[-1][0].has_room(uses[-1][1]):
            uses[-1][1].append(word)
        else:
            plain.append(word)
    return uses, plain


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
