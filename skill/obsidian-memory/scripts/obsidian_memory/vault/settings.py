"""The user's own settings: their names, their defaults and the values they take. No vault can change them."""

from __future__ import annotations

import os
from collections.abc import Mapping

from obsidian_memory.errors import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from obsidian_memory.vault.context import Context

# name: (default, meaning). The default's type tells a switch from a count or a word.
SETTINGS: dict[str, tuple[int | str, str]] = {
    "hook_start": (True, "give the brief at start and after compaction, and the rules to subagents"),
    "hook_prompt": (True, "add notes that match a prompt"),
    "hook_file": (True, "add the notes that cite a file when it is read or edited"),
    "hook_error": (True, "add the past fix when a tool fails"),
    "hook_history": (True, "add commits that match a prompt well"),
    "hook_notes": ("memory", "which notes hooks may offer: memory, or all of the vault"),
    "hook_stop": (True, "remind once when work was not recorded"),
    "auto_ingest": (False, "have the agent record waiting conversations at start"),
    "auto_ingest_max": (5, "the most conversations to record at one start"),
    "review_days": (90, "the age at which doctor asks whether a note still holds"),
}
# Kept by `config off` and `config on`, as {folder: "off" or "on"}.
FOLDERS_SETTING = "folders"
OFF_VARIABLE = "OBSIDIAN_MEMORY"
_WORDS = {"hook_notes": ("memory", "all")}
_MOST = {"auto_ingest_max": 100, "review_days": 36_500}
_SWITCH = {"on": True, "true": True, "yes": True, "1": True, "off": False, "false": False, "no": False, "0": False}


def parse(name: str, value: object) -> int | str | None:
    """What a typed or stored value means, or None if the setting does not take it. The text "false" means off."""
    word = str(value).strip().lower()
    if name in _WORDS:
        return word if word in _WORDS[name] else None
    if name in _MOST:
        return int(word) if word.isdecimal() and len(word) < 10 and 0 < int(word) <= _MOST[name] else None
    return _SWITCH.get(word)


def setting(settings: Mapping[str, object], name: str) -> Any:
    """The value in force: the stored one where it is valid, else the default. `status` reports the others."""
    value = parse(name, settings.get(name))
    return SETTINGS[name][0] if value is None else value


def readable_settings(context: Context) -> Mapping[str, object]:
    """For hooks, which a damaged file must not silence. `status` reports it."""
    try:
        return context.read_settings()
    except Failure:
        return {}


def spell(name: str, value: int | str) -> str:
    return str(value) if name in _WORDS or name in _MOST else "on" if value else "off"


def accepted(name: str) -> str:
    return f"a whole number from 1 to {_MOST[name]}" if name in _MOST else " or ".join(_WORDS.get(name, ("on", "off")))


def is_run_off(env: Mapping[str, str]) -> bool:
    return _SWITCH.get(env.get(OFF_VARIABLE, "").strip().lower()) is False


def switched_folders(settings: Mapping[str, object]) -> dict[str, bool]:
    """Each folder that was named to `config off` or `config on`, and whether it is on."""
    stored = settings.get(FOLDERS_SETTING)
    pairs = stored.items() if isinstance(stored, dict) else ()
    return {folder: _SWITCH.get(str(word).lower(), False) for folder, word in pairs}


def is_folder_off(settings: Mapping[str, object], folder: str) -> bool:
    """Whether hooks and the inbox must leave a folder alone. The nearest switch above it decides."""
    switches = switched_folders(settings)
    if not switches or not folder:
        return False
    from obsidian_memory.vault.git import ancestors, common_dir, repository_root

    folder = os.path.realpath(folder)
    places = [folder]
    root = repository_root(folder)
    if root and os.path.isfile(os.path.join(root, ".git")):
        # A worktree may lie anywhere, and is as private as the same place in the main one.
        places.append(os.path.normpath(os.path.join(common_dir(root), "..", os.path.relpath(folder, root))))
    for place in places:
        for above in ancestors(place):
            for switched, is_on in switches.items():
                if _is_same_folder(above, switched):
                    return not is_on
    return False


def _is_same_folder(one: str, other: str) -> bool:
    try:
        return one.casefold() == other.casefold() and os.path.samefile(one, other)
    except OSError:
        return one == other  # A transcript outlives its folder.
