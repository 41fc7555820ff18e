"""How places on this machine's disk relate to each other."""

from __future__ import annotations

import os


def is_inside(file: str, folder: str) -> bool:
    """Both are real paths. A folder is inside itself."""
    return os.path.normcase(os.path.join(file, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def relative(file: str, folder: str) -> str:
    return os.path.relpath(file, folder).replace(os.sep, "/")
