"""Export puts the memory files into one zip. Import checks one, saves what it replaces, and lands it as one write."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from itertools import count
from typing import IO, NamedTuple

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.resolver import Resolver, fold
from obsidian_memory.markdown.text import decode
from obsidian_memory.operations.receipt import hide_names, shown_path
from obsidian_memory.progress import progress
from obsidian_memory.upkeep.archive import (
    Archive,
    BadArchive,
    is_attachment,
    is_backup,
    is_too_long,
    open_archive,
    write_archive,
)
from obsidian_memory.upkeep.files import (
    BACKUPS,
    LINK,
    PRIVATE,
    UNREADABLE,
    PrivateNotes,
    Surface,
    holds_secret,
    never_copied,
    writers_held,
)
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.edit import Content, Edit, Outcome, contained, file_digest, on_disk
from obsidian_memory.vault.journal import lineage, sync_folders
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write

_MAX_STAMP_DIGITS = 30


class Exported(NamedTuple):
    """`gaps` are the reasons why this backup cannot be trusted to be complete."""

    file: str
    files: list[str]
    left_out: dict[str, str]
    secrets: list[str]
    gaps: list[str]


def export(vault: Vault, output: str, generated_at: str | None) -> Exported:
    """`output` is as typed: a name that ends in .zip, or a folder."""
    origin = _origin(vault, "export", generated_at)
    file = _destination(vault, output, origin["generated_at"])
    secrets: list[str] = []
    gaps: list[str] = []

    def readable_files() -> Iterator[tuple[str, IO[bytes]]]:
        for path in progress(surface.files, "Packing"):
            if path not in layout.ROOT_FILES and not path.startswith("memory/"):
                hold.close()  # Attachments come last and can take minutes, and no closeout touches them.
            try:
                if holds_secret(vault.file(path)):
                    secrets.append(path)
                yield from _opened(vault, [path])
            except OSError:
                surface.left_out[path] = UNREADABLE
        for path, reason in surface.left_out.items():
            if reason == UNREADABLE or path in (layout.PROFILE, *layout.FOLDERS):
                gaps.append(f"{path} ({reason})")
        if gaps and os.path.exists(file):
            cause = f"kept {file} as it was, because the new backup would be incomplete: {gaps[0]}."
            raise Refused(cause, "Mend that, or export under a new name.")

    try:
        with ExitStack() as hold:
            hold.enter_context(writers_held(vault))
            surface, scan = backup_surface(vault), Scan(vault.root)
            if not surface.files:
                raise _nothing_to_export(vault, surface)
            gaps += vault.warnings()
            _add_embedded(vault, surface, scan)
            files = write_archive(file, origin, readable_files(), surface.empty_folders, partial=False)
    except BadArchive as error:
        raise Refused(f"the backup {error}.", "Move some attachments out of the vault.") from None
    except OSError as error:
        cause = f"cannot export: {error.strerror}: {error.filename or file}."
        raise Failure(cause, "Any earlier backup is as it was. Check the free space and the permissions.") from None
    others = _outside(vault, scan, surface)
    private = PrivateNotes(vault, scan).paths if others or secrets else set()
    left_out = {path: PRIVATE if path in private else "outside the memory files" for path in others}
    secrets = [shown_path(path, private) for path in secrets]
    return Exported(file, files, {**left_out, **surface.left_out}, secrets, gaps)


def _origin(vault: Vault, kind: str, generated_at: str | None) -> dict[str, str]:
    return {"archive_kind": kind, "generated_at": generated_at or _now(), "source_workspace": vault.root}


def _opened(vault: Vault, paths: Iterable[str]) -> Iterator[tuple[str, IO[bytes]]]:
    for path in paths:
        with open(vault.file(path), "rb") as stream:
            yield path, stream


def backup_surface(vault: Vault) -> Surface:
    """What a backup of this vault holds, which is also all that a clean import may delete."""
    surface = Surface(vault)
    for path in surface.files:
        if is_backup(vault.file(path)):
            surface.left_out[path] = "an earlier backup"
    for path in filter(is_too_long, surface.files + surface.empty_folders):
        surface.left_out[path] = "its path is over the limit of length or depth"
    surface.files = [path for path in surface.files if path not in surface.left_out]
    surface.empty_folders = [path for path in surface.empty_folders if path not in surface.left_out]
    return surface


def _destination(vault: Vault, output: str, generated_at: str) -> str:
    file = vault.context.path(output)
    if os.path.isdir(file) or not output.lower().endswith(".zip"):
        if os.path.exists(file) and not os.path.isdir(file):
            raise Failure(f"{file} is a file. Give --output a folder or a name that ends in .zip.")
        return _unused_name(file, "memory-backup", generated_at)
    is_memory = is_inside(file, vault.root) and layout.is_surface(relative(file, vault.root))
    if os.path.exists(file) and (not os.path.isfile(file) or (is_memory and not is_backup(file))):
        raise Refused(f"{file} is not a backup and would be lost.", "Give --output another name.")
    return file


def _nothing_to_export(vault: Vault, surface: Surface) -> Refused:
    for path, reason in surface.left_out.items():
        return Refused(f"nothing to export in {vault.root}: {path} is left out ({reason}).", "Mend that and try again.")
    return Refused(f"nothing to export: {vault.root} has no memory files.", "Check --workspace, or run `bootstrap`.")


def _add_embedded(vault: Vault, surface: Surface, scan: Scan) -> None:
    """Obsidian may keep a memory note's pictures anywhere, as in an attachment folder of the user's own."""
    resolver, found = Resolver(scan.files()), set()
    for path in (path for path in surface.files if path.endswith(".md")):
        try:
            links = [link for link in find_links(vault.read(path) or "") if is_attachment(link.path.lstrip("./"))]
        except OSError:
            continue  # Packing it will say so.
        for link in links:
            if target := resolver.resolve(link.path, path):
                found.add(target)
            elif link.embed:
                surface.left_out[link.path] = "embedded, but not in this vault's folder"
    for path in sorted(path for path in found if is_attachment(path) and not layout.is_surface(path)):
        if any(os.path.islink(vault.file(above)) for above in lineage(path)):
            surface.left_out[path] = LINK
        elif not never_copied(path) and not is_too_long(path) and path not in scan.placeholders:
            surface.files.append(path)


def _outside(vault: Vault, scan: Scan, surface: Surface) -> list[str]:
    paths = {*scan.files(), *scan.unreadable}.difference(surface.files)
    return [path for path in sorted(paths) if not layout.is_surface(path) and not is_backup(vault.file(path))]


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _unused_name(folder: str, prefix: str, generated_at: str) -> str:
    """PREFIX-STAMP.zip in a folder, numbered if that is taken."""
    stamp = re.sub("[^0-9]", "", generated_at)[:_MAX_STAMP_DIGITS] or re.sub("[^0-9]", "", _now())
    files = (os.path.join(folder, f"{prefix}-{stamp}{f'-{number}' if number > 1 else ''}.zip") for number in count(1))
    return next(file for file in files if not os.path.lexists(file))


class Restored(NamedTuple):
    """`ignored` are entries that were not imported, and `kept` the files that a clean import left, with reasons."""

    outcome: Outcome
    backup: str | None
    ignored: dict[str, str]
    kept: dict[str, str]


def restore(
    vault: Vault, file: str, *, clean: bool, dry_run: bool, generated_at: str | None, announce: Callable[[str], object]
) -> Restored:
    """`announce` gets the pre-import backup's path before any note changes."""
    if not os.path.isfile(file):
        raise Refused(f"no backup zip at {file}.", "Give --input the zip that `export` made.")
    local: Surface | None = None
    backup = None
    unshown: set[str] = set()

    def plan(edit: Edit) -> None:
        nonlocal local
        _put_contents(edit, archive)
        if clean and os.path.isdir(vault.root):
            local = backup_surface(vault)
            _delete_others(edit, archive, local)
        edit.unshown = unshown
        unshown.update(_private_changes(edit))

    def back_up(edit: Edit) -> None:
        nonlocal backup
        if file := _back_up(edit, local, generated_at):
            announce(backup := file)

    try:
        with open_archive(file) as archive:
            if not archive.contents:
                raise BadArchive("lists no memory files")
            if clean and archive.manifest["partial"]:
                cause = f"{file} holds only the files that one import replaced, so --clean would delete all the others."
                raise Refused(cause, "Import it without --clean.")
            outcome = write(vault, f"import {os.path.basename(file)}", plan, dry_run=dry_run, before_commit=back_up)
    except BadArchive as error:
        raise Refused(f"{file} {error}.", "Mend the zip, or use another backup.") from None
    return Restored(hide_names(outcome, unshown), backup, archive.ignored, local.left_out if local else {})


def _private_changes(edit: Edit) -> Iterator[str]:
    """The files that are private or repeat a private note, before the import or after it."""
    vault, paths = edit.vault, [change.path for change in edit.changes()]

    def text(path: str, content: Content | None) -> str:
        if not content or not path.lower().endswith(".md"):
            return ""
        with content.open() as stream:
            return decode(stream.read(layout.MAX_NOTE_BYTES))

    arriving = ((path, text(path, edit.planned[path])) for path in paths)
    private = PrivateNotes(vault, Scan(vault.root, is_surface_only=True), arriving)
    for path in paths if private.paths else ():
        sides = (edit.planned[path], on_disk(vault.file(path)) if edit.expected[path] else None)
        if any(private.are_shown_by(path, text(path, side)) for side in sides):
            yield path


def _put_contents(edit: Edit, archive: Archive) -> None:
    vault, contents = edit.vault, archive.contents
    edit.folders += archive.manifest["empty_folders"]
    # Even a link that stays inside the vault would lead the import to a file that it does not name.
    for path in sorted({above for below in (*contents, *edit.folders) for above in lineage(below)}):
        if os.path.islink(vault.file(path)):
            cause = f"{path} is a symbolic link, and import does not write through links."
            raise Refused(cause, "Replace it with a copy, or import into a new folder.")
    for folder in edit.folders:
        if any(os.path.isfile(vault.file(above)) for above in lineage(folder)):
            raise Refused(f"a file stands where {folder} needs a folder.", "Move it away.")
    for path in progress(contents, "Comparing"):
        if layout.is_surface(path) or file_digest(edit.locate(path)) in (None, contents[path].digest):
            edit.put(path, contents[path])
        else:
            archive.ignored[path] = "another file has its place, outside the memory files"


def _delete_others(edit: Edit, archive: Archive, local: Surface) -> None:
    for path, reason in local.left_out.items():
        if reason == UNREADABLE:
            raise Failure(f"cannot read {path} to back it up.", "Check its permissions.")
    spellings = {fold(path): edit.vault.file(path) for path in archive.contents}
    for path in local.files:
        if path != layout.MARKER and path not in archive.contents:
            # On macOS and Windows, deleting Plan.md would delete the plan.md that has just been restored.
            other = spellings.get(fold(path), "")
            if not (os.path.exists(other) and os.path.samefile(other, edit.vault.file(path))):
                edit.delete(path)


def _back_up(edit: Edit, local: Surface | None, generated_at: str | None) -> str | None:
    """A clean import saves all that is `local`, so that a clean import of its backup brings back the old state."""
    replaced = [path for path, action in edit.changes() if action != "created"]
    paths = dict.fromkeys([*local.files, *replaced] if local else replaced)
    if not paths:
        return None
    origin, folder = _origin(edit.vault, "pre-import-backup", generated_at), contained(edit.vault.root, BACKUPS)
    file = _unused_name(folder, "memory-import-backup", origin["generated_at"])
    files = _opened(edit.vault, progress(paths, "Backing up"))
    try:
        write_archive(file, origin, files, local.empty_folders if local else [], partial=not local)
    except BadArchive as error:
        raise Refused(f"the pre-import backup {error}.", "Import into a new folder.") from None
    sync_folders([folder])
    return file
