"""The vaults that Obsidian and Astro have on record, to offer when none is set up."""

from __future__ import annotations

import os

from obsidian_memory.vault.context import Context, read_object

_OBSIDIAN_IN_HOME = (".var/app/md.obsidian.Obsidian/config", "snap/obsidian/current/.config")
_ASTRO_FILES = ("@solen/desktop/desktop-config.json", "Astro-Chinese/desktop-config.json")


def known_vaults(context: Context) -> list[tuple[str, str]]:
    """Each vault that still exists, as (application, folder)."""
    app_data = [
        context.env.get("APPDATA", ""),
        os.path.join(context.home, "Library/Application Support"),
        context.env.get("XDG_CONFIG_HOME") or os.path.join(context.home, ".config"),
    ]
    found: list[tuple[str, object]] = []
    for folder in [*filter(None, app_data), *(os.path.join(context.home, inner) for inner in _OBSIDIAN_IN_HOME)]:
        vaults = read_object(os.path.join(folder, "obsidian/obsidian.json")).get("vaults")
        if isinstance(vaults, dict):
            found += [("Obsidian", vault.get("path")) for vault in vaults.values() if isinstance(vault, dict)]
        for name in _ASTRO_FILES:
            config = read_object(os.path.join(folder, name))
            found.append(("Astro", config.get("currentVaultPath") or config.get("vaultPath")))
    return list(dict.fromkeys((app, path) for app, path in found if isinstance(path, str) and os.path.isdir(path)))
