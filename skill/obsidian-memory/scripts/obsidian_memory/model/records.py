"""The unit of memory, and what one record can say about another."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

from obsidian_memory.markdown.note import LOG_TYPES
from obsidian_memory.vault import layout

RULE_KINDS = ("preference", "constraint", "rule", "convention")
# Records that are one line of a note. Equal words make them copies of one another.
LINE_TYPES = ("fact", "loop", "state")

# A claim's verbs. The first two are about a note, and the others about a line, which they name by its words.
SUPERSEDES, SUPERSEDED_BY = "supersedes", "superseded_by"
REPLACES, WITHDRAWS, CLOSES, FOLLOWS = "replaces", "withdraws", "closes", "follows"
# A private day says this of its loops, so that a task which repeats one stays hidden too.
HIDES = "hides"
OUTSIDE_GIT = "earlier/"
LINE_VERBS = (REPLACES, WITHDRAWS, CLOSES)


class Record:
    """A task, fact, loop or state, or a whole note, at home in `path` from `line` on.

    Not a dataclass: importing that module would add a fifth to the time of a recall.
    """

    path = ""
    line = 1
    type = "note"
    # The type of the note that it stands in.
    note_type = "note"
    title = ""
    text = ""
    # Equal for records that say the same.
    key = ""
    # A fact's kind, in lower case.
    kind = ""
    # The words of a fact's subject, with spaces between. The index fills them in.
    terms = ""
    # From 0 to 1, and 0 where it is not stated.
    importance = 0.0
    # As its own home has it. `Standing.status` also knows what later records say.
    status = "active"
    confidence = ""

    project = ""
    branch = ""
    commit = ""
    files: Sequence[str] = ()

    date = ""
    # The date and the time, as text that sorts.
    at = ""
    updated = ""
    revisit_after = ""

    # The heading that a line stands under.
    heading = ""
    aliases: Sequence[str] = ()
    keywords: Sequence[str] = ()
    tags: Sequence[str] = ()
    # Words that describe it from outside its text, such as its note's properties.
    labels = ""
    # The note of which this one is a sync service's copy.
    copy_of = ""
    # A task's lines about notes, each with tabs between a label, a link, and "same" if the task is about that note.
    mentions: Sequence[str] = ()

    def __init__(self, **values: object) -> None:
        self.__dict__ = values

    def is_of_other_branch(self, reader: str) -> bool:
        """False where either branch is unknown."""
        return "" != reader != self.branch != ""

    def but(self, **values: object) -> Record:
        """A copy with some other values."""
        return Record(**{**self.__dict__, **values})

    @property
    def is_rule(self) -> bool:
        return self.kind in RULE_KINDS

    @property
    def is_line(self) -> bool:
        return self.type in LINE_TYPES and self.type != self.note_type

    @property
    def is_log(self) -> bool:
        """Whether it tells of work done, and so mostly repeats the notes on its subjects."""
        return (self.type == "task" or self.type in LOG_TYPES) and layout.is_surface(self.path)

    @property
    def state_name(self) -> str:
        """How a later state says that it follows this one: by its task's file, or else by its words."""
        return layout.task_file_name(self.path) or f"{OUTSIDE_GIT}{claim_key(self.key)[:4]}"

    @property
    def identity(self) -> str:
        """Equal for the copies of one line, and for the pieces of one long note."""
        if self.is_line or self.type == "task":
            return f"{self.type}\n{self.project.casefold()}\n{self.key}"
        return f"{self.path}\n{self.key}" if self.is_log else self.path


class Claim:
    """Made at `path` and `line`. `key` is a line's `claim_key`, or a note's name. `link` is for verbs that need one."""

    __slots__ = ("at", "key", "line", "link", "path", "project", "verb")

    def __init__(self, verb: str, key: str, link: str, path: str, line: int, project: str, at: str) -> None:
        self.verb = verb
        self.key = key
        self.link = link
        self.path = path
        self.line = line
        self.project = project
        self.at = at


def claim_key(key: str) -> str:
    """How a claim names the lines that have this key. Two checksums, because hashlib is slow to import."""
    data = key.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def share_scope(project: str, other: str) -> bool:
    """What belongs to no project holds in all of them."""
    return not project or not other or project.casefold() == other.casefold()
