"""The secret values in a project's own .env files."""

from __future__ import annotations

import os

from obsidian_memory.formats.secrets.scan import find_secrets


def project_secrets(folder: str) -> tuple[str, ...]:
    """Values to mask wherever they stand."""
    path = os.path.join(folder, ".env")
    if not os.path.isfile(path):
        return ()
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read()
    return tuple(text[secret.start : secret.end] for secret in find_secrets(text))
