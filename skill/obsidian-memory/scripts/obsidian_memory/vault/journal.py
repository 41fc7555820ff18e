"""How a change to several files lands whole or not at all, and the history that `undo` reads.

The journal folder first gets every new file, a copy of every old one and, last, the plan. Then the new files are
renamed into place. Renaming the journal into the history is the commit. A journal with a plan that is still there
means a write that was cut short; rolling it back takes only renames, so it works on a full disk.
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.text import read_text
from obsidian_memory.progress import progress
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context
from obsidian_memory.vault.edit import CHUNK, Edit, contained, file_digest
from obsidian_memory.vault.project import find_place

if sys.platform == "darwin":
    import fcntl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

MAX_UNDO_STEPS = 20
MAX_UNDO_BYTES = 100_000_000
_SYNC_THREADS = 16
# A larger write, such as an import, keeps no copy of its result, and can be undone only while that is untouched.
_MAX_RESULTS_KEPT = 200
_RETRY_SECONDS = (0.02, 0.05, 0.1, 0.3)


class Step:
    """One file of a write. `old` and `new` are its digests, None where it does not exist.

    `before` and `after` are where its two versions are kept. `staged` is the new file while it waits to be renamed.
    """

    def __init__(self, copies: str, path: str, old: str | None, new: str | None) -> None:
        self.path, self.old, self.new = str(path), old, new
        self.before, self.after, self.staged = f"{copies}.old", f"{copies}.after", f"{copies}.new"

    def texts(self) -> list[str | None]:
        """A note before and after the write. None where it did not exist, or where no sound copy of it is kept."""
        return [
            read_text(copy) if digest and self.path.endswith(".md") and file_digest(copy) == digest else None
            for copy, digest in ((self.before, self.old), (self.after, self.new))
        ]


class Plan:
    """One write, from its plan.json. `entry` is the folder that holds that file and the copies.

    `folders` are those that the write had to make, outermost first. An undo or a redo takes the place of the entries
    that it `replaces`, and keeps their `id`, label and author.
    """

    def __init__(self, entry: str, saved: dict[str, Any]) -> None:
        self.entry = entry
        self.name = os.path.basename(entry)
        self.label = str(saved["label"])
        self.steps = [Step(os.path.join(entry, str(number)), *step) for number, step in enumerate(saved["steps"])]
        self.folders = [str(name) for name in saved["folders"]]
        # Format 1 kept none of the rest.
        self.time = int(saved.get("time") or os.stat(entry).st_mtime_ns)
        self.id = str(saved.get("id", f"{self.name}-{self.time}"))
        self.author = (str(saved["author"][0]), str(saved["author"][1])) if saved.get("author") else None
        self.is_undone = bool(saved.get("is_undone"))
        self.fingerprint = [str(digest) for digest in saved.get("fingerprint", [])]
        self.replaces = [str(name) for name in saved.get("replaces", [])]


def author_of(context: Context) -> tuple[str, str]:
    """Where a write is made from: the worktree, "" outside any project, and the folder, which may be a package's."""
    place = find_place(context)
    return (place.root, (place.package() or place).root) if place else ("", context.cwd)


class ChangedMeanwhile(Exception):
    """Someone else saved a file between our reading and our replacing it."""


class Journal:
    """Use it only under the vault's lock."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._file = cache(partial(contained, root))
        self.folder, self.history = self._own_folder("journal"), self._own_folder("history")

    def _own_folder(self, name: str) -> str:
        """We delete what is in it, so it must not be a link to a folder of notes."""
        path = f"{layout.PRIVATE_FOLDER}/{name}"
        if not self._file(path).startswith(os.path.join(self.root, layout.PRIVATE_FOLDER)):
            raise Refused(f"{path} leads to {self._file(path)}.", "Remove the link.")
        return self._file(path)

    def commit(self, edit: Edit, label: str) -> None:
        saved = self._describe(edit, label)
        plan = Plan(self.folder, saved)
        try:
            self._stage(edit, plan)
            self._save_plan(saved)
            self._apply(plan)
            os.makedirs(self.history, exist_ok=True)
            older = self._entries()
            number = int(os.path.basename(older[-1])) + 1 if older else 1
            _rename(self.folder, os.path.join(self.history, f"{number:09}"))
        except BaseException:
            # Should this fail too, the journal stays, and the next write rolls it back.
            with suppress(OSError):
                self.recover()
            raise
        with suppress(OSError):  # The write has landed; trouble with housekeeping must not say otherwise.
            sync_folders([self.history, os.path.dirname(self.history)], flush_drive=True)
            emptied = _folders_of(step.path for step in plan.steps if not step.new) - {*layout.FOLDERS, *edit.folders}
            self._remove_empty(emptied.union(*(inverted.folders for inverted in edit.inverts)))
            for inverted in edit.inverts:
                _remove_tree(inverted.entry)
            self._trim_history()

    def recover(self) -> list[str]:
        """Roll back what the journal holds, if anything, and say what was done."""
        remarks = []
        if plan := _read_plan(self.folder):
            remarks.append(f"rolled back an unfinished write ({plan.label}); repeat it if it is still wanted")
            remarks += [f"kept {path}, which was edited since" for path in self._roll_back(plan)]
            os.remove(os.path.join(self.folder, "plan.json"))
        if os.path.exists(self.folder):
            _remove_tree(self.folder)
        return remarks

    def plans(self) -> list[Plan]:
        """Oldest first. A kill can leave an entry that was replaced, or half of one that was being removed."""
        plans = [plan for entry in self._entries() if (plan := _read_plan(entry))]
        replaced = {name for plan in plans for name in plan.replaces}
        return [plan for plan in plans if plan.name not in replaced]

    def _entries(self) -> list[str]:
        names = os.listdir(self.history) if os.path.isdir(self.history) else []
        return [os.path.join(self.history, name) for name in sorted(names) if name.isdecimal()]

    def _describe(self, edit: Edit, label: str) -> dict[str, Any]:
        """What plan.json is to hold."""
        steps = [(path, edit.expected[path], edit.digest(path)) for path, _ in edit.changes()]
        needed = _folders_of(path for path, _, new in steps if new).union(*map(lineage, edit.folders))
        inverted = edit.inverts[0] if edit.inverts else None
        return {
            "label": label,
            "steps": steps,
            "folders": sorted(folder for folder in needed if not os.path.isdir(self._file(folder))),
            "time": time.time_ns(),
            "id": inverted.id if inverted else edit.vault.context.write_id,
            "author": inverted.author if inverted else author_of(edit.vault.context),
            "is_undone": bool(inverted and not inverted.is_undone),
            "fingerprint": inverted.fingerprint if inverted else edit.fingerprint,
            "replaces": [plan.name for plan in edit.inverts],
        }

    def _stage(self, edit: Edit, plan: Plan) -> None:
        os.mkdir(self.folder, 0o700)
        modes: dict[str, int | None] = {}
        for step in progress(plan.steps, "Writing"):
            file, mode, born = self._file(step.path), None, None
            if step.old:
                try:
                    stat = os.stat(file)
                except FileNotFoundError:
                    raise ChangedMeanwhile(step.path) from None
                mode, born = stat.st_mode & 0o7777, getattr(stat, "st_birthtime", None)
                try:
                    # A second name for the same file also catches what an editor saves into it at the last moment.
                    os.link(file, step.before)
                except OSError:  # Some disks, such as FAT and network drives, have no hard links.
                    with open(file, "rb") as source:
                        _copy(source, step.before, stat.st_mtime_ns)
                    modes[step.before] = mode
            if content := edit.planned[step.path]:
                with content.open() as source:
                    _copy(source, step.staged, content.mtime_ns, born)
                modes[step.staged] = content.mode or mode
                is_note = step.path.endswith(".md") and not layout.is_generated(step.path)
                if is_note and len(plan.steps) <= _MAX_RESULTS_KEPT:
                    with open(step.staged, "rb") as source:
                        _copy(source, step.after)
        _sync_files(modes)

    def _save_plan(self, saved: dict[str, Any]) -> None:
        draft = os.path.join(self.folder, "plan.tmp")
        with open(draft, "wb") as stream:
            stream.write(json.dumps(saved).encode())
        _sync_files({draft: None})
        _rename(draft, os.path.join(self.folder, "plan.json"))
        sync_folders([self.folder, os.path.dirname(self.folder)], flush_drive=True)

    def _apply(self, plan: Plan) -> None:
        for folder in plan.folders:
            os.makedirs(self._file(folder), exist_ok=True)
        for step in plan.steps:
            file = self._file(step.path)
            if file_digest(file) != step.old:
                raise ChangedMeanwhile(step.path)
            if step.new:
                _rename(step.staged, file)
            else:
                os.remove(file)
            if step.old and file_digest(step.before) != step.old:
                raise ChangedMeanwhile(step.path)
        self._sync_renames(plan)

    def _roll_back(self, plan: Plan) -> list[str]:
        """Returns the files that someone has edited since. Those stay as they are."""
        kept = []
        for step in plan.steps:
            file = self._file(step.path)
            if os.path.exists(step.staged) or (found := file_digest(file)) == step.old:
                continue  # The write did not get this far.
            if found != step.new:
                kept.append(step.path)
            elif step.old:
                os.makedirs(os.path.dirname(file), exist_ok=True)
                _rename(step.before, file)
            else:
                os.remove(file)
        self._sync_renames(plan)
        self._remove_empty(plan.folders)
        return kept

    def _sync_renames(self, plan: Plan) -> None:
        paths = [*(step.path for step in plan.steps), *plan.folders]
        parents = {os.path.dirname(self._file(path)) for path in paths}
        sync_folders([folder for folder in parents if os.access(folder, os.R_OK)])

    def _remove_empty(self, folders: Iterable[str]) -> None:
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                os.rmdir(self._file(folder))

    def _trim_history(self) -> None:
        size = 0
        for age, entry in enumerate(reversed(self._entries()[:-1]), 2):
            size += sum(file.stat().st_size for file in os.scandir(entry))
            if age > MAX_UNDO_STEPS or size > MAX_UNDO_BYTES:
                _remove_tree(entry)


def _read_plan(entry: str) -> Plan | None:
    file = os.path.join(entry, "plan.json")
    try:
        return Plan(entry, json.loads(read_text(file))) if os.path.exists(file) else None
    except (ValueError, LookupError, TypeError):
        raise Failure(f"{entry} is damaged.", "Move it out of the vault and try again.") from None


def lineage(path: str) -> list[str]:
    """A vault path and each folder above it, outermost first."""
    parts = path.split("/") if path else []
    return ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]


def _folders_of(paths: Iterable[str]) -> set[str]:
    return {folder for path in paths for folder in lineage(path)[:-1]}


def _rename(source: str, target: str) -> None:
    """Windows refuses a rename for as long as a virus scanner or an indexer has a fresh file open."""
    for pause in _RETRY_SECONDS:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    return os.replace(source, target)


def _remove_tree(path: str) -> None:
    """As `shutil.rmtree`, which takes 2 ms to import. A link is removed, never followed."""
    if os.path.islink(path) or not os.path.isdir(path):
        return os.remove(path)
    for name in os.listdir(path):
        _remove_tree(os.path.join(path, name))
    return os.rmdir(path)


def _copy(source: IO[bytes], file: str, mtime_ns: int | None = None, born: float | None = None) -> None:
    with open(file, "wb") as target:
        while chunk := source.read(CHUNK):
            target.write(chunk)
    if born is not None and sys.platform != "win32":
        # Obsidian shows a note's time of creation. macOS moves that back to any earlier time of change.
        os.utime(file, (born, born))
        os.utime(file)
    if mtime_ns is not None:
        os.utime(file, ns=(mtime_ns, mtime_ns))


def _sync_files(modes: dict[str, int | None]) -> None:
    """Give files their modes and put them on disk. Syncs that wait together share one flush of the disk."""

    def sync(file: str) -> None:
        with open(file, "r+b") as stream:
            if (mode := modes[file]) is not None:
                os.chmod(file, mode)
            os.fsync(stream.fileno())

    if len(modes) <= _SYNC_THREADS:
        for file in modes:
            sync(file)
        return
    from concurrent.futures import ThreadPoolExecutor  # An ordinary write is over before this would have loaded.

    with ThreadPoolExecutor(_SYNC_THREADS) as pool:
        for synced in progress([pool.submit(sync, file) for file in modes], "Syncing"):
            synced.result()


def sync_folders(folders: list[str], flush_drive: bool = False) -> None:
    """A rename lasts only once its folder is on disk. Windows has no call for that.

    On macOS a sync only reaches the drive's cache. Flushing that is slow, and one flush covers all earlier syncs.
    """
    if sys.platform != "win32":
        for folder in folders:
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
                if sys.platform == "darwin" and flush_drive and folder == folders[-1]:
                    with suppress(OSError):  # Network disks have no such call.
                        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            finally:
                os.close(descriptor)
