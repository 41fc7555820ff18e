"""What a note says of itself. No property is needed: each has a fallback."""

from __future__ import annotations

import re

from obsidian_memory.markdown.code_fences import CODE_SPAN, fence_spans, restore, split_at
from obsidian_memory.markdown.dates import date_in_name, day_named, parse_date
from obsidian_memory.markdown.fields import read_fields
from obsidian_memory.markdown.properties import STATUSES, TRUE_WORDS, Properties, as_list
from obsidian_memory.markdown.text import heading_text

NOTE_TYPES = ("reference", "lesson", "concept", "entity", "person", "area", "synthesis")
# Notes that tell of work done, and mostly repeat the notes on its subjects.
LOG_TYPES = ("day", "project")
RETIRED = ("superseded", "archived", "withdrawn", "rejected", "deprecated")
# Other words for those. An earlier plugin left "ingested" on its summaries of sessions.
_RETIRED_BY_WORD = {
    **{status: status for status in RETIRED},
    **dict.fromkeys(("superceded", "replaced", "已取代", "已被取代"), "superseded"),
    **dict.fromkeys(("archive", "ingested", "obsolete", "outdated", "retired", "归档", "已归档"), "archived"),
    **dict.fromkeys(("cancelled", "canceled", "abandoned", "废弃", "已废弃", "已撤回"), "withdrawn"),
}
# One word, perhaps as a tag or a link, after an emoji, or before a date or a remark.
_STATUS_WORD = r"\W*([^\W\d_]+)(?:$| *[^\w ]| +(?:\d|(?:by|on|in|since)\b))"
_NO_NOTE = ("none", "n/a", "-", "无")
_FOLDER_TYPES = {"decisions": "decision", "bugs": "bug", "projects": "project", "inbox": "proposal"}
_ROOT_TYPES = {"MEMORY": "profile", "SESSION-STATE": "state", "working-buffer": "buffer", "memory-capture": "capture"}
# Notion ends a name with the page's id, and exporters of Apple Notes with a UUID.
_EXPORT_ID = r"(?<=\S)[ _-]\(?(?:[0-9a-f]{32}|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))\)?$"
# The backslashes that `escaping` adds, known by what stands around them. Any other was typed.
_ADDED_BACKSLASH = (
    r"\\(?=`|<[A-Za-z/!?%]|[(（] ?(?i:importan)|\\$|\[\\\[|\[[^]\n]*\][(\]])|(?<=%)\\(?=%)|(?<=\$)\\(?=\$)"
    r"|(?<=[!*\[])\\(?=\[)|(?<!\S)\\(?=[#>^~]|[-*+_=]+(?!\S)|\[(?![^]\n]*\\\]))|(?<=\d)\\(?=[.)] )"
)
_NOT_PRIVATE = ("", "false", "no", "off", "0", "n", "null", "~", "none", "否")
_PRIVATE_PROPERTY = r"""(?im)(?:^|[{,])[^\w\n#]*private["'*\t ]*(?:[:=：]+|(?=true))(.*)"""
_PRIVATE_LINE = r"(?im)^([ \t]*(?:[-*+>] )?)\ufeff?\**private\** ?(::|[:=：])\**(.*)"
_HEAD_SIZE = 4000


def stem(path: str) -> str:
    """A note's name as a link spells it."""
    name = path.rpartition("/")[2]
    return name[:-3] if name[-3:].lower() == ".md" else name


def plain_name(path: str) -> str:
    """A note's name without what another app's export did to it: an id, or Logseq's `___` for `/` and %3A for `:`."""
    name = stem(path)
    if len(name) > 32:
        name = re.sub(_EXPORT_ID, "", name)
    if "%" in name or "___" in name:
        name = re.sub(r"%(2[0235AF]|3[ACEF]|5C|7C)", lambda code: chr(int(code[1], 16)), name)
        name = re.sub(r"(?<=[^_])___(?=[^_])", "/", name)
    return name


def named_note(value: str) -> str:
    """The note that a field names, whether as `[[folder/Note#part|text]]`, `[text](Note.md)` or bare."""
    value = value.strip()
    if value.startswith("[[") and value.endswith("]]"):
        return value[2:-2].partition("|")[0].partition("#")[0].strip()
    if value.startswith("[") and value.endswith(")") and "](" in value:
        return value[:-1].partition("](")[2].strip("<>").partition("#")[0].replace("%20", " ")
    return value


def unescape(markdown: str) -> str:
    """A name or a heading as it is rendered: without any escape, whoever wrote it."""
    return restore(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown) if "\\" in markdown else markdown)


def as_typed(markdown: str) -> str:
    """Someone's words, or an excerpt of them, as they were before `escaping`. Their own backslashes stay."""
    if "\\" not in markdown:
        return restore(markdown)
    pieces = split_at(markdown, fence_spans(markdown))
    added = re.compile(f"(?m){CODE_SPAN}|{_ADDED_BACKSLASH}")
    pieces[::2] = [added.sub(lambda found: found[0] if found[1] else "", prose) for prose in pieces[::2]]
    return restore("".join(pieces))


class Note:
    """Dates are ISO or "". `project` is a project page's name. `supersedes` and `superseded_by` hold link paths."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.properties = Properties(text)
        self.fields = read_fields(text, self.properties)
        name = plain_name(path)
        self.title = self.field("title") or _title(text if self.properties.misplaced else self.body) or name
        self.type = self.field("type").lower() or _fallback_type(path, name)
        created = parse_date(self.field("created")) or parse_date(self.field("date"))
        self.date = created or date_in_name(name) or day_named(name)
        self.updated = parse_date(self.field("updated")) or self.date
        self.revisit_after = parse_date(self.field("revisit_after"))
        self.project = stem(path) if self.type == "project" else stem(named_note(self.field("project")))
        self.supersedes = self._named_notes("supersedes")
        self.superseded_by = self._named_notes("superseded_by")
        self.status = _status(self.field("status").lower() or "active")
        if self.status.startswith("superseded") or (
            self.superseded_by and self.status not in ("archived", "withdrawn")
        ):
            self.status = "superseded"
        self.private = _is_private(text, self.properties)

    def field(self, key: str) -> str:
        value = self.fields.get(key, "")
        return (value if isinstance(value, str) else value[0] if value else "").strip()

    def list_field(self, key: str) -> list[str]:
        return list(filter(None, map(str.strip, as_list(self.fields[key])))) if key in self.fields else []

    def _named_notes(self, key: str) -> list[str]:
        return [named_note(value) for value in self.list_field(key) if value.lower() not in _NO_NOTE]

    @property
    def body(self) -> str:
        return self.text[self.properties.end :]

    @property
    def aliases(self) -> list[str]:
        return self.list_field("aliases") + self.list_field("alias")

    @property
    def files(self) -> list[str]:
        """Without the marks of code or of a link. Obsidian's editor keeps "a.py, b.py" as one text."""
        typed = self.fields.get("files", "")
        names = typed.split(", ") if isinstance(typed, str) else typed
        return [file for name in names if (file := named_note(name).strip("`"))]

    @property
    def tags(self) -> list[str]:
        """The tags in its properties, in lower case and without `#`."""
        typed = " ".join(self.list_field("tags") + self.list_field("tag"))
        return typed.replace(",", " ").replace("#", " ").lower().split()


def _status(typed: str) -> str:
    found = None if typed in STATUSES else re.match(_STATUS_WORD, typed)
    return _RETIRED_BY_WORD.get(found[1], typed) if found else typed


def _title(text: str) -> str:
    line = text.lstrip().partition("\n")[0]
    return unescape(heading_text(line)) if line[:1] == "#" and line[1:2].isspace() else ""


def _fallback_type(path: str, name: str) -> str:
    folders = path.lower().split("/")[:-1]
    for folder in reversed(folders):
        if folder in _FOLDER_TYPES and (folder != "inbox" or folders[0] == "memory"):
            return _FOLDER_TYPES[folder]
    if not folders and name in _ROOT_TYPES:
        return _ROOT_TYPES[name]
    return "day" if day_named(name) or (folders[:1] == ["memory"] and date_in_name(name[:10])) else "note"


def _is_private(text: str, properties: Properties) -> bool:
    """Whether a note says `private` with anything but a plain no. A slip in saying so must not publish the note."""
    head = text[: properties.end + _HEAD_SIZE]
    if "private" not in head.lower():
        return False
    body = f"\n{head[properties.end :]}".partition("\n## ")[0].partition("```")[0]
    block = head[: properties.end] or (body if properties.error else "")
    # Every command reads VAULT.md, which speaks of the property. It is spared compiling the patterns.
    has_line = any(line.lstrip(" \t-*+>\ufeff")[:7].lower() == "private" for line in body.split("\n"))
    values = [
        *as_list(properties.values.get("private", "")),
        *(re.findall(_PRIVATE_PROPERTY, block) if "private" in block.lower() else ()),
    ]
    for indent, colon, value in re.findall(_PRIVATE_LINE, body) if has_line else ():
        # Elsewhere than on a field line, "Private: 10.0.0.0/8" is prose.
        is_field = colon == "::" or not (indent or properties.end)
        if is_field or (not indent.isspace() and value.strip(" *`.").lower() in TRUE_WORDS):
            values.append(value)
    return any(re.split("[#,}]", value)[0].strip(" \t\"'*`.").lower() not in _NOT_PRIVATE for value in values)
