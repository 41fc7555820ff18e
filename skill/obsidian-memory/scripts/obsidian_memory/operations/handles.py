"""Which record a handle names: by its path and line, its title, or its words. It names one, or is refused."""

from __future__ import annotations

import re
from collections.abc import Sequence

from obsidian_memory.errors import Refused
from obsidian_memory.index.catalog import ON_SURFACE, Catalog
from obsidian_memory.index.repository import IN_REPOSITORY, read_repository
from obsidian_memory.index.store import Part, VaultIndex
from obsidian_memory.markdown.note import named_note, stem
from obsidian_memory.markdown.text import shorten
from obsidian_memory.markdown.titles import content_sequence, resembles, title_key
from obsidian_memory.model.reading import words_key
from obsidian_memory.model.records import Record, share_scope
from obsidian_memory.model.standing import NOT_CURRENT
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.project import projects_in_reach
from obsidian_memory.vault.vault import Vault

_NAMED = 5
# From the surest way to name a record to the loosest. A looser one counts only where no surer one fits anything.
_BY_PLACE, BY_TITLE, _BY_WORDS, _ALIKE = range(4)
# How a record is named, whether it is another project's, and whether it is history already.
Rank = tuple[int, bool, bool]


def find_record(
    vaults: Sequence[Vault], handle: str, projects: Sequence[str], with_repository: bool
) -> tuple[Vault, Part]:
    """`projects` has the caller's project in each vault. Words name only a record that is in reach of it."""
    found = []
    for vault, project in zip(vaults, projects):
        today, typed = vault.context.today, handle.strip().removeprefix(vault.file(""))
        reach = projects_in_reach(vault, project)
        rows = VaultIndex(vault).read(lambda db: fitting(Catalog(db, today), typed, reach))  # noqa: B023
        found += [(rank, vault, record) for rank, record in rows]
    is_loose = with_repository and all(rank[0] > BY_TITLE for rank, _, _ in found)
    if is_loose and (path := repository_document(vaults[0].context, named_note(handle))):
        raise Refused(
            f'"{shorten(handle, 80)}" names {path}, a document of the repository, which is never edited for you.',
            f'Change it yourself, or close out a decision with "supersedes": "{path}". '
            "For a record of the vault, give its path and line.",
        )
    record = the_one(handle, [(rank, record) for rank, _, record in found])
    return next(vault for _, vault, other in found if other is record), record


def fitting(catalog: Catalog, handle: str, projects: Sequence[str]) -> list[tuple[Rank, Part]]:
    """The records that a handle may name. `projects` are those in reach, the caller's own first."""
    way, records = _BY_PLACE, _at_place(catalog, handle)
    if not records:
        key, words = title_key(named_note(handle)), content_sequence(handle)
        way, records = BY_TITLE, [*catalog.where("key = ?", words_key(handle))] or [*catalog.where("key = ?", key)]
        if not (records := [record for record in records if _is_in_reach(record, projects)]):
            memory = catalog.where(ON_SURFACE)
            known = [record for record in memory if _is_in_reach(record, projects)]
            ways = {
                BY_TITLE: (record for record in known if record.type == "task" and title_key(record.title) == key),
                _BY_WORDS: (record for record in known if words and _has_in_order(record.title, words)),
                _ALIKE: (record for record in known if resembles(handle, record.title)),
            }
            way, records = next(((way, fits) for way, found in ways.items() if (fits := list(found))), (_ALIKE, []))
    newest = {record.identity: record for record in reversed(records)}
    # A task's title often repeats what it recorded.
    if way != _BY_PLACE and any(record.type != "task" for record in newest.values()):
        newest = {identity: record for identity, record in newest.items() if record.type != "task"}
    standing = catalog.standing
    newest = {identity: record for identity, record in newest.items() if not standing.is_private(record)}
    return [
        ((way, not share_scope(record.project, projects[0]), standing.status(record) in NOT_CURRENT), record)
        for record in reversed(newest.values())
    ]


def _has_in_order(title: str, words: list[str]) -> bool:
    """In another order, the same words may say the opposite."""
    own = iter(content_sequence(title))
    return all(word in own for word in words)


def the_one(handle: str, found: list[tuple[Rank, Part]]) -> Part:
    best = min((rank for rank, _ in found), default=(_ALIKE, False, False))
    records = [record for rank, record in found if rank == best]
    if len(records) == 1 and best[0] != _ALIKE:
        return records[0]
    lines = [f'{record.shown_path}:{record.line} "{shorten(record.title, 80)}"' for record in records[:_NAMED]]
    lines += [f"and {len(records) - _NAMED} more"] if len(records) > _NAMED else []
    if best[0] == _ALIKE:
        advice = "Give its words, or its path and line from `recall`."
        raise Refused(f'no record is named "{shorten(handle, 80)}".', "\nclosest: ".join([advice, *lines]))
    raise Refused(f'several records fit "{shorten(handle, 80)}".', "\n".join(["Give one's path and line:", *lines]))


def _is_in_reach(record: Record, projects: Sequence[str]) -> bool:
    return _can_be_retired(record) and any(share_scope(record.project, project) for project in projects)


def _can_be_retired(record: Record) -> bool:
    """A day, a project's page or a working file holds many records, and is none itself."""
    holds_others = record.type in ("day", "project") or record.path in (*layout.ROOT_FILES, layout.MARKER)
    return record.is_line or not holds_others


def _at_place(catalog: Catalog, handle: str) -> list[Part]:
    place = re.fullmatch(r"(.+?)(?::(\d{1,9}))?", handle.replace("\\", "/"), re.DOTALL)
    link = named_note(place[1]) if place else ""
    if not place or not (place[1].startswith("[[") or link.lower().endswith(".md") or "/" in link):
        return []
    records = catalog.in_note(catalog.resolve(link, "") or "")
    if place[2]:
        line = int(place[2])
        exact = [record for record in records if record.is_line and record.line == line]
        around = [record for record in records if not record.is_line and (record.line <= line or not record.is_log)]
        records = exact or around[-1:]
    elif records and not records[0].is_log and _can_be_retired(records[0]):
        records = records[:1]
    return list(filter(_can_be_retired, records))


def repository_document(context: Context, name: str) -> str:
    """The path of the repository's document with this path, number or title, which `recall` may have shortened."""
    root = repository_root(context.cwd)
    if not root:
        return ""
    query = "SELECT path, title, number FROM notes WHERE NOT private"
    documents, _ = read_repository(context, root, lambda db: db.execute(query).fetchall())
    place, key = re.sub(r":\d+$", "", name.removeprefix(IN_REPOSITORY).removeprefix("./")), title_key(name)
    typed_number = re.sub(r"(?i)^adr[ _-]*0*(?=\d)", "ADR-", name)

    def is_named(path: str, title: str, number: str) -> bool:
        if name.endswith("…"):
            return title.startswith(name[:-1])
        titles = (title, re.sub(r"(?i)^(?:adr)?\W*\d+\W+", "", title), stem(path))
        return place == path or f"/{number}".endswith(f"/{typed_number}") or key in map(title_key, titles)

    paths = [document[0] for document in documents if is_named(*document)]
    if len(paths) > 1:
        raise Refused(f'several documents are named "{name}".', f"Give one path: {'; '.join(paths[:5])}")
    return str(paths[0]) if paths else ""
