"""Which files a copy takes, and which stay behind as private: for export, import, mirror, commit and the graph."""

from __future__ import annotations

import os
import re
import stat
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import IO

from obsidian_memory.markdown.links import find_links
from obsidian_memory.markdown.note import Note, stem
from obsidian_memory.markdown.resolver import Resolver
from obsidian_memory.markdown.text import decode, is_unicode
from obsidian_memory.markdown.titles import title_words
from obsidian_memory.model import view_block
from obsidian_memory.model.days import read_tasks
from obsidian_memory.model.reading import Reading
from obsidian_memory.model.scratch import split_project
from obsidian_memory.secrets.scan import find_secrets
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import is_inside, relative
from obsidian_memory.vault.scan import Scan
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import locked, write

LINK = "a symbolic link"
UNREADABLE = "cannot be read"
IN_ICLOUD = "in iCloud, not on this disk"
BACKUPS = f"{layout.PRIVATE_FOLDER}/backups"
PARTIAL_SUFFIX = ".obsidian-memory-partial"
_MACHINE_FOLDERS = (".git", layout.PRIVATE_FOLDER)

PRIVATE = "private, or names a private note"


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


def without_private(reasons: dict[str, str]) -> tuple[dict[str, str], int]:
    """The reasons that may be shown, by path, and how many files are left out unnamed."""
    shown = {path: reason for path, reason in reasons.items() if reason != PRIVATE}
    return shown, len(reasons) - len(shown)


def _unlinked_projects(path: str, text: str, lines: set[str]) -> Iterator[str]:
    """The projects that some lines of a file belong to without linking to their pages."""
    if path in layout.SCRATCH_FILES:
        yield from (split_project(line.rstrip())[1] for line in lines)
    elif path.startswith("memory/"):
        tasks = (task for task in read_tasks(text) if task.stamp and not task.stamp.project)
        if any(line and line in lines for task in tasks for line in text[task.body : task.end].split("\n")):
            yield layout.GENERAL_PROJECT


def _texts(vault: Vault, scan: Scan) -> Iterator[tuple[str, str]]:
    for path in scan.notes():
        with suppress(OSError):  # What cannot be read is not copied either.
            yield path, vault.read(path) or ""


class PrivateNotes:
    """Read from the files themselves, because the index skips some notes that git and Graphify would take.

    `arriving` gives the path and the text of each file that is about to be put into the vault.
    """

    def __init__(self, vault: Vault, scan: Scan, arriving: Iterable[tuple[str, str]] = ()) -> None:
        files, notes = set(scan.files()), []
        for path, text in chain(_texts(vault, scan), arriving):
            files.add(path)
            if "private" in text.lower() and (note := Note(path, text)).private:
                notes.append(note)
        self._resolver = Resolver(files)
        self.paths = {note.path for note in notes}
        self._projects = {stem(path).casefold() for path in self.paths if path.startswith(layout.PROJECTS)}
        linked = {self._resolver.resolve(link.path, note.path) for note in notes for link in find_links(note.text)}
        self._attachments = {path for path in linked if path and not path.lower().endswith(".md")}
        titles = {
            name for note in notes if note.path not in layout.ROOT_FILES for name in (note.title, stem(note.path))
        }
        # Another task may have closed or replaced a private day's line, in its words.
        days = (note for note in notes if note.type == "day" and layout.is_surface(note.path))
        titles.update(record.text for note in days for record in Reading(note, True).records if record.is_line)
        # One word, or a date, may well be said for its own sake. Only a link to such a note counts.
        phrases = [words for words in map(title_words, titles) if sum(not word.isdigit() for word in words) > 1]
        self._titles: dict[tuple[str, str], list[str]] = {}  # By their first two words, as there may be thousands.
        for words in phrases:
            self._titles.setdefault((words[0], words[1]), []).append(f" {' '.join(words)} ")

    def are_shown_by(self, path: str, text: str, public_lines: Container[str] = ()) -> bool:
        """Whether a file is private, belongs to a private note, or repeats one outside the lines that are public."""
        if "/." in path and path.lower().endswith(".md") and Note(path, text).private:
            return True  # No scan goes there.
        if not self.paths:
            return False
        if self._has(path) or path in self._attachments:
            return True
        if view_block.PAGE_MARK in text or (view_block.START in text and layout.is_generated(path)):
            return True  # A view may be older than the note's privacy, and need not say where its words are from.
        lines = text.split("\n")
        links = (link for link in find_links(text) if lines[link.line - 1] not in public_lines)
        if any(self._resolver.resolve(link.path, path) in self.paths for link in links):
            return True
        new = {line for line in lines if line not in public_lines}
        if self._projects and any(name.casefold() in self._projects for name in _unlinked_projects(path, text, new)):
            return True
        return bool(self._titles) and any(map(self._has_title, new))

    def _has(self, path: str) -> bool:
        """An editor's backup or swap file, such as `Diary.md~` or `.Diary.md.swp`, holds the note's words too."""
        return path in self.paths or re.sub(r"(?i)(?<=/)[.#]*([^/]+\.md)[.#~][^/]*$", r"\1", path) in self.paths

    def _has_title(self, line: str) -> bool:
        words = title_words(line)
        titles = [title for start in set(zip(words, words[1:])) for title in self._titles.get(start, ())]
        return bool(titles) and any(map(f" {' '.join(words)} ".__contains__, titles))
