"""Which note an item of a closeout is: one that exists, or a new one. A near-duplicate title is refused."""

from __future__ import annotations

from difflib import get_close_matches
from typing import NamedTuple

from obsidian_memory.errors import Refused
from obsidian_memory.index.catalog import Entry
from obsidian_memory.index.repository import IN_REPOSITORY, read_renames, replaced_documents
from obsidian_memory.markdown.note import RETIRED, named_note, stem
from obsidian_memory.markdown.titles import (
    content_words,
    is_abbreviation,
    nearly_same,
    one_word_apart,
    title_key,
    title_words,
)
from obsidian_memory.model.records import Record
from obsidian_memory.operations.closeout.shape import Request
from obsidian_memory.operations.draft import Draft
from obsidian_memory.operations.handles import BY_TITLE, fitting, repository_document, the_one
from obsidian_memory.vault import layout
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.project import projects_in_force, projects_in_reach

FOLDERS = {"decision": layout.DECISIONS, "bug": layout.BUGS}


class Placement(NamedTuple):
    """`replaces` are the notes that it supersedes, and `related` those with a similar title that it is not."""

    path: str
    is_new: bool
    replaces: list[str]
    related: list[str]
    # The facts, loops and states that it supersedes.
    replaced_lines: list[Record]


def place(draft: Draft, kind: str, item: Request, project: str, date: str, already_linked: set[str]) -> Placement:
    """`already_linked` are the notes that an earlier closeout of this same task wrote."""
    title = item["title"]
    peers = _peers(draft, kind, project)
    namesakes = _named(peers, title)
    # The newest wins, so that a repeat finds the note it made and not the one that it replaced.
    own = next((entry for entry in namesakes if entry.path in already_linked), None)
    # One that has been replaced since replaces nothing more. Its title may by now name its own successor.
    names = [] if own and own.status in RETIRED else item.get("supersedes", [])
    olds = [_superseded(draft, name, project, own) for name in names]
    replaces = [old for old in olds if isinstance(old, str)]
    lines = [old for old in olds if isinstance(old, Record) and draft.catalog.standing.is_current(old)]
    live = [entry for entry in namesakes if entry.status not in RETIRED and entry.path not in replaces]
    if existing := own or next(iter(live), None):
        _refuse_forks(draft, replaces, existing.path)
        return Placement(existing.path, False, replaces, [], lines)
    _refuse_forks(draft, replaces, "")
    if namesakes and not replaces and not item.get("distinct") and _successors(draft, namesakes[0].path):
        end = _current_end(draft, namesakes[0].path)
        if draft.note(end).status != "withdrawn":
            raise Refused(
                f'"{title}" was superseded; "{stem(end)}" holds now.',
                f'To return to it, add "supersedes": "{stem(end)}".',
            )
    twins, lookalikes = _similar([entry for entry in peers if entry.path not in replaces], title)
    if twins and not item.get("distinct"):
        raise Refused(
            f'"{title}" nearly matches {twins[0]}.',
            f"To add to that note, use its title; "
            f'to replace it, add "supersedes": "{stem(twins[0])}"; if the subject differs, add "distinct": true.',
        )
    if elsewhere := _own_notes_named(draft, title):
        draft.edit.remark(f"similar note exists: {elsewhere[0]}; linked as related")
    elif lookalikes and not item.get("distinct"):
        draft.edit.remark(f"similar note exists: {lookalikes[0]}; if it is the same subject, `merge` them")
    qualifiers = (date,) if namesakes else (project, kind)
    return Placement(
        draft.new_path(FOLDERS.get(kind, layout.NOTES), title, *qualifiers), True, replaces, twins + elsewhere, lines
    )


def _peers(draft: Draft, kind: str, project: str) -> list[Entry]:
    """The notes of this kind that the project may add to."""
    is_kind = (
        f"type = '{kind}'" if kind in FOLDERS else f"type NOT IN {(*FOLDERS, 'day', 'project', 'profile', 'vault')}"
    )
    return draft.catalog.entries_where(f"{is_kind} AND NOT private AND (project IN ('', ?1) OR ?1 = '')", project)


def _named(entries: list[Entry], title: str) -> list[Entry]:
    """Those with this title, current ones first, then the newest."""
    key = title_key(title)
    # The first test is the quick one; there can be thousands of entries.
    named = [entry for entry in entries if key in entry.keys and key in entry.keys.split("\n")]
    return sorted(named, key=lambda entry: (entry.status not in RETIRED, entry.date, entry.path), reverse=True)


def _similar(entries: list[Entry], title: str) -> tuple[list[str], list[str]]:
    """The current notes that probably have this title's subject, and those that only might."""
    words = content_words(title)
    twins, lookalikes = [], []
    for entry in entries:
        others = entry.words.split()
        if len(words.symmetric_difference(others)) > 2 or entry.status in RETIRED:
            continue
        other = frozenset(others)
        if nearly_same(words, other) or is_abbreviation(words, other):
            twins.append(entry.path)
        elif len(words & other) > 1 and one_word_apart(words, other):
            lookalikes.append(entry.path)
    return twins, lookalikes


def _own_notes_named(draft: Draft, title: str) -> list[str]:
    """The user's notes with this name, which we may not edit."""
    key, clue = title_key(title), max(title_words(title), key=len, default="\0")
    candidates = (path for path in draft.scan.notes() if clue in path.casefold() and not layout.is_surface(path))
    return [path for path in candidates if title_key(stem(path)) == key and not layout.is_unreviewed(path)][:1]


def _superseded(draft: Draft, name: str, project: str, own: Entry | None) -> str | Record:
    """The note that a `supersedes` value names, by title or by path; or else the line that it names."""
    entries = [entry for entry in draft.catalog.entries.values() if _can_be_superseded(entry) and entry is not own]
    target = named_note(name)
    by_path = _linked_note(draft, target, entries)
    named = _named(entries, target)
    reach = projects_in_reach(draft.vault, project)
    near = [entry for entry in named if entry.project in ("", project)] or named
    if by_path and ("/" in target or target.endswith(".md") or not near):
        return by_path
    paths = "; ".join(entry.path for entry in near[:5])
    if len({entry.project for entry in near}) > 1 and not (project and near[0].project in ("", project)):
        raise Refused(f'"supersedes": several notes are named "{name}".', f"Give one path: {paths}")
    if near and project and near[0].project not in ("", *reach):
        raise Refused(
            f'"supersedes": "{name}" belongs to another project, {near[0].project}.',
            f'To retire it there too, give its path: {paths}. Otherwise list it under "rejected".',
        )
    if near:
        return near[0].path
    theirs = [path for path, title in draft.catalog.titles() if title_key(title) == title_key(target)]
    if len(theirs) > 1:
        raise Refused(f'"supersedes": several notes are named "{name}".', f"Give one path: {'; '.join(theirs[:5])}")
    if theirs:
        return theirs[0]
    if found := [(rank, record) for rank, record in fitting(draft.catalog, name, reach) if rank[0] <= BY_TITLE]:
        record = the_one(name, found)
        return record if record.is_line or record.type == "task" else record.path
    if document := repository_document(draft.vault.context, target):
        return IN_REPOSITORY + document
    paths_by_title = {entry.title: entry.path for entry in entries}
    closest = "".join(
        f"\nclosest: {paths_by_title[title]}" for title in get_close_matches(target, paths_by_title, 3, 0.45)
    )
    raise Refused(
        f'"supersedes": no note is named "{name}".',
        f'Give a title or path from `recall`; if it was never recorded, list it under "rejected".{closest}',
    )


def _can_be_superseded(entry: Entry) -> bool:
    return entry.type not in ("day", "project", "vault") and entry.path != layout.PROFILE


def _linked_note(draft: Draft, target: str, entries: list[Entry]) -> str:
    """Where a link leads, if that is one of these entries or a note of the user's own; else ""."""
    path = (draft.resolver.resolve(target, "") if target else None) or ""
    is_users_own = path.endswith(".md") and not layout.is_surface(path)
    return path if is_users_own or any(entry.path == path for entry in entries) else ""


def _successors(draft: Draft, path: str) -> list[str]:
    if path.startswith(IN_REPOSITORY):
        root = repository_root(draft.vault.context.cwd)
        renamed = read_renames(draft.vault.context, root) if root else {}
        replaced = replaced_documents(draft.catalog, projects_in_force(draft.vault), renamed)
        note = replaced.get(path.removeprefix(IN_REPOSITORY))
        return [note.path] if note else []
    return [record.path for record in draft.catalog.standing.note_successors(path)]


def _current_end(draft: Draft, path: str) -> str:
    record = draft.catalog.record_at(path)
    return next((end.path for end in draft.catalog.standing.ends(record)), path) if record else path


def refuse_rivals(placements: list[Placement]) -> None:
    """The last of one closeout's notes must not replace what another of them replaces."""
    *earlier, last = placements
    for old in last.replaces:
        if any(old in other.replaces and other.path != last.path for other in earlier):
            raise Refused(
                f"two items supersede {old}.",
                'Keep "supersedes" on the one that a reader of that note should be sent to.',
            )


def _refuse_forks(draft: Draft, replaces: list[str], successor: str) -> None:
    for old in replaces:
        known = _successors(draft, old)
        if known and successor not in known:
            current = _current_end(draft, known[0] if old.startswith(IN_REPOSITORY) else old)
            raise Refused(
                f'{old} is already superseded; "{stem(current)}" holds now.',
                f'Read it, and if it no longer holds either, use "supersedes": "{current}".',
            )
