"""Takes changed notes into a vault's index. It is imported only when one has changed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing, suppress
from functools import partial
from sqlite3 import Connection

from obsidian_memory.index.catalog import Catalog
from obsidian_memory.index.store import Part, searched_in
from obsidian_memory.index.writing import Writer
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.resolver import link_name
from obsidian_memory.markdown.text import is_unicode
from obsidian_memory.model.reading import EVERY_LINE, changed_lines
from obsidian_memory.model.records import SUPERSEDES
from obsidian_memory.progress import progress
from obsidian_memory.secrets.scan import mask
from obsidian_memory.vault import layout
from obsidian_memory.vault.forked import Forked
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault, is_named_as_copy, read_within_limit

_FOR_EVER = "~"


def update(
    db: Connection,
    vault: Vault,
    scan: Scan,
    changed: list[str],
    gone: list[str],
    texts: Mapping[str, str | None] | None = None,
) -> set[str]:
    """`texts` stand in for the disk. Returns the notes that could not be read, which are known by their names alone."""
    is_searched = searched_in(vault)
    # Whether a note is a sync service's copy depends on its original too.
    copies = {copy for path in filter(is_unicode, changed + gone) for copy in _named_as_copies(db, path)}
    changed = [*changed, *sorted(copies.difference(changed, gone))]
    names = {folder: set(scan.names(folder)) for folder in {path[: path.rfind("/") + 1] for path in changed}}
    unreadable = {path for path in changed if not is_unicode(path)}
    # Hardly any file has a secret in its name, and one look at all the names is cheaper than one at each.
    listing = "\n".join(changed)
    has_secret_names = mask(listing) != listing
    readable = [path for path in changed if path not in unreadable]
    # Half of the work is to look for secrets. Another process does that for the later notes, in about the time that
    # this one needs for the first third.
    first = len(readable) // 3
    helper = Forked(partial(_harmless, vault, readable[first:])) if vault.context.may_fork and first > 100 else None
    private, texts = _private_projects(db), texts or {}
    edits = {path: lines for path, text in texts.items() if (lines := _edited_lines(db, path, text))}
    with closing(Writer(db)) as writer:
        writer.harmless.update(hash(texts[path]) for path in edits)
        withdrawn = {path for path in filter(is_unicode, changed + gone) if writer.remove(path, *edits.get(path, ()))}
        for number, path in enumerate(progress(readable, "Indexing")):
            if helper and number == first:
                writer.harmless.update(helper.result())
            try:
                text = texts[path] if path in texts else read_within_limit(vault.file(path))
            except OSError:
                unreadable.add(path)
                text = None
            copy_of = vault.sync_original(path, names[path[: path.rfind("/") + 1]])
            shown = mask(path) if has_secret_names else path
            new_lines = edits[path][1] if path in edits else EVERY_LINE
            may_search = is_searched(path) and not (copy_of and _is_private(vault, copy_of))
            if writer.add_note(path, text, may_search, shown, copy_of, lines=new_lines):
                withdrawn.discard(path)
        writer.finish()
    _judge_again(db, writer.touched, private != _private_projects(db))
    if withdrawn:
        # FTS5 only marks a deleted row. Its words would stay in the file until some later merge.
        db.execute("INSERT INTO texts (texts) VALUES ('optimize')")
    return unreadable


def _named_as_copies(db: Connection, path: str) -> list[str]:
    longer = db.execute("SELECT path FROM notes WHERE path > ?1 AND path < ?1 || '/'", (path[:-3],))
    return [other for (other,) in longer if other != path and is_named_as_copy(other, path)]


def _is_private(vault: Vault, path: str) -> bool:
    try:
        return Note(path, vault.read(path) or "").private
    except OSError:
        return False


def _edited_lines(db: Connection, path: str, text: str | None) -> tuple[range, range] | None:
    """Of a day that we add to: the only lines that need reading again, as they were and as they are."""
    query = "SELECT text FROM notes JOIN sources USING (id) WHERE path = ? AND type = 'day' AND is_entry"
    old = db.execute(query, (path,)).fetchone()
    return changed_lines(Note(path, old[0]), Note(path, text)) if old and text and mask(text) == text else None


def _harmless(vault: Vault, paths: list[str]) -> set[int]:
    """The hashes of these notes' texts that hold no secret. A note that changes meanwhile has another."""
    hashes = set()
    for path in paths:
        with suppress(OSError):
            text = read_within_limit(vault.file(path))
            hashes.update([hash(text)] if mask(text) == text else [])
    return hashes


def _private_projects(db: Connection) -> set[tuple[str]]:
    return set(db.execute("SELECT path FROM notes WHERE private AND instr(path, ?) = 1", (layout.PROJECTS,)))


def _judge_again(db: Connection, touched: set[str], is_privacy_new: bool) -> None:
    """Store each fact's and loop's standing, so that the brief and the views need not judge thousands anew.

    `touched` are the keys of the lines and claims that came or went.
    A line depends on the lines and claims with its key, on whether its project is private, and on its note.
    A day is never superseded, and a project's page or MEMORY.md, which may be long, only by its name or title.
    The few lines in other notes, which any link or title may retire, are always judged again.
    """
    named = touched.union(key for (key,) in db.execute("SELECT key FROM claims WHERE verb = ?", (SUPERSEDES,)))
    catalog = Catalog(db, today="")
    pages = [*catalog.project_pages(), *catalog.entries_where("path = ?", layout.PROFILE)]
    settled = {page.path for page in pages if named.isdisjoint(map(link_name, (page.path, page.title)))}
    others = db.execute(
        "SELECT claim, path FROM parts WHERE claim != '' AND (? OR note_type != 'day')", (is_privacy_new,)
    )
    for key in touched.union(key for key, path in others if is_privacy_new or path not in settled):
        # A rule does not give way to an observation in the same words, nor a weighed fact to a line of MEMORY.md.
        groups: dict[object, list[Part]] = {}
        for line in catalog.where("claim = ? AND claim != ''", key):
            groups.setdefault((line.kind, line.importance > 0), []).append(line)
        holding = [line for lines in groups.values() for line in catalog.standing.current(lines)]
        db.execute("UPDATE parts SET holds_until = '' WHERE claim = ? AND claim != ''", (key,))
        ends = [(line.revisit_after or _FOR_EVER, line.id) for line in holding]
        db.executemany("UPDATE parts SET holds_until = ? WHERE id = ?", ends)
