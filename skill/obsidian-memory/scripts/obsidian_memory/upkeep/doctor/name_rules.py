"""Findings from comparing names and texts across the vault: broken links and what they meant, orphans, and twins."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from obsidian_memory.markdown.links import percent_decoded
from obsidian_memory.markdown.note import Note, named_note, plain_name, stem
from obsidian_memory.markdown.relink import is_linkable
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.markdown.titles import nearly_same
from obsidian_memory.upkeep.doctor.findings import Finding, is_memory_note
from obsidian_memory.upkeep.doctor.links import CheckedLink
from obsidian_memory.upkeep.doctor.store import (
    NAMESAKES,
    Store,
    Subject,
    export_id,
    name_key,
    shingles,
    singular,
    title_terms,
)

_WANTED_BY = 3
_PRIVATE_LINK = "a link in this private note leads nowhere"
_EXTENSION = r"\.[A-Za-z]\w{1,5}$"
# Pages that are found by their name, their folder or their number, so that nothing needs to link to them.
_ENTRY_PAGE = (
    r"(?i)(?:^|/)(?:_?index|readme|home|summary|changelog|contributing|license|security|code.of.conduct|agents|claude"
    r"|skill)\.md$|(?:^|[/ _-])templates?[/. _-]|(?:^|/)(?:adr-)?\d{3,}[-_ ][^/]*$"
)

_ALIKE, _NEARLY_EQUAL = 0.7, 0.95


def broken_links(store: Store) -> list[Finding]:
    private, copies, is_excused = store.catalog.private_paths(), store.copies, store.checker.is_excused
    similar = cache(lambda file: store.named(_sought(file)))
    findings: list[Finding] = []
    unwritten: dict[str, list[Finding]] = defaultdict(list)
    for link in store.links("broken-link"):
        source, line, _, target, file, _, _ = link
        if source in copies or is_excused(link):
            continue
        if source in private:
            findings.append(Finding("broken-link", source, line, "", _PRIVATE_LINK))
        elif similar(file) in ([], [source]):
            findings.append(Finding("broken-link", source, line, target, f"{target}: no such file"))
            unwritten[file].append(findings[-1])
        else:
            meant, near = file_meant(store, link), [path for path in similar(file) if path != source]
            fault = f"means {meant}" if meant else f"no such file; closest: {', '.join(near[:3])}"
            findings.append(Finding("broken-link", source, line, target, f"{target}: {fault}", bool(meant)))
    return [*findings, *_missing_notes(unwritten)]


def _missing_notes(unwritten: dict[str, list[Finding]]) -> Iterator[Finding]:
    for _, group in groupby(sorted(unwritten, key=link_name), link_name):
        files = list(group)
        sources = len({finding.path for file in files for finding in unwritten[file]})
        first, name = min((min(unwritten[file]), stem(file)) for file in files)
        if sources >= _WANTED_BY and name and not re.search(_EXTENSION, name):
            yield Finding("missing-note", first.path, first.line, name, f"{name}: linked from {sources} notes")


def broken_fragments(store: Store) -> Iterator[Finding]:
    for rule, noun in (("broken-heading", "heading"), ("broken-block", "block")):
        for link in store.links(rule):
            if link.source in store.catalog.private_paths():
                yield Finding(rule, link.source, link.line, "", _PRIVATE_LINK)
            else:
                meant = store.checker.heading_meant(link, store.checker.locate(link)[0])
                fault = f"means #{meant}" if meant else f"no such {noun}"
                yield Finding(rule, link.source, link.line, link.target, f"{link.target}: {fault}", bool(meant))


def file_meant(store: Store, link: CheckedLink) -> str:
    """The file that a broken link can only have meant, or "". Any other file with a similar name is a doubt."""
    named = store.named(_sought(link.file))
    near = [path for path in named if path not in store.copies]
    if len(near) != 1 or len(named) == NAMESAKES or near[0] == link.source or not is_linkable(near[0]):
        return ""
    path, name = near[0], typed_name(link.file)
    if export_id(name):
        return path
    note = store.note(path) if path.lower().endswith(".md") else None
    # A title of one word, such as "Overview", is often only a note's first heading.
    declared = [*note.aliases, *([note.title] if " " in note.title else [])] if note else []
    is_named = name_key(name) in map(name_key, (stem(path), plain_name(path)))
    lacks_extension = link.is_embed and name == stem(path).rpartition(".")[0]
    return path if (is_named or lacks_extension or name in declared) and _folders_agree(link, path) else ""


def typed_name(file: str) -> str:
    return stem(percent_decoded(file).replace("\\", "/"))


def _sought(file: str) -> str:
    return export_id(typed_name(file)) or typed_name(file)


def _folders_agree(link: CheckedLink, path: str) -> bool:
    """`[[Books/Dune]]` does not mean Films/Dune.md, nor `./docs/setup.md` the setup of another package."""
    written, home, folder = (
        name_key(posixpath.dirname(each)) for each in (percent_decoded(link.file).replace("\\", "/"), link.source, path)
    )
    is_relative = written.startswith(".")
    place = posixpath.normpath(posixpath.join(home, written)) if is_relative else written.strip("/")
    if not written or place == (folder or "."):
        return True
    # Our own notes have names that no other file has, so a note that moved within memory/ is the same note.
    if f"{place}/".startswith("memory/") and path.startswith("memory/"):
        return not re.search(_ENTRY_PAGE, path)
    if not is_relative:
        return bool(folder) and (f"/{folder}".endswith(f"/{place}") or place.endswith(f"/{folder}"))
    # Only the number of `../` may be wrong, and they must stay in the vault.
    named = written.lstrip("./")
    above = f"/{folder}".removesuffix(f"/{named}")
    return bool(named) and above != f"/{folder}" and f"/{home}/".startswith(f"{above}/") and not place.startswith("..")


def orphans(store: Store) -> Iterator[Finding]:
    """One of the user's notes also must link to nothing, as in Obsidian's graph: a category or a base may list it."""
    linked = {path for link, path, _ in store.unstored_answers if path != link.source}
    query = """SELECT doctor_files.path, EXISTS (SELECT 1 FROM doctor_links
            WHERE source = doctor_files.path AND resolved IS NOT source AND NOT source GLOB 'memory/*')
        FROM doctor_files WHERE is_subject AND path BETWEEN ? AND ?
        AND NOT EXISTS (SELECT 1 FROM doctor_links WHERE resolved = doctor_files.path AND source != resolved)"""
    within = ("", "\U0010ffff") if store.everywhere else ("memory/", "memory0")
    for path, links_out in store.db.execute(query, within).fetchall():
        is_exempt = path.startswith("memory/projects/") if is_memory_note(path) else re.search(_ENTRY_PAGE, path)
        if links_out or is_exempt or path in linked or store.is_retired(path):
            continue
        # A note that was approved in the inbox has no task to link to it.
        if not (is_memory_note(path) and (note := store.note(path)) and note.field("source").startswith("proposal ")):
            yield Finding("orphan", path, 1, "", "nothing links to it")


def twin_findings(store: Store) -> Iterator[Finding]:
    """A note is reported once, with the first of its twins."""
    by_title = {*store.pairs("neighbour", everywhere=True), *store.pairs("title", store.everywhere)}
    by_text = set(store.alike(store.everywhere))
    reported = set()
    for pair in sorted(by_title | by_text):
        first, second = map(store.subject, pair)
        if second.path in reported or _differ_by_project_or_number(first, second):
            continue
        # A day's closeouts may give one reason for several decisions. Those notes are left alone on that day.
        days = first.recorded, second.recorded
        is_fresh = all(days) and max(days) == store.vault.context.today
        has_title = pair in by_title and _have_one_title(first, second, store.everywhere)
        one, other = map(store.note, pair) if has_title or (pair in by_text and not is_fresh) else (None, None)
        if not one or not other or _are_related(one, other) or not (has_title or _have_one_text(one, other)):
            continue
        is_one_file = len({os.path.realpath(store.vault.file(path)) for path in pair}) == 1
        if not is_one_file and not any(map(store.is_retired, pair)):
            reported.add(second.path)
            what = "title" if has_title else "content"
            yield Finding(f"duplicate-{what}", second.path, 1, first.path, f"nearly the same {what} as {first.path}")


def empty_twins(store: Store) -> Iterator[Finding]:
    """An empty note, as a click on a misspelt link makes, that draws links away from the real one."""
    for (path,) in store.db.execute("SELECT path FROM doctor_keys WHERE kind = 'empty'").fetchall():
        for note in filter(None, map(store.note, store.named(stem(path)))):
            is_named_like = name_key(stem(path)) in map(name_key, (stem(note.path), *note.aliases))
            if is_named_like and note.text.strip() and link_name(note.path) != link_name(path):
                yield Finding("empty-twin", path, 1, note.path, f"is empty, and named like {note.path}")
                break


def _differ_by_project_or_number(first: Subject, second: Subject) -> bool:
    one, other = (re.findall(r"\d+", subject.title) for subject in (first, second))
    return "" != first.project != second.project != "" or one != other


def _are_related(first: Note, second: Note) -> bool:
    """Naming one in the other's `related` says that they were judged to be distinct."""
    related = {link_name(named_note(value)) for note in (first, second) for value in note.list_field("related")}
    return link_name(first.path) in related or link_name(second.path) in related


def _have_one_title(first: Subject, second: Subject, everywhere: bool) -> bool:
    """Our titles name a subject. The user's may name a book and its film, or be the first heading of a template."""
    if _differ_by_acronym(first, second) or _differ_by_acronym(second, first):
        return False
    ours = is_memory_note(first.path) + is_memory_note(second.path)
    kinds = {note.type if note.type in ("decision", "bug") else "" for note in (first, second)}
    if ours + everywhere >= 2 and len(kinds) == 1 and nearly_same(title_terms(first.title), title_terms(second.title)):
        return True
    is_beside = first.path.rpartition("/")[0] == second.path.rpartition("/")[0]
    names = ((stem(first.path), stem(second.path)), (first.title, second.title))
    return is_beside and any(one != other and singular(one) == singular(other) for one, other in names)


def _differ_by_acronym(first: Subject, second: Subject) -> bool:
    """The last letter of HTTPS or https makes no plural, as that of APIs does."""
    acronyms = re.findall(r"\b(?:[A-Z]{2,}S|[b-df-hj-np-tv-xz]{3,}s)\b", f"{stem(first.path)} {first.title}")
    words = re.findall(r"\w+", f"{stem(second.path)} {second.title}".lower())
    return any(acronym[:-1] in words and acronym not in words for acronym in map(str.lower, acronyms))


def _have_one_text(first: Note, second: Note) -> bool:
    one, other = shingles(first), shingles(second)
    # The user's notes are often made from one form. With other titles, only nearly equal ones are twins.
    is_strict = first.title != second.title and not (is_memory_note(first.path) or is_memory_note(second.path))
    return len(one & other) >= (_NEARLY_EQUAL if is_strict else _ALIKE) * len(one | other)
