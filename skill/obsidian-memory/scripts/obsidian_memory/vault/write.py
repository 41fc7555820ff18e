"""The one write path. Every change to a vault comes through here, under the one lock for all its writers."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from obsidian_memory.errors import Failure, Refused
from obsidian_memory.markdown.text import shorten
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import DENIED, sandbox_hint
from obsidian_memory.vault.edit import Edit, Outcome, contained
from obsidian_memory.vault.git import exclude
from obsidian_memory.vault.journal import ChangedMeanwhile, Journal
from obsidian_memory.vault.vault import Vault

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_ATTEMPTS = 5
_WAIT_SECONDS = 120
_NEVER_SHARED = (*layout.SCRATCH_FILES, layout.RAW_CLIPS, layout.GRAPH_OUTPUT, layout.VIEWS, layout.DURABLE)


def write(
    vault: Vault,
    label: str,
    plan: Callable[[Edit], object],
    *,
    dry_run: bool = False,
    before_commit: Callable[[Edit], object] | None = None,
) -> Outcome:
    """Land all that `plan` puts into its Edit, or nothing. `label` names the write in the undo history.

    `plan` may run more than once, as when someone saves a note meanwhile, so it must change nothing but its Edit.
    `before_commit` runs under the lock, once the changes are known and before any is made.
    """
    version = vault.marker.field("format")
    if version.isdecimal() and int(version) > layout.FORMAT_VERSION:
        raise Refused(f"{vault.root} has vault format {version}, newer than this program.", "Update obsidian-memory.")
    with _explained(vault):
        # Taking the lock makes our dot folder, and a run with nothing to do must leave no trace.
        if dry_run or not os.path.isdir(vault.file(layout.PRIVATE_FOLDER)):
            edit = Edit(vault)
            plan(edit)
            if dry_run or edit.is_empty():
                return Outcome(vault, edit.changes(), edit.remarks, edit.diff() if dry_run else None)
        with locked(vault.root):
            journal = Journal(vault.root)
            recovered = journal.recover()
            for attempt in range(1, _ATTEMPTS + 1):
                edit = Edit(vault)
                plan(edit)
                try:
                    if not edit.is_empty():
                        if before_commit:
                            before_commit(edit)
                        journal.commit(edit, shorten(edit.masked(label), 80))
                    break
                except ChangedMeanwhile as error:
                    if attempt == _ATTEMPTS:
                        raise Refused(f"{error} keeps changing.", "Try again shortly.") from None
    is_shared = vault.is_shared or (layout.MARKER in edit.planned and Vault(vault.root, vault.context).is_shared)
    if is_shared and edit.changes():
        with suppress(OSError):  # A sandbox may keep .git read-only. The vault's .gitignore still covers this branch.
            exclude(vault.root, _NEVER_SHARED)
    for action in edit.afterwards:
        action()
    return Outcome(vault, edit.changes(), recovered + edit.remarks, None)


def roll_back(vault: Vault) -> None:
    """Take back, without a trace, the write just made with this vault's Context: for a job that failed halfway."""
    with _explained(vault), locked(vault.root):
        journal = Journal(vault.root)
        for plan in journal.plans()[-1:]:
            if plan.id == vault.context.write_id:
                os.replace(plan.entry, journal.folder)
                journal.recover()


@contextmanager
def _explained(vault: Vault) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cure = "Free some space or mend the disk, then try again."
        if error.errno in DENIED:
            cure = sandbox_hint(vault.root)
        place = error.filename2 or error.filename or vault.root  # Of a rename, the target is what was refused.
        raise Failure(f"cannot write to the vault: {error.strerror}: {place}.", cure) from None


def private_folder(root: str) -> str:
    """Our dot folder in a vault, made if need be: its owner's alone, and ignored by git wherever the vault lies."""
    folder = contained(root, layout.PRIVATE_FOLDER)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    ignore = contained(root, f"{layout.PRIVATE_FOLDER}/.gitignore")
    if not os.path.isfile(ignore) or not os.path.getsize(ignore):
        with open(ignore, "wb") as file:
            file.write(b"*\n")
    return folder


@contextmanager
def locked(root: str) -> Iterator[None]:
    """The system holds the lock for a process, so a crash cannot leave it stuck."""
    private_folder(root)
    descriptor = os.open(contained(root, f"{layout.PRIVATE_FOLDER}/lock"), os.O_CREAT | os.O_RDWR, 0o600)
    try:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not _take_lock(descriptor):
            if time.monotonic() > deadline:
                raise Failure(f"another process is still writing to {root}.", "Try again when it ends.")
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


def _take_lock(descriptor: int) -> bool:
    with suppress(PermissionError if sys.platform == "win32" else BlockingIOError):
        if sys.platform == "win32":
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
