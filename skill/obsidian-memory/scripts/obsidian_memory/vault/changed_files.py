"""The files that each conversation has changed since its last closeout. Hooks note them, and closeout cites them."""

from __future__ import annotations

import os
import time
from zlib import crc32

from obsidian_memory.markdown.text import is_unicode
from obsidian_memory.vault.context import Context, make_private_folder
from obsidian_memory.vault.git import repository_root
from obsidian_memory.vault.layout import PROJECT_VAULT

FOLDER = "changed"
_RECENT_SECONDS = 3600
# When the MCP server that makes the call was started, in seconds since 1970.
SERVING_SINCE = "OBSIDIAN_MEMORY_SERVING_SINCE"


def note_changed_files(context: Context, session: str, root: str, files: list[str]) -> None:
    """`files` are paths from `root`. They are appended, because a host runs the hooks of parallel edits at once."""
    path = _list_path(context, root, session)
    try:
        make_private_folder(os.path.dirname(path))
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(b"".join(os.fsencode(name) + b"\0" for name in files))
        os.utime(path)
    except OSError:
        return  # The closeout goes without.


def note_conversation(context: Context, session: str) -> None:
    """One that has changed nothing may close out too, and must not be taken for another."""
    note_changed_files(context, session, _top(context), [])


def changed_files(context: Context) -> list[str]:
    """Those of the conversation that runs this command, from the repository's top. Empty when that is not sure."""
    from obsidian_memory.secrets.scan import mask  # The hooks that note files do without it.

    try:
        with open(_own_list(context), "rb") as file:
            names = dict.fromkeys(os.fsdecode(file.read()).split("\0"))
    except OSError:
        return []
    root = _top(context)
    kept = [name for name in names if os.path.isfile(os.path.join(root, name))]
    return [name for name in kept if is_unicode(name) and mask(name) == name and not name.startswith(PROJECT_VAULT)]


def clear_changed_files(context: Context) -> None:
    try:
        os.remove(_own_list(context))
    except OSError:
        return


def _top(context: Context) -> str:
    return repository_root(context.cwd) or context.cwd


def _list_path(context: Context, root: str, session: str) -> str:
    name = f"{crc32(os.fsencode(root)):08x}-{crc32(session.encode(errors='replace')):08x}"
    return os.path.join(context.state_dir, "hooks", FOLDER, name)


def _own_list(context: Context) -> str:
    """Where the host does not name the conversation, it is the only one that was lately at work here.

    A host starts its MCP server before the work, so a conversation that has been silent since then is another's.
    """
    path = _list_path(context, _top(context), context.session)
    if context.session:
        return path
    with os.scandir(os.path.dirname(path)) as entries:
        here = [entry for entry in entries if entry.name[:8] == os.path.basename(path)[:8]]
    started = context.env.get(SERVING_SINCE, "")
    since = max(time.time() - _RECENT_SECONDS, float(started) if started.replace(".", "", 1).isdecimal() else 0)
    recent = [entry.path for entry in here if entry.stat().st_mtime > since]
    return recent[0] if len(recent) == 1 else ""
