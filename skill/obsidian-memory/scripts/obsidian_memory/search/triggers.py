"""What a tool call and a record can have in common: a file, or an error. Hooks ask on every call, so it is all exact.

Two errors are the same when they agree word for word, but for what changes from run to run. Likeness would not do:
errors that differ in one name, such as a missing module's, have other fixes.
"""

from __future__ import annotations

import re
from zlib import crc32

# How much of a record a conversation has had: its name, its reasons cut short, or all that a hook would give.
NAMED, EXPLAINED, WHOLE = 1, 2, 3
_MOST_CHARACTERS = 16_000
_MOST_LINE = 400
_EXCEPTION = r"\b[A-Z]\w*(?:Error|Exception)\b|\b[A-Z][a-z]+[A-Z]\w*(?=: )"
_COMPLAINT = (
    r"(?i)\b(?:err(?:or)?|fatal|panic(?:ked)?|failed|cannot|could not|unable|undefined|denied|refused|not found)\b"
)
# A stack's frames, and the host's own first line.
_FRAME = r'\s*(?:Traceback \(most|File "|at \S|```|~~~|Exit code:? \d+\s*$|$)'
# Where the complaint is that something is missing, its name is the point. Elsewhere a path only says where.
_MISSING = (
    r"(?i)no such|not ?found|not exist|missing|no (?:required )?module|unresolved"
    r"|(?:cannot|can't|could not|couldn't|failed to|unable to) (?:find|resolve|open|load|locate|import)"
)
_PACKAGE = r"@[\w.-]+/|[a-z][\w-]*\.(?:com|org|io|in|dev)/"
_WORD = r"[\w@./\\~+-]+(?::\d+|\(\d+,\d+\))*"
_CODE_LABELS = ("error", "errno", "err", "status", "code", "http")
_SHORT = 4


def checksum(*texts: object) -> str:
    """Stands for a note, a file or a word in what hooks keep."""
    return f"{crc32(ascii(texts).encode()):x}"


def record_key(vault: str, identity: str) -> str:
    return checksum("record", vault, identity)


def file_focus(path: str) -> str:
    """A file's key in a prompt's ranking."""
    return checksum("file", path.lower())


def cited_key(cited: str) -> str:
    """What a path must have among its `opened_keys` to fit a cited file, folder or pattern."""
    fixed, star, rest = cited.lower().partition("*")
    return (fixed.rpartition("/")[0] or "*." + rest.rpartition(".")[2]) if star else fixed


def opened_keys(path: str) -> list[str]:
    """The path, its folders, its endings and its extension."""
    names = path.lower().split("/")
    folders = ["/".join(names[:end]) for end in range(1, len(names))]
    return [*folders, *("/".join(names[start:]) for start in range(len(names))), "*." + names[-1].rpartition(".")[2]]


def signature(error: str) -> list[list[str]]:
    """The words of the one or two lines that state an error. Empty when they would fit any error."""
    lines = [line for line in _lines(error) if not re.match(_FRAME, line)]
    raised = [line[found.start() :] for line in lines if (found := re.search(_EXCEPTION, line))]
    # Python ends with the exception that counts, and other languages begin with it.
    stated = raised[-1:] if "Traceback (most" in error else raised[:1]
    stated = stated or [line for line in lines if re.search(_COMPLAINT, line)][:2] or lines[:1]
    found_words = [*filter(None, map(_words, stated))]
    telling = [word for line in found_words for word in line if word not in ("error", "exception")]
    return found_words if len(telling) > 1 else []


def output_words(output: str) -> list[list[str]]:
    return [*filter(None, map(_words, _lines(output)))]


def shows(lines: list[list[str]], error: list[list[str]]) -> bool:
    """Whether the words of an output hold each line of an error's signature."""
    return bool(error) and all(_shows_line(lines, wanted) for wanted in error)


def _shows_line(lines: list[list[str]], wanted: list[str]) -> bool:
    if len(wanted) < _SHORT:  # So few words begin many messages.
        return any(line[-len(wanted) :] == wanted for line in lines)
    words = [word for line in lines for word in line]
    # Another program may print the same message with a label or a line break inside it.
    reach = len(wanted) + len(wanted) // 6
    windows = (iter(words[at : at + reach]) for at, word in enumerate(words) if word == wanted[0])
    return any(all(word in window for word in wanted) for window in windows)


def _lines(text: str) -> list[str]:
    half = _MOST_CHARACTERS // 2
    text = text if len(text) <= _MOST_CHARACTERS else f"{text[:half]}\n{text[-half:]}"
    return [line[:_MOST_LINE] for line in re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()]


def _words(line: str) -> list[str]:
    words: list[str] = []
    for token in re.findall(_WORD, re.sub(r"\bline \d+", "", line)):
        name, _, number = token.strip(".-").partition(":")
        if number or "(" in name:  # A place in a file, a time, or a host and its port.
            is_host = name == "localhost" or name.count(".") == 3
            words += [number] if is_host and len(number) < 5 else []
        elif "/" in name or "\\" in name:
            words += [_missing_name(token)] if re.search(_MISSING, line) or re.match(_PACKAGE, name) else []
        elif re.search(r"\d", name):
            is_code = words and words[-1].lower() in _CODE_LABELS and len(name) < 8
            words += [name] if is_code or re.fullmatch(r"[^\W\d][^\d]*\d[^\d]*", name) else []
        else:
            # `psycopg.errors.DeadlockDetected` is also printed as "deadlock detected".
            words += re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"^[a-z_.]+\.(?=[A-Z])", "", name)).split()
    return [word.lower() for word in words if word]


def _missing_name(path: str) -> str:
    """All of a module's name or a relative path counts. An absolute path's folders differ from machine to machine."""
    path = re.sub(r"[/\\]+", "/", path).rstrip("/.-").rpartition("node_modules/")[2]
    return path.rpartition("/")[2] if path.startswith(("/", "~")) else re.sub(r"^(?:\.+/)+", "", path)
