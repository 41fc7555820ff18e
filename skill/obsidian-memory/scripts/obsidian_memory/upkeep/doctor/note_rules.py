"""The rules that one note decides by itself. A fault in its properties comes with its repair, where there is only one.

`count_written` applies them to what one write changed. It needs no index, so its cost does not grow with the vault.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from obsidian_memory.markdown.code_fences import blank, fence_spans
from obsidian_memory.markdown.dates import parse_date
from obsidian_memory.markdown.escaping import LOG_LINES, pasted_log, pasted_transcript
from obsidian_memory.markdown.fields import LIST_KEYS
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.properties import (
    STATUSES,
    BadProperties,
    Properties,
    join_repeated,
    set_property,
    split_comment,
    write_scalar,
)
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.sections import heading_key, read_sections
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.wording import STATE_SECTIONS, spellings
from obsidian_memory.model.facts import read_facts
from obsidian_memory.model.reading import has_conflict_markers
from obsidian_memory.model.view_block import blank_block
from obsidian_memory.search.lookup import file_key
from obsidian_memory.upkeep.doctor.findings import Finding, is_claim, is_memory_note
from obsidian_memory.upkeep.doctor.links import LinkChecker, checked_links
from obsidian_memory.vault import layout

if TYPE_CHECKING:
    from obsidian_memory.vault.edit import Outcome

# OpenClaw loads the first 20,000 characters of MEMORY.md, and Claude Code the first 200 lines.
MEMORY_CHARACTERS = 20_000
MEMORY_LINES = 200

_SOURCE_KEYS = ("source", "sources", "url", "files")
_SOURCE_IN_BODY = r"(?im)https?://|\[\[(?:memory/)?\d{4}-\d\d-\d\d|^[^\w\n]*(?:sources?|来源|kaynaklar)\b"
_MANUAL = ("manual", "manuel")
_NOT_IN_REPOSITORY = r"^(?:[/~\\]|\.\./|\w+:[/\\])|[*?\x00-\x1f]"

_DATES = ("created", "updated", "revisit_after")
_JOINABLE = LIST_KEYS | {"status", "created", "updated"}
_UNQUOTED_LINK = r"([ \t]*(?:[\w -]+:|-)[ \t]+)(\[\[[^\[\]]+\]\])([ \t]*(?: #.*)?)"
_MAX_REPAIRS = 200


def count_written(outcome: Outcome, resolver: Resolver) -> dict[str, int]:
    """The faults in the notes that a finished write left, by rule. `resolver` is its draft's, which knows them."""
    vault = outcome.vault

    @cache
    def read(path: str) -> Note | None:
        try:
            return Note(path, vault.read(path) or "")
        except OSError:
            return None

    checker = LinkChecker(vault, resolver.resolve, read)
    rules: list[str] = []
    for path, action in outcome.changes:
        is_ours = path.endswith(".md") and is_memory_note(path) and action != "deleted"
        whole = read(path) if is_ours and not (layout.is_generated(path) or layout.is_unreviewed(path)) else None
        if whole and not whole.private:
            note = Note(path, blank_block(whole.text))
            rules += (each.rule for each in (*property_findings(note, vault.frontmatter), *text_findings(note)))
            rules += (checker.follow(link)[1] for link in checked_links(path, note.text))
    return dict(Counter(filter(None, rules)))


def text_findings(note: Note) -> Iterator[Finding]:
    path, text = note.path, note.text
    if has_conflict_markers(text):
        line = ("\n" + text).partition("\n<<<<<<< ")[0].count("\n") + 1
        yield Finding("conflict-markers", path, line, "", "holds git's conflict markers")
    if not is_memory_note(path):
        return
    for line, fault in read_facts(text)[1]:
        yield Finding("malformed-fact", path, line, "", fault)
    if line := pasted_transcript(text):
        yield Finding("pasted-transcript", path, line, "", "holds a pasted chat")
    if line := pasted_log(_without_quoted_errors(text) if note.type == "bug" else text):
        yield Finding("pasted-log", path, line, "", "holds a pasted log")
    if path == layout.STATE:
        yield from _state_headings(text)
    if path == layout.PROFILE and (len(text) > MEMORY_CHARACTERS or text.count("\n") > MEMORY_LINES):
        size = f"{len(text):,} characters in {len(text.splitlines()):,} lines"
        yield Finding("oversized-memory", path, 1, "", f"{size}; keep within {MEMORY_CHARACTERS:,} and {MEMORY_LINES}")


def source_findings(note: Note) -> Iterator[Finding]:
    """A manual source only says that someone typed the note. An earlier plugin writes it in Turkish."""
    values = [value.lower() for key in _SOURCE_KEYS for value in note.list_field(key)]
    is_sourced = any(value not in _MANUAL for value in values)
    if (values or is_claim(note.path)) and not is_sourced and not re.search(_SOURCE_IN_BODY, note.body):
        message = "its source is manual, and it lists no sources" if values else "names no source"
        yield Finding("unsourced", note.path, note.properties.line_of("source"), "", message)


def pending_findings(note: Note) -> Iterator[Finding]:
    """What a note of ours will be found for once the `target` date is old enough, or the `target` file is gone."""
    path, line_of = note.path, note.properties.line_of
    if due := note.revisit_after:
        yield Finding("overdue-review", path, line_of("revisit_after"), due, f"was to be revisited after {due}")
    # A fixed bug stays fixed, however long ago that was, and work on a project leaves its page alone.
    elif note.status == "active" and note.updated and is_claim(path) and note.type != "bug":
        rule = "review-due" if note.type == "decision" else "stale-note"
        yield Finding(rule, path, line_of("updated"), note.updated, f"active, and untouched since {note.updated}")
    for file in filter(None, dict.fromkeys(map(cited_file, note.files))):
        yield Finding("missing-file", path, line_of("files"), file, f"cites {file}, which is not in the repository")


def cited_file(typed: str) -> str:
    """The file's path without a line or a symbol, or "" for a URL, a pattern or a place outside the repository."""
    return "" if re.search(_NOT_IN_REPOSITORY, typed) else file_key(re.split(r"#|:(?=\S)", typed.strip("`"))[0])


def _without_quoted_errors(text: str) -> str:
    """A bug's note quotes a few lines each time that the bug returns, and those do not add up to a pasted log."""
    return blank(text, [(start, end) for start, end in fence_spans(text) if text.count("\n", start, end) <= LOG_LINES])


def _state_headings(text: str) -> Iterator[Finding]:
    allowed = {heading_key(name): key for key in STATE_SECTIONS for name in spellings(key)}
    sections = read_sections(text)
    level = next((section.level for section in sections if heading_key(section.title) in allowed), 2)
    seen = set()
    for section in sections:
        key = allowed.get(heading_key(section.title))
        is_title = section is sections[0] and section.level == 1 and not key
        if section.level <= level and not is_title and (not key or key in seen):
            title = shorten(section.title, 60)
            yield Finding("state-heading", layout.STATE, section.line, title, f'"{title}" is a sixth heading')
        seen.add(key)


class _Fault(NamedTuple):
    rule: str
    line: int
    message: str
    target: str = ""
    mend: Callable[[str], str] | None = None


def property_findings(note: Note, frontmatter: bool) -> Iterator[Finding]:
    # Any date will do to tell whether a repair is possible.
    for fault in _faults(note, frontmatter, "2000-01-01"):
        fixable = _mended(note.text, fault) != note.text
        yield Finding(fault.rule, note.path, fault.line, fault.target, fault.message, fixable)


def mend_properties(path: str, text: str, frontmatter: bool, saved_on: str) -> str:
    """`saved_on` is the file's date, which stands in for `created` when the note gives no other."""
    for _ in range(_MAX_REPAIRS):
        results = (_mended(text, fault) for fault in _faults(Note(path, text), frontmatter, saved_on))
        better = next((result for result in results if result != text), None)
        if better is None:
            break
        text = better
    return text


def _mended(text: str, fault: _Fault) -> str:
    try:
        return fault.mend(text) if fault.mend else text
    except BadProperties:
        return text


def _faults(note: Note, frontmatter: bool, saved_on: str) -> Iterator[_Fault]:
    properties = note.properties
    is_ours = is_memory_note(note.path)
    # A template's placeholders are not YAML until it is filled in, and a user's note may just start with a rule.
    head = note.text[: properties.end]
    if not is_ours and (not properties.entries or properties.misplaced or not head or "{{" in head or "<%" in head):
        return
    if error := properties.error:
        yield _Fault("bad-properties", error.line, error.reason, mend=partial(_quote_value, line=error.line))
    elif properties.repeated:
        entry = properties.repeated[0]
        join = partial(join_repeated, keys=_JOINABLE)
        yield _Fault("bad-properties", entry.line, f"`{entry.key}` is given twice", entry.key, join)
    elif properties.misplaced:
        yield _Fault("bad-properties", 1, "Obsidian reads properties only from line 1", mend=_move_to_top)
    elif note.field("status").lower() == "ingested" and properties.end:
        # An earlier plugin left this on its summaries of sessions, anywhere in the vault, and meant "archived".
        archive = partial(set_property, key="status", value="archived")
        yield _Fault("unknown-status", properties.line_of("status"), '"ingested" means archived', "ingested", archive)
    elif is_ours:
        yield from _value_faults(note)
        if is_claim(note.path) and frontmatter:
            yield from _missing(note, saved_on)


def _value_faults(note: Note) -> Iterator[_Fault]:
    line_of = note.properties.line_of
    for number, line in enumerate(note.text[: note.properties.end].split("\n"), 1):
        if "[[" in line and (found := re.fullmatch(_UNQUOTED_LINK, line)):
            quote = partial(_with_quotes, line=number, parts=found.groups())
            yield _Fault("bad-properties", number, "a link needs quotes here", mend=quote)
    tags = note.properties.values.get("tags")
    if isinstance(tags, str) and "," in tags:
        listed = partial(set_property, key="tags", value=tags.replace(",", " ").replace("#", " ").split())
        yield _Fault("bad-properties", line_of("tags"), "`tags` must be a list", "tags", listed)
    # Without properties, a line of prose such as "Status: waiting for Ana" would pass for a field.
    if not note.properties.end and not is_claim(note.path):
        return
    for key in _DATES:
        if note.field(key) and not parse_date(note.field(key)):
            yield _Fault("bad-properties", line_of(key), f"`{key}` is not a clear date; write YYYY-MM-DD", key)
    status = note.field("status")
    if note.status not in STATUSES:
        yield _Fault("unknown-status", line_of("status"), f'unknown status "{status[:40]}"', status[:40])
    elif note.status == "superseded" and status.lower() in ("active", "draft") and note.properties.end:
        retire = partial(set_property, key="status", value="superseded")
        yield _Fault("broken-chain", line_of("status"), f"has a successor but is still {status.lower()}", mend=retire)


def _missing(note: Note, saved_on: str) -> Iterator[_Fault]:
    wanted = {"type": note.type, "status": note.status, "created": note.date or note.updated or saved_on}
    missing = {key: value for key, value in wanted.items() if not note.field(key)}
    if missing:
        # A new block would hide the fields that the note keeps on body lines.
        mend = partial(_add, values=missing) if note.properties.end or not note.fields else None
        yield _Fault("missing-properties", 1, f"lacks {', '.join(missing)}", ", ".join(missing), mend)


def _add(text: str, values: dict[str, str]) -> str:
    for key, value in values.items():
        text = set_property(text, key, value)
    return text


def _quote_value(text: str, line: int) -> str:
    """Quote a one-line value that YAML rejects as it stands, such as `title: Plan: two`."""
    properties = Properties(text)
    found = re.fullmatch(r"( *[\w -]+: +)([^\s\"'\[].*)", text.split("\n")[line - 1])
    if not found or not properties.end or not any(e.line == e.last_line == line for e in properties.entries):
        return text
    return _with_quotes(text, line, (found[1], *split_comment(found[2])))


def _with_quotes(text: str, line: int, parts: tuple[str, ...]) -> str:
    lines, (key, value, comment) = text.split("\n"), parts
    lines[line - 1] = key + write_scalar(value) + comment
    return "\n".join(lines)


def _move_to_top(text: str) -> str:
    start, end = text.index("\n---") + 1, Properties(text).end
    block, title = text[start:end].removesuffix("\n"), text[:start].strip()
    return f"{block}\n" + (f"\n{title}\n" if title else "") + text[end:]
