"""What Obsidian's own settings say about a vault's files. Obsidian's vault may be ours, or a folder above it."""

from __future__ import annotations

import os
import re

from obsidian_memory.vault import layout
from obsidian_memory.vault.context import list_folder, read_object
from obsidian_memory.vault.git import ancestors
from obsidian_memory.vault.vault import Vault

# The settings file and the key that name a folder of templates: the core plugin's, then Templater's.
_TEMPLATE_SETTINGS = (("templates.json", "folder"), ("plugins/templater-obsidian/data.json", "templates_folder"))
# The core plugins that name one note as their template.
_TEMPLATE_USERS = ("daily-notes.json", "zk-prefixer.json", "note-composer.json")


def _obsidian_vaults(vault: Vault) -> list[tuple[str, str]]:
    """Each settings folder, nearest first, with the path from its vault to ours: "" or "a/b/"."""
    inside = os.path.join(vault.root, "")
    return [
        (settings, inside[len(os.path.join(above, "")) :].replace(os.sep, "/"))
        for above in ancestors(vault.root)
        if os.path.isdir(settings := os.path.join(above, ".obsidian"))
    ]


def excluded_files(vault: Vault) -> list[tuple[str, str]]:
    """For `is_excluded`: Obsidian's "Excluded files" and its templates."""
    filters = []
    for settings, prefix in _obsidian_vaults(vault):
        typed = read_object(os.path.join(settings, "app.json")).get("userIgnoreFilters")
        entries = [entry.strip() for entry in typed if isinstance(entry, str)] if isinstance(typed, list) else []
        for file, key in _TEMPLATE_SETTINGS:
            folder = read_object(os.path.join(settings, file)).get(key)
            entries += [f"{folder.strip('/')}/"] if isinstance(folder, str) and folder.strip("/") else []
        for file in _TEMPLATE_USERS:
            note = read_object(os.path.join(settings, file)).get("template")
            entries += [f"{note.strip('/ ').removesuffix('.md')}.md"] if isinstance(note, str) and note else []
        # Someone who hides our whole folder from Obsidian's search does not mean to switch the memory off.
        filters += [(prefix, entry) for entry in entries if entry and not (prefix and _matches(prefix, entry))]
    return filters


def is_excluded(path: str, filters: list[tuple[str, str]]) -> bool:
    return any(_matches(prefix + path, entry) for prefix, entry in filters)


def _matches(path: str, entry: str) -> bool:
    """An entry is the start of a path, or a /pattern/."""
    if len(entry) > 2 and entry[0] == entry[-1] == "/":
        try:
            return bool(re.search(entry[1:-1], path, re.IGNORECASE))
        except re.error:
            return False
    return path.lower().startswith(entry.lower())


def memory_folders(vault: Vault) -> list[str]:
    """The folders that a vault should have. One with a place of its own for attachments gets no second one."""
    settings = (read_object(os.path.join(folder, "app.json")) for folder, _ in _obsidian_vaults(vault)[:1])
    places = [str(each.get("attachmentFolderPath") or "").strip("/") for each in settings]
    places += [name for name in list_folder(vault.root) if name.lower() == "attachments"]
    has_own = any(places) and "attachments" not in places
    return [folder for folder in layout.FOLDERS if not (has_own and folder == "attachments")]
