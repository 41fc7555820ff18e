"""How far each conversation has been recorded, and which were skipped: one log of marks for all of a user's vaults.

Unlike the registry it cannot be rebuilt, so it is a file apart, and is only ever appended to.
"""

from __future__ import annotations

import json
import os
import time
from collections import namedtuple
from collections.abc import Sequence
from contextlib import suppress

from obsidian_memory.review.transcripts.locate import find_sources, running_sessions, short_id
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, make_private_folder, read_optional
from obsidian_memory.vault.vault import Vault

FILE_NAME = "transcript-marks.jsonl"
INGESTED, LIVE, SKIPPED, UNDONE, REDONE = "ingested", "live", "skipped", "undone", "redone"
CHARACTERS_PER_TOKEN = 4
# Estimates, for all that was ingested: the transcripts as the hosts wrote them, and their digests.
Compression = namedtuple("Compression", "conversations source_tokens digest_tokens")


class Mark:
    """The two sizes, of what was ingested and of its digest, are in bytes and in characters.

    `write` names the closeout that ingested it, so that a later mark can say that this one was undone.
    """

    def __init__(
        self, time: float, key: str, how: str, position: int, source_size: int, digest_size: int, write: str
    ) -> None:
        self.time = float(time)
        self.key = str(key)
        self.how = how
        self.position = int(position)
        self.source_size = int(source_size)
        self.digest_size = int(digest_size)
        self.write = str(write)


def _read_marks(context: Context, vaults: Sequence[Vault], key: str = "") -> list[Mark]:
    """Oldest first. Given a key, the lines of other conversations are not parsed, which keeps a hook quick."""
    marks, needle = [], key and json.dumps(key)
    for folder in [context.state_dir, *(vault.file(layout.PRIVATE_FOLDER) for vault in vaults)]:
        for line in read_optional(os.path.join(folder, FILE_NAME)).split("\n"):
            if needle in line:
                with suppress(ValueError, TypeError):
                    marks.append(Mark(*json.loads(line)))
    return sorted(marks, key=lambda mark: mark.time)


def _not_undone(marks: list[Mark]) -> list[Mark]:
    is_undone = {mark.write: mark.how == UNDONE for mark in marks}
    return [mark for mark in marks if not is_undone[mark.write] and mark.how not in (UNDONE, REDONE)]


def marks_in_force(context: Context, vaults: Sequence[Vault], key: str = "") -> dict[str, Mark]:
    """Each conversation's last mark. A skip outlasts any later one."""
    marks = _not_undone(_read_marks(context, vaults, key))
    return {mark.key: mark for mark in sorted(marks, key=lambda mark: mark.how == SKIPPED)}


def add_mark(vault: Vault, key: str, how: str, position: int, sizes: tuple[int, int] = (0, 0), write: str = "") -> None:
    """Raises OSError if neither the state folder nor the vault can be written."""
    # Starting with the newline keeps a line that a full disk tore from spoiling this one.
    line = "\n" + json.dumps([time.time(), key, how, position, *sizes, write])
    try:
        make_private_folder(vault.context.state_dir)
        _append(vault.context.state_dir, line)
    except OSError:
        # Codex's sandbox lets an agent write to the project's vault, but not to the state folder.
        from obsidian_memory.vault.write import private_folder

        _append(private_folder(vault.root), line)


def _append(folder: str, line: str) -> None:
    path = os.path.join(folder, FILE_NAME)
    if os.path.islink(path):
        raise OSError(f"{path} is a link, and we write through none")
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(line.encode())


def mark_live(context: Context, vault: Vault) -> None:
    """Close the conversation that has just run a closeout, as far as it has been written."""
    running = running_sessions(context)
    for source in find_sources(context, []) if running else ():
        if any(source.is_session(session) for session in running):
            # No warning is due: the transcript will show the closeout too.
            with suppress(OSError):
                add_mark(vault, source.key, LIVE, source.size)


def set_undone(vault: Vault, write_id: str, is_undone: bool) -> list[str]:
    """Reopen the conversations that a write recorded, or after a redo close them again. Returns receipt lines."""
    marks = [mark for mark in _read_marks(vault.context, [vault]) if mark.how == INGESTED and mark.write == write_id]
    for mark in marks:
        add_mark(vault, mark.key, UNDONE if is_undone else REDONE, mark.position, write=write_id)
    return [f"{short_id(mark.key)} {'waits in the inbox' if is_undone else 'is closed'} again" for mark in marks]


def compression(context: Context, vaults: Sequence[Vault]) -> Compression:
    marks = [mark for mark in _not_undone(_read_marks(context, vaults)) if mark.how == INGESTED]
    return Compression(
        len({mark.key for mark in marks}),
        sum(mark.source_size for mark in marks) // CHARACTERS_PER_TOKEN,
        sum(mark.digest_size for mark in marks) // CHARACTERS_PER_TOKEN,
    )
