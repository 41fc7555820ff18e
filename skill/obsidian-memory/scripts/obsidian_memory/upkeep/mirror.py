"""A one-way copy of the memory files inside another vault.

The copy is written through the one write path, with its folder as the vault. A record beside it holds the digest of
each file as we wrote it; a file with any other content is someone's edit, and stays.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import Note
from obsidian_memory.markdown.properties import BadProperties, set_property, write_properties
from obsidian_memory.markdown.relink import Relink, relink
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.text import decode_note, encode_like
from obsidian_memory.operations.receipt import hide_names, shown_path
from obsidian_memory.progress import progress
from obsidian_memory.secrets.scan import mask
from obsidian_memory.upkeep.backup import backup_surface
from obsidian_memory.upkeep.files import UNREADABLE, PrivateNotes, holds_secret
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.edit import Content, Edit, Outcome, file_digest, held, on_disk
from obsidian_memory.vault.git import ancestors
from obsidian_memory.vault.journal import lineage
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write

_RECORD = f"{layout.PRIVATE_FOLDER}/mirror.json"


class Mirrored(NamedTuple):
    """`kept` are the copy's files that differ from what we wrote. `left_out` says why a file was not copied."""

    outcome: Outcome
    kept: list[str]
    left_out: dict[str, str]


def mirror(vault: Vault, folder: str, dry_run: bool) -> Mirrored:
    if is_inside(folder, vault.root) or is_inside(vault.root, folder):
        raise Refused(f"{folder} overlaps the vault.", "Give --mirror a folder in another vault.")
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise Failure(f"{folder} is a file, not a folder.", "Give --mirror a folder.")
    if unfinished := vault.warnings():
        raise Refused(f"{unfinished[0]}.", "Run `undo`, then mirror again.")
    copy = Vault(folder, vault.context)
    if copy.is_marked:
        raise Refused(f"{folder} has a memory of its own.", "Give --mirror a new folder inside it.")
    kept: list[str] = []
    left_out: dict[str, str] = {}
    unshown: set[str] = set()

    def plan(edit: Edit) -> None:
        _plan(edit, vault, kept, left_out)
        unshown.update(edit.unshown)

    outcome = hide_names(write(copy, "mirror", plan, dry_run=dry_run), unshown)
    changes = [change for change in outcome.changes if change.path != _RECORD]
    left_out = {shown_path(path, unshown): reason for path, reason in left_out.items()}
    return Mirrored(outcome._replace(changes=changes), [shown_path(path, unshown) for path in kept], left_out)


def _plan(edit: Edit, source: Vault, kept: list[str], left_out: dict[str, str]) -> None:
    kept.clear()
    left_out.clear()
    copy, written = edit.vault, _read_record(edit.vault, source)
    wanted = _contents(edit, source, left_out)
    # A file that cannot be read just now is not gone.
    gone = [path for path in written if path not in wanted and left_out.keys().isdisjoint(lineage(path))]
    if gone:
        before = PrivateNotes(copy, Scan(copy.root))
        edit.unshown.update(path for path in gone if before.are_shown_by(path, ""))
    for path in [*wanted, *gone]:
        if copy.is_in_icloud(path):
            left_out[path] = "its copy is in iCloud, not on this disk"
            continue
        content = wanted.get(path)
        found = edit.expected[path] = file_digest(edit.locate(path))
        if found not in (None, written.get(path), content and content.digest) or os.path.islink(copy.file(path)):
            kept.append(path)
            continue
        edit.put(path, content)
        if content:
            written[path] = content.digest
        else:
            del written[path]
    edit.put(_RECORD, held(json.dumps({"source": source.root, "files": written}, sort_keys=True).encode()))


def _read_record(copy: Vault, source: Vault) -> dict[str, str]:
    text = copy.read(_RECORD)
    if text is None:
        return {}
    cure = f"To start afresh there, delete {copy.file(_RECORD)}."
    try:
        record = json.loads(text)
        root, files = record["source"], dict(record["files"])
    except (ValueError, KeyError, TypeError):
        raise Failure("the mirror's record is damaged.", cure) from None
    if root != source.root:
        raise Refused(f"{copy.root} mirrors {root}; give each vault a folder of its own.", cure)
    return {path: digest for path, digest in files.items() if layout.is_surface(path)}


def _contents(edit: Edit, source: Vault, left_out: dict[str, str]) -> dict[str, Content]:
    surface = backup_surface(source)
    left_out.update(surface.left_out)
    # Obsidian shows no dot file, and with the marker an agent would take the copy for a vault to write to.
    paths = [path for path in surface.files if "/." not in path and path != layout.MARKER]
    if not paths:
        raise Refused(f"nothing to mirror: {source.root} has no memory files.", "Check --workspace.")
    scan = Scan(source.root)
    adapt, private = _link_adapter(edit, scan, set(paths)), PrivateNotes(source, scan)
    edit.unshown.update(path for path in paths if private.are_shown_by(path, ""))
    contents = {}
    for path in progress(paths, "Reading"):
        file = source.file(path)
        try:
            mode = os.stat(file).st_mode & 0o777 | 0o200
            if mask(path) != path:
                left_out[path] = "its name holds a secret"
            elif path.lower().endswith(".md") and os.path.getsize(file) <= layout.MAX_NOTE_BYTES:
                text = decode_note(data := Path(file).read_bytes(), file)
                adapted = adapt(path, edit.masked(text))
                # The other vault's readers cannot tell which of this one's tasks and checkpoints are private.
                if private.are_shown_by(path, text):
                    edit.unshown.add(path)
                    adapted = _marked_private(path, adapted)
                contents[path] = held(data if adapted == text else encode_like(data, adapted))._replace(mode=mode)
            elif holds_secret(file):
                left_out[path] = "holds a secret"
            else:
                contents[path] = on_disk(file)._replace(mode=mode)
        except OSError:
            left_out[path] = UNREADABLE
    return contents


def _marked_private(path: str, text: str) -> str:
    try:
        return text if Note(path, text).private else set_property(text, "private", True)
    except BadProperties:
        return write_properties({"private": True}) + text


def _link_adapter(edit: Edit, source: Scan, copied: set[str]) -> Callable[[str, str], str]:
    """Spells out each link of a note that the other vault would lead elsewhere, as to its own note of the same name."""
    folder = edit.vault.root
    host = next(filter(_is_vault, ancestors(folder)), None)
    if host is None:
        edit.remark("no Obsidian vault holds this folder, so links are as in the original")
    prefix = relative(folder, host) + "/" if host and host != folder else ""
    at_home = Resolver(source.files())
    there = Resolver({*(Scan(host).files() if host else ()), *(prefix + path for path in copied)})

    def adapt(path: str, text: str) -> str:
        changes = []
        for link in find_links(text):
            target = at_home.resolve(link.path, path)
            if target in copied and there.resolve(link.path, prefix + path) != (wanted := f"{prefix}{target}"):
                changes.append(Relink(link, wanted.removesuffix(".md"), link.fragment, link.target.replace("#", " > ")))
        return relink(text, changes) if changes else text

    return adapt


def _is_vault(folder: str) -> bool:
    return any(os.path.exists(os.path.join(folder, sign)) for sign in (".obsidian", layout.MARKER))
