"""Folds one note into its twin, block by block. No word of either is lost, and no link is left behind."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from itertools import chain, count

from obsidian_memory.errors import Refused
from obsidian_memory.markdown.code_fences import CODE_SPAN, blank, blank_fences, fence_spans, split_at
from obsidian_memory.markdown.fields import LIST_KEYS, read_fields
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import Note, named_note, stem
from obsidian_memory.markdown.properties import Properties
from obsidian_memory.markdown.relink import Relink, canvas_targets, is_linkable, link_path, relink, repoint_canvas
from obsidian_memory.markdown.sections import (
    BLOCK_ID,
    Section,
    append_block,
    append_to_section,
    close_fence,
    heading_key,
    insert_block,
    read_sections,
)
from obsidian_memory.markdown.text import counted, one_line
from obsidian_memory.markdown.titles import title_key
from obsidian_memory.model.view_block import with_block
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.receipt import hide_names
from obsidian_memory.operations.retire import retire
from obsidian_memory.operations.writing import write_memory
from obsidian_memory.upkeep.doctor.findings import is_subject
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.edit import Outcome
from obsidian_memory.vault.vault import Vault, read_within_limit

# These say what a note is and where it stands in its chain, so each note keeps its own.
_OWN_FIELDS = ("type", "status", "updated", "title", "superseded_by")
# Only one note can answer to these.
_MOVED_FIELDS = ("aliases", "remote", "root_commit", "supersedes")

_ITEM = r"(?:[-*+]|\d{1,9}[.)]) "


def merge(vault: Vault, first: str, second: str, dry_run: bool) -> Outcome:
    private: set[str] = set()
    plan = partial(_plan, first=first, second=second, private=private)
    done = write_memory(vault, f"merge: {first} and {second}", plan, dry_run=dry_run, with_views=vault.has("memory"))
    return hide_names(done, private)


def _plan(draft: Draft, first: str, second: str, private: set[str]) -> None:
    """`private` gains the other files that may change, and must not be named."""
    notes = [draft.note(_find(draft, name)) for name in (first, second)]
    draft.edit.unshown |= draft.catalog.private_paths() | draft.catalog.private_task_files()
    private |= draft.edit.unshown - {note.path for note in notes}
    if _is_merged(draft, *notes):
        return
    _check(*notes)
    sources = {note.path: _linking(draft, note.path) for note in notes}
    kept, folded = sorted(notes, key=lambda note: (_drawbacks(draft, note), -len(sources[note.path])))
    # A project's view is rebuilt, not carried over.
    moved = Note(folded.path, _with_own_labels(with_block(_rebased(draft, folded, kept.path), ""), kept.text))
    _carry_fields(draft, kept.path, moved)
    draft.change(kept.path, partial(with_additions, moved))
    _leave_pointer(draft, folded)
    linking = sorted({*sources[folded.path], kept.path, folded.path})
    files = sum(_repoint(draft, path, folded, kept.path) for path in linking)
    today = draft.vault.context.today
    draft.add_to_field(kept.path, "supersedes", [draft.link(folded.path)] if is_linkable(folded.path) else [])
    retire(draft, folded.path, kept.path, today)
    draft.touch(kept.path, today)
    draft.edit.remark(f"kept {kept.path}; {folded.path} now points to it; repointed links in {counted(files, 'file')}")


def _find(draft: Draft, typed: str) -> str:
    file = draft.vault.context.path(typed)
    if os.path.isfile(file) and is_inside(file, draft.vault.root):
        return relative(file, draft.vault.root)
    name = named_note(typed).replace("\\", "/")
    entries = [entry for entry in draft.catalog.entries.values() if not entry.private]
    paths = [path for path in draft.scan.notes() if path == name]
    if not paths and "/" in name:
        paths = list(filter(None, [draft.resolver.resolve(name, "")]))
    paths = paths or [path for path in draft.scan.notes() if stem(path).lower() == stem(name).lower()]
    paths = paths or [entry.path for entry in entries if title_key(name) in entry.keys.split("\n")]
    if len(paths) > 1:
        raise Refused(f'several notes are named "{typed}".', f"Give one path: {'; '.join(sorted(paths)[:5])}")
    if not paths:
        by_title = {entry.title: entry.path for entry in entries}
        closest = "".join(f"\nclosest: {by_title[title]}" for title in get_close_matches(stem(name), by_title, 3))
        raise Refused(f'no note is named "{typed}".', f"Give a path or a title.{closest}")
    return paths[0]


def _linking(draft: Draft, path: str) -> set[str]:
    """The other notes and canvases that link to a note."""
    # However a link encodes the name, it holds the name's plain words.
    word = max(re.findall(r"[A-Za-z0-9]+", stem(path)), key=len, default="")
    query = "SELECT path, text FROM notes LEFT JOIN sources USING (id) WHERE text IS NULL OR text LIKE ?"
    canvases = ((other, None) for other in draft.scan.others if other.endswith(".canvas"))
    found = set()
    for source, stored in chain(draft.catalog.db.execute(query, (f"%{word}%",)), canvases):
        with suppress(OSError):
            text = with_block(stored or read_within_limit(draft.vault.file(source)), "")
            targets = canvas_targets(text) if source.endswith(".canvas") else (link.path for link in find_links(text))
            if not layout.is_unreviewed(source) and any(draft.resolver.resolve(to, source) == path for to in targets):
                found.add(source)
    return found - {path}


def _is_merged(draft: Draft, first: Note, second: Note) -> bool:
    for old, new in ((first, second), (second, first)):
        if any(draft.resolver.resolve(link, old.path) == new.path for link in old.superseded_by):
            draft.edit.remark(f"{old.path} already points to {new.path}")
            return True
    return False


def _check(first: Note, second: Note) -> None:
    if first.path == second.path:
        raise Refused(f"both names mean {first.path}.", "Give each note's path.")
    if first.private != second.private:
        raise Refused("only one of the two notes is private.", "Mark both or neither.")
    for note in (first, second):
        path = note.path
        plain = Note(layout.conflict_original(path) or path, "" if note.private else note.text)
        is_special = layout.is_generated(path) or layout.is_unreviewed(path) or not is_subject(plain)
        if is_special or not path.lower().endswith(".md"):
            raise Refused(f"{path} is not a note on one subject.", "Move its lines by hand.")
        if note.status == "superseded":
            raise Refused(f"{path} is superseded.", "Merge the note that replaced it.")


def _drawbacks(draft: Draft, note: Note) -> tuple[bool, bool, bool]:
    """What counts before links do, the worst first. An empty note may have drawn every link, but was never meant."""
    record = draft.catalog.record_at(note.path)
    is_badly_named = bool(record and record.copy_of) or not is_linkable(stem(note.path))
    return is_badly_named, not note.body.strip(), note.status == "archived"


def _rebased(draft: Draft, note: Note, new_home: str) -> str:
    """A note's text, with each link still leading where it did once the text stands in another folder."""
    moves = posixpath.dirname(note.path) != posixpath.dirname(new_home)
    changes = []
    for link in find_links(note.text):
        target = draft.resolver.resolve(link.path, note.path)
        climbs = moves and link.path.startswith("../")
        if not link.path and heading_key(link.fragment) == heading_key(note.title):
            changes.append(Relink(link, draft.resolver.shortest(new_home), ""))
        elif link.path and target and (climbs or target != draft.resolver.resolve(link.path, new_home)):
            changes.append(Relink(link, link_path(draft.resolver, link, new_home, target), link.fragment))
    return relink(note.text, changes)


def _with_own_labels(text: str, kept: str) -> str:
    """A label that the kept note defines otherwise would lead to that note's footnote, address or block."""
    taken, renamed = _definitions(kept), {}
    for label, definition in _definitions(text).items():
        if taken.get(label, definition) == definition:
            continue
        if not label.startswith("[^"):
            raise Refused(f"the two notes define {label} differently.", "Rename it in one, with the links to it.")
        names = (f"{label[:-1]}-{number}]" for number in count(2))
        renamed[label] = next(name for name in names if name not in (text + kept).lower())
    use = re.compile(rf"(?m){CODE_SPAN}|\[\^[^][\n]+\]")
    pieces = split_at(text, fence_spans(text))
    pieces[::2] = [use.sub(lambda found: renamed.get(found[0].lower(), found[0]), prose) for prose in pieces[::2]]
    return "".join(pieces)


def _definitions(text: str) -> dict[str, str]:
    """The line of each footnote, reference link and block id, by its label."""
    found = re.finditer(rf"(?m)^ {{0,3}}(\[[^][\n]+\]):.*|^.*({BLOCK_ID})", blank_fences(text))
    return {(each[1] or each[2]).strip().lower(): _words(each[0]) for each in found}


def _carry_fields(draft: Draft, path: str, other: Note) -> None:
    """Lists are joined and gaps filled. Where the two differ, the other value stays on the pointer."""
    kept = draft.note(path)
    spelt = {entry.key.lower(): entry.key for entry in other.properties.entries}

    def names_either(value: str) -> bool:
        return value.startswith("[") and draft.resolver.resolve(named_note(value), path) in (path, other.path)

    for key, value in other.fields.items():
        if key in _OWN_FIELDS or not value:
            continue
        if key in LIST_KEYS or (isinstance(value, list) and not isinstance(kept.fields.get(key, []), str)):
            draft.add_to_field(path, key, [item for item in other.list_field(key) if not names_either(item)])
        elif key not in kept.fields or (key == "created" and "" < other.date < kept.date):
            draft.set_field(path, spelt.get(key, key), _typed(value) if isinstance(value, str) else value)
        elif key == "source" and other.field(key) not in kept.text:
            draft.add_to_field(path, "related", other.list_field(key))
    related = draft.note(path).list_field("related")
    if any(map(names_either, related)):
        draft.set_field(path, "related", [item for item in related if not names_either(item)])
    if title_key(other.title) != title_key(kept.title):
        draft.add_to_field(path, "aliases", [other.title])


def _typed(value: str) -> str | bool | float:
    """Properties are read as text. A number or a switch must not come back in quotes."""
    if re.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{0,5}[1-9])?", value):
        return float(value) if "." in value else int(value)
    return {"true": True, "false": False}.get(value, value)


def _leave_pointer(draft: Draft, note: Note) -> None:
    draft.edit.write(note.path, without_words(note))
    for key in _MOVED_FIELDS:
        if note.list_field(key):
            draft.set_field(note.path, key, [])


def _repoint(draft: Draft, path: str, old: Note, new: str) -> bool:
    """Returns whether the file changed. One that cannot be edited still reaches the new note through the pointer."""
    try:
        text = draft.edit.read(path) or ""
    except Refused as error:
        draft.edit.remark(f"not repointed: {error}")
        return False
    change = partial(_repointed, draft, path, old, new)
    changed = repoint_canvas(text, old.path, new, change) if path.endswith(".canvas") else change(text)
    draft.edit.write(path, changed)
    return changed != text


def _repointed(draft: Draft, path: str, old: Note, new: str, text: str) -> str:
    changes = []
    for link in find_links(text):
        if link.path and draft.resolver.resolve(link.path, path) == old.path:
            is_title = heading_key(link.fragment) == heading_key(old.title)
            changes.append(Relink(link, link_path(draft.resolver, link, path, new), "" if is_title else link.fragment))
    return relink(text, changes)


def with_additions(other: Note, text: str) -> str:
    """Add each paragraph, list item and code block that the text lacks under the headings that it had.

    The same words under another heading say something else, as "Redis" does under "Chosen" and under "Rejected".
    """

    def additions(begin: int, end: int, present: Iterable[str]) -> str:
        known = {_words(block) for piece in present for block in _blocks(piece)}
        blocks = (block for block in _blocks(other.text[begin:end]) if not _is_fields(other, block))
        return close_fence("".join(block for block in blocks if _words(block) not in known) + "\n").strip("\n")

    def under(trail: tuple[str, ...]) -> list[Section]:
        return [section for section, its in _outline(Note(other.path, text)).items() if its == trail]

    sections = _outline(other)
    kept, end = Note(other.path, text), min((section.start for section in sections), default=len(other.text))
    if opening := additions(_title_end(other), end, [kept.body]):
        at = min((section.start for section in _outline(kept)), default=len(text))
        text = insert_block(text, at, opening)
    for section, trail in sections.items():
        same = under(trail)
        new = additions(section.body, section.own_end, (text[each.body : each.own_end] for each in same))
        if not same:
            at = next((parent.end for parent in under(trail[:-1])), len(text))
            text = insert_block(text, at, f"{other.text[section.start : section.body].strip()}\n\n{new}".strip())
        elif new:
            at, end = same[0].start, len(text[: same[0].own_end].rstrip("\n"))
            own = append_to_section(text[at:end] + "\n", (same[0].title,), new)
            text = text[:at] + own.rstrip("\n") + (text[end:] or "\n")
    return text


def _outline(note: Note) -> dict[Section, tuple[str, ...]]:
    """Each section below the title, with the headings that lead to it."""
    start, outline = _title_end(note), {}
    above: list[Section] = []
    for section in (section for section in read_sections(note.text) if section.start >= start):
        above = [*(each for each in above if each.end > section.start), section]
        outline[section] = tuple(heading_key(each.title) for each in above)
    return outline


def without_words(note: Note) -> str:
    """What stays of a note whose words have moved: its title, and its fields wherever it keeps them."""
    start = _title_end(note)
    text = note.text[:start]
    if start == note.properties.end:
        text = append_block(text, f"# {stem(note.path)}")
    for block in _blocks(note.text[start:]):
        if _is_fields(note, block):
            text = append_block(text, block.strip())
    return text


def _title_end(note: Note) -> int:
    """Where a note's own words start: after its properties and its title."""
    first = next(iter(read_sections(note.text)), None)
    is_title = first and first.level == 1 and not note.text[note.properties.end : first.start].strip()
    return first.body if first and is_title else note.properties.end


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs and top-level list items, whole, with the blank lines after them. A fence is never split."""
    spans = fence_spans(text)
    # The first character of a fence stays, so that one at the margin can start a block.
    visible = blank(text, [(start + 1, end) for start, end in spans])
    starts = [found.start() for found in re.finditer(rf"(?m)(?<=\n\n)\S|^{_ITEM}|^#{{1,6}} ", visible)]
    starts += [found.end() for found in re.finditer(r"(?m)^#{1,6} .*\n", visible)]
    cuts = sorted({0, *starts, len(text)})
    return (text[start:end] for start, end in zip(cuts, cuts[1:]))


def _words(block: str) -> str:
    """In code, the indentation counts too."""
    words = re.sub(f"^{_ITEM}", "", block)
    return words.strip() if fence_spans(block) else one_line(words)


def _is_fields(note: Note, block: str) -> bool:
    """Whether a block is only the `Status: active` lines of a note without properties."""
    lines = block.strip().split("\n")
    return not note.properties.end and all(read_fields(line, Properties("")) for line in lines)
