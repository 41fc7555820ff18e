"""A note's fields, wherever it keeps them: in properties or, without those, on `Status: active` lines near the top."""

from __future__ import annotations

import re
from collections.abc import Mapping

from obsidian_memory.markdown.code_fences import defuse, restore
from obsidian_memory.markdown.properties import (
    Properties,
    as_list,
    check_editable,
    join_values,
    set_property,
    write_properties,
    write_scalar,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from obsidian_memory.markdown.properties import NewValue, Value

LIST_KEYS = frozenset(
    {"tags", "aliases", "files", "keywords", "related", "supersedes", "superseded_by", "remote", "root_commit", "stack"}
)
_NOTE_KEYS = {"type", "status", "created", "updated", "date", "source", "project", "confidence", "revisit_after"}
_VAULT_KEYS = {"format", "subject", "language", "scope"}
_PLACE_KEYS = {"branch", "commit", "part_of", "folder"}
KEYS = LIST_KEYS | _NOTE_KEYS | _VAULT_KEYS | _PLACE_KEYS | {"private"}
# Obsidian's Properties editor takes any name.
_OTHER_NAMES = {key.replace("_", gap): key for key in ("superseded_by", "revisit_after") for gap in (" ", "-", "")}
_LOGSEQ_KEYS = ("title", "alias")
_LINE = r"(?m)^(?:[-*+] )?\**([A-Za-z][A-Za-z_ ]{2,13})\**::?\**[ \t]+(\S.*)$"
_HEAD_SIZE = 4000


def _field_lines(text: str) -> list[tuple[str, re.Match[str]]]:
    head = "" if text.startswith("## ") else text[:_HEAD_SIZE].partition("\n## ")[0].partition("```")[0]
    if ":" not in head:
        return []
    named = ((found[1].lower().replace(" ", "_"), found) for found in re.finditer(_LINE, head))
    return [(key, found) for key, found in named if key in KEYS or (key in _LOGSEQ_KEYS and "::" in found[0])]


def read_fields(text: str, properties: Properties) -> dict[str, Value]:
    if not properties.end and not properties.error:
        return _read_field_lines(text)
    fields = dict(properties.values)
    for name in filter(_OTHER_NAMES.__contains__, properties.values):
        key, value = _OTHER_NAMES[name], fields.pop(name)
        fields[key] = join_values(key, fields[key], value) if fields.get(key) else value
    return fields


def _read_field_lines(text: str) -> dict[str, Value]:
    fields: dict[str, Value] = {}
    for key, found in _field_lines(text):
        typed = restore(found[2]).strip()
        value: Value = typed
        if key in LIST_KEYS or key == "alias":
            value = [item.strip().strip("`") for item in re.findall(r"\[\[[^][]*\]\]|[^,\s][^,]*", typed)]
        fields[key] = join_values(key, fields[key], value) if key in fields else value
    return fields


def field_block(text: str) -> re.Match[str] | None:
    """In group 1, the field lines of a note without properties, provided that they stand as we write them."""
    block = re.match(r"# .*\n\n(?:>.*\n+)*(Type: .*\n(?:.+\n)*)", text)
    return block if block and len(_field_lines(block[1])) == block[1].count("\n") else None


def _field_line(key: str, value: NewValue) -> str:
    shown = ", ".join(value) if isinstance(value, list) else value if isinstance(value, str) else write_scalar(value)
    return f"{key.replace('_', ' ').capitalize()}: {defuse(shown)}"


def write_note(title: str, fields: Mapping[str, NewValue], body: str, frontmatter: bool) -> str:
    """A whole new note. `title` and `body` are Markdown."""
    if frontmatter:
        parts = [write_properties(fields).rstrip("\n"), f"# {title}"]
    else:
        lines = [_field_line(key, value) for key, value in fields.items() if key in KEYS and value not in ("", [])]
        parts = [f"# {title}", "\n".join(lines)]
    return "\n\n".join(part for part in [*parts, body.strip("\n")] if part) + "\n"


def set_field(text: str, key: str, value: NewValue, frontmatter: bool) -> str:
    """Set a field where the note keeps its fields. `frontmatter` decides only for a note that has none yet."""
    properties = Properties(text)
    check_editable(properties)
    lines = [] if properties.end else _field_lines(text)
    if properties.end or (frontmatter and not lines):
        return set_property(text, key, value)
    line = _field_line(key, value)
    for name, found in lines:
        if name == key:
            return text[: found.start(2)] + line.partition(": ")[2] + text[found.end(2) :]
    if lines:
        at = lines[-1][1].end()
        return f"{text[:at]}\n{line}{text[at:]}"
    title, _, rest = text.partition("\n")
    return f"{title}\n\n{line}\n{rest}" if title.startswith("# ") else f"{line}\n\n{text}"


def add_to_field(text: str, key: str, items: list[str], frontmatter: bool) -> str:
    known = as_list(read_fields(text, Properties(text)).get(key, ""))
    new = [item for item in dict.fromkeys(items) if item not in known]
    return set_field(text, key, known + new, frontmatter) if new else text
