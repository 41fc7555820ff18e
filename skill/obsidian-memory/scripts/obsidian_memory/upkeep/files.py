"""The memory files as they lie on disk, for the commands that copy them: export, import, mirror and commit."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from obsidian_memory.markdown.text import decode, is_unicode
from obsidian_memory.secrets.scan import find_secrets
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import locked, write

LINK = "a symbolic link"
UNREADABLE = "cannot be read"
IN_ICLOUD = "in iCloud, not on this disk"
BACKUPS = f"{layout.PRIVATE_FOLDER}/backups"
PARTIAL_SUFFIX = ".obsidian-memory-partial"
_MACHINE_FOLDERS = (".git", layout.PRIVATE_FOLDER)


class Surface:
    """One walk over the memory surface, dot files included, that follows no link.

    `files` are in a backup's order. `left_out` gives the reason for each thing that is there but is not among them.
    """

    def __init__(self, vault: Vault) -> None:
        self.files: list[str] = []
        self.empty_folders: list[str] = []
        self.left_out: dict[str, str] = {}
        self._vault = vault
        os.scandir(vault.root).close()  # A vault that cannot be read must not pass for an empty one.
        pending = list(reversed((*layout.ROOT_FILES, *map(layout.placeholder_of, layout.ROOT_FILES), *layout.FOLDERS)))
        while pending:
            path = pending.pop()
            try:
                pending += reversed(self._visit(path))
            except FileNotFoundError:
                continue
            except OSError:
                self.left_out[path] = UNREADABLE

    def _visit(self, path: str) -> list[str]:
        mode = os.lstat(self._vault.file(path)).st_mode
        if original := layout.placeholder_original(path):
            self.left_out[original] = IN_ICLOUD
        elif stat.S_ISLNK(mode):
            self.left_out[path] = LINK
        elif reason := never_copied(path):
            self.left_out[path] = reason
        elif stat.S_ISDIR(mode) and path not in layout.ROOT_FILES:
            names = sorted(os.listdir(self._vault.file(path)))
            if not names:
                self.empty_folders.append(path)
            return [f"{path}/{name}" for name in names]
        elif stat.S_ISREG(mode) and layout.is_surface(path):
            self.files.append(path)
        else:
            self.left_out[path] = "not a memory file"
        return []


def never_copied(path: str) -> str:
    """Why a path's name alone keeps it out of every copy, or ""."""
    if any(part in _MACHINE_FOLDERS for part in path.lower().split("/")) or path.endswith(PARTIAL_SUFFIX):
        return "a program's own data"
    if layout.RAW_CLIPS.lower() in path.lower() + "/":
        return "raw clips"
    if layout.placeholder_original(path):
        return "an iCloud stub"
    if "\\" in path or not is_unicode(path):
        return "its name is not UTF-8 or holds a backslash"
    return ""


def searchable_text(file: str) -> str:
    """The text in which to look for secrets: none for a binary file, and only the start of a huge one."""
    with open(file, "rb") as stream:
        head = stream.read(8192)
        return "" if b"\0" in head else decode(head + stream.read(layout.MAX_NOTE_BYTES))


def holds_secret(file: str) -> bool:
    return bool(find_secrets(searchable_text(file)))


@contextmanager
def writers_held(vault: Vault) -> Iterator[None]:
    """Keep our writers waiting, so that a copy never holds half of a write. This creates nothing in the vault."""
    lock = vault.file(f"{layout.PRIVATE_FOLDER}/lock")
    with ExitStack() as stack:
        if os.access(lock, os.W_OK):
            stack.enter_context(locked(vault.root))
        yield


@contextmanager
def replacing(file: str) -> Iterator[IO[bytes]]:
    """A stream, readable by its owner alone, that takes a file's place once it is whole and on disk."""
    folder = os.path.dirname(file)
    os.makedirs(folder, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(PARTIAL_SUFFIX, ".", folder)
    try:
        with open(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        os.replace(temporary, file)
    except BaseException:
        with suppress(OSError):
            os.remove(temporary)
        raise


def is_litter(path: str) -> bool:
    """What Finder and Explorer leave in the folders that they show."""
    name = path.rpartition("/")[2].lower()
    return name in (".ds_store", "thumbs.db", "desktop.ini") or name.startswith("._")


def save_report(vaults: list[Vault], label: str, text: str, file: str) -> None:
    """Inside a vault this is a write like any other, so `undo` takes it back."""
    data = text.encode(errors="backslashreplace")  # A report may quote a name that is not UTF-8.
    if vault := next((vault for vault in vaults if is_inside(file, vault.root)), None):
        write(vault, label, lambda edit: edit.write(relative(file, edit.vault.root), data.decode()))
    else:
        with replacing(file) as stream:
            stream.write(data)
