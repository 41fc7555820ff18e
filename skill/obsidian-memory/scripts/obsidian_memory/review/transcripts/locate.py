"""Where each host keeps its conversations. Nothing here opens one, apart from listing OpenClaw's database."""

from __future__ import annotations

import os
import re
import stat
import zlib
from contextlib import suppress

from obsidian_memory.review.transcripts.rows import database_sessions, printable, text_at
from obsidian_memory.vault import layout
from obsidian_memory.vault.context import Context, read_object

SUFFIXES = (".jsonl", ".jsonl.zst")
SESSION_VARIABLES = ("CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID")


class Source:
    """A transcript, one of Claude Code's memory files, or a `session` in a database, whose `size` counts events."""

    def __init__(self, path: str, size: int, modified: float, session: str = "") -> None:
        self.path = path
        self.size = size
        self.modified = modified
        self.session = session
        self.is_memory_file = path.endswith(".md")
        name = path.rpartition(os.sep)[2]
        # Codex moves a rollout to archive it and renames it to compress it, but it stays the same conversation.
        self.key = name.removesuffix(".zst") if name.startswith("rollout-") else session or path

    def is_session(self, session: str) -> bool:
        """Whether the host knows this conversation by that id."""
        name = self.key.rpartition(os.sep)[2].removesuffix(".jsonl")
        return name == session or (name.startswith("rollout-") and name[-36:] == session)


def short_id(key: str) -> str:
    return f"{zlib.crc32(os.fsencode(key)):08x}"


def claude_home(context: Context) -> str:
    return context.path(context.env.get("CLAUDE_CONFIG_DIR") or context.env.get("CLAUDE_HOME") or "~/.claude")


def codex_home(context: Context) -> str:
    return context.path(context.env.get("CODEX_HOME") or "~/.codex")


def openclaw_home(context: Context) -> str:
    profile = context.env.get("OPENCLAW_PROFILE", "").strip()
    name = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    usual = os.path.join(context.env.get("OPENCLAW_HOME") or "~", name)
    return context.path(context.env.get("OPENCLAW_STATE_DIR") or usual)


def running_sessions(context: Context) -> list[str]:
    """The ids of the conversations from whose shell we were started."""
    return [context.env[name] for name in SESSION_VARIABLES if context.env.get(name)]


def file_source(path: str) -> Source | None:
    with suppress(OSError):
        found = os.stat(path)
        if stat.S_ISREG(found.st_mode):
            return Source(path, found.st_size, found.st_mtime)
    return None


def find_sources(context: Context, warnings: list[str]) -> list[Source]:
    def inside(folders: list[str]) -> list[str]:
        return [path for folder in folders for path in _paths_in(folder, warnings)]

    claude = inside(inside([os.path.join(claude_home(context), "projects")]))
    agents = inside([os.path.join(openclaw_home(context), "agents")])
    openclaw = inside([os.path.join(agent, "sessions") for agent in agents])
    paths = [path for path in claude + openclaw if path.endswith(".jsonl")]
    paths += [path for path in inside(_memory_folders(context, claude)) if path.endswith(".md")]
    codex = [os.path.join(codex_home(context), name) for name in ("archived_sessions", "sessions")]
    for _ in ("years", "months", "days", "rollouts"):
        codex = inside([path for path in codex if not path.endswith(SUFFIXES)])
        paths += [path for path in codex if path.endswith(SUFFIXES)]
    sources = [*filter(None, map(file_source, paths))]
    for path in filter(os.path.isfile, (os.path.join(agent, "agent", "openclaw-agent.sqlite") for agent in agents)):
        try:
            sources += [Source(path, size, modified, session) for session, size, modified in database_sessions(path)]
        except OSError as error:
            warnings.append(f"could not read {path}: {error.strerror}")
    return list({source.key: source for source in sources}.values())


def _memory_folders(context: Context, in_projects: list[str]) -> list[str]:
    """Claude Code's, also where the user's own settings send it. A repository's settings are someone else's text."""
    folders = [path for path in in_projects if path.endswith(os.sep + "memory")]
    moved = printable(text_at(read_object(os.path.join(claude_home(context), "settings.json")), "autoMemoryDirectory"))
    if os.path.isabs(os.path.expanduser(moved)):
        folders.append(context.path(moved))
    # Some people point the host to a vault or its memory/ folder. Those notes are recorded.
    markers = (layout.MARKER, os.path.join(os.pardir, layout.MARKER))
    return [each for each in folders if not any(os.path.isfile(os.path.join(each, marker)) for marker in markers)]


def _paths_in(folder: str, warnings: list[str]) -> list[str]:
    """Without hidden ones, such as the sidecars that macOS leaves."""
    folder = os.path.realpath(folder) if os.path.islink(folder) else folder
    try:
        return [folder + os.sep + name for name in os.listdir(folder) if not name.startswith(".")]
    except OSError as error:
        if not isinstance(error, (FileNotFoundError, NotADirectoryError)):
            warnings.append(f"could not read {folder}: {error.strerror}")
        return []


def project_folder(path: str) -> str:
    """The folder that a memory file is about, or "" if that is gone or could be either of two.

    The file names it only by a slug, with a hyphen for all but letters and digits, so we search the disk for it.
    """
    parts = re.fullmatch(r"(?:([A-Za-z])-)?-(.*)", os.path.basename(os.path.dirname(os.path.dirname(path))))
    # There is no slug where the user has moved the memory of all projects to one folder.
    folders = _matches(f"{parts[1]}:\\" if parts[1] else os.sep, parts[2]) if parts else []
    return printable(folders[0]) if len(folders) == 1 else ""


def _matches(folder: str, slug: str) -> list[str]:
    if not slug:
        return [folder] if os.path.isdir(folder) else []
    found = []
    with suppress(OSError):
        for name in os.listdir(folder):
            start = re.sub("[^a-zA-Z0-9]", "-", name) + "-"
            if (slug + "-").startswith(start):
                found += _matches(os.path.join(folder, name), slug[len(start) :])
    return found
