"""One walk over a vault: every file's name, and a stamp for each note that changes whenever the note does."""

from __future__ import annotations

import os
import time
from array import array
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from obsidian_memory.vault import layout
from obsidian_memory.vault.forked import Forked

# The stamp of a note so fresh that a second edit could still leave its times unchanged. It never counts as known.
UNSETTLED = 0
SKIPPED_FOLDERS = (layout.GRAPH_OUTPUT.rstrip("/"), "node_modules")
# Where Logseq and Apple Notes keep earlier or deleted copies of notes.
_OLD_COPIES = ("/logseq/bak/", "/logseq/version-files/", "/Recently Deleted/", "/最近删除/")
_NOTE_ENDINGS = (".md", ".MD", ".Md")
# Which of a file's times tells when it last changed. On Windows, ctime is when it was created.
_CHANGED = 0 if os.name == "nt" else 1
# On macOS, a file that iCloud has evicted keeps its name and has this flag. Reading it would wait for a download.
_DATALESS, _HAS_FLAGS = 0x40000000, hasattr(os.stat_result, "st_flags")
# Fewer are walked in less time than a fork takes.
_MANY_FILES = 600
_SECOND = 10**9
_CLOCK_TICK = _SECOND // 50

Packed = tuple[bytes, bytes]


class Scan:
    """Dot files and dot folders are left out, as Obsidian leaves them out.

    `packed` maps a folder, as "" or "a/b/", to its notes' names and stamps, in the form that is quickest to compare.
    `others` are the files that are not Markdown, `placeholders` those that iCloud has not downloaded, and `unreadable`
    what could not be looked at.
    A cache adds to `withheld` the files that it will not take, because their names hold a secret.

    Views are never read, so they count among `others`, and only `with_views`. A scan that `is_surface_only` goes into
    no folder but memory/.
    """

    def __init__(self, root: str, with_views: bool = True, is_surface_only: bool = False) -> None:
        self.root = root
        self.is_surface_only = is_surface_only
        self.packed: dict[str, Packed] = {}
        self.unsettled: set[str] = set()  # The folders with such a note.
        self.others: list[str] = []
        self.placeholders: list[str] = []
        self.unreadable: list[str] = []
        self.withheld: set[str] = set()
        self._followed = [root]
        self._beyond: list[str] = []
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                below = self._read_folder(folder)
                if not folder:
                    self._beyond, below = below, [inner for inner in below if inner == "memory/" or not is_surface_only]
                pending += [
                    inner
                    for inner in below
                    if (with_views or inner != layout.DURABLE) and not f"/{inner}".endswith(_OLD_COPIES)
                ]
            except FileNotFoundError:
                continue  # Removed meanwhile or, in a dry run of bootstrap, not made yet.
            except OSError:
                if not folder:
                    raise
                self.unreadable.append(folder)

    def names(self, folder: str) -> list[str]:
        """Those of the notes right in a folder."""
        return os.fsdecode(self.packed[folder][0]).split("/") if folder in self.packed else []

    @property
    def has_other_notes(self) -> bool:
        """Whether the user keeps notes of their own here."""
        folders = (os.path.join(self.root, folder) for folder in self._beyond if not layout.is_surface(folder))
        deeper = (
            name
            for folder in folders
            for above, _, names in os.walk(folder)
            if "Web Clips" not in above
            for name in names
        )
        own = (name for name in self.names("") if name not in layout.ROOT_FILES)
        return any(own) or any(name.endswith(_NOTE_ENDINGS) for name in deeper)

    def notes(self) -> Iterator[str]:
        return (folder + name for folder in self.packed for name in self.names(folder))

    def files(self) -> list[str]:
        """Everything that a link can point to."""
        return [*self.notes(), *self.others, *self.placeholders]

    def _read_folder(self, folder: str) -> list[str]:
        path = os.path.join(self.root, folder)
        if os.scandir not in os.supports_fd:
            return self._read_entries(folder, path)
        # Through a descriptor, the system does not walk the whole path again for each note.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return self._read_entries(folder, descriptor)
        finally:
            os.close(descriptor)

    def _read_entries(self, folder: str, place: str | int) -> list[str]:
        names: list[str] = []
        stamps = []
        below = []
        has_only_views, has_views = folder.startswith(layout.DURABLE), folder.startswith(layout.VIEWS)
        now = time.time_ns()
        settled = now - 3 * _SECOND
        with os.scandir(place) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    if name.endswith(".icloud"):
                        self.placeholders.append(folder + name[1 : -len(".icloud")])
                    continue
                try:
                    if (has_only_views or (has_views and layout.is_view(folder + name))) and not entry.is_dir():
                        self.others.append(folder + name)
                    elif name.endswith(_NOTE_ENDINGS) and entry.is_file():
                        stat = entry.stat()
                        if _HAS_FLAGS and getattr(stat, "st_flags", 0) & _DATALESS:
                            self.placeholders.append(folder + name)
                            continue
                        state = stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size
                        fresh = state[_CHANGED] > settled and _is_fresh(state[_CHANGED], now)
                        names.append(name)
                        stamps.append(UNSETTLED if fresh else hash(state))
                    elif not entry.is_dir():
                        (self.unreadable if name.endswith(_NOTE_ENDINGS) else self.others).append(folder + name)
                    elif name not in SKIPPED_FOLDERS and (not entry.is_symlink() or self._follows(folder + name)):
                        below.append(f"{folder}{name}/")
                except OSError:
                    self.unreadable.append(folder + name)
        if names:
            self.packed[folder] = pack(names, stamps)
        if UNSETTLED in stamps:
            self.unsettled.add(folder)
        return below

    def _follows(self, link: str) -> bool:
        """Like Obsidian, follow a linked folder only to a place apart from the vault and from other links."""
        target = os.path.join(os.path.realpath(os.path.join(self.root, link)), "")
        seen = [os.path.join(folder, "") for folder in self._followed]
        if any(target.startswith(folder) or folder.startswith(target) for folder in seen):
            return False
        self._followed.append(target)
        return True


class ReadersScan:
    """A scan without views, made when it is first asked for.

    With `may_fork`, that of a large vault starts at once in another process.
    """

    def __init__(self, root: str, is_surface_only: bool = False, may_fork: bool = False) -> None:
        self._walk = walk = partial(Scan, root, False, is_surface_only)
        is_large = may_fork and holds_many(os.path.join(root, "memory" * is_surface_only))
        self.ahead = Forked(lambda: vars(walk())) if is_large else None

    def result(self) -> Scan:
        if not self.ahead:
            return self._walk()
        scan = Scan.__new__(Scan)
        vars(scan).update(self.ahead.result())
        return scan


def pack(names: Iterable[str], stamps: Iterable[int]) -> Packed:
    return os.fsencode("/".join(names)), array("q", stamps).tobytes()


def unpack(names: bytes, stamps: bytes) -> dict[str, int]:
    return dict(zip(os.fsdecode(names).split("/"), array("q", stamps)))


def holds_many(folder: str) -> bool:
    """It looks no further than it must, and stats no file."""
    pending, left = [folder], _MANY_FILES
    while pending and left:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in islice(entries, left):
                left -= 1
                if entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and entry.name != "durable":
                    pending.append(entry.path)
    return not left


def stamp_of(stat: os.stat_result, now: int) -> int:
    """As a scan stamps a note, for a file that is looked at by itself."""
    state = stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size
    return UNSETTLED if _is_fresh(state[_CHANGED], now) else hash(state)


def _is_fresh(changed: int, now: int) -> bool:
    """Of a note changed in the last seconds. A time with no fraction comes from a file system with a coarse clock."""
    return now - changed > -_SECOND and (now - changed < _CLOCK_TICK or changed % _SECOND == 0)
