"""A note's YAML properties: read leniently, edited one entry at a time, never dumped again as a whole.

A value is read as it was typed, and written so that every YAML parser reads the same text back.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from obsidian_memory.markdown.code_fences import defuse, restore
from obsidian_memory.markdown.dates import parse_date

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Union

    NewValue = Union[str, bool, float, list[str]]
    Value = Union[str, list[str]]

STATUSES = ("draft", "active", "superseded", "archived", "withdrawn")
TRUE_WORDS = ("true", "yes", "on", "1")
_OPENING = r"(?:[ \t]*\n)*(?:# [^\n]*\n(?:[ \t]*\n)*)?---[ \t]*\n"
_CLOSING = r"\n---[ \t]*(?:\n|\Z)"
_KEY = r"""("[^"]*"|'[^']*'|[^\s#"'\[\]>|*@`].*?):(?:[ \t]+|$)"""
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'"""
# How no bare value may start, unless it is a block's header, an alias or a whole mapping.
_NOT_PLAIN = r"[@`%\]},]|[-?](?: |$)|[|>](?![+\d-]{0,2}$)|\*(?![\w-]+$)|\{(?!.*\}$)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "0": "\0", "_": "\xa0"}
# Words that YAML 1.1 or 1.2 reads as something other than text.
_RESERVED = {"true", "false", "yes", "no", "on", "off", "null", "y", "n"}


class BadProperties(ValueError):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")
        self.line = line
        self.reason = reason


class Entry:
    """One key, on the lines from `line` to `last_line`, counted from 1.

    `rest` is what follows the key on its own line, and `following` holds the other lines.
    """

    value: Value = ""

    def __init__(self, key: str, rest: str, line: int) -> None:
        self.key = key
        self.rest = rest
        self.following: list[str] = []
        self.line = self.last_line = line

    def is_in_text(self) -> bool:
        """Whether its next line is part of its text, where `#` starts no comment."""
        rest = self.rest
        is_open_quote = rest.startswith(('"', "'")) and not re.match(_QUOTED, rest)
        return rest.startswith(("|", ">")) or (is_open_quote and not "".join(self.following[-1:]).endswith(rest[0]))


class Properties:
    """The block at the top of a text. `values` has lower-case keys, and every scalar as it was typed.

    `end` is the offset where the body starts, 0 without a block. `error` is the first thing that YAML would reject;
    the entries that do parse are still read, so that a slip never hides `private: true`. `repeated` lists the entries
    whose key came before. `misplaced` is true when a title or blank lines stand above the block, as Obsidian forbids.
    """

    def __init__(self, text: str) -> None:
        self.entries: list[Entry] = []
        self.values: dict[str, Value] = {}
        self.repeated: list[Entry] = []
        self.error: BadProperties | None = None
        self.end = 0
        self.misplaced = self.is_json = False
        if text.startswith("---\n"):  # Every command reads such a note, and is spared compiling the pattern.
            start = len("---\n")
        elif "---" in text and (opening := re.match(_OPENING, text)):
            start = opening.end()
        else:
            return
        is_on_top = text.startswith("---")
        closing = re.compile(_CLOSING).search(text, start - 1)
        if not (closing and is_on_top) and not _split_key(text[start : start + 200].partition("\n")[0]):
            return  # A rule, not properties.
        if not closing:
            if is_on_top:
                self._reject(1, "the properties have no closing ---")
                self._read_lines(text[start:].partition("\n\n")[0], 2)
            return
        block = text[start : closing.start()]
        if not self._read_json(block):
            self._read_lines(block, text.count("\n", 0, start) + 1)
        if self.error and not is_on_top:
            self.entries, self.values, self.repeated, self.error = [], {}, [], None
        else:
            self.end, self.misplaced = closing.end(), not is_on_top

    def line_of(self, key: str) -> int:
        return next((entry.line for entry in self.entries if entry.key.lower() == key), 1)

    def _read_json(self, block: str) -> bool:
        if not block.lstrip().startswith("{"):
            return False
        import json  # Recall and the brief have no other use for it.

        try:
            # JSON can spell half a character, which no file or cache would take.
            whole = json.dumps(json.loads(block), ensure_ascii=False).encode(errors="replace")
            for key, value in json.loads(whole).items():
                self.values[key.lower()] = [str(item) for item in value] if isinstance(value, list) else str(value)
        except (ValueError, RecursionError):
            return False
        self.is_json = True
        return True

    def _read_lines(self, block: str, first_line: int) -> None:
        entry = None
        margin = -1
        for number, line in enumerate(block.split("\n"), first_line):
            content, words = line.lstrip(" "), line.strip()
            depth = len(line) - len(content)
            if not words or (words[0] == "#" and not (entry and depth > margin and entry.is_in_text())):
                continue
            margin = depth if margin < 0 else margin
            if content[0] == "\t" and depth <= margin:
                self._reject(number, "indent with spaces, not tabs")
            if entry and (depth > margin or content.startswith(("- ", "\t", "]", "}")) or content == "-"):
                entry.last_line = number
                entry.following.append(words)
            elif pair := _split_key(content):
                entry = Entry(*pair, number)
                self.entries.append(entry)
            else:
                self._reject(number, "expected `name: value`, with a space after the colon")
        seen = set()
        for entry in self.entries:
            try:
                entry.value = _read_entry(entry.rest, entry.following)
            except ValueError as error:
                entry.value = entry.rest.strip()
                self._reject(entry.line, str(error))
            key = entry.key.lower()
            if entry.key in seen:
                self.repeated.append(entry)
            seen.add(entry.key)
            self.values[key] = join_values(key, self.values[key], entry.value) if key in self.values else entry.value

    def _reject(self, line: int, reason: str) -> None:
        if not self.error or line < self.error.line:
            self.error = BadProperties(line, reason)


def _split_key(line: str) -> tuple[str, str] | None:
    key, colon, rest = line.partition(":")
    if key.isidentifier() and colon and rest[:1] in ("", " "):  # Nearly every line, and quicker than the pattern.
        return key, rest.lstrip(" \t")
    found = re.match(_KEY, line)
    return (_unquote(found[1].rstrip()), line[found.end() :]) if found else None


def _read_entry(rest: str, following: list[str]) -> Value:
    if not following:
        return read_value(rest)
    if rest.startswith(("|", ">")):
        read_value(rest)  # Only to refuse text on the header's own line.
        return ("\n" if rest[0] == "|" else " ").join(following)
    head = split_comment(rest.strip())[0]
    if head and not re.fullmatch(r"[&!]\S*", head):
        return read_value(" ".join([rest, *following]))
    if following[0].startswith("- ") or following[0] == "-":
        items = re.split(r"\n-(?: +|(?=\n)|$)", "\n" + "\n".join(following))[1:]
        return [_read_item(raw) for item in items if (raw := _item_line(*item.split("\n")))]
    return "" if _split_key(following[0]) else read_value(" ".join(following))


def _item_line(first: str, *more: str) -> str:
    """A list's item on one line. YAML libraries wrap a long one, or fold it under `>-`."""
    if more and first.startswith(("|", ">")):
        return write_scalar(" ".join(more))
    return split_comment(" ".join([first, *more]).strip() if more and not _split_key(first) else first)[0]


def _read_item(raw: str) -> str:
    """A list's item may be a mapping, so only one that is all in double quotes is checked."""
    return _read_scalar(raw) if raw[0] == raw[-1] == '"' and raw.count('"') == 2 else _unquote(raw)


def join_values(key: str, first: Value, second: Value) -> Value:
    """The value of a key that a git merge has doubled."""
    if isinstance(first, list) or isinstance(second, list):
        return list(dict.fromkeys(as_list(first) + as_list(second)))
    if key == "status" and first in STATUSES and second in STATUSES:
        return max(first, second, key=STATUSES.index)
    if key == "private" and second.lower() in TRUE_WORDS:
        return second
    if key == "created":
        return min(first, second)
    return max(first, second) if key == "updated" else first


def as_list(value: Value) -> list[str]:
    return value if isinstance(value, list) else [value] if value else []


def _entry_lines(key: str, value: NewValue) -> list[str]:
    # One item a line, so that two clones' additions merge into one valid list.
    if isinstance(value, list):
        return [f"{write_scalar(key)}:", *(f"  - {write_scalar(item)}" for item in value)]
    return [f"{write_scalar(key)}: {write_scalar(value)}"]


def write_properties(values: Mapping[str, NewValue]) -> str:
    """A new block. Empty values are left out."""
    lines = [line for key, value in values.items() if value not in ("", []) for line in _entry_lines(key, value)]
    return "\n".join(["---", *lines, "---\n"])


def check_editable(properties: Properties) -> None:
    if properties.error:
        raise properties.error


def set_property(text: str, key: str, value: NewValue) -> str:
    """Change or add one property, leaving every other line alone. Raises BadProperties where that is unsafe.

    If it was given twice, it is then given once.
    """
    properties = Properties(text)
    check_editable(properties)
    if properties.is_json:
        raise BadProperties(2, "the properties are JSON; write them as `name: value` lines")
    if not properties.end:
        return write_properties({key: value}) + text
    lines = text[: properties.end].removesuffix("\n").split("\n")
    head_length = len("\n".join(lines))
    margin = _indent(lines[properties.entries[0].line - 1]) if properties.entries else ""
    named = [entry for entry in properties.entries if entry.key.lower() == key.lower()]
    entry = named[0] if named else None
    for repeat in reversed(named[1:]):
        if repeat in properties.repeated:
            del lines[repeat.line - 1 : repeat.last_line]
    if entry is None:
        lines[-1:-1] = [margin + line for line in _entry_lines(key, value)]
    elif entry.value != (value if isinstance(value, (str, list)) else write_scalar(value)):
        old = lines[entry.line - 1 : entry.last_line]
        lines[entry.line - 1 : entry.last_line] = _changed_lines(entry, old, value, margin)
    return "\n".join(lines) + text[head_length:]


def _changed_lines(entry: Entry, old: list[str], value: NewValue, margin: str) -> list[str]:
    kept = entry.value
    is_block_list = isinstance(kept, list) and len(old) > 1 and old[-1].lstrip().startswith("- ")
    if is_block_list and isinstance(value, list) and value[: len(kept)] == kept:
        return old + [f"{_indent(old[-1])}- {write_scalar(item)}" for item in value[len(kept) :]]
    new = [margin + line for line in _entry_lines(entry.key, value)]
    comment = split_comment(entry.rest)[1]
    new[0] += f" {comment}" if comment.startswith("#") else comment
    return new


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def join_repeated(text: str, keys: frozenset[str]) -> str:
    """Fold doubled keys into one entry each, provided that all of them are among `keys`. For `doctor --fix`."""
    properties = Properties(text)
    doubled = {entry.key for entry in properties.repeated}
    if not properties.error and doubled <= keys:
        for key in sorted(doubled):
            text = set_property(text, key, properties.values[key])
    return text


def split_comment(raw: str) -> tuple[str, str]:
    """A value and the comment after it, with the space between them."""
    at = 0 if raw.startswith("#") else -1
    if at and "#" in raw:
        found = re.match(_QUOTED, raw)
        start = raw.rfind("]") + 1 if raw.startswith("[") else found.end() if found else 0
        at = raw.replace("\t", " ").find(" #", start)
    value = (raw if at < 0 else raw[:at]).rstrip()
    return value, raw[len(value) :]


def read_value(raw: str) -> Value:
    """The value that follows a key. Raises ValueError, with the cure, where YAML would reject it."""
    raw = split_comment(raw.strip())[0]
    if not raw.startswith("["):
        return _read_scalar(raw)
    if not raw.endswith("]"):
        raise ValueError("a value that starts with [ must be one whole list, or be in quotes")
    if raw.startswith("[[") and raw.count("[[") == 1 and raw.endswith("]]"):
        return raw  # YAML sees a nested list, but the author plainly meant a link.
    if re.match(r"\[\[[^][]*\]\].", raw):
        raise ValueError('several links must be a list, as in ["[[A]]", "[[B]]"]')
    items = re.findall(rf"({_QUOTED}|\[\[[^][]*\]\]|[^,\s][^,]*)\s*(?:,|$)", raw[1:-1])
    return [_unquote(item.strip()) for item in items]


def _read_scalar(raw: str) -> str:
    if raw in ("null", "Null", "NULL", "~"):  # How YAML libraries write an empty value back.
        return ""
    if raw.startswith(('"', "'")):
        if not re.fullmatch(_QUOTED, raw):
            raise ValueError("a quoted value must end at its closing quote")
    elif raw and not raw[0].isalnum() and re.match(_NOT_PLAIN, raw):
        raise ValueError(f"a value that starts with {raw[0]} must be in quotes")
    elif (": " in raw or raw.endswith(":")) and not raw.startswith(("{", "!", "&")):
        raise ValueError("a value that holds a colon and a space must be in quotes")
    return _unquote(raw)


def _unquote(raw: str) -> str:
    if len(raw) < 2 or raw[0] != raw[-1] or raw[0] not in "\"'":
        return raw
    raw = restore(raw)
    if raw[0] == "'":
        return raw[1:-1].replace("''", "'")
    return re.sub(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", _unescape, raw[1:-1]) if "\\" in raw else raw[1:-1]


def _unescape(found: re.Match[str]) -> str:
    code = found[1]
    if len(code) == 1:
        return _ESCAPES.get(code, code)
    point = int(code[1:], 16)
    return "\ufffd" if 0xD800 <= point <= 0xDFFF else chr(point)


def write_scalar(value: str | bool | float) -> str:
    import json

    if not isinstance(value, str):
        return json.dumps(value)
    is_word = re.fullmatch(r"[^\W\d_](?:[\w ./+-]*[\w/+])?", value) and value.lower() not in _RESERVED
    if is_word or (len(value) == 10 and value == parse_date(value)):
        return value
    quoted = json.dumps(defuse(value), ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", quoted)
