"""Where things live in a vault. Paths are relative to its root, with `/`."""

from __future__ import annotations

import re

PROFILE = "MEMORY.md"
STATE = "SESSION-STATE.md"
BUFFER = "working-buffer.md"
CAPTURE = "memory-capture.md"
SCRATCH_FILES = (STATE, BUFFER, CAPTURE)
ROOT_FILES = (PROFILE, *SCRATCH_FILES)
FOLDERS = ("memory", "attachments")

MARKER = "memory/VAULT.md"
INDEX = "memory/index.md"
PROJECTS = "memory/projects/"
DECISIONS = "memory/decisions/"
BUGS = "memory/bugs/"
NOTES = "memory/notes/"
INBOX = "memory/inbox/"
APPROVED = "memory/inbox/approved.md"
DURABLE = "memory/durable/"
RAW_CLIPS = "00_Inbox/Web Clips/raw/"
GRAPH_OUTPUT = "graphify-out/"
PRIVATE_FOLDER = ".obsidian-memory"
PROJECT_VAULT = "docs/vault"
ASTRO_NOTES = ".astro/notes"

# The page that holds the loops and the picture of work that belongs to no project.
GENERAL_PROJECT = "General"

FORMAT_VERSION = 1
MAX_NOTE_BYTES = 20_000_000

# Obsidian Sync, Dropbox and Nextcloud; then Syncthing.
_CONFLICT = r"(?i) \([^()/]*conflicted copy[^()/]*\)(?=\.\w+$)|\.sync-conflict-\d{8}-\d{6}(?:-\w+)?(?=\.\w+$)"


def day_path(date: str) -> str:
    return f"memory/{date}.md"


def is_surface(path: str) -> bool:
    """Whether a file is on the memory surface: the part of a vault that is ours to write."""
    return path in ROOT_FILES or path.startswith(("memory/", "attachments/"))


def is_generated(path: str) -> bool:
    return path == INDEX or path.startswith(DURABLE)


def is_unreviewed(path: str) -> bool:
    """Raw clips, and proposals that nobody has applied."""
    return path.startswith(INBOX) or RAW_CLIPS.lower() in path.lower()


def conflict_original(path: str) -> str:
    """The file of which this is a sync service's conflict copy, or ""."""
    if "onflict" not in path:
        return ""
    original = re.sub(_CONFLICT, "", path)
    return original if original != path else ""


def placeholder_of(path: str) -> str:
    """Where iCloud leaves its stub while a file is not downloaded."""
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}.{name}.icloud"


def placeholder_original(path: str) -> str:
    """The file for which this is iCloud's stub, or ""."""
    folder, slash, name = path.rpartition("/")
    return folder + slash + name[1 : -len(".icloud")] if name.startswith(".") and name[1:].endswith(".icloud") else ""
