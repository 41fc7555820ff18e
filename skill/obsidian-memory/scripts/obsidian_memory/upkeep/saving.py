"""Saves what a command reports to the file that `--output` names."""

from __future__ import annotations

from obsidian_memory.upkeep.files import replacing
from obsidian_memory.vault.paths import is_inside, relative
from obsidian_memory.vault.vault import Vault
from obsidian_memory.vault.write import write


def save_report(vaults: list[Vault], label: str, text: str, file: str) -> None:
    """Inside a vault this is a write like any other, so `undo` takes it back."""
    data = text.encode(errors="backslashreplace")  # A report may quote a name that is not UTF-8.
    if vault := next((vault for vault in vaults if is_inside(file, vault.root)), None):
        write(vault, label, lambda edit: edit.write(relative(file, edit.vault.root), data.decode()))
    else:
        with replacing(file) as stream:
            stream.write(data)
